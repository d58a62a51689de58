/* Finding the places where a condition holds. */
#ifndef PK_PYTHON_SELECTION_H
#define PK_PYTHON_SELECTION_H

#include "module.h"

bool py_add_selection(PyObject *module);

#endif
