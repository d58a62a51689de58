/* What the peers on CUDA share. Any failure ends the program. */
#ifndef BENCH_CUDA_SUPPORT_H
#define BENCH_CUDA_SUPPORT_H

#include <cuda_runtime_api.h>

#define CHECK(call) check_cuda((int)(call), #call)
void check_cuda(int result, const char *call);

/* A copy of host memory; or, for NULL, bytes that are all NaN. */
void *on_device(const void *host, size_t bytes);

cudaLibrary_t compile_cuda(int ordinal, const char *source);

/* The device's seconds for calls number `first` to `first + count - 1`, behind one more that hides the first launch. */
double time_cuda(void (*call)(int number), int first, int count);

#endif
