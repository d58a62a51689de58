/* Where a view's elements are. Element [i, j] is at offset + at(i) * stride0 + at(j) * stride1, counted in
 * elements, where at() looks in the axis's list if it has one. */
#ifndef PK_LAYOUT_H
#define PK_LAYOUT_H

#include <polykern/array.h>
#include <string.h>

#include "core/layout/positions.h"

/* Operations add a few axes of their own. */
enum { PK_LAYOUT_AXES = PK_MAX_RANK + 4 };

typedef struct pk_axis {
    int64_t size, stride;
    /* With a list, the stride is positive, and every position from 0 to the highest is inside the buffer. */
    pk_positions *list;
    /* A kernel sees this axis and the one before it as one, in row-major order. Only pk_layout_fold sets it. */
    bool is_joined;
    bool is_picked; /* by a list that was evenly spaced, and so became a stride */
} pk_axis;

typedef struct pk_layout {
    pk_dtype type;
    bool is_flipped; /* conjugated; for a real type, negated, as a conjugate's imaginary part is */
    bool is_read_only;
    bool is_loose; /* a kernel for it must also do for other offsets, strides and smaller sizes */
    int rank;
    int64_t offset;
    pk_axis axes[PK_LAYOUT_AXES];
} pk_layout;

typedef struct pk_shape {
    int rank;
    int64_t sizes[PK_LAYOUT_AXES];
} pk_shape;

/* A shape as text, such as "(3, 4)", to pass straight to a message. */
typedef struct pk_shape_text {
    char text[24 * PK_LAYOUT_AXES];
} pk_shape_text;

/* Checks a caller's shape. Whatever passes has a size in bytes that fits 62 bits, in any type. */
pk_status pk_shape_read(pk_shape *shape, int rank, const int64_t *sizes);
pk_shape pk_shape_of(const pk_layout *layout);
int64_t pk_shape_count(const pk_shape *shape);
bool pk_shapes_equal(const pk_shape *a, const pk_shape *b);
pk_shape_text pk_shape_show(pk_shape shape);

/* Widens `shape` by NumPy's rule. False, with `shape` unchanged, if the two do not agree. */
bool pk_shape_broadcast(pk_shape *shape, const pk_shape *other);

/* Copies only the axes that are in use, which are a small part of the struct. */
static inline void pk_layout_copy(pk_layout *to, const pk_layout *from) {
    memcpy(to, from, offsetof(pk_layout, axes) + sizeof(pk_axis) * (size_t)from->rank);
}

void pk_layout_dense(pk_layout *layout, pk_dtype type, const pk_shape *shape, pk_order order);
int64_t pk_layout_count(const pk_layout *layout);

/* True if the elements are side by side in row-major order, with their signs as stored. */
bool pk_layout_is_dense(const pk_layout *layout);

/* True if both name the same elements in the same order, whatever their signs. */
bool pk_layout_same_elements(const pk_layout *a, const pk_layout *b);

/* The sum over the axes of how far each reaches from the offset, in elements. */
int64_t pk_layout_reach(const pk_layout *layout);

/* False, with the layout unchanged, if it does not broadcast to the shape. */
bool pk_layout_broadcast(pk_layout *layout, const pk_shape *shape);

/* False, with the layout unchanged, if that would need a copy. The counts must be equal. */
bool pk_layout_reshape(pk_layout *layout, const pk_shape *shape);

void pk_layout_insert_axis(pk_layout *layout, int at, pk_axis axis);
void pk_layout_remove_axis(pk_layout *layout, int at);
void pk_layout_swap_axes(pk_layout *layout, int a, int b);
void pk_layout_reverse(pk_layout *layout, int axis); /* which has no list */

/* Makes each axis along which the layout is broadcast one entry long. */
void pk_layout_drop_repeats(pk_layout *layout);

static inline bool pk_axis_has_holes(const pk_axis *axis) {
    return axis->list && axis->list->source;
}

bool pk_layout_has_holes(const pk_layout *layout);

/* It has one entry, which is at the offset. Only a list with holes can be so short. */
static inline bool pk_axis_is_single(const pk_axis *axis) {
    return axis->size == 1 && !axis->list;
}

/* How far the axis reaches from the offset, in elements. */
int64_t pk_axis_reach(const pk_axis *axis);

/* How far entry `i` of an axis is from the offset. */
static inline int64_t pk_axis_at(const pk_axis *axis, int64_t i) {
    return (axis->list ? axis->list->values[i] : i) * axis->stride;
}

/* True if walking `outer` and then `inner` is one walk with a constant stride. */
static inline bool pk_axes_merge(const pk_axis *outer, const pk_axis *inner) {
    return !outer->list && !inner->list && outer->stride == inner->stride * inner->size;
}

#endif
