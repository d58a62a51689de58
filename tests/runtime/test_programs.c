/* Programs that share helpers, what they tell of themselves, and read-only arguments. */
#include "tests/support/harness.h"

static pk_status create_using(pk_program **program, const char *source, int count, pk_program *const *uses) {
    return pk_program_create(program, source,
                             PK_PARAMS(pk_program_params, .name = "own.pk", .use_count = count, .uses = uses));
}

static void programs_share_helpers_and_each_source_counts_once(void **state) {
    pk_program *base, *left, *right, *top, *clash;
    OK(pk_program_create(&base, "const i32 TEN = 10; T square<T>(T x) { return x * x; }",
                         PK_PARAMS(pk_program_params, .name = "base.pk")));
    OK(create_using(&left, "f32 cube(f32 x) { return x * square(x); }", PK_USES(base)));
    OK(create_using(&right, "struct P { f32 x; }; f32 tenfold(P p) { return TEN * p.x; }", PK_USES(base)));
    OK(create_using(&top, "kernel k(f32 y[:]) { y[0] = cube(y[0]) + tenfold(P{square(y[0])}); }",
                    PK_USES(left, right)));
    REFUSED(create_using(&clash, "\nf32 square(f32 x) { return x; }", PK_USES(left)), PK_ERROR_SOURCE,
            "own.pk:2:5: error: 'square' is already declared, at base.pk:1:23");
    REFUSED(create_using(&clash, "", PK_USES(left, NULL)), PK_ERROR_ARGUMENT, "uses[1] is NULL");
    pk_program_release(base), pk_program_release(left), pk_program_release(right);

    pk_array *y = VECTOR(PK_F32, 2);
    const pk_status status = pk_launch(q, top, "k", PK_SHAPE(1), PK_ARGS(ARG(y)), NULL);
    pk_program_release(top);
    OK(status);
    HOLDS(y, 48);
}

