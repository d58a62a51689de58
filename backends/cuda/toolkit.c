#include "backends/cuda/toolkit.h"

#include <limits.h>
#include <stdio.h>

pk_status pk_toolkit_open(void **library, const char *which, const char *const files[PK_CUDA_RELEASES],
                          int driver_major) {
    const char *toolkit = pk_environment("CUDA_HOME");
    if (!toolkit)
        toolkit = pk_environment("CUDA_PATH");

    char paths[PK_CUDA_RELEASES][PATH_MAX];
    const char *names[2 * PK_CUDA_RELEASES + 1] = {0};
    for (int i = 0, count = 0; i < PK_CUDA_RELEASES; i++) {
        if (driver_major && PK_NEWEST_CUDA - i > driver_major)
            continue;
        snprintf(paths[i], sizeof paths[i], "%s/lib64/%s", toolkit ? toolkit : "/usr/local/cuda", files[i]);
        names[count++] = files[i];
        names[count++] = paths[i];
    }
    return pk_library_open(library, which, names);
}
