/* The disk cache as whole processes meet it. Each runs `polykern matvec` on a gathered view. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "backends/opencl/pocl.h"
#include "tests/support/shell.h"

#define PRODUCT "14\n6\n"
#define ENTRIES "$POLYKERN_CACHE_DIR/*/*.kernel"

static const char *folder, *settings, *product;

static const char *printed(const char *format, const char *text) {
    char *made = keep_memory(1024);
    snprintf(made, 1024, format, text);
    return made;
}

static void start_cold(const char *name) {
    SKIP_IF(!device.has_f64, "the command needs f64");
    folder = scratch_path(name);
    settings =
        printed("unset POLYKERN_CACHE_LIMIT POLYKERN_CHECK; export POLYKERN_LOG=1 POLYKERN_CACHE_DIR=%s", folder);
    product =
        printed(POLYKERN " matvec %s --rows 2,0 --cols 1,2,0,0",
                scratch_file("A.mtx", "%%MatrixMarket matrix array real general\n3 3\n1\n0\n3\n2\n0\n4\n2\n0\n4\n"));
}

typedef struct counts {
    int compiled, loaded;
} counts;

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Runs the product after a command, and checks the result. */
static counts multiply_after(const char *command) {
    const outcome got = shell("set -e; %s; %s; %s", settings, command, product);
    ENDED(got, 0, "");
    assert_string_equal(got.out, PRODUCT);
    return (counts){occurrences(got.err, "compiling "), occurrences(got.err, " from the disk cache")};
}

static void check_counts(counts got, int compiled, int loaded, const char *after) {
    if (got.compiled != compiled || got.loaded != loaded)
        FAIL("after '%s', %d kernels were compiled and %d loaded, not %d and %d", after, got.compiled, got.loaded,
             compiled, loaded);
}

static void expect_after(const char *command, int compiled, int loaded) {
    check_counts(multiply_after(command), compiled, loaded, command);
}

/* Gives how many kernels the product needs. */
static int warm_up(const char *name) {
    start_cold(name);
    const counts cold = multiply_after(":");
    assert_true(cold.compiled > 0 && cold.loaded == 0);
    return cold.compiled;
}

static pk_cache_info inspected(void) {
    pk_cache_info info = {.size = sizeof info};
    OK(pk_cache_inspect(folder, &info));
    return info;
}

static void a_second_process_compiles_nothing(void **state) {
    const int kernels = warm_up("second");
    assert_int_equal(inspected().kernels, kernels);
    expect_after(":", 0, kernels);
    expect_after("export POLYKERN_CHECK=1", kernels, 0);
    expect_after(":", 0, kernels);
    expect_after(POLYKERN " cache clear >/dev/null", kernels, 0);
}

static void damage_costs_one_recompile(void **state) {
    static const char *const harms[] = {
        ": >$entry",
        "truncate -s -1 $entry",
        "echo more >>$entry",
        "printf '\\377' | dd of=$entry bs=1 seek=8 conv=notrunc status=none", /* another format */
        "printf damage | dd of=$entry bs=1 seek=99 conv=notrunc status=none", /* in the key */
        "truncate -s -64 $entry; yes damage | head -c 64 >>$entry",           /* in the binary */
        "chmod 666 $entry",
        "rm $entry; mkfifo $entry",
        "mv $entry $entry.moved; ln -s $entry.moved $entry",
    };
    const int kernels = warm_up("damage");
    for (int i = 0; i < LENGTH(harms); i++) {
        expect_after(printed("for entry in " ENTRIES "; do %s; done", harms[i]), kernels, 0);
        if (is_full_run() || i == LENGTH(harms) - 1)
            expect_after(":", 0, kernels);
    }
}

static void a_cache_that_cannot_be_used_only_costs_compiling(void **state) {
    const int kernels = warm_up("unusable");
    expect_after("export POLYKERN_CACHE_LIMIT=0", kernels, 0);
    expect_after("POLYKERN_CACHE_DIR=/dev/null/cache", kernels, 0);
    expect_after("chmod 777 $POLYKERN_CACHE_DIR", kernels, 0);
    expect_after("rm -r $POLYKERN_CACHE_DIR; export POLYKERN_CACHE_LIMIT=100", kernels, 0);
    assert_int_equal(inspected().kernels, 0);

    /* Only the log is told. */
    const char *run = "%s; POLYKERN_CACHE_DIR=/dev/null/cache POLYKERN_LOG=%d %s";
    ENDED(shell(run, settings, 1, product), 0, "/dev/null/cache cannot be used: Not a directory");
    assert_null(strstr(shell(run, settings, 0, product).err, "/dev/null/cache"));
}

