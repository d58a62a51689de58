/* This build, installed and then moved, and what its users build against it. */
#include <stdio.h>
#include <string.h>

#include "tests/packaging/consumer.h"

#define STRICT "-Wall -Wextra -pedantic -Werror"
#define SHARED_FLAGS "$(pkg-config --cflags --libs polykern) -Wl,-rpath,$(pkg-config --variable=libdir polykern)"
#define STATIC_FLAGS "$(pkg-config --static --cflags --libs polykern | sed 's/-lpolykern/-l:libpolykern.a/')"
#define LIB_DIR "$(pkg-config --variable=libdir polykern)"
#define CMAKE "cmake -S . -B out -G Ninja"

static void the_tree_has_what_it_should_and_no_more(void **state) {
    start_with_installed_build();
    assert_string_equal(
        RUN("cd $PREFIX; find . ! -type d ! -name '*.h' ! -iname '*mpi*' -printf '%%f\\n' | sort | xargs"),
        "PolykernConfig.cmake PolykernConfigVersion.cmake libpolykern.a libpolykern.so libpolykern.so.0 "
        "libpolykern.so." PK_VERSION " polykern polykern.1 polykern.f90 polykern.pc\n");
    RUN("diff -r -x polykern.f90 -x '*mpi.*' " SOURCE_ROOT "/include $PREFIX/include");
    assert_string_equal(RUN("cd " LIB_DIR "; readlink libpolykern.so libpolykern.so.0"),
                        "libpolykern.so.0\nlibpolykern.so." PK_VERSION "\n");
    CONTAINS(RUN("readelf -d " LIB_DIR "/libpolykern.so"), "soname: [libpolykern.so.0]");
    assert_string_equal(RUN("pkg-config --modversion polykern"), PK_VERSION "\n");
    assert_string_equal(RUN("nm -D --defined-only " LIB_DIR "/libpolykern.so | grep -v ' T pk_' || true"), "");
}

static void each_header_stands_alone_in_c_and_cpp(void **state) {
    SKIP_WITHOUT_TOOL(lacks("c++"), "there is no C++ compiler");
    start_with_installed_build();
    RUN("for header in $(ls $PREFIX/include/polykern/*.h | grep -v /mpi.h); do "
        "echo \"#include <polykern/${header##*/}>\" >only_${header##*/}.c; done; "
        "cc -std=c11 " STRICT " -fsyntax-only $(pkg-config --cflags polykern) only_*.c; "
        "c++ -std=c++11 " STRICT " -fsyntax-only $(pkg-config --cflags polykern) -x c++ only_*.c");
}

static void the_command_runs_from_any_prefix(void **state) {
    start_with_installed_build();
    assert_string_equal(RUN("env -i $PREFIX/bin/polykern --version"), "polykern " PK_VERSION "\n");
    CONTAINS(RUN("env -u LD_LIBRARY_PATH ldd $PREFIX/bin/polykern | grep libpolykern"), scratch_path("prefix"));
    CONTAINS(RUN("ln -s $PREFIX/bin/polykern link; ./link info"), device.name);
}

static void the_manual_page_agrees_with_the_help(void **state) {
    SKIP_WITHOUT_TOOL(lacks("groff"), "there is no groff");
    start_with_installed_build();
    assert_string_equal(RUN("$PREFIX/bin/polykern --help >help; "
                            "groff -man -ww -Tascii -P-cbou -rLL=200n $PREFIX/share/man/man1/polykern.1 2>&1 >page"),
                        "");
    CONTAINS(RUN("cat page"), "Polykern " PK_VERSION);

    const char *usage = RUN("sed '/^$/,$d; s/^usage://; s/^ *//' help");
    CONTAINS(usage, "polykern cache info|clear\n");
    assert_string_equal(RUN("sed '1,/^SYNOPSIS/d; /^$/,$d; s/^ *//' page"), usage);

    /* Every command and every option has an item of its own, and nothing else does. */
    assert_string_equal(RUN("sed '1,/^COMMANDS/d; /^OPTIONS/,$d' page | grep -oP '^ {7}\\K[a-z]+' | sort -u"),
                        RUN("sed '1,/^$/d' help | grep -oE '^[a-z]+' | sort -u"));
    const char *options = RUN("sed '1,/^$/d' help | grep -oP ' \\K--?[a-zA-Z]+' | sort -u");
    CONTAINS(options, "--transpose\n");
    assert_string_equal(RUN("sed '1,/^OPTIONS/d; /^ENVIRONMENT/,$d' page | grep -oP ' \\K--?[a-zA-Z]+' | sort -u"),
                        options);
    assert_string_equal(
        RUN("grep -oE 'POLYKERN_[A-Z_]+' page | sort -u"),
        RUN("grep -rohP '\"\\KPOLYKERN_[A-Z_]+(?=\")' " SOURCE_ROOT "/core " SOURCE_ROOT "/backends | sort -u"));
}

