#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/base/dtype.h"
#include "tests/support/rerun.h"
#include "tests/support/spy.h"

static shape row_of(shape s, int axis) {
    return (shape){1, {s.sizes[axis]}};
}

static void random_product(void) {
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_F32, PK_I32, PK_C64);
    const bool is_symmetric = current_seed % 4 == 0;
    shape full = random_shape(2, 150000);
    if (is_symmetric)
        full.sizes[0] = full.sizes[1] = 2 + random_below(380);
    const arrangement a[] = {random_arrangement(2, false), random_arrangement(1, false), random_arrangement(1, true)};
    pk_plan *product =
        PREPARED(pk_matvec_prepare(&plan, q, make_sample(type, row_of(full, 0), a[2]).view,
                                   make_sample(type, full, a[0]).view, make_sample(type, row_of(full, 1), a[1]).view,
                                   PK_PARAMS(pk_matvec_params, .structure = is_symmetric ? PK_SYMMETRIC_LOWER : 0)));
    for (int round = 0; round < ROUNDS; round++) {
        shape s = shrunk(full, round);
        s.sizes[1] = s.sizes[!is_symmetric];
        const sample A = another(type, s, a[0], round), x = another(type, row_of(s, 1), a[1], round);
        sample y = another(type, row_of(s, 0), a[2], round);
        const int64_t alpha = round - 3, beta = round % 3;
        run(product, PK_ARGS(PK_ARG("y", y.view), PK_ARG("A", A.view), PK_ARG("x", x.view),
                             PK_ARG("alpha", (double)alpha), PK_ARG("beta", beta)));
        for (int64_t i = 0; i < y.count; i++) {
            number sum = 0;
            for (int64_t j = 0; j < x.count; j++)
                sum += sample_at(&A, is_symmetric && j > i ? j * x.count + i : i * x.count + j) * sample_at(&x, j);
            sample_set(&y, i, (double)alpha * sum + (double)beta * sample_at(&y, i));
        }
        check_sample(&y, "y");
    }
}

static void products_run_with_new_arrays_offsets_scalars_and_smaller_extents(void **state) {
    for_each_seed(random_product, 4, 12);
}

static void random_map(void) {
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_I16, PK_C64);
    const shape full = random_shape(1 + (int)random_below(3), 60000);
    const arrangement a[] = {random_arrangement(full.rank, true), random_arrangement(full.rank, false),
                             random_arrangement(1, false)};
    pk_plan *map = PREPARED(pk_map_prepare(
        &plan, q, "y += a * x - row + position(0) % 2",
        PK_ARGS(PK_ARG("y", make_sample(type, full, a[0]).view), PK_ARG("x", make_sample(type, full, a[1]).view),
                PK_ARG("row", make_sample(type, row_of(full, full.rank - 1), a[2]).view), PK_ARG("a", 1)),
        NULL));
    for (int round = 0; round < ROUNDS; round++) {
        const shape s = shrunk(full, round);
        sample y = another(type, s, a[0], round);
        const sample x = another(type, s, a[1], round), row = another(type, row_of(s, s.rank - 1), a[2], round);
        run(map, PK_ARGS(PK_ARG("y", y.view), PK_ARG("x", x.view), PK_ARG("row", row.view), PK_ARG("a", round)));
        for (int64_t i = 0; i < y.count; i++)
            sample_set(&y, i,
                       sample_at(&y, i) + round * sample_at(&x, i) - sample_at(&row, i % row.count) +
                           (double)(i / (y.count / s.sizes[0]) % 2));
        check_sample(&y, "y");
    }
}

static void maps_run_with_new_arrays_offsets_scalars_and_smaller_extents(void **state) {
    for_each_seed(random_map, 3, 10);
}

