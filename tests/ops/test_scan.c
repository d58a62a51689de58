#include <math.h>

#include "core/base/dtype.h"
#include "tests/support/rerun.h"

#define WITH(...) PK_PARAMS(pk_scan_params, __VA_ARGS__)

/* The latest term that is not 0, which tells the earlier of two from the later. */
static const char latest[] = "b != 0 ? b : a";

static number combined(pk_reduce_op op, number a, number b) {
    switch (op) {
    case PK_SUM: return a + b;
    case PK_PROD: return a * b;
    case PK_MIN: return fmin(creal(a), creal(b));
    case PK_MAX: return fmax(creal(a), creal(b));
    case PK_ANY: return a != 0 || b != 0;
    case PK_ALL: return a != 0 && b != 0;
    default: return b != 0 ? b : a;
    }
}

/* Mostly one value, so that results keep changing along a line, and products stay small. */
static void make_sparse(sample *x, pk_reduce_op op, int64_t length) {
    for (int64_t i = 0; i < x->count && op != PK_SUM; i++)
        if (random_below(length) > (op == PK_CUSTOM ? 20 : 2) || (op == PK_PROD && cabs(sample_at(x, i)) != 1))
            sample_set(x, i, op == PK_PROD || op == PK_ALL);
    upload(x);
}

static void check_scanned(sample *out, pk_reduce_op op, const sample *x, int axis, const pk_scan_params *params) {
    const line_set lines = lines_along(x->shape, axis);
    for (int64_t line = 0; line < lines.count; line++) {
        bool has_total = params->init.kind || params->is_exclusive;
        number total = params->init.kind ? (double)params->init.integer : op == PK_PROD || op == PK_ALL;
        for (int64_t k = 0; k < lines.length; k++) {
            const int64_t i = place_in_line(lines, line, k);
            const number before = total, term = op == PK_ANY || op == PK_ALL ? sample_at(x, i) != 0 : sample_at(x, i);
            total = has_total ? combined(op, total, term) : term;
            has_total = true;
            sample_set(out, i, params->is_exclusive ? before : total);
        }
    }
    check_sample(out, "out");
}

static void random_scan(void) {
    const pk_reduce_op op =
        RANDOM_CHOICE(pk_reduce_op, PK_SUM, PK_SUM, PK_SUM, PK_CUSTOM, PK_PROD, PK_MIN, PK_MAX, PK_ANY, PK_ALL);
    const pk_dtype type = op == PK_MIN || op == PK_MAX ? pk_real_type(random_type()) : random_type();
    const shape full = random_shape(1 + (int)random_below(3), 150000);
    const int axis = (int)random_below(full.rank);
    sample x = random_sample(type, full, op != PK_SUM);
    make_sparse(&x, op, full.sizes[axis]);
    const bool is_in_place = op != PK_SUM && random_below(3) == 0;
    sample out = is_in_place ? x
                             : random_sample(pk_is_complex(type)
                                                 ? type
                                                 : RANDOM_CHOICE(pk_dtype, PK_F32, pk_is_integer(type) ? PK_I32 : type),
                                             full, true);
    const bool is_exclusive = random_below(2), needs_init = op == PK_MIN || op == PK_MAX || op == PK_CUSTOM;
    const pk_scan_params *params =
        WITH(.is_exclusive = is_exclusive, .combine = op == PK_CUSTOM ? latest : NULL,
             .init = (is_exclusive && needs_init) || random_below(3) == 0 ? pk_integer(1) : (pk_value){0});
    OK(pk_scan(q, out.view, op, x.view, axis, params));
    check_scanned(&out, op, &x, axis, params);
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_scan, 6, 20);
}

static void long_lines_keep_their_order_in_both_orientations(void **state) {
    static const shape shapes[] = {{2, {2, 150003}}, {2, {2501, 36}}, {2, {1003, 13}}};
    for (int k = 0; k < LENGTH(shapes); k++) {
        seed_random((uint64_t)(current_seed = k));
        const int axis = k != 1;
        sample x = make_sample(PK_F32, shapes[k], (arrangement){0}),
               out = make_sample(PK_F32, shapes[k], (arrangement){0});
        make_sparse(&x, PK_CUSTOM, shapes[k].sizes[axis]);
        OK(pk_scan(q, out.view, PK_CUSTOM, x.view, axis, WITH(.combine = latest)));
        check_scanned(&out, PK_CUSTOM, &x, axis, WITH(.combine = latest));
    }
}

