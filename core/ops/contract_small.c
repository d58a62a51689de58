/* Small steps all share one kernel, which gets their sizes and strides as numbers. A network of hundreds of small
 * tensors would otherwise compile a kernel for each. */
#include "core/base/integer.h"
#include "core/ops/contract.h"

enum {
    MOST_KEPT = 12, /* dimensions, as in kernels/contract_small.pk */
    MOST_SUMMED = 6,
    /* One item adds up an output's terms, so these keep a launch to some microseconds on a GPU. */
    MOST_TERMS = 64,
    MOST_WORK = 1 << 15,
    MOST_REACH = 1 << 26
};

typedef struct small_shape {
    struct {
        int32_t size, strides[PK_SIDES];
    } kept[MOST_KEPT];
    struct {
        int32_t size, strides[2];
    } summed[MOST_SUMMED];
} small_shape;

bool pk_is_small_contraction(const pk_contraction *c) {
    const pk_pair *pair = &c->pair;
    const pk_dimensions all = pk_dimensions_between(0, pair->count),
                        summed = pk_dimensions_between(pair->kept, pair->count);
    bool is_small = !c->overlaps && pair->kept <= MOST_KEPT && summed.count <= MOST_SUMMED &&
                    pk_dimensions_length(pair, &summed) <= MOST_TERMS && pk_dimensions_length(pair, &all) <= MOST_WORK;
    /* All of a host array's span would be moved, and not just its elements. */
    for (int side = 0; side < PK_SIDES; side++) {
        const pk_array *array = c->arrays[side];
        is_small &= !array || (!array->buffer->is_host && pk_layout_reach(&array->layout) < MOST_REACH);
        for (int d = 0; d < pair->count; d++)
            is_small &= !pair->axes[d][side].list && !pair->axes[d][side].is_picked;
    }
    return is_small;
}

/* All the memory from the array's lowest element to its highest. Returns where its first element is in that. */
static int64_t span_of(pk_array *span, const pk_array *array) {
    int64_t first = 0;
    for (const pk_axis *axis = array->layout.axes; axis < array->layout.axes + array->layout.rank; axis++)
        first += axis->stride < 0 ? pk_axis_reach(axis) : 0;
    pk_array_assign(span, array);
    span->layout.offset -= first;
    span->layout.rank = 1;
    span->layout.axes[0] = (pk_axis){.size = pk_layout_reach(&array->layout) + 1, .stride = 1};
    return first;
}

static int32_t stride_of(const pk_pair *pair, int side, int dimension) {
    return pk_moves_along(pair, side, dimension) ? (int32_t)pair->axes[dimension][side].stride : 0;
}

/* The kernel takes the fastest dimension first. */
static small_shape describe(const pk_pair *pair, const pk_dimensions *kept, const pk_dimensions *summed) {
    small_shape shape = {.summed[0].size = 1};
    for (int k = 0; k < kept->count; k++) {
        const int d = kept->items[kept->count - 1 - k];
        shape.kept[k].size = (int32_t)pk_dimension_size(pair, d);
        for (int side = 0; side < PK_SIDES; side++)
            shape.kept[k].strides[side] = stride_of(pair, side, d);
    }
    for (int k = 0; k < summed->count; k++) {
        const int d = summed->items[summed->count - 1 - k];
        shape.summed[k].size = (int32_t)pk_dimension_size(pair, d);
        for (int side = PK_LEFT; side <= PK_RIGHT; side++)
            shape.summed[k].strides[side - PK_LEFT] = stride_of(pair, side, d);
    }
    return shape;
}

pk_status pk_contract_small(const pk_contraction *c) {
    static const char *const names[] = {"out", "left", "right"}, *const firsts[] = {"out_at", "left_at", "right_at"};
    const pk_pair *pair = &c->pair;
    pk_dimensions kept = pk_dimensions_between(0, pair->kept), summed = pk_dimensions_between(pair->kept, pair->count);
    pk_dimensions_sort(&kept, pair, PK_OUT);
    pk_dimensions_sort(&summed, pair, PK_LEFT);
    const small_shape shape = describe(pair, &kept, &summed);

    pk_arguments arguments;
    arguments.count = 0;
    const pk_array *arrays[] = {c->arrays[PK_OUT], c->arrays[PK_LEFT],
                                c->arrays[c->arrays[PK_RIGHT] ? PK_RIGHT : PK_LEFT]};
    pk_array spans[PK_SIDES];
    for (int side = 0; side < PK_SIDES; side++) {
        pk_pass_index(&arguments, firsts[side], span_of(&spans[side], arrays[side]));
        pk_pass_array(&arguments, names[side], &spans[side], side == PK_OUT);
    }
    pk_pass_number(&arguments, "shape", pk_struct_value(&shape, sizeof shape));
    pk_pass_index(&arguments, "runs", pk_dimensions_length(pair, &summed) / shape.summed[0].size);
    pk_pass_constant(&arguments, "IS_PRODUCT", c->arrays[PK_RIGHT] != NULL);
    pk_pass_constant(&arguments, "SCALES", true);
    pk_pass_type(&arguments, "Value", c->scaling.total);
    pk_pass_wide_types(&arguments, spans[PK_LEFT].layout.type, spans[PK_RIGHT].layout.type, c->scaling.total);
    pk_pass_scaling(&arguments, &c->scaling);
    pk_log(&c->queue->log, "einsum: a small step, by the kernel that all those share");

    const pk_recipe recipe = {.sources = {&pk_source_contract_numbers, &pk_source_contract_small}};
    const pk_call call = {.operation = "einsum",
                          .kernel = "contract_small",
                          .recipe = &recipe,
                          .arguments = &arguments,
                          .rank = 1,
                          .range = {pk_dimensions_length(pair, &kept)}};
    return pk_call_run(c->queue, &call);
}
