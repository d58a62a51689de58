#include "bench/cublas_peer.h"

#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/cuda_support.h"

static const char kernels[] =
    "extern \"C\" __global__ void gather(float *to, const float *from, const long long *rows,\n"
    "                                  const long long *columns, long long pitch, long long count) {\n"
    "    const float *row = from + rows[blockIdx.x] * pitch;\n"
    "    #pragma unroll 4\n"
    "    for (int j = threadIdx.x; j < count; j += blockDim.x)\n"
    "        to[blockIdx.x * count + j] = __ldg(row + __ldg(columns + j));\n"
    "}\n"
    "extern \"C\" __global__ void read(float *to, const float4 *__restrict__ from, long long count) {\n"
    "    float sum = 0;\n"
    "    #pragma unroll 4\n"
    "    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {\n"
    "        const float4 v = from[i];\n"
    "        sum += v.x + v.y + v.z + v.w;\n"
    "    }\n"
    "    if (sum == 1e30f)\n"
    "        *to = sum;\n"
    "}\n";

static struct {
    cublasHandle_t handle;
    cudaKernel_t gather, read;
    int compute_units;
    int64_t count;
    float *block, *second, *target, *y;
    int64_t *rows, *columns;
    const workload *workload; /* NULL while the ceiling is measured */
    unsigned read_groups;
} peer;

static void load_kernels(int ordinal) {
    cudaLibrary_t library = compile_cuda(ordinal, kernels);
    CHECK(cudaLibraryGetKernel(&peer.gather, library, "gather"));
    CHECK(cudaLibraryGetKernel(&peer.read, library, "read"));
}

void cublas_open(int ordinal, const data *d) {
    peer.count = d->n * d->n;
    const size_t bytes = sizeof(float) * (size_t)peer.count;
    CHECK(cudaSetDevice(ordinal));
    CHECK(cudaDeviceGetAttribute(&peer.compute_units, cudaDevAttrMultiProcessorCount, ordinal));
    CHECK(cublasCreate(&peer.handle));
    /* Its faster symmetric product, although that does not give the same bits in every run. */
    CHECK(cublasSetAtomicsMode(peer.handle, CUBLAS_ATOMICS_ALLOWED));
    peer.block = on_device(d->block, bytes);
    peer.second = on_device(d->second, bytes);
    peer.target = on_device(NULL, bytes);
    load_kernels(ordinal);
}

static void launch(cudaKernel_t kernel, unsigned groups, unsigned items, void **arguments) {
    CHECK(cudaLaunchKernel(kernel, (dim3){groups, 1, 1}, (dim3){items, 1, 1}, arguments, 0, NULL));
}

/* cuBLAS is column-major, so it sees each matrix transposed. */
static void call(int number) {
    const workload *w = peer.workload;
    const float one = 1, zero = 0, half = 0.5f;
    if (!w) {
        int64_t chunks = peer.count / 4;
        launch(peer.read, peer.read_groups, 256, (void *[]){&peer.target, &peer.block, &chunks});
        return;
    }
    float *A = peer.block + number % w->copies * w->rows * w->columns;
    int64_t pitch = w->columns, columns = w->column_count;
    if (w->row_pick || w->column_pick) {
        launch(peer.gather, (unsigned)w->row_count, 1024,
               (void *[]){&peer.target, &A, &peer.rows, &peer.columns, &pitch, &columns});
        A = peer.target;
    }
    if (w->kind == AXPY)
        CHECK(cublasSaxpy(peer.handle, (int)peer.count, &half, A, 1, peer.y, 1));
    else if (w->kind == SYMMETRIC)
        CHECK(cublasSsymv(peer.handle, CUBLAS_FILL_MODE_UPPER, (int)columns, &one, A, (int)columns, peer.second, 1,
                          &zero, peer.y, 1));
    else
        CHECK(cublasSgemv(peer.handle, w->is_transposed ? CUBLAS_OP_N : CUBLAS_OP_T, (int)columns, (int)w->row_count,
                          &one, A, (int)columns, peer.second, 1, &zero, peer.y, 1));
}

static double time_calls(void *state, int first, int count) {
    return time_cuda(call, first, count);
}

double cublas_run(const workload *w) {
    if (w->kind > AXPY)
        return 0;
    const size_t bytes = sizeof(float) * (size_t)w->result_count;
    peer.workload = w;
    peer.rows = on_device(w->row_list, sizeof(int64_t) * (size_t)w->row_count);
    peer.columns = on_device(w->column_list, sizeof(int64_t) * (size_t)w->column_count);
    peer.y = on_device(NULL, bytes);
    if (w->kind == AXPY)
        CHECK(cudaMemcpy(peer.y, peer.second, bytes, cudaMemcpyDeviceToDevice));
    call(0);
    float *result = allocate(bytes);
    CHECK(cudaMemcpy(result, peer.y, bytes, cudaMemcpyDeviceToHost));
    workload_check(w, "cuBLAS", result);
    free(result);

    const double seconds = median_seconds(time_calls, NULL);
    CHECK(cudaFree(peer.rows));
    CHECK(cudaFree(peer.columns));
    CHECK(cudaFree(peer.y));
    return seconds;
}

double cublas_read_rate(void) {
    double best = 0;
    peer.workload = NULL;
    for (unsigned per_unit = 8; per_unit <= 512; per_unit *= 4) {
        peer.read_groups = per_unit * (unsigned)peer.compute_units;
        const double rate = 4.0 * (double)peer.count / median_seconds(time_calls, NULL);
        best = rate > best ? rate : best;
    }
    return best;
}
