#include "core/base/dtype.h"

static const char *const names[] = {
    [PK_BOOL] = "bool", [PK_I8] = "i8",   [PK_I16] = "i16", [PK_I32] = "i32", [PK_I64] = "i64",
    [PK_U8] = "u8",     [PK_U16] = "u16", [PK_U32] = "u32", [PK_U64] = "u64", [PK_F16] = "f16",
    [PK_BF16] = "bf16", [PK_F32] = "f32", [PK_F64] = "f64", [PK_C64] = "c64", [PK_C128] = "c128",
};

size_t pk_dtype_size(pk_dtype type) {
    if (pk_is_struct(type))
        return (size_t)type - PK_STRUCT_BASE;
    return pk_is_number_type(type) ? (size_t)pk_element_bytes(type) : 0;
}

const char *pk_dtype_name(pk_dtype type) {
    return pk_is_struct(type) ? "a struct" : pk_dtype_size(type) ? names[type] : "an unknown type";
}

pk_dtype pk_struct_type(size_t bytes) {
    return bytes >= 1 && bytes <= PK_MAX_STRUCT_BYTES ? (pk_dtype)(PK_STRUCT_BASE + bytes) : PK_NO_TYPE;
}

pk_dtype pk_real_type(pk_dtype type) {
    return type == PK_C64 ? PK_F32 : type == PK_C128 ? PK_F64 : type;
}

pk_dtype pk_complex_type(pk_dtype type) {
    return pk_needs_f64(type) ? PK_C128 : PK_C64;
}

pk_dtype pk_promoted_type(pk_dtype type) {
    if (pk_is_half(type))
        return PK_F32;
    return pk_is_integer(type) && pk_dtype_size(type) < 4 ? PK_I32 : type;
}

pk_dtype pk_common_type(pk_dtype a, pk_dtype b) {
    a = pk_promoted_type(a);
    b = pk_promoted_type(b);
    if (pk_is_integer(a) && pk_is_integer(b)) {
        if (pk_dtype_size(a) != pk_dtype_size(b))
            return pk_dtype_size(a) > pk_dtype_size(b) ? a : b;
        return pk_is_unsigned(a) ? a : b;
    }
    const pk_dtype real = pk_needs_f64(a) || pk_needs_f64(b) ? PK_F64 : PK_F32;
    return pk_is_complex(a) || pk_is_complex(b) ? pk_complex_type(real) : real;
}

pk_dtype pk_sum_type(pk_dtype type) {
    if (pk_is_integer(type))
        return pk_is_unsigned(type) ? PK_U64 : PK_I64;
    return pk_promoted_type(type);
}

int64_t pk_integer_at(pk_dtype type, const void *data, int64_t i) {
    switch (type) {
    case PK_I8: return ((const int8_t *)data)[i];
    case PK_I16: return ((const int16_t *)data)[i];
    case PK_I32: return ((const int32_t *)data)[i];
    case PK_U16: return ((const uint16_t *)data)[i];
    case PK_U32: return ((const uint32_t *)data)[i];
    case PK_I64:
    case PK_U64: return ((const int64_t *)data)[i];
    default: return ((const uint8_t *)data)[i];
    }
}
