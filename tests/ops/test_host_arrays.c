/* Host arrays as operands, pinned memory, and copies that leave the device. */
#include <stdio.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/runtime/queue.h"
#include "tests/support/sample.h"
#include "tests/support/spy.h"

static sample anywhere(pk_dtype type, shape s, bool is_output) {
    const sample made = random_sample(type, s, is_output);
    return random_below(4) ? moved_to_host(made) : made;
}

static void random_operations(void) {
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_I32, PK_C64);
    const shape full = random_shape(2, 100000);
    sample A = anywhere(type, full, true), x = anywhere(type, (shape){1, {full.sizes[1]}}, false);
    sample y = anywhere(type, (shape){1, {full.sizes[0]}}, true);
    OK(pk_matvec(q, y.view, A.view, x.view, PK_PARAMS(pk_matvec_params, .beta = pk_integer(2))));
    OK(pk_map(q, "A -= x", PK_ARGS(PK_ARG("A", A.view), PK_ARG("x", x.view)), NULL));
    for (int64_t i = 0; i < y.count; i++) {
        number sum = 2 * sample_at(&y, i);
        for (int64_t j = 0, k = i * x.count; j < x.count; j++, k++) {
            sum += sample_at(&A, k) * sample_at(&x, j);
            sample_set(&A, k, sample_at(&A, k) - sample_at(&x, j));
        }
        sample_set(&y, i, sum);
    }
    check_sample(&y, "y");
    check_sample(&A, "A");
}

static void operations_on_random_host_views_match_the_model(void **state) {
    for_each_seed(random_operations, 4, 15);
}

static pk_array *on_host(pk_dtype type, int rank, const int64_t *sizes, void *data) {
    pk_array *array;
    OK(pk_array_wrap_host(&array, q, type, rank, sizes, data, NULL));
    return keep(array);
}

static void results_are_there_when_the_call_returns_and_overlap_is_as_with_a_copy(void **state) {
    int32_t values[] = {1, 2, 3, 4}, total = 0, factor = 10;
    pk_array *x = on_host(PK_I32, PK_SHAPE(2, 2), values), *same = on_host(PK_I32, PK_SHAPE(2, 2), values);
    OK(pk_map(q, "x += f * t",
              PK_ARGS(PK_ARG("x", x), PK_ARG("t", derived(pk_array_transpose, same)),
                      PK_ARG("f", on_host(PK_I32, 0, NULL, &factor))),
              NULL));
    assert_memory_equal(values, ((const int32_t[]){11, 32, 23, 44}), sizeof values);
    OK(pk_reduce(q, on_host(PK_I32, 0, NULL, &total), PK_SUM, "x", PK_ARGS(PK_ARG("x", x)), NULL));
    assert_int_equal(total, 110);
    OK(pk_copy(q, on_host(PK_I32, PK_SHAPE(3), values + 1), on_host(PK_I32, PK_SHAPE(3), values)));
    OK(pk_scatter_add(q, view_of(on_host(PK_I32, PK_SHAPE(4), values), PK_INDEX(PK_LIST(3, 0, 3))),
                      VECTOR(PK_I32, 1, 2, 4), NULL));
    assert_memory_equal(values, ((const int32_t[]){13, 11, 32, 28}), sizeof values);

    char unaligned[9] = {0};
    OK(pk_fill(q, on_host(PK_I32, PK_SHAPE(2), unaligned + 1), pk_integer(0x01010101)));
    assert_memory_equal(unaligned, "\0\1\1\1\1\1\1\1\1", sizeof unaligned);
}

static void a_kernels_host_arrays_alias_only_if_they_are_the_same(void **state) {
    static const char source[] =
        "kernel k(i32 a[:], const i32 b[:]) { index i = global_id(0); a[i] += 1; a[i] += b[i]; }";
    int32_t values[] = {1, 2, 3};
    OK(run_kernel(source, 2, 0,
                  PK_ARGS(ARG(on_host(PK_I32, PK_SHAPE(3), values)), ARG(on_host(PK_I32, PK_SHAPE(3), values)))));
    assert_memory_equal(values, ((const int32_t[]){4, 6, 3}), sizeof values);
    REFUSED(
        run_kernel(source, 2, 0,
                   PK_ARGS(ARG(on_host(PK_I32, PK_SHAPE(2), values)), ARG(on_host(PK_I32, PK_SHAPE(2), values + 1)))),
        PK_ERROR_ARGUMENT, "the host arrays a and b overlap in part");
    pk_array *repeating = view_of(on_host(PK_I32, PK_SHAPE(3), values), PK_INDEX(PK_LIST(0, 2, 0)));
    REFUSED(run_kernel(source, 3, 0, PK_ARGS(ARG(repeating), ARG(VECTOR(PK_I32, 1, 1, 1)))), PK_ERROR_ARGUMENT,
            "a overlaps itself");
}

