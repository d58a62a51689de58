/* Views and index sets. The typed layer has already applied Python's conventions. */
#ifndef PK_PYTHON_VIEWS_H
#define PK_PYTHON_VIEWS_H

#include "module.h"

bool py_add_views(PyObject *module);

#endif
