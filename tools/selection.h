/* The L of --rows and --cols: "0,3,4" or "start:stop:step". */
#ifndef TOOLS_SELECTION_H
#define TOOLS_SELECTION_H

#include <polykern/view.h>

typedef struct selection {
    int64_t *list; /* NULL for a range; the caller frees it */
    int64_t count;
    int64_t range[3];
    bool is_given[3]; /* of a range's parts; zeroed, a selection takes everything */
} selection;

/* Returns NULL, or what is wrong with the text. */
const char *selection_parse(selection *s, const char *text);

/* For an axis of this size. The index borrows the list. */
pk_index selection_index(const selection *s, int64_t size);

#endif
