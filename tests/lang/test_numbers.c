/* The number rules, on the device. Inputs come from arrays, so that no compiler can fold them away. */
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/numbers.h"
#include "tests/support/shell.h"

static pk_array *mapped(pk_dtype type, const char *statements, const pk_array *a, const pk_array *b) {
    pk_array *y = array_of(type, PK_SHAPE(pk_array_count(a)), NULL);
    OK(pk_map(q, statements, PK_ARGS(PK_ARG("y", y), PK_ARG("a", a), PK_ARG("b", b ? b : a)), NULL));
    return y;
}

static void what_c_leaves_undefined_for_integers_is_defined(void **state) {
    pk_array *a = VECTOR(PK_I32, 7, INT32_MIN, -7, INT32_MAX, 1), *b = VECTOR(PK_I32, 0, -1, 2, 1, 33);
    HOLDS(mapped(PK_I64, "y = a / b", a, b), 0, INT32_MIN, -3, INT32_MAX, 0);
    HOLDS(mapped(PK_I64, "y = a % b + a / 0", a, b), 0, 0, -1, 0, 1);
    HOLDS(mapped(PK_I64, "y = a + b > a ? a << b : a >> b", a, b), 7, 0, -28, INT32_MAX / 2, 2);
    HOLDS(mapped(PK_I64, "y = a / b + a % b", VECTOR(PK_U32, 5, 7), VECTOR(PK_U32, 0, UINT32_MAX)), 0, 7);
}

static void reals_saturate_on_their_way_to_integers(void **state) {
    pk_array *x = VECTOR(PK_F32, NAN, 1e20, -1e20, -2.75, 300.5, 0x1p31);
    HOLDS(mapped(PK_I32, "y = a", x, NULL), 0, INT32_MAX, INT32_MIN, -2, 300, INT32_MAX);
    HOLDS(mapped(PK_I64, "y = u8(a) + (u64(a) == ~0ul) * 1000", x, NULL), 0, 1255, 0, 0, 255, 255);
}

static void literals_and_host_numbers_adapt_to_the_other_operand(void **state) {
    SKIP_IF(!device.has_f64, "the device has no f64");
    pk_array *y = VECTOR(PK_F64, 0, 0, 0, 0, 0, 0, 0);
    OK(pk_map(
        q,
        "auto own = 0.1; i64 k = position(0);"
        "y = k == 0 ? 0.1 * narrow : k == 1 ? s * narrow : k == 2 ? s * wide : k == 3 ? 0.1 * i : k == 4 ? own * narrow"
        "  : k == 5 ? f64(big * big) : f64(u * 2654435761)",
        PK_ARGS(PK_ARG("y", y), PK_ARG("narrow", SCALAR(PK_F32, 3)), PK_ARG("wide", SCALAR(PK_F64, 3)),
                PK_ARG("i", SCALAR(PK_I32, 3)), PK_ARG("u", SCALAR(PK_U32, 3)), PK_ARG("s", 0.1),
                PK_ARG("big", 100000)),
        NULL));
    HOLDS(y, 0.1f * 3, 0.1f * 3, 0.1 * 3, 0.1 * 3, 0.1 * 3, 1e10, 3u * 2654435761u);
}

static pk_array *mapped_with(pk_dtype type, const char *statements, const pk_array *a, pk_value s) {
    pk_array *y = array_of(type, PK_SHAPE(pk_array_count(a)), NULL);
    OK(pk_map(q, statements, PK_ARGS(PK_ARG("y", y), PK_ARG("a", a), PK_ARG("s", s)), NULL));
    return y;
}

static void signed_and_unsigned_numbers_compare_by_value(void **state) {
    for (pk_dtype type = PK_U32; type <= PK_U64; type++) {
        pk_array *u = VECTOR(type, 0, 5, UINT32_MAX), *signs = VECTOR(PK_I32, -1, 7, -1);
        HOLDS(mapped_with(PK_BOOL, "y = a > s", u, pk_integer(-1)), 1, 1, 1);
        HOLDS(mapped_with(PK_BOOL, "y = s == a || a <= -1", u, pk_integer(-1)), 0, 0, 0);
        HOLDS(mapped(PK_I32, "y = (b < a) + 2 * (a != b)", u, signs), 3, 2, 3);
        HOLDS(mapped(PK_I64, "y = min(a, b) * 10", u, signs), -10, 50, -10);
        HOLDS(mapped_with(PK_I64, "y = clamp(a, s, 6)", u, pk_integer(-1)), 0, 5, 6);
    }
    HOLDS(mapped_with(PK_I64, "y = a / s * 10 + a % s", VECTOR(PK_U32, 7, 8), pk_integer(-2)), -29, -40);
}

