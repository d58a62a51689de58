/* Calls of helpers: inferring generics, and checking each distinct instance once. */
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/lang/checker.h"

/* Helpers are inlined, so a few lines can stand for more code than any compiler finishes. */
enum {
    MAX_COST = 1 << 24,
    MAX_INSTANCES = 1 << 15 /* beyond one for each helper; generics can double their number with each line */
};

pk_frame pk_new_frame(pk_checker *c, const pk_declaration *declaration) {
    ir_function *function = PK_NEW(c->arena, ir_function);
    function->name = declaration->name;
    function->is_library = declaration->is_library;
    return (pk_frame){
        .declaration = declaration,
        .function = function,
        .bindings = PK_NEW_ARRAY(c->arena, pk_binding, declaration->slot_count),
        .tail = &function->body,
        .is_reachable = true,
    };
}

void pk_bind_constant(pk_checker *c, pk_binding *binding, const pk_declaration *constant, int64_t value) {
    const pk_place place = c->place;
    const ir_type type = pk_check_type(c, constant->type);
    if (!pk_is_integer(type.dtype))
        pk_type_error(c, "a generic constant must be an integer or a bool, not %s", pk_ir_type_name(type));
    c->place = place;
    if (pk_number_check(constant->name, pk_integer(value), type.dtype) != PK_OK)
        pk_type_error(c, "%s", pk_last_error());
    *binding = (pk_binding){.is_bound = true, .is_read_only = true, .value = pk_ir_integer(c, type, value)};
}

void pk_bind_default(pk_checker *c, pk_binding *binding, const pk_declaration *generic) {
    if (!generic->initial)
        pk_type_error(c, "nothing says what '%s' is", generic->name);
    if (generic->kind == DECLARED_CONSTANT)
        pk_bind_constant(c, binding, generic, pk_check_constant(c, generic->initial, "a default"));
    else
        *binding = (pk_binding){.is_bound = true, .type = pk_check_type(c, generic->initial)};
}

/* The vector that is given for a parameter written vec<T, N>, if one is. */
static const ir_record *vector_for(const pk_declaration *parameter, const pk_binding *given) {
    const ir_type type = given->array ? given->array->type : given->value->type;
    return parameter->type && parameter->type->kind == NODE_VECTOR && ir_is_vector(type) ? type.record : NULL;
}

static void infer_lanes(pk_checker *c, const pk_declaration *constant, const pk_passed *arguments) {
    for (const pk_declaration *p = c->frame->declaration->members; p; p = p->next, arguments++) {
        const ir_record *vector = vector_for(p, &arguments->binding);
        if (vector && p->type->b->declaration == constant) {
            pk_bind_constant(c, &c->frame->bindings[constant->slot], constant, vector->lane_count);
            return;
        }
    }
}

/* Arrays and inout values decide a generic type; failing those, the values do, as if they were added. */
static bool infer(pk_checker *c, const pk_declaration *generic, const pk_passed *arguments, ir_type *type) {
    ir_value mixed = NULL;
    for (const pk_declaration *p = c->frame->declaration->members; p; p = p->next, arguments++) {
        const pk_binding *given = &arguments->binding;
        const ir_record *vector = vector_for(p, given);
        if (vector && p->type->a->declaration == generic) {
            *type = vector->lane;
            return true;
        }
        if (!p->type || p->type->declaration != generic)
            continue;
        if (given->array || p->is_inout) {
            *type = given->array ? given->array->type : given->value->type;
            return true;
        }
        ir_value value = given->value;
        if (mixed && mixed->type.dtype && value->type.dtype &&
            (!ir_same_type(mixed->type, value->type) || mixed->is_weak != value->is_weak)) {
            ir_value both = pk_ir_make(c, IR_CONSTANT, pk_mixed_type(c, mixed, value), 0, NULL);
            value = pk_ir_with_weakness(c, both, mixed->is_weak && value->is_weak);
        }
        mixed = value;
    }
    if (mixed)
        *type = pk_settled_type(mixed);
    return mixed != NULL;
}

