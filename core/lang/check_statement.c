/* Statements. What cannot be reached, or is ruled out by a constant, is not checked. */
#include <inttypes.h>

#include "core/lang/checker.h"

enum { MAX_UNROLL = 1024 };

/* Returns whether the end of the block can be reached. */
static bool check_into(pk_checker *c, ir_statement **list, const pk_node *block) {
    ir_statement **outer = pk_ir_begin(c, list);
    c->frame->is_reachable = true;
    pk_check_statements(c, block);
    pk_ir_end(c, outer);
    return c->frame->is_reachable;
}

static ir_value check_condition(pk_checker *c, const pk_node *node) {
    pk_check_is_no_assignment(c, node);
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
    ir_statement *test = pk_ir_add(c, IR_IF, condition);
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
    ir_statement *loop = pk_ir_add(c, IR_LOOP, pk_ir_integer(c, ir_plain(PK_BOOL), true));
    loop->count = unrolling;

    /* A do-while tests where a for loop steps. */
    ir_statement **outer = pk_ir_begin(c, node->is_postfix ? &loop->other : &loop->before);
    ir_value condition = node->a ? check_condition(c, node->a) : loop->value;
    if (node->is_postfix) {
        pk_ir_begin(c, &pk_ir_add(c, IR_IF, condition)->other);
        pk_ir_add(c, IR_BREAK, NULL);
    } else {
        loop->value = condition;
    }
    pk_ir_end(c, outer);

    ir_value outer_continues = frame->continues;
    frame->continues = NULL;
    frame->has_break = frame->has_continue = false;
    const bool body_ends = check_into(c, &loop->body, node->c) || frame->has_continue;
    check_into(c, &loop->other, node->b);
    const bool test_can_fail = condition->kind != IR_CONSTANT || !condition->integer;
    frame->is_reachable = frame->has_break || (test_can_fail && (body_ends || !node->is_postfix));
    frame->has_break = outer_break;
    frame->has_continue = outer_continue;
    frame->continues = outer_continues;
}

static void check_return(pk_checker *c, const pk_node *node) {
    pk_frame *frame = c->frame;
    const bool has_braces = node->a && node->a->kind == NODE_BRACES && !ir_is_void(frame->function->result);
    ir_value value = has_braces ? pk_check_as(c, node->a, frame->function->result)
                     : node->a  ? pk_check_expression(c, node->a)
                                : NULL;
    c->place = node->a ? node->a->place : node->place;
    if (value && ir_is_void(value->type))
        pk_type_error(c, "this has no value");
    const bool is_auto = frame->declaration->type && frame->declaration->type->kind == NODE_AUTO;
    if (value && frame->declaration->is_formula && !value->is_weak) /* as in a sum of 1 / k */
        pk_check_has_fraction(c, value, ir_plain(PK_F64));
    if (value && !frame->has_result_type)
        frame->function->result = pk_settled_type(value);
    frame->has_result_type = true;
    const ir_type result = frame->function->result;
    if (!value != ir_is_void(result) || (!value && is_auto))
        pk_type_error(c, "'%s' %s", frame->declaration->name, value ? "returns no value" : "must return a value");
    if (value && is_auto && !ir_same_type(pk_settled_type(value), result))
        pk_type_error(c, "this returns %s, but an earlier return made the result %s; name the result's type",
                      pk_ir_type_name(value->type), pk_ir_type_name(result));
    pk_ir_add(c, IR_RETURN, value ? pk_convert(c, value, result) : NULL);
    frame->is_reachable = false;
}

static void add_jump(pk_checker *c, bool is_break) {
    pk_frame *frame = c->frame;
    if (!is_break && frame->continues)
        pk_ir_assign(c, frame->continues, pk_ir_integer(c, frame->continues->type, true));
    pk_ir_add(c, is_break || frame->continues ? IR_BREAK : IR_CONTINUE, NULL);
    frame->has_break |= is_break;
    frame->has_continue |= !is_break;
    frame->is_reachable = false;
}

