/* Users' programs, and matching the arguments of a launch to a kernel's parameters. */
#include <errno.h>
#include <inttypes.h>
#include <polykern/program.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/value.h"
#include "core/runtime/launch.h"

struct pk_program {
    atomic_int references;
    uint64_t id;
    pk_text name, text;
    pk_source source;
    pk_module *module;
};

pk_program *pk_program_retain(pk_program *program) {
    if (program)
        program->references++;
    return program;
}

void pk_program_release(pk_program *program) {
    if (!program || --program->references > 0)
        return;
    pk_module_free(program->module);
    pk_text_free(&program->name);
    pk_text_free(&program->text);
    free(program);
}

/* Reads just beyond the limit at most, for the parser to refuse. */
static pk_status read_file(pk_text *text, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return pk_fail(PK_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    char block[4096];
    for (size_t got = 1; got > 0 && text->length <= PK_MAX_SOURCE_BYTES && !text->failed;) {
        got = fread(block, 1, sizeof block, file);
        pk_text_add(text, block, got);
    }
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return pk_fail(PK_ERROR_FILE, "cannot read %s: %s", path, strerror(error));
    if (strlen(pk_text_string(text)) != text->length)
        return pk_fail(PK_ERROR_FILE, "%s has NUL bytes, so it is not UTF-8 text (is it UTF-16?)", path);
    return PK_OK;
}

static pk_status fill_program(pk_program *program, const char *given, bool is_path, const char *name) {
    static _Atomic uint64_t last_id;
    program->id = ++last_id;
    if (is_path)
        PK_TRY(read_file(&program->text, given));
    else
        pk_text_add(&program->text, given, strnlen(given, PK_MAX_SOURCE_BYTES + 1));
    pk_text_print(&program->name, "%s", name ? name : is_path ? given : "<source>");
    if (program->name.failed || program->text.failed)
        return pk_out_of_memory();
    program->source = (pk_source){program->name.data, pk_text_string(&program->text)};
    return pk_module_parse(&program->module, NULL, 0, (const pk_source *[]){&program->source}, 1);
}

static pk_status create(pk_program **program, const char *given, bool is_path, const pk_program_params *theirs) {
    if (!program)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the program is NULL");
    *program = NULL;
    if (!given)
        return pk_fail(PK_ERROR_ARGUMENT, "the %s is NULL", is_path ? "path" : "source");
    pk_program_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_program *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    const pk_status status = fill_program(made, given, is_path, params.name);
    if (status == PK_OK)
        *program = made;
    else
        pk_program_release(made);
    return status;
}

pk_status pk_program_create(pk_program **program, const char *source, const pk_program_params *params) {
    return pk_report(__func__, create(program, source, false, params));
}

pk_status pk_program_load(pk_program **program, const char *path, const pk_program_params *params) {
    return pk_report(__func__, create(program, path, true, params));
}

/* `values` gets, for each parameter, the argument that was given for it or NULL. */
static pk_status match(const pk_signature *signature, int count, const pk_arg *args, const pk_value **values) {
    if (count < 0 || (count > 0 && !args))
        return pk_fail(PK_ERROR_ARGUMENT, "the count of arguments is %d%s", count, args ? "" : ", and they are NULL");
    for (int i = 0, next_positional = 0; i < count; i++) {
        int k = args[i].name ? 0 : next_positional++;
        while (args[i].name && k < signature->count && strcmp(signature->parameters[k].name, args[i].name) != 0)
            k++;
        if (args[i].name && k == signature->count)
            return pk_fail(PK_ERROR_ARGUMENT, "the kernel has no parameter named '%s'", args[i].name);
        if (!args[i].name && k == signature->positional_count)
            return pk_fail(PK_ERROR_ARGUMENT, "the kernel takes %d arguments, but is given more", k);
        if (values[k])
            return pk_fail(PK_ERROR_ARGUMENT, "%s is given twice", signature->parameters[k].name);
        values[k] = &args[i].value;
    }
    return PK_OK;
}

static pk_status pass(pk_arguments *arguments, const pk_queue *queue, const pk_parameter *parameter, pk_value value) {
    static const char *const wanted[] = {"a number or a 0-d array", "an array", "an integer", "a type"};
    const char *name = parameter->name;
    const pk_role role = parameter->role;
    if (value.kind == PK_VALUE_ARRAY)
        PK_TRY(pk_array_check(queue, name, value.array));
    const bool is_integer = value.kind == PK_VALUE_INTEGER || (value.kind == PK_VALUE_UNSIGNED && value.integer >= 0);
    if (role == PK_ROLE_ARRAY && value.kind == PK_VALUE_ARRAY)
        pk_pass_array(arguments, name, value.array, parameter->is_written);
    else if (role == PK_ROLE_NUMBER &&
             (pk_is_number(value) || (value.kind == PK_VALUE_ARRAY && value.array->layout.rank == 0)))
        pk_pass_number(arguments, name, value);
    else if (role == PK_ROLE_CONSTANT && is_integer)
        pk_pass_constant(arguments, name, value.integer);
    else if (role == PK_ROLE_TYPE && value.kind == PK_VALUE_TYPE && pk_dtype_size(value.type))
        pk_pass_type(arguments, name, value.type);
    else
        return pk_fail(PK_ERROR_ARGUMENT, "%s must be %s", name, wanted[role]);
    arguments->items[arguments->count - 1].is_index = parameter->is_index;
    return PK_OK;
}

static pk_status read_arguments(pk_arguments *arguments, const pk_queue *queue, const pk_signature *signature,
                                int count, const pk_arg *args) {
    if (signature->count > PK_MAX_ARGUMENTS)
        return pk_fail(PK_ERROR_LIMIT, "the kernel has %d parameters, but the limit is %d", signature->count,
                       PK_MAX_ARGUMENTS);
    const pk_value *values[PK_MAX_ARGUMENTS] = {0};
    PK_TRY(match(signature, count, args, values));
    arguments->count = 0;
    for (int k = 0; k < signature->count; k++) {
        const pk_parameter *parameter = &signature->parameters[k];
        if (values[k] && values[k]->kind != PK_VALUE_UNSET)
            PK_TRY(pass(arguments, queue, parameter, *values[k]));
        else if (parameter->is_required)
            return pk_fail(PK_ERROR_ARGUMENT, "the argument %s is missing", parameter->name);
    }
    return PK_OK;
}

static pk_status read_range(pk_call *call, int rank, const int64_t *range, const pk_launch_params *params) {
    if (rank < 1 || rank > 3)
        return pk_fail(PK_ERROR_ARGUMENT, "the range has %d dimensions, but must have 1, 2 or 3", rank);
    pk_shape shape;
    PK_TRY(pk_shape_read(&shape, rank, range));
    call->rank = rank;
    const bool has_group = params->group[0] || params->group[1] || params->group[2];
    for (int d = 0; d < 3; d++) {
        if (d < rank ? has_group && params->group[d] < 1 : params->group[d] != 0 && params->group[d] != 1)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "group[%d] is %" PRId64 ", but the group needs a positive size for each "
                           "of the range's %d dimensions, and no others",
                           d, params->group[d], rank);
        call->range[d] = d < rank ? range[d] : 1;
        call->group[d] = params->group[d];
    }
    return PK_OK;
}

static pk_status launch(pk_queue *queue, const pk_program *program, const char *kernel, int rank, const int64_t *range,
                        int count, const pk_arg *args, const pk_launch_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    if (!program || !kernel)
        return pk_fail(PK_ERROR_ARGUMENT, "the %s is NULL", program ? "kernel's name" : "program");
    pk_launch_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_signature signature;
    PK_TRY(pk_module_signature(program->module, kernel, &signature));

    pk_arguments arguments;
    pk_call call = {.kernel = kernel,
                    .module = program->module,
                    .module_id = program->id,
                    .arguments = &arguments,
                    .chunk = signature.uses_chunks ? PK_MAX_CHUNK : 1};
    PK_TRY(read_range(&call, rank, range, &params));
    PK_TRY(read_arguments(&arguments, queue, &signature, count, args));
    return pk_call_run(queue, &call);
}

pk_status pk_launch(pk_queue *queue, const pk_program *program, const char *kernel, int rank, const int64_t *range,
                    int count, const pk_arg *args, const pk_launch_params *params) {
    return pk_queue_finish(queue, __func__, launch(queue, program, kernel, rank, range, count, args, params));
}
