// Intrinsics in inline PTX, for NVIDIA GPUs through both CUDA and OpenCL. NVRTC has no cuda_fp16.h, and
// NVIDIA's OpenCL has no sub-group functions.

//@ pk_f32_from_f16
PK_FUNCTION pk_f32 pk_f32_from_f16(pk_u16 bits) {
    pk_f32 x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

//@ pk_f16_from_f32
PK_FUNCTION pk_u16 pk_f16_from_f32(pk_f32 x) {
    pk_u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

//@ pk_shuffle_xor
PK_FUNCTION pk_u32 pk_shuffle_xor(pk_u32 x, pk_i32 mask) {
    pk_u32 other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(other) : "r"(x), "r"(mask));
    return other;
}

//@ pk_shuffle
PK_FUNCTION pk_u32 pk_shuffle(pk_u32 x, pk_i32 lane) {
    pk_u32 other;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(other) : "r"(x), "r"(lane));
    return other;
}

//@ pk_ballot
PK_FUNCTION pk_u64 pk_ballot(pk_u32 vote) {
    pk_u32 votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                 : "=r"(votes)
                 : "r"(vote));
    return votes;
}

//@ pk_multiply_f32
PK_FUNCTION pk_f32 pk_multiply_f32(pk_f32 a, pk_f32 b) {
    pk_f32 product;
    asm("mul.rn.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
    return product;
}

//@ pk_multiply_f64
PK_FUNCTION pk_f64 pk_multiply_f64(pk_f64 a, pk_f64 b) {
    pk_f64 product;
    asm("mul.rn.f64 %0, %1, %2;" : "=d"(product) : "d"(a), "d"(b));
    return product;
}

//@ pk_load_once_i32
PK_FUNCTION pk_i32 pk_load_once_i32(PK_GLOBAL const pk_i32 *address) {
    pk_i32 x;
    asm("ld.global.cs.s32 %0, [%1];" : "=r"(x) : "l"(address));
    return x;
}

//@ pk_load_once_i64
PK_FUNCTION pk_i64 pk_load_once_i64(PK_GLOBAL const pk_i64 *address) {
    pk_i64 x;
    asm("ld.global.cs.s64 %0, [%1];" : "=l"(x) : "l"(address));
    return x;
}

//@ pk_load_once_f32
PK_FUNCTION pk_f32 pk_load_once_f32(PK_GLOBAL const pk_f32 *address) {
    pk_f32 x;
    asm("ld.global.cs.f32 %0, [%1];" : "=f"(x) : "l"(address));
    return x;
}

//@ pk_load_once_f64
PK_FUNCTION pk_f64 pk_load_once_f64(PK_GLOBAL const pk_f64 *address) {
    pk_f64 x;
    asm("ld.global.cs.f64 %0, [%1];" : "=d"(x) : "l"(address));
    return x;
}
