#include "core/runtime/patches.h"

#include <string.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/runtime/script.h"

enum { PATCH_BUFFER, PATCH_HANDLE, PATCH_ADDRESS, PATCH_OFFSET, PATCH_NUMBER, PATCH_MEMBER };

_Static_assert(PK_MAX_ARGUMENTS + PK_MAX_PATCHED_SCRATCH <= UINT8_MAX, "a patch names its source in a byte");

void pk_draft_start(pk_draft *draft, const pk_call_key *key) {
    draft->key = key;
    draft->is_spoilt = false;
    draft->scratch_count = 0;
    pk_text_clear(&draft->steps.stored);
    pk_text_clear(&draft->patches);
    for (size_t i = 0; i < pk_text_pointer_count(&draft->variants); i++)
        pk_variant_release(key->queue->device, pk_text_pointer(&draft->variants, i));
    pk_text_clear(&draft->variants);
}

void pk_draft_free(pk_draft *draft) {
    pk_text_free(&draft->steps.stored);
    pk_text_free(&draft->patches);
    pk_text_free(&draft->variants);
}

void pk_draft_add_scratch(pk_draft *draft, pk_buffer *buffer) {
    if (draft->scratch_count < PK_MAX_PATCHED_SCRATCH)
        draft->scratch[draft->scratch_count++] = buffer;
    else
        draft->is_spoilt = true;
}

/* -1 if the buffer is neither an array's nor scratch. Arrays that share one are fixed to each other by the key. */
static int source_of(const pk_draft *draft, const pk_buffer *buffer) {
    const pk_call_key *key = draft->key;
    for (int i = 0; i < key->count; i++)
        if (key->values[i].kind == PK_VALUE_ARRAY && key->values[i].array->buffer == buffer)
            return i;
    for (int i = draft->scratch_count - 1; i >= 0; i--) /* an earlier one at this address has been given back */
        if (draft->scratch[i] == buffer)
            return key->count + i;
    return -1;
}

static int64_t shift_of(const pk_call_key *key, int from) {
    return from < key->count ? key->shifts[from] : 0;
}

static bool is_of_list(const pk_buffer *buffer, const pk_list *list) {
    bool is_found = list && list->buffer == buffer;
    for (int kind = 0; list && kind < PK_LIST_DERIVED_COUNT && !is_found; kind++)
        is_found = is_of_list(buffer, list->derived[kind]);
    return is_found;
}

/* Whether every call with this key is sure to find the buffer still there: it is a plan's, or one of the lists'. */
static bool outlasts_key(const pk_buffer *buffer, const pk_call_key *key) {
    const pk_script *script = key->queue->script;
    for (size_t i = 0; script && i < pk_text_pointer_count(&script->scratch); i++)
        if (pk_text_pointer(&script->scratch, i) == buffer)
            return true;
    for (const pk_value *value = key->values; value < key->values + key->count; value++)
        for (int i = 0; value->kind == PK_VALUE_ARRAY && i < value->array->layout.rank; i++)
            if (is_of_list(buffer, pk_list_of(&value->array->layout.axes[i])))
                return true;
    return false;
}

static void add_patch(pk_draft *draft, size_t at, int kind, int from, pk_patch rest) {
    rest.at = (uint32_t)at;
    rest.kind = (uint8_t)kind;
    rest.from = (uint8_t)from;
    pk_text_add(&draft->patches, &rest, sizeof rest);
}

static void add_offset(pk_draft *draft, size_t at, const pk_buffer *buffer, pk_dtype type, int64_t offset) {
    const int from = source_of(draft, buffer);
    if (from >= 0 && from < draft->key->count)
        add_patch(
            draft, at, PATCH_OFFSET, from,
            (pk_patch){.type = (uint16_t)type, .base = offset - draft->key->shifts[from] / pk_element_bytes(type)});
}

