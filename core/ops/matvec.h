/* What the general and the symmetric mat-vec share. */
#ifndef PK_OPS_MATVEC_H
#define PK_OPS_MATVEC_H

#include <polykern/matvec.h>

#include "core/ops/fold.h"

typedef struct pk_product {
    pk_queue *queue;
    pk_array A, x, y; /* A and x are not broadcast to y's batch yet */
    pk_shape shape;   /* the batch, then the rows and columns */
    pk_fold *fold;    /* its operation and result are set, but not `out` */
    pk_array mask, partials, alpha, beta;
} pk_product;

/* Passes the types that A and x are multiplied in. */
void pk_pass_factor_types(pk_arguments *arguments, const pk_product *product);

/* Multiplies by one triangle, and makes the partial products the fold's terms: [batch..., rows, tiles]. */
pk_status pk_multiply_triangle(pk_product *product, pk_structure structure);

#endif
