/* Arrays, views and transfers. */
#include "tests/support/sample.h"

/* 0, 1, 2, ... in this shape. */
static pk_array *counting(int64_t rows, int64_t columns) {
    double *values = keep_memory(sizeof *values * (size_t)(rows * columns));
    for (int64_t i = 0; i < rows * columns; i++)
        values[i] = (double)i;
    return array_of(PK_I32, PK_SHAPE(rows, columns), values);
}

static pk_array *diagonal_of(const pk_array *array, int64_t offset) {
    pk_array *view;
    OK(pk_array_diagonal(&view, q, array, offset));
    return keep(view);
}

static void random_transfer(void) {
    sample s = random_sample(random_type(), random_shape((int)random_below(5), 3000), true);
    const size_t bytes = (size_t)s.count * pk_dtype_size(s.type);
    void *data = keep_memory(bytes);
    OK(pk_array_read(q, s.view, data, bytes));
    for (int64_t i = 0; i < s.count; i++) {
        assert_true(same_number(load_number(s.type, data, i), sample_at(&s, i)));
        sample_set(&s, i, random_small(s.type));
        store_number(s.type, data, i, sample_at(&s, i));
    }
    OK(pk_array_write(q, s.view, data, bytes));
    check_sample(&s, "after a write");
    OK(pk_fill(q, s.view, pk_integer(1)));
    for (int64_t i = 0; i < s.count; i++)
        sample_set(&s, i, 1);
    check_sample(&s, "after a fill");
}

static void random_views_are_read_written_and_filled(void **state) {
    for_each_seed(random_transfer, 6, 60);
}

static void lists_act_on_their_own_axis_and_views_compose(void **state) {
    pk_array *V = view_of(counting(5, 10), PK_INDEX(PK_LIST(4, 0, 3, 3), PK_LIST(9, 1, 2)));
    HOLDS(V, 49, 41, 42, 9, 1, 2, 39, 31, 32, 39, 31, 32);
    HOLDS(view_of(V, PK_INDEX(PK_LIST(2, 0, 1), PK_REVERSED)), 32, 31, 39, 42, 41, 49, 2, 1, 9);
    HOLDS(view_of(V, PK_INDEX(PK_RANGE_BY(3, -1, -1), PK_NEW_AXIS, PK_AT(1))), 31, 31, 1, 41);
    HOLDS(view_of(view_of(counting(1, 10), PK_INDEX(PK_AT(0), PK_RANGE_BY(8, 0, -2))), PK_INDEX(PK_LIST(1, 0, 3))), 6,
          8, 2);
}

static void diagonals_of_plain_and_gathered_views(void **state) {
    pk_array *A = counting(4, 10), *V = view_of(A, PK_INDEX(PK_LIST(3, 0, 2, 2), PK_REVERSED));
    HOLDS(diagonal_of(A, 1), 1, 12, 23, 34);
    HOLDS(diagonal_of(A, -2), 20, 31);
    HOLDS(diagonal_of(V, 0), 39, 8, 27, 26);
    HOLDS(diagonal_of(V, -3), 29);
    assert_int_equal(pk_array_count(diagonal_of(V, INT64_MIN)), 0);
}

static void lists_come_in_any_integer_type_from_host_or_device(void **state) {
    pk_array *row = view_of(counting(1, 10), PK_INDEX(PK_AT(0)));
    for (pk_dtype type = PK_I8; type <= PK_U64; type++) {
        void *list = keep_memory(3 * sizeof(int64_t));
        for (int i = 0; i < 3; i++)
            store_number(type, list, i, (const double[]){10, 1, 4}[i]);
        pk_array *from_host = view_of(row, PK_INDEX(pk_index_list(type, 3, list, 1)));
        store_number(type, list, 0, 2); /* the view has its own copy */
        HOLDS(from_host, 9, 0, 3);
        HOLDS(view_of(row, PK_INDEX(pk_index_array(VECTOR(type, 9, 1, 4), 0))), 9, 1, 4);
    }
    HOLDS(view_of(row, PK_INDEX(pk_index_array(view_of(VECTOR(PK_I32, 9, 1, 4), PK_INDEX(PK_REVERSED)), 1))), 3, 0, 8);
}

static void an_index_out_of_range_is_named(void **state) {
    pk_array *A = counting(4, 10), *view = A;
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(PK_LIST(1, 0, 3), PK_LIST(0, 3, 10))), PK_ERROR_INDEX,
            "position 2 of the list for axis 1 holds 10, but the axis has size 10");
    assert_null(view);
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(PK_LIST(-1))), PK_ERROR_INDEX, "holds -1");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(pk_index_list(PK_U64, 1, &(uint64_t){UINT64_MAX}, 0))), PK_ERROR_INDEX,
            "holds 18446744073709551615");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(pk_index_array(VECTOR(PK_I32, 1, 0), 1))), PK_ERROR_INDEX,
            "position 1 of the list for axis 0 holds 0");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(PK_AT(4))), PK_ERROR_INDEX, "is 4, but the axis has size 4");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(PK_RANGE(2, 5))), PK_ERROR_INDEX, "takes index 4");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(PK_RANGE_BY(INT64_MIN, INT64_MAX, INT64_MAX))), PK_ERROR_INDEX,
            "takes index");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(PK_RANGE_BY(0, 2, 0))), PK_ERROR_ARGUMENT, "a step of 0");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(pk_index_array(VECTOR(PK_F32, 1), 0))), PK_ERROR_ARGUMENT,
            "must hold integers");
    REFUSED(pk_array_view(&view, q, A, PK_INDEX(PK_WHOLE, PK_WHOLE, PK_WHOLE)), PK_ERROR_ARGUMENT,
            "3 indices, but the array has rank 2");
}

