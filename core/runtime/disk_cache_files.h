/* The names of the disk cache's files, and listings of them. A file with any other name is never touched. */
#ifndef PK_RUNTIME_DISK_CACHE_FILES_H
#define PK_RUNTIME_DISK_CACHE_FILES_H

#include "core/runtime/disk_cache_folder.h"

#define PK_CACHE_TALLY "tally"

typedef struct pk_cache_name {
    char text[32];
} pk_cache_name;

/* An entry is written under a name that says it is partial, and gets its own when it is whole. */
pk_cache_name pk_cache_name_of(uint64_t number, bool is_partial);

typedef struct pk_cache_file {
    pk_cache_name name;
    bool is_partial;
    int64_t bytes;
    int64_t used; /* when, as pk_cache_now gives it */
} pk_cache_file;

typedef struct pk_cache_listing {
    pk_cache_file *files; /* for the caller to free */
    size_t count;
    int64_t bytes;
} pk_cache_listing;

/* Lists the entries, whole and partial. Gives 0 or an errno, and after a failure there is nothing to free. */
int pk_cache_list(pk_cache_listing *listing, const pk_cache_folder *folder);

/* Microseconds since 1970. */
int64_t pk_cache_now(void);

/* Notes that an entry was used now. That is kept as its time of modification, since many mounts keep none of access. */
void pk_cache_mark_used(int fd);

#endif
