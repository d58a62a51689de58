/* Cutting a sparse matrix into tiles: see kernels/sparse.pk. The cuts are the same on every device. */
#ifndef PK_OPS_SPARSE_PLAN_H
#define PK_OPS_SPARSE_PLAN_H

#include <polykern/common.h>

#include "core/base/text.h"

enum { PK_SPARSE_TILE = 2048, PK_SPARSE_ROWS = 1024 };

/* Each list ends with one more, which says where the last one stops. */
typedef struct pk_sparse_cuts {
    pk_text tiles;     /* three int64_t each */
    pk_text long_rows; /* two each */
    int64_t piece_count;
} pk_sparse_cuts;

/* `starts` has rows + 1 integers that do not descend, from `base` on. Free the two lists even if this fails. */
pk_status pk_plan_sparse(pk_sparse_cuts *cuts, pk_dtype type, const void *starts, int64_t rows, int64_t base);

#endif
