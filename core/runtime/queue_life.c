/* Making a queue, on a stream of our own or of the caller's, and closing it. */
#include <inttypes.h>
#include <polykern/native.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/value.h"
#include "core/runtime/event.h"
#include "core/runtime/faults.h"
#include "core/runtime/holding.h"
#include "core/runtime/memo.h"
#include "core/runtime/profile.h"
#include "core/runtime/recording.h"
#include "core/runtime/retire.h"

static pk_status make_queue(pk_queue **queue, pk_device *device, void *stream, void *stream_for_marks) {
    static _Atomic int64_t last_number;
    pk_queue *made = *queue = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->handles, 1);
    atomic_init(&made->references, 1);
    pthread_mutex_init(&made->lock, NULL);
    made->device = pk_device_retain(device);
    made->number = ++last_number;
    made->budget = &device->pool.shared;
    made->stream = stream;
    made->stream_for_marks = stream_for_marks;
    return PK_OK;
}

pk_status pk_queue_open(pk_queue **queue, pk_device *device) {
    void *stream;
    PK_TRY(pk_device_open(device));
    PK_TRY(pk_device_note(device, device->backend->stream_create(device->context, &stream)));
    const pk_status status = make_queue(queue, device, stream, stream);
    if (status != PK_OK)
        device->backend->stream_destroy(device->context, stream);
    return status;
}

/* 1 is on, -1 is off, and 0 leaves it to the environment. */
static pk_status read_switch(bool *is_on, const char *name, int64_t asked, const char *variable) {
    if (asked < -1 || asked > 1)
        return pk_fail(PK_ERROR_ARGUMENT, "%s is %" PRId64 ", but must be -1, 0 or 1", name, asked);
    const char *text = pk_environment(variable);
    *is_on = asked ? asked > 0 : text && strcmp(text, "0") != 0;
    return PK_OK;
}

static pk_status choose_reproducible(pk_queue *queue, int64_t asked) {
    PK_TRY(read_switch(&queue->is_reproducible, "reproducible", asked, "POLYKERN_REPRODUCIBLE"));
    const pk_traits *traits = pk_queue_traits(queue);
    if (queue->is_reproducible && traits->has_loose_f32)
        return pk_fail(PK_ERROR_UNSUPPORTED,
                       "reproducible mode needs f32 with subnormal numbers, infinities and rounding to nearest, which "
                       "%s lacks",
                       traits->name);
    return PK_OK;
}

static pk_status start_tools(pk_queue *queue, const pk_queue_params *params) {
    PK_TRY(read_switch(&queue->is_checked, "check", params->check, "POLYKERN_CHECK"));
    if (queue->is_checked)
        PK_TRY(pk_queue_may_wait(queue, "checked mode"));
    const char *profile = params->profile && params->profile[0] ? params->profile : pk_environment("POLYKERN_PROFILE");
    if (profile && strcmp(profile, "0") != 0) {
        PK_TRY(pk_queue_may_wait(queue, "starting the profiler"));
        PK_TRY(pk_profile_open(queue, strcmp(profile, "1") == 0 ? NULL : profile));
    }
    return PK_OK;
}

static pk_status choose_blas(pk_queue *queue, int64_t asked) {
    static const char *const words[] = {[PK_BLAS_OFF] = "off", [PK_BLAS_ON] = "on", [PK_BLAS_TF32] = "tf32"};
    if (asked < 0 || asked > PK_BLAS_TF32)
        return pk_fail(PK_ERROR_ARGUMENT, "blas is %" PRId64 ", but must be 0 or a pk_blas", asked);
    const char *word = asked ? words[asked] : pk_environment("POLYKERN_BLAS");
    for (queue->blas = PK_BLAS_OFF; queue->blas <= PK_BLAS_TF32; queue->blas++)
        if (pk_same_letters(word ? word : "on", words[queue->blas]))
            return PK_OK;
    return pk_fail(PK_ERROR_ARGUMENT, "POLYKERN_BLAS is '%s', but must be off, on or tf32", word);
}

