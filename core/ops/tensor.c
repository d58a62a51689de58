#include "core/ops/tensor.h"

#include "core/runtime/index_set.h"
#include "core/runtime/script.h"

static bool is_broadcast(const pk_axis *axis) {
    return !axis->list && axis->stride == 0;
}

/* A plan's general form must do for any list in the place of another. */
static bool step_together(const pk_axis *a, const pk_axis *b, bool is_general) {
    if (is_general)
        return !a->list && !b->list && !a->is_picked && !b->is_picked;
    return is_broadcast(a) || is_broadcast(b) ||
           (a->list && b->list ? pk_positions_same(a->list, b->list) : a->list == b->list);
}

pk_status pk_diagonal_needs_copy(pk_queue *queue, const char *name, const pk_array *array, const pk_labels *term,
                                 bool *needs_copy) {
    const pk_axis *axes = array->layout.axes;
    *needs_copy = false;
    for (int i = 0; i < term->count; i++) {
        for (int k = 0; k < i && term->items[i] != PK_DROPPED; k++) {
            if (term->items[k] != term->items[i])
                continue;
            if (pk_axis_has_holes(&axes[i]) || pk_axis_has_holes(&axes[k]))
                return pk_fail(PK_ERROR_ARGUMENT,
                               "axes %d and %d of %s share a label, but an index set picks one; take the diagonal "
                               "first, and then pick",
                               k, i, name);
            *needs_copy |= !step_together(&axes[k], &axes[i], pk_is_general(queue));
        }
    }
    return pk_decide_need(queue, "a copy to take a diagonal of", needs_copy);
}

void pk_tensor_view(pk_tensor *tensor, const pk_array *array, const pk_labels *term) {
    pk_layout *layout = &tensor->array.layout;
    pk_array_assign(&tensor->array, array);
    layout->rank = 0;
    for (int i = 0; i < term->count; i++) {
        const pk_axis *axis = &array->layout.axes[i];
        const int first = pk_find_label(tensor->labels, layout->rank, term->items[i]);
        if (first >= 0) {
            layout->axes[first].stride += axis->stride;
            layout->axes[first].list = axis->list ? axis->list : layout->axes[first].list;
        } else if (term->items[i] != PK_DROPPED) {
            tensor->labels[layout->rank] = term->items[i];
            layout->axes[layout->rank++] = *axis;
        }
    }
}

const pk_axis *pk_tensor_axis(const pk_tensor *tensor, int label) {
    const int axis = tensor ? pk_find_label(tensor->labels, tensor->array.layout.rank, label) : -1;
    return axis < 0 ? NULL : &tensor->array.layout.axes[axis];
}

static pk_list *holes_of(const pk_axis *axis) {
    return axis && pk_axis_has_holes(axis) ? pk_list_of(axis) : NULL;
}

pk_status pk_axis_inherit_holes(pk_queue *queue, pk_axis *axis, const pk_axis *a, const pk_axis *b) {
    pk_list *first = holes_of(a), *second = holes_of(b), *holes;
    if (!first && !second)
        return PK_OK;
    PK_TRY(first && second ? pk_list_holes_of_both(queue, first, second, &holes)
                           : pk_list_holes_alone(first ? first : second, &holes));
    axis->list = &holes->positions;
    return PK_OK;
}
