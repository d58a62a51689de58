/* Device memory, and the pool that makes allocating it cheap.
 *
 * A buffer belongs to the queue that made it. Once released, that queue may have it again at once, since its
 * work runs in order. A buffer that another queue has used goes back to the vendor instead. */
#ifndef PK_RUNTIME_MEMORY_H
#define PK_RUNTIME_MEMORY_H

#include "core/runtime/queue.h"

typedef struct pk_buffer {
    atomic_int references;
    pk_queue *home; /* retained, except while the buffer is in the pool */
    void *memory;
    int64_t capacity;
    /* Set when another queue first uses it: the home queue may still be busy with an earlier life of this memory. */
    void *handover;
    struct pk_buffer *next; /* in the pool, or in a queue's scratch */
} pk_buffer;

pk_status pk_buffer_create(pk_buffer **buffer, pk_queue *queue, int64_t bytes);
void pk_buffer_retain(pk_buffer *buffer);
void pk_buffer_release(pk_buffer *buffer);

/* A buffer that is released when the public call ends. */
pk_status pk_buffer_scratch(pk_buffer **buffer, pk_queue *queue, int64_t bytes);

/* Must come before any work on the buffer is queued. The queue must be on the buffer's device. */
pk_status pk_buffer_use(pk_buffer *buffer, pk_queue *queue);

/* Writing and reading wait. Neither minds 0 bytes. */
pk_status pk_buffer_write(pk_buffer *buffer, pk_queue *queue, int64_t offset, const void *data, int64_t bytes);
pk_status pk_buffer_read(pk_buffer *buffer, pk_queue *queue, int64_t offset, void *data, int64_t bytes);

pk_status pk_buffer_copy(pk_queue *queue, pk_buffer *to, int64_t to_offset, pk_buffer *from, int64_t from_offset,
                         int64_t bytes);

/* Gives the vendor back what is idle in the pool: one queue's, or with NULL all of it. */
void pk_pool_trim(pk_device *device, const pk_queue *home);

#endif
