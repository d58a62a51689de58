#include "core/layout/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/integer.h"

#define MAX_ELEMENTS (INT64_C(1) << 58)

pk_status pk_shape_read(pk_shape *shape, int rank, const int64_t *sizes) {
    if (rank > PK_MAX_RANK)
        return pk_fail(PK_ERROR_LIMIT, "the shape has %d axes, but the limit is %d", rank, PK_MAX_RANK);
    if (rank < 0 || (rank > 0 && !sizes))
        return pk_fail(PK_ERROR_ARGUMENT, "the rank is %d%s", rank, rank < 0 ? "" : ", but the shape is NULL");
    shape->rank = rank;
    int64_t count = 1; /* leaving out empty axes, so that strides cannot overflow either */
    for (int i = 0; i < rank; i++) {
        if (sizes[i] < 0)
            return pk_fail(PK_ERROR_ARGUMENT, "axis %d has the negative size %" PRId64, i, sizes[i]);
        if (__builtin_mul_overflow(count, pk_max(sizes[i], 1), &count) || count > MAX_ELEMENTS)
            return pk_fail(PK_ERROR_LIMIT, "the shape has more than 2^58 elements");
        shape->sizes[i] = sizes[i];
    }
    return PK_OK;
}

pk_shape pk_shape_of(const pk_layout *layout) {
    pk_shape shape;
    shape.rank = layout->rank;
    for (int i = 0; i < layout->rank; i++)
        shape.sizes[i] = layout->axes[i].size;
    return shape;
}

int64_t pk_shape_count(const pk_shape *shape) {
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count *= shape->sizes[i];
    return count;
}

bool pk_shapes_equal(const pk_shape *a, const pk_shape *b) {
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, sizeof a->sizes[0] * (size_t)a->rank) == 0;
}

pk_shape_text pk_shape_show(pk_shape shape) {
    pk_shape_text shown = {"("};
    size_t length = 1;
    for (int i = 0; i < shape.rank; i++)
        length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "%s%" PRId64, i ? ", " : "",
                                   shape.sizes[i]);
    shown.text[length] = ')';
    return shown;
}

