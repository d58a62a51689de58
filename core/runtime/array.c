#include "core/runtime/array.h"

#include <polykern/native.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "core/layout/overlap.h"
#include "core/layout/pack.h"
#include "core/runtime/move.h"

typedef struct array_handle {
    pk_array array;
    atomic_int references;
} array_handle;

pk_status pk_array_publish(pk_array **handle, const pk_array *array) {
    int64_t bytes; /* a shape alone is checked for numbers, which are small */
    if (__builtin_mul_overflow(pk_layout_count(&array->layout), 2 * pk_element_bytes(array->layout.type), &bytes))
        return pk_fail(PK_ERROR_LIMIT, "the view would have more than 2^62 bytes");
    array_handle *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    pk_array_assign(&made->array, array);
    atomic_init(&made->references, 1);
    pk_buffer_retain(array->buffer);
    for (int i = 0; i < array->layout.rank; i++)
        pk_list_retain(pk_list_of(&array->layout.axes[i]));
    *handle = &made->array;
    return PK_OK;
}

pk_array *pk_array_retain(pk_array *array) {
    if (array)
        ((array_handle *)array)->references++;
    return array;
}

void pk_array_release(pk_array *array) {
    if (!array || --((array_handle *)array)->references > 0)
        return;
    for (int i = 0; i < array->layout.rank; i++)
        pk_list_release(pk_list_of(&array->layout.axes[i]));
    pk_buffer_release(array->buffer);
    free(array);
}

pk_status pk_array_clear_handle(pk_array **handle) {
    if (!handle)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the new array is NULL");
    *handle = NULL;
    return PK_OK;
}

pk_status pk_view_begin(pk_array **handle, const pk_queue *queue, const pk_array *source) {
    PK_TRY(pk_array_clear_handle(handle));
    PK_TRY(pk_queue_ready(queue));
    return pk_array_check_any(queue, "the array", source);
}

pk_status pk_array_check_any(const pk_queue *queue, const char *name, const pk_array *array) {
    if (!array)
        return pk_fail(PK_ERROR_ARGUMENT, "%s is NULL", name);
    return pk_check_same_device(name, pk_buffer_device(array->buffer), queue->device);
}

pk_status pk_array_check(const pk_queue *queue, const char *name, const pk_array *array) {
    PK_TRY(pk_array_check_any(queue, name, array));
    if (pk_is_struct(array->layout.type))
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds structs, but must hold numbers; pk_array_member picks those", name);
    return PK_OK;
}

pk_status pk_array_check_writable(const char *name, const pk_array *array) {
    return array->layout.is_read_only ? pk_fail(PK_ERROR_ARGUMENT, "%s is read-only, but would be written", name)
                                      : PK_OK;
}

void pk_array_take_member(pk_array *array, int64_t offset, pk_dtype type) {
    pk_layout *layout = &array->layout;
    const int64_t scale = pk_element_bytes(layout->type) / pk_element_bytes(type);
    layout->type = type;
    layout->offset = scale * layout->offset + offset / pk_element_bytes(type);
    for (int i = 0; i < layout->rank; i++)
        layout->axes[i].stride *= scale;
}

static pk_status count_bytes(int64_t *bytes, pk_dtype type, const pk_shape *shape) {
    if (__builtin_mul_overflow(pk_shape_count(shape), pk_element_bytes(type), bytes))
        return pk_fail(PK_ERROR_LIMIT, "the array would have more than 2^63 bytes");
    return PK_OK;
}

pk_status pk_array_scratch(pk_array *array, pk_queue *queue, pk_dtype type, const pk_shape *shape) {
    int64_t bytes;
    PK_TRY(count_bytes(&bytes, type, shape));
    pk_layout_dense(&array->layout, type, shape, PK_ROW_MAJOR);
    return pk_buffer_scratch(&array->buffer, queue, bytes);
}

void pk_array_of_list(pk_array *array, const pk_list *list) {
    array->buffer = list->buffer;
    pk_layout_dense(&array->layout, list->type, &(pk_shape){1, {list->positions.count}}, PK_ROW_MAJOR);
}

pk_status pk_arrays_overlap(const pk_array *a, const pk_array *b, bool *overlap) {
    *overlap = false;
    int64_t distance;
    return pk_buffers_meet(a->buffer, b->buffer, &distance)
               ? pk_layouts_overlap(&a->layout, &b->layout, distance, overlap)
               : PK_OK;
}

