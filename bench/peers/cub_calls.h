/* CUB is C++ templates, so nvcc builds its calls into a module of their own, which cub_module.h loads. */
#ifndef BENCH_PEERS_CUB_CALLS_H
#define BENCH_PEERS_CUB_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum cub_routine {
    CUB_AXPY,
    CUB_SUM,
    CUB_ARGMAX,
    CUB_DISTANCE, /* of a multiple of four elements, aligned to 16 bytes */
    CUB_SEGMENT_SUMS,
    CUB_SCAN,
    CUB_SELECT, /* the positions of the positive elements, as ints */
    CUB_SORT,
    CUB_SEGMENT_SORTS
} cub_routine;

typedef struct cub_request {
    cub_routine routine;
    int ordinal;
    void *stream;
    bool is_double; /* only for a scan, and a sort with no values */
    const void *x, *y;
    void *z;
    const int *values;       /* that go with the keys, or NULL */
    int *moved;              /* where those go, or a selection's count */
    int64_t count, segments; /* elements in all, and the equal parts that they form */
    float *largest;          /* where an argmax puts the value */
    void *scratch;           /* with NULL, the call only sets `scratch_bytes` */
    size_t scratch_bytes;
} cub_request;

/* The module's "call_cub". It returns a cudaError_t. */
typedef int cub_function(cub_request *request);

#endif
