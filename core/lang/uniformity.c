/* Finds barriers and other group operations that only some items of a group can reach.
 *
 * Each variable gathers what it may depend on, through its assignments and the conditions around them, until
 * nothing changes. A helper is summarised in terms of its parameters, and judged at each call. */
#include "core/lang/ir.h"

typedef struct analysis {
    pk_arena *arena;
    ir_function *function;
    ir_variation returns; /* what decides which items have returned so far */
    ir_variation skips;   /* the same for `continue`, in this turn of the innermost loop */
    ir_statement *loop;
    bool changed;
} analysis;

/* Parameters beyond the 63rd share its bit. */
static ir_variation parameter_bit(int position) {
    return (ir_variation)1 << (position < 62 ? position : 62);
}

static void widen(analysis *a, ir_variation *variation, ir_variation more) {
    a->changed |= (*variation | more) != *variation;
    *variation |= more;
}

static void require_uniform(analysis *a, ir_value where, const char *operation, ir_variation control) {
    if (control & IR_VARIES) {
        if (where->kind == IR_CALL)
            pk_error_at(a->arena, where->place, "only some items of a group would reach the %s in '%s'", operation,
                        where->function->name);
        pk_error_at(a->arena, where->place, "only some items of a group reach this %s; all of them must", operation);
    }
    a->function->group_operation = operation;
    a->function->must_be_uniform |= control;
}

static ir_variation visit_value(analysis *a, ir_value value, ir_variation control);

static ir_variation substitute(ir_variation summary, const ir_variation *arguments) {
    ir_variation result = summary & IR_VARIES;
    for (int i = 0; i < 63; i++)
        if (summary >> i & 1)
            result |= arguments[i];
    return result;
}

static ir_variation visit_call(analysis *a, ir_value call, ir_variation control) {
    const ir_function *callee = call->function;
    ir_variation arguments[63] = {0};
    for (int i = 0; i < call->count; i++)
        arguments[i < 62 ? i : 62] |= visit_value(a, call->operands[i], control);
    if (callee->group_operation)
        require_uniform(a, call, callee->group_operation, control | substitute(callee->must_be_uniform, arguments));
    int i = 0;
    for (const ir_variable *p = callee->parameters; p; p = p->next, i++)
        if (p->is_pointer && callee->has_effects)
            widen(a, &call->operands[i]->variable->variation, control | substitute(p->variation, arguments));
    return substitute(callee->result_variation, arguments);
}

static ir_variation visit_value(analysis *a, ir_value value, ir_variation control) {
    if (!value)
        return 0;
    if (value->kind == IR_CALL)
        return visit_call(a, value, control);
    if (value->group_operation)
        require_uniform(a, value, value->group_operation, control);
    ir_variation variation = value->varies ? IR_VARIES : 0;
    if (value->kind == IR_VARIABLE)
        variation |= value->variable->variation;
    if (value->kind == IR_ELEMENT && value->array->space == IR_PRIVATE)
        variation |= value->array->storage->variation;
    for (int i = 0; i < value->count; i++)
        variation |= visit_value(a, value->operands[i], control);
    return variation;
}

/* Memory that the group shares needs no record: one place in it has one value for all items. */
static void visit_assignment(analysis *a, ir_value target, ir_variation variation) {
    while (target->kind == IR_MEMBER)
        target = target->operands[0];
    if (target->kind == IR_VARIABLE)
        widen(a, &target->variable->variation, variation);
    else if (target->array->space == IR_PRIVATE)
        widen(a, &target->array->storage->variation, variation | visit_value(a, target, 0));
}

static void visit_statements(analysis *a, ir_statement *list, ir_variation outer);

static void visit_loop(analysis *a, ir_statement *loop, ir_variation control) {
    ir_statement *outer_loop = a->loop;
    const ir_variation outer_skips = a->skips, earlier_returns = a->returns;
    a->loop = loop;
    a->skips = 0;
    visit_statements(a, loop->before, control);
    widen(a, &loop->exits, visit_value(a, loop->value, control | loop->exits));
    visit_statements(a, loop->body, control);
    a->skips = 0;
    visit_statements(a, loop->other, control);
    widen(a, &loop->exits, a->returns & ~earlier_returns);
    a->loop = outer_loop;
    a->skips = outer_skips;
}

static void visit_statements(analysis *a, ir_statement *list, ir_variation outer) {
    for (ir_statement *s = list; s; s = s->next) {
        const ir_variation control = outer | a->returns | a->skips | (a->loop ? a->loop->exits : 0);
        if (s->kind == IR_LOOP) {
            visit_loop(a, s, control);
            continue;
        }
        const ir_variation variation = control | visit_value(a, s->value, control);
        switch (s->kind) {
        case IR_DECLARE:
        case IR_LOAD: widen(a, &s->variable->variation, variation); break;
        case IR_ASSIGN: visit_assignment(a, s->target, variation); break;
        case IR_IF:
            visit_statements(a, s->body, variation);
            visit_statements(a, s->other, variation);
            break;
        case IR_BREAK: widen(a, a->loop ? &a->loop->exits : &a->returns, control); break;
        case IR_CONTINUE: a->skips |= control; break;
        case IR_RETURN:
            a->returns |= control;
            a->function->result_variation |= variation;
            break;
        default: break;
        }
    }
}

void pk_check_uniformity(pk_arena *arena, ir_function *function) {
    int position = 0;
    for (ir_variable *p = function->parameters; p; p = p->next)
        p->variation = parameter_bit(position++);
    for (analysis a = {.changed = true}; a.changed;) {
        a = (analysis){.arena = arena, .function = function};
        visit_statements(&a, function->body, 0);
    }
}
