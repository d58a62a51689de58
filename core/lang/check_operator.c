/* Unary and binary operators on checked values: the number rules, and folding of integer constants. */
#include <inttypes.h>
#include <string.h>

#include "core/lang/checker.h"

static bool is(const char *symbol, const char *text) {
    return strcmp(symbol, text) == 0;
}

static bool is_shift(const char *symbol) {
    return is(symbol, "<<") || is(symbol, ">>");
}

static bool is_comparison(const char *symbol) {
    return !is_shift(symbol) && strchr("<>=!", symbol[0]);
}

static ir_value raw(pk_checker *c, const char *symbol, ir_type type, ir_value a, ir_value b) {
    if (b && is(symbol, "*") && pk_is_float(type.dtype) && c->program->request->rounds_products)
        return pk_ir_intrinsic(c, type.dtype == PK_F64 ? "pk_multiply_f64" : "pk_multiply_f32", type, 2,
                               (ir_value[]){a, b});
    ir_expression *made = pk_ir_make(c, b ? IR_BINARY : IR_UNARY, type, b ? 2 : 1, (ir_value[]){a, b});
    made->text = symbol;
    return made;
}

static ir_value wrapping(pk_checker *c, const char *symbol, ir_value a, ir_value b) {
    ir_expression *made = pk_ir_make(c, IR_BINARY, a->type, 2, (ir_value[]){a, b});
    made->text = symbol;
    made->wraps = pk_is_signed(a->type.dtype) && (!a->type.is_index || is(symbol, "<<"));
    return made;
}

static int64_t fold_division(char symbol, bool is_signed, int64_t a, int64_t b) {
    if (b == 0)
        return 0;
    if (!is_signed)
        return (int64_t)(symbol == '/' ? (uint64_t)a / (uint64_t)b : (uint64_t)a % (uint64_t)b);
    if (b == -1)
        return symbol == '/' ? (int64_t)(0 - (uint64_t)a) : 0;
    return symbol == '/' ? a / b : a % b;
}

static int64_t fold(const char *symbol, bool is_signed, int64_t a, int64_t b) {
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    if (is_shift(symbol))
        return symbol[0] == '<' ? (int64_t)(x << y) : is_signed ? a >> y : (int64_t)(x >> y);
    const bool is_less = is_signed ? a < b : x < y;
    switch (symbol[0]) {
    case '+': return (int64_t)(x + y);
    case '-': return (int64_t)(x - y);
    case '*': return (int64_t)(x * y);
    case '&': return a & b;
    case '|': return a | b;
    case '^': return a ^ b;
    case '=': return a == b;
    case '!': return a != b;
    case '<': return is_less || (symbol[1] && a == b);
    case '>': return !is_less && (symbol[1] || a != b);
    default: return fold_division(symbol[0], is_signed, a, b);
    }
}

static ir_value integer_operation(pk_checker *c, const char *symbol, ir_value a, ir_value b) {
    const ir_type type = a->type, result = is_comparison(symbol) ? ir_plain(PK_BOOL) : type;
    const bool is_signed = pk_is_signed(type.dtype);
    if (is_shift(symbol))
        b = integer_operation(c, "&", b, pk_ir_integer(c, type, 8 * pk_ir_type_bytes(type) - 1));
    if (a->kind == IR_CONSTANT && b->kind == IR_CONSTANT)
        return pk_ir_integer(c, result, fold(symbol, is_signed, a->integer, b->integer));
    if (is(symbol, "/") || is(symbol, "%")) {
        const bool is_safe = b->kind == IR_CONSTANT && b->integer != 0 && b->integer != -1;
        if (!is_safe && !pk_has_hardware_rules(c))
            return pk_call_library(c, symbol[0] == '/' ? "integer_quotient" : "integer_remainder", 2,
                                   (ir_value[]){a, b});
    }
    return strchr("+-*", symbol[0]) || is(symbol, "<<") ? wrapping(c, symbol, a, b) : raw(c, symbol, result, a, b);
}

/* A real operand stays real, so that 2 * (inf + 1i) does not meet 0 * inf. */
static ir_value complex_operation(pk_checker *c, const char *symbol, ir_value a, ir_value b, ir_type type) {
    const ir_type part = ir_plain(pk_real_type(type.dtype));
    const bool is_product = is(symbol, "*");
    if (is_product && !pk_is_complex(a->type.dtype))
        return complex_operation(c, symbol, b, a, type);
    const bool by_real = (is_product || is(symbol, "/")) && !pk_is_complex(b->type.dtype);
    const char *helper = is(symbol, "+")    ? "complex_sum"
                         : is(symbol, "-")  ? "complex_difference"
                         : is_product       ? by_real ? "complex_times_real" : "complex_product"
                         : is(symbol, "/")  ? by_real ? "complex_over_real" : "complex_quotient"
                         : is(symbol, "==") ? "complex_equal"
                         : is(symbol, "!=") ? "complex_unequal"
                                            : NULL;
    if (!helper)
        pk_type_error(c, "complex numbers have no order for '%s'; compare abs() or real()", symbol);
    return pk_call_library(c, helper, 2, (ir_value[]){pk_convert(c, a, type), pk_convert(c, b, by_real ? part : type)});
}

