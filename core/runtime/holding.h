/* Keeping alive what a recording or a graph of the caller's uses, for as long as that can run. */
#ifndef PK_RUNTIME_HOLDING_H
#define PK_RUNTIME_HOLDING_H

#include "core/runtime/faults.h"

/* Zero holds nothing. */
typedef struct pk_holding {
    pk_table known;
    pk_text buffers, variants, fault_records; /* of pointers */
    pk_text scratch;                          /* among the buffers */
    pk_fault_record *fault_record;            /* its own; the others are those of plans and recordings */
} pk_holding;

pk_status pk_holding_add_buffer(pk_holding *holding, pk_buffer *buffer);
pk_status pk_holding_add_variant(pk_holding *holding, pk_variant *variant);
pk_status pk_holding_add_fault_record(pk_holding *holding, pk_fault_record *record);
void pk_holding_free(pk_holding *holding, pk_device *device);

/* pk_buffer_create for scratch. Calls that are held together run in order, so they take turns with theirs. */
pk_status pk_holding_scratch(pk_buffer **buffer, pk_holding *holding, pk_queue *queue, int64_t bytes);

/* What the queue's work must be added to: its recording's holding, its capture's, or NULL. */
pk_status pk_queue_holding(pk_queue *queue, pk_holding **holding);

/* Lets go for the graphs that are gone. Where the vendor does not tell, that is when their queue is `closing`. */
void pk_captures_release(pk_device *device, const pk_queue *closing);

#endif
