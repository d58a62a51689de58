/* The planner of a sort. */
#ifndef PK_OPS_SORT_PLAN_H
#define PK_OPS_SORT_PLAN_H

#include "core/base/traits.h"

enum { PK_SORT_DIGITS = 256 };

typedef enum pk_sort_strategy {
    PK_SORT_SHORT, /* each line within one group */
    PK_SORT_ALONE, /* by radix, with one item for a slab */
    PK_SORT_TILES  /* by radix, with a group for a slab */
} pk_sort_strategy;

typedef struct pk_sort_plan {
    pk_sort_strategy strategy;
    int passes, group, resident;
    int tile; /* keys that a group holds at once */
    int64_t slabs, slab_length;
} pk_sort_plan;

/* `value_bytes` is 0 where there are no values. */
void pk_plan_sort(pk_sort_plan *plan, int64_t lines, int64_t length, int64_t key_bytes, int64_t value_bytes,
                  const pk_traits *traits);

#endif
