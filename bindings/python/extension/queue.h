/* Devices and queues. A queue of the library serves one thread at a time, so each has a lock here. */
#ifndef PK_PYTHON_QUEUE_H
#define PK_PYTHON_QUEUE_H

#include "signals.h"

/* DLPack's numbers for devices, beyond those that the library's header has. */
enum { PY_DL_OTHER = 12 };

typedef struct py_queue py_queue;

/* Lasts as long as the process, as the queue in `usual` does. */
typedef struct py_device {
    const char *backend, *selector;
    int32_t type, id;  /* as in DLPack */
    py_queue *usual;   /* NULL until it is needed */
    PyObject *streams; /* a dict, from the address of another library's stream to the queue that wraps it */
    struct py_device *next;
} py_device;

struct py_queue {
    PyObject ob_base;
    pk_queue *handle;
    pthread_mutex_t lock; /* recursive, for a signal's handler */
    int main_depth;       /* how often the main thread holds it; only that thread looks */
    bool was_interrupted;
    py_device *device;
    void *stream;
    struct py_recording *recording; /* that it is making; borrowed */
    bool is_reproducible, is_profiled;
    py_queue *next_profiled;
};

bool py_add_queues(PyObject *module);

/* Without the GIL. Locking may give PK_INTERRUPTED. Unlocking passes on the status of what was done meanwhile. */
pk_status py_queue_lock(py_queue *queue);
pk_status py_queue_unlock(py_queue *queue, pk_status status);

#define PY_LOCKED(queue, call) (py_queue_lock(queue) == PK_OK ? py_queue_unlock((queue), (call)) : PK_INTERRUPTED)
#define PY_WITH_QUEUE(queue, status, call) PY_WITHOUT_GIL((status) = PY_LOCKED(queue, call))

/* A new reference to the queue; or, for a signal's handler that interrupted a call in it, to one that follows it. */
py_queue *py_queue_or_stand_in(py_queue *queue);

/* The device of this DLPack type and number. With NULL, an error is raised, here and below. */
py_device *py_device_find(int32_t type, int32_t id);

/* The queue for work outside any `with`, borrowed. A NULL device means POLYKERN_BACKEND's, or else the best. */
py_queue *py_queue_usual(py_device *device);

/* A new reference to the queue of the innermost `with`, or NULL if there is none. */
bool py_queue_entered(py_queue **queue);

/* A new reference to the queue that wraps another library's stream. `owner` is kept while the stream is used. */
py_queue *py_queue_of_stream(py_device *device, void *stream, PyObject *owner);

/* From DLPack's number for a stream. NULL is the default stream. */
bool py_read_stream(const py_device *device, PyObject *number, void **stream);

bool py_queue_is_capturing(py_queue *queue, bool *is_capturing);

#endif
