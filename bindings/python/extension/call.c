#include "call.h"

#include "recording.h"
#include "regulars.h"

bool py_call_begin(py_call *call, Py_ssize_t capacity) {
    py_regulars_drop_unowned();
    *call = (py_call){.capacity = capacity};
    call->operands = PyMem_Malloc((sizeof(py_operand) + sizeof(pk_arg)) * (size_t)capacity);
    if (!call->operands)
        return PyErr_NoMemory();
    call->args = (pk_arg *)(call->operands + capacity);
    return true;
}

bool py_call_add(py_call *call, const char *name, PyObject *object, bool is_written) {
    if (call->count == call->capacity)
        return py_refuse(PK_ERROR_ARGUMENT, "the dict of operands grew during the call");
    py_operand *operand = &call->operands[call->count];
    pk_arg *arg = &call->args[call->count++];
    *operand = (py_operand){.label = name ? name : "an argument", .is_written = is_written};
    *arg = (pk_arg){.name = name};
    if (!py_operand_read(operand, object, call->is_for_kernel, &arg->value))
        return false;
    call->producers |= operand->array ? operand->array->storage->producers : operand->producers;
    PyObject *lists = operand->array ? operand->array->lists : NULL;
    for (Py_ssize_t i = 0; lists && i < PyTuple_Size(lists); i++)
        call->producers |= ((py_array *)PyTuple_GetItem(lists, i))->storage->producers;
    return true;
}

bool py_call_add_array(py_call *call, const char *name, PyObject *object, bool is_written) {
    return py_call_add(call, name, object, is_written) &&
           (call->args[call->count - 1].value.kind == PK_VALUE_ARRAY || py_refuse_type(name, object, "an array"));
}

bool py_call_add_option(py_call *call, int *place, const char *name, PyObject *object) {
    *place = object == Py_None ? -1 : call->count;
    return object == Py_None || py_call_add(call, name, object, false);
}

bool py_call_add_output(py_call *call, int *place, const char *name, PyObject *object) {
    *place = object == Py_None ? -1 : call->count;
    return object == Py_None || py_call_add_array(call, name, object, true);
}

Py_ssize_t py_keywords_count(const py_keywords *keywords) {
    return (keywords->names ? PyTuple_Size(keywords->names) : 0) +
           (keywords->dict && PyDict_Check(keywords->dict) ? PyDict_Size(keywords->dict) : 0);
}

static bool add_dict(py_call *call, PyObject *dict) {
    if (!PyDict_Check(dict))
        return py_refuse_type("operands", dict, "a dict");
    call->kept = PyDict_Copy(dict); /* the names must outlast what other threads do to the user's */
    bool ok = call->kept != NULL;
    PyObject *key, *value;
    for (Py_ssize_t position = 0; ok && PyDict_Next(call->kept, &position, &key, &value);) {
        const char *name = py_read_text("an operand's name", key);
        ok = name && py_call_add(call, name, value, true);
    }
    return ok;
}

bool py_call_add_keywords(py_call *call, const py_keywords *keywords, const char *const *options, PyObject **chosen) {
    if (keywords->dict && keywords->dict != Py_None && !add_dict(call, keywords->dict))
        return false;
    call->first_keyword = call->count;
    call->options = options;
    const Py_ssize_t count = keywords->names ? PyTuple_Size(keywords->names) : 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        const char *name = py_read_text("an operand's name", PyTuple_GetItem(keywords->names, i));
        if (!name)
            return false;
        int k = 0;
        while (options[k] && strcmp(options[k], name) != 0)
            k++;
        if (options[k])
            chosen[k] = keywords->values[i] == Py_None ? NULL : keywords->values[i];
        else if (!py_call_add(call, name, keywords->values[i], true))
            return false;
    }
    return true;
}

/* A stream that is being captured takes the call, whoever's operands it has: run elsewhere, it would happen now and
 * not when the graph is replayed. */
static bool find_partners(py_call *call, py_device *device) {
    for (py_producer producer = 0; producer < PY_PRODUCER_COUNT; producer++) {
        const bool takes_part = call->producers >> producer & 1;
        py_queue *current;
        if (!py_producer_queue(producer, device, !takes_part, &current))
            return false;
        if (!current)
            continue;
        bool is_capturing;
        const bool ok = py_queue_is_capturing(current, &is_capturing) &&
                        (!(takes_part || is_capturing) || py_queues_add(&call->partners, current));
        if (ok && is_capturing) {
            call->producers |= 1U << producer;
            call->is_captured = true;
            if (!call->queue)
                call->queue = (py_queue *)Py_NewRef((PyObject *)current);
        }
        Py_DECREF(current);
        if (!ok)
            return false;
    }
    return true;
}

