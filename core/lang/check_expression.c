/* Expressions: names, elements, members, assignments and conditionals. */
#include <inttypes.h>
#include <string.h>

#include "core/base/value.h"
#include "core/lang/checker.h"

ir_value pk_check_integer(pk_checker *c, const pk_node *node) {
    ir_value value = pk_check_expression(c, node);
    if (!pk_is_integer(value->type.dtype))
        pk_error_at(c->arena, node->place, "an index must be an integer, but this is %s", pk_ir_type_name(value->type));
    return value;
}

/* In checked mode a wide index stays wide, or it might wrap into range. */
ir_value pk_check_index(pk_checker *c, const pk_node *node) {
    ir_value value = pk_check_integer(c, node);
    const bool stays_wide = c->program->request->is_checked && pk_ir_type_bytes(value->type) == 8;
    return pk_convert(c, value, stays_wide ? ir_plain(PK_I64) : pk_index_type(c));
}

int64_t pk_check_constant(pk_checker *c, const pk_node *node, const char *what) {
    ir_value value = pk_check_expression(c, node);
    c->place = node->place;
    if (ir_is_constant_integer(value))
        return value->integer;
    if (c->has_asked_group_size)
        pk_require_group(c);
    pk_type_error(c, "%s must be a constant integer, made of numbers, constants and group_size()", what);
}

const pk_binding *pk_check_array(pk_checker *c, const pk_node *node, bool to_write) {
    c->place = node->place;
    if (node->kind != NODE_NAME)
        pk_type_error(c, "expected the name of an array");
    const pk_binding *binding = pk_binding_of(c, node->declaration);
    if (!binding->array)
        pk_type_error(c, "'%s' is %s, not an array", node->declaration->name,
                      node->declaration->type ? "a single value" : "one element here");
    if (to_write && binding->is_read_only)
        pk_type_error(c, "'%s' is const, and cannot be written", node->declaration->name);
    binding->array->is_written |= to_write;
    return binding;
}

ir_value pk_element(pk_checker *c, const ir_array *array, const ir_value *indices) {
    ir_expression *element = pk_ir_make(c, IR_ELEMENT, array->type, array->rank, indices);
    element->array = array;
    return element;
}

ir_value pk_decode(pk_checker *c, const ir_array *array, ir_value value) {
    if (array->space != IR_GLOBAL || array->type.record)
        return value;
    if (value->type.dtype == PK_BOOL)
        return pk_truth(c, pk_promote(c, value));
    if (!array->spec->is_flipped)
        return value;
    return pk_is_complex(value->type.dtype) ? pk_call_library(c, "complex_conjugate", 1, &value)
                                            : pk_unary(c, "-", value);
}

ir_value pk_load(pk_checker *c, ir_value target) {
    return target->kind == IR_ELEMENT ? pk_decode(c, target->array, target) : target;
}

void pk_store(pk_checker *c, ir_value target, ir_value value) {
    value = pk_convert(c, value, target->type);
    pk_ir_assign(c, target, target->kind == IR_ELEMENT ? pk_decode(c, target->array, value) : value);
}

/* A group that the library chose differs between devices, so nothing computed from it may decide an error. */
static bool is_surely_outside(const pk_checker *c, ir_value index, const int64_t *extent, bool is_sized_by_group) {
    if (index->kind != IR_CONSTANT || (c->program->sees_group && (is_sized_by_group || index->integer < 0)))
        return false;
    return index->integer < 0 || (extent && index->integer >= *extent);
}

/* A target's indices are fixed at once, since whatever computes its new value may change what they read. A guard
 * fixes them too, as it uses each twice. */
static void check_indices(pk_checker *c, const pk_node *node, const char *name, const ir_array *shape, bool to_write,
                          ir_value *indices) {
    const int count = pk_node_count(node->list);
    if (count != shape->rank)
        pk_error_at(c->arena, node->place, "'%s' has %d %s, but is given %d %s", name, shape->rank,
                    shape->rank == 1 ? "axis" : "axes", count, count == 1 ? "index" : "indices");
    int axis = 0;
    for (const pk_node *index = node->list; index; index = index->next, axis++) {
        ir_value value = pk_check_index(c, index);
        const bool is_guarded = c->program->request->is_checked || pk_ir_has_holes(shape);
        const bool is_fixed = (to_write && !c->is_plain_store) || (is_guarded && value->depth > 0);
        indices[axis] = is_fixed ? pk_ir_snapshot(c, value) : value;
        if (is_surely_outside(c, value, shape->extents ? &shape->extents[axis] : NULL, shape->space == IR_LOCAL))
            pk_error_at(c->arena, index->place, "index %" PRId64 " is outside '%s'", value->integer, name);
    }
    c->place = node->place;
}

