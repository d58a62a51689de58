#include "tools/matrix_market.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Up to here, a double tells whole numbers apart. */
#define MAX_WHOLE (INT64_C(1) << 53)

typedef enum symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } symmetry;

typedef struct reader {
    lines in;
    dense_matrix *matrix;
    int64_t most_bytes;
    bool is_coordinate;
    int value_count; /* on each entry's line: 0 for a pattern, 2 for complex */
    symmetry symmetry;
    int64_t entry_count;
    unsigned char *is_listed; /* a bit for each element, where entries are mirrored */
} reader;

static bool choose(const lines *in, int field, const char *what, const char *const *words, int *choice) {
    char known[128] = "";
    for (*choice = 0; words[*choice]; ++*choice) {
        if (strcasecmp(in->fields[field], words[*choice]) == 0)
            return true;
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *choice ? ", " : "", words[*choice]);
    }
    return lines_fail(in, "the %s is '%.40s', but must be one of: %s", what, in->fields[field], known);
}

static bool is_banner(const lines *in) {
    return in->field_count > 0 && strcasecmp(in->fields[0], "MatrixMarket") == 0;
}

static bool read_banner(reader *r) {
    const lines *in = &r->in;
    if (!is_banner(in) || in->field_count != 5)
        return lines_fail(in, "%s a line like '%%%%MatrixMarket matrix coordinate real general'",
                          in->field_count ? "expected" : "the file is empty, but must start with");
    int object, format, field, kind;
    if (!choose(in, 1, "object", (const char *[]){"matrix", NULL}, &object) ||
        !choose(in, 2, "format", (const char *[]){"array", "coordinate", NULL}, &format) ||
        !choose(in, 3, "field",
                (const char *[]){"pattern", "complex", "real", "double", "integer", "unsigned-integer", NULL},
                &field) ||
        !choose(in, 4, "symmetry", (const char *[]){"general", "symmetric", "skew-symmetric", "hermitian", NULL},
                &kind))
        return false;
    r->is_coordinate = format == 1;
    r->value_count = field == 0 ? 0 : field == 1 ? 2 : 1;
    r->symmetry = (symmetry)kind;
    r->matrix->is_complex = r->value_count == 2;
    return r->is_coordinate || r->value_count > 0 || lines_fail(in, "a pattern must be in coordinate format");
}

static bool allocate(reader *r) {
    dense_matrix *m = r->matrix;
    /* An empty side still needs the other's vector. */
    const double bytes =
        (m->is_complex ? 16.0 : 8.0) * (double)(m->rows ? m->rows : 1) * (double)(m->columns ? m->columns : 1);
    if (bytes > (double)r->most_bytes)
        return lines_fail(&r->in,
                          "a %" PRId64 " x %" PRId64
                          " matrix needs %.3g GiB when dense, but the device allows %.3g GiB in one array",
                          m->rows, m->columns, bytes * 0x1p-30, (double)r->most_bytes * 0x1p-30);
    m->values = calloc((size_t)bytes, 1);
    r->is_listed = calloc((size_t)bytes / 64 + 1, 1);
    return (m->values && r->is_listed) || lines_fail(&r->in, "the host has no memory for %.3g GiB", bytes * 0x1p-30);
}

static bool read_size(reader *r) {
    lines *in = &r->in;
    dense_matrix *m = r->matrix;
    if (!lines_next(in))
        return false;
    if (in->field_count != 2 + r->is_coordinate)
        return lines_fail(in, "expected the numbers of rows%s, but %s",
                          r->is_coordinate ? ", columns and entries" : " and columns",
                          in->field_count ? "this line has another count of fields" : "the file ends");
    if (!lines_whole(in, 0, "number of rows", 0, MAX_WHOLE, &m->rows) ||
        !lines_whole(in, 1, "number of columns", 0, MAX_WHOLE, &m->columns) ||
        (r->is_coordinate && !lines_whole(in, 2, "number of entries", 0, MAX_WHOLE, &r->entry_count)))
        return false;
    if (r->symmetry != GENERAL && m->rows != m->columns)
        return lines_fail(in, "the matrix is %" PRId64 " x %" PRId64 ", but its symmetry needs a square one", m->rows,
                          m->columns);
    if (!allocate(r))
        return false;
    if (!r->is_coordinate)
        r->entry_count = r->symmetry == GENERAL ? m->rows * m->columns
                                                : m->rows * (m->rows + (r->symmetry == SKEW_SYMMETRIC ? -1 : 1)) / 2;
    return true;
}

static void add(dense_matrix *m, int64_t row, int64_t column, double real, double imag) {
    double *element = m->values + (row * m->columns + column) * (1 + m->is_complex);
    element[0] += real;
    if (m->is_complex)
        element[1] += imag;
}

/* Entries that repeat add up. A mirrored one may be in either triangle, but not in both: that could mean a sum, or
 * a whole matrix under the wrong banner. */