static py_device *device_of_operands(const py_call *call) {
    for (int i = 0; i < call->count; i++)
        if (call->operands[i].device)
            return call->operands[i].device;
    return call->scratch ? call->scratch->device : NULL;
}

/* A captured call runs on the queue of the other library's stream, and would round as that one does. */
static bool check_reproducible(const py_call *call, const py_queue *entered) {
    if (!entered || !call->is_captured || call->stays_with_data || !entered->is_reproducible ||
        call->queue->is_reproducible)
        return true;
    return py_refuse(PK_ERROR_CAPTURE,
                     "a stream that is being captured is reproducible only with POLYKERN_REPRODUCIBLE=1");
}

static bool choose_queue_within(py_call *call, py_queue *entered) {
    py_device *device = device_of_operands(call);
    if (entered && device && device != entered->device && call->stays_with_data)
        entered = NULL;
    if (entered && entered->recording) {
        Py_XDECREF(call->queue);
        call->queue = (py_queue *)Py_NewRef((PyObject *)entered);
        return true;
    }
    py_queue *chosen = entered ? entered : device && device->usual ? device->usual : py_queue_usual(device);
    if (!chosen || !find_partners(call, chosen->device))
        return false;
    if (call->queue)
        return check_reproducible(call, entered);

    /* The queue that wrote an array is the one that knows what went wrong on the way. */
    const py_array *first = call->stays_with_data ? call->operands[0].array : NULL;
    py_queue *writer = first ? py_storage_last_writer(first->storage) : NULL;
    if (!entered && call->partners.count > 0)
        chosen = call->partners.items[0];
    else if (!entered && writer)
        chosen = writer;
    call->queue = (py_queue *)Py_NewRef((PyObject *)chosen);
    return true;
}

static bool choose_queue(py_call *call) {
    py_queue *entered;
    const bool ok = py_queue_entered(&entered) && choose_queue_within(call, entered);
    Py_XDECREF(entered);
    if (!ok)
        return false;
    py_queue *chosen = call->queue;
    call->queue = py_queue_or_stand_in(chosen);
    Py_DECREF(chosen);
    return call->queue != NULL;
}

static bool borrow_foreign_tensors(py_call *call) {
    for (py_operand *operand = call->operands; operand < call->operands + call->count; operand++) {
        if (operand->is_foreign && call->queue->recording)
            return py_refuse(PK_ERROR_CAPTURE, "%s cannot be ordered with a recording; give it to from_dlpack first",
                             operand->label);
        if (operand->is_foreign && !py_operand_borrow(operand, call->queue))
            return false;
    }
    return true;
}

static bool list_uses(py_call *call) {
    const py_operand *const end = call->operands + call->count;
    Py_ssize_t count = call->scratch != NULL;
    for (const py_operand *operand = call->operands; operand < end; operand++)
        if (operand->array)
            count += 1 + (operand->array->lists ? PyTuple_Size(operand->array->lists) : 0);
    py_turn *turn = call->turn = PyMem_Malloc(sizeof(py_turn) + sizeof(py_use) * (size_t)count);
    if (!turn)
        return PyErr_NoMemory();
    *turn = (py_turn){.queue = call->queue, .partners = call->partners};
    if (call->scratch)
        turn->uses[turn->use_count++] = (py_use){.storage = call->scratch};
    for (const py_operand *operand = call->operands; operand < end; operand++) {
        if (!operand->array)
            continue;
        turn->uses[turn->use_count++] = (py_use){.storage = operand->array->storage, .operand = operand};
        PyObject *lists = operand->array->lists;
        for (Py_ssize_t i = 0; lists && i < PyTuple_Size(lists); i++)
            turn->uses[turn->use_count++] =
                (py_use){.storage = ((py_array *)PyTuple_GetItem(lists, i))->storage, .is_list = true};
    }
    return true;
}

static bool is_subscripts_copy(const py_operand *operand) {
    const py_copy_kind kind = operand->array ? operand->array->storage->copy_kind : PY_NO_COPY;
    return kind == PY_COPY_OF_ELEMENTS || kind == PY_COPY_OF_ONE;
}

/* Borrowed, or NULL. */
static PyObject *torch_tensor_of(const py_operand *operand) {
    return operand->array ? operand->array->storage->tensor : operand->is_of_torch ? operand->object : NULL;
}

static bool is_foreign(const py_operand *operand) {
    return operand->is_foreign || (operand->array && operand->array->storage->is_foreign);
}

/* On one queue, to take every operand as written costs nothing. */
static bool writes_matter(const py_call *call) {
    for (const py_use *use = call->turn->uses; use < call->turn->uses + call->turn->use_count; use++)
        if (py_storage_has_other_users(use->storage, call->queue) || use->storage->awaits_replay)
            return true;
    for (const py_operand *operand = call->operands; operand < call->operands + call->count; operand++)
        if (operand->original || is_foreign(operand) || is_subscripts_copy(operand) || torch_tensor_of(operand))
            return true;
    return call->queue->recording || py_are_turns_taken();
}

