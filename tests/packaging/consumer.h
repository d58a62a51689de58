/* Building a user's programs against an installed Polykern, the way that docs/installing.md says. */
#ifndef TESTS_PACKAGING_CONSUMER_H
#define TESTS_PACKAGING_CONSUMER_H

#include "tests/support/shell.h"

/* What tests/consumers/app.c and app.cpp print. */
#define PRODUCT "568 124\n"

/* The first listing of docs/installing.md that has this text. */
const char *listing_with(const char *part);

/* From now on, commands run in a new folder with a copy of tests/consumers, and find Polykern only under this prefix,
 * which they see as $PREFIX. */
void start_consumer(const char *prefix);

/* The same, with this build installed under the prefix. */
void start_with_installed_build(void);

/* Runs a command line there. The second fails the test unless it succeeds, and gives its output. */
outcome consumer_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *output_or_fail(outcome got, const char *file, int line);
#define RUN(...) output_or_fail(consumer_shell(__VA_ARGS__), __FILE__, __LINE__)

void write_consumer_file(const char *name, const char *start, const char *rest);

/* The program prints PRODUCT, and loads the shared library from under the prefix, or else not at all. */
void check_app(const char *program, bool is_shared);

/* Two libraries made from solver.c, each with a static Polykern inside, do not disturb each other. */
void check_two_solvers(const char *first, const char *second);

/* Builds app_mpi.c with CMake's Polykern::mpi, and runs it. */
void check_cmake_mpi(void);
bool has_mpi_library(void);

bool lacks(const char *tool);

#endif
