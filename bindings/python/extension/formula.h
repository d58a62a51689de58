/* What a map's statements write, the type of a reduction's expression, and a queue's state. The public interface
 * tells none of these, so this calls into the library's own functions. */
#ifndef PK_PYTHON_FORMULA_H
#define PK_PYTHON_FORMULA_H

#include <polykern/polykern.h>

typedef struct py_formula {
    const char *text;
    const pk_program *program;
    int count; /* of operands */
    const pk_arg *operands;
} py_formula;

/* A bit for each operand. Where the formula is wrong, these give something harmless, and the operation says why. */
uint64_t py_formula_writes(const py_formula *statements, pk_queue *queue);
pk_dtype py_formula_type(const py_formula *expression, pk_queue *queue);

bool py_is_reproducible(const pk_queue *queue);

/* Whether the queue's next wait has anything to look at. */
bool py_may_have_faulted(const pk_queue *queue);

#endif
