/* DLPack, in and out. */
#ifndef PK_PYTHON_EXCHANGE_H
#define PK_PYTHON_EXCHANGE_H

#include "module.h"

bool py_add_exchange(PyObject *module);

#endif
