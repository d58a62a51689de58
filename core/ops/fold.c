#include "core/ops/fold.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/fold_gather.h"
#include "core/ops/fold_plan.h"
#include "core/ops/fold_tree.h"
#include "core/ops/gather_plan.h"
#include "core/ops/glue.h"
#include "core/runtime/index_set.h"
#include "core/runtime/script.h"
#include "core/runtime/specialise.h"

pk_status pk_fold_create(pk_fold **fold, pk_queue *queue, const char *name) {
    pk_fold *made = *fold = pk_host_scratch(queue, sizeof **fold);
    if (!made)
        return PK_ERROR_HOST_MEMORY;
    made->name = name;
    made->operands = NULL;
    made->is_staged = made->skips = false;
    made->input_count = made->cost = 0;
    made->term_arguments.count = made->operation_arguments.count = made->result_arguments.count = 0;
    return PK_OK;
}

void pk_fold_add_input(pk_fold *fold, const char *name, pk_array *array) {
    fold->inputs[fold->input_count++] = (pk_fold_input){name, array};
    fold->skips |= pk_layout_has_holes(&array->layout);
}

void pk_fold_sum(pk_fold *fold, pk_dtype type) {
    fold->operation = &pk_source_fold_plain;
    fold->value_type = type;
    fold->combine = pk_combine_formula((pk_source){"<built-in>", "a + b"});
    pk_pass_number(&fold->operation_arguments, "neutral", pk_integer(0));
}

void pk_fold_take_terms(pk_fold *fold, pk_array *terms) {
    fold->terms = &pk_source_terms_partials;
    fold->operands = NULL;
    fold->input_count = fold->cost = fold->term_arguments.count = 0;
    fold->is_staged = fold->skips = false;
    pk_fold_add_input(fold, "earlier", terms);
}

void pk_fold_take_exponents(pk_fold *fold, pk_array *exponents) {
    pk_fold_add_input(fold, "exponents", exponents);
    pk_pass_constant(&fold->term_arguments, "HAS_EXPONENTS", true);
}

pk_recipe pk_fold_recipe(const pk_fold *fold, const pk_source *result) {
    pk_recipe recipe = {
        .formulas = {fold->combine},
        .formula_count = 1,
        .sources = {&pk_source_fold_chunk, fold->terms, pk_fold_is_scaled(fold) ? &pk_source_scaled : NULL,
                    fold->operation, &pk_source_fold_absent,
                    result == &pk_source_result_reduce ? &pk_source_init_check : NULL, result},
        .write_glue = pk_write_terms_glue,
        .glue_state = fold->operands,
    };
    if (fold->operands)
        recipe.formulas[recipe.formula_count++] = fold->operands->formula;
    return recipe;
}

int64_t pk_footprint(const pk_array *array) {
    int64_t bytes = array->buffer ? pk_element_bytes(array->layout.type) : 0;
    for (int i = 0; i < array->layout.rank; i++)
        bytes *= array->layout.axes[i].stride ? array->layout.axes[i].size : 1;
    return bytes;
}

/* One launch of a fold. */
typedef struct level {
    pk_queue *queue;
    pk_fold *fold;
    pk_array *principal; /* the largest input, or `out` where there is none */
    pk_fold_walk walk;
    pk_dtype value_type;
    pk_shape kept_shape;
    /* Where the last axis was widened or sorted: the partial result for each of its original entries. */
    pk_list *way_back;
    pk_array in_use[2]; /* the counts of the index sets that are the kept and the reduced axis, if they have buffers */
    pk_fold_problem problem;
    pk_fold_plan plan;
} level;

/* The axes that this launch reduces. */
static pk_axis_set reduced_now(const level *l) {
    return l->fold->reduced & ~l->walk.kept;
}

