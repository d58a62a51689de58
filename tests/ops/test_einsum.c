/* The einsum family from C. tests/python compares its results with NumPy, and its orders with opt_einsum. */
#include <math.h>
#include <string.h>

#include "core/runtime/memo.h"
#include "tests/ops/contraction.h"
#include "tests/support/spy.h"

#define MATRIX(...) array_of(PK_F32, PK_SHAPE(2, 2), VALUES(__VA_ARGS__))
#define GRADIENTS(...) ((pk_array *const[]){__VA_ARGS__})

static void integer_labels_and_a_path_do_what_subscripts_do(void **state) {
    pk_array *A = MATRIX(1, 2, 3, 4), *x = VECTOR(PK_F32, 1, -1), *y = VECTOR(PK_F32, 0, 0);
    OK(pk_einsum(q, y, "ij,jk,k", PK_ARRAYS(A, A, x), NULL));
    HOLDS(y, -3, -7);
    OK(pk_einsum(q, y, NULL, PK_ARRAYS(A, A, x),
                 PK_PARAMS(pk_einsum_params, .label_count = PK_LABELS(-7, 900, 900, 0, 0, -7),
                           .path_length = PK_PATH(0, 1, 1, 0), .alpha = pk_integer(2), .beta = pk_integer(1))));
    HOLDS(y, -9, -21);
}

static void a_query_tells_the_shape_the_order_and_the_memory_that_a_call_takes(void **state) {
    pk_array *A = filled(PK_F32, PK_SHAPE(64, 16), 1), *B = filled(PK_F32, PK_SHAPE(16, 32), 1),
             *C = filled(PK_F32, PK_SHAPE(32, 8), 1);
    int rank, path[4];
    int64_t sizes[PK_MAX_RANK];
    pk_einsum_info info = {sizeof info};
    OK(pk_einsum_shape(q, "ij,jk,kl->li", PK_ARRAYS(A, B, C), NULL, &rank, sizes));
    OK(pk_einsum_query(q, "ij,jk,kl->li", PK_ARRAYS(A, B, C), NULL, &info, path));
    assert_true(rank == 2 && sizes[0] == 8 && sizes[1] == 64);
    assert_memory_equal(path, ((const int[]){1, 2, 0, 1}), sizeof path);
    OK(pk_einsum_axes(q, "ij,jk,kl->li", PK_ARRAYS(A, B, C), NULL, 0, path));
    OK(pk_einsum_axes(q, "ij,jk,kl->li", PK_ARRAYS(A, B, C), NULL, 2, path + 2));
    assert_memory_equal(path, ((const int[]){1, -1, -1, 0}), sizeof path);
    assert_int_equal(pk_einsum_axes(q, "ij,jk,kl->li", PK_ARRAYS(A, B, C), NULL, 3, path), PK_ERROR_ARGUMENT);
    assert_true(info.operations == 16 * 32 * 8 + 64 * 16 * 8 && info.memory == 4 * 16 * 8);
    assert_true(info.gradient_operations == 3 * info.operations - 64 * 16 * 8);

    pk_array *out = array_of(PK_F32, rank, sizes, NULL);
    pk_memory_info memory = {sizeof memory};
    OK(pk_queue_reset_peak(q));
    OK(pk_einsum(q, out, "ij,jk,kl->li", PK_ARRAYS(A, B, C), NULL));
    OK(pk_queue_memory(q, &memory));
    assert_int_equal(memory.peak - memory.used, info.memory);
}

enum { CHAIN = 200 };

/* The product of CHAIN matrices. */
static pk_einsum_params chain_of(pk_array **operands, pk_array *matrix) {
    int *labels = keep_memory(sizeof(int) * 2 * (CHAIN + 1));
    for (int i = 0; i < 2 * CHAIN; i++) {
        operands[i / 2] = matrix;
        labels[i] = (i + 1) / 2;
    }
    labels[2 * CHAIN + 1] = CHAIN;
    return (pk_einsum_params){sizeof(pk_einsum_params), .label_count = 2 * CHAIN + 2, .labels = labels};
}

static void a_long_chain_reuses_its_memory_and_its_kernels(void **state) {
    pk_array *operands[CHAIN], *out = MATRIX(0, 0, 0, 0);
    const pk_einsum_params params = chain_of(operands, MATRIX(1, 1, 0, 1));
    pk_einsum_info info = {sizeof info};
    OK(pk_einsum_query(q, NULL, CHAIN, operands, &params, &info, NULL));
    assert_true(info.memory <= 8 * 256);
    const size_t compiled = compiled_count();
    OK(pk_einsum(q, out, NULL, CHAIN, operands, &params));
    HOLDS(out, 1, CHAIN, 0, 1);
    assert_in_range(compiled_count() - compiled, 0, 4);
}

