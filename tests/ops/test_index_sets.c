#include <math.h>

#include "core/base/dtype.h"
#include "core/runtime/array.h"
#include "tests/support/sample.h"
#include "tests/support/spy.h"

/* One axis of a view: for each entry, the position that it has in the sample, or -1. */
typedef struct picking {
    pk_index index;
    int64_t length, *positions;
} picking;

static bool has_bad_index;

/* Distinct indices in any order and any integer type, with a count, and now and then with one that is out of range. */
static picking random_picking(int64_t size, bool is_whole) {
    picking p = {PK_WHOLE, size, keep_memory(sizeof(int64_t) * (size_t)size)};
    double *values = keep_memory(sizeof(double) * (size_t)size);
    for (int64_t i = 0; i < size; i++) {
        const int64_t k = is_whole ? i : random_below(i + 1);
        p.positions[i] = p.positions[k];
        p.positions[k] = i;
    }
    if (is_whole)
        return p;
    p.length = random_below(2) ? size : 1 + random_below(size);
    const int64_t base = random_below(2),
                  count = RANDOM_CHOICE(int64_t, 0, 1, p.length, random_below(p.length + 1), p.length / 2);
    for (int64_t i = 0; i < p.length; i++) {
        const bool is_bad = i >= count || random_below(2 * count) == 0;
        values[i] = (double)(is_bad ? RANDOM_CHOICE(int64_t, -1, size, size + 70) : p.positions[i]) + (double)base;
        p.positions[i] = is_bad ? -1 : p.positions[i];
        has_bad_index |= is_bad && i < count;
    }
    const pk_dtype type = size < 30000 ? RANDOM_CHOICE(pk_dtype, PK_I16, PK_I32, PK_U32) : PK_I64;
    p.index = PK_SET(set_of(array_of(type, PK_SHAPE(p.length), values), SCALAR(PK_I32, (double)count), base));
    return p;
}

typedef struct picked_matrix {
    sample A;
    picking rows, columns;
    pk_array *view;
} picked_matrix;

static picked_matrix random_matrix(pk_dtype type, bool is_square) {
    shape s = random_shape(2, 120000);
    if (is_square)
        s.sizes[0] = s.sizes[1] = 1 + random_below(330);
    const int64_t whole = is_square ? -1 : random_below(3);
    has_bad_index = false;
    const sample A = random_sample(type, s, true);
    picked_matrix m = {current_seed % 3 ? A : moved_to_host(A), random_picking(s.sizes[0], whole == 0), .view = NULL};
    m.columns = is_square ? m.rows : random_picking(s.sizes[1], whole == 1);
    m.view = view_of(m.A.view, PK_INDEX(m.rows.index, m.columns.index));
    return m;
}

/* -1 if the element is absent. */
static int64_t place_of(const picked_matrix *m, int64_t i, int64_t j) {
    const int64_t row = m->rows.positions[i], column = m->columns.positions[j];
    return row < 0 || column < 0 ? -1 : row * m->A.shape.sizes[1] + column;
}

/* An operation on a host array is itself the next wait. */
static void expect_report(const picked_matrix *m, pk_status status) {
    const bool has_waited = m->A.view->buffer->is_host;
    if (!has_waited)
        OK(status);
    if (has_bad_index)
        REFUSED(has_waited ? status : pk_queue_wait(q), PK_ERROR_INDEX, "of an index set held");
    else
        OK(status);
    OK(pk_queue_wait(q));
}

