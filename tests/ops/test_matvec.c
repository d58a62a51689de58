#include <math.h>

#include "core/base/dtype.h"
#include "tests/support/sample.h"

static number element(const sample *A, int64_t matrix, int64_t i, int64_t j, pk_structure structure) {
    const int64_t rows = A->shape.sizes[A->shape.rank - 2], columns = A->shape.sizes[A->shape.rank - 1];
    const bool is_lower = structure == PK_SYMMETRIC_LOWER || structure == PK_HERMITIAN_LOWER;
    const bool is_mirrored = structure != PK_GENERAL && (is_lower ? j > i : j < i);
    const number stored = sample_at(A, matrix * rows * columns + (is_mirrored ? j * columns + i : i * columns + j));
    if (structure < PK_HERMITIAN_LOWER)
        return stored;
    return i == j ? creal(stored) : is_mirrored ? conj(stored) : stored;
}

static void poison_other_triangle(sample *A, pk_structure structure) {
    const int64_t n = A->shape.sizes[A->shape.rank - 1];
    const bool is_lower = structure == PK_SYMMETRIC_LOWER || structure == PK_HERMITIAN_LOWER;
    for (int64_t k = 0; k < A->count; k++)
        if (is_lower ? k % n > k / n % n : k % n < k / n % n)
            sample_set(A, k, pk_is_integer(A->type) ? 99 : NAN);
    upload(A);
}

static shape batch_of(shape s, int own_axes) {
    s.rank -= own_axes;
    return s;
}

static void check_product(sample *y, sample *A, const sample *x, number alpha, number beta, pk_structure structure) {
    const int64_t rows = A->shape.sizes[A->shape.rank - 2], columns = A->shape.sizes[A->shape.rank - 1];
    if (structure != PK_GENERAL)
        poison_other_triangle(A, structure);
    if (beta == 0) {
        sample_poison(y);
        upload(y);
    }
    OK(pk_matvec(q, y->view, A->view, x->view,
                 PK_PARAMS(pk_matvec_params, .alpha = cimag(alpha) != 0 ? PK_VALUE(alpha) : pk_real(creal(alpha)),
                           .beta = pk_real(creal(beta)), .structure = structure)));
    for (int64_t k = 0; k < y->count; k++) {
        const int64_t matrix = broadcast_place(batch_of(A->shape, 2), batch_of(y->shape, 1), k / rows);
        const int64_t vector = broadcast_place(batch_of(x->shape, 1), batch_of(y->shape, 1), k / rows);
        number sum = 0;
        for (int64_t j = 0; j < columns; j++)
            sum += element(A, matrix, k % rows, j, structure) * sample_at(x, vector * columns + j);
        sample_set(y, k, alpha * sum + (beta == 0 ? 0 : beta * sample_at(y, k)));
    }
    check_sample(y, "y");
}

static void random_product(pk_structure structure) {
    shape full = random_shape(2 + (int)RANDOM_CHOICE(int, 0, 0, 0, 1, 2), 150000);
    const int last = full.rank - 1;
    if (structure != PK_GENERAL)
        full.sizes[last] = full.sizes[last - 1] = (int64_t)sqrt((double)(full.sizes[last] * full.sizes[last - 1]));
    shape of_A = full, of_x = batch_of(full, 1);
    of_x.sizes[last - 1] = full.sizes[last];
    for (int i = 0; i < last - 1; i++)
        if (random_below(2))
            (random_below(2) ? &of_A : &of_x)->sizes[i] = 1;

    const pk_dtype a = random_type(), b = random_below(3) ? a : random_type();
    const bool is_complex = pk_is_complex(a) || pk_is_complex(b), is_integer = pk_is_integer(a) && pk_is_integer(b);
    const pk_dtype out = is_complex ? PK_C64
                         : is_integer
                             ? RANDOM_CHOICE(pk_dtype, PK_I32, PK_I64, PK_I8, PK_F32)
                             : RANDOM_CHOICE(pk_dtype, PK_F32, PK_F32, PK_BF16, PK_C64, pk_is_integer(a) ? b : a);
    sample A = random_sample(a, of_A, structure != PK_GENERAL), x = random_sample(b, of_x, false);
    sample y = random_sample(out, batch_of(full, 1), true);
    const number alpha = pk_is_complex(out) && random_below(2) ? 1 - 2 * I : RANDOM_CHOICE(double, 1, -2);
    check_product(&y, &A, &x, alpha, RANDOM_CHOICE(double, 0, 0, 1, 3), structure);
}

