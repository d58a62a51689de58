/* Making expressions and statements of the checked form. */
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/lang/checker.h"

enum {
    /* Deeper expressions go through temporaries: PoCL's brackets nest to 256 only. */
    MAX_EXPRESSION_DEPTH = 16,
    /* Counts nesting through calls and definitions too, to keep within a small thread's stack. */
    MAX_CHECKER_DEPTH = 4 * PK_MAX_NESTING
};

static ir_expression *new_expression(pk_checker *c, ir_kind kind, ir_type type) {
    ir_expression *made = PK_NEW(c->arena, ir_expression);
    made->kind = kind;
    made->type = type;
    made->place = c->place;
    return made;
}

ir_expression *pk_ir_make(pk_checker *c, ir_kind kind, ir_type type, int count, const ir_value *operands) {
    ir_expression *made = new_expression(c, kind, type);
    made->count = count;
    made->operands = PK_NEW_ARRAY(c->arena, ir_value, count);
    for (int i = 0; i < count; i++) {
        made->operands[i] = operands[i];
        made->depth = (int)pk_max(made->depth, operands[i]->depth + 1);
    }
    c->frame->function->cost++;
    return made;
}

ir_value pk_ir_integer(pk_checker *c, ir_type type, int64_t value) {
    ir_expression *made = new_expression(c, IR_CONSTANT, type);
    const int spare = 64 - 8 * (int)pk_dtype_size(type.dtype);
    const uint64_t high = (uint64_t)value << spare;
    made->integer = pk_is_signed(type.dtype) ? (int64_t)high >> spare : (int64_t)(high >> spare);
    return made;
}

ir_value pk_ir_nothing(pk_checker *c) {
    return new_expression(c, IR_CONSTANT, ir_plain(PK_NO_TYPE));
}

ir_value pk_ir_number(pk_checker *c, pk_value number, pk_dtype fixed_type) {
    const pk_dtype type = fixed_type ? fixed_type : pk_number_type(number, c->traits->has_f64);
    ir_expression *made = new_expression(c, IR_CONSTANT, ir_plain(type));
    made->is_weak = !fixed_type;
    made->integer = number.integer;
    made->real = type == PK_F32 ? (float)number.real : number.real;
    return made;
}

ir_value pk_ir_intrinsic(pk_checker *c, const char *name, ir_type type, int count, const ir_value *operands) {
    ir_expression *made = pk_ir_make(c, IR_INTRINSIC, type, count, operands);
    made->text = name;
    return made;
}

ir_value pk_ir_member_of(pk_checker *c, ir_value value, const char *name, ir_type type) {
    ir_expression *made = pk_ir_make(c, IR_MEMBER, type, 1, &value);
    made->text = name;
    return made;
}

ir_value pk_ir_word_value(pk_checker *c, pk_slot slot, ir_type type) {
    ir_expression *made = new_expression(c, IR_WORD, type);
    made->integer = pk_ir_word(c->program, slot);
    return made;
}

static ir_expression *copy_of(pk_checker *c, ir_value value) {
    ir_expression *copy = PK_NEW(c->arena, ir_expression);
    *copy = *value;
    return copy;
}

/* Every checked expression passes through here, so this is also where deep ones are cut. */
ir_value pk_ir_with_weakness(pk_checker *c, ir_value value, bool is_weak) {
    if (value->depth > MAX_EXPRESSION_DEPTH && !ir_is_void(value->type))
        value = pk_ir_declare(c, "t", value->type, value);
    if (value->is_weak == is_weak)
        return value;
    ir_expression *copy = copy_of(c, value);
    copy->is_weak = is_weak;
    return copy;
}

ir_value pk_ir_with_lost_fraction(pk_checker *c, ir_value value, bool has_lost_fraction) {
    if (value->has_lost_fraction == has_lost_fraction)
        return value;
    ir_expression *copy = copy_of(c, value);
    copy->has_lost_fraction = has_lost_fraction;
    return copy;
}

ir_value pk_ir_bounded(pk_checker *c, ir_value value, int64_t low, int64_t high) {
    if (value->kind == IR_CONSTANT)
        return value;
    ir_range *range = PK_NEW(c->arena, ir_range);
    ir_expression *copy = copy_of(c, value);
    *range = (ir_range){low, high};
    copy->range = range;
    return copy;
}

ir_variable *pk_ir_new_variable(pk_checker *c, const char *name, ir_type type) {
    ir_variable *variable = PK_NEW(c->arena, ir_variable);
    *variable = (ir_variable){.name = name, .id = c->next_id++, .type = type};
    return variable;
}

ir_value pk_ir_variable_value(pk_checker *c, ir_variable *variable) {
    ir_expression *made = new_expression(c, IR_VARIABLE, variable->type);
    made->variable = variable;
    return made;
}

ir_statement *pk_ir_add(pk_checker *c, ir_statement_kind kind, ir_value value) {
    ir_statement *statement = PK_NEW(c->arena, ir_statement);
    statement->kind = kind;
    statement->value = value;
    *c->frame->tail = statement;
    c->frame->tail = &statement->next;
    return statement;
}

void pk_ir_assign(pk_checker *c, ir_value target, ir_value value) {
    pk_ir_add(c, IR_ASSIGN, value)->target = target;
    target = ir_root(target);
    const ir_variable *root = target->kind == IR_ELEMENT ? target->array->storage : target->variable;
    if (!root || root->is_pointer || (target->kind == IR_ELEMENT && target->array->space == IR_LOCAL))
        c->frame->function->has_effects = true;
}

ir_value pk_ir_declare(pk_checker *c, const char *name, ir_type type, ir_value initial) {
    ir_variable *variable = pk_ir_new_variable(c, name, type);
    pk_ir_add(c, IR_DECLARE, initial)->variable = variable;
    return pk_ir_with_lost_fraction(c, pk_ir_variable_value(c, variable), initial && initial->has_lost_fraction);
}

ir_value pk_ir_snapshot(pk_checker *c, ir_value value) {
    if (value->kind == IR_CONSTANT || value->kind == IR_WORD)
        return value;
    return pk_ir_with_weakness(c, pk_ir_declare(c, "t", value->type, value), value->is_weak);
}

/* Sends statements to another list, until pk_ir_end is given what this returned. */
ir_statement **pk_ir_begin(pk_checker *c, ir_statement **list) {
    ir_statement **outer = c->frame->tail;
    while (*list)
        list = &(*list)->next;
    c->frame->tail = list;
    return outer;
}

void pk_ir_end(pk_checker *c, ir_statement **outer) {
    c->frame->tail = outer;
}

void pk_descend(pk_checker *c) {
    if (++c->depth > MAX_CHECKER_DEPTH)
        pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place,
                   "calls and definitions nest too deeply here: with their expressions, the limit is %d levels",
                   MAX_CHECKER_DEPTH);
}

void pk_ascend(pk_checker *c) {
    c->depth--;
}
