#include "tools/lines.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DOS_END_OF_FILE = 0x1a, LONGEST_NUMBER = 400 };

bool lines_open(lines *in, const char *path, char *message) {
    const bool is_stdin = strcmp(path, "-") == 0;
    *in =
        (lines){.file = is_stdin ? stdin : fopen(path, "rb"), .path = is_stdin ? "<stdin>" : path, .message = message};
    if (!in->file)
        snprintf(message, LINES_MESSAGE_BYTES, "%s: %s", path, strerror(errno));
    return in->file != NULL;
}

void lines_close(lines *in) {
    if (in->file != stdin)
        fclose(in->file);
}

bool lines_fail(const lines *in, const char *format, ...) {
    const int used =
        snprintf(in->message, LINES_MESSAGE_BYTES, "%.500s:%" PRId64 ": ", in->path, in->number ? in->number : 1);
    va_list args;
    va_start(args, format);
    vsnprintf(in->message + used, LINES_MESSAGE_BYTES - (size_t)used, format, args);
    va_end(args);
    return false;
}

static bool refuse_binary(const lines *in, size_t length) {
    if (in->number == 1 && length <= 3)
        return lines_fail(in, "this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    return lines_fail(in, "this line has a NUL byte, so the file is not text");
}

/* Keeps the start of the line. What does not fit must be part of a comment. */
static bool read_line(lines *in, bool *is_at_end) {
    size_t length = 0;
    bool has_comment = false;
    int c = getc_unlocked(in->file);
    *is_at_end = c == EOF;
    in->number += !*is_at_end;
    for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(in->file)) {
        has_comment |= c == '%' || c == '#';
        if (in->number == 1 && length == 2 && memcmp(in->text, "\x1f\x8b", 2) == 0)
            return lines_fail(in, "the file is compressed; unpack it with gunzip first");
        if (c == '\0')
            return refuse_binary(in, length);
        if (length + 1 < sizeof in->text)
            in->text[length++] = (char)(c == DOS_END_OF_FILE ? ' ' : c);
        else if (!has_comment && !isspace(c))
            return lines_fail(in, "this line is longer than %d characters; put one entry on each line", LINE_BYTES - 1);
    }
    if (c == '\r' && (c = getc_unlocked(in->file)) != '\n' && c != EOF)
        ungetc(c, in->file);
    in->text[length] = '\0';
    return !ferror(in->file) || lines_fail(in, "%s", strerror(errno));
}

static void split_fields(lines *in) {
    char *text = in->text, *rest;
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    for (char *space; (space = strstr(text, "\xc2\xa0"));) /* a no-break space, pasted from a web page */
        memset(space, ' ', 2);
    char *marks = text + strspn(text, " \t"), *word = marks + strspn(marks, "% ");
    if (*marks == '%' && !in->has_fields && strncasecmp(word, "MatrixMarket", 12) == 0)
        text = word;
    text[strcspn(text, "%#")] = '\0';
    for (char *field = strtok_r(text, " \t\f\v", &rest); field; field = strtok_r(NULL, " \t\f\v", &rest))
        if (in->field_count++ < LINE_FIELDS)
            in->fields[in->field_count - 1] = field;
    in->has_fields |= in->field_count > 0;
}

bool lines_next(lines *in) {
    in->field_count = 0;
    for (bool is_at_end = false; !is_at_end && in->field_count == 0; split_fields(in))
        if (!read_line(in, &is_at_end))
            return false;
    return true;
}

/* Fortran writes D or Q for the exponent, and drops the letter from one of three digits: 1.5-120. */
static void respell_exponent(char *out, const char *text) {
    for (const char *at = text; *at; at++) {
        const bool follows_digits = at > text && (isdigit((unsigned char)at[-1]) || at[-1] == '.');
        if (follows_digits && (*at == '+' || *at == '-') && strchr(text, '.') && strlen(at) == 4)
            *out++ = 'e';
        *out++ = (char)(follows_digits && strchr("dDqQ", *at) ? 'e' : *at);
    }
    *out = '\0';
}

bool lines_real(const lines *in, int field, double *value) {
    const char *text = in->fields[field];
    char plain[LONGEST_NUMBER + 2], *end = NULL;
    if (strlen(text) <= LONGEST_NUMBER && !strpbrk(text, "xX")) {
        respell_exponent(plain, text);
        errno = 0;
        *value = strtod(plain, &end);
    }
    if (!end || *end || end == plain)
        return lines_fail(in, "'%.40s' is not a number%s", text,
                          strpbrk(text, ",;") ? "; use a decimal point, and spaces between numbers" : "");
    if (errno == ERANGE && isinf(*value))
        return lines_fail(in, "'%.40s' is too large for f64", text);
    return true;
}

bool lines_whole(const lines *in, int field, const char *what, int64_t lowest, int64_t highest, int64_t *value) {
    double real = 0;
    if (!lines_real(in, field, &real))
        return false;
    if (real != floor(real) || real < (double)lowest || real > (double)highest)
        return lines_fail(in, "the %s is %.40s, but must be a whole number from %" PRId64 " to %" PRId64, what,
                          in->fields[field], lowest, highest);
    *value = (int64_t)real;
    return true;
}
