/* What an array shares with its views: which queues have used the memory, so that the next one can follow them.
 * Queues that only read do not wait for each other. All of this is guarded by the GIL. */
#ifndef PK_PYTHON_STORAGE_H
#define PK_PYTHON_STORAGE_H

#include "queue.h"

/* Counts the calls that have been queued. A call notes it when it begins, since others may end while it runs. */
typedef uint64_t py_time;

typedef struct py_user {
    py_queue *queue;
    py_time used, wrote;
    py_time informed; /* it has followed every write up to this time */
    struct py_user *next;
} py_user;

/* A subscript or conj() that made a copy. As an output, that would be written and lost. The last two are numbers in
 * NumPy, of which the very last is an operator's result. */
typedef enum py_copy_kind { PY_NO_COPY, PY_COPY_OF_ELEMENTS, PY_COPY_OF_ONE, PY_COMPUTED_NUMBER } py_copy_kind;

typedef struct py_storage {
    Py_ssize_t references;
    py_device *device;
    py_user *users;
    unsigned producers; /* a bit for each library on whose current stream the memory may be used behind our back */
    bool is_foreign;    /* of a library whose stream is unknown, so the host waits for every write */
    bool is_host;
    bool awaits_replay; /* it is the result of a recorded call, which has yet to run */
    bool is_followed;   /* by a recording, a graph or another library, which would see it change */
    py_copy_kind copy_kind;
    PyObject *tensor; /* of PyTorch, if the memory is that one's */
} py_storage;

/* A set of queues, which it keeps alive. */
typedef struct py_queues {
    py_queue **items;
    int count;
} py_queues;

bool py_queues_add(py_queues *queues, py_queue *queue);
void py_queues_clear(py_queues *queues);

py_storage *py_storage_create(py_device *device);
void py_storage_release(py_storage *storage);

py_time py_storage_now(void);
bool py_storage_has_other_users(const py_storage *storage, const py_queue *queue);

/* Whether so many queues have read it that the next should count as a write, which forgets them. */
bool py_storage_is_crowded(const py_storage *storage);

/* Borrowed, or NULL. */
py_queue *py_storage_last_writer(const py_storage *storage);

/* Adds the queues that this one must follow before it uses the memory. */
bool py_storage_find_earlier(const py_storage *storage, const py_queue *queue, bool is_written, py_queues *earlier);

/* Once the work is queued, after following those that were found at the time `begun`. */
bool py_storage_note_use(py_storage *storage, py_queue *queue, bool is_written, py_time begun);

#endif
