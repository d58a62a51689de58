/* Programs built against the library, as its users build them. */
#include <string.h>

#include "tests/support/shell.h"

#define STRICT " -Wall -Wextra -pedantic -Werror -I" SOURCE_ROOT "/include "
#define SHARED " -L" BUILD_ROOT " -lpolykern -Wl,-rpath," BUILD_ROOT

static const char *readme_example(void) {
    const char *start = strstr(read_text(SOURCE_ROOT "/README.md"), "```c\n");
    assert_non_null(start);
    start += strlen("```c\n");
    const size_t length = (size_t)(strstr(start, "```") - start);
    return scratch_file("first.c", memcpy(keep_memory(length + 1), start, length));
}

static void check_program(const char *compiler, const char *source, const char *libraries, const char *expected) {
    const char *program = scratch_path("program");
    const outcome got = shell("%s" STRICT "%s %s -o %s && %s", compiler, source, libraries, program, program);
    ENDED(got, 0, "");
    assert_string_equal(got.out, expected);
}

static void the_readme_example_runs_with_the_shared_and_the_static_library(void **state) {
    check_program("cc -std=c11", readme_example(), SHARED, "3 1 2\n");
    check_program("cc -std=c11", readme_example(), BUILD_ROOT "/libpolykern.a -lm -ldl -pthread", "3 1 2\n");
}

static void the_macros_work_in_cpp(void **state) {
    SKIP_WITHOUT_TOOL(shell("c++ --version").status != 0, "there is no C++ compiler");
    check_program("c++ -std=c++11", SOURCE_ROOT "/tests/tools/macros.cpp", SHARED, "17.5\n");
}

static void the_library_links_no_vendor_and_exports_only_its_own_names(void **state) {
    outcome got = shell("readelf -d " BUILD_ROOT "/libpolykern.so | grep NEEDED");
    assert_non_null(strstr(got.out, "libc.so"));
    got = shell("readelf -d " BUILD_ROOT
                "/libpolykern.so | grep NEEDED | grep -vE 'lib(c|m|dl|pthread|asan|ubsan|tsan)[.]so|ld-linux'");
    assert_string_equal(got.out, "");
    got = shell("nm -g --defined-only " BUILD_ROOT "/libpolykern.a | grep ' [A-Z] ' | grep -vE ' (__odr_asan.)?pk_'");
    assert_string_equal(got.out, "");
    got = shell("for name in $(nm -D --defined-only " BUILD_ROOT "/libpolykern.so | cut -d' ' -f3); do "
                "grep -qE \"^PK_API .*[ *]$name[(]\" " SOURCE_ROOT "/include/polykern/*.h || echo $name; done");
    assert_string_equal(got.out, "");
}

static void the_library_has_every_function_that_the_headers_declare(void **state) {
    const outcome got =
        shell("cd " SOURCE_ROOT "; grep -ohP '^PK_API .*?\\Kpk_\\w+(?=[(])' include/polykern/*.h | sort");
    CONTAINS(got.out, "pk_matvec\n");
    assert_string_equal(shell("nm -D --defined-only " BUILD_ROOT "/libpolykern.so | cut -d' ' -f3 | sort").out,
                        got.out);
}

SUITE(building, TEST(the_readme_example_runs_with_the_shared_and_the_static_library), TEST(the_macros_work_in_cpp),
      TEST(the_library_links_no_vendor_and_exports_only_its_own_names),
      TEST(the_library_has_every_function_that_the_headers_declare));
