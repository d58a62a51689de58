/* Built-in functions that the items of a group or a sub-group call together. Most are in library_groups.pk. */
#include <string.h>

#include "core/lang/builtin.h"

static ir_expression *group_operation(pk_checker *c, const pk_node *call, const char *intrinsic, ir_type type,
                                      int count, const ir_value *operands) {
    ir_expression *made = pk_ir_make(c, IR_INTRINSIC, type, count, operands);
    made->text = intrinsic;
    made->is_group_operation = true;
    made->label = call->text;
    made->place = call->place;
    c->frame->function->has_effects = true;
    return made;
}

ir_value pk_check_barrier(pk_checker *c, const pk_node *call) {
    pk_require_kernel(c, call);
    pk_ir_add(c, IR_EVALUATE, group_operation(c, call, "pk_barrier", ir_plain(PK_NO_TYPE), 0, NULL));
    return pk_ir_nothing(c);
}

/* Alone in its sub-group, an item keeps its value. The call is still checked as an operation of many. */
static ir_expression *subgroup_operation(pk_checker *c, const pk_node *call, const char *intrinsic, ir_type type,
                                         int count, const ir_value *operands) {
    const char *alone = count == 1 ? "(pk_u64)" : "pk_shuffle_alone";
    ir_expression *made =
        group_operation(c, call, c->traits->subgroup_size > 1 ? intrinsic : alone, type, count, operands);
    made->team = IR_SUBGROUP;
    made->pools_first = true;
    made->varies = IR_VARIES_BY_SUBGROUP;
    c->program->uses_subgroups = true;
    return made;
}

static ir_value shuffle_word(pk_checker *c, const pk_node *call, ir_value word, ir_value where) {
    const ir_type u32 = ir_plain(PK_U32);
    const bool names_lane = call->builtin->variant;
    ir_expression *made = subgroup_operation(c, call, names_lane ? "pk_shuffle" : "pk_shuffle_xor", u32, 2,
                                             (ir_value[]){pk_ir_make(c, IR_CAST, u32, 1, &word), where});
    made->varies |= names_lane ? 0 : IR_VARIES;
    return pk_ir_snapshot(c, made);
}

/* Gives `target` another item's `source`, 32 bits at a time. */
static void shuffle(pk_checker *c, const pk_node *call, ir_value target, ir_value source, ir_value where) {
    const ir_type type = target->type, u64 = ir_plain(PK_U64);
    if (type.record) {
        for (int64_t i = 0; i < pk_part_count(type.record); i++)
            shuffle(c, call, pk_part(c, target, i), pk_part(c, source, i), where);
    } else if (pk_is_complex(type.dtype)) {
        for (int part = 0; part < 2; part++)
            shuffle(c, call, pk_complex_part(c, target, part), pk_complex_part(c, source, part), where);
    } else if (pk_ir_type_bytes(type) == 8) {
        ir_value bits = pk_bit_cast(c, source, u64), half = pk_ir_integer(c, u64, 32);
        ir_value low = pk_convert(c, shuffle_word(c, call, bits, where), u64);
        ir_value high = pk_convert(c, shuffle_word(c, call, pk_binary(c, ">>", bits, half), where), u64);
        pk_ir_assign(c, target, pk_bit_cast(c, pk_binary(c, "|", pk_binary(c, "<<", high, half), low), type));
    } else {
        pk_ir_assign(c, target,
                     pk_bit_cast(c, shuffle_word(c, call, pk_bit_cast(c, source, ir_plain(PK_U32)), where), type));
    }
}

static ir_value check_value(pk_checker *c, const pk_node *call) {
    pk_require_kernel(c, call);
    return pk_check_settled(c, call->list);
}

static ir_value check_item(pk_checker *c, const pk_node *node) {
    return pk_convert(c, pk_check_integer(c, node), ir_plain(PK_I32));
}

