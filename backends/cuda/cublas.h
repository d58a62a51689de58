/* The seam's matrix product, through cuBLAS if it is found. */
#ifndef PK_CUDA_CUBLAS_H
#define PK_CUDA_CUBLAS_H

#include "backends/common/driver.h"

bool pk_cublas_is_faster(void *context, const pk_gemm *gemm, double copied);
pk_status pk_cublas_open(pk_gpu_context *context, int driver_major, pk_dtype type);
pk_status pk_cublas_gemm(void *context, void *stream, const pk_gemm *gemm, void *const *memory);
void pk_cublas_close(pk_gpu_context *context);

#endif
