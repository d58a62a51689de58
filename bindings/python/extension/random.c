#include "random.h"

#include "call.h"
#include "shape.h"

enum { SEED, STREAM, OFFSET, LOW, HIGH, MEAN, DEVIATION, NUMBER_COUNT };

typedef struct drawing {
    int distribution;
    py_shape shape;                 /* of rank -1 if it is left to `out` */
    int type;                       /* likewise 0 */
    int out, numbers[NUMBER_COUNT]; /* among the call's operands, or -1 */
} drawing;

static pk_status check_out(const drawing *d, const pk_array *out) {
    bool has_shape = d->shape.rank < 0 || d->shape.rank == pk_array_rank(out);
    for (int i = 0; i < d->shape.rank; i++)
        has_shape &= d->shape.sizes[i] == pk_array_extent(out, i);
    if (has_shape && (!d->type || (pk_dtype)d->type == pk_array_dtype(out)))
        return PK_OK;
    pk_set_last_error(has_shape ? "dtype is not that of out" : "shape is not that of out");
    return PK_ERROR_ARGUMENT;
}

static pk_status run_random(py_call *call, pk_queue *queue, void *state) {
    const drawing *d = state;
    const pk_status status =
        d->out < 0 ? pk_array_create(&call->result, queue, (pk_dtype)d->type, d->shape.rank, d->shape.sizes, NULL)
                   : check_out(d, py_call_array(call, d->out));
    if (status != PK_OK)
        return status;
    pk_value numbers[NUMBER_COUNT];
    for (int i = 0; i < NUMBER_COUNT; i++)
        numbers[i] = py_call_value(call, d->numbers[i]);
    return pk_random(
        queue, d->out < 0 ? call->result : py_call_array(call, d->out), (pk_distribution)d->distribution, numbers[SEED],
        PK_PARAMS(pk_random_params, .stream = numbers[STREAM], .offset = numbers[OFFSET], .low = numbers[LOW],
                  .high = numbers[HIGH], .mean = numbers[MEAN], .deviation = numbers[DEVIATION]));
}

/* random(distribution, shape, type, out, seed, stream, offset, low, high, mean, deviation) gives a new array, or None
 * if there is an `out`. */
static PyObject *draw(PyObject *module, PyObject *arguments) {
    static const char *const names[] = {"seed", "stream", "offset", "low", "high", "mean", "deviation"};
    PyObject *shape, *out, *given[NUMBER_COUNT];
    drawing d = {.shape.rank = -1};
    if (!PyArg_ParseTuple(arguments, "iOiOOOOOOOO", &d.distribution, &shape, &d.type, &out, &given[SEED],
                          &given[STREAM], &given[OFFSET], &given[LOW], &given[HIGH], &given[MEAN], &given[DEVIATION]))
        return NULL;
    py_call call;
    bool ok = py_call_begin(&call, 1 + NUMBER_COUNT) && py_call_add_output(&call, &d.out, "out", out) &&
              (shape == Py_None || py_read_integers("the shape", shape, PK_MAX_RANK, &d.shape.rank, d.shape.sizes));
    for (int i = 0; ok && i < NUMBER_COUNT; i++)
        ok = py_call_add_option(&call, &d.numbers[i], names[i], given[i]);
    return py_call_end(&call, ok && py_call_run(&call, run_random, &d));
}

static PyMethodDef functions[] = {
    {"random", draw, METH_VARARGS, NULL},
    {0},
};

bool py_add_random(PyObject *module) {
    return PyModule_AddFunctions(module, functions) == 0;
}
