/* Checks one kernel, and prints the whole source around it: prelude, types, arguments and entry point. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/integer.h"
#include "core/lang/emitter.h"

enum { MAX_BUFFERS = 480, WIDEST_ACCESS = 16 };

typedef struct generation {
    ir_program program;
    const ir_function *kernel;
    pk_generated *generated;
    pk_slot buffers[MAX_BUFFERS];
    pk_text functions, fields, parameters, setup, code;
} generation;

static const char *list_type(const ir_array *array, int part) {
    const int kind = array->spec->parts[part] & PK_PART_KIND;
    return kind == PK_PART_LIST32 ? "pk_i32" : kind == PK_PART_LIST64 ? "pk_i64" : NULL;
}

static void add_buffer(generation *g, pk_slot_kind kind, int argument, int part) {
    pk_generated *generated = g->generated;
    /* Room stays for the words that are always passed, and for the buffer that takes the others. */
    const int most = g->program.request->traits->argument_bytes / 8 - PK_LAUNCH_WORDS - 1;
    if (generated->buffer_count == most || generated->buffer_count == MAX_BUFFERS)
        pk_give_up(g->program.arena, pk_fail(PK_ERROR_LIMIT, "one launch on %s takes at most %d arrays and index lists",
                                             g->program.request->traits->name, generated->buffer_count));
    g->buffers[generated->buffer_count++] = (pk_slot){.kind = kind, .part = part, .argument = argument};
}

/* An array adds to three places: the context's fields, the kernel's parameters, and the lines that copy one
 * to the other. */
typedef struct plumbing {
    pk_emitter fields, parameters, setup;
} plumbing;

static void plumb_global(generation *g, plumbing *p, const ir_array *array) {
    const int id = array->argument;
    const char *constness = array->is_written ? "" : "const ";
    if (array->spec->is_counter) {
        pk_emit(&p->fields, "    pk_i64 a%d;\n", id);
        pk_emit(&p->setup, "    context.a%d = 0", id);
    } else {
        /* Never on what is written: that would let the compiler move its accesses across barriers. */
        const bool is_restricted = !array->is_written && array->spec->is_unaliased;
        add_buffer(g, PK_SLOT_DATA, id, 0);
        pk_emit(&p->fields, "    PK_GLOBAL %s", constness);
        pk_emit_type(&p->fields, array->type);
        pk_emit(&p->fields, " *a%d; // %.64s\n", id, array->name);
        pk_emit(&p->parameters, "\n    PK_GLOBAL %s", constness);
        pk_emit_type(&p->parameters, array->type);
        pk_emit(&p->parameters, " *%sa%d,", is_restricted ? "PK_RESTRICT " : "", id);
        pk_emit(&p->setup, "    context.a%d = a%d", id, id);
    }
    if (array->spec->is_counter || g->program.request->adds_offsets)
        pk_emit(&p->setup, " + (pk_i64)PK_WORD(%d)",
                pk_ir_word(&g->program, (pk_slot){.kind = PK_SLOT_OFFSET, .argument = id}));
    pk_emit(&p->setup, ";\n");
    for (int part = 0; part < array->spec->part_count; part++) {
        const char *entry = list_type(array, part);
        if (!entry)
            continue;
        add_buffer(g, PK_SLOT_LIST, id, part);
        pk_emit(&p->fields, "    PK_GLOBAL const %s *a%d_list%d;\n", entry, id, part);
        pk_emit(&p->parameters, "\n    PK_GLOBAL const %s *PK_RESTRICT a%d_list%d,", entry, id, part);
        pk_emit(&p->setup, "    context.a%d_list%d = a%d_list%d;\n", id, part, id, part);
    }
}

static void plumb_fault(generation *g, plumbing *p) {
    add_buffer(g, PK_SLOT_FAULT, 0, 0);
    pk_emit(&p->fields, "    PK_GLOBAL pk_i64 *fault;\n");
    pk_emit(&p->parameters, "\n    PK_GLOBAL pk_i64 *fault,");
    pk_emit(&p->setup, "    context.fault = fault;\n");
}

/* As much as its size allows, so that the vendor's compiler can merge neighbouring accesses. */
static int64_t local_alignment(const ir_array *array) {
    const int64_t bytes = array->storage->length * pk_ir_type_bytes(array->type);
    return pk_min(bytes & -bytes, WIDEST_ACCESS);
}

/* OpenCL allows local arrays only at a kernel's top level, wherever the program declared them. */
static void plumb_local(plumbing *p, const ir_array *array) {
    const ir_variable *storage = array->storage;
    pk_emit(&p->fields, "    PK_LOCAL ");
    pk_emit_type(&p->fields, array->type);
    pk_emit(&p->fields, " *");
    pk_emit_name(&p->fields, 'v', storage->id, storage->name);
    pk_emit(&p->fields, ";\n");
    pk_emit(&p->setup, "    PK_LOCAL_ARRAY ");
    pk_emit_type(&p->setup, array->type);
    pk_emit(&p->setup, " local%d[%" PRId64 "] __attribute__((aligned(%d)));\n    context.", storage->id,
            storage->length, (int)local_alignment(array));
    pk_emit_name(&p->setup, 'v', storage->id, storage->name);
    pk_emit(&p->setup, " = local%d;\n", storage->id);
}

