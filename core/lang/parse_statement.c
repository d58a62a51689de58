#include "core/lang/parser.h"

static pk_node *parse_statement(pk_parser *p);

/* A formula's last statement needs no semicolon. */
static void end_statement(pk_parser *p) {
    if (!p->formula || p->token.kind != PK_TOKEN_END)
        pk_expect(p, ";");
}

void pk_parse_extents(pk_parser *p, pk_declaration *array) {
    pk_node **last = &array->extents;
    do {
        if (++array->rank > PK_MAX_RANK)
            pk_fail_at(p->arena, PK_ERROR_LIMIT, p->token.place, "the limit is %d axes", PK_MAX_RANK);
        if (pk_at(p, "]") || pk_at(p, ":"))
            pk_syntax_error(p, "this array needs its extent, as in a[16]");
        *last = pk_parse_expression(p);
        last = &(*last)->next;
    } while (pk_accept(p, ","));
    pk_expect(p, "]");
    if (pk_at(p, "["))
        pk_syntax_error(p, "write all extents in one pair of brackets, as in tile[16, 16]");
}

/* a[] = {1, 2} is a[2] = {1, 2}. */
static void count_extent(pk_parser *p, pk_declaration *array) {
    if (!array->initial || array->initial->kind != NODE_BRACES)
        pk_error_at(p->arena, array->place, "this array needs its extent, as in a[16]");
    pk_value *count = PK_NEW(p->arena, pk_value);
    *count = pk_integer(pk_node_count(array->initial->list));
    array->rank = 1;
    array->extents = pk_new_node(p, NODE_NUMBER);
    array->extents->number = count;
}

pk_node *pk_parse_variables(pk_parser *p) {
    const bool is_const = pk_accept(p, "const"), is_local = pk_accept_free_word(p, "local");
    pk_node *type = pk_parse_type(p), *list = NULL, **last = &list;
    do {
        *last = pk_new_node(p, NODE_DECLARE);
        pk_declaration *variable = (*last)->declaration = pk_parse_name(p, DECLARED_VARIABLE);
        variable->type = type;
        variable->is_const = is_const;
        variable->is_local = is_local;
        const bool is_array = pk_accept(p, "["), is_counted = is_array && pk_accept(p, "]");
        if (is_array && !is_counted)
            pk_parse_extents(p, variable);
        if (pk_accept(p, "="))
            variable->initial = pk_parse_initial(p);
        if (is_counted)
            count_extent(p, variable);
        if (is_local && variable->initial)
            pk_error_at(p->arena, variable->place,
                        "what is local has no initial value; let one item set it, and then call barrier()");
        if ((is_const || type->kind == NODE_AUTO) && !variable->initial)
            pk_error_at(p->arena, variable->place, "'%s' needs an initial value", variable->name);
        pk_declare(p, variable);
        last = &(*last)->next;
    } while (pk_accept(p, ","));
    end_statement(p);
    return list;
}

pk_declaration *pk_parse_typedef(pk_parser *p) {
    pk_node *type = pk_parse_type(p);
    pk_declaration *alias = pk_parse_name(p, DECLARED_TYPEDEF);
    alias->type = type;
    if (pk_at(p, "["))
        pk_syntax_error(p, "an array type has no name; use a vector such as f32x3, or a struct with an array in it");
    pk_declare(p, alias);
    pk_expect(p, ";");
    return alias;
}

static bool at_variables(pk_parser *p) {
    return pk_at(p, "const") || pk_at_free_word(p, "local") || pk_at_type(p);
}

static pk_node *parse_evaluation(pk_parser *p) {
    pk_node *node = pk_new_node(p, NODE_EVALUATE);
    node->a = pk_parse_expression(p);
    if (pk_at(p, ","))
        pk_syntax_error(p, "there is no comma operator; use separate statements");
    /* An output that a formula sets before anything else can mention it need not be loaded. */
    const pk_node *target = node->a->kind == NODE_ASSIGN && !node->a->text[0] ? node->a->a : NULL;
    if (p->formula && p->nesting == 0 && !p->has_returned && target && target->kind == NODE_NAME &&
        target->declaration->mentions == 1)
        target->declaration->is_overwritten = true;
    return node;
}

static pk_node *parse_condition(pk_parser *p) {
    pk_expect(p, "(");
    pk_node *condition = pk_parse_expression(p);
    pk_expect(p, ")");
    return condition;
}

/* The body of an if or a loop, or a block on its own. */
static pk_node *parse_body(pk_parser *p) {
    pk_node *block = pk_new_node(p, NODE_BLOCK);
    pk_nest(p);
    pk_open_scope(p);
    if (pk_accept(p, "{")) {
        block->list = pk_parse_statements(p);
        pk_expect(p, "}");
    } else {
        block->list = parse_statement(p);
    }
    pk_close_scope(p);
    pk_unnest(p);
    return block;
}

