/* Finds barriers and other group operations that only some items of a group can reach.
 *
 * Each variable gathers what it may depend on, through its assignments and the conditions around them, until
 * nothing changes. The same tells which arrays neighbouring items reach with gaps, for the profiler. A helper is
 * summarised in terms of its parameters, and judged at each call. */
#include "core/lang/ir.h"

enum { USUAL_PASSES = 8 };

typedef struct analysis {
    pk_arena *arena;
    ir_function *function;
    ir_variation returns; /* what decides which items have returned so far */
    ir_variation skips;   /* the same for `continue`, in this turn of the innermost loop */
    ir_statement *loop, *last_assignment;
    pk_place culprit; /* the latest condition that differs between items, and still has a hold on them */
    bool changed, is_settled;
} analysis;

/* The last bit stands for all further parameters too. */
static int parameter_bit(int position) {
    return position < IR_PARAMETER_BITS ? position : IR_PARAMETER_BITS - 1;
}

static void widen(analysis *a, ir_variation *variation, ir_variation more) {
    a->changed |= (*variation | more) != *variation;
    *variation |= more;
}

static bool differs(ir_variation variation, ir_team team) {
    return variation & (team == IR_GROUP ? IR_VARIES | IR_VARIES_BY_SUBGROUP : IR_VARIES);
}

static void require_uniform(analysis *a, ir_value where, ir_team team, ir_variation control) {
    const char *operation = where->label ? where->label : where->function->group_operations[team];
    if (differs(control, team)) {
        const char *cause = a->culprit.source && !pk_is_library_place(a->culprit)
                                ? pk_arena_print(a->arena, ", but the condition at %s may differ between items",
                                                 pk_place_show(a->culprit).where)
                                : "";
        if (!where->label)
            pk_error_at(a->arena, where->place, "only some items of a group would reach the %s in '%s'; all must%s",
                        operation, where->function->name, cause[0] ? cause : ", but an argument differs between items");
        pk_error_at(a->arena, where->place, "only some items of a group reach this %s; all%s must%s", operation,
                    team == IR_GROUP ? "" : " of a sub-group", cause);
    }
    a->function->group_operations[team] = operation;
    a->function->must_be_uniform[team] |= control;
}

static ir_variation visit_value(analysis *a, ir_value value, ir_variation control);

static ir_variation substitute(ir_variation summary, const ir_variation *arguments) {
    ir_variation result = summary >> IR_PARAMETER_BITS << IR_PARAMETER_BITS;
    for (int i = 0; i < IR_PARAMETER_BITS; i++)
        if (summary >> i & 1)
            result |= arguments[i];
    return result;
}

static ir_variation visit_call(analysis *a, ir_value call, ir_variation control) {
    const ir_function *callee = call->function;
    ir_variation arguments[IR_PARAMETER_BITS] = {0};
    for (int i = 0; i < call->count; i++)
        arguments[parameter_bit(i)] |= visit_value(a, call->operands[i], control);
    for (ir_team team = 0; team < IR_TEAM_COUNT; team++)
        if (callee->group_operations[team])
            require_uniform(a, call, team, control | substitute(callee->must_be_uniform[team], arguments));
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
    if (value->is_group_operation)
        require_uniform(a, value, value->team, control);
    ir_variation variation = value->varies;
    if (value->kind == IR_VARIABLE)
        variation |= value->variable->variation;
    if (value->kind == IR_ELEMENT && value->array->space == IR_PRIVATE)
        variation |= value->array->storage->variation;
    int followed_kinds = 0;
    for (int i = 0; i < value->count; i++) {
        const ir_variation own = visit_value(a, value->operands[i], control);
        variation |= i == 0 && value->pools_first ? 0 : own;
        if (value->kind == IR_ELEMENT && value->array->space == IR_GLOBAL && own & IR_FOLLOWS_FASTEST_ID)
            followed_kinds |=
                1 << (value->array->spec->parts[pk_ir_first_part(value->array, i + 1) - 1] & PK_PART_KIND);
    }
    if (value->must_agree && differs(variation, IR_GROUP))
        pk_error_at(a->arena, value->place, "this differs between items, but %s needs all to name the same one",
                    value->label);
    a->function->must_be_uniform[IR_GROUP] |= value->must_agree ? variation : 0;
    if (a->is_settled && followed_kinds & 1 << PK_PART_STRIDED && !(followed_kinds & 1 << PK_PART_UNIT))
        *value->array->access |= PK_ACCESS_SCATTERED;
    return variation;
}

