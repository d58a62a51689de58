#include "core/runtime/presence.h"

#include <stdlib.h>

#include "core/runtime/index_set.h"

static pk_status inherit(pk_array **array, int axis, pk_queue *queue, const pk_axis *picked) {
    PK_TRY(pk_queue_ready(queue));
    if (!pk_list_may_lack_entries(pk_list_of(picked)))
        return PK_OK;
    pk_array view = **array;
    pk_axis *own = &view.layout.axes[axis];
    pk_index_set *set;
    PK_TRY(pk_index_set_of_presence(&set, queue, pk_list_of(picked), pk_list_of(own->list ? own : picked)));
    own->list = NULL; /* each of its entries is its own position */
    pk_status status = pk_axis_pick(queue, own, &view.layout.offset, set);
    pk_index_set_release(set);
    PK_TRY(status);
    pk_array *made;
    status = pk_array_publish(&made, &view);
    pk_list_release(pk_list_of(own));
    PK_TRY(status);
    pk_array_release(*array);
    *array = made;
    return PK_OK;
}

pk_status pk_array_inherit_absence(pk_array **array, int axis, pk_queue *queue, const pk_array *source,
                                   int source_axis) {
    return pk_queue_finish(queue, NULL, inherit(array, axis, queue, &source->layout.axes[source_axis]));
}

/* On success, the caller owns whatever list the axis has. */
static pk_status keep_present(pk_queue *queue, pk_axis *axis, int64_t *offset) {
    if (!pk_axis_has_holes(axis)) {
        pk_list_retain(pk_list_of(axis));
        return PK_OK;
    }
    int64_t count, *positions = pk_values_allocate(axis->size);
    if (!positions)
        return PK_ERROR_HOST_MEMORY;
    pk_status status = pk_list_read_present(queue, pk_list_of(axis), false, positions, &count);
    if (status == PK_OK)
        status = pk_queue_report(queue);
    if (status == PK_OK)
        return pk_axis_gather(queue, axis, offset, positions, count);
    free(positions);
    return status;
}

static pk_status make_view(pk_array **view, pk_queue *queue, const pk_array *array) {
    PK_TRY(pk_view_begin(view, queue, array));
    if (pk_layout_has_holes(&array->layout))
        PK_TRY(pk_queue_may_wait(queue, "finding the entries that are present"));
    pk_array result = *array;
    pk_status status = PK_OK;
    int done = 0;
    while (done < result.layout.rank &&
           (status = keep_present(queue, &result.layout.axes[done], &result.layout.offset)) == PK_OK)
        done++;
    if (status == PK_OK)
        status = pk_array_publish(view, &result);
    while (done-- > 0)
        pk_list_release(pk_list_of(&result.layout.axes[done]));
    return status;
}

pk_status pk_array_present(pk_array **view, pk_queue *queue, const pk_array *array) {
    return pk_queue_finish(queue, __func__, make_view(view, queue, array));
}