static void parse_for_header(pk_parser *p, pk_node *loop) {
    pk_nest(p);
    pk_expect(p, "(");
    if (at_variables(p)) {
        loop->list = pk_parse_variables(p);
    } else if (!pk_accept(p, ";")) {
        loop->list = parse_evaluation(p);
        pk_expect(p, ";");
    }
    if (!pk_at(p, ";"))
        loop->a = pk_parse_expression(p);
    pk_expect(p, ";");
    if (!pk_at(p, ")"))
        loop->b = parse_evaluation(p);
    pk_expect(p, ")");
    pk_unnest(p);
}

static pk_node *parse_loop(pk_parser *p) {
    pk_node *loop = pk_new_node(p, NODE_LOOP);
    loop->is_unrolled = pk_accept(p, "unroll");
    if (loop->is_unrolled && pk_at(p, "("))
        loop->d = parse_condition(p);
    pk_open_scope(p);
    if (pk_accept(p, "for"))
        parse_for_header(p, loop);
    else if (pk_accept(p, "while"))
        loop->a = parse_condition(p);
    else if (pk_accept(p, "do"))
        loop->is_postfix = true;
    else
        pk_expected(p, "a loop");
    p->loops++;
    loop->c = parse_body(p);
    p->loops--;
    if (loop->is_postfix) {
        pk_expect(p, "while");
        loop->a = parse_condition(p);
        end_statement(p);
    }
    pk_close_scope(p);
    return loop;
}

static pk_node *parse_if(pk_parser *p) {
    pk_node *node = pk_new_node(p, NODE_IF);
    pk_advance(p);
    node->a = parse_condition(p);
    node->b = parse_body(p);
    if (pk_accept(p, "else"))
        node->c = parse_body(p);
    return node;
}

static bool at_label(const pk_parser *p) {
    return pk_at(p, "case") || pk_at(p, "default");
}

static pk_node *parse_until(pk_parser *p, bool stops_at_label) {
    pk_node *list = NULL, **last = &list;
    while (!pk_at(p, "}") && p->token.kind != PK_TOKEN_END && !(stops_at_label && at_label(p)))
        for (*last = parse_statement(p); *last;)
            last = &(*last)->next;
    return list;
}

/* Each label's statements are a scope of their own, so no jump can pass a declaration. */
static pk_node *parse_switch(pk_parser *p) {
    pk_node *node = pk_new_node(p, NODE_SWITCH);
    pk_advance(p);
    node->a = parse_condition(p);
    pk_expect(p, "{");
    pk_nest(p);
    p->switches++;
    for (pk_node **last = &node->list; !pk_accept(p, "}"); last = &(*last)->next) {
        *last = pk_new_node(p, NODE_CASE);
        if (pk_accept(p, "case"))
            (*last)->a = pk_parse_expression(p);
        else if (!pk_accept(p, "default"))
            pk_expected(p, "'case' or 'default'");
        pk_expect(p, ":");
        pk_open_scope(p);
        (*last)->list = parse_until(p, true);
        pk_close_scope(p);
    }
    p->switches--;
    pk_unnest(p);
    return node;
}

static pk_node *parse_jump(pk_parser *p) {
    pk_node *node = pk_new_node(p, pk_at(p, "return") ? NODE_RETURN : pk_at(p, "break") ? NODE_BREAK : NODE_CONTINUE);
    if (node->kind != NODE_RETURN && p->loops == 0 && (node->kind != NODE_BREAK || p->switches == 0))
        pk_syntax_error(p, "'%s' must be inside a loop", pk_copy_word(p));
    p->has_returned |= node->kind == NODE_RETURN;
    pk_advance(p);
    if (node->kind == NODE_RETURN && !pk_at(p, ";") && p->token.kind != PK_TOKEN_END)
        node->a = pk_parse_initial(p);
    end_statement(p);
    return node;
}

/* Gives a list: empty for a lone semicolon, and longer for a declaration of several variables. */
static pk_node *parse_statement(pk_parser *p) {
    if (pk_accept(p, ";"))
        return NULL;
    if (pk_at(p, "{"))
        return parse_body(p);
    if (pk_at(p, "if"))
        return parse_if(p);
    if (pk_at(p, "for") || pk_at(p, "while") || pk_at(p, "do") || pk_at_free_word(p, "unroll"))
        return parse_loop(p);
    if (pk_at(p, "return") || pk_at(p, "break") || pk_at(p, "continue"))
        return parse_jump(p);
    if (pk_at(p, "switch"))
        return parse_switch(p);
    if (at_label(p))
        pk_syntax_error(p, "'%s' must stand directly inside a switch", pk_copy_word(p));
    if (pk_accept(p, "typedef")) {
        pk_node *node = pk_new_node(p, NODE_DECLARE);
        node->declaration = pk_parse_typedef(p);
        return node;
    }
    if (at_variables(p))
        return pk_parse_variables(p);
    pk_node *node = parse_evaluation(p);
    end_statement(p);
    return node;
}

pk_node *pk_parse_statements(pk_parser *p) {
    return parse_until(p, false);
}
