/* The per-thread error message, and the log. */
#ifndef PK_BASE_ERROR_H
#define PK_BASE_ERROR_H

#include <polykern/common.h>

#define PK_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define PK_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { PK_MESSAGE_SIZE = 4096 };

/* Sets this thread's message. The arguments may include pk_last_error(). */
void pk_set_error(const char *format, ...) PK_PRINTF(1, 2);

/* Sets the message and yields the status. A macro, so that analysers see which status comes back. */
#define pk_fail(status, ...) (pk_set_error(__VA_ARGS__), (status))
#define pk_out_of_memory() pk_fail(PK_ERROR_HOST_MEMORY, "out of host memory")

/* PK_ERROR_ARGUMENT for a type that cannot hold a result. A language with an error of its own for that asks, once. */
#define pk_fail_for_type(...) (pk_note_type_error(), pk_fail(PK_ERROR_ARGUMENT, __VA_ARGS__))
void pk_note_type_error(void);
bool pk_take_type_error(void);

#define PK_TRY(call) \
    do { \
        const pk_status tried = (call); \
        if (tried != PK_OK) \
            return tried; \
    } while (0)

/* Ends a public function: puts its name before the message. Source errors keep the compiler format, and
 * without a name the message stays as it is. */
static inline pk_status pk_report(const char *function, pk_status status) {
    if (function && status != PK_OK && status != PK_ERROR_SOURCE)
        pk_set_error("%s: %s", function, pk_last_error());
    return status;
}

typedef struct pk_logger {
    void (*function)(void *data, const char *line);
    void *data;
} pk_logger;

bool pk_is_logging(const pk_logger *logger);

/* Without a logger or its function, the line goes to stderr if POLYKERN_LOG is set. */
void pk_log(const pk_logger *logger, const char *format, ...) PK_PRINTF(2, 3);

/* An environment variable, or NULL if it is unset or empty. */
const char *pk_environment(const char *name);

#endif
