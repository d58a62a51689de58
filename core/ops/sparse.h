/* Sparse matrices. Nothing in one changes but its values. */
#ifndef PK_OPS_SPARSE_H
#define PK_OPS_SPARSE_H

#include <polykern/sparse.h>

#include "core/runtime/call_key.h"

typedef enum pk_sparse_part {
    PK_ROW_STARTS,
    PK_COLUMN_INDICES,
    PK_VALUES,
    PK_ORDER, /* may be NULL */
    PK_TILES,
    PK_LONG_ROWS,
    PK_SPARSE_PARTS
} pk_sparse_part;

typedef struct pk_sparse_sizes {
    int64_t rows, columns, base;
} pk_sparse_sizes;

struct pk_sparse {
    atomic_int references;
    uint64_t number; /* never reused */
    pk_sparse_sizes sizes;
    int64_t piece_count;
    pk_array *parts[PK_SPARSE_PARTS];
};

/* Starts a call that makes a matrix: clears its handle, and checks the queue. */
pk_status pk_sparse_begin(pk_sparse **matrix, const pk_queue *queue);

/* Ends that call, as pk_queue_finish does. If only that fails, the matrix is released. */
pk_status pk_sparse_end(pk_sparse **matrix, pk_queue *queue, const char *function, pk_status status);

/* Fails if it is NULL, or is not on the queue's device. */
pk_status pk_sparse_check(const pk_queue *queue, const char *name, const pk_sparse *matrix);

/* It may be NULL. */
void pk_key_add_sparse(pk_call_key *key, const pk_sparse *matrix);

pk_status pk_sparse_read_sizes(pk_sparse_sizes *sizes, int64_t rows, int64_t columns, const pk_sparse_params *params);

/* Checks the values, and that there are as many indices, each of them within `extent`. That waits. */
pk_status pk_sparse_check_values(const pk_queue *queue, const pk_array *values);
pk_status pk_sparse_check_indices(pk_queue *queue, const char *name, const pk_array *indices, const pk_array *values,
                                  int64_t extent, int64_t base);

/* Makes a matrix that retains the buffers of the parts up to PK_ORDER. It checks the row starts, and waits. */
pk_status pk_sparse_assemble(pk_sparse **matrix, pk_queue *queue, pk_sparse_sizes sizes, const pk_array *const *parts);

/* Makes a matrix like another, with other values and another order. */
pk_status pk_sparse_with_values(pk_sparse **made, const pk_sparse *matrix, const pk_array *values,
                                const pk_array *order);

/* An array with one axis that is no scratch. The caller releases its buffer. */
pk_status pk_sparse_allocate(pk_array *array, pk_queue *queue, pk_dtype type, int64_t count);

/* The narrower of i32 and i64 that holds this. */
static inline pk_dtype pk_index_type_for(int64_t largest) {
    return largest <= INT32_MAX ? PK_I32 : PK_I64;
}

#endif
