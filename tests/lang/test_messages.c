/* What the front end accepts and refuses. It needs no device. */
#include <stdio.h>
#include <string.h>

#include "core/lang/lang.h"
#include "tests/support/harness.h"

static pk_traits traits;

/* Checks a kernel `k` whose parameters are f32 y[:] and const f32 x[:], or fewer. */
static pk_status check_source(const char *text) {
    const pk_source source = {"test.pk", text};
    const pk_spec vector = {
        .role = PK_ROLE_ARRAY, .type = PK_F32, .even_chunk = 1, .aligned_chunk = 1, .part_count = 1};
    const pk_request request = {.kernel = "k",
                                .arguments = (const pk_named_spec[]){{"y", 0, vector}, {"x", 0, vector}},
                                .argument_count = 2,
                                .range_rank = 1,
                                .traits = &traits,
                                .preludes = (const pk_source *[]){&pk_source_opencl_prelude, NULL}};
    pk_module *module;
    pk_generated generated = {0};
    PK_TRY(pk_module_parse(&module, NULL, 0, (const pk_source *[]){&source}, 1));
    const pk_status status = pk_module_generate(module, &request, &generated);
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
        {"void f(index n, inout index m) { if (n > 0) barrier(); m++; }", "index m = local_id(0); f(group_id(0), m);"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        OK(check(cases[i][0], cases[i][1]));
}

static void dead_branches_are_not_checked_and_names_may_shadow_built_ins(void **state) {
    OK(check("const bool COMPLEX = false;", "if (COMPLEX) y[0] = complex(1, 2); y[0] = COMPLEX ? y : 1;"));
    OK(check("f32 sin(f32 a) { return a; }",
             "f32 acc = 0, size = 1, local = 2; i32 index = 0; y[index] = sin(acc + size + local);"));
}

static void what_the_device_lacks_is_named(void **state) {
    REFUSED(check("", "f64 wide = x[0];"), PK_ERROR_UNSUPPORTED, "a small device has no f64");
    OK(check("", "auto narrow = 0.1; y[0] = narrow * global_id(0) * 2.5;"));
    REFUSED(check("", "local i64 n[1]; atomic_add(n[0], 1);"), PK_ERROR_UNSUPPORTED, "no 64-bit atomics");
    REFUSED(check("", "local f32 a[4096], b[4097];"), PK_ERROR_LIMIT, "with 'b', local arrays need 32772 bytes");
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

SUITE(messages, TEST(an_error_gives_file_line_column_and_the_source_line), TEST(mistakes_are_named),
      TEST(a_barrier_that_only_some_items_reach_is_an_error), TEST(a_barrier_that_every_item_reaches_is_not),
      TEST(dead_branches_are_not_checked_and_names_may_shadow_built_ins), TEST(what_the_device_lacks_is_named),
      TEST(limits_are_refused_by_name), TEST(helpers_that_multiply_or_chain_without_end_are_refused));
