#include "tests/packaging/consumer.h"

#include <stdio.h>
#include <string.h>

static char folder[512], install_prefix[512];

const char *listing_with(const char *part) {
    const char *start = read_text(SOURCE_ROOT "/docs/installing.md");
    while ((start = strstr(start, "```"))) {
        start = strchr(start, '\n') + 1;
        const size_t length = (size_t)(strstr(start, "\n```") - start);
        const char *listing = memcpy(keep_memory(length + 1), start, length);
        if (strstr(listing, part))
            return listing;
        start += length + strlen("\n```");
    }
    FAIL("docs/installing.md has no listing with: %s", part);
}

void start_consumer(const char *prefix) {
    static int count;
    snprintf(folder, sizeof folder, "%s-%d", scratch_path("consumer"), ++count);
    snprintf(install_prefix, sizeof install_prefix, "%s", prefix);
    ENDED(shell("cp -R " SOURCE_ROOT "/tests/consumers %s", folder), 0, "");
}

outcome consumer_shell(const char *format, ...) {
    char command[2048];
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(command, sizeof command, format, args);
    va_end(args);
    assert_in_range(length, 0, sizeof command - 1);
    return shell("set -e; cd %s; export PREFIX=%s; export CMAKE_PREFIX_PATH=$PREFIX PKG_CONFIG_PATH= "
                 "PKG_CONFIG_LIBDIR=$(find $PREFIX -name pkgconfig 2>/dev/null) LC_ALL=C; unset DESTDIR; %s",
                 folder, install_prefix, command);
}

const char *output_or_fail(outcome got, const char *file, int line) {
    /* Build tools put their errors last, and on either stream. */
    const size_t length = strlen(got.out), shown = 600;
    if (got.status != 0) {
        print_error("%s\n", got.out + (length > shown ? length - shown : 0));
        fail_test(file, line, "a command ended with status %d:\n%.900s", got.status, got.err);
    }
    return got.out;
}

/* Meson writes a log into the build folder, which other suites share, so it installs from a stand-in. It would install
 * a link as a link, so only folders are linked. The tree then goes to a prefix that the build has never heard of. */
void start_with_installed_build(void) {
    static bool is_installed;
    start_consumer(scratch_path("prefix"));
    if (is_installed)
        return;
    RUN("mkdir -p stand-in/meson-logs; cd stand-in; for path in " BUILD_ROOT "/*; do "
        "if [ -f $path ]; then cp -P $path .; elif [ ! -e ${path##*/} ]; then ln -s $path .; fi; done");
    RUN("meson install --no-rebuild -C stand-in --destdir $PWD/stage; "
        "mv stage$(sed -n 's/^prefix=//p' $(find stage -name polykern.pc)) $PREFIX; "
        "sed -i \"s|^prefix=.*|prefix=$PREFIX|\" $(find $PREFIX -name '*.pc')");
    is_installed = true;
}

void write_consumer_file(const char *name, const char *start, const char *rest) {
    RUN("cat %s %s >%s", scratch_file("start", start), scratch_file("rest", rest), name);
}

void check_app(const char *program, bool is_shared) {
    assert_string_equal(RUN("%s", program), PRODUCT);
    const char *loaded = strstr(RUN("ldd %s", program), "libpolykern.so.0 => ");
    assert_int_equal(loaded != NULL, is_shared);
    if (loaded)
        CONTAINS(loaded, install_prefix);
}

void check_two_solvers(const char *first, const char *second) {
    assert_string_equal(RUN("nm -D --defined-only %s %s | grep ' pk_' || true", first, second), "");
    assert_string_equal(RUN("cc two_solvers.c -o two_solvers -ldl -pthread; ./two_solvers %s %s", first, second),
                        "together: 43 86\nerrors: separate\nmemory: separate\nalone: 42\n");
}

void check_cmake_mpi(void) {
    write_consumer_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.12...3.25)\nproject(app C)\n",
                        "find_package(Polykern REQUIRED COMPONENTS mpi)\n"
                        "file(READ ${Polykern_MPI_FORTRAN_SOURCE} module)\n"
                        "add_executable(app app_mpi.c)\n"
                        "target_link_libraries(app PRIVATE Polykern::mpi)\n");
    ENDED(consumer_shell("rm -rf out; cmake -S . -B out -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"), 1,
          "'mpi' needs MPI");
    RUN("cmake -S . -B out -DCMAKE_DISABLE_FIND_PACKAGE_MPI=OFF; cmake --build out");
    CONTAINS(RUN("out/app"), "pk_mpi_agree: ");
}

bool has_mpi_library(void) {
    return RUN("find $PREFIX -name 'libpolykern-mpi.*'")[0] != '\0';
}

bool lacks(const char *tool) {
    return shell("command -v %s", tool).status != 0;
}
