#include <math.h>
#include <string.h>

#include "core/lang/parser.h"

/* Binary operators, loosest first. */
static const char *const levels[][5] = {
    {"||"},       {"&&"},     {"|"},           {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="},
    {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
};
enum { ADDITIVE_LEVEL = 8 };

static pk_node *parse_unary(pk_parser *p);

static const char *operator_at(const pk_parser *p, const char *const *symbols) {
    for (; *symbols; symbols++)
        if (pk_at(p, *symbols))
            return *symbols;
    return NULL;
}

static const struct pk_builtin *find_builtin(const pk_parser *p, const char *name) {
    const struct pk_builtin *builtin = pk_builtin_find(name);
    return pk_builtin_has(builtin, PK_FOR_LIBRARY) && !pk_is_library_place(p->token.place) ? NULL : builtin;
}

/* A symbol, or a function's name without parentheses. */
static pk_node *parse_operator(pk_parser *p) {
    pk_node *node = pk_new_node(p, NODE_OPERATOR);
    node->text = pk_copy_word(p);
    node->declaration = pk_lookup(p);
    node->builtin = node->declaration ? NULL : find_builtin(p, node->text);
    if (p->token.kind == PK_TOKEN_WORD && !node->declaration && !node->builtin)
        pk_unknown_word(p, false);
    if (node->declaration ? node->declaration->kind != DECLARED_HELPER
                          : !node->builtin && !operator_at(p, (const char *[]){"+", "*", "&", "|", "^", NULL}))
        pk_expected(p, "+, *, &, |, ^, min, max or the name of a helper");
    pk_advance(p);
    return node;
}

static pk_node *parse_list(pk_parser *p, const char *close, bool has_operator) {
    pk_node *list = NULL;
    int position = 0;
    for (pk_node **last = &list; !pk_accept(p, close); last = &(*last)->next, position++) {
        if (position > 0 && !pk_accept(p, ","))
            pk_expected(p, pk_arena_print(p->arena, "',' or '%s'", close));
        *last = has_operator && position == 1 ? parse_operator(p) : pk_parse_expression(p);
    }
    return list;
}

static pk_node *parse_designated(pk_parser *p) {
    pk_node *node = pk_new_node(p, NODE_DESIGNATED);
    if (p->token.kind != PK_TOKEN_WORD)
        pk_expected(p, "a member's name");
    node->text = pk_copy_word(p);
    pk_advance(p);
    pk_expect(p, "=");
    node->a = pk_parse_initial(p);
    return node;
}

pk_node *pk_parse_initial(pk_parser *p) {
    if (!pk_at(p, "{"))
        return pk_parse_expression(p);
    pk_node *braces = pk_new_node(p, NODE_BRACES), **last = &braces->list;
    pk_nest(p);
    pk_advance(p);
    while (!pk_at(p, "}")) {
        *last = pk_accept(p, ".") ? parse_designated(p) : pk_parse_initial(p);
        last = &(*last)->next;
        if (!pk_accept(p, ","))
            break;
    }
    pk_expect(p, "}");
    pk_unnest(p);
    return braces;
}

static pk_node *parse_generic_arguments(pk_parser *p) {
    pk_node *list = NULL, **last = &list;
    if (!pk_accept(p, "<"))
        return NULL;
    pk_nest(p);
    do {
        *last = pk_at_type(p) ? pk_parse_type(p) : pk_parse_angle_expression(p);
        last = &(*last)->next;
    } while (pk_accept(p, ","));
    pk_unnest(p);
    pk_close_angle(p);
    return list;
}

pk_node *pk_parse_number(pk_parser *p, pk_value value, pk_dtype type) {
    pk_node *node = pk_new_node(p, NODE_NUMBER);
    pk_value *number = PK_NEW(p->arena, pk_value);
    *number = value;
    node->number = number;
    node->dtype = type;
    pk_advance(p);
    return node;
}

/* position(axis) becomes one more parameter of the formula. */
static pk_node *parse_position(pk_parser *p) {
    pk_node *node = pk_new_node(p, NODE_NAME);
    pk_advance(p);
    pk_expect(p, "(");
    if (p->token.kind != PK_TOKEN_NUMBER || p->token.number.kind != PK_VALUE_UNSIGNED)
        pk_expected(p, "the number of an axis");
    const uint64_t axis = (uint64_t)p->token.number.integer;
    if (axis >= (uint64_t)p->formula->rank)
        pk_syntax_error(p, "there is no such axis: the operands have %d", p->formula->rank);
    pk_advance(p);
    pk_expect(p, ")");

    pk_declaration **link = &p->function->members;
    for (int i = 0; *link && (i < p->formula->name_count || (*link)->position_axis != (int)axis); i++)
        link = &(*link)->next;
    if (!*link) {
        *link = PK_NEW(p->arena, pk_declaration);
        **link = (pk_declaration){.name = "position",
                                  .place = node->place,
                                  .is_const = true,
                                  .slot = p->function->slot_count++,
                                  .position_axis = (int)axis};
    }
    node->declaration = *link;
    return node;
}

/* A formula's operand that is assigned to is an output. */
static void note_assignment(const pk_parser *p, const pk_node *target) {
    if (p->formula && p->formula->is_statements && target->kind == NODE_NAME && !target->declaration->type &&
        !target->declaration->is_const)
        target->declaration->is_inout = true;
}

static pk_node *parse_call(pk_parser *p, pk_node *call, bool may_be_generic) {
    pk_advance(p);
    if (may_be_generic)
        call->a = parse_generic_arguments(p);
    if (!pk_accept(p, "("))
        pk_error_at(p->arena, call->place, "'%s' is %sa function, and needs its arguments in parentheses", call->text,
                    call->builtin ? "not declared as a variable: it is " : "");
    call->list = parse_list(p, ")", pk_builtin_has(call->builtin, PK_TAKES_OPERATOR));
    const pk_declaration *parameter = call->declaration ? call->declaration->members : NULL;
    for (const pk_node *given = call->list; given; given = given->next, parameter = parameter ? parameter->next : NULL)
        if (parameter ? parameter->is_inout : given != call->list && pk_builtin_has(call->builtin, PK_ASSIGNS_SECOND))
            note_assignment(p, given);
    return call;
}

static pk_node *parse_undeclared_word(pk_parser *p) {
    if (pk_at(p, "true") || pk_at(p, "false"))
        return pk_parse_number(p, pk_integer(pk_at(p, "true")), PK_BOOL);
    if (pk_at(p, "INFINITY") || pk_at(p, "NAN"))
        return pk_parse_number(p, pk_real(pk_at(p, "NAN") ? NAN : INFINITY), (pk_dtype)0);
    if (pk_at(p, "M_PI") || pk_at(p, "M_E"))
        return pk_parse_number(p, pk_real(pk_at(p, "M_E") ? M_E : M_PI), (pk_dtype)0);
    if (p->formula && pk_at(p, "position"))
        return parse_position(p);

    pk_node *call = pk_new_node(p, NODE_BUILTIN);
    call->text = pk_copy_word(p);
    call->builtin = find_builtin(p, call->text);
    if (!call->builtin)
        pk_unknown_word(p, false);
    p->module->uses_chunks |= pk_builtin_has(call->builtin, PK_MOVES_CHUNKS);
    return parse_call(p, call, pk_builtin_has(call->builtin, PK_TAKES_TYPE));
}

/* T(x) is (T)x, and both T(x, y) and T{x, y} are (T){x, y}. */
static pk_node *parse_construction(pk_parser *p) {
    pk_node *cast = pk_new_node(p, NODE_CAST);
    cast->a = pk_parse_type(p);
    if (pk_at(p, "{")) {
        cast->b = pk_parse_initial(p);
        return cast;
    }
    if (pk_at(p, "*"))
        pk_syntax_error(p, "there are no pointers; bit_cast<T>(x) gives the same bits as another type");
    pk_node *braces = pk_new_node(p, NODE_BRACES);
    if (!pk_accept(p, "("))
        pk_error_at(p->arena, cast->place, "expected an expression, but found a type");
    braces->list = parse_list(p, ")", false);
    cast->b = pk_node_count(braces->list) == 1 ? braces->list : braces;
    return cast;
}

static pk_node *parse_primary(pk_parser *p) {
    if (p->token.kind == PK_TOKEN_NUMBER)
        return pk_parse_number(p, p->token.number, p->token.suffix);
    if (pk_accept(p, "(")) {
        pk_node *inner = pk_parse_expression(p);
        if (pk_at(p, ","))
            pk_syntax_error(p, "there is no comma operator; a vector is made like f32x2(a, b)");
        pk_expect(p, ")");
        inner->is_in_parentheses = true;
        return inner;
    }
    if (p->token.kind != PK_TOKEN_WORD)
        pk_expected(p, "an expression");
    if (pk_at_type(p))
        return parse_construction(p);
    pk_declaration *named = pk_lookup(p);
    if (!named)
        return parse_undeclared_word(p);
    if (named->kind == DECLARED_KERNEL)
        pk_syntax_error(p, "'%s' is a kernel, and only helpers can be called", named->name);
    pk_node *node = pk_new_node(p, named->kind == DECLARED_HELPER ? NODE_CALL : NODE_NAME);
    node->declaration = named;
    node->text = named->name;
    if (node->kind == NODE_CALL)
        return parse_call(p, node, true);
    named->mentions++;
    pk_advance(p);
    if (pk_at(p, "("))
        pk_error_at(p->arena, node->place, "'%s' is not a function here", named->name);
    return node;
}

static pk_node *parse_step(pk_parser *p, pk_node *operand) {
    pk_node *node = pk_new_node(p, NODE_STEP);
    node->text = pk_at(p, "++") ? "+" : "-";
    node->is_postfix = operand != NULL;
    pk_advance(p);
    node->a = operand ? operand : parse_unary(p);
    note_assignment(p, node->a);
    return node;
}

static pk_node *parse_postfix(pk_parser *p) {
    pk_node *node = parse_primary(p);
    const int nesting = p->nesting;
    for (;; pk_nest(p)) {
        pk_node *operand = node;
        if (pk_at(p, "[")) {
            if (operand->kind == NODE_SUBSCRIPT && operand->a->kind == NODE_NAME &&
                pk_node_count(operand->list) < operand->a->declaration->rank)
                pk_syntax_error(p, "write all indices in one pair of brackets, as in A[i, j]");
            node = pk_new_node(p, NODE_SUBSCRIPT);
            node->place = operand->place;
            node->a = operand;
            pk_advance(p);
            node->list = parse_list(p, "]", false);
        } else if (pk_accept(p, ".")) {
            if (p->token.kind != PK_TOKEN_WORD)
                pk_expected(p, "a member's name");
            node = pk_new_node(p, NODE_MEMBER);
            node->a = operand;
            node->text = pk_copy_word(p);
            pk_advance(p);
        } else if (pk_at(p, "++") || pk_at(p, "--")) {
            node = parse_step(p, operand);
        } else {
            p->nesting = nesting;
            return node;
        }
    }
}

/* Tells (f32)x from (f32(x) + y). */
static bool at_cast(pk_parser *p) {
    if (!pk_at(p, "("))
        return false;
    const pk_token start = p->token;
    pk_advance(p);
    const bool is_cast = pk_at_type(p) && pk_parse_type(p) && pk_at(p, ")");
    p->token = start;
    return is_cast;
}

static pk_node *parse_unary(pk_parser *p) {
    if (pk_at(p, "*") || pk_at(p, "&"))
        pk_syntax_error(p, "there are no pointers; %s",
                        pk_at(p, "&") ? "leave out the '&', as in atomic_add(A[i], x)" : "index an array instead");
    const char *symbol = operator_at(p, (const char *[]){"-", "+", "!", "~", "++", "--", NULL});
    if (!symbol && !at_cast(p))
        return parse_postfix(p);

    pk_node *node;
    pk_nest(p);
    if (!symbol) {
        node = pk_new_node(p, NODE_CAST);
        pk_advance(p);
        node->a = pk_parse_type(p);
        pk_expect(p, ")");
        node->b = pk_at(p, "{") ? pk_parse_initial(p) : parse_unary(p);
    } else if (symbol[1]) {
        node = parse_step(p, NULL);
    } else {
        node = pk_new_node(p, NODE_UNARY);
        node->text = symbol;
        pk_advance(p);
        node->a = parse_unary(p);
    }
    pk_unnest(p);
    return node;
}

/* a + b + c + ... is a list and not a tree, so its length is not nesting. */
static pk_node *parse_binary(pk_parser *p, size_t level) {
    if (level == PK_LENGTH(levels))
        return parse_unary(p);
    pk_node *first = parse_binary(p, level + 1);
    if (p->token.kind != PK_TOKEN_SYMBOL || !operator_at(p, levels[level]))
        return first;
    pk_node *chain = pk_new_node(p, NODE_CHAIN), **last = &chain->list;
    chain->place = first->place;
    chain->a = first;
    for (const char *symbol; (symbol = operator_at(p, levels[level])); last = &(*last)->next) {
        *last = pk_new_node(p, NODE_LINK);
        (*last)->text = symbol;
        pk_advance(p);
        (*last)->a = parse_binary(p, level + 1);
    }
    return chain;
}

pk_node *pk_parse_angle_expression(pk_parser *p) {
    return parse_binary(p, ADDITIVE_LEVEL);
}

pk_node *pk_parse_expression(pk_parser *p) {
    static const char *const assignments[] = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", NULL};
    pk_nest(p);
    pk_node *node = parse_binary(p, 0), *left = node;
    const char *symbol = operator_at(p, assignments);
    if (symbol) {
        node = pk_new_node(p, NODE_ASSIGN);
        node->text = pk_arena_print(p->arena, "%.*s", (int)strlen(symbol) - 1, symbol);
        node->a = left;
        note_assignment(p, left);
        pk_advance(p);
        node->b = symbol[1] ? pk_parse_expression(p) : pk_parse_initial(p);
    } else if (pk_at(p, "?")) {
        node = pk_new_node(p, NODE_CONDITIONAL);
        node->a = left;
        pk_advance(p);
        node->b = pk_parse_expression(p);
        pk_expect(p, ":");
        node->c = pk_parse_expression(p);
    }
    pk_unnest(p);
    return node;
}
