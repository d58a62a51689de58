#include "core/runtime/faults.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/integer.h"
#include "core/runtime/script.h"

/* Launches, by their numbers in one record. */
typedef struct span {
    int64_t first, last;
} span;

typedef struct watch {
    pk_fault_record *record; /* retained */
    span launches;
} watch;

typedef struct told_queue {
    int64_t queue, last_launch;
} told_queue;

typedef struct known_kernel {
    pk_variant *variant;
    char name[96];
    int range_rank;
} known_kernel;

/* Its memory is not from the pool: a buffer would keep its queue alive, and count as the caller's memory. */
struct pk_fault_record {
    atomic_int references;
    pk_device *device;
    void *memory;
    _Atomic int64_t launches;
    atomic_bool is_ignored, is_captured;

    pthread_mutex_t lock; /* for what follows */
    pk_table kernels;     /* by the variant's number */
    /* The latest fault that was taken out. While it was there, later launches could note none of their own. */
    span spoilt;
    pk_status status;
    pk_text message;
    int64_t spoilt_earlier; /* the last launch that a fault before it may have spoilt */
    pk_text told;
};

static const pk_fault none;

static size_t watch_count(const pk_text *watches) {
    return watches->length / sizeof(watch);
}

static watch *watch_at(const pk_text *watches, size_t i) {
    return (watch *)watches->data + i;
}

/* Reads the record, or with NULL clears it, and waits. With no queue on its device, it takes a stream of its own. */
static pk_status move_now(const pk_fault_record *record, const pk_queue *queue, pk_fault *into) {
    pk_device *device = record->device;
    const pk_backend *backend = device->backend;
    const bool has_stream = queue && queue->device == device;
    void *stream = has_stream ? queue->stream : NULL;
    if (!has_stream)
        PK_TRY(pk_device_note(device, backend->stream_create(device->context, &stream)));
    pk_status status = into ? backend->read(device->context, stream, record->memory, 0, into, sizeof *into)
                            : backend->write(device->context, stream, record->memory, 0, &none, sizeof none);
    if (status == PK_OK)
        status = pk_device_wait(device, stream);
    if (!has_stream)
        backend->stream_destroy(device->context, stream);
    return pk_device_note(device, status);
}

/* A queue's own is cleared in its stream, so that nothing waits. */
static pk_status make_record(pk_fault_record **record, const pk_queue *queue, bool is_own) {
    pk_device *device = queue->device;
    pk_fault_record *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    pthread_mutex_init(&made->lock, NULL);
    made->device = pk_device_retain(device);
    void *memory = NULL;
    pk_status status = device->backend->allocate(device->context, sizeof none, &memory);
    if (status == PK_OK) {
        made->memory = memory;
        status = is_own ? device->backend->write(device->context, queue->stream, memory, 0, &none, sizeof none)
                        : move_now(made, NULL, NULL);
    }
    status = pk_device_note(device, status);
    if (status == PK_OK)
        *record = made;
    else
        pk_fault_record_release(made);
    return status;
}

pk_status pk_fault_record_of(pk_queue *queue, pk_fault_record **record, void **memory) {
    pk_holding *holding = NULL;
    if (!queue->script)
        PK_TRY(pk_queue_holding(queue, &holding));
    pk_fault_record **place = queue->script ? &queue->script->fault_record
                              : holding     ? &holding->fault_record
                                            : &queue->fault_record;
    if (!*place)
        PK_TRY(make_record(place, queue, place == &queue->fault_record));
    *record = *place;
    *memory = (*place)->memory;
    return PK_OK;
}

void pk_fault_record_retain(pk_fault_record *record) {
    record->references++;
}

static void forget_kernels(pk_fault_record *record) {
    for (known_kernel *known; (known = pk_table_take_oldest(&record->kernels)); free(known))
        pk_variant_release(record->device, known->variant);
}

void pk_fault_record_release(pk_fault_record *record) {
    if (!record || --record->references > 0)
        return;
    if (record->memory)
        record->device->backend->free(record->device->context, record->memory);
    forget_kernels(record);
    pk_table_free(&record->kernels);
    pk_text_free(&record->message);
    pk_text_free(&record->told);
    pthread_mutex_destroy(&record->lock);
    pk_device_release(record->device);
    free(record);
}

void pk_fault_record_ignore(pk_fault_record *record) {
    if (record)
        record->is_ignored = true;
    pk_fault_record_release(record);
}

static pk_status add_kernel(pk_fault_record *record, pk_variant *variant, const char *kernel, int range_rank) {
    if (pk_table_find(&record->kernels, &variant->number, sizeof variant->number))
        return PK_OK;
    known_kernel *known = malloc(sizeof *known);
    if (!known || !pk_table_put(&record->kernels, &variant->number, sizeof variant->number, known)) {
        free(known);
        return pk_out_of_memory();
    }
    *known = (known_kernel){.variant = variant, .range_rank = range_rank};
    snprintf(known->name, sizeof known->name, "%s", kernel);
    variant->references++;
    return PK_OK;
}

pk_status pk_fault_record_add_kernel(pk_fault_record *record, pk_variant *variant, const char *kernel, int range_rank) {
    pthread_mutex_lock(&record->lock);
    const pk_status status = add_kernel(record, variant, kernel, range_rank);
    pthread_mutex_unlock(&record->lock);
    return status;
}

static pk_status add_watch(pk_text *watches, watch more) {
    for (size_t i = watch_count(watches); i-- > 0;) {
        watch *known = watch_at(watches, i);
        if (known->record == more.record) {
            known->launches = (span){pk_min(known->launches.first, more.launches.first),
                                     pk_max(known->launches.last, more.launches.last)};
            return PK_OK;
        }
    }
    pk_text_add(watches, &more, sizeof more);
    if (watches->failed) {
        watches->failed = false; /* the list is still whole */
        return pk_out_of_memory();
    }
    pk_fault_record_retain(more.record);
    return PK_OK;
}

