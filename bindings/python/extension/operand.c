#include "operand.h"

#include "regulars.h"
#include "types.h"

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "NumPy's shapes are read as int64_t");

enum { NUMPY_IS_NATIVE = 0x200, NUMPY_IS_WRITABLE = 0x400, WIDEST_ALIGNMENT = 16 };

/* After the producers. These numbers are also in polykern/_hooks.py. */
enum { KIND_NUMPY = PY_PRODUCER_COUNT, KIND_DLPACK, KIND_SPARSE, KIND_OTHER, KIND_IMMUTABLE };

/* Negative after an error. */
static long kind_of(PyObject *object) {
    static PyObject *known; /* for each class */
    if (!known)
        known = PyDict_New();
    if (!known)
        return -1;
    PyObject *type = (PyObject *)Py_TYPE(object), *kind = Py_XNewRef(PyDict_GetItem(known, type));
    if (!kind) {
        kind = PyObject_CallFunctionObjArgs(py_layer.kind_of, type, NULL);
        if (kind && PyDict_SetItem(known, type, kind) != 0)
            Py_CLEAR(kind);
    }
    const long number = kind ? PyLong_AsLong(kind) : -1;
    Py_XDECREF(kind);
    return number;
}

bool py_operand_is_sparse(PyObject *object, bool *is_sparse) {
    const long kind = py_is_array(object) ? KIND_OTHER : kind_of(object);
    *is_sparse = kind == KIND_SPARSE;
    return kind >= 0;
}

static bool read_integer(const py_operand *operand, pk_value *value) {
    int overflow;
    *value = pk_integer(PyLong_AsLongLongAndOverflow(operand->object, &overflow));
    if (!overflow)
        return true;
    *value = pk_unsigned(PyLong_AsUnsignedLongLong(operand->object));
    if (!PyErr_Occurred())
        return true;
    PyErr_Clear();
    return py_refuse(PK_ERROR_ARGUMENT,
                     "%s is an integer of more than 64 bits; if it stands for a real, pass it as a float",
                     operand->label);
}

/* Whether the library can take the elements where they are. */
static bool is_tidy(const py_numpy *host) {
    const int lowest_bit = host->item_size & -host->item_size;
    bool fits = (uintptr_t)host->data % (uintptr_t)(lowest_bit < WIDEST_ALIGNMENT ? lowest_bit : WIDEST_ALIGNMENT) == 0;
    for (int i = 0; i < host->rank; i++)
        fits &= host->shape[i] <= 1 || host->strides[i] % host->item_size == 0;
    return fits && (host->flags & NUMPY_IS_NATIVE);
}

static bool look_at_numpy(py_operand *operand) {
    Py_XDECREF(operand->capsule);
    operand->capsule = PyObject_GetAttr(operand->object, py_name.array_struct);
    operand->host = operand->capsule ? PyCapsule_GetPointer(operand->capsule, NULL) : NULL;
    return operand->host != NULL;
}

static bool read_numpy(py_operand *operand) {
    if (!look_at_numpy(operand))
        return false;
    operand->host_type = py_type_of_numpy(operand->host->kind, operand->host->item_size);
    if (!operand->host_type) {
        operand->dtype = PyObject_GetAttrString(operand->object, "dtype");
        if (!operand->dtype || !py_read_type(operand->label, operand->dtype, &operand->host_type))
            return false;
    }
    if (is_tidy(operand->host))
        return true;
    operand->original = operand->object;
    operand->object = PyObject_CallFunctionObjArgs(py_layer.tidy, operand->original, NULL);
    return operand->object && look_at_numpy(operand);
}

static bool is_on_host(int32_t device_type) {
    return device_type == PK_DL_CPU || device_type == PK_DL_CUDA_HOST || device_type == PK_DL_ROCM_HOST;
}

