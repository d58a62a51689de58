/* Atomics. What every vendor has is an intrinsic, and the rest is a loop around compare-and-swap. */
#include <string.h>

#include "core/lang/builtin.h"

typedef struct atomic {
    const pk_builtin *builtin;
    const ir_array *array;
    ir_value target;
    ir_type bits; /* the unsigned type of the target's size */
} atomic;

static ir_value intrinsic(pk_checker *c, const atomic *a, const char *name, ir_type type, ir_value x, ir_value y) {
    ir_expression *made = pk_ir_make(c, IR_ATOMIC, type, y ? 3 : 2, (ir_value[]){a->target, x, y});
    made->text = pk_arena_print(c->arena, "pk_atomic_%s", name);
    made->varies = IR_VARIES;
    c->frame->function->has_effects = true;
    return pk_ir_snapshot(c, made);
}

static ir_value swap_if(pk_checker *c, const atomic *a, ir_value expected, ir_value wanted) {
    return intrinsic(c, a, a->bits.dtype == PK_U64 ? "swap_if_64" : "swap_if", a->bits, expected, wanted);
}

static ir_value add_bits(pk_checker *c, const atomic *a, ir_value bits) {
    return intrinsic(c, a, a->bits.dtype == PK_U64 ? "add_64" : "add", a->bits, bits, NULL);
}

static ir_value to_bits(pk_checker *c, const atomic *a, ir_value value) {
    return pk_bit_cast(c, pk_decode(c, a->array, pk_convert(c, value, a->target->type)), a->bits);
}

static ir_value from_bits(pk_checker *c, const atomic *a, ir_value bits) {
    return pk_decode(c, a->array, pk_bit_cast(c, bits, a->target->type));
}

static ir_value updated(pk_checker *c, const atomic *a, ir_value old, ir_value value) {
    if (a->builtin->variant == PK_ATOMIC_EXCHANGE)
        return value;
    const pk_builtin *function = pk_builtin_find(a->builtin->text);
    return function ? pk_apply_builtin(c, function, (ir_value[]){old, value})
                    : pk_binary(c, a->builtin->text, old, value);
}

/* Adding 0 reads the value. An update that would change nothing ends there, as most of min's and max's do. */
static ir_value by_swapping(pk_checker *c, const atomic *a, ir_value value) {
    ir_value seen = pk_ir_declare(c, "seen", a->bits, add_bits(c, a, pk_ir_integer(c, a->bits, 0)));
    ir_statement **outer = pk_ir_begin(c, &pk_ir_add(c, IR_LOOP, pk_ir_integer(c, ir_plain(PK_BOOL), true))->body);
    ir_value expected = pk_ir_snapshot(c, seen);
    ir_value wanted = pk_ir_snapshot(c, to_bits(c, a, updated(c, a, from_bits(c, a, expected), value)));
    ir_statement **loop = pk_ir_begin(c, &pk_ir_add(c, IR_IF, pk_binary(c, "!=", wanted, expected))->body);
    pk_ir_assign(c, seen, swap_if(c, a, expected, wanted));
    pk_ir_end(c, loop);
    pk_ir_begin(c, &pk_ir_add(c, IR_IF, pk_binary(c, "==", seen, expected))->body);
    pk_ir_add(c, IR_BREAK, NULL);
    pk_ir_end(c, outer);
    return from_bits(c, a, seen);
}

/* A GPU's own addition takes subnormal numbers for zero. Beside a term of 2^-100 or more they would round away, and no
 * sum is subnormal, so only the smaller terms need the loop. */
static ir_value add_global_f32(pk_checker *c, const atomic *a, ir_value term) {
    const ir_type type = a->target->type;
    ir_value value = pk_ir_snapshot(c, term), old = pk_ir_declare(c, "old", type, value);
    ir_value exponent = pk_binary(c, "&", pk_bit_cast(c, value, a->bits), pk_ir_integer(c, a->bits, 0xFF << 23));
    ir_statement *choice =
        pk_ir_add(c, IR_IF, pk_binary(c, ">=", exponent, pk_ir_integer(c, a->bits, (127 - 100) << 23)));
    ir_statement **outer = pk_ir_begin(c, &choice->body);
    pk_ir_assign(c, old, intrinsic(c, a, "add_f32_global", type, value, NULL));
    pk_ir_begin(c, &choice->other);
    pk_ir_assign(c, old, pk_decode(c, a->array, by_swapping(c, a, pk_decode(c, a->array, value))));
    pk_ir_end(c, outer);
    return old;
}

