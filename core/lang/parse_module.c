/* File scope: structs, externs, generics, helpers, kernels and formulas. */
#include <stdlib.h>
#include <string.h>

#include "core/lang/parser.h"

/* The source from `start` to the end of the last token read. */
static const char *text_since(pk_parser *p, pk_place start) {
    return pk_arena_print(p->arena, "%.*s", p->previous_end.offset - start.offset, start.source->text + start.offset);
}

/* `T`, or `i32 N`, or `i32 N = 4`. */
static pk_declaration *parse_generic(pk_parser *p) {
    const pk_token next = pk_peek(p);
    pk_node *type = next.kind == PK_TOKEN_WORD ? pk_parse_type(p) : NULL;
    const char *type_text = type ? text_since(p, type->place) : NULL;
    pk_declaration *generic = pk_parse_name(p, type ? DECLARED_CONSTANT : DECLARED_GENERIC);
    generic->type = type;
    generic->type_text = type_text;
    if (pk_accept(p, "=")) {
        const pk_place start = p->token.place;
        generic->initial = type ? pk_parse_angle_expression(p) : pk_parse_type(p);
        generic->initial_text = text_since(p, start);
    }
    pk_declare(p, generic);
    return generic;
}

/* `[const | inout] type name [:, :]` */
static pk_declaration *parse_parameter(pk_parser *p) {
    const bool is_const = pk_accept(p, "const"), is_inout = !is_const && pk_accept_free_word(p, "inout");
    if (pk_at_free_word(p, "local"))
        pk_syntax_error(p, "a parameter is never marked 'local'; declare such an array inside, as in "
                           "'local f32 a[group_size(0)];'");
    pk_node *type = pk_parse_type(p);
    const char *type_text = text_since(p, type->place);
    pk_declaration *parameter = pk_parse_name(p, DECLARED_VARIABLE);
    parameter->type_text = type_text;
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
        if (pk_at(p, "["))
            pk_syntax_error(p, "write all axes in one pair of brackets, as in A[:, :]");
    }
    if (is_inout && (parameter->rank || !p->function))
        pk_error_at(p->arena, parameter->place,
                    "only a function's single values can be inout; arrays are never copied");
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

static void parse_resident(pk_parser *p, pk_declaration *kernel) {
    if (!kernel->group)
        pk_syntax_error(p, "resident(...) comes after a group(...)");
    pk_expect(p, "resident");
    pk_expect(p, "(");
    kernel->resident = pk_parse_expression(p);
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
    if (pk_at_type(p) && !pk_at(p, "acc") && !pk_at(p, "vec")) {
        pk_parse_type(p);
        return;
    }
    const pk_token result = p->token;
    pk_advance(p);
    for (int depth = 0; p->token.kind != PK_TOKEN_END && (depth > 0 || pk_at(p, "<")); pk_advance(p))
        depth += pk_at(p, "<") - pk_at(p, ">") - 2 * pk_at(p, ">>");

    /* With no generics to come, the type can be judged now, before a word like __global__ confuses the rest. */
    const pk_token name = p->token, after = pk_peek(p);
    if (!pk_token_is(&after, "<")) {
        p->token = result;
        pk_parse_type(p);
        p->token = name;
    }
}

static void parse_function(pk_parser *p) {
    const pk_token result = p->token;
    const bool is_kernel = pk_accept_free_word(p, "kernel");
    if (is_kernel && pk_at(p, "void"))
        pk_syntax_error(p, "a kernel has no result type: write 'kernel name(...)'");
    if (!is_kernel)
        skip_result_type(p);
    pk_declaration *function = pk_parse_name(p, is_kernel ? DECLARED_KERNEL : DECLARED_HELPER);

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
    if (is_kernel && pk_at(p, "resident"))
        parse_resident(p, function);
    if (pk_at(p, ";"))
        pk_syntax_error(p, "there are no prototypes; define '%s' here, above its first use", function->name);
    pk_expect(p, "{");
    pk_nest(p);
    function->body = pk_parse_statements(p);
    pk_unnest(p);
    pk_expect(p, "}");
    leave_function(p);
    pk_declare(p, function);
}

