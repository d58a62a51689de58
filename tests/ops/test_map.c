#include <math.h>
#include <stdio.h>

#include "core/base/dtype.h"
#include "tests/support/sample.h"

static shape broadcast_some_axes(shape full) {
    shape own = {.rank = full.rank - (full.rank && random_below(4) == 0)};
    for (int i = 0; i < own.rank; i++)
        own.sizes[i] = random_below(4) ? full.sizes[full.rank - own.rank + i] : 1;
    return own;
}

/* An output type that every value of these inputs goes into as it would on the host. */
static pk_dtype random_output_type(pk_dtype a, pk_dtype b) {
    const pk_dtype common = pk_common_type(a, b);
    for (;;) {
        const pk_dtype type = random_type();
        if (pk_is_complex(common) ? pk_is_complex(type) : !pk_is_unsigned(type) || pk_is_integer(common))
            return type;
    }
}

static void random_map(void) {
    const shape full = random_shape((int)random_below(5), 40000);
    pk_dtype a = random_type(), b = random_type();
    if (pk_is_unsigned(pk_common_type(a, b))) /* a negative value would wrap beyond what the reference holds */
        a = b = pk_is_unsigned(a) ? a : b;
    sample x = random_sample(a, broadcast_some_axes(full), false),
           y = random_sample(b, broadcast_some_axes(full), false);
    sample z = random_sample(random_output_type(a, b), full, true);
    sample w = random_sample(pk_is_complex(a) ? a : PK_F32, full, true);
    sample_poison(&z);
    upload(&z);

    OK(pk_map(
        q, "auto t = x * y; z = t + k; w += x",
        PK_ARGS(PK_ARG("x", x.view), PK_ARG("y", y.view), PK_ARG("z", z.view), PK_ARG("w", w.view), PK_ARG("k", 2)),
        NULL));
    for (int64_t i = 0; i < z.count; i++) {
        const number xi = sample_at(&x, broadcast_place(x.shape, full, i));
        sample_set(&z, i, xi * sample_at(&y, broadcast_place(y.shape, full, i)) + 2);
        sample_set(&w, i, sample_at(&w, i) + xi);
    }
    check_sample(&z, "z");
    check_sample(&w, "w");
    check_sample(&x, "x");
}

static void matches_the_host_on_random_views(void **state) {
    for_each_seed(random_map, 16, 150);
}

static void matches_the_host_when_operands_run_different_ways(void **state) {
    const shape s = {3, {3, 70, 44}};
    seed_random(1);
    sample a = make_sample(PK_F32, s, (arrangement){0}), b = make_sample(PK_F32, s, (arrangement){.order = {0, 2, 1}});
    OK(pk_map(q, "a += b", PK_ARGS(PK_ARG("a", a.view), PK_ARG("b", b.view)), NULL));
    for (int64_t i = 0; i < a.count; i++)
        sample_set(&a, i, sample_at(&a, i) + sample_at(&b, i));
    check_sample(&a, "a");
}

/* In place, so that an element that is stored twice at a ragged edge must get the same value both times. */
static void tiles_of_every_shape_match_the_host(void **state) {
    static const struct {
        pk_dtype type;
        shape shape;
        arrangement a, b;
    } cases[] = {
        {PK_F32, {2, {132, 76}}, {.order = {1, 0}}, {.order = {1, 0}}},
        {PK_F16, {2, {131, 203}}, {.order = {1, 0}, .misalignment = 3}},
        {PK_U8, {2, {3, 9001}}, {.order = {1, 0}}},
        {PK_F64, {2, {2050, 3}}, {.order = {1, 0}}},
        {PK_I32, {4, {39, 3, 25, 4}}, {.order = {2, 1, 0, 3}}},
        {PK_C64, {3, {35, 6, 41}}, {.kinds = {AXIS_SHUFFLED}, .order = {2, 1, 0}}, {.order = {0, 2, 1}}},
        {PK_F32, {2, {9, 1100}}, {.kinds = {AXIS_DENSE, AXIS_SHUFFLED}}},
    };
    for (int k = 0; k < (device.is_cpu && !is_full_run() ? 2 : LENGTH(cases)); k++) {
        seed_random((uint64_t)(current_seed = k));
        sample z = make_sample(cases[k].type, cases[k].shape, (arrangement){0});
        sample a = make_sample(z.type, z.shape, cases[k].a), b = make_sample(z.type, z.shape, cases[k].b);
        OK(pk_map(q, "z += a * b + position(0) % 5",
                  PK_ARGS(PK_ARG("a", a.view), PK_ARG("z", z.view), PK_ARG("b", b.view)), NULL));
        for (int64_t i = 0; i < z.count; i++) {
            const int64_t position = i / (z.count / z.shape.sizes[0]);
            sample_set(&z, i, sample_at(&z, i) + sample_at(&a, i) * sample_at(&b, i) + (double)(position % 5));
        }
        check_sample(&z, "z");
    }
}

