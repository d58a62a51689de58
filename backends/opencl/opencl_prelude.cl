// The intrinsics in OpenCL C 1.2. A line "//@ names" starts a section, which is copied into a kernel's source
// only if the source uses one of the names.

//@ PK_BASE
typedef char pk_i8;
typedef short pk_i16;
typedef int pk_i32;
typedef long pk_i64;
typedef uchar pk_u8;
typedef ushort pk_u16;
typedef uint pk_u32;
typedef ulong pk_u64;
typedef float pk_f32;
#define PK_FUNCTION static inline __attribute__((always_inline))
#define PK_GLOBAL __global
#define PK_LOCAL __local
#define PK_LOCAL_ARRAY __local
#define PK_RESTRICT restrict
#define PK_LOCAL_ID(axis) ((pk_u32)get_local_id(axis))
#define PK_GROUP_ID(axis) ((pk_u32)get_group_id(axis))
#define PK_GROUP_SIZE(axis) ((pk_u32)get_local_size(axis))

//@ PK_KERNEL
#define PK_KERNEL __kernel void

//@ PK_KERNEL_WITH_GROUP
#define PK_KERNEL_WITH_GROUP(x, y, z) __attribute__((reqd_work_group_size(x, y, z))) PK_KERNEL

//@ pk_f64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double pk_f64;

//@ pk_bytes2 pk_bytes4 pk_bytes8 pk_bytes16
typedef pk_u16 __attribute__((may_alias)) pk_bytes2;
typedef pk_u32 __attribute__((may_alias)) pk_bytes4;
typedef uint2 pk_bytes8;
typedef uint4 pk_bytes16;

//@ PK_MATH_F32 PK_MATH_F64
#define PK_MATH_F32(name) name
#define PK_MATH_F64(name) name

//@ pk_barrier
#define pk_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

//@ pk_f32_from_bits pk_bits_from_f32
#define pk_f32_from_bits(bits) as_float((pk_u32)(bits))
#define pk_bits_from_f32(x) as_uint(x)

//@ pk_f64_from_bits pk_bits_from_f64
#define pk_f64_from_bits(bits) as_double((pk_u64)(bits))
#define pk_bits_from_f64(x) as_ulong((pk_f64)(x))

//@ pk_mul_hi_u32
#define pk_mul_hi_u32(a, b) ((pk_u32)((pk_u64)(a) * (b) >> 32))

//@ pk_mul_hi_u64
#define pk_mul_hi_u64(a, b) mul_hi((pk_u64)(a), (pk_u64)(b))

//@ pk_popcount_u32 pk_popcount_u64 pk_clz_u32 pk_clz_u64
#define pk_popcount_u32(x) ((pk_i32)popcount((pk_u32)(x)))
#define pk_popcount_u64(x) ((pk_i32)popcount((pk_u64)(x)))
#define pk_clz_u32(x) ((pk_i32)clz((pk_u32)(x)))
#define pk_clz_u64(x) ((pk_i32)clz((pk_u64)(x)))

//@ PK_FAST
#define PK_FAST(name) native_##name

//@ pk_f32_from_f16
PK_FUNCTION pk_f32 pk_f32_from_f16(pk_u16 bits) {
    // Moved to f32's fields, a finite half is 2^112 too small. Subnormals are built without f32 subnormals,
    // which a device may flush.
    const pk_u32 magnitude = bits & 0x7fffu, moved = magnitude << 13;
    const pk_u32 wide = magnitude >= 0x7c00u  ? moved | 0x7f800000u
                        : magnitude >= 0x400u ? moved + (112u << 23)
                                              : as_uint((pk_f32)magnitude * 0x1p-24f);
    return as_float(wide | (pk_u32)(bits & 0x8000u) << 16);
}