bool pk_arrays_same_elements(const pk_array *a, const pk_array *b) {
    int64_t distance;
    if (!pk_buffers_meet(a->buffer, b->buffer, &distance) || distance % pk_element_bytes(b->layout.type) != 0)
        return false;
    pk_layout moved = b->layout;
    moved.offset += distance / pk_element_bytes(moved.type);
    return pk_layout_same_elements(&a->layout, &moved);
}

int64_t pk_byte_offset(const pk_array *array) {
    return array->layout.offset * pk_element_bytes(array->layout.type);
}

pk_status pk_array_check_output(const char *name, const pk_array *array) {
    PK_TRY(pk_array_check_writable(name, array));
    if (pk_layout_count(&array->layout) == 0)
        return PK_OK;
    for (int i = 0; i < array->layout.rank; i++) {
        bool repeats;
        PK_TRY(pk_axis_repeats(&array->layout.axes[i], &repeats));
        if (repeats)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "%s overlaps itself: axis %d is broadcast or repeats an index; "
                           "pk_scatter_add accumulates into such a view",
                           name, i);
    }
    bool meet = false;
    if (array->buffer->is_tangled && !pk_layout_nests(&array->layout))
        PK_TRY(pk_layout_axes_meet(&array->layout, &meet));
    return meet ? pk_fail(PK_ERROR_ARGUMENT, "%s overlaps itself: its strides lead to an element twice", name) : PK_OK;
}

pk_status pk_array_check_as_output(const pk_array *array) {
    return pk_report(__func__, array ? pk_array_check_output("the array", array)
                                     : pk_fail(PK_ERROR_ARGUMENT, "the array is NULL"));
}

pk_status pk_check_element_type(const pk_queue *queue, pk_dtype type) {
    if (!pk_dtype_size(type))
        return pk_fail(PK_ERROR_ARGUMENT, "the type is %d, which is no pk_dtype%s", (int)type,
                       type ? "" : "; a struct's is that if its size is beyond PK_MAX_STRUCT_BYTES");
    if (pk_needs_f64(type) && !pk_queue_traits(queue)->has_f64)
        return pk_fail(PK_ERROR_UNSUPPORTED, "%s has no f64", pk_queue_traits(queue)->name);
    return PK_OK;
}

pk_status pk_array_begin(pk_array **handle, const pk_queue *queue, pk_dtype type, pk_shape *shape, int rank,
                         const int64_t *sizes) {
    PK_TRY(pk_array_clear_handle(handle));
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_check_element_type(queue, type));
    return pk_shape_read(shape, rank, sizes);
}

static pk_status create(pk_array **handle, pk_queue *queue, pk_dtype type, int rank, const int64_t *sizes,
                        const void *data, pk_order order, bool is_pinned) {
    pk_shape shape;
    int64_t bytes;
    PK_TRY(pk_array_begin(handle, queue, type, &shape, rank, sizes));
    PK_TRY(count_bytes(&bytes, type, &shape));
    if (order != PK_ROW_MAJOR && order != PK_COLUMN_MAJOR)
        return pk_fail(PK_ERROR_ARGUMENT, "the order is %d, which is no pk_order", (int)order);

    pk_array array;
    pk_layout_dense(&array.layout, type, &shape, order);
    PK_TRY((is_pinned ? pk_buffer_pin : pk_buffer_create)(&array.buffer, queue, bytes));
    pk_status status = data ? pk_buffer_write(array.buffer, queue, 0, data, bytes) : PK_OK;
    if (status == PK_OK && data && bytes > 0)
        status = pk_queue_report(queue);
    if (status == PK_OK)
        status = pk_array_publish(handle, &array);
    pk_buffer_release(array.buffer);
    return status;
}

pk_status pk_array_create_pinned(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape) {
    return pk_queue_finish(queue, __func__, create(array, queue, type, rank, shape, NULL, PK_ROW_MAJOR, true));
}

pk_status pk_array_create(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape,
                          const void *data) {
    return pk_queue_finish(queue, __func__, create(array, queue, type, rank, shape, data, PK_ROW_MAJOR, false));
}

pk_status pk_array_create_ordered(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape,
                                  const void *data, pk_order order) {
    return pk_queue_finish(queue, __func__, create(array, queue, type, rank, shape, data, order, false));
}

pk_dtype pk_array_dtype(const pk_array *array) {
    return array ? array->layout.type : PK_NO_TYPE;
}

int pk_array_rank(const pk_array *array) {
    return array ? array->layout.rank : 0;
}

int64_t pk_array_extent(const pk_array *array, int axis) {
    return array && axis >= 0 && axis < array->layout.rank ? array->layout.axes[axis].size : 0;
}

int64_t pk_array_count(const pk_array *array) {
    return array ? pk_layout_count(&array->layout) : 0;
}
