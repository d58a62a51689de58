/* The maths library, against the host's. */
#include <float.h>
#include <limits.h>
#include <math.h>

#include "tests/support/numbers.h"
#include "tests/support/shell.h"

enum { COMPLEX_RESULTS = 21, REAL_RESULTS = 48, EXACT_RESULTS = 24 };

/* OpenCL allows some functions 16 units in the last place, and a complex one chains several. */
enum { ALLOWED_ULPS = 32 };

static pk_array *apply(const char *kernel, pk_dtype type, int count, const number *values, int results) {
    void *data = keep_memory((size_t)count * pk_dtype_size(type));
    for (int i = 0; i < count; i++)
        store_number(type, data, i, values[i]);
    pk_array *y = array_of(type, PK_SHAPE(count, results), NULL);
    OK(pk_launch(q, program_of(read_text(SOURCE_ROOT "/tests/lang/maths.pk")), kernel, PK_SHAPE(count),
                 PK_ARGS(ARG(y), ARG(array_from(type, PK_SHAPE(count), data))), NULL));
    return y;
}

static void check_near(pk_dtype type, number got, number wanted, double ulps, number at, int function) {
    const bool is_single = type == PK_F32 || type == PK_C64;
    wanted = rounded_to(type, wanted);
    const double allowed =
        ulps * ((is_single ? FLT_EPSILON : DBL_EPSILON) * cabs(wanted) + (is_single ? FLT_TRUE_MIN : 0));
    if (!same_number(got, wanted) && !(isfinite(allowed) && cabs(got - wanted) <= allowed))
        FAIL("function %d of %g%+gi in %s is %.17g%+.17gi, not %.17g%+.17gi", function, creal(at), cimag(at),
             pk_dtype_name(type), creal(got), cimag(got), creal(wanted), cimag(wanted));
}

static void check_complex_functions(pk_dtype type) {
    /* Both sides of every branch cut, and the neighbourhood of the branch points. */
    number points[200] = {CMPLX(-4, 0.0),  CMPLX(-4, -0.0),     CMPLX(3, 0.0),       CMPLX(3, -0.0),  CMPLX(0.0, 2),
                          CMPLX(-0.0, 2),  CMPLX(-0.0, -2),     CMPLX(1, 1e-12),     CMPLX(-1, 1e-6), CMPLX(1e-6, 1),
                          CMPLX(0.5, 0.0), CMPLX(1e-10, 1e-11), CMPLX(1.0001, 1e-4), CMPLX(30, -25)};
    seed_random(1);
    for (int i = 14; i < LENGTH(points); i++) {
        const double size = exp2(6 * random_real() - 2), real = size * random_real();
        points[i] = CMPLX(real, size * random_real());
    }
    const void *got = contents_of(apply("of_complex", type, LENGTH(points), points, COMPLEX_RESULTS));
    for (int i = 0; i < LENGTH(points); i++) {
        const long double complex z = rounded_to(type, points[i]);
        const long double complex wanted[COMPLEX_RESULTS] = {
            csqrtl(z),  cexpl(z),   clogl(z),  clogl(z) / logl(2), clogl(z) / logl(10),
            csinl(z),   ccosl(z),   ctanl(z),  csinhl(z),          ccoshl(z),
            ctanhl(z),  casinl(z),  cacosl(z), catanl(z),          casinhl(z),
            cacoshl(z), catanhl(z), z * z * z, 1 / (z * z),        cpowl(z, CMPLX(0.5, -0.25)),
            cargl(z)};
        for (int k = 0; k < COMPLEX_RESULTS; k++)
            check_near(type, load_number(type, got, i * COMPLEX_RESULTS + k), (number)wanted[k], ALLOWED_ULPS,
                       points[i], k);
    }
}

static void complex_functions_agree_with_c_on_both_sides_of_their_cuts(void **state) {
    check_complex_functions(PK_C64);
    if (device.has_f64)
        check_complex_functions(PK_C128);
}

