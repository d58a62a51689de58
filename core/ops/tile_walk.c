/* The first half of tile_plan.h: the order of the dimensions. */
#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/tile_plan.h"
#include "core/ops/tuning.h"

enum {
    LEAST_OUTPUTS = 64, /* of one product; the smallest tile has four times as many */
    /* A run of the output that is this long wastes little on the sectors at its ends. */
    LONG_RUN_BYTES = 512,
    /* With more terms for each output than this, it does not matter how scattered the stores are. */
    MOST_TURNED_TERMS = 4096
};

bool pk_is_worth_tiles(const pk_pair *pair) {
    pk_roles assigned;
    pk_assign_roles(&assigned, pair);
    const pk_dimensions *roles = assigned.of;
    const int64_t rows = pk_dimensions_length(pair, &roles[PK_TILE_ROWS]),
                  columns = pk_dimensions_length(pair, &roles[PK_TILE_COLUMNS]);
    const int64_t widest =
        roles[PK_BATCH].count + roles[PK_TERMS].count + pk_max(roles[PK_TILE_ROWS].count, roles[PK_TILE_COLUMNS].count);
    return rows > 1 && columns > 1 && rows * columns >= LEAST_OUTPUTS && widest <= PK_MAX_RANK;
}

static void move_to_end(pk_dimensions *dimensions, int dimension) {
    pk_dimensions moved = {0};
    for (int k = 0; k < dimensions->count; k++)
        if (dimensions->items[k] != dimension)
            pk_dimensions_add(&moved, dimensions->items[k]);
    pk_dimensions_add(&moved, dimension);
    *dimensions = moved;
}

static int64_t count_elements(const pk_pair *pair, int side) {
    int64_t count = 1;
    for (int d = 0; d < pair->count; d++)
        count *= pk_moves_along(pair, side, d) ? pk_dimension_size(pair, d) : 1;
    return count;
}

/* Two arrays share a role, and its order goes to the one whose memory runs along it. Where both do, but along different
 * dimensions, a run of up to `run_bytes` of the first's comes innermost, and the second's dimension, `next`, after it.
 */
static void order_role(pk_tile_walk *walk, pk_pair *pair, int role, int first, int second, int next,
                       int64_t run_bytes) {
    pk_dimensions *dimensions = &walk->roles.of[role];
    const int inner = pk_fastest_dimension(pair, first);
    const int64_t counts[] = {count_elements(pair, first), count_elements(pair, second)};
    const bool first_minds = pk_dimensions_have(dimensions, inner), second_minds = pk_dimensions_have(dimensions, next);
    /* However small the operand with the rows is, each tile across reads it again. */
    const bool is_minor = counts[0] < counts[1] / PK_MINOR_SHARE && !(role == PK_TILE_ROWS && first_minds);
    const bool follows_second = first_minds == second_minds ? is_minor : second_minds;
    pk_dimensions_sort(dimensions, pair, follows_second ? second : first);
    if (!first_minds || !second_minds || follows_second || inner == next || counts[1] < counts[0] / PK_MINOR_SHARE)
        return;

    const int64_t size = pk_dimension_size(pair, inner),
                  run = pk_min(size & -size, run_bytes / pk_element_bytes(pair->layouts[first]->type));
    move_to_end(dimensions, next);
    if (run * pk_element_bytes(pair->layouts[first]->type) >= PK_WIDE_BYTES && run < size &&
        pk_pair_split(pair, inner, run)) {
        walk->splits[walk->split_count].dimension = inner;
        walk->splits[walk->split_count++].size = (int)run;
        pk_dimensions_add(dimensions, pair->count - 1);
    } else {
        move_to_end(dimensions, inner);
    }
}

static bool runs_along_terms(const pk_tile_walk *walk, const pk_pair *pair, int side) {
    return pk_dimensions_have(&walk->roles.of[PK_TERMS], pk_fastest_dimension(pair, side));
}

/* The output's fastest columns, as far as they lie side by side, up to a long run or up to the dimension `end`. */
static pk_dimensions fastest_columns(const pk_tile_walk *walk, const pk_pair *pair, int end) {
    pk_dimensions sorted = walk->roles.of[PK_TILE_COLUMNS], run = {0};
    pk_dimensions_sort(&sorted, pair, PK_OUT);
    const int64_t longest = LONG_RUN_BYTES / pk_element_bytes(pair->layouts[PK_OUT]->type);
    for (int64_t reach = 0; sorted.count > 0 && pk_dimensions_length(pair, &run) < longest;) {
        const int dimension = sorted.items[--sorted.count];
        const pk_axis *axis = &pair->axes[dimension][PK_OUT];
        if (dimension == end || (run.count > 0 && pk_abs(axis->stride) != reach))
            break;
        reach = pk_abs(axis->stride) * axis->size;
        pk_dimensions_add(&run, dimension);
    }
    pk_dimensions_sort(&run, pair, PK_OUT);
    return run;
}

