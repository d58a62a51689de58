#include "backends/opencl/mesa.h"

#include <stdlib.h>
#include <string.h>

enum { SOUND_LLVMPIPE = 25 }; /* the oldest Mesa that passes the tests */

bool pk_cl_is_rusticl(cl_platform_id platform) {
    char name[256] = "";
    pk_cl.GetPlatformInfo(platform, PK_CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    return strcmp(name, "rusticl") == 0;
}

bool pk_cl_is_llvmpipe(cl_device_id device) {
    char name[256] = "";
    pk_cl.GetDeviceInfo(device, PK_CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    return strncmp(name, "llvmpipe", strlen("llvmpipe")) == 0;
}

/* Mesa 22.3's ends every loop after 65,535 turns and miscompiles built-in kernels, both without a word. */
pk_status pk_cl_refuse_old_llvmpipe(cl_device_id device) {
    char driver[128] = "";
    pk_cl.GetDeviceInfo(device, PK_CL_DRIVER_VERSION, sizeof driver - 1, driver, NULL);
    if (!pk_cl_is_llvmpipe(device) || strtol(driver, NULL, 10) >= SOUND_LLVMPIPE)
        return PK_OK;
    return pk_fail(PK_ERROR_UNAVAILABLE,
                   "llvmpipe is from Mesa %s, and before Mesa %d it can give wrong numbers; use a newer Mesa, or PoCL",
                   driver, SOUND_LLVMPIPE);
}
