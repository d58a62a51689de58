/* The disk cache's files, with made-up keys and binaries. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/runtime/disk_cache.h"
#include "tests/support/shell.h"

enum { KEY_BYTES = 301, BINARY_BYTES = 659, HEADER_BYTES = 40, ENTRY_BYTES = 1000, STRANGER = 54321 };

static pk_disk_cache cache;
static const char *folder, *private_folder;

static const char *joined(const char *parent, const char *name) {
    const size_t size = strlen(parent) + strlen(name) + 2;
    char *path = keep_memory(size);
    snprintf(path, size, "%s/%s", parent, name);
    return path;
}

static void open_in(const char *path, int64_t limit) {
    char name[32];
    snprintf(name, sizeof name, "polykern-%d", (int)geteuid());
    folder = path;
    private_folder = joined(folder, name);
    pk_disk_cache_close(&cache);
    OK(pk_disk_cache_open(&cache, folder, limit));
}

static void open_fresh(int64_t limit) {
    static int count;
    char name[32];
    snprintf(name, sizeof name, "cache-%d", ++count);
    unsetenv("POLYKERN_CACHE_LIMIT");
    open_in(scratch_path(name), limit);
}

/* Bytes of every value, NUL included, that depend on the number. */
static pk_text bytes_of(int number, size_t length) {
    pk_text text = {0};
    pk_text_add(&text, &number, sizeof number);
    while (text.length < length)
        pk_text_add(&text, &(const uint8_t){(uint8_t)(text.length * 7 + (size_t)number)}, 1);
    return text;
}

static bool put_sized(int number, size_t length) {
    pk_text key = bytes_of(number, KEY_BYTES), binary = bytes_of(-number, length);
    const bool is_kept = pk_disk_cache_write(&cache, &key, &binary);
    pk_text_free(&key);
    pk_text_free(&binary);
    return is_kept;
}

static bool put(int number) {
    return put_sized(number, BINARY_BYTES);
}

typedef enum answer { MISS, HIT, WRONG } answer;

static answer get(int number) {
    pk_text key = bytes_of(number, KEY_BYTES), wanted = bytes_of(-number, BINARY_BYTES), got = bytes_of(0, 9);
    const bool is_hit = pk_disk_cache_read(&cache, &key, &got);
    const bool is_right =
        is_hit ? got.length == wanted.length && !memcmp(got.data, wanted.data, got.length) : got.length == 0;
    pk_text_free(&key);
    pk_text_free(&wanted);
    pk_text_free(&got);
    return !is_right ? WRONG : is_hit ? HIT : MISS;
}

/* The first file in the private folder that matches, or NULL. */
static const char *find(const char *pattern) {
    glob_t found;
    if (glob(joined(private_folder, pattern), 0, NULL, &found) != 0)
        return NULL;
    const char *path = joined(private_folder, strrchr(found.gl_pathv[0], '/') + 1);
    globfree(&found);
    return path;
}

static pk_cache_info inspected(void) {
    pk_cache_info info = {.size = sizeof info};
    OK(pk_cache_inspect(folder, &info));
    return info;
}

static void set_variable(const char *name, const char *value) {
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

/* The child leaves with _exit, so the scratch folder stays. An alarm ends it if it hangs. */
static pid_t start_child(bool (*work)(int), int argument) {
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(120);
        _exit(!work(argument));
    }
    return child;
}

