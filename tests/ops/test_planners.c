/* The planners are pure, so these need no device. */
#include "core/ops/fold_plan.h"
#include "core/ops/gather_plan.h"
#include "core/ops/map_plan.h"
#include "tests/support/harness.h"
#include "tests/support/numbers.h"

static const pk_traits gpu = {.compute_units = 132,
                              .subgroup_size = 32,
                              .max_group_size = 1024,
                              .local_memory = 48 << 10,
                              .max_group_extent = {1024, 1024, 64},
                              .private_per_group = INT64_MAX};
static const pk_traits cpu = {.is_cpu = true, .compute_units = 2, .subgroup_size = 1, .max_group_size = 4096};

static pk_layout matrix(int64_t rows, int64_t columns) {
    return (pk_layout){.type = PK_F32, .rank = 2, .axes = {{rows, columns}, {columns, 1}}};
}

static pk_fold_plan plan_sum(const pk_layout *A, bool along_rows, const pk_traits *traits) {
    const pk_fold_walk walk = {.runs_along_reduced = along_rows};
    const pk_fold_problem problem = {.kept = A->axes[!along_rows].size,
                                     .length = A->axes[along_rows].size,
                                     .walk = &walk,
                                     .principal = A,
                                     .widest = 4,
                                     .state_bytes = 4,
                                     .cost = 6};
    pk_fold_plan plan;
    pk_plan_fold(&plan, &problem, traits);
    return plan;
}

static void every_fold_covers_its_terms_with_little_scratch_and_short_runs(void **state) {
    seed_random(1);
    for (int i = 0; i < 100000; i++) {
        const pk_layout A =
            matrix(1 + random_below(INT64_C(1) << random_below(24)), 1 + random_below(INT64_C(1) << random_below(24)));
        const bool along_rows = i % 2;
        const pk_fold_plan plan = plan_sum(&A, along_rows, i / 2 % 2 ? &cpu : &gpu);
        const int64_t length = A.axes[along_rows].size;
        assert_true((plan.slabs - 1) * plan.slab_length < length && plan.slabs * plan.slab_length >= length);
        assert_true(plan.slab_length % plan.width == 0);
        assert_true(plan.slabs == 1 || plan.slabs <= length / 50);
        assert_true(plan.slab_length <= INT64_C(1024) * plan.group * plan.width);
    }
}

static void a_fold_fills_a_gpu_whatever_the_shape(void **state) {
    for (int64_t columns = 1; columns <= 1 << 28; columns *= 4) {
        const pk_layout A = matrix((1 << 28) / columns, columns);
        for (int along_rows = 0; along_rows < 2; along_rows++) {
            const pk_fold_plan plan = plan_sum(&A, along_rows, &gpu);
            const int64_t groups = plan.slabs * plan.items / plan.group;
            const int64_t room = INT64_C(1024) * gpu.compute_units;
            const bool has_full_rounds = plan.items <= room && 8 * plan.items >= 7 * room;
            assert_true(groups >= INT64_C(4) * gpu.compute_units || has_full_rounds);
            assert_int_equal(plan.width, columns >= 4 ? 4 : 1);
        }
    }
}

static pk_gather_strategy plan_columns(int64_t count, int64_t spacing, bool is_increasing, int64_t rows) {
    pk_positions list = {.count = count, .highest = (count - 1) * spacing, .is_increasing = is_increasing};
    pk_layout A = matrix(rows, count * spacing);
    A.axes[1] = (pk_axis){.size = count, .stride = 1, .list = &list};
    return pk_plan_gather(&A, 1, rows, &gpu);
}

static void gathered_columns_are_masked_sorted_or_left_by_density(void **state) {
    assert_int_equal(plan_columns(5000, 2, false, 5000), PK_GATHER_DENSE);
    assert_int_equal(plan_columns(500, 40, false, 5000), PK_GATHER_SORTED);
    assert_int_equal(plan_columns(500, 40, true, 5000), PK_GATHER_DIRECT);
    assert_int_equal(plan_columns(500000, 2, false, 3), PK_GATHER_DIRECT);
}

static void a_map_merges_axes_loads_wide_and_tiles_only_crosswise_operands(void **state) {
    pk_layout a = matrix(100, 100), b = a;
    pk_map_plan plan;
    pk_plan_map(&plan, &(pk_map_problem){{&a, &b}, {0, 1}, 2, 1, 3}, &gpu);
    assert_true(plan.rows == 1 && plan.length == 10000 && plan.width == 4 && plan.chunk == 4);
    pk_layout_swap_axes(&b, 0, 1);
    pk_plan_map(&plan, &(pk_map_problem){{&a, &b}, {0, 1}, 2, 1, 3}, &gpu);
    assert_true(plan.rows == 100 && plan.tile[0] > 1);
    pk_plan_map(&plan, &(pk_map_problem){{&a}, {0}, 1, 1, 1000}, &gpu);
    assert_int_equal(plan.chunk, 1); /* a costly formula is not unrolled */
}

SUITE(planners, TEST(every_fold_covers_its_terms_with_little_scratch_and_short_runs),
      TEST(a_fold_fills_a_gpu_whatever_the_shape), TEST(gathered_columns_are_masked_sorted_or_left_by_density),
      TEST(a_map_merges_axes_loads_wide_and_tiles_only_crosswise_operands));
