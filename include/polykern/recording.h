/* Recording a sequence of calls, to replay it at little cost: as a graph on CUDA and HIP, and launch by launch on
 * OpenCL. docs/plans.md has the full rules.
 *
 * Threads: a recording owns scratch, so one thread at a time may replay it, and replays on different queues must be
 * ordered. Any thread may retain and release it. */
#ifndef POLYKERN_RECORDING_H
#define POLYKERN_RECORDING_H

#include "common.h"

typedef struct pk_recording pk_recording;

/* From now on the queue's operations are kept and not run. A call that would wait is refused, and leaves the recording
 * as it was. Work that you put into the queue's stream yourself is not recorded. */
PK_API pk_status pk_recording_begin(pk_queue *queue);

/* The queue runs its operations again, even if this fails. The recording keeps all that it uses alive. */
PK_API pk_status pk_recording_end(pk_recording **recording, pk_queue *queue);

/* On any queue of the device. Host numbers are as they were recorded, and arrays are read as they are now. */
PK_API pk_status pk_recording_replay(pk_queue *queue, pk_recording *recording);

PK_API pk_recording *pk_recording_retain(pk_recording *recording);
PK_API void pk_recording_release(pk_recording *recording);

#endif
