#include "core/runtime/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/value.h"

enum { MAX_USED_PROGRAMS = 256 };

pk_program *pk_program_retain(pk_program *program) {
    if (program)
        program->references++;
    return program;
}

void pk_program_release(pk_program *program) {
    if (!program || --program->references > 0)
        return;
    pk_module_free(program->module);
    for (int i = 0; i < program->used_count; i++)
        pk_program_release(program->used[i]);
    free(program->used);
    free(program->sources.items);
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

static pk_status add_used(pk_program *program, pk_program *other) {
    for (int i = 0; i < program->used_count; i++)
        if (program->used[i] == other)
            return PK_OK;
    if (program->used_count == MAX_USED_PROGRAMS)
        return pk_fail(PK_ERROR_LIMIT, "a program can use at most %d others", MAX_USED_PROGRAMS);
    program->used[program->used_count++] = pk_program_retain(other);
    return PK_OK;
}

static pk_status gather_sources(pk_program *program, const pk_program_params *params) {
    if (params->use_count < 0 || (params->use_count > 0 && !params->uses))
        return pk_fail(PK_ERROR_ARGUMENT, "use_count is %" PRId64 "%s", params->use_count,
                       params->uses ? "" : ", but uses is NULL");
    if (params->use_count > 0 && !(program->used = calloc(MAX_USED_PROGRAMS, sizeof(pk_program *))))
        return pk_out_of_memory();
    for (int64_t i = 0; i < params->use_count; i++) {
        pk_program *other = params->uses[i];
        if (!other)
            return pk_fail(PK_ERROR_ARGUMENT, "uses[%" PRId64 "] is NULL", i);
        for (int k = 0; k < other->used_count; k++)
            PK_TRY(add_used(program, other->used[k]));
        PK_TRY(add_used(program, other));
    }
    pk_sources *sources = &program->sources;
    sources->items = calloc((size_t)program->used_count + 1, sizeof(pk_source *));
    if (!sources->items)
        return pk_out_of_memory();
    for (int i = 0; i < program->used_count; i++)
        sources->items[sources->count++] = &program->used[i]->source;
    sources->items[sources->count++] = &program->source;
    return PK_OK;
}

static pk_status fill_program(pk_program *program, const char *given, bool is_path, const pk_program_params *params) {
    static _Atomic uint64_t last_id;
    const char *name = params->name;
    program->sources.id = ++last_id;
    PK_TRY(gather_sources(program, params));
    if (is_path)
        PK_TRY(read_file(&program->text, given));
    else
        pk_text_add(&program->text, given, strnlen(given, PK_MAX_SOURCE_BYTES + 1));
    pk_text_print(&program->name, "%s", name ? name : is_path ? given : "<source>");
    if (program->name.failed || program->text.failed)
        return pk_out_of_memory();
    program->source = (pk_source){program->name.data, pk_text_string(&program->text)};
    return pk_module_parse(&program->module, NULL, 0, program->sources.items, program->sources.count);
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
    const pk_status status = fill_program(made, given, is_path, &params);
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

int pk_program_kernel_count(const pk_program *program) {
    const pk_signature *signatures;
    return program ? pk_module_signatures(program->module, &signatures) : 0;
}

static pk_status describe_kernel(const pk_program *program, int index, pk_kernel_info *info) {
    if (!program)
        return pk_fail(PK_ERROR_ARGUMENT, "the program is NULL");
    const pk_signature *signatures;
    const int count = pk_module_signatures(program->module, &signatures);
    if (index < 0 || index >= count)
        return pk_fail(PK_ERROR_ARGUMENT, "index is %d, but the program has %d kernels", index, count);
    const pk_signature *own = &signatures[index];
    const pk_kernel_info ours = {0, own->name, own->count, own->positional_count};
    return pk_info_write(info, &ours, sizeof ours);
}

pk_status pk_program_kernel(const pk_program *program, int index, pk_kernel_info *info) {
    return pk_report(__func__, describe_kernel(program, index, info));
}

pk_status pk_program_signature(const pk_program *program, const char *kernel, pk_signature *signature) {
    if (!program || !kernel)
        return pk_fail(PK_ERROR_ARGUMENT, "the %s is NULL", program ? "kernel's name" : "program");
    return pk_module_signature(program->module, kernel, signature);
}

static pk_status describe_parameter(const pk_program *program, const char *kernel, int index, pk_parameter_info *info) {
    static const pk_parameter_kind kinds[] = {[PK_ROLE_NUMBER] = PK_PARAMETER_VALUE,
                                              [PK_ROLE_ARRAY] = PK_PARAMETER_ARRAY,
                                              [PK_ROLE_CONSTANT] = PK_PARAMETER_CONSTANT,
                                              [PK_ROLE_TYPE] = PK_PARAMETER_TYPE};
    pk_signature signature;
    PK_TRY(pk_program_signature(program, kernel, &signature));
    if (index < 0 || index >= signature.count)
        return pk_fail(PK_ERROR_ARGUMENT, "index is %d, but '%s' has %d parameters", index, kernel, signature.count);
    const pk_parameter *p = pk_parameter_at(&signature, index);
    const pk_parameter_info ours = {0,       p->name, p->type_text, p->default_text, kinds[p->role],
                                    p->type, p->rank, p->is_written};
    return pk_info_write(info, &ours, sizeof ours);
}

pk_status pk_program_parameter(const pk_program *program, const char *kernel, int index, pk_parameter_info *info) {
    return pk_report(__func__, describe_parameter(program, kernel, index, info));
}
