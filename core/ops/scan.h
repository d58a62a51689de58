/* Scan, for other operations to build on. */
#ifndef PK_OPS_SCAN_H
#define PK_OPS_SCAN_H

#include <polykern/scan.h>

#include "core/ops/operator.h"

/* pk_scan within another public call. The arrays need not be handles. */
pk_status pk_run_scan(pk_queue *queue, const pk_array *out, pk_reduce_op op, const pk_array *in, int axis,
                      pk_scan_params params);

typedef struct pk_scanning {
    const char *name;
    pk_operator chosen;
    bool is_exclusive;
    const pk_source *result;
    const pk_array *out; /* for kernels/result_scan.pk; NULL for another result */
    pk_arguments result_arguments;
    const pk_array *exponents; /* where the terms are scaled carries, which are then scanned in place */
} pk_scanning;

/* Runs a scan that has been checked, of terms that are not empty. */
pk_status pk_scanning_run(pk_queue *queue, const pk_scanning *scanning, const pk_array *terms, int axis);

#endif
