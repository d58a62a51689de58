// The intrinsics that HIP spells its own way. hipRTC has no headers, and no _sync shuffles before ROCm 6.2.

//@ PK_KERNEL_WITH_GROUP
#define PK_KERNEL_WITH_GROUP(x, y, z) PK_KERNEL __launch_bounds__((x) * (y) * (z))

//@ pk_half_bits
typedef union {
    pk_u16 bits;
    _Float16 half;
} pk_half_bits;

//@ pk_f32_from_f16
PK_FUNCTION pk_f32 pk_f32_from_f16(pk_u16 bits) {
    pk_half_bits both;
    both.bits = bits;
    return (pk_f32)both.half;
}

//@ pk_f16_from_f32
PK_FUNCTION pk_u16 pk_f16_from_f32(pk_f32 x) {
    pk_half_bits both;
    both.half = (_Float16)x;
    return both.bits;
}

//@ pk_shuffle_xor
#define pk_shuffle_xor(x, mask) ((pk_u32)__shfl_xor((int)(x), mask))

//@ pk_shuffle
#define pk_shuffle(x, lane) ((pk_u32)__shfl((int)(x), lane))

//@ pk_ballot
#define pk_ballot(vote) ((pk_u64)__ballot((int)(vote)))

//@ pk_multiply_f32
PK_FUNCTION pk_f32 pk_multiply_f32(pk_f32 a, pk_f32 b) {
#pragma clang fp contract(off)
    return a * b;
}

//@ pk_multiply_f64
PK_FUNCTION pk_f64 pk_multiply_f64(pk_f64 a, pk_f64 b) {
#pragma clang fp contract(off)
    return a * b;
}
