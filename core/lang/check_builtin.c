/* The table of built-in functions, and those that work on numbers. */
#include <string.h>

#include "core/lang/builtin.h"

/* What a call into the vendor's maths library adds to a formula's cost. */
enum { MATHS_COST = 30 };

enum { REAL, IMAG, CONJ };
enum { IS_NAN, IS_INF, IS_FINITE };

/* Checks the arguments, which must be numbers, and returns their common type. */
static ir_type check_numbers(pk_checker *c, const pk_node *call, ir_value *values, bool *is_weak) {
    ir_value mixed = NULL;
    for (const pk_node *node = call->list; node; node = node->next, values++) {
        *values = pk_check_expression(c, node);
        c->place = node->place;
        pk_require_number(c, *values, call->text);
        *values = pk_promote(c, *values);
        const bool both_weak = mixed && mixed->is_weak && (*values)->is_weak;
        mixed =
            !mixed ? *values
                   : ir_with_weakness(c, ir_make(c, IR_CONSTANT, pk_mixed_type(c, mixed, *values), 0, NULL), both_weak);
    }
    c->place = call->place;
    *is_weak = mixed && mixed->is_weak;
    return mixed ? mixed->type : ir_plain(PK_NO_TYPE);
}

/* As in C, a function of reals takes integers as f64. */
static ir_type check_reals(pk_checker *c, const pk_node *call, ir_value *values, bool *is_weak) {
    ir_type type = check_numbers(c, call, values, is_weak);
    if (pk_is_complex(type.dtype))
        pk_type_error(c, "%s takes real numbers, but is given %s", call->text, ir_type_name(type));
    if (pk_is_integer(type.dtype))
        type = ir_plain(c->traits->has_f64 ? PK_F64 : PK_F32);
    for (int i = 0; i < call->builtin->argument_count; i++)
        values[i] = pk_convert(c, values[i], type);
    return type;
}

static ir_value call_maths(pk_checker *c, const char *name, int count, const ir_value *values) {
    const ir_type type = values[0]->type;
    return ir_intrinsic(c, pk_arena_print(c->arena, "PK_MATH_F%d(%s)", type.dtype == PK_F32 ? 32 : 64, name), type,
                        count, values);
}

static ir_value check_maths(pk_checker *c, const pk_node *call) {
    ir_value values[3] = {0};
    bool is_weak;
    check_reals(c, call, values, &is_weak);
    c->frame->function->cost += call->builtin->variant;
    return ir_with_weakness(c, call_maths(c, call->text, call->builtin->argument_count, values), is_weak);
}

static ir_value check_abs(pk_checker *c, const pk_node *call) {
    ir_value value = NULL;
    bool is_weak;
    const ir_type type = check_numbers(c, call, &value, &is_weak);
    if (pk_is_unsigned(type.dtype))
        return value;
    if (is_weak && pk_is_integer(type.dtype))
        value = pk_convert(c, value, ir_plain(PK_I64));
    value = pk_is_float(type.dtype)
                ? call_maths(c, "fabs", 1, &value)
                : pk_call_library(c, pk_is_complex(type.dtype) ? "complex_abs" : "integer_abs", 1, &value);
    return ir_with_weakness(c, value, is_weak);
}

static ir_value check_extreme(pk_checker *c, const pk_node *call) {
    ir_value values[2] = {0};
    bool is_weak;
    const ir_type type = check_numbers(c, call, values, &is_weak);
    if (pk_is_complex(type.dtype))
        pk_type_error(c, "complex numbers have no order for %s; compare abs() or real()", call->text);
    ir_value a = pk_convert(c, values[0], type), b = pk_convert(c, values[1], type);
    const bool is_max = call->builtin->variant;
    if (ir_is_constant_integer(a) && ir_is_constant_integer(b))
        return ir_with_weakness(c, pk_binary(c, is_max ? ">" : "<", a, b)->integer ? a : b, is_weak);
    return ir_with_weakness(c, pk_call_library(c, is_max ? "greater" : "lesser", 2, (ir_value[]){a, b}), is_weak);
}

static ir_value check_part(pk_checker *c, const pk_node *call) {
    ir_value value = NULL;
    bool is_weak;
    const ir_type type = check_numbers(c, call, &value, &is_weak);
    const int part = call->builtin->variant;
    if (!pk_is_complex(type.dtype))
        value = part == IMAG ? pk_convert(c, ir_number(c, pk_integer(0), PK_NO_TYPE), type) : value;
    else if (part == CONJ)
        value = pk_call_library(c, "complex_conjugate", 1, &value);
    else
        value = pk_complex_part(c, value, part == IMAG);
    return ir_with_weakness(c, value, is_weak);
}

static ir_value check_complex(pk_checker *c, const pk_node *call) {
    ir_value values[2] = {0};
    bool is_weak;
    check_reals(c, call, values, &is_weak);
    return ir_with_weakness(c, pk_make_complex(c, values[0], values[1]), is_weak);
}

static ir_value check_class(pk_checker *c, const pk_node *call) {
    static const char *const helpers[] = {"is_nan", "is_inf", "is_finite"};
    ir_value value = NULL;
    bool is_weak;
    if (pk_is_integer(check_numbers(c, call, &value, &is_weak).dtype))
        return ir_integer(c, ir_plain(PK_BOOL), call->builtin->variant == IS_FINITE);
    return pk_call_library(c, helpers[call->builtin->variant], 1, &value);
}

