/* Each result must have the very bits of a model on the host, so every device that passes agrees with every other. */
#include <math.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "core/ops/sparse_plan.h"
#include "core/runtime/queue.h"
#include "tests/support/rerun.h"
#include "tests/support/triplets.h"

static void be_reproducible(void) {
    const bool is_refused = pk_queue_traits(q)->has_loose_f32;
    if (is_refused)
        REFUSED(pk_queue_create(&(pk_queue *){NULL}, PK_PARAMS(pk_queue_params, .reproducible = 1)),
                PK_ERROR_UNSUPPORTED, "subnormal");
    SKIP_IF(is_refused, "the device's f32 is not standard, and reproducible mode says so");
    use_queue(PK_PARAMS(pk_queue_params, .reproducible = 1));
}

/* The type that the model computes in. One operation in f64, rounded to f32, is that operation in f32. */
static pk_dtype working;

/* Through memory, so that the host's compiler neither fuses operations nor drops a conversion. */
static double rounded(double value) {
    const volatile double whole = value;
    const volatile float single = (float)value;
    return pk_needs_f64(working) ? whole : single;
}

static number plus(number a, number b) {
    return CMPLX(rounded(creal(a) + creal(b)), rounded(cimag(a) + cimag(b)));
}

static number times(number a, number b) {
    return plus(CMPLX(rounded(creal(a) * creal(b)), rounded(creal(a) * cimag(b))),
                CMPLX(-rounded(cimag(a) * cimag(b)), rounded(cimag(a) * creal(b))));
}

static number pairwise(number *terms, int64_t count) {
    for (int64_t span = 1; span < count; span *= 2)
        for (int64_t k = 0; k + span < count; k += 2 * span)
            terms[k] = plus(terms[k], terms[k + span]);
    return count ? terms[0] : 0;
}

/* With values whose sum changes with almost any change of order. */
static sample rough(sample s) {
    for (int64_t i = 0; i < s.count; i++)
        sample_set(&s, i,
                   ldexp(random_real(), (int)random_below(7) - 4) + (pk_is_complex(s.type) ? random_real() * I : 0));
    upload(&s);
    return s;
}

static pk_dtype choose_type(void) {
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_F32, PK_F64, PK_C64, PK_F16);
    working = type == PK_F64 && !device.has_f64 ? PK_F32 : pk_promoted_type(type);
    return type == PK_F16 ? type : working;
}

static void check_matvec(sample *y, const sample *A, const sample *x) {
    number *terms = keep_memory(sizeof *terms * (size_t)x->count);
    for (int64_t i = 0; i < y->count; i++) {
        for (int64_t j = 0; j < x->count; j++)
            terms[j] = times(sample_at(A, i * x->count + j), sample_at(x, j));
        const number kept = times(rounded(0.7), sample_at(y, i));
        sample_set(y, i, x->count ? plus(times(rounded(1.3), pairwise(terms, x->count)), kept) : kept);
    }
    check_sample(y, "y");
}

#define SCALED(...) PK_PARAMS(pk_matvec_params, .alpha = pk_real(1.3), .beta = pk_real(0.7), __VA_ARGS__)

static void multiply(pk_dtype type, shape s, arrangement a, bool is_plain) {
    const sample A = rough(make_sample(type, s, a));
    const sample x =
        rough(make_sample(type, (shape){1, {s.sizes[1]}}, is_plain ? (arrangement){0} : random_arrangement(1, false)));
    sample y = rough(make_sample(working, (shape){1, {s.sizes[0]}}, (arrangement){0}));
    OK(pk_matvec(q, y.view, A.view, x.view, SCALED(.structure = PK_GENERAL)));
    check_matvec(&y, &A, &x);
}

static void random_product(void) {
    be_reproducible();
    const pk_dtype type = choose_type();
    multiply(type, random_shape(2, 200000), random_arrangement(2, false), false);
}

static void matvecs_have_the_bits_of_a_pairwise_sum_in_any_view(void **state) {
    for_each_seed(random_product, 2, 8);
}

static void split_and_misaligned_products_have_them_in_both_orientations(void **state) {
    be_reproducible();
    working = PK_F32;
    seed_random(1);
    for (int misalignment = 0; misalignment < 2; misalignment++) {
        multiply(PK_F32, (shape){2, {3, 140004 + misalignment}}, (arrangement){.misalignment = misalignment}, true);
        multiply(PK_F32, (shape){2, {44 + misalignment, 9001}},
                 (arrangement){.order = {1, 0}, .misalignment = misalignment}, true);
    }
}