/* Sets `entry` to the number of the label that matches. Returns whether there is a default. */
static bool check_labels(pk_checker *c, const pk_node *labels, ir_value value, ir_value entry) {
    int number = 0, fallback = pk_node_count(labels);
    const int count = fallback;
    ir_statement *otherwise = pk_ir_add(c, IR_ASSIGN, NULL);
    for (const pk_node *label = labels; label; label = label->next, number++) {
        ir_value wanted =
            label->a ? pk_ir_integer(c, ir_plain(PK_I64), pk_check_constant(c, label->a, "a case")) : NULL;
        if (wanted)
            wanted = pk_convert(c, wanted, value->type);
        const int64_t key[] = {-entry->variable->id, wanted != NULL, wanted ? wanted->integer : 0};
        if (pk_table_find(&c->instances, key, sizeof key))
            pk_error_at(c->arena, label->place, "the switch has this label twice");
        if (!pk_table_put(&c->instances, key, sizeof key, entry->variable))
            pk_give_up(c->arena, pk_out_of_memory());
        if (!wanted) {
            fallback = number;
            continue;
        }
        ir_statement **outer = pk_ir_begin(c, &pk_ir_add(c, IR_IF, pk_binary(c, "==", value, wanted))->body);
        pk_ir_assign(c, entry, pk_ir_integer(c, entry->type, number));
        pk_ir_end(c, outer);
    }
    otherwise->target = entry;
    otherwise->value = pk_ir_integer(c, entry->type, fallback);
    return fallback < count;
}

/* Becomes a loop of one turn, which `break` leaves, around one test for each label: is it at or after the entry? */
static void check_switch(pk_checker *c, const pk_node *node) {
    pk_frame *frame = c->frame;
    ir_value value = pk_check_expression(c, node->a), outer_continues = frame->continues;
    if (!pk_is_integer(value->type.dtype))
        pk_error_at(c->arena, node->a->place, "a switch needs an integer, but this is %s",
                    pk_ir_type_name(value->type));
    value = pk_ir_snapshot(c, pk_promote(c, pk_convert(c, value, pk_settled_type(value))));
    ir_value continues = pk_ir_declare(c, "continues", ir_plain(PK_BOOL), NULL);
    ir_value entry = pk_ir_declare(c, "entry", ir_plain(PK_I32), NULL);
    const bool has_default = check_labels(c, node->list, value, entry);

    const bool outer_break = frame->has_break, outer_continue = frame->has_continue;
    frame->has_break = frame->has_continue = false;
    frame->continues = continues;
    ir_statement **outer = pk_ir_begin(c, &pk_ir_add(c, IR_LOOP, pk_ir_integer(c, continues->type, true))->body);
    bool falls_out = true;
    int number = 0;
    for (const pk_node *label = node->list; label; label = label->next) {
        ir_statement *test = pk_ir_add(c, IR_IF, pk_binary(c, "<=", entry, pk_ir_integer(c, entry->type, number++)));
        falls_out = check_into(c, &test->body, label->list);
    }
    pk_ir_add(c, IR_BREAK, NULL);
    pk_ir_end(c, outer);

    const bool is_left = falls_out || frame->has_break || !has_default;
    frame->continues = outer_continues;
    if (frame->has_continue) {
        outer = pk_ir_begin(c, &pk_ir_add(c, IR_IF, continues)->body);
        add_jump(c, false);
        pk_ir_end(c, outer);
    }
    frame->has_break = outer_break;
    frame->has_continue |= outer_continue;
    frame->is_reachable = is_left;
}

void pk_check_statements(pk_checker *c, const pk_node *list) {
    pk_descend(c);
    for (const pk_node *node = list; node && c->frame->is_reachable; node = node->next) {
        c->place = node->place;
        switch (node->kind) {
        case NODE_BLOCK: pk_check_statements(c, node->list); break;
        case NODE_SWITCH: check_switch(c, node); break;
        case NODE_DECLARE: pk_check_declaration(c, node->declaration); break;
        case NODE_IF: check_if(c, node); break;
        case NODE_LOOP: check_loop(c, node); break;
        case NODE_RETURN: check_return(c, node); break;
        case NODE_EVALUATE: pk_check_effect(c, node->a); break;
        default: add_jump(c, node->kind == NODE_BREAK); break;
        }
    }
    pk_ascend(c);
}
