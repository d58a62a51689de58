/* pk_einsum, and the two calls that ask about it. */
#include "core/base/value.h"
#include "core/ops/einsum_run.h"
#include "core/ops/transfer.h"
#include "core/runtime/memo.h"
#include "core/runtime/script.h"

/* With no terms, out becomes beta * out, whatever the operands hold. */
static pk_status sum_nothing(const pk_einsum_call *call, const pk_array *out, const pk_scaling *scaling) {
    pk_tensor result, nothing = {.array.buffer = out->buffer, .labels = {call->labelling.label_count}};
    pk_tensor_view(&result, out, &call->labelling.terms[call->count]);
    pk_layout_dense(&nothing.array.layout, call->total, &(pk_shape){1, {0}}, PK_ROW_MAJOR);
    return pk_contract(call->queue, &result, &nothing, NULL, scaling->alpha, scaling->beta,
                       (pk_step_options){.least = pk_real_type(call->total)});
}

static pk_status contract(pk_einsum_call *call, const pk_array *out) {
    pk_queue *queue = call->queue;
    PK_TRY(pk_einsum_label(call));
    PK_TRY(pk_array_check(queue, "out", out));
    PK_TRY(pk_array_check_output("out", out));
    call->total = pk_einsum_total(call, out->layout.type);
    PK_TRY(pk_check_holds_result("out", out, "the result", call->total));
    PK_TRY(pk_einsum_connect(call, "out", out));
    PK_TRY(pk_einsum_schedule(call, out, false));
    pk_scaling scaling;
    PK_TRY(pk_scaling_read(&scaling, queue, call->params.alpha, call->params.beta, call->total, out));
    if (pk_layout_count(&out->layout) == 0)
        return PK_OK;
    bool is_empty = pk_einsum_is_empty(call);
    PK_TRY(pk_decide_need(queue, "a sum of no terms", &is_empty));
    if (is_empty)
        return sum_nothing(call, out, &scaling);

    pk_einsum_run run;
    PK_TRY(pk_einsum_start(&run, call, out));
    for (int i = 0; i < call->schedule.stage_count; i++)
        PK_TRY(pk_einsum_step(&run, &call->schedule.stages[i], &run.tensors[call->count], scaling.alpha, scaling.beta));
    return PK_OK;
}

static pk_status einsum(pk_einsum_call *call, const pk_array *out, const pk_einsum_params *params) {
    PK_TRY(pk_einsum_begin(call, params));
    pk_call_key key;
    pk_einsum_key(&key, call, __func__);
    pk_key_add_array(&key, out);
    pk_status status;
    if (pk_memo_run(&call->queue->memo, &key, &status))
        return status;
    return pk_memo_keep(call->queue->memo, &key, contract(call, out));
}

pk_status pk_einsum(pk_queue *queue, pk_array *out, const char *subscripts, int count, pk_array *const *operands,
                    const pk_einsum_params *params) {
    pk_einsum_call call = {queue, subscripts, count, operands, .names = NULL};
    const pk_status status = einsum(&call, out, params);
    pk_einsum_end(&call);
    return pk_queue_finish(queue, __func__, status);
}

static pk_status find_shape(pk_einsum_call *call, const pk_einsum_params *params, int *rank, int64_t *sizes) {
    PK_TRY(pk_einsum_begin(call, params));
    if (!rank || !sizes)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the %s is NULL", rank ? "shape" : "rank");
    PK_TRY(pk_einsum_label(call));
    const pk_shape shape = pk_labelling_result(&call->labelling);
    *rank = shape.rank;
    memcpy(sizes, shape.sizes, sizeof *sizes * (size_t)shape.rank);
    return PK_OK;
}

pk_status pk_einsum_shape(pk_queue *queue, const char *subscripts, int count, pk_array *const *operands,
                          const pk_einsum_params *params, int *rank, int64_t *shape) {
    pk_einsum_call call = {queue, subscripts, count, operands, .names = NULL};
    return pk_queue_finish(queue, __func__, find_shape(&call, params, rank, shape));
}

static pk_status find_axes(pk_einsum_call *call, const pk_einsum_params *params, int operand, int *axes) {
    PK_TRY(pk_einsum_begin(call, params));
    if (!axes)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the axes is NULL");
    if (operand < 0 || operand >= call->count)
        return pk_fail(PK_ERROR_ARGUMENT, "there is no operand %d among %d", operand, call->count);
    PK_TRY(pk_einsum_label(call));
    const pk_labels *own = &call->labelling.terms[operand], *result = &call->labelling.terms[call->count];
    for (int axis = 0; axis < own->count; axis++)
        axes[axis] = pk_find_label(result->items, result->count, own->items[axis]);
    return PK_OK;
}

pk_status pk_einsum_axes(pk_queue *queue, const char *subscripts, int count, pk_array *const *operands,
                         const pk_einsum_params *params, int operand, int *axes) {
    pk_einsum_call call = {queue, subscripts, count, operands, .names = NULL};
    return pk_queue_finish(queue, __func__, find_axes(&call, params, operand, axes));
}

static pk_status query(pk_einsum_call *call, const pk_einsum_params *params, pk_einsum_info *info, int *path) {
    PK_TRY(pk_einsum_begin(call, params));
    PK_TRY(pk_einsum_label(call));
    PK_TRY(pk_einsum_connect(call, NULL, NULL));
    PK_TRY(pk_einsum_schedule(call, NULL, true));
    pk_einsum_info ours = {.operations = call->schedule.operations, .memory = call->schedule.bytes};

    for (int i = 0; i < call->count; i++)
        pk_einsum_want_gradient(call, i);
    pk_schedule_free(&call->schedule);
    PK_TRY(pk_schedule_create(&call->schedule, &call->tree));
    ours.gradient_operations = call->schedule.operations;
    ours.gradient_memory = call->schedule.bytes;
    if (pk_einsum_is_empty(call))
        ours = (pk_einsum_info){0};
    PK_TRY(pk_info_write(info, &ours, sizeof ours));
    if (path)
        memcpy(path, call->path, sizeof *path * 2 * ((size_t)call->count - 1));
    return PK_OK;
}

pk_status pk_einsum_query(pk_queue *queue, const char *subscripts, int count, pk_array *const *operands,
                          const pk_einsum_params *params, pk_einsum_info *info, int *path) {
    pk_einsum_call call = {queue, subscripts, count, operands, .names = NULL};
    const pk_status status = query(&call, params, info, path);
    pk_einsum_end(&call);
    return pk_queue_finish(queue, __func__, status);
}
