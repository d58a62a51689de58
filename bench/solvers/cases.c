#include "bench/solvers/cases.h"

#include <math.h>

#include "bench/timing.h"

const solver_case solver_cases[] = {
    {"prefix sum", SCAN, PK_F32, {0, 28}, .axis = 1},
    {"prefix sum in f64", SCAN, PK_F64, {0, 27}, .axis = 1},
    {"prefix sum along rows", SCAN, PK_F32, {14, 14}, .axis = 1},
    {"prefix sum along columns", SCAN, PK_F32, {14, 14}, .axis = 0},
    {"prefix sum along short rows", SCAN, PK_F32, {24, 4}, .axis = 1},
    {"select half", SELECT, PK_F32, {0, 28}, .axis = 1},
    {"sort", SORT, PK_F32, {0, 26}, .axis = 1},
    {"sort in f64", SORT, PK_F64, {0, 26}, .axis = 1},
    {"sort by key, with i32 values", SORT_BY_KEY, PK_F32, {0, 26}, .axis = 1},
    {"sort along rows", SORT, PK_F32, {16, 10}, .axis = 1},
    {"uniform numbers", UNIFORM, PK_F32, {0, 28}, .axis = 1},
    {"normal numbers", NORMAL, PK_F32, {0, 28}, .axis = 1},
    {"sparse 3-D stencil", SPARSE, PK_F32, {24}, .structure = STENCIL},
    {"sparse banded", SPARSE, PK_F32, {22}, .structure = BANDED},
    {"sparse uniform random", SPARSE, PK_F32, {22}, .structure = SCATTERED},
    {"sparse power-law", SPARSE, PK_F32, {22}, .structure = POWER_LAW},
    {"sparse 3-D stencil in f64", SPARSE, PK_F64, {24}, .structure = STENCIL},
    {"sparse banded in f64", SPARSE, PK_F64, {22}, .structure = BANDED},
    {"sparse uniform random in f64", SPARSE, PK_F64, {22}, .structure = SCATTERED},
    {"sparse power-law in f64", SPARSE, PK_F64, {22}, .structure = POWER_LAW},
};
const int solver_case_count = sizeof solver_cases / sizeof solver_cases[0];

static pk_array *unset(const problem *p, pk_dtype type, int rank, const int64_t *shape) {
    pk_array *array;
    must(pk_array_create(&array, p->queue, type, rank, shape, NULL));
    return array;
}

static pk_array *uniform(const problem *p, int stream, int rank, const int64_t *shape) {
    pk_array *array = unset(p, p->of->type, rank, shape);
    must(pk_random(p->queue, array, PK_RANDOM_UNIFORM, pk_integer(2),
                   PK_PARAMS(pk_random_params, .stream = pk_integer(stream), .low = pk_integer(-1))));
    return array;
}

static int64_t whole_sum(const problem *p, const char *expression, const pk_array *x) {
    pk_array *total = unset(p, PK_I64, 0, NULL);
    int64_t value;
    must(pk_reduce(p->queue, total, PK_SUM, expression, PK_ARGS(PK_ARG("x", x)),
                   PK_PARAMS(pk_reduce_params, .program = p->program)));
    must(pk_array_read(p->queue, total, &value, sizeof value));
    pk_array_release(total);
    return value;
}

static void make_matrix(problem *p) {
    const pk_arg kind = PK_ARG("STRUCTURE", (int)p->of->structure);
    pk_array *lengths;
    p->starts = unset(p, PK_I32, PK_SHAPE(p->rows + 1));
    must(pk_fill(p->queue, p->starts, pk_integer(0)));
    must(pk_array_view(&lengths, p->queue, p->starts, PK_INDEX(PK_RANGE(1, p->rows + 1))));
    must(pk_launch(p->queue, p->program, "row_lengths", PK_SHAPE(p->rows), PK_ARGS(PK_ARG(NULL, lengths), kind), NULL));
    const int64_t entries = whole_sum(p, "x", lengths);
    pk_array_release(lengths);
    must(pk_scan(p->queue, p->starts, PK_SUM, p->starts, 0, NULL));
    p->indices = unset(p, PK_I32, PK_SHAPE(entries));
    must(pk_launch(p->queue, p->program, "row_columns", PK_SHAPE(entries),
                   PK_ARGS(PK_ARG(NULL, p->indices), PK_ARG(NULL, p->starts), kind), NULL));
    p->values = uniform(p, 1, PK_SHAPE(entries));
    p->x = uniform(p, 0, PK_SHAPE(p->rows));
    p->out = unset(p, p->of->type, PK_SHAPE(p->rows));
    must(pk_sparse_wrap(&p->matrix, p->queue, p->rows, p->rows, p->starts, p->indices, p->values, NULL));
}

static void make_arrays(problem *p) {
    const work w = p->of->work;
    const int64_t shape[] = {p->rows, p->columns};
    p->out = w == SELECT ? unset(p, PK_I32, PK_SHAPE(p->columns)) : unset(p, p->of->type, 2, shape);
    p->x = w == UNIFORM || w == NORMAL ? NULL : uniform(p, 0, 2, shape);
    if (w == SCAN)
        must(pk_map(p->queue, "x = round(3 * x)", PK_ARGS(PK_ARG("x", p->x)), NULL));
    if (w == SELECT)
        p->moved = unset(p, PK_I32, 0, NULL);
    if (w == SORT_BY_KEY) {
        p->values = unset(p, PK_I32, 2, shape);
        p->moved = unset(p, PK_I32, 2, shape);
        must(pk_map(p->queue, "v = position(1)", PK_ARGS(PK_ARG("v", p->values)), NULL));
    }
}

