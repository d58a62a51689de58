/* Saying why a word means nothing here, and what the writer probably wanted. */
#include <string.h>

#include "core/base/dtype.h"
#include "core/lang/advice.h"
#include "core/lang/parser.h"

/* Whether a later line starts like `type name(`. */
static bool is_defined_later(const pk_parser *p, const char *word) {
    const char *text = pk_token_text(&p->token);
    for (const char *line = text; (line = strchr(line, '\n')) && *++line;) {
        const char *end = line + strcspn(line, "(\n"), *name = memmem(line, (size_t)(end - line), word, strlen(word));
        if (!strchr(" \t/", line[0]) && *end == '(' && name > line && name[-1] == ' ' &&
            strchr("(< ", name[strlen(word)]))
            return true;
    }
    return false;
}

static pk_suggestion suggest(const pk_parser *p, const char *word, bool wants_type) {
    static const char *const type_words[] = {"float", "double", "int",   "index",  "auto",   "void",
                                             "const", "local",  "inout", "kernel", "struct", "typedef"};
    static const char *const other_words[] = {"return", "while", "for",   "else", "break",    "continue", "switch",
                                              "unroll", "true",  "false", "M_PI", "INFINITY", "NAN"};
    pk_speller speller = {.word = word};
    for (const pk_declaration *d = p->in_scope; d; d = d->next_in_scope)
        if (wants_type ? pk_declares_type(d) : d->kind != DECLARED_KERNEL)
            pk_speller_offer(&speller, d->name);
    if (!wants_type)
        pk_builtin_offer_names(&speller);
    if (!wants_type && p->formula)
        pk_speller_offer(&speller, "position");
    for (size_t i = 0; i < PK_LENGTH(type_words); i++)
        pk_speller_offer(&speller, type_words[i]);
    for (pk_dtype type = PK_BOOL; type <= PK_C128; type++)
        pk_speller_offer(&speller, pk_dtype_name(type));
    for (size_t i = 0; !wants_type && i < PK_LENGTH(other_words); i++)
        pk_speller_offer(&speller, other_words[i]);
    return pk_speller_suggest(&speller);
}

void pk_unknown_word(pk_parser *p, bool wants_type) {
    const char *word = pk_copy_word(p), *advice = pk_word_advice(word);
    if (p->token.kind != PK_TOKEN_WORD || (pk_is_keyword(word) && !advice) || pk_lookup(p))
        pk_expected(p, wants_type ? "a type" : "an expression");
    if (!wants_type && p->function && !p->formula && strcmp(word, p->function->name) == 0)
        pk_syntax_error(p, "'%s' cannot call itself: there is no recursion", word);
    if (!wants_type && is_defined_later(p, word))
        pk_syntax_error(p, "'%s' is not declared yet; move its definition above this", word);
    const char *what = wants_type ? "a type" : p->formula ? "an operand, nor declared" : "declared";
    if (advice)
        pk_syntax_error(p, "'%s' is not %s: %s", word, pk_is_keyword(word) ? "in this language" : what, advice);
    pk_syntax_error(p, "'%s' is not %s%s", word, what, suggest(p, word, wants_type).text);
}
