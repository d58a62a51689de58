/* Places in source, and how messages show them. */
#ifndef PK_LANG_PLACE_H
#define PK_LANG_PLACE_H

#include <stdbool.h>

#include "core/base/embedded.h"

typedef struct pk_place {
    const pk_source *source;
    int offset;
} pk_place;

typedef struct pk_place_text {
    char where[1024];  /* "file:line:column" */
    char excerpt[384]; /* the line, and a caret on the next */
} pk_place_text;

pk_place_text pk_place_show(pk_place place);

/* Showing a place counts the lines before it. To show many, keep some marks, and count on from those. */
typedef struct pk_place_mark {
    int offset, line, column, line_start;
} pk_place_mark;

pk_place_mark pk_place_start(const pk_source *source);
pk_place_mark pk_place_advance(pk_place_mark mark, pk_place to);
pk_place_text pk_place_show_from(pk_place_mark earlier, pk_place place);

/* The language's own helpers, which programs cannot see. The list ends with NULL. */
extern const pk_source *const pk_library_sources[];
bool pk_is_library_place(pk_place place);

#endif
