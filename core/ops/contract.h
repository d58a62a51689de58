/* Contracting two tensors, or summing one. Each step goes to the strategy that suits it. */
#ifndef PK_OPS_CONTRACT_H
#define PK_OPS_CONTRACT_H

#include "core/ops/pair.h"
#include "core/ops/scaling.h"
#include "core/ops/tensor.h"

typedef struct pk_step_options {
    pk_dtype least; /* if it is a real type, the terms are at least that precise, even those of two integers */
    bool may_copy;  /* an operand, so that the vendor's library can take it */
} pk_step_options;

/* out = alpha * a b + beta * out, summed over the labels that `out` lacks. Axes with one label have one size. `b` may
 * be NULL, and the numbers unset. The caller has checked that `out` can be written, and it may overlap the others. */
pk_status pk_contract(pk_queue *queue, const pk_tensor *out, const pk_tensor *a, const pk_tensor *b, pk_value alpha,
                      pk_value beta, pk_step_options options);

/* What follows is for the strategies. */
typedef struct pk_contraction {
    pk_queue *queue;
    pk_pair pair;
    const pk_array *arrays[PK_SIDES];
    pk_scaling scaling;
    pk_step_options options;
    bool overlaps; /* the output does, with an input */
} pk_contraction;

/* So little work that a kernel of its own would not be worth compiling. */
bool pk_is_small_contraction(const pk_contraction *contraction);
pk_status pk_contract_small(const pk_contraction *contraction);

/* These two do nothing unless they are the better way. The step must be one for tiles. */
pk_status pk_contract_by_gemm(const pk_contraction *contraction, bool *is_done);
pk_status pk_contract_along_batch(const pk_contraction *contraction, bool *is_done);

pk_status pk_contract_in_tiles(pk_contraction *contraction);

#endif
