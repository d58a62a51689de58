/* The caller's memory and streams, ours handed out, and DLPack. */
#include <string.h>

#include "backends/opencl/devices.h"
#include "core/base/dlpack_abi.h"
#include "core/runtime/queue.h"
#include "tests/support/shell.h"
#include "tests/support/spy.h"

static pk_array_memory_info memory_of(const pk_array *array) {
    pk_array_memory_info info = {.size = sizeof info};
    OK(pk_array_memory(q, array, &info));
    return info;
}

static pk_array *counting(int64_t count) {
    pk_array *x = array_of(PK_F32, PK_SHAPE(count), NULL);
    OK(pk_map(q, "x = position(0)", PK_ARGS(PK_ARG("x", x)), NULL));
    return x;
}

/* Wraps a dense f32 array's memory from element `start` on, as a stranger to it would. */
static pk_status wrap(pk_array **array, const pk_array *owner, int64_t start, int rank, const int64_t *shape,
                      pk_wrap_params params) {
    const pk_array_memory_info info = memory_of(owner);
    params.size = sizeof params;
    params.offset = info.offset + start * 4;
    return pk_array_wrap(array, q, PK_F32, rank, shape, info.memory, &params);
}

static pk_array *wrapped(const pk_array *owner, int64_t start, int rank, const int64_t *shape, const int64_t *strides) {
    pk_array *array;
    OK(wrap(&array, owner, start, rank, shape, (pk_wrap_params){.strides = strides}));
    return keep(array);
}

#define STRIDES(...) ((const int64_t[]){__VA_ARGS__})

static void wrapped_memory_takes_any_strides_or_a_leading_dimension(void **state) {
    pk_array *owner = counting(12), *A;
    HOLDS(wrapped(owner, 1, PK_SHAPE(2, 3), NULL), 1, 2, 3, 4, 5, 6);
    HOLDS(wrapped(owner, 11, PK_SHAPE(2, 3), STRIDES(-1, -4)), 11, 7, 3, 10, 6, 2);
    HOLDS(wrapped(owner, 5, PK_SHAPE(2, 1), STRIDES(0, INT64_MIN)), 5, 5);
    OK(wrap(&A, owner, 0, PK_SHAPE(2, 3), (pk_wrap_params){.order = PK_COLUMN_MAJOR}));
    HOLDS(keep(A), 0, 2, 4, 1, 3, 5);
    OK(wrap(&A, owner, 1, PK_SHAPE(2, 3), (pk_wrap_params){.leading_dimension = 4}));
    OK(pk_matvec(q, wrapped(owner, 0, PK_SHAPE(2), STRIDES(4)), keep(A), VECTOR(PK_F32, 1, 1, 1), NULL));
    HOLDS(owner, 15, 1, 2, 3, 18, 5, 6, 7, 8, 9, 10, 11);
    OK(pk_array_wrap(&A, q, PK_F32, PK_SHAPE(3, 0), NULL, NULL));
    pk_array *y = VECTOR(PK_F32, 1, 2, 3);
    OK(pk_matvec(q, y, keep(A), view_of(y, PK_INDEX(PK_RANGE(0, 0))), NULL));
    HOLDS(y, 0, 0, 0);
}

static void operands_that_start_a_few_floats_into_foreign_memory_are_right(void **state) {
    for (int start = 0; start < 4; start++) {
        pk_array *owner = counting(4100), *x = wrapped(owner, start, PK_SHAPE(4096), NULL), *sum = SCALAR(PK_F64, 0);
        OK(pk_map(q, "x *= 2", PK_ARGS(PK_ARG("x", x)), NULL));
        OK(pk_reduce(q, sum, PK_SUM, "x", PK_ARGS(PK_ARG("x", owner)), NULL));
        HOLDS(sum, 4100 * 4099 / 2. + 4096 * (4095 / 2. + start));
    }
}

