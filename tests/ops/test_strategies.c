/* Every built-in kernel once, on inputs that are small enough for a race detector, and ragged enough to find overruns.
 */
#include <stdio.h>
#include <string.h>

#include "core/runtime/cache.h"
#include "core/runtime/queue.h"
#include "tests/ops/contraction.h"

static pk_text launched; /* each kernel's name, between spaces */
static pk_traits own_traits;

static void note_launch(void *data, const char *line) {
    const char *end = strstr(line, ": groups of ");
    if (end)
        pk_text_print(&launched, " %.*s ", (int)(end - line), line);
}

static void open_with(bool is_reproducible) {
    use_queue(PK_PARAMS(pk_queue_params, .backend = device.selector, .log = note_launch,
                        .reproducible = is_reproducible ? 1 : -1, .blas = PK_BLAS_OFF));
}

static void contract(contraction c, arrangement of_left) {
    sample left = make_sample(PK_F32, term_shape(&c, 0), of_left),
           right = make_sample(PK_F32, term_shape(&c, 1), (arrangement){0}),
           out = make_sample(PK_F32, term_shape(&c, 2), (arrangement){0});
    check_einsum(&c, &out, &left, &right, 1, 0);
}

static void multiply_vectors(void) {
    contract((contraction){"ab,b->a", {11, 3001}}, (arrangement){.misalignment = 1});
    contract((contraction){"ab,a->b", {1001, 35}}, (arrangement){0});
    contract((contraction){"ab,b->a", {70, 500}}, (arrangement){.kinds = {AXIS_DENSE, AXIS_SHUFFLED}});
}

static pk_array *counting(pk_dtype type, int rank, const int64_t *sizes, const char *statement) {
    pk_array *x = array_of(type, rank, sizes, NULL);
    OK(pk_map(q, statement, PK_ARGS(PK_ARG("x", x)), NULL));
    return x;
}

static void check_all(const pk_array *x, const char *condition) {
    pk_array *holds = SCALAR(PK_I32, 0);
    OK(pk_reduce(q, holds, PK_ALL, condition, PK_ARGS(PK_ARG("x", x)), NULL));
    HOLDS(holds, 1);
}

static void multiply_a_triangle(void) {
    enum { N = 150 };
    pk_array *y = array_of(PK_F32, PK_SHAPE(N), NULL);
    OK(pk_matvec(q, y, counting(PK_F32, PK_SHAPE(N, N), "x = position(0) >= position(1) ? 1 : NAN"),
                 filled(PK_F32, PK_SHAPE(N), 1), PK_PARAMS(pk_matvec_params, .structure = PK_SYMMETRIC_LOWER)));
    check_all(y, "x == 150");
}

static void contract_matrices(void) {
    contract((contraction){"ab,bc->ca", {5, 6, 7}}, (arrangement){0});
    contract((contraction){"ab,bc->ac", {67, 21, 70}}, (arrangement){0});
    contract((contraction){"bda,dc->abc", {36, 5, 12, 20}}, (arrangement){0});
    contract((contraction){"acd,bcd->abd", {9, 9, 12, 70}}, (arrangement){0});
    contract((contraction){"ab,b->ba", {300, 130}}, (arrangement){0});
}

static void scan_and_sort(void) {
    pk_array *x = filled(PK_I32, PK_SHAPE(9001), 1), *A = filled(PK_I32, PK_SHAPE(301, 20), 1);
    OK(pk_scan(q, x, PK_SUM, x, 0, NULL));
    OK(pk_scan(q, A, PK_SUM, A, 0, NULL));
    check_all(x, "x == position(0) + 1");
    check_all(A, "x == position(0) + 1");
    pk_array *factors = counting(PK_F32, PK_SHAPE(9001), "x = position(0) % 2 ? 0.5 : 2"), *product = SCALAR(PK_F32, 0);
    OK(pk_reduce(q, product, PK_PROD, "x", PK_ARGS(PK_ARG("x", factors)), NULL));
    OK(pk_scan(q, factors, PK_PROD, factors, 0, NULL));
    HOLDS(product, 2);
    check_all(factors, "x == 2 - position(0) % 2");
    pk_array *found = SCALAR(PK_I32, 0), *place = SCALAR(PK_I32, 0);
    OK(pk_select(q, A = VECTOR(PK_I32, 0, 0), found, "x % 4000 == 0", PK_ARGS(PK_ARG("x", x)), NULL));
    OK(pk_reduce(q, place, PK_ARGMAX, "x % 5000", PK_ARGS(PK_ARG("x", x)), NULL));
    HOLDS(A, 3999, 7999);
    HOLDS(place, 4998);
    for (int length = 60; length < 5000; length *= 70) {
        pk_array *order = array_of(PK_I32, PK_SHAPE(length), NULL);
        OK(pk_argsort(q, order, counting(PK_U8, PK_SHAPE(length), "x = position(0) % 2"), 0, NULL));
        check_all(view_of(order, PK_INDEX(PK_RANGE(0, length / 2))), "x == 2 * position(0)");
    }
}

