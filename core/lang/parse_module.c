/* File scope: structs, externs, generics, helpers, kernels and formulas. */
#include <stdlib.h>
#include <string.h>

#include "core/lang/parser.h"

/* `T`, or `i32 N`, or `i32 N = 4`. */
static pk_declaration *parse_generic(pk_parser *p) {
    const pk_token next = pk_peek(p);
    pk_node *type = next.kind == PK_TOKEN_WORD ? pk_parse_type(p) : NULL;
    pk_declaration *generic = pk_parse_name(p, type ? DECLARED_CONSTANT : DECLARED_GENERIC);
    generic->type = type;
    if (pk_accept(p, "="))
        generic->initial = type ? pk_parse_angle_expression(p) : pk_parse_type(p);
    pk_declare(p, generic);
    return generic;
}

/* `[const | inout] type name [:, :]` */
static pk_declaration *parse_parameter(pk_parser *p) {
    const bool is_const = pk_accept(p, "const"), is_inout = !is_const && pk_accept_free_word(p, "inout");
    pk_node *type = pk_parse_type(p);
    pk_declaration *parameter = pk_parse_name(p, DECLARED_VARIABLE);
    parameter->type = type;
    parameter->is_const = is_const;
    parameter->is_inout = is_inout;
    if (pk_accept(p, "[")) {
        do {
            if (!pk_accept(p, ":"))
                pk_expected(p, "':' for each axis, as in A[:, :]");
            if (++parameter->rank > PK_MAX_RANK)
                pk_fail_at(p->arena, PK_ERROR_LIMIT, parameter->place, "the limit is %d axes", PK_MAX_RANK);
        } while (pk_accept(p, ","));
        pk_expect(p, "]");
    }
    if (is_inout && (parameter->rank || !p->function || p->function->kind == DECLARED_KERNEL))
        pk_error_at(p->arena, parameter->place, "only a helper's values can be inout; arrays are never copied");
    pk_declare(p, parameter);
    return parameter;
}

static pk_declaration *parse_declarations(pk_parser *p, pk_declaration *(*parse_one)(pk_parser *)) {
    pk_declaration *list = NULL, **last = &list;
    do {
        *last = parse_one(p);
        last = &(*last)->next;
    } while (pk_accept(p, ","));
    return list;
}

static void parse_group(pk_parser *p, pk_declaration *kernel) {
    pk_node **last = &kernel->group;
    int count = 0;
    pk_expect(p, "(");
    do {
        if (++count > 3)
            pk_syntax_error(p, "a group has at most three dimensions");
        *last = pk_parse_expression(p);
        last = &(*last)->next;
    } while (pk_accept(p, ","));
    pk_expect(p, ")");
}

static void enter_function(pk_parser *p, pk_declaration *function) {
    p->function = function;
    p->has_returned = false;
    pk_open_scope(p);
}

static void leave_function(pk_parser *p) {
    pk_close_scope(p);
    p->function = NULL;
}

/* A helper's result may be one of its generic types, which are declared only after its name. So the type is
 * skipped here, and read once they are known. */
static void skip_result_type(pk_parser *p) {
    pk_accept(p, "struct");
    if (p->token.kind != PK_TOKEN_WORD)
        pk_expected(p, "a kernel, a helper, a struct or a constant");
    if (pk_at_type(p) && !pk_at(p, "acc")) {
        pk_parse_type(p);
        return;
    }
    pk_advance(p);
    for (int depth = 0; p->token.kind != PK_TOKEN_END && (depth > 0 || pk_at(p, "<")); pk_advance(p))
        depth += pk_at(p, "<") - pk_at(p, ">") - 2 * pk_at(p, ">>");
}

static void parse_function(pk_parser *p) {
    const pk_token result = p->token;
    const bool is_kernel = pk_accept_free_word(p, "kernel");
    if (is_kernel && pk_at(p, "void"))
        pk_syntax_error(p, "a kernel has no result type: write 'kernel name(...)'");
    if (!is_kernel)
        skip_result_type(p);
    pk_declaration *function = pk_parse_name(p, is_kernel ? DECLARED_KERNEL : DECLARED_HELPER);
    function->is_library = p->token.place.source == &pk_source_library;

    enter_function(p, function);
    if (pk_accept(p, "<")) {
        function->generics = parse_declarations(p, parse_generic);
        pk_close_angle(p);
    }
    if (!is_kernel) {
        const pk_token resume = p->token;
        p->token = result;
        function->type = pk_parse_type(p);
        p->token = resume;
    }
    if (!is_kernel && (pk_at(p, "=") || pk_at(p, ";") || pk_at(p, "[")))
        pk_error_at(p->arena, function->place, "a value at file scope must be const, generic or extern");
    pk_expect(p, "(");
    if (!pk_accept(p, "void") && !pk_at(p, ")"))
        function->members = parse_declarations(p, parse_parameter);
    pk_expect(p, ")");
    if (is_kernel && pk_accept(p, "group"))
        parse_group(p, function);
    pk_expect(p, "{");
    pk_nest(p);
    function->body = pk_parse_statements(p);
    pk_unnest(p);
    pk_expect(p, "}");
    leave_function(p);
    pk_declare(p, function);
}

