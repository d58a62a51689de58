/* The HIP backend: loading the runtime and hipRTC, and the current device. The rest is shared with CUDA. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "backends/common/driver.h"
#include "backends/hip/hip_api.h"
#include "core/base/library.h"

#define SHARED_SYMBOL(field, cuda, hip, parameters) {#hip, offsetof(pk_gpu_calls, field)},
#define RTC_SYMBOL(field, cuda, hip, parameters) {#hip, offsetof(pk_rtc_calls, field)},
#define OWN_SYMBOL(field, cuda, hip, parameters) {#hip, offsetof(pk_hip_calls, field)},
#define GRAPH_SYMBOL(field, cuda, hip, parameters) {#hip, offsetof(pk_gpu_graph_calls, field)},
#define ATTRIBUTE(field, cuda_value, cuda, hip_value, hip) .field = (hip_value),
static const pk_symbol shared_symbols[] = {PK_GPU_CALLS(SHARED_SYMBOL)};
static const pk_symbol rtc_symbols[] = {PK_RTC_CALLS(RTC_SYMBOL)};
static const pk_symbol graph_symbols[] = {PK_GPU_GRAPH_CALLS(GRAPH_SYMBOL)};
static const pk_symbol own_symbols[] = {{"hipGetErrorName", offsetof(pk_hip_calls, error_name)},
                                        PK_HIP_CALLS(OWN_SYMBOL)};

extern const pk_backend pk_hip_backend;
static pk_hip_calls hip;
static pk_rtc_calls rtc;
static size_t architecture_offset;
static int release; /* 502 for ROCm 5.2 */

static const char *error_name(pk_gpu_result result) {
    return hip.error_name(result);
}

static pk_gpu_result enter(const pk_gpu_context *context, intptr_t *previous) {
    int current = 0;
    const pk_gpu_result result = hip.get_device(&current);
    *previous = current;
    /* Even if it is current: on a new thread, this is what binds the device. */
    return result == 0 ? hip.set_device(context->ordinal) : result;
}

static void leave(const pk_gpu_context *context, intptr_t previous) {
    if (previous != context->ordinal)
        hip.set_device((int)previous);
}

static pk_status compile(const char *architecture, const char *source, pk_text *binary);

static pk_gpu_driver driver = {
    .name = "HIP",
    .attributes = {PK_GPU_ATTRIBUTES(ATTRIBUTE)},
    .error_name = error_name,
    .enter = enter,
    .leave = leave,
    .compile = compile,
};

/* hipRTC is inside the runtime in ROCm 5, and a library of the same major version from 6 on. */
static pk_status load_compiler(void *runtime) {
    if (!pk_library_is_named("hiprtc") && pk_library_find(runtime, "hiprtcCreateProgram", &rtc.create))
        return pk_library_bind(runtime, rtc_symbols, PK_LENGTH(rtc_symbols), &rtc);
    char name[32], in_rocm[64];
    snprintf(name, sizeof name, "libhiprtc.so.%d", release / 100);
    snprintf(in_rocm, sizeof in_rocm, "/opt/rocm/lib/%s", name);
    void *library;
    PK_TRY(pk_library_open(&library, "hiprtc", (const char *[]){name, in_rocm, NULL}));
    return pk_library_bind(library, rtc_symbols, PK_LENGTH(rtc_symbols), &rtc);
}

static pk_status load_libraries(void) {
    static const char *const names[] = {
        "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so", NULL,
    };
    void *library;
    PK_TRY(pk_library_open(&library, "hip", names));
    PK_TRY(pk_library_bind(library, shared_symbols, PK_LENGTH(shared_symbols), &driver.calls));
    PK_TRY(pk_library_bind(library, own_symbols, PK_LENGTH(own_symbols), &hip));
    driver.has_graphs = pk_library_bind(library, graph_symbols, PK_LENGTH(graph_symbols), &driver.graphs) == PK_OK;
    if (pk_library_find(library, "hipGetDevicePropertiesR0600", &hip.properties))
        architecture_offset = PK_HIP6_ARCHITECTURE_OFFSET;
    else if (pk_library_find(library, "hipGetDeviceProperties", &hip.properties))
        architecture_offset = PK_HIP5_ARCHITECTURE_OFFSET;
    else
        return pk_fail(PK_ERROR_UNAVAILABLE, "the HIP runtime has no hipGetDeviceProperties");

    /* Some releases tell their version only when there is a device. The symbol above tells the major one. */
    int version = 0;
    if (hip.version(&version) == 0 && version >= 50000000)
        release = version / 100000;
    else
        release = architecture_offset == PK_HIP6_ARCHITECTURE_OFFSET ? 603 : 502;
    return load_compiler(library);
}