/* `value` and the result are as stored. */
static ir_value add(pk_checker *c, const atomic *a, ir_value value) {
    const ir_type type = a->target->type;
    if (pk_is_complex(type.dtype)) {
        ir_value old[2];
        for (int part = 0; part < 2; part++) {
            atomic half = *a;
            half.target = pk_complex_part(c, a->target, part);
            old[part] = add(c, &half, pk_complex_part(c, value, part));
        }
        return pk_make_complex(c, old[0], old[1]);
    }
    if (type.dtype == PK_F32 && a->array->space == IR_GLOBAL)
        return add_global_f32(c, a, value);
    if (pk_is_float(type.dtype)) {
        const char *space = a->array->space == IR_LOCAL ? "local" : "global";
        return intrinsic(c, a, pk_arena_print(c->arena, "add_%s_%s", pk_ir_type_name(type), space), type, value, NULL);
    }
    return pk_convert(c, add_bits(c, a, pk_convert(c, value, a->bits)), type);
}

static atomic check_target(pk_checker *c, const pk_node *call) {
    ir_value target = pk_check_target(c, call->list), root = ir_root(target);
    c->place = call->list->place;
    if (root->kind != IR_ELEMENT || root->array->space == IR_PRIVATE)
        pk_type_error(c, "%s needs an element of a global or local array", call->text);
    const pk_dtype type = target->type.dtype, part = pk_real_type(type);
    const pk_atomic kind = (pk_atomic)call->builtin->variant;
    const bool adds = kind == PK_ATOMIC_ADD || kind == PK_ATOMIC_SUB, is_bitwise = kind == PK_ATOMIC_BITWISE;
    if (pk_dtype_size(type) < 4 || (pk_is_complex(type) && !adds) || (is_bitwise && !pk_is_integer(type)))
        pk_type_error(c, "%s takes i32, u32, i64%s, not %s", call->text,
                      is_bitwise ? " or u64"
                      : adds     ? ", u64, f32, f64, c64 or c128"
                                 : ", u64, f32 or f64",
                      pk_ir_type_name(target->type));
    if (pk_dtype_size(part) == 8 && !c->traits->has_atomics64)
        pk_fail_at(c->arena, PK_ERROR_UNSUPPORTED, c->place, "%s has no 64-bit atomics", c->traits->name);
    return (atomic){call->builtin, root->array, target, ir_plain(pk_dtype_size(part) == 8 ? PK_U64 : PK_U32)};
}

ir_value pk_check_atomic(pk_checker *c, const pk_node *call) {
    const atomic a = check_target(c, call);
    const ir_type type = a.target->type;
    const pk_atomic kind = (pk_atomic)call->builtin->variant;
    ir_value value = pk_ir_snapshot(c, pk_check_as(c, call->list->next, type));
    if (kind == PK_ATOMIC_COMPARE) {
        ir_value wanted = pk_check_as(c, call->list->next->next, type);
        return from_bits(c, &a, swap_if(c, &a, to_bits(c, &a, value), to_bits(c, &a, wanted)));
    }
    if (kind == PK_ATOMIC_ADD || kind == PK_ATOMIC_SUB) {
        value = pk_decode(c, a.array, kind == PK_ATOMIC_SUB ? pk_unary(c, "-", value) : value);
        return pk_decode(c, a.array, add(c, &a, pk_ir_snapshot(c, value)));
    }
    const char *name = call->text + strlen("atomic_");
    if (a.bits.dtype == PK_U32 && kind == PK_ATOMIC_EXCHANGE)
        return from_bits(c, &a, intrinsic(c, &a, name, a.bits, to_bits(c, &a, value), NULL));
    if (a.bits.dtype == PK_U32 && pk_is_integer(type.dtype))
        return intrinsic(c, &a, name, type, value, NULL);
    return by_swapping(c, &a, value);
}
