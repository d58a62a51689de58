/* A recording is the steps of a queue's calls, and where the vendor has them, a graph made of those steps. The queue's
 * own stream is never put into capture. */
#ifndef PK_RUNTIME_RECORDING_H
#define PK_RUNTIME_RECORDING_H

#include <polykern/recording.h>

#include "core/runtime/steps.h"

struct pk_recording {
    atomic_int references;
    pk_device *device;
    pk_modes modes;
    pk_holding holding;
    pk_steps steps;
    size_t accepted; /* how much of the steps comes from calls that succeeded */
    void *graph;     /* or NULL; it goes with one of the buffers that are held */
};

/* Keeps the steps of the public call that is ending, or takes them back if it failed. */
void pk_recording_end_call(pk_recording *recording, pk_status status);

/* Refuses steps that are for another device, or that differ from the queue in checking indices. */
pk_status pk_check_steps_fit(const pk_queue *queue, const char *what, const pk_device *device, pk_modes modes);

#endif
