/* Work for the host whose size can be chosen. */
#ifndef BENCH_GROWTH_H
#define BENCH_GROWTH_H

#include "bench/timing.h"

typedef struct growth_case {
    const char *name;
    int size; /* the smaller of the two */
    /* Makes the input, and gives the seconds that the library takes over it. */
    double (*seconds)(const struct growth_case *self, pk_queue *queue, int size);
    /* For a source: each text between two others is repeated, with # for its number, and @ for the number before. */
    const char *texts[7];
    bool is_checked;
} growth_case;

extern const growth_case source_cases[], other_cases[];
extern const int source_case_count, other_case_count;

#endif
