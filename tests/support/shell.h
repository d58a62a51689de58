/* Running programs, and files for them to read. */
#ifndef TESTS_SHELL_H
#define TESTS_SHELL_H

#include "tests/support/harness.h"

typedef struct outcome {
    int status;
    const char *out, *err; /* kept until the test ends */
} outcome;

#define POLYKERN BUILD_ROOT "/tools/polykern"

/* Runs a command line with sh. */
outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path in a folder that is removed when the process ends. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *text);

/* NULL if it cannot be read. */
const char *read_text(const char *path);

void check_outcome(outcome got, int status, const char *in_err, const char *file, int line);

/* The command ended with this status, and its stderr contains this text. */
#define ENDED(got, status, in_err) check_outcome((got), (status), (in_err), __FILE__, __LINE__)

void check_contains(const char *text, const char *part, const char *file, int line);
#define CONTAINS(text, part) check_contains((text), (part), __FILE__, __LINE__)

#endif
