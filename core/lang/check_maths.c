/* Built-in functions of real and complex numbers. */
#include <string.h>

#include "core/lang/builtin.h"

/* What a call into the vendor's maths library adds to a formula's cost. */
enum { MATHS_COST = 30 };

/* Promotes the values, and gives something that stands for all of them added up. */
static ir_value mix(pk_checker *c, int count, ir_value *values) {
    ir_value mixed = values[0] = pk_promote(c, values[0]);
    for (int i = 1; i < count; i++) {
        values[i] = pk_promote(c, values[i]);
        mixed = pk_ir_with_weakness(c, pk_ir_make(c, IR_CONSTANT, pk_mixed_type(c, mixed, values[i]), 0, NULL),
                                    mixed->is_weak && values[i]->is_weak);
    }
    return mixed;
}

/* Converts the values to one floating type. As in C, integers become f64. Returns whether all were weak. */
static bool to_floating(pk_checker *c, const pk_builtin *builtin, int count, ir_value *values, bool takes_complex) {
    ir_value mixed = mix(c, count, values);
    ir_type type = mixed->type;
    if (pk_is_complex(type.dtype) && !takes_complex)
        pk_type_error(c, "%s takes real numbers, but is given %s", builtin->name, pk_ir_type_name(type));
    if (pk_is_integer(type.dtype))
        type = ir_plain(pk_widest_real(c->traits->has_f64));
    for (int i = 0; i < count; i++)
        values[i] = pk_convert(c, values[i], type);
    return mixed->is_weak;
}

/* PoCL's maths library casts its arguments to integers, and ignores the result where they are too large. If the
 * compiler knows such an argument, as in rint(1e10f), it takes the cast for a fault and may drop the whole kernel. */
static ir_value hidden(pk_checker *c, ir_value value) {
    const ir_type bits = ir_plain(value->type.dtype == PK_F32 ? PK_U32 : PK_U64);
    ir_value zero = pk_ir_word_value(c, (pk_slot){.kind = PK_SLOT_ZERO}, bits);
    return pk_bit_cast(c, pk_binary(c, "^", pk_bit_cast(c, value, bits), zero), value->type);
}

