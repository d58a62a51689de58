/* Queues, and the scratch that lasts for one public call on a queue. */
#ifndef PK_RUNTIME_QUEUE_H
#define PK_RUNTIME_QUEUE_H

#include <polykern/queue.h>

#include "core/runtime/device.h"

struct pk_queue {
    atomic_int references;
    pk_device *device;
    void *stream;

    struct pk_buffer *scratch;
    struct pk_host_scratch *host_scratch;
    pk_text key; /* reused for every look in a cache */

    /* Since the last wait, for naming what may have faulted. */
    int64_t launch_count;
    char last_launch[96];
};

pk_status pk_queue_open(pk_queue **queue, pk_device *device);

static inline const pk_traits *pk_queue_traits(const pk_queue *queue) {
    return &queue->device->description.traits;
}

/* Starts a public call: fails if the queue is NULL or cannot be used. */
pk_status pk_queue_ready(const pk_queue *queue);

/* Ends a public call: releases its scratch, and puts the function's name before any message. */
pk_status pk_queue_finish(pk_queue *queue, const char *function, pk_status status);

/* Passes on the status of a backend call that waited for the queue. A fault gets the name of the work. */
pk_status pk_queue_waited(pk_queue *queue, pk_status status);

/* Host memory, not zeroed, until the public call ends; or NULL with the message set. */
void *pk_host_scratch(pk_queue *queue, size_t bytes);

#endif
