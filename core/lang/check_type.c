/* Types and conversions. */
#include "core/base/integer.h"
#include "core/lang/checker.h"

ir_type pk_index_type(const pk_checker *c) {
    return (ir_type){.dtype = c->program->request->has_wide_index ? PK_I64 : PK_I32, .is_index = true};
}

/* The library's own kernels do nothing with an index that could overflow, so they are spared the analysis. */
ir_type pk_written_index(const pk_checker *c) {
    return pk_is_users_source(c) ? ir_plain(PK_I64) : pk_index_type(c);
}

ir_type pk_require_type(pk_checker *c, ir_type type) {
    if (pk_needs_f64(type.dtype) && !c->traits->has_f64)
        pk_fail_at(c->arena, PK_ERROR_UNSUPPORTED, c->place, "%s has no f64", c->traits->name);
    return type;
}

ir_type pk_check_type(pk_checker *c, const pk_node *node) {
    c->place = node->place;
    switch (node->kind) {
    case NODE_INDEX: return pk_written_index(c);
    case NODE_DTYPE: return pk_require_type(c, ir_plain(node->dtype));
    case NODE_NAMED_TYPE: return pk_binding_of(c, node->declaration)->type;
    case NODE_VECTOR: {
        const ir_type lane = pk_check_type(c, node->a);
        const int64_t count = pk_check_constant(c, node->b, "a vector's length");
        c->place = node->place;
        return pk_vector_of(c, lane, count);
    }
    case NODE_ACC: {
        const ir_type of = pk_check_type(c, node->a);
        if (ir_is_vector(of))
            return pk_vector_of(c, ir_plain(pk_sum_type(of.record->lane.dtype)), of.record->lane_count);
        if (of.record)
            pk_type_error(c, "acc takes a number type, not %s", pk_ir_type_name(of));
        return ir_plain(pk_sum_type(of.dtype));
    }
    case NODE_VOID:
    case NODE_AUTO: pk_type_error(c, "%s cannot be used here", node->kind == NODE_VOID ? "void" : "auto");
    default: pk_type_error(c, "expected a type, but found a value");
    }
}

ir_type pk_host_type(pk_checker *c, pk_dtype type) {
    return pk_is_struct(type) ? pk_opaque_struct(c, pk_element_bytes(type)) : pk_require_type(c, ir_plain(type));
}

ir_type pk_settled_type(ir_value value) {
    return value->is_weak && value->type.dtype == PK_U32 ? ir_plain(PK_I64) : value->type;
}

void pk_require_number(pk_checker *c, ir_value value, const char *user) {
    if (!value->type.dtype)
        pk_type_error(c, "%s needs a number, but this is %s", user, pk_ir_type_name(value->type));
}

/* The type with which `value` enters arithmetic with `other`. */
static ir_type adapted_type(ir_value value, ir_value other) {
    const pk_dtype own = value->type.dtype, theirs = other->type.dtype;
    if (!value->is_weak)
        return value->type;
    if (other->is_weak)
        return pk_is_integer(own) && own != PK_U64 ? ir_plain(PK_I64) : value->type;
    if (pk_is_integer(own))
        return own == theirs ? value->type : pk_settled_type(value);
    if (pk_is_integer(theirs))
        return value->type;
    const pk_dtype precision = pk_real_type(pk_promoted_type(theirs));
    return ir_plain(pk_is_complex(own) ? pk_complex_type(precision) : precision);
}

ir_type pk_mixed_type(pk_checker *c, ir_value a, ir_value b) {
    const ir_type left = adapted_type(a, b), right = adapted_type(b, a);
    const pk_dtype common = pk_common_type(left.dtype, right.dtype);
    if (!pk_is_integer(common) || (!left.is_index && !right.is_index))
        return ir_plain(common);
    /* The result must not depend on which width `index` has in this launch. */
    const ir_type other = left.is_index ? right : left;
    if (other.is_index || pk_promoted_type(other.dtype) == PK_I32)
        return pk_index_type(c);
    return ir_plain(other.dtype == PK_U64 ? PK_U64 : PK_I64);
}

bool pk_would_lose_sign(pk_checker *c, ir_value value, ir_value other) {
    return pk_is_signed(value->type.dtype) && (value->kind != IR_CONSTANT || value->integer < 0) &&
           pk_is_unsigned(pk_mixed_type(c, value, other).dtype) && pk_is_users_source(c);
}

ir_value pk_promote(pk_checker *c, ir_value value) {
    const pk_dtype promoted = pk_promoted_type(value->type.dtype);
    return promoted == value->type.dtype ? value : pk_convert(c, value, ir_plain(promoted));
}

ir_value pk_complex_part(pk_checker *c, ir_value value, bool imaginary) {
    const ir_type part = ir_plain(pk_real_type(value->type.dtype));
    return pk_ir_with_weakness(c, pk_ir_member_of(c, value, imaginary ? "im" : "re", part), value->is_weak);
}