static void a_plan_with_wide_tiles_takes_odd_extents(void **state) {
    seed_random(4);
    sample x = make_sample(PK_F32, (shape){2, {128, 128}}, (arrangement){.order = {1, 0}});
    sample z = make_sample(PK_F32, x.shape, (arrangement){0});
    pk_plan *plan;
    OK(pk_map_prepare(&plan, q, "z += x", PK_ARGS(PK_ARG("z", z.view), PK_ARG("x", x.view)), NULL));
    keep_handle(plan, pk_plan_release);
    static const int64_t extents[][2] = {{127, 128}, {128, 126}, {68, 4}};
    for (int k = 0; k < LENGTH(extents); k++) {
        const pk_index corner[] = {PK_RANGE(0, extents[k][0]), PK_RANGE(0, extents[k][1])};
        OK(pk_plan_run(
            q, plan, PK_ARGS(PK_ARG("z", view_of(z.view, 2, corner)), PK_ARG("x", view_of(x.view, 2, corner))), NULL));
        for (int64_t i = 0; i < z.count; i++)
            if (i / 128 < extents[k][0] && i % 128 < extents[k][1])
                sample_set(&z, i, sample_at(&z, i) + sample_at(&x, i));
        check_sample(&z, "z");
    }
}

static void misaligned_operands_give_what_aligned_ones_do(void **state) {
    for (int shift = 0; shift < 16; shift++) {
        const shape s = {1, {1021 + shift}};
        seed_random((uint64_t)shift);
        sample x = make_sample(PK_F32, s, (arrangement){.misalignment = shift % 4});
        sample y = make_sample(PK_F32, s, (arrangement){.misalignment = shift / 4});
        OK(pk_map(q, "y = a * x + y", PK_ARGS(PK_ARG("y", y.view), PK_ARG("x", x.view), PK_ARG("a", 2.5)), NULL));
        for (int64_t i = 0; i < y.count; i++)
            sample_set(&y, i, 2.5 * sample_at(&x, i) + sample_at(&y, i));
        check_sample(&y, "y");
    }
}

static void statements_run_in_order_with_scalars_on_the_device(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2), *r = VECTOR(PK_F32, 10, 20), *z = VECTOR(PK_F32, NAN, NAN);
    OK(pk_map(q, "auto a = rz / pAp; x += a * p; r -= a * Ap; z = r / d",
              PK_ARGS(PK_ARG("rz", SCALAR(PK_F32, 6)), PK_ARG("pAp", SCALAR(PK_F32, 3)), PK_ARG("x", x),
                      PK_ARG("p", VECTOR(PK_F32, 3, 4)), PK_ARG("r", r), PK_ARG("Ap", VECTOR(PK_F32, 1, 2)),
                      PK_ARG("z", z), PK_ARG("d", 4)),
              NULL));
    HOLDS(x, 7, 10);
    HOLDS(r, 8, 16);
    HOLDS(z, 2, 4);
}

static void an_output_that_is_not_always_assigned_keeps_its_values(void **state) {
    pk_array *x = VECTOR(PK_I32, 1, -1, 2, 0), *y = VECTOR(PK_I32, 7, 7, 7, 7), *z = VECTOR(PK_I32, 9, 9, 9, 9);
    OK(pk_map(q, "if (x > 0) y = x; if (x == 0) return; z = 1", PK_ARGS(PK_ARG("x", x), PK_ARG("y", y), PK_ARG("z", z)),
              NULL));
    HOLDS(y, 1, 7, 2, 7);
    HOLDS(z, 1, 1, 1, 9);
}

static void position_follows_the_view_and_not_the_memory(void **state) {
    pk_array *base = array_of(PK_I32, PK_SHAPE(3, 2), NULL);
    pk_array *view = view_of(derived(pk_array_transpose, base), PK_INDEX(PK_WHOLE, PK_REVERSED));
    OK(pk_map(q, "v = 10 * position(0) + position(1)", PK_ARGS(PK_ARG("v", view)), NULL));
    HOLDS(base, 2, 12, 1, 11, 0, 10);
    REFUSED(pk_map(q, "v = position(2)", PK_ARGS(PK_ARG("v", view)), NULL), PK_ERROR_SOURCE, "no such axis");
}

static void adding_a_transpose_in_place_is_as_with_a_copy(void **state) {
    enum { N = 100 };
    seed_random(2);
    sample x = make_sample(PK_F32, (shape){2, {N, N}}, (arrangement){0});
    OK(pk_map(q, "x = x + t", PK_ARGS(PK_ARG("x", x.view), PK_ARG("t", derived(pk_array_transpose, x.view))), NULL));
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            const number sum = sample_at(&x, i * N + j) + sample_at(&x, j * N + i);
            sample_set(&x, i * N + j, sum);
            sample_set(&x, j * N + i, sum);
        }
    }
    check_sample(&x, "x");
}

