#include "core/runtime/disk_cache_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FOLDER_MODE = 0700, FILE_MODE = 0600, PERMISSIONS = 0777 };

static bool failed(pk_cache_folder *folder, int error) {
    folder->error = error;
    return false;
}

static bool refused(pk_cache_folder *folder, const char *refusal) {
    folder->refusal = refusal;
    return false;
}

static bool is_ours_or_roots(const struct stat *status) {
    return status->st_uid == geteuid() || status->st_uid == 0;
}

static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Whether other users could put a folder of their choice in the place of ours. The sticky bit forbids that, as in
 * /tmp. A group with the user's own number is taken to be theirs alone: such systems make every folder with 0775. */
static bool others_can_rename_in(const struct stat *status) {
    const bool is_own_group = status->st_gid == getegid() && status->st_gid == geteuid();
    const mode_t others = is_own_group ? S_IWOTH : S_IWOTH | S_IWGRP;
    return (status->st_mode & others) && !(status->st_mode & S_ISVTX);
}

/* True also if something has that name already. */
static bool make_folder(int parent, const char *name) {
    struct stat status;
    if (mkdirat(parent, name, FOLDER_MODE) != 0)
        return errno == EEXIST;
    /* The umask may have taken even the owner's rights. */
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    return (status.st_mode & FOLDER_MODE) == FOLDER_MODE ||
           fchmodat(parent, name, FOLDER_MODE, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool make_outer(pk_cache_folder *folder, const pk_disk_cache *cache) {
    char path[PATH_MAX];
    const size_t length = strlen(cache->folder);
    if (length >= sizeof path)
        return failed(folder, ENAMETOOLONG);
    uid_t owner = 0;
    for (size_t end = 1; end <= length; end++) {
        if (end < length && cache->folder[end] != '/')
            continue;
        memcpy(path, cache->folder, end);
        path[end] = '\0';
        struct stat status;
        if (stat(path, &status) == 0)
            owner = status.st_uid;
        else if (cache->is_under_home && geteuid() == 0 && owner != 0)
            /* Under sudo, that would lock the user out of their own ~/.cache. */
            return refused(folder, "root would have to make it in another user's home");
        else if (!make_folder(AT_FDCWD, path))
            return failed(folder, errno);
    }
    return true;
}

static bool open_outer(pk_cache_folder *folder, const pk_disk_cache *cache, pk_cache_purpose purpose) {
    struct stat status;
    if (lstat(cache->folder, &status) != 0) {
        if (errno != ENOENT || purpose != PK_CACHE_TO_WRITE)
            return failed(folder, errno);
        if (!make_outer(folder, cache))
            return false;
    } else if (S_ISLNK(status.st_mode) && !is_ours_or_roots(&status)) {
        return refused(folder, "it is a link that another user made");
    }
    folder->outer = open(cache->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder->outer < 0 || fstat(folder->outer, &status) != 0)
        return failed(folder, errno);
    if (purpose == PK_CACHE_TO_CLEAR)
        return true;
    if (!is_ours_or_roots(&status))
        return refused(folder, "another user owns it");
    return !others_can_rename_in(&status) || refused(folder, "other users can write to it; chmod go-w mends that");
}

static bool open_private(pk_cache_folder *folder, pk_cache_purpose purpose) {
    if (purpose == PK_CACHE_TO_WRITE && !make_folder(folder->outer, folder->name))
        return failed(folder, errno);
    struct stat status;
    folder->fd = openat(folder->outer, folder->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        return refused(folder, "a link or a file is in the place of the private folder in it");
    if (folder->fd < 0 || fstat(folder->fd, &status) != 0)
        return failed(folder, errno);
    if (status.st_uid != geteuid())
        return refused(folder, "another user owns the private folder in it");
    return purpose == PK_CACHE_TO_CLEAR || is_private(&status) ||
           refused(folder, "other users can write to the private folder in it; clearing the cache mends that");
}

bool pk_cache_folder_open(pk_cache_folder *folder, const pk_disk_cache *cache, pk_cache_purpose purpose) {
    *folder = (pk_cache_folder){.outer = -1, .fd = -1};
    snprintf(folder->name, sizeof folder->name, "polykern-%lu", (unsigned long)geteuid());
    if (open_outer(folder, cache, purpose) && open_private(folder, purpose))
        return true;
    pk_cache_folder_close(folder);
    return false;
}

void pk_cache_folder_close(pk_cache_folder *folder) {
    if (folder->fd >= 0)
        close(folder->fd);
    if (folder->outer >= 0)
        close(folder->outer);
    folder->fd = folder->outer = -1;
}

pk_status pk_cache_folder_fail(const pk_cache_folder *folder, const pk_disk_cache *cache) {
    if (folder->error == ENOMEM)
        return pk_out_of_memory();
    const pk_reason reason = pk_reason_of(folder->error);
    return pk_fail(PK_ERROR_FILE, "the cache folder %.1000s cannot be used: %s", cache->folder,
                   folder->refusal ? folder->refusal : reason.text);
}

int pk_cache_file_open(const pk_cache_folder *folder, const char *name, int flags, struct stat *status) {
    const int fd = openat(folder->fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return -1;
    if (fstat(fd, status) == 0 && S_ISREG(status->st_mode) && is_private(status) &&
        (!(flags & O_CREAT) || (status->st_mode & PERMISSIONS) == FILE_MODE || fchmod(fd, FILE_MODE) == 0))
        return fd;
    close(fd);
    errno = EPERM;
    return -1;
}

pk_reason pk_reason_of(int error) {
    pk_reason reason = {""};
    char buffer[sizeof reason.text] = "";
#ifdef __GLIBC__
    const char *text = strerror_r(error, buffer, sizeof buffer);
#else
    const char *text = strerror_r(error, buffer, sizeof buffer) == 0 ? buffer : "unknown error";
#endif
    snprintf(reason.text, sizeof reason.text, "%s", text);
    return reason;
}
