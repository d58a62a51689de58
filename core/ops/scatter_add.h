/* Scatter-add, for other operations to build on. */
#ifndef PK_OPS_SCATTER_ADD_H
#define PK_OPS_SCATTER_ADD_H

#include "core/runtime/array.h"

/* pk_scatter_add within another public call. The arrays need not be handles. */
pk_status pk_run_scatter_add(pk_queue *queue, const pk_array *out, const pk_array *values);

#endif
