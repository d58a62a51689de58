/* Structs, vectors, tables and switch. */
#include "tests/support/harness.h"
#include "tests/support/numbers.h"

typedef struct Inner {
    int8_t tag;
    double weight;
} Inner;

/* Padding after most members, and a complex number that is not aligned to its size. */
typedef struct Mixed {
    bool flag;
    float complex z;
    uint16_t half;
    int16_t grid[2][3];
    Inner inner[2];
    float complex pair[2];
    uint8_t last;
} Mixed;

#define MIXED \
    "typedef struct { i8 tag; f64 weight; } Inner;" \
    "struct Mixed { bool flag; c64 z; f16 half; i16 grid[2, 3]; Inner inner[2]; c64x2 pair; u8 last; };"

static Mixed sample_mixed(int k) {
    return (Mixed){true, CMPLXF(k, -2), 0x4200 /* 3 */, {{1, 2, 3}, {4, -5, 6}}, {{7, 0.5}, {-8, 0x1p40}}, {1, I}, 200};
}

static void structs_have_the_layout_of_c_as_elements_and_as_arguments(void **state) {
    SKIP_IF(!device.has_f64, "the device has no f64");
    const Mixed given = sample_mixed(10), both[] = {sample_mixed(0), sample_mixed(1)};
    pk_array *all = array_from(PK_STRUCT(Mixed), PK_SHAPE(2), both), *y = filled(PK_F64, PK_SHAPE(9), 0);
    const char *source =
        MIXED "kernel k(Mixed all[:], Mixed m, f64 y[:]) {"
              "  y[0] = m.flag; y[1] = real(m.z); y[2] = imag(m.z); y[3] = m.half; y[4] = m.grid[1, 1];"
              "  y[5] = m.inner[1].tag; y[6] = m.inner[1].weight; y[7] = imag(m.pair.y); y[8] = m.last;"
              "  all[1].z *= m.pair[1]; all[1].grid[1, m.flag + 1] += all[0].inner[0].tag;"
              "  all[1].inner[0] = {.weight = size(m.grid, 1)}; all[1].pair = all[1].pair * 2 + 1;"
              "  all[0] = m; }";
    OK(run_kernel(source, 1, 0, PK_ARGS(ARG(all), ARG(pk_struct_value(&given, sizeof given)), ARG(y))));
    HOLDS(y, 1, 10, -2, 3, -5, -8, 0x1p40, 1, 200);
    const Mixed *got = contents_of(all);
    assert_true(got[0].z == given.z && got[0].last == 200 && got[0].inner[1].weight == 0x1p40);
    assert_true(got[1].z == CMPLXF(2, 1) && got[1].grid[1][2] == 13 && got[1].grid[1][1] == -5);
    assert_true(got[1].inner[0].tag == 0 && got[1].inner[0].weight == 3 && got[1].inner[1].tag == -8);
    assert_true(got[1].pair[0] == 3 && got[1].pair[1] == CMPLXF(1, 2) && got[1].last == 200);
}

typedef struct Triple {
    int32_t a, b, c;
} Triple;

static const Triple triples[2][3] = {{{0, 1, 2}, {3, 4, 5}, {6, 7, 8}}, {{9, 10, 11}, {12, 13, 14}, {15, 16, 17}}};

static pk_array *member_of(const pk_array *array, size_t offset) {
    pk_array *view;
    OK(pk_array_member(&view, q, array, offset, PK_I32));
    return keep(view);
}

