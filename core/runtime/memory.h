/* Buffers: device memory from the pool, pinned memory, and the caller's own.
 *
 * A buffer's home is the queue that made it. Once released, that queue may have it again at once, since its work runs
 * in order. Anything else that becomes of it waits for that work: see retire.h.
 *
 * Small scratch that a queue uses again and again stays in the pool, where it also hangs on one of the queue's hooks.
 * Whoever empties the hook has the buffer: the queue for one call, with no lock, or another for good, with the lock. */
#ifndef PK_RUNTIME_MEMORY_H
#define PK_RUNTIME_MEMORY_H

#include "core/runtime/queue.h"

typedef enum pk_buffer_kind { PK_BUFFER_OWN, PK_BUFFER_PINNED, PK_BUFFER_BORROWED } pk_buffer_kind;

/* A queue whose work may use a buffer. */
typedef struct pk_user {
    pk_queue *queue;            /* retained */
    _Atomic int64_t used_until; /* the queue is done with it once `finished` has come this far */
    bool is_marked; /* once the buffer is released: that work ends at `mark`, or has ended if that is NULL */
    pk_event *mark;
    struct pk_user *next;
} pk_user;

typedef struct pk_buffer {
    atomic_int references;
    pk_buffer_kind kind;
    bool is_host, has_address;
    bool is_tangled;  /* the caller's strides do not nest, so a view may name an element twice */
    bool is_recycled; /* the home queue may still be busy with an earlier life of this memory */
    bool may_return;  /* to the pool, once it has retired */
    atomic_bool is_exported;
    void *memory;            /* aligned to 16 bytes or more */
    int64_t first, capacity; /* only the bytes between these two exist */
    void *handle;            /* the vendor's, to be given back */
    pk_release_function release;
    void *release_data;

    pk_user home; /* leads on to the guests */
    pthread_mutex_t guest_lock;
    _Atomic uint64_t guest_list; /* numbers this life's guests, and is never reused; 0 while there are none */
    pk_hook *hook;               /* under the device's lock */
    struct pk_buffer *next;      /* in the pool, in a queue's scratch, or among the retired */
} pk_buffer;

static inline pk_device *pk_buffer_device(const pk_buffer *buffer) {
    return buffer->home.queue->device;
}

pk_status pk_buffer_create(pk_buffer **buffer, pk_queue *queue, int64_t bytes);
pk_status pk_buffer_pin(pk_buffer **buffer, pk_queue *queue, int64_t bytes);

/* A buffer with no memory yet, for the caller to fill in. */
pk_status pk_buffer_borrow(pk_buffer **buffer, pk_queue *queue);

void pk_buffer_retain(pk_buffer *buffer);
void pk_buffer_release(pk_buffer *buffer);

/* A buffer for the public call under way. If that is a plan's, or is recorded or captured, so is the buffer. */
pk_status pk_buffer_scratch(pk_buffer **buffer, pk_queue *queue, int64_t bytes);

/* Ends a call's use of the scratch that it took from the queue's hooks. */
void pk_scratch_hang_up(pk_queue *queue);

/* The bytes that a buffer gets when this many are asked for. */
int64_t pk_buffer_capacity(const pk_queue *queue, int64_t bytes);

/* Whether two buffers, which may be NULL, have bytes in common. If so, b's memory starts `distance` bytes after a's. */
bool pk_buffers_meet(const pk_buffer *a, const pk_buffer *b, int64_t *distance);

/* Retires what is idle in the pool: that of one queue, of one budget, or with NULL for both, all of it. */
void pk_pool_trim(pk_device *device, const pk_queue *home, const pk_budget *budget);

/* For a released buffer that no work uses any more, and that has no guests. */
void pk_buffer_dispose(pk_buffer *buffer);

#endif
