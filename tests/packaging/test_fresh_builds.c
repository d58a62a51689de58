/* Polykern built anew from its source: as a subproject, and with other options. Nothing is optimised, to be quick. */
#include "tests/packaging/consumer.h"

#define INSTALLED "cd $PREFIX; find . ! -type d | sort | xargs"

/* A copy, so that no build can write into the checkout. */
static void copy_source(const char *folder) {
    RUN("mkdir -p %s; cd %s; for part in meson.build meson_options.txt backends bench bindings core examples include "
        "kernels packaging tools; do cp -R " SOURCE_ROOT "/$part .; done",
        folder, folder);
}

static void a_subproject_builds_only_the_library_and_installs_nothing(void **state) {
    SKIP_WITHOUT_TOOL(lacks("c++"), "there is no C++ compiler");
    start_consumer(scratch_path("static-parent"));
    copy_source("subprojects/polykern");
    write_consumer_file("meson.build", listing_with("dependency("),
                        "\nadd_languages('cpp', native: false)\n"
                        "executable('cpp', 'app.cpp', dependencies: polykern)\n"
                        "shared_library('first', 'solver.c', dependencies: polykern)\n"
                        "shared_library('second', 'solver.c', dependencies: polykern)\n"
                        "assert(import('fs').is_file(polykern.get_variable('fortran_source')))\n");
    RUN("meson setup out --prefix=$PREFIX --buildtype=plain --fatal-meson-warnings; meson install -C out");
    assert_string_equal(RUN(INSTALLED), "./bin/app\n");
    assert_string_equal(RUN("cd out/subprojects; find . -type f '(' -perm -u+x -o -name '*.a' ')' | sort | xargs"),
                        "./polykern/embed ./polykern/libpolykern.a\n");
    check_app("$PREFIX/bin/app", false);
    check_app("out/cpp", false);
    check_two_solvers("out/libfirst.so", "out/libsecond.so");
}

static void a_shared_subproject_installs_only_the_library(void **state) {
    SKIP_UNLESS_FULL();
    start_consumer(scratch_path("shared-parent"));
    copy_source("subprojects/polykern");
    write_consumer_file("meson.build", listing_with("dependency("), "\n");
    RUN("meson setup out --prefix=$PREFIX --libdir=lib --buildtype=plain -Dpolykern:default_library=shared; "
        "meson install -C out");
    assert_string_equal(RUN(INSTALLED),
                        "./bin/app ./lib/libpolykern.so ./lib/libpolykern.so.0 ./lib/libpolykern.so." PK_VERSION "\n");
    assert_string_equal(RUN("LD_LIBRARY_PATH=$PREFIX/lib $PREFIX/bin/app"), PRODUCT);
}

static void check_pkg_config_and_cmake(bool is_shared) {
    RUN("%s", listing_with("cc app.c -o app $(pkg-config --cflags"));
    check_app("./app", is_shared);
    write_consumer_file("CMakeLists.txt", listing_with("find_package"), "\n");
    RUN("rm -rf out; cmake -S . -B out -G Ninja; cmake --build out");
    check_app("out/app", is_shared);
    if (has_mpi_library())
        check_cmake_mpi();
}

static void the_manuals_commands_install_each_kind_of_library(void **state) {
    SKIP_UNLESS_FULL();
    SKIP_WITHOUT_TOOL(lacks("cmake"), "there is no CMake");
    start_consumer(scratch_path("fresh"));
    copy_source("source");
    RUN("cd source; meson() { if [ $1 = setup ]; then command meson \"$@\" --buildtype=plain; "
        "else command meson \"$@\"; fi; }; %s",
        listing_with("meson install"));
    check_pkg_config_and_cmake(true);

    RUN("rm -r $PREFIX; cd source; meson configure build -Ddefault_library=static; meson install -C build");
    assert_string_equal(RUN("find $PREFIX -name '*.so*'; $PREFIX/bin/polykern --version"), "polykern " PK_VERSION "\n");
    check_pkg_config_and_cmake(false);

    /* Folders at other depths, and a tree that is moved with nothing mended. */
    RUN("rm -r $PREFIX; cd source; meson configure build -Ddefault_library=shared --prefix=$PREFIX-first "
        "--bindir=libexec/deep/bin --includedir=lib/headers -Dpkgconfig.relocatable=true; meson install -C build; "
        "mv $PREFIX-first $PREFIX");
    assert_string_equal(RUN("find $PREFIX -name '*.a'; $PREFIX/libexec/deep/bin/polykern --version"),
                        "polykern " PK_VERSION "\n");
    check_pkg_config_and_cmake(true);
}

SUITE(fresh_builds, TEST(a_subproject_builds_only_the_library_and_installs_nothing),
      TEST(a_shared_subproject_installs_only_the_library), TEST(the_manuals_commands_install_each_kind_of_library));
