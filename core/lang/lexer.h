#ifndef PK_LANG_LEXER_H
#define PK_LANG_LEXER_H

#include <polykern/value.h>

#include "core/lang/arena.h"

typedef enum pk_token_kind { PK_TOKEN_END, PK_TOKEN_WORD, PK_TOKEN_NUMBER, PK_TOKEN_SYMBOL } pk_token_kind;

typedef struct pk_token {
    pk_token_kind kind;
    pk_place place;
    int length;
    pk_value number;
    pk_dtype suffix; /* the type that a number's suffix asks for, if it has one */
} pk_token;

static inline const char *pk_token_text(const pk_token *token) {
    return token->place.source->text + token->place.offset;
}

bool pk_token_is(const pk_token *token, const char *text);

/* The first token at or after a place. */
pk_token pk_lex(pk_arena *arena, pk_place place);

#endif
