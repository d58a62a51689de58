/* The command line of `polykern check` and `polykern emit`. */
#ifndef TOOLS_KERNEL_OPTIONS_H
#define TOOLS_KERNEL_OPTIONS_H

#include "tools/command.h"

enum { MOST_FILES = 1024, MOST_GENERICS = 128 };

typedef struct kernel_options {
    const char *files[MOST_FILES], *used_files[MOST_FILES], *kernel;
    int file_count, used_count, generic_count;
    pk_arg generics[MOST_GENERICS];
    pk_compile_params params;
} kernel_options;

/* Returns 0, or EXIT_USAGE after saying why. It cuts each NAME=VALUE in place. */
int read_kernel_options(kernel_options *options, int argc, char **argv);

#endif
