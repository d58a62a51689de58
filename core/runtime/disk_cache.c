/* An entry is a header, the whole key and the binary. Its name is a hash of the key, so a collision is only a miss. */
#include "core/runtime/disk_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/integer.h"
#include "core/runtime/disk_cache_files.h"
#include "core/runtime/disk_cache_limit.h"

enum {
    FORMAT = 1,
    LARGEST_ENTRY = 1 << 30, /* so that no file can make a reader ask for all the memory there is */
    NAME_ATTEMPTS = 8
};

typedef struct header {
    char magic[8];
    uint64_t format, key_length, binary_length, checksum;
} header;

static const char magic[8] = {'p', 'o', 'l', 'y', 'k', 'e', 'r', 'n'};

/* Each step can be undone, so a change within one word always changes the result. */
static uint64_t hash(uint64_t seed, const void *bytes, size_t length) {
    uint64_t state = seed ^ length;
    for (size_t i = 0; i < length; i += sizeof state) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + i, length - i < sizeof word ? length - i : sizeof word);
        state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        state = (state ^ state >> 32) * UINT64_C(0xd6e8feb86659fd93);
        state ^= state >> 29;
    }
    return state;
}

/* Releases with different formats get different names, so they can share a folder. */
static uint64_t hash_of_key(const pk_text *key) {
    return hash(FORMAT, key->data, key->length);
}

static header header_of(const pk_text *key, uint64_t key_hash, const char *binary, size_t length) {
    header made = {{0}, FORMAT, key->length, length, hash(key_hash, binary, length)};
    memcpy(made.magic, magic, sizeof magic);
    return made;
}

static bool read_all(int fd, char *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        const ssize_t got = read(fd, bytes + done, length - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static bool write_all(int fd, const char *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        const ssize_t put = write(fd, bytes + done, length - done);
        if (put > 0)
            done += (size_t)put;
        else if (put == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static bool read_entry(int fd, int64_t size, const pk_text *key, uint64_t key_hash, pk_text *binary) {
    header found;
    if (size > LARGEST_ENTRY || (size_t)size < sizeof found + key->length ||
        !read_all(fd, (char *)&found, sizeof found))
        return false;
    const size_t rest = (size_t)size - sizeof found, length = rest - key->length;
    char *body = found.binary_length == length ? malloc(rest + 1) : NULL;
    bool is_right = body && read_all(fd, body, rest) && memcmp(body, pk_text_string(key), key->length) == 0;
    if (is_right) {
        const header wanted = header_of(key, key_hash, body + key->length, length);
        is_right = memcmp(&found, &wanted, sizeof found) == 0;
    }
    if (is_right)
        pk_text_add(binary, body + key->length, length);
    free(body);
    return is_right && !binary->failed;
}

bool pk_disk_cache_read(const pk_disk_cache *cache, const pk_text *key, pk_text *binary) {
    pk_text_clear(binary);
    pk_cache_folder folder;
    if (!cache->folder || key->failed || !pk_cache_folder_open(&folder, cache, PK_CACHE_TO_READ))
        return false;
    struct stat status;
    const uint64_t key_hash = hash_of_key(key);
    const pk_cache_name name = pk_cache_name_of(key_hash, false);
    const int fd = pk_cache_file_open(&folder, name.text, O_RDONLY, &status);
    pk_cache_folder_close(&folder);
    if (fd < 0)
        return false;
    const bool is_hit = read_entry(fd, status.st_size, key, key_hash, binary);
    if (is_hit)
        pk_cache_mark_used(fd);
    else
        pk_text_clear(binary);
    close(fd);
    return is_hit;
}

/* Process numbers repeat between machines and containers, so it is O_EXCL that makes the name ours. */
static int create_partial(const pk_cache_folder *folder, pk_cache_name *name) {
    static _Atomic int64_t count;
    for (int attempt = 1;; attempt++) {
        struct stat status;
        const int64_t unique[] = {getpid(), pk_cache_now(), ++count};
        *name = pk_cache_name_of(hash(0, unique, sizeof unique), true);
        const int fd = pk_cache_file_open(folder, name->text, O_WRONLY | O_CREAT | O_EXCL, &status);
        if (fd >= 0 || errno != EEXIST || attempt == NAME_ATTEMPTS)
            return fd;
    }
}

/* Gives 0 or an errno. There is no fsync: an entry that a power cut tears fails its checksum. */
static int write_entry(const pk_cache_folder *folder, const pk_text *key, const pk_text *binary) {
    const uint64_t key_hash = hash_of_key(key);
    const header head = header_of(key, key_hash, binary->data, binary->length);
    pk_cache_name partial, whole = pk_cache_name_of(key_hash, false);
    const int fd = create_partial(folder, &partial);
    if (fd < 0)
        return errno;
    errno = EIO; /* for a write that makes no progress and gives no reason */
    const bool is_written = write_all(fd, (const char *)&head, sizeof head) && write_all(fd, key->data, key->length) &&
                            write_all(fd, binary->data, binary->length);
    int error = is_written ? 0 : errno;
    pk_cache_mark_used(fd);
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error && renameat(folder->fd, partial.text, folder->fd, whole.text) != 0)
        error = errno;
    if (error)
        unlinkat(folder->fd, partial.text, 0);
    return error;
}

/* Writing beyond RLIMIT_FSIZE sends this thread SIGXFSZ, which kills. So it is blocked meanwhile, and then discarded,
 * unless the caller had one waiting already. */
static int store(const pk_cache_folder *folder, const pk_text *key, const pk_text *binary, int64_t size,
                 int64_t limit) {
    sigset_t too_large, mask, waiting;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &mask);
    sigpending(&waiting);

    const int error = write_entry(folder, key, binary);
    pk_cache_account(folder, error ? 0 : size, limit);

    if (!sigismember(&waiting, SIGXFSZ))
        sigtimedwait(&too_large, NULL, &(const struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

static pk_status write_to_cache(const pk_disk_cache *cache, const pk_text *key, const pk_text *binary) {
    if (!cache->folder)
        return pk_fail(PK_ERROR_UNAVAILABLE, "the disk cache is off");
    if (key->failed || binary->failed)
        return pk_out_of_memory();
    const int64_t size = (int64_t)(sizeof(header) + key->length + binary->length);
    const int64_t largest = pk_min(cache->limit, LARGEST_ENTRY);
    if (size > largest)
        return pk_fail(PK_ERROR_LIMIT, "an entry of %lld bytes is beyond the disk cache's limit of %lld",
                       (long long)size, (long long)largest);
    pk_cache_folder folder;
    if (!pk_cache_folder_open(&folder, cache, PK_CACHE_TO_WRITE))
        return pk_cache_folder_fail(&folder, cache);
    folder.error = store(&folder, key, binary, size, cache->limit);
    pk_cache_folder_close(&folder);
    return folder.error ? pk_cache_folder_fail(&folder, cache) : PK_OK;
}

bool pk_disk_cache_write(const pk_disk_cache *cache, const pk_text *key, const pk_text *binary) {
    return write_to_cache(cache, key, binary) == PK_OK;
}
