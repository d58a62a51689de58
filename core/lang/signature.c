/* What a host may know of a module's kernels: their names and parameters. */
#include <string.h>

#include "core/lang/syntax.h"

static pk_parameter describe(const pk_declaration *declaration) {
    const pk_node *type = pk_unaliased_type(declaration->type);
    const pk_role role = declaration->kind == DECLARED_GENERIC        ? PK_ROLE_TYPE
                         : declaration->kind == DECLARED_CONSTANT     ? PK_ROLE_CONSTANT
                         : declaration->rank || declaration->is_inout ? PK_ROLE_ARRAY
                                                                      : PK_ROLE_NUMBER;
    return (pk_parameter){
        .name = declaration->name,
        .type_text = declaration->type_text,
        .default_text = declaration->initial_text,
        .role = role,
        .type = !type                      ? (pk_dtype)0
                : type->kind == NODE_INDEX ? PK_I64
                                           : type->dtype,
        .rank = declaration->rank,
        .is_written = role == PK_ROLE_ARRAY && !declaration->is_const,
        .is_index = role != PK_ROLE_ARRAY && type && type->kind == NODE_INDEX,
        .is_required = role != PK_ROLE_TYPE && !declaration->initial,
    };
}

static bool is_module_parameter(const pk_declaration *declaration) {
    return declaration->is_extern || declaration->kind == DECLARED_CONSTANT || declaration->kind == DECLARED_GENERIC;
}

static pk_parameter *describe_all(pk_module *module, const pk_declaration *kernel, const pk_declaration *list,
                                  pk_parameter *next) {
    for (const pk_declaration *d = list; d; d = d->next) {
        if (d->shadowed && is_module_parameter(d->shadowed))
            pk_error_at(&module->arena, kernel->place,
                        "'%s' names both a parameter of this kernel and one of the whole program", d->name);
        *next++ = describe(d);
    }
    return next;
}

/* `shared` holds the externs and generics declared so far. */
static pk_signature make_signature(pk_module *module, const pk_declaration *kernel, const pk_parameter *shared,
                                   int shared_count) {
    const int positional = pk_declaration_count(kernel->members),
              count = positional + pk_declaration_count(kernel->generics);
    pk_parameter *own = PK_NEW_ARRAY(&module->arena, pk_parameter, count);
    describe_all(module, kernel, kernel->generics, describe_all(module, kernel, kernel->members, own));
    return (pk_signature){.name = kernel->name,
                          .own = own,
                          .shared = shared,
                          .count = count + shared_count,
                          .own_count = count,
                          .positional_count = positional,
                          .group_rank = pk_node_count(kernel->group),
                          .uses_chunks = module->uses_chunks};
}

void pk_make_signatures(pk_module *module) {
    pk_parameter *shared = PK_NEW_ARRAY(&module->arena, pk_parameter, module->slot_count);
    module->signatures = PK_NEW_ARRAY(&module->arena, pk_signature, module->slot_count);
    int shared_count = 0;
    for (const pk_declaration *d = module->declarations; d; d = d->next) {
        if (d->is_borrowed)
            continue;
        if (is_module_parameter(d))
            shared[shared_count++] = describe(d);
        else if (d->kind == DECLARED_KERNEL)
            module->signatures[module->kernel_count++] = make_signature(module, d, shared, shared_count);
    }
}

int pk_module_signatures(const pk_module *module, const pk_signature **signatures) {
    *signatures = module->signatures;
    return module->kernel_count;
}

pk_status pk_module_signature(const pk_module *module, const char *kernel, pk_signature *signature) {
    for (int i = 0; i < module->kernel_count; i++) {
        if (strcmp(module->signatures[i].name, kernel) == 0) {
            *signature = module->signatures[i];
            return PK_OK;
        }
    }
    pk_speller speller = {.word = kernel};
    pk_text names = {0};
    for (int i = 0; i < module->kernel_count; i++) {
        pk_speller_offer(&speller, module->signatures[i].name);
        pk_text_print(&names, "%s%s", i ? ", " : "", module->signatures[i].name);
    }
    pk_set_error("the program has no kernel named '%s'; it has %s%s", kernel, names.length ? names.data : "none",
                 pk_speller_suggest(&speller).text);
    pk_text_free(&names);
    return PK_ERROR_ARGUMENT;
}
