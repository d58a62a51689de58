#include "core/ops/fold_group.h"

#include "core/ops/tuning.h"

enum {
    /* What an item keeps in flight, and in how many loads at most, since each takes a register however narrow it is. */
    FLIGHT_BYTES = 64,
    MOST_LOADS = 16,
    /* Bytes of totals that an item can keep in registers, and its group exchange in local memory. */
    TOTALS_BYTES = 64,
    MOST_PLACES = 8,
    /* Memory is fastest when neighbouring items read this much side by side. */
    SEGMENT_BYTES = 512,
    /* Where two operands run different ways, a sub-group goes about this far along each. */
    CROSSING = 8,
    CACHED_BYTES = 128 << 10, /* half a first-level cache */
    /* A fold that takes no more trips to memory than this is over before a second launch could start. */
    FEW_TRIPS = 4,
    /* Bytes for each compute unit: above the first, a group reads whole lines; above the second, a launch is so long
     * that idle units cost more than a split. */
    SMALL_SHARE = 64 << 10,
    LARGE_SHARE = 1 << 20
};

/* What suits one kind of load. A short-lived item does best with the widest, and narrow ones need more work to pay for
 * starting and for merging. */
typedef struct habit {
    int loads;      /* in flight */
    int sharing;    /* outputs that an item takes at least, if they have loads in common */
    int revisits;   /* chunks that an item may take while its neighbours read only part of a line */
    int least_work; /* chunks for each item, before a group is made any deeper than that */
} habit;

static habit habit_for(int64_t chunk_bytes, bool slides) {
    if (slides) /* each chunk is two loads */
        return (habit){FLIGHT_BYTES / PK_WIDE_BYTES, 2, 8, 8};
    const int loads = (int)pk_min(FLIGHT_BYTES / chunk_bytes, MOST_LOADS);
    return chunk_bytes < 8 ? (habit){loads, 4, 8, 32} : (habit){loads, 2, 2, chunk_bytes == 8 ? 16 : 4};
}

/* Sliding pays where it makes narrow loads wide, except along a run so short that its ragged end is most of the work.
 */
static bool should_slide(const pk_fold_problem *p, int aligned, int most, int64_t count) {
    const bool is_dense =
        !p->principal->axes[p->principal->rank - 1].is_joined && pk_layout_dense_chunk(p->principal, most) == most;
    const bool is_long = count * p->widest >= PK_LINE_BYTES || (!p->walk->runs_along_reduced && p->widest <= 2);
    return p->may_slide && is_dense && is_long && aligned * p->widest < 8 && most * p->widest >= 8 && most > 2;
}

static void choose_width(pk_fold_plan *plan, const pk_fold_problem *p) {
    const bool along_reduced = p->walk->runs_along_reduced;
    const int64_t count = along_reduced ? p->length : p->kept;
    const int most =
        (int)pk_min(pk_affordable((int)(PK_WIDE_BYTES / p->widest), p->cost),
                    pk_power_of_two_below(along_reduced ? count : pk_min(count, TOTALS_BYTES / p->state_bytes)));
    int aligned = pk_layout_aligned_chunk(p->principal, most);
    while (!along_reduced && count % aligned != 0)
        aligned /= 2;
    plan->slides = should_slide(p, aligned, most, count);
    plan->width = plan->slides ? most : aligned;
}

typedef struct shape {
    const pk_fold_problem *problem;
    habit habit;
    int64_t across;         /* outputs in a chunk */
    int64_t terms, outputs; /* in chunks */
    int64_t step_bytes;     /* from one chunk to the next in memory */
    /* These are powers of two. */
    int64_t group, depth, unroll, places;
    int64_t beside; /* members that are neighbours in one layer, at least */
    int64_t lanes;  /* across a tile; 0 without tiles */
} shape;

static int64_t members_of(const shape *s) {
    return s->group / s->depth;
}

static int64_t terms_per_item(const shape *s) {
    return pk_divide_up(s->terms, s->depth);
}

static int64_t items_of(const shape *s) {
    return pk_divide_up(s->outputs, members_of(s) * s->places) * s->group;
}

static int64_t chunks_in(const shape *s, int64_t bytes) {
    return pk_power_of_two_above(bytes / s->step_bytes);
}

static bool is_tiled(const shape *s) {
    return s->problem->walk->pattern >= PK_FOLD_TILED_INPUT;
}

/* After a short run of one kind of axis, memory goes on along the other, and so must the group. */
static int64_t suit_interleaving(shape *s, int width) {
    const pk_fold_walk *walk = s->problem->walk;
    const int64_t run = pk_divide_up(walk->run, width);
    if (!walk->runs_along_reduced && run < s->beside && walk->run % width == 0)
        s->lanes = s->beside = pk_power_of_two_above(run);
    if (!walk->runs_along_reduced || run * s->step_bytes >= SEGMENT_BYTES)
        return s->group;
    return pk_max(pk_power_of_two_below(run), s->group / pk_power_of_two_above(walk->next));
}

