#include "core/ops/reduce.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/ops/fold.h"
#include "core/runtime/memo.h"
#include "core/runtime/profile.h"
#include "core/runtime/program.h"
#include "core/runtime/script.h"

typedef struct reduction {
    pk_queue *queue;
    pk_reduce_op op;
    pk_reduce_params params;
    pk_operands operands;
    pk_fold *fold;
    int64_t length; /* terms for each output */
    pk_dtype init_type;
    pk_array positions, init;
} reduction;

static bool lists_axes(const pk_reduce_params *params, int64_t most) {
    return params->axis_count >= 0 && params->axis_count <= most && (params->axis_count == 0 || params->axes);
}

pk_status pk_check_axis_count(const pk_reduce_params *params, int64_t most) {
    if (!lists_axes(params, most))
        return pk_fail(PK_ERROR_ARGUMENT, "axis_count is %" PRId64 "%s", params->axis_count,
                       params->axes ? "" : ", but axes is NULL");
    return PK_OK;
}

static pk_status read_axes(pk_axis_set *reduced, const pk_reduce_params *params, int rank) {
    PK_TRY(pk_check_axis_count(params, INT64_MAX)); /* in too long a list, an axis is at fault, and is named */
    *reduced = params->axes ? 0 : ((pk_axis_set)1 << rank) - 1;
    for (int i = 0; params->axes && i < params->axis_count; i++) {
        const int axis = params->axes[i];
        if (axis < 0 || axis >= rank)
            return pk_fail(PK_ERROR_ARGUMENT, "axes[%d] is %d, but the operands have rank %d", i, axis, rank);
        if (pk_has_axis(*reduced, axis))
            return pk_fail(PK_ERROR_ARGUMENT, "axis %d is listed twice", axis);
        *reduced |= (pk_axis_set)1 << axis;
    }
    return PK_OK;
}

/* Gives the fold its `out`, with every axis of the operands. */
static pk_status spread_output(reduction *r, const pk_array *out) {
    const pk_shape *shape = &r->operands.shape;
    pk_layout *layout = &r->fold->out.layout;
    pk_shape wanted = {0};
    pk_array_assign(&r->fold->out, out);
    for (int i = 0; i < shape->rank; i++)
        if (!pk_has_axis(r->fold->reduced, i))
            wanted.sizes[wanted.rank++] = shape->sizes[i];
    const bool has_all_axes = layout->rank == shape->rank;
    bool fits = has_all_axes || layout->rank == wanted.rank;
    r->length = 1;
    for (int i = 0; i < shape->rank && fits; i++) {
        const bool is_reduced = pk_has_axis(r->fold->reduced, i);
        if (is_reduced && !has_all_axes)
            pk_layout_insert_axis(layout, i, (pk_axis){.size = 1});
        fits = is_reduced ? pk_axis_is_single(&layout->axes[i]) : layout->axes[i].size == shape->sizes[i];
        r->length *= is_reduced ? shape->sizes[i] : 1;
    }
    if (!fits)
        return pk_fail(PK_ERROR_ARGUMENT, "out has shape %s, but reducing %s gives %s",
                       pk_shape_show(pk_shape_of(&out->layout)).text, pk_shape_show(*shape).text,
                       pk_shape_show(wanted).text);
    pk_layout_broadcast(layout, shape);
    return PK_OK;
}

static pk_status set_up_position(reduction *r, pk_dtype out) {
    if (!pk_is_integer(out) || out == PK_BOOL || (r->length > 0 && (uint64_t)r->length - 1 > pk_integer_highest(out)))
        return pk_fail(PK_ERROR_ARGUMENT, "out holds %s, but must hold the integer positions of %" PRId64 " elements",
                       pk_dtype_name(out), r->length);
    if (r->params.init.kind && !pk_is_signed(out))
        return pk_fail(PK_ERROR_ARGUMENT, "out holds %s, but with init the result may be -1", pk_dtype_name(out));
    r->fold->operation = &pk_source_fold_best;
    r->init_type = r->fold->value_type;
    pk_counter(&r->positions, &r->operands.shape, r->fold->reduced);
    pk_fold_add_input(r->fold, "positions", &r->positions);
    pk_pass_index(&r->fold->operation_arguments, "nowhere", r->length);
    return PK_OK;
}

static pk_status set_up_operation(reduction *r, const pk_array *out) {
    pk_fold *fold = r->fold;
    pk_operator chosen;
    PK_TRY(pk_operator_read(&chosen, r->queue, r->op, r->params.combine, r->params.program, "the expression",
                            r->operands.facts.result, out));
    if (r->params.init.kind && (r->length == 0 || fold->skips || pk_is_general(r->queue)))
        pk_operator_allow_no_terms(&chosen, r->op);
    fold->operation = r->op == PK_CUSTOM ? &pk_source_fold_custom
                      : chosen.is_scaled ? &pk_source_fold_product
                                         : &pk_source_fold_plain;
    fold->combine = chosen.combine;
    fold->value_type = chosen.value_type;
    fold->cost += chosen.cost;
    r->init_type = chosen.init_type;
    if (chosen.is_scaled)
        pk_pass_constant(&fold->operation_arguments, "IS_DOUBLE", pk_needs_f64(chosen.value_type));
    else if (r->op != PK_CUSTOM)
        pk_pass_number(&fold->operation_arguments, "neutral", chosen.neutral);
    return pk_finds_position(r->op) ? set_up_position(r, out->layout.type) : PK_OK;
}

