#include <math.h>

#include "tests/support/rerun.h"

#define OF(array) PK_ARGS(PK_ARG("x", array))

static void check_selected(sample *indices, const pk_array *found, const sample *x, int64_t limit, int64_t base) {
    int64_t count = 0;
    for (int64_t i = 0; i < x->count; i++)
        if (creal(sample_at(x, i)) > (double)limit && count++ < indices->count)
            sample_set(indices, count - 1, (double)(i + base));
    check_sample(indices, "indices");
    HOLDS(found, (double)count);
}

static void random_selection(void) {
    const sample x = random_sample(PK_F32, random_shape((int)random_below(3), 150000), false);
    const int64_t base = random_below(2), limit = random_below(8) - 4;
    sample indices =
        random_sample(RANDOM_CHOICE(pk_dtype, PK_I32, PK_I64), (shape){1, {x.count / (1 + random_below(3))}}, true);
    pk_array *found = SCALAR(PK_I64, -1);
    OK(pk_select(q, indices.view, found, "x > limit", PK_ARGS(PK_ARG("x", x.view), PK_ARG("limit", limit)),
                 PK_PARAMS(pk_select_params, .base = base)));
    check_selected(&indices, found, &x, limit, base);
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_selection, 3, 8);
}

static void an_index_set_follows_each_selection(void **state) {
    pk_array *x = VECTOR(PK_F32, 4, -1, NAN, 9, 0), *indices = filled(PK_I32, PK_SHAPE(5), 0),
             *found = SCALAR(PK_I32, 0);
    pk_array *active = picked(x, set_of(indices, found, 0));
    for (int turn = 0; turn < 6; turn++) {
        OK(pk_select(q, indices, found, "x > 0", OF(x), NULL));
        OK(pk_map(q, "x -= 1", OF(active), NULL));
    }
    HOLDS(x, 0, -1, NAN, 3, 0);
    HOLDS(found, 1);
    OK(pk_select(q, indices, found, "x > 0", OF(array_of(PK_F32, PK_SHAPE(0), NULL)), NULL));
    HOLDS(found, 0);
}

static void the_condition_may_read_the_outputs(void **state) {
    pk_array *indices = VECTOR(PK_I32, 7, 0, 7, 7), *found = SCALAR(PK_I32, 3);
    OK(pk_select(q, indices, found, "x == 7 && position(0) < n", PK_ARGS(PK_ARG("x", indices), PK_ARG("n", found)),
                 NULL));
    HOLDS(indices, 0, 2, 7, 7);
    HOLDS(found, 2);
}

static void a_plan_runs_with_other_and_smaller_arrays(void **state) {
    seed_random(2);
    const shape full = {1, {40000}};
    const arrangement plain = {0};
    pk_array *found = SCALAR(PK_I64, -1);
    pk_plan *selection = PREPARED(pk_select_prepare(&plan, q, make_sample(PK_I32, full, plain).view, found, "x > 1",
                                                    OF(make_sample(PK_F32, full, plain).view), NULL));
    for (int round = 0; round <= ROUNDS; round++) {
        const sample x = another(PK_F32, round < ROUNDS ? shrunk(full, round) : (shape){1, {0}}, plain, round);
        sample indices = another(PK_I32, shrunk(full, round), plain, round);
        run(selection, PK_ARGS(PK_ARG("x", x.view), PK_ARG("indices", indices.view)));
        check_selected(&indices, found, &x, 1, 0);
    }
}

static void mistakes_are_named(void **state) {
    pk_array *x = filled(PK_F32, PK_SHAPE(300), 1), *indices = VECTOR(PK_I32, 5, 5), *found = SCALAR(PK_I32, 5);
    const pk_status wrong = PK_ERROR_ARGUMENT;
    REFUSED(pk_select(q, x, found, "x", OF(x), NULL), wrong, "pk_select: indices holds f32, but must hold integers");
    REFUSED(pk_select(q, indices, indices, "x", OF(x), NULL), wrong, "found has rank 1");
    REFUSED(pk_select(q, indices, SCALAR(PK_U8, 0), "x", OF(x), NULL), wrong,
            "found holds u8, but may have to hold 300");
    REFUSED(pk_select(q, indices, view_of(indices, PK_INDEX(PK_AT(1))), "x", OF(x), NULL), wrong, "overlap");
    REFUSED(pk_select(q, indices, found, "x", OF(x), PK_PARAMS(pk_select_params, .base = 2)), wrong, "base is 2");
    REFUSED(pk_select(q, indices, found, "x > y", OF(x), NULL), PK_ERROR_SOURCE, "<select>:1:5");
    HOLDS(indices, 5, 5);
    HOLDS(found, 5);
}

SUITE(select, TEST(matches_the_host_on_random_views), TEST(an_index_set_follows_each_selection),
      TEST(the_condition_may_read_the_outputs), TEST(a_plan_runs_with_other_and_smaller_arrays),
      TEST(mistakes_are_named));