static void a_typed_number_keeps_its_type(void **state) {
    pk_array *x = VECTOR(PK_I32, 100000, -3);
    HOLDS(mapped_with(PK_I64, "y = s * a", x, pk_integer(100000)), 1410065408, -300000);
    HOLDS(mapped_with(PK_I64, "y = s * a", x, pk_typed_value(pk_integer(100000), PK_I64)), 1e10, -300000);
    HOLDS(mapped_with(PK_I64, "y = s * a", x, pk_typed_value(pk_integer(100000), PK_U32)), 1e10, -300000);
    SKIP_IF(!device.has_f64, "the device has no f64");
    HOLDS(mapped_with(PK_F64, "y = s * a", VECTOR(PK_F32, 3), pk_real(0.1)), 0.1f * 3);
    HOLDS(mapped_with(PK_F64, "y = s * a", VECTOR(PK_F32, 3), pk_typed_value(pk_real(0.1), PK_F64)), 0.1 * 3);
}

static void a_number_that_f32_cannot_hold_does_not_adapt_to_it(void **state) {
    SKIP_IF(!device.has_f64, "the device has no f64");
    pk_array *tiny = VECTOR(PK_F32, 0x1p-100), *huge = VECTOR(PK_F32, 0x1p100);
    HOLDS(mapped_with(PK_F32, "y = s * a", tiny, pk_real(0x1p90)), 0x1p-10);
    HOLDS(mapped_with(PK_F32, "y = s * a", tiny, pk_real(0x1p200)), 0x1p100);
    HOLDS(mapped_with(PK_F32, "y = s * a", huge, pk_real(0x1p-90)), 0x1p10);
    HOLDS(mapped_with(PK_F32, "y = s * a", huge, pk_real(0x1p-200)), 0x1p-100);
    HOLDS(mapped(PK_F32, "y = 0x1p200 * a + b * 0x1p-200", tiny, huge), 0x1p100);
}

static void formulas_that_cannot_mean_what_c_makes_of_them_are_refused(void **state) {
    static const char *const mistakes[][2] = {
        {"y = 0 < x < 1", "a < b && b < c"},
        {"y = x == n == 1", "a == b && b == c"},
        {"y = u & 1 == 0", "(a & b) == c"},
        {"y = u == -1", "u32(-1)"},
        {"if (y = 0) y = 1", "compare with '=='"},
        {"y = u // 2", "'//' starts a comment"},
        {"y = (x + 1) // (n + 1)", "'//' starts a comment"},
        {"y = x // M_PI", "'//' starts a comment"},
        {"if (~isnan(x)) y = 1", "write '!'"},
        {"auto sum = 0; sum += x; y = sum", "would drop a fraction"},
        {"y = 4 / (2 * u + 1)", "loses its fraction"},
        {"y = n / 2 * x", "f32(a) / b"},
        {"auto half = n / 2; y = x + half", "loses its fraction"},
        {"y = pow(x, 1 / 3)", "loses its fraction"},
        {"y = 1 / (position(0) + 1)", "loses its fraction"},
    };
    pk_array *y = VECTOR(PK_F32, 9, 9, 9), *x = VECTOR(PK_F32, -5, 0.5, 5), *u = VECTOR(PK_U32, 1, 2, UINT32_MAX);
    const pk_arg args[] = {PK_ARG("y", y), PK_ARG("x", x), PK_ARG("u", u), PK_ARG("n", 1)};
    for (int i = 0; i < LENGTH(mistakes); i++)
        REFUSED(pk_map(q, mistakes[i][0], LENGTH(args), args, NULL), PK_ERROR_SOURCE, mistakes[i][1]);
    HOLDS(y, 9, 9, 9);
    OK(pk_map(q,
              "y = (0 < x && x < 1) + 2 * ((u & 1) == 0) + 4 * (u == u32(-1)) // some flags\n"
              "  + 8 * (x < 0 == u < 2) + i64(n / 2) * x + 4 / 2 * n / 2.0 - 1; if (position(0) < n / 2) y = 0",
              LENGTH(args), args, NULL));
    HOLDS(y, 8, 11, 12);
}

