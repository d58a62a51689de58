#include "core/ops/plan.h"

#include <inttypes.h>
#include <polykern/program.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/spelling.h"
#include "core/base/value.h"
#include "core/ops/sparse.h"
#include "core/runtime/index_set.h"
#include "core/runtime/memo.h"
#include "core/runtime/recording.h"
#include "core/runtime/script.h"

enum { FAST, GENERAL, SCRIPT_COUNT };

struct pk_plan {
    atomic_int references;
    pk_device *device;
    pk_modes modes;
    pk_invocation invocation;
    pk_choice choices[PK_MAX_CHOICES];
    pk_text copies; /* pointers to what was copied for the invocation */
    pk_script scripts[SCRIPT_COUNT];
    pk_steps prepared; /* for the arguments that it keeps */
    pk_steps latest;
    pk_memo *memo;  /* of the runs that were given arguments */
    pk_arg *merged; /* a run's arguments */
    bool *is_given; /* to that run */
    pk_arg args[];  /* followed by room for those two */
};

/* Failure leaves NULL, and shows in `copies.failed`. */
static const void *keep_bytes(pk_plan *plan, const void *bytes, size_t length) {
    if (!bytes)
        return NULL;
    void *copy = malloc(length + 1);
    if (copy && pk_text_add_pointer(&plan->copies, memcpy(copy, bytes, length)))
        return copy;
    plan->copies.failed = true;
    free(copy);
    return NULL;
}

static const char *keep_string(pk_plan *plan, const char *string) {
    return keep_bytes(plan, string, string ? strlen(string) + 1 : 0);
}

static pk_status keep_invocation(pk_plan *plan, const pk_invocation *given) {
    pk_invocation *kept = &plan->invocation;
    *kept = *given;
    kept->args = plan->args;
    kept->source = keep_string(plan, given->source);
    kept->name = keep_string(plan, given->name);
    kept->combine = keep_string(plan, given->combine);
    pk_program_retain((pk_program *)given->program);
    pk_sparse_retain((pk_sparse *)given->matrix);
    for (int i = 0; i < given->count; i++) {
        pk_value value = given->args[i].value;
        if (value.kind == PK_VALUE_ARRAY)
            pk_array_retain((pk_array *)value.array);
        if (value.kind == PK_VALUE_STRUCT && pk_is_struct(value.type))
            value.integer = (intptr_t)keep_bytes(plan, pk_struct_bytes(value), pk_dtype_size(value.type));
        plan->args[i] = (pk_arg){keep_string(plan, given->args[i].name), value};
    }
    kept->einsum.labels = keep_bytes(plan, given->einsum.labels, sizeof(int) * (size_t)given->einsum.label_count);
    kept->einsum.path = keep_bytes(plan, given->einsum.path, sizeof(int) * (size_t)given->einsum.path_length);
    kept->launch.choices = plan->choices;
    for (int i = 0; i < given->launch.choice_count; i++) {
        const pk_choice *choice = &given->launch.choices[i];
        plan->choices[i] = (pk_choice){keep_string(plan, choice->name), choice->count,
                                       keep_bytes(plan, choice->values, sizeof(int64_t) * (size_t)choice->count)};
    }
    return plan->copies.failed ? pk_out_of_memory() : PK_OK;
}

/* With `steps`, nothing reaches the device. */
static pk_status call_with(pk_script *script, pk_queue *queue, const pk_invocation *invocation, pk_steps *steps) {
    pk_script_start(script, queue, steps);
    const pk_status status = invocation->call(queue, invocation);
    queue->script = NULL;
    /* The operation has put its own name before the message. */
    const char *message = pk_last_error(), *colon = status == PK_OK ? NULL : strstr(message, ": ");
    if (colon && strncmp(message, "pk_", 3) == 0)
        pk_set_error("%s", colon + 2);
    return status;
}

