/* The parser's tokens and scopes. */
#include "core/lang/parser.h"

#include <string.h>

void pk_parser_start(pk_parser *p, const pk_source *source) {
    if (strnlen(source->text, PK_MAX_SOURCE_BYTES + 1) > PK_MAX_SOURCE_BYTES)
        pk_give_up(p->arena, pk_fail(PK_ERROR_LIMIT, "%s is longer than the limit of %d MiB of source", source->name,
                                     PK_MAX_SOURCE_BYTES >> 20));
    p->token = (pk_token){.place = {source, 0}};
    pk_advance(p);
}

pk_token pk_peek(pk_parser *p) {
    return pk_lex(p->arena, (pk_place){p->token.place.source, p->token.place.offset + p->token.length});
}

/* Whether the rest of the line is arithmetic on declared names, calls, and constants such as M_PI. */
static bool reads_as_divisor(pk_parser *p, const char *at) {
    static const char word[] = PK_NAME_CHARACTERS ".";
    bool has_operand = false;
    for (size_t length; at += strspn(at, " \t()+-*/%<>=!&|?:,;"), (length = strspn(at, word)); at += length) {
        const char *name = pk_arena_print(p->arena, "%.*s", (int)length, at);
        if (!strchr("0123456789.", name[0]) && !pk_table_find(&p->names, name, length) && strncmp(name, "M_", 2) != 0 &&
            !(pk_builtin_find(name) && at[length] == '('))
            return false;
        has_operand = true;
    }
    return has_operand && strchr("\r\n", *at);
}

/* A formula may end with its line, so Python's a // b would silently be a. */
static void check_comment(pk_parser *p) {
    const char *after = pk_token_text(&p->token) + p->token.length;
    const char *comment = after + strspn(after, " \t");
    const bool ends_operand = p->token.kind == PK_TOKEN_WORD || p->token.kind == PK_TOKEN_NUMBER || pk_at(p, ")");
    const pk_place place = {p->token.place.source, p->previous_end.offset + (int)(comment - after)};
    if (ends_operand && strncmp(comment, "//", 2) == 0 && reads_as_divisor(p, comment + 2))
        pk_error_at(p->arena, place, "'//' starts a comment; divide integers with '/', or write floor(a / b)");
}

void pk_advance(pk_parser *p) {
    p->previous_end = (pk_place){p->token.place.source, p->token.place.offset + p->token.length};
    if (p->formula)
        check_comment(p);
    p->token = pk_peek(p);
}

bool pk_at(const pk_parser *p, const char *text) {
    return pk_token_is(&p->token, text);
}

bool pk_accept(pk_parser *p, const char *text) {
    if (!pk_at(p, text))
        return false;
    pk_advance(p);
    return true;
}

void pk_expected(pk_parser *p, const char *what) {
    if (p->token.kind == PK_TOKEN_END)
        pk_error_at(p->arena, p->previous_end, "expected %s, but the source ends", what);
    if (pk_at(p, "->"))
        pk_syntax_error(p, "there are no pointers; take a member with '.'");
    /* A missing semicolon belongs to the line before the token that gives it away. */
    pk_error_at(p->arena, strcmp(what, "';'") == 0 ? p->previous_end : p->token.place, "expected %s, but found '%.*s'",
                what, p->token.length, pk_token_text(&p->token));
}

void pk_expect(pk_parser *p, const char *text) {
    if (!pk_accept(p, text))
        pk_expected(p, pk_arena_print(p->arena, "'%s'", text));
}

bool pk_at_free_word(pk_parser *p, const char *word) {
    return pk_at(p, word) && !pk_lookup(p);
}

bool pk_accept_free_word(pk_parser *p, const char *word) {
    return pk_at_free_word(p, word) && pk_accept(p, word);
}

