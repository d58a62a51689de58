#include "turns.h"

#include "signals.h"

static py_turn *line; /* the earliest first */
static int waiting;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_ended = PTHREAD_COND_INITIALIZER;
static uint64_t endings; /* changed with both the GIL and the lock */

static void forget_other_threads(void) {
    line = NULL;
    waiting = 0;
}

void py_add_turns(void) {
    pthread_atfork(NULL, NULL, forget_other_threads);
}

bool py_are_turns_taken(void) {
    return line != NULL;
}

/* Calls in one queue run in the order in which they get its lock. */
static bool conflict(const py_turn *a, const py_turn *b) {
    if (a->queue == b->queue)
        return false;
    for (const py_use *x = a->uses; x < a->uses + a->use_count; x++)
        for (const py_use *y = b->uses; y < b->uses + b->use_count; y++)
            if (x->storage == y->storage && (x->is_written || y->is_written))
                return true;
    for (int i = 0; i < a->partners.count; i++)
        for (int k = 0; k < b->partners.count; k++)
            if (a->partners.items[i] == b->partners.items[k])
                return true;
    return false;
}

/* A signal's handler may call from within another call, for which others may be waiting. And once Python is shutting
 * down, no other thread gets to end its turn. */
static bool must_wait(const py_turn *turn) {
    bool has_conflict = false;
    for (const py_turn *earlier = line; earlier != turn; earlier = earlier->next) {
        if (pthread_equal(earlier->thread, turn->thread))
            return false;
        has_conflict = has_conflict || conflict(earlier, turn);
    }
    return has_conflict && Py_IsInitialized();
}

static void wait_for_ending(uint64_t seen) {
    const struct timespec deadline = py_next_look_at_signals();
    pthread_mutex_lock(&lock);
    if (endings == seen)
        pthread_cond_timedwait(&has_ended, &lock, &deadline);
    pthread_mutex_unlock(&lock);
}

bool py_turn_take(py_turn *turn) {
    py_turn **end = &line;
    while (*end)
        end = &(*end)->next;
    turn->thread = pthread_self();
    *end = turn;
    while (must_wait(turn)) {
        const uint64_t seen = endings;
        waiting++;
        PY_WITHOUT_GIL(wait_for_ending(seen));
        waiting--;
        if (PyErr_CheckSignals() != 0)
            return false;
    }
    return true;
}

void py_turn_end(py_turn *turn) {
    if (!turn)
        return;
    py_turn **link = &line;
    while (*link && *link != turn)
        link = &(*link)->next;
    if (*link)
        *link = turn->next;
    PyMem_Free(turn);
    if (!waiting)
        return;
    pthread_mutex_lock(&lock);
    endings++;
    pthread_cond_broadcast(&has_ended);
    pthread_mutex_unlock(&lock);
}
