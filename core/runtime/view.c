/* The views that rearrange axes or pick a part of each element. Indexing is in core/ops/index.c. */
#include <inttypes.h>
#include <polykern/view.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/runtime/array.h"

static pk_status permute(pk_array **view, pk_queue *queue, const pk_array *array, int count, const int *axes) {
    PK_TRY(pk_view_begin(view, queue, array));
    if (count != array->layout.rank || (count > 0 && !axes))
        return pk_fail(PK_ERROR_ARGUMENT, "%d axes are given, but the array has %d", axes ? count : 0,
                       array->layout.rank);
    pk_array result = *array;
    uint64_t seen = 0;
    for (int k = 0; k < count; k++) {
        if (axes[k] < 0 || axes[k] >= count || seen >> axes[k] & 1)
            return pk_fail(PK_ERROR_ARGUMENT, "axes[%d] is %d, but each of 0 to %d must come once", k, axes[k],
                           count - 1);
        seen |= UINT64_C(1) << axes[k];
        result.layout.axes[k] = array->layout.axes[axes[k]];
    }
    return pk_array_publish(view, &result);
}

pk_status pk_array_permute(pk_array **view, pk_queue *queue, const pk_array *array, int count, const int *axes) {
    return pk_report(__func__, permute(view, queue, array, count, axes));
}

pk_status pk_array_transpose(pk_array **view, pk_queue *queue, const pk_array *array) {
    PK_TRY(pk_report(__func__, pk_view_begin(view, queue, array)));
    pk_array result = *array;
    if (result.layout.rank >= 2)
        pk_layout_swap_axes(&result.layout, result.layout.rank - 2, result.layout.rank - 1);
    return pk_report(__func__, pk_array_publish(view, &result));
}

pk_status pk_array_conj(pk_array **view, pk_queue *queue, const pk_array *array) {
    PK_TRY(pk_report(__func__, pk_view_begin(view, queue, array)));
    pk_array result = *array;
    result.layout.is_flipped ^= pk_is_complex(result.layout.type);
    return pk_report(__func__, pk_array_publish(view, &result));
}

static pk_status take_part(pk_array **view, pk_queue *queue, const pk_array *array, bool imaginary) {
    PK_TRY(pk_view_begin(view, queue, array));
    pk_array result = *array;
    pk_layout *layout = &result.layout;
    if (pk_is_complex(layout->type)) {
        pk_array_take_member(&result, imaginary * pk_element_bytes(layout->type) / 2, pk_real_type(layout->type));
        layout->is_flipped &= imaginary;
    } else if (imaginary) {
        return pk_fail(PK_ERROR_ARGUMENT, "the array holds %s, which has no imaginary part",
                       pk_dtype_name(layout->type));
    }
    return pk_array_publish(view, &result);
}

pk_status pk_array_real(pk_array **view, pk_queue *queue, const pk_array *array) {
    return pk_report(__func__, take_part(view, queue, array, false));
}

pk_status pk_array_imag(pk_array **view, pk_queue *queue, const pk_array *array) {
    return pk_report(__func__, take_part(view, queue, array, true));
}

static pk_status member(pk_array **view, pk_queue *queue, const pk_array *array, size_t offset, pk_dtype type) {
    PK_TRY(pk_view_begin(view, queue, array));
    const size_t whole = pk_dtype_size(array->layout.type), own = pk_dtype_size(type);
    if (!pk_is_struct(array->layout.type))
        return pk_fail(PK_ERROR_ARGUMENT, "the array holds %s, which has no members",
                       pk_dtype_name(array->layout.type));
    PK_TRY(pk_check_element_type(queue, type));
    if (offset >= whole || offset % own != 0 || whole % own != 0)
        return pk_fail(PK_ERROR_ARGUMENT,
                       "the offset is %zu in a struct of %zu bytes, but must be inside it, and both must be "
                       "multiples of the member's %zu",
                       offset, whole, own);
    pk_array result = *array;
    pk_array_take_member(&result, (int64_t)offset, type);
    return pk_array_publish(view, &result);
}

pk_status pk_array_member(pk_array **view, pk_queue *queue, const pk_array *array, size_t offset, pk_dtype type) {
    return pk_report(__func__, member(view, queue, array, offset, type));
}