static pk_status add_to_queue(pk_queue *queue, watch more) {
    pthread_mutex_lock(&queue->lock);
    if (queue->watches.length == 0)
        queue->watching_from = queue->submitted + 1;
    const pk_status status = add_watch(&queue->watches, more);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

pk_status pk_queue_watch(pk_queue *queue, pk_fault_record *record, bool is_captured, uint64_t *ticket) {
    const int64_t number = ++record->launches;
    queue->may_note_faults = true;
    if (is_captured)
        record->is_captured = true;
    if (ticket && record == queue->fault_record)
        *ticket = (uint64_t)number;
    return add_to_queue(queue, (watch){record, {number, number}});
}

pk_status pk_watches_of(pk_text *watches, pk_queue *queue) {
    *watches = (pk_text){0};
    if (!queue->watching_from)
        return PK_OK;
    pthread_mutex_lock(&queue->lock);
    if (queue->watches.length > 0)
        pk_text_add(watches, queue->watches.data, queue->watches.length);
    for (size_t i = 0; i < watch_count(watches); i++)
        pk_fault_record_retain(watch_at(watches, i)->record);
    pthread_mutex_unlock(&queue->lock);
    return watches->failed ? pk_out_of_memory() : PK_OK;
}

void pk_watches_free(pk_text *watches) {
    for (size_t i = 0; i < watch_count(watches); i++)
        pk_fault_record_release(watch_at(watches, i)->record);
    pk_text_free(watches);
}

pk_status pk_queue_watch_all(pk_queue *queue, const pk_text *watches) {
    for (size_t i = 0; i < watch_count(watches); i++)
        PK_TRY(add_to_queue(queue, *watch_at(watches, i)));
    return PK_OK;
}

pk_status pk_queue_watch_like(pk_queue *queue, pk_queue *other) {
    pk_text watches;
    pk_status status = pk_watches_of(&watches, other);
    if (status == PK_OK)
        status = pk_queue_watch_all(queue, &watches);
    pk_watches_free(&watches);
    return status;
}

/* The record's lock is held for these three. The fault of a later launch is left, since that may still be running. */
static pk_status take_out_fault(pk_fault_record *record, const pk_queue *queue, int64_t last_launch) {
    pk_fault fault;
    PK_TRY(move_now(record, queue, &fault));
    const known_kernel *known = pk_table_find(&record->kernels, &fault.variant, sizeof fault.variant);
    if (!known || !fault.ticket || fault.ticket > last_launch)
        return PK_OK;
    PK_TRY(move_now(record, queue, NULL));
    record->spoilt_earlier = record->spoilt.last;
    record->spoilt = (span){fault.ticket, record->launches};
    record->status = pk_fault_explain(&fault, &known->variant->generated, known->name, known->range_rank);
    pk_text_clear(&record->message);
    pk_text_print(&record->message, "%s", pk_last_error());
    return PK_OK;
}

static told_queue *find_told(const pk_fault_record *record, const pk_queue *queue) {
    told_queue *told = (told_queue *)record->told.data;
    for (size_t i = 0; queue && i < record->told.length / sizeof *told; i++)
        if (told[i].queue == queue->number)
            return &told[i];
    return NULL;
}

static pk_status tell(pk_fault_record *record, const pk_queue *queue, span launches) {
    told_queue *told = find_told(record, queue);
    const int64_t first = pk_max(launches.first, told ? told->last_launch + 1 : 0), last = launches.last;
    const bool is_spoilt =
        first <= record->spoilt_earlier || (first <= record->spoilt.last && last >= record->spoilt.first);
    if (first > last || !is_spoilt)
        return PK_OK;
    if (told)
        told->last_launch = last;
    else if (queue)
        pk_text_add(&record->told, &(told_queue){queue->number, last}, sizeof *told);
    return pk_fail(record->status, "%s", pk_text_string(&record->message));
}

static pk_status report(const watch *w, const pk_queue *queue) {
    pk_fault_record *record = w->record;
    if (record->is_ignored)
        return PK_OK;
    pthread_mutex_lock(&record->lock);
    pk_status status = take_out_fault(record, queue, w->launches.last);
    if (status == PK_OK && queue && record == queue->fault_record)
        forget_kernels(record);
    if (status == PK_OK)
        status = tell(record, queue, w->launches);
    pthread_mutex_unlock(&record->lock);
    return status;
}

/* From the last to the first, whose message then stays. */
static pk_status report_all(const pk_text *watches, const pk_queue *queue) {
    pk_status status = PK_OK;
    for (size_t i = watch_count(watches); i-- > 0;) {
        const pk_status own = report(watch_at(watches, i), queue);
        status = own == PK_OK ? status : own;
    }
    return status;
}

pk_status pk_watches_report(const pk_text *watches) {
    return report_all(watches, NULL);
}

pk_status pk_queue_report_faults(pk_queue *queue) {
    if (!queue->watching_from)
        return PK_OK;
    pthread_mutex_lock(&queue->lock);
    pk_text watches = queue->watches;
    queue->watches = (pk_text){0};
    queue->watching_from = 0;
    pthread_mutex_unlock(&queue->lock);
    queue->may_note_faults = false;
    pk_status status = report_all(&watches, queue);
    for (size_t i = 0; i < watch_count(&watches); i++) {
        pk_fault_record *record = watch_at(&watches, i)->record;
        const pk_status kept =
            record->is_captured && record->references > 1 ? pk_queue_watch(queue, record, true, NULL) : PK_OK;
        status = status == PK_OK ? kept : status;
    }
    pk_watches_free(&watches);
    return status;
}
