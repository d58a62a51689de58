/* Compiled kernels on disk, one file for each. The caller makes the key. Nothing here takes a lock or waits for
 * another process, and any number of threads may read and write through one cache. */
#ifndef PK_RUNTIME_DISK_CACHE_H
#define PK_RUNTIME_DISK_CACHE_H

#include "core/base/text.h"

/* One for each queue. Zero is a cache that is off. */
typedef struct pk_disk_cache {
    char *folder;       /* absolute, so that a later chdir does not move the cache; NULL if it is off */
    int64_t limit;      /* bytes */
    bool is_under_home; /* nobody named the folder for this purpose */
} pk_disk_cache;

/* Takes pk_queue_params' cache_dir and cache_limit: NULL, "" and 0 mean the default, and a limit of -1 means off.
 * Touches no file, and fails only for a bad limit or for lack of memory. */
pk_status pk_disk_cache_open(pk_disk_cache *cache, const char *folder, int64_t limit);
void pk_disk_cache_close(pk_disk_cache *cache);

/* Replaces the contents of `binary`. False is a miss, which leaves it empty and pk_last_error() as it was. */
bool pk_disk_cache_read(const pk_disk_cache *cache, const pk_text *key, pk_text *binary);

/* False if the binary was not kept; pk_last_error() then says why. */
bool pk_disk_cache_write(const pk_disk_cache *cache, const pk_text *key, const pk_text *binary);

#endif
