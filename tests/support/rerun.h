/* Running a plan again, with other and smaller arrays. */
#ifndef TESTS_RERUN_H
#define TESTS_RERUN_H

#include "tests/support/sample.h"

enum { ROUNDS = 9 };

/* The call makes `plan`, which is then kept. */
extern pk_plan *plan;
#define PREPARED(call) (OK(call), (pk_plan *)keep_handle(plan, pk_plan_release))

/* The run succeeds, and neither allocates, compiles nor waits. */
void run_with(pk_plan *prepared, int count, const pk_arg *args, const pk_plan_run_params *params);
void run(pk_plan *prepared, int count, const pk_arg *args);

/* The first round has the prepared shape. Later ones are smaller, down to nothing. */
shape shrunk(shape s, int round);

/* Another array, with lists on the same axes as before, but at another offset and perhaps in another order. */
sample another(pk_dtype type, shape s, arrangement a, int round);

#endif
