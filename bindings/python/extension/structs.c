#include "structs.h"

#include <stdlib.h>

#include "core/base/dtype.h"

static const char *type_named(char letter) {
    return letter == PK_NO_MEMBER ? "no number" : pk_dtype_name((pk_dtype)(letter - PK_MEMBER_LETTERS));
}

pk_status py_check_members(const char *name, const char *given, const char *declared) {
    const size_t bytes = strcspn(declared, ";");
    for (const char *member = declared + bytes; *member; member += 1 + strcspn(member + 1, ";")) {
        const int length = (int)strcspn(member, "=") + 1;
        const char *found = memmem(given, strlen(given), member, (size_t)length);
        const long theirs = found ? strtol(found + length, NULL, 10) : -1, ours = strtol(member + length, NULL, 10);
        if (found && theirs != ours)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "the member '%.*s' of %s is at byte %ld in its dtype, but at byte %ld in the kernel's "
                           "struct; give both the same order and types",
                           length - 2, member + 1, name, theirs, ours);
    }
    for (size_t at = 0; at < bytes && given[at]; at++)
        if (declared[at] != PK_NO_MEMBER && declared[at] != given[at])
            return pk_fail(PK_ERROR_ARGUMENT,
                           "the dtype of %s has %s at byte %zu, but the kernel's struct has %s there; give both the "
                           "same order and types",
                           name, type_named(given[at]), at, type_named(declared[at]));
    return PK_OK;
}
