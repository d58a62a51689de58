/* Select: the condition goes into a byte for each element, and a running count of those says where each index goes. */
#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/ops/map.h"
#include "core/ops/operands.h"
#include "core/ops/reduce.h"
#include "core/ops/scan.h"
#include "core/runtime/index_set.h"
#include "core/runtime/memo.h"
#include "core/runtime/program.h"
#include "core/runtime/script.h"

static pk_status check_output(const pk_queue *queue, const char *name, const pk_array *array, int rank,
                              int64_t largest) {
    PK_TRY(pk_check_integers(queue, name, array, rank));
    PK_TRY(pk_array_check_output(name, array));
    if (largest > 0 && (uint64_t)largest > pk_integer_highest(array->layout.type))
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds %s, but may have to hold %" PRId64, name,
                       pk_dtype_name(array->layout.type), largest);
    return PK_OK;
}

static pk_status check_outputs(const pk_queue *queue, const pk_array *indices, const pk_array *found, int64_t length,
                               int64_t base) {
    PK_TRY(pk_check_base(base));
    PK_TRY(check_output(queue, "indices", indices, 1, length - 1 + base));
    PK_TRY(check_output(queue, "found", found, 0, length));
    bool overlap;
    PK_TRY(pk_arrays_overlap(indices, found, &overlap));
    return overlap ? pk_fail(PK_ERROR_ARGUMENT, "the outputs indices and found overlap") : PK_OK;
}

/* A plan makes this launch in every run, since one with no elements ends here. */
static pk_status count_none(pk_queue *queue, const pk_array *found, bool is_empty) {
    if (!is_empty && !queue->script)
        return PK_OK;
    return pk_run_map(queue, "if (is_empty) found = 0", PK_ARGS(PK_ARG("found", found), PK_ARG("is_empty", is_empty)));
}

static pk_status compact(pk_queue *queue, const pk_array *indices, const pk_array *found, const pk_array *holds,
                         int64_t base) {
    const int64_t length = pk_layout_count(&holds->layout);
    pk_array line = {.buffer = holds->buffer}, one = *found;
    pk_layout_dense(&line.layout, PK_BOOL, &(pk_shape){1, {length}}, PK_ROW_MAJOR);
    pk_layout_insert_axis(&one.layout, 0, (pk_axis){.size = 1});
    pk_scanning s = {.name = "select", .result = &pk_source_result_select};
    s.chosen.combine = pk_combine_formula((pk_source){"<built-in>", "a + b"});
    s.chosen.value_type = length <= INT32_MAX ? PK_I32 : PK_I64;
    PK_TRY(pk_decide(queue, "another type of count", &s.chosen.value_type, sizeof s.chosen.value_type));
    pk_pass_array(&s.result_arguments, "indices", indices, true);
    pk_pass_array(&s.result_arguments, "found", &one, true);
    pk_pass_number(&s.result_arguments, "base", pk_integer(base));
    return pk_scanning_run(queue, &s, &line, 0);
}

static pk_status run(pk_queue *queue, const pk_array *indices, const pk_array *found, const char *condition, int count,
                     const pk_arg *args, const pk_select_params *params) {
    const pk_source source = {params->name ? params->name : "<select>", condition};
    pk_operands operands;
    PK_TRY(pk_operands_read(&operands, queue, source, params->program, false, count, args));
    const int64_t length = pk_shape_count(&operands.shape);
    PK_TRY(check_outputs(queue, indices, found, length, params->base));
    PK_TRY(count_none(queue, found, length == 0));
    if (length == 0)
        return PK_OK;
    pk_array holds;
    const int no_axes[1] = {0};
    PK_TRY(pk_array_scratch(&holds, queue, PK_BOOL, &operands.shape));
    PK_TRY(
        pk_run_reduce(queue, &holds, PK_ANY, condition, count, args,
                      PK_PARAMS(pk_reduce_params, .axes = no_axes, .name = source.name, .program = params->program)));
    return compact(queue, indices, found, &holds, params->base);
}

static pk_status select_where(pk_queue *queue, const pk_array *indices, const pk_array *found, const char *condition,
                              int count, const pk_arg *args, const pk_select_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_select_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_call_key key;
    pk_arg marked[PK_MAX_OPERANDS];
    pk_key_begin(&key, queue, __func__);
    pk_key_add_word(&key, (uint64_t)params.base);
    pk_key_add_word(&key, pk_program_sources(params.program).id);
    pk_key_add_text(&key, condition);
    pk_key_add_array(&key, indices);
    pk_key_add_array(&key, found);
    args = pk_key_add_operands(&key, count, args, marked);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, run(queue, indices, found, condition, count, args, &params));
}

pk_status pk_select(pk_queue *queue, pk_array *indices, pk_array *found, const char *condition, int count,
                    const pk_arg *operands, const pk_select_params *params) {
    return pk_queue_finish(queue, __func__, select_where(queue, indices, found, condition, count, operands, params));
}
