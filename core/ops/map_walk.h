/* Choosing the order in which a map walks its axes, and which of them make up a tile. Pure. */
#ifndef PK_OPS_MAP_WALK_H
#define PK_OPS_MAP_WALK_H

#include "core/layout/arrange.h"

enum { PK_TILE_SIDE = 64 /* of a square one */ };

enum { PK_PLANES, PK_ROWS, PK_COLUMNS };

typedef struct pk_map_walk {
    pk_arrangement arrangement;
    pk_axis_set sets[3]; /* of the arranged axes, for each of the kernel's. Without tiles, all are columns. */
} pk_map_walk;

/* The layouts have one shape, and the first is an output. Returns the one that the tiles are for, or NULL. */
const pk_layout *pk_plan_map_walk(pk_map_walk *walk, const pk_layout *const *layouts, int count);

/* A layout's innermost axis among the rows of a tile. */
static inline const pk_axis *pk_tile_rows(const pk_map_walk *walk, const pk_layout *layout) {
    return pk_axis_at_place(layout, &walk->arrangement, __builtin_ctzll(walk->sets[PK_COLUMNS]) - 1);
}

/* Whether neighbouring items had better read a layout down the columns of a tile than along its rows. */
bool pk_runs_down_tiles(const pk_map_walk *walk, const pk_layout *layout);

/* Arranges a layout, and folds it to [plane, row, column]; or, if it is turned, to [plane, column, row]. */
void pk_map_fold(pk_layout *folded, const pk_layout *layout, const pk_map_walk *walk, bool is_turned);

#endif
