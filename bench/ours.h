/* Running the workloads through Polykern, on one device. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include "bench/workload.h"

typedef struct ours {
    pk_queue *queue;
    pk_device_info device;
    const data *data;
    pk_array *block, *second, *target;
} ours;

void ours_open(ours *o, const char *selector, const data *d);
void ours_close(ours *o);

/* Checks the result, and returns the seconds for one call. */
double ours_run(ours *o, const workload *w, int64_t *extra_bytes);

/* Bytes a second, read plus written, of the vendor's own copy. */
double ours_copy_rate(ours *o);

#endif
