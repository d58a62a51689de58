/* Devices. Each is found once, opened on first use, and lasts as long as the process. A context of the caller's makes
 * another device, which lasts as long as anything of ours is in it. */
#ifndef PK_RUNTIME_DEVICE_H
#define PK_RUNTIME_DEVICE_H

#include <polykern/device.h>
#include <pthread.h>
#include <stdatomic.h>

#include "backends/backend.h"
#include "core/base/interrupt.h"
#include "core/base/table.h"

enum { PK_POOL_BINS = 64 };

/* How much of the pool some queues may fill. */
typedef struct pk_budget {
    int64_t limit, pooled;
} pk_budget;

typedef struct pk_pool {
    struct pk_buffer *idle[PK_POOL_BINS]; /* by the logarithm of their size */
    int64_t pooled;
    _Atomic int64_t used, peak; /* without the lock, these may be read, and `used` lowered */
    _Atomic int64_t retiring;
    pk_budget shared; /* by the queues that set no limit */
} pk_pool;

typedef struct pk_device {
    const pk_backend *backend;
    int ordinal;
    char selector[32];
    pk_description description;
    void *context; /* NULL until it is opened */
    atomic_bool is_lost;

    /* For a context of the caller's. */
    struct pk_device *listed; /* the device that it is on; NULL for the library's own context */
    pk_stream_home home;
    atomic_int references;
    struct pk_device *next;

    pthread_mutex_t retired_lock; /* for what follows; see retire.h and holding.h */
    struct pk_buffer *retired, **retired_end;
    struct pk_capture *captures;
    atomic_int retired_count, capture_count;

    pthread_mutex_t lock; /* for opening, and for what follows */
    pk_pool pool;
    struct pk_compiling *compiling; /* the sources that threads are compiling now */
    pthread_cond_t has_compiled;
    pk_table variants, binaries, formulas, tunings; /* see cache.h */
    double ceiling;                                 /* bytes a second, once the profiler has measured it */
} pk_device;

/* Zeroes and describes a device. Those of the built-in backends come from pk_backend_devices. */
pk_status pk_device_init(pk_device *device, const pk_backend *backend, int ordinal);
pk_status pk_device_open(pk_device *device);
pk_status pk_device_describe(const pk_device *device, pk_device_info *info);

/* Loads the backend on the first call. Without devices, every call fails with the same reason. */
pk_status pk_backend_devices(const pk_backend *backend, pk_device **devices, int *count);

/* See pk_queue_params for selectors. */
pk_status pk_device_select(const char *selector, const pk_logger *log, pk_device **device);

/* See pk_queue_wrap for selectors. The device is open, and the caller releases it. */
pk_status pk_device_of_stream(const char *selector, void *stream, pk_device **device, pk_stream_home *home);

/* Opens the device for a stream's home, which is `listed` itself unless the context is the caller's. Retains it. */
pk_status pk_device_adopt(pk_device *listed, const pk_stream_home *home, pk_device **device);
pk_device *pk_device_retain(pk_device *device);
void pk_device_release(pk_device *device);

/* Refuses a thing that is not on the queue's device. */
pk_status pk_check_same_device(const char *name, const pk_device *its, const pk_device *queues);

/* Passes on a backend's status, and remembers if it says that the device is lost. */
pk_status pk_device_note(pk_device *device, pk_status status);

/* After a wait that fails, nobody knows what has run or is still running. So that loses the device. */
pk_status pk_device_wait(pk_device *device, void *stream);
pk_status pk_device_wait_event(pk_device *device, void *event);

/* Fails if the device is lost, or this process is a forked child. */
pk_status pk_device_usable(const pk_device *device);

/* In a child, the vendors' threads are gone and any lock may be held for ever. Releasing then does nothing. */
bool pk_is_forked_child(void);

#endif