static int end_of(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void what_was_written_is_read_back(void **state) {
    open_fresh(0);
    REFUSED(pk_cache_default_dir(NULL, 0), PK_ERROR_ARGUMENT, "path is NULL");
    assert_int_equal(get(1), MISS);
    CONTAINS(pk_last_error(), "path is NULL");
    assert_int_equal(inspected().kernels, 0);
    assert_int_not_equal(access(folder, F_OK), 0);

    assert_true(put(1) && put(2) && put(1));
    assert_true(get(1) == HIT && get(2) == HIT && get(3) == MISS);
    assert_int_equal(inspected().kernels, 2);
    assert_int_equal(inspected().bytes, 2 * ENTRY_BYTES);

    pk_text empty = {0}, got = {0};
    assert_true(pk_disk_cache_write(&cache, &empty, &empty) && pk_disk_cache_read(&cache, &empty, &got));
    assert_int_equal(got.length, 0);
    pk_text_free(&got);
    const pk_text cut_short = {.failed = true};
    assert_false(pk_disk_cache_read(&cache, &cut_short, &got) || pk_disk_cache_write(&cache, &empty, &cut_short));
}

static void a_cache_that_is_off_keeps_nothing(void **state) {
    open_fresh(-1);
    assert_false(put(1));
    CONTAINS(pk_last_error(), "the disk cache is off");
    assert_int_equal(get(1), MISS);
    assert_int_not_equal(access(folder, F_OK), 0);
}

static void check_default_dir(const char *ours, const char *caches, const char *home, const char *expected) {
    char path[4096];
    set_variable("POLYKERN_CACHE_DIR", ours);
    set_variable("XDG_CACHE_HOME", caches);
    set_variable("HOME", home);
    open_in("", 0);
    if (expected) {
        OK(pk_cache_default_dir(path, sizeof path));
        assert_string_equal(path, expected);
        assert_string_equal(cache.folder, expected);
    } else {
        REFUSED(pk_cache_default_dir(path, sizeof path), PK_ERROR_UNAVAILABLE, "there is no cache folder");
        assert_null(cache.folder);
    }
}

static void the_folder_comes_from_the_environment(void **state) {
    check_default_dir("/a/b//", "/x", "/h", "/a/b");
    check_default_dir("", "/x", "/h", "/x/polykern");
    check_default_dir(NULL, "relative", "/h", "/h/.cache/polykern");
    check_default_dir(NULL, NULL, NULL, NULL);
    assert_int_equal(chdir("/"), 0);
    check_default_dir("near", NULL, NULL, "/near");
    char small[5] = "same";
    REFUSED(pk_cache_default_dir(small, sizeof small), PK_ERROR_ARGUMENT, "size is 5, but the path needs 6");
    assert_string_equal(small, "same");
}

static void the_limit_comes_from_the_environment(void **state) {
    static const struct {
        const char *text;
        int64_t limit;
    } good[] = {{"", 256 << 20},  {"12345", 12345},           {"3k", 3072},
                {"5MB", 5 << 20}, {"4GiB", INT64_C(4) << 30}, {"0", -1}};
    static const char *const bad[] = {"-1", "M", "1.5G", "12x", " 1", "99999999999999999999", "9999999999999G"};
    open_fresh(0);
    for (int i = 0; i < LENGTH(good); i++) {
        set_variable("POLYKERN_CACHE_LIMIT", good[i].text);
        open_in(folder, 0);
        assert_int_equal(inspected().default_limit, good[i].limit);
        assert_int_equal(put(1), good[i].limit > 0);
    }
    for (int i = 0; i < LENGTH(bad); i++) {
        pk_disk_cache other;
        set_variable("POLYKERN_CACHE_LIMIT", bad[i]);
        REFUSED(pk_disk_cache_open(&other, NULL, 0), PK_ERROR_ARGUMENT, "POLYKERN_CACHE_LIMIT is '");
        REFUSED(pk_disk_cache_open(&other, NULL, -2), PK_ERROR_ARGUMENT, "params.cache_limit is -2");
        open_in(folder, 5000);
        assert_int_equal(get(1), HIT);
    }
}

static void a_change_to_any_byte_or_to_the_length_is_a_miss(void **state) {
    open_fresh(0);
    assert_true(put(1));
    const int fd = open(find("*.kernel"), O_RDWR);
    for (int i = 0; i < ENTRY_BYTES; i++) {
        uint8_t byte;
        assert_int_equal(pread(fd, &byte, 1, i), 1);
        assert_int_equal(pwrite(fd, &(const uint8_t){byte ^ 1U << i % 8}, 1, i), 1);
        assert_int_equal(get(1), MISS);
        assert_int_equal(pwrite(fd, &byte, 1, i), 1);
    }
    assert_int_equal(get(1), HIT);
    const off_t lengths[] = {(off_t)1 << 36, ENTRY_BYTES + 1, ENTRY_BYTES - 1, HEADER_BYTES + KEY_BYTES, 39, 0};
    for (int i = 0; i < LENGTH(lengths); i++) {
        assert_int_equal(ftruncate(fd, lengths[i]), 0);
        assert_int_equal(get(1), MISS);
    }
    close(fd);
    assert_true(put(1) && get(1) == HIT);
}

static void another_keys_entry_under_the_same_name_is_a_miss(void **state) {
    open_fresh(0);
    assert_true(put(1));
    const char *first = find("*.kernel");
    assert_true(unlink(first) == 0 && put(2) && rename(find("*.kernel"), first) == 0);
    assert_int_equal(get(1), MISS);
}

static void the_entries_used_longest_ago_give_way(void **state) {
    const int limit = 20 * ENTRY_BYTES;
    open_fresh(limit);
    for (int i = 1; i <= 100; i++) {
        assert_true(put(i));
        assert_int_equal(get(1), HIT);
        assert_in_range(inspected().bytes, (i < 17 ? i : 17) * ENTRY_BYTES, limit);
    }
    for (int i = 2; i <= 80; i++)
        assert_int_equal(get(i), MISS);
    for (int i = 85; i <= 100; i++)
        assert_int_equal(get(i), HIT);

    assert_false(put_sized(101, limit));
    CONTAINS(pk_last_error(), "beyond the disk cache's limit of 20000");
    assert_int_equal(get(100), HIT);
    assert_true(put_sized(101, limit - ENTRY_BYTES));
    assert_int_equal(inspected().kernels, 1);
}

static void the_limit_holds_whatever_happens_to_the_tally(void **state) {
    static const char *const harms[] = {"rm tally",
                                        ": >tally",
                                        "echo 12345678901234567890123 >tally",
                                        "truncate -s 30 tally",
                                        "chmod 666 tally",
                                        "rm tally; mkfifo tally",
                                        "rm tally; ln -s ../mine tally",
                                        "rm tally; mkdir tally"};
    open_fresh(INT64_C(5) * ENTRY_BYTES);
    assert_true(put(0));
    ENDED(shell("echo mine >%s/mine", folder), 0, "");
    for (int i = 0; i < LENGTH(harms); i++) {
        ENDED(shell("cd %s && %s", private_folder, harms[i]), 0, "");
        for (int k = 1; k <= 6; k++)
            assert_true(put(10 * i + k) && inspected().kernels <= 5);
    }
    assert_string_equal(read_text(joined(folder, "mine")), "mine\n");
}

static void leftovers_go_in_a_sweep_which_most_writes_skip(void **state) {
    open_fresh(0);
    assert_true(put(0));
    ENDED(shell("cd %s && touch -d '1 hour ago' 000000000000000a.partial && touch -d tomorrow 000000000000000b.partial "
                "&& touch 000000000000000c.partial",
                private_folder),
          0, "");
    assert_true(put(1));
    assert_non_null(find("*a.partial"));
    for (int i = 2; i < 130; i++)
        assert_true(put(i));
    assert_null(find("*[ab].partial"));
    assert_non_null(find("*c.partial"));
    assert_int_equal(inspected().kernels, 130);
}

static void only_the_caches_own_files_are_removed(void **state) {
    open_fresh(INT64_C(3) * ENTRY_BYTES);
    assert_true(put(0));
    ENDED(
        shell("cd %s && touch -d 2001-01-01 tally 0123456789abcdef.kernel %s/notes.kernel %s/0123456789abcdef.kernel~",
              folder, private_folder, private_folder),
        0, "");
    for (int i = 1; i < 9; i++)
        assert_true(put(i));
    OK(pk_cache_clear(folder));
    assert_int_equal(get(8), MISS);
    assert_string_equal(shell("find %s -type f -printf '%%f\\n' | sort", folder).out,
                        "0123456789abcdef.kernel\n0123456789abcdef.kernel~\nnotes.kernel\ntally\n");
    assert_true(put(1) && get(1) == HIT);
}

static void permissions_are_private_whatever_the_umask(void **state) {
    const mode_t masks[] = {0, 022, 0777};
    for (int i = 0; i < LENGTH(masks); i++) {
        open_fresh(0);
        const char *top = folder;
        open_in(joined(top, "two/deep"), 0);
        const mode_t usual = umask(masks[i]);
        const bool is_kept = put(1);
        umask(usual);
        assert_true(is_kept && get(1) == HIT);
        assert_string_equal(shell("find %s -printf '%%y%%m\\n' | sort | xargs", top).out,
                            "d700 d700 d700 d700 f600 f600\n");
    }
}

static void check_refused(const char *why) {
    pk_cache_info info = {.size = sizeof info};
    assert_int_equal(get(1), MISS);
    assert_false(put(2));
    CONTAINS(pk_last_error(), why);
    REFUSED(pk_cache_inspect(folder, &info), PK_ERROR_FILE, why);
}

static void what_others_can_write_is_not_loaded(void **state) {
    open_fresh(0);
    const mode_t loose[] = {0620, 0602};
    for (int i = 0; i < LENGTH(loose); i++) {
        assert_true(put(1) && get(1) == HIT && chmod(find("*.kernel"), loose[i]) == 0);
        assert_int_equal(get(1), MISS);
    }
    assert_true(put(1) && chmod(folder, 0777) == 0);
    check_refused("other users can write to it");
    assert_true(chmod(folder, 01777) == 0 && get(1) == HIT);
    assert_int_equal(chmod(private_folder, 0770), 0);
    check_refused("other users can write to the private folder");
    OK(pk_cache_clear(folder));
    assert_true(get(1) == MISS && put(1) && get(1) == HIT);
}

static void what_others_own_is_not_loaded(void **state) {
    open_fresh(0);
    assert_true(put(1));
    SKIP_IF(chown(find("*.kernel"), STRANGER, STRANGER) != 0, "only root can give files away");
    assert_true(get(1) == MISS && put(1) && get(1) == HIT);
    assert_int_equal(chown(private_folder, STRANGER, STRANGER), 0);
    check_refused("another user owns the private folder");
    REFUSED(pk_cache_clear(folder), PK_ERROR_FILE, "another user owns the private folder");
    assert_true(chown(private_folder, 0, 0) == 0 && chown(folder, 0, STRANGER) == 0 && chmod(folder, 0770) == 0);
    check_refused("other users can write to it");
    assert_true(chmod(folder, 0700) == 0 && chown(folder, STRANGER, 0) == 0);
    check_refused("another user owns it");

    const char *home = folder, *link = scratch_path("link");
    check_default_dir(NULL, NULL, home, joined(home, ".cache/polykern"));
    assert_false(put(1));
    CONTAINS(pk_last_error(), "in another user's home");

    assert_true(chown(home, 0, 0) == 0 && symlink(home, link) == 0);
    open_in(link, 0);
    assert_true(get(1) == HIT && lchown(link, STRANGER, STRANGER) == 0);
    check_refused("a link that another user made");
}

static void links_and_fifos_are_neither_followed_nor_waited_for(void **state) {
    open_fresh(0);
    assert_true(put(1));
    const char *entry = find("*.kernel"), *moved = joined(folder, "moved");
    assert_true(rename(entry, moved) == 0 && symlink(moved, entry) == 0);
    assert_int_equal(get(1), MISS);
    assert_true(truncate(moved, 0) == 0 && put(1) && get(1) == HIT);
    assert_string_equal(read_text(moved), "");

    assert_true(unlink(entry) == 0 && mkfifo(entry, 0600) == 0);
    assert_true(get(1) == MISS && put(1) && get(1) == HIT);

    assert_true(unlink(moved) == 0 && rename(private_folder, moved) == 0 && symlink(moved, private_folder) == 0);
    check_refused("a link or a file is in the place");
    REFUSED(pk_cache_clear(folder), PK_ERROR_FILE, "a link or a file is in the place");
    assert_true(unlink(private_folder) == 0 && mkfifo(private_folder, 0600) == 0);
    check_refused("a link or a file is in the place");
    open_in(private_folder, 0);
    check_refused("Not a directory");
}

/* Root may write anywhere, so it first becomes somebody else. */
static bool use_read_only_cache(int unused) {
    if (geteuid() == 0 && (setgid(STRANGER) != 0 || setuid(STRANGER) != 0))
        return false;
    open_in(joined(folder, "theirs"), 0);
    if (!put(1) || chmod(find("*.kernel"), 0400) != 0 || chmod(private_folder, 0500) != 0)
        return false;
    const bool is_right = get(1) == HIT && !put(2) && strstr(pk_last_error(), "Permission denied") &&
                          pk_cache_clear(folder) == PK_ERROR_FILE && get(1) == HIT;
    return chmod(private_folder, 0700) == 0 && is_right;
}

static void a_read_only_cache_is_still_read(void **state) {
    open_fresh(0);
    assert_true(mkdir(folder, 0700) == 0 && chmod(folder, 01777) == 0 && chmod(scratch_path(""), 0711) == 0);
    assert_int_equal(end_of(start_child(use_read_only_cache, 0)), 0);
}

static bool write_under_size_limit(int bytes) {
    sigset_t mask;
    const struct rlimit limit = {(rlim_t)bytes, (rlim_t)bytes};
    if (setrlimit(RLIMIT_FSIZE, &limit) != 0)
        return false;
    for (int i = 0; i < 60; i++) /* the tally outgrows the limit too */
        if (put(i) != (bytes >= ENTRY_BYTES) || (bytes < ENTRY_BYTES && !strstr(pk_last_error(), "File too large")))
            return false;
    return sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGXFSZ);
}

