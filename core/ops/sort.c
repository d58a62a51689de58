/* Brings any views to the passes of a sort, which want plain lines, and brings the result back. */
#include "core/ops/sort.h"

#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/layout/arrange.h"
#include "core/ops/map.h"
#include "core/ops/reduce.h"
#include "core/ops/sort_passes.h"
#include "core/ops/transfer.h"
#include "core/runtime/index_set.h"
#include "core/runtime/script.h"

enum { KEYS, VALUES };

/* The keys or the values, with the sorted axis last. An array that is not there has no buffer. */
typedef struct stream {
    pk_array in, out;
    pk_dtype type;
    bool copies_in, copies_out;
} stream;

typedef struct sorting {
    pk_passes passes;
    pk_shape shape, flat; /* of the streams, and as [lines, length] */
    int count;
    stream streams[2];
    pk_array in_use;
    int64_t base;
} sorting;

static pk_array *part(pk_sorted *sorted, int which) {
    return which == KEYS ? &sorted->keys : &sorted->values;
}

static void take(pk_array *taken, const pk_array *given, const pk_arrangement *order) {
    taken->buffer = NULL;
    if (!given)
        return;
    *taken = *given;
    pk_layout_arrange(&taken->layout, order);
}

/* The other axes go in the order of the keys' memory. */
static pk_status take_arrays(sorting *s, pk_sort_arrays arrays, int axis) {
    pk_layout keys = arrays.keys->layout;
    keys.is_loose = true; /* which keeps every axis, and reverses none */
    pk_arrangement order;
    pk_arrange(&order, (const pk_layout *const[]){&keys}, 1);
    int place = 0;
    while (order.order[place] != axis)
        place++;
    pk_arrangement_move(&order, place, order.rank - 1);
    PK_TRY(pk_decide(s->passes.queue, "another order of axes", &order, sizeof order));
    take(&s->streams[KEYS].in, arrays.keys, &order);
    take(&s->streams[KEYS].out, arrays.out_keys, &order);
    take(&s->streams[VALUES].in, arrays.values, &order);
    take(&s->streams[VALUES].out, arrays.out_values, &order);

    const int64_t length = keys.axes[axis].size;
    s->shape = pk_shape_of(&s->streams[KEYS].in.layout);
    s->flat = (pk_shape){2, {pk_layout_count(&keys) / length, length}};
    s->count = arrays.out_values ? 2 : 1;
    s->streams[KEYS].type = keys.type;
    s->streams[VALUES].type = arrays.values ? arrays.values->layout.type : length <= INT32_MAX ? PK_I32 : PK_I64;
    return pk_decide(s->passes.queue, "another type of position", &s->streams[VALUES].type, sizeof(pk_dtype));
}

static pk_status plan(sorting *s) {
    pk_queue *queue = s->passes.queue;
    pk_sort_plan *plan = &s->passes.plan;
    pk_plan_sort(plan, s->flat.sizes[0], s->flat.sizes[1], pk_element_bytes(s->streams[KEYS].type),
                 s->count > 1 ? pk_element_bytes(s->streams[VALUES].type) : 0, pk_queue_traits(queue));
    PK_TRY(pk_decide(queue, "another sort", plan, sizeof *plan));
    pk_log(&queue->log, "sort: %" PRId64 " lines of %" PRId64 ", in %d passes over %" PRId64 " slabs", s->flat.sizes[0],
           s->flat.sizes[1], plan->passes, plan->slabs);
    return PK_OK;
}

static bool is_plain(const sorting *s, const pk_array *array, pk_dtype type) {
    return array->buffer && !array->buffer->is_host && array->layout.type == type &&
           pk_layout_is_dense(&array->layout) && !pk_is_general(s->passes.queue);
}

static pk_status find_overlap(const sorting *s, bool *overlaps) {
    *overlaps = false;
    for (const stream *a = s->streams; a < s->streams + s->count; a++)
        for (const stream *b = s->streams; b < s->streams + s->count && !*overlaps; b++)
            if (a->in.buffer && b->out.buffer)
                PK_TRY(pk_arrays_overlap(&a->in, &b->out, overlaps));
    return PK_OK;
}

/* An output can take part in the passes unless it would be written before an input that it overlaps has been read. The
 * first of an even number of passes reads everything, and writes only scratch. */
