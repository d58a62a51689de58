#include "core/base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[PK_MESSAGE_SIZE];

static _Thread_local bool is_type_error;

void pk_note_type_error(void) {
    is_type_error = true;
}

bool pk_take_type_error(void) {
    const bool was = is_type_error;
    is_type_error = false;
    return was;
}

const char *pk_last_error(void) {
    return message;
}

void pk_set_error(const char *format, ...) {
    char fresh[PK_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(fresh, sizeof fresh, format, args);
    va_end(args);
    memcpy(message, fresh, strlen(fresh) + 1);
}

void pk_set_last_error(const char *text) {
    pk_set_error("%s", text ? text : "");
}

const char *pk_status_name(pk_status status) {
    static const char *const names[] = {
        "PK_OK",
        "PK_ERROR_ARGUMENT",
        "PK_ERROR_INDEX",
        "PK_ERROR_SOURCE",
        "PK_ERROR_LIMIT",
        "PK_ERROR_UNSUPPORTED",
        "PK_ERROR_UNAVAILABLE",
        "PK_ERROR_HOST_MEMORY",
        "PK_ERROR_DEVICE_MEMORY",
        "PK_ERROR_DEVICE_LOST",
        "PK_ERROR_FORKED",
        "PK_ERROR_BACKEND",
        "PK_ERROR_FILE",
        "PK_ERROR_CAPTURE",
        "PK_ERROR_OTHER_RANK",
    };
    return (size_t)status < PK_LENGTH(names) ? names[status] : "an unknown status";
}

const char *pk_version(void) {
    return PK_VERSION;
}

const char *pk_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool log_is_on(void) {
    enum { UNKNOWN, OFF, ON };
    static atomic_int state;
    if (state == UNKNOWN) {
        const char *setting = pk_environment("POLYKERN_LOG");
        state = setting && strcmp(setting, "0") != 0 ? ON : OFF;
    }
    return state == ON;
}

bool pk_is_logging(const pk_logger *logger) {
    return (logger && logger->function) || log_is_on();
}

void pk_log(const pk_logger *logger, const char *format, ...) {
    if (!pk_is_logging(logger))
        return;
    char line[PK_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (logger && logger->function)
        logger->function(logger->data, line);
    else
        fprintf(stderr, "polykern: %s\n", line);
}
