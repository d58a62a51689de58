#include "core/runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/runtime/patches.h"
#include "core/runtime/retire.h"
#include "core/runtime/script.h"

/* Sizes are rounded so that near ones share blocks: by an eighth at most, within these two bounds. */
enum { FINEST_STEP = 512, COARSEST_STEP = 2 << 20 };

int64_t pk_buffer_capacity(const pk_queue *queue, int64_t bytes) {
    const int64_t step = pk_clamp(pk_power_of_two_below(bytes) / 8, FINEST_STEP, COARSEST_STEP);
    const int64_t largest = pk_queue_traits(queue)->largest_allocation;
    return bytes >= largest ? bytes : pk_min(pk_round_up(pk_max(bytes, 1), step), largest);
}

static pk_buffer **bin_for(pk_pool *pool, int64_t capacity) {
    return &pool->idle[63 - __builtin_clzll((uint64_t)capacity)];
}

/* With more scratch than this, the device takes far longer than the lock. */
enum { LARGEST_HOOKED = 16 << 20 };

/* The device's lock is held for these four. This one fails while the buffer's queue is using it. */
static bool unhook(pk_buffer *buffer) {
    if (buffer->hook && !atomic_compare_exchange_strong(&buffer->hook->idle, &(pk_buffer *){buffer}, NULL))
        return false;
    buffer->hook = NULL;
    return true;
}

static pk_buffer **find_idle(pk_queue *queue, int64_t capacity) {
    pk_buffer **link = bin_for(&queue->device->pool, capacity);
    while (*link && ((*link)->home.queue != queue || (*link)->capacity != capacity || !unhook(*link)))
        link = &(*link)->next;
    return link;
}

static void take_out(pk_pool *pool, pk_buffer **link) {
    pk_buffer *buffer = *link;
    *link = buffer->next;
    pool->pooled -= buffer->capacity;
    buffer->home.queue->budget->pooled -= buffer->capacity;
}

static void count_as_used(pk_pool *pool, int64_t capacity) {
    const int64_t used = atomic_fetch_add(&pool->used, capacity) + capacity;
    if (used > pool->peak)
        pool->peak = used;
}

void pk_pool_trim(pk_device *device, const pk_queue *home, const pk_budget *budget) {
    pk_buffer *taken = NULL;
    pthread_mutex_lock(&device->lock);
    for (int bin = 0; bin < PK_POOL_BINS; bin++) {
        for (pk_buffer **link = &device->pool.idle[bin], *buffer; (buffer = *link);) {
            if ((home && buffer->home.queue != home) || (budget && buffer->home.queue->budget != budget) ||
                !unhook(buffer)) {
                link = &buffer->next;
                continue;
            }
            take_out(&device->pool, link);
            buffer->next = taken;
            taken = buffer;
        }
    }
    pthread_mutex_unlock(&device->lock);
    for (pk_buffer *next; taken; taken = next) {
        next = taken->next;
        taken->may_return = false;
        pk_buffer_retire(taken);
    }
}

static bool put_in_pool(pk_buffer *buffer) {
    pk_device *device = pk_buffer_device(buffer);
    const pk_queue *home = buffer->home.queue;
    pthread_mutex_lock(&device->lock);
    const bool is_kept = !home->is_closed && buffer->capacity <= home->budget->limit - home->budget->pooled;
    if (is_kept) {
        buffer->next = *bin_for(&device->pool, buffer->capacity);
        *bin_for(&device->pool, buffer->capacity) = buffer;
        device->pool.pooled += buffer->capacity;
        home->budget->pooled += buffer->capacity;
    }
    pthread_mutex_unlock(&device->lock);
    return is_kept;
}

static pk_buffer *take_idle(pk_queue *queue, int64_t capacity) {
    pk_pool *pool = &queue->device->pool;
    pthread_mutex_lock(&queue->device->lock);
    pk_buffer **link = find_idle(queue, capacity), *buffer = *link;
    if (buffer) {
        take_out(pool, link);
        count_as_used(pool, capacity);
        atomic_store(&buffer->references, 1);
        buffer->is_recycled = true;
    }
    pthread_mutex_unlock(&queue->device->lock);
    return buffer;
}

pk_status pk_buffer_borrow(pk_buffer **buffer, pk_queue *queue) {
    pk_buffer *made = *buffer = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    pthread_mutex_init(&made->guest_lock, NULL);
    made->kind = PK_BUFFER_BORROWED;
    made->home.queue = queue;
    queue->references++;
    return PK_OK;
}

