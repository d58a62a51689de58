// The intrinsics that CUDA and HIP spell alike. A line "//@ names" starts a section, which is copied into a
// kernel's source only if the source uses one of the names.

//@ PK_BASE
typedef signed char pk_i8;
typedef short pk_i16;
typedef int pk_i32;
typedef long long pk_i64;
typedef unsigned char pk_u8;
typedef unsigned short pk_u16;
typedef unsigned int pk_u32;
typedef unsigned long long pk_u64;
typedef float pk_f32;
#define PK_KERNEL extern "C" __global__ void
#define PK_FUNCTION static __device__ inline __attribute__((always_inline))
#define PK_GLOBAL
#define PK_LOCAL
#define PK_LOCAL_ARRAY __shared__
#define PK_RESTRICT __restrict__
#define PK_LOCAL_ID(axis) ((axis) == 0 ? threadIdx.x + 0 : (axis) == 1 ? threadIdx.y + 0 : threadIdx.z + 0)
#define PK_GROUP_ID(axis) ((axis) == 0 ? blockIdx.x + 0 : (axis) == 1 ? blockIdx.y + 0 : blockIdx.z + 0)
#define PK_GROUP_SIZE(axis) ((axis) == 0 ? blockDim.x + 0 : (axis) == 1 ? blockDim.y + 0 : blockDim.z + 0)

//@ pk_f64
typedef double pk_f64;

//@ pk_bytes2 pk_bytes4 pk_bytes8 pk_bytes16
typedef pk_u16 pk_bytes2;
typedef pk_u32 pk_bytes4;
typedef uint2 pk_bytes8;
typedef uint4 pk_bytes16;

//@ PK_MATH_F32 PK_MATH_F64
#define PK_MATH_F32(name) name##f
#define PK_MATH_F64(name) name

//@ pk_barrier
#define pk_barrier() __syncthreads()

//@ pk_f32_from_bits pk_bits_from_f32
#define pk_f32_from_bits(bits) __uint_as_float(bits)
#define pk_bits_from_f32(x) __float_as_uint(x)

//@ pk_f64_from_bits pk_bits_from_f64
#define pk_f64_from_bits(bits) __longlong_as_double((pk_i64)(bits))
#define pk_bits_from_f64(x) ((pk_u64)__double_as_longlong(x))

//@ pk_mul_hi_u32
#define pk_mul_hi_u32(a, b) __umulhi(a, b)

//@ pk_mul_hi_u64
#define pk_mul_hi_u64(a, b) __umul64hi(a, b)

//@ pk_popcount_u32 pk_popcount_u64 pk_clz_u32 pk_clz_u64
#define pk_popcount_u32(x) ((pk_i32)__popc(x))
#define pk_popcount_u64(x) ((pk_i32)__popcll(x))
#define pk_clz_u32(x) ((pk_i32)__clz((pk_i32)(x)))
#define pk_clz_u64(x) ((pk_i32)__clzll((pk_i64)(x)))

//@ PK_FAST
#define PK_FAST(name) __##name##f

//@ pk_atomic_add pk_atomic_add_64 pk_atomic_swap_if pk_atomic_swap_if_64
#define pk_atomic_add(space, type, address, x) atomicAdd((type *)(address), (type)(x))
#define pk_atomic_add_64 pk_atomic_add
#define pk_atomic_swap_if(space, type, address, expected, x) atomicCAS((type *)(address), (type)(expected), (type)(x))
#define pk_atomic_swap_if_64 pk_atomic_swap_if

//@ pk_atomic_min pk_atomic_max pk_atomic_and pk_atomic_or pk_atomic_xor pk_atomic_exchange
#define pk_atomic_min(space, type, address, x) atomicMin((type *)(address), (type)(x))
#define pk_atomic_max(space, type, address, x) atomicMax((type *)(address), (type)(x))
#define pk_atomic_and(space, type, address, x) atomicAnd((type *)(address), (type)(x))
#define pk_atomic_or(space, type, address, x) atomicOr((type *)(address), (type)(x))
#define pk_atomic_xor(space, type, address, x) atomicXor((type *)(address), (type)(x))
#define pk_atomic_exchange(space, type, address, x) atomicExch((type *)(address), (type)(x))

//@ pk_atomic_add_f32_global pk_atomic_add_f32_local pk_atomic_add_f64_global pk_atomic_add_f64_local
#define pk_atomic_add_f32_global pk_atomic_add
#define pk_atomic_add_f32_local pk_atomic_add
#define pk_atomic_add_f64_global pk_atomic_add
#define pk_atomic_add_f64_local pk_atomic_add
