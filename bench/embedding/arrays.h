/* The queue and the operands of this benchmark. */
#ifndef BENCH_EMBEDDING_ARRAYS_H
#define BENCH_EMBEDDING_ARRAYS_H

#include "bench/timing.h"

extern pk_queue *q;

/* Small whole numbers, so that every order of summing gives the same. The arrays last until the program ends. */
pk_array *numbers(int rank, int64_t n);
pk_array *view(const pk_array *array, int count, const pk_index *indices);

#endif
