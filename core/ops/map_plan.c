#include "core/ops/map_plan.h"

#include "core/base/dtype.h"
#include "core/ops/tuning.h"

enum {
    /* Without wide loads, this many narrow ones keep enough bytes in flight. */
    NARROW_LOADS = 4,
    /* A tile of elements of up to 4 bytes is a square. One of larger elements has a quarter of that area. */
    TILE_GROUP = 512,
    TILE_ELEMENTS = PK_TILE_SIDE * PK_TILE_SIDE / TILE_GROUP,
    /* Where a list scatters the rows, only a long band of tiles uses up the blocks that each one fetches. */
    LISTED_BAND = 256,
    /* Where a list scatters a long row, this many items work on it, so that few rows are in a cache at once. */
    SHUFFLED_GROUP = 1024,
    /* Long enough to hide what starting an item costs a CPU, short enough to share the work out. */
    CPU_BLOCK = 16384
};

static bool is_shuffled(const pk_axis *axis) {
    return axis->list && !axis->list->is_increasing;
}

static void count_elements(pk_map_plan *plan, const pk_layout *output) {
    int64_t *const counts[] = {&plan->planes, &plan->rows, &plan->length};
    for (int set = PK_PLANES; set <= PK_COLUMNS; set++) {
        *counts[set] = 1;
        for (int k = 0; k < plan->walk.arrangement.rank; k++)
            if (pk_has_axis(plan->walk.sets[set], k))
                *counts[set] *= pk_axis_at_place(output, &plan->walk.arrangement, k)->size;
    }
}

/* `wide` if the layout can be moved in aligned chunks of that many, and else 1. */
static int aligned_width(const pk_map_plan *plan, const pk_layout *layout, bool is_turned, int wide) {
    pk_layout folded;
    pk_map_fold(&folded, layout, &plan->walk, is_turned);
    return pk_layout_aligned_chunk(&folded, wide) == wide ? wide : 1;
}

/* Of the shapes that waste about the least, the squarest. A side is shorter than a line of the cache only for an axis
 * that is. */
static void choose_tile(pk_map_plan *plan, int64_t area, int64_t widest) {
    int64_t least = widest < 4 ? PK_TILE_SIDE : PK_TILE_SIDE / 2;
    while (least * least > area)
        least /= 2;
    const int64_t highest = area / pk_min(pk_power_of_two_above(plan->length), least);
    double best = 0;
    for (int64_t height = pk_min(pk_power_of_two_above(plan->rows), least); height <= highest; height *= 2) {
        const int64_t breadth = area / height, oblong = pk_max(height / breadth, breadth / height);
        const double tiles = (double)pk_divide_up(plan->rows, height) * (double)pk_divide_up(plan->length, breadth);
        const double cost = tiles * (1 + 0.05 * __builtin_ctzll((uint64_t)oblong));
        if (best == 0 || cost < best) {
            best = cost;
            plan->tile[0] = height;
            plan->tile[1] = breadth;
        }
    }
}

static void choose_turned(pk_map_plan *plan, const pk_map_problem *p, const pk_traits *traits) {
    /* In bytes for each element. The padding is at most as large as the tile. */
    int64_t room = traits->local_memory / 2 / (plan->tile[0] * plan->tile[1]);
    for (int i = p->output_count; i < p->count; i++) {
        const pk_layout *input = p->layouts[i];
        if (pk_element_bytes(input->type) > room || pk_layout_has_holes(input) ||
            !pk_runs_down_tiles(&plan->walk, input))
            continue;
        room -= pk_element_bytes(input->type);
        plan->turned |= UINT64_C(1) << p->numbers[i];
    }
}