static ir_value check_lane(pk_checker *c, const pk_node *node, bool to_write) {
    ir_value whole = to_write ? pk_check_target(c, node->a) : pk_check_expression(c, node->a);
    const ir_record *record = whole->type.record;
    const bool is_named = node->a->kind == NODE_NAME || node->a->kind == NODE_MEMBER;
    const char *name = is_named && node->a->text ? node->a->text : pk_ir_type_name(whole->type);
    c->place = node->place;
    if (node->a->kind == NODE_SUBSCRIPT && (!record || !record->rank))
        pk_type_error(c, "write all indices in one pair of brackets, as in A[i, j]");
    if (!record || !record->rank)
        pk_type_error(c, "'%s' is %s, not an array", name,
                      node->a->kind == NODE_NAME && !node->a->declaration->type ? "one element here"
                                                                                : "a single value");
    const ir_kind root = ir_root(whole)->kind;
    ir_value *operands = PK_NEW_ARRAY(c->arena, ir_value, 1 + record->rank);
    operands[0] = root == IR_VARIABLE || root == IR_ELEMENT ? whole : pk_ir_snapshot(c, whole);
    const ir_array shape = {.space = IR_PRIVATE, .rank = record->rank, .extents = record->extents};
    check_indices(c, node, name, &shape, to_write, operands + 1);
    ir_expression *lane = pk_ir_make(c, IR_LANE, record->lane, 1 + record->rank, operands);
    lane->label = name;
    return lane;
}

static ir_value check_subscript(pk_checker *c, const pk_node *node, bool to_write) {
    if (node->a->kind != NODE_NAME || !node->a->declaration->rank)
        return check_lane(c, node, to_write);
    const ir_array *array = pk_check_array(c, node->a, to_write)->array;
    ir_value *indices = PK_NEW_ARRAY(c->arena, ir_value, array->rank);
    check_indices(c, node, node->a->text, array, to_write, indices);
    ir_expression *element = pk_ir_make(c, IR_ELEMENT, array->type, array->rank, indices);
    element->array = array;
    element->label = node->a->text;
    return element;
}

static ir_value check_member(pk_checker *c, const pk_node *node, ir_value whole) {
    c->place = node->place;
    return pk_part(c, whole, pk_find_member(c, whole->type, node->text));
}

static const pk_binding *check_name(pk_checker *c, const pk_node *node) {
    c->place = node->place;
    const pk_binding *binding = pk_binding_of(c, node->declaration);
    if (binding->array)
        pk_type_error(c, "'%s' is an array, and needs an index here; arrays are used one element at a time",
                      node->declaration->name);
    return binding;
}

ir_value pk_check_target(pk_checker *c, const pk_node *node) {
    if (node->kind == NODE_SUBSCRIPT)
        return check_subscript(c, node, true);
    if (node->kind == NODE_MEMBER)
        return check_member(c, node, pk_check_target(c, node->a));
    if (node->kind != NODE_NAME)
        pk_error_at(c->arena, node->place, "only a variable, an element or a member can be assigned to");
    const pk_binding *binding = check_name(c, node);
    if (binding->is_read_only)
        pk_type_error(c, "'%s' is %s, and cannot be assigned to", node->declaration->name,
                      binding->value->is_weak ? "a number from the host" : "constant");
    if (binding->copies_array)
        pk_type_error(c,
                      "'%s' is a copy of the 0-d array that was given, so this would not change that array; declare it "
                      "'inout %s %s', or assign to a variable of your own",
                      node->text, node->declaration->type_text, node->text);
    return binding->value;
}

