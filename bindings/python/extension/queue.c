#include "queue.h"

#include "formula.h"
#include "regulars.h"

/* PyTorch draws its streams from a pool smaller than this, and CuPy makes as many as it is asked for. */
enum { MAX_KEPT_STREAMS = 128 };

static const struct {
    const char *name;
    int32_t type;
} backends[] = {{"cuda", PK_DL_CUDA}, {"hip", PK_DL_ROCM}, {"opencl", PK_DL_OPENCL}};

static py_device *devices, *default_device;
static py_queue *profiled_queues;

/* The library refuses every call in such a child, where a lock may be held by a thread that is gone. */
static bool is_forked_child;

static void note_fork(void) {
    is_forked_child = devices != NULL;
}

pk_status py_queue_lock(py_queue *queue) {
    if (is_forked_child)
        return PK_OK;
    if (!pk_is_interruptible()) {
        pthread_mutex_lock(&queue->lock);
        return PK_OK;
    }
    py_signals_enter();
    for (int failure = pthread_mutex_trylock(&queue->lock); failure;) {
        const struct timespec deadline = py_next_look_at_signals();
        failure = pthread_mutex_timedlock(&queue->lock, &deadline);
        if (failure && py_is_interrupted()) {
            py_signals_leave();
            return PK_INTERRUPTED;
        }
    }
    queue->main_depth++;
    return PK_OK;
}

pk_status py_queue_unlock(py_queue *queue, pk_status status) {
    if (is_forked_child)
        return status;
    if (pk_is_interruptible()) {
        queue->main_depth--;
        py_signals_leave();
    }
    pthread_mutex_unlock(&queue->lock);
    return status;
}

static py_device *device_of(const pk_device_info *info) {
    for (py_device *device = devices; device; device = device->next)
        if (strcmp(device->selector, info->selector) == 0)
            return device;
    py_device *made = calloc(1, sizeof *made);
    if (!made)
        return (py_device *)PyErr_NoMemory();
    *made = (py_device){.backend = info->backend, .selector = info->selector, .type = PY_DL_OTHER, .next = devices};
    made->id = (int32_t)strtol(strchr(info->selector, ':') + 1, NULL, 10);
    for (int i = 0; i < PY_LENGTH(backends); i++)
        if (strcmp(backends[i].name, info->backend) == 0)
            made->type = backends[i].type;
    return devices = made;
}

static py_device *select_device(const char *selector) {
    pk_device_info info = {.size = sizeof info};
    pk_status status;
    PY_WITHOUT_GIL(status = pk_device_find(selector, &info));
    return py_succeeded(status) ? device_of(&info) : NULL;
}

py_device *py_device_find(int32_t type, int32_t id) {
    if (type == PK_DL_CUDA_MANAGED)
        type = PK_DL_CUDA;
    for (py_device *device = devices; device; device = device->next)
        if (device->type == type && device->id == id)
            return device;
    for (int i = 0; i < PY_LENGTH(backends); i++) {
        if (backends[i].type != type)
            continue;
        char selector[32];
        snprintf(selector, sizeof selector, "%s:%d", backends[i].name, (int)id);
        return select_device(selector);
    }
    py_refuse(PK_ERROR_UNSUPPORTED, "the tensor is on a device of DLPack's type %d, which no backend serves", type);
    return NULL;
}

