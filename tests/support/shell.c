#include "tests/support/shell.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

static char folder[] = "/tmp/polykern-tests-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    static bool is_made;
    if (!is_made && (!mkdtemp(folder) || atexit(remove_folder) != 0))
        FAIL("cannot make %s", folder);
    is_made = true;
    const size_t size = sizeof folder + 1 + strlen(name);
    char *path = keep_memory(size);
    snprintf(path, size, "%s/%s", folder, name);
    return path;
}

const char *scratch_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        FAIL("cannot write %s", path);
    return path;
}

const char *read_text(const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!file)
        return NULL;
    char *text = keep_memory((size_t)status.st_size + 1);
    const size_t got = fread(text, 1, (size_t)status.st_size, file);
    fclose(file);
    return got == (size_t)status.st_size ? text : NULL;
}

outcome shell(const char *format, ...) {
    char command[4096], whole[sizeof command + 256];
    va_list args;
    va_start(args, format);
    vsnprintf(command, sizeof command, format, args);
    va_end(args);
    const char *out = scratch_path("stdout"), *err = scratch_path("stderr");
    snprintf(whole, sizeof whole, "(%s) >%s 2>%s </dev/null", command, out, err);
    const int status = system(whole); /* NOLINT(cert-env33-c): running commands is the point */
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(out), read_text(err)};
}

void check_outcome(outcome got, int status, const char *in_err, const char *file, int line) {
    if (got.status != status || !strstr(got.err, in_err))
        fail_test(file, line, "expected status %d and \"%s\", but got %d and:\n%.900s", status, in_err, got.status,
                  got.err);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part))
        fail_test(file, line, "expected \"%s\" in:\n%.900s", part, text ? text : "nothing");
}