static pk_status set_up_result(reduction *r, const pk_array *out) {
    pk_fold *fold = r->fold;
    const bool has_init = r->params.init.kind != PK_VALUE_UNSET;
    if (!has_init && r->length == 0 && pk_needs_init(r->op))
        return pk_fail(PK_ERROR_ARGUMENT, "%s of no elements needs init", fold->name);
    if (!has_init && fold->skips && pk_needs_init(r->op))
        return pk_fail(PK_ERROR_ARGUMENT, "%s over an index set needs init, since the set may be empty", fold->name);
    fold->result = &pk_source_result_reduce;
    pk_pass_constant(&fold->result_arguments, "HAS_INIT", has_init);
    if (!has_init)
        return PK_OK;
    PK_TRY(pk_scalar_read(&r->params.init, r->queue, "init", r->init_type, out, &r->init));
    pk_pass_type(&fold->result_arguments, "Result", r->init_type);
    return pk_operator_pass_init(&fold->result_arguments, r->queue, r->op, r->params.init, r->init_type,
                                 out->layout.type, r->length == 0);
}

static void set_up_terms(reduction *r) {
    pk_operands *operands = &r->operands;
    pk_operands_broadcast(operands);
    r->fold->terms = &pk_glue;
    r->fold->operands = operands;
    r->fold->cost = operands->facts.cost;
    pk_operands_pass_numbers(operands, &r->fold->term_arguments);
    for (pk_operand *o = operands->items; o < operands->items + operands->count; o++) {
        if (pk_operand_is_moved(o))
            pk_fold_add_input(r->fold, o->name, &o->array);
        else if (pk_operand_is_array(o)) /* it is not loaded, but its type is in the glue */
            pk_pass_type(&r->fold->term_arguments, o->name, o->array.layout.type);
    }
}

pk_status pk_run_reduce(pk_queue *queue, const pk_array *out, pk_reduce_op op, const char *expression, int count,
                        const pk_arg *args, const pk_reduce_params *params) {
    reduction r;
    r.queue = queue;
    r.op = op;
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_params_read(&r.params, sizeof r.params, params));
    PK_TRY(pk_operator_check(op, r.params.combine));
    PK_TRY(pk_array_check(queue, "out", out));
    PK_TRY(pk_array_check_output("out", out));
    const pk_source source = {r.params.name ? r.params.name : "<reduce>", expression};
    PK_TRY(pk_operands_read(&r.operands, queue, source, r.params.program, false, count, args));
    PK_TRY(pk_fold_create(&r.fold, queue, pk_operator_name(op)));
    PK_TRY(read_axes(&r.fold->reduced, &r.params, r.operands.shape.rank));
    PK_TRY(spread_output(&r, out));

    set_up_terms(&r);
    PK_TRY(set_up_operation(&r, out));
    PK_TRY(set_up_result(&r, out));
    return pk_layout_count(&out->layout) > 0 ? pk_fold_run(queue, r.fold) : PK_OK;
}

static pk_status reduce(pk_queue *queue, const pk_array *out, pk_reduce_op op, const char *expression, int count,
                        const pk_arg *args, const pk_reduce_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_reduce_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    params.size = sizeof params;
    pk_call_key key;
    pk_arg marked[PK_MAX_OPERANDS];
    pk_key_begin(&key, queue, __func__);
    key.is_exact &= lists_axes(&params, PK_MAX_RANK);
    pk_key_add_word(&key, params.axes ? (uint64_t)params.axis_count : UINT64_MAX);
    for (int i = 0; i < params.axis_count && key.is_exact; i++)
        pk_key_add_word(&key, (uint64_t)params.axes[i]);
    pk_key_add_word(&key, op);
    pk_key_add_word(&key, pk_program_sources(params.program).id);
    pk_key_add_text(&key, expression);
    pk_key_add_text(&key, params.combine);
    pk_key_add_array(&key, out);
    pk_key_add_value(&key, &params.init);
    args = pk_key_add_operands(&key, count, args, marked);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, pk_run_reduce(queue, out, op, expression, count, args, &params));
}

pk_status pk_reduce(pk_queue *queue, pk_array *out, pk_reduce_op op, const char *expression, int count,
                    const pk_arg *operands, const pk_reduce_params *params) {
    const pk_status status = reduce(queue, out, op, expression, count, operands, params);
    if (status == PK_OK && queue->profile) {
        char detail[128];
        snprintf(detail, sizeof detail, "%s of %s", op == PK_CUSTOM ? "custom" : pk_operator_name(op), expression);
        pk_profile_detail(queue, detail);
    }
    return pk_queue_finish(queue, __func__, status);
}
