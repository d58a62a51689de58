/* Opening vendor libraries at run time. They are never closed: their own exit code may still need them. */
#ifndef PK_BASE_LIBRARY_H
#define PK_BASE_LIBRARY_H

#include "core/base/text.h"

/* `which` is as for pk_library_set_path. Opens the file that was named for it, and otherwise the first of `names` that
 * loads, from the usual places or else from an added folder. `names` ends with NULL. */
pk_status pk_library_open(void **library, const char *which, const char *const *names);

/* Whether a file was named for it, by the API or in the environment. None can be afterwards. */
bool pk_library_is_named(const char *which);

/* A function to look up, and where in a table of function pointers it goes. */
typedef struct pk_symbol {
    const char *name;
    size_t offset;
} pk_symbol;

pk_status pk_library_bind(void *library, const pk_symbol *symbols, size_t count, void *table);

/* Looks up one function that may be absent, into the function pointer at `slot`. */
bool pk_library_find(void *library, const char *name, void *slot);

/* Adds the path, size and date of the file that the function at `slot` comes from. Version numbers leave out patches.
 */
void pk_library_identify(const void *slot, pk_text *key);

#endif
