/* The one way in which every kernel addresses a view. */
#include "core/lang/emitter.h"

static int word(pk_emitter *e, pk_slot_kind kind, const ir_array *array, int part) {
    return ir_word(e->program, (pk_slot){.kind = kind, .part = part, .argument = array->argument});
}

void pk_emit_stride(pk_emitter *e, const ir_array *array, int part) {
    const int kind = array->spec->parts[part] & PK_PART_KIND;
    if (kind == PK_PART_UNIT || kind == PK_PART_ZERO)
        pk_emit(e, "%d", kind == PK_PART_UNIT);
    else
        pk_emit(e, "(pk_index)PK_WORD(%d)", word(e, PK_SLOT_STRIDE, array, part));
}

/* Takes the innermost of the joined parts off the index, leaving that part's own index in `at`. */
static void emit_split(pk_emitter *e, const ir_array *array, int axis, int part) {
    const int size = word(e, PK_SLOT_SIZE, array, part);
    pk_emit(e, "    at = i%d;\n", axis);
    if (e->program->request->has_wide_index) {
        pk_emit(e, "    i%d = (pk_index)((pk_u64)at / (pk_u64)PK_WORD(%d));\n", axis, size);
    } else {
        const int reciprocal = word(e, PK_SLOT_RECIPROCAL, array, part);
        pk_emit(e, "    i%d = (pk_index)(pk_mul_hi_u32((pk_u32)at, (pk_u32)PK_WORD(%d)) >> (pk_u32)PK_WORD(%d));\n",
                axis, reciprocal, word(e, PK_SLOT_SHIFT, array, part));
    }
    pk_emit(e, "    at -= i%d * (pk_index)PK_WORD(%d);\n", axis, size);
}

void pk_emit_address_function(pk_emitter *e, const ir_array *array) {
    pk_emit(e, "\nPK_FUNCTION pk_index ");
    pk_emit_name(e, 'a', array->argument, array->name);
    pk_emit(e, "(const pk_context *c");
    for (int axis = 0; axis < array->rank; axis++)
        pk_emit(e, ", pk_index i%d", axis);
    pk_emit(e, ") {\n    pk_index at, offset = 0;\n");
    for (int part = array->spec->part_count - 1, axis = array->rank - 1; part >= 0; part--) {
        const int kind = array->spec->parts[part] & PK_PART_KIND;
        if (array->spec->parts[part] & PK_PART_JOINED)
            emit_split(e, array, axis, part);
        else
            pk_emit(e, "    at = i%d;\n", axis--);
        if (kind == PK_PART_LIST32 || kind == PK_PART_LIST64)
            pk_emit(e, "    at = (pk_index)c->a%d_list%d[at];\n", array->argument, part);
        pk_emit(e, "    offset += at * ");
        pk_emit_stride(e, array, part);
        pk_emit(e, ";\n");
    }
    pk_emit(e, "    return offset;\n}\n");
}
