#include "core/runtime/match.h"

#include <string.h>

#include "core/base/dtype.h"
#include "core/base/spelling.h"
#include "core/base/value.h"

pk_status pk_match_name(const pk_signature *signature, const char *name, int *position) {
    for (*position = 0; *position < signature->count; ++*position)
        if (strcmp(pk_parameter_at(signature, *position)->name, name) == 0)
            return PK_OK;
    pk_speller speller = {.word = name};
    for (int k = 0; k < signature->count; k++)
        pk_speller_offer(&speller, pk_parameter_at(signature, k)->name);
    return pk_fail(PK_ERROR_ARGUMENT, "the kernel has no parameter named '%s'%s", name,
                   pk_speller_suggest(&speller).text);
}

pk_status pk_match(const pk_signature *signature, int count, const pk_arg *args, const pk_value **values) {
    if (signature->count > PK_MAX_ARGUMENTS)
        return pk_fail(PK_ERROR_LIMIT, "the kernel has %d parameters, but the limit is %d", signature->count,
                       PK_MAX_ARGUMENTS);
    PK_TRY(pk_check_count("arguments", count, args));
    for (int k = 0; k < signature->count; k++)
        values[k] = NULL;
    for (int i = 0, next_positional = 0; i < count; i++) {
        int k = next_positional;
        if (args[i].name)
            PK_TRY(pk_match_name(signature, args[i].name, &k));
        else if (next_positional++ == signature->positional_count)
            return pk_fail(PK_ERROR_ARGUMENT, "the kernel takes %d arguments, but is given more", k);
        if (values[k])
            return pk_fail(PK_ERROR_ARGUMENT, "%s is given twice", pk_parameter_at(signature, k)->name);
        values[k] = &args[i].value;
    }
    for (int k = 0; k < signature->count; k++)
        if (values[k] && values[k]->kind == PK_VALUE_UNSET)
            values[k] = NULL;
    return PK_OK;
}

static pk_status check_value(const pk_queue *queue, const pk_parameter *parameter, pk_value value) {
    if (value.kind == PK_VALUE_STRUCT && (!pk_is_struct(value.type) || !value.integer))
        return pk_fail(PK_ERROR_ARGUMENT, "%s must point to a struct of 1 to %d bytes", parameter->name,
                       PK_MAX_STRUCT_BYTES);
    if (value.kind != PK_VALUE_ARRAY || parameter->role == PK_ROLE_CONSTANT || parameter->role == PK_ROLE_TYPE)
        return PK_OK;
    PK_TRY(pk_array_check_any(queue, parameter->name, value.array));
    if (parameter->is_written && value.array->layout.is_read_only)
        return pk_fail(PK_ERROR_ARGUMENT, "%s is read-only, but the kernel's parameter is not const", parameter->name);
    return PK_OK;
}

pk_status pk_match_pass(pk_arguments *arguments, const pk_queue *queue, const pk_parameter *parameter, pk_value value) {
    static const char *const wanted[] = {"a number or a 0-d array", "an array", "an integer", "a type"};
    const char *name = parameter->name;
    const pk_role role = parameter->role;
    PK_TRY(check_value(queue, parameter, value));
    const bool is_integer = value.kind == PK_VALUE_INTEGER || (value.kind == PK_VALUE_UNSIGNED && value.integer >= 0);
    if (role == PK_ROLE_ARRAY && value.kind == PK_VALUE_ARRAY)
        pk_pass_array(arguments, name, value.array, parameter->is_written);
    else if (role == PK_ROLE_NUMBER && (pk_is_number(value) || value.kind == PK_VALUE_STRUCT ||
                                        (value.kind == PK_VALUE_ARRAY && value.array->layout.rank == 0)))
        pk_pass_number(arguments, name,
                       strcmp(parameter->type_text, "auto") == 0 ? pk_keeping_magnitude(value) : value);
    else if (role == PK_ROLE_CONSTANT && is_integer)
        pk_pass_constant(arguments, name, value.integer);
    else if (role == PK_ROLE_TYPE && value.kind == PK_VALUE_TYPE && pk_dtype_size(value.type))
        pk_pass_type(arguments, name, value.type);
    else
        return pk_fail(PK_ERROR_ARGUMENT, "%s must be %s", name,
                       role == PK_ROLE_ARRAY && !parameter->rank ? "a 0-d array, since it is inout" : wanted[role]);
    arguments->items[arguments->count - 1].is_index = parameter->is_index;
    return PK_OK;
}
