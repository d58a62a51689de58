#include "core/base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "core/base/text.h"

pk_status pk_library_open(void **library, const char *variable, const char *const *names) {
    const char *path = pk_environment(variable);
    if (path) {
        *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        return *library ? PK_OK : pk_fail(PK_ERROR_UNAVAILABLE, "%s does not load (%s)", variable, dlerror());
    }
    pk_text tried = {0};
    for (*library = NULL; *names && !*library; names++) {
        *library = dlopen(*names, RTLD_NOW | RTLD_LOCAL);
        if (*library)
            break;
        /* A file that is there but does not load has a reason worth showing. */
        const char *reason = dlerror();
        const bool absent = strncmp(reason, *names, strlen(*names)) == 0 && strstr(reason, "cannot open");
        pk_text_print(&tried, "%s%s", tried.length ? ", " : "", absent ? *names : reason);
    }
    if (!*library)
        pk_set_error("could not load %s (%s can give its path)", pk_text_string(&tried), variable);
    pk_text_free(&tried);
    return *library ? PK_OK : PK_ERROR_UNAVAILABLE;
}

bool pk_library_find(void *library, const char *name, void *slot) {
    void *address = dlsym(library, name);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

pk_status pk_library_bind(void *library, const pk_symbol *symbols, size_t count, void *table) {
    for (size_t i = 0; i < count; i++)
        if (!pk_library_find(library, symbols[i].name, (char *)table + symbols[i].offset))
            return pk_fail(PK_ERROR_UNAVAILABLE, "the library has no %s, so it is too old or the wrong file",
                           symbols[i].name);
    return PK_OK;
}