static void plan_tiles(pk_map_plan *plan, const pk_map_problem *p, const pk_layout *crosswise, int64_t widest, int cost,
                       const pk_traits *traits) {
    const bool is_cheap = cost <= PK_CHEAP_COST;
    plan->kernel = "map_tiles";
    plan->group = is_cheap && widest <= 4 ? pk_group_up_to(TILE_GROUP, traits) : pk_builtin_group(traits);
    plan->resident = is_cheap ? PK_RESIDENT_ITEMS : 0;
    plan->chunk = pk_affordable(widest <= 4 ? TILE_ELEMENTS : TILE_ELEMENTS / 2, cost);
    plan->band = is_shuffled(pk_tile_rows(&plan->walk, crosswise)) ? LISTED_BAND : 1;
    choose_tile(plan, (int64_t)plan->group * plan->chunk, widest);
    choose_turned(plan, p, traits);

    const int wide = (int)pk_min(PK_WIDE_BYTES / widest, plan->chunk);
    if (plan->length % wide == 0 && plan->tile[1] >= wide)
        plan->width = aligned_width(plan, p->layouts[0], false, wide);
    if (plan->turned && plan->rows % wide == 0 && plan->tile[0] >= wide)
        plan->tall = aligned_width(plan, crosswise, true, wide);
}

static void plan_run(pk_map_plan *plan, const pk_map_problem *p, int64_t widest, int cost, const pk_traits *traits) {
    const pk_arrangement *arrangement = &plan->walk.arrangement;
    plan->kernel = "map";
    plan->group = pk_builtin_group(traits);
    for (int i = 0; i < p->count && arrangement->rank > 1 && cost <= PK_CHEAP_COST; i++) {
        const pk_axis *last = pk_axis_at_place(p->layouts[i], arrangement, arrangement->rank - 1);
        if (is_shuffled(last) && last->size >= SHUFFLED_GROUP)
            plan->group = pk_group_up_to(SHUFFLED_GROUP, traits);
    }
    plan->width = aligned_width(plan, p->layouts[0], false, pk_affordable((int)(PK_WIDE_BYTES / widest), cost));
    plan->chunk = plan->width > 1 ? plan->width : pk_affordable(widest == PK_WIDE_BYTES ? 2 : NARROW_LOADS, cost);
    plan->tile[0] = 1;
    plan->tile[1] = (int64_t)plan->group * plan->chunk;
}

static void plan_for_cpu(pk_map_plan *plan, const pk_map_problem *p, int cost) {
    pk_layout folded;
    pk_map_fold(&folded, p->layouts[0], &plan->walk, false);
    plan->kernel = "map_cpu";
    plan->chunk = plan->width = pk_layout_dense_chunk(&folded, pk_affordable(PK_CPU_WIDTH, cost));
    plan->tile[0] = plan->walk.sets[PK_ROWS] ? PK_TILE_SIDE : 1;
    plan->tile[1] = plan->walk.sets[PK_ROWS] ? PK_CPU_WIDTH
                                             : CPU_BLOCK; /* no more rows of a crosswise input than a cache has ways */
}

bool pk_size_map(pk_map_plan *plan, const pk_layout *output, const pk_traits *traits) {
    count_elements(plan, output);
    const int64_t down = pk_divide_up(plan->rows, plan->tile[0]), across = pk_divide_up(plan->length, plan->tile[1]);
    const bool has_tiles = !traits->is_cpu && plan->walk.sets[PK_ROWS];
    plan->bands = pk_divide_up(down, plan->band);
    plan->rank = traits->is_cpu ? 2 : has_tiles ? 3 : 1;
    plan->range[0] = plan->rank == 1 ? across * plan->group : plan->planes * plan->bands;
    plan->range[1] = plan->rank == 1 ? 1 : across;
    plan->range[2] = has_tiles ? pk_divide_up(down, plan->bands) * plan->group : 1;
    return !has_tiles || (plan->length % plan->width == 0 && plan->rows % plan->tall == 0);
}

void pk_plan_map(pk_map_plan *plan, const pk_map_problem *problem, const pk_traits *traits) {
    *plan = (pk_map_plan){.width = 1, .tall = 1, .group = 1, .band = 1};
    const pk_layout *crosswise = pk_plan_map_walk(&plan->walk, problem->layouts, problem->count);
    count_elements(plan, problem->layouts[0]);
    int64_t widest = 1;
    for (int i = 0; i < problem->count; i++)
        widest = pk_max(widest, pk_element_bytes(problem->layouts[i]->type));
    const int cost = problem->cost + 2 * problem->count; /* with the loads and stores */
    if (traits->is_cpu)
        plan_for_cpu(plan, problem, cost);
    else if (crosswise)
        plan_tiles(plan, problem, crosswise, widest, cost, traits);
    else
        plan_run(plan, problem, widest, cost, traits);
    pk_size_map(plan, problem->layouts[0], traits);
}