ir_value pk_bit_cast(pk_checker *c, ir_value value, ir_type type) {
    const pk_dtype from = value->type.dtype, to = type.dtype;
    if (from == to)
        return value;
    if (from == PK_F32 || from == PK_F64)
        value = ir_intrinsic(c, from == PK_F32 ? "pk_bits_from_f32" : "pk_bits_from_f64",
                             ir_plain(from == PK_F32 ? PK_U32 : PK_U64), 1, &value);
    if (to == PK_F32 || to == PK_F64)
        return ir_intrinsic(c, to == PK_F32 ? "pk_f32_from_bits" : "pk_f64_from_bits", type, 1, &value);
    return ir_make(c, IR_CAST, type, 1, &value); /* half types are held as their bits */
}

static bool has_plain_bits(ir_type type) {
    return type.dtype && type.dtype != PK_BOOL && !type.is_index && !pk_is_complex(type.dtype);
}

static ir_value check_bit_cast(pk_checker *c, const pk_node *call) {
    if (pk_node_count(call->a) != 1)
        pk_type_error(c, "bit_cast needs one type, as in bit_cast<u32>(x)");
    const ir_type type = pk_check_type(c, call->a);
    ir_value value = pk_check_expression(c, call->list);
    c->place = call->place;
    if (!has_plain_bits(type) || !has_plain_bits(value->type) || ir_type_bytes(type) != ir_type_bytes(value->type))
        pk_type_error(c, "bit_cast needs integer or real types of one fixed size, but has %s and %s",
                      ir_type_name(value->type), ir_type_name(type));
    return ir_with_weakness(c, pk_bit_cast(c, value, type), false);
}

#define MATHS(name, count) \
    { name, count, MATHS_COST, check_maths }
#define CHEAP_MATHS(name, count) \
    { name, count, 0, check_maths }

static const pk_builtin builtins[] = {
    {"global_id", 1, PK_GLOBAL_ID, pk_check_launch_query},
    {"global_size", 1, PK_GLOBAL_SIZE, pk_check_launch_query},
    {"local_id", 1, PK_LOCAL_ID, pk_check_launch_query},
    {"group_id", 1, PK_GROUP_ID, pk_check_launch_query},
    {"group_size", 1, PK_GROUP_SIZE, pk_check_launch_query},
    {"group_count", 1, PK_GROUP_COUNT, pk_check_launch_query},
    {"in_range", 0, 0, pk_check_in_range},
    {"size", 2, 0, pk_check_size},
    {"barrier", 0, 0, pk_check_barrier},
    {"subgroup_size", 0, 0, pk_check_subgroup_size},
    {"subgroup_shuffle_xor", 2, 0, pk_check_shuffle},
    {"atomic_add", 2, 0, pk_check_atomic_add},
    {"load_wide", PK_ANY_COUNT, 0, pk_check_wide},
    {"store_wide", PK_ANY_COUNT, 1, pk_check_wide},
    {"bit_cast", 1, 0, check_bit_cast},
    {"abs", 1, 0, check_abs},
    {"min", 2, 0, check_extreme},
    {"max", 2, 1, check_extreme},
    {"real", 1, REAL, check_part},
    {"imag", 1, IMAG, check_part},
    {"conj", 1, CONJ, check_part},
    {"complex", 2, 0, check_complex},
    {"isnan", 1, IS_NAN, check_class},
    {"isinf", 1, IS_INF, check_class},
    {"isfinite", 1, IS_FINITE, check_class},
    /* clang-format off */
    CHEAP_MATHS("fabs", 1), CHEAP_MATHS("fmin", 2), CHEAP_MATHS("fmax", 2), CHEAP_MATHS("fdim", 2),
    CHEAP_MATHS("fma", 3), CHEAP_MATHS("copysign", 2), CHEAP_MATHS("floor", 1), CHEAP_MATHS("ceil", 1),
    CHEAP_MATHS("trunc", 1), CHEAP_MATHS("round", 1), CHEAP_MATHS("rint", 1), CHEAP_MATHS("sqrt", 1),
    MATHS("rsqrt", 1), MATHS("cbrt", 1), MATHS("hypot", 2), MATHS("pow", 2), MATHS("fmod", 2),
    MATHS("remainder", 2), MATHS("nextafter", 2), MATHS("exp", 1), MATHS("exp2", 1), MATHS("expm1", 1),
    MATHS("log", 1), MATHS("log2", 1), MATHS("log10", 1), MATHS("log1p", 1), MATHS("sin", 1), MATHS("cos", 1),
    MATHS("tan", 1), MATHS("asin", 1), MATHS("acos", 1), MATHS("atan", 1), MATHS("atan2", 2), MATHS("sinh", 1),
    MATHS("cosh", 1), MATHS("tanh", 1), MATHS("asinh", 1), MATHS("acosh", 1), MATHS("atanh", 1), MATHS("erf", 1),
    MATHS("erfc", 1), MATHS("tgamma", 1), MATHS("lgamma", 1),
    /* clang-format on */
};

const pk_builtin *pk_builtin_find(const char *name) {
    for (size_t i = 0; i < PK_LENGTH(builtins); i++)
        if (strcmp(builtins[i].name, name) == 0)
            return &builtins[i];
    return NULL;
}

bool pk_builtin_takes_type(const pk_builtin *builtin) {
    return builtin && builtin->check == check_bit_cast;
}

bool pk_builtin_moves_chunks(const pk_builtin *builtin) {
    return builtin && builtin->check == pk_check_wide;
}

ir_value pk_check_builtin(pk_checker *c, const pk_node *node) {
    const int count = pk_node_count(node->list), wanted = node->builtin->argument_count;
    if (wanted != PK_ANY_COUNT && count != wanted)
        pk_type_error(c, "%s takes %d argument%s, but is given %d", node->text, wanted, wanted == 1 ? "" : "s", count);
    return node->builtin->check(c, node);
}
