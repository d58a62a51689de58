/* Small tensors that come back call after call stay imported, since importing one and following its work to the end
 * costs more than a launch. Each is dropped at the first call after its owner has dropped it. Guarded by the GIL. */
#ifndef PK_PYTHON_REGULARS_H
#define PK_PYTHON_REGULARS_H

#include "producer.h"

/* A new handle, if the tensor is imported and is still as the loan describes it; or else NULL. */
pk_array *py_regulars_find(PyObject *tensor, const py_loan *loan);

/* The same with no loan, which is quicker. NULL also where only a loan can tell. */
pk_array *py_regulars_recognise(py_producer producer, PyObject *tensor, pk_dl_tensor *described);

/* Whether to keep this one. If so, import the loan that py_loan_of_regular makes, and hand in both. */
bool py_regulars_want(PyObject *tensor, const py_loan *loan);

/* Takes over the array. */
void py_regulars_keep(const py_loan *loan, pk_array *array);

void py_regulars_drop_unowned(void);

#endif
