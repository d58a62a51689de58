#include "core/lang/advice.h"

#include <string.h>

#include "core/base/error.h"

#define ORDER "; the last dimension is the fastest"

static const struct {
    const char *words, *advice;
} foreign[] = {
    {"threadIdx hipThreadIdx_x get_local_id", "write local_id(d), or global_id(d) for the place in the range" ORDER},
    {"blockIdx hipBlockIdx_x get_group_id", "write group_id(d), or global_id(d) for the place in the range" ORDER},
    {"blockDim hipBlockDim_x get_local_size groupsize", "write group_size(d)" ORDER},
    {"gridDim hipGridDim_x get_num_groups", "write group_count(d)" ORDER},
    {"get_global_id", "write global_id(d)" ORDER},
    {"get_global_size ndrange", "write global_size(d)" ORDER},
    {"__syncthreads syncthreads sync_threads work_group_barrier synchronize", "write barrier()"},
    {"CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE", "barrier() takes no flags, and orders both kinds of memory"},
    {"__syncwarp __threadfence __threadfence_block mem_fence", "barrier() orders memory within a group, and the end "
                                                               "of a launch orders it between groups"},
    {"__global__ __kernel", "write 'kernel name(...)', with no result type"},
    {"__device__ __host__ __forceinline__ static inline", "a helper or a constant needs no such mark; leave it out"},
    {"__shared__ __local shared", "write 'local', as in 'local f32 tile[16, 16];'"},
    {"__global global __private __restrict__ __restrict restrict volatile register",
     "leave it out; an array parameter is written 'f32 x[:]'"},
    {"__constant__ __constant constexpr", "write 'const'"},
    {"__launch_bounds__ __attribute__", "to fix a group's size, write 'group(256)' after the parameters"},
    {"template typename", "generics follow the name, as in 'kernel scale<T>(T x[:])'"},
    {"warpSize get_sub_group_size", "write subgroup_size()"},
    {"get_sub_group_local_id", "write subgroup_lane()"},
    {"get_sub_group_id", "write subgroup_id()"},
    {"__shfl __shfl_sync sub_group_shuffle sub_group_broadcast", "write subgroup_shuffle(x, lane)"},
    {"__shfl_down __shfl_down_sync", "write subgroup_shuffle_down(x, distance), or subgroup_sum(x)"},
    {"__shfl_up __shfl_up_sync", "write subgroup_shuffle_up(x, distance)"},
    {"__shfl_xor __shfl_xor_sync", "write subgroup_shuffle_xor(x, mask)"},
    {"__ballot __ballot_sync __any_sync __all_sync", "write subgroup_ballot(x), subgroup_any(x) or subgroup_all(x)"},
    {"work_group_reduce_add", "write group_sum(x)"},
    {"sub_group_reduce_add", "write subgroup_sum(x)"},
    {"work_group_scan_inclusive_add", "write group_scan(x, +)"},
    {"atomicAdd atom_add atomicInc atomic_inc atomic_fetch_add", "write atomic_add(A[i], x)"},
    {"atomicCAS atomic_cmpxchg", "write atomic_compare_exchange(A[i], expected, x)"},
    {"atomicExch atomic_xchg", "write atomic_exchange(A[i], x)"},
    {"__popc __popcll __builtin_popcount", "write popcount(x)"},
    {"__clz __clzll __builtin_clz", "write clz(x)"},
    {"__umulhi __mulhi __umul64hi", "write mul_hi(a, b)"},
    {"__expf __logf __sinf __cosf native_exp native_log native_sin native_cos",
     "write fast_exp, fast_log, fast_sin or fast_cos"},
    {"__float_as_int __float_as_uint __int_as_float as_int as_uint as_float", "write bit_cast<T>(x)"},
    {"float2 float3 float4 float8 double2 double4 int2 int3 int4 uint2 uint4 uchar4 make_float2 make_float3 "
     "make_float4",
     "vectors are named like f32x4 or vec<T, 4>, and made like f32x4(a, b, c, d)"},
    {"vload2 vload4 vload8 vstore2 vstore4 vstore8", "write load_wide(v, A, k) or store_wide(v, A, k)"},
    {"size_t ssize_t ptrdiff_t", "write 'index'"},
    {"uint uchar ushort ulong int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t",
     "integer types are i8, i16, i32, i64, u8, u16, u32 and u64"},
    {"half __half __nv_bfloat16 _Float16", "the half types are f16 and bf16"},
    {"cuComplex cuFloatComplex cuDoubleComplex _Complex", "the complex types are c64 and c128"},
    {"creal crealf cimag cimagf cabs cabsf carg", "write real(z), imag(z), abs(z) or arg(z)"},
    {"FLT_MAX DBL_MAX HUGE_VAL HUGE_VALF", "write INFINITY"},
    {"sizeof len", "size(A, axis) gives an array's extent"},
    {"length", "size(A, axis) gives an array's extent, and sqrt(dot(v, v)) a vector's length"},
    {"I _Complex_I", "the imaginary unit is complex(0, 1)"},
    {"enum", "name numbers with 'const i32 RED = 0, GREEN = 1;'"},
    {"union", "bit_cast<T>(x) gives the same bits as another type"},
    {"goto", "use break, continue, or a helper that returns"},
    {"printf puts print assert", "a kernel cannot print or stop; write values to an array, and read it on the host"},
    {"malloc calloc free new", "a kernel cannot allocate; declare an array of constant size, or take one"},
    {"NULL nullptr", "there are no pointers"},
    {"std", "the maths functions need no prefix"},
};

static bool has_word(const char *words, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

const char *pk_word_advice(const char *word) {
    for (size_t i = 0; word[0] && i < PK_LENGTH(foreign); i++)
        if (has_word(foreign[i].words, word))
            return foreign[i].advice;
    return NULL;
}

const char *pk_directive_advice(const char *text) {
    static const char *const directives[][2] = {
        {"include", "the maths functions need no #include, and pk_program_params.uses shares helpers between programs"},
        {"define", "in place of #define, write 'const i32 N = 16;' or a helper"},
        {"pragma", "no #pragma is needed, and 'unroll for (...)' unrolls a loop"},
        {"if", "a plain 'if' on a constant drops the other branch"},
    };
    text += strspn(text, " \t");
    for (size_t i = 0; i < PK_LENGTH(directives); i++)
        if (strncmp(text, directives[i][0], strlen(directives[i][0])) == 0)
            return directives[i][1];
    return "comments start with //";
}
