#include "core/base/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/error.h"

pk_value pk_integer(int64_t value) {
    return (pk_value){.kind = PK_VALUE_INTEGER, .integer = value};
}

pk_value pk_unsigned(uint64_t value) {
    return (pk_value){.kind = PK_VALUE_UNSIGNED, .integer = (int64_t)value};
}

pk_value pk_real(double value) {
    return (pk_value){.kind = PK_VALUE_REAL, .real = value};
}

pk_value pk_complex(double real, double imag) {
    return (pk_value){.kind = PK_VALUE_COMPLEX, .real = real, .imag = imag};
}

pk_value pk_array_value(const pk_array *array) {
    return (pk_value){.kind = PK_VALUE_ARRAY, .array = array};
}

pk_value pk_type_value(pk_dtype type) {
    return (pk_value){.kind = PK_VALUE_TYPE, .type = type};
}

pk_value pk_typed_value(pk_value number, pk_dtype type) {
    if (pk_is_number(number) && pk_needs_f64(type) && number.kind != PK_VALUE_COMPLEX)
        number = type == PK_C128 ? pk_complex(pk_real_part(number), 0) : pk_real(pk_real_part(number));
    if (pk_is_number(number) && pk_is_number_type(type))
        number.type = type;
    return number;
}

pk_value pk_struct_value(const void *data, size_t bytes) {
    return (pk_value){.kind = PK_VALUE_STRUCT, .type = pk_struct_type(bytes), .integer = (intptr_t)data};
}

const char *pk_struct_bytes(pk_value value) {
    return (const char *)(intptr_t)value.integer; /* NOLINT(performance-no-int-to-ptr): pk_value has no other room */
}

pk_arg pk_named(const char *name, pk_value value) {
    return (pk_arg){name, value};
}

double pk_real_part(pk_value value) {
    if (value.kind == PK_VALUE_INTEGER)
        return (double)value.integer;
    return value.kind == PK_VALUE_UNSIGNED ? (double)(uint64_t)value.integer : value.real;
}

static double imaginary_part(pk_value value) {
    return value.kind == PK_VALUE_COMPLEX ? value.imag : 0;
}

static bool fits_integer(pk_value value, pk_dtype type) {
    if (value.kind == PK_VALUE_REAL)
        return value.real == floor(value.real) && value.real >= (double)pk_integer_lowest(type) &&
               value.real < (double)pk_integer_highest(type) + 1;
    if (value.kind == PK_VALUE_INTEGER && value.integer < 0)
        return value.integer >= pk_integer_lowest(type);
    return (uint64_t)value.integer <= pk_integer_highest(type);
}

static bool fits_float(double value, pk_dtype type) {
    /* From these magnitudes on, rounding gives infinity. */
    const double overflow = type == PK_F16 ? 65520 : type == PK_BF16 ? 0x1.ffp127 : 0x1.ffffffp127;
    return type == PK_F64 || !isfinite(value) || fabs(value) < overflow;
}

bool pk_is_beyond_f32(pk_value value) {
    const double parts[] = {pk_real_part(value), imaginary_part(value)};
    for (size_t i = 0; i < PK_LENGTH(parts); i++)
        if (!fits_float(parts[i], PK_F32) || (parts[i] != 0 && fabs(parts[i]) <= 0x1p-150))
            return true;
    return false;
}

pk_dtype pk_number_type(pk_value value, bool has_f64) {
    if (value.kind == PK_VALUE_REAL)
        return pk_widest_real(has_f64);
    if (value.kind == PK_VALUE_COMPLEX)
        return has_f64 ? PK_C128 : PK_C64;
    const bool is_long = value.type == PK_I64 || value.type == PK_U64;
    if (!is_long && value.type != PK_U32 && fits_integer(value, PK_I32))
        return PK_I32;
    return !is_long && fits_integer(value, PK_U32) ? PK_U32 : fits_integer(value, PK_I64) ? PK_I64 : PK_U64;
}

