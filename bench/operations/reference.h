/* The inputs' values, and what some of the outputs must be, worked out on the host in f64. */
#ifndef BENCH_OPERATIONS_REFERENCE_H
#define BENCH_OPERATIONS_REFERENCE_H

#include "bench/operations/contender.h"

enum { MOST_SPOTS = 256 };

typedef struct reference {
    int count;
    struct spot {
        int64_t place; /* in the output's memory */
        double _Complex value;
        double magnitude; /* the sum of the terms' sizes, which rounding errors grow with */
    } spots[MOST_SPOTS];
} reference;

void reference_make(reference *r, const workload *w);

/* Whether the job's output is the expected one. If not, it says so on stderr. */
bool reference_check(const reference *r, const workload *w, const contender *c, void *job);

#endif