static void a_limit_on_file_sizes_does_not_kill(void **state) {
    const int limits[] = {0, ENTRY_BYTES - 1, ENTRY_BYTES + 8};
    for (int i = 0; i < LENGTH(limits); i++) {
        open_fresh(0);
        assert_int_equal(end_of(start_child(write_under_size_limit, limits[i])), 0);
        assert_int_equal(inspected().bytes, limits[i] < ENTRY_BYTES ? 0 : 60 * ENTRY_BYTES);
    }
}

enum { WORKERS = 8, SHARED_KEYS = 40 };

/* With room for all, whatever was written must be there. */
static bool fill_cold_cache(int worker) {
    for (int i = 0; i < SHARED_KEYS; i++) {
        const int number = (i + worker / 2) % SHARED_KEYS;
        const answer first = get(number);
        if (first == WRONG || (first == MISS && !(put(number) && get(number) == HIT)))
            return false;
    }
    return true;
}

static bool write_for_ever(int number) {
    pk_text key = bytes_of(number, KEY_BYTES), binary = bytes_of(0, 1 << 21);
    while (pk_disk_cache_write(&cache, &key, &binary))
        continue;
    return false;
}

/* Stops the writer again and again, until it is caught with a file half written. */
static void stop_while_writing(pid_t writer) {
    for (int status;; usleep(300)) {
        assert_true(kill(writer, SIGSTOP) == 0 && waitpid(writer, &status, WUNTRACED) == writer && WIFSTOPPED(status));
        if (find("*.partial"))
            return;
        assert_int_equal(kill(writer, SIGCONT), 0);
    }
}

