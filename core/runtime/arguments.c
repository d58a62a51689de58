/* Filling in a launch's arguments. Built-in operations stay far below PK_MAX_ARGUMENTS, and pk_launch checks. */
#include <string.h>

#include "core/runtime/launch.h"

static pk_argument *pass(pk_arguments *arguments, const char *name, pk_role role, pk_value value) {
    pk_argument *argument = &arguments->items[arguments->count++];
    *argument = (pk_argument){.name = name, .role = role, .value = value};
    return argument;
}

void pk_pass_array(pk_arguments *arguments, const char *name, const pk_array *array, bool is_written) {
    pass(arguments, name, PK_ROLE_ARRAY, pk_array_value(array))->is_written = is_written;
}

void pk_pass_stream(pk_arguments *arguments, const char *name, const pk_array *array) {
    pass(arguments, name, PK_ROLE_ARRAY, pk_array_value(array))->is_streamed = true;
}

void pk_pass_number(pk_arguments *arguments, const char *name, pk_value value) {
    pass(arguments, name, value.kind == PK_VALUE_ARRAY ? PK_ROLE_ARRAY : PK_ROLE_NUMBER, value);
}

void pk_pass_index(pk_arguments *arguments, const char *name, int64_t value) {
    pass(arguments, name, PK_ROLE_NUMBER, pk_integer(value))->is_index = true;
}

void pk_pass_constant(pk_arguments *arguments, const char *name, int64_t value) {
    pass(arguments, name, PK_ROLE_CONSTANT, pk_integer(value));
}

void pk_pass_type(pk_arguments *arguments, const char *name, pk_dtype type) {
    pass(arguments, name, PK_ROLE_TYPE, pk_type_value(type));
}

void pk_pass_all(pk_arguments *arguments, const pk_arguments *more) {
    memcpy(&arguments->items[arguments->count], more->items, sizeof(pk_argument) * (size_t)more->count);
    arguments->count += more->count;
}
