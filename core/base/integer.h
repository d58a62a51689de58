/* Small sums on sizes. */
#ifndef PK_BASE_INTEGER_H
#define PK_BASE_INTEGER_H

#include <stdint.h>

static inline int64_t pk_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t pk_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t pk_clamp(int64_t value, int64_t low, int64_t high) {
    return pk_max(low, pk_min(value, high));
}

static inline int64_t pk_abs(int64_t value) {
    return value < 0 ? -value : value;
}

/* For count >= 0 and size > 0. */
static inline int64_t pk_divide_up(int64_t count, int64_t size) {
    return count / size + (count % size != 0);
}

static inline int64_t pk_round_up(int64_t count, int64_t multiple) {
    return pk_divide_up(count, multiple) * multiple;
}

/* Both give 1 for values below 1. */
static inline int64_t pk_power_of_two_below(int64_t value) {
    return value <= 1 ? 1 : INT64_C(1) << (63 - __builtin_clzll((uint64_t)value));
}

static inline int64_t pk_power_of_two_above(int64_t value) {
    return value <= 1 ? 1 : 2 * pk_power_of_two_below(pk_min(value - 1, INT64_MAX / 2));
}

#endif
