/* Your own kernels, in the language of docs/language.md. A program belongs to no device, and never changes. */
#ifndef POLYKERN_PROGRAM_H
#define POLYKERN_PROGRAM_H

#include "value.h"

typedef struct pk_program_params {
    size_t size;
    const char *name; /* stands for the source in messages; default "<source>", or the file's path */
} pk_program_params;

/* Checks syntax and names. Types are checked at a kernel's first launch with each kind of arguments. */
PK_API pk_status pk_program_create(pk_program **program, const char *source, const pk_program_params *params);
PK_API pk_status pk_program_load(pk_program **program, const char *path, const pk_program_params *params);
PK_API pk_program *pk_program_retain(pk_program *program);
PK_API void pk_program_release(pk_program *program);

typedef struct pk_launch_params {
    size_t size;
    int64_t group[3]; /* items in a group, for each dimension of the range; default: the library chooses */
} pk_launch_params;

/* Runs a kernel once for each point of a range of one to three dimensions:
 *     pk_launch(q, program, "histogram", PK_SHAPE(n),
 *               PK_ARGS(PK_ARG("counts", counts), PK_ARG("data", data), PK_ARG("BINS", 64)), NULL);
 * Arguments and constants go by name. Arguments with a NULL name fill the kernel's parameters in order.
 * Arrays are never copied, and may alias. */
PK_API pk_status pk_launch(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                           const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params);

#endif
