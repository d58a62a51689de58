/* Host numbers: whether they fit a type, and their bits in it. */
#ifndef PK_BASE_VALUE_H
#define PK_BASE_VALUE_H

#include <polykern/value.h>

#include "core/base/error.h"
#include "core/base/params.h"

static inline bool pk_is_number(pk_value value) {
    return value.kind >= PK_VALUE_INTEGER && value.kind <= PK_VALUE_COMPLEX;
}

double pk_real_part(pk_value number);

const char *pk_struct_bytes(pk_value value);

/* The type that carries a number until it adapts: the first of i32, u32, i64 and u64 that holds it and is as wide as
 * any that it was given, or the device's widest real or complex type. */
pk_dtype pk_number_type(pk_value value, bool has_f64);

/* Whether adapting to f32 would make it infinite, or zero. */
bool pk_is_beyond_f32(pk_value value);

/* The number as an operand that may meet an f32. */
static inline pk_value pk_keeping_magnitude(pk_value number) {
    if (pk_is_number(number) && pk_is_beyond_f32(number))
        number.type = PK_F64;
    return number;
}

/* Refuses a number that `type` cannot hold. Rounding to a floating type is allowed; overflow is not. */
pk_status pk_number_check(const char *name, pk_value value, pk_dtype type);
bool pk_number_fits(pk_value value, pk_dtype type); /* by its size alone */

/* Numbers of one kind and one class have and fit the same types, are alike in being 0 or 1, and if whole, are on the
 * same side of each power of two from 2^7 to 2^52. */
uint32_t pk_number_class(pk_value value);

/* The bits of a number that fits `type`. An integer is widened to 64 bits, and a half type goes as f32. Only
 * complex types use the second word. */
void pk_number_encode(pk_value value, pk_dtype type, uint64_t words[2]);

/* Refuses a negative count of `what`, and NULL for a positive one. */
static inline pk_status pk_check_count(const char *what, int count, const pk_arg *args) {
    if (count < 0 || (count > 0 && !args))
        return pk_fail(PK_ERROR_ARGUMENT, "the count of %s is %d%s", what, count, args ? "" : ", and they are NULL");
    return PK_OK;
}

/* The other way from pk_params_read: fills as much of the caller's struct as both sides know, and zeroes the rest. */
pk_status pk_info_write(void *theirs, const void *ours, size_t our_size);

#endif
