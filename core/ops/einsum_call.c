#include "core/ops/einsum_call.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/network/search.h"
#include "core/ops/pair.h"
#include "core/ops/scaling.h"
#include "core/ops/tensor.h"
#include "core/runtime/script.h"

/* Networks whose paths a queue remembers. */
enum { MOST_PATHS = 64 };

pk_operand_name pk_einsum_name(const pk_einsum_call *call, const char *prefix, int operand) {
    pk_operand_name name;
    if (call->names)
        snprintf(name.text, sizeof name.text, "%s%s", prefix, call->names[operand]);
    else
        snprintf(name.text, sizeof name.text, "%soperand %d", prefix, operand);
    return name;
}

static int64_t path_length(const pk_einsum_call *call) {
    return 2 * ((int64_t)call->count - 1);
}

pk_status pk_einsum_begin(pk_einsum_call *call, const pk_einsum_params *theirs) {
    pk_einsum_params *params = &call->params;
    PK_TRY(pk_queue_ready(call->queue));
    PK_TRY(pk_params_read(params, sizeof *params, theirs));
    params->size = sizeof *params;
    if (call->count > PK_MAX_EINSUM_OPERANDS)
        return pk_fail(PK_ERROR_LIMIT, "there are %d operands, but the limit is %d", call->count,
                       PK_MAX_EINSUM_OPERANDS);
    if (call->count < 1 || !call->operands)
        return pk_fail(PK_ERROR_ARGUMENT, "there must be one operand or more, but the count is %d%s", call->count,
                       call->operands ? "" : ", and they are NULL");
    if ((call->subscripts != NULL) == (params->labels != NULL) || (call->subscripts && params->label_count))
        return pk_fail(PK_ERROR_ARGUMENT, "give either subscripts or params.labels, and NULL for the other");
    if (params->label_count < 0 || params->label_count > ((int64_t)call->count + 1) * PK_MAX_RANK)
        return pk_fail(PK_ERROR_ARGUMENT, "label_count is %" PRId64 ", which %d operands cannot have",
                       params->label_count, call->count);
    if (params->path_length != (params->path ? path_length(call) : 0))
        return pk_fail(PK_ERROR_ARGUMENT, "the path has %" PRId64 " numbers%s, but %d operands need %" PRId64,
                       params->path_length, params->path ? "" : " at NULL", call->count, path_length(call));
    if (params->memory_limit < -1)
        return pk_fail(PK_ERROR_ARGUMENT, "memory_limit is %" PRId64 ", but must be bytes, or -1 for none",
                       params->memory_limit);
    return PK_OK;
}

void pk_einsum_end(pk_einsum_call *call) {
    pk_schedule_free(&call->schedule);
    pk_tree_free(&call->tree);
}

static void add_integers(pk_call_key *key, int64_t count, const int *integers) {
    pk_key_add_word(key, (uint64_t)count);
    for (int64_t i = 0; i < count && key->is_exact; i += 2)
        pk_key_add_word(key, (uint32_t)integers[i] | (uint64_t)(i + 1 < count ? integers[i + 1] : 0) << 32);
}

void pk_einsum_key(pk_call_key *key, pk_einsum_call *call, const char *operation) {
    pk_einsum_params *params = &call->params;
    pk_key_begin(key, call->queue, operation);
    pk_key_add_text(key, call->subscripts);
    add_integers(key, params->label_count, params->labels);
    add_integers(key, params->path_length, params->path);
    pk_key_add_word(key, (uint64_t)params->memory_limit);
    pk_key_add_value(key, &params->alpha);
    pk_key_add_value(key, &params->beta);
    pk_key_add_word(key, (uint64_t)call->count);
    for (int i = 0; i < call->count; i++)
        pk_key_add_array(key, call->operands[i]);
}

pk_dtype pk_einsum_total(const pk_einsum_call *call, pk_dtype out) {
    const pk_traits *traits = pk_queue_traits(call->queue);
    pk_dtype total = call->operands[0]->layout.type;
    int64_t factor_bytes = 0;
    for (int i = 0; i < call->count; i++) {
        total = pk_product_type(total, call->operands[i]->layout.type, PK_BOOL, traits);
        factor_bytes += pk_element_bytes(call->operands[i]->layout.type);
    }
    return pk_is_integer(total) && !pk_may_outgrow_64_bits(factor_bytes) ? total : pk_total_type(total, out, traits);
}

