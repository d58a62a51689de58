/* The shapes of the arrays that operations make for their results. */
#ifndef PK_PYTHON_SHAPE_H
#define PK_PYTHON_SHAPE_H

#include "module.h"

typedef struct py_shape {
    int rank;
    int64_t sizes[PK_MAX_RANK];
} py_shape;

/* Broadcasts with an array's axes, less its last `dropped`. What does not fit is left for the operation to refuse. */
void py_shape_widen(py_shape *s, const pk_array *array, int dropped);

void py_shape_of_operands(py_shape *s, int count, const pk_arg *operands);

/* An axis as the user gave it. */
bool py_read_axis(PyObject *object, int *axis);

/* Counts a negative axis from the end. One that the array lacks is left for the operation to refuse. */
int py_axis_of(const pk_array *array, int axis);

#endif
