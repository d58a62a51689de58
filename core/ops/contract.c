#include "core/ops/contract.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/ops/map.h"
#include "core/ops/matvec.h"
#include "core/ops/tile_plan.h"
#include "core/runtime/script.h"

typedef enum strategy { BY_FOLD, BY_MATVEC, BY_MAP, BY_SMALL_KERNEL, BY_TILES } strategy;

static pk_status list_dimensions(pk_pair *pair, const pk_tensor *const *tensors) {
    int labels[PK_MOST_DIMENSIONS];
    double terms = 1;
    pair->count = 0;
    pair->kept = tensors[PK_OUT]->array.layout.rank;
    for (int side = 0; side < PK_SIDES; side++) {
        const pk_layout *layout = pair->layouts[side] = tensors[side] ? &tensors[side]->array.layout : NULL;
        for (int axis = 0; layout && axis < layout->rank; axis++) {
            int d = pk_find_label(labels, pair->count, tensors[side]->labels[axis]);
            if (d < 0) {
                if (pair->count == PK_MOST_DIMENSIONS - PK_MOST_SPLITS)
                    return pk_fail(PK_ERROR_LIMIT, "one step would have more than %d labels", pair->count);
                labels[d = pair->count++] = tensors[side]->labels[axis];
                for (int other = 0; other < PK_SIDES; other++)
                    pair->axes[d][other] = (pk_axis){.size = layout->axes[axis].size};
                terms *= (double)pk_max(layout->axes[axis].size, 1);
            }
            pair->axes[d][side] = layout->axes[axis];
        }
    }
    return terms > PK_MOST_TERMS ? pk_fail(PK_ERROR_LIMIT, "one step would have more than 2^58 terms") : PK_OK;
}

static void view_of(pk_array *view, const pk_contraction *c, int side, const pk_dimensions *dimensions) {
    view->buffer = c->arrays[side]->buffer;
    pk_pair_layout(&view->layout, &c->pair, side, dimensions);
}

static int64_t count_terms(const pk_pair *pair) {
    const pk_dimensions summed = pk_dimensions_between(pair->kept, pair->count);
    return pk_dimensions_length(pair, &summed);
}

static pk_status contract_by_fold(const pk_contraction *c) {
    const pk_pair *pair = &c->pair;
    if (pair->count >= PK_LAYOUT_AXES)
        return pk_fail(PK_ERROR_LIMIT, "a step of this kind may have %d labels, but has %d", PK_LAYOUT_AXES - 1,
                       pair->count);
    pk_fold *fold;
    PK_TRY(pk_fold_create_scaled(&fold, c->queue, "einsum", &c->scaling, count_terms(pair) > 0));
    const pk_dimensions all = pk_dimensions_between(0, pair->count);
    pk_array left, right;
    view_of(&fold->out, c, PK_OUT, &all);
    view_of(&left, c, PK_LEFT, &all);
    fold->reduced = ((pk_axis_set)1 << pair->count) - ((pk_axis_set)1 << pair->kept);
    if (c->arrays[PK_RIGHT]) {
        view_of(&right, c, PK_RIGHT, &all);
        pk_fold_take_products(fold, &left, &right, NULL);
    } else {
        pk_fold_add_input(fold, "values", &left);
        fold->terms = &pk_source_terms_array;
    }
    return pk_fold_run(c->queue, fold);
}

/* The side that moves along no kept dimension that the other does not, and so is a vector for each of a batch. */
static int vector_side(const pk_pair *pair) {
    for (int side = PK_RIGHT; side >= PK_LEFT; side--) {
        bool is_vector = true;
        for (int d = 0; d < pair->kept; d++)
            is_vector &= !pk_moves_along(pair, side, d) || pk_moves_along(pair, PK_LEFT + PK_RIGHT - side, d);
        if (is_vector)
            return side;
    }
    return PK_OUT;
}

/* All the kept dimensions are a batch of matrices with one row. A mat-vec finds its own way through them. */
static pk_status contract_by_matvec(const pk_contraction *c) {
    const pk_pair *pair = &c->pair;
    int side = vector_side(pair);
    PK_TRY(pk_decide(c->queue, "another mat-vec", &side, sizeof side));
    const pk_dimensions all = pk_dimensions_between(0, pair->count), kept = pk_dimensions_between(0, pair->kept);
    pk_array y, A, x;
    view_of(&y, c, PK_OUT, &kept);
    view_of(&A, c, PK_LEFT + PK_RIGHT - side, &all);
    view_of(&x, c, side, &all);
    pk_layout_insert_axis(&y.layout, pair->kept, (pk_axis){.size = 1});
    pk_layout_insert_axis(&A.layout, pair->kept, (pk_axis){.size = 1});
    for (int d = 0; d < pair->kept; d++)
        if (!pk_moves_along(pair, side, d))
            x.layout.axes[d].size = 1;
    return pk_run_matvec(c->queue, &y, &A, &x, (pk_matvec_params){.alpha = c->scaling.alpha, .beta = c->scaling.beta},
                         c->scaling.total);
}

/* A whole number would give a plan's kernel an integer for a parameter. */
static pk_value as_inexact(pk_value value) {
    if (value.kind == PK_VALUE_INTEGER || value.kind == PK_VALUE_UNSIGNED) {
        value.real = value.kind == PK_VALUE_INTEGER ? (double)value.integer : (double)(uint64_t)value.integer;
        value.kind = PK_VALUE_REAL;
    }
    return value;
}

/* 0 for neither number, 1 for alpha, and 2 for both. */
static int scaling_form(const pk_contraction *c) {
    return c->scaling.adds ? 2 : c->scaling.scales;
}

