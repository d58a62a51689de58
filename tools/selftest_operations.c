/* The self-test's checks of transfers, map, reduce and mat-vec. The numbers are small and whole, so every result is
 * exact in any order. */
#include <stdio.h>

#include "tools/selftest.h"

enum { ROWS = 515, COLUMNS = 1028, PICKED = 400, LARGE = 1 << 25, TIMED_RUNS = 10 };

static float matrix[ROWS][COLUMNS], results[ROWS * COLUMNS];

static float entry(int64_t i, int64_t j) {
    return (float)((i * 7 + j * j) % 11 - 5);
}

static bool upload(trial *t, pk_array **A) {
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            matrix[i][j] = entry(i, j);
    pk_array **place = trial_array(t);
    const pk_status status = pk_array_create(place, t->queue, PK_F32, PK_SHAPE(ROWS, COLUMNS), matrix);
    *A = *place;
    return trial_ran(t, status);
}

/* NULL if it fails, which the next call then refuses. */
static pk_array *unset(trial *t, pk_dtype type, int rank, const int64_t *shape) {
    pk_array **place = trial_array(t);
    pk_array_create(place, t->queue, type, rank, shape, NULL);
    return *place;
}

static bool holds(trial *t, const pk_array *array, double (*wanted)(int64_t k)) {
    const int64_t count = pk_array_count(array);
    bool passes = trial_ran(t, pk_array_read(t->queue, array, results, sizeof(float) * (size_t)count));
    for (int64_t k = 0; k < count && passes; k++)
        passes = trial_equal(t, k, results[k], wanted(k));
    return passes;
}

static double element(int64_t k) {
    return entry(k / COLUMNS, k % COLUMNS);
}

static bool check_transfers(trial *t) {
    pk_array *A, *B = unset(t, PK_F32, PK_SHAPE(ROWS, COLUMNS));
    return upload(t, &A) && trial_ran(t, pk_copy(t->queue, B, A)) && holds(t, B, element);
}

static double mapped(int64_t k) {
    return 2 * entry(k % ROWS, k / ROWS) + (double)(k % ROWS);
}

static bool check_map(trial *t) {
    pk_array *A, **T = trial_array(t), *B = unset(t, PK_F32, PK_SHAPE(COLUMNS, ROWS));
    return upload(t, &A) && trial_ran(t, pk_array_transpose(T, t->queue, A)) &&
           trial_ran(t, pk_map(t->queue, "b = s * a + position(1)",
                               PK_ARGS(PK_ARG("b", B), PK_ARG("a", *T), PK_ARG("s", 2.0)), NULL)) &&
           holds(t, B, mapped);
}

static bool check_types(trial *t) {
    static const pk_dtype types[] = {PK_F16, PK_BF16, PK_I8, PK_C64};
    pk_array *A;
    bool passes = upload(t, &A);
    for (size_t i = 0; i < sizeof types / sizeof types[0] && passes; i++) {
        pk_array *other = unset(t, types[i], PK_SHAPE(ROWS, COLUMNS));
        passes =
            trial_ran(t, pk_copy(t->queue, other, A)) &&
            trial_ran(t, pk_map(t->queue, "a = real(o + a) / 2", PK_ARGS(PK_ARG("a", A), PK_ARG("o", other)), NULL)) &&
            holds(t, A, element);
    }
    return passes;
}

static double column_sum(int64_t j) {
    double sum = 0;
    for (int i = 0; i < ROWS; i++)
        sum += entry(i, j);
    return sum;
}

static double row_peak(int64_t i) {
    int best = 0;
    for (int j = 0; j < COLUMNS; j++)
        best = entry(i, j) > entry(i, best) ? j : best;
    return best;
}

static bool check_reduce(trial *t) {
    pk_array *A, *sums = unset(t, PK_F32, PK_SHAPE(COLUMNS)), *peaks = unset(t, PK_I32, PK_SHAPE(ROWS));
    pk_array *shown = unset(t, PK_F32, PK_SHAPE(ROWS));
    return upload(t, &A) &&
           trial_ran(t, pk_reduce(t->queue, sums, PK_SUM, "a", PK_ARGS(PK_ARG("a", A)),
                                  PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(0)))) &&
           holds(t, sums, column_sum) &&
           trial_ran(t, pk_reduce(t->queue, peaks, PK_ARGMAX, "a", PK_ARGS(PK_ARG("a", A)),
                                  PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(1)))) &&
           trial_ran(t, pk_copy(t->queue, shown, peaks)) && holds(t, shown, row_peak);
}

