/* Shared by the parts of the checker, which turns syntax into the checked form. Every helper is checked anew
 * for each distinct set of types, constants and arrays that it is called with. */
#ifndef PK_LANG_CHECKER_H
#define PK_LANG_CHECKER_H

#include "core/base/table.h"
#include "core/lang/ir.h"
#include "core/lang/syntax.h"

/* What a name stands for: a value, an array, or else a type. */
typedef struct pk_binding {
    bool is_bound, is_read_only;
    ir_value value;
    ir_array *array;
    ir_type type;
} pk_binding;

/* The function being checked. */
typedef struct pk_frame {
    const pk_declaration *declaration;
    ir_function *function;
    pk_binding *bindings;
    ir_statement **tail; /* where the next statement goes */
    bool is_reachable, has_break, has_continue, has_result_type;
    int64_t callee_private_bytes;
} pk_frame;

typedef struct pk_checker {
    pk_arena *arena;
    const pk_module *module;
    ir_program *program;
    const pk_traits *traits;
    const pk_declaration *kernel; /* NULL while a formula is checked on its own */
    pk_binding *globals;
    pk_frame *frame;
    pk_table instances;
    ir_function **last_function;
    ir_record **last_record;
    int next_id, depth;
    int64_t local_bytes;
    pk_place place; /* of the operation being checked, for messages */
} pk_checker;

#define pk_type_error(c, ...) pk_error_at((c)->arena, (c)->place, __VA_ARGS__)

/* One argument of a call: an array, or a value. */
typedef struct pk_passed {
    pk_binding binding;
    const pk_node *node; /* NULL where the checker makes the call itself */
} pk_passed;

/* build.c: making expressions and statements. */
ir_expression *ir_make(pk_checker *c, ir_kind kind, ir_type type, int count, const ir_value *operands);
ir_value ir_integer(pk_checker *c, ir_type type, int64_t value);
ir_value ir_number(pk_checker *c, pk_value number, pk_dtype fixed_type);
ir_value ir_intrinsic(pk_checker *c, const char *name, ir_type type, int count, const ir_value *operands);
ir_value ir_member_of(pk_checker *c, ir_value value, const char *name, ir_type type);
ir_value ir_word_value(pk_checker *c, pk_slot slot, ir_type type);
ir_value ir_with_weakness(pk_checker *c, ir_value value, bool is_weak);
ir_variable *ir_new_variable(pk_checker *c, const char *name, ir_type type);
ir_value ir_variable_value(pk_checker *c, ir_variable *variable);
ir_statement *ir_add(pk_checker *c, ir_statement_kind kind, ir_value value);
void ir_assign(pk_checker *c, ir_value target, ir_value value);
ir_value ir_declare(pk_checker *c, const char *name, ir_type type, ir_value initial);
ir_value ir_snapshot(pk_checker *c, ir_value value); /* its value now, cheap to use many times */
ir_statement **ir_begin(pk_checker *c, ir_statement **list);
void ir_end(pk_checker *c, ir_statement **outer);
void pk_descend(pk_checker *c);
void pk_ascend(pk_checker *c);

static inline bool ir_is_constant_integer(ir_value value) {
    return value->kind == IR_CONSTANT && pk_is_integer(value->type.dtype);
}

/* check_type.c: types, names and conversions. */
ir_type pk_index_type(const pk_checker *c);
ir_type pk_check_type(pk_checker *c, const pk_node *node);
ir_type pk_require_type(pk_checker *c, ir_type type); /* fails if the device lacks it */
const pk_binding *pk_binding_of(pk_checker *c, const pk_declaration *declaration);
ir_type pk_settled_type(ir_value value); /* the type with nothing to adapt to */
ir_type pk_mixed_type(pk_checker *c, ir_value a, ir_value b);
ir_value pk_convert(pk_checker *c, ir_value value, ir_type type);
ir_value pk_promote(pk_checker *c, ir_value value);
ir_value pk_truth(pk_checker *c, ir_value value);
ir_value pk_complex_part(pk_checker *c, ir_value value, bool imaginary);
ir_value pk_make_complex(pk_checker *c, ir_value real, ir_value imaginary);
void pk_require_number(pk_checker *c, ir_value value, const char *user);

/* check_operator.c */
ir_value pk_unary(pk_checker *c, const char *symbol, ir_value value);
ir_value pk_binary(pk_checker *c, const char *symbol, ir_value a, ir_value b);

/* check_expression.c */
ir_value pk_check_expression(pk_checker *c, const pk_node *node);
ir_value pk_check_index(pk_checker *c, const pk_node *node);
int64_t pk_check_constant(pk_checker *c, const pk_node *node, const char *what);
const pk_binding *pk_check_array(pk_checker *c, const pk_node *node, bool to_write);
ir_value pk_check_target(pk_checker *c, const pk_node *node); /* something to assign to, as stored */
ir_value pk_element(pk_checker *c, const ir_array *array, const ir_value *indices);
ir_value pk_decode(pk_checker *c, const ir_array *array, ir_value value); /* between stored and seen, either way */
ir_value pk_load(pk_checker *c, ir_value target);
void pk_store(pk_checker *c, ir_value target, ir_value value);

/* check_call.c */
ir_value pk_check_call(pk_checker *c, const pk_node *node);
ir_value pk_call_library(pk_checker *c, const char *name, int count, const ir_value *values);
pk_frame pk_new_frame(pk_checker *c, const pk_declaration *declaration);
void pk_bind_constant(pk_checker *c, pk_binding *binding, const pk_declaration *constant, int64_t value);
void pk_bind_default(pk_checker *c, pk_binding *binding, const pk_declaration *generic);
void pk_check_body(pk_checker *c);
ir_function *pk_instantiate(pk_checker *c, pk_frame *frame, pk_passed *arguments);

/* check_builtin.c and check_intrinsic.c */
ir_value pk_check_builtin(pk_checker *c, const pk_node *node);

/* check_statement.c */
void pk_check_statements(pk_checker *c, const pk_node *list);

/* check_kernel.c: what the launch gives for a kernel's parameter, an extern, or a generic of either. */
void pk_bind_from_launch(pk_checker *c, pk_binding *binding, const pk_declaration *declaration);

#endif