static pk_status configure(pk_queue *queue, const pk_queue_params *params) {
    queue->log = (pk_logger){params->log, params->log_data};
    if (params->pool_limit < -1)
        return pk_fail(PK_ERROR_ARGUMENT, "pool_limit is %" PRId64 ", but must be -1 or more", params->pool_limit);
    if (params->pool_limit) {
        queue->own_budget.limit = params->pool_limit;
        queue->budget = &queue->own_budget;
    }
    PK_TRY(choose_blas(queue, params->blas));
    PK_TRY(choose_reproducible(queue, params->reproducible));
    PK_TRY(pk_disk_cache_open(&queue->disk, params->cache_dir, params->cache_limit));
    return start_tools(queue, params);
}

static pk_status read_params(pk_queue **queue, pk_queue_params *params, const pk_queue_params *given) {
    if (!queue)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the queue is NULL");
    *queue = NULL;
    return pk_params_read(params, sizeof *params, given);
}

static pk_status publish(pk_queue **queue, pk_queue *made, const pk_queue_params *params) {
    const pk_status status = configure(made, params);
    if (status != PK_OK) {
        pk_queue_release(made);
        return status;
    }
    made->release = params->release;
    made->release_data = params->release_data;
    *queue = made;
    return PK_OK;
}

static pk_status create(pk_queue **queue, const pk_queue_params *given) {
    pk_queue_params params;
    PK_TRY(read_params(queue, &params, given));
    pk_device *device;
    PK_TRY(pk_device_select(params.backend, &(pk_logger){params.log, params.log_data}, &device));
    pk_queue *made;
    PK_TRY(pk_queue_open(&made, device));
    return publish(queue, made, &params);
}

pk_status pk_queue_create(pk_queue **queue, const pk_queue_params *params) {
    return pk_report(__func__, create(queue, params));
}

static pk_status wrap(pk_queue **queue, const char *backend, void *stream, const pk_queue_params *given) {
    pk_queue_params params;
    PK_TRY(read_params(queue, &params, given));
    if (params.backend && params.backend[0])
        return pk_fail(PK_ERROR_ARGUMENT, "params.backend is set, but the stream decides the device");
    pk_device *device;
    pk_stream_home home;
    PK_TRY(pk_device_of_stream(backend, stream, &device, &home));
    pk_queue *made;
    const pk_status status = make_queue(&made, device, stream, home.for_marks);
    pk_device_release(device);
    PK_TRY(status);
    made->is_foreign = true;
    made->is_exposed = true;
    pk_log(&(pk_logger){params.log, params.log_data}, "chose %s (%s), where the stream is", made->device->selector,
           pk_queue_traits(made)->name);
    return publish(queue, made, &params);
}

pk_status pk_queue_wrap(pk_queue **queue, const char *backend, void *stream, const pk_queue_params *params) {
    return pk_report(__func__, wrap(queue, backend, stream, params));
}

pk_queue *pk_queue_retain(pk_queue *queue) {
    if (queue)
        queue->handles++;
    return queue;
}

void pk_queue_release(pk_queue *queue) {
    if (!queue || pk_is_forked_child() || --queue->handles > 0)
        return;
    pk_device *device = queue->device;
    pk_recording_release(queue->recording);
    queue->recording = NULL;
    pk_profile_close(queue);
    pk_queue_mark_end(queue);
    if (queue->may_note_faults && queue->mark) /* in a record that is about to go */
        pk_mark_wait(queue->mark);
    pk_captures_release(device, queue);
    pk_pool_trim(device, queue, NULL);
    pk_retired_drain(device, queue);
    if (!queue->is_foreign)
        device->backend->stream_destroy(device->context, queue->stream);
    if (queue->release)
        queue->release(queue->release_data);
    pk_memo_free(queue->memo, device);
    while (queue->paths.count > 0)
        free(pk_table_take_oldest(&queue->paths));
    pk_table_free(&queue->paths);
    pk_disk_cache_close(&queue->disk);
    pk_text_free(&queue->key);
    free(queue->room);
    pk_queue_drop(queue);
}

void pk_queue_drop(pk_queue *queue) {
    if (--queue->references > 0)
        return;
    pk_watches_free(&queue->watches); /* until now, a buffer could lead another queue to them */
    pk_fault_record_release(queue->fault_record);
    pk_event_release(queue->mark);
    pk_device_release(queue->device);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}