static bool store(reader *r, int64_t row, int64_t column, const double value[2]) {
    add(r->matrix, row, column, value[0], value[1]);
    if (r->symmetry == SKEW_SYMMETRIC && row == column && (value[0] != 0 || value[1] != 0))
        return lines_fail(&r->in, "a skew-symmetric matrix has only zeros on its diagonal");
    if (r->symmetry == GENERAL || row == column)
        return true;
    const int64_t own = row * r->matrix->columns + column, mirror = column * r->matrix->columns + row;
    if (r->is_listed[mirror / 8] >> mirror % 8 & 1)
        return lines_fail(&r->in,
                          "both (%" PRId64 ", %" PRId64 ") and its mirror image are listed; list one triangle, or "
                          "make the banner say 'general'",
                          row + 1, column + 1);
    r->is_listed[own / 8] |= 1 << own % 8;
    add(r->matrix, column, row, r->symmetry == SKEW_SYMMETRIC ? -value[0] : value[0],
        r->symmetry == SYMMETRIC ? value[1] : -value[1]);
    return true;
}

static bool read_values(const lines *in, int first, int count, double value[2]) {
    value[0] = 1;
    value[1] = 0;
    return (count < 1 || lines_real(in, first, &value[0])) && (count < 2 || lines_real(in, first + 1, &value[1]));
}

/* `row` and `column` come in as the next place of an array, which is listed by columns. */
static bool read_entry(reader *r, int64_t row, int64_t column) {
    static const char *const contents[2][3] = {
        {"", "one value", "a real and an imaginary part"},
        {"a row and a column", "a row, a column and a value", "a row, a column, and a real and an imaginary part"}};
    const lines *in = &r->in;
    const int first = r->is_coordinate ? 2 : 0;
    double value[2];
    if (in->field_count != first + r->value_count)
        return lines_fail(in, "expected %s, but this line has %d field%s", contents[r->is_coordinate][r->value_count],
                          in->field_count, in->field_count == 1 ? "" : "s");
    if (r->is_coordinate && (!lines_whole(in, 0, "row", 1, r->matrix->rows, &row) ||
                             !lines_whole(in, 1, "column", 1, r->matrix->columns, &column)))
        return false;
    return read_values(in, first, r->value_count, value) &&
           store(r, row - r->is_coordinate, column - r->is_coordinate, value);
}

static bool read_matrix(reader *r) {
    if (!read_banner(r) || !read_size(r))
        return false;
    const int64_t below = r->symmetry == SKEW_SYMMETRIC;
    for (int64_t entry = 0, row = below, column = 0; lines_next(&r->in); entry++) {
        if (r->in.field_count == 0)
            return entry == r->entry_count ||
                   lines_fail(&r->in, "the file ends after %" PRId64 " of its %" PRId64 " entries", entry,
                              r->entry_count);
        if (entry == r->entry_count)
            return lines_fail(&r->in, "the size line promises %" PRId64 " entries, but here is another", entry);
        if (!read_entry(r, row, column))
            return false;
        if (++row == r->matrix->rows) {
            column++;
            row = r->symmetry == GENERAL ? 0 : column + below;
        }
    }
    return false;
}

static bool read_plain_vector(reader *r) {
    lines *in = &r->in;
    dense_matrix *m = r->matrix;
    const int width = in->field_count == 2 ? 2 : 1;
    m->is_complex = width == 2;
    m->columns = 1;
    for (int64_t capacity = 0; in->field_count > 0; m->rows++) {
        double value[2];
        if (in->field_count != width)
            return lines_fail(in, "expected %s on each line, but this has %d",
                              width == 2 ? "two numbers" : "one number", in->field_count);
        if (m->rows == capacity) {
            capacity = 2 * capacity + 64;
            double *values = m->rows < r->most_bytes / 8 ? realloc(m->values, sizeof value * (size_t)capacity) : NULL;
            if (!values)
                return lines_fail(in, "there is no memory for so long a vector");
            m->values = values;
        }
        if (!read_values(in, 0, width, value) || !lines_next(in))
            return false;
        memcpy(m->values + m->rows * width, value, sizeof value[0] * (size_t)width);
    }
    return true;
}

static bool read_vector(reader *r) {
    dense_matrix *m = r->matrix;
    if (!is_banner(&r->in))
        return read_plain_vector(r);
    if (!read_matrix(r))
        return false;
    if (m->rows != 1 && m->columns != 1)
        return lines_fail(&r->in, "this is a %" PRId64 " x %" PRId64 " matrix, but a vector has one row or one column",
                          m->rows, m->columns);
    m->rows *= m->columns;
    m->columns = 1;
    return true;
}

static bool read_file(dense_matrix *matrix, const char *path, int64_t most_bytes, char *message,
                      bool (*read_contents)(reader *)) {
    *matrix = (dense_matrix){0};
    reader r = {.matrix = matrix, .most_bytes = most_bytes};
    if (!lines_open(&r.in, path, message))
        return false;
    const bool succeeded = lines_next(&r.in) && read_contents(&r);
    lines_close(&r.in);
    free(r.is_listed);
    if (!succeeded) {
        free(matrix->values);
        *matrix = (dense_matrix){0};
    }
    return succeeded;
}

bool matrix_read(dense_matrix *matrix, const char *path, int64_t most_bytes, char *message) {
    return read_file(matrix, path, most_bytes, message, read_matrix);
}

bool vector_read(dense_matrix *vector, const char *path, int64_t most_bytes, char *message) {
    return read_file(vector, path, most_bytes, message, read_vector);
}
