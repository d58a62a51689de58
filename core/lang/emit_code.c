/* Printing expressions, statements and functions. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/integer.h"
#include "core/lang/emitter.h"

enum { MAX_NAME = 32, MAX_INDENT = 32 };

static void emit_value(pk_emitter *e, ir_value value);

/* The number makes a name unique and keeps it clear of the vendors'; the rest is only for the reader. */
void pk_emit_name(pk_emitter *e, char kind, int id, const char *name) {
    pk_emit(e, "%c%d_%.*s", kind, id, MAX_NAME, name);
}

void pk_emit_type(pk_emitter *e, ir_type type) {
    if (type.record)
        pk_emit_name(e, 's', type.record->id, type.record->name);
    else if (ir_is_void(type))
        pk_emit(e, "void");
    else
        pk_emit(e, "pk_%s", ir_type_name(type));
}

static void emit_cast(pk_emitter *e, ir_type type) {
    pk_emit(e, "(");
    pk_emit_type(e, type);
    pk_emit(e, ")");
}

static void emit_variable(pk_emitter *e, const ir_variable *variable) {
    pk_emit_name(e, 'v', variable->id, variable->name);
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
        pk_emit(e, "pk_%s_from_bits(", ir_type_name(value->type));
        pk_emit(e, "(pk_u%d)PK_WORD(%d))", value->type.dtype == PK_F32 ? 32 : 64, (int)value->integer);
    } else {
        emit_cast(e, value->type);
        pk_emit(e, "PK_WORD(%d)", (int)value->integer);
    }
}

static void emit_operands(pk_emitter *e, ir_value value, const char *separator) {
    for (int i = 0; i < value->count; i++) {
        pk_emit(e, "%s", i ? separator : "");
        emit_value(e, value->operands[i]);
    }
}

static void emit_global_element(pk_emitter *e, ir_value element) {
    const ir_array *array = element->array;
    if (array->spec->is_counter)
        pk_emit(e, "(c->a%d + (", array->argument);
    else
        pk_emit(e, "c->a%d[", array->argument);
    pk_emit_name(e, 'a', array->argument, array->name);
    pk_emit(e, "(c%s", element->count ? ", " : "");
    emit_operands(e, element, ", ");
    pk_emit(e, ")");
    if (element->integer) {
        pk_emit(e, " + %d * ", (int)element->integer);
        pk_emit_stride(e, array, array->spec->part_count - 1);
    }
    pk_emit(e, array->spec->is_counter ? "))" : "]");
}

static void emit_element(pk_emitter *e, ir_value element) {
    const ir_array *array = element->array;
    if (array->space == IR_GLOBAL) {
        emit_global_element(e, element);
        return;
    }
    pk_emit(e, "%s", array->space == IR_LOCAL ? "c->" : "");
    emit_variable(e, array->storage);
    int64_t stride = array->storage->length;
    for (int axis = 0; axis < array->rank; axis++) {
        stride /= array->extents[axis];
        pk_emit(e, axis ? " + " : "[");
        emit_value(e, element->operands[axis]);
        if (stride > 1)
            pk_emit(e, " * %" PRId64, stride);
    }
    pk_emit(e, "]");
}

static void emit_call(pk_emitter *e, ir_value call) {
    pk_emit_name(e, 'h', call->function->id, call->function->name);
    pk_emit(e, "(c");
    int i = 0;
    for (const ir_variable *p = call->function->parameters; p; p = p->next) {
        pk_emit(e, p->is_pointer && !p->length ? ", &" : ", ");
        emit_value(e, call->operands[i++]);
    }
    pk_emit(e, ")");
}

/* Whatever this prints can stand as the operand of a unary or binary operator. */
static void emit_value(pk_emitter *e, ir_value value) {
    const ir_value *operands = value->operands;
    switch (value->kind) {
    case IR_CONSTANT: emit_constant(e, value); break;
    case IR_WORD: emit_word(e, value); break;
    case IR_ELEMENT: emit_element(e, value); break;
    case IR_CALL: emit_call(e, value); break;
    case IR_VARIABLE: {
        const bool is_inout = value->variable->is_pointer && !value->variable->length;
        pk_emit(e, "%s", is_inout ? "(*" : "");
        emit_variable(e, value->variable);
        pk_emit(e, "%s", is_inout ? ")" : "");
        break;
    }
    case IR_CAST:
        emit_cast(e, value->type);
        emit_value(e, operands[0]);
        break;
    case IR_MEMBER:
        emit_value(e, operands[0]);
        pk_emit(e, ".%s", value->text);
        break;
    case IR_UNARY:
        pk_emit(e, "(%s", value->text);
        emit_value(e, operands[0]);
        pk_emit(e, ")");
        break;
    case IR_BINARY:
    case IR_SELECT:
        pk_emit(e, "(");
        for (int i = 0; i < value->count; i++) {
            if (i > 0)
                pk_emit(e, " %s ", value->kind == IR_BINARY ? value->text : i == 1 ? "?" : ":");
            emit_value(e, operands[i]);
        }
        pk_emit(e, ")");
        break;
    case IR_INTRINSIC:
    case IR_ATOMIC:
        pk_emit(e, "%s(", value->text);
        if (value->kind == IR_ATOMIC)
            pk_emit(e, "%s, &", operands[0]->array->space == IR_LOCAL ? "local" : "global");
        emit_operands(e, value, ", ");
        pk_emit(e, ")");
        break;
    }
}

static void start_line(pk_emitter *e) {
    pk_emit(e, "%*s", 4 * (int)pk_min(e->indent, MAX_INDENT), "");
}