static void overlap_is_judged_by_address_across_wraps(void **state) {
    enum { N = 100000 };
    pk_array *owner = counting(N + 1), *sum = SCALAR(PK_F64, 0);
    OK(pk_map(
        q, "y = x",
        PK_ARGS(PK_ARG("y", wrapped(owner, 1, PK_SHAPE(N), NULL)), PK_ARG("x", wrapped(owner, 0, PK_SHAPE(N), NULL))),
        NULL));
    OK(pk_copy(q, view_of(owner, PK_INDEX(PK_RANGE(1, N + 1))), wrapped(owner, 0, PK_SHAPE(N), NULL)));
    OK(pk_reduce(q, sum, PK_SUM, "abs(x - max(position(0) - 2, 0))", PK_ARGS(PK_ARG("x", owner)), NULL));
    HOLDS(sum, 0);

    /* Nothing is copied for two blocks of one matrix, or for one view that is wrapped twice. */
    pk_array *top = wrapped(owner, 0, PK_SHAPE(2, 1000), STRIDES(1, 4)),
             *low = wrapped(owner, 2, PK_SHAPE(2, 1000), STRIDES(1, 4));
    pk_memory_info memory = {.size = sizeof memory};
    OK(pk_queue_reset_peak(q));
    OK(pk_map(
        q, "y = x + z",
        PK_ARGS(PK_ARG("y", top), PK_ARG("x", low), PK_ARG("z", wrapped(owner, 0, PK_SHAPE(2, 1000), STRIDES(1, 4)))),
        NULL));
    OK(pk_queue_memory(q, &memory));
    assert_int_equal(memory.peak, memory.used);
    REFUSED(pk_map(q, "a = 1; b = 2",
                   PK_ARGS(PK_ARG("a", wrapped(owner, 0, PK_SHAPE(3), NULL)),
                           PK_ARG("b", wrapped(owner, 2, PK_SHAPE(3), NULL))),
                   NULL),
            PK_ERROR_ARGUMENT, "the outputs a and b overlap");
}

static void strides_that_meet_can_be_read_but_not_written(void **state) {
    pk_array *owner = counting(8), *hankel = wrapped(owner, 0, PK_SHAPE(2, 3), STRIDES(1, 1));
    HOLDS(hankel, 0, 1, 2, 1, 2, 3);
    REFUSED(pk_fill(q, hankel, pk_real(1)), PK_ERROR_ARGUMENT, "its strides lead to an element twice");
    REFUSED(pk_array_check_as_output(hankel), PK_ERROR_ARGUMENT, "the array overlaps itself");
    OK(pk_array_check_as_output(owner));
    OK(pk_fill(q, view_of(hankel, PK_INDEX(PK_AT(1))), pk_real(9)));
    OK(pk_fill(q, wrapped(owner, 0, PK_SHAPE(3, 2), STRIDES(2, 3)),
               pk_real(-1))); /* these interleave, and never meet */
    HOLDS(owner, -1, 9, -1, -1, -1, -1, 6, -1);
}

