#include "bench/timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 11, CALLS = 16, MOST_WARM_BATCHES = 64 };

/* A call this long needs no company to be timed well, and a batch of them would try the reader's patience. */
static const double long_call_seconds = 2e-3, warm_seconds = 10e-3;

void must(pk_status status) {
    if (status != PK_OK) {
        fprintf(stderr, "%s\n", pk_last_error());
        exit(1);
    }
}

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory) {
        fputs("out of host memory\n", stderr);
        exit(1);
    }
    return memory;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

double median_seconds(double (*time_calls)(void *state, int first, int count), void *state) {
    double times[BATCHES];
    time_calls(state, 0, 1);
    const int calls = time_calls(state, 1, 2) > 2 * long_call_seconds ? 1 : CALLS;
    /* A driver may still be wiping the memory that the last workload gave back. */
    double warm = 0;
    for (int i = 0; i < MOST_WARM_BATCHES && warm < warm_seconds; i++)
        warm += time_calls(state, 3, calls);
    for (int i = 0; i < BATCHES; i++)
        times[i] = time_calls(state, 3 + (i + 1) * calls, calls) / calls;
    return median_of(times, BATCHES);
}

double time_on_queue(pk_queue *queue, pk_status (*call)(void *state, int number), void *state, int first, int count) {
    pk_event *start, *end;
    double seconds;
    must(call(state, first + count - 1));
    must(pk_event_record(&start, queue));
    for (int i = 0; i < count; i++)
        must(call(state, first + i));
    must(pk_event_record(&end, queue));
    must(pk_event_elapsed(start, end, &seconds));
    pk_event_release(start);
    pk_event_release(end);
    return seconds;
}
