/* CUB and cuSPARSE, on a problem's own arrays and in its queue's stream. Any failure ends the program. */
#ifndef BENCH_SOLVERS_PEERS_H
#define BENCH_SOLVERS_PEERS_H

#include "bench/solvers/cases.h"

/* The median seconds of a call whose result is right, by the peer's best way; or 0 if it is absent or has none. */
double time_cub(const problem *p, int ordinal);
double time_cusparse(const problem *p, int ordinal);

/* The address of the elements, or NULL for no array. */
void *address_of(const problem *p, const pk_array *array);

/* The median seconds of these calls in the problem's queue; or 0, with a message, if their result is wrong. */
double time_checked(const problem *p, const char *who, pk_status (*call)(void *state, int number), void *state);

#endif