static void random_reduction(void) {
    const shape full = random_shape(3, 150000);
    const pk_reduce_op op = (const pk_reduce_op[]){PK_CUSTOM, PK_SUM, PK_ARGMAX}[current_seed % 3];
    const int kept = (int)random_below(3), axes[] = {kept == 0, kept == 2 ? 1 : 2};
    const arrangement a[] = {random_arrangement(3, false), random_arrangement(1, true)};
    pk_plan *reduction =
        PREPARED(pk_reduce_prepare(&plan, q, make_sample(PK_I32, row_of(full, kept), a[1]).view, op, "x",
                                   PK_ARGS(PK_ARG("x", make_sample(PK_I32, full, a[0]).view)),
                                   PK_PARAMS(pk_reduce_params, .axis_count = 2, .axes = axes, .init = pk_integer(0),
                                             .combine = op == PK_CUSTOM ? "a + b" : NULL)));
    for (int round = 0; round < ROUNDS; round++) {
        const shape s = shrunk(full, round);
        const sample x = another(PK_I32, s, a[0], round);
        sample out = another(PK_I32, row_of(s, kept), a[1], round);
        const int init = round % 4 - 1;
        run(reduction, PK_ARGS(PK_ARG("x", x.view), PK_ARG("out", out.view), PK_ARG("init", init)));
        const int64_t strides[] = {s.sizes[1] * s.sizes[2], s.sizes[2], 1}, inner = s.sizes[axes[1]];
        for (int64_t k = 0; k < out.count; k++) {
            double total = init, best = init, position = -1;
            for (int64_t n = 0; n < s.sizes[axes[0]] * inner; n++) {
                const double value = creal(
                    sample_at(&x, k * strides[kept] + n / inner * strides[axes[0]] + n % inner * strides[axes[1]]));
                total += value;
                position = value > best ? (double)n : position;
                best = fmax(best, value);
            }
            sample_set(&out, k, op == PK_ARGMAX ? position : total);
        }
        check_sample(&out, "out");
    }
}

static void reductions_run_with_new_arrays_offsets_scalars_and_smaller_extents(void **state) {
    for_each_seed(random_reduction, 3, 9);
}

static void count_general_runs(void *count, const char *line) {
    *(int *)count += strstr(line, "general form") != NULL;
}

static void aligned_runs_keep_the_fast_kernels_and_their_bits(void **state) {
    static int general_runs;
    use_queue(PK_PARAMS(pk_queue_params, .log = count_general_runs, .log_data = &general_runs));
    pk_array *A = array_of(PK_F32, PK_SHAPE(4096, 512), NULL), *x = filled(PK_F32, PK_SHAPE(4096), 0.1);
    pk_array *y = filled(PK_F32, PK_SHAPE(512), 7), *direct = filled(PK_F32, PK_SHAPE(512), 0);
    OK(pk_map(q, "A = sin(f32(position(0) * 3 + position(1)))", PK_ARGS(PK_ARG("A", A)), NULL));
    pk_array *At = derived(pk_array_transpose, A);
    pk_plan *product = PREPARED(pk_matvec_prepare(&plan, q, y, At, x, NULL));
    HOLDS(view_of(y, PK_INDEX(PK_AT(0))), 7); /* preparing runs nothing */
    run(product, 0, NULL);
    OK(pk_matvec(q, direct, At, x, NULL));
    assert_memory_equal(contents_of(y), contents_of(direct), 512 * sizeof(float));
    run(product, PK_ARGS(PK_ARG("A", view_of(At, PK_INDEX(PK_RANGE(8, 408), PK_RANGE(3, 3000)))),
                         PK_ARG("x", view_of(x, PK_INDEX(PK_RANGE(3, 3000)))),
                         PK_ARG("y", view_of(y, PK_INDEX(PK_RANGE(0, 400))))));
    assert_int_equal(general_runs, 0);
    pk_array *none = view_of(x, PK_INDEX(PK_RANGE(0, 0)));
    run(product, PK_ARGS(PK_ARG("A", view_of(At, PK_INDEX(PK_WHOLE, PK_RANGE(0, 0)))), PK_ARG("x", none),
                         PK_ARG("y", direct), PK_ARG("alpha", INFINITY)));
    HOLDS(view_of(direct, PK_INDEX(PK_AT(5))), 0);
}

