/* How fast a device's memory is, in bytes read and written a second. */
#ifndef PK_RUNTIME_CEILING_H
#define PK_RUNTIME_CEILING_H

#include "core/runtime/device.h"

/* Measured once for each device, on a queue of its own. 0 if that failed, as it does when memory is full. */
double pk_device_ceiling(pk_device *device);

#endif
