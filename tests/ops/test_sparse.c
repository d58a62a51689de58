#include <math.h>

#include "core/base/dtype.h"
#include "tests/support/rerun.h"
#include "tests/support/triplets.h"

static pk_sparse *made;
#define MADE(call) (OK(call), (pk_sparse *)keep_handle(made, pk_sparse_release))

static void check_product(sample *y, const triplets *t, const sample *values, bool is_adjoint, const sample *x,
                          double alpha, double beta) {
    const int64_t height = y->shape.sizes[y->shape.rank - 1], width = x->shape.sizes[x->shape.rank - 1];
    number *sums = keep_memory(sizeof *sums * (size_t)y->count);
    for (int64_t batch = 0; batch * height < y->count; batch++) {
        for (int64_t k = 0; k < t->count; k++) {
            const int64_t i = (is_adjoint ? t->column_of : t->row_of)[k],
                          j = (is_adjoint ? t->row_of : t->column_of)[k];
            sums[batch * height + i] += (is_adjoint ? conj(sample_at(values, k)) : sample_at(values, k)) *
                                        sample_at(x, (batch * width + j) % x->count);
        }
    }
    for (int64_t i = 0; i < y->count; i++)
        sample_set(y, i, alpha * sums[i] + (beta != 0 ? beta * sample_at(y, i) : 0));
    check_sample(y, "y");
}

static void multiply(const pk_sparse *A, const triplets *t, const sample *values, bool is_adjoint, bool is_plain) {
    const int64_t height = is_adjoint ? t->columns : t->rows, width = is_adjoint ? t->rows : t->columns;
    const int64_t batch = is_plain ? 1 : 1 + random_below(3), alpha = random_below(4) - 1, beta = random_below(3);
    const shape of_x = is_plain || random_below(2) ? (shape){1, {width}} : (shape){2, {batch, width}};
    const pk_dtype type = pk_is_complex(values->type) ? values->type
                          : is_plain                  ? PK_F32
                                     : RANDOM_CHOICE(pk_dtype, PK_F32, pk_is_integer(values->type) ? PK_I32 : PK_F32);
    const sample x = make_sample(type, of_x, is_plain ? (arrangement){0} : random_arrangement(of_x.rank, false));
    sample y =
        make_sample(type, (shape){2, {batch, height}}, is_plain ? (arrangement){0} : random_arrangement(2, true));
    if (beta == 0) {
        sample_poison(&y);
        upload(&y);
    }
    OK(pk_sparse_matvec(q, y.view, A, x.view,
                        PK_PARAMS(pk_matvec_params, .alpha = pk_integer(alpha), .beta = pk_integer(beta))));
    check_product(&y, t, values, is_adjoint, &x, (double)alpha, (double)beta);
}

static void random_product(void) {
    const triplets t = random_triplets(RANDOM_CHOICE(int64_t, 1, 40, 3000, 9000), RANDOM_CHOICE(int64_t, 1, 50, 5000));
    const sample values = random_sample(random_type(), (shape){1, {t.count}}, false);
    multiply(wrapped(&t, RANDOM_CHOICE(pk_dtype, PK_I32, PK_I64), random_below(2), values.view), &t, &values, false,
             false);
}

static void matches_the_host_on_random_structures_and_views(void **state) {
    for_each_seed(random_product, 3, 10);
}

static pk_sparse *built_in_reverse(const triplets *t, int64_t base, const pk_array *values) {
    const pk_array *parts[] = {indices_of(PK_I32, t->count, t->row_of, base),
                               indices_of(PK_I32, t->count, t->column_of, base), values};
    for (int i = 0; i < LENGTH(parts); i++)
        parts[i] = view_of(parts[i], PK_INDEX(PK_REVERSED));
    return MADE(pk_sparse_create(&made, q, t->rows, t->columns, parts[0], parts[1], parts[2],
                                 PK_PARAMS(pk_sparse_params, .base = base)));
}

