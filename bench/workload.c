#include "bench/workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_FLOATS = 16, MOST_COPIES = 64 };

void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory) {
        fputs("out of host memory\n", stderr);
        exit(1);
    }
    return memory;
}

static uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(state >> 32);
}

int workloads_list(workload *list, int64_t n) {
    const int64_t all = n * n;
#define SHAPED(label, type, height, width) .name = (label), .kind = (type), .rows = (height), .columns = (width)
#define PICKED(label, r, c, one_in) SHAPED(label, MATVEC, n, n), .row_pick = (r), .column_pick = (c), .share = (one_in)
    const workload table[] = {
        {SHAPED("A x", MATVEC, n, n)},
        {SHAPED("A' x", MATVEC, n, n), .is_transposed = true},
        {PICKED("A[r,c] x, sorted", PICK_SORTED, PICK_SORTED, 2)},
        {PICKED("A[r,c] x, shuffled", PICK_SHUFFLED, PICK_SHUFFLED, 2)},
        {SHAPED("y = a x + y", AXPY, n, n)},
        {SHAPED("sum", SUM, n, n)},
        {PICKED("A[r,c]' x, shuffled", PICK_SHUFFLED, PICK_SHUFFLED, 2), .is_transposed = true},
        {PICKED("A[r,c] x, 1/32 of the columns", PICK_SHUFFLED, PICK_SHUFFLED, 32)},
        {PICKED("A[r,:] x", PICK_SHUFFLED, PICK_ALL, 2)},
        {PICKED("A[::2,::2] x", PICK_EVERY_OTHER, PICK_EVERY_OTHER, 2)},
        {SHAPED("A x, odd pitch", MATVEC, n - 1, n - 1)},
        {SHAPED("A' x, odd pitch", MATVEC, n - 1, n - 1), .is_transposed = true},
        {SHAPED("A x, 1/4 side", MATVEC, n / 4, n / 4)},
        {SHAPED("A' x, 1/4 side", MATVEC, n / 4, n / 4), .is_transposed = true},
        {SHAPED("A x, 64 columns", MATVEC, all / 64, 64)},
        {SHAPED("A' x, 64 columns", MATVEC, all / 64, 64), .is_transposed = true},
        {SHAPED("A x, 64 rows", MATVEC, 64, all / 64)},
        {SHAPED("A' x, 64 rows", MATVEC, 64, all / 64), .is_transposed = true},
        {SHAPED("A x, one triangle", SYMMETRIC, n, n)},
        {SHAPED("B = A' + B", ADD_TRANSPOSE, n, n)},
        {SHAPED("argmax", ARGMAX, n, n)},
    };
    memcpy(list, table, sizeof table);
    return (int)(sizeof table / sizeof table[0]);
}

void data_make(data *d, int64_t n) {
    *d = (data){n, allocate(sizeof(float) * (size_t)(n * n)), allocate(sizeof(float) * (size_t)(n * n))};
    for (int64_t i = 0; i < n * n; i++) {
        d->block[i] = (float)random_bits() * 0x1p-32f - 0.25f;
        d->second[i] = (float)random_bits() * 0x1p-32f - 0.25f;
    }
}

