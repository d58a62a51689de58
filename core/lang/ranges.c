#include "core/lang/ranges.h"

#include <string.h>

/* Ranges that still grow after USUAL_PASSES are widened in large steps. After MOST_PASSES, only types are believed. */
enum { USUAL_PASSES = 8, MOST_PASSES = 24 };

/* What a condition replaced, to be put back where its hold ends. */
typedef struct earlier_guard {
    ir_variable *variable;
    ir_guard guard;
    struct earlier_guard *next;
} earlier_guard;

struct pk_ranges {
    pk_arena *arena;
    ir_function *function;
    earlier_guard *earlier;
    int64_t clock, loop_entered_at; /* the clock ticks at each condition, assignment and loop */
    int pass;
    bool changed, knows_nothing;
    pk_range_visitor visit;
    void *state;
};

static bool is_tracked(const ir_variable *variable) {
    return pk_is_integer(variable->type.dtype) && !variable->length && !variable->is_pointer;
}

/* A condition from outside a loop says nothing of a variable that a later statement of the loop may assign. */
static ir_range variable_range(const pk_ranges *r, const ir_variable *variable) {
    if (!is_tracked(variable) || r->knows_nothing)
        return PK_ANY_INTEGER;
    const int64_t at = variable->guard.made_at;
    const bool holds = at > variable->assigned_at && (at > r->loop_entered_at || !variable->assigned_at);
    return holds ? pk_range_meet(variable->range, variable->guard.range) : variable->range;
}

static ir_range unbounded_by_type(const pk_ranges *r, ir_value value) {
    const ir_value *operands = value->operands;
    const pk_range_rule rule = pk_range_rule_of(value);
    if (rule)
        return rule(pk_range_of(r, operands[0]), value->count > 1 ? pk_range_of(r, operands[1]) : PK_ANY_INTEGER);
    switch (value->kind) {
    case IR_CONSTANT: return (ir_range){value->integer, value->integer};
    case IR_VARIABLE: return variable_range(r, value->variable);
    case IR_CAST: return pk_range_of(r, operands[0]);
    case IR_SELECT: return pk_range_join(pk_range_of(r, operands[1]), pk_range_of(r, operands[2]));
    case IR_CALL: return r->knows_nothing ? PK_ANY_INTEGER : value->function->result_range;
    case IR_BINARY:
        return value->type.dtype == PK_U64
                   ? PK_ANY_INTEGER
                   : pk_range_apply(value->text, pk_range_of(r, operands[0]), pk_range_of(r, operands[1]));
    default: return PK_ANY_INTEGER;
    }
}

ir_range pk_range_of(const pk_ranges *r, ir_value value) {
    if (value->range)
        return *value->range;
    if (!pk_is_integer(value->type.dtype))
        return PK_ANY_INTEGER;
    const ir_range exact = unbounded_by_type(r, value), type = pk_range_of_type(value->type);
    return pk_range_within(exact, type) ? exact : type;
}

static void include(pk_ranges *r, ir_range *range, ir_range more, bool may_feed_itself) {
    if (pk_range_within(more, *range))
        return;
    if (r->pass >= (may_feed_itself ? 1 : USUAL_PASSES)) {
        if (more.low < range->low)
            more.low = more.low >= -INT32_MAX ? -INT32_MAX : INT64_MIN;
        if (more.high > range->high)
            more.high = more.high <= INT32_MAX ? INT32_MAX : INT64_MAX;
    }
    *range = pk_range_join(*range, more);
    r->changed = true;
}

static void note_calls(pk_ranges *r, ir_value value) {
    if (!value)
        return;
    ir_variable *parameter = value->kind == IR_CALL ? value->function->parameters : NULL;
    for (int i = 0; i < value->count; i++, parameter = parameter ? parameter->next : NULL) {
        ir_value operand = value->operands[i];
        note_calls(r, operand);
        if (parameter && parameter->is_pointer)
            include(r, &operand->variable->range, PK_ANY_INTEGER, false);
        else if (parameter)
            include(r, &parameter->range, pk_range_of(r, operand), false);
    }
}

static void note_assignment(pk_ranges *r, ir_variable *variable, ir_value value) {
    include(r, &variable->range, pk_range_of(r, value), true);
    r->changed |= !variable->assigned_at;
    variable->assigned_at = ++r->clock;
}

static bool keeps_value(ir_value cast) {
    const ir_type from = cast->operands[0]->type;
    return pk_is_integer(from.dtype) && from.dtype != PK_U64 &&
           pk_range_within(pk_range_of_type(from), pk_range_of_type(cast->type));
}

