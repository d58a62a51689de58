/* Running a whole group in one item, for CPUs.
 *
 * A CPU's OpenCL turns the code between barriers into loops over a group's items. PoCL does that wrongly where a
 * barrier is under a condition, even one that all items agree on: it gives wrong numbers, hangs or crashes. So we write
 * those loops ourselves, and it gets groups of one item and no barrier. Each function with barriers takes two steps.
 *
 * PoCL's sub-group operations are barriers for the whole group, though sub-groups may go different ways. The first step
 * alone keeps them in lockstep, which is how the tests run sub-groups on a CPU. */
#ifndef PK_LANG_ITEM_LOOPS_H
#define PK_LANG_ITEM_LOOPS_H

#include "core/lang/checker.h"

/* Takes barriers out of conditions, so that every item meets every one. */
void pk_flatten_barriers(pk_checker *c, ir_function *function, bool is_kernel);

/* Puts what lies between barriers into loops over the items, and spreads each variable that outlives such a loop. */
void pk_add_item_loops(pk_checker *c, ir_function *function);

bool pk_has_barrier(const pk_checker *c, const ir_statement *statement);
bool pk_reaches_barrier(const pk_checker *c, const ir_function *function);

#endif