static void random_general_product(void) {
    random_product(PK_GENERAL);
}

static void random_triangle_product(void) {
    random_product((pk_structure)(PK_SYMMETRIC_LOWER + random_below(4)));
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_general_product, 12, 150);
}

static void one_triangle_matches_the_host_on_random_views(void **state) {
    for_each_seed(random_triangle_product, 3, 40);
}

static void one_triangle_matches_the_host_across_tiles(void **state) {
    for (pk_structure structure = PK_SYMMETRIC_LOWER; structure <= PK_HERMITIAN_UPPER; structure++) {
        const pk_dtype type = structure == PK_SYMMETRIC_LOWER ? PK_F32 : PK_C64;
        const int64_t n = structure == PK_HERMITIAN_LOWER ? 531 : 600;
        seed_random(structure);
        sample A =
            make_sample(type, (shape){2, {n, n}},
                        (arrangement){.order = {structure == PK_HERMITIAN_UPPER, structure != PK_HERMITIAN_UPPER}});
        sample x = make_sample(type, (shape){1, {n}}, (arrangement){0}),
               y = make_sample(type, x.shape, (arrangement){0});
        check_product(&y, &A, &x, 2, 1, structure);
    }
}

/* Large enough for the masked, dense and sorted strategies. Whatever the lists leave out is NaN. */
static void gathers_match_the_host_in_both_orientations(void **state) {
    static const axis_kind kinds[] = {AXIS_SORTED, AXIS_SHUFFLED, AXIS_SPARSE, AXIS_REPEATED};
    for (int k = 0; k < 2 * LENGTH(kinds); k++) {
        const int is_transposed = k % 2;
        seed_random((uint64_t)k);
        arrangement a = {.order = {is_transposed, !is_transposed}};
        a.kinds[is_transposed] = AXIS_SHUFFLED;
        a.kinds[!is_transposed] = kinds[k / 2];
        sample A = make_sample(PK_F32, (shape){2, {260, 302}}, a);
        const arrangement of_vectors = {.kinds = {kinds[k / 2] == AXIS_SHUFFLED ? AXIS_SHUFFLED : AXIS_DENSE}};
        sample x = make_sample(PK_F32, (shape){1, {302}}, of_vectors),
               y = make_sample(PK_F32, (shape){1, {260}}, of_vectors);
        check_product(&y, &A, &x, 1, k % 3, PK_GENERAL);
    }
}

static void very_short_and_very_long_axes_match_the_host(void **state) {
    static const int64_t sizes[][2] = {{70000, 8}, {4, 100004}, {1028, 1028}, {8500, 260}, {1, 1}};
    for (int k = 0; k < 2 * LENGTH(sizes); k++) {
        const int is_transposed = k % 2;
        const int64_t m = sizes[k / 2][is_transposed], n = sizes[k / 2][!is_transposed];
        seed_random((uint64_t)k);
        sample A = make_sample(PK_F32, (shape){2, {m, n}}, (arrangement){.order = {is_transposed, !is_transposed}});
        sample x = make_sample(PK_F32, (shape){1, {n}}, (arrangement){0}),
               y = make_sample(PK_F32, (shape){1, {m}}, (arrangement){0});
        check_product(&y, &A, &x, 1, 0, PK_GENERAL);
    }
}

/* An odd pitch puts the rows at every offset within a wide load. */
static void odd_pitches_match_the_host_in_both_orientations(void **state) {
    static const pk_dtype types[] = {PK_F32, PK_F16, PK_I8};
    for (int k = 0; k < (device.is_cpu && !is_full_run() ? 2 : 2 * LENGTH(types)); k++) {
        seed_random((uint64_t)(current_seed = k));
        const arrangement a = {.kinds = {AXIS_DENSE, k == 2 ? AXIS_REVERSED : AXIS_DENSE},
                               .order = {k % 2, 1 - k % 2},
                               .misalignment = k % 4};
        sample A = make_sample(types[k / 2], (shape){2, {147, 533}}, a);
        sample x = make_sample(A.type, (shape){1, {533}}, (arrangement){.misalignment = k / 4});
        sample y = make_sample(PK_F32, (shape){1, {147}}, (arrangement){0});
        check_product(&y, &A, &x, 1, 1, PK_GENERAL);
    }
}

