/* cuBLAS as a peer, where the benchmark was built with a CUDA toolkit. */
#ifndef BENCH_CUBLAS_PEER_H
#define BENCH_CUBLAS_PEER_H

#include "bench/workload.h"

void cublas_open(int ordinal, const data *d);

/* Checks the result, and returns the seconds for one call; 0 where cuBLAS has nothing for the workload. A view is
 * first gathered into a dense matrix, by one hand-written kernel. */
double cublas_run(const workload *w);

/* Bytes a second of a hand-written kernel that only reads: the best of several launch sizes. */
double cublas_read_rate(void);

#endif