static void emit_member_type(pk_emitter *e, ir_type type) {
    pk_emit(e, "    PK_MEMBER ");
    pk_emit_type(e, type);
    pk_emit(e, "%s", pk_is_complex(type.dtype) ? "_parts" : "");
}

static void emit_records(pk_emitter *e) {
    for (const ir_record *record = e->program->records; record; record = record->next) {
        pk_emit(e, "typedef struct {\n");
        for (int i = 0; i < record->member_count; i++) {
            emit_member_type(e, record->members[i].type);
            pk_emit(e, " m%d; // %.64s\n", i, record->members[i].name);
        }
        if (record->rank) {
            emit_member_type(e, record->lane);
            pk_emit(e, " lanes[%" PRId64 "];\n", record->lane_count);
        }
        pk_emit(e, "} ");
        pk_emit_name(e, 's', record->id, record->name);
        pk_emit(e, ";\n");
    }
}

static void emit_context(generation *g, pk_emitter *e, const char *fields) {
    const bool spills = g->generated->spills;
    pk_emit(e, "typedef struct {\n    pk_u64 at[%d];\n} pk_words;\n", spills ? PK_LAUNCH_WORDS : g->program.word_count);
    pk_emit(e, "typedef struct {\n    pk_words words;\n%s%s} pk_context;\n",
            spills ? "    PK_GLOBAL const pk_u64 *spilled;\n" : "", fields);
    if (spills)
        pk_emit(e, "#define PK_WORD(n) ((n) < %d ? c->words.at[(n) %% %d] : c->spilled[n])\n", PK_LAUNCH_WORDS,
                PK_LAUNCH_WORDS);
    else
        pk_emit(e, "#define PK_WORD(n) (c->words.at[n])\n");
}

/* The hardware's groups have one item, so these take the place of the prelude's. */
static void emit_item_macros(pk_emitter *e) {
    const int rank = e->program->request->range_rank;
    int sizes[3];
    for (int axis = 0; axis < 3; axis++)
        sizes[axis] = axis < rank ? (int)e->program->group[rank - 1 - axis] : 1;
    pk_emit(e, "#undef PK_GROUP_SIZE\n#undef PK_LOCAL_ID\n#define PK_ITEMS %du\n", sizes[0] * sizes[1] * sizes[2]);
    pk_emit(e, "#define PK_GROUP_SIZE(axis) ((axis) == 0 ? %du : (axis) == 1 ? %du : %du)\n", sizes[0], sizes[1],
            sizes[2]);
    pk_emit(
        e,
        "#define PK_LOCAL_ID(axis) (c->item / ((axis) == 0 ? 1u : (axis) == 1 ? %du : %du) %% PK_GROUP_SIZE(axis))\n",
        sizes[0], sizes[0] * sizes[1]);
}

static void emit_entry(generation *g, pk_emitter *e, const char *parameters, const char *setup) {
    const int64_t *group = g->program.group;
    const int rank = g->program.request->range_rank;
    const int x = (int)group[rank - 1], y = rank > 1 ? (int)group[rank - 2] : 1, z = rank > 2 ? (int)group[0] : 1;
    if (g->program.has_item_loops)
        pk_emit(e, "\nPK_KERNEL_WITH_GROUP(1, 1, 1)");
    else if (g->program.resident_groups)
        pk_emit(e, "\nPK_KERNEL_RESIDENT(%d, %d, %d, %d)", x, y, z, g->program.resident_groups);
    else if (group[0])
        pk_emit(e, "\nPK_KERNEL_WITH_GROUP(%d, %d, %d)", x, y, z);
    else
        pk_emit(e, "\nPK_KERNEL");
    const bool spills = g->generated->spills;
    pk_emit(e, " pk_main(%s%s\n    pk_words words) {\n", parameters,
            spills ? "\n    PK_GLOBAL const pk_u64 *PK_RESTRICT spilled," : "");
    pk_emit(e, "    pk_context context;\n    const pk_context *c = &context;\n    context.words = words;\n%s%s    ",
            spills ? "    context.spilled = spilled;\n" : "", setup);
    pk_emit_name(e, 'h', g->kernel->id, g->kernel->name);
    pk_emit(e, "(c);\n}\n");
}