/* Keeps the message, which the calls that follow a failure may replace. */
static pk_status noted(py_call *call, const char *label, pk_status status) {
    if (status == PK_OK || call->message)
        return status;
    const size_t size = strlen(label) + strlen(pk_last_error()) + sizeof ": ";
    call->message = malloc(size);
    if (call->message)
        snprintf(call->message, size, "%s%s%s", label, *label ? ": " : "", pk_last_error());
    return status;
}

static bool succeeded(const py_call *call, pk_status status) {
    if (PyErr_Occurred()) {
        call->queue->was_interrupted = true;
        return false;
    }
    return status == PK_OK || py_refuse(status, "%s", call->message ? call->message : "out of host memory");
}

static pk_status wrap_and_take(py_call *call, py_step *step, void *state) {
    pk_status status = PK_OK;
    for (int i = 0; i < call->count && status == PK_OK; i++)
        status = noted(call, call->operands[i].label,
                       py_operand_wrap(&call->operands[i], call->queue->handle, &call->args[i].value));
    return status == PK_OK ? noted(call, "", step(call, call->queue->handle, state)) : status;
}

static bool check_tidy_copies(const py_call *call) {
    const py_operand *const end = call->operands + call->count;
    for (const py_operand *copied = call->operands; copied < end; copied++)
        for (const py_operand *other = call->operands; other < end && copied->original && copied->is_written; other++)
            if (other->host && other->is_written && !py_operand_check_apart(copied, other))
                return false;
    return true;
}

static bool check_operands(const py_call *call) {
    for (const py_operand *operand = call->operands; operand < call->operands + call->count; operand++) {
        if (operand->is_written && is_subscripts_copy(operand) && !call->is_assignment)
            return py_refuse(
                PK_ERROR_ARGUMENT,
                "%s is the copy that a list, a mask, a single element or conj() gives, so what is written "
                "there would be lost; for a view take x.oindex[...], x[i, ...] or x.H, and for an array of "
                "its own, copy()",
                operand->label);
        if (call->needs_values && operand->array && operand->array->storage->awaits_replay && !call->queue->recording)
            return py_refuse(PK_ERROR_CAPTURE,
                             "%s is the result of a recording, which has not been replayed yet; call replay() first",
                             operand->label);
    }
    return check_tidy_copies(call);
}

static bool find_writes(py_call *call, void *state) {
    pk_status status = PK_OK;
    if (call->find_writes && writes_matter(call))
        PY_WITH_QUEUE(call->queue, status, wrap_and_take(call, call->find_writes, state));
    for (py_use *use = call->turn->uses; use < call->turn->uses + call->turn->use_count; use++)
        use->is_written = !use->is_list && (!use->operand || use->operand->is_written);
    return succeeded(call, status);
}

static bool find_earlier(py_call *call) {
    py_turn *turn = call->turn;
    if (call->queue->recording)
        return true;
    for (py_use *use = turn->uses; use < turn->uses + turn->use_count; use++)
        use->is_written |= py_storage_is_crowded(use->storage);
    if (!py_turn_take(turn))
        return false;
    call->begun = py_storage_now();
    for (const py_use *use = turn->uses; use < turn->uses + turn->use_count; use++)
        if (!py_storage_find_earlier(use->storage, call->queue, use->is_written, &call->earlier))
            return false;
    for (int i = 0; i < call->partners.count; i++)
        if (call->partners.items[i] != call->queue && !py_queues_add(&call->earlier, call->partners.items[i]))
            return false;
    for (int i = 0; i < call->count; i++)
        call->must_wait |= call->operands[i].is_written && is_foreign(&call->operands[i]);
    return true;
}

/* With the queue's lock. */
static pk_status follow_and_take(py_call *call, py_step *step, void *state) {
    pk_queue *queue = call->queue->handle;
    pk_status status = PK_OK;
    for (int i = 0; i < call->earlier.count && status == PK_OK; i++)
        status = noted(call, "", pk_queue_follow(queue, call->earlier.items[i]->handle));
    call->has_followed = status == PK_OK;
    if (status == PK_OK)
        status = wrap_and_take(call, step, state);
    if (status == PK_OK && call->must_wait && !call->is_captured)
        status = noted(call, "", pk_queue_wait(queue));
    for (py_operand *operand = call->operands; operand < call->operands + call->count; operand++) {
        pk_array_release(operand->temporary);
        operand->temporary = NULL;
    }
    return status;
}

