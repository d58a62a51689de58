/* polykern-tests SUITE [TEST] runs a suite, or those of its tests that match a pattern.
 * polykern-tests --host and --device list the suites that need no device, and those that run on each. */
#include <stdio.h>
#include <string.h>

#include "tests/support/harness.h"

/* The slowest come first, so that runs side by side end together. */
/* clang-format off */
#define DEVICE_SUITES(X) \
    X(mpi) X(install) X(faults) X(strategies) X(cached_kernels) X(contract) X(gemm) X(einsum) \
    X(plans) X(index_sets) X(host_arrays) X(native) X(graphs) X(sharing) X(embedding) \
    X(reproducible) X(sparse) X(sort) X(scan) X(select) X(random_numbers) \
    X(matvec) X(reduce) X(examples) X(large) X(map) X(command) X(groups) X(random_kernels) X(indices) X(numbers) \
    X(overflow) X(narrowing) X(reports) X(views) \
    X(barriers) X(checked) X(launch) X(scatter_add) X(structs) X(tuning) X(profile) X(maths) X(programs) \
    X(queue) X(building) X(memo) X(known_mistakes) X(escapes) X(threads)
#define HOST_SUITES(X) \
    X(rocm6) \
    X(compilers) X(vendors_language) X(declarations) X(group_size) X(kernel_commands) X(layout) X(matrix_market) \
    X(bench) X(disk_cache) X(fresh_builds) X(messages) X(planners) X(values) X(memo_steps) X(loading) X(limits)
/* Only for tests/check. */
#define UNLISTED_SUITES(X) X(planted) X(exhaustion)
/* clang-format on */

#define DECLARE(name) extern const test_suite name##_suite;
UNLISTED_SUITES(DECLARE)
DEVICE_SUITES(DECLARE)
HOST_SUITES(DECLARE)

#define ON_DEVICE(name) {&name##_suite, true, true},
#define ON_HOST(name) {&name##_suite, false, true},
#define UNLISTED(name) {&name##_suite, true, false},
static const struct {
    const test_suite *suite;
    bool needs_device, is_listed;
} suites[] = {DEVICE_SUITES(ON_DEVICE) HOST_SUITES(ON_HOST) UNLISTED_SUITES(UNLISTED)};

int main(int argc, char **argv) {
    const char *request = argc > 1 ? argv[1] : "";
    const bool lists = strcmp(request, "--host") == 0 || strcmp(request, "--device") == 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    for (int i = 0; i < LENGTH(suites); i++) {
        const test_suite *suite = suites[i].suite;
        const bool needs_device = suites[i].needs_device;
        if (lists && suites[i].is_listed && needs_device == (strcmp(request, "--device") == 0))
            puts(suite->name);
        if (strcmp(request, suite->name) != 0)
            continue;
        if (needs_device && open_queue(NULL) != 0)
            return 1;
        const int failed = _cmocka_run_group_tests(suite->name, suite->tests, suite->count, NULL, NULL);
        return (needs_device && close_queue(NULL) != 0) || failed;
    }
    if (!lists)
        fputs("usage: polykern-tests SUITE [TEST] | --host | --device\n", stderr);
    return lists ? 0 : 2;
}