/* Arithmetic on literals and host numbers alone gives something that still adapts. */
static ir_value keep_weak(pk_checker *c, ir_value value, bool is_weak) {
    if (!is_weak || value->type.dtype == PK_BOOL)
        return pk_ir_with_weakness(c, value, false);
    if (!ir_is_constant_integer(value))
        return pk_ir_with_weakness(c, value, true);
    const bool is_unsigned = value->type.dtype == PK_U64;
    return pk_ir_number(c, is_unsigned ? pk_unsigned((uint64_t)value->integer) : pk_integer(value->integer),
                        PK_NO_TYPE);
}

static ir_value binary_lane(pk_checker *c, const void *symbol, ir_value *values) {
    return pk_binary(c, symbol, values[0], values[1]);
}

static ir_value unary_lane(pk_checker *c, const void *symbol, ir_value *values) {
    return pk_unary(c, symbol, values[0]);
}

/* Values are compared, whatever their signs. With a negative literal, '==' would then never hold. */
static ir_value compare_across_signs(pk_checker *c, const char *symbol, ir_value a, ir_value b, ir_type type) {
    const bool is_left_signed = pk_is_signed(a->type.dtype);
    ir_value with_sign = is_left_signed ? a : b, without = is_left_signed ? b : a;
    if (with_sign->kind == IR_CONSTANT && with_sign->is_weak && strchr("=!", symbol[0]))
        pk_type_error(c, "%s is never negative; to compare its bits, write %s(%" PRId64 ")", pk_ir_type_name(type),
                      pk_ir_type_name(type), with_sign->integer);
    const ir_type i64 = ir_plain(PK_I64);
    with_sign = pk_convert(c, with_sign, i64);
    if (type.dtype == PK_U32) {
        without = pk_convert(c, without, i64);
    } else {
        with_sign = pk_call_library(c, "order_across_signs", 2, (ir_value[]){with_sign, without});
        without = pk_ir_integer(c, with_sign->type, 0);
    }
    return integer_operation(c, symbol, is_left_signed ? with_sign : without, is_left_signed ? without : with_sign);
}

ir_value pk_binary(pk_checker *c, const char *symbol, ir_value a, ir_value b) {
    if (ir_is_vector(a->type) || ir_is_vector(b->type))
        return pk_lanewise(c, binary_lane, symbol, 2, (ir_value[]){a, b});
    const char *quoted = pk_arena_print(c->arena, "'%s'", symbol);
    pk_require_number(c, a, quoted);
    pk_require_number(c, b, quoted);
    const bool is_weak = a->is_weak && b->is_weak;
    ir_type type = pk_mixed_type(c, a, b);
    if (!pk_is_integer(type.dtype) && (is_shift(symbol) || strchr("%&|^", symbol[0])))
        pk_type_error(c, "%s needs integers, but has %s and %s%s", quoted, pk_ir_type_name(a->type),
                      pk_ir_type_name(b->type), symbol[0] == '%' ? "; use fmod()" : "");
    if (pk_is_complex(type.dtype))
        return keep_weak(c, complex_operation(c, symbol, a, b, type), is_weak);

    ir_value signed_one = pk_would_lose_sign(c, a, b) ? a : pk_would_lose_sign(c, b, a) ? b : NULL;
    if (signed_one && is_comparison(symbol))
        return compare_across_signs(c, symbol, a, b, type);
    if (signed_one && signed_one->is_weak && type.dtype == PK_U32 && strchr("/%", symbol[0])) {
        ir_value exact = pk_binary(c, symbol, pk_convert(c, a, ir_plain(PK_I64)), b);
        return symbol[0] == '%' && signed_one == b ? pk_convert(c, exact, type) : exact;
    }
    if (is_shift(symbol) && !is_weak)
        type = pk_settled_type(pk_promote(c, a));
    const bool loses_fraction = pk_is_users_source(c) && pk_loses_fraction(c, symbol, a, b);
    a = pk_convert(c, a, type);
    b = pk_convert(c, b, type);
    if (pk_is_integer(type.dtype))
        return pk_ir_with_lost_fraction(c, keep_weak(c, integer_operation(c, symbol, a, b), is_weak), loses_fraction);
    return keep_weak(c, raw(c, symbol, is_comparison(symbol) ? ir_plain(PK_BOOL) : type, a, b), is_weak);
}

ir_value pk_unary(pk_checker *c, const char *symbol, ir_value value) {
    if (ir_is_vector(value->type))
        return pk_lanewise(c, unary_lane, symbol, 1, &value);
    pk_require_number(c, value, pk_arena_print(c->arena, "'%s'", symbol));
    if (symbol[0] == '!') {
        value = pk_truth(c, value);
        return value->kind == IR_CONSTANT ? pk_ir_integer(c, value->type, !value->integer)
                                          : raw(c, symbol, value->type, value, NULL);
    }
    value = pk_promote(c, value);
    const pk_dtype type = value->type.dtype;
    if (symbol[0] == '+')
        return value;
    if (pk_is_integer(type)) {
        ir_value other = pk_ir_number(c, pk_integer(symbol[0] == '~' ? -1 : 0), PK_NO_TYPE);
        return pk_binary(c, symbol[0] == '~' ? "^" : "-", other, value);
    }
    if (symbol[0] == '~')
        pk_type_error(c, "'~' needs an integer, but has %s", pk_ir_type_name(value->type));
    ir_value negated = value->kind == IR_CONSTANT ? pk_ir_number(c, pk_real(-value->real), type)
                       : pk_is_complex(type)      ? pk_call_library(c, "complex_negative", 1, &value)
                                                  : raw(c, symbol, value->type, value, NULL);
    return pk_ir_with_weakness(c, negated, value->is_weak);
}
