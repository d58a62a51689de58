#include "storage.h"

/* Each user keeps its queue alive, so a matrix that short-lived queues read must not collect them for ever. */
enum { MAX_USERS = 32 };

static py_time latest;

bool py_queues_add(py_queues *queues, py_queue *queue) {
    for (int i = 0; i < queues->count; i++)
        if (queues->items[i] == queue)
            return true;
    py_queue **items = PyMem_Realloc(queues->items, sizeof(py_queue *) * (size_t)(queues->count + 1));
    if (!items)
        return PyErr_NoMemory();
    queues->items = items;
    items[queues->count++] = (py_queue *)Py_NewRef((PyObject *)queue);
    return true;
}

void py_queues_clear(py_queues *queues) {
    for (int i = 0; i < queues->count; i++)
        Py_DECREF(queues->items[i]);
    PyMem_Free(queues->items);
    *queues = (py_queues){0};
}

py_storage *py_storage_create(py_device *device) {
    py_storage *storage = PyMem_Malloc(sizeof *storage);
    if (!storage)
        return (py_storage *)PyErr_NoMemory();
    *storage = (py_storage){.references = 1, .device = device};
    return storage;
}

/* Releasing a queue lets other threads run, so these must be in no storage's list. */
static void free_users(py_user *users) {
    for (py_user *next; users; users = next) {
        next = users->next;
        Py_DECREF(users->queue);
        PyMem_Free(users);
    }
}

void py_storage_release(py_storage *storage) {
    if (!storage || --storage->references > 0)
        return;
    free_users(storage->users);
    Py_XDECREF(storage->tensor);
    PyMem_Free(storage);
}

py_time py_storage_now(void) {
    return latest;
}

static py_user *find_user(const py_storage *storage, const py_queue *queue) {
    py_user *user = storage->users;
    while (user && user->queue != queue)
        user = user->next;
    return user;
}

bool py_storage_has_other_users(const py_storage *storage, const py_queue *queue) {
    return storage->users && (storage->users->next || storage->users->queue != queue);
}

bool py_storage_is_crowded(const py_storage *storage) {
    int count = 0;
    for (const py_user *user = storage->users; user; user = user->next)
        count++;
    return count >= MAX_USERS;
}

py_queue *py_storage_last_writer(const py_storage *storage) {
    const py_user *last = storage->users;
    for (const py_user *user = last; user; user = user->next)
        if (user->wrote > last->wrote)
            last = user;
    return last ? last->queue : NULL;
}

bool py_storage_find_earlier(const py_storage *storage, const py_queue *queue, bool is_written, py_queues *earlier) {
    const py_user *own = find_user(storage, queue);
    const py_time informed = own ? own->informed : 0;
    for (const py_user *user = storage->users; user; user = user->next)
        if (user != own && (is_written || user->wrote > informed) && !py_queues_add(earlier, user->queue))
            return false;
    return true;
}

bool py_storage_note_use(py_storage *storage, py_queue *queue, bool is_written, py_time begun) {
    py_user *own = find_user(storage, queue), *followed = NULL;
    if (!own) {
        own = PyMem_Malloc(sizeof *own);
        if (!own)
            return PyErr_NoMemory();
        *own = (py_user){.queue = (py_queue *)Py_NewRef((PyObject *)queue), .next = storage->users};
        storage->users = own;
    }
    own->used = ++latest;
    own->informed = begun;
    if (!is_written)
        return true;

    /* Whoever follows this write also follows all that it followed. */
    own->wrote = own->used;
    for (py_user **link = &storage->users, *user; (user = *link);) {
        if (user->used > begun) {
            link = &user->next;
            continue;
        }
        *link = user->next;
        user->next = followed;
        followed = user;
    }
    free_users(followed);
    return true;
}
