/* Choosing how to read a gathered axis along which memory runs. Pure. */
#ifndef PK_OPS_GATHER_PLAN_H
#define PK_OPS_GATHER_PLAN_H

#include "core/base/traits.h"
#include "core/layout/layout.h"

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