static pk_status write_scripts(pk_plan *plan, pk_queue *queue, const pk_arg *examples) {
    pk_invocation example = plan->invocation;
    example.args = examples ? examples : plan->args;
    plan->scripts[GENERAL] = (pk_script){.is_general = true, .lender = &plan->scripts[FAST]};
    for (int i = 0; i < SCRIPT_COUNT; i++) {
        const pk_status status = call_with(&plan->scripts[i], queue, &example, &plan->latest);
        if (status == PK_ERROR_LIMIT && i == GENERAL) { /* such as the registers that a fixed group allows */
            pk_log(&queue->log, "plan: there is no general form: %s", pk_last_error());
            pk_script_free(&plan->scripts[i], plan->device);
            break;
        }
        PK_TRY(status);
        plan->scripts[i].is_written = true;
    }
    return call_with(&plan->scripts[FAST], queue, &plan->invocation, &plan->prepared);
}

pk_status pk_plan_begin(pk_plan **plan, const pk_queue *queue) {
    if (!plan)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the plan is NULL");
    *plan = NULL;
    return pk_queue_ready(queue);
}

pk_status pk_plan_create(pk_plan **plan, pk_queue *queue, const pk_invocation *invocation, const pk_arg *examples) {
    pk_plan *made = calloc(1, sizeof *made + (2 * sizeof(pk_arg) + sizeof(bool)) * (size_t)invocation->count);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    made->merged = made->args + invocation->count;
    made->is_given = (bool *)(made->merged + invocation->count);
    made->device = pk_device_retain(queue->device);
    made->modes = pk_queue_modes(queue);
    pk_status status = keep_invocation(made, invocation);
    if (status == PK_OK)
        status = write_scripts(made, queue, examples);
    if (status == PK_OK)
        *plan = made;
    else
        pk_plan_release(made);
    return status;
}

static pk_status check_axis(const char *name, int number, const pk_axis *given, const pk_axis *prepared) {
    if (given->size > prepared->size)
        return pk_fail(PK_ERROR_ARGUMENT, "axis %d of %s has size %" PRId64 ", but was prepared for up to %" PRId64,
                       number, name, given->size, prepared->size);
    const bool was_listed = prepared->list || prepared->is_picked, has_set = pk_axis_has_holes(given);
    const char *change = NULL;
    if (has_set != pk_axis_has_holes(prepared))
        change = has_set ? "has an index set, but was prepared without one"
                         : "has no index set, or an empty one, but was prepared with one";
    else if (has_set && !pk_lists_pick_alike(pk_list_of(given), pk_list_of(prepared)))
        change = "has an index set that differs from the prepared one in its types or params, or picks from a longer "
                 "axis or another kind";
    else if (given->list && !was_listed)
        change = "is gathered, but was not when prepared";
    else if (given->stride && given->size > 1 && !prepared->stride && !was_listed)
        change = "is not broadcast, but was when prepared";
    return change ? pk_fail(PK_ERROR_ARGUMENT, "axis %d of %s %s", number, name, change) : PK_OK;
}

static pk_status check_array(const pk_queue *queue, const char *name, const pk_array *array,
                             const pk_layout *prepared) {
    PK_TRY(pk_array_check_any(queue, name, array));
    const pk_layout *given = &array->layout;
    if (given->type != prepared->type || given->rank != prepared->rank)
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds %s in rank %d, but was prepared as %s in rank %d", name,
                       pk_dtype_name(given->type), given->rank, pk_dtype_name(prepared->type), prepared->rank);
    if (given->is_flipped != prepared->is_flipped)
        return pk_fail(PK_ERROR_ARGUMENT, "%s is %sconjugated, unlike the one that was prepared", name,
                       given->is_flipped ? "" : "not ");
    for (int i = 0; i < given->rank; i++)
        PK_TRY(check_axis(name, i, &given->axes[i], &prepared->axes[i]));
    return PK_OK;
}

