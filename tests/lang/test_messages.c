/* What the front end accepts and refuses. It needs no device. */
#include <stdio.h>
#include <string.h>

#include "core/lang/lang.h"
#include "tests/support/harness.h"

static pk_traits traits;
static int accesses[2]; /* to y and x, in the latest kernel */

/* Checks a kernel `k` whose parameters are f32 y[:] and const f32 x[:], or fewer. */
static pk_status check_source(const char *text) {
    const pk_source source = {"test.pk", text};
    const pk_spec vector = {
        .role = PK_ROLE_ARRAY, .type = PK_F32, .even_chunk = 1, .aligned_chunk = 1, .part_count = 1};
    pk_request request = {.kernel = "k",
                          .arguments = (const pk_named_spec[]){{"y", 0, vector}, {"x", 0, vector}},
                          .argument_count = 2,
                          .range_rank = 1,
                          .traits = &traits,
                          .preludes = (const pk_source *[]){&pk_source_opencl_prelude, NULL}};
    pk_module *module;
    pk_generated generated = {0};
    PK_TRY(pk_module_parse(&module, NULL, 0, (const pk_source *[]){&source}, 1));
    pk_status status = pk_module_generate(module, &request, &generated);
    request.group[0] = 64;
    if (generated.outcome == PK_WANTS_GROUP)
        status = pk_module_generate(module, &request, &generated);
    accesses[0] = accesses[1] = 0;
    for (int i = 0; i < generated.buffer_count; i++)
        accesses[generated.buffers[i].argument] = generated.buffers[i].access;
    pk_generated_free(&generated);
    pk_module_free(module);
    return status;
}

static pk_status check(const char *before, const char *body) {
    traits = (pk_traits){.name = "a small device",
                         .subgroup_size = 32,
                         .max_group_size = 256,
                         .max_group_extent = {256, 256, 64},
                         .local_memory = 32 << 10,
                         .argument_bytes = 1024};
    pk_text text = {0};
    pk_text_print(&text, "%s\nkernel k(f32 y[:], const f32 x[:]) {\n%s\n}", before, body);
    const pk_status status = check_source(text.data);
    pk_text_free(&text);
    return status;
}

static const char *repeated(const char *piece, int count, const char *middle, const char *closing) {
    char *text = keep_memory((strlen(piece) + strlen(closing)) * (size_t)count + strlen(middle) + 1), *end = text;
    for (int i = 0; i <= 2 * count; i++)
        end = stpcpy(end, i < count ? piece : i == count ? middle : closing);
    return text;
}

static void resident_needs_a_group_and_a_count_that_a_device_could_hold(void **state) {
    OK(check("", ""));
    OK(check_source("kernel k(f32 y[:]) group(64) resident(2 * 512) {}"));
    REFUSED(check_source("kernel k(f32 y[:]) resident(1024) {}"), PK_ERROR_SOURCE, "comes after a group");
    REFUSED(check_source("kernel k(f32 y[:]) group(64) resident(-1) {}"), PK_ERROR_LIMIT, "from 0 to 4096");
}

static void an_error_gives_file_line_column_and_the_source_line(void **state) {
    REFUSED(check("", "\ty[0] = x[0] + nope;"), PK_ERROR_SOURCE, NULL);
    assert_string_equal(pk_last_error(),
                        "test.pk:3:16: error: 'nope' is not declared\n\ty[0] = x[0] + nope;\n\t              ^");
    REFUSED(check("\xef\xbb\xbf// \xc3\xa9\r", "/* \xc3\xa9 */ x[0] = 1;\r"), PK_ERROR_SOURCE, NULL);
    assert_string_equal(pk_last_error(),
                        "test.pk:3:9: error: 'x' is const, and cannot be written\n/* \xc3\xa9 */ x[0] = 1;\n        ^");
}

