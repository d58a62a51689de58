/* Compiled kernels are kept on disk, so that the next process need not compile them. A cache that is damaged, full or
 * read-only only costs a recompile. docs/cache.md has the rules.
 *
 * A queue's folder is its `cache_dir`, or else POLYKERN_CACHE_DIR, $XDG_CACHE_HOME/polykern or ~/.cache/polykern. Its
 * limit is its `cache_limit`, or else POLYKERN_CACHE_LIMIT, or 256 MiB. Below, a `dir` of NULL or "" is the default.
 *
 * Threads: any thread may call these at any time, also while queues and other processes use the folder. */
#ifndef POLYKERN_CACHE_H
#define POLYKERN_CACHE_H

#include "common.h"

/* Writes the default folder's absolute path, with its NUL, into `size` bytes. If the environment names no folder and
 * no home, there is none: the status is PK_ERROR_UNAVAILABLE, and queues keep nothing. */
PK_API pk_status pk_cache_default_dir(char *path, size_t size);

/* Set `size` before asking for this to be filled. */
typedef struct pk_cache_info {
    size_t size;
    int64_t kernels;
    int64_t bytes;
    int64_t default_limit; /* bytes, or -1 if POLYKERN_CACHE_LIMIT turns the cache off */
} pk_cache_info;

/* Counts what this user has in the folder; one that does not exist is empty. A folder that queues would not use, such
 * as one that other users can write, is PK_ERROR_FILE, and the message says why. */
PK_API pk_status pk_cache_inspect(const char *dir, pk_cache_info *info);

/* Removes this user's kernels from the folder, and nothing else. */
PK_API pk_status pk_cache_clear(const char *dir);

#endif
