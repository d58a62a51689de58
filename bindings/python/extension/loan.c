#include "loan.h"

#include <stdatomic.h>

static _Atomic(py_loan *) ended;

void py_loan_end(void *data) {
    py_loan *loan = data;
    loan->next = ended;
    while (!atomic_compare_exchange_weak(&ended, &loan->next, loan))
        continue;
}

static void delete_stand_in(pk_dl_versioned *stand_in) {
    py_loan_end(stand_in->context);
}

void py_loans_return(void) {
    if (!ended)
        return;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (py_loan *loan = atomic_exchange(&ended, NULL), *next; loan; loan = next) {
        next = loan->next;
        if (loan->versioned && loan->versioned->deleter)
            loan->versioned->deleter(loan->versioned);
        if (loan->legacy && loan->legacy->deleter)
            loan->legacy->deleter(loan->legacy);
        Py_XDECREF(loan->object);
        free(loan);
    }
    PyErr_Restore(type, value, traceback);
}

static py_loan *create(PyObject *object, size_t extra_bytes) {
    py_loan *loan = malloc(sizeof *loan + extra_bytes);
    if (!loan)
        return (py_loan *)PyErr_NoMemory();
    *loan = (py_loan){.stand_in = {.major = PK_DL_MAJOR, .context = loan, .deleter = delete_stand_in},
                      .object = Py_XNewRef(object)};
    return loan;
}

py_loan *py_loan_of_object(PyObject *object) {
    return create(object, 0);
}

py_loan *py_loan_of_regular(PyObject *object, const py_loan *loan) {
    const pk_dl_tensor *given = &loan->stand_in.tensor;
    const size_t bytes = sizeof(int64_t) * (size_t)given->rank;
    py_loan *made = create(object, 2 * bytes);
    if (!made)
        return NULL;
    made->stand_in.flags = loan->stand_in.flags;
    made->stand_in.tensor = *given;
    if (bytes)
        made->stand_in.tensor.shape = memcpy(made->axes, given->shape, bytes);
    if (bytes && given->strides)
        made->stand_in.tensor.strides = memcpy(made->axes + given->rank, given->strides, bytes);
    return made;
}

py_loan *py_loan_of_tensor(pk_dl_versioned *tensor) {
    py_loan *loan = NULL;
    if (tensor->major == PK_DL_MAJOR)
        loan = py_loan_of_object(NULL);
    else
        py_refuse(PK_ERROR_UNSUPPORTED, "the tensor is of DLPack's version %u, but only version %d is known",
                  (unsigned)tensor->major, PK_DL_MAJOR);
    if (loan) {
        loan->versioned = tensor;
        loan->stand_in.flags = tensor->flags;
        loan->stand_in.tensor = tensor->tensor;
    } else if (tensor->deleter) {
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        tensor->deleter(tensor);
        PyErr_Restore(type, value, traceback);
    }
    return loan;
}

py_loan *py_loan_of_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        pk_dl_versioned *tensor = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        PyCapsule_SetName(capsule, "used_dltensor_versioned");
        return py_loan_of_tensor(tensor);
    }
    if (!PyCapsule_IsValid(capsule, "dltensor")) {
        py_refuse_type("what __dlpack__ gave", capsule, "a DLPack capsule that has not been used");
        return NULL;
    }
    py_loan *loan = py_loan_of_object(NULL);
    if (loan) {
        loan->legacy = PyCapsule_GetPointer(capsule, "dltensor");
        loan->stand_in.tensor = loan->legacy->tensor;
        PyCapsule_SetName(capsule, "used_dltensor");
    }
    return loan;
}
