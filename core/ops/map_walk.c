#include "core/ops/map_walk.h"

#include "core/base/dtype.h"
#include "core/ops/tuning.h"

enum {
    /* An operand that agrees with the output for this long is read as well in the output's order as in its own. */
    RUN_BYTES = 256
};

/* Among the places in the set, the one with the layout's smallest stride; or -1. */
static int fastest_among(const pk_layout *layout, const pk_arrangement *arrangement, pk_axis_set places) {
    int fastest = -1;
    for (int k = 0; k < arrangement->rank; k++) {
        const int64_t stride = pk_abs(pk_axis_at_place(layout, arrangement, k)->stride);
        if (pk_has_axis(places, k) && stride != 0 &&
            (fastest < 0 || stride <= pk_abs(pk_axis_at_place(layout, arrangement, fastest)->stride)))
            fastest = k;
    }
    return fastest;
}

/* Follows the layout from the innermost place while it runs as the output does. Returns the place that it would rather
 * go on with, or -1 if it agrees for long enough. */
static int find_crossing(const pk_layout *layout, const pk_arrangement *arrangement) {
    int64_t bytes = pk_element_bytes(layout->type);
    pk_axis_set outer = ((pk_axis_set)1 << arrangement->rank) - 1;
    for (int k = arrangement->rank - 1; k > 0 && bytes < RUN_BYTES; k--, outer >>= 1) {
        const int fastest = fastest_among(layout, arrangement, outer);
        const pk_axis *own = pk_axis_at_place(layout, arrangement, k);
        if (own->stride != 0 && fastest != k)
            return pk_abs(pk_axis_at_place(layout, arrangement, fastest)->stride) * pk_element_bytes(layout->type) <
                           RUN_BYTES
                       ? fastest
                       : -1;
        bytes *= own->size;
    }
    return -1;
}

/* The axes of a tile, as it grows. Rows and columns are places in the first arrangement, fastest first. */
typedef struct side {
    int places[PK_LAYOUT_AXES], count;
    int64_t size;
} side;

typedef struct tiling {
    const pk_layout *const *layouts;
    int layout_count;
    const pk_arrangement *arrangement;
    pk_axis_set left;
    side rows, columns;
} tiling;

static void take(tiling *t, side *s, int place) {
    s->places[s->count++] = place;
    s->size *= pk_axis_at_place(t->layouts[0], t->arrangement, place)->size;
    t->left &= ~((pk_axis_set)1 << place);
}

static bool merges_into(const tiling *t, const side *s, int place) {
    for (int i = 0; i < t->layout_count; i++)
        if (!pk_axes_merge(pk_axis_at_place(t->layouts[i], t->arrangement, place),
                           pk_axis_at_place(t->layouts[i], t->arrangement, s->places[s->count - 1])))
            return false;
    return true;
}

/* Adds the leader's next axes until the side is long enough, and beyond that while they cost no division. */
static void grow(tiling *t, side *s, const pk_layout *leader, int64_t wanted) {
    while (t->left) {
        const int fastest = fastest_among(leader, t->arrangement, t->left);
        const int place = fastest >= 0 ? fastest : 63 - __builtin_clzll(t->left);
        if (s->size >= wanted && !merges_into(t, s, place))
            return;
        take(t, s, place);
    }
}

/* Grows a side only as far as the leader's memory goes on: not past an axis that the other side has taken. */
static void grow_along_memory(tiling *t, side *s, const pk_layout *leader, pk_axis_set passed) {
    const int64_t step = pk_abs(pk_axis_at_place(leader, t->arrangement, s->places[0])->stride);
    for (pk_axis_set ahead = ~passed; s->size * step < PK_TILE_SIDE * 3 / 4;) {
        const int place = fastest_among(leader, t->arrangement, ahead);
        if (place < 0 || !pk_has_axis(t->left, place))
            return;
        take(t, s, place);
        ahead &= ~((pk_axis_set)1 << place);
    }
}

static pk_axis_set append(pk_arrangement *to, const pk_arrangement *from, const side *s) {
    for (int k = s->count - 1; k >= 0; k--)
        to->order[to->rank++] = from->order[s->places[k]];
    return (((pk_axis_set)1 << s->count) - 1) << (to->rank - s->count);
}

