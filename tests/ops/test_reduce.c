#include <math.h>

#include "core/base/dtype.h"
#include "tests/support/sample.h"

#define OF(array) PK_ARGS(PK_ARG("x", array))

typedef struct running {
    number value;
    int64_t position, seen;
} running;

static void absorb(running *r, pk_reduce_op op, number term) {
    const bool is_min = op == PK_MIN || op == PK_ARGMIN;
    if (op == PK_ANY || op == PK_ALL)
        term = term != 0;
    if (r->seen == 0)
        r->value = term;
    else if (op == PK_SUM || op == PK_CUSTOM)
        r->value += term;
    else if (op == PK_PROD || op == PK_ALL)
        r->value *= term;
    else if (is_min ? creal(term) < creal(r->value) : creal(term) > creal(r->value))
        *r = (running){term, r->seen, r->seen};
    r->seen++;
}

/* Mostly one value, so that no result is a foregone conclusion, and products stay small. */
static void make_sparse(sample *x, pk_reduce_op op, int64_t length) {
    for (int64_t i = 0; i < x->count; i++)
        if (op == PK_PROD ? random_below(length) > 0 || cabs(sample_at(x, i)) > 1 : random_below(length) > 1)
            sample_set(x, i, op == PK_PROD || op == PK_ALL ? 1 : 0);
    upload(x);
}

static void check_reduction(pk_reduce_op op, sample *x, sample *y, unsigned reduced, bool keeps_axes,
                            const arrangement *of_out) {
    const shape full = x->shape;
    shape kept = {0}, padded = full;
    int axes[SAMPLE_RANK], axis_count = 0;
    for (int i = full.rank - 1; i >= 0; i--)
        if (reduced >> i & 1)
            padded.sizes[axes[axis_count++] = i] = 1;
    for (int i = 0; i < full.rank; i++)
        if (!(reduced >> i & 1))
            kept.sizes[kept.rank++] = full.sizes[i];
    const bool finds_position = op == PK_ARGMIN || op == PK_ARGMAX;
    if (op != PK_SUM && op != PK_CUSTOM)
        make_sparse(x, op, x->count / shape_count(kept));
    const bool has_integers = pk_is_integer(x->type) && (!y || pk_is_integer(y->type));
    const pk_dtype out_type = finds_position                 ? RANDOM_CHOICE(pk_dtype, PK_I32, PK_I64, PK_U32)
                              : op == PK_ANY || op == PK_ALL ? PK_BOOL
                              : pk_is_complex(x->type)
                                  ? x->type
                                  : RANDOM_CHOICE(pk_dtype, PK_F32, has_integers ? PK_I32 : PK_F32, PK_C64);
    sample out =
        of_out ? make_sample(out_type, kept, *of_out) : random_sample(out_type, keeps_axes ? padded : kept, true);
    sample_poison(&out);
    upload(&out);

    OK(pk_reduce(q, out.view, op, y ? "x * y" : "x", 1 + !!y,
                 (const pk_arg[]){PK_ARG("x", x->view), PK_ARG("y", y ? y->view : NULL)},
                 PK_PARAMS(pk_reduce_params, .axis_count = axis_count, .axes = axes,
                           .combine = op == PK_CUSTOM ? "b + a" : NULL)));
    running *results = keep_memory(sizeof(running) * (size_t)out.count);
    for (int64_t i = 0; i < x->count; i++)
        absorb(&results[broadcast_place(padded, full, i)], op,
               sample_at(x, i) * (y ? sample_at(y, broadcast_place(y->shape, full, i)) : 1));
    for (int64_t i = 0; i < out.count; i++)
        sample_set(&out, i, finds_position ? (double)results[i].position : results[i].value);
    check_sample(&out, "out");
}

static void random_reduction(void) {
    const pk_reduce_op op = random_below(4) ? (pk_reduce_op)(PK_SUM + random_below(PK_CUSTOM)) : PK_SUM;
    pk_dtype type = random_type();
    if (op >= PK_MIN && op <= PK_ARGMAX)
        type = pk_real_type(type);
    const shape full = random_shape(1 + (int)random_below(4), 200000);
    sample x = random_sample(type, full, op != PK_SUM);
    sample y = random_sample(type, (shape){1, {full.sizes[full.rank - 1]}}, false);
    check_reduction(op, &x, op == PK_SUM && random_below(2) ? &y : NULL, (unsigned)random_below(1 << full.rank),
                    random_below(2), NULL);
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_reduction, 14, 160);
}

