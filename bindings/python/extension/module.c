/* polykern._core: the module itself, and what its parts share. */
#include "module.h"

#include "call.h"
#include "contractions.h"
#include "exchange.h"
#include "lines.h"
#include "operations.h"
#include "program.h"
#include "random.h"
#include "recording.h"
#include "selection.h"
#include "signals.h"
#include "sparse.h"
#include "types.h"
#include "views.h"

py_hooks py_layer;
py_names py_name;

bool py_refuse(pk_status status, const char *format, ...) {
    const bool is_type_error = pk_take_type_error();
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    const bool is_known = (Py_ssize_t)status < PyTuple_Size(py_layer.errors);
    if (message)
        PyErr_SetObject(is_type_error ? py_layer.type_error
                                      : PyTuple_GetItem(py_layer.errors, is_known ? (Py_ssize_t)status : 0),
                        message);
    Py_XDECREF(message);
    return false;
}

bool py_refuse_type(const char *name, PyObject *object, const char *expected) {
    PyErr_Format(py_layer.type_error, "%s is of %R, but must be %s", name, Py_TYPE(object), expected);
    return false;
}

bool py_succeeded(pk_status status) {
    return !PyErr_Occurred() && (status == PK_OK || py_refuse(status, "%s", pk_last_error()));
}

bool py_expect_arguments(const char *function, Py_ssize_t count, Py_ssize_t least, Py_ssize_t most) {
    if (count >= least && count <= most)
        return true;
    PyErr_Format(py_layer.type_error, "%s takes %zd to %zd arguments by position, but is given %zd", function, least,
                 most, count);
    return false;
}

const char *py_read_text(const char *name, PyObject *object) {
    if (!PyUnicode_Check(object)) {
        py_refuse_type(name, object, "a string");
        return NULL;
    }
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(object, &length);
    if (text && strlen(text) != (size_t)length) {
        py_refuse(PK_ERROR_ARGUMENT, "%s has a null character in it", name);
        return NULL;
    }
    return text;
}

bool py_read_integer(const char *name, PyObject *object, int64_t *value) {
    if (!PyIndex_Check(object))
        return py_refuse_type(name, object, "an integer");
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow)
        return py_refuse(PK_ERROR_LIMIT, "%s is %S, which does not fit 64 bits", name, object);
    return *value != -1 || !PyErr_Occurred();
}

bool py_read_integers(const char *name, PyObject *object, int limit, int *count, int64_t *values) {
    *count = 1;
    if (!PyTuple_Check(object) && !PyList_Check(object))
        return py_read_integer(name, object, values);
    PyObject *items = PySequence_Tuple(object);
    if (!items)
        return false;
    const Py_ssize_t length = PyTuple_Size(items);
    bool ok =
        length <= limit || py_refuse(PK_ERROR_LIMIT, "%s has %zd numbers, but the limit is %d", name, length, limit);
    for (*count = 0; ok && *count < length; ++*count)
        ok = py_read_integer(name, PyTuple_GetItem(items, *count), &values[*count]);
    Py_DECREF(items);
    return ok;
}

bool py_read_choice(const char *name, PyObject *object, const char *const *choices, int *position) {
    const char *text = py_read_text(name, object);
    if (!text)
        return false;
    for (*position = 0; choices[*position]; ++*position)
        if (strcmp(text, choices[*position]) == 0)
            return true;
    char known[256];
    for (int i = 0, length = 0; choices[i]; i++)
        length += snprintf(known + length, sizeof known - (size_t)length, "%s%s", i ? ", " : "", choices[i]);
    return py_refuse(PK_ERROR_ARGUMENT, "%s is %R, but must be one of %s", name, object, known);
}

PyTypeObject *py_add_class(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

void py_free_object(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *configure(PyObject *module, PyObject *hooks) {
    const struct {
        const char *name;
        PyObject **place;
    } wanted[] = {
        {"Array", &py_layer.array_class},
        {"Queue", &py_layer.queue_class},
        {"BY_STATUS", &py_layer.errors},
        {"ArgumentTypeError", &py_layer.type_error},
        {"entered", &py_layer.entered},
        {"kind_of", &py_layer.kind_of},
        {"simplify", &py_layer.simplify},
        {"type_code", &py_layer.type_code},
        {"tidy", &py_layer.tidy},
        {"check_apart", &py_layer.check_apart},
        {"connect", &py_layer.connect},
        {"export_tensor", &py_layer.export_tensor},
        {"read_sparse", &py_layer.read_sparse},
        {"layout_of", &py_layer.layout_of},
        {"note_write", &py_layer.note_write},
    };
    for (int i = 0; i < PY_LENGTH(wanted); i++) {
        PyObject *hook = PyObject_GetAttrString(hooks, wanted[i].name), *old = *wanted[i].place;
        if (!hook)
            return NULL;
        *wanted[i].place = hook;
        Py_XDECREF(old);
    }
    Py_RETURN_NONE;
}

static PyObject *add_library_folder(PyObject *module, PyObject *folder) {
    const char *path = PyBytes_AsString(folder);
    return path && py_succeeded(pk_library_add_folder(path)) ? Py_NewRef(Py_None) : NULL;
}

static bool intern_names(void) {
    const struct {
        const char *text;
        PyObject **place;
    } names[] = {
        {"__array_struct__", &py_name.array_struct},
        {"requires_grad", &py_name.requires_grad},
        {"is_neg", &py_name.is_neg},
        {"is_conj", &py_name.is_conj},
        {"ptr", &py_name.ptr},
        {"torch", &py_name.torch},
        {"cupy", &py_name.cupy},
    };
    for (int i = 0; i < PY_LENGTH(names); i++) {
        *names[i].place = PyUnicode_InternFromString(names[i].text);
        if (!*names[i].place)
            return false;
    }
    return true;
}

static PyMethodDef functions[] = {
    {"configure", configure, METH_O, NULL},
    {"add_library_folder", add_library_folder, METH_O, NULL},
    {0},
};

/* A size of -1 says that the state is the process's, as the library's devices are. */
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "polykern._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    py_add_turns();
    if (module && intern_names() && py_add_signals() &&
        PyModule_AddStringConstant(module, "version", pk_version()) == 0 && py_add_types(module) &&
        py_add_queues(module) && py_add_arrays(module) && py_add_views(module) && py_add_operations(module) &&
        py_add_contractions(module) && py_add_programs(module) && py_add_exchange(module) &&
        py_add_recordings(module) && py_add_lines(module) && py_add_selection(module) && py_add_random(module) &&
        py_add_sparse(module))
        return module;
    Py_XDECREF(module);
    return NULL;
}
