#include "core/runtime/script.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/runtime/specialise.h"

/* Which kernel a call names. Text is compared by address, since it is the library's or the plan's. */
typedef struct kernel_identity {
    const char *kernel, *formulas[2];
    const pk_source *sources[PK_MAX_SOURCES];
    uint64_t module_id;
    int64_t rank, argument_count;
} kernel_identity;

typedef struct scripted_launch {
    kernel_identity identity;
    pk_fit fit;
    bool has_wide_index, adds_offsets, may_be_pieces;
    pk_named_spec specs[];
} scripted_launch;

void pk_script_start(pk_script *script, pk_queue *queue, pk_steps *steps) {
    script->next_decision = script->next_launch = script->next_scratch = 0;
    script->steps = steps;
    if (steps)
        pk_text_clear(&steps->stored);
    queue->script = script;
}

void pk_script_free(pk_script *script, pk_device *device) {
    for (size_t i = 0; i < pk_text_pointer_count(&script->launches); i++) {
        scripted_launch *launch = pk_text_pointer(&script->launches, i);
        pk_variant_release(device, launch->fit.variant);
        free(launch);
    }
    for (size_t i = 0; i < pk_text_pointer_count(&script->scratch); i++)
        pk_buffer_release(pk_text_pointer(&script->scratch, i));
    pk_fault_record_release(script->fault_record);
    pk_text_free(&script->decisions);
    pk_text_free(&script->launches);
    pk_text_free(&script->scratch);
    pk_text_free(&script->taken);
    *script = (pk_script){0};
}

pk_status pk_script_mismatch(const char *what) {
    return pk_fail(PK_ERROR_ARGUMENT, "these arguments need %s, which the plan was not prepared for", what);
}

pk_status pk_script_decide(pk_script *script, const char *what, void *decision, size_t bytes) {
    pk_text *decisions = &script->decisions;
    if (!script->is_written) {
        pk_text_add(decisions, &what, sizeof what);
        pk_text_add(decisions, decision, bytes);
        return decisions->failed ? pk_out_of_memory() : PK_OK;
    }
    const size_t at = script->next_decision;
    if (at == decisions->length || memcmp(decisions->data + at, &what, sizeof what) != 0)
        return pk_script_mismatch(what);
    memcpy(decision, decisions->data + at + sizeof what, bytes);
    script->next_decision += sizeof what + bytes;
    return PK_OK;
}

pk_status pk_decide_need(pk_queue *queue, const char *what, bool *is_needed) {
    const bool is_needed_now = *is_needed;
    PK_TRY(pk_decide(queue, what, is_needed, sizeof *is_needed));
    return is_needed_now && !*is_needed ? pk_script_mismatch(what) : PK_OK;
}

pk_status pk_decide_arrangement(pk_queue *queue, pk_arrangement *arrangement, const pk_layout *const *layouts,
                                int count) {
    static const char what[] = "another order of axes";
    PK_TRY(pk_decide(queue, what, arrangement, sizeof *arrangement));
    return !queue->script || pk_arrangement_suits(arrangement, layouts, count) ? PK_OK : pk_script_mismatch(what);
}

static bool is_taken(const pk_script *script, const pk_buffer *buffer) {
    for (size_t i = 0; i < pk_text_pointer_count(&script->taken); i++)
        if (pk_text_pointer(&script->taken, i) == buffer)
            return true;
    return false;
}

/* The smallest of the owner's scratch that will do, or `best` if that is smaller. */
static pk_buffer *find_spare(const pk_script *script, const pk_script *owner, int64_t bytes, pk_buffer *best) {
    for (size_t i = 0; owner && i < pk_text_pointer_count(&owner->scratch); i++) {
        pk_buffer *buffer = pk_text_pointer(&owner->scratch, i);
        if (buffer->capacity >= bytes && (!best || buffer->capacity < best->capacity) && !is_taken(script, buffer))
            best = buffer;
    }
    return best;
}

static pk_status write_scratch(pk_buffer **buffer, pk_queue *queue, int64_t bytes) {
    pk_script *script = queue->script;
    *buffer = find_spare(script, script, bytes, find_spare(script, script->lender, bytes, NULL));
    if (*buffer)
        pk_buffer_retain(*buffer);
    else
        PK_TRY(pk_buffer_create(buffer, queue, bytes));
    if (pk_text_add_pointer(&script->taken, *buffer) && pk_text_add_pointer(&script->scratch, *buffer))
        return PK_OK;
    pk_buffer_release(*buffer);
    return pk_out_of_memory();
}