static void kernels_run_with_smaller_ranges_aliases_and_their_tuning(void **state) {
    pk_program *program =
        program_of("struct Step { i32 add; };"
                   "kernel k<T, i32 TIMES = 1>(T y[:], const T x[:], T a, Step step) { index i = global_id(0);"
                   "    y[i] = a; y[i] = y[i] + x[i] + step.add + 0 * TIMES; }");
    pk_array *y = VECTOR(PK_F32, 0, 0, 0, 0), *x = VECTOR(PK_F32, 1, 2, 3, 4);
    int32_t add = 100;
    pk_plan *launch = PREPARED(pk_launch_prepare(
        &plan, q, program, "k", PK_SHAPE(4), PK_ARGS(ARG(y), ARG(x), ARG(1), ARG(pk_struct_value(&add, sizeof add))),
        PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(PK_CHOICE("TIMES", 1, 2)))));
    add = 200;
    HOLDS(y, 0, 0, 0, 0);
    run(launch, 0, NULL);
    HOLDS(y, 102, 103, 104, 105);
    run_with(launch, PK_ARGS(PK_ARG("a", 0.5), PK_ARG("x", y), PK_ARG("step", pk_struct_value(&add, sizeof add))),
             PK_PARAMS(pk_plan_run_params, .rank = PK_SHAPE(2)));
    HOLDS(y, 201, 201, 104, 105);
    run_with(launch, PK_ARGS(PK_ARG("y", view_of(y, PK_INDEX(PK_RANGE_BY(3, 0, -2))))),
             PK_PARAMS(pk_plan_run_params, .rank = PK_SHAPE(2)));
    HOLDS(y, 201, 103, 104, 102);
    REFUSED(pk_plan_run(q, launch, 0, NULL, PK_PARAMS(pk_plan_run_params, .rank = PK_SHAPE(5))), PK_ERROR_ARGUMENT,
            "range[0] is 5, but was prepared for up to 4");
    REFUSED(pk_plan_run(q, launch, PK_ARGS(PK_ARG("TIMES", 2)), NULL), PK_ERROR_ARGUMENT,
            "TIMES is part of what was compiled");
    launch = PREPARED(pk_launch_prepare(&plan, q, program_of("kernel k<T>(f32 y[:], T a) { y[0] = 7 / a; }"), "k",
                                        PK_SHAPE(1), PK_ARGS(ARG(y), ARG(1)), NULL));
    REFUSED(pk_plan_run(q, launch, PK_ARGS(PK_ARG("a", 2.0)), NULL), PK_ERROR_ARGUMENT,
            "a is real, but was prepared as an integer");
}

static void copies_fills_and_scatter_adds_are_prepared_too(void **state) {
    pk_array *x = VECTOR(PK_I64, 1, 2, 3, 4), *y = VECTOR(PK_I64, 0, 0, 0, 0), *z = VECTOR(PK_F32, 0, 0);
    pk_plan *copy = PREPARED(pk_copy_prepare(&plan, q, y, x));
    run(copy, PK_ARGS(PK_ARG("in", view_of(x, PK_INDEX(PK_REVERSED)))));
    HOLDS(y, 4, 3, 2, 1);
    run(copy, PK_ARGS(PK_ARG("out", view_of(y, PK_INDEX(PK_RANGE(1, 3)))),
                      PK_ARG("in", view_of(x, PK_INDEX(PK_RANGE(0, 2))))));
    HOLDS(y, 4, 1, 2, 1);
    run(PREPARED(pk_fill_prepare(&plan, q, y, pk_integer(0))), PK_ARGS(PK_ARG("value", INT64_C(1) << 40)));
    HOLDS(y, 0x1p40, 0x1p40, 0x1p40, 0x1p40);
    run(PREPARED(pk_fill_prepare(&plan, q, z, pk_integer(0))), PK_ARGS(PK_ARG("value", 2.5)));
    HOLDS(z, 2.5, 2.5);
    pk_plan *scatter = PREPARED(pk_scatter_add_prepare(&plan, q, view_of(z, PK_INDEX(PK_LIST(1, 0, 1, 1))), x, NULL));
    run(scatter, PK_ARGS(PK_ARG("values", view_of(x, PK_INDEX(PK_REVERSED)))));
    HOLDS(z, 5.5, 9.5);
    REFUSED(pk_plan_run(q, scatter, PK_ARGS(PK_ARG("out", view_of(z, PK_INDEX(PK_LIST(0, 0, 1, 0))))), NULL),
            PK_ERROR_ARGUMENT, "a plan never allocates");
}

