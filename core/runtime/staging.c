#include "core/runtime/staging.h"

#include <string.h>

#include "core/base/dtype.h"
#include "core/layout/pack.h"
#include "core/runtime/index_set.h"
#include "core/runtime/move.h"

/* One host view, and its copy on the device. */
typedef struct stage {
    pk_array view;  /* an axis that an index set picks is whole here, since only the device knows the set */
    pk_array twin;  /* what the kernel gets */
    pk_buffer host; /* where the packed elements are: in the view itself if it has no gaps, or else in scratch */
    int64_t bytes;
    bool is_in_place, is_written; /* the latter also through an argument that shares the copy */
    const struct stage *same;     /* an earlier one with the very same elements, whose copy this shares */
} stage;

static bool is_on_host(const pk_argument *argument) {
    const pk_buffer *buffer = argument->role == PK_ROLE_ARRAY ? argument->value.array->buffer : NULL;
    return buffer && buffer->is_host;
}

bool pk_call_has_host_arrays(const pk_call *call) {
    for (int i = 0; i < call->arguments->count; i++)
        if (is_on_host(&call->arguments->items[i]))
            return true;
    return false;
}

static void plan_stage(stage *s, const pk_argument *argument) {
    const pk_array *given = argument->value.array;
    *s = (stage){.view = *given, .is_written = argument->is_written};
    for (pk_axis *axis = s->view.layout.axes; axis < s->view.layout.axes + given->layout.rank; axis++) {
        if (pk_axis_has_holes(axis)) {
            axis->size = axis->list->extent;
            axis->list = NULL;
        }
    }
    s->bytes = pk_layout_pack(&s->twin.layout, &s->view.layout);
    s->is_in_place = pk_layout_is_packed(&s->view.layout) && !(s->is_written && pk_layout_has_holes(&given->layout));
    for (int i = 0; i < given->layout.rank; i++) {
        if (pk_axis_has_holes(&given->layout.axes[i])) {
            s->twin.layout.axes[i].size = given->layout.axes[i].size;
            s->twin.layout.axes[i].list = given->layout.axes[i].list;
        }
    }
}

/* A user's kernel may count on its arguments to alias, which copies do only if they are one and the same. */
static pk_status find_aliases(stage *stages, const pk_call *call, int index) {
    const pk_argument *arguments = call->arguments->items;
    stage *s = &stages[index];
    pk_array distinct = s->view;
    pk_layout_drop_repeats(&distinct.layout);
    if (s->is_written)
        PK_TRY(pk_array_check_output(arguments[index].name, &distinct));
    for (int k = 0; k < index; k++) {
        if (!is_on_host(&arguments[k]))
            continue;
        bool overlap = false;
        if (pk_arrays_same_elements(&stages[k].view, &s->view)) {
            s->same = s->same ? s->same : &stages[k];
            stages[k].is_written |= s->is_written;
            stages[k].is_in_place &= s->is_in_place;
        } else if (arguments[k].is_written || s->is_written) {
            PK_TRY(pk_arrays_overlap(&stages[k].view, &s->view, &overlap));
        }
        if (overlap)
            return pk_fail(PK_ERROR_ARGUMENT, "the host arrays %s and %s overlap in part, and one is written",
                           arguments[k].name, arguments[index].name);
    }
    return PK_OK;
}

static pk_status send(stage *s, pk_queue *queue) {
    if (s->same) {
        s->twin.buffer = s->same->twin.buffer;
        return PK_OK;
    }
    const pk_layout *layout = &s->view.layout;
    char *memory = s->view.buffer->memory;
    PK_TRY(pk_buffer_scratch(&s->twin.buffer, queue, s->bytes));
    s->host = pk_buffer_of_host(s->is_in_place ? memory + pk_byte_offset(&s->view)
                                               : pk_host_scratch(queue, (size_t)s->bytes));
    if (!s->is_in_place && !s->host.memory)
        return PK_ERROR_HOST_MEMORY;
    if (!s->is_in_place)
        pk_pack_elements(s->host.memory, memory, layout);
    return pk_buffer_copy(queue, s->twin.buffer, 0, &s->host, 0, s->bytes);
}

