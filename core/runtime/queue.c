/* A queue at work: the start and end of each call, and waiting. Its own start and end are in queue_life.c. */
#include "core/runtime/queue.h"

#include <inttypes.h>
#include <polykern/native.h>
#include <stdlib.h>

#include "core/runtime/faults.h"
#include "core/runtime/patches.h"
#include "core/runtime/profile.h"
#include "core/runtime/recording.h"
#include "core/runtime/retire.h"
#include "core/runtime/script.h"

/* Enough for any operation's plans, so that a call need not allocate. */
enum { ROOM_BYTES = 112 << 10, SCRATCH_ALIGNMENT = 16 };

typedef struct pk_host_scratch {
    struct pk_host_scratch *next;
    _Alignas(SCRATCH_ALIGNMENT) char bytes[];
} host_scratch;

pk_status pk_queue_ready(const pk_queue *queue) {
    return queue ? pk_device_usable(queue->device) : pk_fail(PK_ERROR_ARGUMENT, "the queue is NULL");
}

void *pk_host_scratch(pk_queue *queue, size_t bytes) {
    if (!queue->room)
        queue->room = malloc(ROOM_BYTES);
    if (queue->room && bytes < ROOM_BYTES - queue->room_used) {
        void *start = queue->room + queue->room_used;
        queue->room_used += (bytes + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
        return start;
    }
    host_scratch *made = malloc(sizeof *made + bytes);
    if (!made) {
        pk_set_error("out of host memory");
        return NULL;
    }
    made->next = queue->host_scratch;
    queue->host_scratch = made;
    return made->bytes;
}

pk_scratch_mark pk_scratch_mark_here(const pk_queue *queue) {
    return (pk_scratch_mark){queue->scratch, queue->host_scratch, queue->room_used, queue->resolved,
                             queue->script ? pk_text_pointer_count(&queue->script->taken) : 0};
}

void pk_scratch_rewind(pk_queue *queue, pk_scratch_mark mark) {
    if (queue->script)
        queue->script->taken.length = mark.in_script * sizeof(pk_buffer *);
    while (queue->scratch != mark.device) {
        pk_buffer *buffer = queue->scratch;
        queue->scratch = buffer->next;
        pk_buffer_release(buffer);
    }
    while (queue->host_scratch != mark.host) {
        host_scratch *block = queue->host_scratch;
        queue->host_scratch = block->next;
        free(block);
    }
    queue->room_used = mark.room_used;
    queue->resolved = mark.resolved;
}

pk_status pk_queue_finish(pk_queue *queue, const char *function, pk_status status) {
    if (!queue || pk_is_forked_child())
        return pk_report(function, status);
    if (queue->owes_report && status == PK_OK)
        status = pk_queue_report(queue);
    queue->owes_report = false;
    if (queue->profile)
        pk_profile_end_operation(queue, function);
    if (queue->recording)
        pk_recording_end_call(queue->recording, status);
    if (queue->unhooked_bytes > 0)
        pk_scratch_hang_up(queue);
    pk_scratch_rewind(queue, (pk_scratch_mark){0});
    if (status == PK_OK && !queue->script)
        pk_retired_poll(queue->device);
    return pk_report(function, status);
}

pk_status pk_queue_capture_number(const pk_queue *queue, uint64_t *number) {
    const pk_device *device = queue->device;
    *number = 0;
    return queue->is_exposed && device->backend->capture_number
               ? device->backend->capture_number(device->context, queue->stream, number)
               : PK_OK;
}

pk_status pk_queue_may_wait(const pk_queue *queue, const char *what) {
    if (queue->script)
        return pk_fail(PK_ERROR_ARGUMENT, "%s makes the host wait, so it cannot be part of a plan", what);
    uint64_t capture = 0;
    if (!queue->recording)
        PK_TRY(pk_queue_capture_number(queue, &capture));
    if (queue->recording || capture)
        return pk_fail(PK_ERROR_CAPTURE, "%s makes the host wait, so it cannot be %s", what,
                       capture ? "captured into a graph" : "recorded");
    return PK_OK;
}

pk_status pk_queue_await(pk_queue *queue) {
    const pk_device *device = queue->device;
    const pk_backend *backend = device->backend;
    void *event;
    if (!pk_is_interruptible() || (!queue->is_foreign && queue->finished == queue->submitted) ||
        backend->event_record(device->context, queue->stream, false, &event) != PK_OK)
        return PK_OK;
    const pk_status status =
        pk_poll(backend->event_is_done, device->context, event, pk_is_processor(pk_queue_traits(queue)));
    backend->event_destroy(device->context, event);
    return status;
}

pk_status pk_queue_sync(pk_queue *queue) {
    pk_spoil_draft(queue);
    const pk_status status = pk_device_wait(queue->device, queue->stream);
    if (status == PK_OK)
        queue->finished = queue->submitted;
    else if (queue->launch_count == 1)
        pk_set_error("%s; the kernel was '%s'", pk_last_error(), queue->last_launch);
    else if (queue->launch_count > 1)
        pk_set_error("%s; the kernel was '%s' or one of the %" PRId64 " before it", pk_last_error(), queue->last_launch,
                     queue->launch_count - 1);
    queue->launch_count = 0;
    return status;
}

pk_status pk_queue_report(pk_queue *queue) {
    pk_retired_drain(queue->device, queue);
    return pk_queue_report_faults(queue);
}

static pk_status wait_for(pk_queue *queue) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_queue_may_wait(queue, "this call"));
    PK_TRY(pk_queue_await(queue));
    PK_TRY(pk_queue_sync(queue));
    return pk_queue_report(queue);
}

pk_status pk_queue_wait(pk_queue *queue) {
    return pk_queue_finish(queue, __func__, wait_for(queue));
}

pk_status pk_queue_device(const pk_queue *queue, pk_device_info *info) {
    return pk_report(__func__, queue ? pk_device_describe(queue->device, info) : pk_queue_ready(queue));
}

pk_status pk_queue_stream(pk_queue *queue, void **stream) {
    PK_TRY(pk_report(__func__, pk_queue_ready(queue)));
    if (!stream)
        return pk_report(__func__, pk_fail(PK_ERROR_ARGUMENT, "the place for the stream is NULL"));
    queue->is_exposed = true;
    *stream = queue->stream;
    return PK_OK;
}

pk_status pk_queue_is_capturing(pk_queue *queue, bool *is_capturing) {
    PK_TRY(pk_report(__func__, pk_queue_ready(queue)));
    if (!is_capturing)
        return pk_report(__func__, pk_fail(PK_ERROR_ARGUMENT, "is_capturing is NULL"));
    uint64_t number;
    const pk_status status = pk_queue_capture_number(queue, &number);
    *is_capturing = number != 0;
    return pk_report(__func__, status);
}