static void multiply_sparsely(void) {
    enum { LONG_ROW = 2500, ENTRIES = LONG_ROW + 30 };
    pk_array *rows = counting(PK_I32, PK_SHAPE(ENTRIES), "x = position(0) < 30 ? 1 + position(0) % 3 : 0"),
             *y = VECTOR(PK_F32, 0, 0, 0, 0), *ones = filled(PK_F32, PK_SHAPE(ENTRIES), 1);
    pk_sparse *A;
    OK(pk_sparse_create(&A, q, 4, ENTRIES, rows, counting(PK_I16, PK_SHAPE(ENTRIES), "x = position(0)"), ones, NULL));
    OK(pk_sparse_matvec(q, y, keep_handle(A, pk_sparse_release), ones, NULL));
    HOLDS(y, LONG_ROW, 10, 10, 10);
}

static void use_lists_and_sets(void) {
    pk_array *x = VECTOR(PK_F32, 1, 2, 3, 4), *total = SCALAR(PK_F32, 0), *sums = VECTOR(PK_F32, 0, 0);
    pk_array *three = picked(x, set_of(VECTOR(PK_I32, 3, 0, 1), NULL, 0)),
             *two = picked(x, set_of(VECTOR(PK_I32, 2, 1, 0), SCALAR(PK_I32, 2), 0));
    OK(pk_einsum(q, total, "i,i,i->", PK_ARRAYS(three, two, three), NULL));
    HOLDS(total, 50);
    OK(pk_fill(q, two, pk_integer(0)));
    OK(pk_scatter_add(q, view_of(sums, PK_INDEX(PK_LIST(1, 0, 1, 1))), x, NULL));
    HOLDS(sums, 0, 5);
}

static void draw_numbers(void) {
    pk_array *x = array_of(PK_F32, PK_SHAPE(9, 11), NULL);
    OK(pk_random(q, x, PK_RANDOM_UNIFORM, pk_integer(1), NULL));
    OK(pk_random(q, derived(pk_array_transpose, x), PK_RANDOM_UNIFORM, pk_integer(1), NULL));
    check_all(x, "x >= 0 && x < 1");
}

static void run_service_kernels(void) {
    const int64_t words[64] = {[63] = 7};
    pk_array *to = filled(PK_U64, PK_SHAPE(64), 0), *copy = filled(PK_U32, PK_SHAPE(8), 0);
    OK(pk_launch(q, program_of(pk_source_spill.text), "spill", PK_SHAPE(1),
                 PK_ARGS(ARG(to), ARG(pk_struct_value(words, sizeof words))), NULL));
    check_all(to, "x == (position(0) == 63) * 7");
    OK(pk_launch(q, program_of(pk_source_ceiling.text), "ceiling", PK_SHAPE(2),
                 PK_ARGS(PK_ARG("to", copy), PK_ARG("from", filled(PK_U32, PK_SHAPE(8), 3)), PK_ARG("FILLS", false)),
                 NULL));
    check_all(copy, "x == 3");
}

/* A variant does not know which traits it was made for. */
static void plan_as(bool is_cpu, bool has_subgroups) {
    pk_traits *traits = &q->device->description.traits;
    if (!own_traits.compute_units)
        own_traits = *traits;
    OK(pk_queue_wait(q));
    pk_cache_empty(q->device);
    *traits = own_traits;
    traits->is_cpu = is_cpu;
    traits->compute_units = 4;
    traits->subgroup_size = has_subgroups ? own_traits.subgroup_size : 1;
    traits->needs_lockstep &= has_subgroups;
    if (!own_traits.has_loose_f32) {
        open_with(true);
        multiply_vectors();
        multiply_a_triangle();
    }
    open_with(false);
    multiply_vectors();
    multiply_a_triangle();
    scan_and_sort();
}

static void those_for_gpus_are_right(void **state) {
    plan_as(false, true);
    contract_matrices();
    multiply_sparsely();
    use_lists_and_sets();
    draw_numbers();
    run_service_kernels();
}

static void those_for_gpus_without_subgroups_are_right(void **state) {
    SKIP_IF(device.subgroup_size == 1, "the test before this one has run them");
    plan_as(false, false);
}

static void those_for_cpus_are_right(void **state) {
    SKIP_IF(pk_queue_traits(q)->poses_as_gpu, "this device never gets them, and would take minutes to compile each");
    plan_as(true, false);
    contract_matrices();
    multiply_sparsely();
}

static void check_was_launched(const char *name) {
    char word[96];
    snprintf(word, sizeof word, " %s ", name);
    if (!strstr(pk_text_string(&launched), word))
        FAIL("nothing here launched %s", name);
}

static void none_was_left_out(void **state) {
    SKIP_IF(device.subgroup_size == 1, "some need sub-groups, which the device lacks");
    for_each_built_in_kernel(check_was_launched);
}

SUITE(strategies, TEST(those_for_gpus_are_right), TEST(those_for_gpus_without_subgroups_are_right),
      TEST(those_for_cpus_are_right), TEST(none_was_left_out));
