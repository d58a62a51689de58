/* The one way in which every kernel addresses a view. */
#include "core/lang/emitter.h"

static int word(pk_emitter *e, pk_slot_kind kind, const ir_array *array, int part) {
    return pk_ir_word(e->program, (pk_slot){.kind = kind, .part = part, .argument = array->argument});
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
    const int bits = e->program->request->has_wide_index ? 64 : 32;
    if (array->spec->parts[part] & PK_PART_SHORT) /* the reciprocal of 1 does not fit */
        pk_emit(e, "    if (PK_WORD(%d) != 1)\n    ", size);
    pk_emit(e, "    i%d = (pk_index)(pk_mul_hi_u%d((pk_u%d)at, (pk_u%d)PK_WORD(%d))", axis, bits, bits, bits,
            word(e, bits == 64 ? PK_SLOT_WIDE_RECIPROCAL : PK_SLOT_RECIPROCAL, array, part));
    pk_emit(e, " >> (pk_u32)PK_WORD(%d));\n", word(e, PK_SLOT_SHIFT, array, part));
    pk_emit(e, "    at -= i%d * (pk_index)PK_WORD(%d);\n", axis, size);
}

static void emit_parameters(pk_emitter *e, const ir_array *array) {
    pk_emit(e, "(const pk_context *c");
    for (int axis = 0; axis < array->rank; axis++)
        pk_emit(e, ", pk_index i%d", axis);
    pk_emit(e, ") {\n");
}

/* Leaves the part's own index in `at`. Parts come from the last to the first. */
static void emit_entry(pk_emitter *e, const ir_array *array, int *axis, int part) {
    if (array->spec->parts[part] & PK_PART_JOINED)
        emit_split(e, array, *axis, part);
    else
        pk_emit(e, "    at = i%d;\n", (*axis)--);
}

/* The macro is for is_present(), whose call has no context among its operands. */
static void emit_presence_function(pk_emitter *e, const ir_array *array) {
    pk_emit(e, "\nPK_FUNCTION pk_bool present%d", array->argument);
    emit_parameters(e, array);
    pk_emit(e, "    pk_index at;\n    pk_bool is_present = 1;\n");
    for (int part = array->spec->part_count - 1, axis = array->rank - 1; part >= 0; part--) {
        emit_entry(e, array, &axis, part);
        if (!(array->spec->parts[part] & PK_PART_HOLES))
            continue;
        if (e->program->request->is_checked)
            pk_emit(e, "    if ((pk_u64)at >= PK_WORD(%d))\n        return 0;\n", word(e, PK_SLOT_SIZE, array, part));
        pk_emit(e, "    is_present &= c->a%d_list%d[at] >= 0;\n", array->argument, part);
    }
    pk_emit(e, "    return is_present;\n}\n#define " PK_PRESENCE_MACRO "(i0", array->argument);
    for (int axis = 1; axis < array->rank; axis++)
        pk_emit(e, ", i%d", axis);
    pk_emit(e, ") present%d(c", array->argument);
    for (int axis = 0; axis < array->rank; axis++)
        pk_emit(e, ", i%d", axis);
    pk_emit(e, ")\n");
}

void pk_emit_address_function(pk_emitter *e, const ir_array *array) {
    pk_emit(e, "\nPK_FUNCTION pk_index ");
    pk_emit_name(e, 'a', array->argument, array->name);
    emit_parameters(e, array);
    pk_emit(e, "    pk_index at, offset = 0;\n");
    for (int part = array->spec->part_count - 1, axis = array->rank - 1; part >= 0; part--) {
        const int kind = array->spec->parts[part] & PK_PART_KIND;
        emit_entry(e, array, &axis, part);
        if (array->spec->parts[part] & PK_PART_OPTIONAL)
            pk_emit(e, "    if (PK_WORD(%d))\n    ", word(e, PK_SLOT_HAS_LIST, array, part));
        if (kind == PK_PART_LIST32 || kind == PK_PART_LIST64)
            pk_emit(e, "    at = (pk_index)c->a%d_list%d[at];\n", array->argument, part);
        pk_emit(e, "    offset += at * ");
        pk_emit_stride(e, array, part);
        pk_emit(e, ";\n");
    }
    pk_emit(e, "    return offset;\n}\n");
    if (pk_ir_has_holes(array))
        emit_presence_function(e, array);
}
