/* Watching what the library asks of the backend of the device under test. */
#ifndef TESTS_SPY_H
#define TESTS_SPY_H

#include <stdatomic.h>

#include "tests/support/harness.h"

typedef struct spied {
    atomic_int allocations, frees, builds, waits, follows, launches, graph_launches;
    /* While this is set, every exposed stream says that it is being captured, and launches do nothing. */
    uint64_t pretended_capture;
    atomic_bool *graph_is_over; /* where the library wants to hear that the pretended graph is gone */
    atomic_bool holds_events;   /* while this is set, no event is done until it is waited for */
} spied;

extern spied spy;

/* Zeroes all of the above. Watching lasts for the rest of the suite. */
void start_spying(void);

#endif
