/* pk_program_check and pk_program_emit: a kernel for imagined arguments, on an imagined device. */
#include <inttypes.h>
#include <polykern/compile.h>
#include <stdlib.h>

#include "core/base/value.h"
#include "core/runtime/group_size.h"
#include "core/runtime/match.h"
#include "core/runtime/program.h"
#include "core/runtime/specialise.h"

typedef struct job {
    const pk_program *program;
    pk_compile_params params;
    const pk_backend *backend; /* NULL for the front end alone */
    pk_description target;
    pk_signature signature;
    pk_named_spec specs[PK_MAX_ARGUMENTS];
    int spec_count;
    pk_generated generated;
} job;

static pk_status read_target(job *j, const pk_compile_params *theirs) {
    pk_compile_params *params = &j->params;
    PK_TRY(pk_params_read(params, sizeof *params, theirs));
    if (params->rank < 0 || params->rank > 3)
        return pk_fail(PK_ERROR_ARGUMENT, "the range has %" PRId64 " dimensions, but must have 1, 2 or 3",
                       params->rank);
    if (!params->backend) {
        j->target = (pk_description){.traits = pk_typical_traits()};
        return params->architecture ? pk_fail(PK_ERROR_ARGUMENT, "an architecture needs a backend") : PK_OK;
    }
    j->backend = pk_backend_find(params->backend);
    if (!j->backend)
        return pk_fail(PK_ERROR_ARGUMENT, "there is no backend named '%s'", params->backend);
    return j->backend->describe_target(params->architecture, &j->target);
}

static pk_spec dense_spec(const pk_parameter *parameter) {
    pk_spec spec = {.role = (uint8_t)parameter->role,
                    .is_unaliased = true,
                    .is_padded = true,
                    .even_chunk = PK_MAX_CHUNK,
                    .aligned_chunk = PK_MAX_CHUNK,
                    .part_count = (uint8_t)parameter->rank};
    if (parameter->rank > 0)
        spec.parts[parameter->rank - 1] = PK_PART_UNIT;
    return spec;
}

static pk_status imagine_arguments(job *j, const char *kernel, int count, const pk_arg *generics) {
    PK_TRY(pk_program_signature(j->program, kernel, &j->signature));
    const pk_value *values[PK_MAX_ARGUMENTS], f32 = pk_type_value(PK_F32);
    PK_TRY(pk_match(&j->signature, count, generics, values));
    pk_arguments given = {0};
    for (int k = 0; k < j->signature.count; k++) {
        const pk_parameter *parameter = pk_parameter_at(&j->signature, k);
        const bool is_generic = parameter->role == PK_ROLE_TYPE || parameter->role == PK_ROLE_CONSTANT;
        const pk_value *value =
            !values[k] && parameter->role == PK_ROLE_TYPE && !parameter->default_text ? &f32 : values[k];
        if (!is_generic && value)
            return pk_fail(PK_ERROR_ARGUMENT, "%s is no generic, so it takes no value here", parameter->name);
        if (is_generic && !value && parameter->is_required)
            return pk_fail(PK_ERROR_ARGUMENT, "the constant %s has no default, so it needs a value", parameter->name);
        if (!is_generic) {
            j->specs[j->spec_count++] = (pk_named_spec){.name = parameter->name, .spec = dense_spec(parameter)};
        } else if (value) {
            PK_TRY(pk_match_pass(&given, NULL, parameter, *value));
            pk_specialise_argument(&j->specs[j->spec_count++], &(pk_call){.arguments = &given}, given.count - 1,
                                   &j->target.traits);
        }
    }
    return PK_OK;
}

/* A kernel that is sized by its group gets the one that a large range would. */
static pk_status generate_for_rank(job *j, int rank) {
    const pk_traits *traits = &j->target.traits;
    const pk_call large = {.rank = rank, .range = {1 << 20, 1 << 20, 1 << 20}};
    pk_request request = {.kernel = j->signature.name,
                          .arguments = j->specs,
                          .argument_count = j->spec_count,
                          .range_rank = rank,
                          .is_checked = j->params.check > 0,
                          .traits = traits,
                          .preludes = j->target.preludes};
    for (int64_t items = pk_group_items(&large, NULL, NULL, traits->max_group_size, traits);; items /= 2) {
        pk_generated_free(&j->generated);
        PK_TRY(pk_module_generate(j->program->module, &request, &j->generated));
        if (j->generated.outcome == PK_GENERATED)
            return PK_OK;
        pk_group_shape(request.group, &large, items, traits);
        request.may_shrink_group = items > 1;
    }
}

/* With no rank given, the least that has every dimension that the kernel names. */
static pk_status generate(job *j, const char *kernel, int count, const pk_arg *generics) {
    PK_TRY(imagine_arguments(j, kernel, count, generics));
    const int fixed = j->params.rank ? (int)j->params.rank : j->signature.group_rank;
    pk_status status = generate_for_rank(j, fixed ? fixed : 1);
    for (int rank = 2; !fixed && rank <= 3 && status != PK_OK && j->generated.outcome == PK_WANTS_DIMENSION; rank++)
        status = generate_for_rank(j, rank);
    return status;
}

/* A vendor that compiles only for a device gets its first one. */
static pk_status check_on_device(job *j, const char *kernel, int count, const pk_arg *generics) {
    pk_device *device;
    int device_count;
    PK_TRY(pk_backend_devices(j->backend, &device, &device_count));
    PK_TRY(pk_device_open(device));
    j->target = device->description;
    PK_TRY(generate(j, kernel, count, generics));
    void *built;
    pk_kernel_limits limits;
    PK_TRY(j->backend->build(device->context, j->generated.source.data, NULL, &built, &limits));
    j->backend->unload(device->context, built);
    return PK_OK;
}

static pk_status check(job *j, const char *kernel, int count, const pk_arg *generics, const pk_compile_params *params) {
    PK_TRY(read_target(j, params));
    if (j->program && !kernel)
        return pk_module_check_helpers(j->program->module, &j->target.traits);
    if (j->backend && !j->backend->compile)
        return check_on_device(j, kernel, count, generics);
    PK_TRY(generate(j, kernel, count, generics));
    pk_text binary = {0};
    const pk_status status =
        j->backend ? j->backend->compile(j->target.traits.architecture, j->generated.source.data, &binary) : PK_OK;
    pk_text_free(&binary);
    return status;
}

pk_status pk_program_check(const pk_program *program, const char *kernel, int count, const pk_arg *generics,
                           const pk_compile_params *params) {
    job j = {.program = program};
    const pk_status status = check(&j, kernel, count, generics, params);
    pk_generated_free(&j.generated);
    return pk_report(__func__, status);
}

static pk_status emit(job *j, char **source, const char *kernel, int count, const pk_arg *generics,
                      const pk_compile_params *params) {
    if (!source)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the source is NULL");
    *source = NULL;
    PK_TRY(read_target(j, params));
    if (!j->backend)
        return pk_fail(PK_ERROR_ARGUMENT, "params must name a backend");
    PK_TRY(generate(j, kernel, count, generics));
    *source = j->generated.source.data;
    j->generated.source = (pk_text){0};
    return PK_OK;
}

pk_status pk_program_emit(char **source, const pk_program *program, const char *kernel, int count,
                          const pk_arg *generics, const pk_compile_params *params) {
    job j = {.program = program};
    const pk_status status = emit(&j, source, kernel, count, generics, params);
    pk_generated_free(&j.generated);
    return pk_report(__func__, status);
}

void pk_source_free(char *source) {
    free(source);
}
