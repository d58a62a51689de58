#include "core/runtime/native.h"

#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/layout/pack.h"
#include "core/runtime/array.h"
#include "core/runtime/retire.h"

/* The widest load. Planners judge alignment by a view's offset, so a buffer must start at a multiple of this. */
enum { BUFFER_ALIGNMENT = 16 };

/* Far beyond any memory, and far below where sums of strides overflow. */
#define LONGEST_REACH (INT64_C(1) << 56)

static pk_status take_leading_dimension(pk_layout *layout, int64_t leading) {
    if (layout->rank != 2)
        return pk_fail(PK_ERROR_ARGUMENT, "a leading dimension is for a matrix, but the rank is %d", layout->rank);
    if (leading < layout->axes[0].size)
        return pk_fail(PK_ERROR_ARGUMENT, "the leading dimension is %" PRId64 ", but there are %" PRId64 " rows",
                       leading, layout->axes[0].size);
    layout->axes[0].stride = 1;
    layout->axes[1].stride = leading;
    return PK_OK;
}

static pk_status read_layout(pk_layout *layout, pk_dtype type, const pk_shape *shape, const pk_wrap_params *params) {
    if (params->order != PK_ROW_MAJOR && params->order != PK_COLUMN_MAJOR)
        return pk_fail(PK_ERROR_ARGUMENT, "the order is %" PRId64 ", which is no pk_order", params->order);
    if (params->strides && (params->order || params->leading_dimension))
        return pk_fail(PK_ERROR_ARGUMENT, "strides are given, so order and leading_dimension must be unset");
    pk_layout_dense(layout, type, shape, (pk_order)params->order);
    layout->is_read_only = params->is_read_only != 0;
    if (params->leading_dimension)
        PK_TRY(take_leading_dimension(layout, params->leading_dimension));
    for (int i = 0; i < shape->rank && params->strides; i++)
        layout->axes[i].stride = params->strides[i];
    /* Producers put anything into a stride that is never taken. */
    for (int i = 0; i < shape->rank; i++)
        if (shape->sizes[i] == 1 || pk_shape_count(shape) == 0)
            layout->axes[i].stride = 1;
    return PK_OK;
}

static pk_status find_span(pk_foreign_memory *span, const pk_layout *layout, int64_t offset) {
    const int64_t bytes = pk_element_bytes(layout->type);
    if (offset < -LONGEST_REACH || offset > LONGEST_REACH)
        return pk_fail(PK_ERROR_LIMIT, "the offset is %" PRId64 ", which is beyond 2^56 bytes", offset);
    span->low = offset;
    span->high = offset + bytes;
    for (int i = 0; i < layout->rank; i++) {
        int64_t reach;
        if (__builtin_mul_overflow(layout->axes[i].size - 1, layout->axes[i].stride, &reach) ||
            __builtin_mul_overflow(reach, bytes, &reach) || reach < -LONGEST_REACH || reach > LONGEST_REACH)
            return pk_fail(PK_ERROR_LIMIT, "axis %d reaches over more than 2^56 bytes", i);
        *(reach < 0 ? &span->low : &span->high) += reach;
    }
    return PK_OK;
}

/* Starts the buffer a whole number of elements before the lowest one, at an aligned address. The host never loads wide,
 * so any address will do for it. */
static pk_status place_by_address(pk_array *array, const pk_foreign_memory *span, int64_t offset) {
    pk_buffer *buffer = array->buffer;
    const int64_t bytes = pk_element_bytes(array->layout.type), needed = pk_min(bytes & -bytes, BUFFER_ALIGNMENT);
    char *lowest = (char *)span->memory + span->low;
    if (!buffer->is_host && (uintptr_t)lowest % (uintptr_t)needed != 0)
        return pk_fail(PK_ERROR_ARGUMENT, "the elements are at %p, but %s must be aligned to %" PRId64 " bytes",
                       (void *)((char *)span->memory + offset), pk_dtype_name(array->layout.type), needed);
    while (!buffer->is_host && (uintptr_t)(lowest - buffer->first) % BUFFER_ALIGNMENT != 0)
        buffer->first += bytes;
    buffer->memory = lowest - buffer->first;
    buffer->capacity = buffer->first + span->high - span->low;
    array->layout.offset = (buffer->first + offset - span->low) / bytes;
    return PK_OK;
}

