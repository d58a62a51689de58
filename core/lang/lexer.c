#include "core/lang/lexer.h"

#include <math.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/lang/advice.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c) != NULL;
}

bool pk_token_is(const pk_token *token, const char *text) {
    const char *own = pk_token_text(token);
    return own[0] == text[0] && strncmp(own, text, (size_t)token->length) == 0 && text[token->length] == '\0';
}

static pk_place skip_space(pk_arena *arena, pk_place place) {
    const char *text = place.source->text, *at = text + place.offset;
    if (at == text && strncmp(at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        place.offset = (int)(at - text);
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else if (at[0] == '/' && at[1] == '*') {
            at = strstr(at + 2, "*/");
            if (!at)
                pk_error_at(arena, place, "this comment never ends");
            at += 2;
        } else {
            return place;
        }
    }
}

static int digit_value(char c) {
    if (is_digit(c))
        return c - '0';
    return is_one_of(c, "abcdefABCDEF") ? (c | 0x20) - 'a' + 10 : 99;
}

static const char *lex_integer(pk_arena *arena, pk_token *token, const char *at, unsigned base) {
    uint64_t value = 0;
    for (; (unsigned)digit_value(*at) < base; at++)
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, (unsigned)digit_value(*at), &value))
            pk_error_at(arena, token->place, "this integer does not fit 64 bits");
    token->number = pk_unsigned(value);

    bool is_unsigned = false;
    int longs = 0;
    for (; is_one_of(*at, is_unsigned ? "" : "uU") || is_one_of(*at, longs == 2 ? "" : "lL"); at++) {
        is_unsigned |= is_one_of(*at, "uU");
        longs += is_one_of(*at, "lL");
    }
    if (is_unsigned)
        token->suffix = longs || value > UINT32_MAX ? PK_U64 : PK_U32;
    else if (longs)
        token->suffix = value > INT64_MAX ? PK_U64 : PK_I64;
    return at;
}

static const char *lex_real(pk_arena *arena, pk_token *token) {
    char *end;
    token->number = pk_real(pk_parse_real(pk_token_text(token), &end));
    if (is_one_of(*end, "fF")) {
        token->suffix = PK_F32;
        end++;
    }
    if (isinf(token->number.real) || (token->suffix && isinf((float)token->number.real)))
        pk_error_at(arena, token->place, "this number is too large for %s", token->suffix ? "f32" : "f64");
    return end;
}

static const char *lex_number(pk_arena *arena, pk_token *token) {
    const char *start = pk_token_text(token), *end;
    const bool is_hex = start[0] == '0' && is_one_of(start[1], "xX") && digit_value(start[2]) < 16;
    const char *digits = is_hex ? start + 2 : start;
    const char after = digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")];
    if (is_one_of(after, is_hex ? ".pP" : ".eE"))
        end = lex_real(arena, token);
    else
        end = lex_integer(arena, token, digits, is_hex ? 16 : start[0] == '0' ? 8 : 10);
    if (is_word_character(*end) || *end == '.')
        pk_error_at(arena, token->place, "this is not a valid number");
    return end;
}

static const char *lex_symbol(pk_arena *arena, const pk_token *token) {
    static const char *const long_symbols[] = {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
                                               "--",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "->"};
    const char *at = pk_token_text(token);
    for (size_t i = 0; i < PK_LENGTH(long_symbols); i++)
        if (at[0] == long_symbols[i][0] && strncmp(at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return at + strlen(long_symbols[i]);
    if (is_one_of(*at, "+-*/%&|^~!<>=?:;,.()[]{}"))
        return at + 1;
    if (*at == '#')
        pk_error_at(arena, token->place, "there is no preprocessor; %s", pk_directive_advice(at + 1));
    if (*at == '"' || *at == '\'')
        pk_error_at(arena, token->place, "there are no strings or characters in kernels");
    pk_error_at(arena, token->place, "this character cannot stand outside a comment%s",
                *at & 0x80 ? ": it is not ASCII, though it may look like a space, a dash or a letter" : "");
}

pk_token pk_lex(pk_arena *arena, pk_place place) {
    pk_token token = {.place = skip_space(arena, place)};
    const char *start = pk_token_text(&token), *end = start;
    if (is_digit(start[0]) || (start[0] == '.' && is_digit(start[1]))) {
        token.kind = PK_TOKEN_NUMBER;
        end = lex_number(arena, &token);
    } else if (is_word_character(*start)) {
        token.kind = PK_TOKEN_WORD;
        while (is_word_character(*end))
            end++;
    } else if (*start) {
        token.kind = PK_TOKEN_SYMBOL;
        end = lex_symbol(arena, &token);
    }
    token.length = (int)(end - start);
    return token;
}
