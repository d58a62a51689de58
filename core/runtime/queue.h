/* Queues, and the scratch that lasts for one public call on a queue. */
#ifndef PK_RUNTIME_QUEUE_H
#define PK_RUNTIME_QUEUE_H

#include <polykern/queue.h>

#include "core/runtime/device.h"

struct pk_queue {
    atomic_int handles;    /* the caller's */
    atomic_int references; /* one for all the handles, and one for each buffer */
    pk_device *device;
    void *stream;

    struct pk_buffer *scratch;
    struct pk_host_scratch *host_scratch;
    pk_text key; /* reused for every look in a cache */

    /* Since the last wait, for naming what may have faulted. */
    int64_t launch_count;
    char last_launch[96];

    struct pk_checking *checking; /* NULL unless indices are checked */
    struct pk_profile *profile;   /* NULL unless work is timed */
};

/* Opens a queue that neither checks nor profiles. */
pk_status pk_queue_open(pk_queue **queue, pk_device *device);

/* Gives up one of `references`. */
void pk_queue_drop(pk_queue *queue);

static inline const pk_traits *pk_queue_traits(const pk_queue *queue) {
    return &queue->device->description.traits;
}

/* Starts a public call: fails if the queue is NULL or cannot be used. */
pk_status pk_queue_ready(const pk_queue *queue);

/* Ends a public call: releases its scratch, and puts the function's name before any message. */
pk_status pk_queue_finish(pk_queue *queue, const char *function, pk_status status);

/* Passes on the status of a backend call that waited for the queue. A fault gets the name of the work, and
 * an index that checked mode caught becomes a failure. */
pk_status pk_queue_waited(pk_queue *queue, pk_status status);

/* Host memory, not zeroed, until the public call ends; or NULL with the message set. */
void *pk_host_scratch(pk_queue *queue, size_t bytes);

#endif
