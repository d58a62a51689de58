/* What all the benchmarks share. Any failure ends the program. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <polykern/polykern.h>

/* Ends the program, with the library's message, unless the status is PK_OK. */
void must(pk_status status);

/* The host's clock, in seconds. */
double now(void);

/* Sorts them too. */
double median_of(double *times, size_t count);

/* The median seconds for one call. `time_calls` makes `count` calls from number `first` on, and times them all. */
double median_seconds(double (*time_calls)(void *state, int first, int count), void *state);

/* The device's seconds for `count` calls on a queue, behind one more that hides the first launch. */
double time_on_queue(pk_queue *queue, pk_status (*call)(void *state, int number), void *state, int first, int count);

/* Zeroed. */
void *allocate(size_t bytes);

#endif
