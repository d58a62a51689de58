#include "core/runtime/specialise.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/layout/arrange.h"

_Static_assert((int)PK_MAX_PARTS == (int)PK_LAYOUT_AXES, "a spec has a part for each axis");

#define NARROW_BYTES (INT64_C(1) << 31)

static int kind_of(const pk_axis *axis, bool is_general) {
    if (axis->list)
        return (pk_list_of(axis)->type == PK_I32 ? PK_PART_LIST32 : PK_PART_LIST64) |
               (pk_axis_has_holes(axis) ? PK_PART_HOLES
                : is_general            ? PK_PART_OPTIONAL
                                        : 0);
    if (is_general && axis->is_picked)
        return PK_PART_LIST32 | PK_PART_OPTIONAL;
    return axis->stride == 0 ? PK_PART_ZERO : axis->stride == 1 && !is_general ? PK_PART_UNIT : PK_PART_STRIDED;
}

static uint8_t part_of(const pk_axis *axis, bool is_general) {
    const int joining = !axis->is_joined ? 0 : PK_PART_JOINED | (is_general || axis->size == 1 ? PK_PART_SHORT : 0);
    return (uint8_t)(kind_of(axis, is_general) | joining);
}

static bool is_unaliased(const pk_arguments *arguments, const pk_array *array) {
    int64_t distance;
    for (const pk_argument *other = arguments->items; other < arguments->items + arguments->count; other++)
        if (other->is_written && pk_buffers_meet(other->value.array->buffer, array->buffer, &distance))
            return false;
    return true;
}

pk_spec pk_number_spec(pk_value number, const pk_traits *traits) {
    return (pk_spec){.role = PK_ROLE_NUMBER,
                     .type = (uint16_t)pk_number_type(number, traits->has_f64),
                     .keeps_type = pk_needs_f64(number.type)};
}

void pk_specialise_argument(pk_named_spec *named, const pk_call *call, int argument, const pk_traits *traits) {
    const pk_argument *given = &call->arguments->items[argument];
    *named = (pk_named_spec){.name = given->name, .spec.role = (uint8_t)given->role};
    pk_spec *spec = &named->spec;
    if (given->role == PK_ROLE_CONSTANT) {
        named->constant = given->value.integer;
    } else if (given->role == PK_ROLE_TYPE || given->value.kind == PK_VALUE_STRUCT) {
        spec->type = (uint16_t)given->value.type;
    } else if (given->role == PK_ROLE_NUMBER) {
        *spec = pk_number_spec(given->value, traits);
    } else {
        const pk_array *array = given->value.array;
        const pk_layout *layout = &array->layout;
        const int chunk = pk_is_struct(layout->type) || call->is_general ? 1 : (int)pk_max(call->chunk, 1);
        spec->type = (uint16_t)layout->type;
        spec->is_flipped = layout->is_flipped;
        spec->is_counter = !array->buffer;
        spec->is_unaliased = !call->is_general && is_unaliased(call->arguments, array);
        spec->is_padded = chunk > 1 && !pk_is_processor(traits) && pk_is_padded(array);
        spec->is_streamed = given->is_streamed;
        spec->even_chunk = (uint8_t)pk_layout_even_chunk(layout, chunk);
        spec->aligned_chunk = (uint8_t)(pk_is_processor(traits) ? 1 : pk_layout_aligned_chunk(layout, chunk));
        spec->part_count = (uint8_t)layout->rank;
        for (int i = 0; i < layout->rank; i++)
            spec->parts[i] = part_of(&layout->axes[i], call->is_general);
    }
}

static bool part_fits(int generated, int given, const pk_axis *axis) {
    const int joining = PK_PART_JOINED | PK_PART_SHORT, kind = generated & PK_PART_KIND;
    if ((generated & PK_PART_JOINED) != (given & PK_PART_JOINED) || (given & ~generated & PK_PART_SHORT))
        return false;
    if (axis->list)
        return (generated & ~joining) == (given & ~joining);
    if (kind == PK_PART_LIST32 || kind == PK_PART_LIST64)
        return generated & PK_PART_OPTIONAL;
    return kind == PK_PART_STRIDED || axis->size < 2 || axis->stride == (kind == PK_PART_UNIT);
}

