/* Arrays whose counts or byte spans need more than 32 bits. */
#include "tests/support/harness.h"

#define FOUR_GIB (INT64_C(1) << 32)

#define NEEDS_ROOM() \
    SKIP_UNLESS_FULL(); \
    SKIP_IF(device.largest_allocation < FOUR_GIB || device.memory < 3 * FOUR_GIB, "the device has too little memory")

static pk_array *reduced(pk_reduce_op op, pk_dtype type, const pk_array *x) {
    pk_array *out = SCALAR(type, 0);
    OK(pk_reduce(q, out, op, "x", PK_ARGS(PK_ARG("x", x)), NULL));
    return out;
}

static void nearly_four_gibibytes_are_copied(void **state) {
    NEEDS_ROOM();
    const int64_t n = FOUR_GIB - 127;
    pk_array *from = array_of(PK_U8, PK_SHAPE(n), NULL), *to = filled(PK_U8, PK_SHAPE(n), 9);
    OK(pk_map(q, "x = position(0) >> 30", PK_ARGS(PK_ARG("x", from)), NULL));
    OK(pk_copy(q, to, from));
    HOLDS(view_of(to, PK_INDEX(PK_LIST(0, FOUR_GIB / 2 - 1, FOUR_GIB / 2, n - 1))), 0, 1, 2, 3);
    OK(pk_copy(q, to, view_of(from, PK_INDEX(PK_REVERSED))));
    HOLDS(view_of(to, PK_INDEX(PK_LIST(0, FOUR_GIB / 2 - 128, FOUR_GIB / 2 - 127, n - 1))), 3, 2, 1, 0);
}

static void argmax_finds_a_peak_at_the_last_32_bit_position(void **state) {
    NEEDS_ROOM();
    pk_array *x = filled(PK_U8, PK_SHAPE(FOUR_GIB), 1), *A, *y = VECTOR(PK_I64, 0, 0, 0, 0);
    OK(pk_fill(q, view_of(x, PK_INDEX(PK_AT(FOUR_GIB - 1))), pk_integer(2)));
    HOLDS(reduced(PK_ARGMAX, PK_I64, x), 4294967295.0);
    OK(pk_array_reshape(&A, q, x, PK_SHAPE(4, FOUR_GIB / 4)));
    OK(pk_matvec(q, y, keep(A), view_of(A, PK_INDEX(PK_AT(3))), NULL));
    HOLDS(y, 0x1p30 + 1, 0x1p30 + 1, 0x1p30 + 1, 0x1p30 + 3);
}

static void a_byte_span_beyond_32_bits_is_reached_though_the_count_is_not(void **state) {
    NEEDS_ROOM();
    pk_array *z = filled(PK_C64, PK_SHAPE((1 << 28) + 1), 0), *real = derived(pk_array_real, z);
    OK(pk_fill(q, view_of(z, PK_INDEX(PK_RANGE_BY(0, (1 << 28) + 1, 1 << 27))), pk_complex(3, 1)));
    HOLDS(reduced(PK_SUM, PK_F32, real), 9);
}

static void axes_that_do_not_merge_are_told_apart_with_64_bit_indices(void **state) {
    NEEDS_ROOM();
    pk_array *whole = array_of(PK_I32, PK_SHAPE(7, 11, 1 << 23), NULL);
    pk_array *few = view_of(whole, PK_INDEX(PK_RANGE_BY(0, 7, 6), PK_RANGE_BY(0, 11, 5), PK_RANGE(0, 3)));
    OK(pk_map(q, "x = 100 * position(0) + 10 * position(1) + position(2)", PK_ARGS(PK_ARG("x", few)), NULL));
    HOLDS(view_of(whole, PK_INDEX(PK_AT(6), PK_AT(5), PK_RANGE(0, 3))), 110, 111, 112);
    HOLDS(reduced(PK_SUM, PK_I64, few), 1098);
}

static void two_to_the_28_ones_add_up_exactly(void **state) {
    NEEDS_ROOM();
    HOLDS(reduced(PK_SUM, PK_F32, filled(PK_F32, PK_SHAPE(1 << 28), 1)), 0x1p28);
}

static void more_than_2_to_the_32_elements_go_through_map_reduce_and_matvec(void **state) {
    enum { ROWS = 65539, COLUMNS = 65537 }; /* the last four rows, but for one element, lie beyond 2^32 */
    NEEDS_ROOM();
    SKIP_IF(device.largest_allocation < (int64_t)ROWS * COLUMNS, "the device has too little memory");
    pk_array *flat = array_of(PK_U8, PK_SHAPE((int64_t)ROWS * COLUMNS), NULL), *A;
    OK(pk_array_reshape(&A, q, flat, PK_SHAPE(ROWS, COLUMNS)));
    keep(A);
    OK(pk_map(q, "x = position(0) >> 32", PK_ARGS(PK_ARG("x", flat)), NULL));
    OK(pk_map(q, "x = 2 * x + 1", PK_ARGS(PK_ARG("x", A)), NULL));
    const double beyond = (double)ROWS * COLUMNS - FOUR_GIB;
    HOLDS(reduced(PK_SUM, PK_I64, flat), FOUR_GIB + 3 * beyond);
    HOLDS(reduced(PK_ARGMAX, PK_I64, A), FOUR_GIB);

    /* Element 2^32 is the second of row 65535. */
    pk_array *y = array_of(PK_I64, PK_SHAPE(ROWS), NULL), *z = array_of(PK_I64, PK_SHAPE(COLUMNS), NULL);
    OK(pk_matvec(q, y, A, filled(PK_U8, PK_SHAPE(COLUMNS), 1), NULL));
    HOLDS(view_of(y, PK_INDEX(PK_LIST(0, 65534, 65535, ROWS - 1))), COLUMNS, COLUMNS, 3 * COLUMNS - 2, 3 * COLUMNS);
    OK(pk_matvec(q, z, derived(pk_array_transpose, A), filled(PK_U8, PK_SHAPE(ROWS), 1), NULL));
    HOLDS(view_of(z, PK_INDEX(PK_LIST(0, 1, COLUMNS - 1))), ROWS + 6, ROWS + 8, ROWS + 8);
}

SUITE(large, TEST(more_than_2_to_the_32_elements_go_through_map_reduce_and_matvec),
      TEST(axes_that_do_not_merge_are_told_apart_with_64_bit_indices), TEST(nearly_four_gibibytes_are_copied),
      TEST(argmax_finds_a_peak_at_the_last_32_bit_position),
      TEST(a_byte_span_beyond_32_bits_is_reached_though_the_count_is_not), TEST(two_to_the_28_ones_add_up_exactly));
