#include "core/lang/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 32 << 10,
    /* Far above what the largest allowed source needs; generics can multiply a small one without end. */
    MAX_MEBIBYTES = 2048,
    MOST_NOTES = 3
};

typedef struct pk_arena_block {
    struct pk_arena_block *next;
    _Alignas(16) char bytes[];
} block;

pk_status pk_arena_run(pk_arena *arena, void (*work)(void *state), void *state) {
    arena->status = PK_OK;
    arena->callers = NULL;
    if (setjmp(arena->escape) == 0)
        work(state);
    return arena->status;
}

void pk_arena_free(pk_arena *arena) {
    for (block *b = arena->blocks, *next; b; b = next) {
        next = b->next;
        free(b);
    }
    arena->blocks = NULL;
}

void pk_give_up(pk_arena *arena, pk_status status) {
    arena->status = status;
    longjmp(arena->escape, 1);
}

void *pk_arena_allocate(pk_arena *arena, size_t bytes) {
    bytes = (bytes + 15) / 16 * 16;
    if (!arena->blocks || bytes > arena->capacity - arena->used) {
        const size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        arena->total += capacity;
        if (arena->total >> 20 > MAX_MEBIBYTES)
            pk_give_up(arena, pk_fail(PK_ERROR_LIMIT, "the kernel needs over %d MiB to compile", MAX_MEBIBYTES));
        block *fresh = calloc(1, sizeof *fresh + capacity);
        if (!fresh)
            pk_give_up(arena, pk_out_of_memory());
        fresh->next = arena->blocks;
        arena->blocks = fresh;
        arena->used = 0;
        arena->capacity = capacity;
    }
    arena->used += bytes;
    return arena->blocks->bytes + arena->used - bytes;
}

const char *pk_arena_print(pk_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = pk_arena_allocate(arena, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void pk_fail_at(pk_arena *arena, pk_status status, pk_place place, const char *format, ...) {
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    const pk_caller *caller = arena->callers;
    for (; caller && pk_is_library_place(place); caller = caller->outer)
        place = caller->place;
    const pk_place_text shown = pk_place_show(place);
    pk_set_error("%s: error: %s\n%s", shown.where, message, shown.excerpt);
    for (int notes = 0; caller && notes < MOST_NOTES; caller = caller->outer) {
        if (pk_is_library_place(caller->place) || !caller->is_named)
            continue;
        pk_set_error("%s\n%s: note: in this call of '%s'", pk_last_error(), pk_place_show(caller->place).where,
                     caller->name);
        notes++;
    }
    pk_give_up(arena, status);
}
