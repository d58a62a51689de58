/* The checker's ways in: a kernel with a launch's arguments, a formula on its own, and helpers on their own. */
#include <inttypes.h>
#include <string.h>

#include "core/base/integer.h"
#include "core/lang/item_loops.h"

enum { MOST_RESIDENT = 4096 };

static void check_group(pk_checker *c) {
    const int rank = c->program->request->range_rank, count = pk_node_count(c->kernel->group);
    if (count && count != rank)
        pk_give_up(c->arena, pk_fail(PK_ERROR_ARGUMENT, "the range has %d dimension%s, but the kernel's group has %d",
                                     rank, rank == 1 ? "" : "s", count));
    int64_t group[3] = {0}, items = 1;
    if (c->program->sees_group)
        memcpy(group, c->program->request->group, sizeof group);
    int dimension = 0;
    for (const pk_node *node = c->kernel->group; node; node = node->next, dimension++) {
        group[dimension] = pk_check_constant(c, node, "a group's size");
        if (group[dimension] < 1 || group[dimension] > c->traits->max_group_extent[rank - 1 - dimension])
            pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place, "this is %" PRId64 ", but must be from 1 to %d on %s",
                       group[dimension], c->traits->max_group_extent[rank - 1 - dimension], c->traits->name);
        items *= group[dimension];
        if (items > c->traits->max_group_size)
            pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place, "this makes a group of %" PRId64 " items, but %s allows %d",
                       items, c->traits->name, c->traits->max_group_size);
    }
    memcpy(c->program->group, group, sizeof group);
    const int64_t resident = c->kernel->resident ? pk_check_constant(c, c->kernel->resident, "a count of items") : 0;
    if (resident < 0 || resident > MOST_RESIDENT)
        pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place, "this is %" PRId64 ", but must be from 0 to %d", resident,
                   MOST_RESIDENT);
    c->program->resident_groups = resident == 0 ? 0 : resident < items ? 1 : (int)(resident / items);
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

/* Spread variables are on the stack too. The limit for private arrays leaves this many times as much room. */
enum { STACK_MARGIN = 4 };

static void run_group_in_one_item(pk_checker *c, ir_function *kernel) {
    int64_t spread_bytes = 0;
    pk_require_group(c);
    c->program->has_item_loops = true;
    for (ir_function *function = c->program->functions; function; function = function->next) {
        if (function->group_operations[IR_GROUP]) {
            pk_flatten_barriers(c, function, function == kernel);
            pk_add_item_loops(c, function);
        }
        for (const ir_variable *v = function->spread; v; v = v->next)
            spread_bytes += pk_ir_type_bytes(v->type) * pk_max(v->length, 1);
    }
    kernel->private_bytes = pk_max(kernel->private_bytes, spread_bytes / STACK_MARGIN);
}

static void keep_in_lockstep(pk_checker *c, const ir_function *kernel) {
    for (ir_function *function = c->program->functions; function; function = function->next)
        if (pk_reaches_barrier(c, function))
            pk_flatten_barriers(c, function, function == kernel);
}

/* With no group operation, the items that only fill up the last groups leave at once. The helpers that the tests call
 * go before the kernel. */
static void add_exits(pk_checker *c) {
    ir_function *kernel = c->frame->function;
    ir_statement *exits = NULL;
    for (c->last_function = &c->program->functions; *c->last_function != kernel;)
        c->last_function = &(*c->last_function)->next;
    *c->last_function = NULL;
    pk_ir_begin(c, &exits);
    if (!ir_uses_groups(kernel)) {
        ir_statement **outer = pk_ir_begin(c, &pk_ir_add(c, IR_IF, pk_unary(c, "!", pk_in_range(c)))->body);
        pk_ir_add(c, IR_RETURN, NULL);
        pk_ir_end(c, outer);
    }
    pk_leave_unless_arguments_fit(c);
    *c->frame->tail = kernel->body;
    kernel->body = exits;
    *c->last_function = kernel;
}

