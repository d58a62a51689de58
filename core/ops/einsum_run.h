/* Carrying out a schedule. */
#ifndef PK_OPS_EINSUM_RUN_H
#define PK_OPS_EINSUM_RUN_H

#include "core/ops/contract.h"
#include "core/ops/einsum_call.h"

typedef struct pk_einsum_run {
    const pk_einsum_call *call;
    pk_tensor *tensors; /* numbered as in the schedule */
    pk_dtype part_type;
    pk_buffer *block;
} pk_einsum_run;

/* Takes the memory for the intermediates before anything is queued, and then makes tensors of the operands and of the
 * result or its cotangent. Each of those is copied first if it overlaps a gradient. */
pk_status pk_einsum_start(pk_einsum_run *run, const pk_einsum_call *call, const pk_array *result);

/* Runs one stage. `out` is where it goes if that is no intermediate. */
pk_status pk_einsum_step(pk_einsum_run *run, const pk_stage *stage, const pk_tensor *out, pk_value alpha,
                         pk_value beta);

/* Replaces an array by a copy if it overlaps one of the call's gradients. */
pk_status pk_copy_if_overwritten(const pk_einsum_call *call, pk_array *array);

#endif
