/* The OpenCL backend: queues, events, buffers and kernels. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/devices.h"

/* Undocumented: NVIDIA's answer after an illegal access. */
enum { NVIDIA_FAULT = -9999 };

typedef struct cl_built {
    cl_kernel kernel;
    pthread_mutex_t lock; /* setting arguments is not thread-safe */
    size_t group_size[3]; /* of the latest launch */
    bool was_large;
} cl_built;

/* For calls that wait: these errors then mean that queued work has failed. */
static pk_status check_wait(int32_t result, const char *what) {
    if (result == PK_CL_OUT_OF_RESOURCES || result == PK_CL_INVALID_COMMAND_QUEUE ||
        result == PK_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || result == NVIDIA_FAULT)
        return pk_fail(PK_ERROR_DEVICE_LOST, "OpenCL could not %s: the device faulted (%d)", what, result);
    return pk_cl_check(result, what);
}

static pk_status stream_create(void *context, void **stream) {
    const pk_cl_context *c = context;
    int32_t result = 0;
    *stream = pk_cl.CreateCommandQueue(c->context, c->device, PK_CL_QUEUE_PROFILING_ENABLE, &result);
    return pk_cl_check(result, "create a queue");
}

static void stream_destroy(void *context, void *stream) {
    pk_cl.ReleaseCommandQueue(stream);
}

static pk_status stream_wait(void *context, void *stream) {
    return check_wait(pk_cl.Finish(stream), "finish the queued work");
}

static pk_status stream_follow(void *context, void *stream, void *event) {
    return pk_cl_check(pk_cl.EnqueueBarrierWithWaitList(stream, 1, &event, NULL), "order a queue after an event");
}

static pk_status event_record(void *context, void *stream, void **event) {
    PK_TRY(check_wait(pk_cl.EnqueueMarkerWithWaitList(stream, 0, NULL, event), "record an event"));
    /* Another queue may wait for the event only once its work has been submitted. */
    const int32_t result = pk_cl.Flush(stream);
    if (result != 0)
        pk_cl.ReleaseEvent(*event);
    return check_wait(result, "submit the queued work");
}

static void event_destroy(void *context, void *event) {
    pk_cl.ReleaseEvent(event);
}

static pk_status event_wait(void *context, void *event) {
    return check_wait(pk_cl.WaitForEvents(1, &event), "wait for an event");
}

