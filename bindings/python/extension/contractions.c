#include "contractions.h"

#include "absence.h"
#include "call.h"
#include "operations.h"
#include "types.h"

/* A network comes as (operands, subscripts, labels, path, memory_limit), where the labels and the path are bytes that
 * hold ints, or None. The labels start with the count of each operand's. */
typedef struct contraction {
    py_call call; /* the operands, then those of alpha, beta, the result and the gradients that are given */
    int count;
    const char *subscripts;
    const int *ranks;
    pk_einsum_params params;
    int alpha, beta, result; /* among the call's operands, or -1 */
    bool *is_wanted;
    pk_array **arrays; /* the operands, and then the gradients */
    int rank;
    int64_t shape[PK_MAX_RANK];
    pk_einsum_info info;
    int *path;
} contraction;

/* End it even if this fails. */
static bool begin(contraction *c, PyObject *network, PyObject *alpha, PyObject *beta) {
    *c = (contraction){.params.size = sizeof c->params, .result = -1};
    PyObject *operands, *subscripts;
    const char *labels, *path;
    Py_ssize_t label_bytes, path_bytes;
    long long limit;
    if (!PyArg_ParseTuple(network, "O!Oz#z#L", &PyTuple_Type, &operands, &subscripts, &labels, &label_bytes, &path,
                          &path_bytes, &limit))
        return false;
    const Py_ssize_t count = PyTuple_Size(operands);
    if (count > PK_MAX_EINSUM_OPERANDS)
        return py_refuse(PK_ERROR_LIMIT, "there are %zd operands, but the limit is %d", count, PK_MAX_EINSUM_OPERANDS);
    c->count = (int)count;
    c->ranks = (const int *)labels;
    c->params.labels = labels ? c->ranks + count : NULL;
    c->params.label_count = labels ? label_bytes / (Py_ssize_t)sizeof(int) - count : 0;
    c->params.path = (const int *)path;
    c->params.path_length = path_bytes / (Py_ssize_t)sizeof(int);
    c->params.memory_limit = limit;
    c->subscripts = labels ? NULL : py_read_text("subscripts", subscripts);
    if ((!labels && !c->subscripts) || !py_call_begin(&c->call, 2 * count + 3))
        return false;
    c->arrays = PyMem_Calloc((size_t)count + 1, 2 * sizeof(void *) + sizeof(bool));
    if (!c->arrays)
        return PyErr_NoMemory();
    c->is_wanted = (bool *)(c->arrays + 2 * count);
    for (int i = 0; i < c->count; i++)
        if (!py_call_add_array(&c->call, "an operand", PyTuple_GetItem(operands, i), false))
            return false;
    return py_call_add_option(&c->call, &c->alpha, "alpha", alpha) &&
           py_call_add_option(&c->call, &c->beta, "beta", beta);
}

static PyObject *end(contraction *c, bool ok) {
    PyMem_Free(c->arrays);
    return py_call_end(&c->call, ok);
}

static bool add_result(contraction *c, const char *name, PyObject *object, bool is_written) {
    c->result = c->call.count;
    return py_call_add_array(&c->call, name, object, is_written);
}

/* Once the call has wrapped its operands. */
static pk_status collect(contraction *c) {
    c->params.alpha = py_call_value(&c->call, c->alpha);
    c->params.beta = py_call_value(&c->call, c->beta);
    for (int i = 0, next = c->result + 1; i < c->count; i++) {
        c->arrays[i] = py_call_array(&c->call, i);
        c->arrays[c->count + i] = c->is_wanted[i] ? py_call_array(&c->call, next++) : NULL;
        if (c->ranks && c->ranks[i] != pk_array_rank(c->arrays[i])) {
            char message[96];
            snprintf(message, sizeof message, "operand %d has %d axes, but %d labels", i, pk_array_rank(c->arrays[i]),
                     c->ranks[i]);
            pk_set_last_error(message);
            return PK_ERROR_ARGUMENT;
        }
    }
    return PK_OK;
}

static pk_status run_shape(py_call *call, pk_queue *queue, void *state) {
    contraction *c = state;
    const pk_status status = collect(c);
    return status == PK_OK ? pk_einsum_shape(queue, c->subscripts, c->count, c->arrays, &c->params, &c->rank, c->shape)
                           : status;
}

/* einsum_shape(network) gives bytes that hold 64-bit integers. */
static PyObject *einsum_shape(PyObject *module, PyObject *network) {
    contraction c;
    const bool ok = begin(&c, network, Py_None, Py_None) && py_call_run(&c.call, run_shape, &c);
    Py_XDECREF(end(&c, ok));
    return ok ? PyBytes_FromStringAndSize((const char *)c.shape, (Py_ssize_t)sizeof c.shape[0] * c.rank) : NULL;
}

static pk_status create_result(contraction *c, pk_queue *queue) {
    const pk_status status = run_shape(&c->call, queue, c);
    pk_dtype type = PK_BOOL;
    for (int i = 0; i < c->count; i++)
        type = py_promoted_type(type, pk_array_dtype(c->arrays[i]));
    return status == PK_OK
               ? pk_array_create(&c->call.result, queue, py_type_beside(type, c->params.alpha), c->rank, c->shape, NULL)
               : status;
}

