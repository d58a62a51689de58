/* One step of a contraction, as its planners see it: a list of dimensions, each with its axis in all three arrays. */
#ifndef PK_OPS_PAIR_H
#define PK_OPS_PAIR_H

#include "core/layout/layout.h"

enum { PK_OUT, PK_LEFT, PK_RIGHT, PK_SIDES };
enum { PK_MOST_SPLITS = 3, PK_MOST_DIMENSIONS = 2 * PK_LAYOUT_AXES + PK_MOST_SPLITS };

#define PK_MOST_TERMS 0x1p58

typedef struct pk_pair {
    const pk_layout *layouts[PK_SIDES]; /* with no right one, the left alone is summed */
    int count;
    int kept;                                   /* the first dimensions are the output's, and the others are summed */
    pk_axis axes[PK_MOST_DIMENSIONS][PK_SIDES]; /* broadcast where an array lacks the dimension */
} pk_pair;

/* Some of the dimensions, slowest first. */
typedef struct pk_dimensions {
    int count;
    uint8_t items[PK_MOST_DIMENSIONS];
} pk_dimensions;

static inline int64_t pk_dimension_size(const pk_pair *pair, int dimension) {
    return pair->axes[dimension][PK_OUT].size;
}

static inline bool pk_moves_along(const pk_pair *pair, int side, int dimension) {
    const pk_axis *axis = &pair->axes[dimension][side];
    return axis->list || (axis->stride != 0 && axis->size > 1);
}

static inline void pk_dimensions_add(pk_dimensions *dimensions, int dimension) {
    dimensions->items[dimensions->count++] = (uint8_t)dimension;
}

static inline void pk_dimensions_append(pk_dimensions *dimensions, const pk_dimensions *more) {
    for (int k = 0; k < more->count; k++)
        pk_dimensions_add(dimensions, more->items[k]);
}

pk_dimensions pk_dimensions_between(int first, int end);

bool pk_dimensions_have(const pk_dimensions *dimensions, int dimension);

/* The dimension along which an array's memory runs, or -1. */
int pk_fastest_dimension(const pk_pair *pair, int side);

/* The product of their sizes. */
int64_t pk_dimensions_length(const pk_pair *pair, const pk_dimensions *dimensions);

/* Puts them in the order of one array's memory. */
void pk_dimensions_sort(pk_dimensions *dimensions, const pk_pair *pair, int side);

/* One array with these dimensions for its axes, of which there must be no more than a layout has. */
void pk_pair_layout(pk_layout *layout, const pk_pair *pair, int side, const pk_dimensions *dimensions);

/* The same as a kernel sees it, with an axis for each of three lists of dimensions. */
enum { PK_FOLDED_AXES = 3 };
void pk_pair_fold(pk_layout *layout, const pk_pair *pair, int side, const pk_dimensions *axes, bool is_loose);

/* Leaves the slower part of a dimension in its place, and adds the faster, of this size, at the end. False, with the
 * pair unchanged, if the size does not divide or a list is in the way. */
bool pk_pair_split(pk_pair *pair, int dimension, int64_t size);

#endif
