#include <math.h>

#include "tests/support/sample.h"

static void check_scatter(sample *out, const sample *values) {
    OK(pk_scatter_add(q, out->view, values->view, NULL));
    for (int64_t i = 0; i < out->count; i++)
        sample_set(out, i, sample_at(out, i) + sample_at(values, broadcast_place(values->shape, out->shape, i)));
    check_sample(out, "out");
}

static void random_scatter(void) {
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_I32, PK_U8, PK_C64, PK_I64);
    const shape full = random_shape(1 + (int)random_below(3), 5000);
    arrangement a = random_arrangement(full.rank, false);
    a.kinds[random_below(full.rank)] = AXIS_REPEATED;
    sample out = make_sample(type, full, a);
    const sample values = random_sample(random_below(2) ? type : PK_I8, random_below(4) ? full : (shape){0}, false);
    check_scatter(&out, &values);
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_scatter, 5, 50);
}

static void many_values_for_few_elements_are_accurate_and_repeatable(void **state) {
    enum { N = 600000 };
    uint8_t *bins = keep_memory(N);
    double *values = keep_memory(N * sizeof *values), exact[3] = {0};
    seed_random(1);
    for (int i = 0; i < N; i++) {
        bins[i] = i == 5 ? 0 : (uint8_t)(1 + (random_below(50) == 0));
        exact[bins[i]] += values[i] = (float)(1 + random_real());
    }
    float sums[2][3];
    for (int run = 0; run < 2; run++) {
        pk_array *out = VECTOR(PK_F32, 0, 0, 0);
        OK(pk_scatter_add(q, view_of(out, PK_INDEX(pk_index_list(PK_U8, N, bins, 0))),
                          array_of(PK_F32, PK_SHAPE(N), values), NULL));
        OK(pk_array_read(q, out, sums[run], sizeof sums[run]));
    }
    assert_memory_equal(sums[0], sums[1], sizeof sums[0]);
    for (int k = 0; k < 3; k++)
        assert_true(fabs(sums[0][k] - exact[k]) <= 1e-6 * exact[k]);
}

static void a_broadcast_axis_accumulates_and_values_may_overlap_the_output(void **state) {
    pk_array *x = VECTOR(PK_I32, 1, 2, 3);
    OK(pk_scatter_add(q, broadcast_of(x, PK_SHAPE(1000, 3)), x, NULL));
    HOLDS(x, 1001, 2002, 3003);
    OK(pk_scatter_add(q, view_of(x, PK_INDEX(PK_LIST(2, 0, 2))), x, NULL));
    HOLDS(x, 3003, 2002, 7007);
    REFUSED(pk_scatter_add(q, x, VECTOR(PK_I32, 1, 2), NULL), PK_ERROR_ARGUMENT, "values has shape (2)");
}

SUITE(scatter_add, TEST(matches_the_host_on_random_views),
      TEST(many_values_for_few_elements_are_accurate_and_repeatable),
      TEST(a_broadcast_axis_accumulates_and_values_may_overlap_the_output));
