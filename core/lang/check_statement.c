/* Statements and declarations. What cannot be reached, or is ruled out by a constant, is not checked. */
#include <inttypes.h>

#include "core/lang/checker.h"

enum { MAX_PRIVATE_BYTES = 64 << 10, MAX_UNROLL = 1024 };

/* `= {a, b}` sets the first members, and leaves the rest zero. */
static void initialise(pk_checker *c, ir_value target, const pk_node *initial) {
    if (initial->kind != NODE_BRACES) {
        ir_value value = pk_check_expression(c, initial);
        c->place = initial->place;
        pk_store(c, target, value);
        return;
    }
    const ir_record *record = target->type.record;
    if (!record || pk_node_count(initial->list) > record->member_count)
        pk_error_at(c->arena, initial->place, "these braces do not match %s", ir_type_name(target->type));
    int i = 0;
    for (const pk_node *item = initial->list; item; item = item->next, i++)
        initialise(c, ir_member_of(c, target, pk_arena_print(c->arena, "m%d", i), record->members[i].type), item);
}

static void initialise_array(pk_checker *c, const ir_array *array, const pk_node *initial, ir_value *indices,
                             int axis) {
    if (axis == array->rank) {
        initialise(c, pk_element(c, array, indices), initial);
        return;
    }
    if (initial->kind != NODE_BRACES || pk_node_count(initial->list) > array->extents[axis])
        pk_error_at(c->arena, initial->place, "expected at most %" PRId64 " values in braces", array->extents[axis]);
    int i = 0;
    for (const pk_node *item = initial->list; item; item = item->next) {
        indices[axis] = ir_integer(c, pk_index_type(c), i++);
        initialise_array(c, array, item, indices, axis + 1);
    }
}

static void reserve_memory(pk_checker *c, const pk_declaration *declaration, int64_t bytes) {
    int64_t *total = declaration->is_local ? &c->local_bytes : &c->frame->function->private_bytes;
    const int64_t limit = declaration->is_local ? c->traits->local_memory : MAX_PRIVATE_BYTES;
    *total += bytes;
    if (*total > limit)
        pk_fail_at(c->arena, PK_ERROR_LIMIT, declaration->place,
                   "with '%s', %s arrays need %" PRId64 " bytes, but the limit is %" PRId64, declaration->name,
                   declaration->is_local ? "local" : "private", *total, limit);
}

static ir_array *declare_array(pk_checker *c, const pk_declaration *declaration) {
    const ir_type type = pk_check_type(c, declaration->type);
    int64_t *extents = PK_NEW_ARRAY(c->arena, int64_t, declaration->rank), length = 1;
    int axis = 0;
    for (const pk_node *extent = declaration->extents; extent; extent = extent->next, axis++) {
        extents[axis] = pk_check_constant(c, extent, "an array's extent");
        if (extents[axis] < 1)
            pk_type_error(c, "an array's extent must be positive, but this is %" PRId64, extents[axis]);
        if (__builtin_mul_overflow(length, extents[axis], &length) || length > INT32_MAX)
            pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place,
                       "'%s' is larger than any device's local or private "
                       "memory",
                       declaration->name);
    }
    reserve_memory(c, declaration, length * ir_type_bytes(type));

    ir_array *array = PK_NEW(c->arena, ir_array);
    *array = (ir_array){.name = declaration->name,
                        .space = declaration->is_local ? IR_LOCAL : IR_PRIVATE,
                        .type = type,
                        .rank = declaration->rank,
                        .extents = extents,
                        .storage = ir_new_variable(c, declaration->name, type)};
    array->storage->length = length;
    if (declaration->is_local) {
        array->next = c->program->arrays;
        c->program->arrays = array;
    } else {
        ir_add(c, IR_DECLARE, NULL)->variable = array->storage;
    }
    if (declaration->initial)
        initialise_array(c, array, declaration->initial, PK_NEW_ARRAY(c->arena, ir_value, array->rank), 0);
    return array;
}

static ir_value declare_variable(pk_checker *c, const pk_declaration *declaration) {
    const pk_node *initial = declaration->initial;
    if (!initial || initial->kind == NODE_BRACES) {
        ir_value variable = ir_declare(c, declaration->name, pk_check_type(c, declaration->type), NULL);
        if (initial)
            initialise(c, variable, initial);
        return variable;
    }
    ir_value value = pk_check_expression(c, initial);
    const ir_type type =
        declaration->type->kind == NODE_AUTO ? pk_settled_type(value) : pk_check_type(c, declaration->type);
    c->place = initial->place;
    if (ir_is_void(type))
        pk_type_error(c, "this has no value");
    value = pk_convert(c, value, type);
    return declaration->is_const && value->kind == IR_CONSTANT ? value : ir_declare(c, declaration->name, type, value);
}

static void check_declaration(pk_checker *c, const pk_declaration *declaration) {
    pk_binding binding = {.is_bound = true, .is_read_only = declaration->is_const};
    if (declaration->kind == DECLARED_TYPEDEF)
        binding.type = pk_check_type(c, declaration->type);
    else if (declaration->rank)
        binding.array = declare_array(c, declaration);
    else
        binding.value = declare_variable(c, declaration);
    c->frame->bindings[declaration->slot] = binding;
}

