/* Printing statements and functions. */
#include <inttypes.h>

#include "core/base/integer.h"
#include "core/lang/emitter.h"

enum { MAX_INDENT = 32 };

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

/* A complex number may be a vector, which takes all its lanes. */
static const char *zeros_of(const ir_variable *variable) {
    return variable->length || variable->type.record ? "{0}" : pk_is_complex(variable->type.dtype) ? "{0, 0}" : "0";
}

static void emit_declarator(pk_emitter *e, const ir_variable *variable, const char *before, const char *after) {
    pk_emit_type(e, variable->type);
    pk_emit(e, " %s", before);
    pk_emit_name(e, 'v', variable->id, variable->name);
    pk_emit(e, "%s", after);
    if (variable->length)
        pk_emit(e, "[%" PRId64 "]", variable->length);
}

/* A spread variable is declared at the top of its function, and here only set. */
static void emit_declaration(pk_emitter *e, const ir_statement *s) {
    const ir_variable *variable = s->variable;
    if (variable->is_spread && !s->value) {
        pk_emit(e, "for (int k = 0; k < %d; k++) { ", (int)pk_max(variable->length, 1));
        pk_emit_type(e, variable->type);
        pk_emit(e, " zero = {0}; ");
        pk_emit_variable(e, variable);
        pk_emit(e, "%s = zero; }", variable->length ? "[k]" : "");
        return;
    }
    if (variable->is_spread)
        pk_emit_variable(e, variable);
    else
        emit_declarator(e, variable, "", "");
    pk_emit(e, " = ");
    if (s->value)
        pk_emit_value(e, s->value);
    else
        pk_emit(e, "%s", zeros_of(variable));
}

static void emit_each_item(pk_emitter *e, const ir_statement *s) {
    pk_emit(e, "for (pk_u32 item = 0; ((pk_context *)c)->item = item, item < PK_ITEMS; item++)");
    emit_block(e, s->body);
}

static void emit_condition(pk_emitter *e, ir_value place) {
    if (pk_needs_guard(e, place)) {
        pk_emit(e, "if (");
        pk_emit_guard(e, place);
        pk_emit(e, ") ");
    }
}

static void emit_assignment(pk_emitter *e, const ir_statement *s) {
    emit_condition(e, s->target);
    pk_emit_place(e, s->target, PK_ACCESS_WRITE);
    const bool is_split = pk_is_held_as_parts(s->target);
    pk_emit(e, is_split ? " = pk_%s_split(" : " = ", pk_ir_type_name(s->target->type));
    pk_emit_value(e, s->value);
    pk_emit(e, "%s", is_split ? ")" : "");
}

/* What is loaded into starts as zeros. */
/* In an aligned array the last index tells, and the vendor's compiler may know that to be aligned too. */
static void emit_phase(pk_emitter *e, const ir_statement *load) {
    ir_value element = load->value;
    if (element->array->spec->aligned_chunk % load->count == 0) {
        pk_emit(e, ", %du * (pk_u32)", (int)pk_ir_type_bytes(element->type));
        pk_emit_value(e, element->operands[element->count - 1]);
    } else {
        pk_emit(e, ", (pk_u32)(pk_u64)&");
        pk_emit_place(e, element, PK_ACCESS_READ);
    }
}

