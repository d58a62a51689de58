/* The benchmark's driver runs, and its report says what the results say. */
#include <stdio.h>
#include <string.h>

#include "tests/support/shell.h"

#define DRIVER "python3 -B " SOURCE_ROOT "/bench/run.py --binary " BUILD_ROOT "/bench/polykern-bench"
#define NEED_PYTHON() \
    SKIP_WITHOUT_TOOL(shell("python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'").status != 0, \
                      "there is no Python 3.10")

static const char *written(const char *folder, const char *name) {
    return shell("tr -s ' ' <%s/%s", folder, name).out;
}

static void a_run_writes_results_a_table_and_a_chart(void **state) {
    NEED_PYTHON();
    SKIP_IF(shell(POLYKERN " info | grep -q ' CPU, '").status != 0, "there is no CPU device");
    const char *folder = scratch_path("run");
    const outcome got = shell(DRIVER " --size 256 --only 'A[r,:] x' --no-python --out %s opencl:cpu", folder);
    ENDED(got, 0, "timing 1 of 1");
    CONTAINS(got.out, "`A[r,:] x`");
    CONTAINS(written(folder, "results.json"), "\"is_ours\": true");
    CONTAINS(written(folder, "table.md"), "## Mat-vecs of views");
    CONTAINS(written(folder, "chart.svg"), ">A[r,:] x</text>");
    ENDED(shell("python3 -c 'import sys, xml.dom.minidom as m; m.parse(sys.argv[1])' %s/chart.svg", folder), 0, "");
    CONTAINS(shell(DRIVER " --size 256 --only dca,bd --no-python --out %s opencl:cpu", folder).out, "GFLOP/s");
    ENDED(shell(DRIVER " --only nothing --size 256 --out %s opencl:cpu", folder), 1, "No workload's name contains");
}

static void the_growth_benchmark_reports_a_case(void **state) {
    const outcome got = shell(BUILD_ROOT "/bench/polykern-bench-growth comments");
    ENDED(got, 0, "");
    CONTAINS(got.out, "| comments | 10000 | ");
    ENDED(shell(BUILD_ROOT "/bench/polykern-bench-growth --what"), 2, "usage");
}

static void the_solvers_benchmark_checks_and_reports_a_case(void **state) {
    const outcome got = shell(BUILD_ROOT "/bench/polykern-bench-solvers --only 'sum along short' --shrink 12");
    ENDED(got, 0, "");
    CONTAINS(got.out, "| prefix sum along short rows | 2^12 x 2^4 |");
    ENDED(shell(BUILD_ROOT "/bench/polykern-bench-solvers --only nothing"), 1, "No workload's name contains");
    ENDED(shell(BUILD_ROOT "/bench/polykern-bench-solvers --shrink 13"), 2, "usage");
}

/* A product of a 10000 x 10000 matrix of f32. Reading 400 MB takes 400 us at the floor, and copying them 500. */
typedef struct made_up {
    const char *name, *family;
    double read, written, extra_bytes;
    struct {
        const char *contender;
        double microseconds;
    } times[4];
} made_up;

static bool is_ours(const char *contender) {
    return strchr(contender, ':') || strstr(contender, "Without") || strstr(contender, "Reproducible");
}

static const char *report_on(bool is_cpu, const made_up *rows, int count) {
    const char *path = scratch_path("made_up.json"), *folder = scratch_path("made_up");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file,
            "{\"device\": {\"name\": \"A & B\", \"selector\": \"%s\", \"is_cpu\": %s, \"n\": 10000, "
            "\"read_rate\": 1e12, \"copy_rate\": 8e11}, \"workloads\": [",
            rows->times->contender, is_cpu ? "true" : "false");
    for (const made_up *row = rows; row < rows + count; row++)
        fprintf(file,
                "%s{\"name\": \"%s\", \"family\": \"%s\", \"read_bytes\": %f, \"written_bytes\": %f, "
                "\"sizes\": [10000, 10000], \"output\": {\"type\": \"f32\", \"picks\": [\"whole\", \"absent\"]}, "
                "\"inputs\": [{\"type\": \"f32\", \"picks\": [\"whole\", \"whole\"]}, "
                "{\"type\": \"f32\", \"picks\": [\"absent\", \"whole\"]}]}",
                row > rows ? ", " : "", row->name, row->family, row->read, row->written);
    fputs("], \"results\": [", file);
    for (const made_up *row = rows; row < rows + count; row++)
        for (int i = 0; i < LENGTH(row->times) && row->times[i].contender; i++)
            fprintf(file,
                    "%s{\"workload\": \"%s\", \"contender\": \"%s\", \"is_ours\": %s, \"seconds\": %g, "
                    "\"extra_bytes\": %.0f}",
                    row > rows || i ? ", " : "", row->name, row->times[i].contender,
                    is_ours(row->times[i].contender) ? "true" : "false", row->times[i].microseconds * 1e-6,
                    row->extra_bytes);
    fputs("]}", file);
    fclose(file);
    ENDED(shell(DRIVER " --from %s --out %s", path, folder), 0, "");
    CONTAINS(written(folder, "chart.svg"), "A &amp; B");
    return written(folder, "table.md");
}