static int compare_indices(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t *make_list(pick how, int64_t size, int64_t share, int64_t *count) {
    int64_t *list = allocate(sizeof *list * (size_t)size);
    *count = how == PICK_ALL ? size : size / share;
    for (int64_t i = 0; i < size; i++)
        list[i] = how == PICK_EVERY_OTHER ? 2 * i : i;
    for (int64_t i = 0; how >= PICK_SORTED && i < *count && i < size; i++) {
        const int64_t k = i + random_bits() % (size - i), was = list[i];
        list[i] = list[k];
        list[k] = was;
    }
    if (how == PICK_SORTED)
        qsort(list, (size_t)*count, sizeof *list, compare_indices);
    return list;
}

static double blocks_in_row(const workload *w) {
    char *is_touched = allocate((size_t)w->columns / BLOCK_FLOATS + 1);
    double blocks = 0;
    for (int64_t j = 0; j < w->column_count; j++) {
        blocks += !is_touched[w->column_list[j] / BLOCK_FLOATS];
        is_touched[w->column_list[j] / BLOCK_FLOATS] = 1;
    }
    free(is_touched);
    return w->column_pick == PICK_ALL ? (double)w->columns / BLOCK_FLOATS : blocks;
}

static void prepare_product(workload *w, const data *d) {
    const bool is_symmetric = w->kind == SYMMETRIC;
    for (int64_t i = 0; i < w->row_count; i++) {
        const float *row = d->block + w->row_list[i] * w->columns;
        for (int64_t j = 0; j < (is_symmetric ? i + 1 : w->column_count); j++) {
            const double a = row[w->column_list[j]];
            if (!w->is_transposed)
                w->expected[i] += a * d->second[j];
            if (w->is_transposed || (is_symmetric && j < i))
                w->expected[j] += a * d->second[i];
        }
    }
    w->read_bytes = 64 * blocks_in_row(w) * (double)w->row_count / (is_symmetric ? 2 : 1) +
                    4.0 * (double)(w->row_count + w->column_count);
    w->copies = d->n * d->n / (w->rows * w->columns);
    w->copies = w->copies < MOST_COPIES ? w->copies : MOST_COPIES;
}

static void prepare_elementwise(workload *w, const data *d) {
    const int64_t n = d->n;
    for (int64_t i = 0; i < n * n; i++) {
        if (w->kind == AXPY)
            w->expected[i] = 0.5 * d->block[i] + d->second[i];
        else if (w->kind == ADD_TRANSPOSE)
            w->expected[i] = (double)d->block[i % n * n + i / n] + d->second[i];
        else if (w->kind == SUM)
            w->expected[0] += d->block[i];
        else if (d->block[i] > d->block[(int64_t)w->expected[0]])
            w->expected[0] = (double)i;
    }
    w->written_bytes = w->result_count > 1 ? 4.0 * (double)(n * n) : 0;
    w->read_bytes = 4.0 * (double)(n * n) + w->written_bytes;
    w->copies = 1;
}

void workload_prepare(workload *w, const data *d) {
    const bool is_product = w->kind <= SYMMETRIC;
    w->row_list = make_list(w->row_pick, w->rows, 2, &w->row_count);
    w->column_list = make_list(w->column_pick, w->columns, w->share, &w->column_count);
    w->result_count = is_product ? w->is_transposed ? w->column_count : w->row_count : w->kind >= SUM ? 1 : d->n * d->n;
    w->expected = allocate(sizeof(double) * (size_t)w->result_count);
    if (is_product)
        prepare_product(w, d);
    else
        prepare_elementwise(w, d);
}

void workload_free(workload *w) {
    free(w->row_list);
    free(w->column_list);
    free(w->expected);
}

void workload_check(const workload *w, const char *who, const float *result) {
    double error = 0, norm = 0;
    for (int64_t i = 0; i < w->result_count; i++) {
        double got = result[i];
        if (w->kind == ARGMAX) {
            int32_t position;
            memcpy(&position, result, sizeof position);
            got = position;
        }
        error += (got - w->expected[i]) * (got - w->expected[i]);
        norm += w->expected[i] * w->expected[i];
    }
    if (!(sqrt(error) <= (w->kind == ARGMAX ? 0 : 1e-5) * sqrt(norm))) {
        fprintf(stderr, "%s: %s is wrong, by a relative error of %g\n", w->name, who, sqrt(error / norm));
        exit(1);
    }
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_seconds(double (*time_calls)(void *state, int first, int count), void *state) {
    enum { BATCHES = 11, CALLS = 16 };
    double times[BATCHES];
    time_calls(state, 0, CALLS);
    for (int i = 0; i < BATCHES; i++)
        times[i] = time_calls(state, (i + 1) * CALLS, CALLS) / CALLS;
    qsort(times, BATCHES, sizeof times[0], compare_times);
    return times[BATCHES / 2];
}
