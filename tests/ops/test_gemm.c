/* Steps of a contraction that go to the vendor's library. */
#include <math.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "core/ops/gemm_plan.h"
#include "tests/ops/contraction.h"
#include "tests/support/blas.h"

static const contraction product = {"ab,bc->ac", {40, 36, 44}}, crossed = {"aebf,dfce->abcd", {6, 7, 5, 9, 10, 12}};

static int products_of_all_seeds;

static void random_step(void) {
    const contraction c = random_contraction(1000000);
    const pk_dtype wide = device.has_f64 ? PK_F64 : PK_F32, widest = device.has_f64 ? PK_C128 : PK_C64;
    const pk_dtype a = RANDOM_CHOICE(pk_dtype, PK_F32, PK_F16, PK_BF16, PK_C64, wide, widest);
    const pk_dtype b = random_below(4) ? a : RANDOM_CHOICE(pk_dtype, PK_F32, PK_I8, PK_C64);
    const pk_dtype type = pk_is_complex(a) || pk_is_complex(b) ? PK_C64 : RANDOM_CHOICE(pk_dtype, a, a, PK_F32);
    sample s[3];
    for (int term = 0; term < 3; term++) {
        arrangement way = random_arrangement(term_shape(&c, term).rank, term == 2);
        for (int i = 0; i < SAMPLE_RANK; i++) /* or else hardly any would be in place */
            way.kinds[i] = random_below(4) ? AXIS_DENSE : way.kinds[i];
        s[term] = make_sample((pk_dtype[]){a, b, type}[term], term_shape(&c, term), way);
    }
    force_blas();
    check_einsum(&c, &s[2], &s[0], &s[1],
                 pk_is_complex(type) && random_below(4) == 0 ? 1 - 2 * I : RANDOM_CHOICE(double, 1, 1, -2),
                 RANDOM_CHOICE(double, 0, 0, 1, 3));
    products_of_all_seeds += blas.products;
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_step, 8, 8);
    assert_true(products_of_all_seeds > 0);
}

static void make_dense(sample *s, const contraction *c, pk_dtype type) {
    for (int term = 0; term < 3; term++)
        s[term] = make_sample(type, term_shape(c, term), (arrangement){0});
}

static int64_t extra_bytes_of(const contraction *c, sample *s) {
    pk_memory_info before = {.size = sizeof before}, after = before;
    OK(pk_queue_reset_peak(q));
    OK(pk_queue_memory(q, &before));
    check_einsum(c, &s[2], &s[0], &s[1], 1, 0);
    OK(pk_queue_memory(q, &after));
    return after.peak - before.used;
}

static void matrices_in_any_order_are_used_where_they_are(void **state) {
    static const pk_dtype types[] = {PK_F32, PK_F16, PK_BF16, PK_C64, PK_F64, PK_C128};
    const contraction c = {"dab,dbc->dac", {20, 36, 22, 3}};
    for (int i = 0; i < 8 * LENGTH(types) && (device.has_f64 || !pk_needs_f64(types[i / 8])); i++) {
        sample s[3];
        for (int term = 0; term < 3; term++) {
            const bool is_turned = i >> term & 1;
            s[term] = make_sample(
                types[i / 8], term_shape(&c, term),
                (arrangement){.kinds = {AXIS_STRIDED, AXIS_PADDED, AXIS_PADDED},
                              .order = {0, 1 + is_turned, 2 - is_turned},
                              .misalignment = term + 1,
                              .is_conjugated = pk_is_complex(types[i / 8]) && term < 2 && is_turned != (i >> 2 & 1)});
        }
        force_blas();
        assert_true(extra_bytes_of(&c, s) <= 32 << 20);
        assert_true(blas.products == 1 && blas.last.batches == 3 && blas.last.out.type == types[i / 8]);
        assert_int_equal(blas.last.out.offset, s[2].places[0]);
        assert_int_equal(blas.last.left.offset + blas.last.right.offset, s[0].places[0] + s[1].places[0]);
    }
}

