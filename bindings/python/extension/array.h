/* The array object. polykern/_array.py derives the class that users see from it. */
#ifndef PK_PYTHON_ARRAY_H
#define PK_PYTHON_ARRAY_H

#include "storage.h"

typedef struct py_array {
    PyObject ob_base;
    pk_array *handle;
    py_storage *storage;
    PyObject *record; /* NumPy's dtype for an array of structs, else NULL */
    PyObject *lists;  /* a tuple of the arrays that its index sets read, or NULL */
} py_array;

bool py_add_arrays(PyObject *module);
bool py_is_array(PyObject *object);

/* Takes over the handle, also when it fails, and retains the rest. */
PyObject *py_array_adopt(pk_array *handle, py_storage *storage, PyObject *record, PyObject *lists);

#endif
