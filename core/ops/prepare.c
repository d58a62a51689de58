/* Each operation as a plan's invocation: how its arguments become a list of named ones, and how it is called with them.
 * The operation itself checks all that can wait until then. */
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/ops/operands.h"
#include "core/ops/plan.h"
#include "core/ops/reduce.h"
#include "core/runtime/match.h"
#include "core/runtime/program.h"
#include "core/runtime/tune.h"

static pk_status call_map(pk_queue *queue, const pk_invocation *i) {
    return pk_map(queue, i->source, i->count, i->args,
                  PK_PARAMS(pk_map_params, .name = i->name, .program = i->program));
}

static pk_status prepare_map(pk_plan **plan, pk_queue *queue, const char *statements, int count, const pk_arg *operands,
                             const pk_map_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_map_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    PK_TRY(pk_operands_check_count(count, operands));
    pk_invocation i = {call_map, count, operands, .source = statements, .name = params.name, .program = params.program};
    memset(i.keeps_its_type, true, (size_t)count);
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_map_prepare(pk_plan **plan, pk_queue *queue, const char *statements, int count, const pk_arg *operands,
                         const pk_map_params *params) {
    return pk_queue_finish(queue, __func__, prepare_map(plan, queue, statements, count, operands, params));
}

pk_status pk_list_operands(pk_invocation *invocation, pk_arg *room, int count, const pk_arg *operands, pk_arg first,
                           pk_arg second) {
    PK_TRY(pk_operands_check_count(count, operands));
    for (int k = 0; k < count; k++) {
        room[k] = operands[k];
        if (room[k].name && (strcmp(room[k].name, first.name) == 0 || strcmp(room[k].name, second.name) == 0))
            return pk_fail(PK_ERROR_ARGUMENT, "an operand is named %s, which is the plan's name for another argument",
                           room[k].name);
        invocation->keeps_its_type[k] = true;
    }
    room[count] = first;
    room[count + 1] = second;
    invocation->count = count + 2;
    invocation->args = room;
    return PK_OK;
}

/* After the operands come out and init. */
static pk_status call_reduce(pk_queue *queue, const pk_invocation *i) {
    const int count = i->count - 2;
    return pk_reduce(queue, pk_array_argument(i, count), (pk_reduce_op)i->option, i->source, count, i->args,
                     PK_PARAMS(pk_reduce_params, .axis_count = i->axis_count < 0 ? 0 : i->axis_count,
                               .axes = i->axis_count < 0 ? NULL : i->axes, .init = i->args[count + 1].value,
                               .combine = i->combine, .name = i->name, .program = i->program));
}

static pk_status prepare_reduce(pk_plan **plan, pk_queue *queue, pk_array *out, pk_reduce_op op, const char *expression,
                                int count, const pk_arg *operands, const pk_reduce_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_reduce_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    PK_TRY(pk_check_axis_count(&params, PK_MAX_RANK));
    pk_arg args[PK_MAX_OPERANDS + 2];
    pk_invocation i = {call_reduce,
                       .source = expression,
                       .name = params.name,
                       .combine = params.combine,
                       .program = params.program,
                       .option = op,
                       .axis_count = params.axes ? (int)params.axis_count : -1};
    for (int k = 0; k < i.axis_count; k++)
        i.axes[k] = params.axes[k];
    PK_TRY(pk_list_operands(&i, args, count, operands, PK_ARG("out", out), PK_ARG("init", params.init)));
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_reduce_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_reduce_op op, const char *expression,
                            int count, const pk_arg *operands, const pk_reduce_params *params) {
    return pk_queue_finish(queue, __func__, prepare_reduce(plan, queue, out, op, expression, count, operands, params));
}

static pk_status call_matvec(pk_queue *queue, const pk_invocation *i) {
    return pk_matvec(
        queue, pk_array_argument(i, 0), pk_array_argument(i, 1), pk_array_argument(i, 2),
        PK_PARAMS(pk_matvec_params, .alpha = i->args[3].value, .beta = i->args[4].value, .structure = i->option));
}

static pk_status prepare_matvec(pk_plan **plan, pk_queue *queue, pk_array *y, const pk_array *A, const pk_array *x,
                                const pk_matvec_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_matvec_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    const pk_invocation i = {call_matvec,
                             PK_ARGS(PK_ARG("y", y), PK_ARG("A", A), PK_ARG("x", x),
                                     pk_number_argument("alpha", params.alpha, 1),
                                     pk_number_argument("beta", params.beta, 0)),
                             .option = params.structure};
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_matvec_prepare(pk_plan **plan, pk_queue *queue, pk_array *y, const pk_array *A, const pk_array *x,
                            const pk_matvec_params *params) {
    return pk_queue_finish(queue, __func__, prepare_matvec(plan, queue, y, A, x, params));
}

static pk_status call_sparse_matvec(pk_queue *queue, const pk_invocation *i) {
    return pk_sparse_matvec(
        queue, pk_array_argument(i, 0), i->matrix, pk_array_argument(i, 1),
        PK_PARAMS(pk_matvec_params, .alpha = i->args[2].value, .beta = i->args[3].value, .structure = i->option));
}

static pk_status prepare_sparse_matvec(pk_plan **plan, pk_queue *queue, pk_array *y, const pk_sparse *A,
                                       const pk_array *x, const pk_matvec_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_matvec_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    const pk_invocation i = {call_sparse_matvec,
                             PK_ARGS(PK_ARG("y", y), PK_ARG("x", x), pk_number_argument("alpha", params.alpha, 1),
                                     pk_number_argument("beta", params.beta, 0)),
                             .matrix = A, .option = params.structure};
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_sparse_matvec_prepare(pk_plan **plan, pk_queue *queue, pk_array *y, const pk_sparse *A, const pk_array *x,
                                   const pk_matvec_params *params) {
    return pk_queue_finish(queue, __func__, prepare_sparse_matvec(plan, queue, y, A, x, params));
}

static pk_status call_random(pk_queue *queue, const pk_invocation *i) {
    return pk_random(queue, pk_array_argument(i, 0), (pk_distribution)i->option, i->args[1].value,
                     PK_PARAMS(pk_random_params, .stream = i->args[2].value, .offset = i->args[3].value,
                               .low = i->args[4].value, .high = i->args[5].value, .mean = i->args[6].value,
                               .deviation = i->args[7].value));
}

static pk_status prepare_random(pk_plan **plan, pk_queue *queue, pk_array *out, pk_distribution distribution,
                                pk_value seed, const pk_random_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_random_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    const pk_invocation i = {
        call_random,
        PK_ARGS(PK_ARG("out", out), PK_ARG("seed", seed), pk_number_argument("stream", params.stream, 0),
                pk_number_argument("offset", params.offset, 0), PK_ARG("low", params.low), PK_ARG("high", params.high),
                PK_ARG("mean", params.mean), PK_ARG("deviation", params.deviation)),
        .option = distribution, .is_fixed = {[4] = true, true, true, true}};
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_random_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_distribution distribution, pk_value seed,
                            const pk_random_params *params) {
    return pk_queue_finish(queue, __func__, prepare_random(plan, queue, out, distribution, seed, params));
}

static pk_status call_fill(pk_queue *queue, const pk_invocation *i) {
    return pk_fill(queue, pk_array_argument(i, 0), i->args[1].value);
}

static pk_status call_copy(pk_queue *queue, const pk_invocation *i) {
    return pk_copy(queue, pk_array_argument(i, 0), pk_array_argument(i, 1));
}

static pk_status prepare_copy(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *in) {
    PK_TRY(pk_plan_begin(plan, queue));
    const pk_invocation i = {call_copy, PK_ARGS(PK_ARG("out", out), PK_ARG("in", in)), .source = NULL};
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_copy_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *in) {
    return pk_queue_finish(queue, __func__, prepare_copy(plan, queue, out, in));
}

/* A number whose type holds all that the element type does. */
static pk_value widest_value(pk_dtype type) {
    return pk_is_complex(type)  ? pk_complex(0, 1)
           : pk_is_float(type)  ? pk_real(0.5)
           : pk_is_signed(type) ? pk_integer(pk_integer_lowest(type))
                                : pk_unsigned(pk_is_integer(type) ? pk_integer_highest(type) : 0);
}

static pk_status prepare_fill(pk_plan **plan, pk_queue *queue, pk_array *out, pk_value value) {
    PK_TRY(pk_plan_begin(plan, queue));
    const pk_invocation i = {call_fill, PK_ARGS(PK_ARG("out", out), PK_ARG("value", value)), .source = NULL};
    const pk_arg examples[] = {i.args[0], PK_ARG("value", widest_value(pk_array_dtype(out)))};
    return pk_plan_create(plan, queue, &i, pk_is_number(value) ? examples : NULL);
}

pk_status pk_fill_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_value value) {
    return pk_queue_finish(queue, __func__, prepare_fill(plan, queue, out, value));
}

static pk_status call_scatter_add(pk_queue *queue, const pk_invocation *i) {
    return pk_scatter_add(queue, pk_array_argument(i, 0), pk_array_argument(i, 1), NULL);
}

static pk_status prepare_scatter_add(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *values,
                                     const pk_scatter_add_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    pk_scatter_add_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    const pk_invocation i = {call_scatter_add, PK_ARGS(PK_ARG("out", out), PK_ARG("values", values)), .source = NULL};
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_scatter_add_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *values,
                                 const pk_scatter_add_params *params) {
    return pk_queue_finish(queue, __func__, prepare_scatter_add(plan, queue, out, values, params));
}

static pk_status call_launch(pk_queue *queue, const pk_invocation *i) {
    return pk_launch(queue, i->program, i->source, i->rank, i->range, i->count, i->args, &i->launch);
}

static pk_status prepare_launch(pk_plan **plan, pk_queue *queue, const pk_program *program, const char *kernel,
                                int rank, const int64_t *range, int count, const pk_arg *given,
                                const pk_launch_params *theirs) {
    PK_TRY(pk_plan_begin(plan, queue));
    /* This checks everything, and does any tuning. */
    PK_TRY(pk_launch_describe(queue, program, kernel, rank, range, count, given, theirs,
                              &(pk_launch_info){.size = sizeof(pk_launch_info)}));
    pk_signature signature;
    const pk_value *values[PK_MAX_ARGUMENTS];
    PK_TRY(pk_program_signature(program, kernel, &signature));
    PK_TRY(pk_match(&signature, count, given, values));
    pk_arg args[PK_MAX_ARGUMENTS];
    pk_invocation i = {call_launch, signature.count, args, .source = kernel, .program = program, .rank = rank};
    PK_TRY(pk_params_read(&i.launch, sizeof i.launch, theirs));
    i.launch.size = sizeof i.launch;
    memcpy(i.range, range, sizeof *range * (size_t)rank);
    for (int k = 0; k < signature.count; k++) {
        const pk_parameter *parameter = pk_parameter_at(&signature, k);
        args[k] = (pk_arg){parameter->name, values[k] ? *values[k] : (pk_value){0}};
        i.is_fixed[k] = parameter->role == PK_ROLE_CONSTANT || parameter->role == PK_ROLE_TYPE;
    }
    return pk_plan_create(plan, queue, &i, NULL);
}

pk_status pk_launch_prepare(pk_plan **plan, pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                            const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params) {
    return pk_queue_finish(queue, __func__,
                           prepare_launch(plan, queue, program, kernel, rank, range, count, args, params));
}
