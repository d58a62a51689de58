/* One step of a contraction, in each strategy. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/dtype.h"
#include "tests/ops/contraction.h"

static void random_step(void) {
    const contraction c = random_contraction(2000000);
    const pk_dtype a = random_type(), b = random_below(3) ? a : random_type();
    const pk_dtype type = pk_is_complex(a) || pk_is_complex(b) ? PK_C64
                          : pk_is_integer(a) && pk_is_integer(b)
                              ? RANDOM_CHOICE(pk_dtype, PK_I32, PK_I8, PK_F32)
                              : RANDOM_CHOICE(pk_dtype, PK_F32, PK_F32, PK_BF16, PK_C64);
    const sample left = random_sample(a, term_shape(&c, 0), false), right = random_sample(b, term_shape(&c, 1), false);
    sample out = random_sample(type, term_shape(&c, 2), true);
    const number alpha = pk_is_complex(type) && random_below(2) ? 1 - 2 * I : RANDOM_CHOICE(double, 1, 1, -2);
    check_einsum(&c, &out, &left, &right, alpha, RANDOM_CHOICE(double, 0, 0, 1, 3));
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_step, 5, 24);
}

static char logged[4096];

static void add_to_log(void *data, const char *line) {
    strncat(logged, line, sizeof logged - strlen(logged) - 1);
}

static void contract_dense(const contraction *c, pk_dtype type) {
    sample samples[3];
    for (int term = 0; term < 3; term++)
        samples[term] = make_sample(type, term_shape(c, term), (arrangement){0});
    logged[0] = '\0';
    check_einsum(c, &samples[2], &samples[0], &samples[1], 1, 0);
}

static void each_kind_of_step_takes_its_own_way(void **state) {
    static const struct {
        contraction step;
        const char *log;
    } cases[] = {
        {{"ab,bc->ca", {5, 6, 7}}, "a small step"},
        {{"ab,b->ba", {300, 200}}, "map: "},
        {{"ab,a->b", {300, 200}}, "matvec: 200 outputs of 300 terms"},
        {{"abc,cb->a", {30, 20, 70}}, "einsum: 30 outputs"},
        {{"abc,acd->abd", {3000, 2, 5, 3}}, "einsum: 18000 outputs of 5 terms"},
        {{"ab,bc->ac", {132, 44, 260}}, "1 products of 132 x 260 x 44 terms"},
    };
    use_queue(PK_PARAMS(pk_queue_params, .log = add_to_log));
    for (int i = 0; i < LENGTH(cases); i++) {
        contract_dense(&cases[i].step, PK_F32);
        if (!strstr(logged, cases[i].log))
            FAIL("%s gave the log: %s", cases[i].step.subscripts, logged);
    }
}

/* Each has a dimension split, or else turns, since two arrays run along different ones of a role. */
static void tiles_follow_arrays_that_run_different_ways(void **state) {
    static const contraction steps[] = {
        {"dbea,ec->abcd", {32, 3, 24, 21, 20}},   {"aebf,dfce->abcd", {6, 7, 5, 9, 10, 12}},
        {"cfa,fbd->badc", {16, 3, 12, 20, 0, 8}}, {"fdea,fec->facd", {31, 0, 9, 23, 17, 3}},
        {"bda,dc->abc", {36, 16, 24, 40}},        {"gab,gbc->gca", {17, 19, 21, 0, 0, 0, 13}},
    };
    for (int i = 0; i < (is_full_run() || getenv("PK_TEST_SEEDS") ? LENGTH(steps) : 4); i++)
        contract_dense(&steps[i], PK_F32);
}

/* The last block of layers is ragged, and the partial results have planes for each slab, batch and layer. */
static void a_product_that_turns_can_be_cut_into_slabs(void **state) {
    const contraction c = {"fdea,fec->facd", {15, 0, 5, 9, 1030, 2}};
    use_queue(PK_PARAMS(pk_queue_params, .log = add_to_log));
    sample s[3];
    for (int term = 0; term < 3; term++)
        s[term] = make_sample(PK_F32, term_shape(&c, term), (arrangement){0});
    logged[0] = '\0';
    check_einsum(&c, &s[2], &s[0], &s[1], -2, 3);
    if (!device.is_cpu && (strstr(logged, " in 1 slabs") || strstr(logged, " in 1 layers")))
        FAIL("the log is: %s", logged);
}