static void only_what_is_no_matrix_is_copied(void **state) {
    const contraction c = {"acd,dbc->ab", {24, 20, 12, 10}};
    sample s[3];
    make_dense(s, &c, PK_F32);
    force_blas();
    check_einsum(&c, &s[2], &s[0], &s[1], -2, 3);
    assert_true(blas.products == 1 && blas.last.alpha == -2 && blas.last.beta == 3);
    assert_int_equal(blas.last.left.offset, s[0].places[0]);
    assert_int_equal(blas.last.right.offset, blas.last.workspace_bytes / 4);
}

static void a_matmul_and_a_memory_limit_allow_no_copy_of_an_operand(void **state) {
    sample s[3];
    make_dense(s, &product, PK_F32);
    s[0] = make_sample(PK_F32, term_shape(&product, 0), (arrangement){.kinds = {AXIS_SHUFFLED}});
    force_blas();
    OK(pk_matmul(q, s[2].view, s[0].view, s[1].view, NULL));
    OK(pk_einsum(q, s[2].view, product.subscripts, PK_ARRAYS(s[0].view, s[1].view),
                 PK_PARAMS(pk_einsum_params, .memory_limit = 1 << 30)));
    assert_int_equal(blas.products, 0);
    check_einsum(&product, &s[2], &s[0], &s[1], 1, 0);
    assert_int_equal(blas.products, 1);
}

static void the_tiles_take_over_without_the_library_or_without_room(void **state) {
    enum { MISSING, NO_MEMORY, SMALL_POOL, OFF, WAYS };
    for (int way = 0; way < WAYS; way++) {
        force_blas();
        use_queue(PK_PARAMS(pk_queue_params, .pool_limit = way == SMALL_POOL ? 32 << 10 : 0,
                            .blas = way == OFF ? PK_BLAS_OFF : PK_BLAS_ON));
        sample s[3];
        make_dense(s, &crossed, PK_F32);
        blas.opening = way == MISSING ? PK_ERROR_UNAVAILABLE : PK_OK;
        blas.most_allocated = way == NO_MEMORY ? 1 << 20 : 0;
        assert_int_equal(extra_bytes_of(&crossed, s), 0);
        assert_int_equal(blas.products, 0);
        release_kept(NULL);
    }
}

static void a_library_that_was_named_and_does_not_load_is_an_error(void **state) {
    sample s[3];
    make_dense(s, &product, PK_F32);
    force_blas();
    blas.opening = PK_ERROR_BACKEND;
    REFUSED(pk_matmul(q, s[2].view, s[0].view, s[1].view, NULL), PK_ERROR_BACKEND, "has hidden the library");
    check_sample(&s[2], "the output");
}

/* TF32 has 11 bits, so it would round the factor to 1. */
static void nothing_is_rounded_to_tf32_unless_that_is_asked_for(void **state) {
    for (pk_blas asked = PK_BLAS_ON; asked <= PK_BLAS_TF32; asked++) {
        force_blas();
        use_queue(PK_PARAMS(pk_queue_params, .blas = asked));
        pk_array *C = filled(PK_F32, PK_SHAPE(128, 128), NAN);
        OK(pk_matmul(q, C, filled(PK_F32, PK_SHAPE(128, 64), 1 + 0x1p-14), filled(PK_F32, PK_SHAPE(64, 128), 1), NULL));
        assert_true(blas.products == 1 && blas.last.may_use_tf32 == (asked == PK_BLAS_TF32));
        const float got = *(float *)contents_of(C);
        assert_true(got == 64 + 0x1p-8f || (asked == PK_BLAS_TF32 && got == 64));
        release_kept(NULL);
    }
}

static void the_choice_of_library_is_checked(void **state) {
    pk_queue *made;
    REFUSED(pk_queue_create(&made, PK_PARAMS(pk_queue_params, .blas = 4)), PK_ERROR_ARGUMENT, "blas is 4");
    setenv("POLYKERN_BLAS", "cublas", 1);
    REFUSED(pk_queue_create(&made, NULL), PK_ERROR_ARGUMENT, "POLYKERN_BLAS is 'cublas', but must be off, on or tf32");
    setenv("POLYKERN_BLAS", "Off", 1);
    use_queue(&(pk_queue_params){.size = sizeof(pk_queue_params)});
    unsetenv("POLYKERN_BLAS");
    sample s[3];
    make_dense(s, &product, PK_F32);
    force_blas();
    check_einsum(&product, &s[2], &s[0], &s[1], 1, 0);
    assert_int_equal(blas.products, 0);
}

