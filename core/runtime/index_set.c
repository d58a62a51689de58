#include "core/runtime/index_set.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/runtime/move.h"
#include "core/runtime/script.h"

struct pk_index_set {
    atomic_int references;
    pk_array *indices, *count; /* the latter may be NULL */
    int64_t base;
    bool is_distinct;
    bool marks_holes; /* -1 stands for an entry that is absent, and is no fault */
};

typedef struct pk_resolved {
    const pk_list *list;
    bool is_output;
    pk_array entries;
    struct pk_resolved *next;
} pk_resolved;

pk_status pk_check_integers(const pk_queue *queue, const char *name, const pk_array *array, int rank) {
    PK_TRY(pk_array_check(queue, name, array));
    if (!pk_is_integer(array->layout.type) || array->layout.type == PK_BOOL)
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds %s, but must hold integers", name,
                       pk_dtype_name(array->layout.type));
    if (array->layout.rank != rank)
        return pk_fail(PK_ERROR_ARGUMENT, "%s has rank %d, but must have rank %d", name, array->layout.rank, rank);
    return PK_OK;
}

pk_status pk_check_base(int64_t base) {
    return base == 0 || base == 1 ? PK_OK : pk_fail(PK_ERROR_ARGUMENT, "base is %" PRId64 ", but must be 0 or 1", base);
}

static pk_status create(pk_index_set **set, pk_queue *queue, const pk_array *indices,
                        const pk_index_set_params *theirs) {
    if (!set)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the set is NULL");
    *set = NULL;
    PK_TRY(pk_queue_ready(queue));
    pk_index_set_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    PK_TRY(pk_check_integers(queue, "indices", indices, 1));
    if (params.count)
        PK_TRY(pk_check_integers(queue, "count", params.count, 0));
    PK_TRY(pk_check_base(params.base));

    pk_index_set *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    *made = (pk_index_set){1, pk_array_retain((pk_array *)indices), pk_array_retain((pk_array *)params.count),
                           params.base, .is_distinct = params.is_distinct != 0};
    *set = made;
    return PK_OK;
}

pk_status pk_index_set_create(pk_index_set **set, pk_queue *queue, const pk_array *indices,
                              const pk_index_set_params *params) {
    return pk_report(__func__, create(set, queue, indices, params));
}

pk_index_set *pk_index_set_retain(pk_index_set *set) {
    if (set)
        set->references++;
    return set;
}

void pk_index_set_release(pk_index_set *set) {
    if (!set || --set->references > 0)
        return;
    pk_array_release(set->indices);
    pk_array_release(set->count);
    free(set);
}

pk_index pk_index_of_set(const pk_index_set *set) {
    return (pk_index){.kind = PK_INDEX_SET, .list = set};
}

static pk_dtype position_type(int64_t length) {
    return length <= INT32_MAX ? PK_I32 : PK_I64;
}

/* `extent` is that of the plain axis which the positions are along. */
static pk_status make_list(pk_list **list, pk_picking picking, int64_t extent) {
    pk_list *made = *list = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    const int64_t length = pk_array_count(picking.set->indices);
    const bool is_plain = !picking.list && !picking.is_reversed && !picking.is_itself;
    atomic_init(&made->references, 1);
    pk_positions_init_unknown(&made->positions, length, extent, is_plain ? (const void *)picking.set : made);
    made->type = position_type(pk_max(length, extent));
    made->picking = picking;
    pk_index_set_retain(picking.set);
    pk_list_retain(picking.list);
    return PK_OK;
}

pk_status pk_axis_pick(pk_queue *queue, pk_axis *axis, int64_t *offset, const pk_index_set *set) {
    if (!set)
        return pk_fail(PK_ERROR_ARGUMENT, "an index set is NULL");
    PK_TRY(pk_array_check(queue, "an index set", set->indices));
    if (pk_array_count(set->indices) == 0) {
        *axis = (pk_axis){.stride = 1};
        return PK_OK;
    }
    const pk_picking picking = {
        .set = (pk_index_set *)set, .extent = axis->size, .list = pk_list_of(axis), .is_reversed = axis->stride < 0};
    pk_list *list;
    PK_TRY(make_list(&list, picking, axis->list ? axis->list->highest + 1 : axis->size));
    if (picking.is_reversed) /* a list counts upwards */
        *offset += pk_max(axis->size - 1, 0) * axis->stride;
    *axis = (pk_axis){.size = list->positions.count, .stride = pk_abs(axis->stride), .list = &list->positions};
    return PK_OK;
}

