/* Numbers that their destination cannot hold, also where only the device knows them. */
#include <math.h>

#include "tests/support/harness.h"

static void a_real_result_is_refused_by_an_output_of_integers(void **state) {
    static const char cause[] = "would drop its fraction";
    pk_array *x = VECTOR(PK_F32, 0.5, 1), *A = filled(PK_F32, PK_SHAPE(2, 2), 0.5);
    pk_array *one = SCALAR(PK_I32, 7), *y = VECTOR(PK_I64, 7, 7), *C = filled(PK_BOOL, PK_SHAPE(2, 2), 1);
    REFUSED(pk_einsum(q, one, "i,i", PK_ARRAYS(x, x), NULL), PK_ERROR_ARGUMENT, cause);
    REFUSED(pk_matvec(q, y, A, x, NULL), PK_ERROR_ARGUMENT, cause);
    REFUSED(pk_matmul(q, C, A, A, NULL), PK_ERROR_ARGUMENT, cause);
    REFUSED(pk_reduce(q, one, PK_MAX, "x", PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_ARGUMENT, cause);
    REFUSED(pk_scan(q, y, PK_SUM, x, 0, NULL), PK_ERROR_ARGUMENT, cause);
    REFUSED(pk_scatter_add(q, y, x, NULL), PK_ERROR_ARGUMENT, cause);
    REFUSED(pk_reduce(q, one, PK_CUSTOM, "y", PK_ARGS(PK_ARG("y", y)),
                      PK_PARAMS(pk_reduce_params, .combine = "hypot(a, b)")),
            PK_ERROR_ARGUMENT, "combine gives a real value");
    HOLDS(one, 7);
    HOLDS(y, 7, 7);
    OK(pk_reduce(q, one, PK_SUM, "i32(3 * x)", PK_ARGS(PK_ARG("x", x)), NULL));
    HOLDS(one, 4);
}

static void a_number_on_the_device_must_fit_its_parameter(void **state) {
    static const struct {
        const char *source;
        pk_dtype given;
        double fits, does_not;
    } cases[] = {
        {"kernel k(f32 y[:], i32 n) { y[0] = n; }", PK_I64, -5, 0x1p32 + 5},
        {"kernel k(f32 y[:], u64 n) { y[0] = n; }", PK_I8, 5, -1},
        {"kernel k(f32 y[:], i64 n) { barrier(); y[0] = n; }", PK_U64, 5, 0x1p63},
        {"extern const i32 n; kernel k(f32 y[:]) { y[0] = n; }", PK_F32, -0x1p31, 0x1p31},
        {"kernel k(f32 y[:], index n) { y[0] = n; }", PK_F32, 2, 2.5},
        {"kernel k(f32 y[:], f16 n) { y[0] = n; }", PK_F32, INFINITY, 1e5},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        pk_array *y = VECTOR(PK_F32, 0), *n = SCALAR(cases[i].given, cases[i].fits);
        const pk_arg args[] = {PK_ARG("y", y), PK_ARG("n", n)};
        pk_program *program = program_of(cases[i].source);
        OK(pk_launch(q, program, "k", PK_SHAPE(1), LENGTH(args), args, NULL));
        HOLDS(y, cases[i].fits);
        OK(pk_fill(q, n, pk_real(cases[i].does_not)));
        OK(pk_launch(q, program, "k", PK_SHAPE(1), LENGTH(args), args, NULL));
        REFUSED(pk_queue_wait(q), PK_ERROR_ARGUMENT, "the 0-d array for n held a number which does not fit");
        HOLDS(y, cases[i].fits);
    }
}

static void an_init_that_becomes_a_result_must_fit_the_output(void **state) {
    static const char cause[] = "became a result, but does not fit out";
    pk_array *x = VECTOR(PK_I32, 3, 1, 2), *out = SCALAR(PK_I32, 0), *count = SCALAR(PK_I32, 2);
    const pk_value large = pk_array_value(SCALAR(PK_I64, 0x1p32 + 5));
    OK(pk_reduce(q, out, PK_MIN, "x", PK_ARGS(PK_ARG("x", x)), PK_PARAMS(pk_reduce_params, .init = large)));
    HOLDS(out, 1);
    OK(pk_reduce(q, out, PK_MAX, "x", PK_ARGS(PK_ARG("x", x)), PK_PARAMS(pk_reduce_params, .init = large)));
    REFUSED(pk_queue_wait(q), PK_ERROR_ARGUMENT, cause);

    pk_array *some = picked(x, set_of(VECTOR(PK_I32, 0, 2), count, 0));
    const pk_reduce_params *highest = PK_PARAMS(pk_reduce_params, .init = pk_integer(INT64_MAX));
    OK(pk_reduce(q, out, PK_MIN, "x", PK_ARGS(PK_ARG("x", some)), highest));
    HOLDS(out, 2);
    OK(pk_fill(q, count, pk_integer(0)));
    OK(pk_reduce(q, out, PK_MIN, "x", PK_ARGS(PK_ARG("x", some)), highest));
    REFUSED(pk_queue_wait(q), PK_ERROR_ARGUMENT, cause);

    pk_array *wide = SCALAR(PK_I64, 0), *real = SCALAR(PK_F32, 0);
    OK(pk_reduce(q, wide, PK_MIN, "x", PK_ARGS(PK_ARG("x", some)), PK_PARAMS(pk_reduce_params, .init = large)));
    HOLDS(wide, 0x1p32 + 5);
    OK(pk_reduce(q, real, PK_MAX, "x", PK_ARGS(PK_ARG("x", view_of(x, PK_INDEX(PK_RANGE(0, 0))))),
                 PK_PARAMS(pk_reduce_params, .init = pk_real(-INFINITY))));
    HOLDS(real, -INFINITY);

    OK(pk_scan(q, x, PK_MIN, x, 0, PK_PARAMS(pk_scan_params, .init = large)));
    HOLDS(x, 3, 1, 1);
    OK(pk_scan(q, x, PK_MIN, x, 0, PK_PARAMS(pk_scan_params, .init = large, .is_exclusive = 1)));
    REFUSED(pk_queue_wait(q), PK_ERROR_ARGUMENT, cause);
}

static void a_kernel_writes_a_0_d_array_through_inout(void **state) {
    pk_array *s = SCALAR(PK_F32, 0), *z = SCALAR(PK_C64, 0), *count = SCALAR(PK_I32, 1);
    REFUSED(run_kernel("kernel k(f32 s) { s = 7; }", 1, 0, PK_ARGS(ARG(s))), PK_ERROR_SOURCE, "'inout f32 s'");
    OK(run_kernel("kernel k(f32 s) { s = 7; }", 1, 0, PK_ARGS(ARG(1))));
    REFUSED(run_kernel("kernel k(inout f32 s) { s = 7; }", 1, 0, PK_ARGS(ARG(1))), PK_ERROR_ARGUMENT, "a 0-d array");
    OK(run_kernel("kernel k<T>(inout T s, inout c64 z) { s += 7; z = complex(0, s); s += imag(z); }", 1, 0,
                  PK_ARGS(ARG(s), ARG(derived(pk_array_conj, z)))));
    HOLDS(s, 14);
    HOLDS(derived(pk_array_imag, z), -7);
    OK(run_kernel("kernel k(inout i32 count) { atomic_add(count, 2); }", 100, 0, PK_ARGS(ARG(count))));
    HOLDS(count, 201);
}

SUITE(narrowing, TEST(a_real_result_is_refused_by_an_output_of_integers),
      TEST(a_number_on_the_device_must_fit_its_parameter), TEST(an_init_that_becomes_a_result_must_fit_the_output),
      TEST(a_kernel_writes_a_0_d_array_through_inout));
