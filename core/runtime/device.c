#include "core/runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/value.h"
#include "core/runtime/cache.h"

enum {
    MAX_BACKENDS = 8,
    /* The pool keeps at most this fraction of the device, which other libraries in the process need too. */
    POOL_SHARE = 8
};

typedef struct backend_state {
    bool is_loaded;
    pk_device *devices;
    int listed, count; /* the second is 0 until all are described */
    char reason[1024]; /* why there are none */
} backend_state;

static backend_state states[MAX_BACKENDS];
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static pk_device *adopted; /* under the same lock */
static atomic_bool is_forked_child;

static void note_fork(void) {
    is_forked_child = true;
}

static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

bool pk_is_forked_child(void) {
    return is_forked_child;
}

static pk_status refuse_forked_child(void) {
    if (!is_forked_child)
        return PK_OK;
    return pk_fail(PK_ERROR_FORKED, "this process was forked after a backend was loaded, and cannot use a device; "
                                    "fork first, or exec in the child");
}

pk_status pk_device_usable(const pk_device *device) {
    PK_TRY(refuse_forked_child());
    if (device->is_lost)
        return pk_fail(PK_ERROR_DEVICE_LOST, "%s was lost to an earlier fault", device->description.traits.name);
    return PK_OK;
}

pk_status pk_device_note(pk_device *device, pk_status status) {
    if (status == PK_ERROR_DEVICE_LOST)
        device->is_lost = true;
    return status;
}

static pk_status note_wait(pk_device *device, pk_status status) {
    return status == PK_OK || status == PK_ERROR_CAPTURE ? status : pk_device_note(device, PK_ERROR_DEVICE_LOST);
}

pk_status pk_device_wait(pk_device *device, void *stream) {
    return note_wait(device, device->backend->stream_wait(device->context, stream));
}

pk_status pk_device_wait_event(pk_device *device, void *event) {
    return note_wait(device, device->backend->event_wait(device->context, event));
}

pk_status pk_device_init(pk_device *device, const pk_backend *backend, int ordinal) {
    memset(device, 0, sizeof *device);
    device->backend = backend;
    device->ordinal = ordinal;
    snprintf(device->selector, sizeof device->selector, "%s:%d", backend->name, ordinal);
    pthread_mutex_init(&device->lock, NULL);
    pthread_cond_init(&device->has_compiled, NULL);
    pthread_mutex_init(&device->retired_lock, NULL);
    device->home.ordinal = ordinal;
    device->retired_end = &device->retired;
    PK_TRY(backend->describe(ordinal, &device->description));
    device->pool.shared.limit = device->description.traits.memory / POOL_SHARE;
    return PK_OK;
}

pk_status pk_device_open(pk_device *device) {
    PK_TRY(pk_device_usable(device));
    pthread_mutex_lock(&device->lock);
    const pk_status status = device->context ? PK_OK : device->backend->open(&device->home, &device->context);
    pthread_mutex_unlock(&device->lock);
    return status;
}

static void destroy(pk_device *device) {
    pk_cache_empty(device);
    if (device->context)
        device->backend->close(device->context);
    pthread_mutex_destroy(&device->lock);
    pthread_cond_destroy(&device->has_compiled);
    pthread_mutex_destroy(&device->retired_lock);
    free(device);
}

static pk_status find_or_adopt(pk_device *listed, const pk_stream_home *home, pk_device **device) {
    for (*device = adopted; *device; *device = (*device)->next)
        if ((*device)->listed == listed && (*device)->home.context == home->context &&
            (*device)->home.device == home->device)
            return PK_OK;
    pk_device *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    pk_status status = pk_device_init(made, listed->backend, listed->ordinal);
    made->listed = listed;
    made->home = *home;
    if (status == PK_OK)
        status = pk_device_open(made);
    if (status != PK_OK) {
        destroy(made);
        return status;
    }
    made->next = adopted;
    *device = adopted = made;
    return PK_OK;
}

pk_status pk_device_adopt(pk_device *listed, const pk_stream_home *home, pk_device **device) {
    *device = listed;
    if (!home->context)
        return pk_device_open(listed);
    pthread_mutex_lock(&loading);
    const pk_status status = find_or_adopt(listed, home, device);
    if (status == PK_OK)
        pk_device_retain(*device);
    pthread_mutex_unlock(&loading);
    return status;
}