/* With ragged patches and a ragged run, with slabs, and with an operand that runs another way. */
static void products_whose_batch_is_fastest_go_side_by_side(void **state) {
    static const contraction steps[] = {{"abg,bcg->acg", {11, 5, 17, 0, 0, 0, 131}},
                                        {"bdag,cdbg->cag", {9, 30, 10, 7, 0, 0, 12}},
                                        {"gab,dbcg->cadg", {13, 3, 5, 6, 0, 0, 40}}};
    static const pk_dtype types[] = {PK_F32, PK_C64, PK_I32};
    use_queue(PK_PARAMS(pk_queue_params, .log = add_to_log));
    for (int i = 0; i < LENGTH(steps); i++) {
        sample s[3];
        for (int term = 0; term < 3; term++)
            s[term] = make_sample(types[i], term_shape(&steps[i], term),
                                  (arrangement){.kinds = {AXIS_SHUFFLED, AXIS_REVERSED}});
        logged[0] = '\0';
        check_einsum(&steps[i], &s[2], &s[0], &s[1], -2, 3 * (i < 2));
        if (!device.is_cpu && !strstr(logged, i == 1 ? "in 3 slabs; side by side" : "in 1 slabs; side by side"))
            FAIL("%s gave the log: %s", steps[i].subscripts, logged);
    }
}

/* Sizes that suit different tiles, with whole ones and ragged ones. PK_TEST_SEEDS asks for all, in every type. */
static void tiles_of_many_shapes_match_the_host(void **state) {
    static const int64_t sizes[][3] = {{252, 40, 380}, {1020, 20, 24}, {32, 20, 1000}, {1000, 36, 8}, {16, 24, 1020},
                                       {60, 33, 124},  {93, 17, 31},   {45, 300, 47},  {380, 12, 188}};
    static const pk_dtype types[] = {PK_F32, PK_C64, PK_F16, PK_C128, PK_I32};
    for (int i = 0; i < (getenv("PK_TEST_SEEDS") ? LENGTH(sizes) * LENGTH(types) : 2); i++) {
        const int64_t *s = sizes[i % LENGTH(sizes)];
        if (device.has_f64 || !pk_needs_f64(types[i / LENGTH(sizes)]))
            contract_dense(&(contraction){"ab,bc->ac", {s[0], s[1], s[2]}}, types[i / LENGTH(sizes)]);
    }
}

static void a_long_sum_of_few_outputs_is_split(void **state) {
    use_queue(PK_PARAMS(pk_queue_params, .log = add_to_log));
    contract_dense(&(contraction){"ab,bc->ac", {9, 20001, 10}}, PK_F32);
    assert_null(strstr(logged, "20001 terms, in 1 slabs"));
    assert_non_null(strstr(logged, "20001 terms, in "));
}

static void many_ones_add_up_exactly(void **state) {
    SKIP_UNLESS_FULL();
    pk_array *one = SCALAR(PK_F32, 1), *C = array_of(PK_F32, PK_SHAPE(8, 8), NULL);
    OK(pk_matmul(q, C, broadcast_of(filled(PK_F32, PK_SHAPE(8, 1), 1), PK_SHAPE(8, 1 << 25)),
                 broadcast_of(filled(PK_F32, PK_SHAPE(8), 1), PK_SHAPE(1 << 25, 8)), NULL));
    OK(pk_reduce(q, one, PK_MIN, "C", PK_ARGS(PK_ARG("C", C)), NULL));
    HOLDS(one, 1 << 25);
}

static void an_output_may_be_its_own_input(void **state) {
    for (int64_t n = 5; n < 100; n += 64) {
        const contraction c = {"ab,bc->ac", {n, n, n}};
        sample A = make_sample(PK_F32, (shape){2, {n, n}}, (arrangement){0});
        OK(pk_matmul(q, A.view, A.view, A.view, PK_PARAMS(pk_matmul_params, .beta = pk_integer(1))));
        check_contraction(&c, &A, &A, &A, 1, 1);
    }
}