bool pk_argument_fits(const pk_named_spec *generated, const pk_call *call, int argument, const pk_traits *traits) {
    const pk_value value = call->arguments->items[argument].value;
    pk_named_spec given;
    pk_specialise_argument(&given, call, argument, traits);
    const pk_spec *a = &generated->spec, *b = &given.spec;
    if (generated->name != given.name || generated->constant != given.constant || a->role != b->role)
        return false;
    if (a->role == PK_ROLE_NUMBER && pk_is_number(value))
        return value.type ? a->type == b->type && a->keeps_type == b->keeps_type : !pk_is_struct(a->type);
    if (a->type != b->type || a->is_flipped != b->is_flipped || a->is_counter != b->is_counter ||
        a->is_unaliased > b->is_unaliased || a->is_padded > b->is_padded || a->even_chunk > b->even_chunk ||
        a->aligned_chunk > b->aligned_chunk || a->part_count != b->part_count)
        return false;
    for (int i = 0; i < a->part_count; i++)
        if (!part_fits(a->parts[i], b->parts[i], &value.array->layout.axes[i]))
            return false;
    return true;
}

static bool is_large_array(const pk_layout *layout) {
    int64_t count = 1; /* an empty axis must not hide a long one */
    for (int i = 0; i < layout->rank; i++)
        count *= pk_max(layout->axes[i].size, 1);
    return count > PK_NARROW_COUNT || pk_layout_reach(layout) >= NARROW_BYTES / pk_element_bytes(layout->type);
}

static bool is_large_index(pk_value value) {
    if (value.kind == PK_VALUE_ARRAY) /* its value is not known here */
        return true;
    if (value.kind == PK_VALUE_STRUCT) /* which the checker refuses */
        return false;
    if (value.kind == PK_VALUE_REAL)
        return value.real > PK_NARROW_COUNT || value.real < -PK_NARROW_COUNT;
    return value.integer > PK_NARROW_COUNT || value.integer < (value.kind == PK_VALUE_UNSIGNED ? 0 : -PK_NARROW_COUNT);
}

bool pk_needs_wide_index(const pk_call *call) {
    int64_t items = 1;
    for (int d = 0; d < call->rank; d++)
        if (__builtin_mul_overflow(items, pk_max(call->range[d], 1), &items) || items > PK_NARROW_COUNT)
            return true;
    const pk_arguments *arguments = call->arguments;
    for (const pk_argument *given = arguments->items; given < arguments->items + arguments->count; given++)
        if (given->is_index ? is_large_index(given->value)
                            : given->role == PK_ROLE_ARRAY && is_large_array(&given->value.array->layout))
            return true;
    return false;
}

/* More variants would gain nothing for a CPU, nor for the built-in kernels, whose items are long. */
static bool takes_general_code(const pk_call *call, const pk_traits *traits) {
    return traits->is_cpu || call->recipe || call->is_general;
}

bool pk_needs_offsets(const pk_call *call, const pk_traits *traits) {
    if (traits->has_addresses || takes_general_code(call, traits))
        return !traits->has_addresses;
    const pk_arguments *arguments = call->arguments;
    for (const pk_argument *given = arguments->items; given < arguments->items + arguments->count; given++)
        if (given->role == PK_ROLE_ARRAY && given->value.array->layout.offset != 0)
            return true;
    return false;
}

/* The group is not known yet, so this allows for any. */
bool pk_may_need_pieces(const pk_call *call, const pk_traits *traits) {
    for (int d = 0; d < call->rank; d++)
        if (call->range[d] > pk_min(traits->max_groups[call->rank - 1 - d], traits->max_items - traits->max_group_size))
            return true;
    return takes_general_code(call, traits);
}