static void pkg_config_serves_c_with_either_library(void **state) {
    start_with_installed_build();
    RUN("%s", listing_with("cc app.c -o app $(pkg-config --cflags"));
    check_app("./app", true);
    RUN("%s", listing_with("--static"));
    check_app("./app", false);
}

static void pkg_config_serves_cpp_with_either_library(void **state) {
    SKIP_WITHOUT_TOOL(lacks("c++"), "there is no C++ compiler");
    start_with_installed_build();
    RUN("c++ -std=c++11 " STRICT " -c app.cpp $(pkg-config --cflags polykern); "
        "c++ app.o -o shared " SHARED_FLAGS "; c++ app.o -o static " STATIC_FLAGS);
    check_app("./shared", true);
    check_app("./static", false);
}

static void meson_finds_the_installed_library(void **state) {
    start_with_installed_build();
    write_consumer_file("meson.build", listing_with("dependency("),
                        "\nexecutable('static', 'app.c', dependencies: dependency('polykern', static: true))\n");
    RUN("meson setup out; ninja -C out");
    check_app("out/app", true);
    check_app("out/static", false);
}

static void cmake_serves_c_and_cpp_with_either_library(void **state) {
    SKIP_WITHOUT_TOOL(lacks("cmake") || lacks("c++"), "there is no CMake, or no C++ compiler");
    start_with_installed_build();
    write_consumer_file("CMakeLists.txt", listing_with("find_package"),
                        "\nenable_language(CXX)\n"
                        "find_package(Polykern REQUIRED COMPONENTS static)\n"
                        "add_executable(cpp app.cpp)\n"
                        "target_link_libraries(cpp PRIVATE Polykern::polykern)\n"
                        "add_executable(static app.c)\n"
                        "target_link_libraries(static PRIVATE Polykern::static)\n"
                        "foreach(name first second)\n"
                        "  add_library(${name} SHARED solver.c)\n"
                        "  target_link_libraries(${name} PRIVATE Polykern::static)\n"
                        "endforeach()\n");
    RUN(CMAKE " -Werror=dev; cmake --build out");
    check_app("out/app", true);
    check_app("out/cpp", true);
    check_app("out/static", false);
    check_two_solvers("out/libfirst.so", "out/libsecond.so");
}

static void cmake_serves_the_mpi_library(void **state) {
    start_with_installed_build();
    SKIP_WITHOUT_TOOL(lacks("cmake") || !has_mpi_library(), "there is no CMake, or no MPI");
    check_cmake_mpi();
}

static void cmake_refuses_versions_and_components_that_it_lacks(void **state) {
    static const struct {
        const char *request, *refusal;
    } cases[] = {
        {"", NULL},
        {"0.0.1", NULL},
        {PK_VERSION " EXACT", NULL},
        {"0.0.1..." PK_VERSION, NULL},
        {"OPTIONAL_COMPONENTS quantum", NULL},
        {"99", "version: " PK_VERSION},
        {"0.0.1 EXACT", "version: " PK_VERSION},
        {"0.0.1...<" PK_VERSION, "version: " PK_VERSION},
        {"COMPONENTS quantum", "has no component 'quantum'"},
    };
    SKIP_WITHOUT_TOOL(lacks("cmake"), "there is no CMake");
    start_with_installed_build();
    for (int i = 0; i < LENGTH(cases); i++) {
        char request[128];
        snprintf(request, sizeof request, "find_package(Polykern %s REQUIRED)\n", cases[i].request);
        write_consumer_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(app C)\n", request);
        ENDED(consumer_shell(CMAKE), cases[i].refusal != NULL, cases[i].refusal ? cases[i].refusal : "");
    }
}