static void a_plan_has_them_in_both_its_forms(void **state) {
    be_reproducible();
    working = PK_F32;
    seed_random(3);
    const shape full = {2, {12, 20000}};
    const arrangement plain = {0};
    pk_plan *product = PREPARED(pk_matvec_prepare(
        &plan, q, make_sample(PK_F32, (shape){1, {12}}, plain).view, make_sample(PK_F32, full, plain).view,
        make_sample(PK_F32, (shape){1, {20000}}, plain).view, SCALED(.structure = PK_GENERAL)));
    for (int round = 0; round < ROUNDS; round++) {
        const shape s = shrunk(full, round);
        const sample A = rough(another(PK_F32, s, plain, round));
        const sample x = rough(another(PK_F32, (shape){1, {s.sizes[1]}}, plain, round));
        sample y = rough(another(PK_F32, (shape){1, {s.sizes[0]}}, plain, round));
        run(product, PK_ARGS(PK_ARG("y", y.view), PK_ARG("A", A.view), PK_ARG("x", x.view)));
        check_matvec(&y, &A, &x);
    }
    use_queue(PK_PARAMS(pk_queue_params, .reproducible = -1));
    REFUSED(pk_plan_run(q, product, 0, NULL, NULL), PK_ERROR_ARGUMENT,
            "was made in reproducible mode, unlike the queue");
}

static void sums_dots_and_contractions_have_them_with_nothing_fused(void **state) {
    be_reproducible();
    working = PK_F32;
    seed_random(2);
    const shape full = {2, {301, 1003}};
    const sample x = rough(make_sample(PK_F32, full, (arrangement){.kinds = {AXIS_DENSE, AXIS_PADDED}}));
    const sample y = rough(make_sample(PK_F32, full, (arrangement){.misalignment = 3}));
    number *terms = keep_memory(sizeof *terms * (size_t)x.count);
    pk_array *total = SCALAR(PK_F32, 0);
    for (int is_dot = 0; is_dot < 2; is_dot++) {
        OK(is_dot
               ? pk_einsum(q, total, "ij,ij->", PK_ARRAYS(x.view, y.view), NULL)
               : pk_reduce(q, total, PK_SUM, "x * y + y * y", PK_ARGS(PK_ARG("x", x.view), PK_ARG("y", y.view)), NULL));
        for (int64_t i = 0; i < x.count; i++)
            terms[i] =
                plus(times(sample_at(&x, i), sample_at(&y, i)), is_dot ? 0 : times(sample_at(&y, i), sample_at(&y, i)));
        HOLDS(total, creal(pairwise(terms, x.count)));
    }
    OK(pk_reduce(q, total, PK_SUM, "x * x", PK_ARGS(PK_ARG("x", VECTOR(PK_F32, 0x1p-70, 0x1p-71))), NULL));
    HOLDS(total, 0x1p-140 + 0x1p-142);
}

static void gathered_products_have_them_in_both_orientations(void **state) {
    be_reproducible();
    working = PK_F32;
    seed_random(8);
    multiply(PK_F32, (shape){2, {70, 2100}}, (arrangement){.kinds = {AXIS_DENSE, AXIS_SHUFFLED}}, true);
    multiply(PK_F32, (shape){2, {300, 900}}, (arrangement){.kinds = {AXIS_DENSE, AXIS_SHUFFLED}}, true);
    multiply(PK_F32, (shape){2, {700, 210}}, (arrangement){.order = {1, 0}, .kinds = {AXIS_SHUFFLED, AXIS_DENSE}},
             true);
}

static void multiply_triangle(pk_dtype type, pk_structure structure, arrangement a) {
    enum { N = 300 };
    const bool is_lower = structure == PK_SYMMETRIC_LOWER || structure == PK_HERMITIAN_LOWER;
    working = type;
    sample A = rough(make_sample(type, (shape){2, {N, N}}, a));
    const sample x = rough(make_sample(type, (shape){1, {N}}, (arrangement){0}));
    sample y = rough(make_sample(type, x.shape, (arrangement){0}));
    OK(pk_matvec(q, y.view, A.view, x.view, SCALED(.structure = structure)));
    for (int64_t i = 0; i < N; i++)
        for (int64_t j = 0; j <= i; j++) {
            const number stored = sample_at(&A, is_lower ? i * N + j : j * N + i);
            sample_set(&A, is_lower ? j * N + i : i * N + j, i == j ? creal(stored) : conj(stored));
        }
    check_matvec(&y, &A, &x);
}

static void a_triangle_gives_the_bits_of_the_whole_matrix(void **state) {
    be_reproducible();
    seed_random(4);
    multiply_triangle(PK_C64, PK_HERMITIAN_UPPER, (arrangement){0});
    multiply_triangle(PK_F32, PK_SYMMETRIC_UPPER, (arrangement){.order = {1, 0}, .misalignment = 1});
}

