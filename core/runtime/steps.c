#include "core/runtime/steps.h"

#include <stdio.h>
#include <string.h>

#include "core/runtime/patches.h"
#include "core/runtime/recording.h"
#include "core/runtime/retire.h"
#include "core/runtime/script.h"

enum { NAME_BYTES = 96 };

/* Followed by the step's three lists: the buffers used, their memory, and the words. */
typedef struct stored_step {
    pk_step step;
    char name[NAME_BYTES];
} stored_step;

static void copy_name(char *to, const char *name) {
    const size_t length = strnlen(name, NAME_BYTES - 1);
    memcpy(to, name, length);
    to[length] = '\0';
}

bool pk_steps_add(pk_steps *steps, const pk_step *step, pk_step_places *places) {
    const size_t start = steps->stored.length;
    places->to_offset = start + offsetof(stored_step, step.to_offset);
    places->from_offset = start + offsetof(stored_step, step.from_offset);
    places->used = start + sizeof(stored_step);
    places->buffers = places->used + sizeof(pk_buffer *) * (size_t)step->used_count;
    places->words = places->buffers + sizeof(void *) * (size_t)step->dispatch.buffer_count;
    stored_step stored = {.step = *step};
    stored.step.arguments = NULL;
    if (!pk_step_is_copy(step))
        copy_name(stored.name, step->name);
    pk_text_add(&steps->stored, &stored, sizeof stored);
    pk_text_add(&steps->stored, step->used, sizeof(pk_buffer *) * (size_t)step->used_count);
    if (!pk_step_is_copy(step)) {
        pk_text_add(&steps->stored, step->dispatch.buffers, sizeof(void *) * (size_t)step->dispatch.buffer_count);
        pk_text_add(&steps->stored, step->dispatch.words, step->dispatch.word_bytes);
    }
    return !steps->stored.failed;
}

/* Gives the step at `*at`, and moves on to the next. */
static pk_step fetch(const pk_steps *steps, size_t *at) {
    stored_step *stored = (stored_step *)(steps->stored.data + *at);
    pk_step step = stored->step;
    step.name = stored->name;
    step.used = (pk_buffer **)(stored + 1);
    step.dispatch.buffers = (void **)(step.used + step.used_count);
    step.dispatch.words = step.dispatch.buffers + step.dispatch.buffer_count;
    *at = (size_t)((char *)step.dispatch.words - steps->stored.data) + step.dispatch.word_bytes;
    return step;
}

static pk_status issue(const pk_device *device, void *stream, pk_step *step) {
    const pk_backend *backend = device->backend;
    if (step->variant)
        return backend->launch(device->context, stream, step->variant->binary->kernel, &step->dispatch);
    if (step->is_gemm)
        return backend->gemm(device->context, stream, step->dispatch.words, step->dispatch.buffers);
    const pk_buffer *to = step->used[0], *from = step->used[1];
    const size_t to_offset = (size_t)step->to_offset, from_offset = (size_t)step->from_offset,
                 bytes = (size_t)step->bytes;
    if (from->is_host)
        return backend->write(device->context, stream, to->memory, to_offset, (char *)from->memory + from_offset,
                              bytes);
    if (to->is_host)
        return backend->read(device->context, stream, from->memory, from_offset, (char *)to->memory + to_offset, bytes);
    return backend->copy(device->context, stream, to->memory, to_offset, from->memory, from_offset, bytes);
}

pk_status pk_steps_issue(const pk_device *device, void *stream, const pk_steps *steps) {
    for (size_t at = 0; at < steps->stored.length;) {
        pk_step step = fetch(steps, &at);
        PK_TRY(issue(device, stream, &step));
    }
    return PK_OK;
}

pk_status pk_route_find(pk_queue *queue, pk_route *route) {
    if (queue->script && queue->script->steps) {
        *route = (pk_route){.steps = queue->script->steps};
        return PK_OK;
    }
    route->steps = queue->recording ? &queue->recording->steps : NULL;
    PK_TRY(pk_queue_holding(queue, &route->holding));
    return route->holding && !route->steps && queue->is_checked ? pk_queue_may_wait(queue, "checked mode") : PK_OK;
}

void pk_queue_note_work(pk_queue *queue, const char *name) {
    queue->submitted++;
    if (name) {
        copy_name(queue->last_launch, name);
        queue->launch_count++;
    }
}

static pk_status hold(pk_holding *holding, const pk_step *step) {
    for (int i = 0; i < step->used_count; i++)
        PK_TRY(pk_holding_add_buffer(holding, step->used[i]));
    if (step->fault_record)
        PK_TRY(pk_holding_add_fault_record(holding, step->fault_record));
    return step->variant ? pk_holding_add_variant(holding, step->variant) : PK_OK;
}

pk_status pk_step_submit(pk_queue *queue, const pk_route *route, pk_step *step) {
    if (queue->draft)
        pk_draft_add_step(queue->draft, step);
    if (route->holding)
        PK_TRY(hold(route->holding, step));
    if (step->fault_record)
        PK_TRY(pk_fault_record_add_kernel(step->fault_record, step->variant, step->name, step->rank));
    if (route->steps)
        return pk_steps_add(route->steps, step, &(pk_step_places){0}) ? PK_OK : pk_out_of_memory();
    for (int i = 0; i < step->used_count; i++)
        PK_TRY(pk_buffer_use(step->used[i], queue));
    if (step->fault_record)
        PK_TRY(pk_queue_watch(queue, step->fault_record, route->holding != NULL,
                              step->ticket_word ? (uint64_t *)step->dispatch.words + step->ticket_word : NULL));
    const pk_status status = issue(queue->device, queue->stream, step);
    if (!route->holding)
        pk_queue_note_work(queue, pk_step_is_copy(step) ? NULL : step->name);
    return pk_device_note(queue->device, status);
}

pk_status pk_steps_submit(pk_queue *queue, const pk_route *route, const pk_steps *steps) {
    for (size_t at = 0; at < steps->stored.length;) {
        pk_step step = fetch(steps, &at);
        PK_TRY(pk_step_submit(queue, route, &step));
    }
    return PK_OK;
}
