#include "tests/support/triplets.h"

triplets random_triplets(int64_t rows, int64_t columns) {
    triplets t = {rows, columns, .starts = keep_memory(sizeof(int64_t) * (size_t)(rows + 1))};
    for (int64_t row = 0, usual = 0, run = 0; row < rows; row++, run--) {
        if (run == 0) {
            usual = RANDOM_CHOICE(int64_t, 0, 2, 7, 30, 150);
            run = 1 + random_below(usual ? 4000 / usual : 1500);
        }
        const int64_t length = random_below(rows / 8 + 1) ? random_below(usual + 1)
                                                          : RANDOM_CHOICE(int64_t, 100, 700, 2048, 2049, 4096, 70001);
        t.starts[row + 1] = t.count += columns ? length : 0;
    }
    t.row_of = keep_memory(sizeof(int64_t) * (size_t)t.count);
    t.column_of = keep_memory(sizeof(int64_t) * (size_t)t.count);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t k = t.starts[row]; k < t.starts[row + 1]; k++) {
            t.row_of[k] = row;
            t.column_of[k] = random_below(columns);
        }
    }
    return t;
}

pk_array *indices_of(pk_dtype type, int64_t count, const int64_t *values, int64_t base) {
    double *shifted = keep_memory(sizeof *shifted * (size_t)count);
    for (int64_t i = 0; i < count; i++)
        shifted[i] = (double)(values[i] + base);
    return array_of(type, PK_SHAPE(count), shifted);
}

pk_sparse *wrapped(const triplets *t, pk_dtype index_type, int64_t base, const pk_array *values) {
    pk_sparse *matrix;
    OK(pk_sparse_wrap(&matrix, q, t->rows, t->columns, indices_of(index_type, t->rows + 1, t->starts, base),
                      indices_of(index_type, t->count, t->column_of, base), values,
                      PK_PARAMS(pk_sparse_params, .base = base)));
    return keep_handle(matrix, pk_sparse_release);
}
