/* Inputs that other libraries have got wrong, by their public bug reports. The rest of that list is in:
 *   large       a copy of 2^32 - 127 bytes; a peak at 2^32 - 1; the real part of 2^28 + 1 complex values
 *   tuning      a kernel whose registers allow only a smaller group
 *   disk_cache  many processes on a cold cache, one of them killed
 *   queue       exit with live handles; use in a forked child
 *   numbers     a locale with a decimal comma */
#include <math.h>

#include "core/base/dlpack_abi.h"
#include "tests/support/harness.h"

static pk_array *reduced(pk_reduce_op op, const pk_array *x) {
    pk_array *out = SCALAR(pk_array_dtype(x), 7);
    OK(pk_reduce(q, out, op, "x", PK_ARGS(PK_ARG("x", x)), NULL));
    return out;
}

static void the_sum_of_no_elements_is_zero(void **state) {
    HOLDS(reduced(PK_SUM, array_of(PK_F32, PK_SHAPE(0), NULL)), 0);
}

static void the_max_of_one_nan_is_nan(void **state) {
    HOLDS(reduced(PK_MAX, VECTOR(PK_F32, NAN)), NAN);
}

static void twenty_four_half_ones_add_up(void **state) {
    HOLDS(reduced(PK_SUM, filled(PK_F16, PK_SHAPE(24), 1)), 24);
}

static void a_long_prefix_sum_counts_its_init_once(void **state) {
    pk_array *x = filled(PK_I32, PK_SHAPE(10000), 1);
    OK(pk_scan(q, x, PK_SUM, x, 0, PK_PARAMS(pk_scan_params, .init = pk_integer(5))));
    HOLDS(view_of(x, PK_INDEX(PK_AT(9999))), 10005);
}

static void a_matrix_takes_its_own_transpose_in_place(void **state) {
    pk_array *x = array_of(PK_I32, PK_SHAPE(100, 100), NULL);
    OK(pk_map(q, "x = 100 * position(0) + position(1)", PK_ARGS(PK_ARG("x", x)), NULL));
    OK(pk_map(q, "x = x + t", PK_ARGS(PK_ARG("x", x), PK_ARG("t", derived(pk_array_transpose, x))), NULL));
    const int32_t *got = contents_of(x);
    for (int i = 0; i < 10000; i++)
        assert_int_equal(got[i], 101 * (i / 100 + i % 100));
}

static void writing_to_a_broadcast_element_is_refused(void **state) {
    pk_array *one = SCALAR(PK_F32, 3);
    REFUSED(pk_fill(q, broadcast_of(one, PK_SHAPE(1000000)), pk_integer(1)), PK_ERROR_ARGUMENT, "out");
    HOLDS(one, 3);
}

static void a_reversed_vector_is_read_backwards_and_beta_0_ignores_nan(void **state) {
    pk_array *y = VECTOR(PK_F32, NAN, NAN), *x = view_of(VECTOR(PK_F32, 2, 3), PK_INDEX(PK_REVERSED));
    OK(pk_matvec(q, y, array_of(PK_F32, PK_SHAPE(2, 2), VALUES(2, 3, 0, 0)), x,
                 PK_PARAMS(pk_matvec_params, .beta = pk_integer(0))));
    HOLDS(y, 12, 0);
}

static void a_product_of_no_terms_with_beta_1_changes_nothing(void **state) {
    pk_array *C = filled(PK_F32, PK_SHAPE(3, 3), 4);
    OK(pk_matmul(q, C, array_of(PK_F32, PK_SHAPE(3, 0), NULL), array_of(PK_F32, PK_SHAPE(0, 3), NULL),
                 PK_PARAMS(pk_matmul_params, .beta = pk_integer(1))));
    HOLDS(C, 4, 4, 4, 4, 4, 4, 4, 4, 4);
}

