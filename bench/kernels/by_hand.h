/* Running by_hand.cu. */
#ifndef BENCH_KERNELS_BY_HAND_H
#define BENCH_KERNELS_BY_HAND_H

#include "bench/kernels/cases.h"

void by_hand_open(int ordinal, const float *a, const float *b, int64_t floats);

/* Checks the result, and returns the seconds for one launch in the groups that `launch` has. */
double by_hand_run(const kernel_case *c, const pk_launch_info *launch, void *host_out);

#endif
