/* Binding a kernel's parameters, externs and generics to what the launch gives. */
#include <string.h>

#include "core/lang/checker.h"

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
            if (!given || !given->spec.type)
                continue;
            const pk_dtype type = given->spec.type;
            if (d->rank || d->is_inout || pk_is_struct(type))
                return type;
            pk_dtype *found = given->spec.role == PK_ROLE_ARRAY ? &from_device : &from_host;
            const pk_dtype own = found == &from_host && type == PK_U32 ? PK_I64 : type;
            *found = *found && *found != own ? pk_common_type(*found, own) : own;
        }
    }
    return from_device ? from_device : from_host;
}

/* The type that a parameter has in this launch. Only `auto` takes it from the argument. */
static ir_type declared_type(pk_checker *c, const pk_declaration *declaration, const pk_named_spec *given) {
    if (declaration->type->kind == NODE_AUTO)
        return pk_host_type(c, given->spec.type ? given->spec.type : PK_F32);
    return pk_check_type(c, declaration->type);
}

static const char *described(pk_checker *c, ir_type type) {
    const bool says_size = type.record && !strchr(type.record->name, ' ');
    return says_size ? pk_arena_print(c->arena, "%s, of %d bytes", type.record->name, (int)type.record->bytes)
                     : pk_ir_type_name(type);
}

/* What the argument's own memory holds. All that the host says of a struct is its size, which must be the kernel's. */
static ir_type given_type(pk_checker *c, const pk_named_spec *given, ir_type declared, bool may_convert) {
    const pk_dtype own = given->spec.type;
    if (!own)
        return declared;
    if (declared.record && own == pk_struct_type((size_t)declared.record->bytes)) {
        pk_describe_layout(c, given->name, declared);
        return declared;
    }
    const ir_type type = pk_host_type(c, own);
    if (!ir_same_type(type, declared) && (!may_convert || type.record || declared.record))
        bad_argument(c, "%s %s %s, but the kernel takes %s", given->name, may_convert ? "is" : "holds",
                     pk_ir_type_name(type), described(c, declared));
    return type;
}

static ir_array *global_array(pk_checker *c, const pk_declaration *declaration, const pk_named_spec *given,
                              ir_type type) {
    ir_array *array = PK_NEW(c->arena, ir_array);
    *array = (ir_array){
        .name = declaration->name,
        .space = IR_GLOBAL,
        .type = type,
        .access = PK_NEW(c->arena, uint8_t),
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
        return pk_convert(c, pk_ir_word_value(c, slot, ir_plain(PK_F32)), type);
    if (!pk_is_complex(type.dtype))
        return pk_ir_word_value(c, slot, type);
    pk_slot second = slot;
    second.part = 1;
    const ir_type part = ir_plain(pk_real_type(type.dtype));
    ir_value real = pk_ir_word_value(c, slot, part);
    return pk_make_complex(c, real, pk_ir_word_value(c, second, part));
}

/* Fills a struct from the host, with one word for each number in it. */
static void fill_from_host(pk_checker *c, ir_value target, int argument, int64_t offset) {
    const ir_type type = target->type;
    if (type.record) {
        for (int64_t i = 0; i < pk_part_count(type.record); i++)
            fill_from_host(c, pk_part(c, target, i), argument,
                           offset + (type.record->rank ? i * pk_ir_type_bytes(type.record->lane)
                                                       : type.record->members[i].offset));
    } else if (pk_is_complex(type.dtype)) {
        fill_from_host(c, pk_complex_part(c, target, false), argument, offset);
        fill_from_host(c, pk_complex_part(c, target, true), argument, offset + pk_ir_type_bytes(type) / 2);
    } else {
        const pk_slot slot = {.kind = PK_SLOT_MEMBER, .type = type.dtype, .part = offset, .argument = argument};
        const ir_type bits = pk_is_half(type.dtype) ? ir_plain(PK_U16) : type;
        pk_ir_assign(c, target, pk_ir_word_value(c, slot, bits));
    }
}

static ir_value launch_number(pk_checker *c, const pk_declaration *declaration, const pk_named_spec *given) {
    const ir_type type = declared_type(c, declaration, given);
    const int argument = (int)(given - c->program->request->arguments);
    const bool is_on_device = given->spec.role == PK_ROLE_ARRAY;
    const ir_type own =
        is_on_device || type.record || pk_is_struct(given->spec.type) ? given_type(c, given, type, true) : type;
    if (is_on_device) {
        if (pk_is_complex(own.dtype) && !pk_is_complex(type.dtype))
            bad_argument(c, "%s is complex, but the kernel takes %s", declaration->name, pk_ir_type_name(type));
        ir_value element = pk_element(c, global_array(c, declaration, given, own), NULL);
        pk_note_narrowing(c, declaration, element, type);
        return pk_convert(c, pk_load(c, element), type);
    }
    if (type.record) {
        ir_value value = pk_ir_declare(c, "given", type, NULL);
        fill_from_host(c, value, argument, 0);
        return value;
    }
    ir_value value = pk_ir_with_weakness(c, host_number(c, argument, type),
                                         declaration->type->kind == NODE_AUTO && !given->spec.keeps_type);
    if (pk_unaliased_type(declaration->type)->kind == NODE_INDEX && !c->program->request->has_wide_index)
        value = pk_ir_bounded(c, value, -PK_NARROW_COUNT, PK_NARROW_COUNT);
    return declaration->is_const ? value : pk_convert(c, value, pk_settled_type(value));
}

void pk_bind_from_launch(pk_checker *c, pk_binding *binding, const pk_declaration *declaration) {
    if (declaration->is_borrowed && !declaration->initial)
        pk_type_error(c, "'%s' is given at a kernel's launch, so a map or a reduction cannot use it",
                      declaration->name);
    const pk_named_spec *given = declaration->is_borrowed ? NULL : find_argument(c, declaration->name);
    c->place = declaration->place;
    if (declaration->kind == DECLARED_GENERIC) {
        const pk_dtype type = given                      ? given->spec.type
                              : declaration->is_borrowed ? PK_NO_TYPE
                                                         : infer_type(c, declaration);
        if (type)
            *binding = (pk_binding){.is_bound = true, .type = pk_host_type(c, type)};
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
        binding->array =
            global_array(c, declaration, given, given_type(c, given, declared_type(c, declaration, given), false));
    } else if (declaration->is_inout) {
        ir_array *array =
            global_array(c, declaration, given, given_type(c, given, declared_type(c, declaration, given), false));
        array->is_written = true;
        *binding = (pk_binding){.is_bound = true, .value = pk_element(c, array, NULL)};
    } else {
        *binding = (pk_binding){.is_bound = true, .is_read_only = declaration->is_const || declaration->is_extern};
        binding->copies_array = given->spec.role == PK_ROLE_ARRAY;
        binding->value = launch_number(c, declaration, given);
        if (!declaration->is_extern)
            binding->value = pk_ir_with_weakness(
                c, pk_ir_declare(c, declaration->name, binding->value->type, binding->value), binding->value->is_weak);
    }
}
