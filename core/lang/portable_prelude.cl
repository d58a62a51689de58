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

//@ pk_shuffle_alone
#define pk_shuffle_alone(x, mask) (x)
