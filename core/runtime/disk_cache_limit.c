/* Listing thousands of files at every write would be slow on a network's file system, so the tally file keeps an
 * estimate: a record of what the latest sweep found, and one for each entry since.
 *
 * It needs no lock, which a stopped process could hold for ever. A writer appends after its entry has its name, and a
 * sweep empties the tally before it lists. So a race can count an entry twice, which only brings the next sweep
 * forward. Whatever else goes wrong with the tally is put right by a sweep, and those also come regularly. */
#include "core/runtime/disk_cache_limit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/integer.h"
#include "core/runtime/disk_cache_files.h"

enum {
    WRITES_PER_SWEEP = 128,
    SPARE_PART = 8 /* a sweep frees an eighth of the limit, so that a full cache is not swept at every write */
};

/* In microseconds. No live writer takes this long, and one that does only loses its entry. */
static const int64_t abandoned_after = INT64_C(600) * 1000000;

typedef struct record {
    int64_t bytes;
    int64_t swept; /* when, or 0 for a new entry */
    uint64_t check;
} record;

static uint64_t check_of(const record *line) {
    return ~((uint64_t)line->bytes * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)line->swept);
}

static bool append(int tally, int64_t bytes, int64_t swept) {
    record line = {bytes, swept, 0};
    line.check = check_of(&line);
    return write(tally, &line, sizeof line) == (ssize_t)sizeof line;
}

/* A time in the future counts too, or a wrong clock would leave files for ever. */
static bool is_long_ago(int64_t time, int64_t now) {
    return time < now - abandoned_after || time > now + abandoned_after;
}

static bool needs_sweep(int tally, int64_t limit) {
    record lines[WRITES_PER_SWEEP];
    const ssize_t length = pread(tally, lines, sizeof lines, 0);
    if (length <= 0 || (size_t)length == sizeof lines || (size_t)length % sizeof *lines != 0)
        return true;
    int64_t room = limit - length, swept = 0;
    for (size_t i = 0; i < (size_t)length / sizeof *lines; i++) {
        if (lines[i].check != check_of(&lines[i]) || lines[i].bytes < 0 || lines[i].bytes > room)
            return true;
        room -= lines[i].bytes;
        swept = pk_max(swept, lines[i].swept);
    }
    return is_long_ago(swept, pk_cache_now());
}

static int by_use(const void *a, const void *b) {
    const pk_cache_file *first = a, *second = b;
    return (first->used > second->used) - (first->used < second->used);
}

static void remove_file(pk_cache_listing *listing, const pk_cache_folder *folder, pk_cache_file *file) {
    /* If this fails, then most likely another sweep was quicker. */
    unlinkat(folder->fd, file->name.text, 0);
    listing->bytes -= file->bytes;
    file->bytes = 0;
}

static void evict(pk_cache_listing *listing, const pk_cache_folder *folder, int64_t limit) {
    qsort(listing->files, listing->count, sizeof *listing->files, by_use);
    for (size_t i = 0; i < listing->count; i++) {
        const bool is_newest = i + 1 == listing->count;
        if (listing->bytes > (is_newest ? limit : limit - limit / SPARE_PART))
            remove_file(listing, folder, &listing->files[i]);
    }
}

/* Gives the bytes that remain, or -1. */
static int64_t sweep(const pk_cache_folder *folder, int64_t limit) {
    pk_cache_listing listing;
    if (pk_cache_list(&listing, folder) != 0)
        return -1;
    const int64_t now = pk_cache_now();
    for (size_t i = 0; i < listing.count; i++) {
        pk_cache_file *file = &listing.files[i];
        if (file->used > now + abandoned_after) /* by a wrong clock, which must not make it the last to go */
            file->used = 0;
        if (file->is_partial && is_long_ago(file->used, now))
            remove_file(&listing, folder, file);
    }
    if (listing.count > 0 && listing.bytes > limit - (int64_t)sizeof(record))
        evict(&listing, folder, limit);
    free(listing.files);
    return listing.bytes;
}

void pk_cache_account(const pk_cache_folder *folder, int64_t added, int64_t limit) {
    struct stat status;
    const int tally = pk_cache_file_open(folder, PK_CACHE_TALLY, O_RDWR | O_APPEND | O_CREAT, &status);
    if (tally < 0) {
        unlinkat(folder->fd, PK_CACHE_TALLY, 0);
        sweep(folder, limit);
        return;
    }
    if (!append(tally, added, 0) || needs_sweep(tally, limit)) {
        const bool is_empty = ftruncate(tally, 0) == 0;
        const int64_t bytes = sweep(folder, limit);
        if (is_empty && bytes >= 0)
            append(tally, bytes, pk_cache_now());
    }
    close(tally);
}
