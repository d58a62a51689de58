/* What names are bound to: variables and arrays in functions, and whatever is at file scope. */
#include <inttypes.h>

#include "core/lang/checker.h"

enum {
    MAX_PRIVATE_BYTES = 64 << 10,
    SMALL_STRUCT_BYTES = 1024 /* a variable beyond this limits the group as a private array does */
};

static void initialise_array(pk_checker *c, const ir_array *array, const pk_node *initial, ir_value *indices,
                             int axis) {
    if (axis == array->rank) {
        pk_initialise(c, pk_element(c, array, indices), initial);
        return;
    }
    if (axis > 0 && pk_is_written_zero(initial))
        return;
    if (initial->kind != NODE_BRACES || pk_node_count(initial->list) > array->extents[axis])
        pk_error_at(c->arena, initial->place, "expected at most %" PRId64 " values in braces%s", array->extents[axis],
                    array->rank > 1 ? "; each axis has its own, as in {{1, 2}, {3, 4}}" : "");
    int i = 0;
    for (const pk_node *item = initial->list; item; item = item->next) {
        indices[axis] = pk_ir_integer(c, pk_index_type(c), i++);
        initialise_array(c, array, item, indices, axis + 1);
    }
}

static void reserve_memory(pk_checker *c, const pk_declaration *declaration, int64_t bytes) {
    int64_t *total = declaration->is_local ? &c->program->local_bytes : &c->frame->function->private_bytes;
    const int64_t limit = declaration->is_local ? c->traits->local_memory : MAX_PRIVATE_BYTES;
    *total += bytes;
    c->has_index_arrays |= pk_unaliased_type(declaration->type)->kind == NODE_INDEX;
    if (*total <= limit)
        return;
    if (declaration->is_local && c->program->sees_group && c->program->request->may_shrink_group) {
        c->program->outcome = PK_WANTS_SMALLER_GROUP;
        pk_give_up(c->arena, PK_OK);
    }
    pk_fail_at(c->arena, PK_ERROR_LIMIT, declaration->place,
               "with %s, %s arrays need %" PRId64 " bytes, but the limit is %" PRId64 "%s",
               pk_is_library_place(declaration->place) ? "this group operation"
                                                       : pk_arena_print(c->arena, "'%s'", declaration->name),
               declaration->is_local ? "local" : "private", *total, limit,
               c->has_index_arrays ? "; an index has 8 bytes, so use i32 where that is enough" : "");
}

int64_t *pk_check_extents(pk_checker *c, const pk_declaration *array, int64_t *length) {
    int64_t *extents = PK_NEW_ARRAY(c->arena, int64_t, array->rank + 1), *extent = extents;
    *length = extents[0] = 1;
    for (const pk_node *node = array->extents; node; node = node->next, extent++) {
        *extent = pk_check_constant(c, node, "an array's extent");
        if (*extent < 1)
            pk_type_error(c, "an array's extent must be positive, but this is %" PRId64, *extent);
        if (__builtin_mul_overflow(*length, *extent, length) || *length > INT32_MAX)
            pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place, "'%s' is larger than any device's local or private memory",
                       array->name);
    }
    return extents;
}

/* A single local value is an array of one. */
static ir_array *declare_array(pk_checker *c, const pk_declaration *declaration) {
    const ir_type type = pk_check_type(c, declaration->type);
    int64_t length;
    const int64_t *extents = pk_check_extents(c, declaration, &length);
    reserve_memory(c, declaration, length * pk_ir_type_bytes(type));

    ir_array *array = PK_NEW(c->arena, ir_array);
    *array = (ir_array){.name = declaration->name,
                        .space = declaration->is_local ? IR_LOCAL : IR_PRIVATE,
                        .type = type,
                        .rank = declaration->rank ? declaration->rank : 1,
                        .extents = extents,
                        .storage = pk_ir_new_variable(c, declaration->name, type)};
    array->storage->length = length;
    if (declaration->is_local) {
        array->next = c->program->arrays;
        c->program->arrays = array;
    } else {
        pk_ir_add(c, IR_DECLARE, NULL)->variable = array->storage;
    }
    if (declaration->initial)
        initialise_array(c, array, declaration->initial, PK_NEW_ARRAY(c->arena, ir_value, array->rank), 0);
    return array;
}

