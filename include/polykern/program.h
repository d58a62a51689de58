/* Your own kernels, in the language of docs/language.md. A program belongs to no device, and never changes.
 *
 * Threads: a program may be shared, and any thread may call these at any time. */
#ifndef POLYKERN_PROGRAM_H
#define POLYKERN_PROGRAM_H

#include "launch.h"

typedef struct pk_program_params {
    size_t size;
    const char *name; /* stands for the source in messages; default "<source>", or the file's path */
    /* Programs whose helpers, types and constants this one may use, as if their sources came first, each once.
     * `.use_count = PK_USES(a, b)` sets both fields. */
    int64_t use_count;
    pk_program *const *uses;
} pk_program_params;

typedef pk_program *pk_detail_program;
#define PK_USES(...) PK_COUNTED(pk_detail_program, __VA_ARGS__)

/* Checks syntax and names. Types are checked at a kernel's first launch with each kind of arguments, or by
 * pk_program_check. */
PK_API pk_status pk_program_create(pk_program **program, const char *source, const pk_program_params *params);
PK_API pk_status pk_program_load(pk_program **program, const char *path, const pk_program_params *params);
PK_API pk_program *pk_program_retain(pk_program *program);
PK_API void pk_program_release(pk_program *program);

/* Set `size` before asking for one of these two to be filled. Their strings last as long as the program. */
typedef struct pk_kernel_info {
    size_t size;
    const char *name;
    int32_t parameter_count;  /* those in its parentheses, then its generics, then those at file scope */
    int32_t positional_count; /* those in its parentheses */
} pk_kernel_info;

typedef enum pk_parameter_kind {
    PK_PARAMETER_VALUE = 1, /* a number or a struct, from the host or a 0-d array */
    PK_PARAMETER_ARRAY = 2,
    PK_PARAMETER_CONSTANT = 3,
    PK_PARAMETER_TYPE = 4
} pk_parameter_kind;

typedef struct pk_parameter_info {
    size_t size;
    const char *name;
    const char *type_name;     /* as written, such as "T" or "f32"; NULL for PK_PARAMETER_TYPE */
    const char *default_value; /* as written, or NULL */
    pk_parameter_kind kind;
    pk_dtype type; /* 0 unless it is one fixed type of number */
    int32_t rank;
    int32_t is_written; /* an array that is not const */
} pk_parameter_info;

/* Kernels are in the order of the source, after those of the programs that it uses. NULL has none. */
PK_API int pk_program_kernel_count(const pk_program *program);
PK_API pk_status pk_program_kernel(const pk_program *program, int index, pk_kernel_info *info);
PK_API pk_status pk_program_parameter(const pk_program *program, const char *kernel, int index,
                                      pk_parameter_info *info);

#endif
