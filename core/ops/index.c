/* Views by index: positions, ranges and lists. It is an operation because a list may be any view on the device. */
#include <inttypes.h>
#include <polykern/view.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "core/ops/transfer.h"
#include "core/runtime/index_set.h"

pk_index pk_index_whole(void) {
    return (pk_index){.kind = PK_INDEX_WHOLE};
}

pk_index pk_index_reversed(void) {
    return (pk_index){.kind = PK_INDEX_REVERSED};
}

pk_index pk_index_new_axis(void) {
    return (pk_index){.kind = PK_INDEX_NEW_AXIS};
}

pk_index pk_index_at(int64_t position) {
    return (pk_index){.kind = PK_INDEX_AT, .start = position};
}

pk_index pk_index_range(int64_t start, int64_t stop, int64_t step) {
    return (pk_index){.kind = PK_INDEX_RANGE, .start = start, .stop = stop, .step = step};
}

pk_index pk_index_list(pk_dtype type, int64_t count, const void *list, int64_t base) {
    return (pk_index){.kind = PK_INDEX_LIST, .type = type, .count = count, .list = list, .base = base};
}

pk_index pk_index_array(const pk_array *array, int64_t base) {
    return (pk_index){.kind = PK_INDEX_ARRAY, .array = array, .base = base};
}

/* One axis of the source on its way into the view. */
typedef struct indexing {
    pk_queue *queue;
    int number; /* among the source's axes */
    pk_axis axis;
    int64_t *offset;
} indexing;

/* Takes over `entries`, which are checked indices into the axis. */
static pk_status gather(indexing *x, int64_t *entries, int64_t count) {
    for (int64_t i = 0; x->axis.list && i < count; i++)
        entries[i] = x->axis.list->values[entries[i]];
    return pk_axis_gather(x->queue, &x->axis, x->offset, entries, count);
}

static pk_status take_range(indexing *x, int64_t start, int64_t stop, int64_t step) {
    if (step == 0)
        return pk_fail(PK_ERROR_ARGUMENT, "the range for axis %d has a step of 0", x->number);
    /* Unsigned, so that no three numbers can overflow. */
    const uint64_t pace = step > 0 ? (uint64_t)step : 0 - (uint64_t)step;
    const uint64_t distance = step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    const uint64_t steps = (distance - 1) / pace;
    const int64_t last = (int64_t)((uint64_t)start + steps * (uint64_t)step), size = x->axis.size;
    if (step > 0 ? stop <= start : stop >= start) {
        x->axis = (pk_axis){.stride = 1};
        return PK_OK;
    }
    if (start < 0 || start >= size || last < 0 || last >= size)
        return pk_fail(PK_ERROR_INDEX,
                       "the range %" PRId64 ":%" PRId64 ":%" PRId64 " takes index %" PRId64
                       ", but axis %d has size %" PRId64,
                       start, stop, step, start < 0 || start >= size ? start : last, x->number, size);
    const int64_t count = (int64_t)steps + 1;
    if (!x->axis.list) {
        *x->offset += start * x->axis.stride;
        x->axis =
            (pk_axis){.size = count, .stride = x->axis.stride * (count > 1 ? step : 1), .is_picked = x->axis.is_picked};
        return PK_OK;
    }
    int64_t *entries = pk_values_allocate(count);
    if (!entries)
        return PK_ERROR_HOST_MEMORY;
    for (int64_t i = 0; i < count; i++)
        entries[i] = start + i * step;
    return gather(x, entries, count);
}

static pk_status check_entries(const indexing *x, const pk_index *index) {
    for (int64_t i = 0; i < index->count; i++) {
        const int64_t value = pk_integer_at(index->type, index->list, i);
        if (value >= index->base && value - index->base < x->axis.size)
            continue;
        const bool is_negative = value < 0 && index->type != PK_U64;
        return pk_fail(PK_ERROR_INDEX,
                       "position %" PRId64 " of the list for axis %d holds %s%" PRIu64
                       ", but the axis has size %" PRId64 " and indices start at %" PRId64,
                       i, x->number, is_negative ? "-" : "", is_negative ? 0 - (uint64_t)value : (uint64_t)value,
                       x->axis.size, index->base);
    }
    return PK_OK;
}

static pk_status check_list_type(const indexing *x, pk_dtype type) {
    if (!pk_is_integer(type) || type == PK_BOOL)
        return pk_fail(PK_ERROR_ARGUMENT, "the list for axis %d holds %s, but must hold integers", x->number,
                       pk_dtype_name(type));
    return PK_OK;
}

static pk_status take_list(indexing *x, const pk_index *index) {
    PK_TRY(check_list_type(x, index->type));
    if (index->count < 0 || (index->count > 0 && !index->list))
        return pk_fail(PK_ERROR_ARGUMENT, "the list for axis %d has a count of %" PRId64 "%s", x->number, index->count,
                       index->list ? "" : ", and is NULL");
    if (index->base != 0 && index->base != 1)
        return pk_fail(PK_ERROR_ARGUMENT, "the list for axis %d has base %" PRId64 ", but that must be 0 or 1",
                       x->number, index->base);
    PK_TRY(check_entries(x, index));
    int64_t *entries = pk_values_allocate(index->count);
    if (!entries)
        return PK_ERROR_HOST_MEMORY;
    for (int64_t i = 0; i < index->count; i++)
        entries[i] = pk_integer_at(index->type, index->list, i) - index->base;
    return gather(x, entries, index->count);
}