static void bad_wraps_are_refused_by_name(void **state) {
    pk_array *owner = counting(8), *A;
    pk_queue *other;
    REFUSED(wrap(&A, owner, 0, PK_SHAPE(4, 2), (pk_wrap_params){.leading_dimension = 3}), PK_ERROR_ARGUMENT,
            "the leading dimension is 3, but there are 4 rows");
    REFUSED(wrap(&A, owner, 0, PK_SHAPE(4), (pk_wrap_params){.leading_dimension = 4}), PK_ERROR_ARGUMENT,
            "for a matrix");
    REFUSED(wrap(&A, owner, 0, PK_SHAPE(4), (pk_wrap_params){.strides = STRIDES(1), .order = PK_COLUMN_MAJOR}),
            PK_ERROR_ARGUMENT, "must be unset");
    REFUSED(wrap(&A, owner, 0, PK_SHAPE(4), (pk_wrap_params){.strides = STRIDES(INT64_MAX / 2)}), PK_ERROR_LIMIT,
            "axis 0");
    REFUSED(wrap(&A, owner, 0, PK_SHAPE(2), (pk_wrap_params){.strides = STRIDES(INT64_C(1) << 45)}), PK_ERROR_ARGUMENT,
            "byte");
    REFUSED(pk_array_wrap(&A, q, PK_F32, PK_SHAPE(2), NULL, NULL), PK_ERROR_ARGUMENT, "the memory is NULL");
    REFUSED(pk_array_wrap(&A, q, PK_F32, PK_SHAPE(2), memory_of(owner).memory, PK_PARAMS(pk_wrap_params, .offset = 2)),
            PK_ERROR_ARGUMENT, "bytes");
    if (pk_queue_traits(q)->has_addresses)
        REFUSED(pk_array_wrap(&A, q, PK_F32, PK_SHAPE(2), keep_memory(8), NULL), PK_ERROR_ARGUMENT,
                "pk_array_wrap_host");
    assert_null(A);
    OK(wrap(&A, owner, 0, PK_SHAPE(4), (pk_wrap_params){.is_read_only = 1}));
    REFUSED(pk_fill(q, keep(A), pk_real(1)), PK_ERROR_ARGUMENT, "read-only");

    pk_array_memory_info info = {.size = sizeof info};
    REFUSED(pk_array_memory(q, view_of(owner, PK_INDEX(PK_LIST(0, 3, 4))), &info), PK_ERROR_ARGUMENT,
            "axis 0 is gathered");
    REFUSED(pk_array_memory(q, derived(pk_array_conj, VECTOR(PK_C64, 1)), &info), PK_ERROR_ARGUMENT, "conjugated");
    REFUSED(pk_queue_wrap(&other, "metal", NULL, NULL), PK_ERROR_ARGUMENT, "no backend named 'metal'");
    REFUSED(pk_queue_wrap(&other, NULL, NULL, NULL), PK_ERROR_ARGUMENT, "must name the one");
    REFUSED(pk_queue_wrap(&other, device.backend, NULL, PK_PARAMS(pk_queue_params, .backend = "cuda")),
            PK_ERROR_ARGUMENT, "the stream decides");
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

static pk_queue *twin_queue(const pk_queue_params *params) {
    void *stream;
    pk_queue *twin;
    OK(pk_queue_stream(q, &stream));
    OK(pk_queue_wrap(&twin, device.selector, stream, params));
    return twin;
}

static void the_release_callback_comes_once_and_only_after_the_work(void **state) {
    static int calls;
    const pk_wrap_params counted = {.release = count_call, .release_data = &calls};
    pk_array *owner = counting(8), *A, *view;
    REFUSED(wrap(&A, owner, 0, PK_SHAPE(-1), counted), PK_ERROR_ARGUMENT, "negative");
    OK(pk_queue_wait(q));
    OK(wrap(&A, owner, 0, PK_SHAPE(8), counted));
    pk_array_release(A);
    assert_int_equal(calls, 1);

    pk_queue *guest;
    OK(pk_queue_create(&guest, NULL));
    OK(wrap(&A, owner, 0, PK_SHAPE(8), counted));
    OK(pk_array_view(&view, q, A, PK_INDEX(PK_RANGE(0, 2))));
    OK(pk_fill(guest, view, pk_real(7)));
    start_spying();
    spy.holds_events = true;
    pk_array_release(A);
    pk_array_release(view);
    OK(pk_queue_wait(q));
    assert_int_equal(calls, 1);
    pk_queue_release(guest);
    assert_int_equal(calls, 2);
    HOLDS(owner, 7, 7, 2, 3, 4, 5, 6, 7);
}

static void a_wrapped_stream_keeps_its_order_and_is_left_alone_once_released(void **state) {
    static int calls;
    pk_array *x = filled(PK_I32, PK_SHAPE(1 << 20), 0), *y;
    pk_queue *twin = twin_queue(PK_PARAMS(pk_queue_params, .release = count_call, .release_data = &calls));
    OK(pk_array_create(&y, twin, PK_I32, PK_SHAPE(1 << 20), NULL));
    for (int i = 0; i < 10; i++) {
        OK(pk_map(q, "x++", PK_ARGS(PK_ARG("x", x)), NULL));
        OK(pk_map(twin, "x *= 2; y = x", PK_ARGS(PK_ARG("x", x), PK_ARG("y", y)), NULL));
    }
    pk_queue_release(twin);
    assert_int_equal(calls, 1);
    HOLDS(view_of(keep(y), PK_INDEX(PK_AT(12345))), 2046);
}

static void a_queue_for_each_call_leaves_nothing_behind(void **state) {
    pk_array *x = VECTOR(PK_I32, 0);
    for (int i = 0; i < 200; i++) {
        pk_queue *twin = twin_queue(NULL);
        OK(pk_map(twin, "x++", PK_ARGS(PK_ARG("x", x)), NULL));
        pk_queue_release(twin);
        if (i % 50 == 49)
            OK(pk_queue_wait(q));
    }
    HOLDS(x, 200);
}

static cl_command_queue queue_in_own_context(cl_context *context, uint64_t properties) {
    cl_device_id id = ((pk_cl_context *)q->device->context)->device;
    int32_t result = 0;
    *context = pk_cl.CreateContext(NULL, 1, &id, NULL, NULL, &result);
    cl_command_queue stream = pk_cl.CreateCommandQueue(*context, id, properties, &result);
    assert_int_equal(result, 0);
    return stream;
}

static void an_opencl_context_of_the_callers_is_a_device_of_its_own(void **state) {
    SKIP_IF(strcmp(device.backend, "opencl") != 0, "this is for OpenCL");
    enum { COPY_HOST_POINTER = 32, REFERENCE_COUNT = 0x1105 };
    float values[] = {1, 2, 3, 4};
    cl_context context;
    cl_command_queue stream = queue_in_own_context(&context, 0);
    cl_mem memory = pk_cl.CreateBuffer(context, COPY_HOST_POINTER, sizeof values, values, NULL);
    pk_queue *theirs;
    pk_array *x, *stray, *ours = VECTOR(PK_F32, 0, 0, 0, 0);
    OK(pk_queue_wrap(&theirs, "opencl", stream, NULL));
    OK(pk_array_wrap(&x, theirs, PK_F32, PK_SHAPE(4), memory, NULL));
    OK(pk_map(theirs, "x *= x", PK_ARGS(PK_ARG("x", x)), NULL));
    assert_int_equal(pk_cl.EnqueueReadBuffer(stream, memory, true, 0, sizeof values, values, 0, NULL, NULL), 0);
    assert_true(values[3] == 16);

    REFUSED(pk_copy(q, ours, x), PK_ERROR_ARGUMENT, "in another context");
    REFUSED(pk_array_wrap(&stray, q, PK_F32, PK_SHAPE(4), memory, NULL), PK_ERROR_ARGUMENT,
            "no buffer of the queue's cl_context");
    REFUSED(pk_array_wrap(&stray, theirs, PK_F32, PK_SHAPE(5), memory, NULL), PK_ERROR_ARGUMENT,
            "spans bytes 0 to 19, but the buffer has 16");
    OK(pk_copy_between(q, ours, theirs, x));
    HOLDS(ours, 1, 4, 9, 16);
    pk_queue_release(theirs);
    pk_cl.ReleaseCommandQueue(stream); /* the array outlives both */
    pk_array_release(x);
    uint32_t references = 0;
    pk_cl.GetMemObjectInfo(memory, REFERENCE_COUNT, sizeof references, &references, NULL);
    assert_int_equal(references, 1);
    pk_cl.ReleaseMemObject(memory);
    pk_cl.ReleaseContext(context);

    stream = queue_in_own_context(&context, PK_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    REFUSED(pk_queue_wrap(&theirs, "opencl", stream, NULL), PK_ERROR_ARGUMENT, "must run in order");
    REFUSED(pk_queue_wrap(&theirs, "opencl", NULL, NULL), PK_ERROR_ARGUMENT, "no cl_command_queue");
    pk_cl.ReleaseCommandQueue(stream);
    pk_cl.ReleaseContext(context);
}

static void dlpack_goes_both_ways_in_both_forms_with_no_copy(void **state) {
    pk_array *owner, *reversed, *back;
    struct DLManagedTensorVersioned *versioned;
    struct DLManagedTensor *legacy;
    OK(pk_array_create(&owner, q, PK_I16, PK_SHAPE(3), (const int16_t[]){1, 2, 3}));
    OK(pk_array_view(&reversed, q, owner, PK_INDEX(PK_REVERSED)));
    OK(pk_array_to_dlpack(&versioned, q, reversed));
    OK(pk_array_to_dlpack_legacy(&legacy, q, owner));
    pk_array_release(reversed);
    pk_array_release(owner);
    const pk_dl_tensor *seen = &((pk_dl_versioned *)versioned)->tensor;
    assert_true(seen->rank == 1 && seen->shape[0] == 3 && seen->strides[0] == -1 && seen->code == PK_DL_INT &&
                seen->bits == 16);

    OK(pk_array_from_dlpack(&reversed, q, versioned));
    OK(pk_array_from_dlpack_legacy(&back, q, legacy));
    OK(pk_map(q, "x += 10 * r", PK_ARGS(PK_ARG("x", keep(back)), PK_ARG("r", keep(reversed))), NULL));
    HOLDS(reversed, 13, 22, 31);

    pk_array *fixed = derived(pk_array_read_only, back);
    REFUSED(pk_array_to_dlpack_legacy(&legacy, q, fixed), PK_ERROR_ARGUMENT, "only a versioned tensor");
    assert_null(legacy);
    OK(pk_array_to_dlpack(&versioned, q, fixed));
    OK(pk_array_from_dlpack(&back, q, versioned));
    REFUSED(pk_fill(q, keep(back), pk_integer(0)), PK_ERROR_ARGUMENT, "read-only");
    for (pk_dtype type = PK_BOOL; type <= (device.has_f64 ? PK_C128 : PK_F32); type++) {
        OK(pk_array_to_dlpack(&versioned, q, SCALAR(type, 1)));
        OK(pk_array_from_dlpack(&back, q, versioned));
        assert_int_equal(pk_array_dtype(keep(back)), type);
    }
}

static void count_deletion(pk_dl_versioned *self) {
    count_call(self->context);
}

static void a_tensor_is_deleted_only_if_it_was_taken(void **state) {
    int deletions = 0;
    float values[] = {1, 2, 3};
    const pk_dl_versioned good = {PK_DL_MAJOR, 3,
                                  &deletions,  count_deletion,
                                  0,           {values, PK_DL_CPU, 0, 1, PK_DL_FLOAT, 32, 1, (int64_t[]){2}, NULL, 4}};
    pk_dl_versioned t[] = {good, good, good, good, good};
    t[1].major = 2;
    t[2].tensor.lanes = 4;
    t[3].tensor.device_type = 7;
    t[4].tensor.rank = 33;
    pk_array *x;
    REFUSED(pk_array_from_dlpack(&x, q, (void *)&t[1]), PK_ERROR_UNSUPPORTED, "DLPack 2.3");
    REFUSED(pk_array_from_dlpack(&x, q, (void *)&t[2]), PK_ERROR_UNSUPPORTED, "4 lanes");
    REFUSED(pk_array_from_dlpack(&x, q, (void *)&t[3]), PK_ERROR_ARGUMENT, "device (7, 0)");
    REFUSED(pk_array_from_dlpack(&x, q, (void *)&t[4]), PK_ERROR_LIMIT, "33 axes");
    OK(pk_array_from_dlpack(&x, q, (void *)&t[0]));
    OK(pk_map(q, "x *= x", PK_ARGS(PK_ARG("x", x)), NULL));
    assert_int_equal(deletions, 0);
    pk_array_release(x);
    assert_true(deletions == 1 && values[0] == 1 && values[1] == 4 && values[2] == 9);
}

SUITE(native, TEST(wrapped_memory_takes_any_strides_or_a_leading_dimension),
      TEST(operands_that_start_a_few_floats_into_foreign_memory_are_right),
      TEST(overlap_is_judged_by_address_across_wraps), TEST(strides_that_meet_can_be_read_but_not_written),
      TEST(bad_wraps_are_refused_by_name), TEST(the_release_callback_comes_once_and_only_after_the_work),
      TEST(a_wrapped_stream_keeps_its_order_and_is_left_alone_once_released),
      TEST(a_queue_for_each_call_leaves_nothing_behind), TEST(an_opencl_context_of_the_callers_is_a_device_of_its_own),
      TEST(dlpack_goes_both_ways_in_both_forms_with_no_copy), TEST(a_tensor_is_deleted_only_if_it_was_taken));
