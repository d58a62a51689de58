#include "absence.h"

#include "core/base/dtype.h"
#include "core/runtime/index_set.h"
#include "core/runtime/presence.h"
#include "shape.h"

uint64_t py_picked_axes(const pk_array *array) {
    uint64_t axes = 0;
    for (int i = 0; i < pk_array_rank(array); i++)
        axes |= (uint64_t)pk_axis_has_holes(&array->layout.axes[i]) << i;
    return axes;
}

static bool has_set_without_count(const pk_array *array) {
    for (uint64_t left = py_picked_axes(array); left; left &= left - 1)
        if (!pk_list_may_lack_entries(pk_list_of(&array->layout.axes[__builtin_ctzll(left)])))
            return true;
    return false;
}

pk_status py_create_elementwise(pk_array **result, pk_queue *queue, pk_dtype type, int count, const pk_arg *operands) {
    py_shape s;
    py_shape_of_operands(&s, count, operands);
    PK_TRY(pk_array_create(result, queue, type, s.rank, s.sizes, NULL));
    for (int i = 0; i < count && !pk_is_struct(type); i++)
        if (has_set_without_count(operands[i].value.array))
            return pk_fill(queue, *result, pk_integer(0));
    return PK_OK;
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
