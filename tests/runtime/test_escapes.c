/* A user's names and text stay data: in generated source, in the cache's paths and in a trace. */
#include <stdio.h>
#include <string.h>

#include "tests/support/shell.h"

#define HOSTILE "../../evil\"\\\n#error evil\n*/ %s%n ?\?/\n\x01\xff'"

static void operand_names_must_be_words(void **state) {
    static const char *const names[] = {"x; y", "x[0]", "x*/", "x\n#error", "x\\", "", " x", "1x", "x y", "é", HOSTILE};
    pk_array *x = VECTOR(PK_F32, 1), *out = SCALAR(PK_F32, 0);
    for (int i = 0; i < LENGTH(names); i++) {
        const pk_arg operands[] = {PK_ARG("x", x), PK_ARG(names[i], x)};
        REFUSED(pk_map(q, "x = 2", 2, operands, NULL), PK_ERROR_ARGUMENT, "name");
        REFUSED(pk_reduce(q, out, PK_SUM, "x", 2, operands, NULL), PK_ERROR_ARGUMENT, "name");
    }
    HOLDS(x, 1);
}

static void a_formula_cannot_close_what_is_around_it(void **state) {
    static const char *const texts[] = {
        "x; } kernel k() { x", "x) + (x", "x /*", "x\n#define y", "x \\\n", "out[0]", "operand00"};
    pk_array *x = VECTOR(PK_F32, 1, 2), *out = SCALAR(PK_F32, 0);
    for (int i = 0; i < LENGTH(texts); i++) {
        char statement[64];
        snprintf(statement, sizeof statement, "x = %s", texts[i]);
        REFUSED(pk_map(q, statement, PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_SOURCE, "<map>:");
        REFUSED(pk_reduce(q, out, PK_SUM, texts[i], PK_ARGS(PK_ARG("x", x)), NULL), PK_ERROR_SOURCE, "<reduce>:");
        REFUSED(pk_reduce(q, out, PK_CUSTOM, "x", PK_ARGS(PK_ARG("x", x)),
                          PK_PARAMS(pk_reduce_params, .combine = texts[i])),
                PK_ERROR_SOURCE, NULL);
    }
    OK(pk_reduce(q, out, PK_SUM, "x // a comment that ends the text \\", PK_ARGS(PK_ARG("x", x)), NULL));
    HOLDS(out, 3);
}

/* Its names mean something to a vendor's compiler, or to the code that the library adds. */
static const char awkward[] = "// evil ?\?/\n"
                              "/* evil \\ \"\n#error evil */\n"
                              "struct __global { f32 threadIdx, __LINE__; };\n"
                              "f32 pk_main(__global defined) { return defined.threadIdx + defined.__LINE__; }\n"
                              "kernel __kernel(f32 PK_WORD[:], f32 c) {\n"
                              "    local f32 __shared__[1];\n"
                              "    __global _Pragma = {c, 2};\n"
                              "    f32 asm = pk_main(_Pragma), item = 10, a0_PK_WORD = 100;\n"
                              "    __shared__[0] = asm + item + a0_PK_WORD;\n"
                              "    PK_WORD[0] = __shared__[0];\n"
                              "}";

static pk_program *awkward_program(void) {
    pk_program *program;
    OK(pk_program_create(&program, awkward, PK_PARAMS(pk_program_params, .name = HOSTILE)));
    return keep_handle(program, pk_program_release);
}

static void launch_awkward(void) {
    pk_array *y = VECTOR(PK_F32, 0);
    OK(pk_launch(q, awkward_program(), "__kernel", PK_SHAPE(1), PK_ARGS(ARG(y), ARG(1)),
                 PK_PARAMS(pk_launch_params, .group = {1})));
    OK(pk_map(q, "y += 1 /* \" \\ \x01 \xff */", PK_ARGS(PK_ARG("y", y)), PK_PARAMS(pk_map_params, .name = HOSTILE)));
    HOLDS(y, 114);
}

static void no_comment_or_file_name_reaches_a_vendor_and_no_name_clashes(void **state) {
    for (int i = 0; i < 2 * pk_backend_count(); i++) {
        char *source;
        OK(pk_program_emit(&source, awkward_program(), "__kernel", 0, NULL,
                           PK_PARAMS(pk_compile_params, .backend = pk_backend_name(i / 2), .check = i % 2)));
        keep_handle(source, pk_source_free);
        assert_null(strstr(source, "evil"));
    }
    launch_awkward();
}

static void an_architecture_cannot_carry_other_options(void **state) {
    static const char *const ways[][2] = {{"cuda", "sm_90 -I/evil"}, {"hip", "gfx90a -o evil"}, {"hip", "../gfx90a"}};
    for (int i = 0; i < LENGTH(ways); i++)
        REFUSED(pk_program_check(awkward_program(), "__kernel", 0, NULL,
                                 PK_PARAMS(pk_compile_params, .backend = ways[i][0], .architecture = ways[i][1])),
                PK_ERROR_ARGUMENT, "architecture");
}

static void cache_files_are_named_by_hashes_and_a_trace_stays_json(void **state) {
    SKIP_WITHOUT_TOOL(shell("command -v python3").status != 0, "python3 is not installed");
    const char *folder = scratch_path("escapes"), *trace = scratch_path("escapes.json");
    use_queue(PK_PARAMS(pk_queue_params, .cache_dir = folder, .cache_limit = 1 << 24, .profile = trace, .check = 1));
    launch_awkward();
    OK(pk_queue_wait(q));
    assert_string_equal(
        shell("cd %s && find . -type f | grep -vxE '\\./polykern-[0-9]+/([0-9a-f]{16}\\.[a-z]+|tally)'", folder).out,
        "");
    const outcome names =
        shell("python3 -c 'import json, sys; print(*(e[\"name\"] for e in json.load(sys.stdin)))' <%s", trace);
    ENDED(names, 0, "");
    CONTAINS(names.out, "__kernel");
    CONTAINS(names.out, "evil\"\\");
}

SUITE(escapes, TEST(operand_names_must_be_words), TEST(a_formula_cannot_close_what_is_around_it),
      TEST(no_comment_or_file_name_reaches_a_vendor_and_no_name_clashes),
      TEST(an_architecture_cannot_carry_other_options), TEST(cache_files_are_named_by_hashes_and_a_trace_stays_json));
