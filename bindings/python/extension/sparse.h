/* The handle of a sparse matrix, which polykern/_sparse.py keeps inside the class that users see. */
#ifndef PK_PYTHON_SPARSE_H
#define PK_PYTHON_SPARSE_H

#include "call.h"

/* The arrays that a matrix may have. */
enum { PY_SPARSE_PARTS = 4 };

bool py_add_sparse(PyObject *module);

/* Takes a Sparse, or makes one from a SciPy matrix, on the device of `x` or `out` (which may be NULL). Its arrays are
 * added as operands, the values first, and the matrix lasts until the call ends. */
bool py_call_add_sparse(py_call *call, const pk_sparse **matrix, PyObject *object, PyObject *x, PyObject *out);

#endif
