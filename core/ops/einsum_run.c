#include "core/ops/einsum_run.h"

#include "core/base/integer.h"
#include "core/ops/transfer.h"
#include "core/runtime/script.h"

/* A plan keeps the places that its largest intermediates had. */
static pk_status take_block(pk_einsum_run *run) {
    const pk_schedule *schedule = &run->call->schedule;
    pk_queue *queue = run->call->queue;
    double bytes = schedule->bytes;
    PK_TRY(pk_decide(queue, "more scratch", &bytes, sizeof bytes));
    for (int i = 0; i < schedule->intermediate_count; i++)
        PK_TRY(pk_decide(queue, "more scratch", &schedule->intermediates[i].offset, sizeof(double)));
    return schedule->intermediate_count > 0 ? pk_buffer_scratch(&run->block, queue, (int64_t)bytes) : PK_OK;
}

pk_status pk_copy_if_overwritten(const pk_einsum_call *call, pk_array *array) {
    bool overlaps = false;
    for (int i = 0; call->gradients && i < call->count && !overlaps; i++)
        if (call->gradients[i])
            PK_TRY(pk_arrays_overlap(array, call->gradients[i], &overlaps));
    PK_TRY(pk_decide_need(call->queue, "a copy of an input that an output overlaps", &overlaps));
    return overlaps ? pk_replace_by_copy(call->queue, array) : PK_OK;
}

static pk_status make_tensor(pk_einsum_run *run, int index, const pk_array *given) {
    const pk_einsum_call *call = run->call;
    const pk_labels *term = &call->labelling.terms[index];
    pk_array array;
    pk_array_assign(&array, given);
    bool needs_copy = false;
    if (index < call->count && pk_einsum_has_diagonal(call, index))
        PK_TRY(pk_diagonal_needs_copy(call->queue, pk_einsum_name(call, "", index).text, given, term, &needs_copy));
    if (needs_copy)
        PK_TRY(pk_replace_by_copy(call->queue, &array));
    pk_tensor_view(&run->tensors[index], &array, term);
    return pk_copy_if_overwritten(call, &run->tensors[index].array);
}

pk_status pk_einsum_start(pk_einsum_run *run, const pk_einsum_call *call, const pk_array *result) {
    const size_t count = (size_t)call->count + 1 + (size_t)call->schedule.intermediate_count;
    *run = (pk_einsum_run){call, pk_host_scratch(call->queue, sizeof(pk_tensor) * count),
                           .part_type = pk_einsum_part_type(call, result)};
    if (!run->tensors)
        return PK_ERROR_HOST_MEMORY;
    PK_TRY(take_block(run));
    for (int i = 0; i <= call->count; i++)
        PK_TRY(make_tensor(run, i, i < call->count ? call->operands[i] : result));
    return PK_OK;
}

/* Adds those of the node's labels that `source` has and `other` lacks, in the order of the source's memory. */
static void add_labels(pk_labels *order, const pk_tree *tree, int node, const pk_tensor *source,
                       const pk_tensor *other) {
    const int first = order->count;
    for (int k = 0; k < tree->nodes[node].rank; k++) {
        const int label = pk_tree_labels(tree, node)[k];
        const pk_axis *axis = pk_tensor_axis(source, label);
        if (!axis || pk_tensor_axis(other, label) || pk_find_label(order->items, order->count, label) >= 0)
            continue;
        int place = order->count++;
        for (; place > first && pk_abs(pk_tensor_axis(source, order->items[place - 1])->stride) < pk_abs(axis->stride);
             place--)
            order->items[place] = order->items[place - 1];
        order->items[place] = label;
    }
}

/* An intermediate's memory runs as that of its larger input does, so that a step can stream from one to the other. */
static pk_status make_intermediate(const pk_einsum_run *run, int index, const pk_tensor *a, const pk_tensor *b) {
    const pk_einsum_call *call = run->call;
    const pk_intermediate *own = &call->schedule.intermediates[index - call->count - 1];
    const bool swaps = b && pk_layout_count(&b->array.layout) > pk_layout_count(&a->array.layout);
    const pk_tensor *larger = swaps ? b : a, *smaller = swaps ? a : b;
    pk_labels order = {0};
    add_labels(&order, &call->tree, own->node, smaller, larger);
    add_labels(&order, &call->tree, own->node, larger, NULL);
    PK_TRY(pk_decide(call->queue, "another order of axes", &order, sizeof order));

    pk_tensor *made = &run->tensors[index];
    pk_shape shape = {.rank = order.count};
    for (int k = 0; k < order.count; k++)
        shape.sizes[k] = call->labelling.sizes[made->labels[k] = order.items[k]];
    const pk_dtype type = own->is_complex ? pk_complex_type(run->part_type) : run->part_type;
    made->array.buffer = run->block;
    pk_layout_dense(&made->array.layout, type, &shape, PK_ROW_MAJOR);
    made->array.layout.offset = (int64_t)own->offset / pk_element_bytes(type);
    return PK_OK;
}

pk_status pk_einsum_step(pk_einsum_run *run, const pk_stage *stage, const pk_tensor *out, pk_value alpha,
                         pk_value beta) {
    pk_queue *queue = run->call->queue;
    const pk_tensor *a = &run->tensors[stage->inputs[0]],
                    *b = stage->inputs[1] == PK_NO_TENSOR ? NULL : &run->tensors[stage->inputs[1]];
    pk_tensor *made = stage->out > run->call->count ? &run->tensors[stage->out] : NULL;
    if (made)
        PK_TRY(make_intermediate(run, stage->out, a, b));
    const pk_step_options options = {.least = run->part_type, .may_copy = run->call->params.memory_limit <= 0};
    const pk_scratch_mark mark = pk_scratch_mark_here(queue);
    PK_TRY(pk_contract(queue, made ? made : out, a, b, stage->takes_alpha ? alpha : (pk_value){0},
                       made ? (pk_value){0} : beta, options));
    pk_scratch_rewind(queue, mark);
    /* Later steps must go on leaving out what an index set does. */
    for (int k = 0; made && k < made->array.layout.rank; k++)
        PK_TRY(pk_axis_inherit_holes(queue, &made->array.layout.axes[k], pk_tensor_axis(a, made->labels[k]),
                                     pk_tensor_axis(b, made->labels[k])));
    return PK_OK;
}