static bool meet_regular(py_operand *operand, pk_value *value) {
    py_loan *given = operand->loan;
    value->array = operand->temporary = py_regulars_find(operand->object, given);
    if (!operand->temporary && !py_regulars_want(operand->object, given))
        return true;
    operand->regular = operand->loan = operand->temporary ? NULL : py_loan_of_regular(operand->object, given);
    py_loan_end(given);
    return operand->temporary || operand->loan;
}

static bool place_produced(py_operand *operand, py_producer producer, const pk_dl_tensor *tensor) {
    operand->producers = 1U << producer;
    operand->device = py_device_find(tensor->device_type, tensor->device_id);
    return operand->device != NULL;
}

static bool read_produced(py_operand *operand, py_producer producer, pk_value *value) {
    pk_dl_tensor described;
    operand->is_of_torch = producer == PY_TORCH;
    value->array = operand->temporary = py_regulars_recognise(producer, operand->object, &described);
    if (operand->temporary)
        return place_produced(operand, producer, &described);
    operand->loan = py_producer_lend(producer, operand->label, operand->object, &operand->is_conjugated);
    if (!operand->loan)
        return false;
    const pk_dl_tensor *tensor = &operand->loan->stand_in.tensor;
    if (is_on_host(tensor->device_type))
        return true;
    return place_produced(operand, producer, tensor) && (operand->is_conjugated || meet_regular(operand, value));
}

bool py_operand_borrow(py_operand *operand, const py_queue *queue) {
    /* DLPack has no streams for the host or OpenCL, and calls CUDA's default stream 1. */
    const bool has_stream = queue && queue->device == operand->device && queue->device->type != PK_DL_OPENCL;
    PyObject *stream = !has_stream                                           ? Py_NewRef(Py_None)
                       : !queue->stream && queue->device->type == PK_DL_CUDA ? PyLong_FromLong(1)
                                                                             : PyLong_FromVoidPtr(queue->stream);
    PyObject *capsule =
        PyObject_CallFunction(py_layer.export_tensor, "isON", KIND_DLPACK, operand->label, operand->object, stream);
    operand->loan = capsule ? py_loan_of_capsule(capsule) : NULL;
    Py_XDECREF(capsule);
    if (operand->loan && operand->is_immutable)
        operand->loan->stand_in.flags |= PK_DL_READ_ONLY;
    return operand->loan != NULL;
}

static bool read_dlpack(py_operand *operand) {
    PyObject *where = PyObject_CallMethod(operand->object, "__dlpack_device__", NULL);
    int type, id;
    const bool ok = where && PyArg_Parse(where, "(ii);__dlpack_device__ must give two integers", &type, &id);
    Py_XDECREF(where);
    if (!ok || is_on_host(type))
        return ok && py_operand_borrow(operand, NULL);
    operand->is_foreign = true;
    operand->device = py_device_find(type, id);
    return operand->device != NULL;
}

/* The hook gives a number, a NumPy array, or a pair: a type's number, and a number, a struct's bytes or None. */
static bool read_other(py_operand *operand, bool is_for_kernel, pk_value *value) {
    PyObject *given = operand->object, *content;
    PyObject *simple = PyObject_CallFunction(py_layer.simplify, "sOi", operand->label, given, is_for_kernel);
    if (!simple)
        return false;
    int type = 0;
    if (!PyTuple_Check(simple) || !PyArg_ParseTuple(simple, "iO", &type, &content))
        content = simple;
    bool ok = true;
    if (PyBytes_Check(content)) {
        *value = pk_struct_value(PyBytes_AsString(content), (size_t)PyBytes_Size(content));
        operand->object = Py_NewRef(content);
        operand->dtype = PyObject_GetAttrString(given, "dtype");
        ok = operand->dtype != NULL;
    } else if (content == Py_None) {
        *value = pk_type_value((pk_dtype)type);
        operand->object = NULL;
    } else {
        ok = py_operand_read(operand, content, false, value);
        *value = pk_typed_value(*value, (pk_dtype)type);
    }
    operand->is_sequence = PyList_Check(given) || PyTuple_Check(given);
    Py_DECREF(given);
    Py_DECREF(simple);
    return ok;
}