static pk_status run_einsum(py_call *call, pk_queue *queue, void *state) {
    contraction *c = state;
    PK_TRY(c->result < 0 ? create_result(c, queue) : collect(c));
    PK_TRY(pk_einsum(queue, c->result < 0 ? call->result : py_call_array(call, c->result), c->subscripts, c->count,
                     c->arrays, &c->params));
    return c->result < 0
               ? py_inherit_absence_by_labels(&call->result, queue, c->subscripts, c->count, c->arrays, &c->params)
               : PK_OK;
}

/* einsum(network, alpha, beta, out) gives a new array, or None if there is an `out`. */
static PyObject *einsum(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    if (!py_expect_arguments("einsum", count, 4, 4))
        return NULL;
    contraction c;
    const bool ok = begin(&c, given[0], given[1], given[2]) &&
                    (given[3] == Py_None ? py_check_no_beta(py_call_value(&c.call, c.beta))
                                         : add_result(&c, "out", given[3], true)) &&
                    py_call_run(&c.call, run_einsum, &c);
    return end(&c, ok);
}

static pk_status run_grad(py_call *call, pk_queue *queue, void *state) {
    contraction *c = state;
    const pk_status status = collect(c);
    return status == PK_OK ? pk_einsum_grad(queue, c->arrays + c->count, c->subscripts, c->count, c->arrays,
                                            py_call_array(call, c->result), &c->params)
                           : status;
}

static bool add_gradients(contraction *c, PyObject *gradients) {
    for (int i = 0; i < c->count; i++) {
        PyObject *gradient = PyTuple_GetItem(gradients, i);
        c->is_wanted[i] = gradient != Py_None;
        if (!gradient || (c->is_wanted[i] && !py_call_add_array(&c->call, "a gradient", gradient, true)))
            return false;
    }
    return true;
}

/* einsum_grad(network, alpha, beta, cotangent, gradients) */
static PyObject *einsum_grad(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    if (!py_expect_arguments("einsum_grad", count, 5, 5))
        return NULL;
    contraction c;
    const bool ok = begin(&c, given[0], given[1], given[2]) && add_result(&c, "the cotangent", given[3], false) &&
                    add_gradients(&c, given[4]) && py_call_run(&c.call, run_grad, &c);
    return end(&c, ok);
}

static pk_status run_query(py_call *call, pk_queue *queue, void *state) {
    contraction *c = state;
    c->info.size = sizeof c->info;
    const pk_status status = collect(c);
    return status == PK_OK ? pk_einsum_query(queue, c->subscripts, c->count, c->arrays, &c->params, &c->info, c->path)
                           : status;
}

/* einsum_query(network) gives the path as bytes, and then the figures. */
static PyObject *einsum_query(PyObject *module, PyObject *network) {
    contraction c;
    bool ok = begin(&c, network, Py_None, Py_None);
    PyObject *path =
        ok ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)sizeof(int) * 2 * (c.count > 0 ? c.count - 1 : 0)) : NULL;
    c.path = path ? (int *)PyBytes_AsString(path) : NULL;
    ok = path && py_call_run(&c.call, run_query, &c);
    Py_XDECREF(end(&c, ok));
    PyObject *figures = ok ? Py_BuildValue("Odddd", path, c.info.operations, c.info.memory, c.info.gradient_operations,
                                           c.info.gradient_memory)
                           : NULL;
    Py_XDECREF(path);
    return figures;
}

/* That of an integer operand is real, and as precise as NumPy would make its product with the cotangent. */
static pk_status run_create_gradient(py_call *call, pk_queue *queue, void *state) {
    const pk_array *operand = py_call_array(call, 0);
    pk_dtype type = pk_array_dtype(operand);
    if (type < PK_F16) {
        type = py_promoted_type(py_promoted_type(type, PK_F32), pk_array_dtype(py_call_array(call, 1)));
        type = type == PK_F32 || type == PK_C64 ? PK_F32 : PK_F64;
    }
    int64_t shape[PK_MAX_RANK];
    for (int axis = 0; axis < pk_array_rank(operand); axis++)
        shape[axis] = pk_array_extent(operand, axis);
    PK_TRY(pk_array_create(&call->result, queue, type, pk_array_rank(operand), shape, NULL));
    return py_inherit_absence_of_all(&call->result, queue, 1, call->args, 0);
}

/* create_gradient(operand, cotangent) */
static PyObject *create_gradient(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    py_call call;
    const bool ok = py_call_begin(&call, 2) && py_expect_arguments("create_gradient", count, 2, 2) &&
                    py_call_add_array(&call, "an operand", given[0], false) &&
                    py_call_add_array(&call, "the cotangent", given[1], false);
    return py_call_end(&call, ok && py_call_run(&call, run_create_gradient, NULL));
}

static PyMethodDef functions[] = {
    {"einsum", PY_FAST(einsum), METH_FASTCALL, NULL},
    {"einsum_grad", PY_FAST(einsum_grad), METH_FASTCALL, NULL},
    {"einsum_shape", einsum_shape, METH_O, NULL},
    {"einsum_query", einsum_query, METH_O, NULL},
    {"create_gradient", PY_FAST(create_gradient), METH_FASTCALL, NULL},
    {0},
};

bool py_add_contractions(PyObject *module) {
    return PyModule_AddFunctions(module, functions) == 0;
}
