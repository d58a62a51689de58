/* Keeps the disk cache within its limit, and removes what killed writers left. */
#ifndef PK_RUNTIME_DISK_CACHE_LIMIT_H
#define PK_RUNTIME_DISK_CACHE_LIMIT_H

#include "core/runtime/disk_cache_folder.h"

/* To be called once an entry of this many bytes has its name, or with 0 after a write that failed. If the folder then
 * holds more than the limit, the entries that were used longest ago are removed. */
void pk_cache_account(const pk_cache_folder *folder, int64_t added, int64_t limit);

#endif
