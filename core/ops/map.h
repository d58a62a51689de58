/* Map, for other operations to build on. */
#ifndef PK_OPS_MAP_H
#define PK_OPS_MAP_H

#include "core/runtime/array.h"

/* pk_map within another public call. The arrays need not be handles. */
pk_status pk_run_map(pk_queue *queue, const char *statements, int count, const pk_arg *args);

/* The same for a user's statements, which may call the helpers of `program`. */
pk_status pk_map_operands(pk_queue *queue, pk_source source, const pk_program *program, int count, const pk_arg *args);

#endif
