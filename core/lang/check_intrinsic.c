/* Built-in functions about the launch, groups and memory. */
#include <inttypes.h>

#include "core/base/integer.h"
#include "core/lang/builtin.h"

static ir_value nothing(pk_checker *c) {
    return ir_make(c, IR_CONSTANT, ir_plain(PK_NO_TYPE), 0, NULL);
}

/* A formula runs once for each element, in a launch whose shape is not its business. */
static void require_kernel(pk_checker *c, const pk_node *call) {
    if (!c->kernel)
        pk_type_error(c, "%s is for kernels; here, position(axis) gives the element's index", call->text);
}

static ir_value hardware(pk_checker *c, const char *name, int axis, bool varies) {
    ir_expression *made =
        ir_make(c, IR_INTRINSIC, ir_plain(PK_U32), 1, (ir_value[]){ir_integer(c, ir_plain(PK_I32), axis)});
    made->text = name;
    made->varies = varies;
    return pk_convert(c, made, pk_index_type(c));
}

/* The last dimension of the range is the hardware's first and fastest axis. */
static ir_value query_launch(pk_checker *c, pk_launch_query query, int dimension) {
    const ir_type index = pk_index_type(c);
    const int axis = c->program->request->range_rank - 1 - dimension;
    const int64_t fixed = c->program->group[dimension];
    switch (query) {
    case PK_GLOBAL_SIZE: return ir_word_value(c, (pk_slot){.kind = PK_SLOT_RANGE, .part = dimension}, index);
    case PK_GROUP_COUNT: return ir_word_value(c, (pk_slot){.kind = PK_SLOT_GROUP_COUNT, .part = dimension}, index);
    case PK_LOCAL_ID: return fixed == 1 ? ir_integer(c, index, 0) : hardware(c, "PK_LOCAL_ID", axis, true);
    case PK_GROUP_SIZE: return fixed ? ir_integer(c, index, fixed) : hardware(c, "PK_GROUP_SIZE", axis, false);
    case PK_GROUP_ID:
        return pk_binary(c, "+", ir_word_value(c, (pk_slot){.kind = PK_SLOT_FIRST_GROUP, .part = axis}, index),
                         hardware(c, "PK_GROUP_ID", axis, false));
    default: {
        ir_value first =
            pk_binary(c, "*", query_launch(c, PK_GROUP_ID, dimension), query_launch(c, PK_GROUP_SIZE, dimension));
        return pk_binary(c, "+", first, query_launch(c, PK_LOCAL_ID, dimension));
    }
    }
}

ir_value pk_check_launch_query(pk_checker *c, const pk_node *call) {
    require_kernel(c, call);
    const int64_t dimension = pk_check_constant(c, call->list, "a dimension");
    const int rank = c->program->request->range_rank;
    if (dimension < 0 || dimension >= rank)
        pk_type_error(c, "there is no dimension %" PRId64 ": the kernel is launched over a range of %d", dimension,
                      rank);
    return query_launch(c, (pk_launch_query)call->builtin->variant, (int)dimension);
}

ir_value pk_check_in_range(pk_checker *c, const pk_node *call) {
    require_kernel(c, call);
    ir_value all = ir_integer(c, ir_plain(PK_BOOL), true);
    for (int dimension = 0; dimension < c->program->request->range_rank; dimension++) {
        ir_value inside =
            pk_binary(c, "<", query_launch(c, PK_GLOBAL_ID, dimension), query_launch(c, PK_GLOBAL_SIZE, dimension));
        all = dimension ? pk_truth(c, pk_binary(c, "&", all, inside)) : inside;
    }
    return all;
}

ir_value pk_check_size(pk_checker *c, const pk_node *call) {
    const ir_array *array = pk_check_array(c, call->list, false)->array;
    const int64_t axis = pk_check_constant(c, call->list->next, "an axis");
    if (axis < 0 || axis >= array->rank)
        pk_type_error(c, "there is no axis %" PRId64 ": '%s' has %d", axis, call->list->declaration->name, array->rank);
    if (array->extents)
        return ir_integer(c, pk_index_type(c), array->extents[axis]);
    ir_value size = NULL;
    for (int part = ir_first_part(array, (int)axis); part < ir_first_part(array, (int)axis + 1); part++) {
        ir_value word = ir_word_value(c, (pk_slot){.kind = PK_SLOT_SIZE, .part = part, .argument = array->argument},
                                      pk_index_type(c));
        size = size ? pk_binary(c, "*", size, word) : word;
    }
    return size;
}

