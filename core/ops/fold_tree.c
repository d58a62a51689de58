#include "core/ops/fold_tree.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/glue.h"
#include "core/ops/lines.h"
#include "core/runtime/script.h"

bool pk_fold_needs_tree(const pk_queue *queue, const pk_fold *fold) {
    return queue->is_reproducible && fold->operation == &pk_source_fold_plain && !pk_is_integer(fold->value_type);
}

/* The largest input comes first, and so has its way with the order of the axes. */
static pk_status plan(pk_lines *lines, pk_queue *queue, const pk_fold *fold, bool has_out) {
    const pk_layout *layouts[PK_MAX_STREAMS + 2] = {&fold->out.layout};
    pk_line_problem problem = {PK_LINES_TREE, .along = fold->reduced, .cost = fold->cost + 2 * fold->input_count,
                               .widest = pk_element_bytes(fold->value_type) / 2};
    int64_t largest = -1;
    for (int i = 0; i < fold->input_count; i++) {
        const pk_array *input = fold->inputs[i].array;
        layouts[i + 1] = &input->layout;
        if (pk_footprint(input) > largest) {
            largest = pk_footprint(input);
            layouts[0] = &input->layout;
        }
        problem.widest = pk_max(problem.widest, input->buffer ? pk_element_bytes(input->layout.type) : 0);
    }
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
    pk_recipe recipe = {
        .formulas = {fold->combine},
        .formula_count = 1,
        .sources = {&pk_source_fold_chunk, fold->terms, fold->operation, &pk_source_fold_absent, result,
                    &pk_source_lines, &pk_source_fold_tree},
        .write_glue = pk_write_terms_glue,
        .glue_state = fold->operands,
    };
    if (fold->operands)
        recipe.formulas[recipe.formula_count++] = fold->operands->formula;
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
    pk_array partials;
    pk_arguments arguments;
    arguments.count = 0;
    PK_TRY(pk_lines_scratch(&lines, &partials, fold->value_type));
    pk_pass_array(&arguments, "partials", &partials, true);
    PK_TRY(launch(&lines, fold, &pk_source_result_partials, &arguments));
    pk_fold_take_terms(fold, &partials);
    fold->reduced = 2;
    return run_level(queue, fold, false);
}

pk_status pk_fold_by_tree(pk_queue *queue, pk_fold *fold) {
    return run_level(queue, fold, true);
}