static void emit_move(pk_emitter *e, const ir_statement *s) {
    emit_condition(e, s->value);
    const int bytes = s->count * (int)pk_ir_type_bytes(s->value->type);
    pk_emit(e, "{ union { PK_MEMBER pk_bytes%d whole; ", bytes);
    pk_emit_type(e, s->value->type);
    pk_emit(e, " each[%d]; } piece; ", s->count);
    if (s->kind == IR_LOAD) {
        pk_emit(e,
                s->is_shifted ? "piece.whole = pk_load_shifted%d((PK_GLOBAL const pk_u8 *)&"
                              : "piece.whole = *((PK_GLOBAL const pk_bytes%d *)&",
                bytes);
        pk_emit_place(e, s->value, PK_ACCESS_READ);
        if (s->is_shifted)
            emit_phase(e, s);
        pk_emit(e, "); ");
    }
    for (int i = 0; i < s->count; i++) {
        if (s->kind == IR_STORE)
            pk_emit(e, "piece.each[%d] = ", i);
        pk_emit_variable(e, s->variable);
        pk_emit(e, s->kind == IR_LOAD ? "[%d] = piece.each[%d]; " : "[%d]; ", s->at + i, i);
    }
    if (s->kind == IR_STORE) {
        pk_emit(e, "*(PK_GLOBAL pk_bytes%d *)&", bytes);
        pk_emit_place(e, s->value, PK_ACCESS_WRITE);
        pk_emit(e, " = piece.whole; ");
    }
    pk_emit(e, "}");
}

static bool fits_for_header(const pk_emitter *e, const ir_statement *loop) {
    const ir_statement *step = loop->other;
    return !loop->before && (!step || (step->kind == IR_ASSIGN && !step->next && !pk_needs_guard(e, step->target)));
}

static void emit_loop(pk_emitter *e, const ir_statement *loop) {
    if (loop->count) {
        pk_emit(e, loop->count == IR_UNROLL_FULLY ? "#pragma unroll\n" : "#pragma unroll %d\n", loop->count);
        start_line(e);
    }
    if (fits_for_header(e, loop)) {
        pk_emit(e, "for (; ");
        pk_emit_value(e, loop->value);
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
    pk_emit_value(e, loop->value);
    pk_emit(e, ") break;\n");
    pk_emit_statements(e, loop->body);
    e->indent--;
    start_line(e);
    pk_emit(e, "}");
}

static void emit_if(pk_emitter *e, const ir_statement *s) {
    pk_emit(e, "if (");
    pk_emit_value(e, s->value);
    pk_emit(e, ")");
    emit_block(e, s->body);
    if (s->other) {
        pk_emit(e, " else");
        emit_block(e, s->other);
    }
    if (s->count)
        pk_emit(e, " past%d:;", s->count);
}

void pk_emit_statements(pk_emitter *e, const ir_statement *list) {
    for (const ir_statement *s = list; s; s = s->next) {
        start_line(e);
        switch (s->kind) {
        case IR_DECLARE: emit_declaration(e, s); break;
        case IR_ASSIGN: emit_assignment(e, s); break;
        case IR_EVALUATE: pk_emit_value(e, s->value); break;
        case IR_LOAD:
        case IR_STORE: emit_move(e, s); break;
        case IR_IF: emit_if(e, s); break;
        case IR_LOOP: emit_loop(e, s); break;
        case IR_EACH_ITEM: emit_each_item(e, s); break;
        case IR_LEAVE: pk_emit(e, "goto past%d", s->count); break;
        case IR_BREAK: pk_emit(e, "break"); break;
        case IR_CONTINUE: pk_emit(e, "continue"); break;
        case IR_RETURN:
            pk_emit(e, s->value ? "return " : "return");
            if (s->value)
                pk_emit_value(e, s->value);
            break;
        }
        const bool ends_in_brace = s->kind == IR_LOAD || s->kind == IR_STORE || s->kind == IR_IF ||
                                   s->kind == IR_LOOP || s->kind == IR_EACH_ITEM;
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
        if (p->is_spread) {
            emit_declarator(e, p, "(*", ")");
        } else {
            pk_emit_type(e, p->type);
            pk_emit(e, p->is_pointer ? " *" : " ");
            pk_emit_variable(e, p);
        }
    }
    pk_emit(e, ") {\n%s", function->is_spread ? "    const pk_u32 item = 0; // speaks for the group\n" : "");
    for (const ir_variable *variable = function->spread; variable; variable = variable->next) {
        pk_emit(e, "    ");
        emit_declarator(e, variable, "", "[PK_ITEMS]");
        pk_emit(e, ";\n");
    }
    emit_nested(e, function->body);
    pk_emit(e, "}\n");
}