pk_status pk_script_scratch(pk_buffer **buffer, pk_queue *queue, int64_t bytes) {
    pk_script *script = queue->script;
    if (!script->is_written)
        return write_scratch(buffer, queue, bytes);
    const size_t index = script->next_scratch++;
    *buffer = index < pk_text_pointer_count(&script->scratch) ? pk_text_pointer(&script->scratch, index) : NULL;
    if (!*buffer || (*buffer)->capacity < bytes || is_taken(script, *buffer))
        return pk_script_mismatch("more scratch");
    return pk_text_add_pointer(&script->taken, *buffer) ? PK_OK : pk_out_of_memory();
}

static kernel_identity identity_of(const pk_call *call) {
    kernel_identity identity = {.kernel = call->kernel,
                                .module_id = call->module_id,
                                .rank = call->rank,
                                .argument_count = call->arguments->count};
    if (call->recipe)
        memcpy(identity.sources, call->recipe->sources, sizeof identity.sources);
    for (int i = 0; call->recipe && i < call->recipe->formula_count; i++)
        identity.formulas[i] = call->recipe->formulas[i].source.text;
    return identity;
}

static pk_status write_launch(pk_fit *fit, pk_queue *queue, const pk_call *call) {
    const pk_traits *traits = pk_queue_traits(queue);
    PK_TRY(pk_call_fit(fit, queue, call));
    scripted_launch *launch = malloc(sizeof *launch + sizeof(pk_named_spec) * (size_t)call->arguments->count);
    if (!launch || !pk_text_add_pointer(&queue->script->launches, launch)) {
        free(launch);
        return pk_out_of_memory();
    }
    *launch = (scripted_launch){identity_of(call), *fit, pk_needs_wide_index(call), pk_needs_offsets(call, traits),
                                pk_may_need_pieces(call, traits)};
    fit->variant->references++;
    for (int i = 0; i < call->arguments->count; i++)
        pk_specialise_argument(&launch->specs[i], call, i, traits);
    return PK_OK;
}

/* A kernel's type may have been inferred from a whole number, and would then turn a real into an integer. */
static pk_status check_reals(const scripted_launch *launch, const pk_call *call) {
    const pk_generated *generated = &launch->fit.variant->generated;
    for (const pk_slot *slot = generated->words; slot < generated->words + generated->word_count; slot++) {
        const pk_argument *given = &call->arguments->items[slot->argument];
        if (slot->kind == PK_SLOT_NUMBER && given->value.kind == PK_VALUE_REAL && pk_is_integer(slot->type) &&
            pk_is_integer(launch->specs[slot->argument].spec.type))
            return pk_fail(PK_ERROR_ARGUMENT, "%s is real, but was prepared as an integer", given->name);
    }
    return PK_OK;
}

static pk_status check_launch(const scripted_launch *launch, const pk_call *call, const pk_traits *traits) {
    const kernel_identity identity = identity_of(call);
    if (!launch || memcmp(&launch->identity, &identity, sizeof identity) != 0)
        return pk_script_mismatch("another kernel");
    if (pk_needs_wide_index(call) && !launch->has_wide_index)
        return pk_script_mismatch("64-bit indices");
    if ((pk_needs_offsets(call, traits) && !launch->adds_offsets) ||
        (pk_may_need_pieces(call, traits) && !launch->may_be_pieces))
        return pk_script_mismatch("a more general kernel");
    for (int i = 0; i < call->arguments->count; i++)
        if (!pk_argument_fits(&launch->specs[i], call, i, traits))
            return pk_script_mismatch("a kernel for another kind of view or value");
    return call->module ? check_reals(launch, call) : PK_OK;
}

pk_status pk_script_fit(pk_fit *fit, pk_queue *queue, const pk_call *call) {
    pk_script *script = queue->script;
    fit->variant = NULL;
    if (!script->is_written)
        return write_launch(fit, queue, call);
    const size_t index = script->next_launch++;
    const scripted_launch *launch =
        index < pk_text_pointer_count(&script->launches) ? pk_text_pointer(&script->launches, index) : NULL;
    PK_TRY(check_launch(launch, call, pk_queue_traits(queue)));
    *fit = launch->fit;
    fit->variant->references++;
    for (int d = 0; d < call->rank; d++)
        fit->group_count[d] = pk_divide_up(call->range[d], fit->group[d]);
    return PK_OK;
}
