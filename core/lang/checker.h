/* Shared by the parts of the checker, which turns syntax into the checked form. Every helper is checked anew
 * for each distinct set of types, constants and arrays that it is called with. */
#ifndef PK_LANG_CHECKER_H
#define PK_LANG_CHECKER_H

#include "core/base/table.h"
#include "core/lang/ir.h"
#include "core/lang/syntax.h"

/* What a name stands for: a value, an array, or else a type. */
typedef struct pk_binding {
    bool is_bound, is_read_only, is_host_number;
    bool copies_array; /* a kernel's value, which was given as a 0-d array */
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
    int64_t callee_private_bytes, large_value_bytes;
    ir_value continues;       /* directly inside a switch: the flag that hands `continue` on to the loop around it */
    const pk_node *operation; /* in the library: what combine() stands for */
    /* A name at file scope whose value takes statements to make has a copy in each function that uses it. */
    ir_statement *prologue, **prologue_end; /* makes the copies */
    int copy_uses;
} pk_frame;

/* A number on the device, for a parameter whose type may not hold it. */
typedef struct pk_narrowing {
    const pk_declaration *parameter;
    ir_value element;
    ir_type type;
    struct pk_narrowing *next;
} pk_narrowing;

typedef struct pk_checker {
    pk_arena *arena;
    const pk_module *module;
    ir_program *program;
    const pk_traits *traits;
    const pk_declaration *kernel; /* NULL while a formula is checked on its own */
    pk_binding *globals;
    pk_frame *frame;
    int instance_count;
    pk_table instances; /* of helpers; and under keys of their own, copies of constants and labels of switches */
    ir_function **last_function;
    ir_record **last_record;
    pk_narrowing *narrowings;
    int next_id, depth;
    bool has_asked_group_size, has_index_arrays;
    bool is_plain_store; /* nothing in this statement can change what its target's indices read */
    pk_place place;      /* of the operation being checked, for messages */
} pk_checker;

#define pk_type_error(c, ...) pk_error_at((c)->arena, (c)->place, __VA_ARGS__)

/* One argument of a call: an array, or a value. */
typedef struct pk_passed {
    pk_binding binding;
    const pk_node *node; /* NULL where the checker makes the call itself */
} pk_passed;

/* build.c: making expressions and statements. */
ir_expression *pk_ir_make(pk_checker *c, ir_kind kind, ir_type type, int count, const ir_value *operands);
ir_value pk_ir_integer(pk_checker *c, ir_type type, int64_t value);
ir_value pk_ir_nothing(pk_checker *c);
ir_value pk_ir_number(pk_checker *c, pk_value number, pk_dtype fixed_type);
ir_value pk_ir_intrinsic(pk_checker *c, const char *name, ir_type type, int count, const ir_value *operands);
ir_value pk_ir_member_of(pk_checker *c, ir_value value, const char *name, ir_type type);
ir_value pk_ir_word_value(pk_checker *c, pk_slot slot, ir_type type);
ir_value pk_ir_with_weakness(pk_checker *c, ir_value value, bool is_weak);
ir_value pk_ir_with_lost_fraction(pk_checker *c, ir_value value, bool has_lost_fraction);
ir_value pk_ir_bounded(pk_checker *c, ir_value value, int64_t low, int64_t high);
ir_variable *pk_ir_new_variable(pk_checker *c, const char *name, ir_type type);
ir_value pk_ir_variable_value(pk_checker *c, ir_variable *variable);
ir_statement *pk_ir_add(pk_checker *c, ir_statement_kind kind, ir_value value);
void pk_ir_assign(pk_checker *c, ir_value target, ir_value value);
ir_value pk_ir_declare(pk_checker *c, const char *name, ir_type type, ir_value initial);
ir_value pk_ir_snapshot(pk_checker *c, ir_value value); /* its value now, cheap to use many times */
ir_statement **pk_ir_begin(pk_checker *c, ir_statement **list);
void pk_ir_end(pk_checker *c, ir_statement **outer);
void pk_descend(pk_checker *c);
void pk_ascend(pk_checker *c);

static inline bool ir_is_constant_integer(ir_value value) {
    return value->kind == IR_CONSTANT && pk_is_integer(value->type.dtype);
}

/* In library_numbers.pk alone, integer division and conversion from real to integer are the hardware's own. */
static inline bool pk_has_hardware_rules(const pk_checker *c) {
    return c->frame->declaration->place.source == &pk_source_library_numbers;
}

static inline bool pk_is_users_source(const pk_checker *c) {
    const pk_declaration *function = c->frame->declaration;
    return !function->is_library &&
           (!c->program->request->is_built_in || function->is_formula || function->is_borrowed);
}

/* check_type.c: types and conversions. */
ir_type pk_index_type(const pk_checker *c);    /* of addresses: 32 bits where the launch is small enough */
ir_type pk_written_index(const pk_checker *c); /* what `index` means in the source being checked */
ir_type pk_check_type(pk_checker *c, const pk_node *node);
ir_type pk_require_type(pk_checker *c, ir_type type); /* fails if the device lacks it */
ir_type pk_host_type(pk_checker *c, pk_dtype type);   /* a struct from the host has no members here */
ir_type pk_settled_type(ir_value value);              /* the type with nothing to adapt to */
ir_type pk_mixed_type(pk_checker *c, ir_value a, ir_value b);
/* Whether C would turn this value, which may be negative, into an unsigned one where it meets the other. */
bool pk_would_lose_sign(pk_checker *c, ir_value value, ir_value other);
ir_value pk_convert(pk_checker *c, ir_value value, ir_type type);
ir_value pk_promote(pk_checker *c, ir_value value);
ir_value pk_truth(pk_checker *c, ir_value value);
ir_value pk_complex_part(pk_checker *c, ir_value value, bool imaginary);
ir_value pk_make_complex(pk_checker *c, ir_value real, ir_value imaginary);
void pk_require_number(pk_checker *c, ir_value value, const char *user);

