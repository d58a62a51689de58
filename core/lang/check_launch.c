/* Built-in functions about the launch, and the sizes of arrays. */
#include <inttypes.h>

#include "core/base/integer.h"
#include "core/lang/builtin.h"

/* A formula runs once for each element, in a launch whose shape is not its business. */
void pk_require_kernel(pk_checker *c, const pk_node *call) {
    if (!c->kernel)
        pk_type_error(c, "%s is for kernels; here, position(axis) gives the element's index", call->text);
}

static ir_value hardware(pk_checker *c, const char *name, int axis, ir_variation varies) {
    ir_expression *made =
        pk_ir_make(c, IR_INTRINSIC, ir_plain(PK_U32), 1, (ir_value[]){pk_ir_integer(c, ir_plain(PK_I32), axis)});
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
    case PK_GLOBAL_SIZE: return pk_ir_word_value(c, (pk_slot){.kind = PK_SLOT_RANGE, .part = dimension}, index);
    case PK_GROUP_COUNT: return pk_ir_word_value(c, (pk_slot){.kind = PK_SLOT_GROUP_COUNT, .part = dimension}, index);
    case PK_LOCAL_ID:
        if (fixed == 1 && c->kernel->group)
            return pk_ir_integer(c, index, 0);
        return hardware(c, "PK_LOCAL_ID", axis, IR_VARIES | (axis == 0 ? IR_FOLLOWS_FASTEST_ID : 0));
    case PK_GROUP_SIZE: return fixed ? pk_ir_integer(c, index, fixed) : hardware(c, "PK_GROUP_SIZE", axis, 0);
    case PK_GROUP_ID:
        if (!c->program->request->may_be_pieces)
            return hardware(c, "PK_GROUP_ID", axis, 0);
        return pk_binary(c, "+", pk_ir_word_value(c, (pk_slot){.kind = PK_SLOT_FIRST_GROUP, .part = axis}, index),
                         hardware(c, "PK_GROUP_ID", axis, 0));
    default: {
        ir_value first =
            pk_binary(c, "*", query_launch(c, PK_GROUP_ID, dimension), query_launch(c, PK_GROUP_SIZE, dimension));
        return pk_binary(c, "+", first, query_launch(c, PK_LOCAL_ID, dimension));
    }
    }
}

/* The last group may reach beyond the range. */
static int64_t largest_answer(const pk_checker *c, pk_launch_query query, int dimension) {
    const int64_t fixed = c->program->group[dimension], group = fixed ? fixed : c->traits->max_group_size;
    if (query == PK_LOCAL_ID || query == PK_GROUP_SIZE)
        return group;
    if (c->program->request->has_wide_index)
        return INT64_MAX;
    if (query == PK_GROUP_ID || query == PK_GROUP_COUNT)
        return pk_divide_up(PK_NARROW_COUNT, pk_max(fixed, 1));
    return PK_NARROW_COUNT + (query == PK_GLOBAL_ID ? group : 0);
}

static ir_value as_written_index(pk_checker *c, ir_value value, int64_t largest) {
    return pk_ir_bounded(c, pk_convert(c, value, pk_written_index(c)), 0, largest);
}

ir_value pk_check_launch_query(pk_checker *c, const pk_node *call) {
    pk_require_kernel(c, call);
    const int64_t dimension = pk_check_constant(c, call->list, "a dimension");
    const int rank = c->program->request->range_rank;
    if (dimension < 0 || dimension > 2)
        pk_type_error(c, "there is no dimension %" PRId64 ": a range can have the dimensions 0, 1 and 2", dimension);
    if (dimension >= rank) {
        c->program->outcome = PK_WANTS_DIMENSION;
        pk_type_error(c, "there is no dimension %" PRId64 ": the kernel's range has only %d", dimension, rank);
    }
    c->has_asked_group_size |= call->builtin->variant == PK_GROUP_SIZE;
    const pk_launch_query query = (pk_launch_query)call->builtin->variant;
    return as_written_index(c, query_launch(c, query, (int)dimension), largest_answer(c, query, (int)dimension));
}

void pk_require_group(pk_checker *c) {
    if (c->program->group[0])
        return;
    c->program->outcome = PK_WANTS_GROUP;
    pk_give_up(c->arena, PK_OK);
}

/* An item's row-major number in its group, or the count of them. */
static ir_value flatten_group(pk_checker *c, bool counts) {
    const ir_type i32 = ir_plain(PK_I32);
    ir_value flat = pk_ir_integer(c, i32, counts);
    for (int dimension = 0; dimension < c->program->request->range_rank; dimension++) {
        flat = pk_binary(c, "*", flat, query_launch(c, PK_GROUP_SIZE, dimension));
        if (!counts)
            flat = pk_binary(c, "+", flat, query_launch(c, PK_LOCAL_ID, dimension));
    }
    return pk_ir_bounded(c, pk_convert(c, flat, i32), 0, c->traits->max_group_size);
}