static void long_sums_of_products_of_bytes_do_not_overflow(void **state) {
    pk_array *y = VECTOR(PK_I64, 0, 0), *x = filled(PK_U8, PK_SHAPE(200001), 255);
    OK(pk_matvec(q, y, filled(PK_U8, PK_SHAPE(2, 200001), 255), x, NULL));
    HOLDS(y, 65025.0 * 200001, 65025.0 * 200001);
    OK(pk_matvec(q, y, filled(PK_I8, PK_SHAPE(2, 200001), -128), x, NULL));
    HOLDS(y, -32640.0 * 200001, -32640.0 * 200001);
}

static void a_reversed_x_is_read_backwards(void **state) {
    pk_array *y = VECTOR(PK_F32, NAN, NAN);
    OK(pk_matvec(q, y, array_of(PK_F32, PK_SHAPE(2, 2), VALUES(2, 3, 0, 0)),
                 view_of(VECTOR(PK_F32, 2, 3), PK_INDEX(PK_REVERSED)), NULL));
    HOLDS(y, 12, 0);
}

static void without_columns_y_becomes_beta_times_y(void **state) {
    pk_array *A = array_of(PK_F32, PK_SHAPE(3, 0), NULL), *x = array_of(PK_F32, PK_SHAPE(0), NULL),
             *y = VECTOR(PK_F32, 1, 2, NAN);
    OK(pk_matvec(q, y, A, x, PK_PARAMS(pk_matvec_params, .alpha = pk_real(INFINITY), .beta = pk_real(1))));
    HOLDS(y, 1, 2, NAN);
    OK(pk_matvec(q, y, A, x, PK_PARAMS(pk_matvec_params, .beta = pk_real(2))));
    HOLDS(y, 2, 4, NAN);
    OK(pk_matvec(q, y, A, x, NULL));
    HOLDS(y, 0, 0, 0);
    OK(pk_matvec(q, x, derived(pk_array_transpose, A), y, NULL));
}

static void alpha_and_beta_may_stay_on_the_device_even_inside_y(void **state) {
    pk_array *A = array_of(PK_F32, PK_SHAPE(2, 2), VALUES(1, 2, 3, 4)), *x = VECTOR(PK_F32, 1, 1),
             *y = VECTOR(PK_F32, NAN, NAN);
    OK(pk_matvec(
        q, y, A, x,
        PK_PARAMS(pk_matvec_params, .alpha = PK_VALUE(SCALAR(PK_F32, 2)), .beta = PK_VALUE(SCALAR(PK_F32, 0)))));
    HOLDS(y, 6, 14);
    OK(pk_matvec(q, y, A, x,
                 PK_PARAMS(pk_matvec_params, .alpha = PK_VALUE(view_of(y, PK_INDEX(PK_AT(0)))),
                           .beta = PK_VALUE(SCALAR(PK_F32, 1)))));
    HOLDS(y, 24, 56);
}

static void y_may_overlap_x_and_A(void **state) {
    pk_array *A = array_of(PK_F32, PK_SHAPE(2, 2), VALUES(1, 2, 3, 4)), *x = VECTOR(PK_F32, 1, 1);
    OK(pk_matvec(q, x, A, x, NULL));
    HOLDS(x, 3, 7);
    OK(pk_matvec(q, view_of(A, PK_INDEX(PK_AT(1))), A, x, NULL));
    HOLDS(A, 1, 2, 17, 37);
}

static void integer_products_are_made_in_64_bits(void **state) {
    pk_array *y = VECTOR(PK_I64, 0);
    OK(pk_matvec(q, y, array_of(PK_I32, PK_SHAPE(1, 2), VALUES(1 << 30, -1)), VECTOR(PK_U32, 1 << 20, 4e9), NULL));
    HOLDS(y, 0x1p50 - 4e9);
}

