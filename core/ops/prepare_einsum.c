/* The contractions as plans' invocations, in the manner of prepare.c. */
#include <stdio.h>
#include <stdlib.h>

#include "core/base/value.h"
#include "core/ops/einsum_call.h"
#include "core/ops/plan.h"

static pk_status call_matmul(pk_queue *queue, const pk_invocation *i) {
    return pk_matmul(queue, pk_array_argument(i, 0), pk_array_argument(i, 1), pk_array_argument(i, 2),
                     PK_PARAMS(pk_matmul_params, .alpha = i->args[3].value, .beta = i->args[4].value));
}

static pk_status prepare_matmul(pk_plan **plan, pk_queue *queue, pk_array *C, const pk_array *A, const pk_array *B,
                                const pk_matmul_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_matmul_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    const pk_invocation i = {call_matmul,
                             PK_ARGS(PK_ARG("C", C), PK_ARG("A", A), PK_ARG("B", B),
                                     pk_number_argument("alpha", params.alpha, 1),
                                     pk_number_argument("beta", params.beta, 0)),
                             .source = NULL};
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_matmul_prepare(pk_plan **plan, pk_queue *queue, pk_array *C, const pk_array *A, const pk_array *B,
                            const pk_matmul_params *params) {
    return pk_queue_finish(queue, __func__, prepare_matmul(plan, queue, C, A, B, params));
}

/* These are followed by the operands, and then by any gradients. */
enum { RESULT, ALPHA, BETA, OPERANDS };

static pk_status call_einsum(pk_queue *queue, const pk_invocation *i) {
    const int count = (int)i->option, array_count = i->count - OPERANDS;
    pk_array **arrays = pk_host_scratch(queue, sizeof(void *) * (size_t)array_count);
    if (!arrays)
        return PK_ERROR_HOST_MEMORY;
    for (int k = 0; k < array_count; k++)
        arrays[k] = pk_array_argument(i, OPERANDS + k);
    pk_einsum_params params = i->einsum;
    params.alpha = i->args[ALPHA].value;
    params.beta = i->args[BETA].value;
    return array_count == count
               ? pk_einsum(queue, pk_array_argument(i, RESULT), i->source, count, arrays, &params)
               : pk_einsum_grad(queue, arrays + count, i->source, count, arrays, pk_array_argument(i, RESULT), &params);
}

static pk_status prepare_einsum(pk_plan **plan, pk_einsum_call *call, pk_arg result, const pk_einsum_params *params) {
    PK_TRY(pk_einsum_begin(call, params));
    pk_array *const *gradients = call->gradients;
    const int count = OPERANDS + (gradients ? 2 : 1) * call->count;
    /* Not scratch, since the calls that write the scripts give that back. */
    char(*names)[16] = malloc(sizeof *names * (size_t)count);
    pk_arg *args = malloc(sizeof *args * (size_t)count);
    pk_status status = names && args ? PK_OK : pk_out_of_memory();
    if (status == PK_OK) {
        args[RESULT] = result;
        args[ALPHA] = pk_number_argument("alpha", call->params.alpha, 1);
        args[BETA] = pk_number_argument("beta", call->params.beta, 0);
        for (int k = 0; k < count - OPERANDS; k++) {
            const bool is_operand = k < call->count;
            const pk_array *array = is_operand ? call->operands[k] : gradients[k - call->count];
            snprintf(names[k], sizeof names[k], "%s%d", is_operand ? "" : "d", k % call->count);
            args[OPERANDS + k] = pk_named(names[k], array ? pk_array_value(array) : (pk_value){0});
        }
        const pk_invocation i = {call_einsum,
                                 count,
                                 args,
                                 .source = call->subscripts,
                                 .option = call->count,
                                 .einsum = call->params,
                                 .is_fixed[BETA] = gradients != NULL};
        status = pk_plan_create(plan, call->queue, &i, NULL);
    }
    free(names);
    free(args);
    return status;
}

pk_status pk_einsum_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const char *subscripts, int count,
                            pk_array *const *operands, const pk_einsum_params *params) {
    pk_einsum_call call = {queue, subscripts, count, operands, .names = NULL};
    pk_status status = pk_plan_begin(plan, queue);
    if (status == PK_OK)
        status = prepare_einsum(plan, &call, PK_ARG("out", out), params);
    return pk_queue_finish(queue, __func__, status);
}

pk_status pk_einsum_grad_prepare(pk_plan **plan, pk_queue *queue, pk_array *const *gradients, const char *subscripts,
                                 int count, pk_array *const *operands, const pk_array *cotangent,
                                 const pk_einsum_params *params) {
    pk_einsum_call call = {queue, subscripts, count, operands, .gradients = gradients};
    pk_status status = pk_plan_begin(plan, queue);
    if (status == PK_OK)
        status = gradients ? prepare_einsum(plan, &call, PK_ARG("cotangent", cotangent), params)
                           : pk_fail(PK_ERROR_ARGUMENT, "the list of gradients is NULL");
    return pk_queue_finish(queue, __func__, status);
}
