/* Operations on vectors. Each becomes one operation on numbers for each lane, so vectors follow the number rules. */
#include "core/lang/builtin.h"

static ir_value assemble(pk_checker *c, ir_type type, const ir_value *lanes) {
    ir_value vector = pk_ir_declare(c, "lanes", type, NULL);
    for (int64_t i = 0; i < type.record->lane_count; i++)
        pk_store(c, pk_part(c, vector, i), lanes[i]);
    return vector;
}

static ir_value lane_of(pk_checker *c, ir_value value, int64_t lane) {
    return ir_is_vector(value->type) ? pk_part(c, value, lane) : value;
}

static ir_value cheap_to_repeat(pk_checker *c, ir_value value) {
    return value->kind == IR_VARIABLE ? value : pk_ir_snapshot(c, value);
}

static void require_same_lanes(pk_checker *c, ir_type a, ir_type b) {
    if (ir_is_vector(a) && ir_is_vector(b) && a.record->lane_count != b.record->lane_count)
        pk_type_error(c, "%s and %s have different numbers of lanes", pk_ir_type_name(a), pk_ir_type_name(b));
}

ir_value pk_lanewise(pk_checker *c, pk_lane_function function, const void *state, int count, const ir_value *values) {
    ir_value operands[PK_MOST_LANE_OPERANDS], results[PK_MAX_CHUNK] = {0};
    ir_type vector = {0};
    for (int k = 0; k < count; k++) {
        require_same_lanes(c, vector, values[k]->type);
        vector = ir_is_vector(values[k]->type) ? values[k]->type : vector;
        operands[k] = values[k];
    }
    if (!vector.record)
        return function(c, state, operands);

    for (int k = 0; k < count; k++)
        operands[k] = ir_is_void(values[k]->type) ? values[k] : cheap_to_repeat(c, values[k]);
    ir_type result = {0};
    for (int64_t i = 0; i < vector.record->lane_count; i++) {
        ir_value lanes[PK_MOST_LANE_OPERANDS];
        for (int k = 0; k < count; k++)
            lanes[k] = lane_of(c, operands[k], i);
        results[i] = function(c, state, lanes);
        result = pk_settled_type(results[i]);
    }
    return assemble(c, pk_vector_of(c, result, vector.record->lane_count), results);
}

ir_value pk_to_vector(pk_checker *c, ir_value value, ir_type type) {
    require_same_lanes(c, value->type, type);
    value = cheap_to_repeat(c, value);
    ir_value lanes[PK_MAX_CHUNK] = {0};
    for (int64_t i = 0; i < type.record->lane_count; i++)
        lanes[i] = lane_of(c, value, i);
    return assemble(c, type, lanes);
}

ir_value pk_check_across_lanes(pk_checker *c, const pk_node *call) {
    const pk_across across = (pk_across)call->builtin->variant;
    ir_value value = pk_check_expression(c, call->list);
    ir_value other = call->list->next ? pk_check_expression(c, call->list->next) : NULL;
    c->place = call->place;
    if (other)
        value = pk_binary(c, "*", value, other);
    if (!ir_is_vector(value->type))
        pk_type_error(c, "%s works across the lanes of a vector, but is given %s; group_%s works across items",
                      call->text, pk_ir_type_name(value->type), other ? "sum" : call->text);
    value = cheap_to_repeat(c, value);
    ir_value total = NULL;
    for (int64_t i = 0; i < value->type.record->lane_count; i++) {
        ir_value lane =
            across == PK_ACROSS_SUM ? pk_promote(c, pk_part(c, value, i)) : pk_truth(c, pk_part(c, value, i));
        total = total ? pk_binary(c,
                                  across == PK_ACROSS_SUM   ? "+"
                                  : across == PK_ACROSS_ANY ? "|"
                                                            : "&",
                                  total, lane)
                      : lane;
    }
    return total && across != PK_ACROSS_SUM ? pk_truth(c, total) : total;
}