static void emit_nested(pk_emitter *e, const ir_statement *list) {
    e->indent++;
    pk_emit_statements(e, list);
    e->indent--;
}

static void emit_block(pk_emitter *e, const ir_statement *list) {
    pk_emit(e, " {\n");
    emit_nested(e, list);
    start_line(e);
    pk_emit(e, "}");
}

static void emit_declaration(pk_emitter *e, const ir_statement *s) {
    const ir_variable *variable = s->variable;
    pk_emit_type(e, variable->type);
    pk_emit(e, " ");
    emit_variable(e, variable);
    if (variable->length)
        pk_emit(e, "[%" PRId64 "]", variable->length);
    pk_emit(e, " = ");
    if (s->value)
        emit_value(e, s->value);
    else
        pk_emit(e, variable->length || variable->type.record || pk_is_complex(variable->type.dtype) ? "{0}" : "0");
}

static void emit_assignment(pk_emitter *e, const ir_statement *s) {
    emit_value(e, s->target);
    pk_emit(e, " = ");
    emit_value(e, s->value);
}

static void emit_move(pk_emitter *e, const ir_statement *s) {
    const int bytes = s->count * (int)ir_type_bytes(s->value->type);
    pk_emit(e, "{ union { pk_bytes%d whole; ", bytes);
    pk_emit_type(e, s->value->type);
    pk_emit(e, " each[%d]; } piece; ", s->count);
    if (s->kind == IR_LOAD) {
        pk_emit(e, "piece.whole = *(PK_GLOBAL const pk_bytes%d *)&", bytes);
        emit_value(e, s->value);
        pk_emit(e, "; ");
    }
    for (int i = 0; i < s->count; i++) {
        if (s->kind == IR_STORE)
            pk_emit(e, "piece.each[%d] = ", i);
        emit_variable(e, s->variable);
        pk_emit(e, s->kind == IR_LOAD ? "[%d] = piece.each[%d]; " : "[%d]; ", s->at + i, i);
    }
    if (s->kind == IR_STORE) {
        pk_emit(e, "*(PK_GLOBAL pk_bytes%d *)&", bytes);
        emit_value(e, s->value);
        pk_emit(e, " = piece.whole; ");
    }
    pk_emit(e, "}");
}

static bool fits_for_header(const ir_statement *loop) {
    return !loop->before && (!loop->other || (loop->other->kind == IR_ASSIGN && !loop->other->next));
}

static void emit_loop(pk_emitter *e, const ir_statement *loop) {
    if (loop->count) {
        pk_emit(e, loop->count == IR_UNROLL_FULLY ? "#pragma unroll\n" : "#pragma unroll %d\n", loop->count);
        start_line(e);
    }
    if (fits_for_header(loop)) {
        pk_emit(e, "for (; ");
        emit_value(e, loop->value);
        pk_emit(e, "; ");
        if (loop->other)
            emit_assignment(e, loop->other);
        pk_emit(e, ")");
        emit_block(e, loop->body);
        return;
    }
    /* The step goes first, for every turn but the first, so that `continue` still reaches it. */
    pk_emit(e, "for (int again = 0;; again = 1) {\n");
    e->indent++;
    start_line(e);
    pk_emit(e, "if (again)");
    emit_block(e, loop->other);
    pk_emit(e, "\n");
    pk_emit_statements(e, loop->before);
    start_line(e);
    pk_emit(e, "if (!");
    emit_value(e, loop->value);
    pk_emit(e, ") break;\n");
    pk_emit_statements(e, loop->body);
    e->indent--;
    start_line(e);
    pk_emit(e, "}");
}

static void emit_if(pk_emitter *e, const ir_statement *s) {
    pk_emit(e, "if (");
    emit_value(e, s->value);
    pk_emit(e, ")");
    emit_block(e, s->body);
    if (s->other) {
        pk_emit(e, " else");
        emit_block(e, s->other);
    }
}

void pk_emit_statements(pk_emitter *e, const ir_statement *list) {
    for (const ir_statement *s = list; s; s = s->next) {
        start_line(e);
        switch (s->kind) {
        case IR_DECLARE: emit_declaration(e, s); break;
        case IR_ASSIGN: emit_assignment(e, s); break;
        case IR_EVALUATE: emit_value(e, s->value); break;
        case IR_LOAD:
        case IR_STORE: emit_move(e, s); break;
        case IR_IF: emit_if(e, s); break;
        case IR_LOOP: emit_loop(e, s); break;
        case IR_BREAK: pk_emit(e, "break"); break;
        case IR_CONTINUE: pk_emit(e, "continue"); break;
        case IR_RETURN:
            pk_emit(e, s->value ? "return " : "return");
            if (s->value)
                emit_value(e, s->value);
            break;
        }
        const bool ends_in_brace = s->kind == IR_LOAD || s->kind == IR_STORE || s->kind == IR_IF || s->kind == IR_LOOP;
        pk_emit(e, ends_in_brace ? "\n" : ";\n");
    }
}

void pk_emit_function(pk_emitter *e, const ir_function *function) {
    pk_emit(e, "\nPK_FUNCTION ");
    pk_emit_type(e, function->result);
    pk_emit(e, " ");
    pk_emit_name(e, 'h', function->id, function->name);
    pk_emit(e, "(const pk_context *c");
    for (const ir_variable *p = function->parameters; p; p = p->next) {
        pk_emit(e, ", ");
        pk_emit_type(e, p->type);
        pk_emit(e, p->is_pointer ? " *" : " ");
        emit_variable(e, p);
    }
    pk_emit(e, ")");
    emit_block(e, function->body);
    pk_emit(e, "\n");
}
