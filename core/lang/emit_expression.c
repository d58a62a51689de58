/* Printing names, types and expressions. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/lang/emitter.h"

enum { MAX_NAME = 32 };

/* The number makes a name unique and keeps it clear of the vendors'; the rest is only for the reader. */
void pk_emit_name(pk_emitter *e, char kind, int id, const char *name) {
    const size_t length = strcspn(name, " ");
    pk_emit(e, "%c%d_%.*s", kind, id, length < MAX_NAME ? (int)length : MAX_NAME, name);
}

void pk_emit_type(pk_emitter *e, ir_type type) {
    if (type.record)
        pk_emit_name(e, 's', type.record->id, type.record->name);
    else if (ir_is_void(type))
        pk_emit(e, "void");
    else
        pk_emit(e, "pk_%s", pk_ir_type_name(type));
}

static void emit_cast(pk_emitter *e, ir_type type) {
    pk_emit(e, "(");
    pk_emit_type(e, type);
    pk_emit(e, ")");
}

void pk_emit_variable(pk_emitter *e, const ir_variable *variable) {
    pk_emit_name(e, 'v', variable->id, variable->name);
    pk_emit(e, "%s", variable->is_spread ? "[item]" : "");
}

static void emit_real(pk_emitter *e, ir_value value) {
    const bool is_f32 = value->type.dtype == PK_F32;
    if (!isfinite(value->real)) {
        emit_cast(e, value->type);
        pk_emit(e, "pk_f32_from_bits(0x%s00000u)", isnan(value->real) ? "7fc" : value->real > 0 ? "7f8" : "ff8");
        return;
    }
    char digits[40];
    pk_format_real(digits, sizeof digits, is_f32 ? 9 : 17, value->real);
    if (!is_f32)
        emit_cast(e, value->type); /* naming the type brings in what enables it */
    pk_emit(e, signbit(value->real) ? "(%s%s%s)" : "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
            is_f32 ? "f" : "");
}

static void emit_constant(pk_emitter *e, ir_value value) {
    const pk_dtype type = value->type.dtype;
    if (!pk_is_integer(type)) {
        emit_real(e, value);
        return;
    }
    if (type != PK_I32 || value->integer < 0)
        emit_cast(e, value->type);
    if (value->integer >= -INT32_MAX && value->integer <= INT32_MAX && type != PK_U64)
        pk_emit(e, "%" PRId64, value->integer);
    else
        pk_emit(e, "0x%" PRIx64 "ul", (uint64_t)value->integer);
}

static void emit_word(pk_emitter *e, ir_value value) {
    if (pk_is_float(value->type.dtype)) {
        pk_emit(e, "pk_%s_from_bits(", pk_ir_type_name(value->type));
        pk_emit(e, "(pk_u%d)PK_WORD(%d))", value->type.dtype == PK_F32 ? 32 : 64, (int)value->integer);
    } else {
        emit_cast(e, value->type);
        pk_emit(e, "PK_WORD(%d)", (int)value->integer);
    }
}

static void emit_operands(pk_emitter *e, ir_value value, const char *separator) {
    for (int i = 0; i < value->count; i++) {
        pk_emit(e, "%s", i ? separator : "");
        pk_emit_value(e, value->operands[i]);
    }
}

static void emit_global_element(pk_emitter *e, ir_value element) {
    const ir_array *array = element->array;
    if (array->spec->is_counter)
        pk_emit(e, "(c->a%d + (", array->argument);
    else
        pk_emit(e, element->integer ? "(c->a%d + " : "c->a%d[", array->argument);
    pk_emit_name(e, 'a', array->argument, array->name);
    pk_emit(e, "(c%s", element->count ? ", " : "");
    emit_operands(e, element, ", ");
    pk_emit(e, ")");
    if (element->integer) {
        pk_emit(e, array->spec->is_counter ? " + %d * " : ")[%d * ", (int)element->integer);
        pk_emit_stride(e, array, array->spec->part_count - 1);
    }
    pk_emit(e, array->spec->is_counter ? "))" : "]");
}

static void emit_subscript(pk_emitter *e, const ir_value *indices, int rank, const int64_t *extents, int64_t stride) {
    for (int axis = 0; axis < rank; axis++) {
        stride /= extents[axis];
        pk_emit(e, axis ? " + " : "[");
        pk_emit_value(e, indices[axis]);
        if (stride > 1)
            pk_emit(e, " * %" PRId64, stride);
    }
    pk_emit(e, "]");
}

void pk_emit_place(pk_emitter *e, ir_value place, int access) {
    const ir_array *array = place->array;
    if (place->kind == IR_MEMBER) {
        pk_emit_place(e, place->operands[0], access);
        pk_emit(e, ".%s", place->text);
    } else if (place->kind == IR_LANE) {
        const ir_record *record = place->operands[0]->type.record;
        pk_emit_place(e, place->operands[0], access);
        pk_emit(e, ".lanes");
        emit_subscript(e, place->operands + 1, record->rank, record->extents, record->lane_count);
    } else if (place->kind != IR_ELEMENT) {
        pk_emit_value(e, place);
    } else if (array->space == IR_GLOBAL) {
        *array->access |= access;
        emit_global_element(e, place);
    } else {
        pk_emit(e, "%s", array->space == IR_LOCAL ? "c->" : "");
        pk_emit_variable(e, array->storage);
        emit_subscript(e, place->operands, array->rank, array->extents, array->storage->length);
    }
}

