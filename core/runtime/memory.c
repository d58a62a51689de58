#include "core/runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/runtime/profile.h"

enum {
    /* Sizes are rounded so that near ones share blocks: by an eighth at most, within these two bounds. */
    FINEST_STEP = 512,
    COARSEST_STEP = 2 << 20,
    /* The pool keeps at most this fraction of the device, which other libraries in the process need too. */
    POOL_SHARE = 8
};

static int64_t capacity_for(int64_t bytes, const pk_traits *traits) {
    const int64_t step = pk_clamp(pk_power_of_two_below(bytes) / 8, FINEST_STEP, COARSEST_STEP);
    return pk_min(pk_round_up(pk_max(bytes, 1), step), traits->largest_allocation);
}

static pk_buffer **bin_for(pk_pool *pool, int64_t capacity) {
    return &pool->idle[63 - __builtin_clzll((uint64_t)capacity)];
}

static void destroy(pk_device *device, pk_buffer *buffer) {
    if (buffer->handover)
        device->backend->event_destroy(device->context, buffer->handover);
    device->backend->free(device->context, buffer->memory);
    free(buffer);
}

void pk_pool_trim(pk_device *device, const pk_queue *home) {
    pk_buffer *taken = NULL;
    pthread_mutex_lock(&device->lock);
    for (int bin = 0; bin < PK_POOL_BINS; bin++) {
        for (pk_buffer **link = &device->pool.idle[bin], *buffer; (buffer = *link);) {
            if (home && buffer->home != home) {
                link = &buffer->next;
                continue;
            }
            *link = buffer->next;
            device->pool.pooled -= buffer->capacity;
            buffer->next = taken;
            taken = buffer;
        }
    }
    pthread_mutex_unlock(&device->lock);
    for (pk_buffer *next; taken; taken = next) {
        next = taken->next;
        destroy(device, taken);
    }
}

static pk_buffer *take_idle(pk_pool *pool, const pk_queue *queue, int64_t capacity) {
    for (pk_buffer **link = bin_for(pool, capacity); *link; link = &(*link)->next) {
        pk_buffer *buffer = *link;
        if (buffer->home == queue && buffer->capacity == capacity) {
            *link = buffer->next;
            pool->pooled -= capacity;
            return buffer;
        }
    }
    return NULL;
}

/* Some vendors fail only at first use, so sizes are added up here. */
static pk_status allocate(pk_buffer **buffer, pk_device *device, int64_t capacity, int64_t used, int64_t pooled) {
    const pk_traits *traits = &device->description.traits;
    if (capacity > traits->memory - used)
        return pk_fail(PK_ERROR_DEVICE_MEMORY,
                       "%" PRId64 " bytes do not fit %s, where %" PRId64 " of %" PRId64 " are in use", capacity,
                       traits->name, used, traits->memory);
    if (capacity > traits->memory - used - pooled)
        pk_pool_trim(device, NULL);
    pk_buffer *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    made->capacity = capacity;
    pk_status status = device->backend->allocate(device->context, (size_t)capacity, &made->memory);
    if (status == PK_ERROR_DEVICE_MEMORY) {
        pk_pool_trim(device, NULL);
        status = device->backend->allocate(device->context, (size_t)capacity, &made->memory);
    }
    if (status != PK_OK) {
        free(made);
        pk_device_note(device, status);
        return pk_fail(status, "%s, for %" PRId64 " bytes", pk_last_error(), capacity);
    }
    *buffer = made;
    return PK_OK;
}

static void count_as_used(pk_pool *pool, int64_t capacity) {
    pool->used += capacity;
    pool->peak = pk_max(pool->peak, pool->used);
}

pk_status pk_buffer_create(pk_buffer **buffer, pk_queue *queue, int64_t bytes) {
    pk_device *device = queue->device;
    const pk_traits *traits = pk_queue_traits(queue);
    if (bytes > traits->largest_allocation)
        return pk_fail(PK_ERROR_DEVICE_MEMORY,
                       "%" PRId64 " bytes are too many for %s, which allows %" PRId64 " in one array", bytes,
                       traits->name, traits->largest_allocation);
    const int64_t capacity = capacity_for(bytes, traits);
    pthread_mutex_lock(&device->lock);
    const int64_t used = device->pool.used, pooled = device->pool.pooled;
    pk_buffer *made = take_idle(&device->pool, queue, capacity);
    if (made)
        count_as_used(&device->pool, capacity);
    pthread_mutex_unlock(&device->lock);
    if (!made) {
        PK_TRY(allocate(&made, device, capacity, used, pooled));
        pthread_mutex_lock(&device->lock);
        count_as_used(&device->pool, capacity);
        pthread_mutex_unlock(&device->lock);
    }
    atomic_store(&made->references, 1);
    made->home = queue;
    queue->references++;
    *buffer = made;
    return PK_OK;
}

