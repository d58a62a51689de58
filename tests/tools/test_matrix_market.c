#include <stdlib.h>
#include <string.h>

#include "tests/support/numbers.h"
#include "tests/support/shell.h"
#include "tools/matrix_market.h"
#include "tools/sparse_view.h"

#define BANNER "%%MatrixMarket matrix "
#define READS_AS(read, text, rows, ...) check_read((read), (text), (rows), PK_COUNTED(double, __VA_ARGS__))

typedef bool (*reader)(host_matrix *, const char *, int64_t, char *);

static void check_read(reader read_file, const char *text, int64_t rows, int count, const double *values) {
    host_matrix m;
    char message[LINES_MESSAGE_BYTES];
    if (!read_file(&m, scratch_file("a.mtx", text), 1 << 20, message))
        FAIL("%s", message);
    bool is_same = !m.is_sparse && m.rows == rows && m.rows * m.columns * (1 + m.is_complex) == count;
    for (int i = 0; i < count && is_same; i++)
        is_same = m.values[i] == values[i];
    matrix_free(&m);
    if (!is_same)
        FAIL("this was misread:\n%s", text);
}

static void every_kind_is_read(void **state) {
    READS_AS(matrix_read, BANNER "coordinate real general\n2 3 3\n1 3 1.5\n2 1 -2\n1 3 1\n", 2, 0, 0, 2.5, -2, 0, 0);
    READS_AS(matrix_read, BANNER "coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 3\n", 2, 4, 3, 3, 0);
    READS_AS(matrix_read, BANNER "coordinate real symmetric\n2 2 1\n1 2 3\n", 2, 0, 3, 3, 0);
    READS_AS(matrix_read, BANNER "coordinate real skew-symmetric\n2 2 1\n2 1 3\n", 2, 0, -3, 3, 0);
    READS_AS(matrix_read, BANNER "coordinate pattern symmetric\n2 2 1\n2 1\n", 2, 0, 1, 1, 0);
    READS_AS(matrix_read, BANNER "coordinate complex hermitian\n2 2 1\n2 1 3 4\n", 2, 0, 0, 3, -4, 3, 4, 0, 0);
    READS_AS(matrix_read, BANNER "coordinate complex symmetric\n2 2 1\n2 1 3 4\n", 2, 0, 0, 3, 4, 3, 4, 0, 0);
    READS_AS(matrix_read, BANNER "coordinate complex skew-symmetric\n2 2 1\n2 1 3 4\n", 2, 0, 0, -3, -4, 3, 4, 0, 0);
    READS_AS(matrix_read, BANNER "array real general\n2 3\n1\n2\n3\n4\n5\n6\n", 2, 1, 3, 5, 2, 4, 6);
    READS_AS(matrix_read, BANNER "array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", 3, 1, 2, 3, 2, 4, 5, 3, 5, 6);
    READS_AS(matrix_read, BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", 3, 0, -1, -2, 1, 0, -3, 2, 3, 0);
    READS_AS(matrix_read, BANNER "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", 2, 1, 0, 2, -3, 2, 3, 4, 0);
}

static void files_are_read_as_people_save_them(void **state) {
    READS_AS(matrix_read,
             "\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real GENERAL\r\n%\r\n\r\n 1\t2  2 "
             "\r\n\r\n1\t1\t1.5D+02\r\n% late\r\n1 2 -.5d0",
             1, 150, -0.5);
    READS_AS(matrix_read,
             "\n%MatrixMarket matrix array double general\r% MatrixMarket files are text\r1 3\r1.0-100\r+2.\r1E1 % "
             "ten\r\x1a",
             1, 1e-100, 2, 10);
    READS_AS(matrix_read, BANNER "coordinate real general\n1 1 1\n1.000e+00 1.0 7\n", 1, 7);
}

static void vectors_are_matrix_market_or_plain(void **state) {
    READS_AS(vector_read, BANNER "array real general\n1 2\n1\n2\n", 2, 1, 2);
    READS_AS(vector_read, BANNER "coordinate real general\n3 1 1\n2 1 5\n", 3, 0, 5, 0);
    READS_AS(vector_read, "# x\n1\n\n2.5e0\r\n", 2, 1, 2.5);
    READS_AS(vector_read, "1 2\n3 4\n", 2, 1, 2, 3, 4);
}

static bool is_held_sparsely(const char *text) {
    host_matrix m;
    char message[LINES_MESSAGE_BYTES];
    if (!matrix_read(&m, scratch_file("a.mtx", text), 1 << 28, message))
        FAIL("%s", message);
    const bool is_sparse = m.is_sparse, has_dense_values = m.values != NULL;
    matrix_free(&m);
    assert_int_equal(has_dense_values, !is_sparse);
    return is_sparse;
}

static void a_coordinate_file_is_sparse_above_128_mib(void **state) {
    assert_false(is_held_sparsely(BANNER "coordinate real general\n4096 4096 0\n"));
    assert_true(is_held_sparsely(BANNER "coordinate real general\n4096 4097 0\n"));
    assert_false(is_held_sparsely(BANNER "coordinate complex general\n4096 2048 0\n"));
    assert_true(is_held_sparsely(BANNER "coordinate complex general\n4096 2049 0\n"));
}

enum { SMALL = 7, LARGE = 100000 };

/* The same entries for either size, some of them repeated. A mirrored pair is in the triangle that its sum picks. */
static void read_random_entries(host_matrix *m, const char *field, const char *symmetry, int size) {
    enum { ENTRIES = 40 };
    char text[4096], message[LINES_MESSAGE_BYTES];
    int used = sprintf(text, "%scoordinate %s %s\n%d %d %d\n", BANNER, field, symmetry, size, size, ENTRIES);
    seed_random(1);
    for (int k = 0; k < ENTRIES;) {
        const int i = 1 + (int)random_below(SMALL), j = 1 + (int)random_below(SMALL);
        if (i == j ? strcmp(symmetry, "skew-symmetric") == 0
                   : strcmp(symmetry, "general") != 0 && (i < j) == (i + j) % 2)
            continue;
        used += sprintf(text + used, "%d %d", i, j);
        for (int part = 0; part < (strcmp(field, "pattern") != 0) + (strcmp(field, "complex") == 0); part++)
            used += sprintf(text + used, " %.17g", random_real());
        used += sprintf(text + used, "\n");
        k++;
    }
    if (!matrix_read(m, scratch_file("a.mtx", text), 1 << 28, message))
        FAIL("%s", message);
}

typedef struct picking {
    pk_index index;
    int count;
    int64_t sources[SMALL];
} picking;

static bool view_is_that_of(const host_matrix *dense, const host_matrix *sparse, const picking *rows,
                            const picking *columns, bool is_transposed) {
    const int parts = 1 + dense->is_complex;
    double got[SMALL][SMALL][2] = {0};
    sparse_view view;
    bool is_same = sparse_view_take(&view, sparse, rows->index, columns->index, is_transposed) &&
                   view.rows == (is_transposed ? columns : rows)->count &&
                   view.columns == (is_transposed ? rows : columns)->count;
    for (int64_t i = 0; is_same && i < view.rows; i++)
        for (int64_t k = view.row_starts[i]; k < view.row_starts[i + 1]; k++)
            memcpy(got[i][view.column_indices[k]], view.values + k * parts, sizeof(double) * (size_t)parts);
    for (int i = 0; i < rows->count; i++)
        for (int j = 0; j < columns->count; j++)
            for (int part = 0; part < parts; part++)
                is_same &= (is_transposed ? got[j][i] : got[i][j])[part] ==
                           dense->values[(rows->sources[i] * SMALL + columns->sources[j]) * parts + part];
    sparse_view_free(&view);
    return is_same;
}

static void every_view_of_every_kind_is_the_same_sparse_as_dense(void **state) {
    static const char *const fields[] = {"real", "complex", "pattern"};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
    const picking pickings[] = {
        {PK_RANGE(0, SMALL), SMALL, {0, 1, 2, 3, 4, 5, 6}},
        {PK_RANGE_BY(1, 6, 2), 3, {1, 3, 5}},
        {PK_RANGE_BY(6, -1, -3), 3, {6, 3, 0}},
        {PK_RANGE_BY(5, 1, -2), 2, {5, 3}},
        {PK_RANGE(3, 3), 0, {0}},
        {PK_RANGE_BY(2, INT64_MAX, INT64_MAX), 1, {2}},
        {PK_RANGE_BY(2, -1, INT64_MIN), 1, {2}},
        {PK_LIST(4, 0, 4, 6, 4), 5, {4, 0, 4, 6, 4}},
    };
    for (int kind = 0; kind < LENGTH(fields) * LENGTH(symmetries); kind++) {
        const char *field = fields[kind % LENGTH(fields)], *symmetry = symmetries[kind / LENGTH(fields)];
        host_matrix dense, sparse;
        read_random_entries(&dense, field, symmetry, SMALL);
        read_random_entries(&sparse, field, symmetry, LARGE);
        assert_true(sparse.is_sparse && !dense.is_sparse);
        for (int rows = 0; rows < LENGTH(pickings); rows++)
            for (int columns = 0; columns < LENGTH(pickings); columns++)
                if (!view_is_that_of(&dense, &sparse, &pickings[rows], &pickings[columns], false) ||
                    !view_is_that_of(&dense, &sparse, &pickings[rows], &pickings[columns], true))
                    FAIL("%s %s differs for pickings %d and %d", field, symmetry, rows, columns);
        matrix_free(&dense);
        matrix_free(&sparse);
    }
}

static void a_size_beyond_the_hosts_memory_is_refused_whatever_the_device_allows(void **state) {
    static const char *const files[] = {BANNER "coordinate real general\n9000000000000 9000000000000 1\n1 1 1\n",
                                        BANNER "array real general\n9000000000000 0\n"};
    for (int i = 0; i < LENGTH(files); i++) {
        host_matrix m;
        char message[LINES_MESSAGE_BYTES];
        assert_false(matrix_read(&m, scratch_file("huge.mtx", files[i]), INT64_MAX, message));
        CONTAINS(message, "huge.mtx:2: a 9000000000000 x ");
        CONTAINS(message, "for its vectors, but half of the host's memory is");
    }
}

static void a_thin_matrix_whose_row_starts_do_not_fit_is_held_densely(void **state) {
    const long long rows = (long long)(host_budget() / 40);
    char text[128], message[LINES_MESSAGE_BYTES];
    snprintf(text, sizeof text, "%scoordinate real general\n%lld 1 1\n%lld 1 7\n", BANNER, rows, rows);
    host_matrix m;
    assert_true(matrix_read(&m, scratch_file("thin.mtx", text), 8 * rows, message));
    assert_true(!m.is_sparse && m.values[rows - 1] == 7);
    matrix_free(&m);
}

static void a_bad_file_gets_its_line_and_the_cause(void **state) {
    static const char *const cases[][2] = {
        {"", ":1: the file is empty"},
        {"2 2 1\n1 1 1\n", ":1: expected a line like '%%MatrixMarket"},
        {"\x1f\x8b\x08\n", ":1: the file is compressed"},
        {BANNER "coordinate quaternion general\n", ":1: the field is 'quaternion'"},
        {BANNER "coordinate real general by Ann\n", ":1: 'by' follows the banner's five words"},
        {BANNER "array pattern general\n", ":1: a pattern must be in coordinate format"},
        {BANNER "coordinate real general\n% only this\n",
         ":2: expected the numbers of rows, columns and entries, but the file ends"},
        {BANNER "coordinate real general\n-2 2 0\n", ":2: the number of rows is -2"},
        {BANNER "coordinate real symmetric\n2 3 0\n", ":2: the matrix is 2 x 3, but its symmetry needs a square one"},
        {BANNER "coordinate real general\n4000000000 4000000000 1\n", ":2: a 4000000000 x 4000000000 matrix needs"},
        {BANNER "coordinate real general\n9000000000000 0 0\n", ":2: a 9000000000000 x 0 matrix needs"},
        {BANNER "coordinate real general\n2 2 1\n0 1 1\n", ":3: the row is 0, but must be a whole number from 1 to 2"},
        {BANNER "coordinate real general\n2 2 1\n1 1.5 1\n", ":3: the column is 1.5"},
        {BANNER "coordinate real general\n2 2 1\n1 1 1,5\n", ":3: '1,5' is not a number; use a decimal point"},
        {BANNER "coordinate real general\n2 2 1\n1 1 1-2\n", ":3: '1-2' is not a number"},
        {BANNER "coordinate real general\n2 2 1\n1 1 1e999\n", ":3: '1e999' is too large"},
        {BANNER "coordinate real general\n2 2 1\n1 1 1 2\n",
         ":3: expected a row, a column and a value, but this line has 4"},
        {BANNER "coordinate real general\n2 2 2\n1 1 1\n", ":3: the file ends after 1 of its 2 entries"},
        {BANNER "coordinate real general\n2 2 1\n1 1 1\n\n2 2 1\n", ":5: the size line promises 1 entries"},
        {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", ":4: both (1, 2) and its mirror image"},
        {BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", ":3: a skew-symmetric matrix has only zeros"},
        {BANNER "array real general\n9000 9000\n", ":2: a 9000 x 9000 matrix needs 0.603 GiB when dense"},
        {BANNER "coordinate real general\n9000 9000 9000000000000\n1 1 1\n", ":3: the file ends after 1 of its"},
        {BANNER "coordinate real symmetric\n9000 9000 5\n2 1 1\n7 8 1\n8 7 1\n1 2 1\n8 7 1\n",
         ":5: both (8, 7) and its mirror image"},
        {BANNER "coordinate real skew-symmetric\n9000 9000 1\n1 1 1\n", ":3: a skew-symmetric matrix has only zeros"},
        {BANNER "array real general\n2 2\n1 2\n3 4\n", ":3: expected one value"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        host_matrix m;
        char message[LINES_MESSAGE_BYTES] = "";
        if (matrix_read(&m, scratch_file("bad.mtx", cases[i][0]), 1 << 20, message) || !strstr(message, cases[i][1]))
            FAIL("expected \"%s\", but got \"%s\"", cases[i][1], message);
        assert_null(m.values);
        assert_null(m.entries.items);
    }
}

SUITE(matrix_market, TEST(every_kind_is_read), TEST(files_are_read_as_people_save_them),
      TEST(vectors_are_matrix_market_or_plain), TEST(a_coordinate_file_is_sparse_above_128_mib),
      TEST(every_view_of_every_kind_is_the_same_sparse_as_dense),
      TEST(a_size_beyond_the_hosts_memory_is_refused_whatever_the_device_allows),
      TEST(a_thin_matrix_whose_row_starts_do_not_fit_is_held_densely), TEST(a_bad_file_gets_its_line_and_the_cause));
