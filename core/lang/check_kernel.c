/* The checker's two ways in: a kernel with a launch's arguments, and a formula on its own. */
#include <inttypes.h>
#include <string.h>

#include "core/lang/builtin.h"

#define bad_argument(c, ...) pk_give_up((c)->arena, pk_fail(PK_ERROR_ARGUMENT, __VA_ARGS__))

static const pk_named_spec *find_argument(const pk_checker *c, const char *name) {
    const pk_request *request = c->program->request;
    for (int i = 0; i < request->argument_count; i++)
        if (strcmp(request->arguments[i].name, name) == 0)
            return &request->arguments[i];
    return NULL;
}

/* Arrays decide a generic type; failing those, numbers on the device; failing those, numbers from the host. */
static pk_dtype infer_type(const pk_checker *c, const pk_declaration *generic) {
    const pk_declaration *lists[] = {c->kernel->members, c->module->declarations};
    pk_dtype from_device = PK_NO_TYPE, from_host = PK_NO_TYPE;
    for (size_t i = 0; i < PK_LENGTH(lists); i++) {
        for (const pk_declaration *d = lists[i]; d; d = d->next) {
            const bool is_parameter = d->kind == DECLARED_VARIABLE && (d->is_extern || !d->is_global);
            const pk_named_spec *given =
                is_parameter && d->type->declaration == generic ? find_argument(c, d->name) : NULL;
            if (!given)
                continue;
            const pk_dtype type = given->spec.type;
            if (d->rank)
                return type;
            pk_dtype *found = given->spec.role == PK_ROLE_ARRAY ? &from_device : &from_host;
            const pk_dtype own = found == &from_host && type == PK_U32 ? PK_I64 : type;
            *found = *found && *found != own ? pk_common_type(*found, own) : own;
        }
    }
    return from_device ? from_device : from_host;
}

static ir_array *global_array(pk_checker *c, const pk_declaration *declaration, const pk_named_spec *given) {
    ir_array *array = PK_NEW(c->arena, ir_array);
    *array = (ir_array){
        .name = declaration->name,
        .space = IR_GLOBAL,
        .type = pk_require_type(c, ir_plain(given->spec.type)),
        .argument = (int)(given - c->program->request->arguments),
        .spec = &given->spec,
        .next = c->program->arrays,
    };
    for (int part = 0; part < given->spec.part_count; part++)
        array->rank += !(given->spec.parts[part] & PK_PART_JOINED);
    if (array->rank != declaration->rank)
        bad_argument(c, "%s has rank %d, but the kernel takes rank %d", declaration->name, array->rank,
                     declaration->rank);
    c->program->arrays = array;
    return array;
}

static ir_value host_number(pk_checker *c, int argument, ir_type type) {
    const pk_slot slot = {.kind = PK_SLOT_NUMBER, .type = type.dtype, .argument = argument};
    if (pk_is_half(type.dtype))
        return pk_convert(c, ir_word_value(c, slot, ir_plain(PK_F32)), type);
    if (!pk_is_complex(type.dtype))
        return ir_word_value(c, slot, type);
    pk_slot second = slot;
    second.part = 1;
    const ir_type part = ir_plain(pk_real_type(type.dtype));
    ir_value real = ir_word_value(c, slot, part);
    return pk_make_complex(c, real, ir_word_value(c, second, part));
}

static ir_value launch_number(pk_checker *c, const pk_declaration *declaration, const pk_named_spec *given) {
    const bool is_auto = declaration->type->kind == NODE_AUTO;
    const ir_type type = is_auto ? ir_plain(given->spec.type) : pk_check_type(c, declaration->type);
    if (type.record)
        pk_type_error(c, "a struct cannot be a kernel's argument");
    if (given->spec.role == PK_ROLE_ARRAY) {
        if (pk_is_complex(given->spec.type) && !pk_is_complex(type.dtype))
            bad_argument(c, "%s is complex, but the kernel takes %s", declaration->name, ir_type_name(type));
        return pk_convert(c, pk_load(c, pk_element(c, global_array(c, declaration, given), NULL)), type);
    }
    ir_value value = host_number(c, (int)(given - c->program->request->arguments), type);
    value = ir_with_weakness(c, value, is_auto);
    return declaration->is_const ? value : pk_convert(c, value, pk_settled_type(value));
}