/* The program's other names are those of the built-in kernels' own parts, which must not meet them. */
static void map_and_reduce_use_a_programs_helpers(void **state) {
    pk_program *program = program_of("generic i32 N = 3; const i32 TABLE[2] = {10, 20}; struct State { i32 n; };"
                                     "i32 formula(i32 x) { State s = {TABLE[x & 1]}; return s.n + N * x; }"
                                     "i32 merge(i32 a, i32 b) { while (b) { i32 r = a % b; a = b; b = r; } return a; }"
                                     "extern const f32 rows; f32 scaled(f32 x) { return rows * x; }"
                                     "i32 me() { return local_id(0); } kernel map() {} kernel map_cpu() {}");
    pk_array *x = VECTOR(PK_I32, 2, 6, 10), *out = SCALAR(PK_I32, 0);
    const pk_map_params *params = PK_PARAMS(pk_map_params, .program = program);
    OK(pk_reduce(q, out, PK_CUSTOM, "formula(x)", PK_ARGS(PK_ARG("x", x)),
                 PK_PARAMS(pk_reduce_params, .combine = "merge(a, b)", .program = program)));
    HOLDS(out, 4);
    OK(pk_map(q, "x = formula(x)", PK_ARGS(PK_ARG("x", x)), params));
    HOLDS(x, 16, 28, 40);
    OK(pk_map(q, "x = formula(x)", PK_ARGS(PK_ARG("x", x)),
              PK_PARAMS(pk_map_params, .program = program_of("i32 formula(i32 x) { return -x; }"))));
    HOLDS(x, -16, -28, -40);
    REFUSED(pk_map(q, "x = formula(x)", PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_SOURCE, "'formula' is not an operand");
    REFUSED(pk_map(q, "x = scaled(x)", PK_ARGS(PK_ARG("x", x)), params), PK_ERROR_SOURCE,
            "'rows' is given at a kernel's launch");
    REFUSED(pk_map(q, "x = me()", PK_ARGS(PK_ARG("x", x)), params), PK_ERROR_SOURCE, "local_id is for kernels");
}

static void what_a_map_passes_to_be_assigned_is_an_output(void **state) {
    pk_array *x = VECTOR(PK_F32, 1.5, 8), *whole = VECTOR(PK_F32, 9, 9), *exponent = VECTOR(PK_I32, 9, 9);
    const pk_map_params *params =
        PK_PARAMS(pk_map_params, .program = program_of("void add(f32 step, inout f32 a) { a += step; }"));
    OK(pk_map(q, "add(modf(x, w) + frexp(x, e), x)", PK_ARGS(PK_ARG("x", x), PK_ARG("w", whole), PK_ARG("e", exponent)),
              params));
    HOLDS(x, 2.75, 8.5);
    HOLDS(whole, 1, 8);
    HOLDS(exponent, 1, 4);
    REFUSED(pk_reduce(q, SCALAR(PK_F32, 0), PK_SUM, "modf(x, x)", PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_SOURCE,
            "cannot be assigned to");
}

static void check_parameter(const pk_program *program, int index, pk_parameter_info wanted) {
    pk_parameter_info got = {.size = sizeof got};
    OK(pk_program_parameter(program, "second", index, &got));
    assert_string_equal(got.name, wanted.name);
    assert_string_equal(got.type_name ? got.type_name : "", wanted.type_name);
    assert_string_equal(got.default_value ? got.default_value : "", wanted.default_value);
    assert_true(got.kind == wanted.kind && got.type == wanted.type);
    assert_true(got.rank == wanted.rank && got.is_written == wanted.is_written);
}

static void a_host_can_list_kernels_and_parameters(void **state) {
    const pk_program *program =
        program_of("kernel first() {} void helper() {} extern const u8 mask[:];"
                   "kernel second<T, i32 W = 2 * 8>(acc<T> y[:, :], const float x[:], index n) {}");
    pk_kernel_info kernel = {.size = sizeof kernel};
    assert_int_equal(pk_program_kernel_count(program), 2);
    OK(pk_program_kernel(program, 1, &kernel));
    assert_string_equal(kernel.name, "second");
    assert_true(kernel.parameter_count == 6 && kernel.positional_count == 3);
    check_parameter(program, 0, (pk_parameter_info){0, "y", "acc<T>", "", PK_PARAMETER_ARRAY, 0, 2, true});
    check_parameter(program, 1, (pk_parameter_info){0, "x", "float", "", PK_PARAMETER_ARRAY, PK_F32, 1});
    check_parameter(program, 2, (pk_parameter_info){0, "n", "index", "", PK_PARAMETER_VALUE, PK_I64});
    check_parameter(program, 3, (pk_parameter_info){0, "T", "", "", PK_PARAMETER_TYPE});
    check_parameter(program, 4, (pk_parameter_info){0, "W", "i32", "2 * 8", PK_PARAMETER_CONSTANT, PK_I32});
    check_parameter(program, 5, (pk_parameter_info){0, "mask", "u8", "", PK_PARAMETER_ARRAY, PK_U8, 1});
    REFUSED(pk_program_kernel(program, 2, &kernel), PK_ERROR_ARGUMENT, "the program has 2 kernels");
    REFUSED(pk_program_parameter(program, "first", 0, &(pk_parameter_info){0}), PK_ERROR_ARGUMENT, "has 0 parameters");
    REFUSED(pk_program_parameter(program, "secnod", 0, NULL), PK_ERROR_ARGUMENT, "did you mean 'second'?");
    REFUSED(pk_launch(q, program, "second", PK_SHAPE(1), PK_ARGS(PK_ARG("mak", 1)), NULL), PK_ERROR_ARGUMENT,
            "no parameter named 'mak'; did you mean 'mask'?");
}

static void a_read_only_view_is_refused_wherever_it_would_be_written(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2), *y = VECTOR(PK_F32, 0, 0), *fixed = derived(pk_array_read_only, x);
    pk_array *reversed = view_of(fixed, PK_INDEX(PK_REVERSED));
    const char *source = "kernel k(f32 y[:], const f32 x[:]) { y[global_id(0)] = x[global_id(0)]; }";
    OK(run_kernel(source, 2, 0, PK_ARGS(ARG(y), ARG(reversed))));
    HOLDS(y, 2, 1);
    REFUSED(run_kernel(source, 2, 0, PK_ARGS(ARG(reversed), ARG(y))), PK_ERROR_ARGUMENT,
            "y is read-only, but the kernel's parameter is not const");
    REFUSED(pk_fill(q, fixed, pk_real(0)), PK_ERROR_ARGUMENT, "read-only");
    REFUSED(pk_copy(q, fixed, y), PK_ERROR_ARGUMENT, "read-only");
    REFUSED(pk_array_write(q, fixed, (const float[]){0, 0}, 2 * sizeof(float)), PK_ERROR_ARGUMENT, "read-only");
    REFUSED(pk_map(q, "x = 0", PK_ARGS(PK_ARG("x", fixed)), NULL), PK_ERROR_ARGUMENT, "x is read-only");
    REFUSED(pk_scatter_add(q, view_of(fixed, PK_INDEX(PK_LIST(0, 0))), y, NULL), PK_ERROR_ARGUMENT, "read-only");
    REFUSED(pk_matvec(q, fixed, broadcast_of(y, PK_SHAPE(2, 2)), y, NULL), PK_ERROR_ARGUMENT, "y is read-only");
    REFUSED(pk_reduce(q, view_of(fixed, PK_INDEX(PK_AT(0))), PK_SUM, "y", PK_ARGS(PK_ARG("y", y)), NULL),
            PK_ERROR_ARGUMENT, "read-only");
    HOLDS(reversed, 2, 1);
    OK(pk_copy(q, x, reversed));
    HOLDS(x, 2, 1);
}

SUITE(programs, TEST(programs_share_helpers_and_each_source_counts_once), TEST(map_and_reduce_use_a_programs_helpers),
      TEST(what_a_map_passes_to_be_assigned_is_an_output), TEST(a_host_can_list_kernels_and_parameters),
      TEST(a_read_only_view_is_refused_wherever_it_would_be_written));
