#include "core/ops/fold_plan.h"

#include "core/ops/fold_group.h"
#include "core/ops/tuning.h"

enum {
    /* Groups for each compute unit at which a launch is split no further: four rounds of a full GPU. The last round
     * is the emptiest, so there are twice as many where the outputs are too few for partial results to matter. */
    GROUPS_PER_UNIT = 16,
    FEW_OUTPUTS = 64,
    /* Items for each core of a CPU, so that an interrupted core does not hold the others up. */
    ITEMS_PER_CORE = 8,
    /* Terms that one running total takes at most. This bounds the rounding error of a sum. */
    LONGEST_RUN = 1024,
    /* A slab's partial result is at most this fraction of the bytes that it stands for. */
    SCRATCH_SHARE = 96,
    /* Work below this, in bytes for one group or one core's item, is not worth the launch that a split adds. */
    LEAST_SPLIT_BYTES = 32 << 10,
    /* Slabs start at multiples of this, so chunks never straddle two, and sums of ones stay exact. */
    SLAB_ALIGNMENT = 64,
    CPU_ROWS = 4,
    CPU_LONG_AXIS = 256,
    /* Long runs of a row matter more to the prefetcher than keeping all the totals in the first-level cache. */
    CPU_TOTALS_BYTES = 32 << 10
};

/* Cuts the reduced axis into slabs. `wanted` groups (or items, on a CPU) would fill the device. */
static void split(pk_fold_plan *plan, const pk_fold_problem *p, int64_t wanted, int64_t totals_per_output) {
    const int64_t pieces = pk_max(pk_divide_up(p->kept, plan->breadth) * plan->tiles, 1);
    const int64_t outputs = pk_max(pk_min(plan->breadth, p->kept) / plan->tiles, 1);
    const int64_t shortest =
        pk_max(SCRATCH_SHARE * p->state_bytes / p->widest, LEAST_SPLIT_BYTES / (p->widest * outputs));
    const int64_t for_speed = pk_min(wanted / pieces, p->length / pk_max(shortest, 1));
    const int64_t slabs = pk_max(pk_max(for_speed, pk_divide_up(p->length, LONGEST_RUN * totals_per_output)), 1);
    const int64_t trip = totals_per_output * plan->unroll * (p->walk->runs_along_reduced ? plan->width : 1);
    plan->slab_length = pk_round_up(pk_max(pk_divide_up(p->length, slabs), 1), pk_max(SLAB_ALIGNMENT, trip));
    if (p->longest_slab)
        plan->slab_length = pk_min(plan->slab_length, p->longest_slab);
}

static void plan_gpu(pk_fold_plan *plan, const pk_fold_problem *p, const pk_traits *traits) {
    const bool is_one_round = pk_plan_fold_group(plan, p, traits);
    const int64_t per_unit = p->kept <= FEW_OUTPUTS ? 2 * GROUPS_PER_UNIT : GROUPS_PER_UNIT;
    split(plan, p, is_one_round ? 1 : traits->compute_units * per_unit, INT64_C(1) << plan->depth_bits);
}

/* Two vectors at a time where there are enough. Along a long kept axis, the compiler makes better ones by itself. */
static int cpu_width(const pk_fold_problem *p) {
    const int64_t count = p->walk->runs_along_reduced ? p->length : p->kept;
    if (!p->walk->runs_along_reduced && count >= CPU_LONG_AXIS && !p->principal->axes[p->principal->rank - 1].is_joined)
        return 1;
    return count >= CPU_LONG_AXIS / 4 ? 2 * PK_CPU_WIDTH : PK_CPU_WIDTH;
}

static void plan_cpu(pk_fold_plan *plan, const pk_fold_problem *p, int64_t wanted) {
    plan->width = pk_layout_dense_chunk(p->principal, pk_affordable(cpu_width(p), p->cost));
    plan->places = pk_affordable(CPU_ROWS, p->cost * plan->width);
    plan->unroll = 1;
    if (p->walk->runs_along_reduced) {
        plan->kernel = "fold_rows_cpu";
        plan->places = p->kept >= plan->places ? plan->places : 1;
        plan->block = pk_round_up(pk_max(LEAST_SPLIT_BYTES / pk_max(p->length * p->widest, 1), 1), plan->places);
    } else {
        plan->kernel = "fold_columns_cpu";
        plan->block = pk_power_of_two_below(CPU_TOTALS_BYTES / p->state_bytes);
    }
    plan->breadth = plan->block;
    split(plan, p, wanted, p->walk->runs_along_reduced ? plan->width : 1);
}

bool pk_size_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits) {
    plan->slabs = pk_max(pk_divide_up(problem->length, plan->slab_length), 1);
    plan->items = pk_divide_up(problem->kept, plan->breadth) * plan->tiles * plan->group;
    const bool along_reduced = problem->walk->runs_along_reduced;
    if (plan->slides)
        return (along_reduced ? problem->length : problem->kept) >= plan->width;
    return traits->is_cpu || along_reduced || problem->kept % plan->width == 0;
}

void pk_plan_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits) {
    *plan = (pk_fold_plan){.group = 1, .tiles = 1};
    if (traits->is_cpu)
        plan_cpu(plan, problem, (int64_t)traits->compute_units * ITEMS_PER_CORE);
    else
        plan_gpu(plan, problem, traits);
    pk_size_fold(plan, problem, traits);
}
