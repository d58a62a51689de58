/* The workloads. All read one block of n * n random f32, where n is 16384 on a GPU. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <polykern/polykern.h>

typedef enum pick { PICK_ALL, PICK_EVERY_OTHER, PICK_SORTED, PICK_SHUFFLED } pick;
typedef enum workload_kind { MATVEC, SYMMETRIC, AXPY, ADD_TRANSPOSE, SUM, ARGMAX } workload_kind;

typedef struct workload {
    const char *name;
    workload_kind kind;
    int64_t rows, columns; /* of the stored matrix */
    bool is_transposed;
    pick row_pick, column_pick;
    int64_t share; /* a pick takes one column in this many, and one row in two */

    /* Filled in by workload_prepare. */
    int64_t *row_list, *column_list; /* what the view has */
    int64_t row_count, column_count;
    int64_t copies;   /* of the matrix in the block, to rotate among so that none is timed out of the cache */
    double *expected; /* in f64, for the first copy */
    int64_t result_count;
    double read_bytes, written_bytes; /* the 64-byte blocks that must be touched */
} workload;

typedef struct data {
    int64_t n;
    float *block, *second; /* n * n each; vectors come from the second */
} data;

int workloads_list(workload *list, int64_t n);
void data_make(data *d, int64_t n);
void workload_prepare(workload *w, const data *d);
void workload_free(workload *w);

/* Ends the program if the result is not the expected one. */
void workload_check(const workload *w, const char *who, const float *result);

/* The median seconds for one call. `time_calls` makes `count` calls from number `first` on, and times them all. */
double median_seconds(double (*time_calls)(void *state, int first, int count), void *state);

void *allocate(size_t bytes);

#endif