static void an_empty_range_or_list_is_empty(void **state) {
    pk_array *A = counting(4, 10);
    assert_int_equal(pk_array_count(view_of(A, PK_INDEX(PK_RANGE(0, 0)))), 0);
    assert_int_equal(pk_array_count(view_of(A, PK_INDEX(PK_RANGE(3, 1)))), 0);
    pk_array *none = view_of(A, PK_INDEX(pk_index_list(PK_I32, 0, NULL, 0), PK_LIST(3, 1, 2)));
    assert_int_equal(pk_array_extent(none, 0), 0);
    OK(pk_array_read(q, view_of(none, PK_INDEX(PK_REVERSED)), NULL, 0));
}

static void parts_and_conjugates_can_be_written_through(void **state) {
    pk_array *z = VECTOR(PK_C64, 1, 2), *bar = derived(pk_array_conj, z), *view;
    OK(pk_copy(q, derived(pk_array_imag, bar), VECTOR(PK_I32, 5, 6)));
    HOLDS(derived(pk_array_imag, z), -5, -6);
    HOLDS(derived(pk_array_real, bar), 1, 2);
    OK(pk_copy(q, z, bar));
    HOLDS(derived(pk_array_imag, derived(pk_array_conj, bar)), 5, 6);
    REFUSED(pk_array_imag(&view, q, VECTOR(PK_F32, 1)), PK_ERROR_ARGUMENT, "no imaginary part");
    REFUSED(pk_copy(q, VECTOR(PK_F32, 0, 0), z), PK_ERROR_ARGUMENT, "in is complex, but out holds f32");
}

static void arrays_may_be_column_major_and_have_32_axes(void **state) {
    int64_t sizes[PK_MAX_RANK + 1];
    for (int i = 0; i < LENGTH(sizes); i++)
        sizes[i] = i == 0 ? 2 : i == PK_MAX_RANK - 1 ? 3 : 1;
    pk_array *A, *other, *total = array_of(PK_I32, PK_MAX_RANK - 1, sizes, NULL);
    OK(pk_array_create_ordered(&A, q, PK_I32, PK_MAX_RANK, sizes, (const int32_t[]){1, 2, 3, 4, 5, 6},
                               PK_COLUMN_MAJOR));
    HOLDS(keep(A), 1, 3, 5, 2, 4, 6);
    OK(pk_reduce(q, total, PK_SUM, "A", PK_ARGS(PK_ARG("A", A)),
                 PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(PK_MAX_RANK - 1))));
    HOLDS(total, 9, 12);
    REFUSED(pk_array_reshape(&other, q, A, PK_SHAPE(6)), PK_ERROR_ARGUMENT, "without a copy");
    REFUSED(pk_array_view(&other, q, A, PK_INDEX(PK_NEW_AXIS)), PK_ERROR_LIMIT, "the limit is 32");
    REFUSED(pk_array_create(&other, q, PK_I32, PK_MAX_RANK + 1, sizes, NULL), PK_ERROR_LIMIT, "the limit is 32");
}

static void wrong_arrays_and_transfers_are_refused(void **state) {
    pk_array *A = counting(2, 3), *made;
    int32_t data[6];
    REFUSED(pk_array_create(&made, q, PK_F32, PK_SHAPE(3, -1), NULL), PK_ERROR_ARGUMENT,
            "axis 1 has the negative size -1");
    REFUSED(pk_array_create(&made, q, PK_F32, PK_SHAPE(INT64_C(1) << 32, INT64_C(1) << 32), NULL), PK_ERROR_LIMIT,
            "2^58");
    REFUSED(pk_array_create(&made, q, PK_F32, PK_SHAPE(INT64_C(1) << 45), NULL), PK_ERROR_DEVICE_MEMORY,
            "too many for");
    REFUSED(pk_array_create(&made, q, (pk_dtype)0, PK_SHAPE(1), NULL), PK_ERROR_ARGUMENT, "no pk_dtype");
    REFUSED(pk_array_create(&made, NULL, PK_F32, PK_SHAPE(1), NULL), PK_ERROR_ARGUMENT, "the queue is NULL");
    REFUSED(pk_array_read(q, A, data, 20), PK_ERROR_ARGUMENT,
            "bytes is 20, but the array of shape (2, 3) in i32 has 24");
    REFUSED(pk_array_write(q, A, NULL, 24), PK_ERROR_ARGUMENT, "data is NULL");
    REFUSED(pk_fill(q, A, pk_real(2.5)), PK_ERROR_ARGUMENT, "the value is 2.5, which does not fit i32");
    REFUSED(pk_copy(q, A, VECTOR(PK_I32, 1, 2)), PK_ERROR_ARGUMENT,
            "in has shape (2), which does not broadcast to the (2, 3) of out");
    REFUSED(pk_array_permute(&made, q, A, PK_AXES(1, 1)), PK_ERROR_ARGUMENT, "must come once");
    REFUSED(pk_array_broadcast(&made, q, A, PK_SHAPE(3, 3)), PK_ERROR_ARGUMENT, "does not broadcast");
    HOLDS(A, 0, 1, 2, 3, 4, 5);
}

SUITE(views, TEST(random_views_are_read_written_and_filled), TEST(lists_act_on_their_own_axis_and_views_compose),
      TEST(diagonals_of_plain_and_gathered_views), TEST(lists_come_in_any_integer_type_from_host_or_device),
      TEST(an_index_out_of_range_is_named), TEST(an_empty_range_or_list_is_empty),
      TEST(parts_and_conjugates_can_be_written_through), TEST(arrays_may_be_column_major_and_have_32_axes),
      TEST(wrong_arrays_and_transfers_are_refused));
