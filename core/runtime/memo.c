#include "core/runtime/memo.h"

#include <stdlib.h>
#include <string.h>

#include "core/runtime/patches.h"

/* Room for about a thousand calls of one launch. */
enum { MOST_BYTES = 1 << 20, MOST_ENTRY_BYTES = MOST_BYTES / 16, BUCKET_BITS = 9 };

/* A memo that has filled up with calls that did not come again keeps only one new call in this many. */
enum { SPARING_PERIOD = 16 };

/* Followed by the key's words, the capacity of each piece of scratch, the patches and the steps. */
typedef struct entry {
    uint64_t hash;
    uint32_t next; /* in the bucket: 1 more than where it starts, or 0 */
    uint32_t key_length, scratch_count, patch_count;
    uint64_t step_bytes;
    uint64_t words[];
} entry;

struct pk_memo {
    pk_text entries;
    pk_text variants; /* of pointers */
    uint32_t buckets[1 << BUCKET_BITS];
    pk_draft draft;
    uint64_t draft_hash;
    int64_t hits;
    int64_t hits_owed; /* what `hits` would be, had each entry been used once since the memo was empty */
    bool is_sparing;
    unsigned misses;
};

static uint32_t *bucket_of(pk_memo *memo, uint64_t hash) {
    return &memo->buckets[hash >> (64 - BUCKET_BITS)];
}

static entry *find(pk_memo *memo, const pk_call_key *key, uint64_t hash) {
    for (uint32_t next = *bucket_of(memo, hash); next && memo->entries.data;) {
        entry *e = (entry *)(memo->entries.data + next - 1);
        if (e->hash == hash && e->key_length == (uint32_t)key->length &&
            memcmp(e->words, key->words, sizeof *key->words * e->key_length) == 0)
            return e;
        next = e->next;
    }
    return NULL;
}

static pk_status repeat(entry *e, const pk_call_key *key) {
    uint64_t *capacities = e->words + e->key_length;
    pk_buffer *scratch[PK_MAX_PATCHED_SCRATCH];
    for (uint32_t i = 0; i < e->scratch_count; i++)
        PK_TRY(pk_buffer_scratch(&scratch[i], key->queue, (int64_t)capacities[i]));
    pk_patch *patches = (pk_patch *)(capacities + e->scratch_count);
    const pk_steps steps = {{.data = (char *)(patches + e->patch_count), .length = e->step_bytes}};
    pk_patches_apply(steps.stored.data, patches, e->patch_count, key, scratch);
    return pk_steps_submit(key->queue, &(pk_route){0}, &steps);
}

bool pk_memo_run(pk_memo **place, const pk_call_key *key, pk_status *status) {
    pk_queue *queue = key->queue;
    uint64_t capture;
    if (!key->is_exact || pk_queue_capture_number(queue, &capture) != PK_OK || capture)
        return false;
    pk_memo *memo = *place ? *place : (*place = calloc(1, sizeof *memo));
    if (!memo)
        return false;
    const uint64_t hash = pk_hash(key->words, sizeof *key->words * (size_t)key->length);
    entry *known = find(memo, key, hash);
    if (known) {
        memo->hits++;
        *status = repeat(known, key);
        return true;
    }
    if (memo->is_sparing && ++memo->misses % SPARING_PERIOD != 0)
        return false;
    memo->draft_hash = hash;
    pk_draft_start(queue->draft = &memo->draft, key);
    return false;
}

static bool is_watched(const pk_call_key *key) {
    return key->queue->draft && key->queue->draft->key == key;
}

void pk_memo_retry(const pk_call_key *key) {
    if (is_watched(key))
        pk_draft_start(key->queue->draft, key);
}

static void forget_all(pk_memo *memo, pk_device *device) {
    for (size_t i = 0; i < pk_text_pointer_count(&memo->variants); i++)
        pk_variant_release(device, pk_text_pointer(&memo->variants, i));
    pk_text_clear(&memo->variants);
    pk_text_clear(&memo->entries);
    memo->is_sparing = memo->hits < memo->hits_owed;
    memo->hits_owed = memo->hits;
    memset(memo->buckets, 0, sizeof memo->buckets);
}

static void add_text(pk_text *to, const pk_text *text) {
    if (text->length > 0)
        pk_text_add(to, text->data, text->length);
}

static void add_entry(pk_memo *memo, const pk_call_key *key) {
    const pk_draft *draft = &memo->draft;
    pk_text *entries = &memo->entries;
    uint32_t *bucket = bucket_of(memo, memo->draft_hash);
    const entry head = {.hash = memo->draft_hash,
                        .next = *bucket,
                        .key_length = (uint32_t)key->length,
                        .scratch_count = (uint32_t)draft->scratch_count,
                        .patch_count = (uint32_t)(draft->patches.length / sizeof(pk_patch)),
                        .step_bytes = draft->steps.stored.length};
    memo->hits_owed++;
    *bucket = (uint32_t)entries->length + 1;
    pk_text_add(entries, &head, sizeof head);
    pk_text_add(entries, key->words, sizeof *key->words * head.key_length);
    for (int i = 0; i < draft->scratch_count; i++)
        pk_text_add(entries, &draft->scratch[i]->capacity, sizeof(int64_t));
    add_text(entries, &draft->patches);
    add_text(entries, &draft->steps.stored);
}

pk_status pk_memo_keep(pk_memo *memo, const pk_call_key *key, pk_status status) {
    if (!is_watched(key))
        return status;
    pk_device *device = key->queue->device;
    pk_draft *draft = &memo->draft;
    key->queue->draft = NULL;
    bool is_kept = status == PK_OK && !draft->is_spoilt && draft->steps.stored.length <= MOST_ENTRY_BYTES;
    if (is_kept && memo->entries.length > MOST_BYTES)
        forget_all(memo, device);
    for (size_t i = 0; i < pk_text_pointer_count(&draft->variants); i++) {
        pk_variant *variant = pk_text_pointer(&draft->variants, i);
        is_kept = is_kept && pk_text_add_pointer(&memo->variants, variant);
        if (!is_kept)
            pk_variant_release(device, variant);
    }
    pk_text_clear(&draft->variants);
    if (is_kept)
        add_entry(memo, key);
    if (memo->entries.failed)
        forget_all(memo, device);
    return status;
}

void pk_memo_free(pk_memo *memo, pk_device *device) {
    if (!memo)
        return;
    forget_all(memo, device);
    pk_text_free(&memo->variants);
    pk_text_free(&memo->entries);
    pk_draft_free(&memo->draft);
    free(memo);
}

int64_t pk_memo_hits(const pk_memo *memo) {
    return memo ? memo->hits : 0;
}

size_t pk_memo_bytes(const pk_memo *memo) {
    return memo ? memo->entries.length : 0;
}
