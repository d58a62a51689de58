/* Choosing the order in which one launch of a fold walks its axes, and which of them it keeps. Pure. */
#ifndef PK_OPS_FOLD_WALK_H
#define PK_OPS_FOLD_WALK_H

#include "core/base/traits.h"
#include "core/layout/arrange.h"

/* What a group must allow for, beyond the way that the largest input runs. */
typedef enum pk_fold_pattern {
    PK_FOLD_PLAIN,
    PK_FOLD_INTERLEAVED,  /* that input has `run` elements of one kind of axis, then `next` of the other, and so on */
    PK_FOLD_CROSSED,      /* another large input runs along the other kind of axis */
    PK_FOLD_TILED_INPUT,  /* one runs along a kept axis, of which one step is `run` outputs */
    PK_FOLD_TILED_SHARED, /* one is broadcast along such an axis, and too large to wait in the cache for its next turn
                           */
    PK_FOLD_TILED_OUTPUT, /* the output runs along one, and is large */
} pk_fold_pattern;

typedef struct pk_fold_walk {
    pk_arrangement arrangement;
    /* Of the arranged axes. It may have reduced ones too, which are then left to a later launch. */
    pk_axis_set kept;
    bool runs_along_reduced;
    pk_fold_pattern pattern;
    int64_t run, next;
} pk_fold_walk;

/* The layouts have one shape. The first is the largest input and the last the output. `bytes` says what each spans. */
void pk_plan_walk(pk_fold_walk *walk, const pk_layout *const *layouts, const int64_t *bytes, int count,
                  pk_axis_set reduced, bool may_put_off, const pk_traits *traits);

#endif
