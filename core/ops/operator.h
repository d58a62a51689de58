/* What an operator of reduce or scan comes to, for terms of one type on their way into an output. */
#ifndef PK_OPS_OPERATOR_H
#define PK_OPS_OPERATOR_H

#include <polykern/reduce.h>

#include "core/runtime/launch.h"

typedef struct pk_operator {
    pk_formula combine;
    pk_dtype value_type; /* in which the terms are combined */
    pk_dtype init_type;  /* in which their total meets init */
    pk_value neutral;    /* unset for a custom operator */
    int cost;            /* beyond that of a sum */
    bool is_scaled;      /* a product of reals: see kernels/scaled.pk */
} pk_operator;

static inline bool pk_finds_position(pk_reduce_op op) {
    return op == PK_ARGMIN || op == PK_ARGMAX;
}

static inline bool pk_compares(pk_reduce_op op) {
    return op == PK_MIN || op == PK_MAX || pk_finds_position(op);
}

/* Whether no terms at all have a result only with init. */
static inline bool pk_needs_init(pk_reduce_op op) {
    return pk_compares(op) || op == PK_CUSTOM;
}

pk_status pk_operator_check(pk_reduce_op op, const char *combine);
const char *pk_operator_name(pk_reduce_op op);

/* The formula in `a` and `b` that a kernel calls as combine(). */
pk_formula pk_combine_formula(pk_source expression);

/* `what` names the terms in messages. */
pk_status pk_operator_read(pk_operator *made, pk_queue *queue, pk_reduce_op op, const char *combine,
                           const pk_program *program, const char *what, pk_dtype term, const pk_array *out);

/* For terms that may all be absent. A min's or max's neutral value must then lose to any init, which may be wider. */
void pk_operator_allow_no_terms(pk_operator *chosen, pk_reduce_op op);

/* A min or max of integers would wrap an init that `out` cannot hold. That is refused if it is sure to be a result:
 * because `is_result` says so, or because it beats all that does fit. Otherwise kernels/init_check.pk gets to look. */
pk_status pk_operator_pass_init(pk_arguments *arguments, const pk_queue *queue, pk_reduce_op op, pk_value init,
                                pk_dtype init_type, pk_dtype out, bool is_result);

/* Refuses an output that would drop the imaginary part or the fraction of a result which is computed in `type`. */
pk_status pk_check_holds_result(const char *name, const pk_array *out, const char *what, pk_dtype type);

/* The type in which values of `type` meet init, alpha or beta on their way into `out`: it holds either. */
pk_dtype pk_result_type(pk_dtype type, pk_dtype out);

/* The type in which terms of `type` are added up on their way into `out`. */
pk_dtype pk_total_type(pk_dtype type, pk_dtype out, const pk_traits *traits);

#endif
