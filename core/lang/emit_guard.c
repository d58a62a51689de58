/* The tests before an access, for checked mode and for index sets. */
#include <inttypes.h>

#include "core/lang/emitter.h"

/* The indices of an element or a lane; `extents` is NULL for a global array. */
typedef struct subscript {
    const ir_value *indices;
    const int64_t *extents;
    int rank;
} subscript;

static subscript subscript_of(ir_value place) {
    if (place->kind == IR_ELEMENT)
        return (subscript){place->operands, place->array->extents, place->count};
    if (place->kind == IR_LANE)
        return (subscript){place->operands + 1, place->operands[0]->type.record->extents, place->count - 1};
    return (subscript){0};
}

static bool is_surely_inside(subscript s, int axis) {
    ir_value index = s.indices[axis];
    return s.extents && index->kind == IR_CONSTANT && index->integer >= 0 && index->integer < s.extents[axis];
}

static bool needs_bounds(const pk_emitter *e, ir_value place) {
    const subscript s = subscript_of(place);
    for (int axis = 0; axis < s.rank && e->program->request->is_checked; axis++)
        if (!is_surely_inside(s, axis))
            return !pk_is_library_place(place->place);
    return false;
}

static bool may_be_absent(ir_value place) {
    return place->kind == IR_ELEMENT && pk_ir_has_holes(place->array);
}

bool pk_needs_guard(const pk_emitter *e, ir_value place) {
    return needs_bounds(e, place) || may_be_absent(place) ||
           (ir_is_part(place) && pk_needs_guard(e, place->operands[0]));
}

static void emit_extent(pk_emitter *e, const ir_array *array, int axis) {
    for (int first = pk_ir_first_part(array, axis), part = first; part < pk_ir_first_part(array, axis + 1); part++)
        pk_emit(e, "%s(pk_i64)PK_WORD(%d)", part > first ? " * " : "",
                pk_ir_word(e->program, (pk_slot){.kind = PK_SLOT_SIZE, .part = part, .argument = array->argument}));
}

static void emit_bounds(pk_emitter *e, ir_value place) {
    const char *separator = "";
    const subscript s = subscript_of(place);
    const int site = pk_add_site(e->program, place);
    for (int axis = 0; axis < s.rank; axis++, separator = " && ") {
        pk_emit(e, "%spk_inside(c, %d, %d, ", separator, site, s.rank > 1 ? axis : -1);
        pk_emit_value(e, s.indices[axis]);
        pk_emit(e, ", ");
        if (s.extents)
            pk_emit(e, "%" PRId64, s.extents[axis]);
        else
            emit_extent(e, place->array, axis);
        pk_emit(e, ")");
    }
}

void pk_emit_guard(pk_emitter *e, ir_value place) {
    const bool has_outer = ir_is_part(place) && pk_needs_guard(e, place->operands[0]);
    if (has_outer)
        pk_emit_guard(e, place->operands[0]);
    if (needs_bounds(e, place)) {
        pk_emit(e, "%s", has_outer ? " && " : "");
        emit_bounds(e, place);
    }
    if (!may_be_absent(place))
        return;
    pk_emit(e, "%s" PK_PRESENCE_MACRO, needs_bounds(e, place) ? " && " : "", place->array->argument);
    for (int axis = 0; axis < place->count; axis++) {
        pk_emit(e, axis ? ", " : "(");
        pk_emit_value(e, place->operands[axis]);
    }
    pk_emit(e, ")");
}

void pk_emit_zero(pk_emitter *e, ir_type type) {
    if (type.record)
        pk_emit(e, "pk_zero%d()", type.record->id);
    else
        pk_emit(e, pk_is_complex(type.dtype) ? "pk_make_%s(0, 0)" : "(pk_%s)0", pk_ir_type_name(type));
}

void pk_emit_zero_functions(pk_emitter *e) {
    for (const ir_record *record = e->program->records; record; record = record->next) {
        pk_emit(e, "\nPK_FUNCTION ");
        pk_emit_type(e, (ir_type){.record = record});
        pk_emit(e, " pk_zero%d(void) {\n    ", record->id);
        pk_emit_type(e, (ir_type){.record = record});
        pk_emit(e, " zero = {0};\n    return zero;\n}\n");
    }
}

void pk_emit_bounds_function(pk_emitter *e) {
    pk_emit(
        e,
        "\nPK_FUNCTION pk_bool pk_inside(const pk_context *c, pk_i32 site, pk_i32 axis, pk_i64 at, pk_i64 extent) {\n"
        "    if ((pk_u64)at < (pk_u64)extent)\n"
        "        return 1;\n"
        "    pk_note_fault(c, site, %d, axis, at, extent, 0);\n"
        "    return 0;\n}\n",
        PK_FAULT_SUBSCRIPT);
}
