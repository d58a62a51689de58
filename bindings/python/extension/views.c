#include "views.h"

#include "call.h"

/* An axis may be dropped for each one that is added. */
enum { MAX_INDICES = 2 * PK_MAX_RANK };

typedef struct py_index_set {
    PyObject ob_base;
    pk_index_set *handle;
    PyObject *arrays; /* a tuple of those that it reads */
} py_index_set;

static PyTypeObject *index_set_type;

static bool begin_view(py_call *call, Py_ssize_t capacity, PyObject *array) {
    if (!py_call_begin(call, capacity) || !(py_is_array(array) || py_refuse_type("the array", array, "an Array")))
        return false;
    call->is_view = call->stays_with_data = true;
    call->record = ((py_array *)array)->record;
    call->lists = ((py_array *)array)->lists;
    return py_call_add(call, "the array", array, false);
}

typedef struct indexing {
    int count;
    pk_index indices[MAX_INDICES];
    PyObject *read; /* a tuple of the arrays that the view's index sets read, or NULL */
} indexing;

static pk_status run_index(py_call *call, pk_queue *queue, void *state) {
    indexing *x = state;
    return pk_array_view(&call->result, queue, py_call_array(call, 0), x->count, x->indices);
}

static bool read_range(pk_index *index, PyObject *range) {
    long long start, stop, step;
    if (!PyArg_ParseTuple(range, "LLL", &start, &stop, &step))
        return false;
    *index = pk_index_range(start, stop, step);
    return true;
}

static bool read_set(indexing *x, pk_index *index, const py_index_set *set) {
    *index = pk_index_of_set(set->handle);
    PyObject *earlier = x->read;
    x->read = earlier ? PySequence_Concat(earlier, set->arrays) : Py_NewRef(set->arrays);
    Py_XDECREF(earlier);
    return x->read != NULL;
}

/* Ellipsis is one whole axis, a tuple is a range, and bytes are a list of int64. */
static bool read_index(indexing *x, pk_index *index, PyObject *given) {
    if (PyTuple_Check(given))
        return read_range(index, given);
    if (PyObject_TypeCheck(given, index_set_type))
        return read_set(x, index, (py_index_set *)given);
    if (given == Py_Ellipsis || given == Py_None) {
        *index = given == Py_None ? pk_index_new_axis() : pk_index_whole();
        return true;
    }
    if (PyBytes_Check(given)) {
        *index = pk_index_list(PK_I64, PyBytes_Size(given) / (Py_ssize_t)sizeof(int64_t), PyBytes_AsString(given), 0);
        return true;
    }
    *index = pk_index_at(0);
    return py_read_integer("an index", given, &index->start);
}

/* index(array, indices) */
static PyObject *take(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    py_call call;
    indexing x;
    if (!py_expect_arguments("index", count, 2, 2))
        return NULL;
    bool ok = begin_view(&call, 1, given[0]) &&
              (PyTuple_Check(given[1]) || py_refuse_type("indices", given[1], "a tuple")) &&
              (PyTuple_Size(given[1]) <= MAX_INDICES ||
               py_refuse(PK_ERROR_LIMIT, "the view would have more than %d axes", PK_MAX_RANK));
    x.read = Py_XNewRef(call.lists);
    for (x.count = 0; ok && x.count < PyTuple_Size(given[1]); x.count++)
        ok = read_index(&x, &x.indices[x.count], PyTuple_GetItem(given[1], x.count));
    call.lists = x.read;
    PyObject *view = py_call_end(&call, ok && py_call_run(&call, run_index, &x));
    Py_XDECREF(x.read);
    return view;
}

enum { PERMUTE, BROADCAST, RESHAPE, CONJ, REAL, IMAG, READ_ONLY, DIAGONAL, MEMBER };

typedef struct rearrangement {
    int kind, count;
    int64_t numbers[PK_MAX_RANK];
} rearrangement;

static pk_status run_rearrange(py_call *call, pk_queue *queue, void *state) {
    const rearrangement *r = state;
    const pk_array *array = py_call_array(call, 0);
    pk_array **view = &call->result;
    int axes[PK_MAX_RANK];
    switch (r->kind) {
    case PERMUTE:
        for (int i = 0; i < r->count; i++)
            axes[i] = (int)r->numbers[i];
        return pk_array_permute(view, queue, array, r->count, axes);
    case BROADCAST: return pk_array_broadcast(view, queue, array, r->count, r->numbers);
    case RESHAPE: return pk_array_reshape(view, queue, array, r->count, r->numbers);
    case CONJ: return pk_array_conj(view, queue, array);
    case REAL: return pk_array_real(view, queue, array);
    case IMAG: return pk_array_imag(view, queue, array);
    case READ_ONLY: return pk_array_read_only(view, queue, array);
    case DIAGONAL: return pk_array_diagonal(view, queue, array, r->numbers[0]);
    default: return pk_array_member(view, queue, array, (size_t)r->numbers[0], (pk_dtype)r->numbers[1]);
    }
}

