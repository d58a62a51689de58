/* Checked mode. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/sample.h"

static void use_checked_queue(void) {
    use_queue(PK_PARAMS(pk_queue_params, .check = 1));
}

static void a_bad_index_is_reported_once_with_kernel_line_array_index_and_extent(void **state) {
    use_checked_queue();
    pk_array *A = filled(PK_F32, PK_SHAPE(3, 4), 1);
    pk_program *program;
    OK(pk_program_create(&program,
                         "void put(f32 M[:, :], index i, index j) {\n\tM[i, j] = 2;\n}\n"
                         "kernel mark(f32 A[:, :]) { put(A, global_id(0), global_id(1) + (global_id(0) == 1)); }",
                         PK_PARAMS(pk_program_params, .name = "mark.pk")));
    const pk_status status = pk_launch(q, program, "mark", PK_SHAPE(2, 4), PK_ARGS(ARG(A)), NULL);
    pk_program_release(program);
    OK(status);
    OK(pk_map(q, "a += 1", PK_ARGS(PK_ARG("a", A)), NULL));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, NULL);
    assert_string_equal(pk_last_error(), "pk_queue_wait: mark.pk:2:2: error: index 4 is outside axis 1 of 'M', whose "
                                         "extent is 4 (kernel 'mark', item 1, 3)\n\tM[i, j] = 2;\n\t^");
    /* [1, 4] would have been [2, 0], which is inside the buffer. */
    HOLDS(A, 3, 3, 3, 3, 2, 3, 3, 3, 2, 2, 2, 2);
}

static void every_kind_of_access_out_of_bounds_touches_nothing_and_reads_zero(void **state) {
    static const char *const cases[][2] = {
        {"y[0] += y[-n];", "index -5 is outside 'y', whose extent is 4"},
        {"y[n] = 9;", "index 5 is outside 'y'"},
        {"y[i64(n) << 32] = 9;", "index 21474836480 is outside 'y'"},
        {"y[0] += atomic_add(y[n], 9) + atomic_max(y[n], 9);", "index 5 is outside 'y'"},
        {"i32 own[2] = {7, 7}; own[n] = 9; y[0] += own[n];", "index 5 is outside 'own', whose extent is 2"},
        {"local i32 near[3]; near[n] = 9; y[0] += near[n];", "outside 'near', whose extent is 3"},
        {"P p[2] = {{{7, 7}}}; p[0].at[n] = 9; P none = p[n]; y[0] += p[0].at[n] + none.at[0];", "outside 'at'"},
        {"i32x2 v = 7; y[0] += v[n];", "outside 'v', whose extent is 2"},
        {"i32x4 v; load_wide(v, y, n); y[0] += sum(v); store_wide(v + 9, y, 1);", "index 20 is outside 'y'"},
        {"bump(y[n]);", "index 5 is outside 'y'"},
        {"for (i32 i = 0; i++ < 2; y[n]++) {}", "index 5 is outside 'y'"},
    };
    use_checked_queue();
    for (int i = 0; i < LENGTH(cases); i++) {
        char *source = keep_memory(512);
        snprintf(source, 512,
                 "struct P { i32 at[2]; }; void bump(inout i32 x) { x++; } kernel k(i32 y[:], i32 n) { %s }",
                 cases[i][0]);
        sample y = make_sample(PK_I32, (shape){1, {4}}, (arrangement){.kinds = {i % 2 ? AXIS_SHUFFLED : AXIS_PADDED}});
        OK(run_kernel(source, 1, 0, PK_ARGS(ARG(y.view), ARG(5))));
        REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, cases[i][1]);
        check_sample(&y, cases[i][0]);
    }
}

static void a_read_reports_too_and_so_does_a_maps_own_array(void **state) {
    use_checked_queue();
    pk_array *x = VECTOR(PK_I32, 0, 1, 2);
    int32_t got[3];
    OK(pk_map(q, "i32 table[2] = {5, 6}; x = table[x]", PK_ARGS(PK_ARG("x", x)), NULL));
    REFUSED(pk_array_read(q, x, got, sizeof got), PK_ERROR_INDEX, "<map>:1:28: error: index 2 is outside 'table'");
    HOLDS(x, 5, 6, 0);
}

static void the_built_in_kernels_pass_their_own_checks(void **state) {
    use_checked_queue();
    pk_array *A = filled(PK_F32, PK_SHAPE(300, 301), 2), *y = filled(PK_F32, PK_SHAPE(2), 0);
    OK(pk_matvec(q, y, view_of(A, PK_INDEX(PK_LIST(299, 0))), view_of(A, PK_INDEX(PK_AT(7))), NULL));
    HOLDS(y, 1204, 1204);
}

static void the_environment_turns_it_on_and_params_override_that(void **state) {
    const char *source = "kernel k(i32 y[:]) { y[global_id(0)] = 1; }";
    pk_array *inside = view_of(filled(PK_I32, PK_SHAPE(8), 0), PK_INDEX(PK_RANGE(0, 2)));
    setenv("POLYKERN_CHECK", "1", 1);
    use_queue(NULL);
    OK(run_kernel(source, 3, 0, PK_ARGS(ARG(inside))));
    const pk_status checked = pk_queue_wait(q);
    use_queue(PK_PARAMS(pk_queue_params, .check = -1));
    unsetenv("POLYKERN_CHECK");
    assert_int_equal(checked, PK_ERROR_INDEX);
    OK(run_kernel(source, 3, 0, PK_ARGS(ARG(inside))));
    OK(pk_queue_wait(q));
    pk_queue *none;
    REFUSED(pk_queue_create(&none, PK_PARAMS(pk_queue_params, .check = 2)), PK_ERROR_ARGUMENT, "check is 2");
}

SUITE(checked, TEST(a_bad_index_is_reported_once_with_kernel_line_array_index_and_extent),
      TEST(every_kind_of_access_out_of_bounds_touches_nothing_and_reads_zero),
      TEST(a_read_reports_too_and_so_does_a_maps_own_array), TEST(the_built_in_kernels_pass_their_own_checks),
      TEST(the_environment_turns_it_on_and_params_override_that));