static void give_everything_back(pk_device *device) {
    pk_retired_drain(device, NULL);
    pk_pool_trim(device, NULL, NULL);
    pk_retired_drain(device, NULL);
}

/* Some vendors fail only at first use, so sizes are added up here. */
static pk_status allocate(pk_device *device, int64_t capacity, void **memory) {
    const pk_traits *traits = &device->description.traits;
    pthread_mutex_lock(&device->lock);
    const int64_t used = device->pool.used, spare = device->pool.pooled + device->pool.retiring;
    pthread_mutex_unlock(&device->lock);
    if (capacity > traits->memory - used)
        return pk_fail(PK_ERROR_DEVICE_MEMORY,
                       "%" PRId64 " bytes do not fit %s, where %" PRId64 " of %" PRId64 " are in use", capacity,
                       traits->name, used, traits->memory);
    if (capacity > traits->memory - used - spare)
        give_everything_back(device);
    pk_status status = device->backend->allocate(device->context, (size_t)capacity, memory);
    if (status == PK_ERROR_DEVICE_MEMORY) {
        give_everything_back(device);
        status = device->backend->allocate(device->context, (size_t)capacity, memory);
    }
    if (pk_device_note(device, status) != PK_OK)
        return pk_fail(status, "%s, for %" PRId64 " bytes", pk_last_error(), capacity);
    pthread_mutex_lock(&device->lock);
    count_as_used(&device->pool, capacity);
    pthread_mutex_unlock(&device->lock);
    return PK_OK;
}

/* Ends the making of a buffer, which has been borrowing nothing so far. */
static pk_status take_kind(pk_buffer **buffer, pk_buffer_kind kind, int64_t capacity, pk_status status) {
    if (status != PK_OK) {
        pk_buffer_release(*buffer);
        *buffer = NULL;
        return status;
    }
    (*buffer)->kind = kind;
    (*buffer)->capacity = capacity;
    return PK_OK;
}

pk_status pk_buffer_create(pk_buffer **buffer, pk_queue *queue, int64_t bytes) {
    const pk_traits *traits = pk_queue_traits(queue);
    if (bytes > traits->largest_allocation)
        return pk_fail(PK_ERROR_DEVICE_MEMORY,
                       "%" PRId64 " bytes are too many for %s, which allows %" PRId64 " in one array", bytes,
                       traits->name, traits->largest_allocation);
    const int64_t capacity = pk_buffer_capacity(queue, bytes);
    /* A graph may run in any stream, so it gets memory that has had no earlier life in this one. */
    uint64_t capture;
    PK_TRY(pk_queue_capture_number(queue, &capture));
    *buffer = capture ? NULL : take_idle(queue, capacity);
    if (*buffer)
        return PK_OK;
    PK_TRY(pk_buffer_borrow(buffer, queue));
    (*buffer)->has_address = traits->has_addresses;
    return take_kind(buffer, PK_BUFFER_OWN, capacity, allocate(queue->device, capacity, &(*buffer)->memory));
}

pk_status pk_buffer_pin(pk_buffer **buffer, pk_queue *queue, int64_t bytes) {
    pk_device *device = queue->device;
    PK_TRY(pk_buffer_borrow(buffer, queue));
    void *handle = NULL;
    const pk_status status =
        device->backend->pin(device->context, (size_t)pk_max(bytes, 1), &handle, &(*buffer)->memory);
    (*buffer)->handle = status == PK_OK ? handle : NULL;
    (*buffer)->is_host = (*buffer)->has_address = true;
    return take_kind(buffer, PK_BUFFER_PINNED, bytes, pk_device_note(device, status));
}

/* Gives the next hook in turn to a buffer that is idle in the pool, and takes that at once. */
static pk_buffer *take_for_hook(pk_queue *queue, int64_t capacity) {
    pk_hook *hook = &queue->hooks[queue->next_hook++];
    queue->next_hook %= PK_HOOK_COUNT;
    if (hook->taken)
        return NULL;
    pthread_mutex_lock(&queue->device->lock);
    pk_buffer *buffer = *find_idle(queue, capacity), *earlier = hook->idle;
    if (buffer) {
        if (earlier)
            unhook(earlier);
        buffer->hook = hook;
        hook->capacity = capacity;
    }
    pthread_mutex_unlock(&queue->device->lock);
    return hook->taken = buffer;
}

