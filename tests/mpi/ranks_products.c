/* Mat-vec with a matrix split by rows, against a model on the host. */
#include <math.h>

#include "core/base/dtype.h"
#include "tests/mpi/ranks.h"

typedef struct problem {
    bool is_transposed, is_whole, has_plain_views;
    pk_dtype matrix_type, vector_type;
    int64_t batch; /* of the vectors; 0 for no such axis */
    int64_t rows[MAX_RANKS + 1], columns[MAX_RANKS + 1];
    double alpha, beta;
} problem;

/* The operands are the same however they are split. */
static number element(pk_dtype type, int64_t which, int64_t i, int64_t j) {
    const int64_t mixed = (i * 7919 + j * 104729 + which * 1299709 + i * j) % 1009;
    const int64_t lowest = pk_is_unsigned(type) ? 0 : -3;
    return CMPLX(lowest + mixed % 7, pk_is_complex(type) ? mixed / 7 % 7 - 3 : 0);
}

/* The part of an operand that starts at this row and column. A vector is one row. */
static sample part_of(const problem *p, int which, shape s, int64_t row, int64_t column) {
    const pk_dtype type = which == 'A' ? p->matrix_type : p->vector_type;
    const bool is_plain = p->has_plain_views || shape_count(s) == 0;
    sample made = is_plain ? make_sample(type, s, (arrangement){0}) : random_sample(type, s, true);
    const int64_t length = s.sizes[s.rank - 1];
    for (int64_t i = 0; i < made.count; i++)
        sample_set(&made, i, element(type, which, row + i / length, column + i % length));
    if (which == 'y' && p->beta == 0)
        sample_poison(&made);
    upload(&made);
    return made;
}

static sample vector_of(const problem *p, int which, const int64_t *starts, bool is_whole, int64_t *first) {
    *first = is_whole ? 0 : starts[my_rank];
    const int64_t length = starts[is_whole ? rank_count : my_rank + 1] - *first;
    return part_of(p, which, p->batch ? (shape){2, {p->batch, length}} : (shape){1, {length}}, 0, *first);
}

static number expected(const problem *p, int64_t batch, int64_t i) {
    number sum = 0;
    for (int64_t k = 0; k < (p->is_transposed ? p->rows : p->columns)[rank_count]; k++)
        sum += element(p->matrix_type, 'A', p->is_transposed ? k : i, p->is_transposed ? i : k) *
               element(p->vector_type, 'x', batch, k);
    return p->alpha * sum + p->beta * element(p->vector_type, 'y', batch, i);
}

static void check_product(const problem *p) {
    const shape own = {2, {p->rows[my_rank + 1] - p->rows[my_rank], p->columns[rank_count]}};
    const sample A = part_of(p, 'A', own, p->rows[my_rank], 0);
    int64_t first;
    const sample x =
        vector_of(p, 'x', p->is_transposed ? p->rows : p->columns, p->is_whole && !p->is_transposed, &first);
    sample y = vector_of(p, 'y', p->is_transposed ? p->columns : p->rows, p->is_whole && p->is_transposed, &first);
    OK((p->is_transposed ? pk_mpi_matvec_transposed : pk_mpi_matvec)(
        comm, y.view, A.view, x.view,
        PK_PARAMS(pk_matvec_params, .alpha = pk_real(p->alpha), .beta = pk_real(p->beta))));
    const int64_t length = y.shape.sizes[y.shape.rank - 1];
    for (int64_t i = 0; i < y.count; i++)
        sample_set(&y, i, expected(p, i / length, first + i % length));
    check_sample(&y, p->is_transposed ? "y, transposed" : "y");
    check_sample(&x, "x");
}

static void uneven_splits_give_the_same_product(void **state) {
    for (int i = 0; i < 48; i++) {
        seed_random((uint64_t)i + 1);
        problem p = {.is_transposed = i % 2,
                     .is_whole = i / 2 % 2,
                     .has_plain_views = true,
                     .matrix_type = PK_F32,
                     .vector_type = PK_F32,
                     .alpha = 2,
                     .beta = i / 4 % 2 ? 0 : 3};
        random_split(p.rows, 13);
        random_split(p.columns, 11);
        use_pieces(i / 8 % 2 ? 0 : 32);
        check_product(&p);
    }
}

static void random_product(void) {
    problem p = {.is_transposed = current_seed % 2, .is_whole = random_below(2), .batch = random_below(3)};
    const pk_dtype types[][2] = {{PK_C64, PK_C64}, {PK_F32, PK_C64}, {PK_F16, PK_F16}, {PK_BF16, PK_F32},
                                 {PK_I8, PK_I32},  {PK_U8, PK_U64},  {PK_F32, PK_F64}, {PK_C128, PK_C128}};
    const pk_dtype *pair = types[random_below(LENGTH(types) - (device.has_f64 ? 0 : 2))];
    p.matrix_type = pair[0];
    p.vector_type = pair[1];
    p.alpha = RANDOM_CHOICE(double, 1, 2);
    p.beta = RANDOM_CHOICE(double, 0, 1, 3);
    random_split(p.rows, 1 + random_below(200));
    random_split(p.columns, 1 + random_below(200));
    use_pieces(RANDOM_CHOICE(int64_t, 0, 256));
    go_separate_ways();
    check_product(&p);
}

