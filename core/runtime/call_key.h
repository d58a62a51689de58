/* A call's key: all that decides its steps, and whether it is refused. Two calls with equal keys differ only in where
 * their arrays are and in the values of their numbers, so the steps of one can be patched into those of the other.
 *
 * That asks three things of an operation. It may look at a view's offset only modulo PK_OFFSET_PERIOD. Of a buffer, it
 * may know only which others it meets, whether it is tangled, and its two ends modulo 16. And it may look at a caller's
 * number only as far as pk_number_class tells, and must pass it on as the pk_value that it was given. */
#ifndef PK_RUNTIME_CALL_KEY_H
#define PK_RUNTIME_CALL_KEY_H

#include "core/runtime/launch.h"

enum { PK_KEY_WORDS = 1024, PK_OFFSET_PERIOD = 128 /* elements, and so a whole cache line of any type */ };

typedef struct pk_call_key {
    pk_queue *queue;
    bool is_exact; /* or else the call is never remembered, and the rest means nothing */
    int count, length;
    pk_value values[PK_MAX_ARGUMENTS];
    int64_t shifts[PK_MAX_ARGUMENTS]; /* of each array: the bytes of its offset that the words leave out */
    uint64_t words[PK_KEY_WORDS];
} pk_call_key;

/* The queue is ready. `operation` is compared by address. */
void pk_key_begin(pk_call_key *key, pk_queue *queue, const char *operation);

static inline void pk_key_add_word(pk_call_key *key, uint64_t word) {
    if (key->length < PK_KEY_WORDS)
        key->words[key->length++] = word;
    else
        key->is_exact = false;
}

/* By its contents. It may be NULL. */
void pk_key_add_text(pk_call_key *key, const char *text);

/* None of these need have been checked. A number or a struct comes back marked, and the operation must be given that.
 */
void pk_key_add_array(pk_call_key *key, const pk_array *array);
void pk_key_add_value(pk_call_key *key, pk_value *value);

/* Returns the operands for the operation: marked copies in `room`, or those given. */
const pk_arg *pk_key_add_operands(pk_call_key *key, int count, const pk_arg *given, pk_arg room[PK_MAX_OPERANDS]);

/* Which of the key's values this number or struct is, or -1 if it is the operation's own. */
int pk_key_find_value(const pk_call_key *key, pk_value value);

#endif
