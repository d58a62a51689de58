#include "core/ops/sort_passes.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/scan.h"
#include "core/runtime/script.h"

enum { KIND_INTEGERS, KIND_REALS, KIND_TRUTH_VALUES }; /* as in kernels/sort_keys.pk */

typedef struct pass {
    pk_sorted from, to;
    pk_arguments arguments;
} pass;

static void as_bits(pk_array *array) {
    const int64_t bytes = pk_element_bytes(array->layout.type);
    if (bytes <= 8)
        array->layout.type = (pk_dtype)(PK_U8 + __builtin_ctzll((uint64_t)bytes));
}

static uint64_t bits_of_infinity(pk_dtype type) {
    return type == PK_F16 ? 0x7c00 : type == PK_BF16 ? 0x7f80 : type == PK_F32 ? 0x7f800000 : UINT64_C(0x7ff) << 52;
}

static void pass_order(pk_arguments *arguments, const pk_passes *p, pk_dtype type) {
    const uint64_t sign = UINT64_C(1) << (8 * pk_element_bytes(type) - 1), all = sign | (sign - 1);
    pk_pass_type(arguments, "Bits", pk_element_bytes(type) == 8 ? PK_U64 : PK_U32);
    pk_pass_constant(arguments, "KIND",
                     pk_is_float(type) ? KIND_REALS
                     : type == PK_BOOL ? KIND_TRUTH_VALUES
                                       : KIND_INTEGERS);
    pk_pass_number(arguments, "flip", pk_unsigned((p->is_descending ? all : 0) ^ (pk_is_signed(type) ? sign : 0)));
    pk_pass_number(arguments, "sign", pk_unsigned(sign));
    pk_pass_number(arguments, "infinity", pk_unsigned(pk_is_float(type) ? bits_of_infinity(type) : 0));
    pk_pass_number(arguments, "in_use", p->in_use);
}

static void begin_pass(pass *made, const pk_passes *p, const pk_sorted *to, const pk_sorted *from, bool moves) {
    pk_arguments *arguments = &made->arguments;
    const bool has_values = moves && from->values.buffer;
    made->from = *from;
    made->to = *to;
    arguments->count = 0;
    pass_order(arguments, p, from->keys.layout.type);
    as_bits(&made->from.keys);
    as_bits(&made->to.keys);
    pk_pass_array(arguments, "keys", &made->from.keys, false);
    if (moves)
        pk_pass_array(arguments, "sorted_keys", &made->to.keys, true);
    pk_pass_constant(arguments, "HAS_VALUES", has_values);
    pk_pass_constant(arguments, "GROUP", p->plan.group);
    if (!has_values) {
        pk_pass_type(arguments, "Value", PK_U8);
        return;
    }
    as_bits(&made->from.values);
    as_bits(&made->to.values);
    pk_pass_array(arguments, "values", &made->from.values, false);
    pk_pass_array(arguments, "sorted_values", &made->to.values, true);
}

static pk_status sort_short(const pk_passes *p, const pk_sorted *to, const pk_sorted *from) {
    pass one;
    begin_pass(&one, p, to, from, true);
    pk_pass_constant(&one.arguments, "TILE", p->plan.tile);
    pk_pass_index(&one.arguments, "line_bits", __builtin_ctzll((uint64_t)p->plan.slab_length));
    const int64_t tiles = pk_divide_up(from->keys.layout.axes[0].size, p->plan.tile / p->plan.slab_length);
    const pk_recipe recipe = {.sources = {&pk_source_sort_keys, &pk_source_sort_short}};
    const pk_call call = {.operation = "sort",
                          .kernel = "sort_short",
                          .recipe = &recipe,
                          .arguments = &one.arguments,
                          .rank = 1,
                          .range = {tiles * p->plan.group}};
    return pk_call_run(p->queue, &call);
}

static pk_status launch_radix(const pk_passes *p, const pk_sorted *to, const pk_sorted *from, const pk_array *counts,
                              int shift, bool moves) {
    static const char *const kernels[2][2] = {{"count_digits_alone", "move_keys_alone"}, {"count_digits", "move_keys"}};
    const pk_sort_plan *plan = &p->plan;
    pass one;
    begin_pass(&one, p, to, from, moves);
    pk_pass_array(&one.arguments, moves ? "starts" : "counts", counts, !moves);
    pk_pass_constant(&one.arguments, "ROUNDS", plan->tile / plan->group);
    pk_pass_constant(&one.arguments, "RESIDENT", plan->resident);
    pk_pass_index(&one.arguments, "shift", shift);
    pk_pass_index(&one.arguments, "slab_length", plan->slab_length);
    const pk_recipe recipe = {.sources = {&pk_source_sort_keys, &pk_source_sort_radix}};
    const pk_call call = {.operation = "sort",
                          .kernel = kernels[plan->strategy == PK_SORT_TILES][moves],
                          .recipe = &recipe,
                          .arguments = &one.arguments,
                          .rank = 2,
                          .range = {from->keys.layout.axes[0].size, plan->slabs * plan->group}};
    return pk_call_run(p->queue, &call);
}

static pk_status sort_by_byte(const pk_passes *p, const pk_sorted *to, const pk_sorted *from, int shift) {
    const pk_sort_plan *plan = &p->plan;
    const int64_t lines = from->keys.layout.axes[0].size;
    const pk_dtype type = plan->slabs * plan->slab_length <= UINT32_MAX ? PK_U32 : PK_U64;
    pk_array counts, in_order;
    PK_TRY(pk_array_scratch(&counts, p->queue, type, &(pk_shape){3, {lines, PK_SORT_DIGITS, plan->slabs}}));
    in_order.buffer = counts.buffer;
    pk_layout_dense(&in_order.layout, type, &(pk_shape){2, {lines, PK_SORT_DIGITS * plan->slabs}}, PK_ROW_MAJOR);
    PK_TRY(launch_radix(p, to, from, &counts, shift, false));
    PK_TRY(pk_run_scan(p->queue, &in_order, PK_SUM, &in_order, 1, (pk_scan_params){.is_exclusive = 1}));
    return launch_radix(p, to, from, &counts, shift, true);
}

pk_status pk_run_sort_passes(const pk_passes *p, const pk_sorted *to, const pk_sorted *spare, const pk_sorted *from) {
    if (p->plan.strategy == PK_SORT_SHORT)
        return sort_short(p, to, from);
    for (int number = 0; number < p->plan.passes; number++) {
        const pk_sorted *next = (p->plan.passes - number) % 2 ? to : spare;
        const pk_scratch_mark mark = pk_scratch_mark_here(p->queue);
        PK_TRY(sort_by_byte(p, next, from, 8 * number));
        pk_scratch_rewind(p->queue, mark);
        from = next;
    }
    return PK_OK;
}
