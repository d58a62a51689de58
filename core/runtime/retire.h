/* Which queues use a buffer, and letting go of it only when their work has finished. Released buffers wait in a list
 * that later calls look at. Nothing here waits for the whole device, which would stall other libraries' streams and
 * ruin their graph captures. */
#ifndef PK_RUNTIME_RETIRE_H
#define PK_RUNTIME_RETIRE_H

#include "core/runtime/memory.h"

/* Must come before any work on the buffer is queued. The queue must be on the buffer's device. */
pk_status pk_buffer_use(pk_buffer *buffer, pk_queue *queue);

/* Takes a buffer that has no references. It waits only if no queue is left whose calls would come back to it. */
void pk_buffer_retire(pk_buffer *buffer);

/* Disposes of the oldest retired buffers, as far as their work has finished. It costs nothing if there are none. */
void pk_retired_poll(pk_device *device);

/* Disposes of all that can be, after waiting for what one queue holds up, or with NULL, what any does. */
void pk_retired_drain(pk_device *device, const pk_queue *queue);

#endif