static void A_is_never_copied(void **state) {
    enum { N = 1024 };
    seed_random(5);
    sample A = make_sample(PK_F32, (shape){2, {N, N}}, (arrangement){.kinds = {AXIS_DENSE, AXIS_SHUFFLED}});
    pk_array *x = filled(PK_F32, PK_SHAPE(N), 1), *y = filled(PK_F32, PK_SHAPE(N), 1);
    pk_memory_info before = {.size = sizeof before}, after = before;
    OK(pk_queue_reset_peak(q));
    OK(pk_queue_memory(q, &before));
    OK(pk_matvec(q, y, A.view, x, NULL));
    OK(pk_matvec(q, y, derived(pk_array_transpose, A.view), x, NULL));
    OK(pk_queue_memory(q, &after));
    assert_true(after.peak - before.used < N * N * 4 / 25); /* 2% of the rows that the view spans */
}

static void mistakes_are_named(void **state) {
    pk_array *A = array_of(PK_F32, PK_SHAPE(3, 10), NULL), *x = array_of(PK_F32, PK_SHAPE(10), NULL),
             *y = VECTOR(PK_F32, 1, 2, 3);
    REFUSED(pk_matvec(q, y, A, array_of(PK_F32, PK_SHAPE(9), NULL), NULL), PK_ERROR_ARGUMENT,
            "pk_matvec: x has 9 elements, but A has 10 columns");
    REFUSED(pk_matvec(q, x, A, x, NULL), PK_ERROR_ARGUMENT, "y has 10 elements, but A has 3 rows");
    REFUSED(pk_matvec(q, y, x, x, NULL), PK_ERROR_ARGUMENT, "A has rank 1");
    REFUSED(pk_matvec(q, y, A, array_of(PK_F32, PK_SHAPE(2, 10), NULL), NULL), PK_ERROR_ARGUMENT,
            "x has the batch (2)");
    REFUSED(pk_matvec(q, y, A, array_of(PK_C64, PK_SHAPE(10), NULL), NULL), PK_ERROR_ARGUMENT,
            "the product is complex");
    REFUSED(pk_matvec(q, y, A, x, PK_PARAMS(pk_matvec_params, .alpha = pk_complex(0, 1))), PK_ERROR_ARGUMENT,
            "alpha is complex");
    REFUSED(pk_matvec(q, y, A, x, PK_PARAMS(pk_matvec_params, .beta = pk_real(1e39))), PK_ERROR_ARGUMENT,
            "does not fit f32");
    REFUSED(pk_matvec(q, y, A, x, PK_PARAMS(pk_matvec_params, .beta = PK_VALUE(x))), PK_ERROR_ARGUMENT,
            "beta has shape (10)");
    REFUSED(pk_matvec(q, y, A, x, PK_PARAMS(pk_matvec_params, .structure = PK_SYMMETRIC_LOWER)), PK_ERROR_ARGUMENT,
            "must be square");
    REFUSED(pk_matvec(q, view_of(y, PK_INDEX(PK_LIST(0, 1, 0))), A, x, NULL), PK_ERROR_ARGUMENT, "y overlaps itself");
    REFUSED(pk_matvec(q, y, A, x, &(pk_matvec_params){.alpha = pk_real(2)}), PK_ERROR_ARGUMENT, "params.size is 0");
    REFUSED(pk_matvec(q, y, NULL, x, NULL), PK_ERROR_ARGUMENT, "A is NULL");
    HOLDS(y, 1, 2, 3);
}

SUITE(matvec, TEST(odd_pitches_match_the_host_in_both_orientations),
      TEST(long_sums_of_products_of_bytes_do_not_overflow), TEST(matches_the_host_on_random_views),
      TEST(one_triangle_matches_the_host_on_random_views), TEST(one_triangle_matches_the_host_across_tiles),
      TEST(gathers_match_the_host_in_both_orientations), TEST(very_short_and_very_long_axes_match_the_host),
      TEST(a_reversed_x_is_read_backwards), TEST(without_columns_y_becomes_beta_times_y),
      TEST(alpha_and_beta_may_stay_on_the_device_even_inside_y), TEST(y_may_overlap_x_and_A),
      TEST(integer_products_are_made_in_64_bits), TEST(A_is_never_copied), TEST(mistakes_are_named));
