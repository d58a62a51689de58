#include "recording.h"

struct py_recording {
    PyObject ob_base;
    py_queue *queue;
    pk_recording *handle;     /* NULL until it has ended */
    py_storage *scratch;      /* stands for the recording's own memory, and for the tensors that it has borrowed */
    PyObject *read, *written; /* dicts of arrays, by their addresses */
};

bool py_recording_keep(py_recording *recording, PyObject *array, bool is_written) {
    ((py_array *)array)->storage->is_followed = true;
    PyObject *address = PyLong_FromVoidPtr(array);
    const bool ok = address && PyDict_SetItem(is_written ? recording->written : recording->read, address, array) == 0;
    Py_XDECREF(address);
    return ok;
}

bool py_recording_note(py_recording *recording, const py_call *call) {
    recording->scratch->producers |= call->producers;
    for (const py_operand *operand = call->operands; operand < call->operands + call->count; operand++)
        if (operand->array && !py_recording_keep(recording, operand->object, operand->is_written))
            return false;
    return true;
}

/* Recording(queue) begins to record. Nothing else may use that queue. */
static PyObject *recording_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    py_queue *queue;
    if (!PyArg_ParseTuple(arguments, "O!", py_layer.queue_class, &queue))
        return NULL;
    py_recording *recording = (py_recording *)PyType_GenericAlloc(type, 0);
    if (!recording)
        return NULL;
    recording->scratch = py_storage_create(queue->device);
    recording->read = recording->scratch ? PyDict_New() : NULL;
    recording->written = recording->read ? PyDict_New() : NULL;
    pk_status status = PK_OK;
    if (recording->written)
        PY_WITH_QUEUE(queue, status, pk_recording_begin(queue->handle));
    if (!recording->written || !py_succeeded(status)) {
        Py_DECREF(recording);
        return NULL;
    }
    recording->queue = (py_queue *)Py_NewRef((PyObject *)queue);
    queue->recording = recording;
    return (PyObject *)recording;
}

static pk_status stop(py_recording *recording) {
    py_queue *queue = recording->queue;
    pk_status status = PK_OK;
    if (queue && queue->recording) {
        queue->recording = NULL;
        PY_WITH_QUEUE(queue, status, pk_recording_end(&recording->handle, queue->handle));
    }
    return status;
}

static PyObject *recording_end(PyObject *recording, PyObject *nothing) {
    return py_succeeded(stop((py_recording *)recording)) ? Py_NewRef(Py_None) : NULL;
}

static void recording_dealloc(PyObject *object) {
    py_recording *recording = (py_recording *)object;
    stop(recording);
    PY_WITHOUT_GIL(pk_recording_release(recording->handle));
    Py_XDECREF(recording->queue);
    Py_XDECREF(recording->read);
    Py_XDECREF(recording->written);
    py_storage_release(recording->scratch);
    py_free_object(object);
    py_loans_return();
}

static pk_status run_replay(py_call *call, pk_queue *queue, void *recording) {
    return pk_recording_replay(queue, recording);
}

static bool add_arrays(py_call *call, PyObject *arrays, bool is_written) {
    PyObject *address, *array;
    for (Py_ssize_t position = 0; PyDict_Next(arrays, &position, &address, &array);)
        if (!py_call_add(call, "an array", array, is_written))
            return false;
    return true;
}

static PyObject *recording_replay(PyObject *object, PyObject *nothing) {
    const py_recording *recording = (py_recording *)object;
    py_call call;
    const bool ok = py_call_begin(&call, PyDict_Size(recording->read) + PyDict_Size(recording->written)) &&
                    (recording->handle || py_refuse(PK_ERROR_CAPTURE, "the recording has not ended")) &&
                    add_arrays(&call, recording->read, false) && add_arrays(&call, recording->written, true);
    call.scratch = recording->scratch;
    call.is_assignment = true;
    call.producers |= recording->scratch->producers;
    return py_call_end(&call, ok && py_call_run(&call, run_replay, recording->handle));
}

static PyMethodDef methods[] = {
    {"end", recording_end, METH_NOARGS, NULL},
    {"replay", recording_replay, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    PY_SLOT(Py_tp_new, recording_new),
    PY_SLOT(Py_tp_dealloc, recording_dealloc),
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {"polykern._core.Recording", sizeof(py_recording), 0, Py_TPFLAGS_DEFAULT, slots};

bool py_add_recordings(PyObject *module) {
    return py_add_class(module, &spec) != NULL;
}