static void init_counts_once_and_long_sums_do_not_stall(void **state) {
    pk_array *x = filled(PK_F32, PK_SHAPE(10000), 1);
    OK(pk_scan(q, x, PK_SUM, x, 0, WITH(.init = pk_integer(5))));
    HOLDS(view_of(x, PK_INDEX(PK_RANGE_BY(0, 10000, 9999))), 6, 10005);
    const int64_t n = (1 << 25) + 12;
    pk_array *ones = filled(PK_F32, PK_SHAPE(n), 1);
    OK(pk_scan(q, ones, PK_SUM, ones, 0, NULL));
    const float *sums = contents_of(ones);
    for (int64_t i = 0; i < n; i++)
        if (sums[i] != (float)(i + 1))
            FAIL("the sum of %lld ones is %.0f", (long long)i + 1, sums[i]);
}

static void nan_spreads_onward_and_integers_are_widened(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 3, NAN, 5), *wide = VECTOR(PK_I64, 0, 0, 0);
    OK(pk_scan(q, x, PK_MAX, x, 0, NULL));
    HOLDS(x, 1, 3, NAN, NAN);
    OK(pk_scan(q, wide, PK_SUM, VECTOR(PK_I32, INT32_MAX, INT32_MAX, 2), 0, NULL));
    HOLDS(wide, INT32_MAX, 0x1p32 - 2, 0x1p32);
    OK(pk_scan(q, array_of(PK_F32, PK_SHAPE(3, 0), NULL), PK_MIN, array_of(PK_F32, PK_SHAPE(3, 0), NULL), 1, NULL));
}

static void any_and_all_ask_whether_either_part_of_a_complex_term_is_set(void **state) {
    pk_array *z = array_of(PK_C64, PK_SHAPE(4), NULL), *out = VECTOR(PK_BOOL, 0, 0, 0, 0);
    OK(pk_map(q, "z = complex(0, y)", PK_ARGS(PK_ARG("z", z), PK_ARG("y", VECTOR(PK_F32, 0, 0.5, 0, 2))), NULL));
    OK(pk_scan(q, out, PK_ANY, z, 0, NULL));
    HOLDS(out, 0, 1, 1, 1);
    OK(pk_scan(q, out, PK_ALL, view_of(z, PK_INDEX(PK_REVERSED)), 0, NULL));
    HOLDS(out, 1, 0, 0, 0);
}

static void an_init_that_would_wrap_is_refused_by_scans_and_reductions(void **state) {
    pk_array *x = VECTOR(PK_I8, 1, 3, 2), *best = SCALAR(PK_I8, 0);
    const pk_status wrong = PK_ERROR_ARGUMENT;
    const pk_value low = pk_integer(-1000), high = pk_integer(200);
    REFUSED(pk_scan(q, x, PK_MAX, x, 0, WITH(.init = high)), wrong, "init is 200, which does not fit i8");
    REFUSED(pk_scan(q, x, PK_MIN, x, 0, WITH(.init = low)), wrong, "init is -1000");
    REFUSED(pk_scan(q, x, PK_MAX, x, 0, WITH(.init = low, .is_exclusive = 1)), wrong, "init is -1000");
    OK(pk_scan(q, x, PK_MAX, x, 0, WITH(.init = low)));
    HOLDS(x, 1, 3, 3);

    const pk_arg some = PK_ARG("x", x), none = PK_ARG("x", array_of(PK_I8, PK_SHAPE(0), NULL));
    const pk_reduce_params *from_high = PK_PARAMS(pk_reduce_params, .init = high);
    REFUSED(pk_reduce(q, best, PK_MAX, "x", PK_ARGS(some), from_high), wrong, "init is 200");
    REFUSED(pk_reduce(q, best, PK_MIN, "x", PK_ARGS(none), from_high), wrong, "init is 200");
    OK(pk_reduce(q, best, PK_MIN, "x", PK_ARGS(some), from_high));
    HOLDS(best, 1);
}