static void a_list_that_was_evenly_spaced_may_become_any_list_and_a_set_any_set(void **state) {
    pk_array *x = VECTOR(PK_I32, 1, 2, 4, 8), *out = SCALAR(PK_I32, 0);
    pk_plan *sum = PREPARED(pk_reduce_prepare(&plan, q, out, PK_SUM, "x",
                                              PK_ARGS(PK_ARG("x", view_of(x, PK_INDEX(PK_LIST(0, 1, 2, 3))))), NULL));
    run(sum, PK_ARGS(PK_ARG("x", view_of(x, PK_INDEX(PK_LIST(3, 0, 1))))));
    HOLDS(out, 11);
    pk_array *views[2];
    for (int i = 0; i < 2; i++) {
        pk_index_set *set;
        OK(pk_index_set_create(&set, q, i ? VECTOR(PK_I32, 2, 9) : VECTOR(PK_I32, 0, 1, 2), NULL));
        views[i] = view_of(x, PK_INDEX(PK_SET(keep_handle(set, pk_index_set_release))));
    }
    run(PREPARED(pk_reduce_prepare(&plan, q, out, PK_SUM, "x", PK_ARGS(PK_ARG("x", views[0])), NULL)),
        PK_ARGS(PK_ARG("x", views[1])));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "position 1 of an index set held 9");
    HOLDS(out, 4);
    pk_index_set *narrow;
    OK(pk_index_set_create(&narrow, q, VECTOR(PK_I16, 1), NULL));
    REFUSED(pk_plan_run(q, plan,
                        PK_ARGS(PK_ARG("x", view_of(x, PK_INDEX(PK_SET(keep_handle(narrow, pk_index_set_release)))))),
                        NULL),
            PK_ERROR_ARGUMENT, "axis 0 of x has an index set that differs");
}

static void more_words_than_a_launch_takes_need_no_wait(void **state) {
    enum { COUNT = 24 };
    char statements[512] = "a0 = 0", names[COUNT][8];
    pk_arg args[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "a%d", i);
        snprintf(statements + strlen(statements), 16, " + a%d", i);
        args[i] = PK_ARG(names[i], filled(PK_I32, PK_SHAPE(2, 2, 2, 2, 2, 2, 2), i));
    }
    pk_plan *map = PREPARED(pk_map_prepare(&plan, q, statements, COUNT, args, NULL));
    run(map, PK_ARGS(PK_ARG("a1", view_of(args[2].value.array, PK_INDEX(PK_REVERSED)))));
    const int32_t *sums = contents_of(args[0].value.array);
    for (int i = 0; i < 128; i++)
        assert_int_equal(sums[i], COUNT * (COUNT - 1) / 2 + 1);
}