static void the_targets_on_a_gpu_follow_from_the_times(void **state) {
    NEED_PYTHON();
    const made_up rows[] = {
        {"large", "dense", 4e8, 0, 0, {{"cuda:0", 500}, {"opencl:0", 530}, {"cuBLAS", 1000}, {"JAX", 495}}},
        {"small", "dense", 4e6, 0, 0, {{"cuda:0", 10}, {"opencl:0", 20}, {"cuBLAS", 9}}},
        {"A[r,c] x, shuffled", "view", 4e8, 0, 4080000, {{"cuda:0", 400}, {"cuBLAS", 800}, {"PyTorch", 1600}}},
        {"writes", "map", 2e8, 2e8, 0, {{"cuda:0", 500}}},
    };
    const char *report = report_on(false, rows, LENGTH(rows));
    CONTAINS(report, "| `large` | 500.0 | 80% | 530.0 (+6%) | 1000.0 (2.00×) | JAX | 495.0 (0.99×) |");
    CONTAINS(report, "| `writes` | 500.0 | 100% |");
    CONTAINS(report, "90% of the floor | worst 80.0%; 2 of 3 pass | missed |");
    CONTAINS(report, "within 2% of the best peer | worst 0.990×; 2 of 2 pass | met |");
    CONTAINS(report, "1.25× cuBLAS, geometric mean | 1.342× over 2 | met |");
    CONTAINS(report, "none under 0.95× cuBLAS | worst 0.900×; 1 of 2 pass | missed |");
    CONTAINS(report, "PyTorch's gather then cuBLAS, geometric mean | 4.000× over 1 | met |");
    CONTAINS(report, "hand-written gather then cuBLAS, geometric mean | 2.000× over 1 | missed |");
    CONTAINS(report, "1.3× the best peer | 2.000× | met |");
    CONTAINS(report, "within 5% of CUDA | +6.0% | missed |");
    CONTAINS(report, "plus the vectors | worst 1.00%; 4 of 4 pass | met |");
}

static void contractions_have_targets_of_their_own(void **state) {
    NEED_PYTHON();
    const made_up rows[] = {
        {"thin", "narrow", 4e8, 0, 0, {{"cuda:0", 500}, {"PyTorch", 2000}, {"JAX", 1100}}},
        {"square", "compute", 4e8, 0, 0, {{"cuda:0", 1000}, {"Without cuBLAS", 1250}, {"cuBLAS", 800}}}};
    const char *report = report_on(false, rows, LENGTH(rows));
    CONTAINS(report, "| `thin` | 500.0 | 80% | 400 |");
    CONTAINS(report, "2× the best peer | 2.200× over 1 | met |");
    CONTAINS(report, "0.95× the best peer | 0.800× | missed |");
    CONTAINS(report, "own kernel: 0.7× the best peer | 0.640× | missed |");
    assert_null(strstr(report, "90% of the floor"));
}

static void reproducible_mode_is_judged_against_the_default(void **state) {
    NEED_PYTHON();
    const made_up rows[] = {{"near", "dense", 4e8, 0, 0, {{"cuda:0", 500}, {"Reproducible", 625}}},
                            {"far", "dense", 4e8, 0, 0, {{"cuda:0", 500}, {"Reproducible", 1250}}}};
    CONTAINS(report_on(false, rows, LENGTH(rows)), "half the default speed | worst 0.400×; 1 of 2 pass | missed |");
}

static void a_cpu_has_targets_of_its_own(void **state) {
    NEED_PYTHON();
    const made_up row = {"large", "dense", 4e8, 0, 12080000, {{"opencl:0", 500}, {"OpenBLAS", 450}, {"CLBlast", 1500}}};
    const char *report = report_on(true, &row, 1);
    CONTAINS(report, "0.85× OpenBLAS | 0.900× | met |");
    CONTAINS(report, "4× CLBlast | 3.000× | missed |");
    CONTAINS(report, "plus the vectors | 3.00% | missed |");
    assert_null(strstr(report, "90% of the floor"));
}

static void a_sweep_is_judged_by_its_worst(void **state) {
    NEED_PYTHON();
    const made_up rows[] = {{"#1", "sweep", 4e8, 0, 0, {{"cuda:0", 400}}},
                            {"#2", "sweep", 4e8, 0, 0, {{"cuda:0", 800}}},
                            {"#3", "sweep", 4e8, 0, 0, {{"cuda:0", 500}}}};
    const char *report = report_on(false, rows, LENGTH(rows));
    CONTAINS(report, "the median reaches 80% of the floor, and the worst 50%. Under 70%: 1.");
    CONTAINS(report, "| `#2` | 800.0 | 50% | 0 |\n| `#3` |");
    CONTAINS(report, "70% of the floor | worst 50.0%; 2 of 3 pass | missed |");
}

SUITE(bench, TEST(a_run_writes_results_a_table_and_a_chart), TEST(the_targets_on_a_gpu_follow_from_the_times),
      TEST(contractions_have_targets_of_their_own), TEST(a_cpu_has_targets_of_its_own),
      TEST(reproducible_mode_is_judged_against_the_default), TEST(the_solvers_benchmark_checks_and_reports_a_case),
      TEST(the_growth_benchmark_reports_a_case), TEST(a_sweep_is_judged_by_its_worst));
