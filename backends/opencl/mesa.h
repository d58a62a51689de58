/* Telling Mesa's drivers apart, since they need care: see docs/backends.md. */
#ifndef PK_OPENCL_MESA_H
#define PK_OPENCL_MESA_H

#include "backends/opencl/devices.h"

bool pk_cl_is_rusticl(cl_platform_id platform);
bool pk_cl_is_llvmpipe(cl_device_id device);
pk_status pk_cl_refuse_old_llvmpipe(cl_device_id device);

#endif
