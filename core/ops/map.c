#include "core/ops/map.h"

#include <inttypes.h>

#include "core/base/integer.h"
#include "core/ops/glue.h"
#include "core/ops/map_plan.h"
#include "core/ops/transfer.h"
#include "core/runtime/script.h"

static pk_status check_outputs(const pk_operands *operands) {
    if (!operands->facts.writes)
        return pk_fail(PK_ERROR_ARGUMENT, "the statements assign to no operand, so they would do nothing");
    for (int i = 0; i < operands->count; i++) {
        const pk_operand *output = &operands->items[i];
        if (!output->is_written)
            continue;
        PK_TRY(pk_array_check_output(operands->names[i], &output->array));
        if (pk_layout_count(&output->array.layout) != pk_shape_count(&operands->shape))
            return pk_fail(PK_ERROR_ARGUMENT, "the output %s has shape %s, but the operands together have %s",
                           operands->names[i], pk_shape_show(pk_shape_of(&output->array.layout)).text,
                           pk_shape_show(operands->shape).text);
        for (int k = 0; k < i; k++) {
            bool overlap = false;
            if (operands->items[k].is_written)
                PK_TRY(pk_arrays_overlap(&operands->items[k].array, &output->array, &overlap));
            if (overlap)
                return pk_fail(PK_ERROR_ARGUMENT, "the outputs %s and %s overlap", operands->names[k],
                               operands->names[i]);
        }
    }
    return PK_OK;
}

/* An item loads before it stores, so an input that has the very elements of an output needs no copy. */
static pk_status clashes(const pk_array *input, const pk_array *output, const pk_shape *shape, bool *clash) {
    *clash = false;
    int64_t distance;
    if (!pk_buffers_meet(input->buffer, output->buffer, &distance))
        return PK_OK;
    pk_array a = *input, b = *output;
    pk_layout_broadcast(&a.layout, shape);
    pk_layout_broadcast(&b.layout, shape);
    return pk_arrays_same_elements(&a, &b) ? PK_OK : pk_arrays_overlap(input, output, clash);
}

static pk_status copy_overlapping_inputs(pk_queue *queue, pk_operands *operands) {
    pk_operand *const end = operands->items + operands->count;
    for (pk_operand *input = operands->items; input < end; input++) {
        if (!pk_operand_is_moved(input) || input->is_written)
            continue;
        bool clash = false;
        for (const pk_operand *output = operands->items; output < end && !clash; output++)
            if (output->is_written)
                PK_TRY(clashes(&input->array, &output->array, &operands->shape, &clash));
        PK_TRY(pk_decide_need(queue, "a copy of an input that an output overlaps", &clash));
        if (clash)
            PK_TRY(pk_replace_by_copy(queue, &input->array));
    }
    return PK_OK;
}

static pk_status plan_map(pk_map_plan *plan, pk_queue *queue, const pk_operands *operands) {
    const pk_traits *traits = pk_queue_traits(queue);
    for (pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        o->array.layout.is_loose = pk_is_general(queue);
    pk_map_problem problem = {.cost = operands->facts.cost};
    for (int outputs = 1; outputs >= 0; outputs--) {
        for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++) {
            if (!pk_operand_is_moved(o) || !o->array.buffer || o->is_written != outputs)
                continue;
            problem.output_count += outputs;
            problem.numbers[problem.count] = (int)(o - operands->items);
            problem.layouts[problem.count++] = &o->array.layout;
        }
    }
    pk_plan_map(plan, &problem, traits);
    if (queue->script) {
        PK_TRY(pk_decide(queue, "another map", plan, sizeof *plan));
        if (!pk_arrangement_suits(&plan->walk.arrangement, problem.layouts, problem.count))
            return pk_script_mismatch("another order of axes");
        if (!pk_size_map(plan, problem.layouts[0], traits))
            return pk_script_mismatch("narrower loads");
    }
    pk_log(&queue->log, "map: %" PRId64 " x %" PRId64 " elements, %s, %d at a time in loads of %d",
           plan->planes * plan->rows, plan->length,
           plan->walk.sets[PK_ROWS] ? "in tiles, as the operands run different ways" : "in one run", plan->chunk,
           plan->width);
    return PK_OK;
}

static pk_status launch(pk_queue *queue, pk_operands *operands, const pk_map_plan *plan) {
    pk_arguments arguments;
    arguments.count = 0;
    pk_operands_pass_numbers(operands, &arguments);
    for (pk_operand *o = operands->items; o < operands->items + operands->count; o++) {
        if (!pk_operand_is_array(o))
            continue;
        pk_map_fold(&o->array.layout, &o->array.layout, &plan->walk, plan->turned >> (o - operands->items) & 1);
        pk_pass_array(&arguments, o->name, &o->array, o->is_written);
    }
    pk_pass_constant(&arguments, "N", plan->chunk);
    pk_pass_constant(&arguments, "WIDTH", plan->width);
    pk_pass_constant(&arguments, "TALL", plan->tall);
    pk_pass_constant(&arguments, "TURNED", (int64_t)plan->turned);
    pk_pass_constant(&arguments, "GROUP", plan->group);
    pk_pass_constant(&arguments, "RESIDENT", plan->resident);
    pk_pass_index(&arguments, "bands", plan->bands);
    pk_pass_index(&arguments, "height", plan->rows);
    pk_pass_index(&arguments, "length", plan->length);
    pk_pass_constant(&arguments, "HEIGHT", plan->tile[0]);
    pk_pass_constant(&arguments, "BREADTH", plan->tile[1]);

    const pk_recipe recipe = {.formulas = {operands->formula},
                              .formula_count = 1,
                              .sources = {&pk_source_chunk, &pk_glue, &pk_source_map},
                              .write_glue = pk_write_map_glue,
                              .glue_state = operands};
    const pk_call call = {.operation = operands->formula.source.text,
                          .kernel = plan->kernel,
                          .recipe = &recipe,
                          .arguments = &arguments,
                          .chunk = (int)pk_max(plan->width, plan->tall),
                          .rank = plan->rank,
                          .range = {plan->range[0], plan->range[1], plan->range[2]}};
    return pk_call_run(queue, &call);
}

pk_status pk_map_operands(pk_queue *queue, pk_source source, const pk_program *program, int count, const pk_arg *args) {
    pk_operands operands;
    PK_TRY(pk_operands_read(&operands, queue, source, program, true, count, args));
    PK_TRY(check_outputs(&operands));
    if (pk_shape_count(&operands.shape) == 0)
        return PK_OK;
    PK_TRY(copy_overlapping_inputs(queue, &operands));
    pk_operands_broadcast(&operands);
    pk_map_plan plan;
    PK_TRY(plan_map(&plan, queue, &operands));
    return launch(queue, &operands, &plan);
}

pk_status pk_run_map(pk_queue *queue, const char *statements, int count, const pk_arg *args) {
    return pk_map_operands(queue, (pk_source){"<built-in>", statements}, NULL, count, args);
}
