#include "backends/cuda/nvrtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/driver.h"
#include "backends/cuda/cuda_api.h"
#include "backends/cuda/toolkit.h"

#define SHARED_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_rtc_calls, field)},
#define OWN_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_nvrtc_calls, field)},
static const pk_symbol shared_symbols[] = {PK_RTC_CALLS(SHARED_SYMBOL)};
static const pk_symbol own_symbols[] = {PK_NVRTC_CALLS(OWN_SYMBOL)};

static pk_rtc_calls rtc;
static pk_nvrtc_calls nvrtc;
static int targets[128], target_count; /* such as 75, 80, 90; ascending */

/* NVRTC opens its built-ins by bare name, which fails unless their folder is on the search path. */
static void preload_builtins(void *library) {
    Dl_info where;
    int major = 0, minor = 0;
    if (!dladdr(dlsym(library, "nvrtcVersion"), &where) || nvrtc.version(&major, &minor) != 0)
        return;
    const char *slash = strrchr(where.dli_fname, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d", slash ? (int)(slash + 1 - where.dli_fname) : 0,
             where.dli_fname, major, minor);
    if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
        pk_log(NULL, "NVRTC's built-ins are not beside it: %s", dlerror());
}

static pk_status load(int driver_major) {
    static const char *const files[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
    void *library;
    PK_TRY(pk_toolkit_open(&library, "nvrtc", files, driver_major));
    PK_TRY(pk_library_bind(library, shared_symbols, PK_LENGTH(shared_symbols), &rtc));
    PK_TRY(pk_library_bind(library, own_symbols, PK_LENGTH(own_symbols), &nvrtc));
    preload_builtins(library);
    int count = 0;
    if (nvrtc.target_count(&count) != 0 || count < 1 || count > (int)PK_LENGTH(targets) || nvrtc.targets(targets) != 0)
        return pk_fail(PK_ERROR_UNAVAILABLE, "NVRTC does not list its architectures");
    target_count = count;
    return PK_OK;
}

pk_status pk_nvrtc_load(int driver_major) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const pk_status status = target_count ? PK_OK : load(driver_major);
    pthread_mutex_unlock(&lock);
    if (status != PK_OK)
        return pk_fail(PK_ERROR_UNAVAILABLE,
                       "%s. Install NVRTC, which comes with the CUDA toolkit or the nvidia-cuda-nvrtc wheel, "
                       "not with the driver",
                       pk_last_error());
    return PK_OK;
}

int pk_nvrtc_version(void) {
    int major = 0, minor = 0;
    nvrtc.version(&major, &minor);
    return 1000 * major + 10 * minor;
}

void pk_nvrtc_identify(pk_text *key) {
    pk_library_identify(&rtc.compile, key);
}

pk_status pk_nvrtc_compile(const char *architecture, const char *source, pk_text *binary) {
    PK_TRY(pk_nvrtc_load(0));
    const long wanted = strncmp(architecture, "sm_", 3) == 0 ? strtol(architecture + 3, NULL, 10) : 0;
    int target = 0;
    for (int i = 0; i < target_count; i++)
        if (targets[i] <= wanted)
            target = targets[i];
    if (target == 0)
        return pk_fail(PK_ERROR_UNSUPPORTED,
                       "this NVRTC starts at sm_%d and cannot compile for %s; set POLYKERN_NVRTC_LIBRARY to an "
                       "older one",
                       targets[0], architecture);

    /* For a GPU that NVRTC does not know, the driver finishes the job from PTX. */
    pk_rtc_calls calls = rtc;
    if (target != wanted) {
        calls.code_size = nvrtc.ptx_size;
        calls.code = nvrtc.ptx;
    }
    char option[64];
    snprintf(option, sizeof option, "--gpu-architecture=%s_%d", target == wanted ? "sm" : "compute", target);
    const char *const options[] = {option, "-w"};
    return pk_rtc_compile(&calls, "NVRTC", source, PK_LENGTH(options), options, binary);
}
