/* The first half of tile_plan.h: the order of the dimensions. */
#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/layout/arrange.h"
#include "core/ops/tile_plan.h"
#include "core/ops/tuning.h"

enum {
    LEAST_OUTPUTS = 64, /* of one product; the smallest tile has four times as many */
    /* An array with less than this share of another's elements leaves the order to that one. */
    MINOR_SHARE = 8
};

static int role_of(const pk_pair *pair, const int *sides, int dimension) {
    if (dimension >= pair->kept)
        return PK_TERMS;
    const bool is_row = pk_moves_along(pair, sides[PK_LEFT], dimension),
               is_column = pk_moves_along(pair, sides[PK_RIGHT], dimension);
    return is_row == is_column ? PK_BATCH : is_row ? PK_TILE_ROWS : PK_TILE_COLUMNS;
}

static void assign_roles(pk_tile_walk *walk, const pk_pair *pair, int rows_side) {
    *walk = (pk_tile_walk){.sides = {PK_OUT, rows_side, PK_LEFT + PK_RIGHT - rows_side}};
    for (int d = 0; d < pair->count; d++)
        pk_dimensions_add(&walk->roles[role_of(pair, walk->sides, d)], d);
}

bool pk_is_worth_tiles(const pk_pair *pair) {
    pk_tile_walk walk;
    assign_roles(&walk, pair, PK_LEFT);
    const pk_dimensions *roles = walk.roles;
    const int64_t rows = pk_dimensions_length(pair, &roles[PK_TILE_ROWS]),
                  columns = pk_dimensions_length(pair, &roles[PK_TILE_COLUMNS]);
    const int64_t widest =
        roles[PK_BATCH].count + roles[PK_TERMS].count + pk_max(roles[PK_TILE_ROWS].count, roles[PK_TILE_COLUMNS].count);
    return rows > 1 && columns > 1 && rows * columns >= LEAST_OUTPUTS && widest <= PK_MAX_RANK;
}

/* The dimension along which an array's memory runs, or -1. */
static int fastest_dimension(const pk_pair *pair, int side) {
    pk_dimensions all = pk_dimensions_between(0, pair->count);
    pk_dimensions_sort(&all, pair, side);
    return all.count > 0 && pk_moves_along(pair, side, all.items[all.count - 1]) ? all.items[all.count - 1] : -1;
}

static int place_of(const pk_dimensions *dimensions, int dimension) {
    for (int k = 0; k < dimensions->count; k++)
        if (dimensions->items[k] == dimension)
            return k;
    return -1;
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
 * dimensions, a run of up to `run_bytes` of the first's comes innermost, and the second's dimension next. */
static void order_role(pk_tile_walk *walk, pk_pair *pair, int role, int first, int second, int64_t run_bytes) {
    pk_dimensions *dimensions = &walk->roles[role];
    const int inner = fastest_dimension(pair, first), next = fastest_dimension(pair, second);
    const int64_t counts[] = {count_elements(pair, first), count_elements(pair, second)};
    const bool first_minds = place_of(dimensions, inner) >= 0, second_minds = place_of(dimensions, next) >= 0;
    const bool follows_second = first_minds == second_minds ? counts[0] < counts[1] / MINOR_SHARE : second_minds;
    pk_dimensions_sort(dimensions, pair, follows_second ? second : first);
    if (!first_minds || !second_minds || follows_second || inner == next || counts[1] < counts[0] / MINOR_SHARE)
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
    return place_of(&walk->roles[PK_TERMS], fastest_dimension(pair, side)) >= 0;
}

/* Neighbouring items take neighbouring columns, so those are where the output's memory runs. */
void pk_plan_tile_walk(pk_tile_walk *walk, pk_pair *pair, bool is_loose) {
    assign_roles(walk, pair, PK_LEFT);
    if (place_of(&walk->roles[PK_TILE_ROWS], fastest_dimension(pair, PK_OUT)) >= 0)
        assign_roles(walk, pair, PK_RIGHT);
    const int rows = walk->sides[PK_LEFT], columns = walk->sides[PK_RIGHT];
    const int larger = count_elements(pair, rows) >= count_elements(pair, columns) ? rows : columns;
    pk_dimensions_sort(&walk->roles[PK_BATCH], pair, PK_OUT);
    order_role(walk, pair, PK_TILE_ROWS, rows, PK_OUT, 0);
    order_role(walk, pair, PK_TILE_COLUMNS, columns, PK_OUT, is_loose ? 0 : 2 * PK_SECTOR_BYTES);
    order_role(walk, pair, PK_TERMS, larger, PK_LEFT + PK_RIGHT - larger, is_loose ? 0 : PK_WIDE_BYTES);
    for (int role = PK_LEFT; role <= PK_RIGHT; role++)
        walk->along_terms[role] = runs_along_terms(walk, pair, walk->sides[role]);
}

bool pk_take_tile_walk(const pk_tile_walk *walk, pk_pair *pair) {
    bool suits = true;
    for (int k = 0; k < walk->split_count; k++)
        suits = suits && pk_pair_split(pair, walk->splits[k].dimension, walk->splits[k].size);
    for (int role = PK_TILE_ROWS; role <= PK_TILE_COLUMNS && suits; role++)
        for (int k = 0; k < walk->roles[role].count; k++)
            suits &= !pk_moves_along(pair, walk->sides[PK_LEFT + PK_RIGHT - role], walk->roles[role].items[k]);
    return suits;
}

_Static_assert((int)PK_TILE_ROWS == (int)PK_LEFT && (int)PK_TILE_COLUMNS == (int)PK_RIGHT, "an operand's lines");

void pk_tile_layout(pk_layout *layout, const pk_pair *pair, const pk_tile_walk *walk, int role, bool is_loose) {
    int roles[] = {PK_BATCH, PK_TILE_ROWS, PK_TILE_COLUMNS};
    if (role != PK_OUT) {
        roles[1] = walk->along_terms[role] ? role : PK_TERMS;
        roles[2] = walk->along_terms[role] ? PK_TERMS : role;
    }
    pk_dimensions all = {0};
    pk_axis_set sets[PK_LENGTH(roles)] = {0};
    for (size_t i = 0; i < PK_LENGTH(roles); i++) {
        for (int k = 0; k < walk->roles[roles[i]].count; k++) {
            sets[i] |= (pk_axis_set)1 << all.count;
            pk_dimensions_add(&all, walk->roles[roles[i]].items[k]);
        }
    }
    pk_layout whole;
    pk_pair_layout(&whole, pair, walk->sides[role], &all);
    whole.is_loose = is_loose;
    pk_layout_fold(layout, &whole, sets, PK_LENGTH(roles));
}
