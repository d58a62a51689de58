#include "bench/peers/shapes.h"

#include <limits.h>

bool is_packed(const workload *w, const operand *o) {
    for (int axis = 0; axis < w->rank; axis++)
        if (o->picks[axis] != ABSENT && (o->picks[axis] != WHOLE || o->stored[axis] != w->sizes[axis]))
            return false;
    return true;
}

bool is_full_f32(const workload *w, const operand *o) {
    for (int axis = 0; axis < w->rank; axis++)
        if (o->picks[axis] == ABSENT)
            return false;
    return o->type == PK_F32 && is_packed(w, o) && memory_count(w, o) <= INT_MAX;
}

static lines lines_of(const workload *w, const operand *o) {
    const int across = o->order[w->rank - 2], along = o->order[w->rank - 1];
    lines m = {across, along, w->sizes[across], w->sizes[along], o->stored[along], false};
    m.is_gathered = o->picks[along] != WHOLE || (o->picks[across] != WHOLE && o->picks[across] != STEPPED);
    if (!m.is_gathered && o->picks[across] == STEPPED)
        m.pitch *= o->stored[across] / m.count;
    return m;
}

bool as_product(const workload *w, product *p) {
    const operand *matrix = &w->inputs[0], *vector = &w->inputs[1];
    if (!is_product(w->operation) || !is_packed(w, vector) || !is_packed(w, &w->output) ||
        vector->type != matrix->type || w->output.type != matrix->type)
        return false;
    *p = (product){.matrix = lines_of(w, matrix), .batches = 1};
    p->sums_along_lines = p->matrix.along == w->rank - 1;
    if (w->rank == 3) {
        if (matrix->order[0] != 0 || matrix->picks[0] != WHOLE || p->matrix.is_gathered ||
            block_stride(w, vector, 0) != w->sizes[2] || block_stride(w, &w->output, 0) != w->sizes[1])
            return false;
        p->batches = w->sizes[0];
        p->batch_stride = block_stride(w, matrix, 0);
    }
    return p->matrix.count <= INT_MAX && p->matrix.pitch <= INT_MAX && p->batches <= INT_MAX;
}

bool as_plain_product(const workload *w, product *p) {
    const pk_dtype type = w->output.type;
    return as_product(w, p) && w->rank == 2 && !p->matrix.is_gathered &&
           (type == PK_F32 || (w->operation == MATVEC && (type == PK_F64 || type == PK_C64)));
}

bool is_matrix_product(const workload *w) {
    const int *x = w->inputs[0].order, *y = w->inputs[1].order;
    return w->operation == CONTRACT && w->rank == 3 && x[1] == 0 && x[2] == 2 && y[1] == 2 && y[2] == 1;
}
