/* Memory and failure for one run of the front end. Everything is allocated from an arena and freed at once, so
 * the first error can leave from any depth with one jump. */
#ifndef PK_LANG_ARENA_H
#define PK_LANG_ARENA_H

#include <setjmp.h>

#include "core/lang/lang.h"
#include "core/lang/place.h"

/* A call whose helper is being checked. */
typedef struct pk_caller {
    pk_place place;
    const char *name;
    bool is_named; /* in messages, which it is unless the library made the call for a formula */
    const struct pk_caller *outer;
} pk_caller;

typedef struct pk_arena {
    struct pk_arena_block *blocks;
    size_t used, capacity; /* of the newest block */
    size_t total;
    jmp_buf escape;
    pk_status status;
    const pk_caller *callers; /* the innermost first */
} pk_arena;

/* Calls `work`, and returns PK_OK or the status with which it gave up. */
pk_status pk_arena_run(pk_arena *arena, void (*work)(void *state), void *state);
void pk_arena_free(pk_arena *arena);

/* Zeroed. */
void *pk_arena_allocate(pk_arena *arena, size_t bytes) __attribute__((returns_nonnull));
#define PK_NEW(arena, type) ((type *)pk_arena_allocate((arena), sizeof(type)))
#define PK_NEW_ARRAY(arena, type, count) ((type *)pk_arena_allocate((arena), sizeof(type) * (size_t)(count)))

const char *pk_arena_print(pk_arena *arena, const char *format, ...) PK_PRINTF(2, 3);

/* Gives up with the message that is already set. */
_Noreturn void pk_give_up(pk_arena *arena, pk_status status);

/* Gives up with "file:line:column: error: ...", the source line, and a caret, then the calls that led there.
 * A mistake that shows inside the language's own helpers is placed at the program's call. */
_Noreturn void pk_fail_at(pk_arena *arena, pk_status status, pk_place place, const char *format, ...) PK_PRINTF(4, 5);
#define pk_error_at(arena, place, ...) pk_fail_at((arena), PK_ERROR_SOURCE, (place), __VA_ARGS__)

#endif
