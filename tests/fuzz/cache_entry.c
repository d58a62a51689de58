/* The input as the disk cache's files, and as damage to a sound entry. A hit must be what the file holds. */
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "core/runtime/disk_cache.h"
#include "core/runtime/disk_cache_files.h"
#include "tests/fuzz/fuzz.h"

static char folder[] = "/tmp/polykern-fuzz-XXXXXX", entry[PATH_MAX], tally[PATH_MAX];
static pk_disk_cache cache;
static pk_text key, binary;

static void remove_folder(void) {
    unlink(entry), unlink(tally), rmdir(dirname(tally)), rmdir(folder);
}

static void start(void) {
    REQUIRE(mkdtemp(folder) && pk_disk_cache_open(&cache, folder, 1 << 20) == PK_OK);
    pk_text_print(&key, "a key");
    pk_text_print(&binary, "a binary");
    REQUIRE(pk_disk_cache_write(&cache, &key, &binary));
    snprintf(entry, sizeof entry, "%s/*/[0-9a-f]*", folder);
    glob_t found;
    REQUIRE(glob(entry, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    snprintf(entry, sizeof entry, "%s", found.gl_pathv[0]);
    snprintf(tally, sizeof tally, "%s/%s", dirname(found.gl_pathv[0]), PK_CACHE_TALLY);
    globfree(&found);
    atexit(remove_folder);
}

static void overwrite(const char *path, int flags, off_t at, const uint8_t *data, size_t size) {
    const int fd = open(path, O_WRONLY | O_CREAT | flags, 0600);
    REQUIRE(fd >= 0 && pwrite(fd, data, size, at) == (ssize_t)size && close(fd) == 0);
}

/* The fuzzer can learn a checksum, and a sound entry of its making is a hit. */
static bool is_hit(void) {
    pk_text got = {0};
    char tail[64];
    const bool hits = pk_disk_cache_read(&cache, &key, &got);
    const size_t length = got.length < sizeof tail ? got.length : sizeof tail;
    const int fd = open(entry, O_RDONLY);
    REQUIRE(fd >= 0 && lseek(fd, -(off_t)length, SEEK_END) >= 0 && read(fd, tail, length) == (ssize_t)length);
    REQUIRE(length == 0 || (hits && memcmp(got.data + got.length - length, tail, length) == 0));
    close(fd);
    pk_text_free(&got);
    return hits;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!cache.folder)
        start();
    overwrite(entry, O_TRUNC, 0, data, size);
    overwrite(tally, O_TRUNC, 0, data, size);
    is_hit();
    REQUIRE(pk_disk_cache_write(&cache, &key, &binary) && is_hit());
    if (size > 0)
        overwrite(entry, 0, data[0] % 64, data + 1, size - 1);
    is_hit();
    pk_cache_info info = {.size = sizeof info};
    REQUIRE(pk_cache_inspect(folder, &info) == PK_OK && info.kernels == 1);
    return 0;
}
