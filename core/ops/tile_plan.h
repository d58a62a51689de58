/* How the tiled kernels go through a step. */
#ifndef PK_OPS_TILE_PLAN_H
#define PK_OPS_TILE_PLAN_H

#include "core/base/traits.h"
#include "core/ops/roles.h"

/* An array with less than this share of another's elements leaves the order to that one. */
enum { PK_MINOR_SHARE = 8 };

/* Which dimension goes where. */
typedef struct pk_tile_walk {
    pk_roles roles;
    int split_count;
    struct {
        int dimension, size;
    } splits[PK_MOST_SPLITS];
    bool along_terms[PK_SIDES]; /* an operand's memory runs along them */
    bool has_crosswise_terms;   /* both do, but along different ones */
} pk_tile_walk;

/* How a group is laid over its tile; on a CPU, how one item is. Rows come first. */
typedef struct pk_tile_shape {
    int lanes[2];      /* items, or on a CPU, patches */
    int patch[2];      /* outputs that are in registers together */
    int layers;        /* among which the columns are shared out */
    int column_vector; /* columns of a patch that lie side by side */
    int depth;         /* terms that are fetched at a time */
    int resident;      /* items that a compute unit should hold */
    int widths[PK_SIDES];
    int64_t slab_length;
} pk_tile_shape;

/* Whether enough is shared between rows and between columns. Otherwise a fold does better. */
bool pk_is_worth_tiles(const pk_pair *pair);

/* Also makes the walk's splits in the pair. A loose walk has none, so that it does for any sizes. Only the
 * kernel for GPUs can turn. */
void pk_plan_tile_walk(pk_tile_walk *walk, pk_pair *pair, bool is_loose, bool may_turn);

/* Makes the splits of a walk that was planned for another pair. False if it is not right for this one. */
bool pk_take_tile_walk(const pk_tile_walk *walk, pk_pair *pair);

static inline bool pk_walk_turns(const pk_tile_walk *walk) {
    return walk->roles.of[PK_LAYERS].count > 0;
}

/* The role that is the last axis of an array, as a kernel sees it. `role` counts as `sides` does. */
int pk_fastest_role(const pk_tile_walk *walk, int role);

/* The dimensions of each of an array's axes, as kernels/contract_tile.pk describes them. */
void pk_tile_axes(pk_dimensions *axes, const pk_tile_walk *walk, int role);

/* From the three layouts that a kernel sees, and the lengths of the roles. */
void pk_plan_tile_shape(pk_tile_shape *shape, const pk_tile_walk *walk, const pk_layout *const *layouts,
                        const int64_t *lengths, pk_dtype total, const pk_traits *traits);

int64_t pk_tiles_down(const pk_tile_shape *shape, const int64_t *lengths);
int64_t pk_tiles_across(const pk_tile_shape *shape, const int64_t *lengths);

#endif