static bool is_one_instruction(const char *name) {
    static const char *const names[] = {"fabs", "copysign", "fmin", "fmax", "fma", "sqrt"};
    for (size_t i = 0; i < PK_LENGTH(names); i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

static ir_value call_vendor(pk_checker *c, const char *macro, const char *name, int count, const ir_value *values) {
    const bool hides = c->traits->needs_hidden_constants && !is_one_instruction(name);
    ir_value operands[PK_MOST_LANE_OPERANDS];
    for (int i = 0; i < count; i++)
        operands[i] = hides && pk_is_float(values[i]->type.dtype) ? hidden(c, values[i]) : values[i];
    return pk_ir_intrinsic(c, pk_arena_print(c->arena, "%s(%s)", macro, name), values[0]->type, count, operands);
}

static ir_value call_maths(pk_checker *c, const char *name, int count, const ir_value *values) {
    return call_vendor(c, values[0]->type.dtype == PK_F32 ? "PK_MATH_F32" : "PK_MATH_F64", name, count, values);
}

/* The library's complex functions take each number as its two parts. */
static ir_value call_complex(pk_checker *c, const char *name, int count, const ir_value *values) {
    ir_value parts[2 * PK_MOST_LANE_OPERANDS], *part = parts;
    for (int i = 0; i < count; i++) {
        ir_value whole = pk_ir_snapshot(c, values[i]);
        *part++ = pk_complex_part(c, whole, false);
        *part++ = pk_complex_part(c, whole, true);
    }
    return pk_call_library(c, pk_arena_print(c->arena, "complex_%s", name), 2 * count, parts);
}

ir_value pk_apply_maths(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    const int count = builtin->argument_count, kind = builtin->variant;
    const bool is_weak = to_floating(c, builtin, count, values, kind & PK_MATHS_TAKES_COMPLEX);
    const ir_type type = values[0]->type;
    c->frame->function->cost += kind & PK_MATHS_IS_COSTLY ? MATHS_COST : 0;
    ir_value result = pk_is_complex(type.dtype) ? call_complex(c, builtin->text, count, values)
                      : kind & PK_MATHS_IS_FAST && type.dtype == PK_F32
                          ? call_vendor(c, "PK_FAST", builtin->text, count, values)
                          : call_maths(c, builtin->text, count, values);
    return pk_ir_with_weakness(c, kind & PK_MATHS_GIVES_INTEGER ? pk_convert(c, result, ir_plain(PK_I64)) : result,
                               is_weak);
}

ir_value pk_apply_to_reals(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    to_floating(c, builtin, 1, values, false);
    return pk_call_library(c, builtin->text, 1, values);
}

ir_value pk_apply_ldexp(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    if (!pk_is_integer(values[1]->type.dtype))
        pk_type_error(c, "%s takes an integer exponent, but is given %s", builtin->name,
                      pk_ir_type_name(values[1]->type));
    const bool is_weak = to_floating(c, builtin, 1, values, false);
    values[1] = pk_call_library(c, "useful_exponent", 1, &values[1]);
    return pk_ir_with_weakness(c, call_maths(c, "ldexp", 2, values), is_weak);
}

/* frexp(x, exponent) and modf(x, whole), which set their second argument as an inout parameter would. */
ir_value pk_check_split(pk_checker *c, const pk_node *call) {
    ir_value value = pk_check_expression(c, call->list), target = pk_check_target(c, call->list->next);
    c->place = call->place;
    pk_require_number(c, value, call->text);
    to_floating(c, call->builtin, 1, &value, false);
    value = pk_ir_snapshot(c, value);
    pk_store(c, target, pk_call_library(c, pk_arena_print(c->arena, "%s_second", call->text), 1, &value));
    return pk_call_library(c, pk_arena_print(c->arena, "%s_first", call->text), 1, &value);
}

ir_value pk_apply_abs(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    ir_value value = mix(c, 1, values);
    const pk_dtype type = value->type.dtype;
    const bool is_weak = value->is_weak;
    if (pk_is_unsigned(type))
        return value;
    if (is_weak && pk_is_integer(type))
        value = pk_convert(c, value, ir_plain(PK_I64));
    value = pk_is_float(type) ? call_maths(c, "fabs", 1, &value)
                              : pk_call_library(c, pk_is_complex(type) ? "complex_abs" : "integer_abs", 1, &value);
    return pk_ir_with_weakness(c, value, is_weak);
}

static ir_value extreme(pk_checker *c, const char *name, bool is_max, ir_value *values) {
    for (int i = 0; i < 2; i++) {
        if (pk_would_lose_sign(c, values[i], values[!i])) {
            ir_value without = pk_convert(c, values[!i], pk_mixed_type(c, values[0], values[1]));
            return pk_call_library(c, is_max ? "greater_across_signs" : "lesser_across_signs", 2,
                                   (ir_value[]){values[i], without});
        }
    }
    ir_value mixed = mix(c, 2, values);
    if (pk_is_complex(mixed->type.dtype))
        pk_type_error(c, "complex numbers have no order for %s; compare abs() or real()", name);
    ir_value a = pk_convert(c, values[0], mixed->type), b = pk_convert(c, values[1], mixed->type);
    if (ir_is_constant_integer(a) && ir_is_constant_integer(b))
        return pk_ir_with_weakness(c, pk_binary(c, is_max ? ">" : "<", a, b)->integer ? a : b, mixed->is_weak);
    return pk_ir_with_weakness(c, pk_call_library(c, is_max ? "greater" : "lesser", 2, (ir_value[]){a, b}),
                               mixed->is_weak);
}

ir_value pk_apply_extreme(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    return extreme(c, builtin->name, builtin->variant, values);
}

ir_value pk_apply_clamp(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    values[1] = extreme(c, builtin->name, true, values);
    return extreme(c, builtin->name, false, values + 1);
}

ir_value pk_apply_select(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    ir_value mixed = mix(c, 2, values + 1);
    const ir_value operands[] = {pk_truth(c, values[0]), pk_convert(c, values[1], mixed->type),
                                 pk_convert(c, values[2], mixed->type)};
    return pk_ir_with_weakness(c, pk_ir_make(c, IR_SELECT, mixed->type, 3, operands), mixed->is_weak);
}

ir_value pk_apply_part(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    ir_value value = mix(c, 1, values);
    const bool is_weak = value->is_weak, is_imaginary = builtin->variant == PK_IMAGINARY_PART;
    if (!pk_is_complex(value->type.dtype))
        value = is_imaginary ? pk_convert(c, pk_ir_number(c, pk_integer(0), PK_NO_TYPE), value->type) : value;
    else if (builtin->variant == PK_CONJUGATE)
        value = pk_call_library(c, "complex_conjugate", 1, &value);
    else
        value = pk_complex_part(c, value, is_imaginary);
    return pk_ir_with_weakness(c, value, is_weak);
}

ir_value pk_apply_arg(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    const bool is_weak = to_floating(c, builtin, 1, values, true);
    return pk_ir_with_weakness(c, pk_call_library(c, "complex_arg", 1, values), is_weak);
}

ir_value pk_apply_complex(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    const bool is_weak = to_floating(c, builtin, 2, values, false);
    return pk_ir_with_weakness(c, pk_make_complex(c, values[0], values[1]), is_weak);
}

ir_value pk_apply_class(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    if (pk_is_integer(mix(c, 1, values)->type.dtype))
        return pk_ir_integer(c, ir_plain(PK_BOOL), builtin->variant);
    return pk_call_library(c, builtin->text, 1, values);
}
