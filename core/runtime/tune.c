#include "core/runtime/tune.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/integer.h"
#include "core/runtime/cache.h"
#include "core/runtime/faults.h"
#include "core/runtime/match.h"
#include "core/runtime/move.h"
#include "core/runtime/script.h"

enum {
    MAX_COMBINATIONS = 1024,
    TIMED_RUNS = 5, /* after one that compiles and warms up; the fastest counts */
    HOPELESS = 2    /* a combination that is this many times slower than the best gets no more runs */
};

pk_choice pk_choice_of(const char *name, int count, const int64_t *values) {
    return (pk_choice){name, count, values};
}

static pk_status read_groups(pk_tuned_choice *tuned, const pk_choice *choice, int rank, bool is_taken) {
    if (is_taken)
        return pk_fail(PK_ERROR_ARGUMENT, "the group is given twice");
    if (choice->count % rank != 0)
        return pk_fail(PK_ERROR_ARGUMENT, "the choice of groups has %" PRId64 " numbers, but each group needs %d",
                       choice->count, rank);
    for (int64_t i = 0; i < choice->count; i++)
        if (choice->values[i] < 1)
            return pk_fail(PK_ERROR_ARGUMENT, "the choice of groups has the size %" PRId64, choice->values[i]);
    tuned->count /= rank;
    return PK_OK;
}

static pk_status read_constant(pk_tuned_choice *tuned, const pk_choice *choice, const pk_signature *signature,
                               const pk_value **values) {
    int k;
    PK_TRY(pk_match_name(signature, choice->name, &k));
    if (pk_parameter_at(signature, k)->role != PK_ROLE_CONSTANT)
        return pk_fail(PK_ERROR_ARGUMENT, "%s is no generic constant, so it cannot be tuned", choice->name);
    if (values[k])
        return pk_fail(PK_ERROR_ARGUMENT, "%s is given twice", choice->name);
    tuned->constant = pk_parameter_at(signature, k)->name;
    tuned->first = pk_integer(choice->values[0]);
    values[k] = &tuned->first;
    return PK_OK;
}

pk_status pk_tuning_read(pk_tuning *tuning, const pk_launch_params *params, const pk_signature *signature, int rank,
                         const pk_value **values) {
    if (params->choice_count < 0 || params->choice_count > PK_MAX_CHOICES || (params->choice_count && !params->choices))
        return pk_fail(PK_ERROR_ARGUMENT, "choice_count is %" PRId64 ", but must count from 0 to %d choices",
                       params->choice_count, PK_MAX_CHOICES);
    tuning->count = (int)params->choice_count;
    tuning->combinations = 1;
    bool has_group = params->group[0] != 0;
    for (int i = 0; i < tuning->count; i++) {
        const pk_choice *choice = &params->choices[i];
        if (!choice->name || !choice->values || choice->count < 1 || choice->count > 3 * (int64_t)MAX_COMBINATIONS)
            return pk_fail(PK_ERROR_ARGUMENT, "choices[%d] needs a name, and 1 to %d values", i, MAX_COMBINATIONS);
        pk_tuned_choice *tuned = &tuning->choices[i];
        *tuned = (pk_tuned_choice){.values = choice->values, .count = (int)choice->count};
        const bool is_group = strcmp(choice->name, "group") == 0;
        PK_TRY(is_group ? read_groups(tuned, choice, rank, has_group)
                        : read_constant(tuned, choice, signature, values));
        has_group |= is_group;
        tuning->combinations *= tuned->count;
        if (tuning->combinations > MAX_COMBINATIONS)
            return pk_fail(PK_ERROR_LIMIT, "the choices make more than the limit of %d combinations", MAX_COMBINATIONS);
    }
    return PK_OK;
}

static void apply(pk_tuning *tuning, int combination, pk_call *call, pk_arguments *arguments) {
    for (pk_tuned_choice *choice = tuning->choices; choice < tuning->choices + tuning->count; choice++) {
        choice->chosen = combination % choice->count;
        combination /= choice->count;
        for (int d = 0; d < call->rank && !choice->constant; d++)
            call->group[d] = choice->values[choice->chosen * call->rank + d];
        for (int i = 0; i < arguments->count; i++)
            if (arguments->items[i].name == choice->constant)
                arguments->items[i].value.integer = choice->values[choice->chosen];
    }
}

/* The call, with every buffer that it writes replaced by a copy. Arguments that alias still do. */
typedef struct rehearsal {
    pk_queue *queue;
    pk_call call;
    pk_arguments arguments;
    pk_buffer *originals[PK_MAX_ARGUMENTS], *copies[PK_MAX_ARGUMENTS];
    int copy_count;
} rehearsal;