static void what_cannot_fit_is_refused_before_anything_runs(void **state) {
    pk_array *x = broadcast_of(SCALAR(PK_F32, 1), PK_SHAPE(1 << 24)), *out = SCALAR(PK_F32, 7);
    pk_array *long_rows = broadcast_of(SCALAR(PK_F32, 1), PK_SHAPE(2, INT64_C(1) << 57));
    pk_plan *plan;
    start_spying();
    REFUSED(pk_einsum(q, out, "ik,jk,ij", PK_ARRAYS(long_rows, long_rows, broadcast_of(out, PK_SHAPE(2, 2))),
                      PK_PARAMS(pk_einsum_params, .path_length = PK_PATH(0, 1, 0, 1))),
            PK_ERROR_LIMIT, "the given order has a step of more than 2^58 terms");
    REFUSED(pk_einsum(q, out, "i,j,i,j", PK_ARRAYS(x, x, x, x),
                      PK_PARAMS(pk_einsum_params, .path_length = PK_PATH(0, 1, 0, 1, 0, 1))),
            PK_ERROR_DEVICE_MEMORY, "the given order needs 2251799813685248 bytes");
    REFUSED(pk_einsum_prepare(&plan, q, out, "i,i,i->", PK_ARRAYS(x, x, x),
                              PK_PARAMS(pk_einsum_params, .memory_limit = 1000)),
            PK_ERROR_LIMIT, "the best order found needs 67108864 bytes of intermediates, but memory_limit is 1000");
    assert_int_equal(spy.launches + spy.allocations + spy.builds, 0);
    HOLDS(out, 7);
}