static void random_product(bool is_symmetric) {
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_F32, PK_I32, PK_C64);
    const picked_matrix m = random_matrix(type, is_symmetric);
    /* Each vector is either as long as the set, or whole and picked by it too. */
    const bool picks_x = random_below(2), picks_y = random_below(2);
    sample x = random_sample(type, (shape){1, {picks_x ? m.A.shape.sizes[1] : m.columns.length}}, true);
    sample y = random_sample(type, (shape){1, {picks_y ? m.A.shape.sizes[0] : m.rows.length}}, true);
    for (int64_t j = 0; j < m.columns.length && !picks_x && !pk_is_integer(type); j++)
        if (m.columns.positions[j] < 0)
            sample_set(&x, j, NAN);
    upload(&x);
    expect_report(&m, pk_matvec(q, picks_y ? view_of(y.view, PK_INDEX(m.rows.index)) : y.view, m.view,
                                picks_x ? view_of(x.view, PK_INDEX(m.columns.index)) : x.view,
                                PK_PARAMS(pk_matvec_params, .beta = pk_integer(2),
                                          .structure = is_symmetric ? PK_SYMMETRIC_LOWER : 0)));
    for (int64_t i = 0; i < m.rows.length; i++) {
        number sum = 0;
        for (int64_t j = 0; j < m.columns.length; j++) {
            const int64_t place = is_symmetric && j > i ? place_of(&m, j, i) : place_of(&m, i, j);
            sum += place < 0 ? 0 : sample_at(&m.A, place) * sample_at(&x, picks_x ? m.columns.positions[j] : j);
        }
        const int64_t k = picks_y ? m.rows.positions[i] : i;
        if (k >= 0)
            sample_set(&y, k, sum + 2 * sample_at(&y, k));
    }
    check_sample(&y, "y");
}

static void random_general_product(void) {
    random_product(false);
}

static void random_symmetric_product(void) {
    random_product(true);
}

static void products_match_the_host(void **state) {
    for_each_seed(random_general_product, 4, 15);
    for_each_seed(random_symmetric_product, 1, 3);
}

static void random_map(void) {
    picked_matrix m = random_matrix(RANDOM_CHOICE(pk_dtype, PK_F32, PK_I16, PK_C64), false);
    sample B = random_sample(m.A.type, (shape){2, {m.rows.length, m.columns.length}}, true);
    expect_report(&m, pk_map(q, "A += B; B = A + 1", PK_ARGS(PK_ARG("A", m.view), PK_ARG("B", B.view)), NULL));
    for (int64_t k = 0; k < B.count; k++) {
        const int64_t place = place_of(&m, k / m.columns.length, k % m.columns.length);
        if (place < 0)
            continue;
        sample_set(&m.A, place, sample_at(&m.A, place) + sample_at(&B, k));
        sample_set(&B, k, sample_at(&m.A, place) + 1);
    }
    check_sample(&m.A, "A");
    check_sample(&B, "B");
}

static void maps_match_the_host(void **state) {
    for_each_seed(random_map, 3, 10);
}

static void random_reduction(void) {
    const picked_matrix m = random_matrix(PK_F32, false);
    const pk_reduce_op op = (const pk_reduce_op[]){PK_CUSTOM, PK_PROD, PK_MAX, PK_ARGMAX}[current_seed % 4];
    const int axis = (int)random_below(3), kept = axis == 2 ? 1 : axis ? (int)m.rows.length : (int)m.columns.length;
    sample out = make_sample(op == PK_ARGMAX ? PK_I32 : PK_F32, (shape){axis < 2, {kept}}, (arrangement){0});
    expect_report(&m,
                  pk_reduce(q, out.view, op, op == PK_PROD ? "A < 0 ? -1 : 1" : "A - 4", PK_ARGS(PK_ARG("A", m.view)),
                            PK_PARAMS(pk_reduce_params, .axis_count = axis < 2, .axes = axis < 2 ? &axis : NULL,
                                      .init = pk_integer(-9), .combine = op == PK_CUSTOM ? "max(a, b)" : NULL)));
    double *best = keep_memory(sizeof *best * (size_t)kept);
    for (int k = 0; k < kept; k++) {
        best[k] = -9;
        sample_set(&out, k, op == PK_ARGMAX ? -1 : -9);
    }
    for (int64_t n = 0; n < m.rows.length * m.columns.length; n++) {
        const int64_t i = n / m.columns.length, j = n % m.columns.length, k = axis == 2 ? 0 : axis ? i : j;
        const double value = place_of(&m, i, j) < 0 ? NAN : creal(sample_at(&m.A, place_of(&m, i, j))) - 4;
        if (op == PK_PROD && value < -4)
            sample_set(&out, k, -sample_at(&out, k));
        if (op != PK_PROD && value > best[k]) {
            best[k] = value;
            sample_set(&out, k, op == PK_ARGMAX ? (double)(axis == 2 ? n : axis ? j : i) : value);
        }
    }
    check_sample(&out, "out");
}

