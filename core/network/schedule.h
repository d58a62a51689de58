/* The steps that carry out an order, for the result or for gradients, and the place of each intermediate in one block
 * of memory.
 *
 * Gradients run the tree forwards as far as they need, and then backwards: a node's adjoint is its parent's, contracted
 * with its sibling's value. That step has the same labels as the forward one, which bounds the cost at three times. */
#ifndef PK_NETWORK_SCHEDULE_H
#define PK_NETWORK_SCHEDULE_H

#include "core/network/tree.h"

/* Tensors are numbered: the operands, then the result or its cotangent, and then the intermediates. */
enum { PK_NO_TENSOR = -1 };

typedef struct pk_stage {
    int out;       /* none if it is the caller's gradient itself */
    int inputs[2]; /* the second may be none */
    int gradient;  /* the operand whose gradient this is, or none */
    bool takes_alpha;
} pk_stage;

typedef struct pk_intermediate {
    int node; /* whose labels it has */
    bool is_complex;
    int last_stage;
    double offset, bytes;
} pk_intermediate;

typedef struct pk_schedule {
    int stage_count, intermediate_count;
    pk_stage *stages;
    pk_intermediate *intermediates;
    double operations; /* multiply-adds */
    double bytes;      /* of the block */
    int largest_rank;  /* of an intermediate */
} pk_schedule;

/* Children must come before their parents, as they do after a path. Free the schedule even if this fails. */
pk_status pk_schedule_create(pk_schedule *schedule, const pk_tree *tree);
void pk_schedule_free(pk_schedule *schedule);

static inline bool pk_schedule_fits(const pk_schedule *schedule, double bytes) {
    return schedule->bytes <= bytes && schedule->largest_rank <= PK_MAX_RANK;
}

#endif
