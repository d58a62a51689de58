/* Choosing how a map walks its operands. Pure. */
#ifndef PK_OPS_MAP_PLAN_H
#define PK_OPS_MAP_PLAN_H

#include "core/base/traits.h"
#include "core/layout/arrange.h"

typedef struct pk_map_plan {
    pk_arrangement arrangement;
    pk_axis_set sets[2]; /* of the arranged axes: the kernel's rows and columns */
    int64_t rows, length;
    int chunk;        /* elements that an item loads before it computes */
    bool is_wide;     /* they are side by side */
    int64_t block[2]; /* a GPU's group, or what one item of a CPU walks */
    int64_t range[2];
} pk_map_plan;

/* The layouts have one shape, which is not empty. The first is an output. `cost` is the formula's. */
void pk_plan_map(pk_map_plan *plan, const pk_layout *const *layouts, int count, int cost, const pk_traits *traits);

/* Keeps the plan's strategy, and sizes it for an output with another shape. */
void pk_size_map(pk_map_plan *plan, const pk_layout *output, const pk_traits *traits);

#endif