static void an_output_that_overlaps_is_as_with_a_copy(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2, 3, 4);
    OK(pk_scan(q, view_of(x, PK_INDEX(PK_REVERSED)), PK_SUM, x, 0,
               WITH(.init = pk_array_value(view_of(x, PK_INDEX(PK_AT(3)))))));
    HOLDS(x, 14, 10, 7, 5);
}

static void what_an_index_set_leaves_out_is_not_counted_or_written(void **state) {
    pk_array *x = VECTOR(PK_F32, 2, 3, 5, 7), *out = filled(PK_F32, PK_SHAPE(4), -1);
    OK(pk_scan(q, out, PK_PROD, picked(x, set_of(VECTOR(PK_I32, 3, 9, 0, 1), SCALAR(PK_I32, 3), 0)), 0, NULL));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "9");
    HOLDS(out, 7, -1, 14, -1);
}

static void random_plan(void) {
    const shape full = random_shape(1 + (int)random_below(2), 100000);
    const int axis = (int)random_below(full.rank);
    const arrangement a[] = {random_arrangement(full.rank, true), random_arrangement(full.rank, false)};
    pk_plan *scan = PREPARED(pk_scan_prepare(&plan, q, make_sample(PK_F32, full, a[0]).view, PK_SUM,
                                             make_sample(PK_F32, full, a[1]).view, axis, WITH(.init = pk_integer(0))));
    for (int round = 0; round < ROUNDS; round++) {
        const shape s = shrunk(full, round);
        sample out = another(PK_F32, s, a[0], round), x = another(PK_F32, s, a[1], round);
        run(scan, PK_ARGS(PK_ARG("out", out.view), PK_ARG("in", x.view), PK_ARG("init", round)));
        check_scanned(&out, PK_SUM, &x, axis, WITH(.init = pk_integer(round)));
    }
}

static void plans_run_with_other_and_smaller_arrays(void **state) {
    for_each_seed(random_plan, 1, 3);
}

static void mistakes_are_named(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2), *z = VECTOR(PK_C64, 1, 2);
    const pk_status wrong = PK_ERROR_ARGUMENT;
    REFUSED(pk_scan(q, x, PK_SUM, x, 1, NULL), wrong, "pk_scan: axis is 1, but in has rank 1");
    REFUSED(pk_scan(q, x, PK_SUM, VECTOR(PK_F32, 1), 0, NULL), wrong, "out has shape (2), but in has (1)");
    REFUSED(pk_scan(q, x, PK_ARGMAX, x, 0, NULL), wrong, "argmax is no operator for a scan");
    REFUSED(pk_scan(q, x, PK_MAX, x, 0, WITH(.is_exclusive = 1)), wrong, "by max needs init");
    REFUSED(pk_scan(q, x, PK_SUM, z, 0, NULL), wrong, "in is complex, but out holds f32");
    REFUSED(pk_scan(q, z, PK_MIN, z, 0, NULL), wrong, "has no order");
    REFUSED(pk_scan(q, x, PK_CUSTOM, x, 0, WITH(.combine = "a + c")), PK_ERROR_SOURCE, "<combine>:1:5");
    REFUSED(pk_scan(q, broadcast_of(SCALAR(PK_F32, 0), PK_SHAPE(2)), PK_SUM, x, 0, NULL), wrong, "overlaps itself");
    HOLDS(x, 1, 2);
}

SUITE(scan, TEST(matches_the_host_on_random_views), TEST(long_lines_keep_their_order_in_both_orientations),
      TEST(init_counts_once_and_long_sums_do_not_stall), TEST(nan_spreads_onward_and_integers_are_widened),
      TEST(any_and_all_ask_whether_either_part_of_a_complex_term_is_set),
      TEST(an_init_that_would_wrap_is_refused_by_scans_and_reductions), TEST(an_output_that_overlaps_is_as_with_a_copy),
      TEST(what_an_index_set_leaves_out_is_not_counted_or_written), TEST(plans_run_with_other_and_smaller_arrays),
      TEST(mistakes_are_named));