static void bind_generics(pk_checker *c, const pk_passed *arguments) {
    for (const pk_declaration *g = c->frame->declaration->generics; g; g = g->next) {
        pk_binding *binding = &c->frame->bindings[g->slot];
        if (!binding->is_bound && g->kind == DECLARED_GENERIC)
            binding->is_bound = infer(c, g, arguments, &binding->type);
        else if (!binding->is_bound)
            infer_lanes(c, g, arguments);
        if (!binding->is_bound)
            pk_bind_default(c, binding, g);
    }
}

static bool takes_any_type(const pk_declaration *parameter) {
    return !parameter->type || parameter->type->kind == NODE_AUTO;
}

/* Binds one parameter in the callee's frame, and returns the variable that carries it, if one does. Global and
 * local arrays need none: the instance knows which they are. */
static ir_variable *bind_parameter(pk_checker *c, const pk_declaration *parameter, const pk_binding *given,
                                   pk_place place) {
    pk_binding *binding = &c->frame->bindings[parameter->slot];
    const ir_type own = given->array ? given->array->type : given->value->type;
    const bool stays_weak = !given->array && given->value->is_weak && takes_any_type(parameter) &&
                            (parameter->is_const || !parameter->type);
    const ir_type type = !takes_any_type(parameter)   ? pk_check_type(c, parameter->type)
                         : given->array || stays_weak ? own
                                                      : pk_settled_type(given->value);
    c->place = place;
    if (ir_is_void(own) || ((given->array || parameter->is_inout) && !ir_same_type(own, type)))
        pk_type_error(c, "'%s' takes %s for '%s', but this is %s", c->frame->declaration->name, pk_ir_type_name(type),
                      parameter->name, pk_ir_type_name(own));
    const bool is_formulas_input = !parameter->type && !parameter->is_inout; /* a write to it would be lost */
    *binding = (pk_binding){
        .is_bound = true, .is_read_only = parameter->is_const || stays_weak || is_formulas_input, .type = type};
    if (given->array && given->array->rank != parameter->rank)
        pk_type_error(c, "'%s' takes an array of rank %d for '%s', but this has rank %d", c->frame->declaration->name,
                      parameter->rank, parameter->name, given->array->rank);
    if (given->array && given->array->space != IR_PRIVATE) {
        binding->array = given->array;
        return NULL;
    }
    ir_variable *variable = pk_ir_new_variable(c, parameter->name, type);
    variable->is_pointer = given->array || parameter->is_inout;
    variable->is_host_number = given->is_host_number;
    if (given->array) {
        variable->length = given->array->storage->length;
        binding->array = PK_NEW(c->arena, ir_array);
        *binding->array = *given->array;
        binding->array->storage = variable;
    } else {
        binding->value = pk_ir_with_weakness(c, pk_ir_variable_value(c, variable), stays_weak);
    }
    return variable;
}

static int64_t operation_key(const pk_node *operation) {
    if (!operation)
        return 0;
    return operation->declaration ? (intptr_t)operation->declaration
           : operation->builtin   ? (intptr_t)operation->builtin
                                  : operation->text[0];
}

/* Everything that makes one instance differ from another, as words. */
static size_t instance_key(pk_checker *c, int64_t **key) {
    const pk_declaration *function = c->frame->declaration, *lists[] = {function->generics, function->members};
    size_t capacity = 2, length = 0;
    for (size_t i = 0; i < PK_LENGTH(lists); i++)
        for (const pk_declaration *d = lists[i]; d; d = d->next)
            capacity += 3 + (size_t)d->rank;
    int64_t *words = *key = PK_NEW_ARRAY(c->arena, int64_t, capacity);
    words[length++] = function->slot;
    words[length++] = operation_key(c->frame->operation);
    for (size_t i = 0; i < PK_LENGTH(lists); i++) {
        for (const pk_declaration *d = lists[i]; d; d = d->next) {
            const pk_binding *b = &c->frame->bindings[d->slot];
            const bool is_private = b->array && b->array->space == IR_PRIVATE;
            words[length++] = b->type.dtype | b->type.is_index << 8 | (b->value && b->value->is_weak) << 9;
            words[length++] = (intptr_t)b->type.record;
            words[length++] = b->value ? b->value->integer : is_private ? 0 : (intptr_t)b->array;
            for (int axis = 0; is_private && axis < d->rank; axis++)
                words[length++] = b->array->extents[axis];
        }
    }
    return length * sizeof(int64_t);
}