ir_value pk_make_complex(pk_checker *c, ir_value real, ir_value imaginary) {
    const pk_dtype type = pk_complex_type(real->type.dtype);
    return pk_ir_intrinsic(c, type == PK_C64 ? "pk_make_c64" : "pk_make_c128", ir_plain(type), 2,
                           (ir_value[]){real, imaginary});
}

ir_value pk_truth(pk_checker *c, ir_value value) {
    if (ir_is_vector(value->type))
        pk_type_error(c, "a condition needs a number, but this is %s; use any(), all() or select()",
                      pk_ir_type_name(value->type));
    pk_require_number(c, value, "a condition");
    return value->type.dtype == PK_BOOL ? value : pk_binary(c, "!=", value, pk_ir_number(c, pk_integer(0), PK_NO_TYPE));
}

/* A conversion between integers and f32 or f64 that C itself defines. */
static ir_value cast(pk_checker *c, ir_value value, ir_type type) {
    if (ir_is_constant_integer(value)) {
        if (pk_is_integer(type.dtype))
            return pk_ir_integer(c, type, value->integer);
        if (value->type.dtype != PK_U64 && pk_abs(value->integer / 2) < INT64_C(1) << 52)
            return pk_ir_number(c, pk_real((double)value->integer), type.dtype);
    } else if (value->kind == IR_CONSTANT && pk_is_float(type.dtype)) {
        return pk_ir_number(c, pk_real(value->real), type.dtype);
    }
    return pk_ir_make(c, IR_CAST, type, 1, &value);
}

static ir_value to_half(pk_checker *c, ir_value value, pk_dtype type) {
    /* Rounding to f32 first would round twice. Integers that f32 does not hold are infinite in f16 anyway. */
    if (type == PK_BF16 && pk_is_integer(value->type.dtype) && pk_ir_type_bytes(value->type) > 2 && c->traits->has_f64)
        value = cast(c, value, ir_plain(PK_F64));
    if (value->type.dtype == PK_F64)
        value = pk_call_library(c, "round_to_odd", 1, &value);
    value = pk_convert(c, value, ir_plain(PK_F32));
    return type == PK_F16 ? pk_ir_intrinsic(c, "pk_f16_from_f32", ir_plain(type), 1, &value)
                          : pk_call_library(c, "bf16_from_f32", 1, &value);
}

static ir_value from_half(pk_checker *c, ir_value value) {
    return value->type.dtype == PK_F16 ? pk_ir_intrinsic(c, "pk_f32_from_f16", ir_plain(PK_F32), 1, &value)
                                       : pk_call_library(c, "f32_from_bf16", 1, &value);
}

/* A narrow integer is chosen as a wide one, since llvmpipe crashes on the direct way. */
static ir_value to_integer(pk_checker *c, ir_value value, ir_type type) {
    const ir_type wide = pk_ir_type_bytes(type) < 4 ? ir_plain(PK_I32) : type;
    const ir_value limits[] = {pk_ir_with_weakness(c, value, false),
                               pk_ir_integer(c, wide, pk_integer_lowest(type.dtype)),
                               pk_ir_integer(c, wide, (int64_t)pk_integer_highest(type.dtype))};
    ir_value saturated = pk_call_library(c, "saturate", 3, limits);
    return ir_same_type(wide, type) ? saturated : cast(c, saturated, type);
}

static ir_value to_complex(pk_checker *c, ir_value value, pk_dtype type) {
    const ir_type part = ir_plain(pk_real_type(type));
    if (pk_is_complex(value->type.dtype))
        return pk_call_library(c, type == PK_C64 ? "c64_from_c128" : "c128_from_c64", 1, &value);
    return pk_make_complex(c, pk_convert(c, value, part), pk_ir_number(c, pk_real(0), part.dtype));
}

static ir_value convert(pk_checker *c, ir_value value, ir_type type) {
    const pk_dtype from = value->type.dtype, to = type.dtype;
    if (ir_same_type(value->type, type))
        return value;
    if (ir_is_vector(type) && (from || ir_is_vector(value->type)))
        return pk_to_vector(c, value, type);
    if (!from || !to)
        pk_type_error(c, "%s cannot be converted to %s", pk_ir_type_name(value->type), pk_ir_type_name(type));
    if (pk_is_complex(to))
        return to_complex(c, value, to);
    if (pk_is_complex(from))
        pk_type_error(c, "a complex value cannot become %s; use real(), imag() or abs()", pk_ir_type_name(type));
    if (pk_is_half(from))
        return convert(c, from_half(c, value), type);
    if (to == PK_BOOL)
        return pk_truth(c, value);
    if (pk_is_half(to))
        return to_half(c, value, to);
    if (pk_is_float(from) && pk_is_integer(to) && !pk_has_hardware_rules(c))
        return to_integer(c, value, type);
    return cast(c, value, type);
}

ir_value pk_convert(pk_checker *c, ir_value value, ir_type type) {
    pk_check_has_fraction(c, value, type);
    return pk_ir_with_lost_fraction(c, pk_ir_with_weakness(c, convert(c, value, type), false), false);
}
