/* Each of these fills in its contender and returns true, if its library is present and serves the device. */
#ifndef BENCH_PEERS_PEERS_H
#define BENCH_PEERS_PEERS_H

#include "bench/operations/contender.h"

bool open_cublas(contender *peer, const pk_device_info *device);
bool open_cub(contender *peer, const pk_device_info *device);
bool open_clblast(contender *peer, const pk_device_info *device);
bool open_openblas(contender *peer, const pk_device_info *device);

/* Sets a pointer to a function from a library that dlopen gave, and says whether it is there. */
bool find_function(void *library, const char *name, void *pointer);

/* The number in a selector such as "cuda:1". */
int ordinal_of(const pk_device_info *device);

#endif
