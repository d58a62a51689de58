#include "core/runtime/event.h"

#include <stdlib.h>

#include "core/runtime/faults.h"
#include "core/runtime/steps.h"

static pk_status record_in(pk_event **event, pk_device *device, void *stream, bool is_timed) {
    pk_event *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    const pk_status status = device->backend->event_record(device->context, stream, is_timed, &made->native);
    if (status != PK_OK) {
        free(made);
        pk_device_note(device, status);
        return status;
    }
    made->device = pk_device_retain(device);
    *event = made;
    return PK_OK;
}

static pk_status refuse_unless_running(const pk_queue *queue, const char *what) {
    uint64_t capture;
    PK_TRY(pk_queue_capture_number(queue, &capture));
    if (capture || queue->recording)
        return pk_fail(PK_ERROR_CAPTURE, "%s cannot be %s", what, capture ? "captured into a graph" : "recorded");
    return PK_OK;
}

static pk_status record(pk_event **event, pk_queue *queue) {
    if (!event)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the event is NULL");
    *event = NULL;
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(refuse_unless_running(queue, "an event"));
    pk_text watches;
    pk_status status = pk_watches_of(&watches, queue);
    if (status == PK_OK)
        status = record_in(event, queue->device, queue->stream, true);
    if (status == PK_OK)
        (*event)->watches = watches;
    else
        pk_watches_free(&watches);
    return status;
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
    pk_watches_free(&event->watches);
    pk_device_release(event->device);
    free(event);
}

static pk_status ready(const pk_event *event) {
    return event ? pk_device_usable(event->device) : pk_fail(PK_ERROR_ARGUMENT, "the event is NULL");
}

static pk_status wait_for(pk_event *event) {
    PK_TRY(ready(event));
    return pk_device_wait_event(event->device, event->native);
}

static pk_status report_faults(pk_event *event) {
    if (!event->is_faultless)
        PK_TRY(pk_watches_report(&event->watches));
    event->is_faultless = true;
    return PK_OK;
}

pk_status pk_event_wait(pk_event *event) {
    PK_TRY(pk_report(__func__, wait_for(event)));
    return pk_report(__func__, report_faults(event));
}

static pk_status is_done(pk_event *event, bool *done) {
    PK_TRY(ready(event));
    if (!done)
        return pk_fail(PK_ERROR_ARGUMENT, "done is NULL");
    pk_device *device = event->device;
    return pk_device_note(device, device->backend->event_is_done(device->context, event->native, done));
}

pk_status pk_event_is_done(pk_event *event, bool *done) {
    PK_TRY(pk_report(__func__, is_done(event, done)));
    return *done ? pk_report(__func__, report_faults(event)) : PK_OK;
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

static pk_status stream_after(pk_queue *queue, const pk_event *event) {
    pk_device *device = queue->device;
    return pk_device_note(device, device->backend->stream_follow(device->context, queue->stream, event->native));
}

/* A capture cannot depend on work outside it, so there too the host waits. */
pk_status pk_queue_after(pk_queue *queue, pk_event *event) {
    if (!event)
        return PK_OK;
    uint64_t capture;
    PK_TRY(pk_queue_capture_number(queue, &capture));
    if (event->device != queue->device || capture)
        return wait_for(event);
    PK_TRY(stream_after(queue, event));
    pk_queue_note_work(queue, NULL);
    return PK_OK;
}

static pk_status refuse_while_recording(const pk_queue *queue) {
    PK_TRY(pk_queue_ready(queue));
    return queue->recording ? refuse_unless_running(queue, "following other work") : PK_OK;
}

pk_status pk_queue_wait_event(pk_queue *queue, pk_event *event) {
    PK_TRY(pk_report(__func__, refuse_while_recording(queue)));
    PK_TRY(pk_report(__func__, ready(event)));
    PK_TRY(pk_report(__func__, pk_queue_after(queue, event)));
    return event->is_faultless ? PK_OK : pk_report(__func__, pk_queue_watch_all(queue, &event->watches));
}

/* Both are being captured, so this becomes an edge of the graph. */
static pk_status follow_within_capture(pk_queue *queue, pk_queue *other) {
    uint64_t capture;
    PK_TRY(pk_queue_capture_number(queue, &capture));
    if (!capture || queue->device != other->device)
        return pk_fail(PK_ERROR_CAPTURE,
                       "the other queue is being captured into a graph, which this one is not part of");
    pk_event *event;
    PK_TRY(record_in(&event, other->device, other->stream, false));
    const pk_status status = stream_after(queue, event);
    pk_event_release(event);
    return status;
}

pk_status pk_queue_after_queue(pk_queue *queue, pk_queue *other) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_queue_ready(other));
    if (queue == other)
        return PK_OK;
    PK_TRY(refuse_while_recording(queue));
    PK_TRY(pk_queue_watch_like(queue, other)); /* first, so that the mark covers all that is watched */
    pk_event *mark = NULL;
    pk_status status = pk_queue_mark(other, true, &mark);
    if (status == PK_ERROR_CAPTURE)
        return follow_within_capture(queue, other);
    if (status == PK_OK)
        status = pk_queue_after(queue, mark);
    pk_event_release(mark);
    return status;
}

