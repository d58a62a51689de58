/* Packs a call's arguments as its variant wants them, and hands the range to the backend in pieces that fit. */
#include "core/runtime/launch.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/runtime/checking.h"
#include "core/runtime/fit.h"
#include "core/runtime/profile.h"

enum { WORDS_ON_STACK = 512 };

typedef struct launch {
    pk_queue *queue;
    const pk_call *call;
    pk_fit fit;
    uint64_t *words, few_words[WORDS_ON_STACK];
    void *buffers[PK_MAX_KERNEL_BUFFERS];
} launch;

static int shift_for(int64_t size) {
    return size < 2 ? 0 : 63 - __builtin_clzll((uint64_t)size - 1);
}

static uint64_t array_word(const pk_layout *layout, pk_slot slot) {
    if (slot.kind == PK_SLOT_OFFSET)
        return (uint64_t)layout->offset;
    const pk_axis *axis = &layout->axes[slot.part];
    switch (slot.kind) {
    case PK_SLOT_SIZE: return (uint64_t)axis->size;
    case PK_SLOT_STRIDE: return (uint64_t)axis->stride;
    case PK_SLOT_SHIFT: return (uint64_t)shift_for(axis->size);
    default: return axis->size < 2 ? 0 : (uint64_t)pk_divide_up(INT64_C(1) << (32 + shift_for(axis->size)), axis->size);
    }
}

static pk_status pack_word(const launch *l, pk_slot slot, uint64_t *word) {
    const pk_argument *argument = &l->call->arguments->items[slot.argument];
    if (slot.kind == PK_SLOT_FIRST_GROUP || slot.kind == PK_SLOT_ZERO) {
        *word = 0;
    } else if (slot.kind == PK_SLOT_RANGE || slot.kind == PK_SLOT_GROUP_COUNT) {
        *word = (uint64_t)(slot.kind == PK_SLOT_RANGE ? l->call->range : l->fit.group_count)[slot.part];
    } else if (slot.kind == PK_SLOT_VARIANT) {
        *word = (uint64_t)l->fit.variant->number;
    } else if (slot.kind == PK_SLOT_MEMBER) {
        *word = 0;
        memcpy(word, pk_struct_bytes(argument->value) + slot.part, pk_dtype_size(slot.type));
    } else if (slot.kind == PK_SLOT_NUMBER) {
        uint64_t parts[2];
        PK_TRY(pk_number_check(argument->name, argument->value, slot.type));
        pk_number_encode(argument->value, slot.type, parts);
        *word = parts[slot.part];
    } else {
        *word = array_word(&argument->value.array->layout, slot);
    }
    return PK_OK;
}

static pk_status pack(launch *l) {
    const pk_generated *generated = &l->fit.variant->generated;
    for (int i = 0; i < generated->word_count; i++)
        PK_TRY(pack_word(l, generated->words[i], &l->words[i]));
    for (int i = 0; i < generated->buffer_count; i++) {
        const pk_slot slot = generated->buffers[i];
        if (slot.kind == PK_SLOT_FAULT) {
            PK_TRY(pk_checking_watch(l->queue, l->fit.variant, l->call, &l->buffers[i]));
            continue;
        }
        const pk_array *array = l->call->arguments->items[slot.argument].value.array;
        pk_buffer *buffer =
            slot.kind == PK_SLOT_DATA ? array->buffer : pk_list_of(&array->layout.axes[slot.part])->buffer;
        PK_TRY(pk_buffer_use(buffer, l->queue));
        l->buffers[i] = buffer->memory;
        if (slot.kind == PK_SLOT_DATA && pk_queue_traits(l->queue)->has_addresses)
            l->buffers[i] = (char *)buffer->memory + array->layout.offset * pk_element_bytes(array->layout.type);
    }
    if (!generated->spills)
        return PK_OK;
    pk_buffer *spill;
    const int64_t bytes = generated->word_count * (int64_t)sizeof(uint64_t);
    PK_TRY(pk_buffer_scratch(&spill, l->queue, bytes));
    l->buffers[generated->buffer_count] = spill->memory;
    /* This waits, but is no wait of the caller's, so checked mode has nothing to report yet. */
    pk_device *device = l->queue->device;
    return pk_device_note(
        device, device->backend->write(device->context, l->queue->stream, spill->memory, 0, l->words, (size_t)bytes));
}

