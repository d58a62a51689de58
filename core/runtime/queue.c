#include "core/runtime/queue.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/value.h"
#include "core/runtime/checking.h"
#include "core/runtime/memory.h"
#include "core/runtime/profile.h"

typedef struct pk_host_scratch {
    struct pk_host_scratch *next;
    _Alignas(16) char bytes[];
} host_scratch;

pk_status pk_queue_open(pk_queue **queue, pk_device *device) {
    PK_TRY(pk_device_open(device));
    pk_queue *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->handles, 1);
    atomic_init(&made->references, 1);
    made->device = device;
    const pk_status status = pk_device_note(device, device->backend->stream_create(device->context, &made->stream));
    if (status == PK_OK)
        *queue = made;
    else
        free(made);
    return status;
}

static pk_status start_tools(pk_queue *queue, const pk_queue_params *params) {
    if (params->check < -1 || params->check > 1)
        return pk_fail(PK_ERROR_ARGUMENT, "check is %" PRId64 ", but must be -1, 0 or 1", params->check);
    const char *check = pk_environment("POLYKERN_CHECK");
    if (params->check ? params->check > 0 : check && strcmp(check, "0") != 0)
        PK_TRY(pk_checking_open(queue));
    const char *profile = params->profile && params->profile[0] ? params->profile : pk_environment("POLYKERN_PROFILE");
    if (profile && strcmp(profile, "0") != 0)
        PK_TRY(pk_profile_open(queue, strcmp(profile, "1") == 0 ? NULL : profile));
    return PK_OK;
}

static pk_status create(pk_queue **queue, const pk_queue_params *given) {
    if (!queue)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the queue is NULL");
    *queue = NULL;
    pk_queue_params params;
    PK_TRY(pk_params_read(&params, sizeof params, given));
    pk_device *device;
    PK_TRY(pk_device_select(params.backend, &device));
    pk_queue *made;
    PK_TRY(pk_queue_open(&made, device));
    const pk_status status = start_tools(made, &params);
    if (status == PK_OK)
        *queue = made;
    else
        pk_queue_release(made);
    return status;
}

pk_status pk_queue_create(pk_queue **queue, const pk_queue_params *params) {
    return pk_report(__func__, create(queue, params));
}

pk_queue *pk_queue_retain(pk_queue *queue) {
    if (queue)
        queue->handles++;
    return queue;
}

void pk_queue_release(pk_queue *queue) {
    if (!queue || pk_is_forked_child() || --queue->handles > 0)
        return;
    pk_profile_close(queue);
    pk_checking_close(queue);
    pk_queue_drop(queue);
}

void pk_queue_drop(pk_queue *queue) {
    if (--queue->references > 0)
        return;
    pk_pool_trim(queue->device, queue);
    queue->device->backend->stream_destroy(queue->device->context, queue->stream);
    pk_text_free(&queue->key);
    free(queue);
}

pk_status pk_queue_ready(const pk_queue *queue) {
    return queue ? pk_device_usable(queue->device) : pk_fail(PK_ERROR_ARGUMENT, "the queue is NULL");
}

void *pk_host_scratch(pk_queue *queue, size_t bytes) {
    host_scratch *made = malloc(sizeof *made + bytes);
    if (!made) {
        pk_set_error("out of host memory");
        return NULL;
    }
    made->next = queue->host_scratch;
    queue->host_scratch = made;
    return made->bytes;
}

pk_status pk_queue_finish(pk_queue *queue, const char *function, pk_status status) {
    if (queue && queue->profile && !pk_is_forked_child())
        pk_profile_end_operation(queue, function);
    while (queue && queue->scratch) {
        pk_buffer *buffer = queue->scratch;
        queue->scratch = buffer->next;
        pk_buffer_release(buffer);
    }
    while (queue && queue->host_scratch) {
        host_scratch *block = queue->host_scratch;
        queue->host_scratch = block->next;
        free(block);
    }
    return pk_report(function, status);
}

pk_status pk_queue_waited(pk_queue *queue, pk_status status) {
    if (status != PK_OK && queue->launch_count == 1)
        pk_set_error("%s; the kernel was '%s'", pk_last_error(), queue->last_launch);
    else if (status != PK_OK && queue->launch_count > 1)
        pk_set_error("%s; the kernel was '%s' or one of the %" PRId64 " before it", pk_last_error(), queue->last_launch,
                     queue->launch_count - 1);
    queue->launch_count = 0;
    return pk_device_note(queue->device, status == PK_OK && queue->checking ? pk_checking_report(queue) : status);
}

pk_status pk_queue_wait(pk_queue *queue) {
    pk_status status = pk_queue_ready(queue);
    if (status == PK_OK)
        status = pk_queue_waited(queue, queue->device->backend->stream_wait(queue->device->context, queue->stream));
    return pk_queue_finish(queue, __func__, status);
}

pk_status pk_queue_device(const pk_queue *queue, pk_device_info *info) {
    return pk_report(__func__, queue ? pk_device_describe(queue->device, info) : pk_queue_ready(queue));
}
