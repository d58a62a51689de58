#include "core/ops/gemm_plan.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/tuning.h"

/* The roles of the rows and of the columns of each matrix. */
static const int matrix_roles[PK_SIDES][2] = {
    {PK_TILE_ROWS, PK_TILE_COLUMNS}, {PK_TILE_ROWS, PK_TERMS}, {PK_TERMS, PK_TILE_COLUMNS}};

pk_matrix *pk_gemm_matrix(pk_gemm *gemm, int role) {
    return role == PK_OUT ? &gemm->out : role == PK_LEFT ? &gemm->left : &gemm->right;
}

/* The one stride with which an array walks these dimensions; 0 if they have one entry, and -1 if there is none. */
static int64_t stride_along(const pk_pair *pair, int side, const pk_dimensions *dimensions) {
    const pk_axis *outer = NULL;
    for (int k = 0; k < dimensions->count; k++) {
        const pk_axis *axis = &pair->axes[dimensions->items[k]][side];
        if (pk_axis_is_single(axis))
            continue;
        if (axis->list || axis->stride < 0 || (outer && !pk_axes_merge(outer, axis)))
            return -1;
        outer = axis;
    }
    return outer ? outer->stride : 0;
}

/* False unless the array is such a matrix where it is. */
static bool view_in_place(pk_matrix *matrix, const pk_roles *roles, const pk_pair *pair, int role) {
    const int side = roles->sides[role];
    const pk_layout *layout = pair->layouts[side];
    const pk_dimensions *down = &roles->of[matrix_roles[role][0]], *across = &roles->of[matrix_roles[role][1]];
    const bool is_transposed = role != PK_OUT && stride_along(pair, side, across) != 1;
    const pk_dimensions *fast = is_transposed ? down : across, *slow = is_transposed ? across : down;
    *matrix = (pk_matrix){.type = layout->type,
                          .offset = layout->offset,
                          .pitch = stride_along(pair, side, slow),
                          .batch_stride = stride_along(pair, side, &roles->of[PK_BATCH]),
                          .is_transposed = is_transposed,
                          .is_conjugated = layout->is_flipped};
    return stride_along(pair, side, fast) == 1 && matrix->pitch >= pk_dimensions_length(pair, fast) &&
           matrix->pitch <= INT32_MAX && matrix->batch_stride >= 0 &&
           (!layout->is_flipped || (is_transposed && pk_is_complex(layout->type)));
}

/* An operand's copy runs along the same role as it does. Its lines are aligned, which the fastest kernels need. */
static pk_matrix lay_out_copy(const pk_roles *roles, const pk_pair *pair, int role, pk_dtype type) {
    const pk_dimensions *down = &roles->of[matrix_roles[role][0]], *across = &roles->of[matrix_roles[role][1]];
    const bool is_transposed =
        role != PK_OUT && pk_dimensions_have(down, pk_fastest_dimension(pair, roles->sides[role]));
    const int64_t pitch =
        pk_round_up(pk_dimensions_length(pair, is_transposed ? down : across), PK_WIDE_BYTES / pk_element_bytes(type));
    return (pk_matrix){.type = type,
                       .pitch = pitch,
                       .batch_stride = pitch * pk_dimensions_length(pair, is_transposed ? across : down),
                       .is_transposed = is_transposed};
}

double pk_gemm_copied(const pk_gemm_plan *plan) {
    const pk_gemm *g = &plan->gemm;
    const int64_t counts[] = {g->rows * g->columns, g->rows * g->terms, g->terms * g->columns};
    double copied = 0;
    for (int role = 0; role < PK_SIDES; role++)
        copied += plan->is_copied[role] ? (double)counts[role] : 0;
    return copied * (double)g->batches;
}

