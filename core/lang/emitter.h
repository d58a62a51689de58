/* Shared by the parts of the emitter, which prints the checked form as the C that all vendors accept.
 *
 * Every function takes a pointer `c` to one struct, with the launch's words and the global and local arrays.
 * All functions are inlined, so the vendor's compiler dissolves that struct again. */
#ifndef PK_LANG_EMITTER_H
#define PK_LANG_EMITTER_H

#include "core/lang/ir.h"

typedef struct pk_emitter {
    ir_program *program;
    pk_text *out;
    int indent;
} pk_emitter;

#define pk_emit(e, ...) pk_text_print((e)->out, __VA_ARGS__)

/* emit_expression.c. A value, as printed, can stand as the operand of a unary or binary operator. */
void pk_emit_value(pk_emitter *e, ir_value value);
void pk_emit_place(pk_emitter *e, ir_value place, int access); /* to assign to, or to take the address of */
void pk_emit_variable(pk_emitter *e, const ir_variable *variable);
void pk_emit_type(pk_emitter *e, ir_type type);
void pk_emit_name(pk_emitter *e, char kind, int id, const char *name);

/* A complex number is aligned to its size, for wide loads. Inside a struct it has C's alignment, and another type. */
bool pk_is_held_as_parts(ir_value place);

/* emit_guard.c: the tests of checked mode, and of views that an index set picks. */
bool pk_needs_guard(const pk_emitter *e, ir_value place);
void pk_emit_guard(pk_emitter *e, ir_value place);
void pk_emit_zero(pk_emitter *e, ir_type type);
void pk_emit_zero_functions(pk_emitter *e);
void pk_emit_bounds_function(pk_emitter *e);

/* emit_fault.c */
int pk_add_site(ir_program *program, ir_value place);
void pk_emit_fault_function(pk_emitter *e);

/* emit_statement.c */
void pk_emit_statements(pk_emitter *e, const ir_statement *list);
void pk_emit_function(pk_emitter *e, const ir_function *function);

/* emit_address.c: the function that turns a global array's indices into an offset. */
void pk_emit_address_function(pk_emitter *e, const ir_array *array);
void pk_emit_stride(pk_emitter *e, const ir_array *array, int part);

/* prelude.c: copies the sections that `code` needs, each after those that it needs itself. */
void pk_emit_prelude(pk_text *out, const pk_source *const *preludes, const char *code);

#endif