static pk_status take_device_list(indexing *x, const pk_index *index) {
    PK_TRY(pk_array_check(x->queue, "an index array", index->array));
    const pk_layout *layout = &index->array->layout;
    PK_TRY(check_list_type(x, layout->type));
    if (layout->rank != 1)
        return pk_fail(PK_ERROR_ARGUMENT, "the index array for axis %d has rank %d, but must have one axis", x->number,
                       layout->rank);
    PK_TRY(pk_queue_may_wait(x->queue, "unlike an index set, an index array"));
    void *list = pk_host_scratch(x->queue, (size_t)layout->axes[0].size * pk_dtype_size(layout->type));
    if (!list)
        return PK_ERROR_HOST_MEMORY;
    PK_TRY(pk_read_elements(x->queue, index->array, list));
    const pk_index on_host = pk_index_list(layout->type, layout->axes[0].size, list, index->base);
    return take_list(x, &on_host);
}

/* On success, the caller owns whatever list the axis has. */
static pk_status take(indexing *x, const pk_index *index) {
    if (pk_axis_has_holes(&x->axis) && index->kind != PK_INDEX_WHOLE)
        return pk_fail(PK_ERROR_ARGUMENT, "an index set picks axis %d, so it can only be taken whole", x->number);
    switch (index->kind) {
    case PK_INDEX_SET: return pk_axis_pick(x->queue, &x->axis, x->offset, index->list);
    case PK_INDEX_WHOLE: pk_list_retain(pk_list_of(&x->axis)); return PK_OK;
    case PK_INDEX_REVERSED: return take_range(x, x->axis.size - 1, -1, -1);
    case PK_INDEX_RANGE: return take_range(x, index->start, index->stop, index->step);
    case PK_INDEX_LIST: return take_list(x, index);
    case PK_INDEX_ARRAY: return take_device_list(x, index);
    case PK_INDEX_AT:
        if (index->start < 0 || index->start >= x->axis.size)
            return pk_fail(PK_ERROR_INDEX, "the index for axis %d is %" PRId64 ", but the axis has size %" PRId64,
                           x->number, index->start, x->axis.size);
        *x->offset += pk_axis_at(&x->axis, index->start);
        return PK_OK;
    default: return pk_fail(PK_ERROR_ARGUMENT, "the index for axis %d is of no known kind", x->number);
    }
}

static pk_status check_counts(const pk_layout *source, int count, const pk_index *indices) {
    if (count < 0 || (count > 0 && !indices))
        return pk_fail(PK_ERROR_ARGUMENT, "the count of indices is %d%s", count, indices ? "" : ", and they are NULL");
    int64_t used = 0, rank = source->rank;
    for (int i = 0; i < count; i++) {
        used += indices[i].kind != PK_INDEX_NEW_AXIS;
        rank += (indices[i].kind == PK_INDEX_NEW_AXIS) - (indices[i].kind == PK_INDEX_AT);
    }
    if (used > source->rank)
        return pk_fail(PK_ERROR_ARGUMENT, "there are %" PRId64 " indices, but the array has rank %d", used,
                       source->rank);
    if (rank > PK_MAX_RANK)
        return pk_fail(PK_ERROR_LIMIT, "the view would have %" PRId64 " axes, but the limit is %d", rank, PK_MAX_RANK);
    return PK_OK;
}

static pk_status apply(pk_layout *view, pk_queue *queue, const pk_layout *source, int count, const pk_index *indices) {
    PK_TRY(check_counts(source, count, indices));
    for (int i = 0, number = 0; i < count || number < source->rank; i++) {
        const pk_index index = i < count ? indices[i] : pk_index_whole();
        indexing x = {queue, number, {.size = 1}, &view->offset};
        if (index.kind != PK_INDEX_NEW_AXIS) {
            x.axis = source->axes[number++];
            PK_TRY(take(&x, &index));
        }
        if (index.kind != PK_INDEX_AT)
            view->axes[view->rank++] = x.axis;
    }
    const pk_shape shape = pk_shape_of(view);
    pk_shape checked;
    return pk_shape_read(&checked, shape.rank, shape.sizes);
}

static pk_status make_view(pk_array **view, pk_queue *queue, const pk_array *array, int count,
                           const pk_index *indices) {
    PK_TRY(pk_view_begin(view, queue, array));
    pk_array result = *array;
    result.layout.rank = 0;
    pk_status status = apply(&result.layout, queue, &array->layout, count, indices);
    if (status == PK_OK)
        status = pk_array_publish(view, &result);
    for (int i = 0; i < result.layout.rank; i++)
        pk_list_release(pk_list_of(&result.layout.axes[i]));
    return status;
}

pk_status pk_array_view(pk_array **view, pk_queue *queue, const pk_array *array, int count, const pk_index *indices) {
    return pk_queue_finish(queue, __func__, make_view(view, queue, array, count, indices));
}