void pk_check_body(pk_checker *c) {
    pk_frame *frame = c->frame;
    const pk_declaration *declaration = frame->declaration;
    ir_function *function = frame->function;
    const pk_node_kind result = declaration->type ? declaration->type->kind : NODE_VOID;
    frame->has_result_type = result != NODE_AUTO;
    if (result != NODE_AUTO && result != NODE_VOID)
        function->result = pk_check_type(c, declaration->type);

    pk_check_statements(c, declaration->body);
    if (frame->prologue) {
        pk_ir_begin(c, &frame->prologue);
        *frame->tail = function->body;
        function->body = frame->prologue;
    }
    if (frame->is_reachable && result != NODE_VOID)
        pk_error_at(c->arena, declaration->place, "'%s' can reach its end without returning a value",
                    declaration->name);
    if (function->cost > MAX_COST)
        pk_fail_at(c->arena, PK_ERROR_LIMIT, declaration->place,
                   "with its helpers inlined, '%s' is beyond the limit of %d operations", declaration->name, MAX_COST);
    function->private_bytes += frame->callee_private_bytes + frame->large_value_bytes;
    function->id = c->next_id++;
    pk_check_uniformity(c->arena, function);
    *c->last_function = function;
    c->last_function = &function->next;
}

ir_function *pk_instantiate(pk_checker *c, pk_frame *frame, pk_passed *arguments) {
    pk_frame *caller = c->frame;
    const pk_place place = c->place;
    c->frame = frame;
    bind_generics(c, arguments);
    ir_variable **last = &frame->function->parameters;
    for (const pk_declaration *p = frame->declaration->members; p; p = p->next, arguments++) {
        *last = bind_parameter(c, p, &arguments->binding, arguments->node ? arguments->node->place : place);
        if (*last)
            last = &(*last)->next;
    }
    int64_t *key;
    const size_t key_bytes = instance_key(c, &key);
    ir_function *function = pk_table_find(&c->instances, key, key_bytes);
    if (!function) {
        const pk_declaration *helper = frame->declaration;
        const pk_caller call = {place, helper->name, !helper->is_formula && !helper->is_library, c->arena->callers};
        if (++c->instance_count > MAX_INSTANCES + c->module->slot_count)
            pk_fail_at(c->arena, PK_ERROR_LIMIT, place, "this is beyond the limit of %d instances of generic helpers",
                       MAX_INSTANCES);
        function = frame->function;
        c->arena->callers = &call;
        pk_check_body(c);
        c->arena->callers = call.outer;
        if (!pk_table_put(&c->instances, key, key_bytes, function))
            pk_give_up(c->arena, pk_out_of_memory());
    }
    c->frame = caller;
    c->place = place;
    return function;
}