static ir_expression *group_operation(pk_checker *c, const pk_node *call, const char *intrinsic, ir_type type,
                                      int count, const ir_value *operands) {
    ir_expression *made = ir_make(c, IR_INTRINSIC, type, count, operands);
    made->text = intrinsic;
    made->group_operation = call->text;
    made->place = call->place;
    made->varies = true;
    c->frame->function->has_effects = true;
    return made;
}

ir_value pk_check_barrier(pk_checker *c, const pk_node *call) {
    require_kernel(c, call);
    ir_add(c, IR_EVALUATE, group_operation(c, call, "pk_barrier", ir_plain(PK_NO_TYPE), 0, NULL));
    return nothing(c);
}

ir_value pk_check_subgroup_size(pk_checker *c, const pk_node *call) {
    require_kernel(c, call);
    return ir_integer(c, ir_plain(PK_I32), c->traits->subgroup_size);
}

static ir_value shuffle_word(pk_checker *c, const pk_node *call, ir_value word, ir_value mask) {
    const ir_type u32 = ir_plain(PK_U32);
    word = ir_make(c, IR_CAST, u32, 1, &word);
    /* Alone in its sub-group, an item keeps its value. The call is still checked as a group operation. */
    const char *intrinsic = c->traits->subgroup_size > 1 ? "pk_shuffle_xor" : "pk_shuffle_alone";
    return ir_snapshot(c, group_operation(c, call, intrinsic, u32, 2, (ir_value[]){word, mask}));
}

/* Replaces a variable by another item's, 32 bits at a time. */
static void shuffle(pk_checker *c, const pk_node *call, ir_value target, ir_value mask) {
    const ir_type type = target->type, u64 = ir_plain(PK_U64);
    if (type.record) {
        for (int i = 0; i < type.record->member_count; i++)
            shuffle(c, call, ir_member_of(c, target, pk_arena_print(c->arena, "m%d", i), type.record->members[i].type),
                    mask);
    } else if (pk_is_complex(type.dtype)) {
        shuffle(c, call, pk_complex_part(c, target, false), mask);
        shuffle(c, call, pk_complex_part(c, target, true), mask);
    } else if (ir_type_bytes(type) == 8) {
        ir_value bits = pk_bit_cast(c, target, u64), half = ir_integer(c, u64, 32);
        ir_value low = pk_convert(c, shuffle_word(c, call, bits, mask), u64);
        ir_value high = pk_convert(c, shuffle_word(c, call, pk_binary(c, ">>", bits, half), mask), u64);
        ir_assign(c, target, pk_bit_cast(c, pk_binary(c, "|", pk_binary(c, "<<", high, half), low), type));
    } else {
        ir_assign(c, target,
                  pk_bit_cast(c, shuffle_word(c, call, pk_bit_cast(c, target, ir_plain(PK_U32)), mask), type));
    }
}

ir_value pk_check_shuffle(pk_checker *c, const pk_node *call) {
    require_kernel(c, call);
    ir_value value = pk_check_expression(c, call->list);
    if (ir_is_void(value->type))
        pk_type_error(c, "this has no value");
    ir_value result = ir_declare(c, "shuffled", value->type, value);
    ir_value mask = pk_convert(c, pk_check_index(c, call->list->next), ir_plain(PK_I32));
    mask = pk_binary(c, "&", mask, ir_integer(c, mask->type, c->traits->subgroup_size - 1));
    shuffle(c, call, result, ir_snapshot(c, mask));
    c->program->uses_subgroups = true;
    return result;
}

ir_value pk_check_atomic_add(pk_checker *c, const pk_node *call) {
    ir_value target = pk_check_target(c, call->list), value = pk_check_expression(c, call->list->next);
    c->place = call->list->place;
    if (target->kind != IR_ELEMENT || target->array->space == IR_PRIVATE)
        pk_type_error(c, "atomic_add needs an element of a global or local array");
    const pk_dtype type = target->type.dtype;
    if (!type || pk_is_complex(type) || pk_dtype_size(type) < 4 || target->type.is_index)
        pk_type_error(c, "atomic_add takes i32, u32, i64, u64, f32 or f64, not %s", ir_type_name(target->type));
    if (pk_dtype_size(type) == 8 && !c->traits->has_atomics64)
        pk_fail_at(c->arena, PK_ERROR_UNSUPPORTED, c->place, "%s has no 64-bit atomics", c->traits->name);

    const ir_type moved = ir_plain(type == PK_I32 ? PK_U32 : type == PK_I64 ? PK_U64 : type);
    value = pk_convert(c, pk_decode(c, target->array, pk_convert(c, value, target->type)), moved);
    ir_expression *atomic = ir_make(c, IR_ATOMIC, moved, 2, (ir_value[]){target, value});
    atomic->text = pk_arena_print(c->arena, "pk_atomic_add_%s", ir_type_name(moved));
    atomic->varies = true;
    c->frame->function->has_effects = true;
    return pk_decode(c, target->array, pk_convert(c, ir_snapshot(c, atomic), target->type));
}

