/* The matrix-vector product on any views. docs/operations.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_MATVEC_H
#define POLYKERN_MATVEC_H

#include "value.h"

/* For all but PK_GENERAL, only the named triangle of the view has any effect. A Hermitian matrix's diagonal
 * is taken as real. */
typedef enum pk_structure {
    PK_GENERAL = 0,
    PK_SYMMETRIC_LOWER = 1,
    PK_SYMMETRIC_UPPER = 2,
    PK_HERMITIAN_LOWER = 3,
    PK_HERMITIAN_UPPER = 4
} pk_structure;

typedef struct pk_matvec_params {
    size_t size;
    pk_value alpha;    /* default 1 */
    pk_value beta;     /* default 0; where it is 0, y is not read */
    int64_t structure; /* a pk_structure */
} pk_matvec_params;

/* y = alpha * A x + beta * y, for A [..., m, n], x [..., n] and y [..., m]. Leading axes are a batch, over
 * which A and x broadcast. Their types may differ. A is never copied. */
PK_API pk_status pk_matvec(pk_queue *queue, pk_array *y, const pk_array *A, const pk_array *x,
                           const pk_matvec_params *params);

/* The gradients of alpha * A x for a general A, as pk_einsum_grad gives them. Either may be NULL. With a beta of 1 they
 * are added, so for A = M[rows, cols], pass dM[rows, cols]: a repeated index counts each time. */
PK_API pk_status pk_matvec_grad(pk_queue *queue, pk_array *A_gradient, pk_array *x_gradient, const pk_array *A,
                                const pk_array *x, const pk_array *cotangent, const pk_matvec_params *params);

#endif
