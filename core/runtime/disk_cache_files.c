#include "core/runtime/disk_cache_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/base/integer.h"

enum { DIGITS = 16, MILLION = 1000000 };

static const char *ending(bool is_partial) {
    return is_partial ? ".partial" : ".kernel";
}

pk_cache_name pk_cache_name_of(uint64_t number, bool is_partial) {
    pk_cache_name name;
    snprintf(name.text, sizeof name.text, "%0*" PRIx64 "%s", DIGITS, number, ending(is_partial));
    return name;
}

static bool has_form(const char *name, bool is_partial) {
    return strspn(name, "0123456789abcdef") == DIGITS && strcmp(name + DIGITS, ending(is_partial)) == 0;
}

static int64_t microseconds(struct timespec time) {
    return pk_clamp(time.tv_sec, 0, INT64_MAX / MILLION - 1) * MILLION + time.tv_nsec / 1000;
}

int64_t pk_cache_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return microseconds(now);
}

void pk_cache_mark_used(int fd) {
    /* The file system's own "now" moves only every few milliseconds, which would leave entries out of order. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    futimens(fd, times);
}

/* False for a file that is not the cache's, or that has just been removed. */
static bool describe(pk_cache_file *file, const pk_cache_folder *folder, const char *name) {
    struct stat status;
    const bool is_partial = has_form(name, true);
    if (!(is_partial || has_form(name, false)) || fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        S_ISDIR(status.st_mode))
        return false;
    *file = (pk_cache_file){.is_partial = is_partial, .bytes = status.st_size, .used = microseconds(status.st_mtim)};
    snprintf(file->name.text, sizeof file->name.text, "%s", name);
    return true;
}

static int add_files(pk_cache_listing *listing, const pk_cache_folder *folder, DIR *stream) {
    for (size_t capacity = 0;;) {
        errno = 0;
        const struct dirent *found = readdir(stream);
        if (!found)
            return errno;
        pk_cache_file file;
        if (!describe(&file, folder, found->d_name))
            continue;
        if (listing->count == capacity) {
            capacity = 2 * capacity + 64;
            pk_cache_file *grown = realloc(listing->files, capacity * sizeof *grown);
            if (!grown)
                return ENOMEM;
            listing->files = grown;
        }
        file.bytes = pk_min(file.bytes, INT64_MAX - listing->bytes); /* sparse files can claim any size */
        listing->files[listing->count++] = file;
        listing->bytes += file.bytes;
    }
}

int pk_cache_list(pk_cache_listing *listing, const pk_cache_folder *folder) {
    *listing = (pk_cache_listing){0};
    const int fd = openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    const int error = stream ? add_files(listing, folder, stream) : errno;
    if (stream)
        closedir(stream);
    else if (fd >= 0)
        close(fd);
    if (error) {
        free(listing->files);
        *listing = (pk_cache_listing){0};
    }
    return error;
}