static void add_words(pk_draft *draft, const pk_step *step, size_t at) {
    const pk_generated *generated = &step->variant->generated;
    for (int i = 0; i < generated->word_count; i++, at += sizeof(uint64_t)) {
        const pk_slot slot = generated->words[i];
        if (slot.kind != PK_SLOT_OFFSET && slot.kind != PK_SLOT_NUMBER && slot.kind != PK_SLOT_MEMBER)
            continue;
        const pk_value value = step->arguments->items[slot.argument].value;
        if (slot.kind == PK_SLOT_OFFSET) {
            add_offset(draft, at, value.array->buffer, value.array->layout.type, value.array->layout.offset);
            continue;
        }
        const int from = value.array ? pk_key_find_value(draft->key, value) : -1;
        if (from >= 0)
            add_patch(draft, at, slot.kind == PK_SLOT_NUMBER ? PATCH_NUMBER : PATCH_MEMBER, from,
                      (pk_patch){.type = slot.type, .part = slot.part});
    }
}

/* A launch's memory is that of the buffers that it uses, in their order, and then any record for faults. */
static void add_memory(pk_draft *draft, const pk_step *step, int index, int from, size_t at) {
    const pk_buffer *buffer = step->used[index];
    const uintptr_t offset = (uintptr_t)step->dispatch.buffers[index] - (uintptr_t)buffer->memory;
    add_patch(draft, at, buffer->has_address ? PATCH_ADDRESS : PATCH_HANDLE, from,
              (pk_patch){.base = (int64_t)offset - shift_of(draft->key, from)});
}

void pk_draft_add_step(pk_draft *draft, const pk_step *step) {
    pk_step_places places;
    /* Words that are spilled have gone through another launch, as a struct that bears no mark. A product is so long
     * that planning it again costs nothing. */
    draft->is_spoilt = draft->is_spoilt || step->is_gemm ||
                       (step->variant && (!step->arguments || step->variant->generated.spills)) ||
                       !pk_steps_add(&draft->steps, step, &places);
    if (draft->is_spoilt)
        return;
    for (int i = 0; i < step->used_count; i++) {
        const int from = source_of(draft, step->used[i]);
        if (from < 0) {
            draft->is_spoilt |= !outlasts_key(step->used[i], draft->key);
            continue;
        }
        add_patch(draft, places.used + sizeof(void *) * (size_t)i, PATCH_BUFFER, from, (pk_patch){0});
        if (step->variant)
            add_memory(draft, step, i, from, places.buffers + sizeof(void *) * (size_t)i);
    }
    if (step->variant) {
        add_words(draft, step, places.words);
        if (pk_text_add_pointer(&draft->variants, step->variant))
            step->variant->references++;
        else
            draft->is_spoilt = true;
    } else {
        add_offset(draft, places.to_offset, step->used[0], PK_U8, step->to_offset);
        add_offset(draft, places.from_offset, step->used[1], PK_U8, step->from_offset);
    }
    draft->is_spoilt |= draft->patches.failed;
}

static uint64_t word_for(const pk_patch *patch, const pk_call_key *key, pk_buffer *const *scratch) {
    const int from = patch->from;
    uint64_t parts[2] = {0};
    if (patch->kind == PATCH_NUMBER) {
        pk_number_encode(key->values[from], patch->type, parts);
        return parts[patch->part];
    }
    if (patch->kind == PATCH_MEMBER) {
        memcpy(parts, pk_struct_bytes(key->values[from]) + patch->part, pk_dtype_size(patch->type));
        return parts[0];
    }
    const pk_buffer *buffer = from < key->count ? key->values[from].array->buffer : scratch[from - key->count];
    const int64_t shift = shift_of(key, from);
    switch (patch->kind) {
    case PATCH_BUFFER: return (uintptr_t)buffer;
    case PATCH_HANDLE: return (uintptr_t)buffer->memory;
    case PATCH_ADDRESS: return (uintptr_t)buffer->memory + (uint64_t)(patch->base + shift);
    default: return (uint64_t)(patch->base + (shift ? shift / pk_element_bytes(patch->type) : 0));
    }
}

_Static_assert(sizeof(void *) == sizeof(uint64_t), "pointers are patched as words");

void pk_patches_apply(char *steps, const pk_patch *patches, size_t count, const pk_call_key *key,
                      pk_buffer *const *scratch) {
    for (const pk_patch *patch = patches; patch < patches + count; patch++) {
        const uint64_t word = word_for(patch, key, scratch);
        memcpy(steps + patch->at, &word, sizeof word);
    }
}
