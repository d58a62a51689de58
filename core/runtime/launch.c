/* Packs a call's arguments as its variant wants them, and hands the range to the backend in pieces that fit. */
#include "core/runtime/launch.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/runtime/index_set.h"
#include "core/runtime/profile.h"
#include "core/runtime/script.h"
#include "core/runtime/staging.h"

enum { WORDS_ON_STACK = 512, SPILLED_AT_ONCE = 64 /* as in kernels/spill.pk */ };

typedef struct launch {
    pk_queue *queue;
    const pk_call *call;
    pk_fit fit;
    pk_route route;
    pk_step step;
    pk_buffer *used[PK_MAX_KERNEL_BUFFERS];
    uint64_t *words, few_words[WORDS_ON_STACK];
    void *buffers[PK_MAX_KERNEL_BUFFERS];
} launch;

static int shift_for(int64_t size) {
    return size < 2 ? 0 : 63 - __builtin_clzll((uint64_t)size - 1);
}

static uint64_t reciprocal_of(int64_t size, int bits) {
    __extension__ typedef unsigned __int128 wide;
    return size < 2 ? 0 : (uint64_t)((((wide)1 << (bits + shift_for(size))) - 1) / (wide)size + 1);
}

static uint64_t array_word(const pk_layout *layout, pk_slot slot) {
    if (slot.kind == PK_SLOT_OFFSET)
        return (uint64_t)layout->offset;
    const pk_axis *axis = &layout->axes[slot.part];
    switch (slot.kind) {
    case PK_SLOT_SIZE: return (uint64_t)axis->size;
    case PK_SLOT_STRIDE: return (uint64_t)axis->stride;
    case PK_SLOT_HAS_LIST: return axis->list != NULL;
    case PK_SLOT_SHIFT: return (uint64_t)shift_for(axis->size);
    default: return reciprocal_of(axis->size, slot.kind == PK_SLOT_RECIPROCAL ? 32 : 64);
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
    } else if (slot.kind == PK_SLOT_TICKET) {
        *word = 1;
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

static void add_buffer(launch *l, pk_buffer *buffer, int64_t offset) {
    l->used[l->step.used_count++] = buffer;
    l->buffers[l->step.dispatch.buffer_count++] = offset ? (char *)buffer->memory + offset : buffer->memory;
}

static pk_status pack_buffer(launch *l, pk_slot slot) {
    if (slot.kind == PK_SLOT_FAULT)
        return pk_fault_record_of(l->queue, &l->step.fault_record, &l->buffers[l->step.dispatch.buffer_count++]);
    const pk_argument *argument = &l->call->arguments->items[slot.argument];
    const pk_array *array = argument->value.array;
    const pk_list *list = slot.kind == PK_SLOT_LIST ? pk_list_of(&array->layout.axes[slot.part]) : NULL;
    if (!list) { /* the data also stands in for an optional list that is not there */
        add_buffer(l, array->buffer, pk_queue_traits(l->queue)->has_addresses ? pk_byte_offset(array) : 0);
    } else if (list->buffer) {
        add_buffer(l, list->buffer, 0);
    } else {
        pk_array entries;
        PK_TRY(pk_list_resolve(l->queue, list, argument->is_written && l->call->recipe, &entries));
        add_buffer(l, entries.buffer, 0);
    }
    return PK_OK;
}

static pk_status spill(launch *l, int count) {
    pk_array to;
    PK_TRY(pk_array_scratch(&to, l->queue, PK_U64, &(pk_shape){1, {pk_round_up(count, SPILLED_AT_ONCE)}}));
    add_buffer(l, to.buffer, 0);
    to.layout.axes[0].size = SPILLED_AT_ONCE;
    for (; to.layout.offset < count; to.layout.offset += SPILLED_AT_ONCE) {
        uint64_t words[SPILLED_AT_ONCE] = {0};
        memcpy(words, l->words + to.layout.offset,
               sizeof words[0] * (size_t)pk_min(count - to.layout.offset, SPILLED_AT_ONCE));
        pk_arguments arguments;
        arguments.count = 0;
        pk_pass_array(&arguments, "to", &to, true);
        pk_pass_number(&arguments, "words", pk_struct_value(words, sizeof words));
        const pk_recipe recipe = {.sources = {&pk_source_spill}};
        PK_TRY(pk_call_run(
            l->queue,
            &(pk_call){.kernel = "spill", .recipe = &recipe, .arguments = &arguments, .rank = 1, .range = {1}}));
    }
    return PK_OK;
}

static pk_status pack(launch *l) {
    const pk_generated *generated = &l->fit.variant->generated;
    const int passed = generated->spills ? PK_LAUNCH_WORDS : generated->word_count;
    l->step = (pk_step){
        .used = l->used,
        .variant = l->fit.variant,
        .name = l->call->operation ? l->call->operation : l->call->kernel,
        .rank = l->call->rank,
        .arguments = l->call->arguments,
        .dispatch = {.buffers = l->buffers, .words = l->words, .word_bytes = sizeof l->words[0] * (size_t)passed}};
    for (int i = 0; i < generated->word_count; i++) {
        PK_TRY(pack_word(l, generated->words[i], &l->words[i]));
        if (generated->words[i].kind == PK_SLOT_TICKET && i < passed)
            l->step.ticket_word = i;
    }
    for (int i = 0; i < generated->buffer_count; i++)
        PK_TRY(pack_buffer(l, generated->buffers[i]));
    return generated->spills ? spill(l, generated->word_count) : PK_OK;
}

/* Walks the hardware's axes from the slowest, in steps of as many groups as one launch can have. */
static pk_status dispatch_pieces(launch *l, int axis) {
    if (axis < 0)
        return pk_step_submit(l->queue, &l->route, &l->step);
    const pk_traits *traits = pk_queue_traits(l->queue);
    const int dimension = l->call->rank - 1 - axis;
    const int64_t size = dimension < 0 ? 1 : l->fit.group[dimension],
                  count = dimension < 0 ? 1 : l->fit.group_count[dimension];
    const int64_t step = pk_min(traits->max_groups[axis], traits->max_items / size);
    for (int64_t first = 0; first < count; first += step) {
        l->words[axis] = (uint64_t)first;
        l->step.dispatch.groups[axis] = (uint32_t)pk_min(step, count - first);
        l->step.dispatch.group_size[axis] = l->fit.variant->generated.has_item_loops ? 1 : (uint32_t)size;
        PK_TRY(dispatch_pieces(l, axis - 1));
    }
    return PK_OK;
}

static pk_status run_fitted(launch *l) {
    const pk_fit *fit = &l->fit;
    const int word_count = fit->variant->generated.word_count;
    l->words = word_count <= WORDS_ON_STACK ? l->few_words
                                            : pk_host_scratch(l->queue, sizeof l->words[0] * (size_t)word_count);
    if (!l->words)
        return PK_ERROR_HOST_MEMORY;
    PK_TRY(pk_route_find(l->queue, &l->route));
    PK_TRY(pack(l));
    pk_log(&l->queue->log,
           "%s: groups of %" PRId64 " x %" PRId64 " x %" PRId64 " (%s), %" PRId64 " x %" PRId64 " x %" PRId64
           " of them",
           l->call->kernel, fit->group[0], fit->group[1], fit->group[2], fit->reason, fit->group_count[0],
           fit->group_count[1], fit->group_count[2]);
    if (!l->queue->profile || !pk_route_runs(&l->route))
        return dispatch_pieces(l, 2);
    pk_profile_start(l->queue);
    const pk_status status = dispatch_pieces(l, 2);
    pk_profile_launch(l->queue, l->call, fit, l->step.dispatch.compile_seconds);
    return status;
}

pk_status pk_call_run(pk_queue *queue, const pk_call *given) {
    if (pk_call_has_host_arrays(given))
        return pk_call_run_staged(queue, given);
    pk_call call = *given;
    call.is_general = pk_is_general(queue);
    launch l;
    l.queue = queue;
    l.call = &call;
    pk_status status = queue->script ? pk_script_fit(&l.fit, queue, &call) : pk_call_fit(&l.fit, queue, &call);
    if (status == PK_OK)
        status = run_fitted(&l);
    pk_variant_release(queue->device, l.fit.variant);
    return status;
}

pk_status pk_call_time(pk_queue *queue, const pk_call *call, int runs, double *seconds) {
    pk_device *device = queue->device;
    const pk_backend *backend = device->backend;
    void *start, *end;
    PK_TRY(pk_device_note(device, backend->event_record(device->context, queue->stream, true, &start)));
    pk_status status = PK_OK;
    for (int run = 0; run < runs && status == PK_OK; run++)
        status = pk_call_run(queue, call);
    if (status == PK_OK)
        status = backend->event_record(device->context, queue->stream, true, &end);
    if (status == PK_OK) {
        status = pk_queue_await(queue);
        if (status == PK_OK)
            status = pk_device_wait_event(device, end);
        if (status == PK_OK)
            status = backend->event_elapsed(device->context, start, end, seconds);
        backend->event_destroy(device->context, end);
    }
    backend->event_destroy(device->context, start);
    return pk_device_note(device, status);
}
