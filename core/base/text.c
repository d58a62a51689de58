#include "core/base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool pk_text_reserve(pk_text *text, size_t extra) {
    if (text->failed)
        return false;
    if (text->length + extra < text->capacity)
        return true;
    const size_t capacity = 2 * (text->length + extra) + 256;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void pk_text_vprint(pk_text *text, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        text->failed = true;
    else if (pk_text_reserve(text, (size_t)length))
        text->length += (size_t)vsnprintf(text->data + text->length, (size_t)length + 1, format, args);
}

void pk_text_print(pk_text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    pk_text_vprint(text, format, args);
    va_end(args);
}

bool pk_text_add_pointer(pk_text *list, void *pointer) {
    const size_t length = list->length;
    const bool had_failed = list->failed;
    pk_text_add(list, &pointer, sizeof pointer);
    list->failed = had_failed;
    return list->length > length;
}

void *pk_text_pointer(const pk_text *list, size_t index) {
    return ((void *const *)list->data)[index];
}

void pk_text_add_settings(pk_text *text, const char *const *variables) {
    for (; *variables; variables++)
        if (pk_environment(*variables))
            pk_text_print(text, "%s=%s\n", *variables, pk_environment(*variables));
}

void pk_text_clear(pk_text *text) {
    text->length = 0;
    text->failed = false;
    if (text->data)
        text->data[0] = '\0';
}

void pk_text_free(pk_text *text) {
    free(text->data);
    *text = (pk_text){0};
}

static locale_t c_locale;

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Switches this thread alone, and returns the locale to go back to. */
static locale_t enter_c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return uselocale(c_locale);
}

double pk_parse_real(const char *text, char **end) {
    locale_t previous = enter_c_locale();
    const double value = strtod(text, end);
    uselocale(previous);
    return value;
}

void pk_format_real(char *buffer, size_t size, int digits, double value) {
    locale_t previous = enter_c_locale();
    snprintf(buffer, size, "%.*g", digits, value);
    uselocale(previous);
}

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool starts_with_letters(const char *text, const char *part) {
    for (; *part; text++, part++)
        if (lower(*text) != lower(*part))
            return false;
    return true;
}

bool pk_same_letters(const char *a, const char *b) {
    return strlen(a) == strlen(b) && starts_with_letters(a, b);
}

bool pk_contains_letters(const char *text, const char *part) {
    for (; *text; text++)
        if (starts_with_letters(text, part))
            return true;
    return false;
}
