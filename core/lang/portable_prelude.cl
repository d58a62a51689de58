// What every backend spells alike. These sections come after a backend's own.

//@ pk_bool
typedef pk_u8 pk_bool;

//@ pk_f16
typedef pk_u16 pk_f16;

//@ pk_bf16
typedef pk_u16 pk_bf16;

//@ pk_c64 pk_make_c64
typedef struct __attribute__((aligned(8))) {
    pk_f32 re, im;
} pk_c64;
PK_FUNCTION pk_c64 pk_make_c64(pk_f32 re, pk_f32 im) {
    pk_c64 z = {re, im};
    return z;
}

//@ pk_c128 pk_make_c128
typedef struct __attribute__((aligned(16))) {
    pk_f64 re, im;
} pk_c128;
PK_FUNCTION pk_c128 pk_make_c128(pk_f64 re, pk_f64 im) {
    pk_c128 z = {re, im};
    return z;
}

//@ pk_c64_parts pk_c64_join pk_c64_split
typedef struct {
    pk_f32 re, im;
} pk_c64_parts;
PK_FUNCTION pk_c64 pk_c64_join(pk_c64_parts z) {
    return pk_make_c64(z.re, z.im);
}
PK_FUNCTION pk_c64_parts pk_c64_split(pk_c64 z) {
    pk_c64_parts parts = {z.re, z.im};
    return parts;
}

//@ pk_c128_parts pk_c128_join pk_c128_split
typedef struct {
    pk_f64 re, im;
} pk_c128_parts;
PK_FUNCTION pk_c128 pk_c128_join(pk_c128_parts z) {
    return pk_make_c128(z.re, z.im);
}
PK_FUNCTION pk_c128_parts pk_c128_split(pk_c128 z) {
    pk_c128_parts parts = {z.re, z.im};
    return parts;
}

//@ pk_shuffle_alone
#define pk_shuffle_alone(x, mask) (x)