static void reductions_match_the_host(void **state) {
    for_each_seed(random_reduction, 4, 12);
}

static void a_long_fold_ignores_the_slabs_that_are_empty(void **state) {
    pk_array *indices = array_of(PK_I32, PK_SHAPE(3000000), NULL), *out = SCALAR(PK_I32, 0);
    OK(pk_map(q, "x = position(0)", PK_ARGS(PK_ARG("x", indices)), NULL));
    pk_array *some = picked(indices, set_of(indices, SCALAR(PK_I64, 70001), 0));
    OK(pk_reduce(q, out, PK_CUSTOM, "x + 5", PK_ARGS(PK_ARG("x", some)),
                 PK_PARAMS(pk_reduce_params, .combine = "min(a, b)", .init = pk_integer(99))));
    HOLDS(out, 5);
    OK(pk_reduce(q, out, PK_SUM, "1", PK_ARGS(PK_ARG("x", some)), NULL));
    HOLDS(out, 70001);
}

static void an_active_set_loop_never_waits(void **state) {
    static const char shrink[] =
        "kernel k(i32 active[:], i32 count[:], const f32 x[:]) {"
        "    i32 kept = 0;"
        "    for (i32 i = 0; i < count[0]; i++) if (x[active[i]] > 1) active[kept++] = active[i];"
        "    count[0] = kept; }";
    pk_array *x = VECTOR(PK_F32, 16, 2, 8, 4), *active = VECTOR(PK_I32, 3, 2, 1, 0), *count = VECTOR(PK_I32, 4);
    const pk_program *program = program_of(shrink);
    start_spying();
    pk_array *free_x = picked(x, set_of(active, view_of(count, PK_INDEX(PK_AT(0))), 0));
    for (int round = 0; round < 6; round++) {
        OK(pk_map(q, "x /= 2", PK_ARGS(PK_ARG("x", free_x)), NULL));
        OK(pk_launch(q, program, "k", PK_SHAPE(1), PK_ARGS(ARG(active), ARG(count), ARG(x)), NULL));
    }
    assert_int_equal(spy.waits, 0);
    HOLDS(x, 1, 1, 1, 1);
    HOLDS(count, 0);
}

static void bad_indices_are_skipped_and_reported_once_at_the_next_wait(void **state) {
    pk_array *x = VECTOR(PK_I32, 0, 0, 0), *indices = VECTOR(PK_I32, 3, 4, 1), *count = SCALAR(PK_I32, 3);
    pk_array *view = picked(x, set_of(indices, count, 1));
    OK(pk_fill(q, view, pk_integer(7)));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX,
            "position 1 of an index set held 4, but the axis has size 3 and indices start at 1");
    HOLDS(x, 7, 0, 7);

    OK(pk_copy(q, indices, VECTOR(PK_I32, 2, 1, 2)));
    HOLDS(view, 0, 7, 0); /* an input may repeat */
    OK(pk_map(q, "x += 1", PK_ARGS(PK_ARG("x", view)), NULL));
    int32_t values[3];
    REFUSED(pk_array_read(q, x, values, sizeof values), PK_ERROR_INDEX,
            "held 2, which names an output's element again");
    HOLDS(x, 8, 1, 7);

    OK(pk_fill(q, count, pk_integer(-2)));
    OK(pk_fill(q, view, pk_integer(9)));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "count was -2, but it has 3 entries");
    HOLDS(x, 8, 1, 7);
    OK(pk_fill(q, count, pk_integer(0)));
    HOLDS(view, 0, 0, 0);
    OK(pk_fill(q, picked(view_of(x, PK_INDEX(PK_RANGE(0, 0))), set_of(indices, NULL, 0)), pk_integer(9)));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "the axis has size 0");
}

