#include "core/ops/fold_tree.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/fold_gather.h"
#include "core/ops/gather_plan.h"
#include "core/ops/lines.h"
#include "core/runtime/script.h"

bool pk_fold_needs_tree(const pk_queue *queue, const pk_fold *fold) {
    return queue->is_reproducible && (fold->operation == &pk_source_fold_plain || pk_fold_is_scaled(fold)) &&
           !pk_is_integer(fold->value_type);
}

/* The first of the largest inputs, or NULL. */
static pk_array *principal_of(const pk_fold *fold) {
    pk_array *principal = fold->input_count ? fold->inputs[0].array : NULL;
    for (int i = 1; i < fold->input_count; i++)
        if (pk_footprint(fold->inputs[i].array) > pk_footprint(principal))
            principal = fold->inputs[i].array;
    return principal;
}

/* The principal input comes first, and so has its way with the order of the axes. */
static pk_status plan(pk_lines *lines, pk_queue *queue, const pk_fold *fold, bool has_out) {
    const pk_layout *layouts[PK_MAX_STREAMS + 2];
    pk_line_problem problem = {PK_LINES_TREE, .along = fold->reduced, .cost = fold->cost + 2 * fold->input_count,
                               .widest = pk_element_bytes(fold->value_type) / 2};
    for (int i = 0; i < fold->input_count; i++) {
        const pk_array *input = fold->inputs[i].array;
        layouts[i + 1] = &input->layout;
        problem.widest = pk_max(problem.widest, input->buffer ? pk_element_bytes(input->layout.type) : 0);
    }
    layouts[0] = fold->input_count ? &principal_of(fold)->layout : &fold->out.layout;
    layouts[fold->input_count + 1] = &fold->out.layout;
    return pk_lines_plan(lines, queue, problem, layouts, fold->input_count + 1 + has_out);
}

/* `arguments` has those of the result. */
static pk_status launch(const pk_lines *lines, const pk_fold *fold, const pk_source *result, pk_arguments *arguments) {
    pk_pass_all(arguments, &fold->term_arguments);
    pk_pass_all(arguments, &fold->operation_arguments);
    for (int i = 0; i < fold->input_count; i++)
        pk_pass_array(arguments, fold->inputs[i].name, fold->inputs[i].array, false);
    pk_pass_type(arguments, "Value", fold->value_type);
    pk_pass_constant(arguments, "SKIPS", fold->skips);
    pk_pass_constant(arguments, "SLIDES", false);
    pk_pass_constant(arguments, "LEVELS", lines->plan.is_across ? PK_TREE_LEVELS_ACROSS : PK_TREE_LEVELS_ALONG);
    pk_recipe recipe = pk_fold_recipe(fold, result);
    recipe.sources[PK_FOLD_SOURCES] = &pk_source_lines;
    recipe.sources[PK_FOLD_SOURCES + 1] = &pk_source_tree;
    recipe.sources[PK_FOLD_SOURCES + 2] = &pk_source_fold_tree;
    return pk_lines_launch(lines, fold->name, "fold_tree", &recipe, arguments);
}

/* After the first level, `out` has one axis, for the lines. */
static pk_status run_level(pk_queue *queue, pk_fold *fold, bool is_first) {
    pk_lines lines;
    PK_TRY(plan(&lines, queue, fold, is_first));
    for (int i = 0; i < fold->input_count; i++)
        pk_lines_fold(&lines, fold->inputs[i].array);
    if (is_first)
        pk_lines_fold_kept(&lines, &fold->out);
    bool has_partials = lines.plan.slabs > 1 || fold->is_staged;
    PK_TRY(pk_decide_need(queue, "scratch for an output that overlaps an input", &has_partials));
    if (!has_partials) {
        pk_pass_array(&fold->result_arguments, "out", &fold->out, true);
        return launch(&lines, fold, fold->result, &fold->result_arguments);
    }
    pk_array partials, exponents;
    pk_arguments arguments;
    arguments.count = 0;
    PK_TRY(pk_lines_scratch(&lines, &partials, fold->value_type));
    pk_pass_array(&arguments, "partials", &partials, true);
    if (pk_fold_is_scaled(fold)) {
        PK_TRY(pk_lines_scratch(&lines, &exponents, PK_I64));
        pk_pass_array(&arguments, "partial_extras", &exponents, true);
    }
    PK_TRY(launch(&lines, fold, &pk_source_result_partials, &arguments));
    pk_fold_take_terms(fold, &partials);
    if (pk_fold_is_scaled(fold))
        pk_fold_take_exponents(fold, &exponents);
    fold->reduced = 2;
    return run_level(queue, fold, false);
}

/* The inputs have other entries along a kept axis than `out` has. So the totals go to scratch, and a fold of one term
 * each then picks them from there. */
static pk_status run_and_pick(pk_queue *queue, pk_fold *fold, int axis, pk_list *way_back) {
    pk_fold *first;
    PK_TRY(pk_fold_create(&first, queue, fold->name));
    *first = *fold;
    pk_shape whole = pk_shape_of(&fold->inputs[0].array->layout), kept = whole;
    for (int i = 0; i < kept.rank; i++)
        if (pk_has_axis(fold->reduced, i))
            kept.sizes[i] = fold->out.layout.axes[i].size = 1;
    pk_array totals;
    PK_TRY(pk_array_scratch(&totals, queue, fold->value_type, &kept));
    first->out = totals;
    pk_layout_broadcast(&first->out.layout, &whole);
    first->is_staged = false;
    first->result = &pk_source_result_reduce;
    first->result_arguments.count = 0;
    pk_pass_constant(&first->result_arguments, "HAS_INIT", false);
    PK_TRY(run_level(queue, first, true));
    totals.layout.axes[axis].size = way_back->positions.count;
    totals.layout.axes[axis].list = &way_back->positions;
    pk_fold_take_terms(fold, &totals);
    return run_level(queue, fold, true);
}

pk_status pk_fold_by_tree(pk_queue *queue, pk_fold *fold) {
    pk_array *principal = principal_of(fold);
    const bool may_pick = fold->input_count && !pk_is_general(queue) && !pk_fold_is_scaled(fold);
    for (int axis = 0; may_pick && axis < principal->layout.rank; axis++) {
        pk_list *way_back = NULL;
        if (!pk_has_axis(fold->reduced, axis))
            PK_TRY(pk_tidy_kept_gather(queue, fold, principal, axis,
                                       pk_layout_count_along(&principal->layout, fold->reduced), &way_back));
        if (way_back)
            return run_and_pick(queue, fold, axis, way_back);
    }
    return run_level(queue, fold, true);
}
