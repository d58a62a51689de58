/* Users' kernels. */
#include "tests/support/sample.h"
#include "tests/support/shell.h"

static pk_program *samples(void) {
    return program_of(read_text(SOURCE_ROOT "/examples/samples.pk"));
}

static void random_sample_matvec(void) {
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_C64, PK_I32, PK_F16, PK_I8);
    const shape s = random_shape(2, 3000);
    sample A = random_sample(type, s, false), x = random_sample(type, (shape){1, {s.sizes[1]}}, false);
    sample y = random_sample(type, (shape){1, {s.sizes[0]}}, true);
    OK(pk_launch(q, samples(), "matvec", PK_SHAPE(y.count),
                 PK_ARGS(PK_ARG(NULL, y.view), PK_ARG(NULL, A.view), PK_ARG(NULL, x.view)), NULL));
    for (int64_t i = 0; i < y.count; i++) {
        number sum = 0;
        for (int64_t j = 0; j < x.count; j++)
            sum += sample_at(&A, i * x.count + j) * sample_at(&x, j);
        sample_set(&y, i, sum);
    }
    check_sample(&y, "y");
}

static void the_sample_matvec_works_on_random_views(void **state) {
    for_each_seed(random_sample_matvec, 4, 30);
}

static void the_sample_histogram_counts_with_its_last_group_partly_filled(void **state) {
    enum { N = 10007, BINS = 7 };
    double *data = keep_memory(N * sizeof *data), expected[BINS] = {0};
    seed_random(1);
    for (int i = 0; i < N; i++)
        expected[(int)(data[i] = (double)random_below(256)) % BINS]++;
    pk_array *counts = filled(PK_U32, PK_SHAPE(BINS), 0);
    OK(pk_launch(
        q, samples(), "histogram", PK_SHAPE(N),
        PK_ARGS(PK_ARG("data", array_of(PK_U8, PK_SHAPE(N), data)), PK_ARG("counts", counts), PK_ARG("BINS", BINS)),
        NULL));
    check_values(counts, BINS, expected, __FILE__, __LINE__);
}

static void random_sample_transpose(void) {
    const pk_dtype type = random_type();
    const int64_t m = 1 + random_below(70), n = 1 + random_below(70);
    sample A = random_sample(type, (shape){2, {m, n}}, false), B = random_sample(type, (shape){2, {n, m}}, true);
    OK(pk_launch(q, samples(), "transpose", PK_SHAPE(m, n), PK_ARGS(PK_ARG("B", B.view), PK_ARG("A", A.view)), NULL));
    for (int64_t k = 0; k < A.count; k++)
        sample_set(&B, k % n * m + k / n, sample_at(&A, k));
    check_sample(&B, "B");
}

static void the_sample_transpose_works_on_random_views(void **state) {
    for_each_seed(random_sample_transpose, 2, 20);
}

static void a_kernel_runs_exactly_once_for_each_point_of_any_range(void **state) {
    pk_program *program =
        program_of("kernel mark(i32 y[:]) {"
                   "  y[(global_id(0) * global_size(1) + global_id(1)) * global_size(2) + global_id(2)] += 1; }");
    static const int64_t ranges[][3] = {{3, 5, 7}, {70000, 1, 1}, {1, 70000, 2}, {4, 0, 4}};
    for (int k = 0; k < LENGTH(ranges); k++) {
        sample y = make_sample(PK_I32, (shape){1, {ranges[k][0] * ranges[k][1] * ranges[k][2]}}, (arrangement){0});
        /* With these groups, there are more than 65,535 in a slow dimension. */
        OK(pk_launch(q, program, "mark", 3, ranges[k], PK_ARGS(PK_ARG("y", y.view)),
                     k ? PK_PARAMS(pk_launch_params, .group = {1, 1, 2}) : NULL));
        for (int64_t i = 0; i < y.count; i++)
            sample_set(&y, i, sample_at(&y, i) + 1);
        check_sample(&y, "y");
    }
}

