#include "core/runtime/index_faults.h"

#include <inttypes.h>

#include "core/runtime/move.h"
#include "core/runtime/script.h"

enum { OUTSIDE = 1, BAD_COUNT = 2 };

static const pk_index_fault none;

/* Work that runs now can be ordered after the clearing, so nothing waits. */
static pk_status make_own_record(pk_queue *queue, pk_buffer **record) {
    PK_TRY(pk_buffer_create(record, queue, sizeof none));
    pk_buffer host = pk_buffer_of_host((void *)&none);
    const pk_status status = pk_buffer_copy(queue, *record, 0, &host, 0, sizeof none);
    if (status != PK_OK) {
        pk_buffer_release(*record);
        *record = NULL;
    }
    return status;
}

pk_status pk_fault_record_of(pk_queue *queue, pk_buffer **record) {
    pk_holding *holding = NULL;
    if (!queue->script)
        PK_TRY(pk_queue_holding(queue, &holding));
    pk_buffer **place = queue->script ? &queue->script->fault_record
                        : holding     ? &holding->fault_record
                                      : &queue->faults.own;
    if (!*place) {
        PK_TRY(queue->script || holding ? pk_buffer_create_filled(place, queue, &none, sizeof none)
                                        : make_own_record(queue, place));
        (*place)->is_fault_record = true;
    }
    *record = *place;
    return PK_OK;
}

pk_status pk_index_faults_watch(pk_queue *queue, pk_buffer *record) {
    pk_text *watched = &queue->faults.watched;
    for (size_t i = pk_text_pointer_count(watched); i-- > 0;)
        if (pk_text_pointer(watched, i) == record)
            return PK_OK;
    if (!pk_text_add_pointer(watched, record))
        return pk_out_of_memory();
    pk_buffer_retain(record);
    return PK_OK;
}

static pk_status explain(const pk_index_fault *fault) {
    if (fault->kind == BAD_COUNT)
        return pk_fail(PK_ERROR_INDEX, "an index set's count was %" PRId64 ", but it has %" PRId64 " entries",
                       fault->value, fault->extent);
    if (fault->kind == OUTSIDE)
        return pk_fail(PK_ERROR_INDEX,
                       "position %" PRId64 " of an index set held %" PRId64 ", but the axis has size %" PRId64
                       " and indices start at %" PRId64 "; it was skipped",
                       fault->entry, fault->value, fault->extent, fault->base);
    return pk_fail(PK_ERROR_INDEX,
                   "position %" PRId64 " of an index set held %" PRId64
                   ", which names an output's element again; it was skipped",
                   fault->entry, fault->value);
}

pk_status pk_index_faults_report(pk_queue *queue) {
    pk_index_fault first = none;
    for (size_t i = 0; i < pk_text_pointer_count(&queue->faults.watched); i++) {
        pk_buffer *record = pk_text_pointer(&queue->faults.watched, i);
        pk_index_fault fault;
        PK_TRY(pk_buffer_read(record, queue, 0, &fault, sizeof fault));
        if (fault.is_taken)
            PK_TRY(pk_buffer_write(record, queue, 0, &none, sizeof none));
        first = first.is_taken ? first : fault;
    }
    /* A graph of the caller's may fill a record at any time, so those stay while anything else holds them. */
    pk_index_faults read = queue->faults;
    queue->faults = (pk_index_faults){0};
    pk_status status = PK_OK;
    for (size_t i = 0; i < pk_text_pointer_count(&read.watched) && status == PK_OK; i++) {
        pk_buffer *record = pk_text_pointer(&read.watched, i);
        if (record->was_captured && record->references > 1)
            status = pk_index_faults_watch(queue, record);
    }
    pk_index_faults_forget(&read);
    return first.is_taken ? explain(&first) : status;
}

void pk_index_faults_forget(pk_index_faults *faults) {
    for (size_t i = 0; i < pk_text_pointer_count(&faults->watched); i++)
        pk_buffer_release(pk_text_pointer(&faults->watched, i));
    pk_text_free(&faults->watched);
    pk_buffer_release(faults->own);
    faults->own = NULL;
}
