/* Faults that only the device can find: a bad index, or a number on the device that does not fit. A kernel notes the
 * first in a record, which belongs to its queue, or to the plan, recording or capture that it is part of.
 *
 * A record numbers the launches that use it. A queue watches those that its work may depend on: its own, and all that
 * a queue or an event which it has followed was watching. An event watches what its queue did. Whoever then waits
 * reads the records, and fails if a fault lies within what it watches. */
#ifndef PK_RUNTIME_FAULTS_H
#define PK_RUNTIME_FAULTS_H

#include "core/runtime/cache.h"

typedef struct pk_fault_record pk_fault_record;

/* The record for the work that the queue is given now, which is borrowed, and its memory on the device. */
pk_status pk_fault_record_of(pk_queue *queue, pk_fault_record **record, void **memory);
void pk_fault_record_retain(pk_fault_record *record);
void pk_fault_record_release(pk_fault_record *record);

/* For the record of work that is not the caller's. Releases it. */
void pk_fault_record_ignore(pk_fault_record *record);

/* Before a kernel that may fill the record is kept or launched: remembers what its messages need. */
pk_status pk_fault_record_add_kernel(pk_fault_record *record, pk_variant *variant, const char *kernel, int range_rank);

/* Before a launch. In the queue's own record, a fault bears the launch's number, which `ticket` gets unless it is NULL.
 * A graph of the caller's may run at any time, so the record of one that `is_captured` stays watched. */
pk_status pk_queue_watch(pk_queue *queue, pk_fault_record *record, bool is_captured, uint64_t *ticket);

/* What a queue watches now, as a list of its own. Any thread may ask. */
pk_status pk_watches_of(pk_text *watches, pk_queue *queue);
void pk_watches_free(pk_text *watches);

/* For a queue whose work from now on comes after other work. */
pk_status pk_queue_watch_all(pk_queue *queue, const pk_text *watches);
pk_status pk_queue_watch_like(pk_queue *queue, pk_queue *other);

/* These are for work that has finished. A queue is told of each fault once, and an event every time. */
pk_status pk_queue_report_faults(pk_queue *queue);
pk_status pk_watches_report(const pk_text *watches);

#endif
