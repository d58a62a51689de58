/* Random structures of sparse matrices, on the host. */
#ifndef TESTS_TRIPLETS_H
#define TESTS_TRIPLETS_H

#include "tests/support/sample.h"

/* By row, and counting from 0. Everything is kept. */
typedef struct triplets {
    int64_t rows, columns, count;
    int64_t *starts, *row_of, *column_of;
} triplets;

/* Runs of rows that are empty, short or of middling length, with a few that are longer than a tile. */
triplets random_triplets(int64_t rows, int64_t columns);

/* A kept array of these plus `base`. */
pk_array *indices_of(pk_dtype type, int64_t count, const int64_t *values, int64_t base);

/* A kept matrix in compressed rows. */
pk_sparse *wrapped(const triplets *t, pk_dtype index_type, int64_t base, const pk_array *values);

#endif