static void many_processes_fill_a_cold_cache_while_one_is_killed_writing(void **state) {
    open_fresh(0);
    const pid_t victim = start_child(write_for_ever, SHARED_KEYS);
    stop_while_writing(victim);
    pid_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_child(fill_cold_cache, i);
    assert_int_equal(end_of(workers[0]), 0); /* so a stopped writer holds nobody up */
    assert_true(kill(victim, SIGKILL) == 0 && WIFSIGNALED(end_of(victim)));
    for (int i = 1; i < WORKERS; i++)
        assert_int_equal(end_of(workers[i]), 0);
    for (int i = 0; i < SHARED_KEYS; i++)
        assert_int_equal(get(i), HIT);
    assert_true(put(SHARED_KEYS) && get(SHARED_KEYS) == HIT);
    assert_non_null(find("*.partial"));
    OK(pk_cache_clear(folder));
    assert_string_equal(shell("ls -A %s", folder).out, "");
}

static void processes_can_make_the_folder_together(void **state) {
    open_fresh(0);
    open_in(joined(folder, "a/b/c"), 0);
    pid_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_child(fill_cold_cache, i);
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(end_of(workers[i]), 0);
    assert_int_equal(inspected().bytes, SHARED_KEYS * ENTRY_BYTES);
}

/* Counts wrong answers into the number that it is given, which starts as the worker's. */
static void *churn(void *result) {
    const int worker = *(int *)result;
    int wrong = 0;
    for (int i = 0; i < 300; i++) {
        const int number = (i * (worker + 1)) % SHARED_KEYS;
        const answer got = get(number);
        wrong += got == WRONG;
        if (got == MISS)
            put(number);
        if (worker == 0 && i % 50 == 0)
            wrong += pk_cache_clear(folder) != PK_OK;
    }
    *(int *)result = wrong;
    return NULL;
}

