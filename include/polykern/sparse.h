/* Sparse matrices in compressed rows (CSR), and their product with a vector. docs/sparse.md has the full rules.
 *
 * Threads: a matrix may be shared, like an array. Making one waits for the queue, unless it says otherwise here. */
#ifndef POLYKERN_SPARSE_H
#define POLYKERN_SPARSE_H

#include "matvec.h"

typedef struct pk_sparse pk_sparse;

typedef struct pk_sparse_params {
    size_t size;
    int64_t base; /* 0, or 1 if row starts and indices count from 1 */
} pk_sparse_params;

/* Checks the structure, and retains three views of one axis with no copy. Row i has the entries from row_starts[i] up
 * to row_starts[i + 1], in any order, and a repeated column counts each time. The two integer arrays must not change
 * while the matrix lasts. The values may, and each product reads them when it runs. */
PK_API pk_status pk_sparse_wrap(pk_sparse **matrix, pk_queue *queue, int64_t rows, int64_t columns,
                                const pk_array *row_starts, const pk_array *column_indices, const pk_array *values,
                                const pk_sparse_params *params);

/* Builds a matrix of its own from triplets in any order. Those for one element add up. */
PK_API pk_status pk_sparse_create(pk_sparse **matrix, pk_queue *queue, int64_t rows, int64_t columns,
                                  const pk_array *row_indices, const pk_array *column_indices, const pk_array *values,
                                  const pk_sparse_params *params);

/* Both share the values. A transpose sorts an index of its own, so keep it; a conjugate neither works nor waits. */
PK_API pk_status pk_sparse_transpose(pk_sparse **view, pk_queue *queue, const pk_sparse *matrix);
PK_API pk_status pk_sparse_conj(pk_sparse **view, pk_queue *queue, const pk_sparse *matrix);

/* The same matrix with values of its own, in the order of its rows. That makes a transpose as fast as any matrix. */
PK_API pk_status pk_sparse_copy(pk_sparse **copy, pk_queue *queue, const pk_sparse *matrix);

PK_API pk_sparse *pk_sparse_retain(pk_sparse *matrix);
PK_API void pk_sparse_release(pk_sparse *matrix);

/* The arrays last as long as the matrix does, unless you retain them. */
typedef struct pk_sparse_info {
    size_t size;
    int64_t rows, columns, base;
    const pk_array *row_starts, *column_indices;
    pk_array *values;
    const pk_array *order; /* NULL, or for a transpose: entry k has values[order[k]], counting from 0 */
} pk_sparse_info;

PK_API pk_status pk_sparse_query(const pk_sparse *matrix, pk_sparse_info *info);

/* y = alpha * A x + beta * y, as in pk_matvec. Leading axes of y are a batch, over which x broadcasts. The structure
 * must be PK_GENERAL. */
PK_API pk_status pk_sparse_matvec(pk_queue *queue, pk_array *y, const pk_sparse *A, const pk_array *x,
                                  const pk_matvec_params *params);

#endif
