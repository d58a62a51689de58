/* Starts the example, the programs of the manual and the tests of ranks.c under mpirun. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/packaging/consumer.h"
#include "tests/support/numbers.h"

#define RANKS BUILD_ROOT "/tests/mpi/mpi-ranks"
#define SOLVE BUILD_ROOT "/examples/solve_mpi"
#define LIBRARY BUILD_ROOT "/bindings/mpi/libpolykern-mpi.so"
#define C_PRINTS "39.5 50\n"

/* Lets Open MPI run as root, with more ranks than cores, on loopback and shared memory alone, with no ssh, and in a
 * container that forbids reading another process's memory. Other MPIs ignore these. A hang ends with status 124. */
#define MPIRUN \
    "HWLOC_COMPONENTS=-gl,-opencl OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 " \
    "OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe " \
    "OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm_rsh_agent=false " \
    "OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm OMPI_MCA_btl=self,vader " \
    "OMPI_MCA_btl_vader_single_copy_mechanism=none timeout -k 10 900 mpirun"

#define BY_EITHER_ROUTE(suites) suites " --device-aware " suites

#define NEEDS_MPI() \
    SKIP_WITHOUT_TOOL(access(RANKS, X_OK) != 0 || shell("command -v mpirun").status != 0, \
                      "there is no MPI (libopenmpi-dev and openmpi-bin)")

static int count_of(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

/* Every rank must have passed every suite that is named. */
static void run_ranks(const char *settings, int ranks, const char *suites) {
    const outcome got = shell("%s " MPIRUN " -n %d " RANKS " %s", settings, ranks, suites);
    const int wanted = ranks * (1 + count_of(suites, " ") - count_of(suites, "--device-aware"));
    if (got.status == 0 && count_of(got.err, "[  PASSED  ]") == wanted)
        return;
    const char *last = got.out;
    for (const char *next = last; (next = strstr(next, "[ RUN ")); last = next++) {
    }
    fputs(got.err, stderr);
    FAIL("%d ranks ended with status %d, in: %.200s", ranks, got.status, last);
}

enum { ORDER = 101, FREE = ORDER - ORDER / 10 }; /* 91 unknowns, which neither 2 nor 4 ranks share evenly */

/* Positive definite, since an exponential decay is, and with a diagonal that is worth scaling by. */
static double coefficient(int i, int j) {
    return exp(-abs(i - j) / 4.0) * (1 + i % 3) * (1 + j % 3);
}

static const char *write_matrix(const char *name, int order) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%%%%MatrixMarket matrix array real general\n%d %d\n", order, order);
    for (int i = 0; i < order * order; i++)
        fprintf(file, "%.17g\n", coefficient(i % order, i / order));
    assert_int_equal(fclose(file), 0);
    return path;
}

/* A[free, free] x = 1, by Gauss-Jordan elimination in this process. */
static const double *solve_on_host(int n) {
    double(*rows)[FREE + 1] = keep_memory(sizeof(double[FREE][FREE + 1]));
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= n; j++)
            rows[i][j] = j < n ? coefficient(i + i / 9, j + j / 9) : 1;
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = n; j >= k && i != k; j--)
                rows[i][j] -= rows[i][k] / rows[k][k] * rows[k][j];
    double *x = keep_memory(sizeof(double[FREE]));
    for (int i = 0; i < n; i++)
        x[i] = rows[i][n] / rows[i][i];
    return x;
}

/* The example stops at a residual of 1e-10 * sqrt(n), and no eigenvalue is below 0.12. */
static void check_solution(const char *settings, int ranks, const char *matrix, int n) {
    const char *path = scratch_path("solution");
    remove(path);
    const outcome got = shell("%s " MPIRUN " -n %d " SOLVE " %s %s", settings, ranks, matrix, path);
    ENDED(got, 0, "");
    CONTAINS(got.out, "converged after");
    assert_int_equal(count_of(got.out, device.name), ranks);
    const double *wanted = solve_on_host(n);
    const char *text = read_text(path);
    assert_non_null(text);
    assert_int_equal(count_of(text, "\n"), n);
    for (int i = 0; i < n; i++) {
        const double value = strtod(text, (char **)&text);
        if (!(fabs(value - wanted[i]) <= 1e-8))
            FAIL("on %d ranks x[%d] is %.17g, but in one process %.17g", ranks, i, value, wanted[i]);
    }
}