bool pk_is_held_as_parts(ir_value place) {
    return ir_is_part(place) && pk_is_complex(place->type.dtype);
}

/* The preludes have such a load for these types. */
static bool is_loaded_once(ir_value place) {
    const pk_dtype type = place->type.dtype;
    return place->kind == IR_ELEMENT && place->array->space == IR_GLOBAL && place->array->spec->is_streamed &&
           !place->array->spec->is_counter && (type == PK_I32 || type == PK_I64 || type == PK_F32 || type == PK_F64);
}

static void emit_read(pk_emitter *e, ir_value place) {
    if (is_loaded_once(place)) {
        pk_emit(e, "pk_load_once_%s(&", pk_ir_type_name(place->type));
        pk_emit_place(e, place, PK_ACCESS_READ);
        pk_emit(e, ")");
        return;
    }
    if (pk_is_held_as_parts(place))
        pk_emit(e, "pk_%s_join(", pk_ir_type_name(place->type));
    pk_emit_place(e, place, PK_ACCESS_READ);
    pk_emit(e, "%s", pk_is_held_as_parts(place) ? ")" : "");
}

/* A complex number may be a vector, whose parts have no address of their own. */
static void emit_atomic(pk_emitter *e, ir_value atomic) {
    ir_value place = atomic->operands[0];
    const bool is_local = ir_root(place)->array->space == IR_LOCAL;
    const char *type = pk_ir_type_name(atomic->type);
    pk_emit(e, "%s(%s, pk_%s, ", atomic->text, is_local ? "local" : "global", type);
    if (place->kind == IR_MEMBER && pk_is_complex(place->operands[0]->type.dtype)) {
        pk_emit(e, "%d + (%s pk_%s *)", strcmp(place->text, "im") == 0, is_local ? "PK_LOCAL" : "PK_GLOBAL", type);
        place = place->operands[0];
    }
    pk_emit(e, "&");
    pk_emit_place(e, place, PK_ACCESS_READ | PK_ACCESS_WRITE | PK_ACCESS_ATOMIC);
    for (int i = 1; i < atomic->count; i++) {
        pk_emit(e, ", ");
        pk_emit_value(e, atomic->operands[i]);
    }
    pk_emit(e, ")");
}

/* A value whose place is absent, or in checked mode out of bounds, is zero. */
static void emit_guarded(pk_emitter *e, ir_value value, ir_value place, void (*emit)(pk_emitter *, ir_value)) {
    if (!pk_needs_guard(e, place)) {
        emit(e, value);
        return;
    }
    pk_emit(e, "(");
    pk_emit_guard(e, place);
    pk_emit(e, " ? ");
    emit(e, value);
    pk_emit(e, " : ");
    pk_emit_zero(e, value->type);
    pk_emit(e, ")");
}

static void emit_call(pk_emitter *e, ir_value call) {
    pk_emit_name(e, 'h', call->function->id, call->function->name);
    pk_emit(e, "(c");
    int i = 0;
    for (const ir_variable *p = call->function->parameters; p; p = p->next) {
        ir_value operand = call->operands[i++];
        pk_emit(e, p->is_pointer && !p->length && !p->is_spread ? ", &" : ", ");
        if (p->is_spread)
            pk_emit_name(e, 'v', operand->variable->id, operand->variable->name);
        else
            pk_emit_value(e, operand);
    }
    pk_emit(e, ")");
}

static void emit_operation(pk_emitter *e, ir_value value) {
    if (value->wraps)
        emit_cast(e, value->type);
    pk_emit(e, "(");
    for (int i = 0; i < value->count; i++) {
        if (i > 0)
            pk_emit(e, " %s ", value->kind == IR_BINARY ? value->text : i == 1 ? "?" : ":");
        if (value->wraps)
            emit_cast(e, ir_plain(value->type.dtype == PK_I32 ? PK_U32 : PK_U64));
        pk_emit_value(e, value->operands[i]);
    }
    pk_emit(e, ")");
}

void pk_emit_value(pk_emitter *e, ir_value value) {
    const ir_value *operands = value->operands;
    switch (value->kind) {
    case IR_CONSTANT: emit_constant(e, value); break;
    case IR_WORD: emit_word(e, value); break;
    case IR_ELEMENT:
    case IR_MEMBER:
    case IR_LANE: emit_guarded(e, value, value, emit_read); break;
    case IR_ATOMIC: emit_guarded(e, value, operands[0], emit_atomic); break;
    case IR_CALL: emit_call(e, value); break;
    case IR_VARIABLE: {
        const bool is_inout = value->variable->is_pointer && !value->variable->length && !value->variable->is_spread;
        pk_emit(e, "%s", is_inout ? "(*" : "");
        pk_emit_variable(e, value->variable);
        pk_emit(e, "%s", is_inout ? ")" : "");
        break;
    }
    case IR_CAST:
        emit_cast(e, value->type);
        pk_emit_value(e, operands[0]);
        break;
    case IR_UNARY:
        pk_emit(e, "(%s", value->text);
        pk_emit_value(e, operands[0]);
        pk_emit(e, ")");
        break;
    case IR_BINARY:
    case IR_SELECT: emit_operation(e, value); break;
    case IR_INTRINSIC:
        pk_emit(e, "%s(", value->text);
        if (value->notes_fault)
            pk_emit(e, "c, %d, ", value->label ? pk_add_site(e->program, value) : 0);
        emit_operands(e, value, ", ");
        pk_emit(e, ")");
        break;
    }
}