static void every_operator_matches_the_host_when_split_in_both_orientations(void **state) {
    for (pk_reduce_op op = PK_SUM; op <= PK_CUSTOM; op++) {
        if (!is_full_run() && op != PK_SUM && op != PK_ARGMAX && op != PK_CUSTOM)
            continue;
        seed_random(op);
        sample wide = make_sample(PK_F32, (shape){2, {4, 90004}}, (arrangement){0});
        sample tall = make_sample(PK_F32, (shape){2, {30001, 8}}, (arrangement){0});
        check_reduction(op, &wide, NULL, 2, false, NULL);
        check_reduction(op, &tall, NULL, 1, false, NULL);
    }
}

/* One case for each way in which a GPU's group is laid over a fold, with sizes that leave every edge ragged. */
static void short_interleaved_and_crossed_axes_match_the_host(void **state) {
    static const struct {
        pk_reduce_op op;
        pk_dtype type;
        shape shape;
        unsigned reduced;
        arrangement x;
        shape other; /* of a second, row-major operand */
    } cases[] = {
        {PK_SUM, PK_F32, {3, {37, 70, 3}}, 2},
        {PK_ARGMAX, PK_F32, {3, {90, 29, 3}}, 5},
        {PK_ARGMIN, PK_F16, {2, {21, 1003}}, 3, {.kinds = {AXIS_REVERSED, AXIS_PADDED}, .misalignment = 1}},
        {PK_ARGMAX, PK_F32, {2, {70, 1001}}, 2, {.kinds = {AXIS_DENSE, AXIS_SHUFFLED}}},
        {PK_CUSTOM, PK_U8, {2, {300, 203}}, 1, {.misalignment = 3}},
        {PK_SUM, PK_F32, {3, {41, 6, 171}}, 2, {.order = {2, 1, 0}}},
        {PK_SUM, PK_F64, {3, {45, 37, 5}}, 4, {.order = {1, 0, 2}}},
        {PK_SUM, PK_F32, {2, {301, 77}}, 3, {.order = {1, 0}}, {2, {301, 77}}},
        {PK_SUM, PK_F32, {2, {301, 77}}, 1, {.order = {1, 0}}, {2, {301, 77}}},
        {PK_SUM, PK_C64, {3, {5, 43, 39}}, 1, {.order = {0, 2, 1}}, {3, {5, 43, 39}}},
        {PK_SUM, PK_F32, {3, {9, 3, 700}}, 1, {.misalignment = 0}, {3, {9, 1, 700}}},
    };
    SKIP_IF(device.is_cpu && !is_full_run(), "these are for a GPU's kernels; ./dev test --full runs them");
    for (int k = 0; k < LENGTH(cases); k++) {
        seed_random((uint64_t)(current_seed = k));
        sample x = make_sample(cases[k].type, cases[k].shape, cases[k].x);
        sample y = make_sample(cases[k].type, cases[k].other, (arrangement){0});
        check_reduction(cases[k].op, &x, cases[k].other.rank ? &y : NULL, cases[k].reduced, false, &(arrangement){0});
    }
}

static void the_first_of_values_that_are_all_the_worst_wins(void **state) {
    pk_array *at = SCALAR(PK_I64, 9);
    OK(pk_reduce(q, at, PK_ARGMAX, "x", OF(filled(PK_F32, PK_SHAPE(100001), -INFINITY)), NULL));
    HOLDS(at, 0);
    OK(pk_reduce(q, at, PK_ARGMIN, "x", OF(filled(PK_I32, PK_SHAPE(777), INT32_MAX)), NULL));
    HOLDS(at, 0);
    pk_array *masked = filled(PK_F32, PK_SHAPE(301, 301), INFINITY), *each = filled(PK_I64, PK_SHAPE(301), 9);
    for (int axis = 0; axis < 2; axis++) {
        OK(pk_reduce(q, each, PK_ARGMIN, "x", OF(masked), PK_PARAMS(pk_reduce_params, .axis_count = 1, .axes = &axis)));
        const int64_t *got = contents_of(each);
        for (int i = 0; i < 301; i++)
            assert_int_equal(got[i], 0);
    }
}