static void parse_struct(pk_parser *p) {
    pk_declaration *record = pk_parse_name(p, DECLARED_STRUCT), **last = &record->members;
    pk_expect(p, "{");
    do {
        pk_node *type = pk_parse_type(p);
        do {
            pk_declaration *member = pk_parse_name(p, DECLARED_VARIABLE);
            for (const pk_declaration *other = record->members; other; other = other->next)
                if (strcmp(other->name, member->name) == 0)
                    pk_error_at(p->arena, member->place, "'%s' is already a member", member->name);
            member->type = type;
            *last = member;
            last = &member->next;
        } while (pk_accept(p, ","));
        pk_expect(p, ";");
    } while (!pk_accept(p, "}"));
    pk_declare(p, record);
}

static bool at_struct_definition(pk_parser *p) {
    const pk_token start = p->token;
    bool found = pk_accept(p, "struct");
    if (found) {
        const pk_token next = pk_peek(p);
        found = pk_token_is(&next, "{") || pk_at(p, "{");
    }
    p->token = start;
    return found;
}

static void parse_source(pk_parser *p, const pk_source *source) {
    pk_parser_start(p, source);
    while (p->token.kind != PK_TOKEN_END) {
        if (pk_accept(p, ";"))
            continue;
        if (at_struct_definition(p)) {
            pk_advance(p);
            parse_struct(p);
        } else if (pk_accept(p, "typedef")) {
            pk_parse_typedef(p);
        } else if (pk_accept(p, "extern")) {
            parse_parameter(p)->is_extern = true;
            pk_expect(p, ";");
        } else if (pk_accept_free_word(p, "generic")) {
            parse_generic(p);
            pk_expect(p, ";");
        } else if (pk_at(p, "const")) {
            pk_parse_variables(p);
        } else {
            parse_function(p);
        }
    }
}

/* A formula's parameters have no type node: each takes its operand's type. */
static pk_declaration *parse_formula(pk_parser *p, const pk_formula *formula) {
    pk_parser_start(p, &formula->source);
    pk_declaration *function = PK_NEW(p->arena, pk_declaration), **last = &function->members;
    *function = (pk_declaration){.kind = DECLARED_HELPER, .name = formula->helper, .place = p->token.place};
    function->type = pk_new_node(p, formula->is_statements ? NODE_VOID : NODE_AUTO);
    p->formula = formula;
    enter_function(p, function);
    for (int i = 0; i < formula->name_count; i++, last = &(*last)->next) {
        *last = PK_NEW(p->arena, pk_declaration);
        **last =
            (pk_declaration){.name = formula->names[i], .place = p->token.place, .is_const = !formula->is_statements};
        pk_declare(p, *last);
    }
    if (formula->is_statements) {
        function->body = pk_parse_statements(p);
    } else {
        function->body = pk_new_node(p, NODE_RETURN);
        function->body->a = pk_parse_expression(p);
        pk_accept(p, ";");
    }
    if (p->token.kind != PK_TOKEN_END)
        pk_expected(p, formula->is_statements ? "a statement" : "the end of the expression");
    leave_function(p);
    p->formula = NULL;
    return function;
}

static pk_parameter describe(const pk_declaration *declaration) {
    const pk_node *type = declaration->type;
    while (type && type->kind == NODE_NAMED_TYPE && type->declaration->kind == DECLARED_TYPEDEF)
        type = type->declaration->type;
    const pk_role role = declaration->kind == DECLARED_GENERIC    ? PK_ROLE_TYPE
                         : declaration->kind == DECLARED_CONSTANT ? PK_ROLE_CONSTANT
                         : declaration->rank                      ? PK_ROLE_ARRAY
                                                                  : PK_ROLE_NUMBER;
    return (pk_parameter){
        .name = declaration->name,
        .role = role,
        .is_written = role == PK_ROLE_ARRAY && !declaration->is_const,
        .is_index = role != PK_ROLE_ARRAY && type && type->kind == NODE_INDEX,
        .is_required = role != PK_ROLE_TYPE && !declaration->initial,
    };
}