static pk_array *pinned(int64_t count, float **data) {
    pk_array *array;
    pk_array_memory_info info = {.size = sizeof info};
    OK(pk_array_create_pinned(&array, q, PK_F32, PK_SHAPE(count)));
    OK(pk_array_memory(q, array, &info));
    assert_true(info.is_host);
    *data = info.memory;
    return array;
}

static void asynchronous_copies_never_wait_and_hold_their_host_arrays(void **state) {
    enum { N = 1 << 20 };
    float *in, *out;
    pk_array *source = pinned(N, &in), *target = keep(pinned(N, &out)), *x = array_of(PK_F32, PK_SHAPE(N), NULL);
    pk_array *wide = array_of(PK_I32, PK_SHAPE(N), NULL), *backwards = view_of(wide, PK_INDEX(PK_REVERSED));
    for (int i = 0; i < N; i++)
        in[i] = (float)i;
    start_spying();
    OK(pk_copy_async(q, x, source));
    OK(pk_copy_async(q, backwards, source));
    pk_array_release(source);
    OK(pk_map(q, "w = 2 * w + x", PK_ARGS(PK_ARG("w", wide), PK_ARG("x", x)), NULL));
    OK(pk_copy_async(q, target, backwards));
    assert_int_equal(spy.waits, 0);
    OK(pk_queue_wait(q));
    for (int i = 0; i < N; i++)
        if (out[i] != (float)(i + N - 1))
            FAIL("element %d is %g", i, out[i]);

    pk_array *gaps = view_of(target, PK_INDEX(PK_RANGE_BY(0, N, 2)));
    REFUSED(pk_copy_async(q, gaps, view_of(x, PK_INDEX(PK_RANGE(0, N / 2)))), PK_ERROR_ARGUMENT,
            "out is a host view with gaps");
    REFUSED(pk_copy_async(q, target, target), PK_ERROR_ARGUMENT, "both arrays are on the host");
    REFUSED(pk_copy_async(q, view_of(x, PK_INDEX(PK_RANGE(0, 5))), target), PK_ERROR_ARGUMENT, "does not broadcast");
}

static void copy_there_and_back(pk_queue *other) {
    seed_random(1);
    for (int round = 0; round < 3; round++) {
        const shape s = round ? random_shape(2, 5000) : (shape){2, {2100, 2101}}; /* which takes two pieces */
        sample in = round ? random_sample(PK_I16, s, false) : make_sample(PK_F32, s, (arrangement){0});
        sample out = round ? random_sample(PK_F32, s, true) : make_sample(PK_F32, s, (arrangement){0});
        pk_array *away;
        OK(pk_array_create_ordered(&away, other, PK_F32, s.rank, s.sizes, NULL,
                                   round == 1 ? PK_COLUMN_MAJOR : PK_ROW_MAJOR));
        OK(pk_copy_between(other, keep(away), q, in.view));
        OK(pk_map(other, "x += 1", PK_ARGS(PK_ARG("x", away)), NULL));
        OK(pk_copy_between(q, out.view, other, away));
        for (int64_t i = 0; i < out.count; i++)
            sample_set(&out, i, sample_at(&in, i) + 1);
        check_sample(&out, "out");
    }
    pk_array *away, *rows = filled(PK_F32, PK_SHAPE(2, 2), 0);
    OK(pk_array_create(&away, other, PK_F32, PK_SHAPE(2), (const float[]){5, 6}));
    OK(pk_copy_between(q, rows, other, keep(away)));
    REFUSED(pk_copy_between(q, VECTOR(PK_F32, 1, 2, 3), other, away), PK_ERROR_ARGUMENT,
            "pk_copy_between: in has shape (2)");
    HOLDS(rows, 5, 6, 5, 6);
    pk_queue_release(other);
}

static void arrays_are_copied_between_queues_and_between_devices(void **state) {
    static pk_device second; /* the same hardware, which the library takes for another device */
    pk_queue *other;
    OK(pk_queue_create(&other, NULL));
    copy_there_and_back(other);
    OK(pk_device_init(&second, q->device->backend, q->device->ordinal));
    OK(pk_queue_open(&other, &second));
    copy_there_and_back(other);
}

static void arrays_are_copied_between_backends(void **state) {
    /* Debian's HIP and PoCL cannot share a process, so HIP is paired only with CUDA. */
    const char *partner = strcmp(device.backend, "cuda") == 0 ? "opencl" : "cuda";
    pk_queue *other;
    SKIP_IF(pk_queue_create(&other, PK_PARAMS(pk_queue_params, .backend = partner)) != PK_OK,
            "there is no second backend");
    copy_there_and_back(other);
}

SUITE(host_arrays, TEST(operations_on_random_host_views_match_the_model),
      TEST(results_are_there_when_the_call_returns_and_overlap_is_as_with_a_copy),
      TEST(a_kernels_host_arrays_alias_only_if_they_are_the_same),
      TEST(asynchronous_copies_never_wait_and_hold_their_host_arrays),
      TEST(arrays_are_copied_between_queues_and_between_devices), TEST(arrays_are_copied_between_backends));