/* Where the output's memory goes on after its fastest columns, unless those make a long run; or else -1. */
static int dimension_after_columns(const pk_tile_walk *walk, const pk_pair *pair) {
    const pk_dimensions run = fastest_columns(walk, pair, -1);
    pk_dimensions rest = {0};
    for (int d = 0; d < pair->kept; d++)
        if (!pk_dimensions_have(&run, d))
            pk_dimensions_add(&rest, d);
    pk_dimensions_sort(&rest, pair, PK_OUT);
    const int64_t bytes = pk_dimensions_length(pair, &run) * pk_element_bytes(pair->layouts[PK_OUT]->type);
    return bytes < LONG_RUN_BYTES && rest.count > 0 ? rest.items[rest.count - 1] : -1;
}

/* Not if the output goes on along the operand's dimension within a sector, since its own order then suits both. */
static bool wants_to_turn(const pk_tile_walk *walk, const pk_pair *pair) {
    const pk_dimensions *columns = &walk->roles.of[PK_TILE_COLUMNS];
    const int inner = pk_fastest_dimension(pair, walk->roles.sides[PK_RIGHT]);
    if (!pk_dimensions_have(columns, inner) || !pk_dimensions_have(columns, pk_fastest_dimension(pair, PK_OUT)))
        return false;
    const int64_t step = pk_abs(pair->axes[inner][PK_OUT].stride) * pk_element_bytes(pair->layouts[PK_OUT]->type);
    return inner != pk_fastest_dimension(pair, PK_OUT) && step >= PK_SECTOR_BYTES &&
           pk_dimensions_length(pair, &walk->roles.of[PK_TERMS]) <= MOST_TURNED_TERMS;
}

/* The output's fastest columns stay so, and the others become layers, in the order of the operand. */
static void turn(pk_tile_walk *walk, const pk_pair *pair) {
    const int operand = walk->roles.sides[PK_RIGHT];
    const pk_dimensions all = walk->roles.of[PK_TILE_COLUMNS],
                        run = fastest_columns(walk, pair, pk_fastest_dimension(pair, operand));
    walk->roles.of[PK_TILE_COLUMNS] = run;
    for (int k = 0; k < all.count; k++)
        if (!pk_dimensions_have(&run, all.items[k]))
            pk_dimensions_add(&walk->roles.of[PK_LAYERS], all.items[k]);
    pk_dimensions_sort(&walk->roles.of[PK_LAYERS], pair, operand);
}

/* Neighbouring items take neighbouring columns, so those are where the output's memory runs. */
void pk_plan_tile_walk(pk_tile_walk *walk, pk_pair *pair, bool is_loose, bool may_turn) {
    const int fastest = pk_fastest_dimension(pair, PK_OUT);
    *walk = (pk_tile_walk){0};
    pk_assign_roles(&walk->roles, pair);
    const int rows = walk->roles.sides[PK_LEFT], columns = walk->roles.sides[PK_RIGHT];
    const int larger = count_elements(pair, rows) >= count_elements(pair, columns) ? rows : columns,
              smaller = PK_LEFT + PK_RIGHT - larger;
    pk_dimensions_sort(&walk->roles.of[PK_BATCH], pair, PK_OUT);
    order_role(walk, pair, PK_TILE_ROWS, rows, PK_OUT, dimension_after_columns(walk, pair),
               is_loose ? 0 : PK_SECTOR_BYTES);
    if (may_turn && wants_to_turn(walk, pair))
        turn(walk, pair);
    else
        order_role(walk, pair, PK_TILE_COLUMNS, columns, PK_OUT, fastest, is_loose ? 0 : 2 * PK_SECTOR_BYTES);
    order_role(walk, pair, PK_TERMS, larger, smaller, pk_fastest_dimension(pair, smaller),
               is_loose ? 0 : PK_WIDE_BYTES);
    for (int role = PK_LEFT; role <= PK_RIGHT; role++)
        walk->along_terms[role] = runs_along_terms(walk, pair, walk->roles.sides[role]);
    walk->has_crosswise_terms = walk->along_terms[PK_LEFT] && walk->along_terms[PK_RIGHT] &&
                                pk_fastest_dimension(pair, rows) != pk_fastest_dimension(pair, columns);
}

bool pk_take_tile_walk(const pk_tile_walk *walk, pk_pair *pair) {
    bool suits = true;
    for (int k = 0; k < walk->split_count; k++)
        suits = suits && pk_pair_split(pair, walk->splits[k].dimension, walk->splits[k].size);
    return suits && pk_roles_suit(&walk->roles, pair);
}

int pk_fastest_role(const pk_tile_walk *walk, int role) {
    if (role == PK_OUT)
        return PK_TILE_COLUMNS;
    return walk->along_terms[role] ? PK_TERMS : role == PK_RIGHT && pk_walk_turns(walk) ? PK_LAYERS : role;
}

void pk_tile_axes(pk_dimensions *axes, const pk_tile_walk *walk, int role) {
    const int last = pk_fastest_role(walk, role);
    axes[0] = walk->roles.of[PK_BATCH];
    if (role == PK_OUT || last == PK_LAYERS)
        pk_dimensions_append(&axes[0], &walk->roles.of[role == PK_OUT ? PK_LAYERS : PK_TILE_COLUMNS]);
    axes[1] = walk->roles.of[role == PK_OUT ? PK_TILE_ROWS : last == PK_TERMS ? role : PK_TERMS];
    axes[2] = walk->roles.of[last];
}
