/* Element types, as NumPy names and combines them. */
#ifndef PK_PYTHON_TYPES_H
#define PK_PYTHON_TYPES_H

#include "module.h"

bool py_add_types(PyObject *module);

/* From a dtype's kind and size; 0 if that is no number of ours. */
pk_dtype py_type_of_numpy(char kind, int size);

/* From anything that numpy.dtype takes. */
bool py_read_type(const char *name, PyObject *dtype, pk_dtype *type);

/* NumPy's result_type of two arrays. */
pk_dtype py_promoted_type(pk_dtype a, pk_dtype b);

/* The same for an array's type and a value, which may be an array, a host number, or unset. */
pk_dtype py_type_beside(pk_dtype type, pk_value value);

/* The type of NumPy's sum and prod. */
pk_dtype py_total_type(pk_dtype type);

#endif
