/* Running a program's kernels, and choosing their groups. docs/launches.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. Many may launch one kernel at once. */
#ifndef POLYKERN_LAUNCH_H
#define POLYKERN_LAUNCH_H

#include "value.h"

#define PK_MAX_CHOICES 8

/* Values to try for one of a kernel's constants. Under the name "group", they are groups to try, with one number
 * for each dimension of the range. This struct never changes. */
typedef struct pk_choice {
    const char *name;
    int64_t count;
    const int64_t *values;
} pk_choice;

PK_API pk_choice pk_choice_of(const char *name, int count, const int64_t *values);

#define PK_CHOICE(name, ...) pk_choice_of((name), PK_COUNTED(int64_t, __VA_ARGS__))
#define PK_CHOICES(...) PK_COUNTED(pk_choice, __VA_ARGS__)

typedef struct pk_launch_params {
    size_t size;
    int64_t group[3]; /* items in a group, for each dimension of the range; default: the library chooses */
    /* Asks for tuning. The first such launch waits while every combination is timed on copies of the arrays.
     * Then it runs the fastest, as later ones do at once. This sets both fields:
     *     .choice_count = PK_CHOICES(PK_CHOICE("group", 64, 256), PK_CHOICE("STEP", 1, 2, 4)) */
    int64_t choice_count;
    const pk_choice *choices;
} pk_launch_params;

/* Runs a kernel once for each point of a range of one to three dimensions:
 *     pk_launch(q, program, "histogram", PK_SHAPE(n),
 *               PK_ARGS(PK_ARG("counts", counts), PK_ARG("data", data), PK_ARG("BINS", 64)), NULL);
 * Arguments and constants go by name. Arguments with a NULL name fill the kernel's parameters in order.
 * The kernel gets the arrays themselves, which may alias. */
PK_API pk_status pk_launch(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                           const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params);

/* Set `size` before asking for this to be filled. What the vendor does not tell is -1. */
typedef struct pk_launch_info {
    size_t size;
    int64_t group[3], group_count[3]; /* 1 beyond the range's dimensions */
    int64_t max_group_size;           /* items that this compiled kernel allows */
    int64_t registers;                /* for each item */
    int64_t local_bytes;              /* for each group */
    int64_t spilled_bytes;            /* of each item's variables, that live in memory and not in registers */
    double occupancy;                 /* the share of a compute unit's places for items that it can fill, up to 1 */
    int64_t chosen[PK_MAX_CHOICES];   /* for each choice, which of its values or groups won, counted from 0 */
} pk_launch_info;

/* Says how pk_launch would run with the same arguments. It compiles and tunes as that would, but writes no array. */
PK_API pk_status pk_launch_query(pk_queue *queue, const pk_program *program, const char *kernel, int rank,
                                 const int64_t *range, int count, const pk_arg *args, const pk_launch_params *params,
                                 pk_launch_info *info);

#endif