/* Takes over the handle, also when it fails. */
static py_queue *adopt(PyObject *type, pk_queue *handle, bool is_profiled) {
    py_queue *queue = (py_queue *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (!queue) {
        PY_WITHOUT_GIL(pk_queue_release(handle));
        return NULL;
    }
    queue->handle = handle;
    queue->is_reproducible = py_is_reproducible(handle);
    queue->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    queue->is_profiled = is_profiled || getenv("POLYKERN_PROFILE");
    if (queue->is_profiled) {
        queue->next_profiled = profiled_queues;
        profiled_queues = queue;
    }
    pk_device_info info = {.size = sizeof info};
    if (py_succeeded(pk_queue_device(handle, &info)) && py_succeeded(pk_queue_stream(handle, &queue->stream)))
        queue->device = device_of(&info);
    if (!queue->device)
        Py_CLEAR(queue);
    return queue;
}

static py_queue *create(PyObject *type, const pk_queue_params *params) {
    pk_queue *handle;
    pk_status status;
    PY_WITHOUT_GIL(status = pk_queue_create(&handle, params));
    return py_succeeded(status) ? adopt(type, handle, params->profile != NULL) : NULL;
}

py_queue *py_queue_or_stand_in(py_queue *queue) {
    if (!pk_is_interruptible() || queue->main_depth == 0)
        return (py_queue *)Py_NewRef((PyObject *)queue);
    py_queue *made =
        create(py_layer.queue_class, PK_PARAMS(pk_queue_params, .backend = queue->device->selector, .profile = "0",
                                               .reproducible = queue->is_reproducible ? 1 : -1));
    pk_status status = PK_OK;
    if (made)
        PY_WITHOUT_GIL(status = pk_queue_follow(made->handle, queue->handle));
    if (!py_succeeded(status))
        Py_CLEAR(made);
    return made;
}

py_queue *py_queue_usual(py_device *device) {
    if (!device && !default_device)
        default_device = select_device(NULL);
    if (!device)
        device = default_device;
    if (!device || device->usual)
        return device ? device->usual : NULL;
    py_queue *made = create(py_layer.queue_class, PK_PARAMS(pk_queue_params, .backend = device->selector));
    if (made && device->usual) /* another thread was quicker */
        Py_DECREF(made);
    else if (made)
        device->usual = made;
    return made ? device->usual : NULL;
}

bool py_queue_entered(py_queue **queue) {
    PyObject *stack = PyObject_CallNoArgs(py_layer.entered);
    *queue = stack && stack != Py_None ? (py_queue *)Py_NewRef(PyTuple_GetItem(stack, 0)) : NULL;
    Py_XDECREF(stack);
    return stack != NULL;
}

static py_queue *wrap(py_device *device, void *stream, PyObject *owner) {
    py_loan *loan = py_loan_of_object(owner);
    if (!loan)
        return NULL;
    pk_queue *handle;
    pk_status status;
    const char *where = device->type == PK_DL_OPENCL ? device->backend : device->selector;
    PY_WITHOUT_GIL(status = pk_queue_wrap(&handle, where, stream,
                                          PK_PARAMS(pk_queue_params, .release = py_loan_end, .release_data = loan)));
    if (py_succeeded(status))
        return adopt(py_layer.queue_class, handle, false);
    py_loan_end(loan);
    return NULL;
}

static bool forget_oldest(PyObject *streams) {
    PyObject *oldest, *queue;
    Py_ssize_t position = 0;
    PyDict_Next(streams, &position, &oldest, &queue);
    return PyDict_DelItem(streams, oldest) == 0;
}

py_queue *py_queue_of_stream(py_device *device, void *stream, PyObject *owner) {
    if (!device->streams)
        device->streams = PyDict_New();
    PyObject *key = device->streams ? PyLong_FromVoidPtr(stream) : NULL;
    if (!key)
        return NULL;
    PyObject *queue = Py_XNewRef(PyDict_GetItem(device->streams, key));
    if (!queue && (PyDict_Size(device->streams) < MAX_KEPT_STREAMS || forget_oldest(device->streams))) {
        queue = (PyObject *)wrap(device, stream, owner);
        if (queue && PyDict_SetItem(device->streams, key, queue) != 0)
            Py_CLEAR(queue);
    }
    Py_DECREF(key);
    return (py_queue *)queue;
}

bool py_read_stream(const py_device *device, PyObject *number, void **stream) {
    *stream = number == Py_None ? NULL : PyLong_AsVoidPtr(number);
    /* 1 is the default stream. 2 is the thread's own, which no other thread could follow; but it and the default
     * stream wait for each other, so that one stands in. */
    if (device->type != PK_DL_OPENCL && (uintptr_t)*stream <= 2)
        *stream = NULL;
    return *stream || !PyErr_Occurred();
}

bool py_queue_is_capturing(py_queue *queue, bool *is_capturing) {
    pk_status status = PK_OK;
    *is_capturing = false;
    if (queue->stream) /* the default stream cannot be captured */
        PY_WITHOUT_GIL(status = pk_queue_is_capturing(queue->handle, is_capturing));
    return py_succeeded(status);
}

static PyObject *queue_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    pk_queue_params params = {.size = sizeof params};
    long long check, pool_limit, blas, reproducible;
    if (!PyArg_ParseTuple(arguments, "zLzLLL", &params.backend, &check, &params.profile, &pool_limit, &blas,
                          &reproducible))
        return NULL;
    params.check = check;
    params.pool_limit = pool_limit;
    params.blas = blas;
    params.reproducible = reproducible;
    return (PyObject *)create((PyObject *)type, &params);
}

static void *release_handle(void *handle) {
    pk_queue_release(handle);
    return NULL;
}

/* Releasing may wait for the very work that the user would not wait for. */
static void release(const py_queue *queue) {
    pthread_t thread;
    if (queue->was_interrupted && !queue->is_profiled &&
        pthread_create(&thread, NULL, release_handle, queue->handle) == 0)
        pthread_detach(thread);
    else
        release_handle(queue->handle);
}