static void every_half_value_converts_to_f32_and_back(void **state) {
    enum { N = 1 << 16 };
    uint16_t *bits = keep_memory(N * sizeof *bits);
    double *values = keep_memory(N * sizeof *values), *between = keep_memory(N * sizeof *between);
    for (pk_dtype type = PK_F16; type <= PK_BF16; type++) {
        for (int i = 0; i < N; i++) {
            bits[i] = (uint16_t)i;
            values[i] = creal(load_number(type, bits, i));
        }
        pk_array *halves;
        OK(pk_array_create(&halves, q, type, PK_SHAPE(N), bits));
        check_values(mapped(PK_F32, "y = a", keep(halves), NULL), N, values, __FILE__, __LINE__);

        /* Ties between neighbours, and the nearest f32 on each side of them. */
        for (int i = 0; i < N; i++) {
            const float tie = (float)((values[i] + values[(i + 1) % N]) / 2);
            between[i] = i % 3 == 0 ? tie : nextafterf(tie, i % 3 == 1 ? 0 : INFINITY);
        }
        between[0] = type == PK_F16 ? 65520 : FLT_MAX;
        for (int i = 0; i < N; i++)
            values[i] = creal(rounded_to(type, between[i]));
        check_values(mapped(type, "y = a", array_of(PK_F32, PK_SHAPE(N), between), NULL), N, values, __FILE__,
                     __LINE__);
    }
}

static void f64_rounds_to_a_half_type_only_once(void **state) {
    SKIP_IF(!device.has_f64, "the device has no f64");
    HOLDS(mapped(PK_F16, "y = a", VECTOR(PK_F64, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, -1e300, 1e-300), NULL),
          1 + 0x1p-10, 1, -INFINITY, 0);
}

static void complex_numbers_use_ordinary_operators(void **state) {
    const float a[] = {3, 4, 0x1p100f, 0x1p100f, INFINITY, 1}, b[] = {0, 2, 0x1p100f, 0, 1, 0};
    pk_array *za, *zb;
    OK(pk_array_create(&za, q, PK_C64, PK_SHAPE(3), a));
    OK(pk_array_create(&zb, q, PK_C64, PK_SHAPE(3), b));
    pk_array *z = mapped(PK_C64, "y = 2 * (a / b) - conj(complex(0, 1))", keep(za), keep(zb));
    HOLDS(derived(pk_array_real, z), 4, 2, INFINITY);
    HOLDS(derived(pk_array_imag, z), -2, 3, 3);
    HOLDS(
        mapped(PK_F32, "y = isinf(a) ? -1 : a == b ? -2 : position(0) ? real(-a) : rint(abs(a)) + imag(a * b)", za, zb),
        11, -0x1p100, -1);
}

