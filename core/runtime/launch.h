/* Running one kernel: a user's, or a built-in one put together from parts. */
#ifndef PK_RUNTIME_LAUNCH_H
#define PK_RUNTIME_LAUNCH_H

#include <polykern/launch.h>

#include "core/lang/lang.h"
#include "core/runtime/array.h"

enum { PK_MAX_ARGUMENTS = 128, PK_MAX_SOURCES = 12 };

typedef struct pk_argument {
    const char *name; /* compared by address, so it must outlive the cache, or the program */
    pk_role role;
    bool is_written, is_index, is_streamed;
    pk_value value; /* a number on the device has the role of an array */
} pk_argument;

typedef struct pk_arguments {
    int count;
    pk_argument items[PK_MAX_ARGUMENTS];
} pk_arguments;

/* Arrays are borrowed, and must last until the launch. */
void pk_pass_array(pk_arguments *arguments, const char *name, const pk_array *array, bool is_written);
/* An array that is read once, and so should not push others out of the caches. That is only a hint. */
void pk_pass_stream(pk_arguments *arguments, const char *name, const pk_array *array);
void pk_pass_number(pk_arguments *arguments, const char *name, pk_value value);
void pk_pass_index(pk_arguments *arguments, const char *name, int64_t value);
void pk_pass_constant(pk_arguments *arguments, const char *name, int64_t value);
void pk_pass_type(pk_arguments *arguments, const char *name, pk_dtype type);
void pk_pass_all(pk_arguments *arguments, const pk_arguments *more);

/* The source of a built-in kernel, which is parsed only if no variant is in the cache. */
typedef struct pk_recipe {
    pk_formula formulas[2];
    int formula_count;
    const pk_source *sources[PK_MAX_SOURCES]; /* NULL for one that is left out */
    /* Writes the source that pk_glue stands for. That may depend only on the formulas and the kinds of arguments. */
    void (*write_glue)(pk_text *glue, const void *state);
    const void *glue_state;
} pk_recipe;

extern const pk_source pk_glue;

typedef struct pk_call {
    const char *operation; /* names the work if the device faults */
    const char *kernel;
    const pk_recipe *recipe; /* or else: */
    const pk_module *module;
    uint64_t module_id; /* never reused */

    const pk_arguments *arguments;
    int chunk;       /* the widest that load_wide will be asked for; alignment beyond it makes no new variant */
    bool is_general; /* see script.h; pk_call_run sets it */
    int rank;
    int64_t range[3];
    int64_t group[3]; /* zeros leave it to the kernel, or else to the library */
} pk_call;

pk_status pk_call_run(pk_queue *queue, const pk_call *call);

/* pk_launch_query within another public call. */
pk_status pk_launch_describe(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                             const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params,
                             pk_launch_info *info);

/* A copy of pk_generated.structs for the kernel that pk_launch would run. It is a call of its own. */
pk_status pk_launch_structs(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                            const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params,
                            pk_text *structs);

/* Runs the call this many times and waits, for the device's time over all of them. */
pk_status pk_call_time(pk_queue *queue, const pk_call *call, int runs, double *seconds);

#endif