bool pk_lists_pick_alike(const pk_list *given, const pk_list *prepared) {
    const pk_picking *a = &given->picking, *b = &prepared->picking;
    return pk_array_dtype(a->set->indices) == pk_array_dtype(b->set->indices) &&
           pk_array_dtype(a->set->count) == pk_array_dtype(b->set->count) &&
           a->set->is_distinct == b->set->is_distinct && !a->list == !b->list && a->is_reversed == b->is_reversed &&
           given->positions.extent <= prepared->positions.extent;
}

pk_status pk_list_holes_alone(pk_list *list, pk_list **holes) {
    *holes = list;
    if (list->picking.is_itself)
        return PK_OK;
    if (!list->derived[PK_LIST_HOLES]) {
        pk_list *made, *none = NULL;
        const pk_picking picking = {.set = list->picking.set, .extent = list->picking.extent, .is_itself = true};
        PK_TRY(make_list(&made, picking, list->positions.count));
        if (!atomic_compare_exchange_strong(&list->derived[PK_LIST_HOLES], &none, made))
            pk_list_release(made);
    }
    *holes = list->derived[PK_LIST_HOLES];
    return PK_OK;
}

static pk_status run_kernels(pk_queue *queue, const pk_list *list, bool finds_repeats, const pk_array *entries) {
    const pk_picking *picking = &list->picking;
    const pk_index_set *set = picking->set;
    pk_array count, own_list, owners;
    pk_arguments arguments;
    arguments.count = 0;
    pk_pass_array(&arguments, "indices", set->indices, false);
    pk_pass_array(&arguments, "entries", entries, true);
    if (set->count) {
        count = *set->count;
        pk_layout_insert_axis(&count.layout, 0, (pk_axis){.size = 1});
        pk_pass_array(&arguments, "count", &count, false);
    }
    if (picking->list) {
        pk_array_of_list(&own_list, picking->list);
        pk_pass_array(&arguments, "list", &own_list, false);
    }
    if (finds_repeats) {
        PK_TRY(pk_array_scratch(&owners, queue, list->type, &(pk_shape){1, {list->positions.extent}}));
        pk_pass_array(&arguments, "owners", &owners, true);
    }
    pk_pass_constant(&arguments, "COUNTED", set->count != NULL);
    pk_pass_constant(&arguments, "LISTED", picking->list != NULL);
    pk_pass_constant(&arguments, "REVERSED", picking->is_reversed);
    pk_pass_constant(&arguments, "ITSELF", picking->is_itself);
    pk_pass_constant(&arguments, "MARKS_HOLES", set->marks_holes);
    pk_pass_constant(&arguments, "CLAIMS", finds_repeats);
    pk_pass_number(&arguments, "extent", pk_integer(picking->extent));
    pk_pass_number(&arguments, "base", pk_integer(set->base));

    const pk_recipe recipe = {.sources = {&pk_source_index_set}};
    pk_call call = {.operation = "an index set",
                    .kernel = "resolve",
                    .recipe = &recipe,
                    .arguments = &arguments,
                    .rank = 1,
                    .range = {list->positions.count}};
    PK_TRY(pk_call_run(queue, &call));
    call.kernel = "find_repeats";
    return finds_repeats ? pk_call_run(queue, &call) : PK_OK;
}

/* Such a list was resolved when it was made. */
static bool is_intersection(const pk_list *list) {
    return list->buffer != NULL;
}

pk_status pk_list_resolve(pk_queue *queue, const pk_list *list, bool is_output, pk_array *entries) {
    if (is_intersection(list)) {
        pk_array_of_list(entries, list);
        entries->layout.axes[0].size++;
        return PK_OK;
    }
    /* A general script must also do for a run in which the two are different sets. */
    for (const pk_resolved *known = pk_is_general(queue) ? NULL : queue->resolved; known; known = known->next) {
        if (pk_positions_same(&known->list->positions, &list->positions) && (known->is_output || !is_output)) {
            *entries = known->entries;
            return PK_OK;
        }
    }
    pk_resolved *made = pk_host_scratch(queue, sizeof *made);
    if (!made)
        return PK_ERROR_HOST_MEMORY;
    PK_TRY(pk_array_scratch(entries, queue, list->type, &(pk_shape){1, {list->positions.count + 1}}));
    PK_TRY(run_kernels(queue, list, is_output && (!list->picking.set->is_distinct || list->picking.list), entries));
    *made = (pk_resolved){list, is_output, *entries, queue->resolved};
    queue->resolved = made;
    return PK_OK;
}

