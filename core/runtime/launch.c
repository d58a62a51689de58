/* Packs a call's arguments as its variant wants them, and hands the range to the backend in pieces that fit. */
#include "core/runtime/launch.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/runtime/cache.h"
#include "core/runtime/group_size.h"

enum { WORDS_ON_STACK = 512 };

typedef struct launch {
    pk_queue *queue;
    const pk_call *call;
    const pk_variant *variant;
    int64_t group[3], group_count[3]; /* for each dimension */
    uint64_t *words;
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
    if (slot.kind == PK_SLOT_FIRST_GROUP) {
        *word = 0;
    } else if (slot.kind == PK_SLOT_RANGE || slot.kind == PK_SLOT_GROUP_COUNT) {
        *word = (uint64_t)(slot.kind == PK_SLOT_RANGE ? l->call->range : l->group_count)[slot.part];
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
    const pk_generated *generated = &l->variant->generated;
    for (int i = 0; i < generated->word_count; i++)
        PK_TRY(pack_word(l, generated->words[i], &l->words[i]));
    for (int i = 0; i < generated->buffer_count; i++) {
        const pk_slot slot = generated->buffers[i];
        const pk_array *array = l->call->arguments->items[slot.argument].value.array;
        pk_buffer *buffer =
            slot.kind == PK_SLOT_DATA ? array->buffer : pk_list_of(&array->layout.axes[slot.part])->buffer;
        PK_TRY(pk_buffer_use(buffer, l->queue));
        l->buffers[i] = buffer->memory;
    }
    if (!generated->spills)
        return PK_OK;
    pk_buffer *spill;
    const int64_t bytes = generated->word_count * (int64_t)sizeof(uint64_t);
    PK_TRY(pk_buffer_scratch(&spill, l->queue, bytes));
    l->buffers[generated->buffer_count] = spill->memory;
    return pk_buffer_write(spill, l->queue, 0, l->words, bytes);
}

/* Walks the hardware's axes from the slowest, in steps of as many groups as one launch can have. */
static pk_status dispatch_pieces(launch *l, pk_dispatch *dispatch, int axis) {
    pk_device *device = l->queue->device;
    if (axis < 0)
        return pk_device_note(
            device, device->backend->launch(device->context, l->queue->stream, l->variant->binary->kernel, dispatch));
    const pk_traits *traits = &device->description.traits;
    const int dimension = l->call->rank - 1 - axis;
    const int64_t size = dimension < 0 ? 1 : l->group[dimension], count = dimension < 0 ? 1 : l->group_count[dimension];
    const int64_t step = pk_min(traits->max_groups[axis], traits->max_items / size);
    for (int64_t first = 0; first < count; first += step) {
        l->words[axis] = (uint64_t)first;
        dispatch->groups[axis] = (uint32_t)pk_min(step, count - first);
        dispatch->group_size[axis] = (uint32_t)size;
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
    pk_log("%s: groups of %" PRId64 " x %" PRId64 " x %" PRId64 " (%s), %" PRId64 " x %" PRId64 " x %" PRId64
           " of them",
           l->call->kernel, l->group[0], l->group[1], l->group[2],
           l->variant->generated.group[0] ? "fixed by the kernel"
           : l->call->group[0]            ? "as asked"
                                          : "from its limits",
           l->group_count[0], l->group_count[1], l->group_count[2]);
}

static pk_status run_variant(pk_queue *queue, const pk_call *call, const pk_variant *variant) {
    const pk_generated *generated = &variant->generated;
    uint64_t words[WORDS_ON_STACK];
    launch l;
    l.queue = queue;
    l.call = call;
    l.variant = variant;
    l.words = generated->word_count <= WORDS_ON_STACK
                  ? words
                  : pk_host_scratch(queue, sizeof words[0] * (size_t)generated->word_count);
    if (!l.words)
        return PK_ERROR_HOST_MEMORY;
    l.group[1] = l.group[2] = 1;
    PK_TRY(pk_group_size(l.group, call, generated, &variant->binary->limits, pk_queue_traits(queue)));
    for (int d = 0; d < 3; d++)
        l.group_count[d] = d < call->rank ? pk_divide_up(call->range[d], l.group[d]) : 1;
    PK_TRY(pack(&l));
    note_launch(&l);
    pk_dispatch dispatch = {
        .buffer_count = generated->buffer_count + generated->spills,
        .buffers = l.buffers,
        .words = l.words,
        .word_bytes = sizeof words[0] * (size_t)(generated->spills ? PK_LAUNCH_WORDS : generated->word_count),
    };
    return dispatch_pieces(&l, &dispatch, 2);
}

pk_status pk_call_run(pk_queue *queue, const pk_call *call) {
    pk_variant *variant;
    PK_TRY(pk_variant_get(&variant, queue, call));
    const pk_status status = run_variant(queue, call, variant);
    pk_variant_release(queue->device, variant);
    return status;
}
