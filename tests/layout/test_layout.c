#include <stdlib.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/layout/arrange.h"
#include "core/layout/overlap.h"
#include "tests/support/harness.h"
#include "tests/support/numbers.h"

enum { MIDDLE = 4000 }; /* bytes; no random layout reaches further from it */

static int64_t address(const pk_layout *layout, int64_t i) {
    int64_t offset = layout->offset;
    for (int k = layout->rank - 1; k >= 0 && layout->axes[k].size > 0; i /= layout->axes[k--].size)
        offset += pk_axis_at(&layout->axes[k], i % layout->axes[k].size);
    return offset;
}

static pk_layout random_layout(pk_positions *list) {
    pk_layout layout = {.type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_F32, PK_C64), .rank = (int)random_below(4)};
    layout.offset = MIDDLE / pk_element_bytes(layout.type) + random_below(6);
    for (int i = 0; i < layout.rank; i++)
        layout.axes[i] =
            (pk_axis){.size = 1 + random_below(4), .stride = RANDOM_CHOICE(int64_t, 1, 2, 3, 4, 6, 12, 16, -1, -5, 0)};
    int64_t *values = pk_values_allocate(3);
    for (int i = 0; i < 3; i++)
        values[i] = random_below(7);
    pk_positions_init(list, values, 3);
    if (layout.rank > 0 && random_below(3) == 0)
        layout.axes[random_below(layout.rank)] = (pk_axis){.size = 3, .stride = 1 + random_below(8), .list = list};
    return layout;
}

static void for_random_layouts(void (*check)(const pk_layout *a, const pk_layout *b)) {
    seed_random(1);
    for (int i = 0; i < 20000; i++) {
        pk_positions lists[2];
        const pk_layout a = random_layout(&lists[0]), b = random_layout(&lists[1]);
        check(&a, &b);
        pk_positions_free(&lists[0]);
        pk_positions_free(&lists[1]);
    }
}

static void check_overlap(const pk_layout *a, const pk_layout *b) {
    char is_touched[2 * MIDDLE] = {0};
    bool expected = false, found;
    for (int64_t i = 0; i < pk_layout_count(a); i++)
        memset(is_touched + address(a, i) * pk_element_bytes(a->type), 1, pk_dtype_size(a->type));
    for (int64_t i = 0; i < pk_layout_count(b); i++)
        expected |= memchr(is_touched + address(b, i) * pk_element_bytes(b->type), 1, pk_dtype_size(b->type)) != NULL;
    OK(pk_layouts_overlap(a, b, 0, &found));
    assert_int_equal(found, expected);
}

static void overlap_agrees_with_marking_every_byte(void **state) {
    for_random_layouts(check_overlap);
}

static void huge_disjoint_views_are_told_apart(void **state) {
    const int64_t n = INT64_C(1) << 24;
    pk_layout left = {.type = PK_F32, .rank = 2, .axes = {{n, n}, {n / 2, 1}}}, right = left;
    pk_layout even = {.type = PK_F32, .rank = 1, .axes = {{n * n, 2}}},
              odd = {.type = PK_F32, .rank = 1, .offset = 1, .axes = {{n * n, 4}}};
    bool overlap;
    right.offset = n / 2;
    OK(pk_layouts_overlap(&left, &right, 0, &overlap));
    assert_false(overlap);
    OK(pk_layouts_overlap(&even, &odd, 0, &overlap));
    assert_false(overlap);
}

static void check_same_walk(const pk_layout *a, const pk_layout *b) {
    assert_int_equal(pk_layout_count(a), pk_layout_count(b));
    for (int64_t i = 0; i < pk_layout_count(a); i++)
        assert_int_equal(address(a, i), address(b, i));
}

static void check_fold_and_reshape(const pk_layout *a, const pk_layout *b) {
    pk_layout folded, reshaped = *a;
    pk_layout_fold(&folded, a, (const pk_axis_set[]){1, 6}, 2);
    check_same_walk(a, &folded);
    const pk_shape own = pk_shape_of(a), other = pk_shape_of(b);
    assert_true(pk_layout_reshape(&reshaped, &own));
    if (pk_shape_count(&other) == pk_shape_count(&own))
        pk_layout_reshape(&reshaped, &other);
    check_same_walk(a, &reshaped);
}

static void folding_and_reshaping_keep_the_order_of_elements(void **state) {
    for_random_layouts(check_fold_and_reshape);
}

static void a_transposed_reversed_block_becomes_one_forward_run(void **state) {
    pk_layout layout = {.type = PK_F32, .rank = 3, .offset = 20, .axes = {{4, 1}, {1, 99}, {6, -4}}}, folded;
    pk_arrangement arrangement;
    pk_arrange(&arrangement, (const pk_layout *[]){&layout}, 1);
    pk_layout_arrange(&layout, &arrangement);
    pk_layout_fold(&folded, &layout, (const pk_axis_set[]){3}, 1);
    assert_int_equal(folded.rank, 1);
    assert_int_equal(folded.offset, 0);
    assert_true(pk_layout_is_dense(&folded));
    assert_int_equal(pk_layout_aligned_chunk(&folded, 4), 4);
    folded.offset = 2;
    assert_int_equal(pk_layout_aligned_chunk(&folded, 4), 2);
}

static void long_lists_sort_stably(void **state) {
    enum { N = 5000 };
    int64_t *values = pk_values_allocate(N);
    seed_random(2);
    for (int i = 0; i < N; i++)
        values[i] = random_below(100) << (i % 3 * 25);
    pk_positions list;
    const pk_ordering *ordering;
    pk_positions_init(&list, values, N);
    OK(pk_positions_order(&list, &ordering));
    int64_t distinct = 1;
    for (int i = 1; i < N; i++) {
        const int64_t a = ordering->order[i - 1], b = ordering->order[i];
        assert_true(values[a] < values[b] || (values[a] == values[b] && a < b));
        distinct += values[a] != values[b];
    }
    assert_int_equal(ordering->distinct_count, distinct);
    pk_positions_free(&list);
}

SUITE(layout, TEST(overlap_agrees_with_marking_every_byte), TEST(huge_disjoint_views_are_told_apart),
      TEST(folding_and_reshaping_keep_the_order_of_elements), TEST(a_transposed_reversed_block_becomes_one_forward_run),
      TEST(long_lists_sort_stably));
