/* Map, reduce, mat-vec, and making, copying and reading arrays. */
#ifndef PK_PYTHON_OPERATIONS_H
#define PK_PYTHON_OPERATIONS_H

#include "module.h"

bool py_add_operations(PyObject *module);

#endif