static void an_empty_reduction_gives_its_neutral_value_or_is_refused(void **state) {
    pk_array *empty = array_of(PK_F32, PK_SHAPE(0), NULL), *out = SCALAR(PK_F32, NAN), *at = SCALAR(PK_I64, 9);
    OK(pk_reduce(q, out, PK_SUM, "x", OF(empty), NULL));
    HOLDS(out, 0);
    OK(pk_reduce(q, out, PK_PROD, "x", OF(empty), NULL));
    HOLDS(out, 1);
    REFUSED(pk_reduce(q, out, PK_MIN, "x", OF(empty), NULL), PK_ERROR_ARGUMENT, "min of no elements needs init");
    REFUSED(pk_reduce(q, at, PK_ARGMAX, "x", OF(empty), NULL), PK_ERROR_ARGUMENT, "argmax of no elements needs init");
    OK(pk_reduce(q, out, PK_MAX, "x", OF(empty), PK_PARAMS(pk_reduce_params, .init = pk_real(-2))));
    HOLDS(out, -2);
    OK(pk_reduce(q, at, PK_ARGMAX, "x", OF(empty), PK_PARAMS(pk_reduce_params, .init = pk_real(0))));
    HOLDS(at, -1);
    OK(pk_reduce(q, empty, PK_SUM, "x", OF(array_of(PK_F32, PK_SHAPE(0, 3), NULL)),
                 PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(1))));
}

static void init_counts_exactly_once(void **state) {
    pk_array *ones = filled(PK_F32, PK_SHAPE(300000), 1), *out = SCALAR(PK_F32, NAN);
    OK(pk_reduce(q, out, PK_SUM, "x", OF(ones), PK_PARAMS(pk_reduce_params, .init = pk_integer(5))));
    HOLDS(out, 300005);
    OK(pk_reduce(q, out, PK_CUSTOM, "x", OF(ones),
                 PK_PARAMS(pk_reduce_params, .init = pk_array_value(out), .combine = "b + a")));
    HOLDS(out, 600005);
}

static void nan_wins_and_the_first_occurrence_counts(void **state) {
    pk_array *out = SCALAR(PK_F32, 0), *at = SCALAR(PK_I64, 9), *x = VECTOR(PK_F32, 1, INFINITY, NAN, -5, NAN);
    OK(pk_reduce(q, out, PK_MAX, "x", OF(VECTOR(PK_F32, NAN)), NULL));
    HOLDS(out, NAN);
    OK(pk_reduce(q, out, PK_MIN, "x", OF(x), NULL));
    HOLDS(out, NAN);
    OK(pk_reduce(q, at, PK_ARGMIN, "x", OF(x), NULL));
    HOLDS(at, 2);
    OK(pk_reduce(q, at, PK_ARGMAX, "x", OF(view_of(x, PK_INDEX(PK_REVERSED))), NULL));
    HOLDS(at, 0);
    OK(pk_reduce(q, at, PK_ARGMIN, "x", OF(VECTOR(PK_F32, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY)), NULL));
    HOLDS(at, 0);
}

static void narrow_types_are_summed_in_wide_ones(void **state) {
    pk_array *half = SCALAR(PK_F16, 0), *total = SCALAR(PK_I64, 0);
    OK(pk_reduce(q, half, PK_SUM, "x", OF(filled(PK_F16, PK_SHAPE(24), 1)), NULL));
    HOLDS(half, 24);
    OK(pk_reduce(q, half, PK_SUM, "x", OF(filled(PK_F16, PK_SHAPE(4096), 1)), NULL));
    HOLDS(half, 4096);
    OK(pk_reduce(q, total, PK_SUM, "x", OF(VECTOR(PK_I32, INT32_MAX, INT32_MAX, 2)), NULL));
    HOLDS(total, 0x1p32);
    OK(pk_reduce(q, total, PK_PROD, "x", OF(VECTOR(PK_I32, 1 << 20, 1 << 20, -1)), NULL));
    HOLDS(total, -0x1p40);
}

static void long_sums_do_not_stall(void **state) {
    pk_array *out = SCALAR(PK_F32, 0), *pair = VECTOR(PK_F32, 0, 0);
    OK(pk_reduce(q, out, PK_SUM, "x", OF(broadcast_of(SCALAR(PK_F32, 1), PK_SHAPE(1 << 28))), NULL));
    HOLDS(out, 0x1p28);
    OK(pk_reduce(q, pair, PK_SUM, "x", OF(broadcast_of(VECTOR(PK_F32, 1, 2), PK_SHAPE(1 << 26, 2))),
                 PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(0))));
    HOLDS(pair, 0x1p26, 0x1p27);
}

