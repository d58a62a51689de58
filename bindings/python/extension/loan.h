/* Tensors and objects that the library borrows.
 *
 * It ends a loan inside any later call, on any thread, without the GIL and perhaps after Python has shut down. But
 * deleters run Python code. So an ended loan only joins a list, which a thread that has the GIL empties. */
#ifndef PK_PYTHON_LOAN_H
#define PK_PYTHON_LOAN_H

#include "module.h"

#include "core/base/dlpack_abi.h"

typedef struct py_loan {
    pk_dl_versioned stand_in; /* for the library; its deleter ends the loan */
    pk_dl_versioned *versioned;
    pk_dl_legacy *legacy;
    PyObject *object;
    struct py_loan *next;
    int64_t axes[]; /* a regular's shape and strides */
} py_loan;

py_loan *py_loan_of_object(PyObject *object);

/* Takes over the tensor, also when it fails. */
py_loan *py_loan_of_tensor(pk_dl_versioned *tensor);
py_loan *py_loan_of_capsule(PyObject *capsule);

/* Describes what `loan` does, but holds the object, and that just once, so its count tells whether others do. */
py_loan *py_loan_of_regular(PyObject *object, const py_loan *loan);

/* A pk_release_function. */
void py_loan_end(void *loan);

/* Gives back all that has ended. An exception that is being raised stays so. */
void py_loans_return(void);

#endif