static pk_status replace_buffer(rehearsal *r, pk_buffer *original) {
    pk_buffer *copy;
    const pk_status status = pk_buffer_scratch(&copy, r->queue, original->capacity);
    if (status != PK_OK)
        return pk_fail(status, "tuning needs a copy of each array that the kernel writes: %s", pk_last_error());
    r->originals[r->copy_count] = original;
    r->copies[r->copy_count++] = copy;
    for (pk_argument *a = r->arguments.items; a < r->arguments.items + r->arguments.count; a++) {
        if (a->role != PK_ROLE_ARRAY || a->value.array->buffer != original)
            continue;
        pk_array *array = pk_host_scratch(r->queue, sizeof *array);
        if (!array)
            return PK_ERROR_HOST_MEMORY;
        *array = (pk_array){copy, a->value.array->layout};
        a->value.array = array;
    }
    return PK_OK;
}

static pk_status time_once(const rehearsal *r, double *seconds) {
    for (int i = 0; i < r->copy_count; i++) {
        const int64_t first = r->originals[i]->first;
        PK_TRY(
            pk_buffer_copy(r->queue, r->copies[i], first, r->originals[i], first, r->originals[i]->capacity - first));
    }
    return pk_call_time(r->queue, &r->call, 1, seconds);
}

static pk_status time_combination(const rehearsal *r, double best, double *least) {
    double seconds;
    PK_TRY(time_once(r, &seconds));
    *least = INFINITY;
    for (int run = 0; run < TIMED_RUNS && (run < 2 || *least < HOPELESS * best); run++) {
        PK_TRY(time_once(r, &seconds));
        *least = fmin(*least, seconds);
    }
    return PK_OK;
}

/* A combination that this device cannot run is left out, so one list serves every device. */
static pk_status race(pk_tuning *tuning, pk_queue *queue, const pk_call *call, int *winner) {
    PK_TRY(pk_queue_may_wait(queue, "tuning"));
    rehearsal r = {.queue = queue, .call = *call, .arguments = *call->arguments};
    r.call.arguments = &r.arguments;
    for (int i = 0; i < r.arguments.count; i++) {
        const pk_argument *given = &call->arguments->items[i];
        if (given->is_written && r.arguments.items[i].value.array == given->value.array)
            PK_TRY(replace_buffer(&r, given->value.array->buffer));
    }
    pk_status status = PK_OK;
    double best = INFINITY;
    for (int combination = 0; combination < tuning->combinations; combination++) {
        apply(tuning, combination, &r.call, &r.arguments);
        double seconds = INFINITY;
        status = time_combination(&r, best, &seconds);
        if (status != PK_OK && status != PK_ERROR_LIMIT && status != PK_ERROR_ARGUMENT)
            return status;
        if (status == PK_OK)
            pk_log(&queue->log, "tuning %s: combination %d takes %.1f us", call->kernel, combination, seconds * 1e6);
        else
            pk_log(&queue->log, "tuning %s: combination %d is left out: %s", call->kernel, combination,
                   pk_last_error());
        if (status == PK_OK && seconds < best) {
            best = seconds;
            *winner = combination;
        }
    }
    return *winner >= 0 ? PK_OK : status;
}

/* Ranges within the same powers of two share a winner. */
static void make_key(pk_text *key, const pk_tuning *tuning, const pk_queue *queue, const pk_call *call) {
    pk_key_add_call(key, queue, call);
    for (int d = 0; d < call->rank; d++)
        pk_text_add(key, (const int64_t[]){pk_power_of_two_above(call->range[d]), call->group[d]}, 2 * sizeof(int64_t));
    for (const pk_tuned_choice *choice = tuning->choices; choice < tuning->choices + tuning->count; choice++) {
        pk_text_add(key, (const intptr_t[]){(intptr_t)choice->constant, choice->count}, 2 * sizeof(intptr_t));
        pk_text_add(key, choice->values, sizeof(int64_t) * (size_t)choice->count * (choice->constant ? 1 : call->rank));
    }
}

static pk_status find_winner(pk_tuning *tuning, pk_queue *queue, const pk_call *call, int *winner) {
    pk_text key = {0};
    make_key(&key, tuning, queue, call);
    pk_status status = key.failed ? pk_out_of_memory() : PK_OK;
    *winner = status == PK_OK ? pk_tuning_recall(queue->device, &key) : 0;
    if (*winner < 0) {
        struct pk_profile *profile = queue->profile; /* the trials are not the caller's work */
        pk_fault_record *fault_record = queue->fault_record;
        queue->profile = NULL;
        queue->fault_record = NULL;
        status = race(tuning, queue, call, winner);
        pk_fault_record_ignore(queue->fault_record);
        queue->profile = profile;
        queue->fault_record = fault_record;
        queue->resolved = NULL;
        if (status == PK_OK)
            pk_tuning_remember(queue->device, &key, *winner);
    }
    pk_text_free(&key);
    return status;
}

pk_status pk_tune(pk_tuning *tuning, pk_queue *queue, pk_call *call, pk_arguments *arguments) {
    int winner = 0;
    if (!pk_is_following_script(queue))
        PK_TRY(find_winner(tuning, queue, call, &winner));
    PK_TRY(pk_decide(queue, "tuning", &winner, sizeof winner));
    apply(tuning, winner, call, arguments);
    return PK_OK;
}