static ir_value check_assigned(pk_checker *c, const pk_node *node, ir_type type) {
    ir_value value = !node->b                       ? pk_ir_number(c, pk_integer(1), PK_NO_TYPE)
                     : node->b->kind == NODE_BRACES ? pk_check_as(c, node->b, type)
                                                    : pk_check_expression(c, node->b);
    c->place = node->place;
    pk_check_keeps_fraction(c, node->a, type, value);
    return value;
}

static ir_value check_assignment(pk_checker *c, const pk_node *node) {
    ir_value target = pk_check_target(c, node->a), value = check_assigned(c, node, target->type);
    ir_value before = node->is_postfix ? pk_ir_snapshot(c, pk_load(c, target)) : pk_load(c, target);
    if (node->text[0])
        value = pk_binary(c, node->text, before, value);
    value = pk_convert(c, value, target->type);
    if (target->kind != IR_VARIABLE)
        value = pk_ir_snapshot(c, value);
    pk_store(c, target, value);
    return node->is_postfix ? before : target->kind == IR_VARIABLE ? target : value;
}

static bool may_assign(const pk_node *node) {
    if (!node)
        return false;
    if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP || node->kind == NODE_CALL ||
        (node->kind == NODE_BUILTIN && !pk_builtin_is_pure(node->builtin)))
        return true;
    for (const pk_node *item = node->list; item; item = item->next)
        if (may_assign(item))
            return true;
    return may_assign(node->a) || may_assign(node->b) || may_assign(node->c);
}

/* The usual statement needs no temporaries, and so comes out much as it was written. */
void pk_check_effect(pk_checker *c, const pk_node *node) {
    if ((node->kind != NODE_ASSIGN && node->kind != NODE_STEP) || may_assign(node->a) || may_assign(node->b)) {
        pk_check_expression(c, node);
        return;
    }
    c->is_plain_store = true;
    ir_value target = pk_check_target(c, node->a);
    c->is_plain_store = false;
    ir_value value = check_assigned(c, node, target->type);
    pk_store(c, target, node->text[0] ? pk_binary(c, node->text, pk_load(c, target), value) : value);
}

/* One side of a conditional: a value, and the statements that must run before it, only if it is chosen. */
typedef struct branch {
    ir_value value;
    ir_statement *statements;
} branch;

static branch check_branch(pk_checker *c, const pk_node *node) {
    branch side = {0};
    ir_statement **outer = pk_ir_begin(c, &side.statements);
    side.value = pk_check_expression(c, node);
    pk_ir_end(c, outer);
    return side;
}

static ir_value choose(pk_checker *c, ir_value condition, branch *sides, ir_type type) {
    for (int i = 0; i < 2; i++) {
        ir_statement **outer = pk_ir_begin(c, &sides[i].statements);
        ir_value value = sides[i].value;
        sides[i].value = type.dtype == PK_BOOL ? pk_truth(c, value) : pk_convert(c, value, type);
        pk_ir_end(c, outer);
    }
    if (!sides[0].statements && !sides[1].statements)
        return pk_ir_make(c, IR_SELECT, type, 3, (ir_value[]){condition, sides[0].value, sides[1].value});

    ir_value result = pk_ir_declare(c, "chosen", type, NULL);
    for (int i = 0; i < 2; i++) {
        ir_statement **outer = pk_ir_begin(c, &sides[i].statements);
        pk_ir_assign(c, result, sides[i].value);
        pk_ir_end(c, outer);
    }
    ir_statement *test = pk_ir_add(c, IR_IF, condition);
    test->body = sides[0].statements;
    test->other = sides[1].statements;
    return result;
}

static ir_value check_conditional(pk_checker *c, const pk_node *node) {
    ir_value condition = pk_check_expression(c, node->a);
    c->place = node->a->place;
    condition = pk_truth(c, condition);
    if (condition->kind == IR_CONSTANT) {
        /* The other side is never checked, so a generic may have one side for each kind of type. */
        return pk_check_expression(c, condition->integer ? node->b : node->c);
    }
    branch sides[2];
    sides[0] = check_branch(c, node->b);
    sides[1] = check_branch(c, node->c);
    ir_value a = sides[0].value, b = sides[1].value;
    c->place = node->place;
    if (ir_is_void(a->type) || ir_is_void(b->type) || a->type.record != b->type.record)
        pk_type_error(c, "the two sides of '?' are %s and %s", pk_ir_type_name(a->type), pk_ir_type_name(b->type));
    const bool is_same = ir_same_type(a->type, b->type) && a->is_weak == b->is_weak;
    return pk_ir_with_weakness(c, choose(c, condition, sides, is_same ? a->type : pk_mixed_type(c, a, b)),
                               a->is_weak && b->is_weak);
}

