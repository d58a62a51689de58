/* Running totals, and picking the places where a condition holds. docs/operations.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_SCAN_H
#define POLYKERN_SCAN_H

#include "reduce.h"

typedef struct pk_scan_params {
    size_t size;
    int64_t is_exclusive; /* 1 leaves each element out of its own result */
    pk_value init;        /* counts exactly once in each result, ahead of the elements */
    /* For PK_CUSTOM: an associative expression in `a` and `b`, of which `a` is the earlier. */
    const char *combine;
    const pk_program *program; /* whose helpers, types and constants `combine` may use */
} pk_scan_params;

/* out[..., i, ...] combines in[..., 0, ...] to in[..., i, ...] along the axis. The two have one shape, and may be the
 * same view. Any operator will do but PK_ARGMIN and PK_ARGMAX. */
PK_API pk_status pk_scan(pk_queue *queue, pk_array *out, pk_reduce_op op, const pk_array *in, int axis,
                         const pk_scan_params *params);

typedef struct pk_select_params {
    size_t size;
    int64_t base;              /* 0, or 1 for 1-based indices */
    const char *name;          /* stands for the condition in messages; default "<select>" */
    const pk_program *program; /* whose helpers, types and constants the condition may use */
} pk_select_params;

/* Finds where a condition holds, over operands that broadcast together. The 0-d `found` gets how many such places there
 * are, and the 1-d `indices` as many of them as it has room for: ascending, and counted in row-major order. Nothing
 * waits, so an index set over those two arrays follows each call. */
PK_API pk_status pk_select(pk_queue *queue, pk_array *indices, pk_array *found, const char *condition, int count,
                           const pk_arg *operands, const pk_select_params *params);

#endif
