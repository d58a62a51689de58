/* Structs that start with their own size, and so may come from another release. All inline, so that the MPI library,
 * which cannot link to the core's own functions, can share it. */
#ifndef PK_BASE_PARAMS_H
#define PK_BASE_PARAMS_H

#include <stdio.h>
#include <string.h>

#include "core/base/error.h"

static inline pk_status pk_stated_size(const char *name, const void *theirs, size_t *size) {
    enum { LARGEST_STRUCT = 4096 }; /* none will ever be this large, so a larger size was never set */
    memcpy(size, theirs, sizeof *size);
    if (*size >= sizeof *size && *size <= LARGEST_STRUCT && *size % sizeof *size == 0)
        return PK_OK;
    char message[96];
    snprintf(message, sizeof message, "%s.size is %zu; set it to the struct's sizeof", name, *size);
    pk_set_last_error(message);
    return PK_ERROR_ARGUMENT;
}

/* Copies a caller's params, or the defaults for NULL, into ours, which can then be passed on. */
static inline pk_status pk_params_read(void *ours, size_t our_size, const void *theirs) {
    size_t size = 0;
    memset(ours, 0, our_size);
    if (theirs)
        PK_TRY(pk_stated_size("params", theirs, &size));
    for (size_t i = our_size; i < size; i += sizeof size) {
        if (memcmp((const char *)theirs + i, &(size_t){0}, sizeof size) != 0) {
            pk_set_last_error("params sets an option that version " PK_VERSION " does not have");
            return PK_ERROR_ARGUMENT;
        }
    }
    if (theirs)
        memcpy(ours, theirs, size < our_size ? size : our_size);
    memcpy(ours, &our_size, sizeof our_size);
    return PK_OK;
}

#endif