static void processes_that_start_together_on_a_cold_cache_all_succeed(void **state) {
    start_cold("together");
    const outcome got = shell("%s; for i in 1 2 3 4; do %s & done; wait", settings, product);
    assert_string_equal(got.out, PRODUCT PRODUCT PRODUCT PRODUCT);
    const counts next = multiply_after(":");
    assert_true(next.compiled == 0 && next.loaded > 0);
    assert_int_equal(inspected().kernels, next.loaded);
}

static void need_pocl(void) {
    SKIP_IF(!strstr(device.architecture, "Portable"), "this is for PoCL");
}

static void the_lock_is_in_the_folder_that_pocl_uses(void **state) {
    static const char *const choices[] = {"POCL_CACHE_DIR=%s", "XDG_CACHE_HOME=%s", "XDG_CACHE_HOME= HOME=%s"};
    need_pocl();
    start_cold("ours");
    const char *home = scratch_path("home");
    for (int i = 0; i < LENGTH(choices); i++) {
        ENDED(shell("rm -rf %s && mkdir %s", home, home), 0, "");
        multiply_after(printed("unset POCL_CACHE_DIR; export POLYKERN_CACHE_LIMIT=0 %s", printed(choices[i], home)));
        ENDED(shell("set -e; lock=$(find %s -name polykern.lock); ls ${lock%%/*}/*/*/program.bc", home), 0, "");
    }
}

static void builds_of_one_source_take_turns_on_pocl(void **state) {
    need_pocl();
    const char *source = scratch_path("a text of this process's own");
    const int first = pk_pocl_take_turn(source, 0);
    assert_int_not_equal(first, PK_POCL_NO_TURN);
    assert_int_equal(pk_pocl_take_turn(source, 30), PK_POCL_NO_TURN);
    const int other = pk_pocl_take_turn(scratch_path("another"), 0);
    assert_int_not_equal(other, PK_POCL_NO_TURN);
    pk_pocl_end_turn(other);
    assert_int_equal(pk_pocl_take_turn(source, 0), PK_POCL_NO_TURN);

    const int inherited = dup(first);
    pk_pocl_end_turn(first);
    const int second = pk_pocl_take_turn(source, 0);
    assert_int_not_equal(second, PK_POCL_NO_TURN);
    pk_pocl_end_turn(second);
    close(inherited);
}

/* Each call needs a kernel that this process has not seen. */
static void run_new_kernel(int number) {
    char statement[32];
    pk_array *x = VECTOR(PK_I32, 1, 2);
    snprintf(statement, sizeof statement, "x += %d", number);
    OK(pk_map(q, statement, PK_ARGS(PK_ARG("x", x)), NULL));
    HOLDS(x, 1 + number, 2 + number);
}

static void each_queue_has_its_own_folder_and_limit(void **state) {
    pk_queue *refused;
    folder = scratch_path("params");
    use_queue(PK_PARAMS(pk_queue_params, .cache_dir = folder, .cache_limit = -1));
    run_new_kernel(1001);
    assert_int_equal(inspected().kernels, 0);
    use_queue(PK_PARAMS(pk_queue_params, .cache_dir = folder, .cache_limit = 1 << 30));
    run_new_kernel(1002);
    assert_int_equal(inspected().kernels, 1);

    const int64_t limit = inspected().bytes * 3 / 2;
    use_queue(PK_PARAMS(pk_queue_params, .cache_dir = folder, .cache_limit = limit));
    run_new_kernel(1003);
    assert_int_equal(inspected().kernels, 1);
    REFUSED(pk_queue_create(&refused, PK_PARAMS(pk_queue_params, .cache_limit = -2)), PK_ERROR_ARGUMENT,
            "params.cache_limit is -2");
}

SUITE(cached_kernels, TEST(a_second_process_compiles_nothing), TEST(damage_costs_one_recompile),
      TEST(a_cache_that_cannot_be_used_only_costs_compiling),
      TEST(processes_that_start_together_on_a_cold_cache_all_succeed), TEST(the_lock_is_in_the_folder_that_pocl_uses),
      TEST(builds_of_one_source_take_turns_on_pocl), TEST(each_queue_has_its_own_folder_and_limit));
