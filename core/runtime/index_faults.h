/* Bad indices in index sets. The first goes into a record on the device, which belongs to the queue, or to the plan,
 * recording or capture that the work is part of. A queue reads the records that its work has used when it waits. */
#ifndef PK_RUNTIME_INDEX_FAULTS_H
#define PK_RUNTIME_INDEX_FAULTS_H

#include "core/runtime/memory.h"

/* As kernels/index_set.pk fills it in. */
typedef struct pk_index_fault {
    int64_t is_taken, kind, entry, value, extent, base;
} pk_index_fault;

/* The record for the work that the queue is given now. It is borrowed. */
pk_status pk_fault_record_of(pk_queue *queue, pk_buffer **record);

pk_status pk_index_faults_watch(pk_queue *queue, pk_buffer *record);
pk_status pk_index_faults_report(pk_queue *queue);
void pk_index_faults_forget(pk_index_faults *faults);

#endif