static void overlap_is_as_with_a_copy_also_for_the_set_itself(void **state) {
    pk_array *x = VECTOR(PK_I32, 10, 11, 12, 13), *indices = VECTOR(PK_I32, 3, 2, 0, 1);
    pk_index_set *set = set_of(indices, SCALAR(PK_I32, 3), 0);
    OK(pk_copy(q, x, picked(x, set)));
    HOLDS(x, 13, 12, 10, 13);
    OK(pk_copy(q, indices, picked(indices, set)));
    HOLDS(indices, 1, 0, 3, 1);
}

static void a_kernel_reads_zero_and_writes_nothing_where_a_set_has_no_entry(void **state) {
    static const char source[] = "kernel k(i32 x[:], i32 seen[:]) { index i = global_id(0);"
                                 "    seen[i] = is_present(x, i) * 100 + x[i] + is_present(seen, i) * 1000;"
                                 "    atomic_add(x[i], 1); x[i] *= 2; }";
    for (int check = 0; check < 2; check++) {
        use_queue(PK_PARAMS(pk_queue_params, .check = check ? 1 : -1));
        int32_t host[] = {5, 6, 7};
        pk_array *x, *seen = VECTOR(PK_I32, 0, 0, 0);
        OK(pk_array_wrap_host(&x, q, PK_I32, PK_SHAPE(3), host, NULL));
        pk_array *view =
            picked(view_of(keep(x), PK_INDEX(PK_REVERSED)), set_of(VECTOR(PK_U8, 2, 0, 1), SCALAR(PK_U8, 2), 0));
        OK(run_kernel(source, 3, 0, PK_ARGS(ARG(view), ARG(seen))));
        HOLDS(seen, 1105, 1107, 1000);
        assert_memory_equal(host, ((const int32_t[]){12, 6, 16}), sizeof host);
    }
}

static void a_bad_index_is_not_reported_by_an_unrelated_queue(void **state) {
    pk_index_set *set = set_of(VECTOR(PK_I32, 0, 2), NULL, 0);
    pk_array *longer = picked(VECTOR(PK_I32, 0, 0, 0), set), *shorter = picked(VECTOR(PK_I32, 0, 0), set);
    pk_queue *other;
    OK(pk_queue_create(&other, NULL));
    keep_handle(other, pk_queue_release);
    pk_event *done;
    OK(pk_fill(other, shorter, pk_integer(1)));
    OK(pk_event_record(&done, other));
    REFUSED(pk_event_wait(keep_handle(done, pk_event_release)), PK_ERROR_INDEX, "held 2");
    OK(pk_fill(q, longer, pk_integer(1)));
    OK(pk_queue_wait(q));
    REFUSED(pk_queue_wait(other), PK_ERROR_INDEX, "held 2");

    pk_launch_info info = {.size = sizeof info}; /* nor are tuning's trials the caller's work */
    OK(pk_launch_query(q, program_of("kernel k(i32 x[:]) { x[global_id(0)] = 1; }"), "k", PK_SHAPE(2),
                       PK_ARGS(ARG(shorter)),
                       PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(PK_CHOICE("group", 1, 2))), &info));
    OK(pk_queue_wait(q));
}

static void a_view_of_what_is_present_stays_as_it_was_made(void **state) {
    pk_array *A = array_of(PK_I32, PK_SHAPE(3, 4), VALUES(0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23));
    pk_array *count = SCALAR(PK_I32, 3), *rows = VECTOR(PK_I32, 2, 0, 9);
    pk_array *view = view_of(
        view_of(A, PK_INDEX(PK_WHOLE, PK_REVERSED)),
        PK_INDEX(PK_SET(set_of(rows, SCALAR(PK_I32, 2), 0)), PK_SET(set_of(VECTOR(PK_I32, 3, 0, 1, 2), count, 0))));
    pk_array *present = derived(pk_array_present, view), *refused;
    OK(pk_fill(q, count, pk_integer(0)));
    HOLDS(present, 20, 23, 22, 0, 3, 2);
    assert_int_equal(pk_array_count(derived(pk_array_present, view)), 0);
    REFUSED(pk_array_present(&refused, q, picked(A, set_of(rows, NULL, 0))), PK_ERROR_INDEX, "held 9");
    assert_null(refused);
}

static int32_t shared_host[2][3];