/* Element `e` of the chunk whose first element has these indices. */
static ir_value chunk_element(pk_checker *c, const ir_array *array, ir_value *indices, int length, int e) {
    if (array->space == IR_GLOBAL && array->spec->even_chunk % length == 0) {
        ir_expression *element = ir_make(c, IR_ELEMENT, array->type, array->rank, indices);
        element->array = array;
        element->integer = e;
        return element;
    }
    ir_value *last = &indices[array->rank - 1], first = *last;
    *last = pk_binary(c, "+", first, ir_integer(c, first->type, e));
    ir_value element = pk_element(c, array, indices);
    *last = first;
    return element;
}

/* How many elements one instruction can move. On a CPU, the vendor's vectoriser does better by itself. */
static int piece_length(const pk_checker *c, const ir_array *array, int length) {
    if (array->space != IR_GLOBAL || array->spec->is_counter || c->traits->is_cpu)
        return 1;
    return (int)pk_min(pk_min(length & -length, array->spec->aligned_chunk), 16 / ir_type_bytes(array->type));
}

static void move_pieces(pk_checker *c, ir_statement_kind kind, const ir_array *stored, const ir_array *array,
                        ir_value *indices) {
    const int length = (int)stored->extents[0], piece = piece_length(c, array, length);
    for (int e = 0; e < length; e += piece) {
        ir_statement *move = ir_add(c, kind, chunk_element(c, array, indices, length, e));
        move->variable = stored->storage;
        move->count = piece;
        move->at = e;
    }
    c->frame->function->has_effects |= kind == IR_STORE;
}

/* A private array for a chunk as it is in memory, before signs and types are converted. */
static const ir_array *staging_array(pk_checker *c, const ir_array *values, ir_type type) {
    ir_array *stored = PK_NEW(c->arena, ir_array);
    *stored = *values;
    stored->type = type;
    stored->storage = ir_new_variable(c, "stored", type);
    stored->storage->length = values->extents[0];
    ir_add(c, IR_DECLARE, NULL)->variable = stored->storage;
    return stored;
}

/* load_wide(values, A, i, k) and store_wide(values, A, i, k) move A[i, k * N] to A[i, k * N + N - 1]. */
ir_value pk_check_wide(pk_checker *c, const pk_node *call) {
    const bool is_store = call->builtin->variant;
    if (pk_node_count(call->list) < 3)
        pk_type_error(c, "%s takes a private array, an array, and an index for each of its axes", call->text);
    const ir_array *values = pk_check_array(c, call->list, !is_store)->array;
    if (values->space != IR_PRIVATE || values->rank != 1 || values->extents[0] > PK_MAX_CHUNK)
        pk_type_error(c, "this must be a private array with one axis, of at most %d elements", PK_MAX_CHUNK);
    const ir_array *array = pk_check_array(c, call->list->next, is_store)->array;
    const pk_node *index = call->list->next->next;
    if (pk_node_count(index) != array->rank)
        pk_type_error(c, "this array needs an index for each of its %d axes", array->rank);

    const int length = (int)values->extents[0];
    ir_value *indices = PK_NEW_ARRAY(c->arena, ir_value, array->rank);
    for (int axis = 0; index; index = index->next) {
        ir_value value = pk_check_index(c, index);
        indices[axis++] =
            ir_snapshot(c, index->next ? value : pk_binary(c, "*", value, ir_integer(c, value->type, length)));
    }
    c->place = call->place;
    const ir_array *stored = piece_length(c, array, length) > 1 ? staging_array(c, values, array->type) : NULL;
    if (stored && !is_store)
        move_pieces(c, IR_LOAD, stored, array, indices);
    for (int e = 0; e < length; e++) {
        ir_value at = ir_integer(c, pk_index_type(c), e), own = pk_element(c, values, &at);
        ir_value other = stored ? pk_element(c, stored, &at) : chunk_element(c, array, indices, length, e);
        if (is_store)
            ir_assign(c, other, pk_decode(c, array, pk_convert(c, own, array->type)));
        else
            pk_store(c, own, pk_decode(c, array, other));
    }
    if (stored && is_store)
        move_pieces(c, IR_STORE, stored, array, indices);
    return nothing(c);
}
