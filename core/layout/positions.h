/* The host's copy of an index list. It never changes, and any thread may use it. */
#ifndef PK_LAYOUT_POSITIONS_H
#define PK_LAYOUT_POSITIONS_H

#include "core/base/error.h"

typedef struct pk_ordering {
    int64_t *order;    /* the entries by value; equal ones stay in order */
    int64_t *distinct; /* the different values, ascending */
    int64_t distinct_count;
} pk_ordering;

typedef struct pk_positions {
    int64_t *values; /* none is negative; NULL for a list with holes */
    int64_t count, lowest, highest;
    bool is_increasing;
    pk_ordering *_Atomic ordering;
    /* Only the device knows a list with holes. Each entry is absent, or is a position below `extent`. */
    int64_t extent;
    const void *source; /* NULL without holes; lists with one source and one extent are equal */
} pk_positions;

/* Room for `count` values, or NULL with the message set. */
int64_t *pk_values_allocate(int64_t count);

/* Takes over `values`, of which there is at least one. */
void pk_positions_init(pk_positions *positions, int64_t *values, int64_t count);
void pk_positions_init_unknown(pk_positions *positions, int64_t count, int64_t extent, const void *source);
bool pk_positions_same(const pk_positions *a, const pk_positions *b);
void pk_positions_free(pk_positions *positions);

/* Sorts on first use, since a list that is only read through never needs it. */
pk_status pk_positions_order(pk_positions *positions, const pk_ordering **ordering);

pk_status pk_positions_repeat(pk_positions *positions, bool *has_repeats);

#endif