static void two_static_copies_in_one_process_do_not_disturb_each_other(void **state) {
    start_with_installed_build();
    RUN("cc -shared -fPIC solver.c -o first.so " STATIC_FLAGS "; cp first.so second.so");
    check_two_solvers("./first.so", "./second.so");

    /* Without the flag they would, which shows that the check can tell. */
    RUN("cc -shared -fPIC solver.c -o first.so -I$PREFIX/include " LIB_DIR "/libpolykern.a -lm -ldl -pthread; "
        "cp first.so second.so");
    CONTAINS(RUN("./two_solvers ./first.so ./second.so"), "errors: shared\n");
}

static void a_static_copy_and_the_shared_library_do_not_disturb_each_other(void **state) {
    start_with_installed_build();
    RUN("cc -shared -fPIC solver.c -o shared.so " SHARED_FLAGS
        "; cc -shared -fPIC solver.c -o static.so " STATIC_FLAGS);
    check_two_solvers("./shared.so", "./static.so");
    check_two_solvers("./static.so", "./shared.so");
}

static void the_fortran_module_agrees_with_the_headers(void **state) {
    static const char *const mistakes[][2] = {
        {"s/PK_F16, PK_BF16/PK_BF16, PK_F16/; s/:: size = 64/:: size = 56/",
         "a_pk_wrap_params%size is 56, but 64 in C"},
        {"s/, PK_CUSTOM//; s/(c_size_t), value :: bytes/(c_int), value :: bytes/", "pk_array_read is "},
        {"s/type(c_ptr), value :: queue$/type(c_ptr) :: queue/", "pk_queue_wait is "},
    };
    SKIP_WITHOUT_TOOL(lacks("gfortran") || lacks("python3"), "there is no gfortran, or no python3");
    start_with_installed_build();
    const char *compare = "python3 " SOURCE_ROOT "/tests/packaging/compare_fortran.py polykern.f90 $PREFIX/include";
    RUN("cp $(pkg-config --variable=fortran_source polykern) .; gfortran -std=f2018 " STRICT " -c polykern.f90; %s",
        compare);
    for (int i = 0; i < LENGTH(mistakes) && is_full_run(); i++)
        ENDED(
            consumer_shell("sed '%s' $PREFIX/include/polykern/polykern.f90 >polykern.f90; %s", mistakes[i][0], compare),
            1, mistakes[i][1]);
}

static void check_fortran_app(const char *program) {
    const char *out = RUN("%s", program);
    CONTAINS(out, "lists: 5154 1114 3134\n"
                  "twice, plus 1: 10309 2229 6269\n"
                  "set of 1: 14 24 34 44 54\n"
                  "set of 2: 1114 2124 3134 4144 5154\n"
                  "sparse: -98 0 -460\n"
                  "pk_array_view: ");
}

static void fortran_multiplies_its_own_matrix_through_one_based_lists_and_sets(void **state) {
    SKIP_WITHOUT_TOOL(lacks("gfortran") || lacks("cmake"), "there is no gfortran, or no CMake");
    start_with_installed_build();
    CONTAINS(RUN("sed 's/^ *//' app.f90"), listing_with("call check("));
    RUN("gfortran() { command gfortran -std=f2018 -O2 " STRICT " \"$@\"; }; %s", listing_with("gfortran"));
    check_fortran_app("./app");

    write_consumer_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.12...3.25)\nproject(app Fortran)\n",
                        "find_package(Polykern REQUIRED)\n"
                        "add_executable(app app.f90 ${Polykern_FORTRAN_SOURCE})\n"
                        "target_link_libraries(app PRIVATE Polykern::static)\n");
    RUN("FFLAGS=-fcheck=all " CMAKE "; cmake --build out");
    check_fortran_app("out/app");
}

SUITE(install, TEST(the_tree_has_what_it_should_and_no_more), TEST(each_header_stands_alone_in_c_and_cpp),
      TEST(the_command_runs_from_any_prefix), TEST(the_manual_page_agrees_with_the_help),
      TEST(pkg_config_serves_c_with_either_library), TEST(pkg_config_serves_cpp_with_either_library),
      TEST(meson_finds_the_installed_library), TEST(cmake_serves_c_and_cpp_with_either_library),
      TEST(cmake_serves_the_mpi_library), TEST(cmake_refuses_versions_and_components_that_it_lacks),
      TEST(two_static_copies_in_one_process_do_not_disturb_each_other),
      TEST(a_static_copy_and_the_shared_library_do_not_disturb_each_other),
      TEST(the_fortran_module_agrees_with_the_headers),
      TEST(fortran_multiplies_its_own_matrix_through_one_based_lists_and_sets));
