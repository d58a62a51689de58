#include "types.h"

/* NumPy's letters for kinds. It has none for bf16, which counts as a real here. */
static const char kinds[] = "biiiiuuuuffffcc";

static char kind_of(pk_dtype type) {
    if (type < PK_BOOL || type > PK_C128)
        return 'V';
    return kinds[type - PK_BOOL];
}

static int size_of(pk_dtype type) {
    return (int)pk_dtype_size(type);
}

pk_dtype py_type_of_numpy(char kind, int size) {
    for (pk_dtype type = PK_BOOL; type <= PK_C128; type++)
        if (kind_of(type) == kind && size_of(type) == size)
            return type;
    return 0;
}

bool py_read_type(const char *name, PyObject *dtype, pk_dtype *type) {
    PyObject *code = PyObject_CallFunction(py_layer.type_code, "Os", dtype, name);
    if (code)
        *type = (pk_dtype)PyLong_AsLong(code);
    Py_XDECREF(code);
    return code != NULL;
}

static bool is_inexact(pk_dtype type) {
    return kind_of(type) == 'f' || kind_of(type) == 'c';
}

/* Of the smallest real that NumPy lets stand for one part of the type. */
static int real_size(pk_dtype type) {
    if (is_inexact(type))
        return kind_of(type) == 'c' ? size_of(type) / 2 : size_of(type);
    return size_of(type) < 4 ? 2 * size_of(type) : 8;
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

pk_dtype py_promoted_type(pk_dtype a, pk_dtype b) {
    const pk_dtype low = a < b ? a : b, high = a < b ? b : a;
    if (low == high || low == PK_BOOL || kind_of(high) == 'V')
        return high;
    const int size = larger(real_size(low), real_size(high));
    if (kind_of(high) == 'c')
        return size <= 4 ? PK_C64 : PK_C128;
    if (kind_of(high) == 'f') /* neither half type holds the other */
        return size == 2 ? (low == PK_F16 ? PK_F32 : high) : py_type_of_numpy('f', size);
    if (kind_of(low) == kind_of(high))
        return high;
    return high == PK_U64 ? PK_F64 : py_type_of_numpy('i', larger(size_of(low), 2 * size_of(high)));
}

pk_dtype py_type_beside(pk_dtype type, pk_value value) {
    if (value.type)
        return py_promoted_type(type, value.type);
    switch (value.kind) {
    case PK_VALUE_ARRAY: return py_promoted_type(type, pk_array_dtype(value.array));
    case PK_VALUE_REAL: return is_inexact(type) ? type : PK_F64;
    case PK_VALUE_COMPLEX: return is_inexact(type) ? py_promoted_type(type, PK_C64) : PK_C128;
    default: return type;
    }
}

pk_dtype py_total_type(pk_dtype type) {
    return is_inexact(type) ? type : kind_of(type) == 'u' ? PK_U64 : PK_I64;
}

static PyObject *struct_type(PyObject *module, PyObject *arguments) {
    Py_ssize_t bytes;
    return PyArg_ParseTuple(arguments, "n", &bytes) ? PyLong_FromLong(pk_struct_type((size_t)bytes)) : NULL;
}

static PyMethodDef functions[] = {
    {"struct_type", struct_type, METH_VARARGS, NULL},
    {0},
};

bool py_add_types(PyObject *module) {
    return PyModule_AddFunctions(module, functions) == 0;
}
