#include "absence.h"

#include "core/runtime/presence.h"

uint64_t py_picked_axes(const pk_array *array) {
    uint64_t axes = 0;
    for (int i = 0; i < pk_array_rank(array); i++)
        axes |= (uint64_t)pk_axis_has_holes(&array->layout.axes[i]) << i;
    return axes;
}

pk_status py_inherit_absence(pk_array **result, pk_queue *queue, const pk_array *operand, const int *axes) {
    for (uint64_t left = py_picked_axes(operand); left; left &= left - 1) {
        const int axis = __builtin_ctzll(left);
        if (axes[axis] >= 0)
            PK_TRY(pk_array_inherit_absence(result, axes[axis], queue, operand, axis));
    }
    return PK_OK;
}

pk_status py_inherit_absence_of_all(pk_array **result, pk_queue *queue, int count, const pk_arg *operands,
                                    uint64_t reduced) {
    int rank = 0, axes[PK_MAX_RANK];
    for (int i = 0; i < count; i++)
        if (pk_array_rank(operands[i].value.array) > rank)
            rank = pk_array_rank(operands[i].value.array);
    const bool keeps_axes = pk_array_rank(*result) == rank;
    for (int i = 0, kept = 0; i < rank; i++)
        axes[i] = reduced >> i & 1 ? -1 : keeps_axes ? i : kept++;
    for (const pk_arg *operand = operands; operand < operands + count; operand++)
        PK_TRY(
            py_inherit_absence(result, queue, operand->value.array, axes + rank - pk_array_rank(operand->value.array)));
    return PK_OK;
}

pk_status py_inherit_absence_by_labels(pk_array **result, pk_queue *queue, const char *subscripts, int count,
                                       pk_array *const *operands, const pk_einsum_params *params) {
    for (int i = 0, axes[PK_MAX_RANK]; i < count; i++)
        if (py_picked_axes(operands[i])) {
            PK_TRY(pk_einsum_axes(queue, subscripts, count, operands, params, i, axes));
            PK_TRY(py_inherit_absence(result, queue, operands[i], axes));
        }
    return PK_OK;
}
