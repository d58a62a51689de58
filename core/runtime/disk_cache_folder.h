/* Where the disk cache's files are, and whom to trust. A binary may be code for the host, so it must come from a place
 * that no other user can write. Each user therefore has a private folder inside the cache's, and every file is reached
 * through a descriptor of that folder, which cannot be swapped once it has been checked. */
#ifndef PK_RUNTIME_DISK_CACHE_FOLDER_H
#define PK_RUNTIME_DISK_CACHE_FOLDER_H

#include <sys/stat.h>

#include "core/runtime/disk_cache.h"

typedef enum pk_cache_purpose {
    PK_CACHE_TO_READ,
    PK_CACHE_TO_WRITE, /* makes what is missing */
    PK_CACHE_TO_CLEAR  /* loads nothing, so it is enough that the private folder is ours */
} pk_cache_purpose;

typedef struct pk_cache_folder {
    int outer, fd; /* the cache's folder, and the private one */
    char name[32]; /* of the private one */
    /* After a failure: an errno, or else a phrase. */
    int error;
    const char *refusal;
} pk_cache_folder;

/* Sets no message, since a miss is no error. After a failure there is nothing to close. */
bool pk_cache_folder_open(pk_cache_folder *folder, const pk_disk_cache *cache, pk_cache_purpose purpose);
void pk_cache_folder_close(pk_cache_folder *folder);

/* Turns that failure into a message, and yields PK_ERROR_FILE. */
pk_status pk_cache_folder_fail(const pk_cache_folder *folder, const pk_disk_cache *cache);

/* Opens a regular file that is ours alone to write, or gives -1. It follows no link, and never waits for a FIFO. With
 * O_CREAT, the file's mode is 0600. */
int pk_cache_file_open(const pk_cache_folder *folder, const char *name, int flags, struct stat *status);

/* strerror, for any thread. */
typedef struct pk_reason {
    char text[128];
} pk_reason;

pk_reason pk_reason_of(int error);

#endif
