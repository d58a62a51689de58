#include "array.h"

#include "absence.h"
#include "loan.h"

static PyTypeObject *array_type;

bool py_is_array(PyObject *object) {
    return (PyObject *)Py_TYPE(object) == py_layer.array_class || PyObject_TypeCheck(object, array_type);
}

PyObject *py_array_adopt(pk_array *handle, py_storage *storage, PyObject *record, PyObject *lists) {
    py_array *array = (py_array *)PyType_GenericAlloc((PyTypeObject *)py_layer.array_class, 0);
    if (!array) {
        PY_WITHOUT_GIL(pk_array_release(handle));
        return NULL;
    }
    array->handle = handle;
    array->storage = storage;
    storage->references++;
    array->record = pk_array_dtype(handle) > PK_C128 ? Py_XNewRef(record) : NULL;
    array->lists = Py_XNewRef(lists);
    return (PyObject *)array;
}

static void array_dealloc(PyObject *object) {
    py_array *array = (py_array *)object;
    PY_WITHOUT_GIL(pk_array_release(array->handle)); /* vendors wait when they get memory back */
    py_storage_release(array->storage);
    Py_XDECREF(array->record);
    Py_XDECREF(array->lists);
    py_free_object(object);
    py_loans_return();
}

static const pk_array *handle_of(PyObject *array) {
    return ((py_array *)array)->handle;
}

static PyObject *get_shape(PyObject *array, void *closure) {
    const int rank = pk_array_rank(handle_of(array));
    PyObject *shape = PyTuple_New(rank);
    for (int i = 0; shape && i < rank; i++) {
        PyObject *extent = PyLong_FromLongLong(pk_array_extent(handle_of(array), i));
        if (!extent || PyTuple_SetItem(shape, i, extent) != 0)
            Py_CLEAR(shape);
    }
    return shape;
}

static PyObject *get_ndim(PyObject *array, void *closure) {
    return PyLong_FromLong(pk_array_rank(handle_of(array)));
}

static PyObject *get_code(PyObject *array, void *closure) {
    return PyLong_FromLong(pk_array_dtype(handle_of(array)));
}

static PyObject *get_record(PyObject *array, void *closure) {
    PyObject *record = ((py_array *)array)->record;
    return Py_NewRef(record ? record : Py_None);
}

static PyObject *get_picked_axes(PyObject *array, void *closure) {
    return PyLong_FromUnsignedLongLong(py_picked_axes(handle_of(array)));
}

static PyObject *get_copy_kind(PyObject *array, void *closure) {
    return PyLong_FromLong(((py_array *)array)->storage->copy_kind);
}

static int set_copy_kind(PyObject *array, PyObject *kind, void *closure) {
    ((py_array *)array)->storage->copy_kind = (py_copy_kind)PyLong_AsLong(kind);
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *get_is_followed(PyObject *array, void *closure) {
    const py_storage *storage = ((py_array *)array)->storage;
    return PyBool_FromLong(storage->is_followed || storage->references > 1);
}

static PyObject *get_selector(PyObject *array, void *closure) {
    return PyUnicode_FromString(((py_array *)array)->storage->device->selector);
}

static PyObject *dlpack_device(PyObject *array, PyObject *nothing) {
    const py_storage *storage = ((py_array *)array)->storage;
    return storage->is_host ? Py_BuildValue("ii", PK_DL_CPU, 0)
                            : Py_BuildValue("ii", storage->device->type, storage->device->id);
}

static PyGetSetDef properties[] = {
    {"shape", get_shape, NULL, "The extent of each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"_code", get_code, NULL, NULL, NULL},
    {"_record", get_record, NULL, NULL, NULL},
    {"_picked_axes", get_picked_axes, NULL, NULL, NULL},
    {"_copy_kind", get_copy_kind, set_copy_kind, NULL, NULL},
    {"_is_followed", get_is_followed, NULL, NULL, NULL},
    {"_selector", get_selector, NULL, NULL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"__dlpack_device__", dlpack_device, METH_NOARGS, "__dlpack_device__($self, /)\n--\n\nDLPack's type and number."},
    {0},
};

static PyType_Slot slots[] = {
    PY_SLOT(Py_tp_dealloc, array_dealloc),
    {Py_tp_getset, properties},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {"polykern._core.Array", sizeof(py_array), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

bool py_add_arrays(PyObject *module) {
    array_type = py_add_class(module, &spec);
    return array_type != NULL;
}
