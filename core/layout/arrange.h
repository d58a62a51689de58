/* Choosing the order in which an operation walks its axes, and folding them into the few that a kernel sees. */
#ifndef PK_LAYOUT_ARRANGE_H
#define PK_LAYOUT_ARRANGE_H

#include "core/layout/layout.h"

/* A set of axes, one bit each. */
typedef uint64_t pk_axis_set;

static inline bool pk_has_axis(pk_axis_set set, int axis) {
    return set >> axis & 1;
}

typedef struct pk_arrangement {
    int rank;
    int order[PK_LAYOUT_AXES]; /* slowest first; single axes are left out, unless the layouts are loose */
    pk_axis_set reversed;
} pk_arrangement;

static inline const pk_axis *pk_axis_at_place(const pk_layout *layout, const pk_arrangement *arrangement, int place) {
    return &layout->axes[arrangement->order[place]];
}

/* Orders the axes of layouts of one shape so that memory is walked forwards, with the smallest stride last.
 * Where layouts disagree, the earlier one has its way. */
void pk_arrange(pk_arrangement *arrangement, const pk_layout *const *layouts, int count);

/* Whether an arrangement that was made for other layouts is right for these too. */
bool pk_arrangement_suits(const pk_arrangement *arrangement, const pk_layout *const *layouts, int count);

/* Takes the axis at one place of the order to a later one. */
void pk_arrangement_move(pk_arrangement *arrangement, int from, int to);

/* Where in the order the layout's smallest stride is, or -1 if it is broadcast along every axis. */
int pk_fastest_place(const pk_layout *layout, const pk_arrangement *arrangement);

/* The same, or -1 if the layout does not move along any later place either. */
int pk_crosswise_place(const pk_layout *layout, const pk_arrangement *arrangement);

void pk_layout_arrange(pk_layout *layout, const pk_arrangement *arrangement);

/* Where a set of the original axes has gone. */
pk_axis_set pk_axis_set_arrange(pk_axis_set set, const pk_arrangement *arrangement);

/* The number of elements along a set of axes. */
int64_t pk_layout_count_along(const pk_layout *layout, pk_axis_set set);

/* Makes a layout with one axis, as a kernel sees it, for each set. Axes in no set are held at their first
 * entry. Neighbours merge where their strides allow, and are joined where not or if the layout is loose. */
void pk_layout_fold(pk_layout *folded, const pk_layout *layout, const pk_axis_set *sets, int count);

/* The largest power of two N, up to `most`, such that cutting the last axis that a kernel sees into chunks of
 * N leaves each chunk evenly strided. */
int pk_layout_even_chunk(const pk_layout *layout, int most);

/* The same, where each chunk must also be side by side in memory. */
int pk_layout_dense_chunk(const pk_layout *layout, int most);

/* The same, where each chunk must also start at a multiple of N, so that one instruction can move it. */
int pk_layout_aligned_chunk(const pk_layout *layout, int most);

#endif
