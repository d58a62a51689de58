/* Scan, select and sort as the invocations of plans: see prepare.c. */
#include "core/base/value.h"
#include "core/ops/plan.h"

static pk_status call_scan(pk_queue *queue, const pk_invocation *i) {
    return pk_scan(queue, pk_array_argument(i, 0), (pk_reduce_op)i->option, pk_array_argument(i, 1), i->axes[0],
                   PK_PARAMS(pk_scan_params, .is_exclusive = i->flag, .init = i->args[2].value, .combine = i->combine,
                             .program = i->program));
}

static pk_status prepare_scan(pk_plan **plan, pk_queue *queue, pk_array *out, pk_reduce_op op, const pk_array *in,
                              int axis, const pk_scan_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_scan_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    const pk_invocation i = {call_scan,
                             PK_ARGS(PK_ARG("out", out), PK_ARG("in", in), PK_ARG("init", params.init)),
                             .combine = params.combine,
                             .program = params.program,
                             .option = op,
                             .flag = params.is_exclusive != 0,
                             .axes = {axis}};
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_scan_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_reduce_op op, const pk_array *in, int axis,
                          const pk_scan_params *params) {
    return pk_queue_finish(queue, __func__, prepare_scan(plan, queue, out, op, in, axis, params));
}

/* After the operands come the indices and their count. */
static pk_status call_select(pk_queue *queue, const pk_invocation *i) {
    const int count = i->count - 2;
    return pk_select(queue, pk_array_argument(i, count), pk_array_argument(i, count + 1), i->source, count, i->args,
                     PK_PARAMS(pk_select_params, .base = i->option, .name = i->name, .program = i->program));
}

static pk_status prepare_select(pk_plan **plan, pk_queue *queue, pk_array *indices, pk_array *found,
                                const char *condition, int count, const pk_arg *operands,
                                const pk_select_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_select_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_arg args[PK_MAX_OPERANDS + 2];
    pk_invocation i = {call_select, .source = condition, .name = params.name, .program = params.program,
                       .option = params.base};
    PK_TRY(pk_list_operands(&i, args, count, operands, PK_ARG("indices", indices), PK_ARG("found", found)));
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_select_prepare(pk_plan **plan, pk_queue *queue, pk_array *indices, pk_array *found, const char *condition,
                            int count, const pk_arg *operands, const pk_select_params *params) {
    return pk_queue_finish(queue, __func__,
                           prepare_select(plan, queue, indices, found, condition, count, operands, params));
}

static pk_status call_sort(pk_queue *queue, const pk_invocation *i) {
    return pk_sort(queue, pk_array_argument(i, 0), pk_array_argument(i, 1), i->axes[0],
                   PK_PARAMS(pk_sort_params, .is_descending = i->flag, .base = i->option));
}

static pk_status call_argsort(pk_queue *queue, const pk_invocation *i) {
    return pk_argsort(queue, pk_array_argument(i, 0), pk_array_argument(i, 1), i->axes[0],
                      PK_PARAMS(pk_sort_params, .is_descending = i->flag, .base = i->option));
}

static pk_status call_sort_by_key(pk_queue *queue, const pk_invocation *i) {
    return pk_sort_by_key(queue, pk_array_argument(i, 0), pk_array_argument(i, 1), pk_array_argument(i, 2),
                          pk_array_argument(i, 3), i->axes[0],
                          PK_PARAMS(pk_sort_params, .is_descending = i->flag, .base = i->option));
}

static pk_status prepare_sort(pk_plan **plan, pk_queue *queue, pk_invocation *i, const pk_sort_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_sort_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    i->flag = params.is_descending != 0;
    i->option = params.base;
    return pk_plan_create(plan, queue, i, NULL);
}

pk_status pk_sort_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *keys, int axis,
                          const pk_sort_params *params) {
    pk_invocation i = {call_sort, PK_ARGS(PK_ARG("out", out), PK_ARG("keys", keys)), .axes = {axis}};
    return pk_queue_finish(queue, __func__, prepare_sort(plan, queue, &i, params));
}

pk_status pk_argsort_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *keys, int axis,
                             const pk_sort_params *params) {
    pk_invocation i = {call_argsort, PK_ARGS(PK_ARG("out", out), PK_ARG("keys", keys)), .axes = {axis}};
    return pk_queue_finish(queue, __func__, prepare_sort(plan, queue, &i, params));
}

pk_status pk_sort_by_key_prepare(pk_plan **plan, pk_queue *queue, pk_array *out_keys, pk_array *out_values,
                                 const pk_array *keys, const pk_array *values, int axis, const pk_sort_params *params) {
    pk_invocation i = {call_sort_by_key,
                       PK_ARGS(PK_ARG("out_keys", out_keys ? pk_array_value(out_keys) : (pk_value){0}),
                               PK_ARG("out_values", out_values), PK_ARG("keys", keys), PK_ARG("values", values)),
                       .axes = {axis}};
    return pk_queue_finish(queue, __func__, prepare_sort(plan, queue, &i, params));
}
