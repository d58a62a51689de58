/* Host arrays as a kernel's arguments: their elements go to the device before the launch, and come back after it. */
#ifndef PK_RUNTIME_STAGING_H
#define PK_RUNTIME_STAGING_H

#include "core/runtime/launch.h"

bool pk_call_has_host_arrays(const pk_call *call);

/* Runs the call on copies in device scratch, and waits. Only the elements of the views move, either way. */
pk_status pk_call_run_staged(pk_queue *queue, const pk_call *call);

#endif