static void guard(pk_ranges *r, ir_value value, ir_range allowed) {
    while (value->kind == IR_CAST && keeps_value(value))
        value = value->operands[0];
    if (value->kind != IR_VARIABLE)
        return;
    ir_variable *variable = value->variable;
    earlier_guard *earlier = PK_NEW(r->arena, earlier_guard);
    *earlier = (earlier_guard){variable, variable->guard, r->earlier};
    r->earlier = earlier;
    variable->guard = (ir_guard){pk_range_meet(pk_range_of(r, value), allowed), ++r->clock};
}

static void drop_guards(pk_ranges *r, const earlier_guard *until) {
    for (; r->earlier != until; r->earlier = r->earlier->next)
        r->earlier->variable->guard = r->earlier->guard;
}

static void assume_order(pk_ranges *r, ir_value smaller, ir_value larger, bool is_strict) {
    const int64_t low = pk_range_of(r, smaller).low, high = pk_range_of(r, larger).high;
    guard(r, smaller, (ir_range){INT64_MIN, high - (is_strict && high > INT64_MIN)});
    guard(r, larger, (ir_range){low + (is_strict && low < INT64_MAX), INT64_MAX});
}

static bool is_constant_truth(ir_value value, bool truth) {
    return value->kind == IR_CONSTANT && (value->integer != 0) == truth;
}

static void assume(pk_ranges *r, ir_value condition, bool truth) {
    const ir_value *operands = condition->operands;
    if (condition->kind == IR_UNARY) {
        assume(r, operands[0], !truth);
    } else if (condition->kind == IR_SELECT) { /* && and || */
        for (int side = 1; side <= 2; side++) {
            if (is_constant_truth(operands[3 - side], !truth)) {
                assume(r, operands[0], side == 1);
                assume(r, operands[side], truth);
            }
        }
    } else if (condition->kind == IR_BINARY && strchr("<>", condition->text[0]) &&
               pk_is_integer(operands[0]->type.dtype) && operands[0]->type.dtype != PK_U64) {
        const bool ascends = (condition->text[0] == '<') == truth;
        assume_order(r, operands[!ascends], operands[ascends], !condition->text[1] == truth);
    }
}

static void walk(pk_ranges *r, ir_statement *list);

static void note_expressions(pk_ranges *r, ir_statement *s) {
    note_calls(r, s->target);
    note_calls(r, s->value);
    if (r->visit)
        r->visit(r->state, r, s);
}

static void walk_assuming(pk_ranges *r, ir_value condition, bool truth, ir_statement *first, ir_statement *second) {
    const earlier_guard *outer = r->earlier;
    assume(r, condition, truth);
    walk(r, first);
    walk(r, second);
    drop_guards(r, outer);
}

static void walk_loop(pk_ranges *r, ir_statement *loop) {
    ir_value condition = loop->value;
    const int64_t outer = r->loop_entered_at;
    r->loop_entered_at = ++r->clock;
    walk(r, loop->before);
    note_expressions(r, loop);
    walk_assuming(r, condition, true, loop->body, loop->other);
    r->loop_entered_at = outer;
}

static bool is_jump(const ir_statement *s) {
    return s && (s->kind == IR_BREAK || s->kind == IR_CONTINUE || s->kind == IR_RETURN);
}

static void walk(pk_ranges *r, ir_statement *list) {
    const earlier_guard *outer = r->earlier;
    for (ir_statement *s = list; s; s = s->next) {
        ir_value value = s->value, target = s->target;
        if (s->kind == IR_LOOP) {
            walk_loop(r, s);
            continue;
        }
        note_expressions(r, s);
        if (s->kind == IR_DECLARE && value) {
            include(r, &s->variable->range, pk_range_of(r, value), false);
        } else if (s->kind == IR_ASSIGN && target->kind == IR_VARIABLE) {
            note_assignment(r, target->variable, value);
        } else if (s->kind == IR_RETURN && value) {
            include(r, &r->function->result_range, pk_range_of(r, value), false);
        } else if (s->kind == IR_IF) {
            walk_assuming(r, value, true, s->body, NULL);
            walk_assuming(r, value, false, s->other, NULL);
            if (is_jump(s->body) && !s->other)
                assume(r, value, false);
        }
    }
    drop_guards(r, outer);
}

static void walk_program(pk_ranges *r, const ir_program *program) {
    r->changed = false;
    for (r->function = program->functions; r->function; r->function = r->function->next)
        walk(r, r->function->body);
}

void pk_visit_with_ranges(ir_program *program, pk_range_visitor visit, void *state) {
    pk_ranges r = {.arena = program->arena, .changed = true};
    for (; r.changed && r.pass < MOST_PASSES; r.pass++)
        walk_program(&r, program);
    r.knows_nothing = r.changed;
    r.visit = visit;
    r.state = state;
    walk_program(&r, program);
}
