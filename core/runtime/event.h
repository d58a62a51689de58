/* Marks: events by which any thread can learn that a queue's work has finished, even after the queue has closed. */
#ifndef PK_RUNTIME_EVENT_H
#define PK_RUNTIME_EVENT_H

#include "core/runtime/queue.h"

struct pk_event {
    atomic_int references;
    pk_device *device;
    void *native;
    atomic_bool is_known_done; /* many buffers wait for one mark, and asking the vendor is slow */
    pk_text watches;           /* see faults.h; none for a mark */
    atomic_bool is_faultless;  /* they have been read */
};

/* Gives an event after the library's work so far, or with `covers_callers` after the caller's too; NULL if there is
 * nothing to wait for. PK_ERROR_CAPTURE, with no message, says that the stream takes no event now. */
pk_status pk_queue_mark(pk_queue *queue, bool covers_callers, pk_event **event);

/* Closes the queue, and leaves a mark that stands for its stream from now on. */
void pk_queue_mark_end(pk_queue *queue);

/* pk_queue_wait_event within another call. Nothing follows from NULL. */
pk_status pk_queue_after(pk_queue *queue, pk_event *event);

/* pk_queue_follow, likewise. */
pk_status pk_queue_after_queue(pk_queue *queue, pk_queue *other);

/* These two take an event of a lost device as done, and leave the message about that alone. */
bool pk_mark_is_done(pk_event *event);
bool pk_mark_wait(pk_event *event);

#endif
