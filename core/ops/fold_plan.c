#include "core/ops/fold_plan.h"

#include "core/base/dtype.h"
#include "core/ops/tuning.h"

enum {
    /* Groups for each compute unit at which a launch is split no further: two rounds of a full GPU. */
    GROUPS_PER_UNIT = 16,
    /* Items for each core of a CPU, so that an interrupted core does not hold the others up. */
    ITEMS_PER_CORE = 8,
    /* Terms that one running total takes at most. This bounds the rounding error of a sum. */
    LONGEST_RUN = 1024,
    /* A slab's partial result is at most this fraction of the bytes that it stands for. */
    SCRATCH_SHARE = 64,
    /* Work below this, in bytes for one group or one core's item, is not worth the launch that a split adds. */
    LEAST_SPLIT_BYTES = 32 << 10,
    /* Slabs start at multiples of this, so chunks never straddle two, and sums of ones stay exact. */
    SLAB_ALIGNMENT = 64,
    /* Loads in flight for each item: with 16 bytes each, and with fewer. */
    WIDE_LOADS = 4,
    NARROW_LOADS = 8,
    /* Bytes of totals that an item can keep in registers, and its group exchange in local memory. */
    TOTALS_BYTES = 64,
    /* Items that read side by side before any are sent elsewhere: 512 bytes at a time suits the memory. */
    COALESCED_LANES = 32,
    /* Chunks for each lane, at least, before a row is spread over more than COALESCED_LANES. */
    CHUNKS_PER_LANE = 16,
    LONG_ROWS = 2,
    CPU_ROWS = 4,
    CPU_TOTALS_BYTES = 8 << 10, /* a quarter of a first-level cache */
    /* Memory moves in blocks of this size, so a list with an entry in most of them might as well be streamed. */
    MEMORY_BLOCK = 64,
    LEAST_REUSE = 64,
    LEAST_REARRANGED_WORK = 1 << 16
};

static int log2_of(int64_t power) {
    return __builtin_ctzll((uint64_t)power);
}

/* Cuts the reduced axis into slabs. Unsplit, the work is groups (or items, on a CPU) that make `breadth`
 * outputs each, where `wanted` would fill the device. */
static void split(pk_fold_plan *plan, const pk_fold_problem *p, int64_t wanted, int64_t breadth,
                  int64_t totals_per_output) {
    const int64_t pieces = pk_divide_up(p->kept, breadth);
    const int64_t shortest =
        pk_max(SCRATCH_SHARE * p->state_bytes / p->widest, LEAST_SPLIT_BYTES / (p->widest * pk_min(breadth, p->kept)));
    const int64_t for_speed = pk_min(wanted / pieces, p->length / pk_max(shortest, 1));
    const int64_t slabs = pk_max(pk_max(for_speed, pk_divide_up(p->length, LONGEST_RUN * totals_per_output)), 1);
    const int64_t alignment = pk_max(SLAB_ALIGNMENT, totals_per_output * plan->unroll);
    plan->slab_length = pk_round_up(pk_max(pk_divide_up(p->length, slabs), 1), alignment);
    plan->breadth = breadth;
}

static int gpu_width(const pk_fold_problem *p) {
    int width = pk_affordable((int)(PK_WIDE_BYTES / p->widest), p->cost);
    if (!p->runs_along_reduced)
        width = (int)pk_min(width, pk_power_of_two_below(TOTALS_BYTES / p->state_bytes));
    const bool fits = p->runs_along_reduced ? p->length >= width : p->kept % width == 0;
    return fits && pk_layout_aligned_chunk(p->principal, width) == width ? width : 1;
}

static int gpu_loads(const pk_fold_plan *plan, const pk_fold_problem *p) {
    return pk_affordable(plan->width * p->widest == PK_WIDE_BYTES ? WIDE_LOADS : NARROW_LOADS, p->cost * plan->width);
}

static void plan_gpu_rows(pk_fold_plan *plan, const pk_fold_problem *p, int64_t wanted) {
    const int64_t chunks = pk_divide_up(p->length, plan->width), group = plan->group;
    const int loads = gpu_loads(plan, p);
    int64_t lanes = pk_min(pk_power_of_two_above(chunks), pk_min(COALESCED_LANES, group));
    while (lanes < group && chunks >= 2 * lanes * CHUNKS_PER_LANE)
        lanes *= 2;
    /* Several rows for each team only while that still leaves enough groups. Long rows go fewer at a time: the last
     * groups to start run on a nearly empty device, so the launch ends sooner if each makes fewer trips to memory. */
    const int most_rows = chunks >= lanes * CHUNKS_PER_LANE ? LONG_ROWS : WIDE_LOADS;
    const int rows = (int)pk_min(pk_min(loads, most_rows), pk_power_of_two_below(TOTALS_BYTES / p->state_bytes));
    plan->rows = p->kept / rows / (group / lanes) >= wanted / 2 ? rows : 1;
    plan->unroll = loads / plan->rows;
    while (lanes < group && p->kept / plan->rows / (group / lanes) < wanted / 2 && chunks >= 2 * lanes * plan->unroll)
        lanes *= 2;

    plan->kernel = "fold_rows";
    plan->lane_bits = log2_of(lanes);
    split(plan, p, wanted, group / lanes * plan->rows, lanes);
}

