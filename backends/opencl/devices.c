#include "backends/opencl/devices.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "backends/opencl/mesa.h"
#include "backends/opencl/pocl.h"
#include "core/base/integer.h"
#include "core/base/library.h"

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 256,
    /* A CPU runs a group on one thread, with every item's private arrays on that thread's stack. */
    CPU_PRIVATE_PER_GROUP = 1 << 20,
    NVIDIA_FAULT = -9999 /* undocumented: the answer after an illegal access */
};

#define SYMBOL(result, name, parameters) {"cl" #name, offsetof(pk_cl_calls, name)},
static const pk_symbol symbols[] = {PK_CL_CALLS(SYMBOL)};

pk_cl_calls pk_cl;
static cl_device_id devices[MAX_DEVICES];
static _Atomic(cl_context) own_contexts[MAX_DEVICES];

pk_status pk_cl_check(int32_t result, const char *what) {
    switch (result) {
    case 0: return PK_OK;
    case PK_CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case PK_CL_INVALID_BUFFER_SIZE:
        return pk_fail(PK_ERROR_DEVICE_MEMORY, "OpenCL could not %s: out of device memory (%d)", what, result);
    case PK_CL_OUT_OF_HOST_MEMORY:
        return pk_fail(PK_ERROR_HOST_MEMORY, "OpenCL could not %s: out of host memory (%d)", what, result);
    default: return pk_fail(PK_ERROR_BACKEND, "OpenCL could not %s: error %d", what, result);
    }
}

pk_status pk_cl_check_wait(int32_t result, const char *what) {
    if (result == PK_CL_OUT_OF_RESOURCES || result == PK_CL_INVALID_COMMAND_QUEUE ||
        result == PK_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || result == NVIDIA_FAULT)
        return pk_fail(PK_ERROR_DEVICE_LOST, "OpenCL could not %s: the device faulted (%d)", what, result);
    return pk_cl_check(result, what);
}

/* Some releases of Khronos's loader cut OCL_ICD_FILENAMES at its colons, in the environment itself. Left like that,
 * the host program's children would find only the first driver. */
static int32_t list_platforms(cl_platform_id *platforms, uint32_t *count) {
    char *drivers = getenv("OCL_ICD_FILENAMES"), *whole = drivers ? strdup(drivers) : NULL;
    const int32_t result = pk_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, count);
    if (whole && strcmp(drivers, whole) != 0)
        memcpy(drivers, whole, strlen(whole) + 1);
    free(whole);
    return result;
}

static pk_status list_devices(int *count) {
    void *library;
    PK_TRY(pk_library_open(&library, "opencl", (const char *[]){"libOpenCL.so.1", NULL}));
    PK_TRY(pk_library_bind(library, symbols, PK_LENGTH(symbols), &pk_cl));

    cl_platform_id platforms[MAX_PLATFORMS];
    uint32_t platform_count = 0;
    if (list_platforms(platforms, &platform_count) != 0 || platform_count == 0)
        return pk_fail(PK_ERROR_UNAVAILABLE, "the ICD loader finds no platform");
    const uint64_t kinds = PK_CL_DEVICE_TYPE_CPU | PK_CL_DEVICE_TYPE_GPU | PK_CL_DEVICE_TYPE_ACCELERATOR;
    *count = 0;
    for (int64_t i = 0; i < pk_min(platform_count, MAX_PLATFORMS) && *count < MAX_DEVICES; i++) {
        uint32_t found = 0;
        if (pk_cl.GetDeviceIDs(platforms[i], kinds, MAX_DEVICES - *count, devices + *count, &found) == 0)
            *count = (int)pk_min(*count + found, MAX_DEVICES);
    }
    return *count ? PK_OK
                  : pk_fail(PK_ERROR_UNAVAILABLE, "no platform has a device (PoCL has none if it cannot write to its "
                                                  "cache, which POCL_CACHE_DIR can move)");
}

/* PoCL fails or crashes if two threads start it at once. They may be in different static copies of this library, which
 * share no variable, so the lock is on a folder that is the process's own. */
static pk_status list_devices_alone(int *count) {
    const int lock = open("/proc/self", O_RDONLY | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    const pk_status status = list_devices(count);
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* a child forked meanwhile would keep it */
        close(lock);
    }
    return status;
}

pk_status pk_cl_count_devices(int *count) {
    if (list_devices_alone(count) != PK_OK)
        return pk_fail(PK_ERROR_UNAVAILABLE,
                       "%s. Install the ICD loader and your GPU's OpenCL driver, or PoCL for the CPU (Debian "
                       "and Ubuntu: ocl-icd-libopencl1 pocl-opencl-icd)",
                       pk_last_error());
    return PK_OK;
}

