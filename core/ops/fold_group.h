/* Laying a GPU's group over a fold: how it loads, and how its items share out terms and outputs. Pure. */
#ifndef PK_OPS_FOLD_GROUP_H
#define PK_OPS_FOLD_GROUP_H

#include "core/ops/fold_plan.h"

/* Sets all of the plan but its slabs and items. True if its groups fill the device with no split into slabs. */
bool pk_plan_fold_group(pk_fold_plan *plan, const pk_fold_problem *problem, const pk_traits *traits);

#endif
