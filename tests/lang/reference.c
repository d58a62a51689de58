#include "tests/lang/reference.h"

#include <math.h>
#include <string.h>

#include "tests/support/numbers.h"

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 wide_unsigned;

bool is_real_type(pk_dtype type) {
    return type >= PK_F16;
}

static bool has_sign(pk_dtype type) {
    return type >= PK_I8 && type <= PK_I64;
}

static int width_of(pk_dtype type) {
    return 8 * (int)pk_dtype_size(type);
}

static wide value_of(scalar x) {
    return has_sign(x.type) ? (wide)(int64_t)x.bits : (wide)x.bits;
}

scalar integer_scalar(pk_dtype type, uint64_t bits) {
    const uint64_t mask = UINT64_MAX >> (64 - width_of(type));
    const bool is_negative = has_sign(type) && bits >> (width_of(type) - 1) & 1;
    return (scalar){.type = type, .bits = type == PK_BOOL ? bits != 0 : is_negative ? bits | ~mask : bits & mask};
}

scalar real_scalar(pk_dtype type, double real) {
    return (scalar){.type = type, .real = creal(rounded_to(type, real))};
}

bool is_true(scalar x) {
    return is_real_type(x.type) ? x.real != 0 : x.bits != 0;
}

static scalar saturated(double real, pk_dtype type) {
    const wide highest = ((wide)1 << (width_of(type) - has_sign(type))) - 1, lowest = has_sign(type) ? -highest - 1 : 0;
    const wide whole = isnan(real) ? 0 : (wide)fmax(-0x1p70, fmin(real, 0x1p70));
    return integer_scalar(type, (uint64_t)(whole < lowest ? lowest : whole > highest ? highest : whole));
}

scalar converted(scalar x, pk_dtype type) {
    if (type == PK_BOOL)
        return integer_scalar(type, is_true(x));
    if (!is_real_type(type))
        return is_real_type(x.type) ? saturated(x.real, type) : integer_scalar(type, x.bits);
    if (is_real_type(x.type))
        return real_scalar(type, x.real);
    return real_scalar(type, type == PK_F32 ? (float)value_of(x) : (double)value_of(x));
}

scalar promoted(scalar x) {
    return width_of(x.type) >= 32 ? x : converted(x, is_real_type(x.type) ? PK_F32 : PK_I32);
}

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

static scalar count_bits(const char *name, scalar x) {
    const int width = width_of(x.type);
    int count = 0;
    for (int i = 0; i < width; i++) {
        const bool is_set = x.bits >> (is(name, "clz") ? width - 1 - i : i) & 1;
        if (is_set && !is(name, "popcount"))
            break;
        count += is_set == is(name, "popcount");
    }
    return integer_scalar(PK_I32, (uint64_t)count);
}

scalar unary_result(const char *name, scalar x) {
    if (is(name, "!"))
        return integer_scalar(PK_BOOL, !is_true(x));
    if (is(name, "popcount") || is(name, "clz") || is(name, "ctz"))
        return count_bits(name, x);
    x = promoted(x);
    if (!is_real_type(x.type))
        return integer_scalar(x.type, is(name, "~") ? ~x.bits : is(name, "-") || value_of(x) < 0 ? 0 - x.bits : x.bits);
    return real_scalar(x.type, is(name, "-")       ? -x.real
                               : is(name, "abs")   ? fabs(x.real)
                               : is(name, "floor") ? floor(x.real)
                               : is(name, "rint")  ? rint(x.real)
                                                   : sqrt(x.real));
}

static pk_dtype common_type(pk_dtype a, pk_dtype b) {
    if (is_real_type(a) || is_real_type(b))
        return a == PK_F64 || b == PK_F64 ? PK_F64 : PK_F32;
    if (width_of(a) != width_of(b))
        return width_of(a) > width_of(b) ? a : b;
    return has_sign(a) ? b : a;
}

static uint64_t integer_result(const char *name, scalar a, scalar b) {
    const wide x = value_of(a), y = value_of(b);
    if (is(name, "mul_hi"))
        return (uint64_t)((wide_unsigned)x * (wide_unsigned)y >> width_of(a.type));
    switch (name[0]) {
    case '+': return a.bits + b.bits;
    case '-': return a.bits - b.bits;
    case '*': return a.bits * b.bits;
    case '/': return y ? (uint64_t)(x / y) : 0;
    case '%': return y ? (uint64_t)(x % y) : 0;
    case '&': return a.bits & b.bits;
    case '|': return a.bits | b.bits;
    default: return a.bits ^ b.bits;
    }
}

/* For f32, rounding f64's result of one of these four gives f32's own. */
static double real_result(char symbol, double a, double b) {
    return symbol == '+' ? a + b : symbol == '-' ? a - b : symbol == '*' ? a * b : a / b;
}

bool mixes_signs(scalar a, scalar b) {
    const pk_dtype type = common_type(promoted(a).type, promoted(b).type);
    return (type == PK_U32 || type == PK_U64) && has_sign(promoted(a).type) != has_sign(promoted(b).type);
}

scalar binary_result(const char *name, scalar a, scalar b) {
    a = promoted(a);
    b = promoted(b);
    if (is(name, "<<") || is(name, ">>")) {
        const int count = (int)(b.bits % (uint64_t)width_of(a.type));
        return integer_scalar(a.type, name[0] == '<' ? a.bits << count : (uint64_t)(value_of(a) >> count));
    }
    const pk_dtype type = common_type(a.type, b.type);
    const wide x = value_of(a), y = value_of(b);
    if (is(name, "min") && mixes_signs(a, b))
        return integer_scalar(PK_I64, (uint64_t)(x < y ? x : y));
    a = converted(a, type);
    b = converted(b, type);
    const bool is_real = is_real_type(type), is_less = is_real ? a.real < b.real : x < y;
    const bool is_equal = is_real ? a.real == b.real : x == y;
    const bool is_greater = is_real ? a.real > b.real : !is_less && !is_equal;
    if (is(name, "min") || is(name, "max"))
        return isnan(a.real) || (is(name, "min") ? is_less : is_greater) ? a : b;
    if (strchr("<>=!", name[0]))
        return integer_scalar(PK_BOOL, name[0] == '!' ? !is_equal
                                                      : (name[0] == '<' && is_less) || (name[0] == '>' && is_greater) ||
                                                            (name[1] == '=' && is_equal));
    return is_real ? real_scalar(type, real_result(name[0], a.real, b.real))
                   : integer_scalar(type, integer_result(name, a, b));
}
