/* The CUDA backend: loading the driver, and its contexts. The rest is shared with HIP. */
#include <stdio.h>
#include <string.h>

#include "backends/common/driver.h"
#include "backends/cuda/cuda_api.h"
#include "backends/cuda/nvrtc.h"
#include "core/base/library.h"

#define SHARED_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_gpu_calls, field)},
#define OWN_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_cuda_calls, field)},
#define ATTRIBUTE(field, cuda_value, cuda, hip_value, hip) .field = (cuda_value),
static const pk_symbol shared_symbols[] = {PK_GPU_CALLS(SHARED_SYMBOL)};
static const pk_symbol own_symbols[] = {PK_CUDA_CALLS(OWN_SYMBOL)};

extern const pk_backend pk_cuda_backend;
static pk_cuda_calls cuda;

static const char *error_name(pk_gpu_result result) {
    const char *name = NULL;
    return cuda.error_name(result, &name) == 0 && name ? name : "error";
}

static pk_gpu_result enter(const pk_gpu_context *context, intptr_t *pushed) {
    pk_cuda_context current = NULL;
    const pk_gpu_result result = cuda.get_current(&current);
    *pushed = current != context->native;
    return result == 0 && *pushed ? cuda.push(context->native) : result;
}

static void leave(const pk_gpu_context *context, intptr_t pushed) {
    pk_cuda_context popped = context->native;
    if (pushed)
        cuda.pop(&popped);
}

static pk_gpu_driver driver = {
    .name = "CUDA",
    .attributes = {PK_GPU_ATTRIBUTES(ATTRIBUTE)},
    .error_name = error_name,
    .enter = enter,
    .leave = leave,
    .compile = pk_nvrtc_compile,
};

static pk_status start_driver(int *count, int *version) {
    void *library;
    PK_TRY(pk_library_open(&library, "POLYKERN_CUDA_LIBRARY", (const char *[]){"libcuda.so.1", NULL}));
    PK_TRY(pk_library_bind(library, shared_symbols, PK_LENGTH(shared_symbols), &driver.calls));
    PK_TRY(pk_library_bind(library, own_symbols, PK_LENGTH(own_symbols), &cuda));
    PK_TRY(pk_gpu_count_devices(&driver, count));
    return pk_gpu_check(&driver, cuda.version(version), "tell its version");
}

static pk_status count_devices(int *count) {
    int version = 0;
    if (start_driver(count, &version) != PK_OK)
        return pk_fail(PK_ERROR_UNAVAILABLE, "%s. CUDA needs an NVIDIA GPU: install or update NVIDIA's driver",
                       pk_last_error());
    return pk_nvrtc_load(version / 1000);
}

static pk_status describe_target(const char *architecture, pk_description *description) {
    *description = (pk_description){pk_typical_traits(),
                                    {&pk_source_cuda_prelude, &pk_source_ptx_prelude, &pk_source_common_prelude}};
    pk_traits *traits = &description->traits;
    snprintf(traits->architecture, sizeof traits->architecture, "%s", architecture ? architecture : "sm_80");
    const size_t digits = strncmp(traits->architecture, "sm_", 3) ? 0 : strspn(traits->architecture + 3, "0123456789");
    if (digits < 2 || digits > 3 || traits->architecture[3 + digits])
        return pk_fail(PK_ERROR_ARGUMENT, "'%s' is no CUDA architecture; they are named like sm_90",
                       traits->architecture);
    return PK_OK;
}

static pk_status describe(int ordinal, pk_description *description) {
    PK_TRY(describe_target(NULL, description));
    pk_traits *traits = &description->traits;
    PK_TRY(pk_gpu_describe(&driver, ordinal, traits));
    int major = 0, minor = 0;
    pk_gpu_result result = driver.calls.device_attribute(&major, PK_CUDA_CAPABILITY_MAJOR, ordinal);
    if (result == 0)
        result = driver.calls.device_attribute(&minor, PK_CUDA_CAPABILITY_MINOR, ordinal);
    snprintf(traits->architecture, sizeof traits->architecture, "sm_%d%d", major, minor);
    int version = 0;
    cuda.version(&version);
    snprintf(traits->driver, sizeof traits->driver, "driver for CUDA %d.%d, NVRTC %d.%d", version / 1000,
             version % 1000 / 10, pk_nvrtc_version() / 1000, pk_nvrtc_version() % 1000 / 10);
    return pk_gpu_check(&driver, result, "describe a device");
}

/* The primary context is the one that the host program's CUDA runtime uses too. It is never reset. */
static pk_status open_device(int ordinal, void **context) {
    pk_cuda_context primary;
    PK_TRY(pk_gpu_check(&driver, cuda.retain_primary(&primary, ordinal), "open the device"));
    return pk_gpu_open(&driver, &pk_cuda_backend, ordinal, primary, context);
}

const pk_backend pk_cuda_backend = {
    .name = "cuda",
    .count_devices = count_devices,
    .describe = describe,
    .open = open_device,
    .describe_target = describe_target,
    .compile = pk_nvrtc_compile,
    PK_GPU_SHARED_ENTRIES,
};