void problem_open(problem *p, pk_queue *queue, const solver_case *of, int shrink) {
    *p = (problem){of, queue, .rows = INT64_C(1) << of->bits[0], .columns = INT64_C(1) << of->bits[1]};
    *(p->rows > 1 ? &p->rows : &p->columns) >>= shrink;
    must(pk_program_load(&p->program, SOURCE_ROOT "/bench/solvers/data.pk", NULL));
    if (of->work == SPARSE)
        make_matrix(p);
    else
        make_arrays(p);
}

void problem_close(problem *p) {
    pk_array *const arrays[] = {p->x, p->out, p->values, p->moved, p->starts, p->indices};
    for (size_t i = 0; i < sizeof arrays / sizeof arrays[0]; i++)
        pk_array_release(arrays[i]);
    pk_sparse_release(p->matrix);
    pk_program_release(p->program);
}

void problem_spoil(const problem *p) {
    must(pk_fill(p->queue, p->out, p->of->work == SELECT ? pk_integer(-1) : pk_real(NAN)));
    if (p->moved)
        must(pk_fill(p->queue, p->moved, pk_integer(-1)));
}

pk_status problem_call(void *state, int number) {
    const problem *p = state;
    const int axis = p->of->axis;
    switch (p->of->work) {
    case SCAN: return pk_scan(p->queue, p->out, PK_SUM, p->x, axis, NULL);
    case SELECT: return pk_select(p->queue, p->out, p->moved, "x > 0", PK_ARGS(PK_ARG("x", p->x)), NULL);
    case SORT: return pk_sort(p->queue, p->out, p->x, axis, NULL);
    case SORT_BY_KEY: return pk_sort_by_key(p->queue, p->out, p->moved, p->x, p->values, axis, NULL);
    case UNIFORM: return pk_random(p->queue, p->out, PK_RANDOM_UNIFORM, pk_integer(number), NULL);
    case NORMAL: return pk_random(p->queue, p->out, PK_RANDOM_NORMAL, pk_integer(number), NULL);
    default: return pk_sparse_matvec(p->queue, p->out, p->matrix, p->x, NULL);
    }
}

/* The first argument is left for the count of what is wrong. */
static bool passes(const problem *p, const char *kernel, int rank, const int64_t *range, int count, pk_arg *args) {
    pk_array *wrong = unset(p, PK_U32, PK_SHAPE(1));
    must(pk_fill(p->queue, wrong, pk_integer(0)));
    args[0] = PK_ARG(NULL, wrong);
    must(pk_launch(p->queue, p->program, kernel, rank, range, count, args, NULL));
    const bool is_right = whole_sum(p, "x", wrong) == 0;
    pk_array_release(wrong);
    return is_right;
}

#define ARG(x) PK_ARG(NULL, x)
#define AFTER_COUNT(...) (int)(sizeof((pk_arg[]){{0}, __VA_ARGS__}) / sizeof(pk_arg)), ((pk_arg[]){{0}, __VA_ARGS__})

static bool product_is_right(const problem *p) {
    pk_device_info device = {.size = sizeof device};
    must(pk_queue_device(p->queue, &device));
    return passes(p, "check_product", PK_SHAPE(p->rows),
                  AFTER_COUNT(ARG(p->out), ARG(p->x), ARG(p->starts), ARG(p->indices), ARG(p->values),
                              ARG(p->of->type == PK_F64 ? 1e-13 : 1e-5),
                              PK_ARG("Wide", pk_type_value(device.has_f64 ? PK_F64 : PK_F32))));
}

/* The share of the values that pass a test is as it should be, within six standard deviations. */
static bool has_share(const problem *p, const char *test, double share) {
    const double count = (double)p->columns;
    return fabs((double)whole_sum(p, test, p->out) - share * count) <= 6 * sqrt(count * share * (1 - share));
}

bool problem_is_solved(const problem *p) {
    const int64_t shape[] = {p->rows, p->columns};
    int64_t found;
    switch (p->of->work) {
    case SCAN: return passes(p, "check_scan", 2, shape, AFTER_COUNT(ARG(p->out), ARG(p->x), ARG(p->of->axis)));
    case SELECT:
        found = whole_sum(p, "x", p->moved);
        return found == whole_sum(p, "x > 0", p->x) &&
               passes(p, "check_selection", PK_SHAPE(found), AFTER_COUNT(ARG(p->out), ARG(p->x)));
    case SORT:
        return passes(p, "check_order", 2, shape, AFTER_COUNT(ARG(p->out))) &&
               whole_sum(p, "mark(x, position(0))", p->out) == whole_sum(p, "mark(x, position(0))", p->x);
    case SORT_BY_KEY:
        return passes(p, "check_order", 2, shape, AFTER_COUNT(ARG(p->out))) &&
               passes(p, "check_pairs", 2, shape, AFTER_COUNT(ARG(p->out), ARG(p->moved), ARG(p->x)));
    case UNIFORM: return has_share(p, "x >= 0 && x < 1", 1) && has_share(p, "x < 0.25", 0.25);
    case NORMAL: return has_share(p, "isfinite(x)", 1) && has_share(p, "abs(x) < 1", erf(sqrt(0.5)));
    default: return product_is_right(p);
    }
}

static double bytes_of(const pk_array *array) {
    return (double)pk_array_count(array) * (double)pk_dtype_size(pk_array_dtype(array));
}

double problem_bytes(const problem *p) {
    return bytes_of(p->x) + bytes_of(p->out) / (p->of->work == SELECT ? 2 : 1) + bytes_of(p->values) +
           bytes_of(p->moved) + bytes_of(p->starts) + bytes_of(p->indices);
}
