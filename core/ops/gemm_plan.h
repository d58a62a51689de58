/* A contraction as a batch of plain matrix products, for the vendor's library. That wants one stride for each role, so
 * an array that has none goes through a copy. */
#ifndef PK_OPS_GEMM_PLAN_H
#define PK_OPS_GEMM_PLAN_H

#include "backends/backend.h"
#include "core/ops/roles.h"

typedef struct pk_gemm_plan {
    pk_roles roles;
    bool is_copied[PK_SIDES]; /* counted as `roles.sides` is */
    pk_gemm gemm;             /* without its numbers. The offset of a copy is 0 */
} pk_gemm_plan;

/* Finds the orders that copy least. `must_copy` counts as the pair's sides do. False if there is no way. */
bool pk_plan_gemm(pk_gemm_plan *plan, const pk_pair *pair, pk_dtype total, const bool *must_copy);

/* The elements of all the copies. */
double pk_gemm_copied(const pk_gemm_plan *plan);

/* The matrix for the output, or for the left or the right operand. */
pk_matrix *pk_gemm_matrix(pk_gemm *gemm, int role);

/* Where the elements of an array go in its copy, with an axis for each of `dimensions`. */
void pk_gemm_copy_layout(pk_layout *layout, pk_dimensions *dimensions, const pk_gemm_plan *plan, const pk_pair *pair,
                         int role);

#endif
