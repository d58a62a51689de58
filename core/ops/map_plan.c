#include "core/ops/map_plan.h"

#include "core/base/dtype.h"
#include "core/ops/tuning.h"

enum {
    /* Without wide loads, this many narrow ones keep enough bytes in flight. */
    NARROW_LOADS = 4,
    /* Where operands run in different directions, a group takes a tile this many elements wide, so that the
     * cache serves the rest of each line that the crosswise operand touches. Shorter axes fit the cache anyway. */
    TILE_WIDTH = 32,
    SHORTEST_TILED_AXIS = 8,
    /* Long enough to hide what starting an item costs a CPU, short enough to share the work out. */
    CPU_BLOCK = 16384,
    CPU_TILE = 64
};

/* Finds an axis along which some operand runs faster than along the last, and moves it next to the last. */
static bool bring_crosswise_axis_in(pk_arrangement *arrangement, const pk_layout *const *layouts, int count) {
    int *order = arrangement->order;
    const int last = arrangement->rank - 1;
    if (last < 1 || layouts[0]->axes[order[last]].size < SHORTEST_TILED_AXIS)
        return false;
    for (int i = 1; i < count; i++) {
        int fastest = last;
        for (int k = 0; k < last; k++) {
            const int64_t stride = pk_abs(layouts[i]->axes[order[k]].stride);
            if (stride != 0 && stride < pk_abs(layouts[i]->axes[order[fastest]].stride))
                fastest = k;
        }
        if (fastest == last || layouts[i]->axes[order[fastest]].size < SHORTEST_TILED_AXIS)
            continue;
        const int axis = order[fastest];
        for (int k = fastest; k < last - 1; k++)
            order[k] = order[k + 1];
        order[last - 1] = axis;
        return true;
    }
    return false;
}

static void plan_for_cpu(pk_map_plan *plan, const pk_layout *folded, bool is_tiled, int cost) {
    plan->chunk = pk_layout_dense_chunk(folded, pk_affordable(PK_CPU_WIDTH, cost));
    plan->is_wide = true;
    plan->block[0] = is_tiled ? CPU_TILE : 1;
    plan->block[1] = is_tiled ? CPU_TILE : CPU_BLOCK;
}

static void plan_for_gpu(pk_map_plan *plan, const pk_layout *folded, int64_t widest, bool is_tiled, int cost,
                         const pk_traits *traits) {
    const int wide = pk_affordable((int)(PK_WIDE_BYTES / widest), cost), group = pk_builtin_group(traits);
    plan->is_wide = wide > 1 && pk_layout_aligned_chunk(folded, wide) == wide;
    plan->chunk = plan->is_wide ? wide : pk_affordable(widest == PK_WIDE_BYTES ? 2 : NARROW_LOADS, cost);
    plan->block[1] = is_tiled ? pk_clamp(TILE_WIDTH / plan->chunk, 1, group) : group;
    plan->block[0] = group / plan->block[1];
}

void pk_size_map(pk_map_plan *plan, const pk_layout *output, const pk_traits *traits) {
    plan->rows = plan->length = 1;
    for (int k = 0; k < plan->arrangement.rank; k++)
        *(pk_has_axis(plan->sets[0], k) ? &plan->rows : &plan->length) *= output->axes[plan->arrangement.order[k]].size;
    if (traits->is_cpu) {
        plan->range[0] = pk_divide_up(plan->rows, plan->block[0]);
        plan->range[1] = pk_divide_up(plan->length, plan->block[1]);
    } else {
        plan->range[0] = plan->rows;
        plan->range[1] = pk_divide_up(plan->length, plan->block[1] * plan->chunk) * plan->block[1];
    }
}

void pk_plan_map(pk_map_plan *plan, const pk_layout *const *layouts, int count, int cost, const pk_traits *traits) {
    pk_arrange(&plan->arrangement, layouts, count);
    const bool is_tiled = bring_crosswise_axis_in(&plan->arrangement, layouts, count);
    const pk_axis_set all = ((pk_axis_set)1 << plan->arrangement.rank) - 1;
    plan->sets[0] = is_tiled ? all >> 1 : 0;
    plan->sets[1] = all & ~plan->sets[0];

    pk_layout output = *layouts[0], folded;
    pk_layout_arrange(&output, &plan->arrangement);
    pk_layout_fold(&folded, &output, plan->sets, 2);
    int64_t widest = 1;
    for (int i = 0; i < count; i++)
        widest = pk_max(widest, pk_element_bytes(layouts[i]->type));
    cost += 2 * count; /* for the loads and stores */
    if (traits->is_cpu)
        plan_for_cpu(plan, &folded, is_tiled, cost);
    else
        plan_for_gpu(plan, &folded, widest, is_tiled, cost, traits);
    pk_size_map(plan, layouts[0], traits);
}
