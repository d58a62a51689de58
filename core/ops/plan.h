/* Plans: an operation, its arguments, and two scripts of it (see core/runtime/script.h). */
#ifndef PK_OPS_PLAN_H
#define PK_OPS_PLAN_H

#include <polykern/plan.h>

#include "core/runtime/launch.h"

/* All that an operation is called with. A plan keeps a deep copy, and each run changes `args` and `range`. */
typedef struct pk_invocation {
    pk_status (*call)(pk_queue *queue, const struct pk_invocation *invocation);
    int count;
    const pk_arg *args;
    const char *source, *name, *combine; /* each may be NULL */
    const pk_program *program;
    const pk_sparse *matrix;
    int64_t option; /* an operator, a structure, a distribution, a base, or an einsum's count of operands */
    bool flag;      /* a scan is exclusive, or a sort descending */
    int axis_count; /* of a reduction; -1 for all */
    int axes[PK_MAX_RANK];
    int rank; /* 0 unless it is a launch */
    int64_t range[3];
    pk_launch_params launch;
    pk_einsum_params einsum;
    /* Any arguments beyond these are arrays, for which neither holds. */
    bool is_fixed[PK_MAX_ARGUMENTS];       /* a run cannot replace this argument */
    bool keeps_its_type[PK_MAX_ARGUMENTS]; /* a number whose type, by its value, decides the arithmetic */
} pk_invocation;

static inline pk_array *pk_array_argument(const pk_invocation *invocation, int index) {
    return (pk_array *)invocation->args[index].value.array;
}

/* A number that was left unset is kept as its default, so that a run can replace it. */
static inline pk_arg pk_number_argument(const char *name, pk_value value, int64_t usual) {
    return pk_named(name, value.kind == PK_VALUE_UNSET ? pk_integer(usual) : value);
}

/* Gives the invocation a formula's operands, and then two more arguments, all in `room`. */
pk_status pk_list_operands(pk_invocation *invocation, pk_arg *room, int count, const pk_arg *operands, pk_arg first,
                           pk_arg second);

/* Starts a call that prepares: clears the handle, and checks the queue. */
pk_status pk_plan_begin(pk_plan **plan, const pk_queue *queue);

/* Writes the scripts with `examples` in place of the arguments, if that is not NULL. */
pk_status pk_plan_create(pk_plan **plan, pk_queue *queue, const pk_invocation *invocation, const pk_arg *examples);

#endif
