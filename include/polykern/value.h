/* Values handed to kernels and operations: numbers, arrays and types.
 *
 * Threads: any thread may call these at any time. */
#ifndef POLYKERN_VALUE_H
#define POLYKERN_VALUE_H

#include "common.h"

typedef enum pk_value_kind {
    PK_VALUE_UNSET = 0, /* use the default */
    PK_VALUE_INTEGER = 1,
    PK_VALUE_UNSIGNED = 2, /* `integer` holds the bits of a uint64_t */
    PK_VALUE_REAL = 3,
    PK_VALUE_COMPLEX = 4,
    PK_VALUE_ARRAY = 5, /* where a number is expected, a 0-d array gives one that stays on the device */
    PK_VALUE_TYPE = 6,  /* for a kernel's type parameter */
    PK_VALUE_STRUCT = 7 /* `integer` holds the address of a struct on the host */
} pk_value_kind;

/* This struct never changes. It borrows its array or struct. */
typedef struct pk_value {
    pk_value_kind kind;
    pk_dtype type;
    int64_t integer;
    double real, imag;
    const pk_array *array;
} pk_value;

PK_API pk_value pk_integer(int64_t value);
PK_API pk_value pk_unsigned(uint64_t value);
PK_API pk_value pk_real(double value);
PK_API pk_value pk_complex(double real, double imag);
PK_API pk_value pk_array_value(const pk_array *array);
PK_API pk_value pk_type_value(pk_dtype type);

/* A number that keeps its type where a plain one would adapt to the other operand. With a as PK_I64, a * x is computed
 * in 64 bits for an x in i32, and with a as PK_F64, in f64 for an x in f32. Other values come back as they are. */
PK_API pk_value pk_typed_value(pk_value number, pk_dtype type);

/* A struct for a kernel's parameter: PK_ARG("grid", pk_struct_value(&grid, sizeof grid)). */
PK_API pk_value pk_struct_value(const void *data, size_t bytes);

/* A named value. This struct never changes. */
typedef struct pk_arg {
    const char *name;
    pk_value value;
} pk_arg;

PK_API pk_arg pk_named(const char *name, pk_value value);

/* PK_VALUE(x) makes a value from an array, an integer, a real number or another value. In C it also takes a
 * _Complex number, and in C++ a std::complex. */
#ifdef __cplusplus
#include <type_traits>
namespace pk_detail {
inline pk_value value(pk_value x) {
    return x;
}
inline pk_value value(const pk_array *x) {
    return pk_array_value(x);
}
template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value || std::is_enum<T>::value>::type>
pk_value value(T x) {
    return std::is_floating_point<T>::value ? pk_real(static_cast<double>(x))
           : std::is_unsigned<T>::value     ? pk_unsigned(static_cast<uint64_t>(x))
                                            : pk_integer(static_cast<int64_t>(x));
}
template <class T> auto value(const T &x) -> decltype(pk_complex(x.real(), x.imag())) {
    return pk_complex(x.real(), x.imag());
}
} // namespace pk_detail
#define PK_VALUE(x) pk_detail::value(x)
#else
static inline pk_value pk_detail_same(pk_value value) {
    return value;
}
#ifdef __STDC_NO_COMPLEX__
#define PK_DETAIL_COMPLEX
#else
static inline pk_value pk_detail_complex(double _Complex value) {
    const union {
        double _Complex whole;
        double parts[2];
    } split = {value};
    return pk_complex(split.parts[0], split.parts[1]);
}
#define PK_DETAIL_COMPLEX \
    float _Complex : pk_detail_complex, double _Complex : pk_detail_complex, long double _Complex : pk_detail_complex,
#endif
/* clang-format off */
#define PK_VALUE(x) _Generic((x), \
    pk_value: pk_detail_same, \
    pk_array *: pk_array_value, const pk_array *: pk_array_value, \
    float: pk_real, double: pk_real, long double: pk_real, \
    PK_DETAIL_COMPLEX \
    unsigned long: pk_unsigned, unsigned long long: pk_unsigned, \
    _Bool: pk_integer, char: pk_integer, signed char: pk_integer, unsigned char: pk_integer, \
    short: pk_integer, unsigned short: pk_integer, int: pk_integer, unsigned: pk_integer, \
    long: pk_integer, long long: pk_integer)(x)
/* clang-format on */
#endif

#define PK_ARG(name, x) pk_named((name), PK_VALUE(x))

/* PK_ARGS(PK_ARG("y", y), PK_ARG("a", 2.5)) expands to a count and a pointer. */
#define PK_ARGS(...) PK_COUNTED(pk_arg, __VA_ARGS__)

#endif
