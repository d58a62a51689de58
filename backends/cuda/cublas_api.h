/* The little of cuBLAS that we use, as it has been since CUDA 11. tests/vendor checks it against the real header. */
#ifndef PK_CUBLAS_API_H
#define PK_CUBLAS_API_H

#include "backends/common/driver_api.h"

#ifndef PK_REAL_VENDOR_TYPES
typedef void *pk_cublas_handle;
typedef int pk_cublas_result, pk_cublas_math, pk_cublas_operation, pk_cublas_type, pk_cublas_compute,
    pk_cublas_algorithm;
#endif

#define PK_CUBLAS_CONSTANTS(X) \
    X(PK_CUBLAS_OUT_OF_MEMORY, 3, CUBLAS_STATUS_ALLOC_FAILED, none) \
    X(PK_CUBLAS_AS_IT_IS, 0, CUBLAS_OP_N, none) \
    X(PK_CUBLAS_TRANSPOSED, 1, CUBLAS_OP_T, none) \
    X(PK_CUBLAS_ADJOINT, 2, CUBLAS_OP_C, none) \
    X(PK_CUBLAS_F32, 0, CUDA_R_32F, none) \
    X(PK_CUBLAS_F64, 1, CUDA_R_64F, none) \
    X(PK_CUBLAS_F16, 2, CUDA_R_16F, none) \
    X(PK_CUBLAS_C64, 4, CUDA_C_32F, none) \
    X(PK_CUBLAS_C128, 5, CUDA_C_64F, none) \
    X(PK_CUBLAS_BF16, 14, CUDA_R_16BF, none) \
    X(PK_CUBLAS_IN_F32, 68, CUBLAS_COMPUTE_32F, none) \
    X(PK_CUBLAS_STRICTLY_IN_F32, 69, CUBLAS_COMPUTE_32F_PEDANTIC, none) \
    X(PK_CUBLAS_IN_F64, 70, CUBLAS_COMPUTE_64F, none) \
    X(PK_CUBLAS_IN_TF32, 77, CUBLAS_COMPUTE_32F_FAST_TF32, none) \
    X(PK_CUBLAS_NO_NARROW_PARTIALS, 16, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, none) \
    X(PK_CUBLAS_ANY_ALGORITHM, -1, CUBLAS_GEMM_DEFAULT, none)

/* clang-format off */
#define PK_CUBLAS_CALLS(X) \
    X(create, cublasCreate_v2, none, (pk_cublas_handle *)) \
    X(destroy, cublasDestroy_v2, none, (pk_cublas_handle)) \
    X(set_math, cublasSetMathMode, none, (pk_cublas_handle, pk_cublas_math)) \
    X(set_stream, cublasSetStream_v2, none, (pk_cublas_handle, pk_gpu_stream)) \
    X(set_workspace, cublasSetWorkspace_v2, none, (pk_cublas_handle, void *, size_t)) \
    X(gemm, cublasGemmStridedBatchedEx, none, \
      (pk_cublas_handle, pk_cublas_operation, pk_cublas_operation, int, int, int, const void *, \
       const void *, pk_cublas_type, int, long long, const void *, pk_cublas_type, int, long long, const void *, \
       void *, pk_cublas_type, int, long long, int, pk_cublas_compute, pk_cublas_algorithm))
/* clang-format on */

enum { PK_CUBLAS_CONSTANTS(PK_GPU_CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these arguments are declarators. */
#define PK_CUBLAS_FIELD(field, cuda, hip, parameters) pk_cublas_result(*field) parameters;

typedef struct pk_cublas_calls {
    PK_CUBLAS_CALLS(PK_CUBLAS_FIELD)
} pk_cublas_calls;

#endif