static void check_kernel(void *state) {
    check_job *job = state;
    pk_checker *c = &job->checker;
    c->globals = PK_NEW_ARRAY(c->arena, pk_binding, c->module->slot_count);
    pk_frame frame = pk_new_frame(c, c->kernel);
    c->frame = &frame;
    for (int axis = 0; axis < PK_LAUNCH_WORDS; axis++)
        pk_ir_word(c->program, (pk_slot){.kind = PK_SLOT_FIRST_GROUP, .part = axis});
    for (const pk_declaration *g = c->kernel->generics; g; g = g->next)
        pk_bind_from_launch(c, &frame.bindings[g->slot], g);
    for (const pk_declaration *p = c->kernel->members; p; p = p->next)
        pk_bind_from_launch(c, &frame.bindings[p->slot], p);
    check_group(c);
    pk_check_body(c);
    add_exits(c);
    if (!c->program->request->is_built_in)
        pk_narrow_integers(c);
    if (!c->kernel->group)
        memcpy(c->program->group, c->program->request->group, sizeof c->program->group);
    if (c->traits->needs_item_loops && frame.function->group_operations[IR_GROUP])
        run_group_in_one_item(c, frame.function);
    else if (c->traits->needs_lockstep)
        keep_in_lockstep(c, frame.function);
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
    while (!d->is_formula)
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
        arguments[i].binding.is_host_number = i < named && job->operands[i].role == PK_ROLE_NUMBER;
        arguments[i].binding.value =
            pk_ir_with_weakness(c, pk_ir_make(c, IR_CONSTANT, type, 0, NULL),
                                arguments[i].binding.is_host_number && !job->operands[i].keeps_type);
    }
    job->function = pk_instantiate(c, &frame, arguments);
    c->frame = NULL;
}

static pk_status check_names(const pk_formula *formula) {
    for (int i = 0; i < formula->name_count; i++) {
        const char *name = formula->names[i];
        const size_t valid = strspn(name, PK_NAME_CHARACTERS);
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

static bool stands_alone(const pk_declaration *helper) {
    for (const pk_declaration *p = helper->members; p; p = p->next)
        if (p->rank || p->type->kind == NODE_AUTO)
            return false;
    return !helper->generics && !helper->is_library;
}

/* Stops at the first extern or generic, on which any later helper may depend. */
static void check_helpers(void *state) {
    pk_checker *c = state;
    c->globals = PK_NEW_ARRAY(c->arena, pk_binding, c->module->slot_count);
    for (const pk_declaration *d = c->module->declarations;
         d && !d->is_extern && d->kind != DECLARED_GENERIC && d->kind != DECLARED_CONSTANT; d = d->next) {
        if (d->kind != DECLARED_HELPER || !stands_alone(d))
            continue;
        pk_frame frame = pk_new_frame(c, d);
        c->kernel = d;
        c->frame = &frame;
        c->program->local_bytes = 0;
        for (const pk_declaration *p = d->members; p; p = p->next)
            frame.bindings[p->slot] = (pk_binding){.is_bound = true,
                                                   .is_read_only = p->is_const,
                                                   .value = pk_ir_declare(c, p->name, pk_check_type(c, p->type), NULL)};
        pk_check_body(c);
        c->frame = NULL;
    }
}

pk_status pk_module_check_helpers(const pk_module *module, const pk_traits *traits) {
    pk_arena arena = {0};
    const pk_request request = {.traits = traits, .range_rank = 3, .group = {4, 4, 4}};
    ir_program program = {.arena = &arena, .request = &request, .group = {4, 4, 4}, .sees_group = true};
    pk_checker checker;
    start(&checker, module, &program);
    const pk_status status = pk_arena_run(&arena, check_helpers, &checker);
    pk_table_free(&checker.instances);
    pk_arena_free(&arena);
    return status;
}