static void operands_may_start_a_few_floats_into_a_buffer(void **state) {
    enum { N = 64 };
    pk_array *whole = array_of(PK_F32, PK_SHAPE(N * N + 3), NULL), *y = array_of(PK_F32, PK_SHAPE(N), NULL), *A;
    OK(pk_map(q, "x = position(0) % 7", PK_ARGS(PK_ARG("x", whole)), NULL));
    for (int shift = 1; shift <= 3; shift++) {
        OK(pk_array_reshape(&A, q, view_of(whole, PK_INDEX(PK_RANGE(shift, N * N + shift))), PK_SHAPE(N, N)));
        OK(pk_matvec(q, y, keep(A), view_of(whole, PK_INDEX(PK_RANGE(shift, N + shift))), NULL));
        const float *got = contents_of(y);
        for (int i = 0; i < N; i++) {
            int wanted = 0;
            for (int j = 0; j < N; j++)
                wanted += (i * N + j + shift) % 7 * ((j + shift) % 7);
            assert_true(got[i] == (float)wanted);
        }
    }
}

static void a_reversed_view_is_exported_with_a_stride_of_minus_one(void **state) {
    struct DLManagedTensorVersioned *exported;
    OK(pk_array_to_dlpack(&exported, q, view_of(VECTOR(PK_F32, 1, 2, 3), PK_INDEX(PK_REVERSED))));
    pk_dl_versioned *tensor = (pk_dl_versioned *)exported;
    const int64_t stride = tensor->tensor.strides[0];
    tensor->deleter(tensor);
    assert_int_equal(stride, -1);
}

static void any_dimension_may_have_more_than_65535_groups(void **state) {
    enum { MANY = 70000 };
    const pk_program *program =
        program_of("kernel k(i32 x[:]) { x[group_id(0) + group_id(1) + group_id(2)] += 1 + local_id(0); }");
    pk_array *x = filled(PK_I32, PK_SHAPE(MANY), 0);
    for (int axis = 0; axis < 3; axis++) {
        int64_t range[] = {1, 1, 1};
        range[axis] = MANY;
        OK(pk_launch(q, program, "k", 3, range, PK_ARGS(ARG(x)), PK_PARAMS(pk_launch_params, .group = {1, 1, 1})));
    }
    HOLDS(reduced(PK_MIN, x), 3);
    HOLDS(reduced(PK_MAX, x), 3);
}

static void a_partly_filled_last_group_reaches_every_barrier(void **state) {
    pk_array *x = filled(PK_I32, PK_SHAPE(70), 0);
    OK(run_kernel("kernel k(i32 x[:]) {\n"
                  "    local i32 seen[64];\n"
                  "    seen[local_id(0)] = local_id(0);\n"
                  "    barrier();\n"
                  "    if (in_range()) x[global_id(0)] = seen[63 - local_id(0)];\n"
                  "}",
                  70, 64, PK_ARGS(ARG(x))));
    HOLDS(view_of(x, PK_INDEX(PK_RANGE(63, 70))), 0, 63, 62, 61, 60, 59, 58);
}

static void a_double_reaches_an_f32_parameter_as_its_value(void **state) {
    pk_array *x = VECTOR(PK_F32, 0);
    OK(run_kernel("kernel k(f32 x[:], f32 a) { x[0] = a; }", 1, 0, PK_ARGS(ARG(x), ARG(2.0))));
    HOLDS(x, 2);
}

SUITE(known_mistakes, TEST(the_sum_of_no_elements_is_zero), TEST(the_max_of_one_nan_is_nan),
      TEST(twenty_four_half_ones_add_up), TEST(a_long_prefix_sum_counts_its_init_once),
      TEST(a_matrix_takes_its_own_transpose_in_place), TEST(writing_to_a_broadcast_element_is_refused),
      TEST(a_reversed_vector_is_read_backwards_and_beta_0_ignores_nan),
      TEST(a_product_of_no_terms_with_beta_1_changes_nothing), TEST(operands_may_start_a_few_floats_into_a_buffer),
      TEST(a_reversed_view_is_exported_with_a_stride_of_minus_one), TEST(any_dimension_may_have_more_than_65535_groups),
      TEST(a_partly_filled_last_group_reaches_every_barrier), TEST(a_double_reaches_an_f32_parameter_as_its_value));
