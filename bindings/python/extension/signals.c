#include "signals.h"

static int depth;

void py_signals_enter(void) {
    depth++;
}

void py_signals_leave(void) {
    depth--;
}

bool py_is_interrupted(void) {
    if (depth == 0)
        return false;
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() != 0;
    PyGILState_Release(state);
    return has_raised;
}

bool py_add_signals(void) {
    PyObject *threading = PyImport_ImportModule("threading");
    PyObject *thread = threading ? PyObject_CallMethod(threading, "main_thread", NULL) : NULL;
    PyObject *ident = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (ident)
        pk_allow_interrupts((pthread_t)PyLong_AsUnsignedLong(ident), py_is_interrupted);
    Py_XDECREF(ident);
    Py_XDECREF(thread);
    Py_XDECREF(threading);
    return !PyErr_Occurred();
}

struct timespec py_next_look_at_signals(void) {
    enum { SECOND_NS = 1000000000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const long nanoseconds = now.tv_nsec + PK_INTERRUPT_PERIOD_NS;
    return (struct timespec){now.tv_sec + nanoseconds / SECOND_NS, nanoseconds % SECOND_NS};
}
