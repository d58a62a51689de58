/* Reading Matrix Market files of every kind into dense host memory. docs/command.md says what is accepted. */
#ifndef TOOLS_MATRIX_MARKET_H
#define TOOLS_MATRIX_MARKET_H

#include "tools/lines.h"

typedef struct dense_matrix {
    int64_t rows, columns;
    bool is_complex;
    double *values; /* row-major, with two for each complex element; the caller frees it */
} dense_matrix;

/* On failure, returns false and writes "path:line: cause" into `message`, of LINES_MESSAGE_BYTES. A matrix that
 * would need more than `most_bytes` is refused at its size line. */
bool matrix_read(dense_matrix *matrix, const char *path, int64_t most_bytes, char *message);

/* One column: from a Matrix Market file with one row or column, or a plain file with a value (or `re im`) on each line.
 */
bool vector_read(dense_matrix *vector, const char *path, int64_t most_bytes, char *message);

#endif