/* C's keywords, used here or not, and the two truth values. No other word can ever be taken from programs. */
bool pk_is_keyword(const char *word) {
    static const char *const keywords[] = {
        "auto",   "break",  "case",   "char",     "const", "continue", "default",  "do",     "double",
        "else",   "enum",   "extern", "false",    "float", "for",      "goto",     "if",     "inline",
        "int",    "long",   "return", "register", "short", "signed",   "restrict", "sizeof", "static",
        "struct", "switch", "true",   "typedef",  "union", "unsigned", "void",     "while",  "volatile",
    };
    for (size_t i = 0; i < PK_LENGTH(keywords); i++)
        if (keywords[i][0] == word[0] && strcmp(keywords[i], word) == 0)
            return true;
    return false;
}

const char *pk_copy_word(pk_parser *p) {
    char *word = pk_arena_allocate(p->arena, (size_t)p->token.length + 1);
    return memcpy(word, pk_token_text(&p->token), (size_t)p->token.length);
}

pk_node *pk_new_node(pk_parser *p, pk_node_kind kind) {
    pk_node *node = PK_NEW(p->arena, pk_node);
    node->kind = kind;
    node->place = p->token.place;
    return node;
}

void pk_nest(pk_parser *p) {
    if (++p->nesting > PK_MAX_NESTING)
        pk_fail_at(p->arena, PK_ERROR_LIMIT, p->token.place, "this is beyond the limit of %d levels of nesting",
                   PK_MAX_NESTING);
}

void pk_unnest(pk_parser *p) {
    p->nesting--;
}

pk_declaration *pk_parse_name(pk_parser *p, pk_declaration_kind kind) {
    if (pk_at(p, "*") || pk_at(p, "&"))
        pk_syntax_error(p, "there are no pointers or references; take an array, as in 'f32 x[:]', or use inout");
    pk_declaration *declaration = PK_NEW(p->arena, pk_declaration);
    declaration->kind = kind;
    declaration->place = p->token.place;
    declaration->name = pk_copy_word(p);
    if (pk_at(p, "const"))
        pk_syntax_error(p, "'const' goes before the type");
    if (p->token.kind != PK_TOKEN_WORD || pk_is_keyword(declaration->name))
        pk_expected(p, "a name");
    pk_advance(p);
    return declaration;
}

static void bind_name(pk_parser *p, const char *name, pk_declaration *declaration) {
    if (!pk_table_put(&p->names, name, strlen(name), declaration))
        pk_give_up(p->arena, pk_out_of_memory());
}

void pk_declare(pk_parser *p, pk_declaration *declaration) {
    pk_declaration *other = pk_table_find(&p->names, declaration->name, strlen(declaration->name));
    if (other && other->scope == p->scope && other->place.source != declaration->place.source)
        pk_error_at(p->arena, declaration->place, "'%s' is already declared, at %s", declaration->name,
                    pk_place_show(other->place).where);
    if (other && other->scope == p->scope)
        pk_error_at(p->arena, declaration->place, "'%s' is already %s", declaration->name,
                    p->formula && p->function && !other->type ? "an operand" : "declared");
    bind_name(p, declaration->name, declaration);
    declaration->shadowed = other;
    declaration->scope = p->scope;
    declaration->next_in_scope = p->in_scope;
    p->in_scope = declaration;

    declaration->is_global = !p->function;
    declaration->is_library = pk_is_library_place(declaration->place);
    declaration->is_borrowed = p->is_borrowing;
    declaration->slot = p->function ? p->function->slot_count++ : p->module->slot_count++;
    if (declaration->is_global) {
        *p->last_global = declaration;
        p->last_global = &declaration->next;
    }
}

pk_declaration *pk_lookup(pk_parser *p) {
    if (p->token.kind != PK_TOKEN_WORD)
        return NULL;
    return pk_table_find(&p->names, pk_token_text(&p->token), (size_t)p->token.length);
}

void pk_open_scope(pk_parser *p) {
    p->scope++;
}

void pk_close_scope(pk_parser *p) {
    for (; p->in_scope && p->in_scope->scope == p->scope; p->in_scope = p->in_scope->next_in_scope)
        bind_name(p, p->in_scope->name, p->in_scope->shadowed);
    p->scope--;
}
