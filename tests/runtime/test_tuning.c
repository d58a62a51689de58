/* Asking how a launch would run, and tuning it. */
#include "core/runtime/queue.h"
#include "tests/support/harness.h"

#define TUNED(...) PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(__VA_ARGS__))

static void a_query_tells_the_group_that_the_launch_then_has_and_runs_nothing(void **state) {
    pk_program *program =
        program_of("kernel k(i32 y[:]) { local i32 all[100]; all[local_id(1) % 100] = 1; barrier();"
                   "  if (global_id(0) + global_id(1) == 0) store_wide(i32x4(group_size(0), group_size(1),"
                   "    group_count(0), group_count(1)) * all[y[0]], y, 0); }");
    pk_array *y = filled(PK_I32, PK_SHAPE(4), 0);
    pk_launch_info info = {.size = sizeof info};
    OK(pk_launch_query(q, program, "k", PK_SHAPE(300, 500), PK_ARGS(ARG(y)), NULL, &info));
    HOLDS(y, 0, 0, 0, 0);
    OK(pk_launch(q, program, "k", PK_SHAPE(300, 500), PK_ARGS(ARG(y)), NULL));
    HOLDS(y, info.group[0], info.group[1], info.group_count[0], info.group_count[1]);
    assert_in_range(info.group[0] * info.group[1] * info.group[2], 1, info.max_group_size);
    assert_in_range(info.local_bytes, 400, 512);
    if (device.backend[0] == 'o') {
        assert_true(info.registers == -1 && info.occupancy == -1);
    } else {
        assert_in_range(info.registers, 4, 64);
        assert_true(info.occupancy > 0.5 && info.occupancy <= 1 && info.spilled_bytes == 0);
    }
}

/* A hundred live values leave no room for the largest group, unless the kernel is compiled for it. */
static void a_kernel_with_many_registers_runs_in_its_own_group_and_in_the_largest(void **state) {
    const char *source = "kernel k(u32 y[:], i32 turns) { u32 a[100]; index i = global_id(0);"
                         "  unroll for (i32 k = 0; k < 100; k++) a[k] = y[i] + k;"
                         "  unroll(1) for (i32 n = 0; n < turns; n++)"
                         "    unroll for (i32 k = 0; k < 100; k++) a[k] = a[k] * a[(k + 7) % 100] + 1;"
                         "  u32 total = 0; unroll for (i32 k = 0; k < 100; k++) total += a[k]; y[i] = total; }";
    uint32_t a[100], total = 0;
    for (uint32_t k = 0; k < 100; k++)
        a[k] = 3 + k;
    for (int k = 0; k < 200; k++)
        a[k % 100] = a[k % 100] * a[(k + 7) % 100] + 1;
    for (int k = 0; k < 100; k++)
        total += a[k];
    for (int64_t group = 0; group <= 1024 && group <= device.max_group_size; group += 1024) {
        pk_array *y = filled(PK_U32, PK_SHAPE(600000), 3);
        OK(run_kernel(source, 600000, group, PK_ARGS(ARG(y), ARG(2))));
        HOLDS(view_of(y, PK_INDEX(PK_LIST(0, 599999))), total, total);
    }
}

static const char counting[] = "kernel k<i32 STEP, i32 ROOM = 1>(i32 y[:], const i32 x[:], i32 marks[:]) {"
                               "  local i32 all[ROOM]; all[0] = 1; y[global_id(0)] += x[global_id(0)];"
                               "  atomic_or(marks[0], STEP * all[0]); atomic_max(marks[1], group_size(0)); }";

static void tuning_leaves_the_data_as_one_run_of_the_winner_would(void **state) {
    pk_program *program = program_of(counting);
    pk_array *y = VECTOR(PK_I32, 1, 2, 3), *marks = VECTOR(PK_I32, 0, 0);
    const pk_arg args[] = {ARG(y), ARG(y), ARG(marks)};
    const pk_launch_params *params = TUNED(PK_CHOICE("STEP", 1, 2), PK_CHOICE("group", 1 << 20, 32, 64));
    OK(pk_launch(q, program, "k", PK_SHAPE(3), 3, args, params));
    HOLDS(y, 2, 4, 6);

    pk_launch_info info = {.size = sizeof info};
    OK(pk_launch_query(q, program, "k", PK_SHAPE(3), 3, args, params, &info));
    assert_int_equal(q->launch_count, 0); /* it is remembered */
    assert_in_range(info.chosen[1], 1, 2);
    assert_int_equal(info.group[0], 32 * info.chosen[1]);
    HOLDS(marks, 1 + info.chosen[0], info.group[0]);
    OK(pk_launch(q, program, "k", PK_SHAPE(3), 3, args, params));
    assert_int_equal(q->launch_count, 1);
    HOLDS(y, 4, 8, 12);
}

/* The losers do five million times the work, so no noise can make them win. */
static void the_fastest_wins(void **state) {
    pk_program *program = program_of("kernel k<i32 TURNS>(u32 y[:]) { u32 x = y[0];"
                                     "  unroll(1) for (i32 n = 0; n < TURNS; n++) x = x * x + n; y[0] = x; }");
    pk_array *y = VECTOR(PK_U32, 3);
    OK(pk_launch(q, program, "k", PK_SHAPE(1), PK_ARGS(ARG(y)), TUNED(PK_CHOICE("TURNS", 5000000, 1, 5000001))));
    HOLDS(y, 9);
}

static void wrong_choices_are_refused_and_change_nothing(void **state) {
    pk_program *p = program_of(counting);
    pk_array *y = VECTOR(PK_I32, 1, 2);
    const pk_arg args[] = {ARG(y), ARG(y), ARG(y), PK_ARG("STEP", 1)};
    REFUSED(pk_launch(q, p, "k", PK_SHAPE(2), 4, args, TUNED(PK_CHOICE("ROOM", 1 << 28, 1 << 29))), PK_ERROR_LIMIT,
            "local arrays need");
    REFUSED(pk_launch(q, p, "k", PK_SHAPE(2), 4, args, TUNED(PK_CHOICE("STEP", 1))), PK_ERROR_ARGUMENT, "given twice");
    REFUSED(pk_launch(q, p, "k", PK_SHAPE(2), 3, args, TUNED(PK_CHOICE("STPE", 1))), PK_ERROR_ARGUMENT, "mean 'STEP'");
    REFUSED(pk_launch(q, p, "k", PK_SHAPE(2), 4, args, TUNED(PK_CHOICE("x", 1))), PK_ERROR_ARGUMENT,
            "no generic constant");
    REFUSED(pk_launch(q, p, "k", PK_SHAPE(2, 1), 4, args, TUNED(PK_CHOICE("group", 1, 2, 3))), PK_ERROR_ARGUMENT,
            "each group needs 2");
    REFUSED(pk_launch(q, p, "k", PK_SHAPE(2), 4, args, TUNED(PK_CHOICE("group", 0))), PK_ERROR_ARGUMENT, "the size 0");
    REFUSED(pk_launch(q, p, "k", PK_SHAPE(2), 4, args, TUNED(pk_choice_of("ROOM", 0, NULL))), PK_ERROR_ARGUMENT,
            "needs a name, and 1 to");
    HOLDS(y, 1, 2);
}

SUITE(tuning, TEST(a_query_tells_the_group_that_the_launch_then_has_and_runs_nothing),
      TEST(a_kernel_with_many_registers_runs_in_its_own_group_and_in_the_largest),
      TEST(tuning_leaves_the_data_as_one_run_of_the_winner_would), TEST(the_fastest_wins),
      TEST(wrong_choices_are_refused_and_change_nothing));
