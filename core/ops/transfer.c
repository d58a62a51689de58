/* Fill, copy, and transfers to and from the host. Whatever is not one run of memory goes through a map. */
#include "core/ops/transfer.h"

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/layout/pack.h"
#include "core/ops/map.h"
#include "core/runtime/index_set.h"
#include "core/runtime/memo.h"
#include "core/runtime/move.h"
#include "core/runtime/script.h"

static int64_t byte_count(const pk_array *array) {
    return pk_layout_count(&array->layout) * pk_element_bytes(array->layout.type);
}

/* A struct moves as one more axis, of the widest integers that fill it. */
static pk_array as_numbers(const pk_array *array) {
    pk_array numbers = *array;
    if (pk_is_struct(array->layout.type)) {
        const int64_t bytes = pk_element_bytes(array->layout.type);
        const pk_dtype unit = bytes % 8 == 0 ? PK_U64 : bytes % 4 == 0 ? PK_U32 : PK_U8;
        pk_array_take_member(&numbers, 0, unit);
        pk_layout_insert_axis(&numbers.layout, numbers.layout.rank,
                              (pk_axis){.size = bytes / pk_element_bytes(unit), .stride = 1});
    }
    return numbers;
}

static pk_status copy_by_map(pk_queue *queue, const pk_array *out, const pk_array *in) {
    const pk_array to = as_numbers(out), from = as_numbers(in);
    return pk_run_map(queue, "out = in", PK_ARGS(PK_ARG("out", &to), PK_ARG("in", &from)));
}

pk_status pk_replace_by_copy(pk_queue *queue, pk_array *array) {
    const pk_shape shape = pk_shape_of(&array->layout);
    pk_array original = *array;
    pk_layout_drop_repeats(&original.layout);
    const pk_shape distinct = pk_shape_of(&original.layout);
    PK_TRY(pk_array_scratch(array, queue, original.layout.type, &distinct));
    PK_TRY(copy_by_map(queue, array, &original));
    pk_layout_broadcast(&array->layout, &shape);
    for (int i = 0; i < shape.rank; i++) {
        pk_list *holes;
        if (!pk_axis_has_holes(&original.layout.axes[i]))
            continue;
        PK_TRY(pk_list_holes_alone(pk_list_of(&original.layout.axes[i]), &holes));
        array->layout.axes[i].list = &holes->positions;
    }
    return PK_OK;
}

static pk_status copy_if_needed(pk_queue *queue, pk_array *input, const pk_array *out, bool is_harmless) {
    bool clashes = false;
    if (!is_harmless)
        PK_TRY(pk_arrays_overlap(input, out, &clashes));
    PK_TRY(pk_decide_need(queue, "a copy of an input that an output overlaps", &clashes));
    return clashes ? pk_replace_by_copy(queue, input) : PK_OK;
}

pk_status pk_copy_if_overlapped(pk_queue *queue, pk_array *input, const pk_array *out) {
    return copy_if_needed(queue, input, out, false);
}

pk_status pk_copy_unless_in_place(pk_queue *queue, pk_array *input, const pk_array *out) {
    return copy_if_needed(queue, input, out, pk_arrays_same_elements(input, out));
}

pk_status pk_check_assignable(const char *name, const pk_array *out, const char *what, pk_dtype type) {
    if (pk_is_complex(type) && !pk_is_complex(out->layout.type))
        return pk_fail(PK_ERROR_ARGUMENT, "%s is complex, but %s holds %s", what, name,
                       pk_dtype_name(out->layout.type));
    return PK_OK;
}

pk_status pk_read_elements(pk_queue *queue, const pk_array *array, void *data) {
    PK_TRY(pk_queue_may_wait(queue, "copying to the host"));
    pk_array dense = *array;
    if (!pk_layout_is_dense(&array->layout)) {
        const pk_shape shape = pk_shape_of(&array->layout);
        PK_TRY(pk_array_scratch(&dense, queue, array->layout.type, &shape));
        const pk_array numbers = as_numbers(&dense);
        if (pk_layout_has_holes(&array->layout))
            PK_TRY(pk_run_map(queue, "out = 0", PK_ARGS(PK_ARG("out", &numbers))));
        PK_TRY(copy_by_map(queue, &dense, array));
    }
    PK_TRY(pk_buffer_read(dense.buffer, queue, pk_byte_offset(&dense), data, byte_count(&dense)));
    return byte_count(array) > 0 ? pk_queue_report(queue) : PK_OK;
}

static pk_status check_transfer(const pk_queue *queue, const pk_array *array, const void *data, size_t bytes) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_array_check_any(queue, "the array", array));
    if (bytes != (size_t)byte_count(array))
        return pk_fail(PK_ERROR_ARGUMENT, "bytes is %zu, but the array of shape %s in %s has %zu", bytes,
                       pk_shape_show(pk_shape_of(&array->layout)).text, pk_dtype_name(array->layout.type),
                       (size_t)byte_count(array));
    return data || bytes == 0 ? PK_OK : pk_fail(PK_ERROR_ARGUMENT, "data is NULL");
}

