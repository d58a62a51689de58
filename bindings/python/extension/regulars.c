#include "regulars.h"

enum {
    MAX_REGULARS = 32,
    /* Work on more takes longer than an import, and its owner wants the memory back soon. */
    MAX_REGULAR_BYTES = 32 << 20,
    SIGHTINGS = 251
};

typedef struct regular {
    const py_loan *loan; /* which lasts as long as the array does */
    pk_array *array;
} regular;

static regular regulars[MAX_REGULARS]; /* the oldest first */
static int count;

/* Other threads run meanwhile, so the list is whole again first. */
static void drop(int position) {
    pk_array *array = regulars[position].array;
    memmove(&regulars[position], &regulars[position + 1], sizeof(regular) * (size_t)(--count - position));
    PY_WITHOUT_GIL(pk_array_release(array));
}

static bool is_same(const pk_dl_versioned *kept, const pk_dl_versioned *given) {
    const pk_dl_tensor *a = &kept->tensor, *b = &given->tensor;
    bool same = a->data == b->data && a->byte_offset == b->byte_offset && a->device_type == b->device_type &&
                a->device_id == b->device_id && a->code == b->code && a->bits == b->bits && a->lanes == b->lanes &&
                a->rank == b->rank && !a->strides == !b->strides && kept->flags == given->flags;
    for (int i = 0; same && i < a->rank; i++)
        same = a->shape[i] == b->shape[i] && (!a->strides || a->strides[i] == b->strides[i]);
    return same;
}

static int position_of(const PyObject *tensor) {
    int position = 0;
    while (position < count && regulars[position].loan->object != tensor)
        position++;
    return position;
}

pk_array *py_regulars_find(PyObject *tensor, const py_loan *loan) {
    const int position = position_of(tensor);
    if (position == count)
        return NULL;
    if (is_same(&regulars[position].loan->stand_in, &loan->stand_in))
        return pk_array_retain(regulars[position].array);
    drop(position);
    return NULL;
}

pk_array *py_regulars_recognise(py_producer producer, PyObject *tensor, pk_dl_tensor *described) {
    if (position_of(tensor) == count || !py_producer_glance(producer, tensor, described))
        return NULL;
    const int position = position_of(tensor); /* other threads have run */
    return position < count && is_same(&regulars[position].loan->stand_in, &(pk_dl_versioned){.tensor = *described})
               ? pk_array_retain(regulars[position].array)
               : NULL;
}

bool py_regulars_want(PyObject *tensor, const py_loan *loan) {
    /* Only a hint: these objects may be gone, and others in their places. */
    static struct sighting { const void *object, *data; } sightings[SIGHTINGS];
    const pk_dl_tensor *described = &loan->stand_in.tensor;
    struct sighting *last = &sightings[(uintptr_t)tensor % SIGHTINGS];
    const bool is_back = last->object == tensor && last->data == described->data;
    *last = (struct sighting){tensor, described->data};

    double bytes = described->bits / 8.0;
    for (int i = 0; i < described->rank; i++)
        bytes *= (double)described->shape[i];
    return is_back && bytes <= MAX_REGULAR_BYTES;
}

void py_regulars_keep(const py_loan *loan, pk_array *array) {
    while (count == MAX_REGULARS)
        drop(0);
    /* Two loans of one tensor would each take the other for its owner. */
    if (position_of(loan->object) < count)
        PY_WITHOUT_GIL(pk_array_release(array));
    else
        regulars[count++] = (regular){loan, array};
}

void py_regulars_drop_unowned(void) {
    for (int i = 0; i < count;) {
        if (Py_REFCNT(regulars[i].loan->object) == 1)
            drop(i);
        else
            i++;
    }
}
