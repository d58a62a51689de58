/* The polykern command and the examples, run as a user runs them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/numbers.h"
#include "tests/support/shell.h"

#define NEEDS_F64() SKIP_IF(!device.has_f64, "the device has no f64")

static const char *small_matrix(void) {
    return scratch_file("small.mtx",
                        "%%MatrixMarket matrix array real general\n3 4\n0\n10\n20\n1\n11\n21\n2\n12\n22\n3\n13\n0.1\n");
}

static void check_output(const char *options, const char *expected) {
    const outcome got = shell(POLYKERN " matvec %s %s", small_matrix(), options);
    ENDED(got, 0, device.name);
    assert_string_equal(got.out, expected);
}

static void matvec_takes_the_view_then_transposes_and_prints_every_digit(void **state) {
    NEEDS_F64();
    char options[256];
    check_output("--cols 3", "3\n13\n0.10000000000000001\n");
    check_output("--rows 1,0,1 --cols=2::-1", "33\n3\n33\n");
    check_output("--transpose --rows :2 --cols 0:4:2", "10\n14\n");
    check_output("--cols 2:2", "0\n0\n0\n");
    snprintf(options, sizeof options, "--rows 0:2 --cols 1:3 --x %s", scratch_file("x.txt", "1 1\n0 -2\n"));
    check_output(options, "1 -3\n11 -13\n");
}

static void matvec_names_what_is_wrong(void **state) {
    NEEDS_F64();
    const char *path = small_matrix();
    ENDED(shell(POLYKERN " matvec %s --rows 0,3", path), 1,
          "--rows, on a 3 x 4 matrix: position 1 of the list for axis 0 holds 3");
    ENDED(shell(POLYKERN " matvec %s --cols 0:-1", path), 2, "never from the end");
    ENDED(shell(POLYKERN " matvec %s --cols 1,,2", path), 2, "expected indices such as");
    ENDED(shell(POLYKERN " matvec %s --cols", path), 2, "--cols needs a value");
    ENDED(shell(POLYKERN " matvec %s --row 1", path), 2, "there is no option '--row'");
    ENDED(shell(POLYKERN " matvec %s --x %s", path, scratch_file("x.txt", "1\n2\n")), 1,
          "has 2 values, but the view has 4 columns");
    ENDED(shell(POLYKERN " matvec %s >/dev/full", path), 1, "cannot write the output");
    ENDED(shell(POLYKERN " matvec %s", scratch_path("absent.mtx")), 1, "absent.mtx: No such file");
    path = scratch_file("huge.mtx", "%%MatrixMarket matrix array real general\n%\n2000000 2000000\n1\n");
    ENDED(shell(POLYKERN " matvec %s", path), 1, "huge.mtx:3: a 2000000 x 2000000 matrix needs");
    path = scratch_file("huge.mtx", "%%MatrixMarket matrix coordinate real general\n%\n9000000000000 2 1\n1 1 1\n");
    ENDED(shell(POLYKERN " matvec %s", path), 1, "huge.mtx:3: a 9000000000000 x 2 matrix needs");
    path = scratch_file("wide.mtx", "%%MatrixMarket matrix coordinate real general\n3 9000000 1\n1 1 1\n");
    ENDED(shell(POLYKERN " matvec %s --rows 0,3", path), 1,
          "--rows, on a 3 x 9000000 matrix: position 1 of the list for axis 0 holds 3");
    ENDED(shell(POLYKERN " matvec %s --cols :9000001", path), 1, "takes index 9000000, but axis 1 has size 9000000");
    ENDED(shell(POLYKERN " matvec %s --transpose --x %s", path, scratch_file("x.txt", "1\n2\n")), 1,
          "has 2 values, but the transposed view has 3 columns");
}

/* A five-point stencil on a grid of 400 x 500, which would take 298 GiB when dense. It is positive definite, and its
 * numbers are whole, so that products are exact. */
enum { GRID_WIDTH = 500, GRID = 400 * GRID_WIDTH };
static const int stencil_offsets[] = {-GRID_WIDTH, -1, 0, 1, GRID_WIDTH};

static number stencil(int i, int j, bool is_complex) {
    if (j < 0 || j >= GRID || (abs(i - j) == 1 && i / GRID_WIDTH != j / GRID_WIDTH))
        return 0;
    return i == j ? 16 + i % 5 : CMPLX(-1 - (i + j) % 3, !is_complex ? 0 : i > j ? 1 : -1);
}

