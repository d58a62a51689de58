#include "core/lang/item_loops.h"

/* `loop` is NULL for a use by the group as a whole. */
static void note_variable(ir_function *function, ir_variable *variable, const ir_statement *loop) {
    if (!variable || variable->is_spread)
        return;
    if (loop && (!variable->only_loop || variable->only_loop == loop)) {
        variable->only_loop = loop;
        return;
    }
    variable->is_spread = true;
    variable->next = function->spread;
    function->spread = variable;
}

static void note_value(ir_function *function, ir_value value, const ir_statement *loop) {
    if (!value)
        return;
    note_variable(function, value->variable, loop);
    if (value->kind == IR_ELEMENT && value->array->space == IR_PRIVATE)
        note_variable(function, value->array->storage, loop);
    for (int i = 0; i < value->count; i++)
        note_value(function, value->operands[i], loop);
}

static void note_statements(ir_function *function, const ir_statement *list, const ir_statement *loop) {
    for (const ir_statement *s = list; s; s = s->next) {
        note_variable(function, s->variable, loop);
        note_value(function, s->target, loop);
        note_value(function, s->value, loop);
        note_statements(function, s->before, loop);
        note_statements(function, s->body, loop);
        note_statements(function, s->other, loop);
    }
}

/* Moves the statements up to the next with a barrier into a loop, which takes their place in the list. */
static void gather(pk_checker *c, ir_function *function, ir_statement **list) {
    ir_statement *loop = PK_NEW(c->arena, ir_statement), **end = list;
    while (*end && !pk_has_barrier(c, *end))
        end = &(*end)->next;
    *loop = (ir_statement){.kind = IR_EACH_ITEM, .body = *list, .next = *end};
    *end = NULL;
    *list = loop;
    note_statements(function, loop->body, loop);
}

static void add_loops(pk_checker *c, ir_function *function, ir_statement **list) {
    while (*list) {
        ir_statement *s = *list;
        if (!pk_has_barrier(c, s)) {
            gather(c, function, list);
        } else if (s->kind == IR_LOOP) {
            add_loops(c, function, &s->body);
        } else if (s->kind == IR_EVALUATE && s->value->kind != IR_CALL) {
            *list = s->next; /* the end of one loop and the start of the next is all the barrier there is */
            continue;
        } else {
            note_value(function, s->value, NULL);
        }
        list = &(*list)->next;
    }
}

void pk_add_item_loops(pk_checker *c, ir_function *function) {
    function->is_spread = true;
    for (ir_variable *p = function->parameters; p; p = p->next)
        p->is_spread = true;
    add_loops(c, function, &function->body);
}