/* Terms beyond a tile's edge must count as nothing, and not as 0 times the last. */
static void an_infinite_term_reaches_only_its_own_outputs(void **state) {
    pk_array *A = filled(PK_F32, PK_SHAPE(33, 67), 1), *B = filled(PK_F32, PK_SHAPE(67, 35), 1),
             *C = filled(PK_F32, PK_SHAPE(33, 35), NAN);
    OK(pk_fill(q, view_of(A, PK_INDEX(PK_AT(32), PK_AT(66))), pk_real(INFINITY)));
    OK(pk_matmul(q, C, A, B, NULL));
    HOLDS(view_of(C, PK_INDEX(PK_RANGE(31, 33), PK_RANGE(33, 35))), 67, 67, INFINITY, INFINITY);
}

static void matmul_broadcasts_its_batch_and_takes_numbers_on_the_device(void **state) {
    pk_array *A = array_of(PK_F32, PK_SHAPE(2, 1, 1, 2), VALUES(1, 2, 3, 4)),
             *B = array_of(PK_I8, PK_SHAPE(2, 2), VALUES(1, 0, 1, -1)), *C = filled(PK_F32, PK_SHAPE(2, 2, 1, 2), 1);
    OK(pk_matmul(
        q, C, A, B,
        PK_PARAMS(pk_matmul_params, .alpha = PK_VALUE(SCALAR(PK_F32, 2)), .beta = PK_VALUE(SCALAR(PK_I32, 10)))));
    HOLDS(C, 16, 6, 16, 6, 24, 2, 24, 2);
}

static void no_terms_leave_beta_times_the_output(void **state) {
    pk_array *A = array_of(PK_F32, PK_SHAPE(3, 0), NULL), *C = filled(PK_F32, PK_SHAPE(3, 3), 7);
    OK(pk_matmul(q, C, A, derived(pk_array_transpose, A),
                 PK_PARAMS(pk_matmul_params, .alpha = pk_real(INFINITY), .beta = pk_integer(1))));
    HOLDS(C, 7, 7, 7, 7, 7, 7, 7, 7, 7);
}

static void matmul_refuses_mistakes_by_name(void **state) {
    pk_array *A = filled(PK_F32, PK_SHAPE(2, 3), 1), *B = filled(PK_F32, PK_SHAPE(3, 2), 1),
             *C = filled(PK_F32, PK_SHAPE(2, 2), 7);
    REFUSED(pk_matmul(q, C, A, A, NULL), PK_ERROR_ARGUMENT, "pk_matmul: B has 2 rows, but A has 3 columns");
    REFUSED(pk_matmul(q, C, B, A, NULL), PK_ERROR_ARGUMENT, "C is 2 x 2, but the product is 3 x 3");
    REFUSED(pk_matmul(q, C, A, VECTOR(PK_F32, 1, 2, 3), NULL), PK_ERROR_ARGUMENT, "B has rank 1");
    REFUSED(pk_matmul(q, C, NULL, B, NULL), PK_ERROR_ARGUMENT, "A is NULL");
    REFUSED(pk_matmul(q, C, broadcast_of(A, PK_SHAPE(4, 2, 3)), B, NULL), PK_ERROR_ARGUMENT, "A has the batch (4)");
    REFUSED(pk_matmul(q, C, filled(PK_C64, PK_SHAPE(2, 3), 1), B, NULL), PK_ERROR_ARGUMENT, "the product is complex");
    REFUSED(pk_matmul(q, broadcast_of(C, PK_SHAPE(4, 2, 2)), A, B, NULL), PK_ERROR_ARGUMENT, "C overlaps itself");
    REFUSED(pk_matmul(q, C, A, B, PK_PARAMS(pk_matmul_params, .alpha = pk_complex(0, 1))), PK_ERROR_ARGUMENT, "alpha");
    HOLDS(C, 7, 7, 7, 7);
}

SUITE(contract, TEST(matches_the_host_on_random_views), TEST(each_kind_of_step_takes_its_own_way),
      TEST(tiles_follow_arrays_that_run_different_ways), TEST(a_product_that_turns_can_be_cut_into_slabs),
      TEST(products_whose_batch_is_fastest_go_side_by_side), TEST(tiles_of_many_shapes_match_the_host),
      TEST(a_long_sum_of_few_outputs_is_split), TEST(many_ones_add_up_exactly), TEST(an_output_may_be_its_own_input),
      TEST(an_infinite_term_reaches_only_its_own_outputs),
      TEST(matmul_broadcasts_its_batch_and_takes_numbers_on_the_device), TEST(no_terms_leave_beta_times_the_output),
      TEST(matmul_refuses_mistakes_by_name));