static void emit_code(void *state) {
    generation *g = state;
    ir_program *program = &g->program;
    pk_emitter functions = {program, &g->functions, 0}, code = {program, &g->code, 0};
    plumbing p = {{program, &g->fields, 0}, {program, &g->parameters, 0}, {program, &g->setup, 0}};
    bool has_holes = false;
    for (const ir_array *array = program->arrays; array; array = array->next) {
        has_holes |= pk_ir_has_holes(array);
        if (array->space == IR_GLOBAL) {
            plumb_global(g, &p, array);
            pk_emit_address_function(&functions, array);
        }
    }
    /* In this order, there is no padding between them. */
    for (int alignment = WIDEST_ACCESS; alignment > 0; alignment /= 2)
        for (const ir_array *array = program->arrays; array; array = array->next)
            if (array->space == IR_LOCAL && local_alignment(array) == alignment)
                plumb_local(&p, array);
    if (program->has_item_loops)
        pk_emit(&p.fields, "    pk_u32 item;\n");
    if (program->request->is_checked || program->notes_faults) {
        plumb_fault(g, &p);
        pk_emit_fault_function(&functions);
    }
    if (program->request->is_checked)
        pk_emit_bounds_function(&functions);
    if (program->request->is_checked || has_holes)
        pk_emit_zero_functions(&functions);
    for (const ir_function *function = program->functions; function; function = function->next)
        pk_emit_function(&functions, function);

    /* Only now are all the words known. */
    g->generated->spills =
        8 * (g->generated->buffer_count + program->word_count) > program->request->traits->argument_bytes;
    pk_emit(&code, "\ntypedef pk_i%d pk_index;\n", program->request->has_wide_index ? 64 : 32);
    emit_records(&code);
    emit_context(g, &code, pk_text_string(&g->fields));
    if (program->has_item_loops)
        emit_item_macros(&code);
    pk_text_add(&g->code, g->functions.data, g->functions.length);
    emit_entry(g, &code, pk_text_string(&g->parameters), pk_text_string(&g->setup));
}

static pk_status emit_source(generation *g) {
    pk_status status = pk_arena_run(g->program.arena, emit_code, g);
    pk_text *all[] = {&g->functions, &g->fields, &g->parameters, &g->setup, &g->code};
    for (size_t i = 0; i < PK_LENGTH(all) && status == PK_OK; i++)
        if (all[i]->failed)
            status = pk_out_of_memory();
    if (status == PK_OK) {
        pk_emit_prelude(&g->generated->source, g->program.request->preludes, g->code.data);
        pk_text_add(&g->generated->source, g->code.data, g->code.length);
        status = g->generated->source.failed || g->generated->sites.failed || g->generated->structs.failed
                     ? pk_out_of_memory()
                     : PK_OK;
    }
    for (size_t i = 0; i < PK_LENGTH(all); i++)
        pk_text_free(all[i]);
    return status;
}

static pk_status generate(const pk_module *module, generation *g) {
    pk_generated *generated = g->generated;
    /* Only a kernel that needs it sees its group as a constant, so the others get the same errors in every group. */
    const ir_program fresh = g->program;
    PK_TRY(pk_check_kernel(module, &g->program, &g->kernel));
    if (g->program.outcome == PK_WANTS_GROUP && fresh.request->group[0]) {
        g->program = fresh;
        g->program.sees_group = true;
        PK_TRY(pk_check_kernel(module, &g->program, &g->kernel));
    }
    if (g->program.outcome != PK_GENERATED)
        return PK_OK;
    PK_TRY(emit_source(g));
    for (const ir_array *array = g->program.arrays; array; array = array->next)
        for (pk_slot *slot = g->buffers; array->access && slot < g->buffers + generated->buffer_count; slot++)
            if (slot->kind == PK_SLOT_DATA && slot->argument == array->argument)
                slot->access = *array->access;

    generated->word_count = g->program.word_count;
    generated->buffers = malloc(sizeof(pk_slot) * (size_t)(generated->buffer_count + generated->word_count));
    if (!generated->buffers)
        return pk_out_of_memory();
    generated->words = generated->buffers + generated->buffer_count;
    memcpy(generated->buffers, g->buffers, sizeof(pk_slot) * (size_t)generated->buffer_count);
    memcpy(generated->words, g->program.words, sizeof(pk_slot) * (size_t)generated->word_count);
    memcpy(generated->group, g->program.group, sizeof generated->group);
    generated->uses_groups = ir_uses_groups(g->kernel);
    generated->uses_subgroups = g->program.uses_subgroups;
    generated->private_bytes = g->kernel->private_bytes;
    generated->has_item_loops = g->program.has_item_loops;
    generated->local_bytes = g->program.local_bytes;
    return PK_OK;
}

pk_status pk_module_generate(const pk_module *module, const pk_request *request, pk_generated *generated) {
    pk_arena arena = {0};
    *generated = (pk_generated){0};
    generation g = {
        .program = {.arena = &arena, .request = request, .sites = &generated->sites, .structs = &generated->structs},
        .generated = generated};
    const pk_status status = generate(module, &g);
    pk_arena_free(&arena);
    if (status != PK_OK)
        pk_generated_free(generated);
    generated->outcome = g.program.outcome;
    return status;
}

void pk_generated_free(pk_generated *generated) {
    pk_text_free(&generated->source);
    pk_text_free(&generated->sites);
    pk_text_free(&generated->structs);
    free(generated->buffers);
    *generated = (pk_generated){0};
}
