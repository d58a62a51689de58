/* Built-in functions of a number's bits. */
#include "core/lang/builtin.h"

ir_value pk_bit_cast(pk_checker *c, ir_value value, ir_type type) {
    const pk_dtype from = value->type.dtype, to = type.dtype;
    if (from == to)
        return value;
    if (from == PK_F32 || from == PK_F64)
        value = pk_ir_intrinsic(c, from == PK_F32 ? "pk_bits_from_f32" : "pk_bits_from_f64",
                                ir_plain(from == PK_F32 ? PK_U32 : PK_U64), 1, &value);
    if (to == PK_F32 || to == PK_F64)
        return pk_ir_intrinsic(c, to == PK_F32 ? "pk_f32_from_bits" : "pk_f64_from_bits", type, 1, &value);
    return pk_ir_make(c, IR_CAST, type, 1, &value); /* half types are held as their bits */
}

static bool has_plain_bits(ir_type type) {
    return type.dtype && type.dtype != PK_BOOL && !pk_is_complex(type.dtype);
}

ir_value pk_check_bit_cast(pk_checker *c, const pk_node *call) {
    if (pk_node_count(call->a) != 1)
        pk_type_error(c, "bit_cast needs one type, as in bit_cast<u32>(x)");
    const ir_type type = pk_check_type(c, call->a);
    ir_value value = pk_check_expression(c, call->list);
    c->place = call->place;
    if (!has_plain_bits(type) || !has_plain_bits(value->type) ||
        pk_ir_type_bytes(type) != pk_ir_type_bytes(value->type))
        pk_type_error(c, "bit_cast needs integer or real types of one size, but has %s and %s",
                      pk_ir_type_name(value->type), pk_ir_type_name(type));
    return pk_ir_with_weakness(c, pk_bit_cast(c, value, type), false);
}

static ir_type required_integer(pk_checker *c, const pk_builtin *builtin, ir_type type) {
    if (!pk_is_integer(type.dtype))
        pk_type_error(c, "%s takes integers, but is given %s", builtin->name, pk_ir_type_name(type));
    return type;
}

ir_value pk_apply_bit_count(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    const ir_type type = required_integer(c, builtin, pk_settled_type(values[0])), i32 = ir_plain(PK_I32);
    const int own = 8 * (int)pk_ir_type_bytes(type), width = own == 64 ? 64 : 32;
    const ir_type word = ir_plain(width == 64 ? PK_U64 : PK_U32);
    ir_value bits = pk_ir_snapshot(c, pk_convert(c, values[0], word));
    if (builtin->variant == PK_COUNT_TRAILING) /* leaves ones just where the trailing zeros were */
        bits = pk_binary(c, "&", pk_unary(c, "~", bits), pk_binary(c, "-", bits, pk_ir_integer(c, word, 1)));
    if (own < width)
        bits = pk_binary(c, "&", bits, pk_ir_integer(c, word, (1 << own) - 1));
    const bool is_leading = builtin->variant == PK_COUNT_LEADING;
    ir_value count = pk_ir_intrinsic(c, pk_arena_print(c->arena, "pk_%s_u%d", is_leading ? "clz" : "popcount", width),
                                     i32, 1, &bits);
    return is_leading && own < width ? pk_binary(c, "-", count, pk_ir_integer(c, i32, width - own)) : count;
}

ir_value pk_apply_mul_hi(pk_checker *c, const pk_builtin *builtin, ir_value *values) {
    const ir_type type = required_integer(c, builtin, pk_mixed_type(c, values[0], values[1]));
    const ir_type word = ir_plain(pk_ir_type_bytes(type) == 8 ? PK_U64 : PK_U32);
    ir_value a = pk_ir_snapshot(c, pk_convert(c, values[0], type)),
             b = pk_ir_snapshot(c, pk_convert(c, values[1], type));
    ir_value high = pk_ir_intrinsic(c, pk_arena_print(c->arena, "pk_mul_hi_%s", pk_ir_type_name(word)), word, 2,
                                    (ir_value[]){pk_convert(c, a, word), pk_convert(c, b, word)});
    return pk_is_signed(type.dtype)
               ? pk_call_library(c, "signed_high", 3, (ir_value[]){pk_convert(c, high, type), a, b})
               : high;
}
