/* What every call of the einsum family starts with: its arguments checked, as a network, and an order for that. */
#ifndef PK_OPS_EINSUM_CALL_H
#define PK_OPS_EINSUM_CALL_H

#include <polykern/einsum.h>

#include "core/network/schedule.h"
#include "core/runtime/call_key.h"

typedef struct pk_einsum_call {
    /* The caller sets these, and zeroes the rest. */
    pk_queue *queue;
    const char *subscripts;
    int count;
    pk_array *const *operands;
    pk_array *const *gradients; /* NULL unless the call is for those */
    const char *const *names;   /* for messages; NULL numbers them */

    pk_einsum_params params;
    pk_labelling labelling;
    pk_dtype total; /* in which the products are added up */
    pk_network network;
    int *path;
    pk_tree tree;
    pk_schedule schedule;
} pk_einsum_call;

typedef struct pk_operand_name {
    char text[48];
} pk_operand_name;

/* "operand 3", after a prefix such as "the gradient of ". */
pk_operand_name pk_einsum_name(const pk_einsum_call *call, const char *prefix, int operand);

/* Checks the queue, reads the params, and checks that every list is there. The arrays in them are not looked at. */
pk_status pk_einsum_begin(pk_einsum_call *call, const pk_einsum_params *params);
void pk_einsum_end(pk_einsum_call *call);

/* Starts the key with all of the above. */
void pk_einsum_key(pk_call_key *key, pk_einsum_call *call, const char *operation);

/* Checks the operands and labels their axes. `total` is then theirs alone. */
pk_status pk_einsum_label(pk_einsum_call *call);

/* For checked operands: the type in which their products are added up on the way into `out`. */
pk_dtype pk_einsum_total(const pk_einsum_call *call, pk_dtype out);

/* Checks the result or its cotangent, which may be NULL for a query, and makes the network. Axes of size 1 are
 * PK_DROPPED in the terms from here on. */
pk_status pk_einsum_connect(pk_einsum_call *call, const char *name, const pk_array *result);

/* Whether a label has size 0, so that there is no term at all. */
bool pk_einsum_is_empty(const pk_einsum_call *call);

/* Whether two of an operand's axes share a label. */
bool pk_einsum_has_diagonal(const pk_einsum_call *call, int operand);

/* Makes the network one for gradients, with this operand's among them. */
void pk_einsum_want_gradient(pk_einsum_call *call, int operand);

/* The type of an intermediate's element, or of each part of a complex one. */
pk_dtype pk_einsum_part_type(const pk_einsum_call *call, const pk_array *result);

/* Makes the path, the tree and the schedule. A query is refused only by the caller's limit, and not by the device's. */
pk_status pk_einsum_schedule(pk_einsum_call *call, const pk_array *result, bool is_query);

#endif
