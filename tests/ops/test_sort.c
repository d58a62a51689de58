#include <math.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "tests/support/rerun.h"

#define DESCENDING PK_PARAMS(pk_sort_params, .is_descending = 1)

typedef struct entry {
    double rank; /* the key, negated if they descend */
    number key, value;
    int64_t position;
} entry;

static int compare(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (isnan(a->rank) != isnan(b->rank))
        return isnan(a->rank) ? 1 : -1;
    return a->rank < b->rank ? -1 : a->rank > b->rank ? 1 : a->position < b->position ? -1 : 1;
}

/* Keys in every byte, among many equal ones and the special reals. */
static void make_keys(sample *keys) {
    const int bits = 8 * (int)pk_dtype_size(keys->type);
    for (int64_t i = 0; i < keys->count; i++) {
        if (random_below(3) == 0 || keys->type == PK_BOOL)
            continue;
        const double whole = (double)random_below(INT64_C(1) << 20) * ldexp(1, (int)random_below(bits > 32 ? 33 : 13));
        sample_set(keys, i,
                   pk_is_integer(keys->type) ? (pk_is_signed(keys->type) && random_below(2) ? -whole : whole)
                   : random_below(20)        ? ldexp(random_real(), (int)random_below(24) - 12)
                                             : RANDOM_CHOICE(double, NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0));
    }
    upload(keys);
}

/* Either output may be NULL, or be its input. Without values, positions stand for them. */
static void check_sorted(sample *out_keys, sample *out_values, const sample *keys, const sample *values, int axis,
                         bool is_descending) {
    const line_set lines = lines_along(keys->shape, axis);
    entry *entries = keep_memory(sizeof *entries * (size_t)lines.length);
    for (int64_t line = 0; line < lines.count; line++) {
        for (int64_t k = 0; k < lines.length; k++) {
            const number key = sample_at(keys, place_in_line(lines, line, k));
            entries[k] = (entry){is_descending ? -creal(key) : creal(key), key,
                                 values ? sample_at(values, place_in_line(lines, line, k)) : (double)k, k};
        }
        qsort(entries, (size_t)lines.length, sizeof *entries, compare);
        for (int64_t k = 0; k < lines.length && out_keys; k++)
            sample_set(out_keys, place_in_line(lines, line, k), entries[k].key);
        for (int64_t k = 0; k < lines.length && out_values; k++)
            sample_set(out_values, place_in_line(lines, line, k), entries[k].value);
    }
    if (out_keys)
        check_sample(out_keys, "keys");
    if (out_values)
        check_sample(out_values, "values");
}

static void random_sort(void) {
    const shape full = random_shape(1 + (int)random_below(3), 100000);
    const int axis = (int)random_below(full.rank), kind = current_seed % 3;
    const pk_sort_params *params = PK_PARAMS(pk_sort_params, .is_descending = random_below(2));
    sample keys = random_sample(pk_real_type(random_type()), full, true);
    make_keys(&keys);
    sample out = random_below(3) ? random_sample(keys.type, full, true) : keys;
    sample values = random_sample(kind == 1 ? RANDOM_CHOICE(pk_dtype, PK_I32, PK_I64) : random_type(), full, true);
    OK(kind == 0   ? pk_sort(q, out.view, keys.view, axis, params)
       : kind == 1 ? pk_argsort(q, values.view, keys.view, axis, params)
                   : pk_sort_by_key(q, out.view, values.view, keys.view, values.view, axis, params));
    check_sorted(kind == 1 ? NULL : &out, kind ? &values : NULL, &keys, kind == 2 ? &values : NULL, axis,
                 params->is_descending);
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_sort, 4, 15);
}

static void long_lines_of_every_width_are_stable_in_place(void **state) {
    static const pk_dtype types[] = {PK_F32, PK_I32, PK_U8, PK_F16, PK_BF16, PK_F64, PK_I64, PK_U16, PK_I8, PK_BOOL};
    for (int k = 0; k < (is_full_run() || !device.is_cpu ? LENGTH(types) : 3); k++) {
        if (types[k] == PK_F64 && !device.has_f64)
            continue;
        seed_random((uint64_t)(current_seed = k));
        const shape full = {2, {2, 40001 + 1000 * k}};
        sample keys = make_sample(types[k], full, (arrangement){0}),
               values = make_sample(PK_I32, full, (arrangement){0});
        make_keys(&keys);
        OK(pk_sort_by_key(q, keys.view, values.view, keys.view, values.view, 1, k % 2 ? DESCENDING : NULL));
        check_sorted(&keys, &values, &keys, &values, 1, k % 2);
    }
}

static void zeros_are_equal_nan_is_last_and_every_bit_is_kept(void **state) {
    const uint32_t given[] = {0xffc00001, 0, 0xff800000, 0x80000000, 0x7f800123, 1, 0},
                   up[] = {0xff800000, 0, 0x80000000, 0, 1, 0xffc00001, 0x7f800123},
                   down[] = {1, 0, 0x80000000, 0, 0xff800000, 0xffc00001, 0x7f800123};
    pk_array *keys = array_from(PK_F32, PK_SHAPE(7), given), *out = array_of(PK_F32, PK_SHAPE(7), NULL);
    OK(pk_sort(q, out, keys, 0, NULL));
    assert_memory_equal(contents_of(out), up, sizeof up);
    OK(pk_sort(q, out, keys, 0, DESCENDING));
    assert_memory_equal(contents_of(out), down, sizeof down);
    OK(pk_sort(q, array_of(PK_F32, PK_SHAPE(0, 3), NULL), array_of(PK_F32, PK_SHAPE(0, 3), NULL), 1, NULL));
}