/* check_record.c: structs, their arrays, and vectors, as types and as values made of parts. */
ir_type pk_struct_of(pk_checker *c, const pk_declaration *declaration);
ir_type pk_opaque_struct(pk_checker *c, int64_t bytes);
ir_type pk_vector_of(pk_checker *c, ir_type lane, int64_t count);
void pk_describe_layout(pk_checker *c, const char *argument, ir_type type); /* in pk_generated.structs */
int64_t pk_part_count(const ir_record *record);                             /* members, or lanes in row-major order */
ir_value pk_part(pk_checker *c, ir_value whole, int64_t part);
int pk_find_member(pk_checker *c, ir_type type, const char *name);          /* its part; fails if there is none */
void pk_initialise(pk_checker *c, ir_value target, const pk_node *initial); /* the target holds zeros */
bool pk_is_written_zero(const pk_node *initial); /* 0 or {0}, which as in C suits anything in braces */
ir_value pk_check_as(pk_checker *c, const pk_node *initial, ir_type type);

/* check_vector.c: applies a function of numbers to each lane. Values that are no vectors stand for all lanes. */
enum { PK_MOST_LANE_OPERANDS = 3 };
typedef ir_value (*pk_lane_function)(pk_checker *c, const void *state, ir_value *values);
ir_value pk_lanewise(pk_checker *c, pk_lane_function function, const void *state, int count, const ir_value *values);
ir_value pk_to_vector(pk_checker *c, ir_value value, ir_type type);

/* check_declaration.c */
const pk_binding *pk_binding_of(pk_checker *c, const pk_declaration *declaration);
void pk_check_declaration(pk_checker *c, const pk_declaration *declaration);
int64_t *pk_check_extents(pk_checker *c, const pk_declaration *array, int64_t *length);

/* check_operator.c */
ir_value pk_unary(pk_checker *c, const char *symbol, ir_value value);
ir_value pk_binary(pk_checker *c, const char *symbol, ir_value a, ir_value b);

/* check_pitfalls.c */
void pk_check_link(pk_checker *c, const pk_node *chain, const pk_node *link, ir_value left, ir_value right);
void pk_check_complement(pk_checker *c, const pk_node *node, ir_value operand);
void pk_check_keeps_fraction(pk_checker *c, const pk_node *target, ir_type type, ir_value value);
void pk_check_is_no_assignment(pk_checker *c, const pk_node *condition);
/* Whether integer arithmetic gives, or carries on, a quotient whose operands look like reals: 1 / n, or dt / 2 for a
 * host number that happens to be whole. Only a cast turns that into a real. */
bool pk_loses_fraction(const pk_checker *c, const char *symbol, ir_value a, ir_value b);
void pk_check_has_fraction(pk_checker *c, ir_value value, ir_type type);

/* check_expression.c */
ir_value pk_check_expression(pk_checker *c, const pk_node *node);
ir_value pk_check_settled(pk_checker *c, const pk_node *node); /* a value, in its settled type */
void pk_check_effect(pk_checker *c, const pk_node *node);      /* an expression whose value is not used */
ir_value pk_check_integer(pk_checker *c, const pk_node *node);
ir_value pk_check_index(pk_checker *c, const pk_node *node); /* as a subscript */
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
ir_value pk_call_helper(pk_checker *c, pk_frame *callee, const char *label, int count, const ir_value *values);
pk_frame pk_new_frame(pk_checker *c, const pk_declaration *declaration);
void pk_bind_constant(pk_checker *c, pk_binding *binding, const pk_declaration *constant, int64_t value);
void pk_bind_default(pk_checker *c, pk_binding *binding, const pk_declaration *generic);
void pk_check_body(pk_checker *c);
ir_function *pk_instantiate(pk_checker *c, pk_frame *frame, pk_passed *arguments);

/* check_builtin.c */
ir_value pk_check_builtin(pk_checker *c, const pk_node *node);

/* check_statement.c */
void pk_check_statements(pk_checker *c, const pk_node *list);

/* check_launch.c: ends the check with PK_WANTS_GROUP unless the group's size is known. */
void pk_require_group(pk_checker *c);
ir_value pk_in_range(pk_checker *c);

/* check_fault.c: the latter adds statements that end the kernel, with a fault, if a number that was noted is lost. */
void pk_note_narrowing(pk_checker *c, const pk_declaration *parameter, ir_value element, ir_type type);
void pk_leave_unless_arguments_fit(pk_checker *c);

/* narrow.c: for a kernel that has been checked whole. */
void pk_narrow_integers(pk_checker *c);

/* check_argument.c: what the launch gives for a kernel's parameter, an extern, or a generic of either. */
void pk_bind_from_launch(pk_checker *c, pk_binding *binding, const pk_declaration *declaration);

#endif
