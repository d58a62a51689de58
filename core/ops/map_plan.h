/* Choosing the kernel of a map and its sizes. Pure. */
#ifndef PK_OPS_MAP_PLAN_H
#define PK_OPS_MAP_PLAN_H

#include <polykern/map.h>

#include "core/base/traits.h"
#include "core/ops/map_walk.h"

typedef struct pk_map_problem {
    const pk_layout *layouts[PK_MAX_OPERANDS]; /* of one shape, which is not empty; the outputs come first */
    int numbers[PK_MAX_OPERANDS];              /* which operand each is */
    int count, output_count;
    int cost; /* of the formula */
} pk_map_problem;

typedef struct pk_map_plan {
    const char *kernel;
    pk_map_walk walk;
    int64_t planes, rows, length;
    int chunk;           /* elements that an item loads before it computes */
    int width, tall;     /* elements in one load: along a row, and down a column */
    int group, resident; /* items */
    int64_t tile[2];     /* what a GPU's group, or a CPU's item, walks */
    int64_t band;        /* tiles that are walked downwards before the next across, at most */
    int64_t bands;       /* in each plane */
    uint64_t turned;     /* a bit for each operand that goes through local memory */
    int rank;
    int64_t range[3];
} pk_map_plan;

void pk_plan_map(pk_map_plan *plan, const pk_map_problem *problem, const pk_traits *traits);

/* Keeps the plan's strategy, and sizes it for an output with another shape. False if that strategy would be wrong for
 * it. */
bool pk_size_map(pk_map_plan *plan, const pk_layout *output, const pk_traits *traits);

#endif
