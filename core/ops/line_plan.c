#include "core/ops/line_plan.h"

#include "core/base/dtype.h"
#include "core/ops/gather_plan.h"
#include "core/ops/tuning.h"

enum {
    LONGEST_CHAIN = 1024, /* of sums, each of which rounds the one before */
    SHORTEST_SLAB = 64,   /* which keeps scratch small */
    FEW_STEPS = 8,        /* take less time than the launches that cutting them up would add */
    /* Items for a GPU's compute unit: enough to keep memory busy, and so many that the last ones hardly matter. */
    BUSY_ITEMS = 256,
    PLENTY_OF_ITEMS = 8192,
    STORING_ITEMS = 65536,  /* so that the teams of a scan, which run at one time, store near to one another */
    SMALL_STEP_BYTES = 128, /* that an item loads at once, where nothing else hides the wait */
    CPU_GROUP = 16,
    SHARING_GROUP = 512 /* whose items then have few lines between them in a compute unit's cache */
};

/* The last axis in the set that has several entries, or NULL. */
static const pk_axis *innermost(const pk_layout *layout, pk_axis_set set) {
    for (int i = layout->rank - 1; i >= 0; i--)
        if (pk_has_axis(set, i) && layout->axes[i].size > 1)
            return &layout->axes[i];
    return NULL;
}

/* Lines whose neighbours do not fill a sector are better walked along, by teams that share what they fetch. */
static bool runs_across(const pk_line_problem *problem, int64_t lines) {
    const pk_axis *along = innermost(problem->layout, problem->along),
                  *kept = innermost(problem->layout, ~problem->along);
    if (!kept || !along)
        return kept != NULL;
    const int64_t bytes = pk_element_bytes(problem->layout->type);
    return kept->stride != 0 && pk_abs(kept->stride) < pk_abs(along->stride) &&
           pk_min(pk_abs(along->stride), lines) * bytes >= PK_SECTOR_BYTES;
}

static int choose_width(const pk_line_problem *problem, bool is_across, const pk_traits *traits) {
    const int wide = pk_affordable(traits->is_cpu ? PK_CPU_WIDTH : (int)pk_min(PK_WIDE_BYTES / problem->widest, 8),
                                   2 * problem->cost);
    if (traits->is_cpu || problem->work == PK_LINES_TREE)
        return wide;
    /* Narrow stores of a wide chunk would each write a part of many sectors. */
    pk_layout folded;
    const pk_axis_set sets[] = {is_across ? problem->along : ~problem->along,
                                is_across ? ~problem->along : problem->along};
    pk_layout_fold(&folded, problem->layout, sets, 2);
    return pk_layout_aligned_chunk(&folded, wide) == wide ? wide : 1;
}

int64_t pk_line_items(const pk_line_plan *plan, int64_t lines) {
    return (plan->is_across ? pk_divide_up(lines, plan->width) : lines) * plan->slabs << plan->team_bits;
}

static void cut(pk_line_plan *plan, int64_t length, int64_t slab_length) {
    plan->slab_length = slab_length;
    plan->slabs = pk_max(pk_divide_up(length, slab_length), 1);
}

/* A scan reads a line twice if it has several slabs, so it settles for fewer items. */
static void choose_slabs(pk_line_plan *plan, const pk_line_problem *problem, int64_t length, const pk_traits *traits) {
    const int64_t round = plan->is_across ? 1 : plan->width << plan->team_bits, step = round * plan->unroll;
    const int levels = plan->is_across ? PK_TREE_LEVELS_ACROSS : PK_TREE_LEVELS_ALONG;
    cut(plan, length, problem->work == PK_LINES_TREE ? step << (levels - 1) : round * LONGEST_CHAIN);
    const int64_t on_gpu = problem->work == PK_LINES_SCAN && !plan->is_across ? STORING_ITEMS : PLENTY_OF_ITEMS;
    const int64_t busy = (int64_t)traits->compute_units * (traits->is_cpu ? CPU_GROUP : BUSY_ITEMS),
                  plenty = traits->is_cpu ? 4 * busy : traits->compute_units * on_gpu;
    const bool is_enough = pk_line_items(plan, plan->lines) >= (problem->work == PK_LINES_TREE ? 8 * busy : busy);
    if (plan->slabs == 1 && (is_enough || length <= (traits->is_cpu ? plan->slab_length : FEW_STEPS * step)))
        return;
    while (plan->slab_length > pk_max(step, SHORTEST_SLAB) && pk_line_items(plan, plan->lines) < plenty)
        cut(plan, length, plan->slab_length / 2);
}

