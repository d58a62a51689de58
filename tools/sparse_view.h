/* Rows and columns picked from a sparse matrix on the host, in the compressed rows that pk_sparse_wrap takes. */
#ifndef TOOLS_SPARSE_VIEW_H
#define TOOLS_SPARSE_VIEW_H

#include <polykern/sparse.h>
#include <polykern/view.h>

#include "tools/matrix_market.h"

typedef struct sparse_view {
    int64_t rows, columns;
    bool is_complex;
    int64_t *row_starts, *column_indices; /* from 0; no row has a column twice */
    double *values;                       /* two for each complex entry */
} sparse_view;

/* Takes matrix[rows, columns], and then transposes it if asked. Each index is a range, or a 0-based list of PK_I64,
 * that lies within its axis. Returns false if the host has no memory for the view, which must be freed either way. */
bool sparse_view_take(sparse_view *view, const host_matrix *matrix, pk_index rows, pk_index columns,
                      bool is_transposed);

pk_status sparse_view_upload(pk_sparse **matrix, pk_queue *queue, const sparse_view *view);

void sparse_view_free(sparse_view *view);

#endif