static bool is_module_parameter(const pk_declaration *declaration) {
    return declaration->is_extern || declaration->kind == DECLARED_CONSTANT || declaration->kind == DECLARED_GENERIC;
}

/* `shared` holds the externs and generics declared so far. */
static void make_signature(pk_parser *p, pk_declaration *kernel, const pk_parameter *shared, int shared_count) {
    const int own = pk_declaration_count(kernel->members), generics = pk_declaration_count(kernel->generics);
    pk_parameter *list = PK_NEW_ARRAY(p->arena, pk_parameter, own + generics + shared_count);
    int count = 0;
    for (const pk_declaration *d = kernel->members; d; d = d->next)
        list[count++] = describe(d);
    for (const pk_declaration *d = kernel->generics; d; d = d->next)
        list[count++] = describe(d);
    for (int i = 0; i < shared_count; i++) {
        for (int k = 0; k < own + generics; k++)
            if (strcmp(list[k].name, shared[i].name) == 0)
                pk_error_at(p->arena, kernel->place,
                            "'%s' names both a parameter of this kernel and one of the "
                            "whole program",
                            shared[i].name);
        list[count++] = shared[i];
    }
    kernel->signature = (pk_signature){list, count, own, p->module->uses_chunks};
}

typedef struct parse_job {
    pk_parser parser;
    const pk_formula *formulas;
    const pk_source *const *sources;
    int formula_count, source_count;
} parse_job;

static void parse_all(void *state) {
    parse_job *job = state;
    pk_parser *p = &job->parser;
    /* The library has a scope of its own, so its names stay out of sight. */
    pk_open_scope(p);
    parse_source(p, &pk_source_library);
    pk_close_scope(p);

    /* Formulas come first and are declared together, so they see only their operands and the built-ins. */
    pk_declaration **formulas = PK_NEW_ARRAY(p->arena, pk_declaration *, job->formula_count);
    for (int i = 0; i < job->formula_count; i++)
        formulas[i] = parse_formula(p, &job->formulas[i]);
    for (int i = 0; i < job->formula_count; i++)
        pk_declare(p, formulas[i]);
    for (int i = 0; i < job->source_count; i++)
        parse_source(p, job->sources[i]);

    pk_parameter *shared = PK_NEW_ARRAY(p->arena, pk_parameter, p->module->slot_count);
    int shared_count = 0;
    for (pk_declaration *d = p->module->declarations; d; d = d->next) {
        if (is_module_parameter(d))
            shared[shared_count++] = describe(d);
        else if (d->kind == DECLARED_KERNEL)
            make_signature(p, d, shared, shared_count);
    }
}

pk_status pk_module_parse(pk_module **module, const pk_formula *formulas, int formula_count,
                          const pk_source *const *sources, int source_count) {
    pk_module *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    parse_job job = {
        {.module = made, .arena = &made->arena, .last_global = &made->declarations},
        formulas,
        sources,
        formula_count,
        source_count,
    };
    const pk_status status = pk_arena_run(&made->arena, parse_all, &job);
    pk_table_free(&job.parser.names);
    if (status == PK_OK)
        *module = made;
    else
        pk_module_free(made);
    return status;
}

void pk_module_free(pk_module *module) {
    if (module)
        pk_arena_free(&module->arena);
    free(module);
}

const pk_declaration *pk_module_kernel(const pk_module *module, const char *name) {
    for (const pk_declaration *d = module->declarations; d; d = d->next)
        if (d->kind == DECLARED_KERNEL && strcmp(d->name, name) == 0)
            return d;
    return NULL;
}

const pk_declaration *pk_module_library_helper(const pk_module *module, const char *name) {
    for (const pk_declaration *d = module->declarations; d && d->is_library; d = d->next)
        if (strcmp(d->name, name) == 0)
            return d;
    return NULL;
}

pk_status pk_module_signature(const pk_module *module, const char *kernel, pk_signature *signature) {
    const pk_declaration *found = pk_module_kernel(module, kernel);
    if (found) {
        *signature = found->signature;
        return PK_OK;
    }
    pk_text names = {0};
    for (const pk_declaration *d = module->declarations; d; d = d->next)
        if (d->kind == DECLARED_KERNEL)
            pk_text_print(&names, "%s%s", names.length ? ", " : "", d->name);
    pk_set_error("the program has no kernel named '%s'; it has %s", kernel, names.length ? names.data : "none");
    pk_text_free(&names);
    return PK_ERROR_ARGUMENT;
}
