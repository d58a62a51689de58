#include "tests/support/numbers.h"

#include <math.h>
#include <string.h>

#include "core/base/dtype.h"

static uint16_t encode_half(double value, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1, infinity = 0x7fff >> fraction_bits << fraction_bits;
    const int sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | infinity | (isnan(value) ? 1 << (fraction_bits - 1) : 0));
    const int exponent = value == 0 || ilogb(value) < 1 - bias ? 1 - bias : ilogb(value);
    const double bits =
        ldexp(exponent + bias - 1, fraction_bits) + nearbyint(ldexp(fabs(value), fraction_bits - exponent));
    return (uint16_t)(sign | (bits >= infinity ? infinity : (int)bits));
}

static double decode_half(uint16_t bits, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1, field = (bits & 0x7fff) >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1);
    const double magnitude = field == 2 * bias + 1 ? (fraction ? NAN : INFINITY)
                             : field == 0          ? ldexp(fraction, 1 - bias - fraction_bits)
                                          : ldexp(fraction + (1 << fraction_bits), field - bias - fraction_bits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

void store_number(pk_dtype type, void *data, int64_t i, number value) {
    switch (type) {
    case PK_BOOL: ((uint8_t *)data)[i] = value != 0; break;
    case PK_F16: ((uint16_t *)data)[i] = encode_half(creal(value), 10); break;
    case PK_BF16: ((uint16_t *)data)[i] = encode_half(creal(value), 7); break;
    case PK_F32: ((float *)data)[i] = (float)creal(value); break;
    case PK_F64: ((double *)data)[i] = creal(value); break;
    case PK_C64: ((float complex *)data)[i] = (float complex)value; break;
    case PK_C128: ((double complex *)data)[i] = value; break;
    default: {
        const uint64_t whole = creal(value) < 0 ? (uint64_t)(int64_t)creal(value) : (uint64_t)creal(value);
        memcpy((char *)data + (size_t)i * pk_dtype_size(type), &whole, pk_dtype_size(type)); /* little-endian */
    }
    }
}

number load_number(pk_dtype type, const void *data, int64_t i) {
    switch (type) {
    case PK_F16: return decode_half(((const uint16_t *)data)[i], 10);
    case PK_BF16: return decode_half(((const uint16_t *)data)[i], 7);
    case PK_F32: return ((const float *)data)[i];
    case PK_F64: return ((const double *)data)[i];
    case PK_C64: return ((const float complex *)data)[i];
    case PK_C128: return ((const double complex *)data)[i];
    case PK_U64: return (double)((const uint64_t *)data)[i];
    default: return (double)pk_integer_at(type, data, i);
    }
}

number rounded_to(pk_dtype type, number value) {
    union {
        uint16_t half;
        float single;
        float complex pair;
        number widest;
    } element = {0};
    store_number(type, &element, 0, value);
    return load_number(type, &element, 0);
}

static bool same_real(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

bool same_number(number a, number b) {
    return same_real(creal(a), creal(b)) && same_real(cimag(a), cimag(b));
}

static uint64_t state;

void seed_random(uint64_t seed) {
    state = seed * UINT64_C(0x2545f4914f6cdd1d);
}

static uint64_t random_bits(void) {
    uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 32;
}

int64_t random_below(int64_t limit) {
    return (int64_t)(random_bits() % (uint64_t)limit);
}

double random_real(void) {
    return ldexp((double)(random_bits() >> 11), -52) - 1;
}

number random_small(pk_dtype type) {
    if (type == PK_BOOL || pk_is_unsigned(type))
        return (double)random_below(type == PK_BOOL ? 2 : 4);
    const double real = (double)random_below(7) - 3;
    return pk_is_complex(type) ? real + ((double)random_below(7) - 3) * I : real;
}