static pk_status arrange(level *l, bool is_first) {
    pk_fold *fold = l->fold;
    const pk_layout *layouts[PK_MAX_STREAMS + 2];
    int64_t bytes[PK_MAX_STREAMS + 2];
    const int count = fold->input_count + 2;
    l->principal = &fold->out;
    bytes[0] = -1;
    for (int i = 1; i < count; i++) {
        pk_array *array = i < count - 1 ? fold->inputs[i - 1].array : &fold->out;
        array->layout.is_loose = pk_is_general(l->queue);
        layouts[i] = &array->layout;
        bytes[i] = pk_footprint(array);
        if (bytes[i] > bytes[0] && array != &fold->out) {
            l->principal = array;
            bytes[0] = bytes[i];
        }
    }
    layouts[0] = &l->principal->layout;

    const pk_arrangement *arrangement = &l->walk.arrangement;
    pk_plan_walk(&l->walk, layouts, bytes, count, fold->reduced, is_first && !fold->skips && !pk_is_general(l->queue),
                 pk_queue_traits(l->queue));
    PK_TRY(pk_decide(l->queue, "another order of axes", &l->walk, sizeof l->walk));
    if (l->queue->script && !pk_arrangement_suits(arrangement, layouts, count))
        return pk_script_mismatch("another order of axes");
    for (int i = 0; i < fold->input_count; i++)
        pk_layout_arrange(&fold->inputs[i].array->layout, arrangement);
    pk_layout_arrange(&fold->out.layout, arrangement);
    fold->reduced = pk_axis_set_arrange(fold->reduced, arrangement);
    l->problem.walk = &l->walk;
    l->problem.length = pk_layout_count_along(&fold->out.layout, reduced_now(l));
    return PK_OK;
}

/* If the axes are just one, which an index set picks in some input, gives how many of its entries are in use. */
static pk_status find_count(const level *l, pk_axis_set axes, pk_array *count) {
    const pk_fold *fold = l->fold;
    for (int i = 0; i < fold->input_count && __builtin_popcountll(axes) == 1; i++) {
        const pk_axis *axis = &fold->inputs[i].array->layout.axes[__builtin_ctzll(axes)];
        if (!pk_axis_has_holes(axis))
            continue;
        PK_TRY(pk_list_resolve(l->queue, pk_list_of(axis), false, count));
        count->layout.rank = 0;
        count->layout.offset = axis->size;
        break;
    }
    return PK_OK;
}

/* Terms may come in any order, so a reduction reads a gathered axis in that of memory, if its other inputs can follow
 * at little cost. A mat-vec has done better already. */
static pk_status sort_reduced_gather(const level *l) {
    const pk_fold *fold = l->fold;
    pk_layout *layout = &l->principal->layout;
    const int last = layout->rank - 1;
    if (!fold->operands || last < 0 || !layout->axes[last].list || layout->axes[last].list->is_increasing)
        return PK_OK;
    const int64_t reuse = pk_layout_count(layout) / layout->axes[last].size;
    if (pk_plan_gather(layout, last, reuse, pk_queue_traits(l->queue)) == PK_GATHER_DIRECT)
        return PK_OK;
    for (int i = 0; i < fold->input_count; i++) {
        const pk_array *other = fold->inputs[i].array;
        const pk_axis *axis = &other->layout.axes[last];
        if (other != l->principal && (axis->list || axis->stride < 0 || (axis->stride > 0 && other->buffer)))
            return PK_OK;
    }
    pk_list *list = pk_list_of(&layout->axes[last]), *derived;
    for (int i = 0; i < fold->input_count; i++) {
        pk_axis *axis = &fold->inputs[i].array->layout.axes[last];
        if (axis->stride == 0)
            continue;
        PK_TRY(pk_list_derive(l->queue, list, axis->list ? PK_LIST_SORTED : PK_LIST_ORDER, &derived));
        axis->list = &derived->positions;
    }
    pk_log(&l->queue->log, "%s: the gathered terms are read in sorted order", fold->name);
    return PK_OK;
}

/* A GPU is several times faster in 32 bits than in 64, and those hold the sum of 2^15 products of bytes. */
static void choose_value_type(level *l) {
    const pk_fold *fold = l->fold;
    bool has_bytes = fold->terms == &pk_source_terms_matvec && !pk_queue_traits(l->queue)->is_cpu;
    for (int i = 0; i < fold->input_count; i++)
        has_bytes &= pk_element_bytes(fold->inputs[i].array->layout.type) == 1;
    l->value_type = has_bytes ? PK_I32 : fold->value_type;
    l->problem.longest_slab = has_bytes ? 1 << 15 : 0;
}