/* Memory that the group shares needs no record: one place in it has one value for all items. */
static void visit_assignment(analysis *a, ir_value target, ir_variation variation) {
    ir_value root = ir_root(target);
    variation |= visit_value(a, target, 0);
    if (root->kind == IR_VARIABLE)
        widen(a, &root->variable->variation, variation);
    else if (root->array->space == IR_PRIVATE)
        widen(a, &root->array->storage->variation, variation);
}

static void visit_statements(analysis *a, ir_statement *list, ir_variation outer);

static void visit_loop(analysis *a, ir_statement *loop, ir_variation control) {
    ir_statement *outer_loop = a->loop;
    const ir_variation outer_skips = a->skips, earlier_returns = a->returns;
    const pk_place outer_culprit = a->culprit;
    a->culprit = loop->culprit.source ? loop->culprit : outer_culprit;
    a->loop = loop;
    a->skips = 0;
    visit_statements(a, loop->before, control);
    const ir_variation test = visit_value(a, loop->value, control | loop->exits);
    a->culprit = differs(test, IR_GROUP) ? loop->value->place : a->culprit;
    widen(a, &loop->exits, test);
    visit_statements(a, loop->body, control);
    a->skips = 0;
    visit_statements(a, loop->other, control);
    widen(a, &loop->exits, a->returns & ~earlier_returns);
    loop->culprit = a->culprit;
    a->culprit = differs(a->returns, IR_GROUP) ? a->culprit : outer_culprit;
    a->loop = outer_loop;
    a->skips = outer_skips;
}

static ir_variation jumps(const analysis *a) {
    return a->returns | a->skips | (a->loop ? a->loop->exits : 0);
}

static void visit_if(analysis *a, const ir_statement *s, ir_variation outer, ir_variation inner) {
    const pk_place outer_culprit = a->culprit;
    if (differs(inner & ~outer, IR_GROUP))
        a->culprit = s->value->place;
    visit_statements(a, s->body, inner);
    visit_statements(a, s->other, inner);
    if (!differs(jumps(a), IR_GROUP))
        a->culprit = outer_culprit;
}

static void visit_statements(analysis *a, ir_statement *list, ir_variation outer) {
    for (ir_statement *s = list; s; s = s->next) {
        const ir_variation control = (outer | jumps(a)) & ~IR_FOLLOWS_FASTEST_ID;
        if (s->kind == IR_LOOP) {
            visit_loop(a, s, control);
            continue;
        }
        const ir_variation variation = control | visit_value(a, s->value, control);
        switch (s->kind) {
        case IR_DECLARE:
        case IR_LOAD: widen(a, &s->variable->variation, variation); break;
        case IR_ASSIGN:
            visit_assignment(a, s->target, variation);
            s->earlier_assignment = a->last_assignment;
            a->last_assignment = s;
            break;
        case IR_IF: visit_if(a, s, control, variation); break;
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
        p->variation = (ir_variation)1 << parameter_bit(position++);
    for (int pass = 0, changed = true; changed; pass++) {
        analysis a = {.arena = arena, .function = function};
        visit_statements(&a, function->body, 0);
        /* Values that move up a chain, as in a shift register, would otherwise take a pass for each link. */
        for (const ir_statement *s = a.last_assignment; s && pass >= USUAL_PASSES; s = s->earlier_assignment)
            visit_assignment(&a, s->target, visit_value(&a, s->value, 0));
        changed = a.changed;
    }
    visit_statements(&(analysis){.arena = arena, .function = function, .is_settled = true}, function->body, 0);
}
