#include "tools/matrix_market.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Up to here, a double tells whole numbers apart. */
#define MAX_WHOLE (INT64_C(1) << 53)

/* What the vectors and row starts of a product take, on the host and the device, for each row and each column. */
enum { VECTOR_BYTES = 48 };

typedef enum symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } symmetry;

typedef struct reader {
    lines in;
    host_matrix *matrix;
    int64_t most_bytes;
    bool may_be_sparse, is_coordinate;
    int value_count; /* on each entry's line: 0 for a pattern, 2 for complex */
    symmetry symmetry;
    int64_t entry_count;
    unsigned char *is_listed; /* a bit for each element, where the entries of a dense matrix are mirrored */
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
    if (is_banner(in) && in->field_count > 5)
        return lines_fail(in, "'%.40s' follows the banner's five words; put %% before a comment", in->fields[5]);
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

static bool check_room(const reader *r, double bytes, const char *purpose, bool is_on_host) {
    const double room = is_on_host ? host_budget() : (double)r->most_bytes;
    return bytes <= room ||
           lines_fail(&r->in, "a %" PRId64 " x %" PRId64 " matrix needs %.3g GiB %s, but %s %.3g GiB%s",
                      r->matrix->rows, r->matrix->columns, bytes * 0x1p-30, purpose,
                      is_on_host ? "half of the host's memory is" : "the device allows", room * 0x1p-30,
                      is_on_host ? "" : " in one array");
}

/* A sparse matrix gets nothing here: its list grows with the entries that the file turns out to have. */
static bool allocate(reader *r) {
    host_matrix *m = r->matrix;
    /* An empty side still needs the other's vector. */
    const double rows = (double)(m->rows ? m->rows : 1), columns = (double)(m->columns ? m->columns : 1);
    const double element_bytes = m->is_complex ? 16 : 8, bytes = element_bytes * rows * columns;
    const double vector_bytes = VECTOR_BYTES * (rows + columns);
    /* A thin matrix has no row starts when dense. */
    const bool fits_only_dense = vector_bytes > host_budget() && bytes <= (double)r->most_bytes;
    m->is_sparse = r->may_be_sparse && r->is_coordinate && bytes > MOST_DENSE_BYTES && !fits_only_dense;
    if (m->is_sparse)
        return check_room(r, element_bytes * fmax(rows, columns), "for a vector", false) &&
               check_room(r, vector_bytes, "for its vectors", true);
    if (!check_room(r, bytes, "when dense", false))
        return false;
    /* With an empty side, not even the length of the file bounds the other. */
    if ((m->rows == 0 || m->columns == 0) && !check_room(r, bytes, "for its vectors", true))
        return false;
    m->values = calloc((size_t)bytes, 1);
    r->is_listed = calloc((size_t)bytes / 64 + 1, 1);
    return (m->values && r->is_listed) || lines_fail(&r->in, "the host has no memory for %.3g GiB", bytes * 0x1p-30);
}

static bool read_size(reader *r) {
    lines *in = &r->in;
    host_matrix *m = r->matrix;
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

static bool add(reader *r, entry e) {
    host_matrix *m = r->matrix;
    if (m->is_sparse)
        return entries_add(&m->entries, e) || lines_fail(&r->in, "the host has no memory for so many entries");
    double *element = m->values + (e.row * m->columns + e.column) * (1 + m->is_complex);
    element[0] += e.value[0];
    if (m->is_complex)
        element[1] += e.value[1];
    return true;
}

static bool refuse_both_triangles(reader *r, entry e) {
    r->in.number = e.line;
    return lines_fail(&r->in,
                      "both (%" PRId64 ", %" PRId64 ") and its mirror image are listed; list one triangle, or "
                      "make the banner say 'general'",
                      e.row + 1, e.column + 1);
}

static bool mark_listed(reader *r, entry e) {
    const int64_t own = e.row * r->matrix->columns + e.column, mirror = e.column * r->matrix->columns + e.row;
    r->is_listed[own / 8] |= 1 << own % 8;
    return !(r->is_listed[mirror / 8] >> mirror % 8 & 1) || refuse_both_triangles(r, e);
}

/* Entries that repeat add up. A mirrored one may be in either triangle, but not in both: that could mean a sum, or
 * a whole matrix under the wrong banner. For a sparse matrix, both wait for `merge`. */
static bool store(reader *r, int64_t row, int64_t column, const double value[2]) {
    const entry listed = {row, column, {value[0], value[1]}, r->in.number, .is_image = false};
    if (r->symmetry == SKEW_SYMMETRIC && row == column && (value[0] != 0 || value[1] != 0))
        return lines_fail(&r->in, "a skew-symmetric matrix has only zeros on its diagonal");
    if (r->symmetry == GENERAL || row == column)
        return add(r, listed);
    const double real = r->symmetry == SKEW_SYMMETRIC ? -value[0] : value[0];
    const double imag = r->symmetry == SYMMETRIC ? value[1] : -value[1];
    const entry image = {column, row, {real, imag}, r->in.number, .is_image = true};
    return (r->matrix->is_sparse || mark_listed(r, listed)) && add(r, listed) && add(r, image);
}

static bool merge(reader *r) {
    entry clash;
    return entries_merge(&r->matrix->entries, &clash) || refuse_both_triangles(r, clash);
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
    for (int64_t count = 0, row = below, column = 0; lines_next(&r->in); count++) {
        if (r->in.field_count == 0 && count < r->entry_count)
            return lines_fail(&r->in, "the file ends after %" PRId64 " of its %" PRId64 " entries", count,
                              r->entry_count);
        if (r->in.field_count == 0)
            return !r->matrix->is_sparse || merge(r);
        if (count == r->entry_count)
            return lines_fail(&r->in, "the size line promises %" PRId64 " entries, but here is another", count);
        if (!read_entry(r, row, column))
            return false;
        if (++row == r->matrix->rows) {
            column++;
            row = r->symmetry == GENERAL ? 0 : column + below;
        }
    }
    return false;
}

static bool read_any_matrix(reader *r) {
    r->may_be_sparse = true;
    return read_matrix(r);
}

static bool read_plain_vector(reader *r) {
    lines *in = &r->in;
    host_matrix *m = r->matrix;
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
    host_matrix *m = r->matrix;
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

static bool read_file(host_matrix *matrix, const char *path, int64_t most_bytes, char *message,
                      bool (*read_contents)(reader *)) {
    *matrix = (host_matrix){0};
    reader r = {.matrix = matrix, .most_bytes = most_bytes};
    if (!lines_open(&r.in, path, message))
        return false;
    const bool succeeded = lines_next(&r.in) && read_contents(&r);
    lines_close(&r.in);
    free(r.is_listed);
    if (!succeeded)
        matrix_free(matrix);
    return succeeded;
}

bool matrix_read(host_matrix *matrix, const char *path, int64_t most_bytes, char *message) {
    return read_file(matrix, path, most_bytes, message, read_any_matrix);
}

bool matrix_read_dense(host_matrix *matrix, const char *path, int64_t most_bytes, char *message) {
    return read_file(matrix, path, most_bytes, message, read_matrix);
}

bool vector_read(host_matrix *vector, const char *path, int64_t most_bytes, char *message) {
    return read_file(vector, path, most_bytes, message, read_vector);
}

void matrix_free(host_matrix *matrix) {
    free(matrix->values);
    free(matrix->entries.items);
    *matrix = (host_matrix){0};
}