static void threads_share_a_cache_that_is_evicting_and_being_cleared(void **state) {
    open_fresh(INT64_C(10) * ENTRY_BYTES);
    const char *descriptors = shell("ls /proc/%d/fd", (int)getpid()).out;
    pthread_t threads[WORKERS];
    int results[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        results[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &results[i]), 0);
    }
    for (int i = 0; i < WORKERS; i++)
        assert_true(pthread_join(threads[i], NULL) == 0 && results[i] == 0);
    assert_true(put(SHARED_KEYS));
    assert_in_range(inspected().kernels, 1, 10);
    assert_string_equal(shell("ls /proc/%d/fd", (int)getpid()).out, descriptors);
}

static void the_command_shows_and_clears_the_cache(void **state) {
    open_fresh(0);
    set_variable("POLYKERN_CACHE_DIR", folder);
    ENDED(shell(POLYKERN " cache clear"), 0, "");
    assert_true(put(1) && put(2));
    const outcome got = shell("POLYKERN_CACHE_LIMIT=3M " POLYKERN " cache info");
    ENDED(got, 0, "");
    CONTAINS(got.out, folder);
    CONTAINS(got.out, "\nKernels: 2\nSize:    2000 bytes (0.0 MiB)\nLimit:   3145728 bytes (3.0 MiB)\n");
    CONTAINS(shell("POLYKERN_CACHE_LIMIT=0 " POLYKERN " cache info").out, "the cache is off");
    ENDED(shell("POLYKERN_CACHE_LIMIT=much " POLYKERN " cache info"), 1, "polykern: POLYKERN_CACHE_LIMIT is 'much'");
    ENDED(shell(POLYKERN " cache"), 2, "cache needs 'info' or 'clear'");
    ENDED(shell(POLYKERN " cache purge"), 2, "but is given 'purge'");
    ENDED(shell(POLYKERN " cache clear elsewhere"), 2, "takes no arguments");
    assert_int_equal(get(1), HIT);
    ENDED(shell("POLYKERN_CACHE_LIMIT=0 " POLYKERN " cache clear"), 0, "");
    CONTAINS(shell(POLYKERN " cache info").out, "Kernels: 0\n");
    ENDED(shell("env -i " POLYKERN " cache info"), 1, "there is no cache folder");
}

SUITE(disk_cache, TEST(what_was_written_is_read_back), TEST(a_cache_that_is_off_keeps_nothing),
      TEST(the_folder_comes_from_the_environment), TEST(the_limit_comes_from_the_environment),
      TEST(a_change_to_any_byte_or_to_the_length_is_a_miss), TEST(another_keys_entry_under_the_same_name_is_a_miss),
      TEST(the_entries_used_longest_ago_give_way), TEST(the_limit_holds_whatever_happens_to_the_tally),
      TEST(leftovers_go_in_a_sweep_which_most_writes_skip), TEST(only_the_caches_own_files_are_removed),
      TEST(permissions_are_private_whatever_the_umask), TEST(what_others_can_write_is_not_loaded),
      TEST(what_others_own_is_not_loaded), TEST(links_and_fifos_are_neither_followed_nor_waited_for),
      TEST(a_read_only_cache_is_still_read), TEST(a_limit_on_file_sizes_does_not_kill),
      TEST(many_processes_fill_a_cold_cache_while_one_is_killed_writing), TEST(processes_can_make_the_folder_together),
      TEST(threads_share_a_cache_that_is_evicting_and_being_cleared), TEST(the_command_shows_and_clears_the_cache));
