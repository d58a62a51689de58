/* What every part of the extension needs: errors, the typed layer's hooks, and small conversions.
 *
 * Two rules hold throughout. The library is called without the GIL wherever it may wait or compile. A queue's lock is
 * held only without the GIL, so a thread that Python ends at exit never holds one, and the only Python code that runs
 * under it is a signal's handler in the main thread. */
#ifndef PK_PYTHON_MODULE_H
#define PK_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <polykern/polykern.h>

/* Given by polykern/_hooks.py, which describes each. */
typedef struct py_hooks {
    PyObject *array_class, *queue_class, *errors, *type_error, *entered, *kind_of, *simplify, *type_code, *tidy,
        *check_apart, *connect, *export_tensor, *read_sparse, *layout_of, *note_write;
} py_hooks;

extern py_hooks py_layer;

/* Attributes that are looked up in every call. */
typedef struct py_names {
    PyObject *array_struct, *requires_grad, *is_neg, *is_conj, *ptr, *torch, *cupy;
} py_names;

extern py_names py_name;

/* These raise an error of the package, and return false. */
bool py_refuse(pk_status status, const char *format, ...);
bool py_refuse_type(const char *name, PyObject *object, const char *expected);

/* Raises the library's latest error unless the status is PK_OK. What a signal's handler has raised comes first. */
bool py_succeeded(pk_status status);

bool py_expect_arguments(const char *function, Py_ssize_t count, Py_ssize_t least, Py_ssize_t most);

/* Valid as long as the object is. NULL if it raised. */
const char *py_read_text(const char *name, PyObject *object);
bool py_read_integer(const char *name, PyObject *object, int64_t *value);

/* One integer, or a tuple or list of at most `limit`. */
bool py_read_integers(const char *name, PyObject *object, int limit, int *count, int64_t *values);

/* Finds a string in a list that ends with NULL. */
bool py_read_choice(const char *name, PyObject *object, const char *const *choices, int *position);

/* Makes a type and adds it to the module, or returns NULL. */
PyTypeObject *py_add_class(PyObject *module, PyType_Spec *spec);

/* The end of every tp_dealloc. */
void py_free_object(PyObject *object);

#define PY_LENGTH(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define PY_FAST(function) (PyCFunction)(void (*)(void))(function)

/* A slot keeps its function as a data pointer, which POSIX allows and ISO C does not. */
#define PY_SLOT(slot, function) \
    { slot, __extension__(void *)(function) }

#define PY_WITHOUT_GIL(statement) \
    do { \
        PyThreadState *const saved_thread = PyEval_SaveThread(); \
        statement; \
        PyEval_RestoreThread(saved_thread); \
    } while (0)

#endif
