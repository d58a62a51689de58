/* Element-wise work. docs/operations.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_MAP_H
#define POLYKERN_MAP_H

#include "value.h"

typedef struct pk_map_params {
    size_t size;
    const char *name;          /* stands for the source in messages; default "<map>" */
    const pk_program *program; /* whose helpers, types and constants the statements may use */
} pk_map_params;

/* Runs statements of the kernel language for each element, in one kernel:
 *     "auto a = rz / pAp; x += a * p; r -= a * Ap"
 * Operands are named arrays and numbers, and broadcast together. Arrays that the statements assign to are
 * outputs, and must have the full shape. position(axis) is the element's index. */
PK_API pk_status pk_map(pk_queue *queue, const char *statements, int count, const pk_arg *operands,
                        const pk_map_params *params);

typedef struct pk_scatter_add_params {
    size_t size;
} pk_scatter_add_params;

/* out += values, where `out` may name an element many times (a list with repeats, a broadcast axis) and every
 * one counts. `values` broadcasts to out's shape. The order of additions is fixed, so results repeat. */
PK_API pk_status pk_scatter_add(pk_queue *queue, pk_array *out, const pk_array *values,
                                const pk_scatter_add_params *params);

#endif
