#include "sparse.h"

/* Only a transpose has an order. */
enum { VALUES, COLUMN_INDICES, ROW_STARTS, ORDER };

typedef struct py_sparse {
    PyObject ob_base;
    pk_sparse *handle;
    PyObject *arrays; /* a tuple of its parts, through which calls are ordered */
} py_sparse;

static PyTypeObject *sparse_type;

static bool add_parts(py_call *call, PyObject *arrays) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(arrays); i++) {
        PyObject *part = PyTuple_GetItem(arrays, i);
        if (!(py_is_array(part) || py_refuse_type("a part of A", part, "an Array")) ||
            !py_call_add(call, "A", part, false))
            return false;
    }
    return true;
}

bool py_call_add_sparse(py_call *call, const pk_sparse **matrix, PyObject *object, PyObject *x, PyObject *out) {
    call->kept = PyObject_CallFunctionObjArgs(py_layer.read_sparse, object, x, out ? out : Py_None, NULL);
    if (!call->kept)
        return false;
    const py_sparse *sparse = (py_sparse *)call->kept;
    *matrix = sparse->handle;
    return add_parts(call, sparse->arrays);
}

typedef enum making_way { WRAP, CREATE, TRANSPOSE, CONJ, COPY } making_way;

typedef struct making {
    making_way way;
    int64_t rows, columns, base;
    const pk_sparse *source;
    pk_sparse *made;
} making;

static pk_status run_make(py_call *call, pk_queue *queue, void *state) {
    making *m = state;
    switch (m->way) {
    case TRANSPOSE: return pk_sparse_transpose(&m->made, queue, m->source);
    case CONJ: return pk_sparse_conj(&m->made, queue, m->source);
    case COPY: return pk_sparse_copy(&m->made, queue, m->source);
    default:
        return (m->way == WRAP ? pk_sparse_wrap : pk_sparse_create)(
            &m->made, queue, m->rows, m->columns, py_call_array(call, ROW_STARTS), py_call_array(call, COLUMN_INDICES),
            py_call_array(call, VALUES), PK_PARAMS(pk_sparse_params, .base = m->base));
    }
}

/* Whether a part of the new matrix is in the memory of the operand at the same place. */
static bool is_shared(making_way way, int part) {
    return way == WRAP || way == CONJ || (way == TRANSPOSE && part == VALUES) || (way == COPY && part != VALUES);
}

static PyObject *arrays_of(const making *m, py_call *call) {
    pk_sparse_info info = {.size = sizeof info};
    if (!py_succeeded(pk_sparse_query(m->made, &info)))
        return NULL;
    const pk_array *const parts[] = {info.values, info.column_indices, info.row_starts, info.order};
    const int count = info.order ? PY_SPARSE_PARTS : ORDER;
    PyObject *arrays = PyTuple_New(count);
    for (int i = 0; arrays && i < count; i++) {
        pk_array *handle = pk_array_retain((pk_array *)parts[i]);
        PyObject *array = is_shared(m->way, i) ? py_array_adopt(handle, call->operands[i].array->storage, NULL, NULL)
                                               : py_call_adopt(call, handle);
        if (!array || PyTuple_SetItem(arrays, i, array) != 0)
            Py_CLEAR(arrays);
    }
    return arrays;
}

static PyObject *make(making *m, PyObject *operands) {
    py_call call;
    bool ok = py_call_begin(&call, PY_SPARSE_PARTS) && add_parts(&call, operands);
    call.is_view = call.stays_with_data = m->way == CONJ;
    ok = ok && py_call_run(&call, run_make, m);
    PyObject *arrays = ok ? arrays_of(m, &call) : NULL;
    py_sparse *sparse = arrays ? (py_sparse *)PyType_GenericAlloc(sparse_type, 0) : NULL;
    if (sparse) {
        sparse->handle = m->made;
        sparse->arrays = arrays;
    } else {
        PY_WITHOUT_GIL(pk_sparse_release(m->made));
        Py_XDECREF(arrays);
    }
    py_call_end(&call, false);
    return (PyObject *)sparse;
}

/* Sparse((values, column_indices, row_starts or row_indices), rows, columns, base, are_triplets) */
static PyObject *sparse_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyObject *operands, *rows, *columns, *base;
    int are_triplets;
    if (!PyArg_ParseTuple(arguments, "O!OOOp", &PyTuple_Type, &operands, &rows, &columns, &base, &are_triplets))
        return NULL;
    making m = {.way = are_triplets ? CREATE : WRAP};
    const bool ok = py_expect_arguments("a sparse matrix", PyTuple_Size(operands), ORDER, ORDER) &&
                    py_read_integer("the shape", rows, &m.rows) && py_read_integer("the shape", columns, &m.columns) &&
                    py_read_integer("base", base, &m.base);
    return ok ? make(&m, operands) : NULL;
}

static PyObject *derive(PyObject *object, making_way way) {
    const py_sparse *source = (py_sparse *)object;
    return make(&(making){.way = way, .source = source->handle}, source->arrays);
}

static PyObject *sparse_transpose(PyObject *sparse, PyObject *nothing) {
    return derive(sparse, TRANSPOSE);
}

static PyObject *sparse_conj(PyObject *sparse, PyObject *nothing) {
    return derive(sparse, CONJ);
}

static PyObject *sparse_copy(PyObject *sparse, PyObject *nothing) {
    return derive(sparse, COPY);
}

static void sparse_dealloc(PyObject *object) {
    py_sparse *sparse = (py_sparse *)object;
    PY_WITHOUT_GIL(pk_sparse_release(sparse->handle));
    Py_DECREF(sparse->arrays);
    py_free_object(object);
}

static PyObject *get_arrays(PyObject *sparse, void *closure) {
    return Py_NewRef(((py_sparse *)sparse)->arrays);
}

static PyObject *get_sizes(PyObject *sparse, void *closure) {
    pk_sparse_info info = {.size = sizeof info};
    if (!py_succeeded(pk_sparse_query(((py_sparse *)sparse)->handle, &info)))
        return NULL;
    return Py_BuildValue("LLL", (long long)info.rows, (long long)info.columns, (long long)info.base);
}

static PyMethodDef methods[] = {
    {"transpose", sparse_transpose, METH_NOARGS, NULL},
    {"conj", sparse_conj, METH_NOARGS, NULL},
    {"copy", sparse_copy, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"arrays", get_arrays, NULL, "The values, the column indices, the row starts, and for a transpose its order.",
     NULL},
    {"sizes", get_sizes, NULL, "The rows, the columns and the base.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    PY_SLOT(Py_tp_new, sparse_new),
    PY_SLOT(Py_tp_dealloc, sparse_dealloc),
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

static PyType_Spec spec = {"polykern._core.Sparse", sizeof(py_sparse), 0, Py_TPFLAGS_DEFAULT, slots};

bool py_add_sparse(PyObject *module) {
    sparse_type = py_add_class(module, &spec);
    return sparse_type != NULL;
}
