/* The CUDA backend: loading the driver, and its contexts. The rest is shared with HIP. */
#include <stdio.h>
#include <string.h>

#include "backends/common/driver.h"
#include "backends/cuda/cublas.h"
#include "backends/cuda/cuda_api.h"
#include "backends/cuda/nvrtc.h"
#include "core/base/library.h"

#define SHARED_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_gpu_calls, field)},
#define OWN_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_cuda_calls, field)},
#define GRAPH_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_gpu_graph_calls, field)},
#define OBJECT_SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_cuda_object_calls, field)},
#define ATTRIBUTE(field, cuda_value, cuda, hip_value, hip) .field = (cuda_value),
static const pk_symbol shared_symbols[] = {PK_GPU_CALLS(SHARED_SYMBOL)};
static const pk_symbol own_symbols[] = {PK_CUDA_CALLS(OWN_SYMBOL)};
static const pk_symbol graph_symbols[] = {PK_GPU_GRAPH_CALLS(GRAPH_SYMBOL)};
static const pk_symbol object_symbols[] = {PK_CUDA_OBJECT_CALLS(OBJECT_SYMBOL)};

extern const pk_backend pk_cuda_backend;
static pk_cuda_calls cuda;
static pk_cuda_object_calls objects;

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
    PK_TRY(pk_library_open(&library, "cuda", (const char *[]){"libcuda.so.1", NULL}));
    PK_TRY(pk_library_bind(library, shared_symbols, PK_LENGTH(shared_symbols), &driver.calls));
    PK_TRY(pk_library_bind(library, own_symbols, PK_LENGTH(own_symbols), &cuda));
    driver.has_graphs = pk_library_bind(library, graph_symbols, PK_LENGTH(graph_symbols), &driver.graphs) == PK_OK &&
                        pk_library_bind(library, object_symbols, PK_LENGTH(object_symbols), &objects) == PK_OK;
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
static pk_status open_device(const pk_stream_home *home, void **context) {
    pk_cuda_context native = home->context;
    if (!native)
        PK_TRY(pk_gpu_check(&driver, cuda.retain_primary(&native, home->ordinal), "open the device"));
    return pk_gpu_open(&driver, &pk_cuda_backend, home->ordinal, native, context);
}

static void close_device(void *context) {
    pk_cublas_close(context);
    free(context);
}

static pk_status open_gemm(void *context, pk_dtype type) {
    int version = 0;
    cuda.version(&version);
    return pk_cublas_open(context, version / 1000, type);
}

/* Without starting the primary context, which would cost a program that has its own much memory. */
static bool is_primary(pk_cuda_context context, int ordinal) {
    unsigned flags = 0;
    int is_active = 0;
    pk_cuda_context primary = NULL;
    if (cuda.primary_state(ordinal, &flags, &is_active) == 0 && is_active &&
        cuda.retain_primary(&primary, ordinal) == 0)
        cuda.release_primary(ordinal);
    return primary == context;
}

static pk_status locate(void *stream, pk_stream_home *home) {
    const bool is_default = (uintptr_t)stream <= PK_CUDA_STREAM_PER_THREAD;
    const int named = home->ordinal;
    /* The legacy stream, which 0 names, follows every thread's own. */
    *home = (pk_stream_home){.ordinal = named < 0 ? 0 : named, .for_marks = is_default ? NULL : stream};
    pk_gpu_context found = {.driver = &driver};
    PK_TRY(pk_gpu_check(&driver,
                        is_default ? cuda.get_current(&found.native) : cuda.stream_context(stream, &found.native),
                        "find the stream's context"));
    if (!found.native)
        return PK_OK;
    int ordinal = 0;
    pk_gpu_visit v = pk_gpu_enter(&found);
    if (!v.result)
        v.result = cuda.get_device(&ordinal);
    if (!v.result && !(is_default && named >= 0 && named != ordinal)) {
        home->ordinal = ordinal;
        home->context = is_primary(found.native, ordinal) ? NULL : found.native;
    }
    return pk_gpu_leave(&v, "find the stream's device");
}

static void identify(void *context, pk_text *key) {
    pk_nvrtc_identify(key);
}

/* On a thread of the driver's, where no call of the driver is allowed. */
static void note_graph_is_over(void *is_over) {
    atomic_store((atomic_bool *)is_over, true);
}

static bool watch_capture(void *context, void *stream, atomic_bool *is_over) {
    if (!driver.has_graphs)
        return false;
    pk_gpu_capture_status state = 0;
    pk_gpu_graph graph = NULL;
    pk_cuda_user_object object = NULL;
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = driver.graphs.capture_info(stream, &state, NULL, &graph, NULL, NULL);
    if (!v.result && graph)
        v.result = objects.create(&object, is_over, note_graph_is_over, 1, PK_CUDA_NO_DESTRUCTOR_SYNC);
    /* An object that the graph did not take is never destroyed, so it never touches the flag. */
    const bool is_watched = !v.result && graph && objects.give(graph, object, 1, PK_CUDA_USER_OBJECT_MOVE) == 0;
    pk_gpu_leave_quietly(&v);
    return is_watched;
}

const pk_backend pk_cuda_backend = {
    .name = "cuda",
    .dlpack_device = PK_DL_CUDA,
    .count_devices = count_devices,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .stream_locate = locate,
    .identify = identify,
    .capture_watch = watch_capture,
    .describe_target = describe_target,
    .compile = pk_nvrtc_compile,
    .blas_name = "cuBLAS",
    .gemm_is_faster = pk_cublas_is_faster,
    .gemm_open = open_gemm,
    .gemm = pk_cublas_gemm,
    PK_GPU_SHARED_ENTRIES,
};