static void the_rules_for_alpha_beta_and_overlap_are_those_of_the_tiles(void **state) {
    pk_array *A = filled(PK_F32, PK_SHAPE(40, 40), 1), *C = filled(PK_F32, PK_SHAPE(40, 40), 7);
    pk_array *corner = view_of(C, PK_INDEX(PK_RANGE(0, 2), PK_AT(0)));
    force_blas();
    OK(pk_matmul(q, C, C, A, PK_PARAMS(pk_matmul_params, .alpha = PK_VALUE(SCALAR(PK_F32, 2)), .beta = pk_integer(1))));
    HOLDS(corner, 567, 567);
    OK(pk_fill(q, view_of(A, PK_INDEX(PK_AT(0), PK_AT(39))), pk_real(NAN)));
    OK(pk_matmul(q, C, A, A, PK_PARAMS(pk_matmul_params, .alpha = pk_integer(0))));
    HOLDS(corner, NAN, 0);
    OK(pk_matmul(q, C, A, A, PK_PARAMS(pk_matmul_params, .alpha = pk_real(1e-50))));
    HOLDS(corner, NAN, 0);
    assert_int_equal(blas.products, 3);
}

/* An f16 total would lose the single terms that follow 2048. */
static void a_long_sum_is_cut_into_slabs_whose_totals_stay_in_f32(void **state) {
    enum { TERMS = 140000 };
    pk_array *A = filled(PK_F16, PK_SHAPE(8, TERMS), 0), *C = filled(PK_F16, PK_SHAPE(8, 8), NAN);
    OK(pk_fill(q, view_of(A, PK_INDEX(PK_WHOLE, PK_RANGE_BY(TERMS / 2, TERMS, TERMS / 2 - 1))), pk_real(1)));
    OK(pk_fill(q, view_of(A, PK_INDEX(PK_WHOLE, PK_AT(0))), pk_real(2048)));
    force_blas();
    OK(pk_matmul(q, C, A, filled(PK_F16, PK_SHAPE(TERMS, 8), 1), NULL));
    assert_int_equal(blas.products, 3);
    HOLDS(view_of(C, PK_INDEX(PK_AT(7), PK_AT(7))), 2050);

    const contraction c = {"ba,cb->ac", {8, 262145, 8}};
    sample s[3];
    make_dense(s, &c, PK_F32);
    check_einsum(&c, &s[2], &s[0], &s[1], -2, 3);
    assert_int_equal(blas.products, 5);
}

static void host_arrays_go_through_copies(void **state) {
    sample s[3];
    make_dense(s, &product, PK_F32);
    s[0] = moved_to_host(s[0]);
    s[2] = moved_to_host(s[2]);
    force_blas();
    check_einsum(&product, &s[2], &s[0], &s[1], 1, 1);
    assert_int_equal(blas.products, 1);
}

/* Each is run twice, since the second time would come from a memo. */
static void plans_and_recordings_keep_the_product(void **state) {
    sample s[3], other[3];
    pk_plan *plan;
    pk_recording *recording;
    make_dense(s, &crossed, PK_F32);
    force_blas();
    OK(pk_einsum_prepare(&plan, q, s[2].view, crossed.subscripts, PK_ARRAYS(s[0].view, s[1].view), NULL));
    keep_handle(plan, pk_plan_release);
    assert_int_equal(blas.products, 0);
    for (int run = 0; run < 4; run++) {
        contraction c = crossed;
        c.sizes[0] = run < 2 ? 6 : 1;
        make_dense(other, &c, PK_F32);
        OK(pk_plan_run(q, plan,
                       PK_ARGS(PK_ARG("0", other[0].view), PK_ARG("1", other[1].view), PK_ARG("out", other[2].view),
                               PK_ARG("alpha", run + 1.0)),
                       NULL));
        check_contraction(&c, &other[2], &other[0], &other[1], run + 1, 0);
        assert_true(run >= 2 || blas.products == run + 1);
    }
    OK(pk_recording_begin(q));
    OK(pk_plan_run(q, plan, 0, NULL, NULL));
    OK(pk_einsum(q, s[2].view, crossed.subscripts, PK_ARRAYS(s[0].view, s[1].view),
                 PK_PARAMS(pk_einsum_params, .beta = pk_integer(1))));
    OK(pk_recording_end(&recording, q));
    keep_handle(recording, pk_recording_release);
    check_sample(&s[2], "the output");
    for (int run = 0; run < 2; run++)
        OK(pk_recording_replay(q, recording));
    check_contraction(&crossed, &s[2], &s[0], &s[1], 2, 0);
}