static void shifted_and_broadcast_inputs_are_as_with_a_copy(void **state) {
    pk_array *x = VECTOR(PK_I32, 1, 2, 3, 4, 5);
    OK(pk_copy(q, view_of(x, PK_INDEX(PK_RANGE(1, 5))), view_of(x, PK_INDEX(PK_RANGE(0, 4)))));
    HOLDS(x, 1, 1, 2, 3, 4);
    OK(pk_map(q, "x += first", PK_ARGS(PK_ARG("x", x), PK_ARG("first", view_of(x, PK_INDEX(PK_AT(0))))), NULL));
    HOLDS(x, 2, 2, 3, 4, 5);
}

static void nothing_is_copied_in_place_or_between_disjoint_blocks(void **state) {
    pk_array *A = filled(PK_F32, PK_SHAPE(64, 64), 1);
    pk_array *left = view_of(A, PK_INDEX(PK_WHOLE, PK_RANGE(0, 32))),
             *right = view_of(A, PK_INDEX(PK_WHOLE, PK_RANGE(32, 64)));
    pk_memory_info memory = {.size = sizeof memory};
    OK(pk_queue_reset_peak(q));
    OK(pk_map(q, "a = a + b", PK_ARGS(PK_ARG("a", left), PK_ARG("b", right)), NULL));
    OK(pk_map(q, "a = a + b", PK_ARGS(PK_ARG("a", left), PK_ARG("b", view_of(A, PK_INDEX(PK_WHOLE, PK_RANGE(0, 32))))),
              NULL));
    OK(pk_queue_memory(q, &memory));
    assert_int_equal(memory.peak, memory.used);
    HOLDS(view_of(A, PK_INDEX(PK_AT(63), PK_RANGE(30, 34))), 4, 4, 1, 1);
}

static void outputs_that_overlap_are_refused(void **state) {
    pk_array *one = VECTOR(PK_F32, 5), *x = VECTOR(PK_F32, 1, 2, 3, 4);
    REFUSED(pk_fill(q, broadcast_of(one, PK_SHAPE(1000000)), pk_real(1)), PK_ERROR_ARGUMENT, "overlaps itself");
    REFUSED(pk_fill(q, view_of(x, PK_INDEX(PK_LIST(0, 2, 0))), pk_real(1)), PK_ERROR_ARGUMENT, "overlaps itself");
    REFUSED(pk_map(q, "y = x", PK_ARGS(PK_ARG("y", one), PK_ARG("x", x)), NULL), PK_ERROR_ARGUMENT,
            "the output y has shape (1)");
    REFUSED(pk_map(q, "a = 0; b = 1", PK_ARGS(PK_ARG("a", x), PK_ARG("b", view_of(x, PK_INDEX(PK_REVERSED)))), NULL),
            PK_ERROR_ARGUMENT, "the outputs a and b overlap");
    HOLDS(one, 5);
    HOLDS(x, 1, 2, 3, 4);
}

