#include "core/runtime/holding.h"

#include <stdlib.h>

#include "core/runtime/recording.h"

typedef struct pk_capture {
    pk_holding holding;
    pk_queue *queue; /* retained, and with it the device */
    bool is_watched;
    atomic_bool is_over;
    struct pk_capture *next;
} pk_capture;

/* Says in `is_new` whether the holding must now retain the thing. */
static pk_status add(pk_holding *holding, pk_text *list, void *thing, bool *is_new) {
    *is_new = false;
    if (pk_table_find(&holding->known, &thing, sizeof thing))
        return PK_OK;
    *is_new = pk_text_add_pointer(list, thing);
    return *is_new && pk_table_put(&holding->known, &thing, sizeof thing, thing) ? PK_OK : pk_out_of_memory();
}

pk_status pk_holding_add_buffer(pk_holding *holding, pk_buffer *buffer) {
    bool is_new;
    const pk_status status = add(holding, &holding->buffers, buffer, &is_new);
    if (is_new)
        pk_buffer_retain(buffer);
    return status;
}

pk_status pk_holding_add_variant(pk_holding *holding, pk_variant *variant) {
    bool is_new;
    const pk_status status = add(holding, &holding->variants, variant, &is_new);
    if (is_new)
        variant->references++;
    return status;
}

pk_status pk_holding_add_fault_record(pk_holding *holding, pk_fault_record *record) {
    bool is_new;
    const pk_status status = add(holding, &holding->fault_records, record, &is_new);
    if (is_new)
        pk_fault_record_retain(record);
    return status;
}

void pk_holding_free(pk_holding *holding, pk_device *device) {
    for (size_t i = 0; i < pk_text_pointer_count(&holding->variants); i++)
        pk_variant_release(device, pk_text_pointer(&holding->variants, i));
    for (size_t i = 0; i < pk_text_pointer_count(&holding->buffers); i++)
        pk_buffer_release(pk_text_pointer(&holding->buffers, i));
    for (size_t i = 0; i < pk_text_pointer_count(&holding->fault_records); i++)
        pk_fault_record_release(pk_text_pointer(&holding->fault_records, i));
    pk_fault_record_release(holding->fault_record);
    pk_text_free(&holding->fault_records);
    pk_table_free(&holding->known);
    pk_text_free(&holding->buffers);
    pk_text_free(&holding->variants);
    pk_text_free(&holding->scratch);
}

pk_status pk_holding_scratch(pk_buffer **buffer, pk_holding *holding, pk_queue *queue, int64_t bytes) {
    for (size_t i = 0; i < pk_text_pointer_count(&holding->scratch); i++) {
        *buffer = pk_text_pointer(&holding->scratch, i);
        if ((*buffer)->references == 1 && (*buffer)->capacity == pk_buffer_capacity(queue, bytes)) {
            pk_buffer_retain(*buffer);
            return PK_OK;
        }
    }
    PK_TRY(pk_buffer_create(buffer, queue, bytes));
    const pk_status status = pk_holding_add_buffer(holding, *buffer);
    if (status == PK_OK)
        pk_text_add_pointer(&holding->scratch, *buffer); /* without room there, it is only not used again */
    else
        pk_buffer_release(*buffer);
    return status;
}

static pk_status begin_capture(pk_queue *queue, uint64_t number) {
    pk_device *device = queue->device;
    pk_capture *capture = calloc(1, sizeof *capture);
    if (!capture)
        return pk_out_of_memory();
    capture->queue = queue;
    queue->references++;
    capture->is_watched = device->backend->capture_watch &&
                          device->backend->capture_watch(device->context, queue->stream, &capture->is_over);
    pthread_mutex_lock(&device->retired_lock);
    capture->next = device->captures;
    device->captures = capture;
    device->capture_count++;
    pthread_mutex_unlock(&device->retired_lock);
    queue->capture = &capture->holding;
    queue->capture_number = number;
    return PK_OK;
}

pk_status pk_queue_holding(pk_queue *queue, pk_holding **holding) {
    *holding = queue->recording ? &queue->recording->holding : NULL;
    uint64_t number = 0;
    if (!queue->recording)
        PK_TRY(pk_queue_capture_number(queue, &number));
    if (number && number != queue->capture_number)
        PK_TRY(begin_capture(queue, number));
    if (number)
        *holding = queue->capture;
    return PK_OK;
}

void pk_captures_release(pk_device *device, const pk_queue *closing) {
    pk_capture *over = NULL;
    pthread_mutex_lock(&device->retired_lock);
    for (pk_capture **link = &device->captures, *capture; (capture = *link);) {
        if (capture->is_watched ? !capture->is_over : capture->queue != closing) {
            link = &capture->next;
            continue;
        }
        *link = capture->next;
        capture->next = over;
        over = capture;
        device->capture_count--;
    }
    pthread_mutex_unlock(&device->retired_lock);
    for (pk_capture *next; over; over = next) {
        next = over->next;
        pk_holding_free(&over->holding, device);
        pk_queue_drop(over->queue);
        free(over);
    }
}
