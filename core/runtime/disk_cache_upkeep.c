/* The public calls of cache.h. */
#include <errno.h>
#include <fcntl.h>
#include <polykern/cache.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/value.h"
#include "core/runtime/disk_cache_files.h"

/* A folder can be looked at and cleared even while the cache is off, so the limit plays no part. */
static pk_status locate(pk_disk_cache *cache, const char *dir) {
    PK_TRY(pk_disk_cache_open(cache, dir, INT64_MAX));
    if (cache->folder)
        return PK_OK;
    if (!cache->is_under_home)
        return pk_fail(PK_ERROR_FILE, "the cache folder is relative to a working folder that cannot be found");
    return pk_fail(PK_ERROR_UNAVAILABLE, "there is no cache folder: POLYKERN_CACHE_DIR is unset, and neither "
                                         "XDG_CACHE_HOME nor HOME is an absolute path");
}

static pk_status default_dir(char *path, size_t size) {
    if (!path)
        return pk_fail(PK_ERROR_ARGUMENT, "path is NULL");
    pk_disk_cache cache;
    PK_TRY(locate(&cache, NULL));
    const size_t needed = strlen(cache.folder) + 1;
    if (needed <= size)
        memcpy(path, cache.folder, needed);
    pk_disk_cache_close(&cache);
    return needed <= size ? PK_OK : pk_fail(PK_ERROR_ARGUMENT, "size is %zu, but the path needs %zu", size, needed);
}

pk_status pk_cache_default_dir(char *path, size_t size) {
    return pk_report(__func__, default_dir(path, size));
}

/* Gives 0 or an errno. */
typedef int (*listing_work)(const pk_cache_folder *folder, const pk_cache_listing *listing, void *state);

/* A folder that does not exist needs no work. */
static pk_status with_listing(const char *dir, pk_cache_purpose purpose, listing_work work, void *state) {
    pk_disk_cache cache;
    PK_TRY(locate(&cache, dir));
    pk_cache_folder folder;
    if (pk_cache_folder_open(&folder, &cache, purpose)) {
        pk_cache_listing listing;
        folder.error = pk_cache_list(&listing, &folder);
        if (!folder.error)
            folder.error = work(&folder, &listing, state);
        free(listing.files);
        pk_cache_folder_close(&folder);
    }
    const bool is_done = !folder.refusal && (folder.error == 0 || folder.error == ENOENT);
    const pk_status status = is_done ? PK_OK : pk_cache_folder_fail(&folder, &cache);
    pk_disk_cache_close(&cache);
    return status;
}

static int count_files(const pk_cache_folder *folder, const pk_cache_listing *listing, void *state) {
    pk_cache_info *info = state;
    info->bytes = listing->bytes;
    for (size_t i = 0; i < listing->count; i++)
        info->kernels += !listing->files[i].is_partial;
    return 0;
}

static pk_status inspect(const char *dir, pk_cache_info *info) {
    pk_disk_cache usual;
    PK_TRY(pk_disk_cache_open(&usual, dir, 0));
    pk_cache_info ours = {.default_limit = usual.limit > 0 ? usual.limit : -1};
    pk_disk_cache_close(&usual);
    PK_TRY(with_listing(dir, PK_CACHE_TO_READ, count_files, &ours));
    return pk_info_write(info, &ours, sizeof ours);
}

pk_status pk_cache_inspect(const char *dir, pk_cache_info *info) {
    return pk_report(__func__, inspect(dir, info));
}

static int remove_files(const pk_cache_folder *folder, const pk_cache_listing *listing, void *state) {
    int error = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (unlinkat(folder->fd, listing->files[i].name.text, 0) != 0 && errno != ENOENT)
            error = errno;
    unlinkat(folder->fd, PK_CACHE_TALLY, 0);
    /* The folder stays if anything else is in it, and must then be fit for use. */
    if (unlinkat(folder->outer, folder->name, AT_REMOVEDIR) != 0 && !error)
        fchmod(folder->fd, S_IRWXU);
    return error;
}

pk_status pk_cache_clear(const char *dir) {
    return pk_report(__func__, with_listing(dir, PK_CACHE_TO_CLEAR, remove_files, NULL));
}
