/* An empty kernel of one group with no arguments, launched through the vendor's library and nothing else. */
#ifndef BENCH_EMBEDDING_BARE_LAUNCH_H
#define BENCH_EMBEDDING_BARE_LAUNCH_H

#include "bench/timing.h"

typedef struct bare_launch {
    pk_queue *queue; /* only for its stream */
    void *library, *stream, *context, *kernel;
    double (*timer)(void *state, int first, int count); /* NULL for a backend that is not known here */
} bare_launch;

bare_launch load_bare_launch(const char *backend);

#endif