static void arrays_of_structs_have_views_transfers_and_members(void **state) {
    pk_array *A = array_from(PK_STRUCT(Triple), PK_SHAPE(2, 3), triples);
    pk_array *V = view_of(A, PK_INDEX(PK_REVERSED, PK_LIST(2, 0)));
    const Triple wanted[] = {triples[1][2], triples[1][0], triples[0][2], triples[0][0]};
    assert_memory_equal(contents_of(V), wanted, sizeof wanted);
    HOLDS(member_of(V, offsetof(Triple, b)), 16, 10, 7, 1);

    OK(pk_array_write(q, view_of(A, PK_INDEX(PK_WHOLE, PK_AT(1))), wanted, 2 * sizeof(Triple)));
    OK(pk_map(q, "c = a + 100", PK_ARGS(PK_ARG("c", member_of(V, 8)), PK_ARG("a", member_of(V, 0))), NULL));
    HOLDS(member_of(A, 8), 100, 17, 106, 109, 11, 115);
    OK(pk_copy(q, A, view_of(A, PK_INDEX(PK_AT(1), PK_REVERSED))));
    HOLDS(member_of(A, 0), 15, 9, 9, 15, 9, 9);
}

static void a_generic_kernel_moves_structs_that_it_does_not_know(void **state) {
    pk_array *B = array_from(PK_STRUCT(Triple), PK_SHAPE(3), NULL);
    pk_array *A = array_from(PK_STRUCT(Triple), PK_SHAPE(2, 3), triples);
    OK(run_kernel("kernel k<T>(T y[:], const T A[:, :], T last) { y[global_id(0)] = global_id(0) < 2 ? "
                  "A[global_id(0), 1] : last; }",
                  3, 0, PK_ARGS(ARG(B), ARG(A), ARG(view_of(A, PK_INDEX(PK_AT(0), PK_AT(2)))))));
    HOLDS(member_of(B, 4), 4, 13, 7);
}

static void structs_are_refused_where_they_do_not_fit(void **state) {
    pk_array *A = array_from(PK_STRUCT(Triple), PK_SHAPE(2), triples), *x = VECTOR(PK_F32, 1, 2), *none;
    const char *source = "struct P { f32 x, y; }; kernel k(P a[:], P p) {}";
    const pk_value pair = pk_struct_value(triples, 8);
    pk_array *pairs = array_from(pk_struct_type(8), PK_SHAPE(2), triples);
    REFUSED(run_kernel(source, 1, 0, PK_ARGS(ARG(A), ARG(pair))), PK_ERROR_ARGUMENT,
            "a holds a struct of 12 bytes, but the kernel takes P, of 8 bytes");
    REFUSED(run_kernel(source, 1, 0, PK_ARGS(ARG(x), ARG(pair))), PK_ERROR_ARGUMENT, "a holds f32");
    REFUSED(run_kernel(source, 1, 0, PK_ARGS(ARG(pairs), ARG(1))), PK_ERROR_ARGUMENT,
            "p is i32, but the kernel takes P");
    REFUSED(run_kernel(source, 1, 0, PK_ARGS(ARG(pairs), ARG(pk_struct_value(NULL, 8)))), PK_ERROR_ARGUMENT,
            "p must point to a struct");
    REFUSED(run_kernel("kernel k(i64 n) {}", 1, 0, PK_ARGS(ARG(pair))), PK_ERROR_ARGUMENT, "n is a struct of 8 bytes");
    REFUSED(run_kernel("struct P { index i, j; }; kernel k(P p) {}", 1, 0, PK_ARGS(ARG(pair))), PK_ERROR_ARGUMENT,
            "P, of 16 bytes");
    REFUSED(pk_map(q, "a = a", PK_ARGS(PK_ARG("a", A)), NULL), PK_ERROR_ARGUMENT, "a holds structs");
    REFUSED(pk_fill(q, A, pk_real(0)), PK_ERROR_ARGUMENT, "out holds structs");
    REFUSED(pk_matvec(q, x, broadcast_of(A, PK_SHAPE(2, 2)), x, NULL), PK_ERROR_ARGUMENT, "A holds structs");
    REFUSED(pk_copy(q, x, A), PK_ERROR_ARGUMENT, "cannot become out's f32");
    REFUSED(pk_copy(q, pairs, A), PK_ERROR_ARGUMENT, "a struct of 12 bytes");
    REFUSED(pk_array_member(&none, q, A, 12, PK_I32), PK_ERROR_ARGUMENT, "must be inside it");
    REFUSED(pk_array_member(&none, q, A, 0, PK_I64), PK_ERROR_ARGUMENT, "multiples of the member's 8");
    REFUSED(pk_array_member(&none, q, x, 0, PK_I8), PK_ERROR_ARGUMENT, "has no members");
    REFUSED(pk_array_create(&none, q, pk_struct_type(4097), 0, NULL, NULL), PK_ERROR_ARGUMENT, "PK_MAX_STRUCT_BYTES");
    REFUSED(pk_array_create(&none, q, pk_struct_type(4096), PK_SHAPE(INT64_C(1) << 52), NULL), PK_ERROR_LIMIT, "bytes");
}

