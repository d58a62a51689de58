/* What all the strategies of a fold do about a gathered axis that is kept. */
#ifndef PK_OPS_FOLD_GATHER_H
#define PK_OPS_FOLD_GATHER_H

#include "core/ops/fold.h"

/* If memory runs along that axis, and only the principal input gathers it, the inputs are changed to be read in a
 * better order. What is not listed is then computed and never used. `way_back` gets the result's position for each of
 * the axis's original entries, or stays NULL. */
pk_status pk_tidy_kept_gather(pk_queue *queue, const pk_fold *fold, pk_array *principal, int axis, int64_t length,
                              pk_list **way_back);

#endif