static void one_two_and_four_ranks_on_a_cold_cache_agree_with_one_process(void **state) {
    NEEDS_MPI();
    SKIP_IF(!device.has_f64, "the example needs f64");
    const char *matrix = write_matrix("matrix.mtx", ORDER);
    for (int ranks = 1; ranks <= 4; ranks *= 2) {
        char name[16], settings[1024];
        snprintf(name, sizeof name, "cold-%d", ranks);
        const char *folder = scratch_path(name);
        ENDED(shell("mkdir %s %s/pocl", folder, folder), 0, "");
        snprintf(settings, sizeof settings,
                 "POLYKERN_CACHE_LIMIT=64M POLYKERN_CACHE_DIR=%s/ours POCL_CACHE_DIR=%s/pocl CUDA_CACHE_PATH=%s/cuda",
                 folder, folder, folder);
        check_solution(settings, ranks, matrix, FREE);
        assert_string_not_equal(shell("find %s/ours -type f -size +0", folder).out, "");
    }
}

static void the_example_copes_with_more_ranks_than_rows(void **state) {
    NEEDS_MPI();
    SKIP_IF(!device.has_f64, "the example needs f64");
    check_solution("", 3, write_matrix("small.mtx", 2), 2);
}

static void the_example_ends_on_all_ranks_if_one_cannot_read_its_file(void **state) {
    NEEDS_MPI();
    SKIP_IF(!device.has_f64, "the example needs f64");
    const outcome got = shell(MPIRUN " -n 1 " SOLVE " %s : -n 1 " SOLVE " %s", write_matrix("small.mtx", 2),
                              scratch_path("missing.mtx"));
    ENDED(got, 1, "missing.mtx");
    CONTAINS(got.err, "rank 0: pk_mpi_all_reduce: rank 1 has released the communicator");
}

static void collectives_and_products_match_the_host_by_either_route(void **state) {
    NEEDS_MPI();
    run_ranks("", 3, "choices " BY_EITHER_ROUTE("collectives products") " pointers");
}

static void they_do_for_random_views_and_other_numbers_of_ranks(void **state) {
    NEEDS_MPI();
    SKIP_UNLESS_FULL();
    run_ranks("", 3, BY_EITHER_ROUTE("random_collectives random_products"));
    const int counts[] = {1, 2, 4, 5};
    for (int i = 0; i < LENGTH(counts); i++)
        run_ranks("PK_TEST_FULL=", counts[i],
                  BY_EITHER_ROUTE("collectives products random_collectives random_products"));
}

static void one_ranks_failure_hangs_no_other(void **state) {
    NEEDS_MPI();
    run_ranks("", 3, "failures " BY_EITHER_ROUTE("faults") " finalize");
}

static void ranks_take_their_nodes_devices_in_turn(void **state) {
    NEEDS_MPI();
    SKIP_IF(!device.is_cpu || !strstr(device.architecture, "Portable"),
            "only PoCL can show more devices than there are");
    run_ranks("POLYKERN_BACKEND=opencl:cpu POCL_DEVICES='basic pthread pthread'", 4, "cpus");
}

static void more_than_2_to_the_31_elements_are_reduced_and_gathered(void **state) {
    NEEDS_MPI();
    SKIP_UNLESS_FULL();
    SKIP_IF(device.memory < INT64_C(14) << 30 || device.largest_allocation < INT64_C(3) << 30, "it needs 14 GiB");
    run_ranks("", 2, "huge");
}

static void the_library_exports_only_its_header_and_the_core_needs_no_mpi(void **state) {
    NEEDS_MPI();
    const char *exported = shell("nm -D --defined-only " LIBRARY " | cut -d' ' -f3 | sort").out;
    CONTAINS(exported, "pk_mpi_all_reduce\n");
    assert_string_equal(exported, shell("sed -n 's/^PK_API .*[ *]\\(pk_[a-z_]*\\)(.*/\\1/p' " SOURCE_ROOT
                                        "/bindings/mpi/include/polykern/mpi.h | sort")
                                      .out);
    CONTAINS(shell("readelf -d " LIBRARY).out, "[libpolykern-mpi.so.0]");
    assert_string_equal(shell("nm -D " BUILD_ROOT "/libpolykern.so | grep MPI_").out, "");
}

