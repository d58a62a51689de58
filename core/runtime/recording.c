#include "core/runtime/recording.h"

#include <stdlib.h>

#include "core/runtime/profile.h"
#include "core/runtime/retire.h"

typedef struct owned_graph {
    const pk_device *device;
    void *graph;
} owned_graph;

static pk_status begin(pk_queue *queue) {
    PK_TRY(pk_queue_ready(queue));
    if (queue->recording)
        return pk_fail(PK_ERROR_ARGUMENT, "the queue is recording already");
    pk_recording *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    made->device = pk_device_retain(queue->device);
    made->modes = pk_queue_modes(queue);
    queue->recording = made;
    return PK_OK;
}

pk_status pk_recording_begin(pk_queue *queue) {
    return pk_report(__func__, begin(queue));
}

void pk_recording_end_call(pk_recording *recording, pk_status status) {
    pk_text *stored = &recording->steps.stored;
    if (status != PK_OK) {
        stored->length = recording->accepted;
        stored->failed = false;
    }
    recording->accepted = stored->length;
}

static pk_status capture_steps(const pk_recording *recording, void **graph) {
    const pk_device *device = recording->device;
    const pk_backend *backend = device->backend;
    void *stream;
    PK_TRY(backend->stream_create(device->context, &stream));
    pk_status status = backend->graph_begin(device->context, stream);
    if (status == PK_OK) {
        const pk_status issued = pk_steps_issue(device, stream, &recording->steps);
        status = backend->graph_end(device->context, stream, graph);
        if (status == PK_OK && issued != PK_OK) {
            backend->graph_destroy(device->context, *graph);
            status = issued;
        }
    }
    backend->stream_destroy(device->context, stream);
    return status;
}

static void destroy_graph(void *data) {
    owned_graph *owned = data;
    owned->device->backend->graph_destroy(owned->device->context, owned->graph);
    free(owned);
}

/* The graph becomes the callback of a buffer with no memory, so that it outlasts the replays that are queued. */
static pk_status make_graph(pk_recording *recording, pk_queue *queue) {
    pk_buffer *keeper;
    PK_TRY(pk_buffer_borrow(&keeper, queue));
    owned_graph *owned = calloc(1, sizeof *owned);
    pk_status status = owned ? capture_steps(recording, &owned->graph) : pk_out_of_memory();
    if (status == PK_OK) {
        owned->device = recording->device;
        keeper->release = destroy_graph;
        keeper->release_data = owned;
        status = pk_holding_add_buffer(&recording->holding, keeper);
        recording->graph = status == PK_OK ? owned->graph : NULL;
    } else {
        free(owned);
    }
    pk_buffer_release(keeper);
    return pk_device_note(recording->device, status);
}

static pk_status end(pk_recording **recording, pk_queue *queue) {
    if (recording)
        *recording = NULL;
    if (!queue || !queue->recording)
        return pk_fail(PK_ERROR_ARGUMENT, queue ? "the queue is not recording" : "the queue is NULL");
    pk_recording *made = queue->recording;
    queue->recording = NULL;
    const pk_status status =
        recording ? pk_queue_ready(queue) : pk_fail(PK_ERROR_ARGUMENT, "the place for the recording is NULL");
    if (status != PK_OK) {
        pk_recording_release(made);
        return status;
    }
    /* Without a graph, the steps give the same results. */
    const bool wants_graph = queue->device->backend->graph_begin && !made->modes.is_checked && made->accepted > 0;
    if (wants_graph && make_graph(made, queue) != PK_OK)
        pk_log(&queue->log, "recording: no graph was made: %s", pk_last_error());
    pk_log(&queue->log, "recording: it replays %s", made->graph ? "as a graph" : "launch by launch");
    *recording = made;
    return PK_OK;
}

pk_status pk_recording_end(pk_recording **recording, pk_queue *queue) {
    return pk_report(__func__, end(recording, queue));
}

pk_status pk_check_steps_fit(const pk_queue *queue, const char *what, const pk_device *device, pk_modes modes) {
    PK_TRY(pk_check_same_device(what, device, queue->device));
    if (modes.is_checked != queue->is_checked)
        return pk_fail(PK_ERROR_ARGUMENT, "%s was %smade in checked mode, but the queue %s", what,
                       modes.is_checked ? "" : "not ", modes.is_checked ? "does not check" : "checks");
    if (modes.is_reproducible != queue->is_reproducible)
        return pk_fail(PK_ERROR_ARGUMENT, "%s was %smade in reproducible mode, unlike the queue", what,
                       modes.is_reproducible ? "" : "not ");
    return PK_OK;
}

static pk_status launch_graph(pk_queue *queue, const pk_recording *recording) {
    const pk_text *buffers = &recording->holding.buffers;
    for (size_t i = 0; i < pk_text_pointer_count(buffers); i++)
        PK_TRY(pk_buffer_use(pk_text_pointer(buffers, i), queue));
    const pk_text *records = &recording->holding.fault_records;
    for (size_t i = 0; i < pk_text_pointer_count(records); i++)
        PK_TRY(pk_queue_watch(queue, pk_text_pointer(records, i), false, NULL));
    pk_device *device = queue->device;
    const pk_status status = device->backend->graph_launch(device->context, queue->stream, recording->graph);
    pk_queue_note_work(queue, "a recording");
    return pk_device_note(device, status);
}

static pk_status replay(pk_queue *queue, const pk_recording *recording) {
    PK_TRY(pk_queue_ready(queue));
    if (!recording)
        return pk_fail(PK_ERROR_ARGUMENT, "the recording is NULL");
    PK_TRY(pk_check_steps_fit(queue, "the recording", recording->device, recording->modes));
    pk_route route;
    PK_TRY(pk_route_find(queue, &route));
    if (!pk_route_runs(&route))
        return pk_steps_submit(queue, &route, &recording->steps);
    pk_profile_start(queue);
    const pk_status status =
        recording->graph ? launch_graph(queue, recording) : pk_steps_submit(queue, &route, &recording->steps);
    pk_profile_transfer(queue, "the recorded work", 0);
    return status;
}

pk_status pk_recording_replay(pk_queue *queue, pk_recording *recording) {
    return pk_queue_finish(queue, __func__, replay(queue, recording));
}

pk_recording *pk_recording_retain(pk_recording *recording) {
    if (recording)
        recording->references++;
    return recording;
}

void pk_recording_release(pk_recording *recording) {
    if (!recording || pk_is_forked_child() || --recording->references > 0)
        return;
    pk_holding_free(&recording->holding, recording->device);
    pk_text_free(&recording->steps.stored);
    pk_device_release(recording->device);
    free(recording);
}
