/* The linker sends the library's calls of these functions here. */
#include <errno.h>
#include <execinfo.h>
#include <string.h>

#include "core/base/table.h"
#include "tests/support/faults.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes), *__wrap_calloc(size_t count, size_t bytes);
void *__real_realloc(void *block, size_t bytes), *__wrap_realloc(void *block, size_t bytes);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);
void __real_free(void *block), __wrap_free(void *block);

enum { CALLERS = 7, MOST_LIVE = 1 << 16 };

_Thread_local fault_plan allocation_faults, backend_faults;
static _Thread_local int live_count;
static void *live[MOST_LIVE], *victims_callers[CALLERS];

void show_victim(void) {
    backtrace_symbols_fd(victims_callers, CALLERS, 2);
}

bool strikes(fault_plan *plan) {
    if (!plan->is_armed)
        return false;
    const int64_t number = plan->chances++;
    if (plan->places && number < plan->room) {
        void *callers[CALLERS];
        plan->places[number] = pk_hash(callers, sizeof *callers * (size_t)backtrace(callers, CALLERS));
    }
    if (number == plan->victim)
        backtrace(victims_callers, CALLERS);
    const bool fails = number == plan->victim || (plan->is_lasting && plan->victim >= 0 && number > plan->victim);
    plan->has_struck |= fails;
    return fails;
}

int64_t live_blocks(void) {
    return live_count;
}

void forget_live_blocks(void) {
    live_count = 0;
}

static void *note(void *block) {
    if (block && allocation_faults.is_armed && live_count < MOST_LIVE)
        live[live_count++] = block;
    return block;
}

static bool forget(const void *block) {
    for (int i = live_count - 1; block && i >= 0; i--) {
        if (live[i] == block) {
            live[i] = live[--live_count];
            return true;
        }
    }
    return false;
}

static void *refuse(void) {
    errno = ENOMEM;
    return NULL;
}

void *__wrap_malloc(size_t bytes) {
    return strikes(&allocation_faults) ? refuse() : note(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t bytes) {
    return strikes(&allocation_faults) ? refuse() : note(__real_calloc(count, bytes));
}

char *__wrap_strdup(const char *text) {
    return strikes(&allocation_faults) ? refuse() : note(__real_strdup(text));
}

void *__wrap_realloc(void *block, size_t bytes) {
    if (strikes(&allocation_faults))
        return refuse();
    const bool is_followed = forget(block) || !block;
    void *moved = __real_realloc(block, bytes);
    return is_followed ? note(moved) : moved;
}

void __wrap_free(void *block) {
    forget(block);
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
