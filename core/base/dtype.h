/* Facts about element types, and the rules for mixing them. */
#ifndef PK_BASE_DTYPE_H
#define PK_BASE_DTYPE_H

#include <polykern/common.h>

#define PK_NO_TYPE ((pk_dtype)0)

/* A struct's type is this plus its size. */
enum { PK_STRUCT_BASE = 0x1000 };

/* A struct's layout is spelt with a letter for each byte: the type of the number that starts there, if any does. */
enum { PK_NO_MEMBER = '.', PK_MEMBER_LETTERS = 'A' /* plus the pk_dtype */ };

static inline bool pk_is_struct(pk_dtype type) {
    return (int)type > PK_STRUCT_BASE && (int)type <= PK_STRUCT_BASE + PK_MAX_STRUCT_BYTES;
}

static inline bool pk_is_signed(pk_dtype type) {
    return type >= PK_I8 && type <= PK_I64;
}

static inline bool pk_is_unsigned(pk_dtype type) {
    return type >= PK_U8 && type <= PK_U64;
}

/* Includes bool. */
static inline bool pk_is_integer(pk_dtype type) {
    return type >= PK_BOOL && type <= PK_U64;
}

static inline bool pk_is_half(pk_dtype type) {
    return type == PK_F16 || type == PK_BF16;
}

static inline bool pk_is_float(pk_dtype type) {
    return type >= PK_F16 && type <= PK_F64;
}

static inline bool pk_is_complex(pk_dtype type) {
    return type == PK_C64 || type == PK_C128;
}

static inline bool pk_needs_f64(pk_dtype type) {
    return type == PK_F64 || type == PK_C128;
}

static inline bool pk_is_number_type(pk_dtype type) {
    return type >= PK_BOOL && type <= PK_C128;
}

static inline int64_t pk_element_bytes(pk_dtype type) {
    static const uint8_t sizes[] = {
        [PK_BOOL] = 1, [PK_I8] = 1,  [PK_I16] = 2, [PK_I32] = 4, [PK_I64] = 8,
        [PK_U8] = 1,   [PK_U16] = 2, [PK_U32] = 4, [PK_U64] = 8, [PK_F16] = 2,
        [PK_BF16] = 2, [PK_F32] = 4, [PK_F64] = 8, [PK_C64] = 8, [PK_C128] = 16,
    };
    return pk_is_number_type(type) ? sizes[type] : (int64_t)pk_dtype_size(type);
}

/* The type of a complex number's parts; any other type is its own. */
pk_dtype pk_real_type(pk_dtype type);

/* The complex type whose parts hold this type. */
pk_dtype pk_complex_type(pk_dtype type);

/* The type that arithmetic uses: small integers become i32, and half types f32. */
pk_dtype pk_promoted_type(pk_dtype type);

/* The type of a + b. */
pk_dtype pk_common_type(pk_dtype a, pk_dtype b);

/* acc<T>: the type that sums use. */
pk_dtype pk_sum_type(pk_dtype type);

static inline pk_dtype pk_widest_real(bool has_f64) {
    return has_f64 ? PK_F64 : PK_F32;
}

/* Whether a sum of products of integers may wrap, given the bytes of one product's factors together. */
static inline bool pk_may_outgrow_64_bits(int64_t factor_bytes) {
    return factor_bytes > 5;
}

/* The range of an integer type. */
static inline uint64_t pk_integer_highest(pk_dtype type) {
    if (type == PK_BOOL || !pk_is_integer(type))
        return 1;
    const int bits = 8 << (type - (pk_is_signed(type) ? PK_I8 : PK_U8));
    return UINT64_MAX >> (64 - bits + pk_is_signed(type));
}

static inline int64_t pk_integer_lowest(pk_dtype type) {
    return pk_is_signed(type) ? -(int64_t)pk_integer_highest(type) - 1 : 0;
}

/* Element `i` of host integers. A u64 comes back as its bits. */
int64_t pk_integer_at(pk_dtype type, const void *data, int64_t i);

#endif