static void complex_functions_keep_the_whole_range_and_exact_powers(void **state) {
    const number points[] = {CMPLX(3e38, -3e38), CMPLX(-1e-38, 3e-38), CMPLX(89, 0.8), CMPLX(1, 1), 0};
    const void *got = contents_of(apply("of_complex", PK_C64, LENGTH(points), points, COMPLEX_RESULTS));
    for (int i = 0; i < 2; i++) {
        const number z = rounded_to(PK_C64, points[i]);
        check_near(PK_C64, load_number(PK_C64, got, (int64_t)i * COMPLEX_RESULTS), csqrt(z), ALLOWED_ULPS, z, 0);
        check_near(PK_C64, load_number(PK_C64, got, i * COMPLEX_RESULTS + 2), clog(z), ALLOWED_ULPS, z, 2);
    }
    const number large = rounded_to(PK_C64, points[2]);
    check_near(PK_C64, load_number(PK_C64, got, 2 * COMPLEX_RESULTS + 1), cexp(large), ALLOWED_ULPS, large, 1);
    assert_true(load_number(PK_C64, got, 3 * COMPLEX_RESULTS + 17) == CMPLX(-2, 2));
    assert_true(load_number(PK_C64, got, 4 * COMPLEX_RESULTS + 0) == 0);
    assert_true(load_number(PK_C64, got, 4 * COMPLEX_RESULTS + 19) == 0);
}

static void check_huge_arguments(pk_dtype type, double largest, double beyond_exp) {
    enum { SINH = 8, COSH, ASIN = 11, ACOS, ASINH = 14, ACOSH };
    const number points[] = {CMPLX(largest, largest), CMPLX(-largest, largest / 2), CMPLX(1, -largest),
                             CMPLX(-0x1p61, -0.0),    CMPLX(beyond_exp, 0.8),       CMPLX(-beyond_exp, -0.8)};
    const void *got = contents_of(apply("of_complex", type, LENGTH(points), points, COMPLEX_RESULTS));
    for (int i = 0; i < LENGTH(points); i++) {
        const long double complex z = rounded_to(type, points[i]);
        const long double complex wanted[] = {[SINH] = csinhl(z), [COSH] = ccoshl(z),   [ASIN] = casinl(z),
                                              [ACOS] = cacosl(z), [ASINH] = casinhl(z), [ACOSH] = cacoshl(z)};
        for (int k = i < 4 ? ASIN : SINH; k <= ACOSH; k++)
            if (wanted[k] != 0)
                check_near(type, load_number(type, got, i * COMPLEX_RESULTS + k), (number)wanted[k], ALLOWED_ULPS,
                           points[i], k);
    }
}

static void complex_functions_do_not_overflow_before_their_results_do(void **state) {
    check_huge_arguments(PK_C64, 3e38, 89.6);
    if (device.has_f64)
        check_huge_arguments(PK_C128, 1.7e308, 710.7);
}

static void complex_quotients_keep_the_whole_range(void **state) {
    const float a[] = {3e38f, 3e38f, 3e38f, -3e38f, 0x3p-149f, 0x1p-149f, 1, 1},
                b[] = {3e38f, 3e38f, 1, 1, 0x2p-149f, 0x1p-149f, 0x1p127f, 0x1p127f};
    pk_array *z = array_of(PK_C64, PK_SHAPE(4), NULL);
    OK(pk_map(q, "z = a / b",
              PK_ARGS(PK_ARG("z", z), PK_ARG("a", array_from(PK_C64, PK_SHAPE(4), a)),
                      PK_ARG("b", array_from(PK_C64, PK_SHAPE(4), b))),
              NULL));
    const number wanted[] = {1, CMPLX(0, -3e38f), CMPLX(1.4, -0.2), 0x1p-127};
    for (int i = 0; i < LENGTH(wanted); i++)
        check_near(PK_C64, load_number(PK_C64, contents_of(z), i), wanted[i], 2, i, 0);
}