static pk_status load(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool loaded;
    pthread_mutex_lock(&lock);
    const pk_status status = loaded ? PK_OK : load_libraries();
    loaded = status == PK_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

static pk_status count_devices(int *count) {
    if (load() != PK_OK || pk_gpu_count_devices(&driver, count) != PK_OK)
        return pk_fail(PK_ERROR_UNAVAILABLE,
                       "%s. HIP needs an AMD GPU, access to /dev/kfd, and ROCm 5.2 or later (Debian and Ubuntu: "
                       "install libamdhip64-dev)",
                       pk_last_error());
    return PK_OK;
}

/* Only real names pass, since hipRTC ends the process on any other. */
static pk_status describe_target(const char *architecture, pk_description *description) {
    static const char known[] = " gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1101 gfx1102 "
                                "gfx1200 gfx1201 ";
    *description = (pk_description){pk_typical_traits(), {&pk_source_hip_prelude, &pk_source_common_prelude}};
    pk_traits *traits = &description->traits;
    snprintf(traits->architecture, sizeof traits->architecture, "%s", architecture ? architecture : "gfx90a");
    const size_t length = strlen(traits->architecture);
    const char *found = strchr(traits->architecture, ' ') ? NULL : strstr(known, traits->architecture);
    if (length == 0 || !found || found[-1] != ' ' || found[length] != ' ')
        return pk_fail(PK_ERROR_ARGUMENT, "'%s' is not among the AMD architectures:%.*s", traits->architecture,
                       (int)strlen(known) - 1, known);
    traits->subgroup_size = strncmp(found, "gfx9", 4) == 0 ? 64 : 32;
    traits->local_memory = 64 << 10;
    return PK_OK;
}

static pk_status describe(int ordinal, pk_description *description) {
    PK_TRY(describe_target(NULL, description));
    pk_traits *traits = &description->traits;
    PK_TRY(pk_gpu_describe(&driver, ordinal, traits));
    _Alignas(16) char properties[2 * PK_HIP6_PROPERTIES_SIZE] = {0};
    PK_TRY(pk_gpu_check(&driver, hip.properties(properties, ordinal), "describe a device"));
    memcpy(traits->architecture, properties + architecture_offset, sizeof traits->architecture - 1);
    snprintf(traits->driver, sizeof traits->driver, "HIP %d.%d", release / 100, release % 100);
    return PK_OK;
}

static pk_status open_device(const pk_stream_home *home, void **context) {
    return pk_gpu_open(&driver, &pk_hip_backend, home->ordinal, NULL, context);
}

/* ROCm 5.2 cannot tell a stream's device. The null stream follows every thread's own. */
static pk_status locate(void *stream, pk_stream_home *home) {
    home->for_marks = (uintptr_t)stream == PK_HIP_STREAM_PER_THREAD ? NULL : stream;
    return home->ordinal < 0 ? pk_gpu_check(&driver, hip.get_device(&home->ordinal), "tell the current device") : PK_OK;
}

static void identify(void *context, pk_text *key) {
    pk_library_identify(&rtc.compile, key);
    pk_text_add_settings(key, (const char *[]){"HIPRTC_COMPILE_OPTIONS_APPEND", "HIPRTC_LINK_OPTIONS_APPEND", NULL});
}

/* hipRTC ends the process when given an architecture that it does not know, so ask only for those it does. */
static pk_status check_architecture(const char *architecture) {
    static const struct {
        const char *family;
        int release;
    } arrivals[] = {{"gfx11", 505}, {"gfx94", 507}, {"gfx115", 600}, {"gfx12", 602}, {"gfx95", 604}};
    for (size_t i = 0; i < PK_LENGTH(arrivals); i++) {
        const int needed = arrivals[i].release;
        if (strncmp(architecture, arrivals[i].family, strlen(arrivals[i].family)) == 0 && release < needed)
            return pk_fail(PK_ERROR_UNSUPPORTED, "%s needs ROCm %d.%d or later, but this is %d.%d", architecture,
                           needed / 100, needed % 100, release / 100, release % 100);
    }
    return PK_OK;
}

static pk_status compile(const char *architecture, const char *source, pk_text *binary) {
    PK_TRY(load());
    PK_TRY(check_architecture(architecture));
    char target[192];
    snprintf(target, sizeof target, "--offload-arch=%s", architecture);
    /* Wide loads see an array's elements through another type. */
    const char *const options[] = {target, "-nostdinc", "-O3", "-fno-strict-aliasing", "-w"};
    return pk_rtc_compile(&rtc, "hipRTC", source, PK_LENGTH(options), options, binary);
}

const pk_backend pk_hip_backend = {
    .name = "hip",
    .dlpack_device = PK_DL_ROCM,
    .count_devices = count_devices,
    .describe = describe,
    .open = open_device,
    .stream_locate = locate,
    .identify = identify,
    .describe_target = describe_target,
    .compile = compile,
    .close = free,
    PK_GPU_SHARED_ENTRIES,
};
