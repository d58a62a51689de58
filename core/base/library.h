/* Opening vendor libraries at run time. They are never closed: their own exit code may still need them. */
#ifndef PK_BASE_LIBRARY_H
#define PK_BASE_LIBRARY_H

#include "core/base/error.h"

/* Opens the file that the environment variable names if it is set, and otherwise the first of `names` that
 * loads. `names` ends with NULL. */
pk_status pk_library_open(void **library, const char *variable, const char *const *names);

/* A function to look up, and where in a table of function pointers it goes. */
typedef struct pk_symbol {
    const char *name;
    size_t offset;
} pk_symbol;

pk_status pk_library_bind(void *library, const pk_symbol *symbols, size_t count, void *table);

/* Looks up one function that may be absent, into the function pointer at `slot`. */
bool pk_library_find(void *library, const char *name, void *slot);

#endif