static void any_views_types_and_batches_are_multiplied(void **state) {
    for_each_seed(random_product, 4, 32);
}

SUITE(random_products, RANKS_TEST(any_views_types_and_batches_are_multiplied));

/* An array that only the last rank has rows of. */
static pk_array *on_last_rank(pk_dtype type, int axes, int64_t rows, int64_t columns, const void *data) {
    return array_from(type, axes, (const int64_t[]){my_rank == rank_count - 1 ? rows : 0, columns}, data);
}

static void the_adjoint_is_a_conjugated_view(void **state) {
    const pk_array *A = on_last_rank(PK_C64, 2, 1, 2, (const float[]){1, 2, 3, -4});
    const pk_array *x = on_last_rank(PK_C64, 1, 1, 0, (const float[]){0, 1});
    pk_array *y = array_of(PK_C64, PK_SHAPE(2), NULL);
    OK(pk_mpi_matvec_transposed(comm, y, derived(pk_array_conj, A), x, NULL));
    assert_memory_equal(contents_of(y), ((const float[]){2, 1, -4, 3}), 4 * sizeof(float));
}

static void a_matrix_with_nothing_to_sum_leaves_beta_times_y(void **state) {
    const pk_matvec_params *params = PK_PARAMS(pk_matvec_params, .alpha = pk_real(INFINITY), .beta = pk_real(2));
    const pk_array *none = array_of(PK_F32, PK_SHAPE(0), NULL);
    pk_array *y = VECTOR(PK_F32, 1, 2);
    OK(pk_mpi_matvec_transposed(comm, y, array_of(PK_F32, PK_SHAPE(0, 2), NULL), none, params));
    HOLDS(y, 2, 4);
    OK(pk_mpi_matvec(comm, y, array_of(PK_F32, PK_SHAPE(2, 0), NULL), none, params));
    HOLDS(y, 4, 8);
}

/* Each rank's own sum, 90000, is infinite in f16. */
static void a_half_y_is_rounded_once(void **state) {
    pk_array *y = VECTOR(PK_F16, NAN);
    OK(pk_mpi_matvec_transposed(comm, y, array_of(PK_F16, PK_SHAPE(1, 1), VALUES(300)), VECTOR(PK_F16, 300),
                                PK_PARAMS(pk_matvec_params, .alpha = pk_real(0x1p-6))));
    HOLDS(y, creal(rounded_to(PK_F16, 90000 * 0x1p-6 * rank_count)));
}

static void alpha_and_beta_may_be_on_the_device_and_y_may_be_x(void **state) {
    const pk_matvec_params *params = PK_PARAMS(pk_matvec_params, .alpha = pk_array_value(SCALAR(PK_F32, 2)),
                                               .beta = pk_array_value(SCALAR(PK_F32, 10)));
    double row[MAX_RANKS] = {0};
    const int next = (my_rank + 1) % rank_count, previous = (my_rank + rank_count - 1) % rank_count;
    row[next] = 1;
    const pk_array *shift = array_of(PK_F32, PK_SHAPE(1, rank_count), row);
    pk_array *x = VECTOR(PK_F32, my_rank);
    OK(pk_mpi_matvec(comm, x, shift, x, params));
    HOLDS(x, 2 * next + 10 * my_rank);
    x = VECTOR(PK_F32, my_rank);
    OK(pk_mpi_matvec_transposed(comm, x, shift, x, params));
    HOLDS(x, 2 * previous + 10 * my_rank);
}

static pk_array *on_host(float *values, int axes, const int64_t *sizes) {
    pk_array *array;
    OK(pk_array_wrap_host(&array, q, PK_F32, axes, sizes, values, NULL));
    return keep(array);
}

static void views_of_host_arrays_are_operands(void **state) {
    float row[] = {1, 2}, x[] = {3}, y[] = {10, 20, 30};
    pk_array *picked = view_of(on_host(y, PK_SHAPE(3)), PK_INDEX(PK_LIST(2, 0)));
    OK(pk_mpi_matvec_transposed(comm, picked, on_host(row, PK_SHAPE(1, 2)), on_host(x, PK_SHAPE(1)),
                                PK_PARAMS(pk_matvec_params, .beta = pk_real(1))));
    const float wanted[] = {(float)(10 + 6 * rank_count), 20, (float)(30 + 3 * rank_count)};
    assert_memory_equal(y, wanted, sizeof wanted);
}

SUITE(products, RANKS_TEST(uneven_splits_give_the_same_product), RANKS_TEST(the_adjoint_is_a_conjugated_view),
      RANKS_TEST(a_matrix_with_nothing_to_sum_leaves_beta_times_y), RANKS_TEST(views_of_host_arrays_are_operands),
      RANKS_TEST(a_half_y_is_rounded_once), RANKS_TEST(alpha_and_beta_may_be_on_the_device_and_y_may_be_x));