/* A line that is gathered out of order comes back to each sector of memory many times. That costs little only if all
 * its parts are read at the same time, and in one place. */
static bool is_shuffled(const pk_line_problem *problem, int64_t lines) {
    const pk_axis *along = innermost(problem->layout, problem->along);
    return along && along->list && !along->list->is_increasing && pk_worth_rearranging(problem->layout, lines);
}

static int64_t step_length(const pk_line_plan *plan) {
    return (int64_t)plan->width * plan->unroll << plan->team_bits;
}

/* Each team takes one step, which is so short that a group has about one line. */
static void share_lines(pk_line_plan *plan, int64_t length, const pk_traits *traits) {
    plan->has_slabs_first = true;
    plan->group = pk_group_up_to(SHARING_GROUP, traits);
    while (step_length(plan) > SHORTEST_SLAB && (int64_t)plan->group * plan->width * plan->unroll >= 2 * length &&
           plan->width * plan->unroll > 1)
        *(plan->width > 1 ? &plan->width : &plan->unroll) /= 2;
    cut(plan, length, step_length(plan));
}

/* A tree with little work waits on memory once for each step, so it has more items, and takes fewer steps. */
static bool is_small_tree(const pk_line_problem *problem, const pk_line_plan *plan, int64_t length,
                          const pk_traits *traits) {
    const int64_t items = pk_divide_up(plan->lines, plan->width) * pk_divide_up(length, SHORTEST_SLAB);
    return problem->work == PK_LINES_TREE && !traits->is_cpu && items < (int64_t)traits->compute_units * BUSY_ITEMS;
}

static int choose_unroll(const pk_line_problem *problem, const pk_line_plan *plan, const pk_traits *traits) {
    /* To scan a chunk of 8-byte terms along a line takes so many registers that more loads would leave too few items.
     */
    const bool is_crowded = problem->work == PK_LINES_SCAN && !plan->is_across && problem->widest >= 8;
    const int loads = traits->is_cpu ? 1 + (problem->work == PK_LINES_TREE) : plan->width == 1 ? 8 : is_crowded ? 2 : 4;
    return pk_affordable(loads, 2 * plan->width * problem->cost);
}

static void choose_team(pk_line_plan *plan, const pk_line_problem *problem, int64_t length, const pk_traits *traits) {
    const int64_t chunks = pk_power_of_two_above(pk_divide_up(length, plan->width));
    /* A team that stores covers a sector each time, even where the lines are short. */
    const int64_t least =
        problem->work == PK_LINES_TREE || length <= plan->width ? 1 : PK_SECTOR_BYTES / (plan->width * problem->widest);
    const int64_t team =
        pk_min(pk_max(pk_divide_up(chunks, plan->unroll), pk_min(least, pk_power_of_two_above(length))),
               pk_min(traits->subgroup_size, plan->group));
    plan->team_bits = __builtin_ctzll((uint64_t)team);
    if (!traits->is_cpu && problem->work == PK_LINES_TREE)
        plan->unroll = (int)pk_min(plan->unroll, pk_divide_up(chunks, team));
}

void pk_plan_lines(pk_line_plan *plan, const pk_line_problem *problem, const pk_traits *traits) {
    const int64_t length = pk_layout_count_along(problem->layout, problem->along);
    *plan = (pk_line_plan){.group = traits->is_cpu && traits->subgroup_size == 1 ? CPU_GROUP : pk_builtin_group(traits),
                           .lines = pk_layout_count_along(problem->layout, ~problem->along)};
    const bool is_in_order = problem->work == PK_LINES_SCAN_IN_ORDER, is_across = runs_across(problem, plan->lines);
    plan->is_across = is_across || is_in_order;
    plan->width = plan->is_across == is_across ? choose_width(problem, is_across, traits) : 1;
    plan->unroll = choose_unroll(problem, plan, traits);
    if (!plan->is_across) {
        choose_team(plan, problem, length, traits);
    } else if (is_small_tree(problem, plan, length, traits)) {
        plan->width = 1;
        plan->unroll = pk_affordable(
            (int)pk_clamp(pk_power_of_two_above(length), 8, SMALL_STEP_BYTES / problem->widest), problem->cost);
    }
    if (is_in_order) {
        cut(plan, length, SHORTEST_SLAB);
    } else if (problem->work == PK_LINES_TREE && !plan->is_across && step_length(plan) >= SHORTEST_SLAB &&
               is_shuffled(problem, plan->lines)) {
        share_lines(plan, length, traits);
    } else {
        choose_slabs(plan, problem, length, traits);
    }
}
