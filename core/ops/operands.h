/* The named operands of a map or a reduction. */
#ifndef PK_OPS_OPERANDS_H
#define PK_OPS_OPERANDS_H

#include "core/runtime/launch.h"

/* The named operands, a counter for each position(), and a reduction's own. */
enum { PK_MAX_STREAMS = PK_MAX_OPERANDS + PK_MAX_RANK + 1 };

typedef struct pk_operand {
    const char *name; /* in the glue */
    pk_value number;  /* unset for an array */
    pk_array array;
    bool is_read, is_written;
} pk_operand;

typedef struct pk_operands {
    pk_formula formula;
    pk_formula_facts facts;
    const char *names[PK_MAX_OPERANDS];
    pk_shape shape;
    int count; /* the named ones, then a counter for each position() */
    pk_operand *items;
} pk_operands;

pk_status pk_operands_check_count(int count, const pk_arg *args);

/* Checks the operands and the formula, and finds their common shape. The arrays are not broadcast to it yet. */
pk_status pk_operands_read(pk_operands *operands, pk_queue *queue, pk_source source, const pk_program *program,
                           bool is_statements, int count, const pk_arg *args);

void pk_operands_broadcast(pk_operands *operands);

static inline bool pk_operand_is_array(const pk_operand *operand) {
    return operand->number.kind == PK_VALUE_UNSET;
}

/* An array that the kernel must load or store. */
static inline bool pk_operand_is_moved(const pk_operand *operand) {
    return pk_operand_is_array(operand) && (operand->is_read || operand->is_written);
}

static inline bool pk_operand_has_holes(const pk_operand *operand) {
    return pk_operand_is_array(operand) && pk_layout_has_holes(&operand->array.layout);
}

void pk_operands_pass_numbers(const pk_operands *operands, pk_arguments *arguments);

/* A counter: element [i, j, ...] is its row-major position along the given axes. */
void pk_counter(pk_array *counter, const pk_shape *shape, uint64_t axes);

/* Checks alpha, beta or init: a number that fits `type`, or a 0-d array. */
pk_status pk_scalar_check(pk_value value, const pk_queue *queue, const char *name, pk_dtype type);

/* The same. If it overlaps `out`, it is copied to `storage`, and `value` then leads there. */
pk_status pk_scalar_read(pk_value *value, pk_queue *queue, const char *name, pk_dtype type, const pk_array *out,
                         pk_array *storage);

#endif