static pk_status queue_work(pk_queue *queue, const pk_call *call, stage *stages) {
    const pk_argument *given = call->arguments->items;
    pk_arguments arguments = *call->arguments;
    for (int i = 0; i < arguments.count; i++) {
        if (is_on_host(&given[i])) {
            PK_TRY(send(&stages[i], queue));
            arguments.items[i].value.array = &stages[i].twin;
        }
    }
    pk_call staged = *call;
    staged.arguments = &arguments;
    if (pk_is_interruptible()) /* the host's memory must be out of use before a wait is cut short */
        PK_TRY(pk_queue_sync(queue));
    PK_TRY(pk_call_run(queue, &staged));
    PK_TRY(pk_queue_await(queue));
    for (int i = 0; i < arguments.count; i++)
        if (is_on_host(&given[i]) && stages[i].is_written && !stages[i].same)
            PK_TRY(pk_buffer_copy(queue, &stages[i].host, 0, stages[i].twin.buffer, 0, stages[i].bytes));
    return PK_OK;
}

/* The distinct positions that the launch found in a list with holes. */
static pk_status read_positions(pk_positions *present, pk_queue *queue, const pk_list *list, bool is_output) {
    const int64_t extent = list->positions.extent;
    bool *is_picked = pk_host_scratch(queue, (size_t)extent);
    *present = (pk_positions){.values = pk_host_scratch(queue, sizeof(int64_t) * (size_t)list->positions.count)};
    if (!is_picked || !present->values)
        return PK_ERROR_HOST_MEMORY;
    int64_t count;
    PK_TRY(pk_list_read_present(queue, list, is_output, present->values, &count));
    memset(is_picked, 0, (size_t)extent);
    for (int64_t i = 0; i < count; i++) {
        const int64_t position = present->values[i];
        if (!is_picked[position])
            present->values[present->count++] = position;
        is_picked[position] = true;
    }
    return PK_OK;
}

/* Writes an output's elements back from its packed copy. Those that an index set leaves out may be another thread's. */
static pk_status unpack(const stage *s, pk_queue *queue, const pk_layout *given, bool is_output) {
    const char *packed = (s->same ? s->same : s)->host.memory;
    pk_layout to = s->view.layout, from;
    pk_positions present[PK_LAYOUT_AXES];
    const int64_t bytes = pk_layout_pack(&from, &to);
    for (int i = 0; i < given->rank; i++) {
        if (!pk_axis_has_holes(&given->axes[i]))
            continue;
        PK_TRY(read_positions(&present[i], queue, pk_list_of(&given->axes[i]), is_output));
        to.axes[i].list = from.axes[i].list = &present[i];
        to.axes[i].size = from.axes[i].size = present[i].count;
    }
    if (pk_layout_has_holes(given)) {
        char *picked = pk_host_scratch(queue, (size_t)bytes);
        if (!picked)
            return PK_ERROR_HOST_MEMORY;
        pk_pack_elements(picked, packed, &from);
        packed = picked;
    }
    pk_unpack_elements(s->view.buffer->memory, &to, packed);
    return PK_OK;
}

pk_status pk_call_run_staged(pk_queue *queue, const pk_call *call) {
    PK_TRY(pk_queue_may_wait(queue, "a host array"));
    const pk_argument *given = call->arguments->items;
    const int count = call->arguments->count;
    stage *stages = pk_host_scratch(queue, sizeof *stages * (size_t)count);
    if (!stages)
        return PK_ERROR_HOST_MEMORY;
    bool packs = false;
    for (int i = 0; i < count; i++) {
        if (!is_on_host(&given[i]))
            continue;
        plan_stage(&stages[i], &given[i]);
        if (!call->recipe)
            PK_TRY(find_aliases(stages, call, i));
        packs |= !stages[i].is_in_place;
    }
    PK_TRY(pk_queue_await(queue));
    if (packs) /* a queued copy may still be writing what the host is about to read */
        PK_TRY(pk_queue_sync(queue));
    const pk_status status = queue_work(queue, call, stages);
    if (status != PK_INTERRUPTED) /* even after a failure, since copies from the host may be queued */
        PK_TRY(pk_queue_sync(queue));
    PK_TRY(status);
    for (int i = 0; i < count; i++)
        if (is_on_host(&given[i]) && given[i].is_written &&
            !(stages[i].same ? stages[i].same : &stages[i])->is_in_place)
            PK_TRY(unpack(&stages[i], queue, &given[i].value.array->layout, call->recipe != NULL));
    queue->owes_report = true;
    return PK_OK;
}