void pk_bind_from_launch(pk_checker *c, pk_binding *binding, const pk_declaration *declaration) {
    const pk_named_spec *given = find_argument(c, declaration->name);
    c->place = declaration->place;
    if (declaration->kind == DECLARED_GENERIC) {
        const pk_dtype type = given ? given->spec.type : infer_type(c, declaration);
        if (type)
            *binding = (pk_binding){.is_bound = true, .type = pk_require_type(c, ir_plain(type))};
        else
            pk_bind_default(c, binding, declaration);
    } else if (declaration->kind == DECLARED_CONSTANT) {
        if (given)
            pk_bind_constant(c, binding, declaration, given->constant);
        else
            pk_bind_default(c, binding, declaration);
    } else if (!given) {
        bad_argument(c, "the argument %s is missing", declaration->name);
    } else if (declaration->rank) {
        *binding = (pk_binding){.is_bound = true, .is_read_only = declaration->is_const};
        binding->array = global_array(c, declaration, given);
        const ir_type own = binding->array->type;
        const ir_type type = declaration->type->kind == NODE_AUTO ? own : pk_check_type(c, declaration->type);
        if (!ir_same_type(own, type))
            bad_argument(c, "%s holds %s, but the kernel takes %s", declaration->name, ir_type_name(own),
                         ir_type_name(type));
    } else {
        *binding = (pk_binding){.is_bound = true, .is_read_only = declaration->is_const || declaration->is_extern};
        binding->value = launch_number(c, declaration, given);
        if (!declaration->is_extern)
            binding->value = ir_with_weakness(c, ir_declare(c, declaration->name, binding->value->type, binding->value),
                                              binding->value->is_weak);
    }
}

static void check_group(pk_checker *c) {
    const int rank = c->program->request->range_rank, count = pk_node_count(c->kernel->group);
    if (count && count != rank)
        bad_argument(c, "the range has %d dimension%s, but the kernel's group has %d", rank, rank == 1 ? "" : "s",
                     count);
    int64_t group[3] = {0};
    int dimension = 0;
    for (const pk_node *node = c->kernel->group; node; node = node->next, dimension++) {
        group[dimension] = pk_check_constant(c, node, "a group's size");
        if (group[dimension] < 1 || group[dimension] > c->traits->max_group_extent[rank - 1 - dimension])
            pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place, "this is %" PRId64 ", but must be from 1 to %d on %s",
                       group[dimension], c->traits->max_group_extent[rank - 1 - dimension], c->traits->name);
    }
    memcpy(c->program->group, group, sizeof group);
}

static void start(pk_checker *c, const pk_module *module, ir_program *program) {
    *c = (pk_checker){
        .arena = program->arena,
        .module = module,
        .program = program,
        .traits = program->request->traits,
        .last_function = &program->functions,
        .last_record = &program->records,
    };
}

typedef struct check_job {
    pk_checker checker;
    const ir_function *function;
    const pk_spec *operands;
} check_job;

static void check_kernel(void *state) {
    check_job *job = state;
    pk_checker *c = &job->checker;
    c->globals = PK_NEW_ARRAY(c->arena, pk_binding, c->module->slot_count);
    pk_frame frame = pk_new_frame(c, c->kernel);
    c->frame = &frame;
    for (int axis = 0; axis < PK_LAUNCH_WORDS; axis++)
        ir_word(c->program, (pk_slot){.kind = PK_SLOT_FIRST_GROUP, .part = axis});
    for (const pk_declaration *g = c->kernel->generics; g; g = g->next)
        pk_bind_from_launch(c, &frame.bindings[g->slot], g);
    for (const pk_declaration *p = c->kernel->members; p; p = p->next)
        pk_bind_from_launch(c, &frame.bindings[p->slot], p);
    check_group(c);
    pk_check_body(c);

    /* With no group operation, the items that only fill up the last groups leave at once. */
    if (!frame.function->group_operation) {
        ir_statement *guard = NULL;
        ir_begin(c, &guard);
        ir_statement *test = ir_add(c, IR_IF, pk_unary(c, "!", pk_check_in_range(c, NULL)));
        *c->frame->tail = frame.function->body;
        frame.function->body = guard;
        ir_begin(c, &test->body);
        ir_add(c, IR_RETURN, NULL);
    }
    job->function = frame.function;
    c->frame = NULL;
}