static void helpers_take_structs_inout_values_and_arrays_of_every_kind(void **state) {
    pk_program *program = program_of("generic i32 N = 3; extern const f32 scale; const i32 TWICE = 2 * N;\n"
                                     "struct Pair { f32 sum; i32 count; };\n"
                                     "void add<T>(inout Pair p, const T a[:]) { for (index i = 0; i < size(a, 0); i++) "
                                     "{ p.sum += scale * a[i]; p.count++; } }\n"
                                     "void swap<T>(inout T a, inout T b) { T was = a; a = b; b = was; }\n"
                                     "kernel k(f32 y[:], const f32 x[:]) group(4) {\n"
                                     "    local i32 near[4];\n"
                                     "    u8 own[TWICE] = {10, 20};\n"
                                     "    near[local_id(0)] = 100;\n"
                                     "    barrier();\n"
                                     "    Pair p = {0.5};\n"
                                     "    add(p, x); add(p, near); add(p, own);\n"
                                     "    if (in_range()) { y[0] = p.sum; y[1] = p.count; swap(y[0], y[1]); }\n"
                                     "}");
    pk_array *y = VECTOR(PK_F32, 0, 0);
    OK(pk_launch(q, program, "k", PK_SHAPE(1),
                 PK_ARGS(PK_ARG("y", y), PK_ARG("x", VECTOR(PK_F32, 1, 2)), PK_ARG("scale", 2)), NULL));
    HOLDS(y, 12, 866.5);
}

static void numbers_convert_to_their_parameters_or_are_refused(void **state) {
    pk_program *program = program_of(
        "kernel k<T>(T y[:], f32 a, u8 b, T c, f16 d, index e) { y[0] = a; y[1] = b; y[2] = c; y[3] = d; y[4] = e; }");
    pk_array *y = VECTOR(PK_F32, 0, 0, 0, 0, 0);
    pk_arg args[] = {PK_ARG("y", y),         PK_ARG("a", 2.0),
                     PK_ARG("b", 255),       PK_ARG("c", SCALAR(PK_I32, 7)),
                     PK_ARG("d", 2049.0001), PK_ARG("e", INT64_C(1) << 40)};
    OK(pk_launch(q, program, "k", PK_SHAPE(1), LENGTH(args), args, NULL));
    HOLDS(y, 2, 255, 7, 2050, 0x1p40);
    args[2] = PK_ARG("b", 256);
    REFUSED(pk_launch(q, program, "k", PK_SHAPE(1), LENGTH(args), args, NULL), PK_ERROR_ARGUMENT,
            "pk_launch: b is 256, which does not fit u8");
}

static void arguments_may_alias(void **state) {
    pk_array *y = VECTOR(PK_I32, 1, 0);
    OK(pk_launch(q,
                 program_of("kernel k(i32 y[:], const i32 x[:]) { i32 was = x[0]; y[0] = 5; y[1] = 10 * was + x[0]; }"),
                 "k", PK_SHAPE(1), PK_ARGS(PK_ARG("y", y), PK_ARG("x", y)), NULL));
    HOLDS(y, 5, 15);
}

static void atomics_add_in_global_and_local_memory(void **state) {
    pk_program *program = program_of(
        "kernel k<T>(T y[:]) { local T sum[1]; if (local_id(0) == 0) sum[0] = 0; barrier();"
        "  if (in_range()) atomic_add(sum[0], -2); barrier(); if (local_id(0) == 0) atomic_add(y[0], sum[0]); }");
    static const pk_dtype types[] = {PK_F32, PK_I64, PK_F64};
    for (int k = 0; k < (!device.has_atomics64 ? 1 : device.has_f64 ? 3 : 2); k++) {
        pk_array *y = VECTOR(types[k], 1);
        OK(pk_launch(q, program, "k", PK_SHAPE(5001), PK_ARGS(PK_ARG("y", y)), NULL));
        HOLDS(y, -10001);
    }
}

static void shuffles_exchange_values_within_a_subgroup(void **state) {
    pk_array *y = filled(PK_I64, PK_SHAPE(128), 0);
    OK(pk_launch(
        q,
        program_of(
            "kernel k(i64 y[:]) { y[global_id(0)] = subgroup_shuffle_xor(i64(global_id(0)) * -0x100000001, 5); }"),
        "k", PK_SHAPE(128), PK_ARGS(PK_ARG("y", y)), PK_PARAMS(pk_launch_params, .group = {64})));
    HOLDS(view_of(y, PK_INDEX(PK_AT(66))), (66 ^ (5 & (device.subgroup_size - 1))) * -(0x1p32 + 1));
}