static void keys_and_values_may_trade_places(void **state) {
    for (int64_t n = 5; n <= 5000; n *= 1000) {
        pk_array *a = array_of(PK_I32, PK_SHAPE(n), NULL), *b = array_of(PK_I32, PK_SHAPE(n), NULL);
        OK(pk_map(q, "a = -position(0); b = 2 * position(0)", PK_ARGS(PK_ARG("a", a), PK_ARG("b", b)), NULL));
        OK(pk_sort_by_key(q, b, a, a, b, 0, NULL));
        const int32_t *values = contents_of(a), *keys = contents_of(b);
        for (int64_t i = 0; i < n; i++)
            assert_true(keys[i] == i + 1 - n && values[i] == 2 * (n - 1 - i));
    }
}

static void only_what_an_index_set_picks_is_sorted(void **state) {
    pk_array *x = VECTOR(PK_F32, 9, -8, 7, 6, 5), *order = filled(PK_I32, PK_SHAPE(4), -1);
    pk_array *active = picked(x, set_of(VECTOR(PK_I32, 0, 2, 4, 1), SCALAR(PK_I32, 3), 0));
    OK(pk_argsort(q, order, active, 0, NULL));
    HOLDS(order, 2, 1, 0, -1);
    OK(pk_sort(q, active, active, 0, NULL));
    HOLDS(x, 5, -8, 7, 6, 9);
    REFUSED(pk_sort_by_key(q, NULL, active, order, active, 0, NULL), PK_ERROR_ARGUMENT, "but not that of keys");
}

static void positions_may_count_from_one(void **state) {
    const pk_sort_params *from_one = PK_PARAMS(pk_sort_params, .base = 1);
    pk_array *x = VECTOR(PK_F32, 9, -8, 7), *order = filled(PK_I8, PK_SHAPE(3), -1);
    for (int round = 0; round < 6; round++) {
        OK(pk_argsort(q, order, x, 0, round % 2 ? from_one : NULL));
        HOLDS(order, 1 + round % 2, 2 + round % 2, round % 2);
    }
    OK(pk_fill(q, order, pk_integer(0)));
    run(PREPARED(pk_argsort_prepare(&plan, q, order, x, 0, from_one)), 0, NULL);
    HOLDS(order, 2, 3, 1);
    REFUSED(pk_argsort(q, filled(PK_I8, PK_SHAPE(128), 0), filled(PK_F32, PK_SHAPE(128), 0), 0, from_one),
            PK_ERROR_ARGUMENT, "positions of 128 elements");
    REFUSED(pk_argsort(q, order, x, 0, PK_PARAMS(pk_sort_params, .base = 2)), PK_ERROR_ARGUMENT, "base is 2");
}

static void random_plan(void) {
    const shape full = current_seed % 2 ? (shape){2, {3, 9000}} : random_shape(2, 5000);
    const arrangement a = current_seed > 2 ? random_arrangement(2, true) : (arrangement){0};
    pk_plan *sort = PREPARED(pk_argsort_prepare(&plan, q, make_sample(PK_I32, full, a).view,
                                                make_sample(PK_F32, full, a).view, 1, DESCENDING));
    for (int round = 0; round < ROUNDS; round++) {
        const shape s = shrunk(full, round);
        sample out = another(PK_I32, s, a, round), keys = another(PK_F32, s, a, round);
        make_keys(&keys);
        run(sort, PK_ARGS(PK_ARG("out", out.view), PK_ARG("keys", keys.view)));
        check_sorted(NULL, &out, &keys, NULL, 1, true);
    }
}

static void plans_run_with_other_and_smaller_arrays(void **state) {
    for_each_seed(random_plan, 1, 3);
}

static void mistakes_are_named(void **state) {
    pk_array *x = VECTOR(PK_F32, 2, 1), *i = VECTOR(PK_I32, 2, 1), *z = VECTOR(PK_C64, 2, 1);
    const pk_status wrong = PK_ERROR_ARGUMENT;
    REFUSED(pk_sort(q, x, x, -1, NULL), wrong, "pk_sort: axis is -1, but keys has rank 1, and axes count from 0");
    REFUSED(pk_sort(q, i, x, 0, NULL), wrong, "out holds i32, but keys holds f32");
    REFUSED(pk_sort(q, NULL, x, 0, NULL), wrong, "out is NULL");
    REFUSED(pk_sort(q, z, z, 0, NULL), wrong, "has no order");
    REFUSED(pk_argsort(q, x, x, 0, NULL), wrong, "must hold the integer positions");
    REFUSED(pk_argsort(q, array_of(PK_U8, PK_SHAPE(257), NULL), array_of(PK_U8, PK_SHAPE(257), NULL), 0, NULL), wrong,
            "positions of 257 elements");
    REFUSED(pk_sort_by_key(q, x, x, x, x, 0, NULL), wrong, "out_keys and out_values overlap");
    REFUSED(pk_sort_by_key(q, x, i, x, VECTOR(PK_I32, 1), 0, NULL), wrong, "values has shape (1), but keys has (2)");
    HOLDS(x, 2, 1);
}

SUITE(sort, TEST(matches_the_host_on_random_views), TEST(long_lines_of_every_width_are_stable_in_place),
      TEST(zeros_are_equal_nan_is_last_and_every_bit_is_kept), TEST(keys_and_values_may_trade_places),
      TEST(only_what_an_index_set_picks_is_sorted), TEST(positions_may_count_from_one),
      TEST(plans_run_with_other_and_smaller_arrays), TEST(mistakes_are_named));