static void a_struct_too_large_for_a_launchs_arguments_still_arrives(void **state) {
    int32_t numbers[600];
    for (int i = 0; i < LENGTH(numbers); i++)
        numbers[i] = -i;
    pk_array *y = VECTOR(PK_I32, 0, 299, 599);
    OK(run_kernel("struct Big { i32 at[600]; }; extern const Big big; i32 look(i32 i) { return big.at[i]; }"
                  "kernel k(i32 y[:]) { y[global_id(0)] = look(y[global_id(0)]); }",
                  3, 0, PK_ARGS(ARG(y), PK_ARG("big", pk_struct_value(numbers, sizeof numbers)))));
    HOLDS(y, 0, -299, -599);
}

static void vectors_work_lane_by_lane(void **state) {
    pk_array *y = filled(PK_F32, PK_SHAPE(6, 4), 0);
    OK(run_kernel("vec<T, N> twice<T, i32 N>(vec<T, N> v) { return v + v; }"
                  "kernel k(f32 y[:, :], const f32 x[:]) {"
                  "  f32x4 a; load_wide(a, x, 1);"
                  "  u8x4 bytes = f32x4(-1, 2.5, 200, 1e9); i32x4 n = {7, -7, 7, 0};"
                  "  store_wide(twice(a) * 0.5 + bytes, y, 0, 0);"
                  "  store_wide(n / i32x4(2, 2, 0, 1) << 1, y, 1, 0);"
                  "  store_wide(select(a > 6, sqrt(a * a), -a), y, 2, 0);"
                  "  store_wide(f32x4(sum(bytes), dot(a, n), any(n < 0), all(n)), y, 3, 0);"
                  "  a.y = 0; a[i32(x[1])] += 10; a++; store_wide(clamp(a, 2, 12), y, 4, 0);"
                  "  acc<u8x4> wide = bytes; store_wide(f32x4(size(wide, 0)) + (wide + bytes), y, 5, 0); }",
                  1, 0, PK_ARGS(ARG(y), ARG(VECTOR(PK_F32, 1, 2, 3, 4, 5, 6, 7, 8)))));
    HOLDS(y, 5, 8, 207, 263, 6, -6, 0, 0, -5, -6, 7, 8, 457, 42, 1, 0, 6, 2, 12, 9, 4, 8, 404, 514);
}

static void wide_moves_of_vectors_suit_every_view(void **state) {
    pk_array *x = VECTOR(PK_F16, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9), *y = filled(PK_I32, PK_SHAPE(8), 0);
    const char *source = "kernel k(i32 y[:], const f16 x[:]) { f32x4 v; load_wide(v, x, global_id(0));"
                         "  store_wide(v * 2, y, global_id(0)); }";
    OK(run_kernel(source, 2, 0, PK_ARGS(ARG(y), ARG(view_of(x, PK_INDEX(PK_RANGE(1, 9)))))));
    HOLDS(y, 2, 4, 6, 8, 10, 12, 14, 16);
    OK(run_kernel(source, 2, 0, PK_ARGS(ARG(view_of(y, PK_INDEX(PK_REVERSED))), ARG(x))));
    HOLDS(y, 14, 12, 10, 8, 6, 4, 2, 0);
}