/* The log speaks after the elements have gone to the device, and stands in for a thread that owns the others. */
static void write_the_others(void *unused, const char *line) {
    shared_host[0][1] = shared_host[1][1] = shared_host[1][1] + 100;
}

static void a_host_output_gets_back_only_what_the_set_picks(void **state) {
    use_queue(PK_PARAMS(pk_queue_params, .log = write_the_others));
    pk_array *x;
    OK(pk_array_wrap_host(&x, q, PK_I32, PK_SHAPE(2, 3), shared_host, NULL));
    pk_array *some =
        view_of(keep(x), PK_INDEX(PK_WHOLE, PK_SET(set_of(VECTOR(PK_I32, 2, 0, 1), SCALAR(PK_I32, 2), 0))));
    const pk_program *program =
        program_of("kernel k(i32 x[:, :]) { x[global_id(0), global_id(1)] = 1 + global_id(1) + 10 * global_id(0); }");
    shared_host[1][1] = 0;
    OK(pk_launch(q, program, "k", PK_SHAPE(2, 3), PK_ARGS(ARG(some)), NULL));
    const int32_t others = shared_host[1][1];
    assert_true(others >= 100);
    assert_memory_equal(shared_host, ((const int32_t[]){2, others, 1, 12, others, 11}), sizeof shared_host);
}

static void what_only_the_device_could_tell_is_refused(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2, 3), *out = SCALAR(PK_F32, 0), *view;
    pk_index_set *set = set_of(VECTOR(PK_I32, 2, 0), NULL, 0), *none;
    pk_array *some = picked(x, set), *one = picked(x, set_of(VECTOR(PK_I32, 1), NULL, 0));
    REFUSED(pk_array_view(&view, q, some, PK_INDEX(PK_AT(0))), PK_ERROR_ARGUMENT, "can only be taken whole");
    REFUSED(pk_array_reshape(&view, q, some, PK_SHAPE(2, 1)), PK_ERROR_ARGUMENT, "without a copy");
    REFUSED(pk_array_diagonal(&view, q, view_of(filled(PK_F32, PK_SHAPE(3, 3), 0), PK_INDEX(PK_SET(set))), 0),
            PK_ERROR_ARGUMENT, "take the diagonal first");
    REFUSED(pk_reduce(q, out, PK_MAX, "x", PK_ARGS(PK_ARG("x", some)), NULL), PK_ERROR_ARGUMENT, "needs init");
    REFUSED(pk_map(q, "x = one", PK_ARGS(PK_ARG("x", x), PK_ARG("one", one)), NULL), PK_ERROR_ARGUMENT,
            "cannot be broadcast");
    REFUSED(pk_copy(q, x, one), PK_ERROR_ARGUMENT, "does not broadcast");
    REFUSED(pk_index_set_create(&none, q, x, NULL), PK_ERROR_ARGUMENT, "indices holds f32");
    REFUSED(
        pk_index_set_create(&none, q, VECTOR(PK_I32, 1), PK_PARAMS(pk_index_set_params, .count = VECTOR(PK_I32, 1))),
        PK_ERROR_ARGUMENT, "count has rank 1");
    REFUSED(pk_array_view(&view, q, x, PK_INDEX(PK_SET(NULL))), PK_ERROR_ARGUMENT, "an index set is NULL");
    HOLDS(one, 2);
}

SUITE(index_sets, TEST(products_match_the_host), TEST(maps_match_the_host), TEST(reductions_match_the_host),
      TEST(a_long_fold_ignores_the_slabs_that_are_empty), TEST(an_active_set_loop_never_waits),
      TEST(bad_indices_are_skipped_and_reported_once_at_the_next_wait),
      TEST(overlap_is_as_with_a_copy_also_for_the_set_itself),
      TEST(a_kernel_reads_zero_and_writes_nothing_where_a_set_has_no_entry),
      TEST(a_view_of_what_is_present_stays_as_it_was_made), TEST(a_bad_index_is_not_reported_by_an_unrelated_queue),
      TEST(a_host_output_gets_back_only_what_the_set_picks), TEST(what_only_the_device_could_tell_is_refused));