pk_status pk_buffer_scratch(pk_buffer **buffer, pk_queue *queue, int64_t bytes) {
    PK_TRY(pk_buffer_create(buffer, queue, bytes));
    (*buffer)->next = queue->scratch;
    queue->scratch = *buffer;
    return PK_OK;
}

void pk_buffer_retain(pk_buffer *buffer) {
    buffer->references++;
}

void pk_buffer_release(pk_buffer *buffer) {
    if (!buffer || pk_is_forked_child() || --buffer->references > 0)
        return;
    pk_queue *home = buffer->home;
    pk_device *device = home->device;
    pk_pool *pool = &device->pool;
    const int64_t limit = device->description.traits.memory / POOL_SHARE;
    const bool is_kept = !buffer->handover && buffer->capacity <= limit;

    pthread_mutex_lock(&device->lock);
    const bool is_full = is_kept && pool->pooled + buffer->capacity > limit;
    pthread_mutex_unlock(&device->lock);
    if (is_full) /* what is idle is older, and so less likely to be wanted again */
        pk_pool_trim(device, NULL);

    pthread_mutex_lock(&device->lock);
    pool->used -= buffer->capacity;
    if (is_kept) {
        buffer->next = *bin_for(pool, buffer->capacity);
        *bin_for(pool, buffer->capacity) = buffer;
        pool->pooled += buffer->capacity;
    }
    pthread_mutex_unlock(&device->lock);
    if (!is_kept)
        destroy(device, buffer);
    pk_queue_drop(home);
}

pk_status pk_buffer_use(pk_buffer *buffer, pk_queue *queue) {
    if (buffer->home == queue)
        return PK_OK;
    pk_device *device = queue->device;
    pthread_mutex_lock(&device->lock);
    void *handover = buffer->handover;
    pk_status status =
        handover ? PK_OK : device->backend->event_record(device->context, buffer->home->stream, &handover);
    if (status == PK_OK)
        buffer->handover = handover;
    pthread_mutex_unlock(&device->lock);
    if (status == PK_OK)
        status = device->backend->stream_follow(device->context, queue->stream, handover);
    return pk_device_note(device, status);
}

pk_status pk_buffer_write(pk_buffer *buffer, pk_queue *queue, int64_t offset, const void *data, int64_t bytes) {
    if (bytes == 0)
        return PK_OK;
    PK_TRY(pk_buffer_use(buffer, queue));
    const pk_device *device = queue->device;
    pk_profile_start(queue);
    const pk_status status =
        device->backend->write(device->context, queue->stream, buffer->memory, (size_t)offset, data, (size_t)bytes);
    pk_profile_transfer(queue, "copy to the device", bytes);
    return pk_queue_waited(queue, status);
}

pk_status pk_buffer_read(pk_buffer *buffer, pk_queue *queue, int64_t offset, void *data, int64_t bytes) {
    if (bytes == 0)
        return PK_OK;
    PK_TRY(pk_buffer_use(buffer, queue));
    const pk_device *device = queue->device;
    pk_profile_start(queue);
    const pk_status status =
        device->backend->read(device->context, queue->stream, buffer->memory, (size_t)offset, data, (size_t)bytes);
    pk_profile_transfer(queue, "copy to the host", bytes);
    return pk_queue_waited(queue, status);
}

pk_status pk_buffer_copy(pk_queue *queue, pk_buffer *to, int64_t to_offset, pk_buffer *from, int64_t from_offset,
                         int64_t bytes) {
    if (bytes == 0)
        return PK_OK;
    PK_TRY(pk_buffer_use(to, queue));
    PK_TRY(pk_buffer_use(from, queue));
    pk_device *device = queue->device;
    pk_profile_start(queue);
    const pk_status status = device->backend->copy(device->context, queue->stream, to->memory, (size_t)to_offset,
                                                   from->memory, (size_t)from_offset, (size_t)bytes);
    pk_profile_transfer(queue, "copy on the device", 2 * bytes);
    return pk_device_note(device, status);
}

static pk_status describe_memory(const pk_queue *queue, pk_memory_info *info) {
    PK_TRY(pk_queue_ready(queue));
    pk_device *device = queue->device;
    pthread_mutex_lock(&device->lock);
    const pk_memory_info ours = {.used = device->pool.used, .peak = device->pool.peak, .pooled = device->pool.pooled};
    pthread_mutex_unlock(&device->lock);
    return pk_info_write(info, &ours, sizeof ours);
}

pk_status pk_queue_memory(const pk_queue *queue, pk_memory_info *info) {
    return pk_report(__func__, describe_memory(queue, info));
}

pk_status pk_queue_reset_peak(pk_queue *queue) {
    PK_TRY(pk_report(__func__, pk_queue_ready(queue)));
    pthread_mutex_lock(&queue->device->lock);
    queue->device->pool.peak = queue->device->pool.used;
    pthread_mutex_unlock(&queue->device->lock);
    return PK_OK;
}
