#include "shape.h"

void py_shape_widen(py_shape *s, const pk_array *array, int dropped) {
    const int rank = pk_array_rank(array) - dropped, missing = rank - s->rank;
    if (missing > 0) {
        memmove(s->sizes + missing, s->sizes, sizeof(int64_t) * (size_t)s->rank);
        for (int i = 0; i < missing; i++)
            s->sizes[i] = 1;
        s->rank = rank;
    }
    for (int i = 0; i < rank; i++)
        if (s->sizes[s->rank - rank + i] == 1)
            s->sizes[s->rank - rank + i] = pk_array_extent(array, i);
}

void py_shape_of_operands(py_shape *s, int count, const pk_arg *operands) {
    s->rank = 0;
    for (int i = 0; i < count; i++)
        py_shape_widen(s, operands[i].value.array, 0);
}

bool py_read_axis(PyObject *object, int *axis) {
    int64_t given;
    if (!py_read_integer("axis", object, &given))
        return false;
    *axis = (int)given;
    return *axis == given || py_refuse(PK_ERROR_ARGUMENT, "axis is %lld, which no array has", (long long)given);
}

int py_axis_of(const pk_array *array, int axis) {
    const int rank = pk_array_rank(array);
    return axis < 0 && axis >= -rank ? axis + rank : axis;
}
