/* The choice of a group, which needs no device. */
#include "core/runtime/group_size.h"
#include "tests/support/harness.h"

static pk_traits gpu(void) {
    pk_traits traits = pk_typical_traits();
    traits.compute_units = 100;
    return traits;
}

static const pk_generated plain = {0};
static const pk_call large = {.rank = 1, .range = {1 << 28}};

static void groups_stay_within_what_the_registers_allow(void **state) {
    const pk_traits traits = gpu();
    const pk_call call = {.rank = 3, .range = {1000, 1000, 3}};
    const pk_generated sharing = {.uses_groups = true, .local_bytes = 1024};
    for (int most = 32; most <= 768; most += 32) {
        int64_t group[3];
        const int64_t largest = pk_largest_group(&plain, &(pk_kernel_limits){most}, &traits);
        pk_group_shape(group, &call, pk_group_items(&call, most % 64 ? &plain : &sharing, NULL, largest, &traits),
                       &traits);
        assert_in_range(group[0] * group[1] * group[2], 32, most);
        assert_int_equal(group[2], 4);
        REFUSED(pk_group_check((const int64_t[]){1024, 1, 1}, 1, largest, false, &traits), PK_ERROR_LIMIT,
                "the group has 1024 items, but this kernel can have");
    }
}

static void a_size_with_poor_occupancy_is_passed_over(void **state) {
    const pk_traits traits = gpu();
    const pk_residency short_of_registers = {{448, 384, 256}}, short_of_local_memory = {{128, 256, 512, 1024, 2048}};
    assert_int_equal(pk_group_items(&large, &plain, &short_of_registers, 448, &traits), 128);
    assert_int_equal(pk_group_items(&large, &plain, &short_of_local_memory, 1024, &traits), 1024);
}

static void a_small_range_gets_smaller_groups_only_if_they_spread_better(void **state) {
    static const int64_t cases[][2] = {{6400, 64},   {12800, 128}, {19200, 64},
                                       {25000, 256}, {38400, 128}, {999999, 256}};
    const pk_traits traits = gpu();
    for (int i = 0; i < LENGTH(cases); i++)
        assert_int_equal(pk_group_items(&(pk_call){.rank = 1, .range = {cases[i][0]}}, &plain, NULL, 1024, &traits),
                         cases[i][1]);
}

static void a_group_is_shaped_to_its_range(void **state) {
    static const int64_t cases[][2][3] = {{{1, 1, 100000}, {1, 1, 256}},
                                          {{1, 100000, 1}, {1, 256, 1}},
                                          {{100000, 2, 2}, {64, 2, 2}},
                                          {{9, 3, 16}, {4, 4, 16}}};
    const pk_traits traits = gpu();
    for (int i = 0; i < LENGTH(cases); i++) {
        int64_t group[3];
        pk_group_shape(group, &(pk_call){.rank = 3, .range = {cases[i][0][0], cases[i][0][1], cases[i][0][2]}}, 256,
                       &traits);
        assert_memory_equal(group, cases[i][1], sizeof group);
    }
}

SUITE(group_size, TEST(groups_stay_within_what_the_registers_allow), TEST(a_size_with_poor_occupancy_is_passed_over),
      TEST(a_small_range_gets_smaller_groups_only_if_they_spread_better), TEST(a_group_is_shaped_to_its_range));
