#include "core/runtime/list.h"

#include <polykern/index_set.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/runtime/move.h"

/* One item adds up a segment, so this bounds both its time and its rounding error. */
enum { SEGMENT_LENGTH = 64, SPAN_ALIGNMENT = 64 };

static _Atomic uint64_t last_number;

static pk_status upload(pk_queue *queue, pk_list *list) {
    const int64_t count = list->positions.count, bytes = count * pk_element_bytes(list->type);
    const int64_t *values = list->positions.values;
    if (list->type == PK_I64)
        return pk_buffer_create_filled(&list->buffer, queue, values, bytes);
    void *narrow = malloc((size_t)bytes);
    if (!narrow)
        return pk_out_of_memory();
    for (int64_t i = 0; i < count; i++) {
        if (list->type == PK_U8)
            ((uint8_t *)narrow)[i] = (uint8_t)values[i];
        else
            ((int32_t *)narrow)[i] = (int32_t)values[i];
    }
    const pk_status status = pk_buffer_create_filled(&list->buffer, queue, narrow, bytes);
    free(narrow);
    return status;
}

/* Takes over `values`, also when it fails. */
static pk_status create(pk_list **list, pk_queue *queue, int64_t *values, int64_t count, bool is_mask) {
    pk_list *made = calloc(1, sizeof *made);
    if (!made) {
        free(values);
        return pk_out_of_memory();
    }
    atomic_init(&made->references, 1);
    made->number = ++last_number;
    pk_positions_init(&made->positions, values, count);
    made->type = is_mask ? PK_U8 : made->positions.highest <= INT32_MAX ? PK_I32 : PK_I64;
    const pk_status status = upload(queue, made);
    if (status == PK_OK)
        *list = made;
    else
        pk_list_release(made);
    return status;
}

void pk_list_retain(pk_list *list) {
    if (list)
        list->references++;
}

void pk_list_release(pk_list *list) {
    if (!list || --list->references > 0)
        return;
    for (int kind = 0; kind < PK_LIST_DERIVED_COUNT; kind++)
        pk_list_release(list->derived[kind]);
    pk_buffer_release(list->buffer);
    pk_index_set_release(list->picking.set);
    pk_list_release(list->picking.list);
    pk_positions_free(&list->positions);
    free(list);
}

pk_status pk_axis_gather(pk_queue *queue, pk_axis *axis, int64_t *offset, int64_t *values, int64_t count) {
    const int64_t stride = axis->stride, step = count > 1 ? values[1] - values[0] : 1;
    int64_t lowest = values[0], highest = values[0];
    bool is_even = true;
    for (int64_t i = 1; i < count; i++) {
        is_even &= values[i] - values[i - 1] == step;
        lowest = pk_min(lowest, values[i]);
        highest = pk_max(highest, values[i]);
    }
    if (is_even || stride == 0) {
        *axis = (pk_axis){.size = count, .stride = stride * step, .is_picked = true};
        *offset += count ? values[0] * stride : 0;
        free(values);
        return PK_OK;
    }
    /* A list counts upwards from an element that exists. Position 0 is kept where it can be, for its alignment. */
    const int64_t origin = stride < 0 ? highest : pk_min(lowest, 0);
    for (int64_t i = 0; i < count; i++)
        values[i] = pk_abs(values[i] - origin);
    pk_list *list;
    PK_TRY(create(&list, queue, values, count, false));
    *offset += origin * stride;
    *axis = (pk_axis){.size = count, .stride = pk_abs(stride), .list = &list->positions};
    return PK_OK;
}

int64_t pk_span_start(const pk_positions *positions) {
    return positions->lowest / SPAN_ALIGNMENT * SPAN_ALIGNMENT;
}

int64_t pk_span_length(const pk_positions *positions) {
    return positions->highest + 1 - pk_span_start(positions);
}

static int64_t fill_segments(int64_t *starts, const pk_positions *positions, const pk_ordering *ordering, int level) {
    int64_t count = 0, start = 0;
    for (int64_t first = 0, end = 0; first < positions->count; first = end) {
        while (end < positions->count &&
               positions->values[ordering->order[end]] == positions->values[ordering->order[first]])
            end++;
        int64_t length = end - first;
        for (int below = 0; below < level; below++)
            length = pk_divide_up(length, SEGMENT_LENGTH);
        for (int64_t at = 0; at < length; at += SEGMENT_LENGTH)
            starts[count++] = start + at;
        start += length;
    }
    starts[count++] = start;
    return count;
}

/* Returns how many values it wrote. */
static int64_t fill(int64_t *out, const pk_positions *positions, const pk_ordering *ordering, int kind) {
    if (kind >= PK_LIST_SEGMENTS)
        return fill_segments(out, positions, ordering, kind - PK_LIST_SEGMENTS);
    const int64_t start = pk_span_start(positions);
    for (int64_t i = 0, rank = 0; i < positions->count; i++) {
        const int64_t entry = ordering->order[i], value = positions->values[entry];
        rank += value != ordering->distinct[rank];
        switch (kind) {
        case PK_LIST_ORDER: out[i] = entry; break;
        case PK_LIST_SORTED: out[i] = value; break;
        case PK_LIST_DISTINCT: out[rank] = value; break;
        case PK_LIST_RANKS: out[entry] = rank; break;
        case PK_LIST_SHIFTED: out[entry] = value - start; break;
        case PK_LIST_ENTRIES: out[value - start] = entry; break;
        default: out[value - start] = 1; break;
        }
    }
    if (kind == PK_LIST_ENTRIES || kind == PK_LIST_MASK)
        return pk_span_length(positions);
    return kind == PK_LIST_DISTINCT ? ordering->distinct_count : positions->count;
}

static pk_status derive(pk_queue *queue, pk_list *list, int kind, pk_list **derived) {
    if (!list->derived[kind]) {
        const pk_ordering *ordering;
        PK_TRY(pk_positions_order(&list->positions, &ordering));
        const bool covers_span = kind == PK_LIST_ENTRIES || kind == PK_LIST_MASK;
        int64_t *values =
            pk_values_allocate(covers_span ? pk_span_length(&list->positions) : list->positions.count + 1);
        if (!values)
            return PK_ERROR_HOST_MEMORY;
        pk_list *made, *none = NULL;
        PK_TRY(create(&made, queue, values, fill(values, &list->positions, ordering, kind), kind == PK_LIST_MASK));
        if (!atomic_compare_exchange_strong(&list->derived[kind], &none, made))
            pk_list_release(made);
    }
    *derived = list->derived[kind];
    return PK_OK;
}

pk_status pk_list_derive(pk_queue *queue, pk_list *list, pk_derived kind, pk_list **derived) {
    return derive(queue, list, (int)kind, derived);
}

pk_status pk_list_segments(pk_queue *queue, pk_list *list, int level, pk_list **starts) {
    return derive(queue, list, PK_LIST_SEGMENTS + level, starts);
}