/* Folds the inputs to the two axes that the kernel sees, and plans the launch. */
static pk_status plan(level *l) {
    pk_fold *fold = l->fold;
    pk_fold_problem *problem = &l->problem;
    const pk_layout *principal = &l->principal->layout;
    l->kept_shape.rank = 0;
    for (int i = 0; i < principal->rank; i++)
        if (pk_has_axis(l->walk.kept, i))
            l->kept_shape.sizes[l->kept_shape.rank++] = principal->axes[i].size;
    problem->kept = pk_shape_count(&l->kept_shape);

    const int64_t largest = pk_footprint(l->principal), value_bytes = pk_element_bytes(l->value_type);
    const pk_axis_set sets[] = {l->walk.runs_along_reduced ? l->walk.kept : reduced_now(l),
                                l->walk.runs_along_reduced ? reduced_now(l) : l->walk.kept};
    problem->widest = pk_element_bytes(principal->type);
    for (int i = 0; i < fold->input_count; i++) {
        pk_array *input = fold->inputs[i].array;
        if (input->buffer && pk_footprint(input) >= largest / 16) /* the others come from the cache */
            problem->widest = pk_max(problem->widest, pk_element_bytes(input->layout.type));
        pk_layout arranged;
        pk_layout_copy(&arranged, &input->layout);
        pk_layout_fold(&input->layout, &arranged, sets, 2);
        const pk_axis *last = &input->layout.axes[input->layout.rank - 1];
        problem->shared_loads +=
            (last->list != NULL) + (input->buffer && last->stride != 0 && pk_footprint(input) <= largest / 2);
    }
    problem->principal = principal;
    problem->may_slide = pk_is_padded(l->principal) && !fold->skips;
    problem->state_bytes = fold->operation == &pk_source_fold_plain ? value_bytes
                           : pk_fold_is_scaled(fold)                ? 2 * pk_max(value_bytes, 8)
                                                                    : value_bytes + pk_max(value_bytes, 4);
    problem->has_positions = fold->operation == &pk_source_fold_best;
    problem->cost = fold->cost + 2 * fold->input_count + (fold->operation == &pk_source_fold_plain ? 2 : 12);
    pk_plan_fold(&l->plan, problem, pk_queue_traits(l->queue));
    PK_TRY(pk_decide(l->queue, "another fold", &l->plan, sizeof l->plan));
    if (l->queue->script && !pk_size_fold(&l->plan, problem, pk_queue_traits(l->queue)))
        return pk_script_mismatch("narrower loads");
    pk_log(&l->queue->log,
           "%s: %" PRId64 " outputs of %" PRId64 " terms by %s, in %" PRId64
           " slabs; groups of %d in %d layers, each item loading %d x %d chunks of %d",
           fold->name, problem->kept, problem->length, l->plan.kernel, l->plan.slabs, l->plan.group,
           1 << l->plan.depth_bits, l->plan.places, l->plan.unroll, l->plan.width);
    return PK_OK;
}

/* Whether argmin or argmax meets the positions of each output's terms in ascending order. */
static bool is_ordered(const level *l) {
    for (int i = 0; i < l->fold->input_count; i++) {
        const pk_layout *layout = &l->fold->inputs[i].array->layout;
        if (l->fold->inputs[i].array->buffer || layout->is_loose || strcmp(l->fold->inputs[i].name, "positions") != 0)
            continue;
        const int at = l->walk.runs_along_reduced ? layout->rank - 1 : 0;
        return !layout->axes[pk_max(at, 1)].is_joined && !layout->axes[at].list && layout->axes[at].stride > 0;
    }
    return false;
}

