/* Reduce, for other operations to build on. */
#ifndef PK_OPS_REDUCE_H
#define PK_OPS_REDUCE_H

#include <polykern/reduce.h>

pk_status pk_check_axis_count(const pk_reduce_params *params, int64_t most);

/* pk_reduce within another public call. The arrays need not be handles. */
pk_status pk_run_reduce(pk_queue *queue, const pk_array *out, pk_reduce_op op, const char *expression, int count,
                        const pk_arg *args, const pk_reduce_params *params);

#endif