/* Sets how far a group reaches along the kept axis, and returns how deep it may be. */
static int64_t suit_pattern(shape *s, int width) {
    const pk_fold_walk *walk = s->problem->walk;
    const int64_t crossing = pk_max(chunks_in(s, PK_SECTOR_BYTES), CROSSING);
    const int64_t outputs = pk_power_of_two_above(s->outputs);
    const int64_t line = pk_min(pk_power_of_two_above(pk_divide_up(walk->run, s->across)), s->group);
    s->beside = walk->runs_along_reduced ? 1 : pk_min(pk_min(chunks_in(s, SEGMENT_BYTES), s->group), outputs);
    switch (walk->pattern) {
    case PK_FOLD_INTERLEAVED: return suit_interleaving(s, width);
    case PK_FOLD_CROSSED:
        s->beside = pk_min(s->beside, crossing);
        return walk->runs_along_reduced ? pk_max(crossing, s->group / outputs) : s->group;
    case PK_FOLD_TILED_INPUT: s->lanes = s->beside = pk_min(line, crossing); return 1;
    case PK_FOLD_TILED_SHARED:
    case PK_FOLD_TILED_OUTPUT: /* so that a tile has four lines or more */
        s->lanes = pk_min(line, walk->runs_along_reduced ? CROSSING : pk_min(s->beside, pk_max(s->group / 4, 1)));
        s->beside = walk->runs_along_reduced ? 1 : s->lanes;
        return s->group / pk_max(s->lanes, INT64_C(2) * CROSSING);
    default: return s->group;
    }
}

static void choose_depth(shape *s, int64_t deepest) {
    const bool is_crossed = s->problem->walk->pattern == PK_FOLD_CROSSED;
    for (; s->depth < pk_min(deepest, s->group / s->beside); s->depth *= 2) {
        const bool reads_lines = !is_crossed && s->depth * s->beside >= PK_LINE_BYTES / s->step_bytes;
        const int64_t most =
            reads_lines ? 2 * s->habit.least_work - 1 : pk_min(s->habit.revisits, 2 * s->habit.least_work - 1);
        if (terms_per_item(s) <= most && members_of(s) < 2 * s->outputs)
            break;
    }
}

/* Memory is a little faster for one long row than for two, so a single vector that stays in the cache is not shared.
 * Narrow loads and small types cannot afford the extra instructions. */
static bool is_worth_sharing(const shape *s) {
    const pk_fold_problem *p = s->problem;
    const bool is_cheap = p->shared_loads == 1 && p->length * p->widest <= CACHED_BYTES && p->widest >= 4 &&
                          s->step_bytes >= PK_WIDE_BYTES / 2 && s->depth == s->group &&
                          terms_per_item(s) > s->habit.loads;
    return p->walk->runs_along_reduced && p->shared_loads > 0 && !is_cheap;
}

/* Spends the loads in flight on the terms first, and what is left on more outputs. */
static void share_loads_out(shape *s, int64_t least_places, int64_t most_places) {
    const int64_t loads = s->habit.loads, terms = pk_power_of_two_above(terms_per_item(s));
    most_places = pk_min(most_places, pk_power_of_two_above(pk_divide_up(s->outputs, members_of(s))));
    s->places = pk_min(pk_max(loads / terms, pk_min(least_places, loads)), most_places);
    s->unroll = pk_min(loads / s->places, terms);
}

/* Deepens the group until the device is full: by narrowing it while there are too few groups, and then by adding items.
 */
static void spread(shape *s, int64_t narrowest, const pk_traits *traits) {
    const pk_fold_problem *p = s->problem;
    const int64_t room = (int64_t)traits->compute_units * PK_RESIDENT_ITEMS;
    const int64_t item_bytes = (p->has_positions ? 2 : 1) * p->state_bytes * s->across;
    const int64_t largest = pk_min(p->cost > PK_CHEAP_COST ? s->group : pk_group_up_to(PK_RESIDENT_ITEMS, traits),
                                   pk_power_of_two_below(traits->local_memory / item_bytes));
    s->places = 1;
    for (; 2 * items_of(s) <= room && terms_per_item(s) > s->habit.loads; s->depth *= 2) {
        const bool can_narrow = members_of(s) > narrowest;
        if (s->group < largest && (!can_narrow || 4 * items_of(s) / s->group >= INT64_C(3) * traits->compute_units))
            s->group *= 2;
        else if (!can_narrow)
            break;
    }
    share_loads_out(s, 1, 1);
}

