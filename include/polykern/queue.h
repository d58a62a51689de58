/* A queue is a device plus an in-order stream of work. Operations return once their work is queued.
 * One thread at a time may use a queue; retaining and releasing are safe from any thread. */
#ifndef POLYKERN_QUEUE_H
#define POLYKERN_QUEUE_H

#include "device.h"

typedef struct pk_queue_params {
    size_t size;
    /* Selects the device: "cuda", "hip", "opencl", "cuda:1", "opencl:cpu", "opencl:gpu",
     * "opencl:<part of a name>", or a comma list of these in order of preference, in any letter case.
     * Default: POLYKERN_BACKEND, or else a GPU's native backend, an OpenCL GPU, an OpenCL CPU. */
    const char *backend;
    /* 1 checks every index in this queue's kernels. One that is out of bounds touches nothing, and the queue's next
     * wait, read or write fails with PK_ERROR_INDEX. -1 checks none. Default: POLYKERN_CHECK. */
    int64_t check;
    /* "1" prints a table of times on stderr when the queue is released, a file's name writes a trace there, and "0"
     * does neither. Default: POLYKERN_PROFILE. See docs/profiler.md. */
    const char *profile;
} pk_queue_params;

PK_API pk_status pk_queue_create(pk_queue **queue, const pk_queue_params *params);
PK_API pk_queue *pk_queue_retain(pk_queue *queue);

/* Queued work still completes, and arrays made on the queue stay valid. */
PK_API void pk_queue_release(pk_queue *queue);

/* Waits for everything queued so far, and reports what only the device could detect. */
PK_API pk_status pk_queue_wait(pk_queue *queue);

PK_API pk_status pk_queue_device(const pk_queue *queue, pk_device_info *info);

/* Device memory held by the library on the queue's device, in bytes. Set `size` before the call. */
typedef struct pk_memory_info {
    size_t size;
    int64_t used;   /* by arrays, index lists and scratch */
    int64_t peak;   /* the most that `used` has been since pk_queue_reset_peak */
    int64_t pooled; /* released, and kept for reuse */
} pk_memory_info;

PK_API pk_status pk_queue_memory(const pk_queue *queue, pk_memory_info *info);
PK_API pk_status pk_queue_reset_peak(pk_queue *queue);

/* An event marks the end of the work queued so far. Any thread may use it. */
PK_API pk_status pk_event_record(pk_event **event, pk_queue *queue);
PK_API pk_event *pk_event_retain(pk_event *event);
PK_API void pk_event_release(pk_event *event);
PK_API pk_status pk_event_wait(pk_event *event);
PK_API pk_status pk_event_is_done(pk_event *event, bool *done);

/* Waits for two events of one device, and gives the device's time from the first to the second. */
PK_API pk_status pk_event_elapsed(pk_event *start, pk_event *end, double *seconds);

/* Work queued from now on starts after the event. For an event of another device, the host waits. */
PK_API pk_status pk_queue_wait_event(pk_queue *queue, pk_event *event);

#endif
