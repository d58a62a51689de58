/* Random numbers from Philox4x32-10. There is no state: a value depends only on a seed, a stream and its position.
 * docs/random.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_RANDOM_H
#define POLYKERN_RANDOM_H

#include "value.h"

typedef enum pk_distribution {
    PK_RANDOM_BITS = 1,     /* every value of an integer type alike */
    PK_RANDOM_INTEGERS = 2, /* from low up to but not including high */
    PK_RANDOM_UNIFORM = 3,  /* reals, likewise */
    PK_RANDOM_NORMAL = 4
} pk_distribution;

typedef struct pk_random_params {
    size_t size;
    /* Like the seed, each of these two is a whole number from 0 to 2^64 - 1, or a 0-d integer array. */
    pk_value stream; /* default 0; give each draw from one seed its own */
    pk_value offset; /* default 0: the position of the first element */
    /* Host numbers, for the distributions that have them. */
    pk_value low, high;       /* default 0 and 1, but integers need `high` */
    pk_value mean, deviation; /* default 0 and 1 */
} pk_random_params;

/* Element i of `out`, in the view's row-major order, gets the value at position offset + i. */
PK_API pk_status pk_random(pk_queue *queue, pk_array *out, pk_distribution distribution, pk_value seed,
                           const pk_random_params *params);

#endif