pk_status pk_queue_follow(pk_queue *queue, pk_queue *other) {
    return pk_report(__func__, pk_queue_after_queue(queue, other));
}

static bool takes_no_event(const pk_queue *queue) {
    uint64_t capture;
    return pk_queue_capture_number(queue, &capture) == PK_ERROR_CAPTURE || capture;
}

/* The queue's lock is held, and it is open. */
static pk_status renew_mark(pk_queue *queue, bool covers_callers) {
    const int64_t submitted = queue->submitted;
    const bool is_known = !covers_callers || !queue->is_exposed;
    if (is_known && queue->mark && queue->mark_covers == submitted)
        return PK_OK;
    pk_event *fresh = NULL;
    if (!is_known || queue->finished != submitted) {
        if (takes_no_event(queue))
            return PK_ERROR_CAPTURE;
        /* A mark that cannot be made must not let memory go early, so the host waits instead. */
        if (record_in(&fresh, queue->device, queue->stream_for_marks, false) != PK_OK)
            PK_TRY(takes_no_event(queue) ? PK_ERROR_CAPTURE : pk_device_wait(queue->device, queue->stream_for_marks));
        if (takes_no_event(queue)) { /* another thread has begun a capture meanwhile */
            pk_event_release(fresh);
            return PK_ERROR_CAPTURE;
        }
    }
    pk_event_release(queue->mark);
    queue->mark = fresh;
    queue->mark_covers = submitted;
    return PK_OK;
}

pk_status pk_queue_mark(pk_queue *queue, bool covers_callers, pk_event **event) {
    pthread_mutex_lock(&queue->lock);
    const pk_status status = queue->is_closed || queue->device->is_lost ? PK_OK : renew_mark(queue, covers_callers);
    *event = status == PK_OK ? pk_event_retain(queue->mark) : NULL;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

void pk_queue_mark_end(pk_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    if ((queue->references > 1 || queue->may_note_faults) && !queue->device->is_lost) /* or else nothing will ask */
        renew_mark(queue, true);
    queue->is_closed = true;
    pthread_mutex_unlock(&queue->lock);
}

bool pk_mark_is_done(pk_event *event) {
    bool done = event->is_known_done;
    if (done || event->device->is_lost)
        return true;
    if (is_done(event, &done) != PK_OK)
        return pk_mark_wait(event);
    if (done)
        event->is_known_done = true;
    return done;
}

bool pk_mark_wait(pk_event *event) {
    return event->device->is_lost || wait_for(event) == PK_OK || event->device->is_lost;
}
