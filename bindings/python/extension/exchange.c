#include "exchange.h"

#include "call.h"
#include "formula.h"

enum { DLPACK_IS_COPY = 2 };

static pk_status run_import(py_call *call, pk_queue *queue, void *state) {
    call->result = pk_array_retain(py_call_array(call, 0));
    return PK_OK;
}

static PyObject *import_tensor(PyObject *module, PyObject *tensor) {
    py_call call;
    const bool ok = py_call_begin(&call, 1) && py_call_add(&call, "the tensor", tensor, false) &&
                    (call.operands[0].loan || call.operands[0].temporary || call.operands[0].is_foreign ||
                     py_refuse_type("the tensor", tensor, "of a class with __dlpack__"));
    call.is_import = call.stays_with_data = true;
    return py_call_end(&call, ok && py_call_run(&call, run_import, NULL));
}

typedef struct handover {
    int is_versioned;
    bool is_ordered; /* false where the consumer orders the work itself */
    bool is_recognised;
    void *stream;
    void *tensor;
} handover;

/* Nothing keeps an unknown consumer's stream alive, so its queue lasts only for this. */
static pk_status order_consumer(const py_device *device, pk_queue *queue, void *stream) {
    if (device->type == PK_DL_OPENCL)
        return pk_queue_wait(queue);
    pk_queue *consumer;
    pk_status status =
        pk_queue_wrap(&consumer, device->selector, stream, PK_PARAMS(pk_queue_params, .check = -1, .profile = "0"));
    if (status == PK_OK)
        status = pk_queue_follow(consumer, queue);
    pk_queue_release(consumer);
    return status;
}

static pk_status run_export(py_call *call, pk_queue *queue, void *state) {
    handover *e = state;
    const pk_array *array = py_call_array(call, 0);
    pk_status status = PK_OK;
    if (e->is_ordered && !call->is_captured && py_may_have_faulted(queue)) /* the consumer would never be told */
        status = pk_queue_wait(queue);
    else if (e->is_ordered && !e->is_recognised)
        status = order_consumer(call->queue->device, queue, e->stream);
    if (status != PK_OK)
        return status;
    return e->is_versioned ? pk_array_to_dlpack((struct DLManagedTensorVersioned **)&e->tensor, queue, array)
                           : pk_array_to_dlpack_legacy((struct DLManagedTensor **)&e->tensor, queue, array);
}

/* DLPack does not say who asks. But a library that asks for its current stream may go on using the memory there, so
 * the array is ordered with that library's current stream from now on. */
static bool recognise_consumer(py_call *call, handover *e) {
    py_storage *storage = call->operands[0].array->storage;
    for (py_producer producer = 0; producer < PY_PRODUCER_COUNT; producer++) {
        py_queue *current;
        if (!py_producer_queue(producer, storage->device, false, &current))
            return false;
        if (current && current->stream == e->stream) {
            call->producers |= 1U << producer;
            e->is_recognised = call->operands[0].is_written = true;
            if (!call->queue)
                call->queue = (py_queue *)Py_NewRef((PyObject *)current);
        }
        Py_XDECREF(current);
    }
    return true;
}

static void delete_tensor(void *tensor, bool is_versioned) {
    pk_dl_versioned *versioned = tensor;
    pk_dl_legacy *legacy = tensor;
    PY_WITHOUT_GIL(is_versioned ? versioned->deleter(versioned) : legacy->deleter(legacy));
    py_loans_return();
}

static const char *capsule_name(bool is_versioned) {
    return is_versioned ? "dltensor_versioned" : "dltensor";
}

/* A consumer renames the capsule when it takes the tensor over. */
static void destroy_capsule(PyObject *capsule) {
    for (int is_versioned = 0; is_versioned <= 1; is_versioned++)
        if (PyCapsule_IsValid(capsule, capsule_name(is_versioned)))
            delete_tensor(PyCapsule_GetPointer(capsule, capsule_name(is_versioned)), is_versioned);
}

static bool refuse_in_recording(void) {
    py_queue *entered;
    const bool ok = py_queue_entered(&entered) &&
                    (!entered || !entered->recording ||
                     py_refuse(PK_ERROR_CAPTURE, "an array cannot be exported while calls are being recorded"));
    Py_XDECREF(entered);
    return ok;
}

/* export(array, stream, is_ordered, is_versioned, is_copy) */
static PyObject *export_array(PyObject *module, PyObject *arguments) {
    PyObject *array, *stream;
    int is_ordered, is_copy;
    handover e = {0};
    if (!PyArg_ParseTuple(arguments, "O!Oppp", py_layer.array_class, &array, &stream, &is_ordered, &e.is_versioned,
                          &is_copy))
        return NULL;
    py_storage *storage = ((py_array *)array)->storage;
    e.is_ordered = is_ordered && !storage->is_host; /* every call on a host array waits */
    py_call call;
    bool ok = py_call_begin(&call, 1) && refuse_in_recording() && py_call_add(&call, "the array", array, false) &&
              py_read_stream(storage->device, stream, &e.stream) && (!e.is_ordered || recognise_consumer(&call, &e));
    call.stays_with_data = call.is_assignment = true;
    ok = ok && py_call_run(&call, run_export, &e);
    if (ok)
        storage->producers |= call.producers;
    storage->is_followed |= ok;
    if (ok && is_copy && e.is_versioned)
        ((pk_dl_versioned *)e.tensor)->flags |= DLPACK_IS_COPY;
    PyObject *capsule = ok ? PyCapsule_New(e.tensor, capsule_name(e.is_versioned), destroy_capsule) : NULL;
    if (e.tensor && !capsule)
        delete_tensor(e.tensor, e.is_versioned);
    py_call_end(&call, false);
    return capsule;
}

static PyMethodDef functions[] = {
    {"import_tensor", import_tensor, METH_O, NULL},
    {"export", export_array, METH_VARARGS, NULL},
    {0},
};

bool py_add_exchange(PyObject *module) {
    return PyModule_AddFunctions(module, functions) == 0;
}
