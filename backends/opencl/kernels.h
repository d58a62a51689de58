/* Compiling, loading and launching kernels on OpenCL. */
#ifndef PK_OPENCL_KERNELS_H
#define PK_OPENCL_KERNELS_H

#include "backends/backend.h"

pk_status pk_cl_build(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits);
pk_status pk_cl_load(void *context, const pk_text *binary, void **kernel, pk_kernel_limits *limits);
void pk_cl_unload(void *context, void *kernel);
pk_status pk_cl_launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch);

#endif
