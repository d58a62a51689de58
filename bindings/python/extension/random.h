/* Random numbers. */
#ifndef PK_PYTHON_RANDOM_H
#define PK_PYTHON_RANDOM_H

#include "module.h"

bool py_add_random(PyObject *module);

#endif