bool py_operand_read(py_operand *operand, PyObject *object, bool is_for_kernel, pk_value *value) {
    operand->object = Py_NewRef(object);
    if (py_is_array(object)) {
        operand->array = (py_array *)object;
        operand->device = operand->array->storage->device;
        operand->dtype = Py_XNewRef(operand->array->record);
        *value = pk_array_value(operand->array->handle);
        return true;
    }
    if (PyLong_Check(object))
        return read_integer(operand, value);
    if (PyFloat_CheckExact(object)) {
        *value = pk_real(PyFloat_AsDouble(object));
        return true;
    }
    if (PyComplex_CheckExact(object)) {
        *value = pk_complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
        return true;
    }
    *value = pk_array_value(NULL);
    const long kind = kind_of(object);
    switch (kind) {
    case PY_TORCH:
    case PY_CUPY: return read_produced(operand, (py_producer)kind, value);
    case KIND_NUMPY: return read_numpy(operand);
    case KIND_IMMUTABLE: operand->is_immutable = true; return read_dlpack(operand);
    case KIND_DLPACK: return read_dlpack(operand);
    case KIND_SPARSE:
        PyErr_Format(py_layer.type_error, "%s is a sparse matrix, which can only be the A of a mat-vec",
                     operand->label);
        return false;
    case KIND_OTHER: return read_other(operand, is_for_kernel, value);
    default: return false;
    }
}

static pk_status wrap_numpy(py_operand *operand, pk_queue *queue) {
    const py_numpy *host = operand->host;
    int64_t strides[PK_MAX_RANK] = {0}; /* the library refuses more axes before it reads these */
    for (int i = 0; i < host->rank && i < PK_MAX_RANK; i++)
        strides[i] = host->strides[i] / host->item_size;
    return pk_array_wrap_host(
        &operand->temporary, queue, operand->host_type, host->rank, host->shape, host->data,
        PK_PARAMS(pk_wrap_params, .strides = strides, .is_read_only = !(host->flags & NUMPY_IS_WRITABLE)));
}

static pk_status wrap_tensor(py_operand *operand, pk_queue *queue) {
    pk_status status =
        pk_array_from_dlpack(&operand->temporary, queue, (struct DLManagedTensorVersioned *)&operand->loan->stand_in);
    if (status == PK_OK)
        operand->loan = NULL;
    if (status == PK_OK && operand->regular)
        operand->kept = pk_array_retain(operand->temporary);
    if (status == PK_OK && operand->is_conjugated) {
        pk_array *stored = operand->temporary;
        status = pk_array_conj(&operand->temporary, queue, stored);
        pk_array_release(stored);
    }
    return status;
}

pk_status py_operand_wrap(py_operand *operand, pk_queue *queue, pk_value *value) {
    if (operand->temporary || (!operand->host && !operand->loan))
        return PK_OK;
    const pk_status status = operand->host ? wrap_numpy(operand, queue) : wrap_tensor(operand, queue);
    value->array = operand->temporary;
    return status;
}

bool py_operand_check_apart(const py_operand *copied, const py_operand *other) {
    PyObject *array = other == copied ? Py_None : other->original ? other->original : other->object;
    PyObject *none = PyObject_CallFunction(py_layer.check_apart, "sOO", copied->label, copied->original, array);
    Py_XDECREF(none);
    return none != NULL;
}

bool py_operand_write_back(const py_operand *operand) {
    return !operand->original || PyObject_SetItem(operand->original, Py_Ellipsis, operand->object) == 0;
}

void py_operand_clear(py_operand *operand) {
    if (operand->temporary)
        PY_WITHOUT_GIL(pk_array_release(operand->temporary));
    if (operand->loan)
        py_loan_end(operand->loan);
    if (operand->kept)
        py_regulars_keep(operand->regular, operand->kept);
    Py_XDECREF(operand->capsule);
    Py_XDECREF(operand->dtype);
    Py_XDECREF(operand->layout);
    Py_XDECREF(operand->original);
    Py_XDECREF(operand->object);
}