pk_status pk_list_read_present(pk_queue *queue, const pk_list *list, bool is_output, int64_t *positions,
                               int64_t *count) {
    pk_array entries;
    PK_TRY(pk_list_resolve(queue, list, is_output, &entries));
    const int64_t bytes = list->positions.count * pk_element_bytes(list->type);
    void *found = pk_host_scratch(queue, (size_t)bytes);
    if (!found)
        return PK_ERROR_HOST_MEMORY;
    PK_TRY(pk_buffer_read(entries.buffer, queue, 0, found, bytes));
    *count = 0;
    for (int64_t i = 0; i < list->positions.count; i++)
        if (pk_integer_at(list->type, found, i) >= 0)
            positions[(*count)++] = pk_integer_at(list->type, found, i);
    return PK_OK;
}

static pk_status find_holes_of_both(pk_queue *queue, const pk_array *entries, const pk_list *first,
                                    const pk_list *second) {
    pk_array inputs[2];
    PK_TRY(pk_list_resolve(queue, first, false, &inputs[0]));
    PK_TRY(pk_list_resolve(queue, second, false, &inputs[1]));
    pk_arguments arguments;
    arguments.count = 0;
    pk_pass_array(&arguments, "entries", entries, true);
    pk_pass_array(&arguments, "first", &inputs[0], false);
    pk_pass_array(&arguments, "second", &inputs[1], false);
    const pk_recipe recipe = {.sources = {&pk_source_index_set}};
    const pk_call call = {.operation = "an index set",
                          .kernel = "intersect",
                          .recipe = &recipe,
                          .arguments = &arguments,
                          .rank = 1,
                          .range = {first->positions.count + 1}};
    return pk_call_run(queue, &call);
}

static pk_status intersect(pk_queue *queue, const pk_list *first, const pk_list *second, pk_list **holes) {
    pk_list *made = *holes = pk_host_scratch(queue, sizeof *made);
    if (!made)
        return PK_ERROR_HOST_MEMORY;
    const int64_t length = first->positions.count;
    *made = (pk_list){.references = 1, .picking.is_itself = true, .type = position_type(length)};
    pk_positions_init_unknown(&made->positions, length, length, made);
    pk_array entries;
    PK_TRY(pk_array_scratch(&entries, queue, made->type, &(pk_shape){1, {length + 1}}));
    made->buffer = entries.buffer;
    return find_holes_of_both(queue, &entries, first, second);
}

/* The count is in the place after the last entry. */
static pk_status take_entries(pk_index_set *set, pk_array entries) {
    const int64_t length = --entries.layout.axes[0].size;
    PK_TRY(pk_array_publish(&set->indices, &entries));
    entries.layout.rank = 0;
    entries.layout.offset = length;
    return pk_array_publish(&set->count, &entries);
}

bool pk_list_may_lack_entries(const pk_list *list) {
    const pk_index_set *set = list->picking.set;
    return !set || set->count;
}

pk_status pk_index_set_of_presence(pk_index_set **set, pk_queue *queue, const pk_list *first, const pk_list *second) {
    const int64_t length = first->positions.count;
    pk_array entries;
    pk_layout_dense(&entries.layout, position_type(length), &(pk_shape){1, {length + 1}}, PK_ROW_MAJOR);
    PK_TRY(pk_buffer_create(&entries.buffer, queue, (length + 1) * pk_element_bytes(entries.layout.type)));
    pk_index_set *made = *set = malloc(sizeof *made);
    if (made)
        *made = (pk_index_set){1, .is_distinct = true, .marks_holes = true};
    pk_status status = made ? take_entries(made, entries) : pk_out_of_memory();
    if (status == PK_OK)
        status = find_holes_of_both(queue, &entries, first, second);
    if (status != PK_OK)
        pk_index_set_release(made);
    pk_buffer_release(entries.buffer);
    return status;
}

pk_status pk_list_holes_of_both(pk_queue *queue, pk_list *first, pk_list *second, pk_list **holes) {
    const pk_picking *a = &first->picking, *b = &second->picking;
    bool differ = is_intersection(first) || a->set != b->set || a->extent != b->extent;
    PK_TRY(pk_decide_need(queue, "two index sets for one label", &differ));
    return differ ? intersect(queue, first, second, holes) : pk_list_holes_alone(first, holes);
}
