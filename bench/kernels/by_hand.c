#include "bench/kernels/by_hand.h"

#include <stdio.h>

#include "bench/cuda_support.h"
#include "bench/timing.h"

static struct {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    const float *host_a, *host_b;
    void *out, *a, *b;
    int n;
    dim3 groups, items;
    size_t shared_bytes;
} hand;

void by_hand_open(int ordinal, const float *a, const float *b, int64_t floats) {
    static char source[1 << 16];
    FILE *file = fopen(SOURCE_ROOT "/bench/kernels/by_hand.cu", "r");
    CHECK(!file || fread(source, 1, sizeof source - 1, file) == 0 || fclose(file) != 0);
    CHECK(cudaSetDevice(ordinal));
    hand.library = compile_cuda(ordinal, source);
    hand.a = on_device(hand.host_a = a, sizeof *a * (size_t)floats);
    hand.b = on_device(hand.host_b = b, sizeof *b * (size_t)floats);
    hand.out = on_device(NULL, sizeof *a * (size_t)floats);
}

static void call(int number) {
    CHECK(cudaLaunchKernel(hand.kernel, hand.groups, hand.items, (void *[]){&hand.out, &hand.a, &hand.b, &hand.n},
                           hand.shared_bytes, NULL));
}

static double time_calls(void *state, int first, int count) {
    return time_cuda(call, first, count);
}

static dim3 fastest_first(const int64_t sizes[3], int rank) {
    return (dim3){(unsigned)sizes[rank - 1], rank > 1 ? (unsigned)sizes[rank - 2] : 1,
                  rank > 2 ? (unsigned)sizes[0] : 1};
}

double by_hand_run(const kernel_case *c, const pk_launch_info *launch, void *host_out) {
    CHECK(cudaLibraryGetKernel(&hand.kernel, hand.library, c->kernel));
    hand.n = (int)c->n;
    hand.groups = fastest_first(launch->group_count, c->rank);
    hand.items = fastest_first(launch->group, c->rank);
    hand.shared_bytes = (size_t)c->shared_bytes * hand.items.x;
    CHECK(cudaMemset(hand.out, 0, operand_bytes(&c->out)));
    call(0);
    CHECK(cudaMemcpy(host_out, hand.out, operand_bytes(&c->out), cudaMemcpyDeviceToHost));
    case_check(c, "the kernel by hand", hand.host_a, hand.host_b, host_out);
    return median_seconds(time_calls, NULL);
}
