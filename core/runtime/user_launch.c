/* pk_launch and pk_launch_query: from what the caller gives to a call. */
#include <inttypes.h>

#include "core/base/value.h"
#include "core/runtime/fit.h"
#include "core/runtime/match.h"
#include "core/runtime/memo.h"
#include "core/runtime/program.h"
#include "core/runtime/tune.h"

typedef struct user_launch {
    pk_call call;
    pk_arguments arguments;
    pk_tuning tuning;
} user_launch;

static pk_status read_range(pk_call *call, int rank, const int64_t *range, const pk_launch_params *params) {
    if (rank < 1 || rank > 3)
        return pk_fail(PK_ERROR_ARGUMENT, "the range has %d dimensions, but must have 1, 2 or 3", rank);
    pk_shape shape;
    PK_TRY(pk_shape_read(&shape, rank, range));
    call->rank = rank;
    const bool has_group = params->group[0] || params->group[1] || params->group[2];
    for (int d = 0; d < 3; d++) {
        if (d < rank ? has_group && params->group[d] < 1 : params->group[d] != 0 && params->group[d] != 1)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "group[%d] is %" PRId64 ", but the group needs a positive size for each "
                           "of the range's %d dimensions, and no others",
                           d, params->group[d], rank);
        call->range[d] = d < rank ? range[d] : 1;
        call->group[d] = params->group[d];
    }
    return PK_OK;
}

static pk_status prepare(user_launch *l, pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                         const int64_t *range, int count, const pk_arg *args, const pk_launch_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_signature signature;
    PK_TRY(pk_program_signature(program, kernel, &signature));
    pk_launch_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    l->call = (pk_call){.kernel = signature.name,
                        .module = program->module,
                        .module_id = program->sources.id,
                        .arguments = &l->arguments,
                        .chunk = signature.uses_chunks ? PK_MAX_CHUNK : 1};
    PK_TRY(read_range(&l->call, rank, range, &params));

    const pk_value *values[PK_MAX_ARGUMENTS];
    PK_TRY(pk_match(&signature, count, args, values));
    PK_TRY(pk_tuning_read(&l->tuning, &params, &signature, rank, values));
    l->arguments.count = 0;
    for (int k = 0; k < signature.count; k++) {
        const pk_parameter *parameter = pk_parameter_at(&signature, k);
        if (values[k])
            PK_TRY(pk_match_pass(&l->arguments, queue, parameter, *values[k]));
        else if (parameter->is_required)
            return pk_fail(PK_ERROR_ARGUMENT, "the argument %s is missing", parameter->name);
    }
    return l->tuning.count ? pk_tune(&l->tuning, queue, &l->call, &l->arguments) : PK_OK;
}

/* Names are compared by address, which is safe beside the program's number. */
static pk_status run(user_launch *l, pk_queue *queue) {
    const pk_call *call = &l->call;
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_word(&key, call->module_id);
    pk_key_add_word(&key, (uintptr_t)call->kernel);
    pk_key_add_word(&key, (uint64_t)call->rank);
    for (int d = 0; d < 3; d++) {
        pk_key_add_word(&key, (uint64_t)call->range[d]);
        pk_key_add_word(&key, (uint64_t)call->group[d]);
    }
    for (pk_argument *given = l->arguments.items; given < l->arguments.items + l->arguments.count; given++) {
        pk_key_add_word(&key, (uintptr_t)given->name);
        if (given->role == PK_ROLE_CONSTANT)
            pk_key_add_word(&key, (uint64_t)given->value.integer);
        else
            pk_key_add_value(&key, &given->value);
    }
    pk_status status;
    return pk_memo_run(&queue->memo, &key, &status) ? status
                                                    : pk_memo_keep(queue->memo, &key, pk_call_run(queue, call));
}

pk_status pk_launch(pk_queue *queue, const pk_program *program, const char *kernel, int rank, const int64_t *range,
                    int count, const pk_arg *args, const pk_launch_params *params) {
    user_launch l;
    const pk_status status = prepare(&l, queue, program, kernel, rank, range, count, args, params);
    return pk_queue_finish(queue, __func__, status == PK_OK ? run(&l, queue) : status);
}

static pk_status describe(const user_launch *l, pk_queue *queue, pk_launch_info *info) {
    pk_fit fit;
    pk_launch_info ours = {0};
    const pk_status status = pk_call_fit(&fit, queue, &l->call);
    if (status == PK_OK)
        pk_fit_describe(&fit, queue->device, &ours);
    pk_variant_release(queue->device, fit.variant);
    for (int i = 0; i < l->tuning.count; i++)
        ours.chosen[i] = l->tuning.choices[i].chosen;
    return status == PK_OK ? pk_info_write(info, &ours, sizeof ours) : status;
}

pk_status pk_launch_describe(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                             const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params,
                             pk_launch_info *info) {
    user_launch l;
    PK_TRY(prepare(&l, queue, program, kernel, rank, range, count, args, params));
    return describe(&l, queue, info);
}

pk_status pk_launch_query(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                          const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params,
                          pk_launch_info *info) {
    return pk_queue_finish(queue, __func__,
                           pk_launch_describe(queue, program, kernel, rank, range, count, args, params, info));
}

static pk_status copy_structs(const user_launch *l, pk_queue *queue, pk_text *structs) {
    pk_fit fit;
    const pk_status status = pk_call_fit(&fit, queue, &l->call);
    if (status == PK_OK)
        pk_text_add(structs, fit.variant->generated.structs.data, fit.variant->generated.structs.length);
    pk_variant_release(queue->device, fit.variant);
    return structs->failed ? pk_out_of_memory() : status;
}

pk_status pk_launch_structs(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                            const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params,
                            pk_text *structs) {
    user_launch l;
    const pk_status status = prepare(&l, queue, program, kernel, rank, range, count, args, params);
    return pk_queue_finish(queue, "pk_launch", status == PK_OK ? copy_structs(&l, queue, structs) : status);
}
