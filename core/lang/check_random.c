/* Built-in functions for random numbers. Each checks its arguments, and picks a helper of library_random.pk. */
#include "core/lang/builtin.h"

ir_value pk_check_philox(pk_checker *c, const pk_node *call) {
    const ir_type word = ir_plain(PK_U32);
    ir_value counter = pk_ir_snapshot(c, pk_check_as(c, call->list, pk_vector_of(c, word, 4)));
    ir_value key = pk_check_as(c, call->list->next, pk_vector_of(c, word, 2));
    c->place = call->place;
    return pk_call_library(c, "philox_rounds", 2, (ir_value[]){counter, key});
}

static ir_type check_result_type(pk_checker *c, const pk_node *call) {
    const bool wants_integer = call->builtin->variant == PK_DRAWS_BITS;
    const char *example = wants_integer ? "u32" : "f32";
    if (pk_node_count(call->a) != 1)
        pk_type_error(c, "%s needs one type, as in %s<%s>(seed, stream, position)", call->text, call->text, example);
    const ir_type type = pk_check_type(c, call->a);
    if (!(wants_integer ? pk_is_integer(type.dtype) : pk_is_float(type.dtype)))
        pk_type_error(c, "%s gives %s type such as %s, but is asked for %s", call->text,
                      wants_integer ? "an integer" : "a real", example, pk_ir_type_name(type));
    return type;
}

static ir_value draw(pk_checker *c, int kind, pk_dtype type, ir_value *values) {
    const bool is_long = pk_element_bytes(type) == 8;
    switch (kind) {
    case PK_DRAWS_INTEGER: return pk_call_library(c, "random_below", 4, values);
    case PK_DRAWS_BITS: return pk_call_library(c, is_long ? "random_long" : "random_word", 3, values);
    case PK_DRAWS_NORMAL: return pk_call_library(c, is_long ? "normal_double" : "normal_single", 3, values);
    default:
        values[3] = pk_ir_integer(c, ir_plain(PK_I32), type == PK_BF16 ? 8 : type == PK_F16 ? 11 : 24);
        return pk_call_library(c, is_long ? "uniform_double" : "uniform_single", is_long ? 3 : 4, values);
    }
}

ir_value pk_check_random(pk_checker *c, const pk_node *call) {
    const int kind = call->builtin->variant;
    const ir_type u64 = ir_plain(PK_U64), type = kind == PK_DRAWS_INTEGER ? u64 : check_result_type(c, call);
    ir_value values[4] = {0}, *next = values;
    for (const pk_node *argument = call->list; argument; argument = argument->next) {
        ir_value value = pk_check_expression(c, argument);
        if (!pk_is_integer(value->type.dtype))
            pk_error_at(c->arena, argument->place, "%s takes integers, but is given %s", call->text,
                        pk_ir_type_name(value->type));
        *next++ = pk_ir_snapshot(c, pk_convert(c, value, u64));
    }
    c->place = call->place;
    ir_value drawn = draw(c, kind, type.dtype, values);
    if (type.dtype == PK_BOOL)
        drawn = pk_binary(c, "&", drawn, pk_ir_integer(c, drawn->type, 1));
    return pk_convert(c, drawn, type);
}