static pk_status event_is_done(void *context, void *event, bool *done) {
    int32_t state = 0;
    const int32_t result = pk_cl.GetEventInfo(event, PK_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    *done = state == PK_CL_COMPLETE;
    return check_wait(state < 0 ? state : result, "query an event");
}

static pk_status event_elapsed(void *context, void *start, void *end, double *seconds) {
    uint64_t from = 0, to = 0;
    int32_t result = pk_cl.GetEventProfilingInfo(start, PK_CL_PROFILING_COMMAND_END, sizeof from, &from, NULL);
    if (result == 0)
        result = pk_cl.GetEventProfilingInfo(end, PK_CL_PROFILING_COMMAND_END, sizeof to, &to, NULL);
    *seconds = (double)(int64_t)(to - from) * 1e-9;
    return pk_cl_check(result, "time two events");
}

static pk_status allocate(void *context, size_t bytes, void **memory) {
    int32_t result = 0;
    *memory = pk_cl.CreateBuffer(((pk_cl_context *)context)->context, PK_CL_MEM_READ_WRITE, bytes, NULL, &result);
    return pk_cl_check(result, "allocate");
}

static void free_memory(void *context, void *memory) {
    pk_cl.ReleaseMemObject(memory);
}

static pk_status write_memory(void *context, void *stream, void *memory, size_t offset, const void *data,
                              size_t bytes) {
    /* A blocking write may return once the host's data is staged, which other queues would not see. */
    PK_TRY(check_wait(pk_cl.EnqueueWriteBuffer(stream, memory, true, offset, bytes, data, 0, NULL, NULL),
                      "copy to the device"));
    return stream_wait(context, stream);
}

static pk_status read_memory(void *context, void *stream, void *memory, size_t offset, void *data, size_t bytes) {
    return check_wait(pk_cl.EnqueueReadBuffer(stream, memory, true, offset, bytes, data, 0, NULL, NULL),
                      "copy from the device");
}

static pk_status copy_memory(void *context, void *stream, void *to, size_t to_offset, void *from, size_t from_offset,
                             size_t bytes) {
    return pk_cl_check(pk_cl.EnqueueCopyBuffer(stream, from, to, from_offset, to_offset, bytes, 0, NULL, NULL),
                       "copy on the device");
}

static pk_status build_failure(const pk_cl_context *c, cl_program program, int32_t result) {
    size_t size = 0;
    pk_cl.GetProgramBuildInfo(program, c->device, PK_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        pk_cl.GetProgramBuildInfo(program, c->device, PK_CL_PROGRAM_BUILD_LOG, size, log, NULL);
    pk_set_error("OpenCL rejected generated code (error %d); please report this:\n%s", result, log ? log : "");
    free(log);
    return PK_ERROR_BACKEND;
}

static pk_status compile_kernel(const pk_cl_context *c, const char *source, cl_kernel *kernel) {
    int32_t result = 0;
    cl_program program = pk_cl.CreateProgramWithSource(c->context, 1, &source, NULL, &result);
    PK_TRY(pk_cl_check(result, "create a program"));
    result = pk_cl.BuildProgram(program, 1, &c->device, c->build_options, NULL, NULL);
    pk_status status = result == 0 ? PK_OK : build_failure(c, program, result);
    if (status == PK_OK) {
        *kernel = pk_cl.CreateKernel(program, PK_ENTRY_POINT, &result);
        status = pk_cl_check(result, "load a kernel");
    }
    pk_cl.ReleaseProgram(program);
    return status;
}

/* Any of OpenCL's unsigned answers, on a little-endian host; -1 if there is none. */
static int kernel_number(const pk_cl_context *c, cl_kernel kernel, uint32_t query) {
    uint64_t value = 0;
    const int32_t result = pk_cl.GetKernelWorkGroupInfo(kernel, c->device, query, sizeof value, &value, NULL);
    return result == 0 && value <= INT32_MAX ? (int)value : -1;
}

static pk_status build(void *context, const char *source, void **kernel, pk_kernel_limits *limits) {
    const pk_cl_context *c = context;
    cl_built *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    const pk_status status = compile_kernel(c, source, &made->kernel);
    if (status != PK_OK) {
        free(made);
        return status;
    }
    const int largest = kernel_number(c, made->kernel, PK_CL_KERNEL_WORK_GROUP_SIZE);
    *limits = (pk_kernel_limits){
        .max_group_size = largest > 0 ? largest : 1,
        .registers = -1,
        .local_bytes = kernel_number(c, made->kernel, PK_CL_KERNEL_LOCAL_MEM_SIZE),
        .spilled_bytes = c->is_cpu ? -1 : kernel_number(c, made->kernel, PK_CL_KERNEL_PRIVATE_MEM_SIZE),
    };
    pthread_mutex_init(&made->lock, NULL);
    *kernel = made;
    return PK_OK;
}

static void unload(void *context, void *kernel) {
    cl_built *built = kernel;
    pk_cl.ReleaseKernel(built->kernel);
    pthread_mutex_destroy(&built->lock);
    free(built);
}

/* PoCL compiles again, on a thread of its own, for each group size and for ranges above and below 65,535.
 * A process that exits meanwhile crashes inside LLVM, so such a launch is waited for. */
static bool compiles_at_launch(cl_built *built, const size_t *global, const size_t *local) {
    const bool is_large = global[0] >= 65535 || global[1] >= 65535 || global[2] >= 65535;
    const bool is_new = memcmp(built->group_size, local, sizeof built->group_size) != 0 || is_large != built->was_large;
    memcpy(built->group_size, local, sizeof built->group_size);
    built->was_large = is_large;
    return is_new;
}

static double seconds_before_start(cl_event event) {
    uint64_t queued = 0, started = 0;
    pk_cl.GetEventProfilingInfo(event, PK_CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, NULL);
    pk_cl.GetEventProfilingInfo(event, PK_CL_PROFILING_COMMAND_START, sizeof started, &started, NULL);
    return queued && started > queued ? (double)(started - queued) * 1e-9 : 0;
}

static pk_status launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch) {
    cl_built *built = kernel;
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = dispatch->group_size[axis];
        global[axis] = local[axis] * dispatch->groups[axis];
    }
    pthread_mutex_lock(&built->lock);
    int32_t result = pk_cl.SetKernelArg(built->kernel, dispatch->buffer_count, dispatch->word_bytes, dispatch->words);
    for (int i = 0; i < dispatch->buffer_count && result == 0; i++)
        result = pk_cl.SetKernelArg(built->kernel, i, sizeof(cl_mem), &dispatch->buffers[i]);
    const bool compiles = ((pk_cl_context *)context)->is_cpu && compiles_at_launch(built, global, local);
    cl_event event = NULL;
    if (result == 0 && compiles) /* so that only compiling delays the start */
        result = pk_cl.Finish(stream);
    if (result == 0)
        result = pk_cl.EnqueueNDRangeKernel(stream, built->kernel, 3, NULL, global, local, 0, NULL,
                                            compiles ? &event : NULL);
    pthread_mutex_unlock(&built->lock);
    PK_TRY(pk_cl_check(result, "launch a kernel"));
    if (!compiles)
        return PK_OK;
    const pk_status status = stream_wait(context, stream);
    dispatch->compile_seconds += seconds_before_start(event);
    pk_cl.ReleaseEvent(event);
    return status;
}

const pk_backend pk_opencl_backend = {
    .name = "opencl",
    .count_devices = pk_cl_count_devices,
    .describe = pk_cl_describe,
    .open = pk_cl_open,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_wait = stream_wait,
    .stream_follow = stream_follow,
    .event_record = event_record,
    .event_destroy = event_destroy,
    .event_wait = event_wait,
    .event_is_done = event_is_done,
    .event_elapsed = event_elapsed,
    .allocate = allocate,
    .free = free_memory,
    .write = write_memory,
    .read = read_memory,
    .copy = copy_memory,
    .describe_target = pk_cl_describe_target,
    .build = build,
    .unload = unload,
    .launch = launch,
};