/* In runs of 64, whose totals are scanned likewise. */
static void scan_in_runs(number *terms, int64_t count) {
    number *totals = keep_memory(sizeof *totals * (size_t)(count / 64 + 1));
    for (int64_t i = 0; i < count; i++)
        totals[i / 64] = terms[i] = i % 64 ? plus(terms[i - 1], terms[i]) : terms[i];
    if (count > 64)
        scan_in_runs(totals, (count + 63) / 64);
    for (int64_t i = 64; i < count; i++)
        terms[i] = plus(totals[i / 64 - 1], terms[i]);
}

static void scans_add_in_fixed_runs(void **state) {
    be_reproducible();
    working = PK_F32;
    seed_random(5);
    sample x = rough(make_sample(PK_F32, (shape){1, {10007}}, (arrangement){0}));
    number *terms = keep_memory(sizeof *terms * (size_t)x.count);
    OK(pk_scan(q, x.view, PK_SUM, x.view, 0, NULL));
    for (int64_t i = 0; i < x.count; i++)
        terms[i] = sample_at(&x, i);
    scan_in_runs(terms, x.count);
    for (int64_t i = 0; i < x.count; i++)
        sample_set(&x, i, terms[i]);
    check_sample(&x, "x");
}

static number in_team(const number *terms, int64_t count, int64_t team) {
    number shares[32] = {0};
    for (int64_t k = 0; k < count; k++)
        shares[k % team] = plus(shares[k % team], terms[k]);
    return pairwise(shares, team);
}

static number sparse_row(number *terms, int64_t count, int64_t rows_in_tile) {
    int64_t team = 32, pieces = 0;
    if (count > PK_SPARSE_TILE) {
        for (int64_t k = 0; k < count; k += PK_SPARSE_TILE)
            terms[pieces++] = in_team(terms + k, count - k < PK_SPARSE_TILE ? count - k : PK_SPARSE_TILE, team);
        return in_team(terms, pieces, team);
    }
    while (team > 1 && team * rows_in_tile > 256)
        team /= 2;
    return in_team(terms, count, count > 32 * team ? 32 : team);
}

static void sparse_rows_are_added_in_teams_that_the_matrix_decides(void **state) {
    be_reproducible();
    working = PK_F32;
    seed_random(6);
    const triplets t = random_triplets(20000, 999);
    const sample values = rough(make_sample(PK_F32, (shape){1, {t.count}}, (arrangement){0}));
    const sample x = rough(make_sample(PK_F32, (shape){1, {t.columns}}, (arrangement){0}));
    sample y = make_sample(PK_F32, (shape){1, {t.rows}}, (arrangement){0});
    OK(pk_sparse_matvec(q, y.view, wrapped(&t, PK_I32, 0, values.view), x.view, NULL));
    number *terms = keep_memory(sizeof *terms * (size_t)t.count);
    for (int64_t k = 0; k < t.count; k++)
        terms[k] = times(sample_at(&values, k), sample_at(&x, t.column_of[k]));
    for (int64_t first = 0, end; first < t.rows; first = end) {
        for (end = first + 1; end < t.rows && end - first < PK_SPARSE_ROWS; end++)
            if (t.starts[end + 1] - t.starts[first] > PK_SPARSE_TILE)
                break;
        for (int64_t row = first; row < end; row++)
            sample_set(&y, row, sparse_row(terms + t.starts[row], t.starts[row + 1] - t.starts[row], end - first));
    }
    check_sample(&y, "y");
}

static void the_environment_is_the_default(void **state) {
    be_reproducible();
    pk_queue *refused;
    REFUSED(pk_queue_create(&refused, PK_PARAMS(pk_queue_params, .reproducible = 2)), PK_ERROR_ARGUMENT,
            "reproducible is 2");
    setenv("POLYKERN_REPRODUCIBLE", "1", 1);
    use_queue(NULL);
    unsetenv("POLYKERN_REPRODUCIBLE");
    working = PK_F32;
    seed_random(7);
    multiply(PK_F32, (shape){2, {8, 1000}}, (arrangement){0}, true);
}

SUITE(reproducible, TEST(matvecs_have_the_bits_of_a_pairwise_sum_in_any_view),
      TEST(split_and_misaligned_products_have_them_in_both_orientations), TEST(a_plan_has_them_in_both_its_forms),
      TEST(sums_dots_and_contractions_have_them_with_nothing_fused),
      TEST(gathered_products_have_them_in_both_orientations), TEST(a_triangle_gives_the_bits_of_the_whole_matrix),
      TEST(scans_add_in_fixed_runs), TEST(sparse_rows_are_added_in_teams_that_the_matrix_decides),
      TEST(the_environment_is_the_default));
