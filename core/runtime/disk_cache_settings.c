/* Which folder and which limit: from the arguments, or else from the environment. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/runtime/disk_cache.h"

/* Some thousands of kernels, and a small part of a cluster's usual quota for a home folder. */
enum { DEFAULT_LIMIT = 256 << 20 };

/* A set-user-ID program must not load code from where its caller says. */
static const char *setting(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool parse_bytes(const char *text, int64_t *bytes) {
    static const char *const units[][3] = {{"", "B", "B"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    const char *unit = text;
    int64_t count = 0;
    for (; *unit >= '0' && *unit <= '9'; unit++)
        if (__builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, *unit - '0', &count))
            return false;
    for (size_t power = 0; unit != text && power < PK_LENGTH(units); power++)
        for (size_t i = 0; i < PK_LENGTH(units[power]); i++)
            if (pk_same_letters(unit, units[power][i]))
                return !__builtin_mul_overflow(count, INT64_C(1) << (10 * power), bytes);
    return false;
}

/* 0 means off. */
static pk_status default_limit(int64_t *limit) {
    const char *text = setting("POLYKERN_CACHE_LIMIT");
    *limit = DEFAULT_LIMIT;
    if (text && !parse_bytes(text, limit))
        return pk_fail(PK_ERROR_ARGUMENT,
                       "POLYKERN_CACHE_LIMIT is '%.100s', but must be a size such as 1000000, 500M or 2G, or 0 for no "
                       "cache",
                       text);
    return PK_OK;
}

/* As the XDG specification asks, a relative path counts as unset. */
static void add_folder_under_home(pk_text *path) {
    const char *caches = setting("XDG_CACHE_HOME"), *home = setting("HOME");
    if (caches && caches[0] == '/')
        pk_text_print(path, "%s/polykern", caches);
    else if (home && home[0] == '/')
        pk_text_print(path, "%s/.cache/polykern", home);
}

/* Adds nothing for a relative path whose working folder has been removed. */
static void add_absolute(pk_text *path, const char *folder) {
    char *here = folder[0] == '/' ? NULL : getcwd(NULL, 0);
    if (here)
        pk_text_print(path, "%s/%s", strcmp(here, "/") == 0 ? "" : here, folder);
    else if (folder[0] == '/')
        pk_text_print(path, "%s", folder);
    free(here);
    /* With a slash at its end, a link would be followed even by lstat. */
    while (path->length > 1 && path->data[path->length - 1] == '/')
        path->data[--path->length] = '\0';
}

pk_status pk_disk_cache_open(pk_disk_cache *cache, const char *folder, int64_t limit) {
    *cache = (pk_disk_cache){0};
    if (limit < -1)
        return pk_fail(
            PK_ERROR_ARGUMENT,
            "params.cache_limit is %lld, but must be a number of bytes, 0 for the default or -1 for no cache",
            (long long)limit);
    if (limit == 0)
        PK_TRY(default_limit(&limit));
    if (limit <= 0)
        return PK_OK;

    const char *named = folder && *folder ? folder : setting("POLYKERN_CACHE_DIR");
    pk_text path = {0};
    if (named)
        add_absolute(&path, named);
    else
        add_folder_under_home(&path);
    if (path.failed) {
        pk_text_free(&path);
        return pk_out_of_memory();
    }
    *cache = (pk_disk_cache){.folder = path.data, .limit = limit, .is_under_home = !named};
    return PK_OK;
}

void pk_disk_cache_close(pk_disk_cache *cache) {
    free(cache->folder);
    *cache = (pk_disk_cache){0};
}