/* The launch that finishes a split costs as much as several trips to memory. So a problem with few outputs is spread,
 * if it can be, over one round of groups that the device holds all at once. */
static bool try_one_round(shape *s, const pk_traits *traits) {
    const pk_fold_problem *p = s->problem;
    const int64_t units = pk_max(traits->compute_units, 1), room = units * PK_RESIDENT_ITEMS;
    if (items_of(s) > room || p->walk->pattern >= PK_FOLD_CROSSED || s->lanes)
        return false;
    const int64_t share = p->kept * p->length * p->widest / units;
    shape round = *s;
    spread(&round,
           p->walk->runs_along_reduced ? 1 : chunks_in(s, share > SMALL_SHARE ? PK_LINE_BYTES : PK_SECTOR_BYTES),
           traits);
    const bool fills = share > LARGE_SHARE ? 8 * items_of(&round) >= 7 * room && s->habit.loads < MOST_LOADS
                                           : 2 * items_of(&round) > room;
    if (!fills && terms_per_item(&round) > (int64_t)FEW_TRIPS * s->habit.loads)
        return false;
    *s = round;
    return true;
}

static int log2_of(int64_t power) {
    return __builtin_ctzll((uint64_t)power);
}

static void write_tiles(pk_fold_plan *plan, const shape *s) {
    const pk_fold_walk *walk = s->problem->walk;
    const bool has_lines = is_tiled(s) || (s->lanes && s->depth > 1);
    const int64_t places = members_of(s) * s->places;
    const int64_t most_lines = is_tiled(s) ? pk_power_of_two_above(s->problem->kept / walk->run) : places;
    const int64_t lanes = has_lines ? pk_clamp(places / most_lines, pk_min(s->lanes, places), places) : 1;
    plan->is_tiled = has_lines;
    plan->layer_bit = walk->runs_along_reduced ? 0 : log2_of(has_lines && !is_tiled(s) ? s->beside : members_of(s));
    plan->depth_bits = log2_of(s->depth);
    plan->lane_bits = log2_of(lanes);
    plan->run_bits = walk->pattern == PK_FOLD_TILED_OUTPUT ? log2_of(places / lanes) : 0;
    plan->pitch = has_lines ? pk_divide_up(walk->run, s->across) : 1;
    plan->tiles = pk_divide_up(plan->pitch, lanes);
    plan->breadth = places / lanes * plan->pitch * s->across;
}

static shape first_shape(const pk_fold_plan *plan, const pk_fold_problem *p, const pk_traits *traits) {
    const int64_t bytes = plan->width * p->widest, stride = pk_abs(p->principal->axes[p->principal->rank - 1].stride);
    const int64_t across = p->walk->runs_along_reduced ? 1 : plan->width, along = plan->width / across;
    shape s = {.problem = p,
               .habit = habit_for(bytes, plan->slides),
               .across = across,
               .terms = plan->slides ? p->length / along : pk_divide_up(p->length, along),
               .outputs = pk_divide_up(p->kept, across),
               .step_bytes = pk_clamp(bytes * pk_min(stride, PK_LINE_BYTES), bytes, PK_LINE_BYTES),
               .group = pk_builtin_group(traits),
               .depth = 1};
    s.habit.loads = pk_affordable(s.habit.loads, p->cost * plan->width);
    return s;
}

bool pk_plan_fold_group(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits) {
    choose_width(plan, problem);
    shape s = first_shape(plan, problem, traits);
    choose_depth(&s, suit_pattern(&s, plan->width));
    share_loads_out(&s,
                    is_tiled(&s)           ? MOST_PLACES / 2
                    : is_worth_sharing(&s) ? s.habit.sharing
                                           : 1,
                    pk_min(MOST_PLACES, pk_power_of_two_below(TOTALS_BYTES / (problem->state_bytes * s.across))));
    const bool is_one_round = try_one_round(&s, traits);
    const bool is_wide = plan->width * problem->widest == PK_WIDE_BYTES;

    /* Items that make one trip with wide loads need few registers, and gain more from having many of them. */
    const bool is_brief =
        terms_per_item(&s) <= s.unroll && is_wide && !plan->slides && s.group == pk_builtin_group(traits);
    plan->kernel = "fold";
    plan->group = (int)s.group;
    plan->resident = is_brief || problem->cost > PK_CHEAP_COST ? 0 : PK_RESIDENT_ITEMS;
    plan->unroll = (int)s.unroll;
    plan->places = (int)s.places;
    write_tiles(plan, &s);
    /* Delivering several outputs without the exchange pays only where narrow loads leave no instructions to spare. */
    plan->is_direct = problem->walk->runs_along_reduced && !plan->is_tiled && s.depth <= traits->subgroup_size &&
                      (s.places == 1 || (s.depth == 1 && !is_wide));
    return is_one_round;
}
