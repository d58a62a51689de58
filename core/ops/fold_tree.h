/* Folds in reproducible mode: see kernels/fold_tree.pk. */
#ifndef PK_OPS_FOLD_TREE_H
#define PK_OPS_FOLD_TREE_H

#include "core/ops/fold.h"

/* Whether the queue is reproducible, and this fold's result would otherwise depend on the order of its terms. */
bool pk_fold_needs_tree(const pk_queue *queue, const pk_fold *fold);

/* As pk_fold_run, once that has set `is_staged`. */
pk_status pk_fold_by_tree(pk_queue *queue, pk_fold *fold);

#endif