static void mistakes_are_named(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2), *z = VECTOR(PK_C64, 1, 2);
    REFUSED(pk_map(q, "x = y", PK_ARGS(PK_ARG("x", x), PK_ARG("y", VECTOR(PK_F32, 1, 2, 3))), NULL), PK_ERROR_ARGUMENT,
            "pk_map: y has shape (3), which does not broadcast with the (2)");
    REFUSED(pk_map(q, "x = 1;\nx = w", PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_SOURCE,
            "<map>:2:5: error: 'w' is not an operand, nor declared\nx = w\n    ^");
    REFUSED(pk_map(q, "x = z", PK_ARGS(PK_ARG("x", x), PK_ARG("z", z)), NULL), PK_ERROR_SOURCE,
            "a complex value cannot become f32");
    REFUSED(pk_map(q, "a = x", PK_ARGS(PK_ARG("x", x), PK_ARG("a", 1)), NULL), PK_ERROR_SOURCE,
            "a number from the host");
    REFUSED(pk_map(q, "x + 1", PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_ARGUMENT, "assign to no operand");
    REFUSED(pk_map(q, "x = 1; } void f() {", PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_SOURCE, "expected a statement");
    REFUSED(pk_map(q, "x = global_id(0)", PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_SOURCE, "position(axis)");
    REFUSED(pk_map(q, "x = 1", PK_ARGS(PK_ARG("x", x), PK_ARG("x", 1)), NULL), PK_ERROR_ARGUMENT,
            "two operands are named 'x'");
    REFUSED(pk_map(q, "x = 1", PK_ARGS(PK_ARG("x", x), PK_ARG("a; b", 1)), NULL), PK_ERROR_ARGUMENT,
            "cannot be a name");
    REFUSED(pk_map(q, "x = 1", PK_ARGS(PK_ARG("x", (pk_array *)NULL)), NULL), PK_ERROR_ARGUMENT, "x is NULL");
    REFUSED(pk_map(q, NULL, PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_ARGUMENT, "NULL");
    HOLDS(x, 1, 2);
}

static void operands_may_take_the_names_of_built_ins_and_of_the_glue(void **state) {
    pk_array *y = VECTOR(PK_I32, 0);
    OK(pk_map(q, "index = size + local + N + visit + operand00",
              PK_ARGS(PK_ARG("index", y), PK_ARG("size", 1), PK_ARG("local", 2), PK_ARG("N", 4), PK_ARG("visit", 8),
                      PK_ARG("operand00", 16)),
              NULL));
    HOLDS(y, 31);
}

/* Their descriptors are far beyond the 1,024 bytes that OpenCL allows for arguments. */
static void the_most_operands_work_with_axes_that_do_not_merge(void **state) {
    const shape s = {4, {3, 2, 3, 2}};
    sample inputs[PK_MAX_OPERANDS];
    pk_arg args[PK_MAX_OPERANDS + 1] = {0};
    char names[PK_MAX_OPERANDS][8], source[400] = "x0 += 0";
    seed_random(3);
    for (int k = 0, length = 7; k < PK_MAX_OPERANDS; k++) {
        inputs[k] =
            make_sample(PK_I32, s, (arrangement){.kinds = {AXIS_PADDED, AXIS_PADDED, AXIS_PADDED, AXIS_PADDED}});
        snprintf(names[k], sizeof names[k], "x%d", k);
        args[k] = PK_ARG(names[k], inputs[k].view);
        length += k ? snprintf(source + length, sizeof source - (size_t)length, " + x%d", k) : 0;
    }
    OK(pk_map(q, source, PK_MAX_OPERANDS, args, NULL));
    for (int k = 1; k < PK_MAX_OPERANDS; k++)
        for (int64_t i = 0; i < inputs[0].count; i++)
            sample_set(&inputs[0], i, sample_at(&inputs[0], i) + sample_at(&inputs[k], i));
    check_sample(&inputs[0], "x0");
    REFUSED(pk_map(q, source, PK_MAX_OPERANDS + 1, args, NULL), PK_ERROR_LIMIT, "the limit is 32");
}

static void empty_and_zero_dimensional_arrays_work(void **state) {
    pk_array *empty = array_of(PK_F32, PK_SHAPE(3, 0), NULL), *single = SCALAR(PK_F32, 2);
    OK(pk_map(q, "y = 2 * y", PK_ARGS(PK_ARG("y", empty)), NULL));
    OK(pk_map(q, "y = 2 * y", PK_ARGS(PK_ARG("y", single)), NULL));
    HOLDS(single, 4);
    REFUSED(pk_map(q, "y = nothing", PK_ARGS(PK_ARG("y", empty)), NULL), PK_ERROR_SOURCE, "nothing");
}

static void sizes_and_values_make_no_new_kernels(void **state) {
    pk_array *x = filled(PK_F32, PK_SHAPE(70000), 1);
    const size_t before = compiled_count();
    for (int64_t n = 2; n < 70000; n += n / 3 + 1)
        OK(pk_map(q, "x = a * x",
                  PK_ARGS(PK_ARG("x", view_of(x, PK_INDEX(PK_RANGE(0, n)))), PK_ARG("a", 1 + 1.0 / (double)n)), NULL));
    assert_int_equal(compiled_count() - before, 1);
}

SUITE(map, TEST(tiles_of_every_shape_match_the_host), TEST(a_plan_with_wide_tiles_takes_odd_extents),
      TEST(matches_the_host_on_random_views), TEST(matches_the_host_when_operands_run_different_ways),
      TEST(misaligned_operands_give_what_aligned_ones_do), TEST(statements_run_in_order_with_scalars_on_the_device),
      TEST(an_output_that_is_not_always_assigned_keeps_its_values), TEST(position_follows_the_view_and_not_the_memory),
      TEST(adding_a_transpose_in_place_is_as_with_a_copy), TEST(shifted_and_broadcast_inputs_are_as_with_a_copy),
      TEST(nothing_is_copied_in_place_or_between_disjoint_blocks), TEST(outputs_that_overlap_are_refused),
      TEST(mistakes_are_named), TEST(operands_may_take_the_names_of_built_ins_and_of_the_glue),
      TEST(the_most_operands_work_with_axes_that_do_not_merge), TEST(empty_and_zero_dimensional_arrays_work),
      TEST(sizes_and_values_make_no_new_kernels));