static void triplets_transposes_and_copies_match_the_host(void **state) {
    static const int64_t sizes[][2] = {{3000, 700}, {5, 4000}, {0, 3}, {3, 0}};
    for (int k = 0; k < LENGTH(sizes); k++) {
        seed_random((uint64_t)(current_seed = k));
        const triplets t = random_triplets(sizes[k][0], sizes[k][1]);
        const sample values = make_sample(PK_C64, (shape){1, {t.count}}, (arrangement){0});
        const pk_sparse *A = built_in_reverse(&t, k % 2, values.view);
        multiply(A, &t, &values, false, true);
        const pk_sparse *transposed = MADE(pk_sparse_transpose(&made, q, A));
        const pk_sparse *adjoint = MADE(pk_sparse_conj(&made, q, transposed));
        multiply(adjoint, &t, &values, true, true);
        multiply(MADE(pk_sparse_copy(&made, q, adjoint)), &t, &values, true, true);
        multiply(MADE(pk_sparse_transpose(&made, q, transposed)), &t, &values, false, true);
    }
}

static pk_status wrap_small(const pk_array *starts, const pk_array *columns, const pk_array *values, int64_t base) {
    return pk_sparse_wrap(&made, q, 3, 3, starts, columns, values, PK_PARAMS(pk_sparse_params, .base = base));
}

static void values_are_shared_and_only_stored_entries_count(void **state) {
    pk_array *values = VECTOR(PK_F32, 1, 2, 3), *y = VECTOR(PK_F32, NAN, NAN, NAN);
    const pk_sparse *A = MADE(wrap_small(VECTOR(PK_I32, 0, 2, 2, 3), VECTOR(PK_I32, 2, 0, 2), values, 0));
    const pk_sparse *transposed = MADE(pk_sparse_transpose(&made, q, A));
    pk_array *x = VECTOR(PK_F32, 10, NAN, 100);
    for (int turn = 0; turn < 2; turn++) { /* the second is remembered */
        OK(pk_map(q, "v *= 2", PK_ARGS(PK_ARG("v", values)), NULL));
        OK(pk_sparse_matvec(q, y, A, x, NULL));
    }
    HOLDS(y, 480, 0, 1200);
    OK(pk_sparse_matvec(q, x, transposed, x, NULL));
    HOLDS(x, 80, 0, 1240);
    OK(pk_sparse_matvec(q, values, A, picked(x, set_of(VECTOR(PK_I32, 2, 1, 0), SCALAR(PK_I32, 1), 0)), NULL));
    HOLDS(values, 8 * 1240, 0, 0);

    pk_sparse_info info = {.size = sizeof info};
    OK(pk_sparse_query(transposed, &info));
    HOLDS(info.row_starts, 0, 1, 1, 3);
    HOLDS(info.column_indices, 0, 0, 2);
    HOLDS(info.order, 1, 0, 2);
}

/* Row i has i % 7 + 1 in columns 0 to 3. */
static void millions_of_entries_make_short_rows_and_very_long_ones(void **state) {
    const int64_t rows = 1050000;
    pk_array *starts = array_of(PK_I64, PK_SHAPE(rows + 1), NULL),
             *columns = array_of(PK_I32, PK_SHAPE(4 * rows), NULL),
             *values = array_of(PK_F32, PK_SHAPE(4 * rows), NULL), *x = VECTOR(PK_F32, 1, 10, 100, 1000),
             *y = array_of(PK_F32, PK_SHAPE(rows), NULL);
    OK(pk_map(q, "s = 4 * position(0)", PK_ARGS(PK_ARG("s", starts)), NULL));
    OK(pk_map(q, "c = position(0) % 4; v = position(0) / 4 % 7 + 1", PK_ARGS(PK_ARG("c", columns), PK_ARG("v", values)),
              NULL));
    const pk_sparse *A = MADE(pk_sparse_wrap(&made, q, rows, 4, starts, columns, values, NULL));
    OK(pk_sparse_matvec(q, y, A, x, NULL));
    const float *products = contents_of(y);
    for (int64_t i = 0; i < rows; i++)
        if (products[i] != (float)(1111 * (i % 7 + 1)))
            FAIL("row %lld gives %g", (long long)i, products[i]);
    OK(pk_fill(q, y, pk_integer(1)));
    OK(pk_sparse_matvec(q, x, MADE(pk_sparse_transpose(&made, q, A)), y, NULL));
    HOLDS(x, 4200000, 4200000, 4200000, 4200000);
}