static pk_status choose_copies(sorting *s) {
    pk_queue *queue = s->passes.queue;
    bool overlaps, writes_early = s->passes.plan.passes % 2;
    PK_TRY(find_overlap(s, &overlaps));
    for (stream *each = s->streams; each < s->streams + s->count; each++) {
        each->copies_in = !is_plain(s, &each->in, each->type);
        PK_TRY(pk_decide_need(queue, "a copy of an input", &each->copies_in));
        writes_early |= each->copies_in;
    }
    for (stream *each = s->streams; each < s->streams + s->count; each++) {
        each->copies_out = !is_plain(s, &each->out, each->type) || (overlaps && writes_early) ||
                           pk_layout_has_holes(&s->streams[KEYS].in.layout);
        PK_TRY(pk_decide_need(queue, "scratch for an output", &each->copies_out));
    }
    return PK_OK;
}

/* The same dense elements in another shape. */
static pk_array reshaped(const pk_array *array, const pk_shape *shape) {
    pk_array made = {.buffer = array->buffer};
    pk_layout_dense(&made.layout, array->layout.type, shape, PK_ROW_MAJOR);
    made.layout.offset = array->layout.offset;
    return made;
}

static pk_status copy_in(const sorting *s, const stream *each, const pk_array *lines) {
    if (!each->in.buffer)
        return pk_run_map(s->passes.queue, s->base ? "out = position(1) + 1" : "out = position(1)",
                          PK_ARGS(PK_ARG("out", lines)));
    const pk_array whole = reshaped(lines, &s->shape);
    return pk_run_copy(s->passes.queue, &whole, &each->in);
}

static pk_status set_up_stream(const sorting *s, const stream *each, pk_array *to, pk_array *spare, pk_array *from) {
    pk_queue *queue = s->passes.queue;
    const int passes = s->passes.plan.passes;
    if (each->copies_out)
        PK_TRY(pk_array_scratch(to, queue, each->type, &s->flat));
    else
        *to = reshaped(&each->out, &s->flat);
    if (passes > 1 || each->copies_in)
        PK_TRY(pk_array_scratch(spare, queue, each->type, &s->flat));
    *from = !each->copies_in ? reshaped(&each->in, &s->flat) : passes % 2 ? *spare : *to;
    return each->copies_in ? copy_in(s, each, from) : PK_OK;
}

/* What an index set leaves out is at the end of its axis, unless an index is bad. */
static pk_status count_in_use(sorting *s) {
    pk_queue *queue = s->passes.queue;
    const pk_axis *axis = &s->streams[KEYS].in.layout.axes[s->shape.rank - 1];
    s->passes.in_use = pk_integer(INT64_MAX);
    if (!pk_axis_has_holes(axis))
        return PK_OK;
    pk_array entries;
    PK_TRY(pk_list_resolve(queue, pk_list_of(axis), false, &entries));
    entries.layout.axes[0].size = axis->size;
    PK_TRY(pk_array_scratch(&s->in_use, queue, PK_I64, &(pk_shape){0}));
    s->passes.in_use = pk_array_value(&s->in_use);
    return pk_run_reduce(queue, &s->in_use, PK_SUM, "entry >= 0", PK_ARGS(PK_ARG("entry", &entries)), NULL);
}

/* Nothing is written where a key is absent. */
static pk_status copy_out(const sorting *s, const stream *each, const pk_array *lines) {
    const pk_layout *keys = &s->streams[KEYS].in.layout;
    pk_array whole = reshaped(lines, &s->shape);
    for (int i = 0; i < keys->rank; i++) {
        pk_list *holes;
        if (!pk_axis_has_holes(&keys->axes[i]))
            continue;
        PK_TRY(pk_list_holes_alone(pk_list_of(&keys->axes[i]), &holes));
        whole.layout.axes[i].list = &holes->positions;
    }
    return pk_run_copy(s->passes.queue, &each->out, &whole);
}

pk_status pk_run_sort(pk_queue *queue, pk_sort_arrays arrays, int axis, bool is_descending) {
    if (pk_layout_count(&arrays.keys->layout) == 0)
        return PK_OK;
    sorting s = {.passes = {.queue = queue, .is_descending = is_descending}, .base = arrays.base};
    pk_sorted to = {0}, spare = {0}, from = {0};
    PK_TRY(take_arrays(&s, arrays, axis));
    PK_TRY(plan(&s));
    PK_TRY(choose_copies(&s));
    PK_TRY(count_in_use(&s));
    for (int i = 0; i < s.count; i++)
        PK_TRY(set_up_stream(&s, &s.streams[i], part(&to, i), part(&spare, i), part(&from, i)));
    PK_TRY(pk_run_sort_passes(&s.passes, &to, &spare, &from));
    for (int i = 0; i < s.count; i++)
        if (s.streams[i].copies_out && s.streams[i].out.buffer)
            PK_TRY(copy_out(&s, &s.streams[i], part(&to, i)));
    return PK_OK;
}
