/* What the libFuzzer targets share. docs/testing.md says how to run them. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <polykern/polykern.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s is false. %s\n", __FILE__, __LINE__, #condition, pk_last_error()); \
            abort(); \
        } \
    } while (0)

/* For the caller to free. It ends at the input's first NUL. */
static inline char *text_of(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    REQUIRE(text);
    return text;
}

/* A refusal must blame the input, and say why. */
static inline bool is_accepted(pk_status status) {
    REQUIRE(status <= PK_ERROR_UNAVAILABLE);
    REQUIRE(status == PK_OK || *pk_last_error());
    pk_set_last_error("");
    return status == PK_OK;
}

#endif