static int64_t picked_column(int64_t k) {
    return k * 37 % COLUMNS;
}

static double gathered_product(int64_t i) {
    double sum = 0;
    for (int k = 0; k < PICKED; k++)
        sum += entry(ROWS - 1 - i, picked_column(k)) * entry(1, k);
    return sum;
}

static double transposed_product(int64_t j) {
    double sum = 0;
    for (int i = 0; i < ROWS; i++)
        sum += entry(i, j) * entry(i, 2);
    return sum;
}

static bool check_matvec(trial *t) {
    int64_t list[PICKED];
    for (int k = 0; k < PICKED; k++)
        list[k] = picked_column(k);
    pk_queue *q = t->queue;
    pk_array *A, **V = trial_array(t), **T = trial_array(t), **row = trial_array(t), **column = trial_array(t);
    pk_array *y = unset(t, PK_F32, PK_SHAPE(ROWS)), *z = unset(t, PK_F32, PK_SHAPE(COLUMNS));
    return upload(t, &A) &&
           trial_ran(t, pk_array_view(V, q, A, PK_INDEX(PK_REVERSED, pk_index_list(PK_I64, PICKED, list, 0)))) &&
           trial_ran(t, pk_array_view(row, q, A, PK_INDEX(PK_AT(1), PK_RANGE(0, PICKED)))) &&
           trial_ran(t, pk_matvec(q, y, *V, *row, NULL)) && holds(t, y, gathered_product) &&
           trial_ran(t, pk_array_transpose(T, q, A)) &&
           trial_ran(t, pk_array_view(column, q, A, PK_INDEX(PK_WHOLE, PK_AT(2)))) &&
           trial_ran(t, pk_matvec(q, z, *T, *column, NULL)) && holds(t, z, transposed_product);
}

static double gram_entry(int64_t k) {
    double sum = 0;
    for (int j = 0; j < COLUMNS; j++)
        sum += entry(k / PICKED, j) * entry(k % PICKED, j);
    return sum;
}

static bool check_einsum(trial *t) {
    pk_array *A, **V = trial_array(t), *G = unset(t, PK_F32, PK_SHAPE(PICKED, PICKED));
    return upload(t, &A) && trial_ran(t, pk_array_view(V, t->queue, A, PK_INDEX(PK_RANGE(0, PICKED)))) &&
           trial_ran(t, pk_einsum(t->queue, G, "ik,jk", PK_ARRAYS(*V, *V), NULL)) && holds(t, G, gram_entry);
}

static double after_all_runs(int64_t k) {
    return 1 + TIMED_RUNS;
}

static bool check_speed(trial *t) {
    pk_queue *q = t->queue;
    pk_array *x = unset(t, PK_F32, PK_SHAPE(LARGE)), **last = trial_array(t);
    pk_event *start = NULL, *end = NULL;
    double seconds = 0;
    bool passes = trial_ran(t, pk_fill(q, x, pk_real(0)));
    for (int run = 0; run <= TIMED_RUNS && passes; run++)
        passes = trial_ran(t, pk_map(q, "x += 1", PK_ARGS(PK_ARG("x", x)), NULL)) &&
                 (run > 0 || trial_ran(t, pk_event_record(&start, q)));
    passes = passes && trial_ran(t, pk_event_record(&end, q)) && trial_ran(t, pk_event_elapsed(start, end, &seconds)) &&
             trial_ran(t, pk_array_view(last, q, x, PK_INDEX(PK_RANGE(LARGE - ROWS, LARGE)))) &&
             holds(t, *last, after_all_runs);
    if (passes)
        snprintf(t->finding, sizeof t->finding, "%.0f GB/s", 2.0 * sizeof(float) * LARGE * TIMED_RUNS / seconds * 1e-9);
    pk_event_release(start);
    pk_event_release(end);
    return passes;
}

static const named_check checks[] = {
    {"copies to, on and from the device", check_transfers}, {"a map of a transposed view", check_map},
    {"half, small and complex types", check_types},         {"sum and argmax along an axis", check_reduce},
    {"gathered and transposed mat-vec", check_matvec},      {"a contraction in tiles", check_einsum},
    {"events, and a map of 128 MiB", check_speed},
};

const char *operation_check_name(int number) {
    return number < (int)(sizeof checks / sizeof checks[0]) ? checks[number].name : NULL;
}

bool run_operation_check(trial *t) {
    return checks[t->number].run(t);
}
