/* Choosing the strategy of a fold and its sizes, and how to treat a gathered axis. Pure. */
#ifndef PK_OPS_FOLD_PLAN_H
#define PK_OPS_FOLD_PLAN_H

#include "core/base/traits.h"
#include "core/layout/arrange.h"

typedef struct pk_fold_problem {
    int64_t kept, length; /* outputs, and terms for each */
    bool runs_along_reduced;
    const pk_layout *principal; /* the largest input, folded so that memory runs along its second axis */
    int64_t widest;             /* bytes in the widest element that is streamed */
    int64_t state_bytes;
    int cost; /* of one term */
} pk_fold_problem;

typedef struct pk_fold_plan {
    const char *kernel;
    int width, unroll, rows; /* as kernels/fold_gpu.pk and kernels/fold_cpu.pk name them */
    int group, lane_bits;
    int64_t block;
    int64_t slabs, slab_length;
    int64_t breadth; /* outputs of one group */
    int64_t items;   /* along the kept axis */
} pk_fold_plan;

void pk_plan_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits);

/* Keeps the plan's strategy, and sizes it for another problem. False if that strategy would be wrong for it. */
bool pk_size_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits);

typedef enum pk_gather_strategy {
    PK_GATHER_DIRECT, /* as the list says */
    PK_GATHER_SORTED, /* in the order of memory */
    PK_GATHER_DENSE   /* stream the whole span, and drop what is not listed */
} pk_gather_strategy;

/* For an axis of a layout. `reuse` is how many times the axis is walked for each time that the other strategies
 * would have to rearrange a vector along it. */
pk_gather_strategy pk_plan_gather(const pk_layout *layout, int axis, int64_t reuse, const pk_traits *traits);

/* Whether rearranging a vector, which takes a launch, pays off. */
bool pk_worth_rearranging(const pk_layout *layout, int64_t reuse);

/* Whether no other axis has a smaller stride. Broadcast axes do not count. */
bool pk_is_fastest_axis(const pk_layout *layout, int axis);

#endif
