/* A contraction as a batch of matrix products, whose rows, columns and terms are each any number of dimensions. */
#ifndef PK_OPS_TILE_PLAN_H
#define PK_OPS_TILE_PLAN_H

#include "core/base/traits.h"
#include "core/ops/pair.h"

enum { PK_BATCH, PK_TILE_ROWS, PK_TILE_COLUMNS, PK_TERMS, PK_ROLES };

/* Which dimension goes where. */
typedef struct pk_tile_walk {
    int sides[PK_SIDES]; /* the pair's output, its operand with the rows, and that with the columns */
    pk_dimensions roles[PK_ROLES];
    int split_count;
    struct {
        int dimension, size;
    } splits[PK_MOST_SPLITS];
    bool along_terms[PK_SIDES]; /* an operand's memory runs along them */
} pk_tile_walk;

/* How a group is laid over its tile; on a CPU, how one item is. Rows come first. */
typedef struct pk_tile_shape {
    int lanes[2]; /* items, or on a CPU, patches */
    int patch[2]; /* outputs that are in registers together */
    int depth;    /* terms that are fetched at a time */
    int resident; /* items that a compute unit should hold */
    int widths[PK_SIDES];
    int64_t slab_length;
} pk_tile_shape;

/* Whether enough is shared between rows and between columns. Otherwise a fold does better. */
bool pk_is_worth_tiles(const pk_pair *pair);

/* Also makes the walk's splits in the pair. A loose walk has none, so that it does for any sizes. */
void pk_plan_tile_walk(pk_tile_walk *walk, pk_pair *pair, bool is_loose);

/* Makes the splits of a walk that was planned for another pair. False if it is not right for this one. */
bool pk_take_tile_walk(const pk_tile_walk *walk, pk_pair *pair);

/* The layout that a kernel sees. That of the output is [batch, row, column]. That of an operand is [batch, line, term]
 * if it runs along its terms, and else [batch, term, line]. `role` counts as `sides` does. */
void pk_tile_layout(pk_layout *layout, const pk_pair *pair, const pk_tile_walk *walk, int role, bool is_loose);

/* From the three layouts that a kernel sees, and the lengths of the four roles. */
void pk_plan_tile_shape(pk_tile_shape *shape, const pk_layout *const *layouts, const int64_t *lengths, pk_dtype total,
                        const pk_traits *traits);

#endif