static pk_status place_in_handle(pk_array *array, const pk_foreign_memory *span, int64_t offset) {
    pk_buffer *buffer = array->buffer;
    const int64_t bytes = pk_element_bytes(array->layout.type);
    buffer->memory = buffer->handle = span->memory;
    buffer->first = span->origin + span->low;
    buffer->capacity = span->origin + span->high;
    array->layout.offset = (span->origin + offset) / bytes;
    if ((span->origin + offset) % bytes != 0)
        return pk_fail(PK_ERROR_ARGUMENT,
                       "the elements start %" PRId64 " bytes into the buffer, which is no multiple of their %" PRId64,
                       span->origin + offset, bytes);
    return PK_OK;
}

static pk_status attach(pk_array *array, pk_queue *queue, void *memory, int64_t offset) {
    pk_device *device = queue->device;
    if (!memory)
        return pk_fail(PK_ERROR_ARGUMENT, "the memory is NULL, but the array is not empty");
    pk_foreign_memory span = {.memory = memory};
    PK_TRY(find_span(&span, &array->layout, offset));
    if (!array->buffer->is_host)
        PK_TRY(pk_device_note(device, device->backend->adopt(device->context, &span)));
    array->layout.is_read_only |= span.is_read_only;
    array->buffer->is_tangled = !pk_layout_nests(&array->layout);
    return array->buffer->has_address ? place_by_address(array, &span, offset) : place_in_handle(array, &span, offset);
}

pk_status pk_wrap_memory(pk_array **handle, pk_queue *queue, pk_dtype type, int rank, const int64_t *sizes,
                         void *memory, const pk_wrap_params *theirs, bool is_host) {
    pk_shape shape;
    PK_TRY(pk_array_begin(handle, queue, type, &shape, rank, sizes));
    pk_wrap_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_array array;
    PK_TRY(read_layout(&array.layout, type, &shape, &params));
    PK_TRY(pk_buffer_borrow(&array.buffer, queue));
    array.buffer->is_host = is_host;
    array.buffer->has_address = is_host || pk_queue_traits(queue)->has_addresses;
    pk_status status = pk_shape_count(&shape) > 0 ? attach(&array, queue, memory, params.offset) : PK_OK;
    if (status == PK_OK)
        status = pk_array_publish(handle, &array);
    if (status == PK_OK) {
        array.buffer->release = params.release;
        array.buffer->release_data = params.release_data;
    }
    pk_buffer_release(array.buffer);
    return status;
}

pk_status pk_array_wrap(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape, void *memory,
                        const pk_wrap_params *params) {
    return pk_report(__func__, pk_wrap_memory(array, queue, type, rank, shape, memory, params, false));
}

pk_status pk_array_wrap_host(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape,
                             void *data, const pk_wrap_params *params) {
    return pk_report(__func__, pk_wrap_memory(array, queue, type, rank, shape, data, params, true));
}

pk_status pk_export_memory(pk_queue *queue, const pk_array *array, pk_array_memory_info *info) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_array_check_any(queue, "the array", array));
    const pk_layout *layout = &array->layout;
    pk_buffer *buffer = array->buffer;
    if (layout->is_flipped)
        return pk_fail(PK_ERROR_ARGUMENT, "the view is conjugated, which strides cannot describe; copy it first");
    *info = (pk_array_memory_info){.memory = buffer->memory,
                                   .offset = layout->offset * pk_element_bytes(layout->type),
                                   .is_host = buffer->is_host,
                                   .is_read_only = layout->is_read_only};
    for (int i = 0; i < layout->rank; i++) {
        if (layout->axes[i].list)
            return pk_fail(PK_ERROR_ARGUMENT, "axis %d is gathered, which strides cannot describe; copy it first", i);
        info->strides[i] = layout->axes[i].stride;
    }
    if (buffer->has_address && buffer->memory) {
        info->memory = (char *)buffer->memory + info->offset;
        info->offset = 0;
    }
    PK_TRY(pk_buffer_use(buffer, queue));
    buffer->is_exported = true;
    return PK_OK;
}

pk_status pk_array_memory(pk_queue *queue, const pk_array *array, pk_array_memory_info *info) {
    pk_array_memory_info ours;
    const pk_status status = pk_export_memory(queue, array, &ours);
    return pk_report(__func__, status == PK_OK ? pk_info_write(info, &ours, sizeof ours) : status);
}
