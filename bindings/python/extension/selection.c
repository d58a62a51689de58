#include "selection.h"

#include "keywords.h"
#include "program.h"
#include "shape.h"

typedef struct selection {
    const char *condition;
    pk_select_params params;
    int operand_count;
    int indices, count;   /* among the call's operands, or both -1 */
    pk_array *made_count; /* beside the call's result */
    py_shape whole;
} selection;

/* There is room for every place. A shape with too many is left for the operation to refuse. */
static pk_status create_set(selection *s, py_call *call, pk_queue *queue) {
    int64_t places = 1;
    for (int i = 0; i < s->whole.rank; i++)
        if (__builtin_mul_overflow(places, s->whole.sizes[i], &places))
            places = 0;
    const pk_status status = pk_array_create(&call->result, queue, PK_I64, 1, &places, NULL);
    return status == PK_OK ? pk_array_create(&s->made_count, queue, PK_I64, 0, NULL, NULL) : status;
}

static pk_status run_select(py_call *call, pk_queue *queue, void *state) {
    selection *s = state;
    const bool is_new = s->indices < 0;
    PK_TRY(py_check_keywords(call, s->condition, s->operand_count));
    py_shape_of_operands(&s->whole, s->operand_count, call->args);
    if (is_new)
        PK_TRY(create_set(s, call, queue));
    return pk_select(queue, is_new ? call->result : py_call_array(call, s->indices),
                     is_new ? s->made_count : py_call_array(call, s->count), s->condition, s->operand_count, call->args,
                     &s->params);
}

enum { CONDITION, OPERANDS, PROGRAM, INDICES, COUNT, ARGUMENT_COUNT };

static bool read_selection(selection *s, py_call *call, PyObject *const *given) {
    s->operand_count = call->count;
    for (int i = 0; i < call->count; i++)
        call->operands[i].is_written = false;
    s->condition = py_read_text("condition", given[CONDITION]);
    return s->condition && py_read_program(given[PROGRAM], &s->params.program) &&
           py_call_add_output(call, &s->indices, "indices", given[INDICES]) &&
           py_call_add_output(call, &s->count, "count", given[COUNT]) &&
           ((s->indices < 0) == (s->count < 0) ||
            py_refuse(PK_ERROR_ARGUMENT, "out has no count, so it could not say how many places there are"));
}

/* select(condition, operands, program, indices, count, **more_operands) gives a pair, of new indices and their count or
 * of two Nones if those are given, and then the operands' shape as bytes that hold 64-bit integers. */
static PyObject *select_where(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    if (!py_expect_arguments("select", count, ARGUMENT_COUNT, ARGUMENT_COUNT))
        return NULL;
    static const char *const no_options[] = {NULL};
    const py_keywords keywords = {given[OPERANDS], names, given + count};
    selection s = {.params.size = sizeof s.params};
    py_call call;
    const bool ok = py_call_begin(&call, py_keywords_count(&keywords) + 2) &&
                    py_call_add_keywords(&call, &keywords, no_options, NULL) && read_selection(&s, &call, given) &&
                    py_call_run(&call, run_select, &s);
    PyObject *pair = py_call_end_with_pair(&call, ok, s.made_count);
    return pair ? Py_BuildValue("Ny#", pair, (const char *)s.whole.sizes, (Py_ssize_t)sizeof(int64_t) * s.whole.rank)
                : NULL;
}

static PyMethodDef functions[] = {
    {"select", PY_FAST(select_where), METH_FASTCALL | METH_KEYWORDS, NULL},
    {0},
};

bool py_add_selection(PyObject *module) {
    return PyModule_AddFunctions(module, functions) == 0;
}
