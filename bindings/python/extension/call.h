/* One call into the library: reading its operands, choosing its queue, and ordering it with other queues.
 *
 *     py_call call;
 *     const bool ok = py_call_begin(&call, 2) && py_call_add(...) && py_call_add(...) && py_call_run(&call, step,
 * &state); return py_call_end(&call, ok);
 */
#ifndef PK_PYTHON_CALL_H
#define PK_PYTHON_CALL_H

#include "operand.h"
#include "turns.h"

typedef struct py_call py_call;

/* Runs with the queue's lock and without the GIL, once every operand has its value. */
typedef pk_status py_step(py_call *call, pk_queue *queue, void *state);

struct py_call {
    /* Set these before running. */
    py_step *find_writes; /* clears `is_written` where it can; called only where that makes a difference */
    bool is_for_kernel;
    bool stays_with_data;     /* it reads or views one array, and may do so under a queue of any device */
    bool is_view;             /* it touches no element, and its result shares the first operand's memory */
    bool reads_sets;          /* a view that does look at the operand's index sets */
    bool is_assignment;       /* the user names its output as Python does any array's: it may be a subscript's copy */
    bool needs_values;        /* it gives them to the host */
    bool is_import;           /* its result is the first operand, wrapped */
    py_storage *scratch;      /* written, though it is no operand */
    unsigned producers;       /* whose current streams take part */
    py_queue *queue;          /* owned; to have it chosen, leave it */
    PyObject *record, *lists; /* for the result; borrowed */

    /* A step may set this to a new array, which py_call_end returns. */
    pk_array *result;

    Py_ssize_t capacity;
    int count;
    pk_arg *args;
    py_operand *operands;

    int first_keyword;          /* among the operands */
    const char *const *options; /* NULL unless there are keywords */

    py_turn *turn; /* with its uses */
    py_queues earlier, partners;
    bool is_captured, must_wait, has_followed;
    py_time begun;
    PyObject *kept;
    char *message;
};

/* For up to `capacity` operands. End the call even if this fails. */
bool py_call_begin(py_call *call, Py_ssize_t capacity);

/* Returns the result, or None, or NULL if the call is not `ok`. */
PyObject *py_call_end(py_call *call, bool ok);

/* The same for a step that may make a second array, which this takes over. Returns a tuple of the two. */
PyObject *py_call_end_with_pair(py_call *call, bool ok, pk_array *second);

/* Takes over a further array that the call has made, between running and ending it. */
PyObject *py_call_adopt(py_call *call, pk_array *made);

/* The name must last until the end; it is NULL for a kernel's argument that goes by position. */
bool py_call_add(py_call *call, const char *name, PyObject *object, bool is_written);

/* The same, and refuses a number. */
bool py_call_add_array(py_call *call, const char *name, PyObject *object, bool is_written);

/* These leave out None. They give the operand's place, or else -1. */
bool py_call_add_option(py_call *call, int *place, const char *name, PyObject *object);
bool py_call_add_output(py_call *call, int *place, const char *name, PyObject *object);

/* Python's keywords, for the two calls that follow. */
typedef struct py_keywords {
    PyObject *dict; /* of operands, or NULL */
    PyObject *names;
    PyObject *const *values;
} py_keywords;

Py_ssize_t py_keywords_count(const py_keywords *keywords);

/* Adds them as operands that may be written. A keyword among `options`, which ends with NULL, is put in `chosen`
 * instead, unless it is None. */
bool py_call_add_keywords(py_call *call, const py_keywords *keywords, const char *const *options, PyObject **chosen);

bool py_call_run(py_call *call, py_step *step, void *state);

static inline pk_array *py_call_array(const py_call *call, int position) {
    return (pk_array *)call->args[position].value.array;
}

/* Unset for a place of -1. */
static inline pk_value py_call_value(const py_call *call, int place) {
    return place < 0 ? (pk_value){0} : call->args[place].value;
}

#endif
