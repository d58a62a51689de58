/* Reductions, fused with a map. docs/operations.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_REDUCE_H
#define POLYKERN_REDUCE_H

#include "value.h"

typedef enum pk_reduce_op {
    PK_SUM = 1,
    PK_PROD = 2,
    PK_MIN = 3,
    PK_MAX = 4,
    PK_ARGMIN = 5, /* the first such position, counted in row-major order over the reduced axes */
    PK_ARGMAX = 6,
    PK_ANY = 7,
    PK_ALL = 8,
    PK_CUSTOM = 9 /* params.combine */
} pk_reduce_op;

typedef struct pk_reduce_params {
    size_t size;
    /* The axes to reduce, in any order. NULL means all; any other pointer with a count of 0 means none.
     * `.axis_count = PK_AXES(0, 2)` sets both fields. */
    int64_t axis_count;
    const int *axes;
    /* Counts exactly once, ahead of the elements. For PK_ARGMIN and PK_ARGMAX it is the value to beat, and
     * the result is -1 where no element does. */
    pk_value init;
    /* For PK_CUSTOM: an associative and commutative expression in `a` and `b`, such as "a | b". */
    const char *combine;
    const char *name;          /* stands for the expression in messages; default "<reduce>" */
    const pk_program *program; /* whose helpers, types and constants the expression and `combine` may use */
} pk_reduce_params;

/* Reduces an expression over operands that broadcast together. `out` has their shape without the reduced
 * axes, or with each of those at size 1. */
PK_API pk_status pk_reduce(pk_queue *queue, pk_array *out, pk_reduce_op op, const char *expression, int count,
                           const pk_arg *operands, const pk_reduce_params *params);

#endif