static pk_status replace_number(const pk_queue *queue, pk_arg *arg, pk_value given, bool keeps_its_type) {
    const pk_dtype type = pk_number_type(arg->value, pk_queue_traits(queue)->has_f64);
    if (keeps_its_type && pk_is_integer(type) && given.kind == PK_VALUE_REAL)
        return pk_fail(PK_ERROR_ARGUMENT, "%s is real, but was prepared as an integer; prepare it with a real",
                       arg->name);
    if (keeps_its_type && pk_number_check(arg->name, given, type) != PK_OK)
        return pk_fail(PK_ERROR_ARGUMENT, "%s; prepare it with a number of a type that holds every value",
                       pk_last_error());
    if (arg->value.kind == PK_VALUE_COMPLEX && given.kind != PK_VALUE_COMPLEX)
        given = pk_complex(given.kind == PK_VALUE_REAL       ? given.real
                           : given.kind == PK_VALUE_UNSIGNED ? (double)(uint64_t)given.integer
                                                             : (double)given.integer,
                           0);
    arg->value = given;
    return PK_OK;
}

static bool is_fixed(const pk_invocation *invocation, int k) {
    return k < PK_MAX_ARGUMENTS && invocation->is_fixed[k];
}

static pk_status replace(const pk_queue *queue, const pk_invocation *prepared, int k, pk_arg *arg, pk_value given) {
    const pk_value was = arg->value;
    if (is_fixed(prepared, k) || was.kind == PK_VALUE_UNSET)
        return pk_fail(PK_ERROR_ARGUMENT, "%s is part of what was compiled, so a run cannot set it", arg->name);
    if (pk_is_number(was) ? !pk_is_number(given) : given.kind != was.kind)
        return pk_fail(PK_ERROR_ARGUMENT, "%s must be %s, as it was when prepared", arg->name,
                       pk_is_number(was)            ? "a host number"
                       : was.kind == PK_VALUE_ARRAY ? "an array"
                                                    : "a struct");
    if (pk_is_number(was))
        return replace_number(queue, arg, given, prepared->keeps_its_type[k]);
    arg->value = given;
    return was.kind == PK_VALUE_ARRAY ? check_array(queue, arg->name, given.array, &was.array->layout) : PK_OK;
}

static pk_status find_argument(const pk_invocation *prepared, const char *name, int *k) {
    if (!name)
        return pk_fail(PK_ERROR_ARGUMENT, "an argument has no name");
    for (*k = 0; *k < prepared->count; ++*k)
        if (strcmp(prepared->args[*k].name, name) == 0)
            return PK_OK;
    pk_speller speller = {.word = name};
    for (int i = 0; i < prepared->count; i++)
        pk_speller_offer(&speller, prepared->args[i].name);
    return pk_fail(PK_ERROR_ARGUMENT, "the plan has no argument named '%s'%s", name, pk_speller_suggest(&speller).text);
}

static pk_status replace_all(const pk_queue *queue, pk_plan *plan, int count, const pk_arg *args) {
    const pk_invocation *prepared = &plan->invocation;
    pk_arg *merged = plan->merged;
    PK_TRY(pk_check_count("arguments", count, args));
    memset(plan->is_given, 0, (size_t)prepared->count);
    memcpy(merged, prepared->args, sizeof *merged * (size_t)prepared->count);
    for (int i = 0; i < count; i++) {
        int k;
        PK_TRY(find_argument(prepared, args[i].name, &k));
        if (plan->is_given[k])
            return pk_fail(PK_ERROR_ARGUMENT, "%s is given twice", args[i].name);
        plan->is_given[k] = true;
        if (args[i].value.kind != PK_VALUE_UNSET)
            PK_TRY(replace(queue, prepared, k, &merged[k], args[i].value));
    }
    return PK_OK;
}

static pk_status replace_range(const pk_invocation *invocation, int64_t *range, const pk_plan_run_params *params) {
    if (!params->rank && !params->range)
        return PK_OK;
    if (params->rank != invocation->rank || !params->range || !invocation->rank)
        return pk_fail(PK_ERROR_ARGUMENT, "the range has %" PRId64 " dimensions, but the plan's has %d",
                       params->range ? params->rank : 0, invocation->rank);
    for (int d = 0; d < invocation->rank; d++) {
        if (params->range[d] > invocation->range[d])
            return pk_fail(PK_ERROR_ARGUMENT, "range[%d] is %" PRId64 ", but was prepared for up to %" PRId64, d,
                           params->range[d], invocation->range[d]);
        range[d] = params->range[d];
    }
    return PK_OK;
}

