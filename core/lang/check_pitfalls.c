/* Refusing code that C accepts, but gives a meaning that nobody intends. Parentheses or a cast say that it is meant. */
#include <string.h>

#include "core/lang/checker.h"

static bool is_equality(const char *symbol) {
    return strcmp(symbol, "==") == 0 || strcmp(symbol, "!=") == 0;
}

static bool is_order(const char *symbol) {
    return strchr("<>", symbol[0]) && symbol[1] != symbol[0];
}

static bool is_bare_equality(const pk_node *node) {
    return node->kind == NODE_CHAIN && !node->is_in_parentheses && is_equality(node->list->text);
}

static bool holds_truths(ir_value value) {
    return (ir_is_vector(value->type) ? value->type.record->lane : value->type).dtype == PK_BOOL;
}

void pk_check_link(pk_checker *c, const pk_node *chain, const pk_node *link, ir_value left, ir_value right) {
    const char *symbol = link->text;
    const bool is_first = link == chain->list;
    if (!is_first && (is_order(symbol) || (is_equality(symbol) && !holds_truths(right))))
        pk_type_error(c,
                      "comparisons do not chain, so this would compare true or false with a number; write "
                      "'a %s b && b %s c'",
                      chain->list->text, symbol);
    if (is_first && strchr("&|^", symbol[0]) &&
        ((is_bare_equality(link->a) && !holds_truths(left)) || (is_bare_equality(chain->a) && !holds_truths(right))))
        pk_type_error(c, "'==' and '!=' bind tighter than '%s'; write '(a %s b) == c', or else 'a %s (b == c)'", symbol,
                      symbol, symbol);
}

void pk_check_is_no_assignment(pk_checker *c, const pk_node *condition) {
    if (condition->kind == NODE_ASSIGN && !condition->text[0] && !condition->is_in_parentheses)
        pk_error_at(c->arena, condition->place,
                    "this condition assigns; compare with '==', or put the assignment in parentheses of its own");
}

void pk_check_complement(pk_checker *c, const pk_node *node, ir_value operand) {
    if (c->frame->declaration->is_formula && node->text[0] == '~' && holds_truths(operand))
        pk_type_error(c, "'~' makes -1 or -2 of a bool, and both count as true; write '!'");
}

void pk_check_keeps_fraction(pk_checker *c, const pk_node *target, ir_type type, ir_value value) {
    const pk_declaration *variable = target->kind == NODE_NAME ? target->declaration : NULL;
    if (variable && variable->type && variable->type->kind == NODE_AUTO && variable->initial &&
        variable->initial->kind == NODE_NUMBER && pk_is_integer(type.dtype) && pk_is_float(value->type.dtype))
        pk_type_error(c, "'%s' is %s, as its first value is whole, so this would drop a fraction; name its type",
                      variable->name, pk_ir_type_name(type));
}

static bool is_one_number(ir_value value) {
    return value->is_weak || (value->kind == IR_VARIABLE && value->variable->is_host_number);
}

/* A kernel divides its indices by a number on purpose, and may well divide a number by its sizes. */
bool pk_loses_fraction(const pk_checker *c, const char *symbol, ir_value a, ir_value b) {
    const bool divides = strcmp(symbol, "/") == 0, are_numbers = is_one_number(a) && is_one_number(b);
    if (divides && ir_is_constant_integer(a) && ir_is_constant_integer(b) &&
        (b->integer == 0 || b->integer == -1 || a->integer % b->integer == 0))
        return a->has_lost_fraction;
    if (divides && is_one_number(a) &&
        (are_numbers || c->frame->declaration->is_formula || (a->kind == IR_CONSTANT && a->integer == 1)))
        return true;
    return (a->has_lost_fraction || b->has_lost_fraction) && strchr(are_numbers ? "+-*/" : "*", symbol[0]);
}

void pk_check_has_fraction(pk_checker *c, ir_value value, ir_type type) {
    if (value->has_lost_fraction && type.dtype && !pk_is_integer(type.dtype))
        pk_type_error(
            c,
            "a quotient of whole numbers loses its fraction before it becomes %s here; cast one of them, as in "
            "%s(a) / b or a / 2.0, or write i64(a / b) if that is meant",
            pk_ir_type_name(type), pk_dtype_name(pk_real_type(type.dtype)));
}
