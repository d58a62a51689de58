/* Sorting along an axis. Equal keys keep their order, and NaN comes last, in either direction. All the arrays of a call
 * have one shape, and an output may be an input. docs/operations.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_SORT_H
#define POLYKERN_SORT_H

#include "common.h"

typedef struct pk_sort_params {
    size_t size;
    int64_t is_descending;
    int64_t base; /* for pk_argsort: 0, or 1 for 1-based positions */
} pk_sort_params;

/* `out` has the type of `keys`. */
PK_API pk_status pk_sort(pk_queue *queue, pk_array *out, const pk_array *keys, int axis, const pk_sort_params *params);

/* `out`, of any integer type that holds them, gets the positions along the axis that would sort the keys. */
PK_API pk_status pk_argsort(pk_queue *queue, pk_array *out, const pk_array *keys, int axis,
                            const pk_sort_params *params);

/* Each value goes where its key does. Each output has the type of its input, and `out_keys` may be NULL. */
PK_API pk_status pk_sort_by_key(pk_queue *queue, pk_array *out_keys, pk_array *out_values, const pk_array *keys,
                                const pk_array *values, int axis, const pk_sort_params *params);

#endif