ir_value pk_check_team_query(pk_checker *c, const pk_node *call) {
    pk_require_kernel(c, call);
    const ir_type i32 = ir_plain(PK_I32);
    ir_value size = pk_ir_integer(c, i32, c->traits->subgroup_size), last = pk_ir_integer(c, i32, size->integer - 1);
    ir_value shift = pk_ir_integer(c, i32, __builtin_ctz((unsigned)c->traits->subgroup_size));
    switch (call->builtin->variant) {
    case PK_ITEM_NUMBER: return flatten_group(c, false);
    case PK_ITEM_COUNT: pk_require_group(c); return flatten_group(c, true);
    case PK_SUBGROUP_SIZE: return size;
    case PK_SUBGROUP_LANE: return pk_binary(c, "&", flatten_group(c, false), last);
    case PK_SUBGROUP_COUNT:
        c->has_asked_group_size = true;
        return pk_binary(c, ">>", pk_binary(c, "+", flatten_group(c, true), last), shift);
    default: {
        ir_expression *id =
            pk_ir_make(c, IR_INTRINSIC, i32, 1, (ir_value[]){pk_binary(c, ">>", flatten_group(c, false), shift)});
        id->text = "";
        id->pools_first = true;
        id->varies = IR_VARIES_BY_SUBGROUP;
        return id;
    }
    }
}

ir_value pk_check_in_range(pk_checker *c, const pk_node *call) {
    pk_require_kernel(c, call);
    return pk_in_range(c);
}

ir_value pk_in_range(pk_checker *c) {
    ir_value all = pk_ir_integer(c, ir_plain(PK_BOOL), true);
    for (int dimension = 0; dimension < c->program->request->range_rank; dimension++) {
        ir_value inside =
            pk_binary(c, "<", query_launch(c, PK_GLOBAL_ID, dimension), query_launch(c, PK_GLOBAL_SIZE, dimension));
        all = dimension ? pk_truth(c, pk_binary(c, "&", all, inside)) : inside;
    }
    return all;
}

/* An array, or the shape of a vector or of a struct's array. */
static const ir_array *measured(pk_checker *c, const pk_node *node) {
    const bool is_array = node->kind == NODE_NAME && node->declaration->rank;
    const ir_record *record = is_array ? NULL : pk_check_expression(c, node)->type.record;
    ir_array *shape = PK_NEW(c->arena, ir_array);
    if (record && record->rank)
        *shape = (ir_array){.name = record->name, .rank = record->rank, .extents = record->extents};
    else
        *shape = *pk_check_array(c, node, false)->array;
    shape->name = node->text && node->kind == NODE_NAME ? node->text : shape->name;
    return shape;
}

ir_value pk_check_size(pk_checker *c, const pk_node *call) {
    const ir_array *array = measured(c, call->list);
    const int64_t axis = pk_check_constant(c, call->list->next, "an axis");
    if (axis < 0 || axis >= array->rank)
        pk_type_error(c, "there is no axis %" PRId64 ": '%s' has %d", axis, array->name, array->rank);
    if (array->extents)
        return pk_ir_integer(c, pk_written_index(c), array->extents[axis]);
    ir_value size = NULL;
    for (int part = pk_ir_first_part(array, (int)axis); part < pk_ir_first_part(array, (int)axis + 1); part++) {
        ir_value word = pk_ir_word_value(c, (pk_slot){.kind = PK_SLOT_SIZE, .part = part, .argument = array->argument},
                                         pk_index_type(c));
        size = size ? pk_binary(c, "*", size, word) : word;
    }
    return as_written_index(c, size, c->program->request->has_wide_index ? INT64_MAX : PK_NARROW_COUNT);
}

ir_value pk_check_presence(pk_checker *c, const pk_node *call) {
    if (!call->list)
        pk_type_error(c, "is_present takes an array, and an index for each of its axes");
    const ir_array *array = pk_check_array(c, call->list, false)->array;
    if (pk_node_count(call->list->next) != array->rank)
        pk_type_error(c, "this array needs an index for each of its %d axes", array->rank);
    ir_value *indices = PK_NEW_ARRAY(c->arena, ir_value, array->rank), *next = indices;
    for (const pk_node *index = call->list->next; index; index = index->next) {
        ir_value value = pk_check_index(c, index);
        *next++ = pk_ir_has_holes(array) ? pk_ir_snapshot(c, value) : value;
    }
    if (!pk_ir_has_holes(array))
        return pk_ir_integer(c, ir_plain(PK_BOOL), 1);
    ir_expression *made = pk_ir_make(c, IR_INTRINSIC, ir_plain(PK_BOOL), array->rank, indices);
    made->text = pk_arena_print(c->arena, PK_PRESENCE_MACRO, array->argument);
    return made;
}