static pk_buffer *take_from_hook(pk_queue *queue, int64_t capacity) {
    for (pk_hook *hook = queue->hooks; hook < queue->hooks + PK_HOOK_COUNT; hook++)
        if (hook->capacity == capacity && !hook->taken && (hook->taken = atomic_exchange(&hook->idle, NULL)))
            return hook->taken;
    return take_for_hook(queue, capacity);
}

void pk_scratch_hang_up(pk_queue *queue) {
    for (pk_hook *hook = queue->hooks; hook < queue->hooks + PK_HOOK_COUNT; hook++) {
        if (hook->taken)
            atomic_store_explicit(&hook->idle, hook->taken, memory_order_release);
        hook->taken = NULL;
    }
    queue->unhooked_bytes = 0;
}

/* What is taken from a hook goes on counting as pooled, but the peak must know of it. */
static void raise_peak(pk_queue *queue) {
    pk_pool *pool = &queue->device->pool;
    if (pool->used + queue->unhooked_bytes <= pool->peak)
        return;
    pthread_mutex_lock(&queue->device->lock);
    pool->peak = pk_max(pool->peak, pool->used + queue->unhooked_bytes);
    pthread_mutex_unlock(&queue->device->lock);
}

pk_status pk_buffer_scratch(pk_buffer **buffer, pk_queue *queue, int64_t bytes) {
    if (queue->script)
        return pk_script_scratch(buffer, queue, bytes);
    pk_holding *holding;
    PK_TRY(pk_queue_holding(queue, &holding));
    *buffer = holding || bytes > LARGEST_HOOKED ? NULL : take_from_hook(queue, pk_buffer_capacity(queue, bytes));
    if (*buffer) {
        queue->unhooked_bytes += (*buffer)->capacity;
    } else {
        PK_TRY(holding ? pk_holding_scratch(buffer, holding, queue, bytes) : pk_buffer_create(buffer, queue, bytes));
        (*buffer)->next = queue->scratch;
        queue->scratch = *buffer;
    }
    raise_peak(queue);
    if (queue->draft)
        pk_draft_add_scratch(queue->draft, *buffer);
    return PK_OK;
}

void pk_buffer_retain(pk_buffer *buffer) {
    buffer->references++;
}

void pk_buffer_release(pk_buffer *buffer) {
    if (!buffer || pk_is_forked_child() || --buffer->references > 0)
        return;
    if (buffer->kind == PK_BUFFER_OWN) {
        pk_device *device = pk_buffer_device(buffer);
        const pk_queue *home = buffer->home.queue;
        device->pool.used -= buffer->capacity;
        buffer->may_return = !home->is_closed && buffer->capacity <= home->budget->limit;
        if (buffer->may_return && !buffer->home.next) {
            if (put_in_pool(buffer))
                return;
            pk_pool_trim(device, NULL, home->budget); /* what is idle is older, and so less likely to be wanted again */
            if (put_in_pool(buffer))
                return;
        }
    }
    pk_buffer_retire(buffer);
}

void pk_buffer_dispose(pk_buffer *buffer) {
    const pk_device *device = pk_buffer_device(buffer);
    if (buffer->may_return && put_in_pool(buffer))
        return;
    if (buffer->kind == PK_BUFFER_OWN)
        device->backend->free(device->context, buffer->memory);
    else if (buffer->kind == PK_BUFFER_PINNED)
        device->backend->unpin(device->context, buffer->handle, buffer->memory);
    else if (buffer->handle)
        device->backend->free(device->context, buffer->handle);
    if (buffer->release)
        buffer->release(buffer->release_data);
    pk_queue_drop(buffer->home.queue);
    pthread_mutex_destroy(&buffer->guest_lock);
    free(buffer);
}

bool pk_buffers_meet(const pk_buffer *a, const pk_buffer *b, int64_t *distance) {
    *distance = 0;
    if (!a || !b || a->has_address != b->has_address)
        return false;
    if (!a->has_address)
        return a->memory == b->memory;
    *distance = (int64_t)((uintptr_t)b->memory - (uintptr_t)a->memory);
    return a == b || (*distance + b->first < a->capacity && a->first < *distance + b->capacity);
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

static pk_status trim(pk_queue *queue) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_queue_may_wait(queue, "this call"));
    PK_TRY(pk_queue_await(queue));
    pk_retired_drain(queue->device, queue);
    pk_pool_trim(queue->device, queue, NULL);
    pk_retired_drain(queue->device, queue);
    return PK_OK;
}

pk_status pk_queue_trim(pk_queue *queue) {
    return pk_report(__func__, trim(queue));
}
