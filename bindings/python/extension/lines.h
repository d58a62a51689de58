/* Scans and sorts, which work along one axis. */
#ifndef PK_PYTHON_LINES_H
#define PK_PYTHON_LINES_H

#include "module.h"

bool py_add_lines(PyObject *module);

#endif