/* The lower triangle, from its last row up. */
static const char *stencil_file(bool is_complex) {
    const char *path = scratch_path("stencil.mtx");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%%%%MatrixMarket matrix coordinate %s\n%d %d %d\n",
            is_complex ? "complex hermitian" : "real symmetric", GRID, GRID, 3 * GRID - GRID_WIDTH - GRID / GRID_WIDTH);
    for (int i = GRID - 1; i >= 0; i--) {
        for (int k = 0; stencil_offsets[k] <= 0; k++) {
            const int j = i + stencil_offsets[k];
            const number value = stencil(i, j, is_complex);
            if (value != 0 && is_complex)
                fprintf(file, "%d %d %d %d\n", i + 1, j + 1, (int)creal(value), (int)cimag(value));
            else if (value != 0)
                fprintf(file, "%d %d %d\n", i + 1, j + 1, (int)creal(value));
        }
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

static void check_next_line(char **at, int i, number wanted) {
    number y = strtod(*at, at);
    y += **at == ' ' ? strtod(*at, at) * I : 0;
    if (*(*at)++ != '\n' || y != wanted)
        FAIL("y[%d] is %g%+gi, not %g%+gi", i, creal(y), cimag(y), creal(wanted), cimag(wanted));
}

static void matvec_multiplies_a_stencil_that_is_too_large_to_be_dense(void **state) {
    NEEDS_F64();
    const outcome got = shell(POLYKERN " matvec - <%s", stencil_file(false));
    ENDED(got, 0, "200000 x 200000 f64 in ");
    CONTAINS(got.err, "The view is sparse; entries: 998200\n");
    char *at = (char *)got.out;
    for (int i = 0; i < GRID; i++) {
        number sum = 0;
        for (int k = 0; k < LENGTH(stencil_offsets); k++)
            sum += stencil(i, i + stencil_offsets[k], false);
        check_next_line(&at, i, sum);
    }
    assert_string_equal(at, "");
}

static void matvec_transposes_a_view_of_a_sparse_hermitian_matrix_without_conjugating(void **state) {
    NEEDS_F64();
    char *x_text = keep_memory((size_t)8 * GRID);
    for (int k = 0, used = 0; k < GRID / 2; k++)
        used += sprintf(x_text + used, "%d %d\n", k % 7, k % 3);
    const outcome got = shell(POLYKERN " matvec %s --rows ::-2 --cols 5: --transpose --x %s", stencil_file(true),
                              scratch_file("x.txt", x_text));
    ENDED(got, 0, "199995 x 100000 c128 in ");
    char *at = (char *)got.out;
    for (int j = 5; j < GRID; j++) {
        number sum = 0;
        for (int k = 0; k < LENGTH(stencil_offsets); k++) {
            const int i = j + stencil_offsets[k], place = (GRID - 1 - i) / 2;
            if (i >= 0 && i < GRID && i % 2 == 1)
                sum += stencil(i, j, true) * CMPLX(place % 7, place % 3);
        }
        check_next_line(&at, j - 5, sum);
    }
    assert_string_equal(at, "");
}

static void a_sparse_view_may_be_empty_and_its_absent_elements_are_zeros(void **state) {
    NEEDS_F64();
    const char *path = scratch_file("a.mtx", "%%MatrixMarket matrix coordinate real general\n9000 9000 4\n"
                                             "1 1 2\n1 2 1\n2 2 3\n1 1 0.5\n");
    const char *const cases[][2] = {
        {"--rows 1,0,8999,1 --cols 0,1,0", "3\n6\n0\n3\n"},
        {"--rows 5:7", "0\n0\n"},
        {"--rows :2 --cols 2:2", "0\n0\n"},
        {"--rows 2:2", ""},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        const outcome got = shell(POLYKERN " matvec %s %s", path, cases[i][0]);
        ENDED(got, 0, "The view is sparse");
        assert_string_equal(got.out, cases[i][1]);
    }
    const outcome got =
        shell(POLYKERN " matvec %s --rows :3 --cols :2 --x %s", path, scratch_file("x.txt", "inf\n1\n"));
    ENDED(got, 0, "The view is sparse");
    assert_string_equal(got.out, "inf\nnan\nnan\n");
}

static void info_lists_devices_the_choice_and_what_to_install(void **state) {
    char chosen[64];
    snprintf(chosen, sizeof chosen, "Chosen: %s", device.selector);
    outcome got = shell(POLYKERN " info");
    ENDED(got, 0, "");
    assert_true(strstr(got.out, device.name) && strstr(got.out, chosen));
    got = shell("POLYKERN_BACKEND= POLYKERN_CUDA_LIBRARY=/absent POLYKERN_HIP_LIBRARY=/absent "
                "POLYKERN_OPENCL_LIBRARY=/absent " POLYKERN " info");
    ENDED(got, 1, "no device is available");
    assert_true(strstr(got.out, "NVIDIA's driver") && strstr(got.out, "ROCm") && strstr(got.out, "pocl-opencl-icd"));
}

static const char *real_matrix(const char *name) {
    const char *folder = getenv("PK_TEST_MATRICES");
    char *path = keep_memory(4096);
    snprintf(path, 4096, "%s/%s.mtx", folder ? folder : "", name);
    return folder && read_text(path) ? path : NULL;
}

#define NO_MATRICES "PK_TEST_MATRICES does not name a folder with the SuiteSparse matrices in docs/testing.md"

/* A reader of its own, for these tidy files alone. */
static number *read_entries(const char *path, int *rows, int *columns) {
    const char *text = read_text(path);
    char banner[128], *at = (char *)text;
    snprintf(banner, sizeof banner, "%.*s", (int)strcspn(text, "\n"), text);
    while (*at == '%')
        at = strchr(at, '\n') + 1;
    *rows = (int)strtol(at, &at, 10);
    *columns = (int)strtol(at, &at, 10);
    number *A = keep_memory(sizeof *A * (size_t)*rows * (size_t)*columns);
    for (long left = strtol(at, &at, 10); left > 0; left--) {
        const long i = strtol(at, &at, 10) - 1, j = strtol(at, &at, 10) - 1;
        number value = strstr(banner, "pattern") ? 1 : strtod(at, &at);
        value += strstr(banner, "complex") ? strtod(at, &at) * I : 0;
        A[i * *columns + j] += value;
        if (i != j && !strstr(banner, "general"))
            A[j * *columns + i] += strstr(banner, "Hermitian") ? conj(value) : value;
    }
    return A;
}

static void check_real_matrix(const char *path, bool is_transposed) {
    int rows, columns, picked[1024];
    const number *A = read_entries(path, &rows, &columns);
    const int row_count = (rows + 1) / 2, column_count = columns / 2;
    const int x_count = is_transposed ? row_count : column_count, y_count = is_transposed ? column_count : row_count;
    double x[1024];
    char *list = keep_memory(8192), *x_text = keep_memory(32768);
    for (int j = 0, used = 0; j < column_count; j++)
        used += sprintf(list + used, "%s%d", j ? "," : "", picked[j] = (int)random_below(columns));
    for (int j = 0, used = 0; j < x_count; j++)
        used += sprintf(x_text + used, "%.17g\n", x[j] = random_real());
    const outcome got =
        shell(POLYKERN " matvec %s --rows ::-2 --cols $(cat %s) --x %s %s", path, scratch_file("list", list),
              scratch_file("x", x_text), is_transposed ? "--transpose" : "");
    ENDED(got, 0, " us");

    char *at = (char *)got.out;
    for (int i = 0; i < y_count; i++) {
        number sum = 0, y = strtod(at, &at);
        double magnitude = 0;
        y += *at == ' ' ? strtod(at, &at) * I : 0;
        for (int j = 0; j < x_count; j++) {
            const number term =
                A[(rows - 1 - 2 * (is_transposed ? j : i)) * columns + picked[is_transposed ? i : j]] * x[j];
            sum += term;
            magnitude += cabs(term);
        }
        if (*at++ != '\n' || !(cabs(y - sum) <= 1e-14 * magnitude))
            FAIL("%s: y[%d] is %.17g%+.17gi, not %.17g%+.17gi", path, i, creal(y), cimag(y), creal(sum), cimag(sum));
    }
    assert_string_equal(at, "");
}

static void real_matrices_give_the_right_products_through_views(void **state) {
    static const char *const names[] = {"west0479", "494_bus", "ash219", "young1c", "mhd1280b"};
    NEEDS_F64();
    seed_random(1);
    for (int k = 0; k < 2 * LENGTH(names); k++) {
        const char *path = real_matrix(names[k / 2]);
        SKIP_IF(!path, NO_MATRICES);
        check_real_matrix(path, k % 2);
    }
}

static void check_solve(const char *path, int status, const char *in_output) {
    const outcome got = shell(BUILD_ROOT "/examples/solve %s", path);
    ENDED(got, status, "");
    assert_non_null(strstr(got.out, in_output));
}

static void solve_converges_on_494_bus(void **state) {
    NEEDS_F64();
    SKIP_IF(!real_matrix("494_bus"), NO_MATRICES);
    check_solve(real_matrix("494_bus"), 0, "\nconverged after");
}

static void solve_stands_still_once_exact_and_admits_failure(void **state) {
    NEEDS_F64();
    check_solve(scratch_file("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 2\n2 2 4\n"), 0,
                "residual 0.00e+00");
    check_solve(scratch_file("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 1\n"), 1,
                "did not converge");
}

static void solve_converges_on_a_stencil_that_is_too_large_to_be_dense(void **state) {
    NEEDS_F64();
    check_solve(stencil_file(false), 0, "\nconverged after 20 iterations on 180000 free unknowns");
}

SUITE(command, TEST(matvec_takes_the_view_then_transposes_and_prints_every_digit), TEST(matvec_names_what_is_wrong),
      TEST(matvec_multiplies_a_stencil_that_is_too_large_to_be_dense),
      TEST(matvec_transposes_a_view_of_a_sparse_hermitian_matrix_without_conjugating),
      TEST(a_sparse_view_may_be_empty_and_its_absent_elements_are_zeros),
      TEST(info_lists_devices_the_choice_and_what_to_install),
      TEST(real_matrices_give_the_right_products_through_views), TEST(solve_converges_on_494_bus),
      TEST(solve_stands_still_once_exact_and_admits_failure),
      TEST(solve_converges_on_a_stencil_that_is_too_large_to_be_dense));
