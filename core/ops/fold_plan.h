/* Choosing the strategy of a fold and its sizes. Pure. */
#ifndef PK_OPS_FOLD_PLAN_H
#define PK_OPS_FOLD_PLAN_H

#include "core/ops/fold_walk.h"

typedef struct pk_fold_problem {
    int64_t kept, length; /* outputs, and terms for each */
    const pk_fold_walk *walk;
    const pk_layout *principal; /* the largest input, folded so that memory runs along its second axis */
    bool may_slide;             /* its wide loads need not be aligned */
    int shared_loads;           /* of those that a term needs, how many are the same for several outputs */
    int64_t widest;             /* bytes in the widest element that is streamed */
    int64_t state_bytes;
    bool has_positions;   /* which take twice those bytes with 64-bit indices */
    int64_t longest_slab; /* a power of two, or 0 for any */
    int cost;             /* of one term */
} pk_fold_problem;

typedef struct pk_fold_plan {
    const char *kernel;
    /* As kernels/fold_gpu.pk and kernels/fold_cpu.pk name them. On a CPU, `places` is ROWS. */
    bool slides, is_tiled, is_direct;
    int group, resident, width, unroll, places;
    int layer_bit, depth_bits, lane_bits, run_bits;
    int64_t pitch, tiles, block;
    int64_t slabs, slab_length;
    int64_t breadth; /* outputs of `tiles` groups */
    int64_t items;   /* along the kept axis */
} pk_fold_plan;

void pk_plan_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits);

/* Keeps the plan's strategy, and sizes it for another problem. False if that strategy would be wrong for it. */
bool pk_size_fold(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits);

#endif