static void pass_strategy(pk_arguments *arguments, const level *l, bool is_cpu) {
    const pk_fold_plan *plan = &l->plan;
    pk_pass_constant(arguments, "WIDTH", plan->width);
    pk_pass_constant(arguments, "SLIDES", plan->slides);
    pk_pass_index(arguments, "kept", l->problem.kept);
    pk_pass_index(arguments, "length", l->problem.length);
    pk_pass_index(arguments, "slab_length", plan->slab_length);
    if (is_cpu) {
        pk_pass_constant(arguments, "ROWS", plan->places);
        if (l->walk.runs_along_reduced)
            pk_pass_index(arguments, "block", plan->block);
        else
            pk_pass_constant(arguments, "BLOCK", plan->block);
        return;
    }
    pk_pass_constant(arguments, "GROUP", plan->group);
    pk_pass_constant(arguments, "RESIDENT", plan->resident);
    pk_pass_constant(arguments, "ALONG_KEPT", !l->walk.runs_along_reduced);
    pk_pass_constant(arguments, "UNROLL", plan->unroll);
    pk_pass_constant(arguments, "PLACES", plan->places);
    pk_pass_index(arguments, "layer_bit", plan->layer_bit);
    pk_pass_index(arguments, "depth_bits", plan->depth_bits);
    pk_pass_constant(arguments, "IS_DIRECT", plan->is_direct);
    pk_pass_constant(arguments, "TILED", plan->is_tiled);
    if (!plan->is_tiled)
        return;
    pk_pass_index(arguments, "lane_bits", plan->lane_bits);
    pk_pass_index(arguments, "run_bits", plan->run_bits);
    pk_pass_index(arguments, "pitch", plan->pitch);
    pk_pass_index(arguments, "tiles", plan->tiles);
    pk_pass_index(arguments, "breadth", plan->breadth);
}

/* `arguments` has those of the result. */
static pk_status launch(const level *l, const pk_source *result, pk_arguments *arguments) {
    const pk_fold *fold = l->fold;
    const pk_fold_plan *plan = &l->plan;
    const bool is_cpu = pk_queue_traits(l->queue)->is_cpu;
    pk_pass_all(arguments, &fold->term_arguments);
    pk_pass_all(arguments, &fold->operation_arguments);
    for (int i = 0; i < fold->input_count; i++)
        pk_pass_array(arguments, fold->inputs[i].name, fold->inputs[i].array, false);
    pk_pass_type(arguments, "Value", l->value_type);
    pk_pass_constant(arguments, "SKIPS", fold->skips);
    if (fold->operation == &pk_source_fold_best)
        pk_pass_constant(arguments, "IS_ORDERED", is_ordered(l));
    for (int i = 0; i < 2; i++) {
        pk_pass_constant(arguments, i ? "COUNTS_TERMS" : "COUNTS_KEPT", l->in_use[i].buffer != NULL);
        if (l->in_use[i].buffer)
            pk_pass_number(arguments, i ? "terms_in_use" : "kept_in_use", pk_array_value(&l->in_use[i]));
    }
    pass_strategy(arguments, l, is_cpu);

    pk_recipe recipe = pk_fold_recipe(fold, result);
    recipe.sources[PK_FOLD_SOURCES] = is_cpu ? &pk_source_fold_cpu : &pk_source_fold_gpu;
    const pk_call call = {.operation = fold->name,
                          .kernel = plan->kernel,
                          .recipe = &recipe,
                          .arguments = arguments,
                          .chunk = plan->width,
                          .rank = 2,
                          .range = {plan->slabs, plan->items}};
    return pk_call_run(l->queue, &call);
}

static pk_status deliver(const level *l) {
    pk_array out;
    out.buffer = l->fold->out.buffer;
    pk_layout_fold(&out.layout, &l->fold->out.layout, &l->walk.kept, 1);
    pk_pass_array(&l->fold->result_arguments, "out", &out, true);
    return launch(l, l->fold->result, &l->fold->result_arguments);
}

/* Scratch for the partial results: [kept, slab] for the launch that writes it, and with the kept axes apart and
 * the slabs last for the one that reads it. Memory runs the way that the inputs do. */
static pk_status make_partials(const level *l, pk_dtype type, pk_array *written, pk_array *read) {
    const int64_t kept = l->problem.kept, slabs = l->plan.slabs;
    pk_shape shape = {2, {kept, slabs}};
    const bool slabs_run_fastest = l->walk.runs_along_reduced;
    /* A plan keeps its strides, and with them its alignment, when there is less to do. */
    PK_TRY(pk_decide(l->queue, "more scratch", shape.sizes, 2 * sizeof shape.sizes[0]));
    if (kept > shape.sizes[0] || slabs > shape.sizes[1])
        return pk_script_mismatch("more scratch");
    PK_TRY(pk_array_scratch(written, l->queue, type, &shape));
    pk_layout_dense(&written->layout, type, &shape, slabs_run_fastest ? PK_ROW_MAJOR : PK_COLUMN_MAJOR);
    written->layout.axes[0].size = kept;
    written->layout.axes[1].size = slabs;

    read->buffer = written->buffer;
    pk_layout_dense(&read->layout, type, &l->kept_shape, PK_ROW_MAJOR);
    for (int i = 0; i < read->layout.rank; i++)
        read->layout.axes[i].stride *= written->layout.axes[0].stride;
    if (l->way_back)
        read->layout.axes[read->layout.rank - 1] =
            (pk_axis){.size = l->way_back->positions.count, .stride = 1, .list = &l->way_back->positions};
    pk_layout_insert_axis(&read->layout, read->layout.rank, written->layout.axes[1]);
    return PK_OK;
}

