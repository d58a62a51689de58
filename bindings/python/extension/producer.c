#include "producer.h"

typedef struct connection {
    PyObject *current_stream; /* from a device's number to an address, or to an object with one in `ptr` */
    int32_t device_type;
} connection;

static connection connections[PY_PRODUCER_COUNT];

/* Leaves the connection empty until the library is imported and has started its GPU. */
static bool connect(py_producer producer) {
    PyObject *module = PyDict_GetItem(PyImport_GetModuleDict(), producer == PY_TORCH ? py_name.torch : py_name.cupy);
    if (!module)
        return true;
    PyObject *found = PyObject_CallFunction(py_layer.connect, "iO", (int)producer, module), *function = NULL;
    int type = 0;
    const bool ok = found && (found == Py_None || PyArg_ParseTuple(found, "Oi", &function, &type));
    if (ok && function && !connections[producer].current_stream)
        connections[producer] = (connection){Py_NewRef(function), type};
    Py_XDECREF(found);
    return ok;
}

bool py_producer_queue(py_producer producer, py_device *device, bool skips_default, py_queue **queue) {
    const connection *link = &connections[producer];
    *queue = NULL;
    if (!link->current_stream && !connect(producer))
        return false;
    if (!link->current_stream || link->device_type != device->type)
        return true;

    PyObject *id = PyLong_FromLong(device->id);
    PyObject *owner = id ? PyObject_CallFunctionObjArgs(link->current_stream, id, NULL) : NULL;
    PyObject *address = owner && !PyLong_Check(owner) ? PyObject_GetAttr(owner, py_name.ptr) : Py_XNewRef(owner);
    void *stream;
    bool ok = address && py_read_stream(device, address, &stream);
    if (ok && (stream || !skips_default)) {
        *queue = py_queue_of_stream(device, stream, owner);
        ok = *queue != NULL;
    }
    Py_XDECREF(address);
    Py_XDECREF(owner);
    Py_XDECREF(id);
    return ok;
}

/* Takes over `answer`, which is NULL after an error. */
static bool read_flag(PyObject *answer, bool *flag) {
    *flag = answer == Py_True;
    Py_XDECREF(answer);
    return answer != NULL;
}

/* The start of the table in a class's __dlpack_c_exchange_api__. */
typedef struct exchange_table {
    uint32_t major, minor;
    const struct exchange_table *earlier;
    void (*allocate)(void);
    int (*export_unordered)(void *object, pk_dl_versioned **tensor);
    void (*import)(void);
    int (*describe)(void *object, pk_dl_tensor *tensor); /* may be NULL */
} exchange_table;

/* PyTorch's table of C functions, from its version 2.10 on. It is several times as quick as a capsule. */
static const exchange_table *torch_exchange(PyObject *tensor) {
    static const exchange_table *exchange;
    static bool has_looked;
    if (!has_looked) {
        PyObject *capsule = PyObject_GetAttrString((PyObject *)Py_TYPE(tensor), "__dlpack_c_exchange_api__");
        const exchange_table *table = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
        while (table && table->major != PK_DL_MAJOR)
            table = table->earlier;
        PyErr_Clear();
        Py_XDECREF(capsule);
        exchange = table;
        has_looked = true;
    }
    return exchange;
}

static py_loan *lend_by_hook(py_producer producer, const char *name, PyObject *tensor) {
    PyObject *capsule = PyObject_CallFunction(py_layer.export_tensor, "isO", (int)producer, name, tensor);
    py_loan *loan = capsule ? py_loan_of_capsule(capsule) : NULL;
    Py_XDECREF(capsule);
    return loan;
}

/* False after an error. */
static bool ask_if_plain(PyObject *tensor, bool *is_plain) {
    bool has_gradient, is_negated;
    const bool ok = read_flag(PyObject_GetAttr(tensor, py_name.requires_grad), &has_gradient) &&
                    read_flag(PyObject_CallMethodObjArgs(tensor, py_name.is_neg, NULL), &is_negated);
    *is_plain = ok && !has_gradient && !is_negated;
    return ok;
}

/* A complex tensor may be conjugated, which the description does not tell. */
bool py_producer_glance(py_producer producer, PyObject *tensor, pk_dl_tensor *described) {
    const exchange_table *exchange = producer == PY_TORCH ? torch_exchange(tensor) : NULL;
    bool is_plain;
    if (exchange && exchange->describe && ask_if_plain(tensor, &is_plain) && is_plain &&
        exchange->describe(tensor, described) == 0)
        return described->code != PK_DL_COMPLEX;
    PyErr_Clear();
    return false;
}

/* Whatever is not plain, or fails here, is left to the hook, which says what is wrong. */
static py_loan *lend_from_torch(const char *name, PyObject *tensor) {
    const exchange_table *exchange = torch_exchange(tensor);
    bool is_plain;
    if (!ask_if_plain(tensor, &is_plain))
        return NULL;
    pk_dl_versioned *exported;
    if (exchange && is_plain && exchange->export_unordered(tensor, &exported) == 0)
        return py_loan_of_tensor(exported);
    PyErr_Clear();
    return lend_by_hook(PY_TORCH, name, tensor);
}

/* CuPy divides a negative stride by the element's size as if it were unsigned. */
static py_loan *lend_from_cupy(const char *name, PyObject *tensor) {
    py_loan *loan = lend_by_hook(PY_CUPY, name, tensor);
    const pk_dl_tensor *described = loan ? &loan->stand_in.tensor : NULL;
    const int64_t size = described && described->strides ? described->bits / 8 : 0;
    for (int i = 0; size > 0 && i < described->rank; i++)
        described->strides[i] = (int64_t)((uint64_t)described->strides[i] * (uint64_t)size) / size;
    return loan;
}

py_loan *py_producer_lend(py_producer producer, const char *name, PyObject *tensor, bool *is_conjugated) {
    *is_conjugated = false;
    if (producer == PY_CUPY)
        return lend_from_cupy(name, tensor);
    py_loan *loan = lend_from_torch(name, tensor);
    if (loan && loan->stand_in.tensor.code == PK_DL_COMPLEX &&
        !read_flag(PyObject_CallMethodObjArgs(tensor, py_name.is_conj, NULL), is_conjugated)) {
        py_loan_end(loan);
        return NULL;
    }
    return loan;
}
