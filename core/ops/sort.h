/* Sort, for other operations to build on. */
#ifndef PK_OPS_SORT_H
#define PK_OPS_SORT_H

#include "core/runtime/array.h"

/* Either output may be NULL. Without `values`, `out_values` gets positions, which start at `base`. */
typedef struct pk_sort_arrays {
    const pk_array *out_keys, *out_values, *keys, *values;
    int64_t base;
} pk_sort_arrays;

/* Within a public call that has checked the arrays. They need not be handles. */
pk_status pk_run_sort(pk_queue *queue, pk_sort_arrays arrays, int axis, bool is_descending);

#endif
