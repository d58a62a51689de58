/* Users' programs, and launching their kernels. */
#ifndef PK_PYTHON_PROGRAM_H
#define PK_PYTHON_PROGRAM_H

#include "module.h"

bool py_add_programs(PyObject *module);

/* NULL and None give NULL. */
bool py_read_program(PyObject *object, const pk_program **program);

#endif
