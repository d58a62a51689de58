/* The matrix product on any views. docs/einsum.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_MATMUL_H
#define POLYKERN_MATMUL_H

#include "value.h"

typedef struct pk_matmul_params {
    size_t size;
    pk_value alpha; /* default 1 */
    pk_value beta;  /* default 0; where it is 0, C is not read */
} pk_matmul_params;

/* C = alpha * A B + beta * C, for A [..., m, k], B [..., k, n] and C [..., m, n]. Leading axes are a batch, over which
 * A and B broadcast. Their types may differ, and neither is copied. */
PK_API pk_status pk_matmul(pk_queue *queue, pk_array *C, const pk_array *A, const pk_array *B,
                           const pk_matmul_params *params);

#endif