static void a_large_private_array_makes_groups_smaller_and_does_not_crash(void **state) {
    pk_program *program = program_of("kernel k(i32 y[:]) { i32 a[8192]; a[global_id(0)] = 3; barrier(); if "
                                     "(in_range()) y[global_id(0)] = a[y[global_id(0)]]; }");
    pk_array *y = VECTOR(PK_I32, 0, 0, 2);
    OK(pk_launch(q, program, "k", PK_SHAPE(3), PK_ARGS(PK_ARG("y", y)), NULL));
    HOLDS(y, 3, 0, 3);
}

static void wrong_launches_are_refused_by_name(void **state) {
    pk_program *p = samples(), *missing;
    pk_array *A = array_of(PK_F32, PK_SHAPE(2, 2), NULL), *x = VECTOR(PK_F32, 1, 2);
    const pk_arg good[] = {PK_ARG("y", x), PK_ARG("A", A), PK_ARG("x", x), PK_ARG("z", x)};
    REFUSED(pk_launch(q, p, "matvek", PK_SHAPE(2), 3, good, NULL), PK_ERROR_ARGUMENT,
            "it has matvec, histogram, transpose");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(2), 2, good, NULL), PK_ERROR_ARGUMENT, "the argument x is missing");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(2), 4, good, NULL), PK_ERROR_ARGUMENT, "no parameter named 'z'");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(2), PK_ARGS(good[0], good[0]), NULL), PK_ERROR_ARGUMENT,
            "y is given twice");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(2), PK_ARGS(good[0], good[1], PK_ARG("x", 1)), NULL), PK_ERROR_ARGUMENT,
            "x must be an array");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(2), PK_ARGS(good[0], good[1], PK_ARG("x", A)), NULL), PK_ERROR_ARGUMENT,
            "x has rank 2, but the kernel takes rank 1");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(2), PK_ARGS(good[0], good[1], PK_ARG("x", VECTOR(PK_I32, 1, 2))), NULL),
            PK_ERROR_ARGUMENT, "x holds i32, but the kernel takes f32");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(1, 1, 1, 1), 3, good, NULL), PK_ERROR_ARGUMENT, "must have 1, 2 or 3");
    REFUSED(pk_launch(q, p, "matvec", PK_SHAPE(2), 3, good, PK_PARAMS(pk_launch_params, .group = {1 << 20})),
            PK_ERROR_LIMIT, "group[0] is 1048576");
    REFUSED(pk_launch(q, p, "transpose", PK_SHAPE(2), PK_ARGS(PK_ARG("B", A), good[1]), NULL), PK_ERROR_ARGUMENT,
            "the kernel's group has 2");
    REFUSED(pk_program_load(&missing, scratch_path("absent.pk"), NULL), PK_ERROR_FILE, "absent.pk");
    REFUSED(pk_program_load(&missing, scratch_file("bad.pk", "\nkernel k( {}"), NULL), PK_ERROR_SOURCE,
            "bad.pk:2:11: error:");
    assert_null(missing);
    HOLDS(x, 1, 2);
}

SUITE(launch, TEST(the_sample_matvec_works_on_random_views),
      TEST(the_sample_histogram_counts_with_its_last_group_partly_filled),
      TEST(the_sample_transpose_works_on_random_views), TEST(a_kernel_runs_exactly_once_for_each_point_of_any_range),
      TEST(helpers_take_structs_inout_values_and_arrays_of_every_kind),
      TEST(numbers_convert_to_their_parameters_or_are_refused), TEST(arguments_may_alias),
      TEST(atomics_add_in_global_and_local_memory), TEST(shuffles_exchange_values_within_a_subgroup),
      TEST(a_large_private_array_makes_groups_smaller_and_does_not_crash), TEST(wrong_launches_are_refused_by_name));
