/* The parser's tokens, scopes and types. */
#include "core/lang/parser.h"

#include <string.h>

#include "core/base/dtype.h"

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

void pk_advance(pk_parser *p) {
    p->previous_end = (pk_place){p->token.place.source, p->token.place.offset + p->token.length};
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
    if (other && other->scope == p->scope)
        pk_error_at(p->arena, declaration->place, "'%s' is already %s", declaration->name,
                    p->formula && p->function && !other->type ? "an operand" : "declared");
    bind_name(p, declaration->name, declaration);
    declaration->shadowed = other;
    declaration->scope = p->scope;
    declaration->next_in_scope = p->in_scope;
    p->in_scope = declaration;

    declaration->is_global = !p->function;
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

static pk_dtype dtype_at(const pk_parser *p) {
    for (pk_dtype type = PK_BOOL; type <= PK_C128; type++)
        if (pk_at(p, pk_dtype_name(type)))
            return type;
    return pk_at(p, "int") ? PK_I32 : pk_at(p, "float") ? PK_F32 : pk_at(p, "double") ? PK_F64 : PK_NO_TYPE;
}

static bool at_c_integer(const pk_parser *p) {
    return pk_at(p, "unsigned") || pk_at(p, "signed") || pk_at(p, "long") || pk_at(p, "short") || pk_at(p, "char");
}

bool pk_at_type(pk_parser *p) {
    const pk_declaration *named = pk_lookup(p);
    if (named)
        return named->kind == DECLARED_GENERIC || named->kind == DECLARED_TYPEDEF || named->kind == DECLARED_STRUCT;
    if (pk_at(p, "acc")) {
        const pk_token next = pk_peek(p);
        return pk_token_is(&next, "<");
    }
    return dtype_at(p) || pk_at(p, "index") || pk_at(p, "auto") || pk_at(p, "void") || pk_at(p, "struct") ||
           at_c_integer(p);
}

/* The lexer takes the end of f<acc<T>> for a shift. */
void pk_close_angle(pk_parser *p) {
    if (pk_token_text(&p->token)[0] == '>')
        p->token.length = 1;
    pk_expect(p, ">");
}

pk_node *pk_parse_type(pk_parser *p) {
    pk_accept(p, "struct");
    if (at_c_integer(p))
        pk_syntax_error(p, "name an integer type by its width: i8, i16, i32, i64, u8, u16, u32 or u64");
    if (!pk_at_type(p) || pk_at(p, "struct"))
        pk_expected(p, "a type");
    pk_node *type = pk_new_node(p, NODE_NAMED_TYPE);
    type->declaration = pk_lookup(p);
    if (!type->declaration) {
        type->dtype = dtype_at(p);
        type->kind = type->dtype         ? NODE_DTYPE
                     : pk_at(p, "index") ? NODE_INDEX
                     : pk_at(p, "auto")  ? NODE_AUTO
                     : pk_at(p, "void")  ? NODE_VOID
                                         : NODE_ACC;
    }
    pk_advance(p);
    if (type->kind == NODE_ACC) {
        pk_nest(p);
        pk_expect(p, "<");
        type->a = pk_parse_type(p);
        pk_close_angle(p);
        pk_unnest(p);
    }
    return type;
}