static pk_status submit(pk_queue *queue, const pk_steps *steps) {
    pk_route route;
    PK_TRY(pk_route_find(queue, &route));
    return pk_steps_submit(queue, &route, steps);
}

/* Nothing is queued until a script has been followed to its end, so a run that does not fit changes nothing. */
static pk_status follow_scripts(pk_plan *plan, const pk_call_key *key, const pk_invocation *invocation) {
    pk_queue *queue = key->queue;
    pk_script *script = &plan->scripts[FAST];
    pk_status status = call_with(script, queue, invocation, &plan->latest);
    if (status != PK_OK && plan->scripts[GENERAL].is_written) {
        pk_log(&queue->log, "plan: runs in its general form, since %s", pk_last_error());
        pk_memo_retry(key);
        status = call_with(script = &plan->scripts[GENERAL], queue, invocation, &plan->latest);
    }
    PK_TRY(pk_memo_keep(plan->memo, key, status));
    /* The profiler needs to see the calls behind the steps. */
    return queue->profile ? call_with(script, queue, invocation, NULL) : submit(queue, &plan->latest);
}

static pk_status run_with(pk_plan *plan, pk_queue *queue, pk_arg *args, const int64_t *range) {
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    for (int d = 0; d < plan->invocation.rank; d++)
        pk_key_add_word(&key, (uint64_t)range[d]);
    for (int k = 0; k < plan->invocation.count; k++)
        if (!is_fixed(&plan->invocation, k))
            pk_key_add_value(&key, &args[k].value);
    pk_key_add_sparse(&key, plan->invocation.matrix);
    pk_status status;
    if (pk_memo_run(&plan->memo, &key, &status))
        return status;
    pk_invocation invocation = plan->invocation;
    invocation.args = args;
    memcpy(invocation.range, range, sizeof invocation.range);
    return follow_scripts(plan, &key, &invocation);
}

static pk_status run(pk_queue *queue, pk_plan *plan, int count, const pk_arg *args, const pk_plan_run_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    if (!plan)
        return pk_fail(PK_ERROR_ARGUMENT, "the plan is NULL");
    PK_TRY(pk_check_steps_fit(queue, "the plan", plan->device, plan->modes));
    if (count == 0 && !theirs && !queue->profile)
        return submit(queue, &plan->prepared);
    pk_plan_run_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    int64_t range[PK_LENGTH(plan->invocation.range)];
    memcpy(range, plan->invocation.range, sizeof range);
    PK_TRY(replace_all(queue, plan, count, args));
    PK_TRY(replace_range(&plan->invocation, range, &params));
    return run_with(plan, queue, plan->merged, range);
}

pk_status pk_plan_run(pk_queue *queue, pk_plan *plan, int count, const pk_arg *args, const pk_plan_run_params *params) {
    return pk_queue_finish(queue, __func__, run(queue, plan, count, args, params));
}

pk_plan *pk_plan_retain(pk_plan *plan) {
    if (plan)
        plan->references++;
    return plan;
}

void pk_plan_release(pk_plan *plan) {
    if (!plan || pk_is_forked_child() || --plan->references > 0)
        return;
    pk_memo_free(plan->memo, plan->device);
    for (int i = 0; i < SCRIPT_COUNT; i++)
        pk_script_free(&plan->scripts[i], plan->device);
    for (int i = 0; i < plan->invocation.count; i++)
        if (plan->args[i].value.kind == PK_VALUE_ARRAY)
            pk_array_release((pk_array *)plan->args[i].value.array);
    for (size_t i = 0; i < pk_text_pointer_count(&plan->copies); i++)
        free(pk_text_pointer(&plan->copies, i));
    pk_program_release((pk_program *)plan->invocation.program);
    pk_sparse_release((pk_sparse *)plan->invocation.matrix);
    pk_text_free(&plan->copies);
    pk_text_free(&plan->prepared.stored);
    pk_text_free(&plan->latest.stored);
    pk_device_release(plan->device);
    free(plan);
}
