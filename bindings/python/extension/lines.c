#include "lines.h"

#include "absence.h"
#include "call.h"
#include "operations.h"
#include "program.h"
#include "shape.h"
#include "types.h"

/* Gives the output at a place among the operands, or for -1 makes one in the shape of the first. */
static pk_status find_output(pk_array **out, pk_array **made, py_call *call, pk_queue *queue, int place,
                             pk_dtype type) {
    if (place < 0)
        PK_TRY(py_create_elementwise(made, queue, type, 1, call->args));
    *out = place < 0 ? *made : py_call_array(call, place);
    return PK_OK;
}

static pk_status finish_output(pk_array **made, const py_call *call, pk_queue *queue) {
    return *made ? py_inherit_absence_of_all(made, queue, 1, call->args, 0) : PK_OK;
}

typedef struct scanning {
    pk_reduce_op op;
    pk_scan_params params;
    int axis;
    int init, out; /* among the call's operands, or -1 */
} scanning;

static pk_dtype scanned_type(pk_reduce_op op, pk_dtype type) {
    return op == PK_ANY || op == PK_ALL ? PK_BOOL : op == PK_SUM || op == PK_PROD ? py_total_type(type) : type;
}

static pk_status run_scan(py_call *call, pk_queue *queue, void *state) {
    scanning *s = state;
    const pk_array *x = py_call_array(call, 0);
    pk_array *out;
    PK_TRY(find_output(&out, &call->result, call, queue, s->out, scanned_type(s->op, pk_array_dtype(x))));
    s->params.init = py_call_value(call, s->init);
    PK_TRY(pk_scan(queue, out, s->op, x, py_axis_of(x, s->axis), &s->params));
    return finish_output(&call->result, call, queue);
}

/* scan(op, x, axis, init, exclusive, out, combine, program) gives a new array, or None if there is an `out`. */
static PyObject *scan(PyObject *module, PyObject *arguments) {
    PyObject *op, *x, *axis, *init, *out, *combine, *program;
    int is_exclusive;
    if (!PyArg_ParseTuple(arguments, "OOOOpOOO", &op, &x, &axis, &init, &is_exclusive, &out, &combine, &program))
        return NULL;
    scanning s = {.params = {.size = sizeof s.params, .is_exclusive = is_exclusive}};
    py_call call;
    const bool ok = py_call_begin(&call, 3) &&
                    py_read_operator(op, combine == Py_None ? NULL : combine, &s.op, &s.params.combine) &&
                    py_read_program(program, &s.params.program) && py_read_axis(axis, &s.axis) &&
                    py_call_add_array(&call, "x", x, false) && py_call_add_option(&call, &s.init, "init", init) &&
                    py_call_add_output(&call, &s.out, "out", out) && py_call_run(&call, run_scan, &s);
    return py_call_end(&call, ok);
}

typedef struct sorting {
    int axis, is_descending;
    int finds_positions;
    int out, out_values;   /* among the call's operands, or -1 */
    pk_array *made_values; /* beside the call's result */
} sorting;

static pk_status run_sort(py_call *call, pk_queue *queue, void *state) {
    const sorting *s = state;
    const pk_array *keys = py_call_array(call, 0);
    pk_array *out;
    PK_TRY(find_output(&out, &call->result, call, queue, s->out, s->finds_positions ? PK_I64 : pk_array_dtype(keys)));
    PK_TRY((s->finds_positions ? pk_argsort : pk_sort)(queue, out, keys, py_axis_of(keys, s->axis),
                                                       PK_PARAMS(pk_sort_params, .is_descending = s->is_descending)));
    return finish_output(&call->result, call, queue);
}

/* sort(keys, axis, descending, out, finds_positions) gives a new array, or None if there is an `out`. */
static PyObject *sort(PyObject *module, PyObject *arguments) {
    PyObject *keys, *axis, *out;
    sorting s = {0};
    if (!PyArg_ParseTuple(arguments, "OOpOp", &keys, &axis, &s.is_descending, &out, &s.finds_positions))
        return NULL;
    py_call call;
    const bool ok = py_call_begin(&call, 2) && py_read_axis(axis, &s.axis) &&
                    py_call_add_array(&call, "keys", keys, false) && py_call_add_output(&call, &s.out, "out", out) &&
                    py_call_run(&call, run_sort, &s);
    return py_call_end(&call, ok);
}

static pk_status run_sort_by_key(py_call *call, pk_queue *queue, void *state) {
    sorting *s = state;
    const pk_array *keys = py_call_array(call, 0), *values = py_call_array(call, 1);
    pk_array *out_keys, *out_values;
    PK_TRY(find_output(&out_keys, &call->result, call, queue, s->out, pk_array_dtype(keys)));
    PK_TRY(find_output(&out_values, &s->made_values, call, queue, s->out_values, pk_array_dtype(values)));
    PK_TRY(pk_sort_by_key(queue, out_keys, out_values, keys, values, py_axis_of(keys, s->axis),
                          PK_PARAMS(pk_sort_params, .is_descending = s->is_descending)));
    PK_TRY(finish_output(&call->result, call, queue));
    return finish_output(&s->made_values, call, queue);
}

/* sort_by_key(keys, values, axis, descending, out_keys, out_values) gives a pair, with None for an output that is
 * given. */
static PyObject *sort_by_key(PyObject *module, PyObject *arguments) {
    PyObject *keys, *values, *axis, *out_keys, *out_values;
    sorting s = {0};
    if (!PyArg_ParseTuple(arguments, "OOOpOO", &keys, &values, &axis, &s.is_descending, &out_keys, &out_values))
        return NULL;
    py_call call;
    const bool ok =
        py_call_begin(&call, 4) && py_read_axis(axis, &s.axis) && py_call_add_array(&call, "keys", keys, false) &&
        py_call_add_array(&call, "values", values, false) && py_call_add_output(&call, &s.out, "out_keys", out_keys) &&
        py_call_add_output(&call, &s.out_values, "out_values", out_values) && py_call_run(&call, run_sort_by_key, &s);
    return py_call_end_with_pair(&call, ok, s.made_values);
}

static PyMethodDef functions[] = {
    {"scan", scan, METH_VARARGS, NULL},
    {"sort", sort, METH_VARARGS, NULL},
    {"sort_by_key", sort_by_key, METH_VARARGS, NULL},
    {0},
};

bool py_add_lines(PyObject *module) {
    return PyModule_AddFunctions(module, functions) == 0;
}