/* Operands of one half type stay so, and then the output may have it too. All else has the type of the total. */
static void place_matrices(pk_gemm_plan *plan, const pk_pair *pair, pk_dtype total, const bool *must_copy) {
    const pk_dtype left = pair->layouts[PK_LEFT]->type;
    const pk_dtype factor = total == PK_F32 && pk_is_half(left) && left == pair->layouts[PK_RIGHT]->type ? left : total;
    for (int role = 0; role < PK_SIDES; role++) {
        pk_matrix *matrix = pk_gemm_matrix(&plan->gemm, role);
        const pk_dtype wanted = role == PK_OUT ? total : factor;
        plan->is_copied[role] = must_copy[plan->roles.sides[role]] ||
                                !view_in_place(matrix, &plan->roles, pair, role) ||
                                (matrix->type != wanted && matrix->type != factor);
        if (plan->is_copied[role])
            *matrix = lay_out_copy(&plan->roles, pair, role, wanted);
    }
}

/* Each of the three roles of a matrix is shared by two arrays, and takes the order of one of them. */
static void order_roles(pk_roles *roles, const pk_pair *pair, int choices) {
    pk_dimensions_sort(&roles->of[PK_TILE_ROWS], pair, roles->sides[choices & 1 ? PK_LEFT : PK_OUT]);
    pk_dimensions_sort(&roles->of[PK_TILE_COLUMNS], pair, roles->sides[choices & 2 ? PK_RIGHT : PK_OUT]);
    pk_dimensions_sort(&roles->of[PK_TERMS], pair, roles->sides[choices & 4 ? PK_RIGHT : PK_LEFT]);
}

bool pk_plan_gemm(pk_gemm_plan *plan, const pk_pair *pair, pk_dtype total, const bool *must_copy) {
    /* A real factor that was made complex would cost twice as much, and turn an infinity into NaN. */
    if (pk_is_integer(total) ||
        pk_is_complex(pair->layouts[PK_LEFT]->type) != pk_is_complex(pair->layouts[PK_RIGHT]->type))
        return false;
    pk_gemm_plan trial;
    int64_t lengths[PK_ROLES];
    pk_assign_roles(&trial.roles, pair);
    pk_dimensions_sort(&trial.roles.of[PK_BATCH], pair, PK_OUT);
    pk_role_lengths(lengths, &trial.roles, pair);
    for (int role = 0; role < PK_ROLES; role++)
        if (lengths[role] > INT32_MAX - PK_WIDE_BYTES)
            return false;
    const pk_dimensions *of = trial.roles.of;
    for (int role = 0; role < PK_SIDES; role++) /* a plan's run may have moved dimensions into the batch */
        if (of[PK_BATCH].count + of[matrix_roles[role][0]].count + of[matrix_roles[role][1]].count > PK_MAX_RANK)
            return false;
    trial.gemm = (pk_gemm){.batches = lengths[PK_BATCH],
                           .rows = lengths[PK_TILE_ROWS],
                           .columns = lengths[PK_TILE_COLUMNS],
                           .terms = lengths[PK_TERMS]};
    for (int choices = 0; choices < 8; choices++) {
        order_roles(&trial.roles, pair, choices);
        place_matrices(&trial, pair, total, must_copy);
        if (choices == 0 || pk_gemm_copied(&trial) < pk_gemm_copied(plan))
            *plan = trial;
    }
    return true;
}

void pk_gemm_copy_layout(pk_layout *layout, pk_dimensions *dimensions, const pk_gemm_plan *plan, const pk_pair *pair,
                         int role) {
    const pk_matrix *matrix = (const pk_matrix *[]){&plan->gemm.out, &plan->gemm.left, &plan->gemm.right}[role];
    const int roles[] = {PK_BATCH, matrix_roles[role][matrix->is_transposed],
                         matrix_roles[role][!matrix->is_transposed]};
    const int64_t strides[] = {matrix->batch_stride, matrix->pitch, 1};
    *layout = (pk_layout){.type = matrix->type, .offset = matrix->offset};
    dimensions->count = 0;
    for (size_t i = 0; i < PK_LENGTH(roles); i++) {
        const pk_dimensions *own = &plan->roles.of[roles[i]];
        int64_t stride = strides[i];
        for (int k = own->count - 1; k >= 0; k--) {
            const int64_t size = pk_dimension_size(pair, own->items[k]);
            layout->axes[layout->rank + k] = (pk_axis){.size = size, .stride = stride};
            stride *= size;
        }
        layout->rank += own->count;
        pk_dimensions_append(dimensions, own);
    }
}
