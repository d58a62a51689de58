/* A queue is a device plus an in-order stream of work. Operations return once their work is queued.
 *
 * Threads: one at a time may use a queue, so give each its own. Any thread may retain and release a queue, follow it,
 * and use an event. */
#ifndef POLYKERN_QUEUE_H
#define POLYKERN_QUEUE_H

#include "device.h"

/* Gets one line, with no newline, on the thread that is using the queue. It must not call the library. */
typedef void (*pk_log_function)(void *data, const char *line);

/* Whether large matrix products may go to the vendor's library, which is cuBLAS on CUDA. See docs/einsum.md. */
typedef enum pk_blas {
    PK_BLAS_OFF = 1,
    PK_BLAS_ON = 2,  /* if it is found */
    PK_BLAS_TF32 = 3 /* and it may round f32 and c64 factors to 11 bits */
} pk_blas;

/* Every setting is the queue's own, so libraries that share a process do not change each other's. */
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
    /* Is told why this device, this strategy and this group size. Default: stderr, if POLYKERN_LOG is set. */
    pk_log_function log;
    void *log_data;
    /* Bytes of released memory that the queue keeps for reuse, or -1 for none. Queues that leave this to the default
     * share an eighth of the device. */
    int64_t pool_limit;
    /* The folder for compiled kernels, and the bytes that it may hold, or -1 to use no folder. See cache.h. */
    const char *cache_dir;
    int64_t cache_limit;
    /* Called when the queue has been released, and its stream is no longer used. A refused call does not call it. */
    pk_release_function release;
    void *release_data;
    /* A pk_blas. Default: POLYKERN_BLAS, or else on. */
    int64_t blas;
    /* 1 makes sums, mat-vecs and contractions give the same bits on every backend and device, and -1 lets each device
     * choose. Default: POLYKERN_REPRODUCIBLE. See docs/reproducible.md. */
    int64_t reproducible;
} pk_queue_params;

PK_API pk_status pk_queue_create(pk_queue **queue, const pk_queue_params *params);
PK_API pk_queue *pk_queue_retain(pk_queue *queue);

/* Queued work still completes, and arrays made on the queue stay valid. The last release waits for that work if it has
 * memory to give back. */
PK_API void pk_queue_release(pk_queue *queue);

/* Waits for everything queued so far. It reports what only the device could detect, in that work and in all that the
 * queue has followed. */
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

/* Gives the queue's pool back to the vendor, and waits for work that still uses it. */
PK_API pk_status pk_queue_trim(pk_queue *queue);

/* An event marks the end of the work queued so far. Any thread may use it. Waiting for it, or finding it done, reports
 * what the device detected in that work. */
PK_API pk_status pk_event_record(pk_event **event, pk_queue *queue);
PK_API pk_event *pk_event_retain(pk_event *event);
PK_API void pk_event_release(pk_event *event);
PK_API pk_status pk_event_wait(pk_event *event);
PK_API pk_status pk_event_is_done(pk_event *event, bool *done);

/* Waits for two events of one device, and gives the device's time from the first to the second. */
PK_API pk_status pk_event_elapsed(pk_event *start, pk_event *end, double *seconds);

/* Work queued from now on starts after the event. For an event of another device, the host waits. */
PK_API pk_status pk_queue_wait_event(pk_queue *queue, pk_event *event);

/* The same for all that is in another queue's stream now. Another thread may be using that queue. */
PK_API pk_status pk_queue_follow(pk_queue *queue, pk_queue *other);

#endif