static pk_declaration *parse_members(pk_parser *p) {
    pk_declaration *members = NULL, **last = &members;
    int count = 0;
    pk_expect(p, "{");
    do {
        pk_node *type = pk_parse_type(p);
        do {
            pk_declaration *member = pk_parse_name(p, DECLARED_VARIABLE);
            for (const pk_declaration *other = members; other; other = other->next)
                if (strcmp(other->name, member->name) == 0)
                    pk_error_at(p->arena, member->place, "'%s' is already a member", member->name);
            if (++count > PK_MAX_STRUCT_BYTES)
                pk_fail_at(p->arena, PK_ERROR_LIMIT, member->place, "the limit for a struct is %d bytes",
                           PK_MAX_STRUCT_BYTES);
            member->type = type;
            if (pk_accept(p, "["))
                pk_parse_extents(p, member);
            *last = member;
            last = &member->next;
        } while (pk_accept(p, ","));
        pk_expect(p, ";");
    } while (!pk_accept(p, "}"));
    return members;
}

/* `struct Name {...}`, or after typedef `struct [Name] {...} Alias;` */
static void parse_struct(pk_parser *p, bool is_typedef) {
    pk_expect(p, "struct");
    const bool is_unnamed = is_typedef && pk_at(p, "{");
    pk_declaration *record = is_unnamed ? NULL : pk_parse_name(p, DECLARED_STRUCT), *members = parse_members(p);
    pk_declaration *alias = is_typedef && !is_unnamed ? pk_parse_name(p, DECLARED_STRUCT) : NULL;
    if (!record)
        record = pk_parse_name(p, DECLARED_STRUCT);
    record->members = members;
    pk_declare(p, record);
    if (alias && strcmp(alias->name, record->name) != 0) {
        alias->kind = DECLARED_TYPEDEF;
        alias->type = pk_new_node(p, NODE_NAMED_TYPE);
        alias->type->declaration = record;
        pk_declare(p, alias);
    }
    if (is_typedef)
        pk_expect(p, ";");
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
        const bool is_typedef = pk_accept(p, "typedef");
        if (at_struct_definition(p)) {
            parse_struct(p, is_typedef);
        } else if (is_typedef) {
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
    *function =
        (pk_declaration){.kind = DECLARED_HELPER, .name = formula->helper, .place = p->token.place, .is_formula = true};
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
    for (const pk_source *const *source = pk_library_sources; *source; source++)
        parse_source(p, *source);
    pk_close_scope(p);

    /* Formulas come first and are declared together, so they see only their operands, the built-ins and what they
     * borrow. The last has a scope of its own too, and cannot clash with the sources. */
    pk_sources borrowed = {0};
    for (int i = 0; i < job->formula_count; i++)
        if (job->formulas[i].borrowed.id)
            borrowed = job->formulas[i].borrowed;
    pk_declaration **formulas = PK_NEW_ARRAY(p->arena, pk_declaration *, job->formula_count);
    for (int i = 0; i < job->formula_count; i++)
        if (!job->formulas[i].borrowed.id)
            formulas[i] = parse_formula(p, &job->formulas[i]);
    pk_open_scope(p);
    p->is_borrowing = true;
    for (int i = 0; i < borrowed.count; i++)
        parse_source(p, borrowed.items[i]);
    p->is_borrowing = false;
    for (int i = 0; i < job->formula_count; i++)
        if (job->formulas[i].borrowed.id)
            formulas[i] = parse_formula(p, &job->formulas[i]);
    pk_close_scope(p);

    for (int i = 0; i < job->formula_count; i++)
        pk_declare(p, formulas[i]);
    for (int i = 0; i < job->source_count; i++)
        parse_source(p, job->sources[i]);
    pk_make_signatures(p->module);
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
        if (d->kind == DECLARED_KERNEL && !d->is_borrowed && strcmp(d->name, name) == 0)
            return d;
    return NULL;
}

const pk_declaration *pk_module_library_helper(const pk_module *module, const char *name) {
    for (const pk_declaration *d = module->declarations; d && d->is_library; d = d->next)
        if (strcmp(d->name, name) == 0)
            return d;
    return NULL;
}