/* An inout argument is copied in before the call and out after it, so it may be any target. */
static ir_value call(pk_checker *c, pk_frame *callee, const char *label, pk_passed *arguments, int count) {
    const ir_function *function = pk_instantiate(c, callee, arguments);
    ir_value *operands = PK_NEW_ARRAY(c->arena, ir_value, count), *copies = PK_NEW_ARRAY(c->arena, ir_value, count);
    int used = 0, i = 0;
    for (const pk_declaration *p = callee->declaration->members; p; p = p->next, i++) {
        const pk_binding *given = &arguments[i].binding;
        const ir_type type = callee->bindings[p->slot].type;
        if (p->is_inout)
            operands[used++] = copies[i] = pk_ir_declare(c, p->name, type, pk_load(c, given->value));
        else if (!given->array)
            operands[used++] = pk_convert(c, given->value, type);
        else if (given->array->space == IR_PRIVATE)
            operands[used++] = pk_ir_variable_value(c, given->array->storage);
    }
    ir_expression *made = pk_ir_make(c, IR_CALL, function->result, used, operands);
    made->function = function;
    made->label = label;
    c->frame->function->cost += function->cost;
    c->frame->callee_private_bytes = pk_max(c->frame->callee_private_bytes, function->private_bytes);
    if (!function->has_effects && !ir_is_void(made->type))
        return made;

    c->frame->function->has_effects |= function->has_effects;
    ir_value result = made;
    if (ir_is_void(made->type))
        pk_ir_add(c, IR_EVALUATE, made);
    else
        result = pk_ir_snapshot(c, made);
    for (i = 0; i < count; i++)
        if (copies[i])
            pk_store(c, arguments[i].binding.value, copies[i]);
    return result;
}

static void bind_explicit_generics(pk_checker *c, pk_frame *callee, const pk_node *list) {
    const pk_declaration *generic = callee->declaration->generics;
    for (; list; list = list->next, generic = generic->next) {
        while (generic && generic->kind == DECLARED_GENERIC && generic->next && !pk_is_type_node(list))
            generic = generic->next; /* a constant passes over the types, which are then inferred */
        if (!generic)
            pk_error_at(c->arena, list->place, "'%s' has no more generics", callee->declaration->name);
        pk_binding *binding = &callee->bindings[generic->slot];
        if (generic->kind == DECLARED_GENERIC) {
            *binding = (pk_binding){.is_bound = true, .type = pk_check_type(c, list)};
            continue;
        }
        const int64_t value = pk_check_constant(c, list, generic->name);
        pk_frame *caller = c->frame;
        c->frame = callee;
        pk_bind_constant(c, binding, generic, value);
        c->frame = caller;
    }
}

ir_value pk_check_call(pk_checker *c, const pk_node *node) {
    const pk_declaration *helper = node->declaration, *parameter = helper->members;
    const int count = pk_node_count(node->list), wanted = pk_declaration_count(helper->members);
    if (count != wanted)
        pk_type_error(c, "'%s' takes %d argument%s, but is given %d", helper->name, wanted, wanted == 1 ? "" : "s",
                      count);
    pk_frame callee = pk_new_frame(c, helper);
    callee.operation = c->frame->operation;
    bind_explicit_generics(c, &callee, node->a);
    pk_passed *arguments = PK_NEW_ARRAY(c->arena, pk_passed, count), *argument = arguments;
    for (const pk_node *given = node->list; given; given = given->next, parameter = parameter->next, argument++) {
        argument->node = given;
        if (parameter->rank)
            argument->binding = *pk_check_array(c, given, !parameter->is_const);
        else
            argument->binding.value = parameter->is_inout ? pk_check_target(c, given) : pk_check_expression(c, given);
    }
    c->place = node->place;
    return call(c, &callee, NULL, arguments, count);
}

ir_value pk_call_helper(pk_checker *c, pk_frame *callee, const char *label, int count, const ir_value *values) {
    pk_passed *arguments = PK_NEW_ARRAY(c->arena, pk_passed, count);
    for (int i = 0; i < count; i++)
        arguments[i].binding.value = pk_ir_with_weakness(c, values[i], false);
    return call(c, callee, label, arguments, count);
}

ir_value pk_call_library(pk_checker *c, const char *name, int count, const ir_value *values) {
    pk_frame callee = pk_new_frame(c, pk_module_library_helper(c->module, name));
    return pk_call_helper(c, &callee, NULL, count, values);
}
