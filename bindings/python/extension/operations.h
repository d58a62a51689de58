/* Map, reduce, mat-vec, and making, copying and reading arrays. */
#ifndef PK_PYTHON_OPERATIONS_H
#define PK_PYTHON_OPERATIONS_H

#include "module.h"

bool py_add_operations(PyObject *module);

/* Refuses a beta other than 0, for a call that makes its own result. */
bool py_check_no_beta(pk_value beta);

#endif
