/* Patches: the places in a call's packed steps that come from its arrays, its scratch and its numbers. They are found
 * by watching the steps go by, so nothing here knows an operation or a strategy. */
#ifndef PK_RUNTIME_PATCHES_H
#define PK_RUNTIME_PATCHES_H

#include "core/runtime/call_key.h"
#include "core/runtime/steps.h"

enum { PK_MAX_PATCHED_SCRATCH = 16 };

typedef struct pk_patch {
    uint32_t at;   /* bytes into the stored steps */
    uint16_t type; /* of the number, or of the elements that an offset counts */
    uint8_t kind;  /* see patches.c */
    uint8_t from;  /* one of the key's values, or after those, a piece of scratch */
    uint16_t part; /* as in a pk_slot */
    int64_t base;  /* what the place holds, less the memory and the shift */
} pk_patch;

/* What a call has done so far. Zero is ready for pk_draft_start. */
typedef struct pk_draft {
    const pk_call_key *key;
    bool is_spoilt; /* the call has done something that patched steps would not */
    pk_steps steps;
    pk_text patches;
    pk_text variants; /* of pointers, which are retained until they are cleared from here */
    int scratch_count;
    pk_buffer *scratch[PK_MAX_PATCHED_SCRATCH];
} pk_draft;

void pk_draft_start(pk_draft *draft, const pk_call_key *key);
void pk_draft_free(pk_draft *draft);
void pk_draft_add_scratch(pk_draft *draft, pk_buffer *buffer);
void pk_draft_add_step(pk_draft *draft, const pk_step *step);

static inline void pk_spoil_draft(pk_queue *queue) {
    if (queue->draft)
        queue->draft->is_spoilt = true;
}

void pk_patches_apply(char *steps, const pk_patch *patches, size_t count, const pk_call_key *key,
                      pk_buffer *const *scratch);

#endif