ir_value pk_check_shuffle(pk_checker *c, const pk_node *call) {
    ir_value value = check_value(c, call), source = pk_ir_declare(c, "own", value->type, value);
    ir_value where = check_item(c, call->list->next), result = pk_ir_declare(c, "shuffled", value->type, NULL);
    where = pk_binary(c, "&", where, pk_ir_integer(c, where->type, c->traits->subgroup_size - 1));
    shuffle(c, call, result, source, pk_ir_snapshot(c, where));
    return result;
}

ir_value pk_check_ballot(pk_checker *c, const pk_node *call) {
    ir_value vote = pk_truth(c, check_value(c, call));
    return pk_ir_snapshot(c, subgroup_operation(c, call, "pk_ballot", ir_plain(PK_U64), 1, &vote));
}

static const pk_node *implied_operation(pk_checker *c, pk_collective kind) {
    static const char *const names[] = {[PK_MOVES] = "",        [PK_ADDS] = "+", [PK_MINIMISES] = "min",
                                        [PK_MAXIMISES] = "max", [PK_ORS] = "|",  [PK_ANDS] = "&"};
    pk_node *node = PK_NEW(c->arena, pk_node);
    *node = (pk_node){.kind = NODE_OPERATOR, .text = names[kind], .builtin = pk_builtin_find(names[kind])};
    return node;
}

static void check_operation(pk_checker *c, const pk_node *operation) {
    bool takes_two_values =
        !operation->builtin || (operation->builtin->apply && operation->builtin->argument_count == 2);
    if (operation->declaration) {
        const pk_declaration *a = operation->declaration->members, *b = a ? a->next : NULL;
        takes_two_values = b && !b->next && !a->rank && !b->rank && !a->is_inout && !b->is_inout;
    }
    if (!takes_two_values)
        pk_error_at(c->arena, operation->place, "'%s' must take two values and give their combination",
                    operation->text);
}

/* Small integers and half types are combined as arithmetic would see them. */
static ir_value promoted(pk_checker *c, ir_value value) {
    return ir_is_vector(value->type) ? pk_unary(c, "+", value) : value->type.record ? value : pk_promote(c, value);
}

static ir_value agreed(pk_checker *c, const pk_node *call, ir_value value) {
    ir_expression *made = pk_ir_make(c, IR_INTRINSIC, value->type, 1, &value);
    made->text = "";
    made->label = call->text;
    made->must_agree = true;
    return made;
}

ir_value pk_check_collective(pk_checker *c, const pk_node *call) {
    const pk_collective kind = (pk_collective)call->builtin->variant;
    const pk_node *second = call->list->next;
    pk_frame callee = pk_new_frame(c, pk_module_library_helper(c->module, call->builtin->text));
    callee.operation = kind == PK_COMBINES ? second : implied_operation(c, kind);
    check_operation(c, callee.operation);

    ir_value values[2] = {check_value(c, call)};
    if (kind != PK_MOVES)
        values[0] = kind == PK_ORS || kind == PK_ANDS ? pk_truth(c, values[0]) : promoted(c, values[0]);
    values[0] = pk_ir_snapshot(c, values[0]);
    if (kind == PK_MOVES) {
        ir_value item = check_item(c, second);
        values[1] = strcmp(call->text, "group_broadcast") == 0 ? agreed(c, call, item) : item;
    }
    if (kind == PK_COMBINES && second && second->next)
        values[1] = pk_check_as(c, second->next, values[0]->type);
    c->place = call->place;
    return pk_call_helper(c, &callee, call->text, values[1] ? 2 : 1, values);
}

ir_value pk_check_combine(pk_checker *c, const pk_node *call) {
    const pk_node *operation = c->frame->operation;
    ir_value a = pk_check_expression(c, call->list), b = pk_check_expression(c, call->list->next);
    if (!operation->declaration)
        return operation->builtin ? pk_apply_builtin(c, operation->builtin, (ir_value[]){a, b})
                                  : pk_binary(c, operation->text, a, b);
    pk_frame callee = pk_new_frame(c, operation->declaration);
    return pk_call_helper(c, &callee, NULL, 2, (ir_value[]){a, b});
}
