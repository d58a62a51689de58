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

/* emit_code.c */
void pk_emit_type(pk_emitter *e, ir_type type);
void pk_emit_name(pk_emitter *e, char kind, int id, const char *name);
void pk_emit_statements(pk_emitter *e, const ir_statement *list);
void pk_emit_function(pk_emitter *e, const ir_function *function);

/* emit_address.c: the function that turns a global array's indices into an offset. */
void pk_emit_address_function(pk_emitter *e, const ir_array *array);
void pk_emit_stride(pk_emitter *e, const ir_array *array, int part);

/* prelude.c: copies the sections that `code` needs, each after those that it needs itself. */
void pk_emit_prelude(pk_text *out, const pk_source *const *preludes, const char *code);

#endif
