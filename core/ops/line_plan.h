/* The planner for kernels/lines.pk, which scans and reproducible folds share. */
#ifndef PK_OPS_LINE_PLAN_H
#define PK_OPS_LINE_PLAN_H

#include "core/base/traits.h"
#include "core/layout/arrange.h"

typedef enum pk_line_work {
    PK_LINES_SCAN,
    PK_LINES_SCAN_IN_ORDER, /* term by term, in slabs that are the same on every device */
    PK_LINES_TREE
} pk_line_work;

/* A tree keeps a total in registers for each of its levels above a step. */
enum { PK_TREE_LEVELS_ALONG = 8, PK_TREE_LEVELS_ACROSS = 6 };

typedef struct pk_line_problem {
    pk_line_work work;
    const pk_layout *layout; /* of the operand that matters most, with its axes in the order of memory */
    pk_axis_set along;
    int64_t widest; /* bytes in an element */
    int cost;
} pk_line_problem;

typedef struct pk_line_plan {
    bool is_across, has_slabs_first;
    int group, width, unroll, team_bits;
    int64_t lines, slabs;
    int64_t slab_length; /* a power of two */
} pk_line_plan;

void pk_plan_lines(pk_line_plan *plan, const pk_line_problem *problem, const pk_traits *traits);

/* The items that a launch over so many lines needs. */
int64_t pk_line_items(const pk_line_plan *plan, int64_t lines);

#endif
