/* What the peers on a device share. Polykern holds their operands and their stream, so they get the same data and the
 * same clock as it does. */
#ifndef BENCH_PEERS_JOB_H
#define BENCH_PEERS_JOB_H

#include <polykern/native.h>

#include "bench/operations/contender.h"

enum { MOST_EXTRAS = 3 };

/* An address, or a cl_mem and the elements before the operand's block. */
typedef struct place {
    void *memory;
    size_t offset;
} place;

/* A peer's own job starts with this. */
typedef struct job {
    pk_queue *queue;
    const workload *workload;
    void (*call)(struct job *j, place x);
    void *stream;
    place *x, y, z;
    int copies, array_count;
    pk_array **arrays; /* z's comes first */
    int64_t extra_bytes;
    double cliff_seconds, last_seconds;
} job;

/* A contender whose state is a new queue, and whose `prepare` gives what job_create made. */
contender device_peer(const char *name, const char *selector, void *(*prepare)(void *queue, const workload *w));

/* Makes the operands, in a zeroed struct of `size` bytes. */
void *job_create(size_t size, pk_queue *queue, const workload *w, void (*call)(job *j, place x));

/* Up to MOST_EXTRAS pieces of memory that last as long as the job, and count as extra. `data` may be NULL. */
void *job_extra(job *j, size_t bytes, const void *data);

void job_clear_output(job *j);

/* The seconds for one call, roughly, for choosing between ways to make it. */
double job_try(job *j);

#endif
