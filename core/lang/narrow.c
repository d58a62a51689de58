/* In a user's kernel, `index` is i64, and GPUs take two to four instructions for each operation on that. This does in
 * 32 bits whatever gives the same result there: values whose range fits, and those of which only the low half is used,
 * as in the subscripts of small arrays. */
#include <string.h>

#include "core/lang/checker.h"
#include "core/lang/ranges.h"

typedef struct narrower {
    pk_checker *c;
    const pk_ranges *ranges;
    ir_function *added; /* 32-bit instances of the library's helpers */
} narrower;

static const ir_type i32 = {.dtype = PK_I32};

/* Without INT32_MIN, which overflows when it is negated or divided by -1. */
static bool fits(ir_range range) {
    return pk_range_within(range, (ir_range){-INT32_MAX, INT32_MAX});
}

static bool operands_fit(const narrower *n, ir_value value) {
    for (int i = 0; i < value->count; i++)
        if (value->operands[i]->type.dtype != PK_I64 || !fits(pk_range_of(n->ranges, value->operands[i])))
            return false;
    return true;
}

static bool is_narrowed_variable(ir_value value) {
    return value->kind == IR_VARIABLE && value->type.dtype != value->variable->type.dtype;
}

static ir_value cast(const narrower *n, ir_value value, ir_type type) {
    return value->type.dtype == type.dtype ? value : pk_ir_make(n->c, IR_CAST, type, 1, &value);
}

static ir_value binary(const narrower *n, ir_value like, ir_type type, ir_value a, ir_value b, bool wraps) {
    ir_expression *made = pk_ir_make(n->c, IR_BINARY, type, 2, (ir_value[]){a, b});
    made->text = like->text;
    made->wraps = wraps;
    return made;
}

static ir_value narrowed(narrower *n, ir_value value);
static ir_value low_half(narrower *n, ir_value value, ir_range known);

static ir_value with_narrowed_operands(narrower *n, ir_value value) {
    ir_expression *copy = NULL;
    for (int i = 0; i < value->count; i++) {
        ir_value operand = narrowed(n, value->operands[i]);
        if (operand != value->operands[i] && !copy) {
            const size_t bytes = sizeof(ir_value) * (size_t)value->count;
            copy = PK_NEW(n->c->arena, ir_expression);
            *copy = *value;
            copy->operands = memcpy(pk_arena_allocate(n->c->arena, bytes), value->operands, bytes);
        }
        if (copy)
            copy->operands[i] = operand;
    }
    return copy ? copy : value;
}

/* Arithmetic that is known not to overflow lets the vendor's compiler share the work of neighbouring addresses. What is
 * known of a sum bounds each term, given the other. A product that fits has a zero for a factor, or two that fit. */
static ir_value low_arithmetic(narrower *n, ir_value value, ir_range known) {
    ir_value a = value->operands[0], b = value->operands[1];
    ir_range left = pk_range_of(n->ranges, a), right = pk_range_of(n->ranges, b);
    const char symbol = value->text[0];
    if (symbol != '*') {
        left = pk_range_meet(left, pk_range_apply(symbol == '+' ? "-" : "+", known, right));
        right =
            pk_range_meet(right, symbol == '+' ? pk_range_apply("-", known, left) : pk_range_apply("-", left, known));
    }
    const bool is_exact = fits(known) && (symbol == '*' || (fits(left) && fits(right)));
    ir_value low = low_half(n, a, left);
    return binary(n, value, i32, low, low_half(n, b, right), !is_exact);
}

static ir_value low_binary(narrower *n, ir_value value, ir_range known) {
    ir_value a = value->operands[0], b = value->operands[1];
    const char symbol = value->text[0];
    if (strchr("+-*", symbol))
        return low_arithmetic(n, value, known);
    if (strchr("<>", symbol) && !pk_range_within(pk_range_of(n->ranges, b), (ir_range){0, 31}))
        return NULL;
    if (strchr("/%>", symbol) && !operands_fit(n, value))
        return NULL;
    ir_value low = low_half(n, a, PK_ANY_INTEGER);
    return binary(n, value, i32, low, low_half(n, b, PK_ANY_INTEGER), symbol == '<');
}

static ir_value low_call(narrower *n, ir_value call) {
    ir_value operands[2];
    if (!pk_range_rule_of(call) || !operands_fit(n, call))
        return NULL;
    for (int i = 0; i < call->count; i++)
        operands[i] = pk_convert(n->c, low_half(n, call->operands[i], PK_ANY_INTEGER), i32);
    return pk_call_library(n->c, call->function->name, call->count, operands);
}

