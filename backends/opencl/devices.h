/* Loading the OpenCL ICD loader, and listing the devices of all its platforms as one sequence. */
#ifndef PK_OPENCL_DEVICES_H
#define PK_OPENCL_DEVICES_H

#include "backends/backend.h"
#include "backends/opencl/opencl_api.h"

extern pk_cl_calls pk_cl;

typedef struct pk_cl_context {
    cl_context context;
    cl_device_id device;
    const char *build_options;
    bool is_cpu;
} pk_cl_context;

/* Turns an OpenCL error into a status and a message. `what` completes "could not ...". */
pk_status pk_cl_check(int32_t result, const char *what);

pk_status pk_cl_count_devices(int *count);
pk_status pk_cl_describe(int ordinal, pk_description *description);
pk_status pk_cl_describe_target(const char *architecture, pk_description *description);
pk_status pk_cl_open(int ordinal, void **context);

#endif