pk_status pk_array_read_only(pk_array **view, pk_queue *queue, const pk_array *array) {
    PK_TRY(pk_report(__func__, pk_view_begin(view, queue, array)));
    pk_array result = *array;
    result.layout.is_read_only = true;
    return pk_report(__func__, pk_array_publish(view, &result));
}

static pk_status diagonal(pk_array **view, pk_queue *queue, const pk_array *array, int64_t offset) {
    PK_TRY(pk_view_begin(view, queue, array));
    const int rank = array->layout.rank;
    if (rank < 2)
        return pk_fail(PK_ERROR_ARGUMENT, "the array has rank %d, but a diagonal needs two axes", rank);
    const pk_axis *rows = &array->layout.axes[rank - 2], *columns = &array->layout.axes[rank - 1];
    if (pk_axis_has_holes(rows) || pk_axis_has_holes(columns))
        return pk_fail(PK_ERROR_ARGUMENT,
                       "an index set picks one of the two axes; take the diagonal first, and then pick");
    offset = pk_clamp(offset, -rows->size, columns->size);
    const int64_t row = pk_max(-offset, 0), column = pk_max(offset, 0);
    const int64_t count = pk_min(rows->size - row, columns->size - column);

    pk_array result = *array;
    pk_axis *axis = &result.layout.axes[--result.layout.rank - 1];
    *axis = (pk_axis){.size = count,
                      .stride = count > 1 ? rows->stride + columns->stride : 1,
                      .is_picked = rows->is_picked || columns->is_picked};
    if (count > 0)
        result.layout.offset += pk_axis_at(rows, row) + pk_axis_at(columns, column);
    if (count > 1 && (rows->list || columns->list)) {
        int64_t *values = pk_values_allocate(count);
        if (!values)
            return PK_ERROR_HOST_MEMORY;
        for (int64_t i = 0; i < count; i++)
            values[i] = pk_axis_at(rows, row + i) - pk_axis_at(rows, row) + pk_axis_at(columns, column + i) -
                        pk_axis_at(columns, column);
        axis->stride = 1;
        PK_TRY(pk_axis_gather(queue, axis, &result.layout.offset, values, count));
    }
    const pk_status status = pk_array_publish(view, &result);
    pk_list_release(pk_list_of(axis));
    return status;
}

pk_status pk_array_diagonal(pk_array **view, pk_queue *queue, const pk_array *array, int64_t offset) {
    return pk_queue_finish(queue, __func__, diagonal(view, queue, array, offset));
}

static pk_status broadcast(pk_array **view, pk_queue *queue, const pk_array *array, int rank, const int64_t *sizes) {
    PK_TRY(pk_view_begin(view, queue, array));
    pk_shape shape;
    PK_TRY(pk_shape_read(&shape, rank, sizes));
    pk_array result = *array;
    if (rank < array->layout.rank || !pk_layout_broadcast(&result.layout, &shape))
        return pk_fail(PK_ERROR_ARGUMENT, "the array has shape %s, which does not broadcast to %s",
                       pk_shape_show(pk_shape_of(&array->layout)).text, pk_shape_show(shape).text);
    return pk_array_publish(view, &result);
}

pk_status pk_array_broadcast(pk_array **view, pk_queue *queue, const pk_array *array, int rank, const int64_t *shape) {
    return pk_report(__func__, broadcast(view, queue, array, rank, shape));
}

static pk_status reshape(pk_array **view, pk_queue *queue, const pk_array *array, int rank, const int64_t *sizes) {
    PK_TRY(pk_view_begin(view, queue, array));
    pk_shape shape;
    PK_TRY(pk_shape_read(&shape, rank, sizes));
    if (pk_shape_count(&shape) != pk_layout_count(&array->layout))
        return pk_fail(PK_ERROR_ARGUMENT, "the array has %" PRId64 " elements, but the shape %s has %" PRId64,
                       pk_layout_count(&array->layout), pk_shape_show(shape).text, pk_shape_count(&shape));
    pk_array result = *array;
    if (!pk_layout_reshape(&result.layout, &shape))
        return pk_fail(PK_ERROR_ARGUMENT,
                       "this view of shape %s cannot take the shape %s without a copy; copy it first",
                       pk_shape_show(pk_shape_of(&array->layout)).text, pk_shape_show(shape).text);
    return pk_array_publish(view, &result);
}

pk_status pk_array_reshape(pk_array **view, pk_queue *queue, const pk_array *array, int rank, const int64_t *shape) {
    return pk_report(__func__, reshape(view, queue, array, rank, shape));
}
