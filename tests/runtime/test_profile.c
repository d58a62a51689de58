/* The profiler's table, its hints, and its trace. */
#include <string.h>

#include "core/runtime/profile_table.h"
#include "core/runtime/queue.h"
#include "tests/support/shell.h"

/* The table for ten calls that each move `bytes` in `seconds`, on a device whose ceiling is 1000 GB/s. */
static const char *table_for(pk_work work, double seconds, double bytes) {
    pk_traits traits = pk_typical_traits();
    traits.compute_units = 100;
    pk_work_row row = {.work = work};
    pk_tally_add(&row.tally, 1, bytes, 0.25);
    for (int call = 1; call < 10; call++)
        pk_tally_add(&row.tally, seconds, bytes, 0);
    pk_text text = {0};
    pk_profile_table(&text, &(pk_operation_row){"pk_launch", row.tally, &row}, "gpu:0", &traits, 1e12);
    char *kept = memcpy(keep_memory(text.length + 1), text.data, text.length);
    pk_text_free(&text);
    return kept;
}

static void a_row_has_every_figure_and_a_hint_only_if_it_is_slow(void **state) {
    const pk_work good = {"smooth", 1, 2, {0, {8, 32, 1}, {100, 100, 1}, 1024, 30, 0, 0, 0.75}, .is_users = true};
    const char *table = table_for(good, 1e-3, 9e8);
    CONTAINS(table, "whose ceiling is 1000 GB/s");
    CONTAINS(table, " 10   1009.000     1000.0      250.0      8x32       75%    900.0     90%\n");
    assert_null(strstr(table, "[1]"));
    CONTAINS(table_for(good, 1e-3, 1e8), "10% [1]\n[1] smooth: If it computes much");
    CONTAINS(table_for(good, 4e-6, 1e3), "over before the device is up to speed");
    CONTAINS(table_for(good, 1e-3, 9e9), "touches only part");

    pk_work work = good;
    work.has_atomics = true;
    CONTAINS(table_for(work, 1e-3, 1e8), "Atomics on one address");
    work.launch.occupancy = 0.1;
    CONTAINS(table_for(work, 1e-3, 1e8), "with 30 registers each");
    work.launch.spilled_bytes = 64;
    CONTAINS(table_for(work, 1e-3, 1e8), "64 bytes of each item's variables");
    work.scattered[0] = 'B';
    CONTAINS(table_for(work, 1e-3, 1e8), "elements of 'B' that are far apart");
    work.launch.group_count[0] = work.launch.group_count[1] = 3;
    CONTAINS(table_for(work, 1e-3, 1e8), "fewer groups (9) than compute units (100)");
}

static void the_table_comes_when_the_queue_is_released_and_only_if_asked_for(void **state) {
    outcome got = shell("POLYKERN_PROFILE=1 " BUILD_ROOT "/examples/views");
    ENDED(got, 0, device.name);
    CONTAINS(got.err, "whose ceiling is");
    CONTAINS(got.err, "\nmatvec ");
    CONTAINS(got.err, "\npk_matvec ");
    CONTAINS(got.err, "\npk_array_read ");
    assert_string_equal(shell("POLYKERN_PROFILE=0 " BUILD_ROOT "/examples/map").err, "");
    assert_null(q->profile);
}

static void the_trace_is_json_with_every_call_in_order_even_before_the_queue_is_released(void **state) {
    const char *path = scratch_path("trace.json");
    use_queue(PK_PARAMS(pk_queue_params, .profile = path));
    use_queue(PK_PARAMS(pk_queue_params, .profile = path));
    pk_array *A = filled(PK_F32, PK_SHAPE(100), 1);
    for (int call = 0; call < 1500; call++)
        OK(run_kernel("kernel k(f32 y[:], const f32 x[:], const f32 unused[:]) { y[global_id(0)] += x[global_id(0)]; }",
                      100, 0,
                      PK_ARGS(ARG(A), ARG(broadcast_of(view_of(A, PK_INDEX(PK_AT(0))), PK_SHAPE(100))), ARG(A))));
    OK(pk_map(q, "a = 1", PK_ARGS(PK_ARG("a", A)), PK_PARAMS(pk_map_params, .name = "\"quoted\\\n\xff")));
    OK(pk_queue_wait(q));
    CONTAINS(read_text(path), "\"name\":\"k\",\"args\":{\"bytes\":804,");

    SKIP_WITHOUT_TOOL(shell("python3 --version").status != 0, "there is no Python to read the JSON");
    const outcome got = shell("python3 " SOURCE_ROOT "/tests/runtime/read_trace.py %s", path);
    ENDED(got, 0, "");
    CONTAINS(got.out, "6 tracks\n");
    CONTAINS(got.out, "kernel k: 1500\n");
    CONTAINS(got.out, "operation pk_map \"quoted\\  : 1\n");
    CONTAINS(got.out, "compile k:");
}

static void a_trace_that_cannot_be_written_is_refused_at_once(void **state) {
    pk_queue *none;
    REFUSED(pk_queue_create(&none, PK_PARAMS(pk_queue_params, .profile = scratch_path("absent/trace.json"))),
            PK_ERROR_FILE, "cannot write the profile to");
    assert_null(none);
}

SUITE(profile, TEST(a_row_has_every_figure_and_a_hint_only_if_it_is_slow),
      TEST(the_table_comes_when_the_queue_is_released_and_only_if_asked_for),
      TEST(the_trace_is_json_with_every_call_in_order_even_before_the_queue_is_released),
      TEST(a_trace_that_cannot_be_written_is_refused_at_once));