static void a_run_that_does_not_fit_is_refused_by_name_and_changes_nothing(void **state) {
    pk_array *y = VECTOR(PK_F32, 1, 2, 3), *x = VECTOR(PK_F32, 4, 5, 6), *longer = VECTOR(PK_F32, 1, 2, 3, 4), *host;
    pk_plan *map =
        PREPARED(pk_map_prepare(&plan, q, "y += x / n", PK_ARGS(PK_ARG("y", y), PK_ARG("x", x), PK_ARG("n", 1)), NULL));
    OK(pk_array_wrap_host(&host, q, PK_F32, PK_SHAPE(3), keep_memory(12), NULL));
    const struct {
        pk_arg arg;
        const char *message;
    } cases[] = {
        {PK_ARG("x", longer), "pk_plan_run: axis 0 of x has size 4, but was prepared for up to 3"},
        {PK_ARG("x", VECTOR(PK_I32, 1, 2, 3)), "x holds i32 in rank 1, but was prepared as f32 in rank 1"},
        {PK_ARG("x", view_of(longer, PK_INDEX(PK_LIST(3, 0, 1)))), "axis 0 of x is gathered"},
        {PK_ARG("x", view_of(x, PK_INDEX(PK_RANGE(0, 2)))), "pk_plan_run: x has shape (2), which does not broadcast"},
        {PK_ARG("x", view_of(y, PK_INDEX(PK_REVERSED))), "a copy of an input that an output overlaps"},
        {PK_ARG("x", keep(host)), "a host array makes the host wait"},
        {PK_ARG("x", 2), "x must be an array"},
        {PK_ARG("y", derived(pk_array_read_only, y)), "y is read-only"},
        {PK_ARG("n", 2.0), "n is real, but was prepared as an integer"},
        {PK_ARG("n", INT64_C(1) << 40), "prepare it with a number of a type"},
        {PK_ARG("xx", x), "no argument named 'xx'"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        REFUSED(pk_plan_run(q, map, 1, &cases[i].arg, NULL), PK_ERROR_ARGUMENT, cases[i].message);
    HOLDS(y, 1, 2, 3);
    run(map, PK_ARGS(PK_ARG("x", y)));
    HOLDS(y, 2, 4, 6);
    REFUSED(pk_map_prepare(&plan, q, "y = z", PK_ARGS(PK_ARG("y", y)), NULL), PK_ERROR_SOURCE, "'z'");
    REFUSED(pk_reduce_prepare(&plan, q, y, PK_SUM, "out", PK_ARGS(PK_ARG("out", x)), NULL), PK_ERROR_ARGUMENT,
            "an operand is named out");
    assert_null(plan);
}

static void a_plan_outlives_its_queue_and_arrays_and_keeps_checking(void **state) {
    pk_array *x, *sum = SCALAR(PK_I32, 0);
    pk_queue *first;
    OK(pk_queue_create(&first, NULL));
    OK(pk_array_create(&x, first, PK_I32, PK_SHAPE(3000000), NULL));
    OK(pk_fill(first, x, pk_integer(1)));
    pk_plan *total = PREPARED(pk_reduce_prepare(&plan, first, sum, PK_SUM, "x", PK_ARGS(PK_ARG("x", x)), NULL));
    pk_array_release(x);
    pk_queue_release(first);
    OK(pk_plan_run(q, total, 0, NULL, NULL));
    HOLDS(sum, 3000000);

    pk_queue *unchecked = pk_queue_retain(q);
    use_queue(PK_PARAMS(pk_queue_params, .check = 1));
    pk_plan *stray = PREPARED(pk_launch_prepare(&plan, q, program_of("kernel k(i32 x[:]) { x[global_id(0)] = 1; }"),
                                                "k", PK_SHAPE(3), PK_ARGS(ARG(VECTOR(PK_I32, 0, 0))), NULL));
    run(stray, 0, NULL);
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "index 2 is outside 'x'");
    REFUSED(pk_plan_run(q, total, 0, NULL, NULL), PK_ERROR_ARGUMENT, "not made in checked mode, but the queue checks");
    REFUSED(pk_plan_run(unchecked, stray, 0, NULL, NULL), PK_ERROR_ARGUMENT, "made in checked mode");
    pk_queue_release(unchecked);
}

SUITE(plans, TEST(products_run_with_new_arrays_offsets_scalars_and_smaller_extents),
      TEST(maps_run_with_new_arrays_offsets_scalars_and_smaller_extents),
      TEST(reductions_run_with_new_arrays_offsets_scalars_and_smaller_extents),
      TEST(aligned_runs_keep_the_fast_kernels_and_their_bits),
      TEST(kernels_run_with_smaller_ranges_aliases_and_their_tuning),
      TEST(copies_fills_and_scatter_adds_are_prepared_too),
      TEST(a_list_that_was_evenly_spaced_may_become_any_list_and_a_set_any_set),
      TEST(more_words_than_a_launch_takes_need_no_wait),
      TEST(a_run_that_does_not_fit_is_refused_by_name_and_changes_nothing),
      TEST(a_plan_outlives_its_queue_and_arrays_and_keeps_checking));
