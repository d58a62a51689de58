/* The OpenCL backend: queues, events and buffers. */
#include <inttypes.h>

#include "backends/opencl/devices.h"
#include "backends/opencl/kernels.h"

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
    return pk_cl_check_wait(pk_cl.Finish(stream), "finish the queued work");
}

static pk_status stream_follow(void *context, void *stream, void *event) {
    return pk_cl_check(pk_cl.EnqueueBarrierWithWaitList(stream, 1, &event, NULL), "order a queue after an event");
}

static pk_status event_record(void *context, void *stream, bool is_timed, void **event) {
    PK_TRY(pk_cl_check_wait(pk_cl.EnqueueMarkerWithWaitList(stream, 0, NULL, event), "record an event"));
    /* Another queue may wait for the event only once its work has been submitted. */
    const int32_t result = pk_cl.Flush(stream);
    if (result != 0)
        pk_cl.ReleaseEvent(*event);
    return pk_cl_check_wait(result, "submit the queued work");
}

static void event_destroy(void *context, void *event) {
    pk_cl.ReleaseEvent(event);
}

static pk_status event_wait(void *context, void *event) {
    return pk_cl_check_wait(pk_cl.WaitForEvents(1, &event), "wait for an event");
}

static pk_status event_is_done(void *context, void *event, bool *done) {
    int32_t state = 0;
    const int32_t result = pk_cl.GetEventInfo(event, PK_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    *done = state == PK_CL_COMPLETE;
    return pk_cl_check_wait(state < 0 ? state : result, "query an event");
}

static pk_status event_elapsed(void *context, void *start, void *end, double *seconds) {
    uint64_t from = 0, to = 0;
    int32_t result = pk_cl.GetEventProfilingInfo(start, PK_CL_PROFILING_COMMAND_END, sizeof from, &from, NULL);
    if (result == 0)
        result = pk_cl.GetEventProfilingInfo(end, PK_CL_PROFILING_COMMAND_END, sizeof to, &to, NULL);
    *seconds = (double)(int64_t)(to - from) * 1e-9;
    if (result == PK_CL_PROFILING_INFO_NOT_AVAILABLE)
        return pk_fail(PK_ERROR_UNSUPPORTED, "timing needs a cl_command_queue with CL_QUEUE_PROFILING_ENABLE");
    return pk_cl_check(result, "time two events");
}

/* Left to itself, PoCL takes the memory only at its first use, and aborts if there is none. */
static pk_status allocate(void *context, size_t bytes, void **memory) {
    const pk_cl_context *c = context;
    int32_t result = 0;
    *memory = pk_cl.CreateBuffer(c->context, PK_CL_MEM_READ_WRITE | (c->is_cpu ? PK_CL_MEM_ALLOC_HOST_PTR : 0), bytes,
                                 NULL, &result);
    const bool is_out = c->is_cpu && result == PK_CL_OUT_OF_HOST_MEMORY;
    return pk_cl_check(is_out ? PK_CL_MEM_OBJECT_ALLOCATION_FAILURE : result, "allocate");
}

static void free_memory(void *context, void *memory) {
    ((pk_cl_context *)context)->frees++;
    pk_cl.ReleaseMemObject(memory);
}

/* Any of OpenCL's unsigned answers, on a little-endian host; 0 if there is none. */
static int64_t memory_number(cl_mem memory, uint32_t query) {
    int64_t value = 0;
    pk_cl.GetMemObjectInfo(memory, query, sizeof value, &value, NULL);
    return value;
}

/* A sub-buffer gives way to its parent, so that its overlap with other parts of that can be seen. */
static pk_status adopt(void *context, pk_foreign_memory *foreign) {
    cl_mem memory = foreign->memory, parent = NULL;
    const int64_t size = memory_number(memory, PK_CL_MEM_SIZE), flags = memory_number(memory, PK_CL_MEM_FLAGS);
    if (memory_number(memory, PK_CL_MEM_TYPE) != PK_CL_MEM_OBJECT_BUFFER ||
        memory_number(memory, PK_CL_MEM_CONTEXT) != (intptr_t)((pk_cl_context *)context)->context)
        return pk_fail(PK_ERROR_ARGUMENT, "the memory is no buffer of the queue's cl_context");
    if (foreign->low < 0 || foreign->high > size)
        return pk_fail(PK_ERROR_ARGUMENT,
                       "the array spans bytes %" PRId64 " to %" PRId64 ", but the buffer has %" PRId64, foreign->low,
                       foreign->high - 1, size);
    if (flags & PK_CL_MEM_WRITE_ONLY)
        return pk_fail(PK_ERROR_ARGUMENT, "the buffer is CL_MEM_WRITE_ONLY, but kernels must be able to read it");
    foreign->is_read_only = flags & PK_CL_MEM_READ_ONLY;
    if (pk_cl.GetMemObjectInfo(memory, PK_CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL) == 0 && parent) {
        foreign->memory = parent;
        foreign->origin = memory_number(memory, PK_CL_MEM_OFFSET);
    }
    return pk_cl_check(pk_cl.RetainMemObject(foreign->memory), "retain a buffer");
}

/* Pinned memory is a buffer that stays mapped. A queue of its own keeps the mapping clear of the caller's work. */
static pk_status pin(void *context, size_t bytes, void **handle, void **data) {
    void *stream;
    PK_TRY(stream_create(context, &stream));
    int32_t result = 0;
    *handle = pk_cl.CreateBuffer(((pk_cl_context *)context)->context, PK_CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
    if (result == 0) {
        *data = pk_cl.EnqueueMapBuffer(stream, *handle, true, PK_CL_MAP_READ | PK_CL_MAP_WRITE, 0, bytes, 0, NULL, NULL,
                                       &result);
        if (result != 0)
            pk_cl.ReleaseMemObject(*handle);
    }
    stream_destroy(context, stream);
    return pk_cl_check(result, "allocate pinned memory");
}

static void unpin(void *context, void *handle, void *data) {
    void *stream;
    if (stream_create(context, &stream) == PK_OK) {
        pk_cl.EnqueueUnmapMemObject(stream, handle, data, 0, NULL, NULL);
        pk_cl.Finish(stream);
        stream_destroy(context, stream);
    }
    pk_cl.ReleaseMemObject(handle);
}

static pk_status write_memory(void *context, void *stream, void *memory, size_t offset, const void *data,
                              size_t bytes) {
    return pk_cl_check_wait(pk_cl.EnqueueWriteBuffer(stream, memory, false, offset, bytes, data, 0, NULL, NULL),
                            "copy to the device");
}

static pk_status read_memory(void *context, void *stream, void *memory, size_t offset, void *data, size_t bytes) {
    return pk_cl_check_wait(pk_cl.EnqueueReadBuffer(stream, memory, false, offset, bytes, data, 0, NULL, NULL),
                            "copy from the device");
}

static pk_status copy_memory(void *context, void *stream, void *to, size_t to_offset, void *from, size_t from_offset,
                             size_t bytes) {
    return pk_cl_check(pk_cl.EnqueueCopyBuffer(stream, from, to, from_offset, to_offset, bytes, 0, NULL, NULL),
                       "copy on the device");
}

const pk_backend pk_opencl_backend = {
    .name = "opencl",
    .dlpack_device = PK_DL_OPENCL,
    .count_devices = pk_cl_count_devices,
    .describe = pk_cl_describe,
    .open = pk_cl_open,
    .close = pk_cl_close,
    .stream_locate = pk_cl_locate,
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
    .adopt = adopt,
    .pin = pin,
    .unpin = unpin,
    .write = write_memory,
    .read = read_memory,
    .copy = copy_memory,
    .describe_target = pk_cl_describe_target,
    .identify = pk_cl_identify,
    .build = pk_cl_build,
    .load = pk_cl_load,
    .unload = pk_cl_unload,
    .launch = pk_cl_launch,
};
