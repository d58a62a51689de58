/* Loading the OpenCL ICD loader, and listing the devices of all its platforms as one sequence. */
#ifndef PK_OPENCL_DEVICES_H
#define PK_OPENCL_DEVICES_H

#include "backends/backend.h"
#include "backends/opencl/opencl_api.h"

extern pk_cl_calls pk_cl;
extern const pk_backend pk_opencl_backend;

typedef struct pk_cl_context {
    cl_context context;
    cl_device_id device;
    char build_options[96];
    bool is_cpu, is_pocl;
    _Atomic uint64_t frees; /* of memory that kernels may have had */
} pk_cl_context;

/* Turns an OpenCL error into a status and a message. `what` completes "could not ...". */
pk_status pk_cl_check(int32_t result, const char *what);

/* The same for calls that wait, where some errors mean that queued work has failed. */
pk_status pk_cl_check_wait(int32_t result, const char *what);

pk_status pk_cl_count_devices(int *count);
pk_status pk_cl_describe(int ordinal, pk_description *description);
pk_status pk_cl_describe_target(const char *architecture, pk_description *description);
pk_status pk_cl_open(const pk_stream_home *home, void **context);
void pk_cl_close(void *context);
pk_status pk_cl_locate(void *stream, pk_stream_home *home);
void pk_cl_identify(void *context, pk_text *key);

#endif