static ir_value initial_value(pk_checker *c, const pk_declaration *declaration) {
    if (declaration->type->kind != NODE_AUTO)
        return pk_check_as(c, declaration->initial, pk_check_type(c, declaration->type));
    return pk_check_settled(c, declaration->initial);
}

/* A constant at file scope is an expression that is copied to wherever it is used. */
static ir_value declare_variable(pk_checker *c, const pk_declaration *declaration) {
    ir_value value = declaration->initial ? initial_value(c, declaration) : NULL;
    if (value && declaration->is_const && (value->kind == IR_CONSTANT || declaration->is_global))
        return value;
    const ir_type type = value ? value->type : pk_check_type(c, declaration->type);
    if (type.record && type.record->bytes > SMALL_STRUCT_BYTES)
        c->frame->large_value_bytes += type.record->bytes;
    return pk_ir_declare(c, declaration->name, type, value);
}

static pk_binding bind(pk_checker *c, const pk_declaration *declaration) {
    pk_binding binding = {.is_bound = true, .is_read_only = declaration->is_const};
    if (declaration->kind == DECLARED_STRUCT)
        binding.type = pk_struct_of(c, declaration);
    else if (declaration->kind == DECLARED_TYPEDEF)
        binding.type = pk_check_type(c, declaration->type);
    else if (declaration->kind != DECLARED_VARIABLE || declaration->is_extern)
        pk_bind_from_launch(c, &binding, declaration);
    else if (declaration->rank)
        binding.array = declare_array(c, declaration);
    else if (declaration->is_local)
        binding.value =
            pk_element(c, declare_array(c, declaration), (ir_value[]){pk_ir_integer(c, pk_index_type(c), 0)});
    else
        binding.value = declare_variable(c, declaration);
    return binding;
}

void pk_check_declaration(pk_checker *c, const pk_declaration *declaration) {
    c->frame->bindings[declaration->slot] = bind(c, declaration);
}

static const pk_binding *bind_global(pk_checker *c, const pk_declaration *declaration) {
    pk_frame *frame = c->frame;
    const int copy_uses = frame->copy_uses;
    ir_statement *statements = NULL, **outer = pk_ir_begin(c, &statements);
    const pk_binding binding = bind(c, declaration);
    pk_ir_begin(c, frame->prologue_end ? frame->prologue_end : &frame->prologue);
    frame->prologue_end = frame->tail;
    *frame->tail = statements;
    pk_ir_end(c, outer);
    if ((!binding.value && !binding.array) || (!statements && frame->copy_uses == copy_uses)) {
        c->globals[declaration->slot] = binding;
        return &c->globals[declaration->slot];
    }
    const void *const key[] = {frame, declaration};
    pk_binding *copy = PK_NEW(c->arena, pk_binding);
    *copy = binding;
    if (!pk_table_put(&c->instances, key, sizeof key, copy))
        pk_give_up(c->arena, pk_out_of_memory());
    frame->copy_uses++;
    return copy;
}

/* Names at file scope are bound on first use, so only what a kernel uses is checked and compiled. */
const pk_binding *pk_binding_of(pk_checker *c, const pk_declaration *declaration) {
    const pk_binding *binding = &(declaration->is_global ? c->globals : c->frame->bindings)[declaration->slot];
    if (binding->is_bound)
        return binding;
    if (!declaration->is_global)
        pk_type_error(c, "'%s' is not known yet here", declaration->name);
    const void *const key[] = {c->frame, declaration};
    const pk_binding *copy = pk_table_find(&c->instances, key, sizeof key);
    if (copy) {
        c->frame->copy_uses++;
        return copy;
    }
    const pk_place place = c->place;
    pk_descend(c);
    binding = bind_global(c, declaration);
    pk_ascend(c);
    c->place = place;
    return binding;
}
