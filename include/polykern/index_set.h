/* Index sets: lists that stay on the device and may change between operations, so that a loop over an active set never
 * waits. docs/operations.md has the full rules.
 *
 * Threads: a set may be shared, like an array. */
#ifndef POLYKERN_INDEX_SET_H
#define POLYKERN_INDEX_SET_H

#include "view.h"

typedef struct pk_index_set pk_index_set;

typedef struct pk_index_set_params {
    size_t size;
    int64_t base;          /* 0, or 1 for 1-based indices */
    const pk_array *count; /* a 0-d integer array: how many of the first entries are in use. Default: all */
    int64_t is_distinct;   /* 1 promises that no index repeats, which saves checking where the set picks an output */
} pk_index_set_params;

/* `indices` is any view with one axis, of any integer type. The set retains it and the count, and copies neither: each
 * operation reads them when it runs. */
PK_API pk_status pk_index_set_create(pk_index_set **set, pk_queue *queue, const pk_array *indices,
                                     const pk_index_set_params *params);
PK_API pk_index_set *pk_index_set_retain(pk_index_set *set);
PK_API void pk_index_set_release(pk_index_set *set);

/* For pk_array_view. The axis is as long as `indices`, and the view keeps the set alive. An entry beyond the count is
 * absent, and operations skip it. So is an index outside the axis, and the next wait then fails with PK_ERROR_INDEX. */
PK_API pk_index pk_index_of_set(const pk_index_set *set);
#define PK_SET(set) pk_index_of_set(set)

/* A view of just the elements that are present now: each axis that a set picks becomes a list, which no longer follows
 * that set. It waits if there is such an axis. Read this view to get the values without any that are absent. */
PK_API pk_status pk_array_present(pk_array **view, pk_queue *queue, const pk_array *array);

#endif