static void mistakes_are_named(void **state) {
    static const char *const cases[][3] = {
        {"#include <math.h>", "", "no preprocessor"},
        {"", "y[0] = 1\ny[1] = 2;", "3:9: error: expected ';'"},
        {"", "f32 *p;", "no pointers"},
        {"", "y[0][1] = 1;", "one pair of brackets"},
        {"", "y[0, 1] = 1;", "'y' has 1 axis, but is given 2 indices"},
        {"", "y[0.5] = 1;", "an index must be an integer"},
        {"", "y = 1;", "'y' is an array"},
        {"", "y[0] = 1, y[1] = 2;", "no comma operator"},
        {"", "y[0] = x[0] % 2;", "use fmod()"},
        {"", "y[0] = complex(x[0], 1);", "a complex value cannot become f32"},
        {"", "y[0] = complex(x[0], 1) < 2;", "no order"},
        {"", "y[0] = 1.5.2;", "not a valid number"},
        {"", "y[0] = 99999999999999999999;", "does not fit 64 bits"},
        {"", "unsigned int n;", "by its width"},
        {"", "i32 n; f32 n;", "'n' is already declared"},
        {"", "const i32 n = 1; n++;", "constant"},
        {"", "f32 a[4]; a[4] = 1;", "index 4 is outside 'a'"},
        {"", "f32 a[size(x, 0)];", "must be a constant integer"},
        {"", "break;", "inside a loop"},
        {"", "return 1;", "returns no value"},
        {"", "y[global_id(1)] = 1;", "no dimension 1"},
        {"", "y[0] = barrier();", "void cannot be converted"},
        {"", "f32 v; atomic_add(v, 1);", "global or local array"},
        {"", "/* y[0] = 1;", "never ends"},
        {"f32 f(f32 a) { return f(a); }", "", "no recursion"},
        {"f32 f(f32 a) { if (a > 0) return 1; }", "y[0] = f(1);", "without returning a value"},
        {"f32 f(f32 a) { return a; }", "y[0] = f(1, 2);", "'f' takes 1 argument, but is given 2"},
        {"void f(f32 a[:]) {}", "f(x);", "'x' is const"},
        {"void f(inout i32 a) {}", "f(y[0]);", "takes i32 for 'a', but this is f32"},
        {"T f<T>() { return 0; }", "y[0] = f();", "nothing says what 'T' is"},
        {"struct P { f32 a; };", "P p; y[0] = p.b;", "P has no member 'b'"},
        {"f32 shared = 1;", "", "must be const, generic or extern"},
        {"", "y[0] = integer_abs(1);", "not declared"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        REFUSED(check(cases[i][0], cases[i][1]), PK_ERROR_SOURCE, cases[i][2]);
}

static void what_a_newcomer_types_gets_our_way_of_writing_it(void **state) {
    static const char *const cases[][3] = {
        {"", "f32 total = 0; y[0] = totla;", "'totla' is not declared; did you mean 'total'?"},
        {"", "y[globalId(0)] = 1;", "did you mean 'global_id'?"},
        {"", "y[0] = sqrtf(2);", "did you mean 'sqrt'?"},
        {"", "atomicMax(y[0], 1);", "did you mean 'atomic_max'?"},
        {"", "flaot a = 1;", "did you mean 'float'?"},
        {"", "retrun;", "did you mean 'return'?"},
        {"", "y[0] = X[0];", "did you mean 'x'?"},
        {"", "y[0] = z;", "'z' is not declared\n"},
        {"kernal j(f32 a[:]) {}", "", "1:1: error: 'kernal' is not a type; did you mean 'kernel'?"},
        {"struct Body { f32 mass; };", "Body b; y[0] = b.mas;", "Body has no member 'mas'; did you mean 'mass'?"},
        {"", "int i = blockIdx.x * blockDim.x + threadIdx.x;",
         "3:9: error: 'blockIdx' is not declared: write group_id(d)"},
        {"", "y[threadIdx.x] = 1;", "write local_id(d), or global_id(d)"},
        {"", "y[get_global_id(0)] = 1;", "write global_id(d)"},
        {"", "__shared__ float tile[16];", "write 'local'"},
        {"", "__syncthreads();", "write barrier()"},
        {"", "barrier(CLK_LOCAL_MEM_FENCE);", "takes no flags"},
        {"", "atomic_add(&y[0], 1);", "leave out the '&'"},
        {"", "size_t i = 0;", "write 'index'"},
        {"", "float4 v;", "named like f32x4"},
        {"", "printf(\"%f\", x[0]);", "a kernel cannot print"},
        {"", "y[0] = sizeof(x);", "size(A, axis)"},
        {"", "y[0] = ((f32 *)x)[0];", "no pointers"},
        {"", "local f32 a[16][16];", "as in tile[16, 16]"},
        {"", "local f32 a[4, 4]; y[0] = a[1][2];", "as in A[i, j]"},
        {"kernel j(local f32 a[:]) {}", "", "declare such an array inside"},
        {"", "y[global_id(3)] = 1;", "the dimensions 0, 1 and 2"},
        {"", "f32 m[2, 2] = {1, 2, 3, 4};", "as in {{1, 2}, {3, 4}}"},
        {"", "typedef f32 row[3];", "use a vector"},
        {"", "if (local_id(0) > 1) y[0] = 1;\nif (!in_range()) return;\nbarrier();", "the condition at test.pk:4:"},
        {"", "index j = local_id(0);\nfor (j = 0; j < 4; j++)\nbarrier();", "the condition at test.pk:4:"},
        {"", "for (;;) {\nbarrier();\nif (local_id(0)) break; }", "the condition at test.pk:5:"},
        {"", "y[0] = group_broadcast(1, local_id(0));", "needs all to name the same one"},
        {"", "local f32 a = 0;", "let one item set it"},
        {"", "f32 a[];", "needs its extent"},
        {"", "y[0] = 1 \xe2\x88\x92 2;", "it is not ASCII"},
        {"__global__ void j(float *a) {}", "", "1:1: error: '__global__' is not a type: write 'kernel name(...)'"},
        {"template <typename T> __global__ void j(T *a) {}", "", "generics follow the name"},
        {"static inline f32 f() { return 1; }", "", "leave it out"},
        {"kernel j(__global float *a) {}", "", "an array parameter is written 'f32 x[:]'"},
        {"kernel j(float *a) {}", "", "no pointers or references"},
        {"kernel j(float a[]) {}", "", "':' for each axis"},
        {"kernel j(float a[:][:]) {}", "", "as in A[:, :]"},
        {"struct P { f32 a; };", "P p; p->a = 1;", "take a member with '.'"},
        {"#include <math.h>", "", "need no #include"},
        {"#define N 16", "", "write 'const i32 N = 16;'"},
        {"", "#pragma unroll\nfor (;;) {}", "'unroll for (...)'"},
        {"f32 f(f32 a);", "", "no prototypes"},
        {"f32 f() { return later(); }\nf32 later() { return 1; }", "", "move its definition above"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        REFUSED(check(cases[i][0], cases[i][1]), PK_ERROR_SOURCE, cases[i][2]);
}

static void mistakes_with_vectors_switches_and_group_operations_are_named(void **state) {
    static const char *const cases[][3] = {
        {"", "f32x4 a; f32x2 b; a += b;", "f32x4 and f32x2 have different numbers of lanes"},
        {"", "f32x4 a = {1, 2};", "f32x4 has 4 lanes, but is given 2"},
        {"", "f32x2 a; y[0] = a.z;", "f32x2 has no member 'z'"},
        {"", "f32x2 a; y[0] = a[2];", "index 2 is outside 'a'"},
        {"", "f32x2 a; y[0] = a;", "f32x2 cannot be converted to f32"},
        {"", "f32x2 a; if (a < 1) return;", "use any(), all() or select()"},
        {"struct P { f32 a, b; };", "P p = {1, .a = 0};", "'a' is given twice"},
        {"", "vec<f32, 17> a;", "1 to 16 lanes"},
        {"", "y[0] = sum(x[0]);", "group_sum works across items"},
        {"", "y[0] = popcount(x[0]);", "popcount takes integers"},
        {"", "y[0] = erf(complex(x[0], 1));", "erf takes real numbers"},
        {"", "atomic_or(y[0], 1);", "atomic_or takes i32, u32, i64 or u64, not f32"},
        {"", "switch (x[0]) {}", "a switch needs an integer"},
        {"", "switch (global_id(0)) { case 1: case 2 - 1: ; }", "this label twice"},
        {"", "switch (global_id(0)) { case 1: continue; }", "inside a loop"},
        {"", "case 1: ;", "directly inside a switch"},
        {"", "y[0] = group_reduce(x[0], -);", "expected +, *"},
        {"", "y[0] = group_reduce(x[0], sqrt);", "'sqrt' must take two values"},
        {"", "y[0] = subgroup_reduce(x[0], ^);", "test.pk:3:8: error: '^' needs integers"},
        {"struct P { f32 a; };", "P p; p = subgroup_sum(p);", "test.pk:3:10: error: '+' needs a number, but this is P"},
        {"T f<T>(T a) { return a % 2; }", "y[0] = f(x[0]);", "^\ntest.pk:3:8: note: in this call of 'f'"},
        {"", "y[0] = combine(1, 2) + item_number();", "'combine' is not declared"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        REFUSED(check(cases[i][0], cases[i][1]), PK_ERROR_SOURCE, cases[i][2]);
}

static void a_barrier_that_only_some_items_reach_is_an_error(void **state) {
    static const char *const cases[][2] = {
        {"", "if (local_id(0) == 0) barrier();"},
        {"", "if (!in_range()) return; barrier();"},
        {"", "for (index i = global_id(0); i < 9; i++) barrier();"},
        {"", "for (i32 i = 0; i < 9; i++) { barrier(); if (x[global_id(0)] > 0) break; }"},
        {"", "for (i32 i = 0; i < 9; i++) { if (i == local_id(0)) continue; barrier(); }"},
        {"", "for (i32 i = 0; i < 9; i++) { barrier(); if (i == local_id(0)) return; }"},
        {"", "i32 n = 1; if (local_id(0) > 3) n = 2; while (n-- > 0) barrier();"},
        {"", "i32 a[2]; a[local_id(0) % 2] = 1; if (a[0]) barrier();"},
        {"", "if (atomic_add(y[0], 1) > 0) barrier();"},
        {"", "y[0] = in_range() ? subgroup_shuffle_xor(x[0], 1) : 0;"},
        {"", "if (subgroup_id() == 0) barrier();"},
        {"", "if (subgroup_lane() == 0) y[0] = subgroup_sum(1);"},
        {"", "if (subgroup_any(in_range())) y[0] = group_sum(1);"},
        {"", "if (group_scan(1, +) > 3) barrier();"},
        {"", "switch (local_id(0)) { case 0: barrier(); }"},
        {"", "i32x2 v; v[local_id(0) % 2] = 1; if (v.x) barrier();"},
        {"f32 f(f32 a, f32 b) { barrier(); return a; }", "y[0] = group_reduce(x[0], f);"},
        {"void f(index n) { if (n > 0) barrier(); }", "f(local_id(0));"},
        {"void f() { barrier(); }", "if (in_range()) f();"},
        {"void f(inout index n) { n = local_id(0); }", "index n = 0; f(n); if (n) barrier();"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        REFUSED(check(cases[i][0], cases[i][1]), PK_ERROR_SOURCE, "only some items of a group");
}

static void a_barrier_that_every_item_reaches_is_not(void **state) {
    static const char *const cases[][2] = {
        {"", "if (group_id(0) > 2) return; barrier();"},
        {"", "for (index n = group_size(0) / 2; n > 0; n /= 2) { if (local_id(0) < n) y[n] = 1; barrier(); }"},
        {"", "for (index i = local_id(0); i < 9; i++) { if (x[i] > 0) break; } barrier();"},
        {"", "local i32 done[1]; do { done[0] = x[local_id(0)] > 0; barrier(); } while (!done[0]);"},
        {"", "y[min(local_id(0), 3)] = 1; if (min(group_id(0), 3)) barrier();"},
        {"", "if (x[0] > 0) barrier();"},
        {"", "while (group_any(x[global_id(0)] > 0)) barrier();"},
        {"", "if (group_broadcast(local_id(0), 3) > 1) barrier();"},
        {"", "if (subgroup_id() == 0 && subgroup_max(local_id(0)) > 1) y[0] = subgroup_sum(1);"},
        {"", "switch (group_id(0)) { case 0: barrier(); break; default: return; } barrier();"},
        {"void f(index n, inout index m) { if (n > 0) barrier(); m++; }", "index m = local_id(0); f(group_id(0), m);"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        OK(check(cases[i][0], cases[i][1]));
}

static void dead_branches_are_not_checked_and_names_may_shadow_built_ins(void **state) {
    OK(check("const bool COMPLEX = false;", "if (COMPLEX) y[0] = complex(1, 2); y[0] = COMPLEX ? y : 1;"));
    OK(check("f32 sin(f32 a) { return a; }",
             "f32 acc = 0, size = 1, local = 2; i32 index = 0; y[index] = sin(acc + size + local);"));
    OK(check("struct P { f32x4 v; f32 m[2, 2]; };", "P p = {0}, all[2, 2] = {0}; f32x4 v = {0}; f32 m[2, 2] = {0};"));
    OK(check("const f32 t[] = {1, 2}; T times<T, i32 N>(T a) { return N * a; }",
             "(void)x; y[size(t, 0)] = times<2>(t[1]);"));
    OK(check("typedef f32 f32x4; half sum<half>(half vec) { return vec; }",
             "f32x4 dot = 1, M_PI = 3; y[0] = sum(dot);"));
}

/* Both arrays are strided. */
static void the_profiler_learns_how_each_array_is_reached(void **state) {
    OK(check("", "index i = global_id(0); y[i] = x[group_id(0)];"));
    assert_int_equal(accesses[0], PK_ACCESS_WRITE | PK_ACCESS_SCATTERED);
    assert_int_equal(accesses[1], PK_ACCESS_READ);
    OK(check("void f(f32 a[:], const f32 b[:]) { atomic_add(a[0], size(b, 0)); }", "if (local_id(0) == 0) f(y, x);"));
    assert_int_equal(accesses[0], PK_ACCESS_READ | PK_ACCESS_WRITE | PK_ACCESS_ATOMIC);
    assert_int_equal(accesses[1], 0);
}

static void what_the_device_lacks_is_named(void **state) {
    REFUSED(check("", "f64 wide = x[0];"), PK_ERROR_UNSUPPORTED, "a small device has no f64");
    OK(check("", "auto narrow = 0.1; y[0] = narrow * global_id(0) * 2.5;"));
    REFUSED(check("", "local i64 n[1]; atomic_add(n[0], 1);"), PK_ERROR_UNSUPPORTED, "no 64-bit atomics");
    REFUSED(check("", "local f32 a[4096], b[4097];"), PK_ERROR_LIMIT, "with 'b', local arrays need 32772 bytes");
    REFUSED(check("", "local index a[4000]; local f32 b[4000];"), PK_ERROR_LIMIT, "an index has 8 bytes, so use i32");
    REFUSED(check("", "f32 a[1 << 20];"), PK_ERROR_LIMIT, "private arrays need");
    REFUSED(check("", "f32 a[1 << 20, 1 << 20, 1 << 30];"), PK_ERROR_LIMIT, "larger than any device");
}

static void limits_are_refused_by_name(void **state) {
    REFUSED(check("", repeated("(", 100000, "1", ")")), PK_ERROR_LIMIT, "256 levels of nesting");
    REFUSED(check("", repeated("{", 257, "", "}")), PK_ERROR_LIMIT, "256 levels of nesting");
    REFUSED(check("", repeated("- ", 100000, "1;", "")), PK_ERROR_LIMIT, "256 levels of nesting");
    REFUSED(check(repeated("    ", 1 << 20, "", ""), ""), PK_ERROR_LIMIT, "4 MiB");
    OK(check("", repeated("if (x[0] > 0) {", 250, "y[0] = 1;", "}")));
    OK(check("", repeated("x[1] + ", 20000, "1;", ""))); /* length is not nesting */
}

static void helpers_that_multiply_or_chain_without_end_are_refused(void **state) {
    for (int is_chain = 0; is_chain < 2; is_chain++) {
        pk_text text = {0};
        const int count = is_chain ? 5000 : 60;
        pk_text_print(&text, "f32 h0(f32 a) { return a + 1; }\n");
        for (int i = 1; i <= count; i++)
            pk_text_print(&text,
                          is_chain ? "f32 h%d(f32 a) { return h%d(a); }\n" : "f32 h%d(f32 a) { return h%d(h%d(a)); }\n",
                          i, i - 1, i - 1);
        char body[64];
        snprintf(body, sizeof body, "y[0] = h%d(x[0]);", count);
        const pk_status status = check(text.data, body);
        pk_text_free(&text);
        REFUSED(status, PK_ERROR_LIMIT, is_chain ? "nest too deeply" : "with its helpers inlined");
    }
}

SUITE(messages, TEST(resident_needs_a_group_and_a_count_that_a_device_could_hold),
      TEST(an_error_gives_file_line_column_and_the_source_line), TEST(mistakes_are_named),
      TEST(what_a_newcomer_types_gets_our_way_of_writing_it),
      TEST(mistakes_with_vectors_switches_and_group_operations_are_named),
      TEST(the_profiler_learns_how_each_array_is_reached), TEST(a_barrier_that_only_some_items_reach_is_an_error),
      TEST(a_barrier_that_every_item_reaches_is_not),
      TEST(dead_branches_are_not_checked_and_names_may_shadow_built_ins), TEST(what_the_device_lacks_is_named),
      TEST(limits_are_refused_by_name), TEST(helpers_that_multiply_or_chain_without_end_are_refused));
