/* The self-test's checks of scan, select, sort, random numbers and sparse mat-vec. The vectors are long enough for
 * several groups to share the work, and every result is exact. */
#include "tools/selftest.h"

enum { COUNT = 100003, KEYS = 1009, ROWS = 1000, LONG_ROW = 50000 };

static int32_t numbers[COUNT], wanted[COUNT], results[COUNT];

/* NULL if it fails, which the next call then refuses. */
static pk_array *vector(trial *t, pk_dtype type, int64_t count, const void *data) {
    pk_array **place = trial_array(t);
    pk_array_create(place, t->queue, type, 1, &count, data);
    return *place;
}

/* From 0 to KEYS - 1, with many repeats. */
static void make_numbers(void) {
    for (int64_t k = 0; k < COUNT; k++)
        numbers[k] = (int32_t)((k * k + 7 * k) % KEYS);
}

static pk_array *upload_numbers(trial *t) {
    make_numbers();
    return vector(t, PK_I32, COUNT, numbers);
}

static bool starts_with(trial *t, const pk_array *array, const int32_t *values, int count) {
    bool passes =
        trial_ran(t, pk_array_read(t->queue, array, results, sizeof *results * (size_t)pk_array_count(array)));
    for (int k = 0; k < count && passes; k++)
        passes = trial_equal(t, k, results[k], values[k]);
    return passes;
}

static bool check_scan(trial *t) {
    pk_array *x = upload_numbers(t), *totals = vector(t, PK_I32, COUNT, NULL);
    for (int k = 0, total = 0; k < COUNT; k++)
        wanted[k] = total += numbers[k];
    return trial_ran(t, pk_scan(t->queue, totals, PK_SUM, x, 0, NULL)) && starts_with(t, totals, wanted, COUNT);
}

static bool check_select(trial *t) {
    pk_array *x = upload_numbers(t), *indices = vector(t, PK_I32, COUNT, NULL), **found = trial_array(t);
    int32_t count = 0;
    for (int k = 0; k < COUNT; k++)
        if (numbers[k] % 3 == 0)
            wanted[count++] = k;
    return trial_ran(t, pk_array_create(found, t->queue, PK_I32, 0, NULL, NULL)) &&
           trial_ran(t, pk_select(t->queue, indices, *found, "x % 3 == 0", PK_ARGS(PK_ARG("x", x)), NULL)) &&
           starts_with(t, *found, &count, 1) && starts_with(t, indices, wanted, count);
}

static bool check_sort(trial *t) {
    pk_array *keys = upload_numbers(t), *order = vector(t, PK_I32, COUNT, NULL);
    int starts[KEYS + 1] = {0};
    for (int k = 0; k < COUNT; k++)
        starts[numbers[k] + 1]++;
    for (int key = 0; key < KEYS; key++)
        starts[key + 1] += starts[key];
    for (int k = 0; k < COUNT; k++)
        wanted[starts[numbers[k]]++] = k;
    return trial_ran(t, pk_argsort(t->queue, order, keys, 0, NULL)) && starts_with(t, order, wanted, COUNT);
}

/* Philox4x32-10's known answer for a key and a counter of zero. */
static bool check_random(trial *t) {
    static const uint32_t known[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    pk_array *bits = vector(t, PK_I32, 4, NULL);
    return trial_ran(t, pk_random(t->queue, bits, PK_RANDOM_BITS, pk_integer(0), NULL)) &&
           starts_with(t, bits, (const int32_t *)known, 4);
}

/* One row has most of the entries, and the others have from none to six. */
static bool check_sparse(trial *t) {
    static int32_t starts[ROWS + 1];
    static float values[COUNT], x[KEYS];
    make_numbers();
    for (int j = 0; j < KEYS; j++)
        x[j] = (float)(j % 5 - 2);
    for (int i = 0; i < ROWS; i++) {
        starts[i + 1] = starts[i] + (i == ROWS / 2 ? LONG_ROW : i % 7);
        wanted[i] = 0;
        for (int k = starts[i]; k < starts[i + 1]; k++) {
            values[k] = (float)(k % 11 - 5);
            wanted[i] += (int32_t)(values[k] * x[numbers[k]]);
        }
    }
    pk_array *y = vector(t, PK_F32, ROWS, NULL), *row_starts = vector(t, PK_I32, ROWS + 1, starts);
    pk_array *columns = vector(t, PK_I32, starts[ROWS], numbers), *entries = vector(t, PK_F32, starts[ROWS], values);
    pk_sparse *A = NULL;
    float product[ROWS];
    bool passes = trial_ran(t, pk_sparse_wrap(&A, t->queue, ROWS, KEYS, row_starts, columns, entries, NULL)) &&
                  trial_ran(t, pk_sparse_matvec(t->queue, y, A, vector(t, PK_F32, KEYS, x), NULL)) &&
                  trial_ran(t, pk_array_read(t->queue, y, product, sizeof product));
    for (int i = 0; i < ROWS && passes; i++)
        passes = trial_equal(t, i, product[i], wanted[i]);
    pk_sparse_release(A);
    return passes;
}

static const named_check checks[] = {
    {"a running total", check_scan}, {"selecting where a condition holds", check_select}, {"a stable sort", check_sort},
    {"random bits", check_random},   {"sparse mat-vec with one long row", check_sparse},
};

const char *solver_check_name(int number) {
    return number < (int)(sizeof checks / sizeof checks[0]) ? checks[number].name : NULL;
}

bool run_solver_check(trial *t) {
    return checks[t->number].run(t);
}