/* The output was prepared to go through a copy, which a shorter sum would not need. */
static void a_plans_run_keeps_the_copies_that_were_prepared(void **state) {
    pk_array *A = filled(PK_F16, PK_SHAPE(8, 70000), 0.125), *C = filled(PK_F16, PK_SHAPE(8, 8), NAN);
    pk_array *part = view_of(A, PK_INDEX(PK_WHOLE, PK_RANGE(0, 6400)));
    pk_plan *plan;
    force_blas();
    OK(pk_matmul_prepare(&plan, q, C, A, derived(pk_array_transpose, A), NULL));
    keep_handle(plan, pk_plan_release);
    OK(pk_plan_run(q, plan, PK_ARGS(PK_ARG("A", part), PK_ARG("B", derived(pk_array_transpose, part))), NULL));
    assert_int_equal(blas.products, 1);
    HOLDS(view_of(C, PK_INDEX(PK_AT(7), PK_AT(0))), 100);
}

/* A plan's run may shrink dimensions to one entry, and those count as the batch of every array. */
static void no_copy_has_more_axes_than_an_array_may(void **state) {
    const pk_layout layout = {.type = PK_F32};
    pk_gemm_plan plan;
    for (int count = PK_MAX_RANK + 1; count <= PK_MAX_RANK + 2; count++) {
        pk_pair pair = {{&layout, &layout, &layout}, count, count - 1};
        for (int d = 0; d < count; d++) {
            const int lacking = d < count - 3 ? -1 : d == count - 1 ? PK_OUT : PK_LEFT + d % 2;
            for (int side = 0; side < PK_SIDES; side++)
                pair.axes[d][side] = (pk_axis){lacking < 0 ? 1 : 8, side == lacking ? 0 : d};
        }
        assert_int_equal(pk_plan_gemm(&plan, &pair, PK_F32, (bool[PK_SIDES]){0}), count - 1 <= PK_MAX_RANK);
    }
}

static void the_steps_of_a_plan_share_their_scratch(void **state) {
    pk_array *A = filled(PK_F32, PK_SHAPE(40, 40), 0.25), *C = filled(PK_F32, PK_SHAPE(40, 40), NAN);
    pk_memory_info before = {.size = sizeof before}, after = before;
    pk_plan *plan;
    force_blas();
    OK(pk_queue_memory(q, &before));
    OK(pk_einsum_prepare(&plan, q, C, "ab,bc,cd,de->ae", PK_ARRAYS(A, A, A, A), NULL));
    keep_handle(plan, pk_plan_release);
    OK(pk_queue_memory(q, &after));
    OK(pk_plan_run(q, plan, 0, NULL, NULL));
    assert_int_equal(blas.products, 3);
    assert_true(after.used - before.used < 2 * blas.last.workspace_bytes);
    HOLDS(view_of(C, PK_INDEX(PK_AT(39), PK_RANGE(0, 2))), 250, 250);
}

SUITE(gemm, TEST(matches_the_host_on_random_views), TEST(matrices_in_any_order_are_used_where_they_are),
      TEST(only_what_is_no_matrix_is_copied), TEST(a_matmul_and_a_memory_limit_allow_no_copy_of_an_operand),
      TEST(the_tiles_take_over_without_the_library_or_without_room),
      TEST(a_library_that_was_named_and_does_not_load_is_an_error),
      TEST(nothing_is_rounded_to_tf32_unless_that_is_asked_for), TEST(the_choice_of_library_is_checked),
      TEST(the_rules_for_alpha_beta_and_overlap_are_those_of_the_tiles),
      TEST(a_long_sum_is_cut_into_slabs_whose_totals_stay_in_f32), TEST(host_arrays_go_through_copies),
      TEST(plans_and_recordings_keep_the_product), TEST(a_plans_run_keeps_the_copies_that_were_prepared),
      TEST(no_copy_has_more_axes_than_an_array_may), TEST(the_steps_of_a_plan_share_their_scratch));