static void queue_dealloc(PyObject *object) {
    py_queue *queue = (py_queue *)object, **link = &profiled_queues;
    while (queue->is_profiled && *link != queue)
        link = &(*link)->next_profiled;
    if (queue->is_profiled)
        *link = queue->next_profiled;
    PY_WITHOUT_GIL(release(queue));
    py_free_object(object);
    py_loans_return();
}

/* A profile is written when its queue is released, and Python does not free every object at exit. Each lock stays
 * held, for the threads that are still running. */
static void write_profiles(void) {
    for (py_queue *queue = profiled_queues; queue; queue = queue->next_profiled)
        if (pthread_mutex_trylock(&queue->lock) == 0)
            pk_queue_release(queue->handle);
}

static PyObject *apply(PyObject *object, pk_status (*function)(pk_queue *)) {
    py_queue *queue = py_queue_or_stand_in((py_queue *)object);
    if (!queue)
        return NULL;
    py_regulars_drop_unowned();
    pk_status status;
    PY_WITH_QUEUE(queue, status, function(queue->handle));
    queue->was_interrupted |= status == PK_INTERRUPTED;
    const bool ok = py_succeeded(status);
    Py_DECREF(queue);
    py_loans_return();
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *queue_wait(PyObject *queue, PyObject *nothing) {
    return apply(queue, pk_queue_wait);
}

static PyObject *queue_trim(PyObject *queue, PyObject *nothing) {
    return apply(queue, pk_queue_trim);
}

static PyObject *queue_memory(PyObject *object, PyObject *nothing) {
    py_queue *queue = (py_queue *)object;
    pk_memory_info info = {.size = sizeof info};
    pk_status status;
    PY_WITHOUT_GIL(status = pk_queue_memory(queue->handle, &info));
    if (!py_succeeded(status))
        return NULL;
    return Py_BuildValue("LLL", (long long)info.used, (long long)info.peak, (long long)info.pooled);
}

static PyObject *queue_selector(PyObject *queue, void *closure) {
    return PyUnicode_FromString(((py_queue *)queue)->device->selector);
}

static PyObject *queue_stream(PyObject *queue, void *closure) {
    return PyLong_FromVoidPtr(((py_queue *)queue)->stream);
}

static PyObject *usual_queue(PyObject *module, PyObject *nothing) {
    return Py_XNewRef((PyObject *)py_queue_usual(NULL));
}

static PyObject *describe_device(PyObject *module, PyObject *selector) {
    const char *text = py_read_text("the selector", selector);
    pk_device_info info = {.size = sizeof info};
    pk_status status;
    if (!text)
        return NULL;
    PY_WITHOUT_GIL(status = pk_device_find(text, &info));
    if (!py_succeeded(status))
        return NULL;
    return Py_BuildValue("sssLNN", info.selector, info.backend, info.name, (long long)info.memory,
                         PyBool_FromLong(info.is_cpu), PyBool_FromLong(info.has_f64));
}

/* A dict from each backend's name to the count of its devices. */
static PyObject *count_devices(PyObject *module, PyObject *nothing) {
    PyObject *counts = PyDict_New();
    for (int i = 0; counts && i < pk_backend_count(); i++) {
        int count;
        pk_status status;
        PY_WITHOUT_GIL(status = pk_device_count(pk_backend_name(i), &count));
        PyObject *number = status == PK_ERROR_UNAVAILABLE || py_succeeded(status) ? PyLong_FromLong(count) : NULL;
        if (!number || PyDict_SetItemString(counts, pk_backend_name(i), number) != 0)
            Py_CLEAR(counts);
        Py_XDECREF(number);
    }
    return counts;
}

static PyMethodDef methods[] = {
    {"wait", queue_wait, METH_NOARGS,
     "wait($self, /)\n--\n\nWaits for everything queued so far, and raises what only the device could detect."},
    {"trim", queue_trim, METH_NOARGS, "trim($self, /)\n--\n\nGives the queue's pool of memory back to the vendor."},
    {"_memory", queue_memory, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"_selector", queue_selector, NULL, NULL, NULL},
    {"stream", queue_stream, NULL, "The address of the cudaStream_t, hipStream_t or cl_command_queue.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    PY_SLOT(Py_tp_new, queue_new),
    PY_SLOT(Py_tp_dealloc, queue_dealloc),
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

static PyType_Spec spec = {"polykern._core.Queue", sizeof(py_queue), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                           slots};

static PyMethodDef functions[] = {
    {"usual_queue", usual_queue, METH_NOARGS, NULL},
    {"describe_device", describe_device, METH_O, NULL},
    {"count_devices", count_devices, METH_NOARGS, NULL},
    {0},
};

bool py_add_queues(PyObject *module) {
    pthread_atfork(NULL, NULL, note_fork);
    Py_AtExit(write_profiles);
    return py_add_class(module, &spec) && PyModule_AddFunctions(module, functions) == 0;
}
