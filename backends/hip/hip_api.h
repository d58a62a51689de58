/* What only the HIP runtime has, beyond backends/common/driver_api.h. */
#ifndef PK_HIP_API_H
#define PK_HIP_API_H

#include "backends/common/driver_api.h"

#ifndef PK_REAL_VENDOR_TYPES
typedef void pk_hip_properties;
#endif

/* hipDeviceProp_t changed in ROCm 6, under a new symbol. Only its gcnArchName is read. */
enum {
    PK_HIP5_PROPERTIES_SIZE = 792,
    PK_HIP5_ARCHITECTURE_OFFSET = 396,
    PK_HIP6_PROPERTIES_SIZE = 1472,
    PK_HIP6_ARCHITECTURE_OFFSET = 1160
};

enum { PK_HIP_STREAM_PER_THREAD = 2 };

/* clang-format off */
#define PK_HIP_CALLS(X) \
    X(version, none, hipRuntimeGetVersion, (int *)) \
    X(get_device, none, hipGetDevice, (int *)) \
    X(set_device, none, hipSetDevice, (int))
/* clang-format on */

typedef struct pk_hip_calls {
    PK_HIP_CALLS(PK_GPU_FIELD)
    const char *(*error_name)(pk_gpu_result);              /* hipGetErrorName */
    pk_gpu_result (*properties)(pk_hip_properties *, int); /* hipGetDeviceProperties, or ...R0600 */
} pk_hip_calls;

#endif