static void sums_of_random_reals_are_accurate_repeatable_and_need_little_memory(void **state) {
    enum { N = 1 << 21 };
    double *values = keep_memory(N * sizeof *values), exact = 0;
    seed_random(4);
    for (int i = 0; i < N; i++) {
        values[i] = (float)random_real();
        exact += values[i] * values[i];
    }
    pk_array *x = array_of(PK_F32, PK_SHAPE(N), values), *out = SCALAR(PK_F32, 0);
    float results[3];
    OK(pk_queue_reset_peak(q));
    for (int run = 0; run < LENGTH(results); run++) {
        OK(pk_reduce(q, out, PK_SUM, "x * x", OF(x), NULL));
        OK(pk_array_read(q, out, &results[run], sizeof(float)));
        assert_memory_equal(&results[run], &results[0], sizeof(float));
    }
    assert_true(fabs(results[0] - exact) < 1e-6 * exact);
    pk_memory_info memory = {.size = sizeof memory};
    OK(pk_queue_memory(q, &memory));
    assert_true(memory.peak - memory.used < N * 4 / 50);
}

static void an_output_inside_its_input_is_as_with_a_copy(void **state) {
    pk_array *A = array_of(PK_I32, PK_SHAPE(3, 3), VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9));
    OK(pk_reduce(q, view_of(A, PK_INDEX(PK_AT(2))), PK_SUM, "x", OF(A),
                 PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(1))));
    HOLDS(A, 1, 2, 3, 4, 5, 6, 6, 15, 24);
}

static void an_operand_that_is_not_read_still_gives_the_shape(void **state) {
    pk_array *out = SCALAR(PK_I64, 0);
    OK(pk_reduce(q, out, PK_SUM, "position(0) * position(1)", OF(array_of(PK_F32, PK_SHAPE(4, 5), NULL)), NULL));
    HOLDS(out, 60);
    OK(pk_reduce(q, out, PK_SUM, "2", OF(array_of(PK_F32, PK_SHAPE(4, 5), NULL)), NULL));
    HOLDS(out, 40);
}

static void mistakes_are_named(void **state) {
    pk_array *A = array_of(PK_F32, PK_SHAPE(2, 300), NULL), *out = SCALAR(PK_F32, 7), *z = VECTOR(PK_C64, 1);
    REFUSED(pk_reduce(q, out, PK_SUM, "x", OF(A), PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(0))),
            PK_ERROR_ARGUMENT, "pk_reduce: out has shape (), but reducing (2, 300) gives (300)");
    REFUSED(pk_reduce(q, out, PK_SUM, "x", OF(A), PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(2))),
            PK_ERROR_ARGUMENT, "axes[0] is 2");
    REFUSED(pk_reduce(q, out, PK_SUM, "x", OF(A), PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(1, 1))),
            PK_ERROR_ARGUMENT, "twice");
    REFUSED(pk_reduce(q, out, PK_SUM, "x", OF(z), NULL), PK_ERROR_ARGUMENT,
            "the expression is complex, but out holds f32");
    REFUSED(pk_reduce(q, out, PK_MAX, "x", OF(z), NULL), PK_ERROR_ARGUMENT, "has no order");
    REFUSED(pk_reduce(q, out, PK_ARGMAX, "x", OF(A), NULL), PK_ERROR_ARGUMENT, "out holds f32");
    REFUSED(pk_reduce(q, SCALAR(PK_U8, 0), PK_ARGMAX, "x", OF(A), NULL), PK_ERROR_ARGUMENT,
            "positions of 600 elements");
    REFUSED(pk_reduce(q, out, PK_CUSTOM, "x", OF(A), NULL), PK_ERROR_ARGUMENT, "needs params.combine");
    REFUSED(pk_reduce(q, out, PK_CUSTOM, "x", OF(A), PK_PARAMS(pk_reduce_params, .combine = "a + c")), PK_ERROR_SOURCE,
            "<combine>:1:5");
    REFUSED(pk_reduce(q, out, PK_SUM, "x = 1", OF(A), NULL), PK_ERROR_SOURCE, "cannot be assigned to");
    REFUSED(pk_reduce(q, out, (pk_reduce_op)0, "x", OF(A), NULL), PK_ERROR_ARGUMENT, "no pk_reduce_op");
    HOLDS(out, 7);
}

SUITE(reduce, TEST(short_interleaved_and_crossed_axes_match_the_host),
      TEST(the_first_of_values_that_are_all_the_worst_wins), TEST(matches_the_host_on_random_views),
      TEST(every_operator_matches_the_host_when_split_in_both_orientations),
      TEST(an_empty_reduction_gives_its_neutral_value_or_is_refused), TEST(init_counts_exactly_once),
      TEST(nan_wins_and_the_first_occurrence_counts), TEST(narrow_types_are_summed_in_wide_ones),
      TEST(long_sums_do_not_stall), TEST(sums_of_random_reals_are_accurate_repeatable_and_need_little_memory),
      TEST(an_output_inside_its_input_is_as_with_a_copy), TEST(an_operand_that_is_not_read_still_gives_the_shape),
      TEST(mistakes_are_named));
