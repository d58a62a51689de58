/* Reading Matrix Market files of every kind into host memory. docs/command.md says what is accepted. */
#ifndef TOOLS_MATRIX_MARKET_H
#define TOOLS_MATRIX_MARKET_H

#include "tools/entries.h"
#include "tools/lines.h"

/* Fixed, so that how a file is held does not depend on the device; and small enough to allocate on a header's word. */
enum { MOST_DENSE_BYTES = 128 << 20 };

typedef struct host_matrix {
    int64_t rows, columns;
    bool is_complex, is_sparse;
    double *values;     /* if dense: row-major, with two for each complex element */
    entry_list entries; /* if sparse: of both triangles, in row-major order, and one for each element at most */
} host_matrix;

/* A coordinate file that would take more than MOST_DENSE_BYTES is held sparsely. A size that would need more than
 * `most_bytes` in one array, or more memory than the host has, is refused at its line. On failure, returns false and
 * writes "path:line: cause" into `message`, of LINES_MESSAGE_BYTES. */
bool matrix_read(host_matrix *matrix, const char *path, int64_t most_bytes, char *message);

/* The same, but never sparsely. */
bool matrix_read_dense(host_matrix *matrix, const char *path, int64_t most_bytes, char *message);

/* One dense column: from a Matrix Market file with one row or column, or a plain file with a value (or `re im`) on
 * each line. */
bool vector_read(host_matrix *vector, const char *path, int64_t most_bytes, char *message);

void matrix_free(host_matrix *matrix);

#endif