static void a_plan_keeps_its_matrix(void **state) {
    seed_random(5);
    const triplets t = random_triplets(300, 200);
    const arrangement plain = {0};
    const sample values = make_sample(PK_F32, (shape){1, {t.count}}, plain);
    pk_sparse *A;
    OK(pk_sparse_copy(&A, q, wrapped(&t, PK_I32, 0, values.view)));
    pk_plan *product =
        PREPARED(pk_sparse_matvec_prepare(&plan, q, make_sample(PK_F32, (shape){2, {3, 300}}, plain).view, A,
                                          make_sample(PK_F32, (shape){1, {200}}, plain).view, NULL));
    pk_sparse_release(A);
    for (int round = 0; round < ROUNDS; round++) {
        sample y = another(PK_F32, (shape){2, {3 - round % 4, 300}}, plain, round);
        const sample x = another(PK_F32, (shape){1, {200}}, plain, round);
        run(product, PK_ARGS(PK_ARG("y", y.view), PK_ARG("x", x.view), PK_ARG("alpha", round), PK_ARG("beta", 2.0)));
        check_product(&y, &t, &values, false, &x, round, 2);
    }
}

static void bad_structure_is_refused_by_name(void **state) {
    pk_array *starts = VECTOR(PK_I32, 0, 1, 2, 3), *columns = VECTOR(PK_I32, 0, 1, 2), *v = VECTOR(PK_F32, 1, 1, 1);
    const pk_status wrong = PK_ERROR_ARGUMENT;
    REFUSED(wrap_small(columns, columns, v, 0), wrong, "pk_sparse_wrap: row_starts has 3 elements, but 3 rows need");
    REFUSED(wrap_small(VECTOR(PK_I32, 1, 1, 2, 3), columns, v, 0), wrong, "begins with 1, but base is 0");
    REFUSED(wrap_small(VECTOR(PK_I32, 0, 2, 1, 3), columns, v, 0), wrong, "descends at position 2, from 2 to 1");
    REFUSED(wrap_small(VECTOR(PK_I32, 0, 1, 2, 9), columns, v, 0), wrong, "ends with 9, but 3 entries end at 3");
    REFUSED(wrap_small(starts, VECTOR(PK_I32, 0, -1, 3), v, 0), PK_ERROR_INDEX,
            "position 1 of column_indices holds -1");
    REFUSED(wrap_small(starts, columns, v, 1), PK_ERROR_INDEX, "position 0 of column_indices holds 0");
    REFUSED(wrap_small(starts, v, v, 0), wrong, "column_indices holds f32");
    REFUSED(wrap_small(starts, starts, v, 0), wrong, "column_indices has 4 elements, but values has 3");
    REFUSED(wrap_small(starts, columns, v, 2), wrong, "base is 2");
    REFUSED(pk_sparse_create(&made, q, 2, 3, columns, columns, v, NULL), PK_ERROR_INDEX, "position 2 of row_indices");
    REFUSED(pk_sparse_create(&made, q, -1, 3, columns, columns, v, NULL), wrong, "would be -1 x 3");
    assert_null(made);
    const pk_sparse *A = MADE(wrap_small(starts, columns, v, 0));
    REFUSED(pk_sparse_matvec(q, v, A, starts, NULL), wrong, "pk_sparse_matvec: x has 4 elements, but A has 3 columns");
    REFUSED(pk_sparse_matvec(q, columns, A, v, NULL), wrong, "y overlaps the structure of A");
    REFUSED(pk_sparse_matvec(q, v, NULL, v, NULL), wrong, "A is NULL");
    REFUSED(pk_sparse_matvec(q, v, A, v, PK_PARAMS(pk_matvec_params, .structure = PK_SYMMETRIC_LOWER)), wrong,
            "stores both triangles");
}

SUITE(sparse, TEST(matches_the_host_on_random_structures_and_views),
      TEST(triplets_transposes_and_copies_match_the_host), TEST(values_are_shared_and_only_stored_entries_count),
      TEST(millions_of_entries_make_short_rows_and_very_long_ones), TEST(a_plan_keeps_its_matrix),
      TEST(bad_structure_is_refused_by_name));