static void load_from_starts_at_any_element(void **state) {
    enum { COUNT = 40 };
    static const pk_dtype types[] = {PK_U8, PK_F16, PK_F32};
    const char *source =
        "kernel k(f32 y[:, :], const auto x[:]) group(32) resident(1024) {"
        "  index i = global_id(0); f32 few[8], many[16]; load_from(few, x, i); load_from(many, x, i + 1);"
        "  store_wide(few, y, i, 2); store_wide(many, y, i, 0); }";
    for (int k = 0; k < 2 * LENGTH(types); k++) {
        pk_array *x = array_of(types[k / 2], PK_SHAPE(COUNT), NULL), *y = filled(PK_F32, PK_SHAPE(20, 24), -1);
        OK(pk_map(q, "x = position(0)", PK_ARGS(PK_ARG("x", x)), NULL));
        OK(run_kernel(source, 20, 0, PK_ARGS(ARG(y), ARG(view_of(x, PK_INDEX(PK_RANGE(k % 2 ? 3 : 0, COUNT)))))));
        const float *got = contents_of(y);
        for (int i = 0; i < 20; i++)
            for (int e = 0; e < 24; e++)
                assert_int_equal(got[24 * i + e], k % 2 * 3 + i + (e < 16 ? e + 1 : e - 16));
    }
}

static void constants_at_file_scope_may_be_tables_structs_and_vectors(void **state) {
    pk_array *y = VECTOR(PK_F32, 0, 1, 2);
    OK(run_kernel("struct P { f32 a, b; }; const f32 W[3] = {1, 0.5, 1.0 / 4}; const P ORIGIN = {.b = 8};"
                  "const f32 FIRST = W[0]; const f32x2 STEP = {FIRST, 16};"
                  "f32 weigh(i32 i) { if (i == 0) return FIRST + 2; return W[i] * ORIGIN.b; }"
                  "kernel k(f32 y[:]) { index i = global_id(0); y[i] = weigh(y[i]) + (i ? STEP.y * W[i] : STEP.x); }",
                  3, 0, PK_ARGS(ARG(y))));
    HOLDS(y, 4, 12, 6);
}

static void a_switch_falls_through_breaks_and_continues_as_in_c(void **state) {
    pk_array *y = VECTOR(PK_I32, 0, 1, 2, 3, 4, 5);
    OK(run_kernel("i32 sign(i32 x) { switch (x) { case 0: return 0; default: return 1; } }"
                  "kernel k(i32 y[:]) { i32 total = 0;"
                  "  for (i32 turn = 0; turn < 2; turn++) {"
                  "    switch (y[global_id(0)]) {"
                  "    case 0: total += 1;"
                  "    case 1: case 5: total += 10; break;"
                  "    default: total += 100;"
                  "    case 2: switch (turn) { case 0: continue; } total += 1000; break;"
                  "    case 3: for (;;) break; total += sign(turn); }"
                  "    total += 10000; }"
                  "  y[global_id(0)] = total; }",
                  6, 0, PK_ARGS(ARG(y))));
    HOLDS(y, 20022, 20020, 11000, 20001, 11200, 20020);
}

SUITE(structs, TEST(load_from_starts_at_any_element), TEST(structs_have_the_layout_of_c_as_elements_and_as_arguments),
      TEST(arrays_of_structs_have_views_transfers_and_members),
      TEST(a_generic_kernel_moves_structs_that_it_does_not_know), TEST(structs_are_refused_where_they_do_not_fit),
      TEST(a_struct_too_large_for_a_launchs_arguments_still_arrives), TEST(vectors_work_lane_by_lane),
      TEST(wide_moves_of_vectors_suit_every_view), TEST(constants_at_file_scope_may_be_tables_structs_and_vectors),
      TEST(a_switch_falls_through_breaks_and_continues_as_in_c));
