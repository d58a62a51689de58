/* Shared by the parts of the parser: tokens and scopes (parser.c), then types, expressions, statements and file scope.
 */
#ifndef PK_LANG_PARSER_H
#define PK_LANG_PARSER_H

#include "core/base/table.h"
#include "core/lang/lexer.h"
#include "core/lang/syntax.h"

typedef struct pk_parser {
    pk_module *module;
    pk_arena *arena;
    pk_token token;
    pk_place previous_end;

    pk_table names;           /* the innermost declaration of each */
    pk_declaration *in_scope; /* newest first */
    int scope, nesting, loops, switches;
    bool is_borrowing; /* reading a program for formulas to use */
    pk_declaration **last_global;

    pk_declaration *function; /* being parsed, or NULL */
    const pk_formula *formula;
    bool has_returned; /* a return has been seen in it */
} pk_parser;

#define pk_syntax_error(p, ...) pk_error_at((p)->arena, (p)->token.place, __VA_ARGS__)

void pk_parser_start(pk_parser *p, const pk_source *source);
void pk_advance(pk_parser *p);
pk_token pk_peek(pk_parser *p);
bool pk_at(const pk_parser *p, const char *text);
bool pk_accept(pk_parser *p, const char *text);
void pk_expect(pk_parser *p, const char *text);
_Noreturn void pk_expected(pk_parser *p, const char *what);

/* For the language's words that a program may also declare as names, such as `local` and `index`. */
bool pk_at_free_word(pk_parser *p, const char *word);
bool pk_accept_free_word(pk_parser *p, const char *word);

const char *pk_copy_word(pk_parser *p);
pk_node *pk_new_node(pk_parser *p, pk_node_kind kind) __attribute__((returns_nonnull));
void pk_nest(pk_parser *p);
void pk_unnest(pk_parser *p);

/* Reads a name, and makes a declaration that pk_declare then brings into scope. */
pk_declaration *pk_parse_name(pk_parser *p, pk_declaration_kind kind) __attribute__((returns_nonnull));
void pk_declare(pk_parser *p, pk_declaration *declaration);
pk_declaration *pk_lookup(pk_parser *p); /* the current token */
void pk_open_scope(pk_parser *p);
void pk_close_scope(pk_parser *p);

/* Fails at the current token, which should have been a type, or else an expression. */
_Noreturn void pk_unknown_word(pk_parser *p, bool wants_type);

bool pk_declares_type(const pk_declaration *declaration);
bool pk_at_type(pk_parser *p);
pk_node *pk_parse_type(pk_parser *p);
void pk_close_angle(pk_parser *p);

/* Takes the current token as this number. */
pk_node *pk_parse_number(pk_parser *p, pk_value value, pk_dtype type);

pk_node *pk_parse_expression(pk_parser *p) __attribute__((returns_nonnull));
pk_node *pk_parse_angle_expression(pk_parser *p); /* stops at > */

pk_node *pk_parse_initial(pk_parser *p); /* an expression, or braces */

/* After the opening bracket. */
void pk_parse_extents(pk_parser *p, pk_declaration *array);

/* Statements up to a closing brace or the end of the source. */
pk_node *pk_parse_statements(pk_parser *p);

/* `[const] [local] type name [extents] [= value], ... ;` as a list of NODE_DECLARE. */
pk_node *pk_parse_variables(pk_parser *p);
pk_declaration *pk_parse_typedef(pk_parser *p);

#endif
