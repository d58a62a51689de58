/* The layout of DLPack's structs, under names of our own, so that its header is not needed. */
#ifndef PK_BASE_DLPACK_ABI_H
#define PK_BASE_DLPACK_ABI_H

#include <stdint.h>

enum { PK_DL_MAJOR = 1, PK_DL_MINOR = 0, PK_DL_READ_ONLY = 1 };
enum {
    PK_DL_CPU = 1,
    PK_DL_CUDA = 2,
    PK_DL_CUDA_HOST = 3,
    PK_DL_OPENCL = 4,
    PK_DL_ROCM = 10,
    PK_DL_ROCM_HOST = 11,
    PK_DL_CUDA_MANAGED = 13
};
enum { PK_DL_INT = 0, PK_DL_UINT = 1, PK_DL_FLOAT = 2, PK_DL_BFLOAT = 4, PK_DL_COMPLEX = 5, PK_DL_BOOL = 6 };

typedef struct pk_dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* no strides mean row-major */
    uint64_t byte_offset;
} pk_dl_tensor;

typedef struct pk_dl_legacy {
    pk_dl_tensor tensor;
    void *context;
    void (*deleter)(struct pk_dl_legacy *self);
} pk_dl_legacy;

/* Only the fields before `flags` are the same in every major version. */
typedef struct pk_dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct pk_dl_versioned *self);
    uint64_t flags;
    pk_dl_tensor tensor;
} pk_dl_versioned;

#endif