pk_status pk_einsum_label(pk_einsum_call *call) {
    pk_queue *queue = call->queue;
    const size_t count = (size_t)call->count;
    const pk_layout **shapes = pk_host_scratch(queue, sizeof(void *) * count);
    if (!shapes)
        return PK_ERROR_HOST_MEMORY;
    size_t axes = 0;
    for (int i = 0; i < call->count; i++) {
        if (pk_array_check(queue, "", call->operands[i]) != PK_OK) /* a name is made only for a message */
            return pk_array_check(queue, pk_einsum_name(call, "", i).text, call->operands[i]);
        shapes[i] = &call->operands[i]->layout;
        axes += (size_t)shapes[i]->rank;
    }
    call->total = pk_einsum_total(call, PK_BOOL);
    pk_labelling *l = &call->labelling;
    *l = (pk_labelling){call->count, shapes, .terms = pk_host_scratch(queue, sizeof *l->terms * (count + 1)),
                        .names = pk_host_scratch(queue, sizeof *l->names * axes),
                        .sizes = pk_host_scratch(queue, sizeof *l->sizes * axes)};
    if (!l->terms || !l->names || !l->sizes)
        return PK_ERROR_HOST_MEMORY;
    return call->subscripts ? pk_label_by_subscripts(l, call->subscripts)
                            : pk_label_by_integers(l, call->params.label_count, call->params.labels);
}

/* A plan drops the axes that had size 1 when it was prepared, so that its network stays the same. */
static pk_status drop_single_axes(const pk_einsum_call *call, int index, const pk_array *array) {
    pk_labels *term = &call->labelling.terms[index];
    const int64_t *sizes = call->labelling.sizes;
    pk_axis_set dropped = 0;
    for (int i = 0; i < term->count; i++)
        dropped |= (pk_axis_set)(array ? pk_axis_is_single(&array->layout.axes[i]) : sizes[term->items[i]] == 1) << i;
    PK_TRY(pk_decide(call->queue, "other broadcasting", &dropped, sizeof dropped));
    for (int i = 0; i < term->count; i++) {
        const pk_axis *axis = array ? &array->layout.axes[i] : NULL;
        if (pk_has_axis(dropped, i) && (!axis || axis->size == 1))
            term->items[i] = PK_DROPPED;
        else if (axis && axis->list && axis->size != sizes[term->items[i]])
            return pk_fail(PK_ERROR_ARGUMENT, "an index set picks axis %d of %s, so it cannot be broadcast", i,
                           pk_einsum_name(call, "", index).text);
        else if (axis && (pk_has_axis(dropped, i) || axis->size != sizes[term->items[i]]))
            return pk_script_mismatch("other broadcasting");
    }
    return PK_OK;
}

static void make_vertex(pk_vertex *vertex, const pk_labels *term, bool is_complex) {
    memset(vertex, 0, sizeof *vertex);
    vertex->is_complex = is_complex;
    pk_labels *labels = &vertex->labels;
    for (int i = 0; i < term->count; i++)
        if (term->items[i] != PK_DROPPED && pk_find_label(labels->items, labels->count, term->items[i]) < 0)
            labels->items[labels->count++] = term->items[i];
    pk_sort_labels(labels->items, labels->count);
}

pk_status pk_einsum_connect(pk_einsum_call *call, const char *name, const pk_array *result) {
    const pk_labelling *l = &call->labelling;
    if (result) {
        const pk_shape shape = pk_labelling_result(l), given = pk_shape_of(&result->layout);
        if (!pk_shapes_equal(&shape, &given))
            return pk_fail(PK_ERROR_ARGUMENT, "%s has shape %s, but the result has %s", name, pk_shape_show(given).text,
                           pk_shape_show(shape).text);
    }
    pk_vertex *vertices = pk_host_scratch(call->queue, sizeof *vertices * ((size_t)call->count + 1));
    if (!vertices)
        return PK_ERROR_HOST_MEMORY;
    call->network = (pk_network){call->count, vertices, l->label_count, l->sizes, .real_bytes = 0};
    for (int i = 0; i <= call->count; i++) {
        const pk_array *array = i < call->count ? call->operands[i] : result;
        PK_TRY(drop_single_axes(call, i, array));
        make_vertex(&vertices[i], &l->terms[i], pk_is_complex(i < call->count ? array->layout.type : call->total));
    }
    return PK_OK;
}

bool pk_einsum_is_empty(const pk_einsum_call *call) {
    for (int label = 0; label < call->labelling.label_count; label++)
        if (call->labelling.sizes[label] == 0)
            return true;
    return false;
}

bool pk_einsum_has_diagonal(const pk_einsum_call *call, int operand) {
    const pk_labels *term = &call->labelling.terms[operand];
    int axes = 0;
    for (int i = 0; i < term->count; i++)
        axes += term->items[i] != PK_DROPPED;
    return axes > call->network.vertices[operand].labels.count;
}

void pk_einsum_want_gradient(pk_einsum_call *call, int operand) {
    pk_vertex *vertex = &call->network.vertices[operand];
    call->network.is_gradient = vertex->is_wanted = true;
    vertex->is_indirect = vertex->is_complex != pk_is_complex(call->total) || pk_einsum_has_diagonal(call, operand) ||
                          pk_layout_has_holes(&call->operands[operand]->layout);
}

