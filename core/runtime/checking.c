#include "core/runtime/checking.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct watched {
    pk_variant *variant;
    char kernel[96];
    int range_rank;
} watched;

/* The record is not from the pool: a buffer would keep its queue alive, and count as the caller's memory. */
typedef struct pk_checking {
    void *record;
    pk_table watched; /* by the variant's number */
} pk_checking;

static pk_status clear_record(pk_queue *queue) {
    const pk_device *device = queue->device;
    static const pk_fault none;
    PK_TRY(device->backend->write(device->context, queue->stream, queue->checking->record, 0, &none, sizeof none));
    return pk_device_wait(queue->device, queue->stream);
}

static void forget_variants(pk_queue *queue) {
    for (watched *w; (w = pk_table_take_oldest(&queue->checking->watched)); free(w))
        pk_variant_release(queue->device, w->variant);
}

pk_status pk_checking_open(pk_queue *queue) {
    pk_device *device = queue->device;
    queue->checking = calloc(1, sizeof *queue->checking);
    if (!queue->checking)
        return pk_out_of_memory();
    PK_TRY(
        pk_device_note(device, device->backend->allocate(device->context, sizeof(pk_fault), &queue->checking->record)));
    return pk_device_note(device, clear_record(queue));
}

void pk_checking_close(pk_queue *queue) {
    if (!queue->checking)
        return;
    if (queue->checking->watched.count > 0 && !queue->device->is_lost) /* a kernel may still write the record */
        pk_queue_sync(queue);
    if (queue->checking->record)
        queue->device->backend->free(queue->device->context, queue->checking->record);
    forget_variants(queue);
    pk_table_free(&queue->checking->watched);
    free(queue->checking);
    queue->checking = NULL;
}

pk_status pk_checking_watch(pk_queue *queue, pk_variant *variant, const char *kernel, int range_rank, void **memory) {
    pk_checking *checking = queue->checking;
    *memory = checking->record;
    if (pk_table_find(&checking->watched, &variant->number, sizeof variant->number))
        return PK_OK;
    watched *w = malloc(sizeof *w);
    if (!w || !pk_table_put(&checking->watched, &variant->number, sizeof variant->number, w)) {
        free(w);
        return pk_out_of_memory();
    }
    *w = (watched){.variant = variant, .range_rank = range_rank};
    snprintf(w->kernel, sizeof w->kernel, "%s", kernel);
    variant->references++;
    return PK_OK;
}

pk_status pk_checking_report(pk_queue *queue) {
    pk_checking *checking = queue->checking;
    const pk_device *device = queue->device;
    if (checking->watched.count == 0)
        return PK_OK;
    pk_fault fault;
    PK_TRY(device->backend->read(device->context, queue->stream, checking->record, 0, &fault, sizeof fault));
    PK_TRY(pk_device_wait(queue->device, queue->stream));
    pk_status status = fault.is_taken ? clear_record(queue) : PK_OK;
    const watched *w = pk_table_find(&checking->watched, &fault.variant, sizeof fault.variant);
    if (status == PK_OK && w)
        status = pk_fault_explain(&fault, &w->variant->generated, w->kernel, w->range_rank);
    forget_variants(queue);
    return status;
}