static pk_status run_level(pk_queue *queue, pk_fold *fold, bool is_first);

/* Folds each slab into scratch, and then folds that. */
static pk_status deliver_through_partials(const level *l) {
    pk_fold *fold = l->fold;
    /* An operation with no neutral value must say which of its partial results are there at all. */
    const bool has_presence = fold->skips && fold->operation == &pk_source_fold_custom;
    const bool has_extras = has_presence || fold->operation == &pk_source_fold_best || pk_fold_is_scaled(fold);
    pk_array written[2], read[2];
    pk_arguments arguments;
    arguments.count = 0;
    for (int i = 0; i <= has_extras; i++) {
        PK_TRY(make_partials(l, i ? PK_I64 : l->value_type, &written[i], &read[i]));
        pk_pass_array(&arguments, i ? "partial_extras" : "partials", &written[i], true);
    }
    PK_TRY(launch(l, &pk_source_result_partials, &arguments));

    pk_layout *out = &fold->out.layout;
    pk_axis_set put_off = 0;
    for (int i = out->rank - 1; i >= 0; i--) {
        if (pk_has_axis(l->walk.kept, i))
            put_off = 2 * put_off + pk_has_axis(fold->reduced, i);
        else
            pk_layout_remove_axis(out, i);
    }
    fold->reduced = put_off | (pk_axis_set)1 << out->rank;
    pk_layout_insert_axis(out, out->rank, (pk_axis){.size = l->plan.slabs});
    pk_fold_take_terms(fold, &read[0]);
    if (pk_fold_is_scaled(fold))
        pk_fold_take_exponents(fold, &read[1]);
    else if (has_extras)
        pk_fold_add_input(fold, has_presence ? "presence" : "positions", &read[1]);
    fold->skips = has_presence;
    return run_level(l->queue, fold, false);
}

static pk_status run_level(pk_queue *queue, pk_fold *fold, bool is_first) {
    level l; /* too large to be zeroed in every call */
    l.queue = queue;
    l.fold = fold;
    l.way_back = NULL;
    l.in_use[0].buffer = l.in_use[1].buffer = NULL;
    l.problem = (pk_fold_problem){0};
    PK_TRY(arrange(&l, is_first));
    if (is_first && l.walk.runs_along_reduced)
        PK_TRY(sort_reduced_gather(&l));
    else if (is_first)
        PK_TRY(
            pk_tidy_kept_gather(queue, fold, l.principal, l.principal->layout.rank - 1, l.problem.length, &l.way_back));
    if (fold->skips) {
        PK_TRY(find_count(&l, l.walk.kept, &l.in_use[0]));
        PK_TRY(find_count(&l, fold->reduced, &l.in_use[1]));
    }
    choose_value_type(&l);
    PK_TRY(plan(&l));
    bool has_partials = l.plan.slabs > 1 || fold->is_staged || l.way_back || fold->reduced != reduced_now(&l);
    PK_TRY(pk_decide_need(queue, "scratch for an output that overlaps an input", &has_partials));
    return has_partials ? deliver_through_partials(&l) : deliver(&l);
}

pk_status pk_fold_run(pk_queue *queue, pk_fold *fold) {
    for (int i = 0; i < fold->input_count && !fold->is_staged; i++)
        PK_TRY(pk_arrays_overlap(fold->inputs[i].array, &fold->out, &fold->is_staged));
    return pk_fold_needs_tree(queue, fold) ? pk_fold_by_tree(queue, fold) : run_level(queue, fold, true);
}