/* The columns are the output's fastest axes, and the rows those of the crosswise layout. If one side is short, the
 * other has to fill the tile. What is left is the planes. */
static void choose_sets(pk_map_walk *walk, const pk_layout *const *layouts, int count, const pk_layout *crosswise,
                        int crossing) {
    const pk_arrangement before = walk->arrangement;
    tiling t = {layouts, count, &before, ((pk_axis_set)1 << before.rank) - 1, .rows.size = 1, .columns.size = 1};
    const int64_t down = pk_abs(pk_axis_at_place(crosswise, &before, crossing)->stride);
    pk_axis_set passed = (pk_axis_set)1 << crossing;
    for (int k = 0; k < before.rank; k++)
        passed |= (pk_axis_set)(pk_abs(pk_axis_at_place(crosswise, &before, k)->stride) < down) << k;
    take(&t, &t.rows, crossing);
    take(&t, &t.columns, before.rank - 1);
    grow_along_memory(&t, &t.columns, layouts[0], (pk_axis_set)1 << (before.rank - 1));
    grow_along_memory(&t, &t.rows, crosswise, passed);
    side *shorter = t.rows.size < t.columns.size ? &t.rows : &t.columns;
    const int64_t wanted =
        shorter->size < PK_TILE_SIDE / 2 ? INT64_C(2) * PK_TILE_SIDE * PK_TILE_SIDE / shorter->size : 0;
    grow(&t, &t.columns, layouts[0], shorter == &t.rows ? wanted : 0);
    grow(&t, &t.rows, crosswise, shorter == &t.rows ? 0 : wanted);

    side planes = {.size = 1};
    while (t.left)
        take(&t, &planes, 63 - __builtin_clzll(t.left));
    walk->arrangement.rank = 0;
    walk->sets[PK_PLANES] = append(&walk->arrangement, &before, &planes);
    walk->sets[PK_ROWS] = append(&walk->arrangement, &before, &t.rows);
    walk->sets[PK_COLUMNS] = append(&walk->arrangement, &before, &t.columns);
}

const pk_layout *pk_plan_map_walk(pk_map_walk *walk, const pk_layout *const *layouts, int count) {
    pk_arrange(&walk->arrangement, layouts, count);
    const pk_layout *crosswise = NULL;
    int crossing = -1;
    const int64_t bytes = pk_layout_count(layouts[0]) * pk_element_bytes(layouts[0]->type);
    for (int i = 1; i < count && bytes >= PK_LEAST_TILED_BYTES; i++) {
        const int own = find_crossing(layouts[i], &walk->arrangement);
        if (own >= 0 && (!crosswise || pk_layout_reach(layouts[i]) > pk_layout_reach(crosswise))) {
            crosswise = layouts[i];
            crossing = own;
        }
    }
    walk->sets[PK_PLANES] = walk->sets[PK_ROWS] = 0;
    walk->sets[PK_COLUMNS] = ((pk_axis_set)1 << walk->arrangement.rank) - 1;
    if (crosswise)
        choose_sets(walk, layouts, count, crosswise, crossing);
    return crosswise;
}

bool pk_runs_down_tiles(const pk_map_walk *walk, const pk_layout *layout) {
    const pk_arrangement *arrangement = &walk->arrangement;
    const int64_t down = pk_abs(pk_tile_rows(walk, layout)->stride);
    const int64_t along = pk_abs(pk_axis_at_place(layout, arrangement, arrangement->rank - 1)->stride);
    return down > 0 && (down < along || down * pk_element_bytes(layout->type) < PK_SECTOR_BYTES) &&
           find_crossing(layout, arrangement) >= 0;
}

void pk_map_fold(pk_layout *folded, const pk_layout *layout, const pk_map_walk *walk, bool is_turned) {
    const pk_axis_set sets[] = {walk->sets[PK_PLANES], walk->sets[is_turned ? PK_COLUMNS : PK_ROWS],
                                walk->sets[is_turned ? PK_ROWS : PK_COLUMNS]};
    pk_layout arranged;
    pk_layout_copy(&arranged, layout);
    pk_layout_arrange(&arranged, &walk->arrangement);
    pk_layout_fold(folded, &arranged, sets, 3);
}
