/* Scatter-add without atomics. Along each axis where `out` repeats, the values that meet are first added up in a
 * fixed order. What is left names each element once, and is an ordinary map. */
#include "core/ops/scatter_add.h"

#include <polykern/map.h>

#include "core/base/value.h"
#include "core/layout/overlap.h"
#include "core/ops/fold.h"
#include "core/ops/map.h"
#include "core/ops/reduce.h"
#include "core/ops/transfer.h"
#include "core/runtime/script.h"

typedef struct scatter {
    pk_queue *queue;
    pk_array out, values;
    pk_dtype total;
} scatter;

static pk_status make_sums(scatter *s, pk_array *sums, int axis, int64_t size) {
    pk_shape shape = pk_shape_of(&s->values.layout);
    shape.sizes[axis] = size;
    return pk_array_scratch(sums, s->queue, s->total, &shape);
}

static pk_status add_up_broadcast_axis(scatter *s, int axis) {
    pk_array sums;
    PK_TRY(make_sums(s, &sums, axis, 1));
    PK_TRY(pk_run_reduce(s->queue, &sums, PK_SUM, "values", PK_ARGS(PK_ARG("values", &s->values)),
                         PK_PARAMS(pk_reduce_params, .axis_count = 1, .axes = &axis)));
    s->values = sums;
    s->out.layout.axes[axis].size = 1;
    return PK_OK;
}

static pk_status add_up_segments(scatter *s, int axis, const pk_list *starts_list, const pk_list *order_list,
                                 bool is_first) {
    pk_array sums, flat, values = {.buffer = s->values.buffer}, starts, order;
    PK_TRY(make_sums(s, &sums, axis, starts_list->positions.count - 1));
    const pk_axis_set middle = (pk_axis_set)1 << axis, sets[] = {middle - 1, middle, ~(2 * middle - 1)},
                      all = ~(pk_axis_set)0;
    s->values.layout.is_loose = sums.layout.is_loose = pk_is_general(s->queue);
    pk_layout_fold(&values.layout, &s->values.layout, sets, 3);
    flat.buffer = sums.buffer;
    pk_layout_fold(&flat.layout, &sums.layout, &all, 1);
    pk_array_of_list(&starts, starts_list);
    pk_array_of_list(&order, order_list);

    pk_arguments arguments;
    arguments.count = 0;
    pk_pass_array(&arguments, "sums", &flat, true);
    pk_pass_array(&arguments, "values", &values, false);
    pk_pass_array(&arguments, "starts", &starts, false);
    pk_pass_array(&arguments, "order", &order, false);
    pk_pass_constant(&arguments, "ORDERED", is_first);
    const pk_recipe recipe = {.sources = {&pk_source_segment_sum}};
    const pk_call call = {.operation = "scatter_add",
                          .kernel = "segment_sum",
                          .recipe = &recipe,
                          .arguments = &arguments,
                          .rank = 1,
                          .range = {pk_layout_count(&sums.layout)}};
    s->values = sums;
    return pk_call_run(s->queue, &call);
}

static pk_status add_up_listed_axis(scatter *s, int axis) {
    pk_axis *target = &s->out.layout.axes[axis];
    pk_list *list = pk_list_of(target), *order, *distinct, *starts;
    PK_TRY(pk_list_derive(s->queue, list, PK_LIST_ORDER, &order));
    PK_TRY(pk_list_derive(s->queue, list, PK_LIST_DISTINCT, &distinct));
    for (int level = 0; s->values.layout.axes[axis].size > distinct->positions.count; level++) {
        PK_TRY(pk_list_segments(s->queue, list, level, &starts));
        PK_TRY(add_up_segments(s, axis, starts, order, level == 0));
    }
    target->size = distinct->positions.count;
    target->list = &distinct->positions;
    return PK_OK;
}

pk_status pk_run_scatter_add(pk_queue *queue, const pk_array *out, const pk_array *values) {
    PK_TRY(pk_array_check(queue, "out", out));
    PK_TRY(pk_array_check(queue, "values", values));
    PK_TRY(pk_array_check_writable("out", out));
    PK_TRY(pk_check_holds_result("out", out, "values", values->layout.type));
    scatter s = {queue, *out, *values, pk_total_type(values->layout.type, out->layout.type, pk_queue_traits(queue))};
    const pk_shape shape = pk_shape_of(&out->layout);
    if (!pk_layout_broadcast(&s.values.layout, &shape))
        return pk_fail(PK_ERROR_ARGUMENT, "values has shape %s, which does not broadcast to the %s of out",
                       pk_shape_show(pk_shape_of(&values->layout)).text, pk_shape_show(shape).text);
    if (pk_shape_count(&shape) == 0)
        return PK_OK;

    for (int axis = 0; axis < shape.rank; axis++) {
        bool repeats;
        PK_TRY(pk_axis_repeats(&out->layout.axes[axis], &repeats));
        if (repeats && pk_axis_has_holes(&out->layout.axes[axis]))
            return pk_fail(PK_ERROR_ARGUMENT, "an index set picks from axis %d of out, which is broadcast", axis);
        if (out->layout.axes[axis].stride == 0 && !out->layout.axes[axis].list)
            PK_TRY(pk_decide_need(queue, "a sum along a broadcast axis", &repeats));
        if (repeats)
            PK_TRY(out->layout.axes[axis].list ? add_up_listed_axis(&s, axis) : add_up_broadcast_axis(&s, axis));
    }
    return pk_run_map(queue, "out += values", PK_ARGS(PK_ARG("out", &s.out), PK_ARG("values", &s.values)));
}

static pk_status scatter_add(pk_queue *queue, const pk_array *out, const pk_array *values,
                             const pk_scatter_add_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_scatter_add_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    return pk_run_scatter_add(queue, out, values);
}

pk_status pk_scatter_add(pk_queue *queue, pk_array *out, const pk_array *values, const pk_scatter_add_params *params) {
    return pk_queue_finish(queue, __func__, scatter_add(queue, out, values, params));
}