//@ pk_f16_from_f32
PK_FUNCTION pk_u16 pk_f16_from_f32(pk_f32 x) {
    const pk_u32 magnitude = as_uint(x) & 0x7fffffffu;
    // Adding 0.5 leaves a subnormal half, rounded to even, in the low bits.
    const pk_u32 subnormal = as_uint(as_float(magnitude) + 0.5f) - 0x3f000000u;
    const pk_u32 normal = (magnitude - (112u << 23) + 0xfffu + (magnitude >> 13 & 1)) >> 13;
    const pk_u32 narrow = magnitude > 0x7f800000u    ? 0x7e00u
                          : magnitude >= 0x47800000u ? 0x7c00u
                          : magnitude >= 0x38800000u ? normal
                                                     : subnormal;
    return (pk_u16)(narrow | (as_uint(x) >> 16 & 0x8000u));
}

//@ PK_ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define PK_ATOMICS64

//@ pk_atomic_add pk_atomic_min pk_atomic_max pk_atomic_and pk_atomic_or pk_atomic_xor pk_atomic_exchange
#define pk_atomic_add(space, type, address, x) atomic_add((volatile __##space type *)(address), (type)(x))
#define pk_atomic_min(space, type, address, x) atomic_min((volatile __##space type *)(address), (type)(x))
#define pk_atomic_max(space, type, address, x) atomic_max((volatile __##space type *)(address), (type)(x))
#define pk_atomic_and(space, type, address, x) atomic_and((volatile __##space type *)(address), (type)(x))
#define pk_atomic_or(space, type, address, x) atomic_or((volatile __##space type *)(address), (type)(x))
#define pk_atomic_xor(space, type, address, x) atomic_xor((volatile __##space type *)(address), (type)(x))
#define pk_atomic_exchange(space, type, address, x) atomic_xchg((volatile __##space type *)(address), (type)(x))

//@ pk_atomic_swap_if
#define pk_atomic_swap_if(space, type, address, expected, x) \
    atomic_cmpxchg((volatile __##space type *)(address), (type)(expected), (type)(x))

//@ pk_atomic_add_64 pk_atomic_swap_if_64
PK_ATOMICS64
#define pk_atomic_add_64(space, type, address, x) atom_add((volatile __##space type *)(address), (type)(x))
#define pk_atomic_swap_if_64(space, type, address, expected, x) \
    atom_cmpxchg((volatile __##space type *)(address), (type)(expected), (type)(x))

//@ PK_ADD_BY_SWAPPING
#define PK_ADD_BY_SWAPPING(space, real, bits, swap_if) \
    PK_FUNCTION real add_##real##_##space(__##space real *address, real x) { \
        bits seen = 0, expected; \
        do { \
            expected = seen; \
            seen = swap_if((volatile __##space bits *)address, expected, as_##bits(as_##real(expected) + x)); \
        } while (seen != expected); \
        return as_##real(seen); \
    }

//@ pk_atomic_add_f32_global
PK_ADD_BY_SWAPPING(global, float, uint, atomic_cmpxchg)
#define pk_atomic_add_f32_global(space, type, address, x) add_float_global(address, (pk_f32)(x))

//@ pk_atomic_add_f32_local
PK_ADD_BY_SWAPPING(local, float, uint, atomic_cmpxchg)
#define pk_atomic_add_f32_local(space, type, address, x) add_float_local(address, (pk_f32)(x))

//@ pk_atomic_add_f64_global
PK_ATOMICS64
PK_ADD_BY_SWAPPING(global, double, ulong, atom_cmpxchg)
#define pk_atomic_add_f64_global(space, type, address, x) add_double_global(address, (pk_f64)(x))

//@ pk_atomic_add_f64_local
PK_ATOMICS64
PK_ADD_BY_SWAPPING(local, double, ulong, atom_cmpxchg)
#define pk_atomic_add_f64_local(space, type, address, x) add_double_local(address, (pk_f64)(x))

//@ pk_multiply_f32
PK_FUNCTION pk_f32 pk_multiply_f32(pk_f32 a, pk_f32 b) {
#pragma OPENCL FP_CONTRACT OFF
    return a * b;
}

//@ pk_multiply_f64
PK_FUNCTION pk_f64 pk_multiply_f64(pk_f64 a, pk_f64 b) {
#pragma OPENCL FP_CONTRACT OFF
    return a * b;
}