bool pk_number_fits(pk_value value, pk_dtype type) {
    const pk_dtype part = pk_real_type(type);
    return pk_is_integer(type) ? fits_integer(value, type)
                               : fits_float(pk_real_part(value), part) && fits_float(imaginary_part(value), part);
}

pk_status pk_number_check(const char *name, pk_value value, pk_dtype type) {
    if (value.kind == PK_VALUE_COMPLEX && !pk_is_complex(type))
        return pk_fail(PK_ERROR_ARGUMENT, "%s is complex, but a real %s is expected", name, pk_dtype_name(type));
    if (pk_number_fits(value, type))
        return PK_OK;

    char shown[64];
    if (value.kind == PK_VALUE_INTEGER)
        snprintf(shown, sizeof shown, "%" PRId64, value.integer);
    else if (value.kind == PK_VALUE_UNSIGNED)
        snprintf(shown, sizeof shown, "%" PRIu64, (uint64_t)value.integer);
    else if (value.kind == PK_VALUE_REAL)
        snprintf(shown, sizeof shown, "%.15g", value.real);
    else
        snprintf(shown, sizeof shown, "%g%+gi", value.real, value.imag);
    return pk_fail(PK_ERROR_ARGUMENT, "%s is %s, which does not fit %s", name, shown, pk_dtype_name(type));
}

/* Every integer type ends at a power of two, or just before one. All but bool hold the magnitudes below 128. */
static uint32_t magnitude_class(double whole) {
    enum { FRACTION_BITS = 52 };
    const double magnitude = fabs(whole);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return magnitude < 128 ? 1 : (uint32_t)(bits >> FRACTION_BITS) << 1 | (bits << (64 - FRACTION_BITS) == 0);
}

uint32_t pk_number_class(pk_value value) {
    const double real = pk_real_part(value), imag = imaginary_part(value);
    const bool is_integer = value.kind == PK_VALUE_INTEGER || value.kind == PK_VALUE_UNSIGNED;
    /* The top bit tells apart what a double cannot, on either side of 2^63. */
    uint32_t flags = (real == 0) | (real == 1) << 1 | (imag == 0) << 2 |
                     (is_integer ? value.integer < 0 : real < 0) << 3 | pk_is_beyond_f32(value) << 4 |
                     (value.type & 15) << 5;
    for (pk_dtype type = PK_F16; type < PK_F64; type++)
        flags = flags << 1 | (fits_float(real, type) && fits_float(imag, type));
    return flags << 16 | (is_integer || real == floor(real) ? magnitude_class(real) : 0);
}

static uint64_t float_bits(double value, pk_dtype type) {
    if (type == PK_F64) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    const float rounded = (float)value;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    /* A half type rounds again on the device. Rounding to odd here makes the two act as one. */
    if (pk_is_half(type) && isfinite(value) && rounded != value)
        bits = (bits - (fabsf(rounded) > fabs(value))) | 1;
    return bits;
}

void pk_number_encode(pk_value value, pk_dtype type, uint64_t words[2]) {
    words[1] = 0;
    if (!pk_is_integer(type)) {
        words[0] = float_bits(pk_real_part(value), pk_real_type(type));
        words[1] = float_bits(imaginary_part(value), pk_real_type(type));
    } else if (value.kind == PK_VALUE_REAL) {
        words[0] = value.real < 0 ? (uint64_t)(int64_t)value.real : (uint64_t)value.real;
    } else {
        words[0] = (uint64_t)value.integer;
    }
}

pk_status pk_info_write(void *theirs, const void *ours, size_t our_size) {
    if (!theirs)
        return pk_fail(PK_ERROR_ARGUMENT, "info is NULL");
    size_t size;
    PK_TRY(pk_stated_size("info", theirs, &size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    memcpy(theirs, &size, sizeof size);
    return PK_OK;
}