static void mistakes_are_refused_by_name(void **state) {
    pk_array *A = filled(PK_F32, PK_SHAPE(2, 3), 1), *out = SCALAR(PK_F32, 7);
    static const char *const cases[][2] = {
        {"ij->", "pk_einsum: the subscripts are for 1 operands, but there are 2"},
        {"ij,i->", "operand 1 has 2 axes, but its subscripts 'i' name 1"},
        {"ij,ijk...->", "name 3"},
        {"ij,ji->", "the label 'j' has size 2 in axis 0 of operand 1, but 3 in an earlier operand"},
        {"ii,ij->", "axes 0 and 1 of operand 0 share the label 'i', but have the sizes 2 and 3"},
        {"ij,ij->k", "the result has the label 'k', which no operand has"},
        {"ij,ij->ii", "the result has the label 'i' twice"},
        {"ij,ij->i", "out has shape (), but the result has (2)"},
        {"i1,ij->", "'1' at position 1"},
        {"i\xc3\xa9,ij->", "the byte 195 at position 1"},
        {"ij,i..->", "'.' at position 4"},
        {"ij,......->", "the term's only '...'"},
        {"ij,ij-", "'-' at position 5"},
        {"ij,ij->->", "'-' at position 7"},
        {"ij,ij->i,j", "',' at position 8"},
        {"...,ij->", "'...' stands for 2 axes, so the result needs it too"},
        {NULL, "either subscripts or params.labels"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        REFUSED(pk_einsum(q, out, cases[i][0], PK_ARRAYS(A, A), NULL), PK_ERROR_ARGUMENT, cases[i][1]);
#define REFUSED_WITH(subscripts, message, ...) \
    REFUSED(pk_einsum(q, out, subscripts, PK_ARRAYS(A, A), PK_PARAMS(pk_einsum_params, __VA_ARGS__)), \
            PK_ERROR_ARGUMENT, message)
    REFUSED_WITH(NULL, "there are 3 labels, but the operands have 4 axes", .label_count = PK_LABELS(0, 1, 0));
    REFUSED_WITH(NULL, "the result has the label 5,", .label_count = PK_LABELS(0, 1, 0, 1, 5));
    REFUSED_WITH("ij,ij", "the path has 1 numbers, but 2 operands need 2", .path_length = PK_PATH(0));
    REFUSED_WITH("ij,ij", "step 0 of the path is (1, 1)", .path_length = PK_PATH(1, 1));
    REFUSED_WITH("ij,ij", "memory_limit is -2", .memory_limit = -2);
    REFUSED_WITH("ij,ij", "beta has shape (2, 3)", .beta = PK_VALUE(A));
    REFUSED(pk_einsum(q, out, "ij,ij", PK_ARRAYS(A, NULL), NULL), PK_ERROR_ARGUMENT, "operand 1 is NULL");
    REFUSED(pk_einsum(q, NULL, "ij,ij", PK_ARRAYS(A, A), NULL), PK_ERROR_ARGUMENT, "out is NULL");
    REFUSED(pk_einsum(q, out, "", 0, NULL, NULL), PK_ERROR_ARGUMENT, "one operand or more");
    REFUSED(pk_einsum(q, out, "", 4097, &A, NULL), PK_ERROR_LIMIT, "the limit is 4096");
    REFUSED(pk_einsum(q, out, "", PK_ARRAYS(SCALAR(PK_C64, 1)), NULL), PK_ERROR_ARGUMENT, "the result is complex");
    REFUSED(pk_einsum_grad(q, NULL, "ij->", 1, &A, out, NULL), PK_ERROR_ARGUMENT, "the list of gradients is NULL");
    REFUSED(pk_einsum_grad(q, &A, "ij->", 1, &A, A, NULL), PK_ERROR_ARGUMENT, "the cotangent has shape (2, 3)");
    REFUSED(pk_einsum_query(q, "ij", 1, &A, NULL, NULL, NULL), PK_ERROR_ARGUMENT, "NULL");
    HOLDS(out, 7);
}

static void a_diagonal_of_two_lists_and_its_gradient(void **state) {
    pk_array *M = array_of(PK_F32, PK_SHAPE(3, 3), VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9)),
             *dM = filled(PK_F32, PK_SHAPE(3, 3), 0);
    const pk_index picks[] = {PK_LIST(2, 0, 2), PK_LIST(1, 0, 1)};
    pk_array *A = view_of(M, 2, picks), *x = VECTOR(PK_F32, 1, 10, 100), *out = SCALAR(PK_F32, 1);
    OK(pk_einsum_grad(q, GRADIENTS(view_of(dM, 2, picks), NULL), "ii,i", PK_ARRAYS(A, x), out,
                      PK_PARAMS(pk_einsum_params, .beta = pk_integer(1))));
    HOLDS(dM, 10, 0, 0, 0, 0, 0, 0, 101, 0);
    OK(pk_einsum(q, out, "ii,i", PK_ARRAYS(A, x), NULL));
    HOLDS(out, 818);
}

static void gradients_may_overwrite_the_operands_and_the_cotangent(void **state) {
    pk_array *A = MATRIX(1, 2, 3, 4), *B = MATRIX(0, 1, 1, 1), *g = MATRIX(1, 0, 0, 2);
    const pk_value alpha = PK_VALUE(view_of(g, PK_INDEX(PK_AT(1), PK_AT(1))));
    OK(pk_einsum_grad(q, GRADIENTS(g, A), "ij,jk", PK_ARRAYS(A, B), g, PK_PARAMS(pk_einsum_params, .alpha = alpha)));
    HOLDS(g, 0, 2, 4, 4);
    HOLDS(A, 2, 12, 4, 16);
}

static void a_gathered_matvecs_gradient_counts_each_repeat(void **state) {
    pk_array *M = MATRIX(1, 2, 3, 4), *v = VECTOR(PK_F32, 10, 1), *dM = MATRIX(0, 0, 0, 0), *dv = VECTOR(PK_F32, 0, 0);
    const pk_index picks[] = {PK_LIST(1, 1), PK_LIST(0, 1, 0)};
    pk_array *A = view_of(M, 2, picks), *x = view_of(v, 1, picks + 1), *dA = view_of(dM, 2, picks),
             *dx = view_of(dv, 1, picks + 1), *g = VECTOR(PK_F32, 1, 2);
    REFUSED(pk_matvec_grad(q, dA, dx, A, x, g, NULL), PK_ERROR_ARGUMENT, "the gradient of A names an element twice");
    REFUSED(pk_matvec_grad(q, dA, dx, A, v, g, NULL), PK_ERROR_ARGUMENT, "x has 2 elements, but A has 3 columns");
    REFUSED(pk_matvec_grad(q, dM, dv, M, v, g, PK_PARAMS(pk_matvec_params, .structure = PK_SYMMETRIC_LOWER)),
            PK_ERROR_ARGUMENT, "only for a general matrix");
    OK(pk_matvec_grad(q, dA, dx, A, x, g, PK_PARAMS(pk_matvec_params, .beta = pk_integer(1))));
    HOLDS(dM, 0, 0, 60, 3);
    HOLDS(dv, 18, 12);
}

/* The last entry of j is absent in A alone, and NaN in the others. */
static void what_an_index_set_leaves_out_has_no_effect_in_any_order(void **state) {
    pk_index_set *set;
    OK(pk_index_set_create(&set, q, VECTOR(PK_I32, 1, 0, 1),
                           PK_PARAMS(pk_index_set_params, .count = SCALAR(PK_I32, 2))));
    pk_array *A = view_of(MATRIX(1, 2, 3, 4), PK_INDEX(PK_WHOLE, PK_SET(keep_handle(set, pk_index_set_release))));
    pk_array *u = VECTOR(PK_F32, 1, 10), *x = VECTOR(PK_F32, 1, 2, NAN), *out = SCALAR(PK_F32, 0);
    for (int first = 0; first < 2; first++) {
        const pk_einsum_params params = {sizeof params, .path_length = PK_PATH(first, 2, 0, 1)};
        OK(pk_einsum(q, out, "j,ij,i", PK_ARRAYS(x, A, u), &params));
        HOLDS(out, 104);
    }
    pk_array *dx = VECTOR(PK_F32, 7, 7, 7), *dA = filled(PK_F32, PK_SHAPE(2, 3), 7), *du = VECTOR(PK_F32, 7, 7);
    OK(pk_einsum_grad(q, GRADIENTS(dx, dA, du), "j,ij,i", PK_ARRAYS(x, A, u), SCALAR(PK_F32, 1), NULL));
    HOLDS(dx, 42, 31, 0);
    HOLDS(dA, 1, 2, 0, 10, 20, 0);
    HOLDS(du, 4, 10);
    REFUSED(pk_einsum(q, out, "jj", PK_ARRAYS(view_of(MATRIX(1, 2, 3, 4), PK_INDEX(PK_SET(set), PK_SET(set)))), NULL),
            PK_ERROR_ARGUMENT, "an index set picks one");
}

static void a_repeated_call_is_remembered_and_can_be_recorded(void **state) {
    pk_array *A = MATRIX(1, 2, 3, 4), *x = VECTOR(PK_F32, 1, -1);
    const int64_t hits = pk_memo_hits(q->memo);
    for (int i = 0; i < 2; i++)
        OK(pk_einsum(q, x, "ij,jk,k", PK_ARRAYS(A, A, x), NULL));
    HOLDS(x, -91, -199);
    assert_true(pk_memo_hits(q->memo) > hits || pk_is_logging(&q->log));
    pk_recording *recording;
    OK(pk_recording_begin(q));
    OK(pk_einsum(q, x, "ij,jk,k", PK_ARRAYS(A, A, x), NULL));
    OK(pk_recording_end(&recording, q));
    OK(pk_recording_replay(q, keep_handle(recording, pk_recording_release)));
    HOLDS(x, -2627, -5743);
}

static void run_plan(pk_plan *plan, int count, const pk_arg *args) {
    start_spying();
    if (pk_plan_run(q, plan, count, args, NULL) != PK_OK)
        FAIL("PK_TEST_SEED=%d: %s", current_seed, pk_last_error());
    assert_int_equal(spy.allocations + spy.builds + spy.waits, 0);
}

static void random_plan(void) {
    const contraction prepared = random_contraction(RANDOM_CHOICE(int64_t, 20000, 1000000, 1000000));
    pk_plan *plan = NULL;
    for (int round = 0; round < 6; round++) {
        contraction c = prepared;
        for (int k = 0; k < LENGTH(c.sizes) && round > 1; k++)
            c.sizes[k] = RANDOM_CHOICE(int64_t, c.sizes[k], c.sizes[k], (c.sizes[k] + 1) / 2, 1);
        sample s[3];
        for (int term = 0; term < 3; term++) {
            arrangement a = random_arrangement(term_shape(&c, term).rank, true);
            for (int i = 0; i < SAMPLE_RANK; i++)
                a.kinds[i] = a.kinds[i] < AXIS_SORTED ? a.kinds[i] : AXIS_DENSE;
            a.is_conjugated = false;
            s[term] = make_sample(PK_F32, term_shape(&c, term), round % 2 ? a : (arrangement){0});
        }
        if (!plan) {
            OK(pk_einsum_prepare(&plan, q, s[2].view, c.subscripts, PK_ARRAYS(s[0].view, s[1].view), NULL));
            keep_handle(plan, pk_plan_release);
        }
        const double alpha = round == 5 ? 0.5 : 1, beta = round == 3;
        run_plan(plan, PK_ARGS(PK_ARG("0", s[0].view), PK_ARG("1", s[1].view), PK_ARG("out", s[2].view),
                               PK_ARG("alpha", alpha), PK_ARG("beta", beta)));
        check_contraction(&c, &s[2], &s[0], &s[1], alpha, beta);
    }
}

static void a_plan_takes_other_views_and_smaller_extents(void **state) {
    for_each_seed(random_plan, 2, 6);
}

static pk_array *first_of_three(int count) {
    pk_index_set *set;
    OK(pk_index_set_create(&set, q, VECTOR(PK_I32, 0, 1, 2),
                           PK_PARAMS(pk_index_set_params, .count = SCALAR(PK_I32, count))));
    return view_of(VECTOR(PK_F32, 2, 3, 4), PK_INDEX(PK_SET(keep_handle(set, pk_index_set_release))));
}

static void a_plan_minds_two_index_sets_on_one_label(void **state) {
    pk_array *one = first_of_three(1), *two = first_of_three(2), *three = first_of_three(3);
    pk_array *x = VECTOR(PK_F32, 1, 10, NAN), *out = SCALAR(PK_F32, 0);
    const pk_einsum_params params = {sizeof params, .path_length = PK_PATH(0, 1, 0, 1)};
    pk_plan *plan;
    OK(pk_einsum_prepare(&plan, q, out, "i,i,i", PK_ARRAYS(two, three, x), &params));
    run_plan(keep_handle(plan, pk_plan_release), 0, NULL);
    HOLDS(out, 94);
    run_plan(plan, PK_ARGS(PK_ARG("0", three), PK_ARG("1", one)));
    HOLDS(out, 4);
}

static void plans_serve_many_operands_gradients_and_matmul(void **state) {
    pk_array *operands[CHAIN], *gradients[CHAIN] = {0}, *out = MATRIX(0, 0, 0, 0), *identity = MATRIX(1, 0, 0, 1);
    const pk_einsum_params params = chain_of(operands, MATRIX(1, 1, 0, 1));
    pk_plan *plan;
    OK(pk_einsum_prepare(&plan, q, out, NULL, CHAIN, operands, &params));
    run_plan(keep_handle(plan, pk_plan_release), PK_ARGS(PK_ARG("199", identity), PK_ARG("beta", 0)));
    HOLDS(out, 1, CHAIN - 1, 0, 1);
    REFUSED(pk_plan_run(q, plan, PK_ARGS(PK_ARG("7", view_of(identity, PK_INDEX(PK_RANGE(0, 1))))), NULL),
            PK_ERROR_ARGUMENT, "other broadcasting");

    gradients[0] = MATRIX(0, 0, 0, 0);
    OK(pk_einsum_grad_prepare(&plan, q, gradients, NULL, CHAIN, operands, out, &params));
    run_plan(keep_handle(plan, pk_plan_release), PK_ARGS(PK_ARG("cotangent", identity), PK_ARG("d0", out)));
    HOLDS(out, 1, 0, CHAIN - 1, 1);
    REFUSED(pk_plan_run(q, plan, PK_ARGS(PK_ARG("d1", out)), NULL), PK_ERROR_ARGUMENT, "a run cannot set it");

    OK(pk_matmul_prepare(&plan, q, out, identity, identity, NULL));
    run_plan(keep_handle(plan, pk_plan_release), PK_ARGS(PK_ARG("B", operands[0]), PK_ARG("beta", 1)));
    HOLDS(out, 2, 1, CHAIN - 1, 2);
}

SUITE(einsum, TEST(integer_labels_and_a_path_do_what_subscripts_do),
      TEST(a_query_tells_the_shape_the_order_and_the_memory_that_a_call_takes),
      TEST(a_long_chain_reuses_its_memory_and_its_kernels), TEST(what_cannot_fit_is_refused_before_anything_runs),
      TEST(mistakes_are_refused_by_name), TEST(a_diagonal_of_two_lists_and_its_gradient),
      TEST(gradients_may_overwrite_the_operands_and_the_cotangent),
      TEST(a_gathered_matvecs_gradient_counts_each_repeat),
      TEST(what_an_index_set_leaves_out_has_no_effect_in_any_order),
      TEST(a_repeated_call_is_remembered_and_can_be_recorded), TEST(a_plan_takes_other_views_and_smaller_extents),
      TEST(a_plan_minds_two_index_sets_on_one_label), TEST(plans_serve_many_operands_gradients_and_matmul));