pk_device *pk_device_retain(pk_device *device) {
    if (device->listed)
        device->references++;
    return device;
}

void pk_device_release(pk_device *device) {
    if (!device->listed)
        return;
    pthread_mutex_lock(&loading);
    const bool is_last = --device->references == 0;
    if (is_last) {
        pk_device **link = &adopted;
        while (*link != device)
            link = &(*link)->next;
        *link = device->next;
    }
    pthread_mutex_unlock(&loading);
    if (is_last)
        destroy(device);
}

pk_status pk_check_same_device(const char *name, const pk_device *its, const pk_device *queues) {
    if (its == queues)
        return PK_OK;
    const bool differs_by_context = (its->listed || queues->listed) && strcmp(its->selector, queues->selector) == 0;
    return pk_fail(PK_ERROR_ARGUMENT, "%s is on %s, but the queue is on %s%s", name, its->selector, queues->selector,
                   differs_by_context ? " in another context" : "");
}

static pk_status load(const pk_backend *backend, backend_state *state) {
    int listed = state->listed;
    if (!listed)
        PK_TRY(backend->count_devices(&listed));
    state->listed = listed;
    if (!state->devices && !(state->devices = calloc((size_t)state->listed, sizeof *state->devices)))
        return pk_out_of_memory();
    for (int i = 0; i < state->listed; i++)
        PK_TRY(pk_device_init(&state->devices[i], backend, i));
    state->count = state->listed;
    return PK_OK;
}

pk_status pk_backend_devices(const pk_backend *backend, pk_device **devices, int *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *count = 0;
    PK_TRY(refuse_forked_child());
    pthread_once(&once, watch_for_forks);
    backend_state *state = states;
    while (pk_backends[state - states] != backend)
        state++;
    pthread_mutex_lock(&loading);
    const pk_status status = state->is_loaded ? PK_OK : load(backend, state);
    if (status != PK_OK)
        snprintf(state->reason, sizeof state->reason, "%s", pk_last_error());
    state->is_loaded = status != PK_ERROR_HOST_MEMORY; /* which says nothing about the backend */
    pthread_mutex_unlock(&loading);
    if (status == PK_ERROR_HOST_MEMORY)
        return status;
    *devices = state->devices;
    *count = state->count;
    return state->count ? PK_OK : pk_fail(PK_ERROR_UNAVAILABLE, "%s", state->reason);
}

pk_status pk_device_describe(const pk_device *device, pk_device_info *info) {
    if (device->listed) /* whose strings last */
        device = device->listed;
    const pk_traits *traits = &device->description.traits;
    const pk_device_info ours = {
        .backend = device->backend->name,
        .selector = device->selector,
        .name = traits->name,
        .architecture = traits->architecture,
        .memory = traits->memory,
        .largest_allocation = traits->largest_allocation,
        .local_memory = traits->local_memory,
        .compute_units = traits->compute_units,
        .max_group_size = traits->max_group_size,
        .subgroup_size = traits->subgroup_size,
        .is_cpu = pk_is_processor(traits),
        .has_f64 = traits->has_f64,
        .has_atomics64 = traits->has_atomics64,
        .driver = traits->driver,
    };
    return pk_info_write(info, &ours, sizeof ours);
}

int pk_backend_count(void) {
    return pk_backend_total;
}

const char *pk_backend_name(int index) {
    return index >= 0 && index < pk_backend_total ? pk_backends[index]->name : NULL;
}

pk_status pk_device_count(const char *backend, int *count) {
    if (!count || !backend)
        return pk_report(__func__, pk_fail(PK_ERROR_ARGUMENT, "%s is NULL", count ? "backend" : "count"));
    *count = 0;
    const pk_backend *found = pk_backend_find(backend);
    if (!found)
        return pk_report(__func__, pk_fail(PK_ERROR_ARGUMENT, "there is no backend named '%s'", backend));
    pk_device *devices;
    return pk_report(__func__, pk_backend_devices(found, &devices, count));
}

pk_status pk_device_find(const char *selector, pk_device_info *info) {
    pk_device *device = NULL;
    const pk_status status = pk_device_select(selector, NULL, &device);
    return pk_report(__func__, status == PK_OK ? pk_device_describe(device, info) : status);
}