static void check_real_functions(pk_dtype type) {
    number points[100] = {0.0, -0.0, 0.5, 2.5, -1.5, 8, 1e-20};
    seed_random(2);
    for (int i = 7; i < LENGTH(points); i++)
        points[i] = 9 * random_real();
    const void *got = contents_of(apply("of_real", type, LENGTH(points), points, REAL_RESULTS));
    for (int i = 0; i < LENGTH(points); i++) {
        const double a = creal(rounded_to(type, points[i]));
        int exponent;
        double whole;
        const double mantissa = frexp(a, &exponent), fraction = modf(a, &whole);
        const double wanted[REAL_RESULTS] = {mantissa,
                                             exponent,
                                             fraction,
                                             whole,
                                             a / 8,
                                             a == 0 ? 0 : a * INFINITY,
                                             a == 0 ? INT_MIN : ilogb(a),
                                             logb(a),
                                             signbit(a) != 0,
                                             round(a),
                                             rint(a),
                                             rint(a),
                                             floor(a),
                                             ceil(a),
                                             trunc(a),
                                             round(a),
                                             fdim(a, 1),
                                             fmod(a, 0.75),
                                             remainder(a, 0.75),
                                             copysign(2, a),
                                             fmin(a, 1),
                                             fmax(a, 1),
                                             fma(a, 2, 1),
                                             sqrt(a),
                                             1 / sqrt(a),
                                             cbrt(a),
                                             hypot(a, 2),
                                             exp2(a),
                                             exp(a),
                                             exp2(a),
                                             pow(10, a),
                                             expm1(a),
                                             log(a),
                                             log2(a),
                                             log10(a),
                                             log1p(a),
                                             sin(a),
                                             cos(a),
                                             tan(a),
                                             atan2(a, -1),
                                             sinh(a),
                                             cosh(a),
                                             tanh(a),
                                             asinh(a),
                                             erf(a),
                                             erfc(a),
                                             tgamma(creal(rounded_to(type, fabs(a) + 1))),
                                             lgamma(creal(rounded_to(type, fabs(a) + 3)))};
        for (int k = 0; k < REAL_RESULTS; k++)
            check_near(type, load_number(type, got, i * REAL_RESULTS + k), wanted[k],
                       k < EXACT_RESULTS ? 0 : ALLOWED_ULPS, a, k);
    }
}

static void real_functions_agree_with_c(void **state) {
    check_real_functions(PK_F32);
    if (device.has_f64)
        check_real_functions(PK_F64);
}

static void the_fast_functions_and_the_constants_are_near(void **state) {
    const double a = 0.375;
    const double wanted[] = {exp(a),        log(a),  sin(a),       cos(a),   sin(M_PI * a),
                             cos(M_PI * a), asin(a), acosh(a + 1), atanh(a), M_PI * a + M_E};
    pk_array *y = array_of(PK_F32, PK_SHAPE(LENGTH(wanted)), NULL);
    OK(pk_launch(q, program_of(read_text(SOURCE_ROOT "/tests/lang/maths.pk")), "roughly", PK_SHAPE(1),
                 PK_ARGS(ARG(y), ARG(a)), NULL));
    const float *got = contents_of(y);
    for (int k = 0; k < LENGTH(wanted); k++)
        check_near(PK_F32, got[k], wanted[k], k < 4 ? 1024 : ALLOWED_ULPS, a, k);
}

static void huge_constant_arguments_give_what_variable_ones_do(void **state) {
    pk_array *y = filled(PK_F32, PK_SHAPE(9), 77);
    OK(run_kernel("kernel k(f32 y[:]) { f32 big = 0x1p32; y[0] = rint(big); y[1] = floor(-0x1p100f); y[2] = round(big);"
                  "  y[3] = exp(big); y[4] = fmod(big, 3); y[5] = pow(-1, big); y[6] = ceil(INFINITY); y[7] = sin(NAN);"
                  "  y[8] = trunc(big); }",
                  1, 0, PK_ARGS(ARG(y))));
    HOLDS(y, 0x1p32, -0x1p100, 0x1p32, INFINITY, 1, 1, INFINITY, NAN, 0x1p32);
}

SUITE(maths, TEST(huge_constant_arguments_give_what_variable_ones_do),
      TEST(complex_functions_agree_with_c_on_both_sides_of_their_cuts),
      TEST(complex_functions_keep_the_whole_range_and_exact_powers),
      TEST(complex_functions_do_not_overflow_before_their_results_do), TEST(complex_quotients_keep_the_whole_range),
      TEST(real_functions_agree_with_c), TEST(the_fast_functions_and_the_constants_are_near));
