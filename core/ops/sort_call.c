/* The public calls of a sort, and their checks. */
#include <inttypes.h>
#include <polykern/sort.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/ops/lines.h"
#include "core/ops/sort.h"
#include "core/runtime/index_set.h"
#include "core/runtime/memo.h"

typedef enum sort_kind { OF_KEYS, OF_POSITIONS, BY_KEY } sort_kind;

static pk_status check_keys(const pk_queue *queue, const pk_array *keys, int axis) {
    PK_TRY(pk_array_check(queue, "keys", keys));
    PK_TRY(pk_check_axis("keys", keys, axis));
    if (pk_is_complex(keys->layout.type))
        return pk_fail(PK_ERROR_ARGUMENT, "keys is complex, and has no order; sort by its real part or its magnitude");
    return PK_OK;
}

static pk_status check_values(const pk_queue *queue, const pk_array *values, const pk_array *keys) {
    PK_TRY(pk_array_check(queue, "values", values));
    PK_TRY(pk_check_same_shape("values", values, "keys", keys));
    for (int i = 0; i < keys->layout.rank; i++) {
        const pk_axis *own = &values->layout.axes[i], *other = &keys->layout.axes[i];
        if (pk_axis_has_holes(own) &&
            !(pk_axis_has_holes(other) && pk_list_of(own)->picking.set == pk_list_of(other)->picking.set))
            return pk_fail(PK_ERROR_ARGUMENT,
                           "an index set picks axis %d of values, but not that of keys; pick both with one set, or "
                           "take the entries that are present",
                           i);
    }
    return PK_OK;
}

static pk_status check_output(const pk_queue *queue, const char *name, const pk_array *out, const char *in_name,
                              const pk_array *in, bool keeps_type) {
    PK_TRY(pk_array_check(queue, name, out));
    PK_TRY(pk_check_same_shape(name, out, in_name, in));
    if (keeps_type && out->layout.type != in->layout.type)
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds %s, but %s holds %s", name, pk_dtype_name(out->layout.type),
                       in_name, pk_dtype_name(in->layout.type));
    return pk_array_check_output(name, out);
}

static pk_status check_positions(const pk_queue *queue, const pk_array *out, const pk_array *keys, int axis,
                                 int64_t base) {
    PK_TRY(check_output(queue, "out", out, "keys", keys, false));
    const pk_dtype type = out->layout.type;
    const int64_t length = keys->layout.axes[axis].size;
    if (!pk_is_integer(type) || type == PK_BOOL ||
        (length > 0 && (uint64_t)(length - 1 + base) > pk_integer_highest(type)))
        return pk_fail(PK_ERROR_ARGUMENT, "out holds %s, but must hold the integer positions of %" PRId64 " elements",
                       pk_dtype_name(type), length);
    return PK_OK;
}

static pk_status check_pairs(const pk_queue *queue, const pk_sort_arrays *a) {
    PK_TRY(check_values(queue, a->values, a->keys));
    PK_TRY(check_output(queue, "out_values", a->out_values, "values", a->values, true));
    if (!a->out_keys)
        return PK_OK;
    bool overlap;
    PK_TRY(check_output(queue, "out_keys", a->out_keys, "keys", a->keys, true));
    PK_TRY(pk_arrays_overlap(a->out_keys, a->out_values, &overlap));
    return overlap ? pk_fail(PK_ERROR_ARGUMENT, "the outputs out_keys and out_values overlap") : PK_OK;
}

static pk_status check_and_run(pk_queue *queue, sort_kind kind, pk_sort_arrays a, int axis, bool is_descending) {
    PK_TRY(check_keys(queue, a.keys, axis));
    PK_TRY(kind == OF_KEYS        ? check_output(queue, "out", a.out_keys, "keys", a.keys, true)
           : kind == OF_POSITIONS ? check_positions(queue, a.out_values, a.keys, axis, a.base)
                                  : check_pairs(queue, &a));
    return pk_run_sort(queue, a, axis, is_descending);
}

static pk_status sort(pk_queue *queue, sort_kind kind, pk_sort_arrays arrays, int axis, const pk_sort_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_sort_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    PK_TRY(pk_check_base(arrays.base = params.base));
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_word(&key, kind);
    pk_key_add_word(&key, (uint64_t)axis);
    pk_key_add_word(&key, (uint64_t)params.is_descending);
    pk_key_add_word(&key, (uint64_t)params.base);
    const pk_array *const all[] = {arrays.out_keys, arrays.out_values, arrays.keys, arrays.values};
    for (size_t i = 0; i < PK_LENGTH(all); i++)
        pk_key_add_value(&key, &(pk_value){.kind = all[i] ? PK_VALUE_ARRAY : PK_VALUE_UNSET, .array = all[i]});
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, check_and_run(queue, kind, arrays, axis, params.is_descending != 0));
}

pk_status pk_sort(pk_queue *queue, pk_array *out, const pk_array *keys, int axis, const pk_sort_params *params) {
    return pk_queue_finish(queue, __func__,
                           sort(queue, OF_KEYS, (pk_sort_arrays){out, NULL, keys, NULL, 0}, axis, params));
}

pk_status pk_argsort(pk_queue *queue, pk_array *out, const pk_array *keys, int axis, const pk_sort_params *params) {
    return pk_queue_finish(queue, __func__,
                           sort(queue, OF_POSITIONS, (pk_sort_arrays){NULL, out, keys, NULL, 0}, axis, params));
}

pk_status pk_sort_by_key(pk_queue *queue, pk_array *out_keys, pk_array *out_values, const pk_array *keys,
                         const pk_array *values, int axis, const pk_sort_params *params) {
    return pk_queue_finish(queue, __func__,
                           sort(queue, BY_KEY, (pk_sort_arrays){out_keys, out_values, keys, values, 0}, axis, params));
}
