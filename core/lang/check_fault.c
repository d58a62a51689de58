/* Faults that a kernel notes for the host: a built-in kernel's own, and a 0-d array that its parameter cannot hold. */
#include <math.h>

#include "core/lang/builtin.h"

static void note_fault(pk_checker *c, const ir_value *kind_and_values, const char *label) {
    ir_expression *made = pk_ir_make(c, IR_INTRINSIC, ir_plain(PK_NO_TYPE), 1 + PK_FAULT_VALUES, kind_and_values);
    made->text = "pk_note_fault";
    made->notes_fault = true;
    made->label = label;
    pk_ir_add(c, IR_EVALUATE, made);
    c->frame->function->has_effects = c->program->notes_faults = true;
}

ir_value pk_check_note_fault(pk_checker *c, const pk_node *call) {
    if (pk_is_users_source(c))
        pk_type_error(c, "'%s' is only for the library's own kernels", call->text);
    ir_value values[1 + PK_FAULT_VALUES], *next = values;
    for (const pk_node *argument = call->list; argument; argument = argument->next)
        *next++ = pk_check_as(c, argument, ir_plain(PK_I64));
    note_fault(c, values, NULL);
    return pk_ir_nothing(c);
}

static double largest_of(pk_dtype type) {
    const pk_dtype part = pk_real_type(type);
    return pk_is_integer(type) ? (double)pk_integer_highest(type)
           : part == PK_F16    ? 65504
           : part == PK_BF16   ? 0x1.fep127
           : part == PK_F32    ? 0x1.fffffep127
                               : INFINITY;
}

static bool holds_all(pk_dtype type, pk_dtype own) {
    if (pk_is_integer(type) && (!pk_is_integer(own) || pk_integer_lowest(own) < pk_integer_lowest(type)))
        return false;
    return largest_of(own) <= largest_of(type);
}

static ir_value both(pk_checker *c, ir_value a, ir_value b) {
    return pk_truth(c, pk_binary(c, "&", a, b));
}

/* As pk_number_check has it for a host number. */
static ir_value fits(pk_checker *c, ir_value value, ir_type type) {
    value = pk_ir_snapshot(c, pk_promote(c, value));
    ir_value converted = pk_ir_snapshot(c, pk_promote(c, pk_convert(c, value, type)));
    if (!pk_is_integer(type.dtype)) {
        const pk_builtin *is_finite = pk_builtin_find("isfinite");
        return pk_binary(c, "==", pk_apply_builtin(c, is_finite, &value), pk_apply_builtin(c, is_finite, &converted));
    }
    ir_value zero = pk_ir_number(c, pk_integer(0), PK_NO_TYPE);
    ir_value comes_back = pk_binary(c, "==", pk_convert(c, converted, value->type), value);
    if (pk_is_integer(value->type.dtype))
        return both(c, comes_back,
                    pk_binary(c, "==", pk_binary(c, "<", value, zero), pk_binary(c, "<", converted, zero)));
    ir_value beyond = pk_ir_number(c, pk_real(largest_of(type.dtype) + 1), value->type.dtype);
    return both(c, comes_back, pk_binary(c, "<", value, beyond));
}

void pk_note_narrowing(pk_checker *c, const pk_declaration *parameter, ir_value element, ir_type type) {
    if (type.record || holds_all(type.dtype, element->type.dtype))
        return;
    pk_narrowing *narrowing = PK_NEW(c->arena, pk_narrowing);
    *narrowing = (pk_narrowing){parameter, element, type, c->narrowings};
    c->narrowings = narrowing;
}

void pk_leave_unless_arguments_fit(pk_checker *c) {
    const ir_type i64 = ir_plain(PK_I64);
    for (const pk_narrowing *n = c->narrowings; n; n = n->next) {
        c->place = n->parameter->place;
        ir_statement *test = pk_ir_add(c, IR_IF, pk_unary(c, "!", fits(c, pk_load(c, n->element), n->type)));
        ir_statement **outer = pk_ir_begin(c, &test->body);
        ir_value zero = pk_ir_integer(c, i64, 0);
        note_fault(c,
                   (ir_value[]){pk_ir_integer(c, i64, PK_FAULT_ARGUMENT), pk_ir_integer(c, i64, n->type.dtype), zero,
                                zero, zero},
                   n->parameter->name);
        pk_ir_add(c, IR_RETURN, NULL);
        pk_ir_end(c, outer);
    }
}
