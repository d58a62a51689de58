#include <stdlib.h>
#include <string.h>

#include "tests/support/shell.h"
#include "tools/matrix_market.h"

#define BANNER "%%MatrixMarket matrix "
#define READS_AS(read, text, rows, ...) check_read((read), (text), (rows), PK_COUNTED(double, __VA_ARGS__))

typedef bool (*reader)(dense_matrix *, const char *, int64_t, char *);

static void check_read(reader read_file, const char *text, int64_t rows, int count, const double *values) {
    dense_matrix m;
    char message[LINES_MESSAGE_BYTES];
    if (!read_file(&m, scratch_file("a.mtx", text), 1 << 20, message))
        FAIL("%s", message);
    bool is_same = m.rows == rows && m.rows * m.columns * (1 + m.is_complex) == count;
    for (int i = 0; i < count && is_same; i++)
        is_same = m.values[i] == values[i];
    free(m.values);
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

static void a_bad_file_gets_its_line_and_the_cause(void **state) {
    static const char *const cases[][2] = {
        {"", ":1: the file is empty"},
        {"2 2 1\n1 1 1\n", ":1: expected a line like '%%MatrixMarket"},
        {"\x1f\x8b\x08\n", ":1: the file is compressed"},
        {BANNER "coordinate quaternion general\n", ":1: the field is 'quaternion'"},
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
        {BANNER "array real general\n2 2\n1 2\n3 4\n", ":3: expected one value"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        dense_matrix m;
        char message[LINES_MESSAGE_BYTES] = "";
        if (matrix_read(&m, scratch_file("bad.mtx", cases[i][0]), 1 << 20, message) || !strstr(message, cases[i][1]))
            FAIL("expected \"%s\", but got \"%s\"", cases[i][1], message);
        assert_null(m.values);
    }
}

SUITE(matrix_market, TEST(every_kind_is_read), TEST(files_are_read_as_people_save_them),
      TEST(vectors_are_matrix_market_or_plain), TEST(a_bad_file_gets_its_line_and_the_cause));