static void plan_gpu_columns(pk_fold_plan *plan, const pk_fold_problem *p, int64_t wanted) {
    const int64_t chunks = p->kept / plan->width, group = plan->group;
    plan->rows = 1;
    plan->unroll = gpu_loads(plan, p);
    /* A short reduced axis cannot keep many layers busy, so the group lies flatter. */
    const int64_t depth = pk_power_of_two_below(p->length / (2 * (int64_t)plan->unroll));
    const int64_t lanes =
        pk_min(pk_clamp(group / depth, pk_min(COALESCED_LANES, group), group), pk_power_of_two_above(chunks));
    plan->kernel = "fold_columns";
    plan->lane_bits = log2_of(lanes);
    /* With narrow loads, the last few groups cannot keep the memory busy, so each gets less to do. */
    split(plan, p, plan->width > 1 ? wanted : 2 * wanted, lanes * plan->width, group / lanes);
}

static void plan_cpu(pk_fold_plan *plan, const pk_fold_problem *p, int64_t wanted) {
    const int width = pk_affordable(PK_CPU_WIDTH, p->cost);
    plan->width = pk_layout_dense_chunk(p->principal, width) == width ? width : 1;
    plan->rows = pk_affordable(CPU_ROWS, p->cost * plan->width);
    plan->unroll = 1;
    if (p->runs_along_reduced) {
        plan->kernel = "fold_rows_cpu";
        plan->rows = p->kept >= plan->rows ? plan->rows : 1;
        plan->block = pk_round_up(pk_max(LEAST_SPLIT_BYTES / pk_max(p->length * p->widest, 1), 1), plan->rows);
    } else {
        plan->kernel = "fold_columns_cpu";
        plan->block = pk_power_of_two_below(CPU_TOTALS_BYTES / p->state_bytes);
    }
    split(plan, p, wanted, plan->block, p->runs_along_reduced ? plan->width : 1);
}

static void plan_gpu(pk_fold_plan *plan, const pk_fold_problem *p, const pk_traits *traits) {
    plan->group = pk_builtin_group(traits);
    plan->width = gpu_width(p);
    const int64_t wanted = (int64_t)traits->compute_units * GROUPS_PER_UNIT;
    if (p->runs_along_reduced)
        plan_gpu_rows(plan, p, wanted);
    else
        plan_gpu_columns(plan, p, wanted);
}

bool pk_size_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits) {
    plan->slabs = pk_max(pk_divide_up(problem->length, plan->slab_length), 1);
    plan->items = pk_divide_up(problem->kept, plan->breadth) * plan->group;
    return traits->is_cpu || problem->runs_along_reduced || problem->kept % plan->width == 0;
}

void pk_plan_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits) {
    *plan = (pk_fold_plan){.group = 1};
    if (traits->is_cpu)
        plan_cpu(plan, problem, (int64_t)traits->compute_units * ITEMS_PER_CORE);
    else
        plan_gpu(plan, problem, traits);
    pk_size_fold(plan, problem, traits);
}

bool pk_is_fastest_axis(const pk_layout *layout, int axis) {
    for (int i = 0; i < layout->rank; i++) {
        const pk_axis *other = &layout->axes[i];
        if (other->size > 1 && other->stride != 0 && pk_abs(other->stride) < pk_abs(layout->axes[axis].stride))
            return false;
    }
    return true;
}

bool pk_worth_rearranging(const pk_layout *layout, int64_t reuse) {
    return reuse >= LEAST_REUSE && pk_layout_count(layout) >= LEAST_REARRANGED_WORK;
}

pk_gather_strategy pk_plan_gather(const pk_layout *layout, int axis, int64_t reuse, const pk_traits *traits) {
    const pk_positions *list = layout->axes[axis].list;
    if (!list || pk_axis_has_holes(&layout->axes[axis]) || layout->is_loose || !pk_is_fastest_axis(layout, axis) ||
        !pk_worth_rearranging(layout, reuse))
        return PK_GATHER_DIRECT;
    /* A CPU pays for each element that it streams, and a GPU only for each block. The longer vector must also
     * stay a small share of the matrix. */
    const int64_t per_block = traits->is_cpu ? PK_CPU_WIDTH / 2 : MEMORY_BLOCK / pk_element_bytes(layout->type);
    const int64_t sparsest = pk_min(per_block, reuse / LEAST_REUSE + 2);
    if (layout->axes[axis].stride == 1 && (list->highest - list->lowest) / sparsest < list->count)
        return PK_GATHER_DENSE;
    return list->is_increasing ? PK_GATHER_DIRECT : PK_GATHER_SORTED;
}
