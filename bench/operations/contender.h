/* What runs workloads: Polykern on one device, or a peer. main.c checks and times them all alike. */
#ifndef BENCH_OPERATIONS_CONTENDER_H
#define BENCH_OPERATIONS_CONTENDER_H

#include "bench/operations/workload.h"
#include "bench/timing.h"

/* Each function ends the program, with a message, if it fails. */
typedef struct contender {
    const char *name;
    void *state;
    /* Makes the operands, with NaN or all bits set in the output. NULL if the contender has no way to do this work. */
    void *(*prepare)(void *state, const workload *w);
    /* Makes `count` calls, rotating among the copies of x from number `first` on. Returns the device's seconds. */
    double (*time_calls)(void *job, int first, int count);
    /* Reads the output's element at this place in its memory, in the output's type. */
    void (*read)(void *job, int64_t place, void *element);
    /* Device memory that a call takes beyond the operands. */
    int64_t (*extra_bytes)(void *job);
    void (*finish)(void *job);
} contender;

contender open_polykern(const char *selector);
contender open_polykern_without_blas(const char *selector); /* for the compute-bound contractions alone */
contender open_polykern_reproducible(const char *selector);

/* Adds the peers that are present for this device, and returns their count. */
enum { MOST_PEERS = 4 };
int open_peers(contender *peers, const pk_device_info *device);

void read_element(pk_queue *queue, const pk_array *memory, int64_t place, void *element);

/* A new array with all memory_count() elements of input number `input`. */
pk_array *input_memory(pk_queue *queue, const workload *w, int input);

/* The most bytes a second that a device was seen to read, and to copy, counting both sides. */
traffic measure_ceilings(const char *selector, int64_t bytes);

#endif
