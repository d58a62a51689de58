#include "core/ops/lines.h"

#include <inttypes.h>

#include "core/runtime/script.h"

pk_status pk_check_axis(const char *name, const pk_array *array, int axis) {
    if (axis < 0 || axis >= array->layout.rank)
        return pk_fail(PK_ERROR_ARGUMENT, "axis is %d, but %s has rank %d%s", axis, name, array->layout.rank,
                       axis < 0 ? ", and axes count from 0" : "");
    return PK_OK;
}

pk_status pk_check_same_shape(const char *name, const pk_array *array, const char *other_name, const pk_array *other) {
    const pk_shape own = pk_shape_of(&array->layout), wanted = pk_shape_of(&other->layout);
    if (!pk_shapes_equal(&own, &wanted))
        return pk_fail(PK_ERROR_ARGUMENT, "%s has shape %s, but %s has %s", name, pk_shape_show(own).text, other_name,
                       pk_shape_show(wanted).text);
    return PK_OK;
}

static void arrange(const pk_lines *lines, pk_layout *arranged, const pk_layout *layout) {
    pk_layout_copy(arranged, layout);
    arranged->is_loose = pk_is_general(lines->queue);
    pk_layout_arrange(arranged, &lines->order);
}

pk_status pk_lines_plan(pk_lines *lines, pk_queue *queue, pk_line_problem problem, const pk_layout *const *layouts,
                        int count) {
    pk_layout principal;
    pk_layout_copy(&principal, layouts[0]);
    principal.is_loose = pk_is_general(queue);
    const pk_layout **all = pk_host_scratch(queue, sizeof(pk_layout *) * (size_t)count);
    if (!all)
        return PK_ERROR_HOST_MEMORY;
    for (int i = 0; i < count; i++)
        all[i] = i ? layouts[i] : &principal;
    lines->queue = queue;
    pk_arrange(&lines->order, all, count);
    lines->order.reversed = 0;
    PK_TRY(pk_decide_arrangement(queue, &lines->order, layouts, count));
    arrange(lines, &principal, layouts[0]);
    problem.layout = &principal;
    problem.along = lines->along = pk_axis_set_arrange(problem.along, &lines->order);
    lines->count = pk_layout_count_along(&principal, ~lines->along);
    lines->length = pk_layout_count_along(&principal, lines->along);

    pk_line_plan *plan = &lines->plan;
    pk_plan_lines(plan, &problem, pk_queue_traits(queue));
    PK_TRY(pk_decide(queue, "another way along the lines", plan, sizeof *plan));
    if (lines->count > plan->lines || lines->length > plan->slabs * plan->slab_length)
        return pk_script_mismatch("more scratch");
    return PK_OK;
}

void pk_lines_fold(const pk_lines *lines, pk_array *array) {
    const pk_axis_set last = lines->plan.is_across ? ~lines->along : lines->along;
    pk_layout arranged;
    arrange(lines, &arranged, &array->layout);
    pk_layout_fold(&array->layout, &arranged, (const pk_axis_set[]){~last, last}, 2);
}

void pk_lines_fold_kept(const pk_lines *lines, pk_array *array) {
    pk_layout arranged;
    arrange(lines, &arranged, &array->layout);
    pk_layout_fold(&array->layout, &arranged, (const pk_axis_set[]){~lines->along}, 1);
}

/* Neighbouring teams have neighbouring lines. A plan keeps its strides when there are fewer. */
pk_status pk_lines_scratch(const pk_lines *lines, pk_array *array, pk_dtype type) {
    PK_TRY(pk_array_scratch(array, lines->queue, type, &(pk_shape){2, {lines->plan.slabs, lines->plan.lines}}));
    pk_layout_swap_axes(&array->layout, 0, 1);
    array->layout.axes[0].size = lines->count;
    return PK_OK;
}

pk_status pk_lines_launch(const pk_lines *lines, const char *operation, const char *kernel, const pk_recipe *recipe,
                          pk_arguments *arguments) {
    const pk_line_plan *plan = &lines->plan;
    pk_pass_constant(arguments, "GROUP", plan->group);
    pk_pass_constant(arguments, "ACROSS", plan->is_across);
    pk_pass_constant(arguments, "SLABS_FIRST", plan->has_slabs_first);
    pk_pass_constant(arguments, "WIDTH", plan->width);
    pk_pass_constant(arguments, "UNROLL", plan->unroll);
    pk_pass_index(arguments, "lines", lines->count);
    pk_pass_index(arguments, "length", lines->length);
    pk_pass_index(arguments, "slabs", plan->slabs);
    pk_pass_index(arguments, "slab_length", plan->slab_length);
    pk_pass_index(arguments, "team_bits", plan->team_bits);
    pk_log(&lines->queue->log,
           "%s: %" PRId64 " lines of %" PRId64 ", in %" PRId64 " slabs; teams of %d load %d x %d %s", operation,
           lines->count, lines->length, plan->slabs, 1 << plan->team_bits, plan->unroll, plan->width,
           plan->is_across ? "across them" : "along them");
    const pk_call call = {.operation = operation,
                          .kernel = kernel,
                          .recipe = recipe,
                          .arguments = arguments,
                          .chunk = plan->width,
                          .rank = 1,
                          .range = {pk_line_items(plan, lines->count)}};
    return pk_call_run(lines->queue, &call);
}
