/* What only the CUDA driver and NVRTC have, beyond backends/common/driver_api.h. */
#ifndef PK_CUDA_API_H
#define PK_CUDA_API_H

#include "backends/common/driver_api.h"

#ifndef PK_REAL_VENDOR_TYPES
typedef void *pk_cuda_context, *pk_cuda_user_object;
#endif

#define PK_CUDA_CONSTANTS(X) \
    X(PK_CUDA_CAPABILITY_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, none) \
    X(PK_CUDA_CAPABILITY_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, none) \
    X(PK_CUDA_NO_DESTRUCTOR_SYNC, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, none) \
    X(PK_CUDA_USER_OBJECT_MOVE, 1, CU_GRAPH_USER_OBJECT_MOVE, none)

/* The handles of the two default streams, beside 0. */
enum { PK_CUDA_STREAM_LEGACY = 1, PK_CUDA_STREAM_PER_THREAD = 2 };

/* clang-format off */
#define PK_CUDA_CALLS(X) \
    X(version, cuDriverGetVersion, none, (int *)) \
    X(error_name, cuGetErrorName, none, (pk_gpu_result, const char **)) \
    X(retain_primary, cuDevicePrimaryCtxRetain, none, (pk_cuda_context *, pk_gpu_device)) \
    X(primary_state, cuDevicePrimaryCtxGetState, none, (pk_gpu_device, unsigned *, int *)) \
    X(release_primary, cuDevicePrimaryCtxRelease_v2, none, (pk_gpu_device)) \
    X(stream_context, cuStreamGetCtx, none, (pk_gpu_stream, pk_cuda_context *)) \
    X(get_device, cuCtxGetDevice, none, (pk_gpu_device *)) \
    X(get_current, cuCtxGetCurrent, none, (pk_cuda_context *)) \
    X(push, cuCtxPushCurrent_v2, none, (pk_cuda_context)) \
    X(pop, cuCtxPopCurrent_v2, none, (pk_cuda_context *))

/* A driver from before CUDA 11.3 lacks these. */
#define PK_CUDA_OBJECT_CALLS(X) \
    X(create, cuUserObjectCreate, none, (pk_cuda_user_object *, void *, void (*)(void *), unsigned, unsigned)) \
    X(give, cuGraphRetainUserObject, none, (pk_gpu_graph, pk_cuda_user_object, unsigned, unsigned))

#define PK_NVRTC_CALLS(X) \
    X(version, nvrtcVersion, none, (int *, int *)) \
    X(target_count, nvrtcGetNumSupportedArchs, none, (int *)) \
    X(targets, nvrtcGetSupportedArchs, none, (int *)) \
    X(ptx_size, nvrtcGetPTXSize, none, (pk_rtc_program, size_t *)) \
    X(ptx, nvrtcGetPTX, none, (pk_rtc_program, char *))
/* clang-format on */

enum { PK_CUDA_CONSTANTS(PK_GPU_CONSTANT) };

typedef struct pk_cuda_calls {
    PK_CUDA_CALLS(PK_GPU_FIELD)
} pk_cuda_calls;

typedef struct pk_cuda_object_calls {
    PK_CUDA_OBJECT_CALLS(PK_GPU_FIELD)
} pk_cuda_object_calls;

typedef struct pk_nvrtc_calls {
    PK_NVRTC_CALLS(PK_RTC_FIELD)
} pk_nvrtc_calls;

#endif