/* Any of OpenCL's unsigned answers, on a little-endian host; 0 if there is none. */
static int64_t number(cl_device_id device, uint32_t query) {
    uint64_t value = 0;
    pk_cl.GetDeviceInfo(device, query, sizeof value, &value, NULL);
    return value > INT64_MAX ? INT64_MAX : (int64_t)value;
}

static cl_platform_id platform_of(cl_device_id device) {
    cl_platform_id platform = NULL;
    pk_cl.GetDeviceInfo(device, PK_CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return platform;
}

static pk_status read_extensions(cl_device_id device, pk_description *description) {
    size_t size = 0;
    PK_TRY(pk_cl_check(pk_cl.GetDeviceInfo(device, PK_CL_DEVICE_EXTENSIONS, 0, NULL, &size), "describe a device"));
    char *extensions = calloc(size + 1, 1);
    if (!extensions)
        return pk_out_of_memory();
    pk_cl.GetDeviceInfo(device, PK_CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    pk_traits *traits = &description->traits;
    traits->has_f64 = strstr(extensions, "cl_khr_fp64") != NULL;
    traits->has_atomics64 = strstr(extensions, "cl_khr_int64_base_atomics") != NULL;

    /* NVIDIA's compiler reports no sub-groups, but takes inline PTX, which has them. */
    const bool takes_ptx = strstr(extensions, "cl_nv_compiler_options") != NULL;
    traits->subgroup_size = takes_ptx ? 32 : 1;
    traits->may_refuse_groups = !takes_ptx && !traits->is_cpu;
    const pk_source **prelude = description->preludes;
    if (takes_ptx) {
        *prelude++ = &pk_source_ptx_prelude;
        *prelude++ = &pk_source_nvidia_prelude;
    } else if (pk_cl_is_rusticl(platform_of(device))) {
        *prelude++ = &pk_source_rusticl_prelude;
    }
    *prelude = &pk_source_opencl_prelude;
    free(extensions);
    return PK_OK;
}

pk_status pk_cl_describe(int ordinal, pk_description *description) {
    cl_device_id device = devices[ordinal];
    /* llvmpipe takes minutes to compile the kernels that are meant for CPUs. */
    const bool poses_as_gpu = pk_cl_is_llvmpipe(device),
               is_cpu = !poses_as_gpu &&
                        !(number(device, PK_CL_DEVICE_TYPE) & (PK_CL_DEVICE_TYPE_GPU | PK_CL_DEVICE_TYPE_ACCELERATOR));
    *description =
        (pk_description){.traits = {
                             .is_cpu = is_cpu,
                             .poses_as_gpu = poses_as_gpu,
                             .needs_item_loops = is_cpu,
                             .needs_hidden_constants = is_cpu,
                             .compute_units = (int)number(device, PK_CL_DEVICE_MAX_COMPUTE_UNITS),
                             .max_group_size = (int)pk_min(number(device, PK_CL_DEVICE_MAX_WORK_GROUP_SIZE), INT32_MAX),
                             /* OpenCL states no limits, so keep to those of the GPUs beneath it. */
                             .max_groups = {INT32_MAX, 65535, 65535},
                             .max_items = INT32_MAX,
                             .memory = number(device, PK_CL_DEVICE_GLOBAL_MEM_SIZE),
                             .largest_allocation = number(device, PK_CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                             .local_memory = number(device, PK_CL_DEVICE_LOCAL_MEM_SIZE),
                             .private_per_group = is_cpu ? CPU_PRIVATE_PER_GROUP : INT64_MAX,
                             .argument_bytes = (int)pk_min(number(device, PK_CL_DEVICE_MAX_PARAMETER_SIZE), 4096),
                         }};
    pk_traits *traits = &description->traits;
    const int64_t standard = PK_CL_FP_DENORM | PK_CL_FP_INF_NAN | PK_CL_FP_ROUND_TO_NEAREST;
    traits->has_loose_f32 = (number(device, PK_CL_DEVICE_SINGLE_FP_CONFIG) & standard) != standard;
    size_t extents[16] = {1, 1, 1};
    pk_cl.GetDeviceInfo(device, PK_CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents, NULL);
    for (int axis = 0; axis < 3; axis++)
        traits->max_group_extent[axis] = (int)pk_min((int64_t)extents[axis], traits->max_group_size);
    pk_cl.GetDeviceInfo(device, PK_CL_DEVICE_NAME, sizeof traits->name - 1, traits->name, NULL);
    pk_cl.GetDeviceInfo(device, PK_CL_DRIVER_VERSION, sizeof traits->driver - 1, traits->driver, NULL);
    pk_cl.GetPlatformInfo(platform_of(device), PK_CL_PLATFORM_NAME, sizeof traits->architecture - 1,
                          traits->architecture, NULL);
    return read_extensions(device, description);
}

pk_status pk_cl_describe_target(const char *architecture, pk_description *description) {
    *description = (pk_description){pk_typical_traits(), {&pk_source_opencl_prelude}};
    description->traits.has_addresses = false;
    description->traits.subgroup_size = 1;
    description->traits.argument_bytes = 1024;
    return architecture ? pk_fail(PK_ERROR_ARGUMENT, "OpenCL takes no architecture, but is given '%s'", architecture)
                        : PK_OK;
}

/* Without -w, PoCL prints warnings. Dividing and square roots round as in CUDA and HIP where they can. Rusticl
 * miscompiles what clang has inlined for it, or takes minutes over that, so the inlining is left to Rusticl. */
static void choose_options(pk_cl_context *c) {
    const bool rounds = number(c->device, PK_CL_DEVICE_SINGLE_FP_CONFIG) & PK_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    snprintf(c->build_options, sizeof c->build_options, "-w%s%s",
             rounds ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
             pk_cl_is_rusticl(platform_of(c->device)) ? " -disable-llvm-passes" : "");
}

pk_status pk_cl_open(const pk_stream_home *home, void **context) {
    PK_TRY(pk_cl_refuse_old_llvmpipe(home->context ? home->device : devices[home->ordinal]));
    pk_cl_context *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    made->device = home->context ? home->device : devices[home->ordinal];
    made->is_cpu = number(made->device, PK_CL_DEVICE_TYPE) & PK_CL_DEVICE_TYPE_CPU;
    made->is_pocl = pk_cl_is_pocl(platform_of(made->device));
    choose_options(made);
    const intptr_t properties[] = {PK_CL_CONTEXT_PLATFORM, (intptr_t)platform_of(made->device), 0};
    int32_t result = 0;
    if (home->context)
        result = pk_cl.RetainContext(made->context = home->context);
    else
        own_contexts[home->ordinal] = made->context =
            pk_cl.CreateContext(properties, 1, &made->device, NULL, NULL, &result);
    if (result == 0)
        *context = made;
    else
        free(made);
    return pk_cl_check(result, "open the device");
}

void pk_cl_close(void *context) {
    pk_cl.ReleaseContext(((pk_cl_context *)context)->context);
    free(context);
}

/* A sub-device counts as the device that it is part of. -1 if there is none. */
static int ordinal_of(cl_device_id device) {
    while (device) {
        for (int i = 0; i < MAX_DEVICES; i++)
            if (devices[i] == device)
                return i;
        if (pk_cl.GetDeviceInfo(device, PK_CL_DEVICE_PARENT_DEVICE, sizeof device, &device, NULL) != 0)
            break;
    }
    return -1;
}

pk_status pk_cl_locate(void *stream, pk_stream_home *home) {
    uint64_t properties = 0;
    if (!stream || pk_cl.GetCommandQueueInfo(stream, PK_CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) ||
        pk_cl.GetCommandQueueInfo(stream, PK_CL_QUEUE_CONTEXT, sizeof home->context, &home->context, NULL) ||
        pk_cl.GetCommandQueueInfo(stream, PK_CL_QUEUE_DEVICE, sizeof home->device, &home->device, NULL))
        return pk_fail(PK_ERROR_ARGUMENT, "the stream is %p, which is no cl_command_queue", stream);
    if (properties & PK_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return pk_fail(PK_ERROR_ARGUMENT, "the cl_command_queue runs out of order, but must run in order");
    home->ordinal = ordinal_of(home->device);
    if (home->ordinal < 0)
        return pk_fail(PK_ERROR_ARGUMENT, "the cl_command_queue's device is not among those that the loader lists");
    if (home->context == own_contexts[home->ordinal])
        home->context = home->device = NULL;
    home->for_marks = stream;
    return PK_OK;
}

void pk_cl_identify(void *context, pk_text *key) {
    const pk_cl_context *c = context;
    char version[512] = "";
    pk_cl.GetPlatformInfo(platform_of(c->device), PK_CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    pk_text_print(key, "%s\n%s\n", version, c->build_options);
    pk_text_add_settings(key, (const char *[]){"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD",
                                               "POCL_KERNELLIB_NAME", "POCL_LLVM_CPU_NAME", "AMD_OCL_BUILD_OPTIONS",
                                               "AMD_OCL_BUILD_OPTIONS_APPEND", "OCLGRIND_BUILD_OPTIONS", NULL});
}