/* The low 32 bits of an i64, which the caller knows to lie in `known`. */
static ir_value low_half(narrower *n, ir_value value, ir_range known) {
    const ir_value *operands = value->operands;
    ir_value low = NULL;
    known = pk_range_meet(pk_range_of(n->ranges, value), known);
    if (value->kind == IR_CONSTANT) {
        low = pk_ir_integer(n->c, i32, value->integer);
    } else if (is_narrowed_variable(value)) {
        low = pk_ir_variable_value(n->c, value->variable);
    } else if (value->kind == IR_CAST && pk_is_integer(operands[0]->type.dtype)) {
        low = operands[0]->type.dtype == PK_I64 ? low_half(n, operands[0], known) : narrowed(n, operands[0]);
    } else if (value->kind == IR_SELECT) {
        ir_value parts[3] = {narrowed(n, operands[0])};
        for (int side = 1; side <= 2; side++)
            parts[side] = low_half(n, operands[side], known);
        low = pk_ir_make(n->c, IR_SELECT, i32, 3, parts);
    } else {
        low = value->kind == IR_BINARY ? low_binary(n, value, known) : low_call(n, value);
    }
    return cast(n, low ? low : with_narrowed_operands(n, value), i32);
}

/* The same value, of the same type. A cast to the narrow `index` is a subscript, and so within an array's extent. */
static ir_value narrowed(narrower *n, ir_value value) {
    const ir_type type = value->type;
    const ir_value *operands = value->operands;
    if (value->kind == IR_CAST && operands[0]->type.dtype == PK_I64) {
        const bool is_cut = pk_is_integer(type.dtype) && pk_ir_type_bytes(type) < 8;
        const ir_range known = is_cut && type.is_index ? (ir_range){0, PK_NARROW_COUNT} : PK_ANY_INTEGER;
        if (is_cut || operands_fit(n, value))
            return cast(n, low_half(n, operands[0], known), type);
    }
    if (value->kind == IR_BINARY && type.dtype == PK_BOOL && operands_fit(n, value)) {
        ir_value low = low_half(n, operands[0], PK_ANY_INTEGER);
        return binary(n, value, type, low, low_half(n, operands[1], PK_ANY_INTEGER), false);
    }
    const bool is_computed = value->kind == IR_BINARY || value->kind == IR_SELECT || pk_range_rule_of(value);
    if (is_narrowed_variable(value) || (type.dtype == PK_I64 && is_computed && fits(pk_range_of(n->ranges, value))))
        return cast(n, low_half(n, value, PK_ANY_INTEGER), type);
    return with_narrowed_operands(n, value);
}

/* These stay whole statements, as later steps expect. */
static bool has_effects(ir_value value) {
    return value && (value->kind == IR_ATOMIC || value->is_group_operation ||
                     (value->kind == IR_CALL && value->function->has_effects));
}

static void narrow_statement(void *state, const pk_ranges *ranges, ir_statement *s) {
    narrower *n = state;
    n->ranges = ranges;
    ir_variable *variable = s->kind == IR_DECLARE ? s->variable : NULL;
    if (variable && variable->type.dtype == PK_I64 && !has_effects(s->value) &&
        fits(pk_range_of(ranges, pk_ir_variable_value(n->c, variable)))) {
        variable->type = i32;
        s->value = s->value ? low_half(n, s->value, variable->range) : NULL;
    } else if (s->target && is_narrowed_variable(s->target)) {
        s->value = low_half(n, s->value, s->target->variable->range);
        s->target = pk_ir_variable_value(n->c, s->target->variable);
    } else {
        s->target = s->target ? narrowed(n, s->target) : NULL;
        s->value = s->value ? narrowed(n, s->value) : NULL;
    }
}

/* The helpers with a rule call no others, so they can come before any function that has begun to call them. */
static void put_leaves_first(ir_program *program, ir_function *added) {
    ir_function **last = &added;
    while (*last)
        last = &(*last)->next;
    for (ir_function **link = &program->functions, *function; (function = *link);) {
        if (!pk_range_rule_of(&(ir_expression){.kind = IR_CALL, .type = function->result, .function = function})) {
            link = &function->next;
            continue;
        }
        *link = function->next;
        *last = function;
        last = &function->next;
    }
    *last = program->functions;
    program->functions = added;
}

void pk_narrow_integers(pk_checker *c) {
    narrower n = {.c = c};
    c->last_function = &n.added;
    pk_visit_with_ranges(c->program, narrow_statement, &n);
    c->last_function = NULL;
    put_leaves_first(c->program, n.added);
}