/* A count of true terms could wrap around to 0 over many steps. */
pk_dtype pk_einsum_part_type(const pk_einsum_call *call, const pk_array *result) {
    bool is_logical = !call->network.is_gradient && (!result || result->layout.type == PK_BOOL);
    for (int i = 0; i < call->count; i++)
        is_logical &= call->operands[i]->layout.type == PK_BOOL;
    return is_logical ? PK_BOOL : pk_real_type(call->total);
}

static pk_status search_path(pk_einsum_call *call, double limit, pk_text *key) {
    const pk_network *network = &call->network;
    const int64_t facts[] = {network->count, network->real_bytes, network->is_gradient, call->params.memory_limit};
    pk_text_add(key, facts, sizeof facts);
    pk_text_add(key, network->vertices, sizeof *network->vertices * ((size_t)network->count + 1));
    pk_text_add(key, network->sizes, sizeof *network->sizes * (size_t)network->label_count);
    if (key->failed)
        return pk_out_of_memory();
    pk_table *paths = &call->queue->paths;
    const size_t bytes = sizeof *call->path * (size_t)path_length(call);
    const int *known = pk_table_find(paths, key->data, key->length);
    if (known) {
        memcpy(call->path, known, bytes);
        return PK_OK;
    }
    PK_TRY(pk_search_path(network, limit, call->params.memory_limit == 0, call->path));
    if (paths->count >= MOST_PATHS)
        free(pk_table_take_oldest(paths));
    void *kept = malloc(bytes);
    if (kept && !pk_table_put(paths, key->data, key->length, memcpy(kept, call->path, bytes)))
        free(kept);
    return PK_OK;
}

static pk_status find_path(pk_einsum_call *call, double limit) {
    const size_t bytes = sizeof *call->path * (size_t)path_length(call);
    call->path = pk_host_scratch(call->queue, bytes);
    if (!call->path)
        return PK_ERROR_HOST_MEMORY;
    if (call->params.path || call->count <= 2) {
        memcpy(call->path, call->params.path ? call->params.path : (const int[]){0, 1}, bytes);
        return PK_OK;
    }
    pk_text key = {0};
    const pk_status status = pk_is_following_script(call->queue) ? PK_OK : search_path(call, limit, &key);
    pk_text_free(&key);
    return status == PK_OK ? pk_decide(call->queue, "another order", call->path, bytes) : status;
}

static pk_status check_fit(const pk_einsum_call *call, double device_limit, bool is_query) {
    const pk_schedule *schedule = &call->schedule;
    const char *order = call->params.path ? "the given order" : "the best order found";
    if (call->params.memory_limit > 0 && schedule->bytes > (double)call->params.memory_limit)
        return pk_fail(PK_ERROR_LIMIT, "%s needs %.0f bytes of intermediates, but memory_limit is %" PRId64, order,
                       schedule->bytes, call->params.memory_limit);
    if (!is_query && schedule->largest_rank > PK_MAX_RANK)
        return pk_fail(PK_ERROR_LIMIT, "%s has an intermediate of %d axes, but the limit is %d", order,
                       schedule->largest_rank, PK_MAX_RANK);
    for (int node = 0; node < call->tree.count && !is_query; node++)
        if (call->tree.nodes[node].terms > PK_MOST_TERMS)
            return pk_fail(PK_ERROR_LIMIT, "%s has a step of more than 2^58 terms", order);
    if (!is_query && schedule->bytes > device_limit)
        return pk_fail(PK_ERROR_DEVICE_MEMORY, "%s needs %.0f bytes of intermediates, but %s allows %.0f at once",
                       order, schedule->bytes, pk_queue_traits(call->queue)->name, device_limit);
    return PK_OK;
}

pk_status pk_einsum_schedule(pk_einsum_call *call, const pk_array *result, bool is_query) {
    const int64_t given = call->params.memory_limit;
    const double device_limit = (double)pk_queue_traits(call->queue)->largest_allocation;
    call->network.real_bytes = (int)pk_element_bytes(pk_einsum_part_type(call, result));
    PK_TRY(find_path(call, given < 0 ? INFINITY : given > 0 ? fmin((double)given, device_limit) : device_limit));
    PK_TRY(pk_tree_create(&call->tree, &call->network));
    PK_TRY(pk_tree_follow_path(&call->tree, call->path));
    PK_TRY(pk_schedule_create(&call->schedule, &call->tree));
    pk_log(&call->queue->log, "einsum: %d steps of %.0f multiply-adds in all, with %.0f bytes of intermediates",
           call->schedule.stage_count, call->schedule.operations, call->schedule.bytes);
    const bool is_checked = !pk_is_following_script(call->queue) && !pk_einsum_is_empty(call);
    return is_checked ? check_fit(call, device_limit, is_query) : PK_OK;
}
