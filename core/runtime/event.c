#include <stdlib.h>

#include "core/runtime/queue.h"

struct pk_event {
    atomic_int references;
    pk_device *device;
    void *native;
};

static pk_status record(pk_event **event, pk_queue *queue) {
    if (!event)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the event is NULL");
    *event = NULL;
    PK_TRY(pk_queue_ready(queue));
    pk_event *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    pk_device *device = made->device = queue->device;
    atomic_init(&made->references, 1);
    const pk_status status = device->backend->event_record(device->context, queue->stream, &made->native);
    if (status == PK_OK)
        *event = made;
    else
        free(made);
    return pk_device_note(device, status);
}

pk_status pk_event_record(pk_event **event, pk_queue *queue) {
    return pk_report(__func__, record(event, queue));
}

pk_event *pk_event_retain(pk_event *event) {
    if (event)
        event->references++;
    return event;
}

void pk_event_release(pk_event *event) {
    if (!event || pk_is_forked_child() || --event->references > 0)
        return;
    event->device->backend->event_destroy(event->device->context, event->native);
    free(event);
}

static pk_status ready(const pk_event *event) {
    return event ? pk_device_usable(event->device) : pk_fail(PK_ERROR_ARGUMENT, "the event is NULL");
}

static pk_status wait_for(pk_event *event) {
    PK_TRY(ready(event));
    pk_device *device = event->device;
    return pk_device_note(device, device->backend->event_wait(device->context, event->native));
}

pk_status pk_event_wait(pk_event *event) {
    return pk_report(__func__, wait_for(event));
}

static pk_status is_done(pk_event *event, bool *done) {
    PK_TRY(ready(event));
    if (!done)
        return pk_fail(PK_ERROR_ARGUMENT, "done is NULL");
    pk_device *device = event->device;
    return pk_device_note(device, device->backend->event_is_done(device->context, event->native, done));
}

pk_status pk_event_is_done(pk_event *event, bool *done) {
    return pk_report(__func__, is_done(event, done));
}

static pk_status elapsed(pk_event *start, pk_event *end, double *seconds) {
    if (!seconds)
        return pk_fail(PK_ERROR_ARGUMENT, "seconds is NULL");
    PK_TRY(wait_for(start));
    PK_TRY(wait_for(end));
    pk_device *device = start->device;
    if (end->device != device)
        return pk_fail(PK_ERROR_ARGUMENT, "start is on %s, but end is on %s", device->selector, end->device->selector);
    return pk_device_note(device, device->backend->event_elapsed(device->context, start->native, end->native, seconds));
}

pk_status pk_event_elapsed(pk_event *start, pk_event *end, double *seconds) {
    return pk_report(__func__, elapsed(start, end, seconds));
}

static pk_status follow(pk_queue *queue, pk_event *event) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(ready(event));
    pk_device *device = queue->device;
    if (event->device != device)
        return wait_for(event);
    return pk_device_note(device, device->backend->stream_follow(device->context, queue->stream, event->native));
}

pk_status pk_queue_wait_event(pk_queue *queue, pk_event *event) {
    return pk_report(__func__, follow(queue, event));
}