static void the_maths_library_agrees_with_the_host(void **state) {
    const double x = 0.625, expected = sqrt(x) + 1 / sqrt(x) + cbrt(x) + hypot(x, 2) + pow(x, 3) + fmod(x, 0.25) +
                                       remainder(x, 0.5) + exp(x) + exp2(x) + expm1(x) + log(x) + log2(x) + log10(x) +
                                       log1p(x) + sin(x) + cos(x) + tan(x) + asin(x) + acos(x) + atan(x) + atan2(x, 2) +
                                       sinh(x) + cosh(x) + tanh(x) + asinh(x) + acosh(x + 1) + atanh(x) + erf(x) +
                                       erfc(x) + tgamma(x) + lgamma(x) + fabs(-x) + fmin(x, 0) + fmax(x, 1) +
                                       fdim(1, x) + fma(x, x, 1) + copysign(x, -1) + floor(x) + ceil(x) + trunc(x) +
                                       round(x) + rint(x) + nextafter(x, 1);
    for (pk_dtype type = PK_F32; type <= (device.has_f64 ? PK_F64 : PK_F32); type++) {
        pk_array *y = mapped(type,
                             "auto x = a; y = sqrt(x) + rsqrt(x) + cbrt(x) + hypot(x, 2) + pow(x, 3) + fmod(x, 0.25) + "
                             "remainder(x, 0.5) + exp(x) +"
                             "exp2(x) + expm1(x) + log(x) + log2(x) + log10(x) + log1p(x) + sin(x) + cos(x) + tan(x) + "
                             "asin(x) + acos(x) + atan(x) + atan2(x, 2) +"
                             "sinh(x) + cosh(x) + tanh(x) + asinh(x) + acosh(x + 1) + atanh(x) + erf(x) + erfc(x) + "
                             "tgamma(x) + lgamma(x) + fabs(-x) + fmin(x, 0) +"
                             "fmax(x, 1) + fdim(1, x) + fma(x, x, 1) + copysign(x, -1) + floor(x) + ceil(x) + trunc(x) "
                             "+ round(x) + rint(x) + nextafter(x, 1)",
                             VECTOR(type, x), NULL);
        void *got = keep_memory(sizeof(double));
        OK(pk_array_read(q, y, got, pk_dtype_size(type)));
        assert_true(cabs(load_number(type, got, 0) - expected) <
                    16 * (type == PK_F32 ? FLT_EPSILON : DBL_EPSILON) * expected);
    }
}

static void side_effects_happen_once_and_only_where_c_has_them(void **state) {
    HOLDS(mapped(PK_I32,
                 "i32 n = 0, seen[4]; seen[n++] += 5; if (a > 0 && ++n > 0) n += 10; a < 0 || (n += 100);"
                 "do { if (++seen[3] == 2) continue; seen[0] *= 2; } while (seen[3] < 3);"
                 "for (i32 i = 0; i++ < 4; seen[1]++) { if (i == 2) continue; if (i == 4) break; seen[2]++; }"
                 "y = (a ? n-- : -n) * 1000 + seen[0] * 10 + seen[1] + seen[2]",
                 VECTOR(PK_I32, 1, 0, -1), NULL),
          112205, -100795, 1205);
}

static void deep_expressions_compile(void **state) {
    char source[2048] = "y = ", *end = source + 4;
    for (int i = 0; i < 240; i++)
        end = stpcpy(end, "a+(");
    *end++ = 'a';
    memset(end, ')', 240);
    HOLDS(mapped(PK_I32, source, VECTOR(PK_I32, 1, 2), NULL), 241, 482);
}

static void a_decimal_comma_changes_nothing(void **state) {
    const outcome made = shell("localedef -i de_DE -f UTF-8 %s", scratch_path("de_DE.UTF-8"));
    SKIP_WITHOUT_TOOL(made.status != 0, "localedef cannot build de_DE; install the locales package");
    setenv("LOCPATH", scratch_path(""), 1);
    assert_non_null(setlocale(LC_ALL, "de_DE.UTF-8"));
    assert_string_equal(localeconv()->decimal_point, ",");
    pk_array *y = mapped(PK_F32, "y = 1.5 * a + 0.25f", VECTOR(PK_F32, 2), NULL);
    setlocale(LC_ALL, "C");
    HOLDS(y, 3.25);
}

SUITE(numbers, TEST(what_c_leaves_undefined_for_integers_is_defined), TEST(reals_saturate_on_their_way_to_integers),
      TEST(literals_and_host_numbers_adapt_to_the_other_operand), TEST(signed_and_unsigned_numbers_compare_by_value),
      TEST(a_typed_number_keeps_its_type), TEST(a_number_that_f32_cannot_hold_does_not_adapt_to_it),
      TEST(formulas_that_cannot_mean_what_c_makes_of_them_are_refused), TEST(every_half_value_converts_to_f32_and_back),
      TEST(f64_rounds_to_a_half_type_only_once), TEST(complex_numbers_use_ordinary_operators),
      TEST(the_maths_library_agrees_with_the_host), TEST(side_effects_happen_once_and_only_where_c_has_them),
      TEST(deep_expressions_compile), TEST(a_decimal_comma_changes_nothing));
