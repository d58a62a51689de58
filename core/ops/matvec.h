/* Mat-vec, for other operations to build on, and what its general and symmetric forms share. */
#ifndef PK_OPS_MATVEC_H
#define PK_OPS_MATVEC_H

#include <polykern/matvec.h>

#include "core/ops/scaling.h"
#include "core/runtime/call_key.h"

typedef struct pk_product {
    pk_queue *queue;
    pk_array A, x, y; /* A and x are not broadcast to y's batch yet */
    pk_shape shape;   /* the batch, then the rows and columns */
    pk_fold *fold;    /* its operation and result are set, but not `out` */
    pk_array mask, partials;
    pk_scaling scaling;
} pk_product;

static inline int64_t pk_size_from_end(const pk_array *array, int back) {
    return array->layout.axes[array->layout.rank - back].size;
}

pk_status pk_check_vector(const pk_queue *queue, const char *name, const pk_array *array);
pk_status pk_check_matrix(const pk_queue *queue, const char *name, const pk_array *array);
pk_status pk_check_factors(const pk_queue *queue, const pk_array *A, const pk_array *x);

/* Refuses an array whose axes before its own last ones do not broadcast to an output's batch. */
pk_status pk_check_batch(const char *name, const pk_array *array, int own_axes, const char *out_name,
                         const pk_shape *batch);

/* pk_matvec within another public call. The arrays need not be handles. `total` is the type to add up in, or 0
 * for the usual one. */
pk_status pk_run_matvec(pk_queue *queue, const pk_array *y, const pk_array *A, const pk_array *x,
                        pk_matvec_params params, pk_dtype total);

/* Multiplies by one triangle, and makes the partial products the fold's terms: [batch..., rows, tiles]. */
pk_status pk_multiply_triangle(pk_product *product, pk_structure structure);

/* All of a call but its matrix. */
void pk_key_add_product(pk_call_key *key, const pk_array *y, const pk_array *x, pk_matvec_params *params);

#endif