/* Returns whether the end of the block can be reached. */
static bool check_into(pk_checker *c, ir_statement **list, const pk_node *block) {
    ir_statement **outer = ir_begin(c, list);
    c->frame->is_reachable = true;
    pk_check_statements(c, block);
    ir_end(c, outer);
    return c->frame->is_reachable;
}

static ir_value check_condition(pk_checker *c, const pk_node *node) {
    ir_value value = pk_check_expression(c, node);
    c->place = node->place;
    return pk_truth(c, value);
}

static void check_if(pk_checker *c, const pk_node *node) {
    ir_value condition = check_condition(c, node->a);
    if (condition->kind == IR_CONSTANT) {
        pk_check_statements(c, condition->integer ? node->b : node->c);
        return;
    }
    ir_statement *test = ir_add(c, IR_IF, condition);
    const bool body_ends = check_into(c, &test->body, node->b);
    c->frame->is_reachable = check_into(c, &test->other, node->c) || body_ends;
}

static int check_unrolling(pk_checker *c, const pk_node *node) {
    if (!node->d)
        return node->is_unrolled ? IR_UNROLL_FULLY : 0;
    const int64_t count = pk_check_constant(c, node->d, "the count to unroll");
    if (count < 1 || count > MAX_UNROLL)
        pk_type_error(c, "the count to unroll must be from 1 to %d", MAX_UNROLL);
    return (int)count;
}

static void check_loop(pk_checker *c, const pk_node *node) {
    pk_frame *frame = c->frame;
    const bool outer_break = frame->has_break, outer_continue = frame->has_continue;
    const int unrolling = check_unrolling(c, node);
    pk_check_statements(c, node->list);
    ir_statement *loop = ir_add(c, IR_LOOP, ir_integer(c, ir_plain(PK_BOOL), true));
    loop->count = unrolling;

    /* A do-while tests where a for loop steps. */
    ir_statement **outer = ir_begin(c, node->is_postfix ? &loop->other : &loop->before);
    ir_value condition = node->a ? check_condition(c, node->a) : loop->value;
    if (node->is_postfix) {
        ir_begin(c, &ir_add(c, IR_IF, condition)->other);
        ir_add(c, IR_BREAK, NULL);
    } else {
        loop->value = condition;
    }
    ir_end(c, outer);

    frame->has_break = frame->has_continue = false;
    const bool body_ends = check_into(c, &loop->body, node->c) || frame->has_continue;
    check_into(c, &loop->other, node->b);
    const bool test_can_fail = condition->kind != IR_CONSTANT || !condition->integer;
    frame->is_reachable = frame->has_break || (test_can_fail && (body_ends || !node->is_postfix));
    frame->has_break = outer_break;
    frame->has_continue = outer_continue;
}

static void check_return(pk_checker *c, const pk_node *node) {
    pk_frame *frame = c->frame;
    ir_value value = node->a ? pk_check_expression(c, node->a) : NULL;
    c->place = node->a ? node->a->place : node->place;
    if (value && ir_is_void(value->type))
        pk_type_error(c, "this has no value");
    const bool is_auto = frame->declaration->type && frame->declaration->type->kind == NODE_AUTO;
    if (value && !frame->has_result_type)
        frame->function->result = pk_settled_type(value);
    frame->has_result_type = true;
    const ir_type result = frame->function->result;
    if (!value != ir_is_void(result) || (!value && is_auto))
        pk_type_error(c, "'%s' %s", frame->declaration->name, value ? "returns no value" : "must return a value");
    if (value && is_auto && !ir_same_type(pk_settled_type(value), result))
        pk_type_error(c, "this returns %s, but an earlier return made the result %s; name the result's type",
                      ir_type_name(value->type), ir_type_name(result));
    ir_add(c, IR_RETURN, value ? pk_convert(c, value, result) : NULL);
    frame->is_reachable = false;
}

static void check_jump(pk_checker *c, const pk_node *node) {
    ir_add(c, node->kind == NODE_BREAK ? IR_BREAK : IR_CONTINUE, NULL);
    c->frame->has_break |= node->kind == NODE_BREAK;
    c->frame->has_continue |= node->kind == NODE_CONTINUE;
    c->frame->is_reachable = false;
}

void pk_check_statements(pk_checker *c, const pk_node *list) {
    pk_descend(c);
    for (const pk_node *node = list; node && c->frame->is_reachable; node = node->next) {
        c->place = node->place;
        switch (node->kind) {
        case NODE_BLOCK: pk_check_statements(c, node->list); break;
        case NODE_DECLARE: check_declaration(c, node->declaration); break;
        case NODE_IF: check_if(c, node); break;
        case NODE_LOOP: check_loop(c, node); break;
        case NODE_RETURN: check_return(c, node); break;
        case NODE_EVALUATE: pk_check_expression(c, node->a); break; /* its effects are statements by now */
        default: check_jump(c, node); break;
        }
    }
    pk_ascend(c);
}