pk_status pk_check_kernel(const pk_module *module, ir_program *program, const ir_function **kernel) {
    check_job job = {0};
    start(&job.checker, module, program);
    job.checker.kernel = pk_module_kernel(module, program->request->kernel);
    if (!job.checker.kernel)
        return pk_fail(PK_ERROR_ARGUMENT, "there is no kernel named '%s'", program->request->kernel);
    const pk_status status = pk_arena_run(program->arena, check_kernel, &job);
    pk_table_free(&job.checker.instances);
    *kernel = job.function;
    return status;
}

static const pk_declaration *formula_of(const pk_module *module) {
    const pk_declaration *d = module->declarations;
    while (d->is_library)
        d = d->next;
    return d;
}

static void check_formula(void *state) {
    check_job *job = state;
    pk_checker *c = &job->checker;
    const pk_declaration *formula = formula_of(c->module);
    c->globals = PK_NEW_ARRAY(c->arena, pk_binding, c->module->slot_count);
    pk_frame frame = pk_new_frame(c, formula);
    c->frame = &frame;
    c->place = formula->place;
    const int count = pk_declaration_count(formula->members), named = c->program->request->argument_count;
    pk_passed *arguments = PK_NEW_ARRAY(c->arena, pk_passed, count);
    for (int i = 0; i < count; i++) {
        const ir_type type = pk_require_type(c, ir_plain(i < named ? job->operands[i].type : PK_I64));
        arguments[i].binding.value = ir_with_weakness(c, ir_make(c, IR_CONSTANT, type, 0, NULL),
                                                      i < named && job->operands[i].role == PK_ROLE_NUMBER);
    }
    job->function = pk_instantiate(c, &frame, arguments);
    c->frame = NULL;
}

static pk_status check_names(const pk_formula *formula) {
    for (int i = 0; i < formula->name_count; i++) {
        const char *name = formula->names[i];
        const size_t valid = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        if (!name[0] || name[valid] || (name[0] >= '0' && name[0] <= '9') || pk_is_keyword(name))
            return pk_fail(PK_ERROR_ARGUMENT, "operand %d is named '%.64s', which cannot be a name in C", i, name);
        for (int k = 0; k < i; k++)
            if (strcmp(formula->names[k], name) == 0)
                return pk_fail(PK_ERROR_ARGUMENT, "two operands are named '%.64s'", name);
    }
    return PK_OK;
}

pk_status pk_formula_check(const pk_formula *formula, const pk_spec *operands, const pk_traits *traits,
                           pk_formula_facts *facts) {
    PK_TRY(check_names(formula));
    pk_module *module;
    PK_TRY(pk_module_parse(&module, formula, 1, NULL, 0));
    const pk_request request = {.traits = traits, .argument_count = formula->name_count};
    ir_program program = {.arena = &module->arena, .request = &request};
    check_job job = {.operands = operands};
    start(&job.checker, module, &program);
    const pk_status status = pk_arena_run(program.arena, check_formula, &job);
    if (status == PK_OK) {
        *facts = (pk_formula_facts){.result = job.function->result.dtype, .cost = (int)job.function->cost};
        int i = 0;
        for (const pk_declaration *p = formula_of(module)->members; p; p = p->next, i++) {
            if (i >= formula->name_count)
                facts->position_axes[facts->position_count++] = (uint8_t)p->position_axis;
            facts->writes |= (uint64_t)p->is_inout << i;
            facts->reads |= (uint64_t)(p->mentions > 0 && !p->is_overwritten) << i;
        }
    }
    pk_table_free(&job.checker.instances);
    pk_module_free(module);
    return status;
}
