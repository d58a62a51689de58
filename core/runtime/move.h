/* Moving a run of bytes between buffers and the host. None of these minds 0 bytes. */
#ifndef PK_RUNTIME_MOVE_H
#define PK_RUNTIME_MOVE_H

#include "core/runtime/memory.h"

/* Stands for host memory in a copy that runs at once. Nothing retains it. */
static inline pk_buffer pk_buffer_of_host(void *memory) {
    return (pk_buffer){.kind = PK_BUFFER_BORROWED, .is_host = true, .memory = memory};
}

/* Does not wait. At most one of the two is on the host. */
pk_status pk_buffer_copy(pk_queue *queue, pk_buffer *to, int64_t to_offset, pk_buffer *from, int64_t from_offset,
                         int64_t bytes);

/* These wait, but leave pk_queue_report to the caller. */
pk_status pk_buffer_write(pk_buffer *buffer, pk_queue *queue, int64_t offset, const void *data, int64_t bytes);
pk_status pk_buffer_read(pk_buffer *buffer, pk_queue *queue, int64_t offset, void *data, int64_t bytes);

/* A new buffer with these bytes in it. They are there at once, also while the queue is recorded or captured. */
pk_status pk_buffer_create_filled(pk_buffer **buffer, pk_queue *queue, const void *data, int64_t bytes);

#endif
