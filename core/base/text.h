/* Growing strings and byte keys, and numbers as text in any locale. */
#ifndef PK_BASE_TEXT_H
#define PK_BASE_TEXT_H

#include <stdarg.h>
#include <string.h>

#include "core/base/error.h"

#define PK_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* Zero is an empty text. Running out of memory sets `failed`, and later additions do nothing, so one check
 * at the end is enough. `data` is NULL or ends in a NUL. */
typedef struct pk_text {
    char *data;
    size_t length, capacity;
    bool failed;
} pk_text;

/* Makes room for this many more bytes, and the NUL. */
bool pk_text_reserve(pk_text *text, size_t extra);

/* Inline, since keys are made of many short pieces whose lengths are constants. */
static inline void pk_text_add(pk_text *text, const void *bytes, size_t length) {
    if ((text->failed || text->length + length >= text->capacity) && !pk_text_reserve(text, length))
        return;
    char *end = text->data + text->length;
    text->length += length;
    if (length > 0) /* an empty text's data may be NULL */
        memcpy(end, bytes, length);
    end[length] = '\0';
}

void pk_text_print(pk_text *text, const char *format, ...) PK_PRINTF(2, 3);
void pk_text_vprint(pk_text *text, const char *format, va_list args) PK_PRINTF(2, 0);
void pk_text_add_settings(pk_text *text, const char *const *variables); /* of the environment, up to a NULL */
void pk_text_clear(pk_text *text);                                      /* keeps the storage */
void pk_text_free(pk_text *text);

static inline const char *pk_text_string(const pk_text *text) {
    return text->data ? text->data : "";
}

/* A text also serves as a growing list of pointers. Adding gives false if memory ran out, and the list stays whole. */
bool pk_text_add_pointer(pk_text *list, void *pointer);
void *pk_text_pointer(const pk_text *list, size_t index);

static inline size_t pk_text_pointer_count(const pk_text *list) {
    return list->length / sizeof(void *);
}

/* strtod and "%.*g" with a decimal point, whatever the locale. */
double pk_parse_real(const char *text, char **end);
void pk_format_real(char *buffer, size_t size, int digits, double value);

/* Comparisons that ignore the case of ASCII letters, whatever the locale. */
bool pk_same_letters(const char *a, const char *b);
bool pk_contains_letters(const char *text, const char *part);

#endif
