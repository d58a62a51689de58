/* From whatever a user passes to a value for the library. */
#ifndef PK_PYTHON_OPERAND_H
#define PK_PYTHON_OPERAND_H

#include "array.h"
#include "producer.h"

/* What NumPy's __array_struct__ points to. The buffer protocol is not in the stable ABI of Python 3.10. */
typedef struct py_numpy {
    int two, rank;
    char kind;
    int item_size, flags;
    int64_t *shape, *strides;
    void *data;
} py_numpy;

typedef struct py_operand {
    const char *label; /* for messages */
    PyObject *object;  /* keeps all that follows alive */
    bool is_written;
    bool is_sequence; /* a list or a tuple */
    PyObject *dtype;  /* NumPy's, at least if it holds structs */
    PyObject *layout; /* of those, for a kernel: see structs.h */
    const char *layout_text;

    py_array *array; /* one of ours */

    const py_numpy *host; /* a NumPy array */
    PyObject *capsule;
    PyObject *original; /* if `object` is a tidy copy of it */
    pk_dtype host_type;

    py_loan *loan;      /* a tensor, until the library has taken it over */
    unsigned producers; /* its library's bit, if it is on a device */
    bool is_foreign;    /* on a device, and of another library than those: it is lent once the stream is known */
    bool is_conjugated, is_of_torch, is_immutable;
    const py_loan *regular; /* the loan, if its import is to be kept */
    pk_array *kept;

    py_device *device;   /* NULL for what is on the host */
    pk_array *temporary; /* the NumPy array or the tensor, wrapped for this call */
} py_operand;

/* Sets the value, except for the array of one that has yet to be wrapped. Only a kernel takes types and structs. */
bool py_operand_read(py_operand *operand, PyObject *object, bool is_for_kernel, pk_value *value);

/* Whether it is a Sparse or a matrix of SciPy, which py_operand_read refuses. */
bool py_operand_is_sparse(PyObject *object, bool *is_sparse);

/* Has a foreign tensor's library order its work before the queue's, and lend the tensor. */
bool py_operand_borrow(py_operand *operand, const py_queue *queue);

/* With the queue's lock. It does nothing a second time. */
pk_status py_operand_wrap(py_operand *operand, pk_queue *queue, pk_value *value);

/* Refuses an output that has a tidy copy, if it overlaps another NumPy output. That may be the same operand. */
bool py_operand_check_apart(const py_operand *copied, const py_operand *other);

/* Gives the user's array what was written to its tidy copy. */
bool py_operand_write_back(const py_operand *operand);

void py_operand_clear(py_operand *operand);

#endif