/* Walks the hardware's axes from the slowest, in steps of as many groups as one launch can have. */
static pk_status dispatch_pieces(launch *l, pk_dispatch *dispatch, int axis) {
    pk_device *device = l->queue->device;
    if (axis < 0)
        return pk_device_note(device, device->backend->launch(device->context, l->queue->stream,
                                                              l->fit.variant->binary->kernel, dispatch));
    const pk_traits *traits = &device->description.traits;
    const int dimension = l->call->rank - 1 - axis;
    const int64_t size = dimension < 0 ? 1 : l->fit.group[dimension],
                  count = dimension < 0 ? 1 : l->fit.group_count[dimension];
    const int64_t step = pk_min(traits->max_groups[axis], traits->max_items / size);
    for (int64_t first = 0; first < count; first += step) {
        l->words[axis] = (uint64_t)first;
        dispatch->groups[axis] = (uint32_t)pk_min(step, count - first);
        dispatch->group_size[axis] = l->fit.variant->generated.has_item_loops ? 1 : (uint32_t)size;
        PK_TRY(dispatch_pieces(l, dispatch, axis - 1));
    }
    return PK_OK;
}

static void note_launch(const launch *l) {
    pk_queue *queue = l->queue;
    const char *name = l->call->operation ? l->call->operation : l->call->kernel;
    const size_t length = strnlen(name, sizeof queue->last_launch - 1);
    memcpy(queue->last_launch, name, length);
    queue->last_launch[length] = '\0';
    queue->launch_count++;
    const pk_fit *fit = &l->fit;
    pk_log("%s: groups of %" PRId64 " x %" PRId64 " x %" PRId64 " (%s), %" PRId64 " x %" PRId64 " x %" PRId64
           " of them",
           l->call->kernel, fit->group[0], fit->group[1], fit->group[2], fit->reason, fit->group_count[0],
           fit->group_count[1], fit->group_count[2]);
}

static pk_status run_fitted(launch *l) {
    const pk_generated *generated = &l->fit.variant->generated;
    l->words = generated->word_count <= WORDS_ON_STACK
                   ? l->few_words
                   : pk_host_scratch(l->queue, sizeof l->words[0] * (size_t)generated->word_count);
    if (!l->words)
        return PK_ERROR_HOST_MEMORY;
    PK_TRY(pack(l));
    note_launch(l);
    pk_dispatch dispatch = {
        .buffer_count = generated->buffer_count + generated->spills,
        .buffers = l->buffers,
        .words = l->words,
        .word_bytes = sizeof l->words[0] * (size_t)(generated->spills ? PK_LAUNCH_WORDS : generated->word_count),
    };
    pk_profile_start(l->queue);
    const pk_status status = dispatch_pieces(l, &dispatch, 2);
    if (l->queue->profile)
        pk_profile_launch(l->queue, l->call, &l->fit, dispatch.compile_seconds);
    return status;
}

pk_status pk_call_run(pk_queue *queue, const pk_call *call) {
    launch l;
    l.queue = queue;
    l.call = call;
    pk_status status = pk_call_fit(&l.fit, queue, call);
    if (status == PK_OK)
        status = run_fitted(&l);
    pk_variant_release(queue->device, l.fit.variant);
    return status;
}

pk_status pk_call_time(pk_queue *queue, const pk_call *call, int runs, double *seconds) {
    pk_device *device = queue->device;
    const pk_backend *backend = device->backend;
    void *start, *end;
    PK_TRY(pk_device_note(device, backend->event_record(device->context, queue->stream, &start)));
    pk_status status = PK_OK;
    for (int run = 0; run < runs && status == PK_OK; run++)
        status = pk_call_run(queue, call);
    if (status == PK_OK)
        status = backend->event_record(device->context, queue->stream, &end);
    if (status == PK_OK) {
        status = backend->event_wait(device->context, end);
        if (status == PK_OK)
            status = backend->event_elapsed(device->context, start, end, seconds);
        backend->event_destroy(device->context, end);
    }
    backend->event_destroy(device->context, start);
    return pk_device_note(device, status);
}