/* view(array, kind[, numbers[, record]]) */
static PyObject *view(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    static const char *const kinds[] = {"permute", "broadcast", "reshape",  "conj",   "real",
                                        "imag",    "read_only", "diagonal", "member", NULL};
    if (!py_expect_arguments("view", count, 2, 4))
        return NULL;
    rearrangement r = {0};
    py_call call;
    const bool ok = begin_view(&call, 1, given[0]) && py_read_choice("kind", given[1], kinds, &r.kind) &&
                    (count < 3 || py_read_integers("the shape", given[2], PK_MAX_RANK, &r.count, r.numbers));
    if (count > 3)
        call.record = given[3];
    return py_call_end(&call, ok && py_call_run(&call, run_rearrange, &r));
}

static pk_status run_present(py_call *call, pk_queue *queue, void *state) {
    return pk_array_present(&call->result, queue, py_call_array(call, 0));
}

static PyObject *present(PyObject *module, PyObject *array) {
    py_call call;
    const bool ok = begin_view(&call, 1, array);
    call.reads_sets = call.needs_values = true;
    call.lists = NULL;
    return py_call_end(&call, ok && py_call_run(&call, run_present, NULL));
}

typedef struct set_making {
    pk_index_set *set;
    int is_distinct;
} set_making;

static pk_status run_make_set(py_call *call, pk_queue *queue, void *state) {
    set_making *s = state;
    return pk_index_set_create(&s->set, queue, py_call_array(call, 0),
                               PK_PARAMS(pk_index_set_params, .count = call->count > 1 ? py_call_array(call, 1) : NULL,
                                         .is_distinct = s->is_distinct));
}

/* The operands, and all that they read in turn. */
static PyObject *arrays_read_by(const py_call *call) {
    PyObject *arrays = PyList_New(0);
    for (const py_operand *operand = call->operands; arrays && operand < call->operands + call->count; operand++)
        if (PyList_Append(arrays, operand->object) != 0 ||
            (operand->array->lists && PyList_SetSlice(arrays, 0, 0, operand->array->lists) != 0))
            Py_CLEAR(arrays);
    PyObject *tuple = arrays ? PyList_AsTuple(arrays) : NULL;
    Py_XDECREF(arrays);
    return tuple;
}

static PyObject *index_set_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyObject *indices, *count;
    set_making s = {0};
    if (!PyArg_ParseTuple(arguments, "OOp", &indices, &count, &s.is_distinct))
        return NULL;
    py_call call;
    const bool ok = begin_view(&call, 2, indices) &&
                    (count == Py_None || ((py_is_array(count) || py_refuse_type("count", count, "an Array")) &&
                                          py_call_add(&call, "count", count, false))) &&
                    py_call_run(&call, run_make_set, &s);
    PyObject *arrays = ok ? arrays_read_by(&call) : NULL;
    py_index_set *set = arrays ? (py_index_set *)PyType_GenericAlloc(type, 0) : NULL;
    if (set) {
        set->handle = s.set;
        set->arrays = arrays;
    } else {
        PY_WITHOUT_GIL(pk_index_set_release(s.set));
        Py_XDECREF(arrays);
    }
    py_call_end(&call, false);
    return (PyObject *)set;
}

static void index_set_dealloc(PyObject *object) {
    py_index_set *set = (py_index_set *)object;
    PY_WITHOUT_GIL(pk_index_set_release(set->handle));
    Py_DECREF(set->arrays);
    py_free_object(object);
}

static PyType_Slot slots[] = {PY_SLOT(Py_tp_new, index_set_new), PY_SLOT(Py_tp_dealloc, index_set_dealloc), {0}};

static PyType_Spec spec = {"polykern._core.IndexSet", sizeof(py_index_set), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                           slots};

static PyMethodDef functions[] = {
    {"index", PY_FAST(take), METH_FASTCALL, NULL},
    {"present", present, METH_O, NULL},
    {"view", PY_FAST(view), METH_FASTCALL, NULL},
    {0},
};

bool py_add_views(PyObject *module) {
    index_set_type = py_add_class(module, &spec);
    return index_set_type && PyModule_AddFunctions(module, functions) == 0;
}
