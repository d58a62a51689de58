/* Checking a kernel, and seeing the source that a vendor's compiler gets for it. Neither needs a GPU or arrays.
 *
 * Arrays are taken to be dense and row-major. `generics` gives types and constants by name; a type that has no
 * default and is not given is f32.
 *
 * Threads: any thread may call these at any time. */
#ifndef POLYKERN_COMPILE_H
#define POLYKERN_COMPILE_H

#include "value.h"

typedef struct pk_compile_params {
    size_t size;
    const char *backend;      /* "cuda", "hip" or "opencl" */
    const char *architecture; /* such as "sm_90" or "gfx1030"; default "sm_80" or "gfx90a". OpenCL takes none */
    int64_t rank;             /* of the range; default: the least that the kernel needs */
    int64_t check;            /* 1 for checked mode's code */
} pk_compile_params;

/* Checks the kernel's types; or, if `kernel` is NULL, those of the helpers that take only values of fixed types.
 * With a backend, its compiler then compiles the kernel, or the status is PK_ERROR_UNAVAILABLE if that is not
 * installed. OpenCL's compiler is its first device's. Debian's HIP compiler aborts a process that also loads PoCL:
 * see docs/backends.md. */
PK_API pk_status pk_program_check(const pk_program *program, const char *kernel, int count, const pk_arg *generics,
                                  const pk_compile_params *params);

/* Needs a backend, but none of its libraries. The text is for reading, and changes between releases. */
PK_API pk_status pk_program_emit(char **source, const pk_program *program, const char *kernel, int count,
                                 const pk_arg *generics, const pk_compile_params *params);
PK_API void pk_source_free(char *source);

#endif
