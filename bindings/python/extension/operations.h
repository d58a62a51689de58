/* Map, reduce, mat-vec, and making, copying and reading arrays. */
#ifndef PK_PYTHON_OPERATIONS_H
#define PK_PYTHON_OPERATIONS_H

#include "module.h"

bool py_add_operations(PyObject *module);

/* The operator of a reduction or a scan. `combine` is NULL if it is not given, and so is its expression then. */
bool py_read_operator(PyObject *name, PyObject *combine, pk_reduce_op *op, const char **expression);

/* Refuses a beta other than 0, for a call that makes its own result. */
bool py_check_no_beta(pk_value beta);

#endif
