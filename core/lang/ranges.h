/* Bounds on the integers of a checked program.
 *
 * Each variable has one range, which covers all that is ever assigned to it. A condition such as `i < n` tightens it
 * in the statements that the condition guards, until the variable is assigned again. That is what bounds a loop. */
#ifndef PK_LANG_RANGES_H
#define PK_LANG_RANGES_H

#include "core/lang/ir.h"

typedef struct pk_ranges pk_ranges;

/* The range of a value in the statement that is being visited. A u64 counts as the i64 with its bits. */
ir_range pk_range_of(const pk_ranges *ranges, ir_value value);

/* Finds the ranges, and then visits each statement before those inside it. `visit` may replace the statement's
 * expressions with others of the same value. */
typedef void (*pk_range_visitor)(void *state, const pk_ranges *ranges, ir_statement *statement);
void pk_visit_with_ranges(ir_program *program, pk_range_visitor visit, void *state);

/* interval.c: arithmetic on ranges. A result that may overflow 64 bits is PK_ANY_INTEGER. */
#define PK_ANY_INTEGER ((ir_range){INT64_MIN, INT64_MAX})
ir_range pk_range_of_type(ir_type type);
ir_range pk_range_join(ir_range a, ir_range b);
ir_range pk_range_meet(ir_range a, ir_range b); /* `a` if they have nothing in common */
ir_range pk_range_apply(const char *symbol, ir_range a, ir_range b);

/* For a call of one of the library's integer functions, how its range follows from its operands'; else NULL. */
typedef ir_range (*pk_range_rule)(ir_range a, ir_range b);
pk_range_rule pk_range_rule_of(ir_value call);

static inline bool pk_range_within(ir_range inner, ir_range outer) {
    return inner.low >= outer.low && inner.high <= outer.high;
}

#endif