bool pk_shape_broadcast(pk_shape *shape, const pk_shape *other) {
    const int rank = (int)pk_max(shape->rank, other->rank);
    int64_t sizes[PK_LAYOUT_AXES];
    for (int back = 1; back <= rank; back++) {
        const int64_t a = back <= shape->rank ? shape->sizes[shape->rank - back] : 1;
        const int64_t b = back <= other->rank ? other->sizes[other->rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return false;
        sizes[rank - back] = a == 1 ? b : a;
    }
    shape->rank = rank;
    memcpy(shape->sizes, sizes, sizeof *sizes * (size_t)rank);
    return true;
}

void pk_layout_dense(pk_layout *layout, pk_dtype type, const pk_shape *shape, pk_order order) {
    layout->type = type;
    layout->is_flipped = layout->is_read_only = layout->is_loose = false;
    layout->rank = shape->rank;
    layout->offset = 0;
    int64_t stride = 1;
    for (int k = 0; k < shape->rank; k++) {
        const int i = order == PK_COLUMN_MAJOR ? k : shape->rank - 1 - k;
        layout->axes[i] = (pk_axis){.size = shape->sizes[i], .stride = stride};
        stride *= pk_max(shape->sizes[i], 1);
    }
}

int64_t pk_layout_count(const pk_layout *layout) {
    int64_t count = 1;
    for (int i = 0; i < layout->rank; i++)
        count *= layout->axes[i].size;
    return count;
}

bool pk_layout_is_dense(const pk_layout *layout) {
    int64_t stride = 1;
    for (int i = layout->rank - 1; i >= 0; i--) {
        const pk_axis *axis = &layout->axes[i];
        if (axis->list || (axis->size != 1 && axis->stride != stride))
            return false;
        stride *= axis->size;
    }
    return !layout->is_flipped;
}

static bool same_axis(const pk_axis *a, const pk_axis *b) {
    if (a->size != b->size || (a->size > 1 && a->stride != b->stride) || !a->list != !b->list)
        return false;
    return !a->list || (a->stride == b->stride && pk_positions_same(a->list, b->list));
}

bool pk_layout_same_elements(const pk_layout *a, const pk_layout *b) {
    if (a->type != b->type || a->rank != b->rank || a->offset != b->offset)
        return false;
    for (int i = 0; i < a->rank; i++)
        if (!same_axis(&a->axes[i], &b->axes[i]))
            return false;
    return true;
}

int64_t pk_axis_reach(const pk_axis *axis) {
    return (axis->list ? axis->list->highest : pk_max(axis->size - 1, 0)) * pk_abs(axis->stride);
}

int64_t pk_layout_reach(const pk_layout *layout) {
    int64_t reach = 0;
    for (int i = 0; i < layout->rank; i++)
        reach += pk_axis_reach(&layout->axes[i]);
    return reach;
}

bool pk_layout_has_holes(const pk_layout *layout) {
    for (int i = 0; i < layout->rank; i++)
        if (pk_axis_has_holes(&layout->axes[i]))
            return true;
    return false;
}

void pk_layout_drop_repeats(pk_layout *layout) {
    for (pk_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++)
        if (axis->stride == 0 && axis->size > 1 && !axis->list)
            axis->size = 1;
}

bool pk_layout_broadcast(pk_layout *layout, const pk_shape *shape) {
    const int added = shape->rank - layout->rank; /* negative where leading axes of size 1 fall away */
    for (int i = 0; i < layout->rank; i++)
        if (!pk_axis_is_single(&layout->axes[i]) && (i + added < 0 || layout->axes[i].size != shape->sizes[i + added]))
            return false;
    while (layout->rank > shape->rank)
        pk_layout_remove_axis(layout, 0);
    while (layout->rank < shape->rank)
        pk_layout_insert_axis(layout, 0, (pk_axis){.size = 1});
    for (int i = 0; i < shape->rank; i++)
        if (pk_axis_is_single(&layout->axes[i]))
            layout->axes[i] = (pk_axis){.size = shape->sizes[i]};
    return true;
}

/* Splits the merged axes again, from the outside in. */
bool pk_layout_reshape(pk_layout *layout, const pk_shape *shape) {
    pk_layout result = *layout;
    if (pk_shape_count(shape) == 0) {
        pk_layout_dense(&result, layout->type, shape, PK_ROW_MAJOR);
        *layout = result;
        return true;
    }
    if (pk_layout_has_holes(layout))
        return false;
    pk_axis rest = {.size = 1};
    int next = 0;
    result.rank = shape->rank;
    for (int i = 0; i < shape->rank; i++) {
        const int64_t size = shape->sizes[i];
        if (size == 1) {
            result.axes[i] = (pk_axis){.size = 1};
            continue;
        }
        for (; next < layout->rank && rest.size % size != 0; next++) {
            pk_axis inner = layout->axes[next];
            if (inner.size == 1)
                continue;
            if (rest.size != 1 && !pk_axes_merge(&rest, &inner))
                return false;
            inner.size *= rest.size;
            rest = inner;
        }
        if (rest.list && rest.size != size)
            return false;
        rest.size /= size;
        result.axes[i] =
            (pk_axis){.size = size, .stride = rest.stride * rest.size, .list = rest.list, .is_picked = rest.is_picked};
    }
    *layout = result;
    return true;
}

void pk_layout_insert_axis(pk_layout *layout, int at, pk_axis axis) {
    memmove(&layout->axes[at + 1], &layout->axes[at], (size_t)(layout->rank++ - at) * sizeof axis);
    layout->axes[at] = axis;
}

void pk_layout_remove_axis(pk_layout *layout, int at) {
    memmove(&layout->axes[at], &layout->axes[at + 1], (size_t)(--layout->rank - at) * sizeof(pk_axis));
}

void pk_layout_swap_axes(pk_layout *layout, int a, int b) {
    const pk_axis was = layout->axes[a];
    layout->axes[a] = layout->axes[b];
    layout->axes[b] = was;
}

void pk_layout_reverse(pk_layout *layout, int axis) {
    layout->offset += pk_max(layout->axes[axis].size - 1, 0) * layout->axes[axis].stride;
    layout->axes[axis].stride = -layout->axes[axis].stride;
}
