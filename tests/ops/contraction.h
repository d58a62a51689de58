/* A plain host model of a contraction of two samples. */
#ifndef TESTS_CONTRACTION_H
#define TESTS_CONTRACTION_H

#include "tests/support/sample.h"

/* Subscripts in the letters from 'a' on, with an arrow, and the size of each letter. */
typedef struct contraction {
    char subscripts[32];
    int64_t sizes[8];
} contraction;

/* Of an operand, or for 2, of the result. */
shape term_shape(const contraction *c, int term);

/* Rows, columns and terms of up to two dimensions each, and perhaps a batch, in any order in each array. */
contraction random_contraction(int64_t most_terms);

/* Brings the host's model of `out` up to date, and compares the device with it. */
void check_contraction(const contraction *c, sample *out, const sample *a, const sample *b, number alpha, number beta);

/* Runs it first. Where beta is 0, `out` starts as poison. */
void check_einsum(const contraction *c, sample *out, const sample *a, const sample *b, number alpha, number beta);

#endif
