/* Fitting a call to a device: the compiled variant, and the groups that it runs in. Either may depend on the other. */
#ifndef PK_RUNTIME_FIT_H
#define PK_RUNTIME_FIT_H

#include <polykern/launch.h>

#include "core/runtime/cache.h"

typedef struct pk_fit {
    pk_variant *variant;
    int64_t group[3], group_count[3]; /* for each dimension */
    const char *reason;               /* for the size of the group */
} pk_fit;

/* The caller releases the variant, whatever the status. */
pk_status pk_call_fit(pk_fit *fit, pk_queue *queue, const pk_call *call);

/* Fills in all but `size` and `chosen`. */
void pk_fit_describe(const pk_fit *fit, const pk_device *device, pk_launch_info *info);

#endif