/* As in kernels/result_matvec.pk, 1 is never multiplied by. */
#define FORMS(term) \
    { \
        "out = " term, "auto t = " term "; out = alpha == 1 ? t : alpha * t", \
            "auto t = " term "; auto s = alpha == 1 ? t : alpha * t; " \
            "out = beta == 0 ? s : s + (beta == 1 ? out : beta * out)" \
    }

static pk_status contract_by_map(const pk_contraction *c) {
    static const char *const statements[2][2][3] = {{FORMS("a"), FORMS("a * f64(1)")},
                                                    {FORMS("a * f32(1) * b"), FORMS("a * f64(1) * b")}};
    const bool is_product = c->arrays[PK_RIGHT] != NULL;
    const pk_dimensions kept = pk_dimensions_between(0, c->pair.kept);
    pk_array views[PK_SIDES];
    for (int side = 0; side <= PK_LEFT + is_product; side++)
        view_of(&views[side], c, side, &kept);
    const pk_arg args[] = {PK_ARG("out", &views[PK_OUT]), PK_ARG("a", &views[PK_LEFT]),
                           PK_ARG("alpha", as_inexact(c->scaling.alpha)), PK_ARG("beta", as_inexact(c->scaling.beta)),
                           PK_ARG("b", &views[PK_RIGHT])};
    return pk_run_map(c->queue, statements[is_product][pk_needs_f64(c->scaling.total)][scaling_form(c)],
                      (int)PK_LENGTH(args) - !is_product, args);
}

static pk_status contract_as_matrices(pk_contraction *c) {
    bool is_done;
    PK_TRY(pk_contract_by_gemm(c, &is_done));
    if (!is_done)
        PK_TRY(pk_contract_along_batch(c, &is_done));
    return is_done ? PK_OK : pk_contract_in_tiles(c);
}

/* A map leaves out what is absent, where a fold writes a sum of nothing; and its integers are not widened. */
static bool can_do(const pk_contraction *c, strategy chosen) {
    const pk_pair *pair = &c->pair;
    bool has_holes = false;
    for (int side = 0; side < PK_SIDES && pair->layouts[side]; side++)
        has_holes |= pk_layout_has_holes(pair->layouts[side]);
    const int64_t terms = count_terms(pair);
    const bool is_product = c->arrays[PK_RIGHT] != NULL, is_plain = !has_holes && terms > 0;
    switch (chosen) {
    case BY_SMALL_KERNEL: return is_plain && pk_is_small_contraction(c);
    case BY_MAP:
        return is_plain && terms == 1 && (!pk_is_integer(c->scaling.total) || (!is_product && !scaling_form(c)));
    case BY_TILES: return is_plain && is_product;
    case BY_MATVEC: return is_product && pair->count == pair->kept + 1 && pair->count < PK_MAX_RANK;
    default: return true;
    }
}

/* Of the strategies that add, only a fold has an order that is the same everywhere. */
static strategy choose_strategy(const pk_contraction *c) {
    if (c->queue->is_reproducible && !pk_is_integer(c->scaling.total))
        return can_do(c, BY_MAP) ? BY_MAP : BY_FOLD;
    if (can_do(c, BY_SMALL_KERNEL))
        return BY_SMALL_KERNEL;
    if (can_do(c, BY_MAP))
        return BY_MAP;
    if (can_do(c, BY_TILES) && pk_is_worth_tiles(&c->pair))
        return BY_TILES;
    return can_do(c, BY_MATVEC) && vector_side(&c->pair) != PK_OUT ? BY_MATVEC : BY_FOLD;
}

pk_status pk_contract(pk_queue *queue, const pk_tensor *out, const pk_tensor *a, const pk_tensor *b, pk_value alpha,
                      pk_value beta, pk_step_options options) {
    pk_contraction c; /* too large to be zeroed in every call */
    c.queue = queue;
    c.options = options;
    c.arrays[PK_OUT] = &out->array;
    c.arrays[PK_LEFT] = &a->array;
    c.arrays[PK_RIGHT] = b ? &b->array : NULL;
    PK_TRY(list_dimensions(&c.pair, (const pk_tensor *const[]){out, a, b}));
    const pk_dtype left = a->array.layout.type, result = out->array.layout.type;
    pk_dtype total = b ? pk_product_type(left, b->array.layout.type, result, pk_queue_traits(queue))
                       : pk_total_type(left, result, pk_queue_traits(queue));
    if (options.least && !pk_is_integer(options.least))
        total = pk_common_type(total, options.least);
    PK_TRY(pk_scaling_read(&c.scaling, queue, alpha, beta, total, &out->array));
    if (pk_layout_count(&out->array.layout) == 0)
        return PK_OK;
    PK_TRY(pk_arrays_overlap(&a->array, &out->array, &c.overlaps));
    if (b && !c.overlaps)
        PK_TRY(pk_arrays_overlap(&b->array, &out->array, &c.overlaps));

    strategy chosen = choose_strategy(&c);
    PK_TRY(pk_decide(queue, "another way to contract", &chosen, sizeof chosen));
    if (!can_do(&c, chosen))
        return pk_script_mismatch("another way to contract");
    switch (chosen) {
    case BY_SMALL_KERNEL: return pk_contract_small(&c);
    case BY_MAP: return contract_by_map(&c);
    case BY_TILES: return contract_as_matrices(&c);
    case BY_MATVEC: return contract_by_matvec(&c);
    default: return contract_by_fold(&c);
    }
}
