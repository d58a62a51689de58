/* The workloads of scan, select, sort, random numbers and sparse mat-vec. Their data is made and checked on the device.
 */
#ifndef BENCH_SOLVERS_CASES_H
#define BENCH_SOLVERS_CASES_H

#include <polykern/polykern.h>

typedef enum work { SCAN, SELECT, SORT, SORT_BY_KEY, UNIFORM, NORMAL, SPARSE } work;
typedef enum structure { STENCIL = 1, BANDED, SCATTERED, POWER_LAW } structure; /* as in data.pk */

typedef struct solver_case {
    const char *name;
    work work;
    pk_dtype type;
    int bits[2]; /* the logarithms of the two sizes, or for a sparse matrix, first that of its rows */
    int axis;
    structure structure;
} solver_case;

extern const solver_case solver_cases[];
extern const int solver_case_count;

/* A case's operands on one queue. Those that it lacks are NULL. */
typedef struct problem {
    const solver_case *of;
    pk_queue *queue;
    pk_program *program;
    int64_t rows, columns;
    pk_array *x, *out;
    pk_array *values; /* that go with the keys, or of the matrix */
    pk_array *moved;  /* the sorted values, or a selection's count */
    pk_array *starts, *indices;
    pk_sparse *matrix;
} problem;

/* The first size that is not 1 is divided by 2 to the `shrink`. */
void problem_open(problem *p, pk_queue *queue, const solver_case *of, int shrink);
void problem_close(problem *p);

/* Sets the outputs to what is no answer. */
void problem_spoil(const problem *p);

/* Polykern's call, as time_on_queue takes it. */
pk_status problem_call(void *state, int number);
bool problem_is_solved(const problem *p);

/* What any way of doing the work must read and write. */
double problem_bytes(const problem *p);

#endif
