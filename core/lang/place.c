#include "core/lang/place.h"

#include <stdio.h>
#include <string.h>

#include "core/base/integer.h"

/* Of a very long line, this much is shown on each side of the place. */
enum { CONTEXT_BYTES = 100, LONGEST_CHARACTER = 4 };

const pk_source *const pk_library_sources[] = {&pk_source_library_numbers, &pk_source_library_complex,
                                               &pk_source_library_groups, &pk_source_library_random, NULL};

bool pk_is_library_place(pk_place place) {
    for (const pk_source *const *source = pk_library_sources; *source; source++)
        if (place.source == *source)
            return true;
    return false;
}

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

pk_place_mark pk_place_start(const pk_source *source) {
    const int skipped = strncmp(source->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (pk_place_mark){skipped, 1, 1, skipped};
}

pk_place_mark pk_place_advance(pk_place_mark mark, pk_place to) {
    for (const char *c = to.source->text + mark.offset; mark.offset < to.offset; c++) {
        mark.offset++;
        mark.column += !continues_character(*c);
        if (*c == '\n' || (*c == '\r' && c[1] != '\n'))
            mark = (pk_place_mark){mark.offset, mark.line + 1, 1, mark.offset};
    }
    return mark;
}

pk_place_text pk_place_show(pk_place place) {
    return pk_place_show_from(pk_place_start(place.source), place);
}

pk_place_text pk_place_show_from(pk_place_mark earlier, pk_place place) {
    const pk_place_mark mark = pk_place_advance(earlier, place);
    const char *at = place.source->text + mark.offset;
    const char *start = at - pk_min(mark.offset - mark.line_start, CONTEXT_BYTES);
    while (start < at && continues_character(*start))
        start++;
    const char *end = at;
    while (*end && *end != '\n' && *end != '\r' &&
           end - at < CONTEXT_BYTES + (continues_character(*end) ? LONGEST_CHARACTER : 0))
        end++;

    char padding[CONTEXT_BYTES + 1] = {0};
    for (size_t i = 0, length = 0; start + i < at; i++)
        if (!continues_character(start[i]))
            padding[length++] = start[i] == '\t' ? '\t' : ' ';
    pk_place_text shown;
    snprintf(shown.where, sizeof shown.where, "%.1000s:%d:%d", place.source->name, mark.line, mark.column);
    snprintf(shown.excerpt, sizeof shown.excerpt, "%.*s\n%s^", (int)(end - start), start, padding);
    return shown;
}
