/* The module with CUB's calls, which lies in peers/ beside the running program if nvcc has built it. */
#ifndef BENCH_PEERS_CUB_MODULE_H
#define BENCH_PEERS_CUB_MODULE_H

#include "bench/peers/cub_calls.h"

bool load_cub(void);

/* A failure ends the program. */
void run_cub(cub_request *request);

#endif
