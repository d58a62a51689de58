/* What every test file uses: cmocka, the queue under test, and checks on statuses. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <polykern/polykern.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct test_suite {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
} test_suite;

/* Defines `name`_suite, which tests/main.c lists. */
#define SUITE(name, ...) \
    static const struct CMUnitTest name##_tests[] = {__VA_ARGS__}; \
    const test_suite name##_suite = {#name, name##_tests, sizeof name##_tests / sizeof name##_tests[0]}

/* Whatever a test gave to keep() is released after it. */
#define TEST(function) cmocka_unit_test_teardown(function, release_kept)
int release_kept(void **state);

/* On the device that POLYKERN_BACKEND names. It is open for the suites that need a device. */
extern pk_queue *q;
extern pk_device_info device;

/* Opens `q`. With PK_TEST_AS_GPU set, planners treat even a CPU as a GPU, so that their kernels run there.
 * PK_TEST_SUBGROUPS does that too, on the device of subgroups.h, and PK_TEST_EMULATE_SUBGROUPS is for Oclgrind. */
int open_queue(void **state);
int close_queue(void **state);

/* Until the test ends, `q` is another queue of the same device, with these params. */
void use_queue(const pk_queue_params *params);

/* Whether the slower checks were asked for, by PK_TEST_FULL. */
bool is_full_run(void);

/* Skips the test, and says why. */
#define SKIP_IF(condition, reason) \
    do { \
        if (condition) { \
            print_message("skipped: %s\n", reason); \
            skip(); \
            return; \
        } \
    } while (0)
#define SKIP_UNLESS_FULL() SKIP_IF(!is_full_run(), "this is slow; ./dev test --full runs it")

/* As SKIP_IF, for a tool that CI installs: there, missing it is a failure. */
#define SKIP_WITHOUT_TOOL(is_missing, reason) \
    do { \
        if ((is_missing) && tools_are_required()) \
            fail_test(__FILE__, __LINE__, "%s", reason); \
        SKIP_IF(is_missing, reason); \
    } while (0)
bool tools_are_required(void);

/* The path of a file in the conda environment that PK_TEST_CONDA names, kept. NULL if it is not there. */
const char *in_conda(const char *file);

_Noreturn void fail_test(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define FAIL(...) fail_test(__FILE__, __LINE__, __VA_ARGS__)

/* On a device without f64, a call that is refused by that name skips the rest of the test. */
void check_status(pk_status got, pk_status wanted, const char *message, const char *file, int line);
#define OK(call) check_status((call), PK_OK, NULL, __FILE__, __LINE__)

/* The call fails with this status, and its message contains this text. */
#define REFUSED(call, status, message) check_status((call), (status), (message), __FILE__, __LINE__)

pk_array *keep(pk_array *array);
void *keep_any(void *handle, void (*release)(void));
#define keep_handle(handle, release) keep_any((handle), (void (*)(void))(release))
void *keep_memory(size_t bytes); /* zeroed */
pk_program *program_of(const char *source);

/* Launches the kernel `k` of this source over `count` items, with arguments in order. `group` may be 0. */
pk_status run_kernel(const char *source, int64_t count, int64_t group, int arg_count, const pk_arg *args);
#define ARG(x) PK_ARG(NULL, x)

/* All of an array's elements, kept. */
void *contents_of(const pk_array *array);

/* Kept arrays: from doubles (NULL leaves it unset), and views. */
pk_array *array_of(pk_dtype type, int rank, const int64_t *shape, const double *values);
pk_array *array_from(pk_dtype type, int rank, const int64_t *shape, const void *data);
pk_array *filled(pk_dtype type, int rank, const int64_t *shape, double value);
pk_array *view_of(const pk_array *array, int count, const pk_index *indices);
pk_array *derived(pk_status (*make)(pk_array **, pk_queue *, const pk_array *), const pk_array *array);
pk_array *broadcast_of(const pk_array *array, int rank, const int64_t *shape);

/* A kept index set, whose count may be NULL; and the view that it picks along the first axis. */
pk_index_set *set_of(const pk_array *indices, const pk_array *count, int64_t base);
pk_array *picked(const pk_array *x, const pk_index_set *set);

#define VALUES(...) ((const double[]){__VA_ARGS__})
#define VECTOR(type, ...) array_of((type), PK_SHAPE(LENGTH(VALUES(__VA_ARGS__))), VALUES(__VA_ARGS__))
#define SCALAR(type, value) array_of((type), 0, NULL, VALUES(value))

/* The array holds exactly these real numbers, in row-major order. NaN matches NaN. */
void check_values(const pk_array *array, int count, const double *values, const char *file, int line);
#define HOLDS(array, ...) check_values((array), PK_COUNTED(double, __VA_ARGS__), __FILE__, __LINE__)

/* Calls `visit` with the name of each kernel in kernels/. */
void for_each_built_in_kernel(void (*visit)(const char *name));

/* How many binaries the device has compiled so far. */
size_t compiled_count(void);

#endif
