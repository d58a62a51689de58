/* The launches of a sort, on arrays of [lines, length] that lie side by side on the device. */
#ifndef PK_OPS_SORT_PASSES_H
#define PK_OPS_SORT_PASSES_H

#include "core/ops/sort_plan.h"
#include "core/runtime/launch.h"

/* Keys, and their values if those have a buffer. */
typedef struct pk_sorted {
    pk_array keys, values;
} pk_sorted;

typedef struct pk_passes {
    pk_queue *queue;
    pk_sort_plan plan;
    bool is_descending;
    pk_value in_use; /* how many of each line's first entries are sorted */
} pk_passes;

/* The last pass writes `to`, and the others take turns between that and `spare`, so `from` may be the one of those two
 * that the first pass does not write. One pass needs no `spare`. */
pk_status pk_run_sort_passes(const pk_passes *passes, const pk_sorted *to, const pk_sorted *spare,
                             const pk_sorted *from);

#endif