/* Without the GIL. */
static pk_status execute(py_call *call, py_step *step, void *state) {
    py_queue *queue = call->queue;
    pk_status status = PY_LOCKED(queue, follow_and_take(call, step, state));
    for (int i = 0; i < call->partners.count && status == PK_OK && !call->is_captured && call->turn; i++) {
        py_queue *partner = call->partners.items[i];
        if (partner != queue)
            status = PY_LOCKED(partner, noted(call, "", pk_queue_follow(partner->handle, queue->handle)));
    }
    return status;
}

/* Also for a call that has failed, since it may have queued work before it was interrupted or told of a fault. */
static bool note_uses(py_call *call) {
    for (const py_use *use = call->turn->uses; use < call->turn->uses + call->turn->use_count; use++) {
        if (call->is_captured) /* the graph is replayed on the producer's current stream, which we never see */
            use->storage->producers |= call->producers;
        use->storage->is_followed |= call->is_captured;
        if (!py_storage_note_use(use->storage, call->queue, use->is_written, call->begun))
            return false;
    }
    return true;
}

/* Autograd then refuses a gradient that needs what the tensor held before. */
static bool note_torch_write(const py_operand *operand) {
    PyObject *tensor = torch_tensor_of(operand);
    PyObject *none = tensor ? PyObject_CallFunctionObjArgs(py_layer.note_write, tensor, NULL) : Py_NewRef(Py_None);
    Py_XDECREF(none);
    return none != NULL;
}

static bool finish_writes(const py_call *call) {
    for (const py_operand *operand = call->operands; operand < call->operands + call->count; operand++) {
        if (!operand->is_written)
            continue;
        if (operand->array)
            operand->array->storage->awaits_replay = false;
        if (!py_operand_write_back(operand) || (!call->stays_with_data && !note_torch_write(operand)))
            return false;
    }
    return true;
}

bool py_call_run(py_call *call, py_step *step, void *state) {
    if (!choose_queue(call) || !borrow_foreign_tensors(call))
        return false;
    if ((!call->is_view || call->reads_sets) &&
        !(list_uses(call) && find_writes(call, state) && check_operands(call) && find_earlier(call)))
        return false;
    pk_status status;
    PY_WITHOUT_GIL(status = execute(call, step, state));
    const bool ok = succeeded(call, status);
    if (!call->turn)
        return ok;
    if (call->queue->recording)
        return ok && py_recording_note(call->queue->recording, call);
    return call->has_followed && note_uses(call) && ok && finish_writes(call);
}

/* A result belongs with the streams that its operands did, so a chain of calls stays on one. */
static py_storage *storage_of_result(const py_call *call) {
    if (call->is_view) {
        call->operands[0].array->storage->references++;
        return call->operands[0].array->storage;
    }
    py_storage *storage = py_storage_create(call->queue->device);
    if (!storage)
        return NULL;
    storage->producers = call->producers;
    storage->is_foreign = call->is_import && call->operands[0].is_foreign;
    storage->is_host = call->is_import && !call->operands[0].device;
    storage->awaits_replay = call->queue->recording && !call->is_import;
    storage->is_followed = call->is_captured;
    storage->tensor = call->is_import ? Py_XNewRef(torch_tensor_of(&call->operands[0])) : NULL;
    if (call->queue->recording || py_storage_note_use(storage, call->queue, true, call->begun))
        return storage;
    py_storage_release(storage);
    return NULL;
}

static PyObject *take_result(py_call *call, pk_array *made, bool ok) {
    if (!made)
        return ok ? Py_NewRef(Py_None) : NULL;
    py_storage *storage = ok ? storage_of_result(call) : NULL;
    if (!storage) {
        PY_WITHOUT_GIL(pk_array_release(made));
        return NULL;
    }
    PyObject *result = py_array_adopt(made, storage, call->record, call->lists);
    py_storage_release(storage);
    if (result && call->queue->recording && !call->is_view && !call->is_import &&
        !py_recording_keep(call->queue->recording, result, true))
        Py_CLEAR(result);
    return result;
}

PyObject *py_call_adopt(py_call *call, pk_array *made) {
    return take_result(call, made, true);
}

PyObject *py_call_end(py_call *call, bool ok) {
    py_turn_end(call->turn);
    PyObject *result = take_result(call, call->result, ok);
    for (int i = 0; i < call->count; i++)
        py_operand_clear(&call->operands[i]);
    PyMem_Free(call->operands);
    py_queues_clear(&call->earlier);
    py_queues_clear(&call->partners);
    Py_XDECREF(call->queue);
    Py_XDECREF(call->kept);
    free(call->message);
    py_loans_return();
    return result;
}

PyObject *py_call_end_with_pair(py_call *call, bool ok, pk_array *second) {
    PyObject *right = take_result(call, second, ok), *left = py_call_end(call, right != NULL);
    PyObject *pair = left ? PyTuple_Pack(2, left, right) : NULL;
    Py_XDECREF(left);
    Py_XDECREF(right);
    return pair;
}
