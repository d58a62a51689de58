/* The profiler. Each launch and transfer is timed between two events, which are read once they are done, so the
 * host waits no more than it would have. It never fails the caller's work: what cannot be timed is left out. */
#ifndef PK_RUNTIME_PROFILE_H
#define PK_RUNTIME_PROFILE_H

#include "core/runtime/fit.h"

/* `trace_path` is NULL for the table. */
pk_status pk_profile_open(pk_queue *queue, const char *trace_path);

/* Waits for the queue, and reports. */
void pk_profile_close(pk_queue *queue);

/* These do nothing on a queue that is not profiled. A start is followed by a launch or a transfer. */
void pk_profile_mark_start(pk_queue *queue);
static inline void pk_profile_start(pk_queue *queue) {
    if (queue->profile)
        pk_profile_mark_start(queue);
}
void pk_profile_transfer(pk_queue *queue, const char *name, int64_t bytes);
void pk_profile_compiled(pk_queue *queue, const char *kernel, int64_t began);
void pk_profile_detail(pk_queue *queue, const char *detail); /* tells apart the calls of one public function */

/* These need a profiled queue. */
void pk_profile_launch(pk_queue *queue, const pk_call *call, const pk_fit *fit, double compile_seconds);
void pk_profile_end_operation(pk_queue *queue, const char *function);

#endif
