/* Recognises the workloads that a library of fixed routines has a call for. */
#ifndef BENCH_PEERS_SHAPES_H
#define BENCH_PEERS_SHAPES_H

#include "bench/operations/workload.h"

/* Whether the operand is all of its block, so that its elements follow one another with no gaps. */
bool is_packed(const workload *w, const operand *o);

/* Whether it is also of f32, has all the workload's axes, and has a count that fits an int. */
bool is_full_f32(const workload *w, const operand *o);

/* A matrix as it lies in memory: lines of consecutive elements. It is column-major BLAS's, with a line as a column. */
typedef struct lines {
    int across, along;            /* the workload's axes: from line to line, and within a line */
    int64_t count, length, pitch; /* in elements */
    bool is_gathered;             /* a pitch cannot describe it, and `pitch` is that of its block */
} lines;

typedef struct product {
    lines matrix;
    bool sums_along_lines; /* which BLAS calls transposed */
    int64_t batches, batch_stride;
} product;

/* Whether the workload is a product of one type, whose vectors are packed, and whose sizes fit an int. */
bool as_product(const workload *w, product *p);

/* The same, for the libraries that have neither batches nor a gather to call first. */
bool as_plain_product(const workload *w, product *p);

/* Whether it is z = x y of row-major matrices, whose axes are the workload's rows, columns and terms. */
bool is_matrix_product(const workload *w);

/* CBLAS's constants, which CLBlast shares. */
enum { BLAS_COLUMN_MAJOR = 102, BLAS_AS_IS = 111, BLAS_TRANSPOSED = 112, BLAS_UPPER = 121, BLAS_LOWER = 122 };

#endif
