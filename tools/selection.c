#include "tools/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const malformed = "expected indices such as 0,3,4 or a range such as 0:10:2";
static const char *const negative = "indices count from 0, and never from the end";

/* Reads a number, if there is one, and the spaces around it. */
static bool read_number(const char **text, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(*text, &end, 10);
    const bool found = end != *text && errno == 0;
    *text = found ? end : *text;
    *text += strspn(*text, " \t");
    return found;
}

static const char *parse_range(selection *s, const char *text) {
    for (int part = 0;; part++, text++) {
        s->is_given[part] = read_number(&text, &s->range[part]);
        if (*text != ':' || part == 2)
            break;
    }
    if (*text)
        return malformed;
    if (s->is_given[2] && s->range[2] == 0)
        return "the step cannot be 0";
    /* Going down, a stop of -1 is the way to include 0. */
    return s->range[0] < 0 || s->range[1] < (s->range[2] < 0 ? -1 : 0) ? negative : NULL;
}

static const char *parse_list(selection *s, const char *text) {
    s->list = malloc(sizeof *s->list * (strlen(text) / 2 + 1));
    if (!s->list)
        return "out of memory";
    do {
        if (!read_number(&text, &s->list[s->count]))
            return malformed;
        if (s->list[s->count++] < 0)
            return negative;
    } while (*text == ',' && *++text);
    return *text ? malformed : NULL;
}

const char *selection_parse(selection *s, const char *text) {
    *s = (selection){0};
    return strchr(text, ':') ? parse_range(s, text) : parse_list(s, text);
}

pk_index selection_index(const selection *s, int64_t size) {
    if (s->list)
        return pk_index_list(PK_I64, s->count, s->list, 0);
    const int64_t step = s->is_given[2] ? s->range[2] : 1;
    return pk_index_range(s->is_given[0] ? s->range[0]
                          : step > 0     ? 0
                                         : size - 1,
                          s->is_given[1] ? s->range[1]
                          : step > 0     ? size
                                         : -1,
                          step);
}