pk_status pk_array_read(pk_queue *queue, const pk_array *array, void *data, size_t bytes) {
    const pk_status status = check_transfer(queue, array, data, bytes);
    return pk_queue_finish(queue, __func__, status == PK_OK ? pk_read_elements(queue, array, data) : status);
}

static pk_status write_elements(pk_queue *queue, const pk_array *array, const void *data, size_t bytes) {
    PK_TRY(check_transfer(queue, array, data, bytes));
    PK_TRY(pk_array_check_writable("the array", array));
    queue->owes_report = bytes > 0;
    if (pk_layout_is_dense(&array->layout))
        return pk_buffer_write(array->buffer, queue, pk_byte_offset(array), data, byte_count(array));
    PK_TRY(pk_array_check_output("the array", array));
    const pk_shape shape = pk_shape_of(&array->layout);
    pk_array dense;
    PK_TRY(pk_array_scratch(&dense, queue, array->layout.type, &shape));
    PK_TRY(pk_buffer_write(dense.buffer, queue, 0, data, byte_count(array)));
    PK_TRY(copy_by_map(queue, array, &dense));
    return pk_queue_sync(queue);
}

pk_status pk_array_write(pk_queue *queue, pk_array *array, const void *data, size_t bytes) {
    return pk_queue_finish(queue, __func__, write_elements(queue, array, data, bytes));
}

pk_status pk_check_copy(const pk_array *out, const pk_array *in, const char *name) {
    if ((pk_is_struct(in->layout.type) || pk_is_struct(out->layout.type)) && in->layout.type != out->layout.type)
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds %s of %zu bytes, which cannot become out's %s of %zu", name,
                       pk_dtype_name(in->layout.type), pk_dtype_size(in->layout.type), pk_dtype_name(out->layout.type),
                       pk_dtype_size(out->layout.type));
    PK_TRY(pk_check_assignable("out", out, name, in->layout.type));
    pk_layout source = in->layout;
    const pk_shape shape = pk_shape_of(&out->layout);
    if (!pk_layout_broadcast(&source, &shape))
        return pk_fail(PK_ERROR_ARGUMENT, "%s has shape %s, which does not broadcast to the %s of out", name,
                       pk_shape_show(pk_shape_of(&in->layout)).text, pk_shape_show(shape).text);
    return PK_OK;
}

/* The vendor's own copy needs no compiling. */
static bool is_one_run(const pk_array *out, const pk_array *in) {
    pk_layout packed;
    int64_t distance;
    return pk_layouts_match(&out->layout, &in->layout) && pk_layout_pack(&packed, &out->layout) == byte_count(out) &&
           pk_layout_is_packed(&out->layout) && !pk_buffers_meet(out->buffer, in->buffer, &distance) &&
           !(out->buffer->is_host && in->buffer->is_host);
}

static pk_status copy(pk_queue *queue, const pk_array *out, const pk_array *in, const char *name) {
    PK_TRY(pk_array_check_any(queue, name, in));
    PK_TRY(pk_check_copy(out, in, name));
    pk_array source = *in;
    const pk_shape shape = pk_shape_of(&out->layout);
    pk_layout_broadcast(&source.layout, &shape);
    if (pk_is_general(queue) || !is_one_run(out, &source))
        return copy_by_map(queue, out, &source);
    const bool waits = out->buffer->is_host || in->buffer->is_host;
    if (waits) {
        PK_TRY(pk_queue_may_wait(queue, "a host array"));
        PK_TRY(pk_queue_await(queue));
    }
    PK_TRY(pk_buffer_copy(queue, out->buffer, pk_byte_offset(out), in->buffer, pk_byte_offset(in), byte_count(out)));
    queue->owes_report |= waits;
    return waits ? pk_queue_sync(queue) : PK_OK;
}

static pk_status assign(pk_queue *queue, const pk_array *out, pk_value value, const char *name) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_array_check_any(queue, "out", out));
    PK_TRY(pk_array_check_writable("out", out));
    if (value.kind == PK_VALUE_ARRAY)
        return copy(queue, out, value.array, name);
    PK_TRY(pk_array_check(queue, "out", out));
    if (!pk_is_number(value))
        return pk_fail(PK_ERROR_ARGUMENT, "%s must be a number or an array", name);
    PK_TRY(pk_number_check(name, value, out->layout.type));
    return pk_run_map(queue, "out = value", PK_ARGS(PK_ARG("out", out), PK_ARG("value", value)));
}

pk_status pk_run_copy(pk_queue *queue, const pk_array *out, const pk_array *in) {
    return assign(queue, out, pk_array_value(in), "in");
}

static pk_status assign_by_memo(pk_queue *queue, const pk_array *out, pk_value value, const char *name) {
    PK_TRY(pk_queue_ready(queue));
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_array(&key, out);
    pk_key_add_value(&key, &value);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, assign(queue, out, value, name));
}

pk_status pk_copy(pk_queue *queue, pk_array *out, const pk_array *in) {
    return pk_queue_finish(queue, __func__, assign_by_memo(queue, out, pk_array_value(in), "in"));
}

pk_status pk_fill(pk_queue *queue, pk_array *out, pk_value value) {
    return pk_queue_finish(queue, __func__, assign_by_memo(queue, out, value, "the value"));
}
