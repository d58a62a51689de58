/* Arrays whose axes have labels. */
#ifndef PK_OPS_TENSOR_H
#define PK_OPS_TENSOR_H

#include "core/base/dtype.h"
#include "core/network/labels.h"
#include "core/runtime/array.h"

/* Each axis has a different label. */
typedef struct pk_tensor {
    pk_array array;
    int labels[PK_LAYOUT_AXES];
} pk_tensor;

/* In place of a label, for an axis of size 1 that the tensor leaves out. */
enum { PK_DROPPED = -1 };

/* Where axes share a label, tells whether their diagonal is no view, since they are gathered in different ways. */
pk_status pk_diagonal_needs_copy(pk_queue *queue, const char *name, const pk_array *array, const pk_labels *term,
                                 bool *needs_copy);

/* For an array that needs no such copy. */
void pk_tensor_view(pk_tensor *tensor, const pk_array *array, const pk_labels *term);

/* The axis with this label, or NULL. So it is for no tensor. */
const pk_axis *pk_tensor_axis(const pk_tensor *tensor, int label);

/* Makes an axis with no list absent wherever an index set leaves out `a` or `b`, which may be NULL. */
pk_status pk_axis_inherit_holes(pk_queue *queue, pk_axis *axis, const pk_axis *a, const pk_axis *b);

static inline void pk_conjugate(pk_array *array) {
    array->layout.is_flipped ^= pk_is_complex(array->layout.type);
}

#endif
