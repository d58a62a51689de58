/* The einsum family, for polykern/_einsum.py. */
#ifndef PK_PYTHON_CONTRACTIONS_H
#define PK_PYTHON_CONTRACTIONS_H

#include "module.h"

bool py_add_contractions(PyObject *module);

#endif
