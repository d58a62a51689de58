#include "core/runtime/move.h"

#include <string.h>

#include "core/runtime/profile.h"
#include "core/runtime/script.h"

static pk_status submit(pk_queue *queue, const pk_route *route, pk_buffer *to, int64_t to_offset, pk_buffer *from,
                        int64_t from_offset, int64_t bytes) {
    pk_buffer *used[] = {to, from};
    pk_step step = {.used_count = 2, .used = used, .to_offset = to_offset, .from_offset = from_offset, .bytes = bytes};
    if (!pk_route_runs(route))
        return pk_step_submit(queue, route, &step);
    pk_profile_start(queue);
    const pk_status status = pk_step_submit(queue, route, &step);
    if (to->is_host || from->is_host)
        pk_profile_transfer(queue, to->is_host ? "copy to the host" : "copy to the device", bytes);
    else
        pk_profile_transfer(queue, "copy on the device", 2 * bytes);
    return status;
}

pk_status pk_buffer_copy(pk_queue *queue, pk_buffer *to, int64_t to_offset, pk_buffer *from, int64_t from_offset,
                         int64_t bytes) {
    if (bytes == 0)
        return PK_OK;
    pk_route route;
    PK_TRY(pk_route_find(queue, &route));
    return submit(queue, &route, to, to_offset, from, from_offset, bytes);
}

static pk_status move_now(pk_buffer *buffer, pk_queue *queue, int64_t offset, void *data, int64_t bytes,
                          bool is_write) {
    PK_TRY(pk_queue_await(queue));
    if (buffer->is_host) {
        PK_TRY(pk_queue_sync(queue));
        char *own = (char *)buffer->memory + offset;
        memmove(is_write ? own : data, is_write ? data : own, (size_t)bytes);
        return PK_OK;
    }
    pk_buffer host = pk_buffer_of_host(data);
    PK_TRY(is_write ? submit(queue, &(pk_route){0}, buffer, offset, &host, 0, bytes)
                    : submit(queue, &(pk_route){0}, &host, 0, buffer, offset, bytes));
    return pk_queue_sync(queue);
}

pk_status pk_buffer_write(pk_buffer *buffer, pk_queue *queue, int64_t offset, const void *data, int64_t bytes) {
    PK_TRY(pk_queue_may_wait(queue, "copying from the host"));
    return bytes ? move_now(buffer, queue, offset, (void *)data, bytes, true) : PK_OK;
}

pk_status pk_buffer_read(pk_buffer *buffer, pk_queue *queue, int64_t offset, void *data, int64_t bytes) {
    PK_TRY(pk_queue_may_wait(queue, "copying to the host"));
    return bytes ? move_now(buffer, queue, offset, data, bytes, false) : PK_OK;
}

/* The buffer is fresh from the vendor, so no stream is using it. */
static pk_status fill_beside_capture(const pk_buffer *buffer, pk_device *device, const void *data, int64_t bytes) {
    const pk_backend *backend = device->backend;
    void *stream;
    PK_TRY(pk_device_note(device, backend->stream_create(device->context, &stream)));
    pk_status status = backend->write(device->context, stream, buffer->memory, 0, data, (size_t)bytes);
    if (status == PK_OK)
        status = pk_device_wait(device, stream);
    backend->stream_destroy(device->context, stream);
    return pk_device_note(device, status);
}

pk_status pk_buffer_create_filled(pk_buffer **buffer, pk_queue *queue, const void *data, int64_t bytes) {
    *buffer = NULL;
    if (pk_is_following_script(queue))
        return pk_fail(PK_ERROR_ARGUMENT, "an index list would have to be sorted, and a plan never allocates");
    uint64_t capture;
    PK_TRY(pk_queue_capture_number(queue, &capture));
    PK_TRY(pk_buffer_create(buffer, queue, bytes));
    const pk_status status = capture ? fill_beside_capture(*buffer, queue->device, data, bytes)
                                     : move_now(*buffer, queue, 0, (void *)data, bytes, true);
    if (status != PK_OK) {
        pk_buffer_release(*buffer);
        *buffer = NULL;
    }
    return status;
}