/* The first listing of docs/mpi.md in this language, as a file. */
static const char *listing(const char *language, const char *name) {
    char fence[32];
    snprintf(fence, sizeof fence, "```%s\n", language);
    const char *page = read_text(SOURCE_ROOT "/docs/mpi.md"), *start = strstr(page, fence);
    assert_int_equal(count_of(page, fence), 1);
    start += strlen(fence);
    const size_t length = (size_t)(strstr(start, "```") - start);
    return scratch_file(name, memcpy(keep_memory(length + 1), start, length));
}

static void check_listing(const char *settings, const char *program, const char *line) {
    const outcome got = shell("%s " MPIRUN " -n 3 %s", settings, program);
    ENDED(got, 0, "");
    assert_int_equal(count_of(got.out, line), 3);
}

/* Gives the settings with which a shell finds the installed library, and MPI's own files too. */
static const char *install(void) {
    start_with_installed_build();
    return RUN("echo \"export PKG_CONFIG_PATH=$PKG_CONFIG_LIBDIR:\\$PKG_CONFIG_PATH "
               "LD_LIBRARY_PATH=$PKG_CONFIG_LIBDIR/..\\${LD_LIBRARY_PATH:+:\\$LD_LIBRARY_PATH};\"");
}

static void the_manuals_c_program_runs_against_the_installed_library(void **state) {
    NEEDS_MPI();
    const char *settings = install(), *source = listing("c", "first.c"), *program = scratch_path("first");
    ENDED(shell("%s cc -std=c11 -Wall -Wextra -Werror %s $(pkg-config --cflags --libs polykern-mpi) -o %s", settings,
                source, program),
          0, "");
    check_listing(settings, program, C_PRINTS);
    SKIP_WITHOUT_TOOL(shell("mpicxx --version").status != 0, "there is no C++ compiler");
    ENDED(shell("%s mpicxx -std=c++11 -Wall -Werror -x c++ %s $(pkg-config --cflags --libs polykern-mpi) -o %s",
                settings, source, program),
          0, "");
    check_listing(settings, program, C_PRINTS);
}

static void the_manuals_fortran_program_runs_against_the_installed_library(void **state) {
    NEEDS_MPI();
    SKIP_WITHOUT_TOOL(shell("mpif90 --version").status != 0, "there is no Fortran compiler");
    const char *settings = install(), *source = listing("fortran", "first.f90");
    ENDED(shell("%s cd %s && mpif90 $(pkg-config --variable=fortran_source polykern) "
                "$(pkg-config --variable=fortran_source polykern-mpi) %s "
                "$(pkg-config --libs polykern-mpi) -o first",
                settings, scratch_path(""), source),
          0, "");
    check_listing(settings, scratch_path("first"), "1 0 2 10 3 20 6 30\n");
}

static void the_library_works_as_a_meson_subproject(void **state) {
    NEEDS_MPI();
    SKIP_UNLESS_FULL();
    ENDED(shell("mkdir -p %s && ln -s " SOURCE_ROOT " %s", scratch_path("parent/subprojects"),
                scratch_path("parent/subprojects/polykern")),
          0, "");
    listing("c", "parent/first.c");
    scratch_file("parent/meson.build", "project('parent', 'c')\nsubproject('polykern')\n"
                                       "executable('first', 'first.c', dependencies: dependency('polykern-mpi'))\n");
    ENDED(shell("cd %s && export PATH=" BUILD_ROOT
                "/tools-venv/bin:$PATH && meson setup --buildtype=plain build >&2 && "
                "ninja -C build first >&2",
                scratch_path("parent")),
          0, "");
    check_listing("", scratch_path("parent/build/first"), C_PRINTS);
}

SUITE(mpi, TEST(one_two_and_four_ranks_on_a_cold_cache_agree_with_one_process),
      TEST(the_example_copes_with_more_ranks_than_rows),
      TEST(the_example_ends_on_all_ranks_if_one_cannot_read_its_file),
      TEST(collectives_and_products_match_the_host_by_either_route),
      TEST(they_do_for_random_views_and_other_numbers_of_ranks), TEST(one_ranks_failure_hangs_no_other),
      TEST(ranks_take_their_nodes_devices_in_turn), TEST(more_than_2_to_the_31_elements_are_reduced_and_gathered),
      TEST(the_library_exports_only_its_header_and_the_core_needs_no_mpi),
      TEST(the_manuals_c_program_runs_against_the_installed_library),
      TEST(the_manuals_fortran_program_runs_against_the_installed_library),
      TEST(the_library_works_as_a_meson_subproject));