static ir_value check_logical(pk_checker *c, ir_value left, const pk_node *link) {
    const bool is_or = link->text[0] == '|';
    left = pk_truth(c, left);
    if (left->kind == IR_CONSTANT)
        return (left->integer != 0) == is_or ? left : pk_truth(c, pk_check_expression(c, link->a));
    branch sides[2];
    sides[is_or] = check_branch(c, link->a);
    sides[!is_or] = (branch){.value = pk_ir_integer(c, left->type, is_or)};
    return pk_ir_with_weakness(c, choose(c, left, sides, left->type), false);
}

static ir_value check_chain(pk_checker *c, const pk_node *node) {
    ir_value value = pk_check_expression(c, node->a);
    for (const pk_node *link = node->list; link; link = link->next) {
        c->place = link->place;
        if (strcmp(link->text, "&&") == 0 || strcmp(link->text, "||") == 0) {
            value = check_logical(c, value, link);
        } else {
            ir_value right = pk_check_expression(c, link->a);
            c->place = link->place;
            pk_check_link(c, node, link, value, right);
            value = pk_binary(c, link->text, value, right);
        }
    }
    return value;
}

static ir_value check_cast(pk_checker *c, const pk_node *node) {
    if (node->a->kind == NODE_VOID) {
        if (node->b->kind != NODE_NAME)
            pk_check_effect(c, node->b);
        return pk_ir_nothing(c);
    }
    const ir_type type = pk_check_type(c, node->a);
    if (node->b->kind == NODE_BRACES)
        return pk_check_as(c, node->b, type);
    ir_value value = pk_ir_with_lost_fraction(c, pk_check_expression(c, node->b), false);
    c->place = node->place;
    return type.dtype == PK_BOOL ? pk_truth(c, value) : pk_convert(c, value, type);
}

static ir_value check_any(pk_checker *c, const pk_node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
        return pk_ir_number(c, *node->number,
                            !node->dtype && c->traits->has_f64 && pk_is_beyond_f32(*node->number) ? PK_F64
                                                                                                  : node->dtype);
    case NODE_NAME: return pk_load(c, check_name(c, node)->value);
    case NODE_CHAIN: return check_chain(c, node);
    case NODE_ASSIGN:
    case NODE_STEP: return check_assignment(c, node);
    case NODE_CONDITIONAL: return check_conditional(c, node);
    case NODE_CAST: return check_cast(c, node);
    case NODE_CALL: return pk_check_call(c, node);
    case NODE_BUILTIN: return pk_check_builtin(c, node);
    case NODE_SUBSCRIPT: return pk_load(c, check_subscript(c, node, false));
    case NODE_MEMBER: return check_member(c, node, pk_check_expression(c, node->a));
    case NODE_UNARY: {
        ir_value operand = pk_check_expression(c, node->a);
        c->place = node->place;
        pk_check_complement(c, node, operand);
        return pk_unary(c, node->text, operand);
    }
    default:
        pk_type_error(c, "expected a value, but found %s",
                      node->kind == NODE_BRACES       ? "braces"
                      : node->kind == NODE_DESIGNATED ? "a member's name"
                                                      : "a type");
    }
}

ir_value pk_check_expression(pk_checker *c, const pk_node *node) {
    c->place = node->place;
    pk_descend(c);
    ir_value value = check_any(c, node);
    pk_ascend(c);
    return pk_ir_with_weakness(c, value, value->is_weak);
}

ir_value pk_check_settled(pk_checker *c, const pk_node *node) {
    ir_value value = pk_check_expression(c, node);
    c->place = node->place;
    if (ir_is_void(value->type))
        pk_type_error(c, "this has no value");
    return pk_ir_with_lost_fraction(c, pk_convert(c, value, pk_settled_type(value)), value->has_lost_fraction);
}
