/* Setting up a launch over lines: see kernels/lines.pk. */
#ifndef PK_OPS_LINES_H
#define PK_OPS_LINES_H

#include "core/ops/line_plan.h"
#include "core/runtime/launch.h"

typedef struct pk_lines {
    pk_queue *queue;
    pk_line_plan plan;
    pk_arrangement order;
    pk_axis_set along; /* among the arranged axes */
    int64_t count, length;
} pk_lines;

/* Fails unless the array has that axis. */
pk_status pk_check_axis(const char *name, const pk_array *array, int axis);

/* Fails unless the two have one shape. */
pk_status pk_check_same_shape(const char *name, const pk_array *array, const char *other_name, const pk_array *other);

/* Plans for arrays of one shape, of which the first matters most. The problem has no layout yet. Several axes that are
 * `along` make one line, in the order of the first array's memory. */
pk_status pk_lines_plan(pk_lines *lines, pk_queue *queue, pk_line_problem problem, const pk_layout *const *layouts,
                        int count);

/* Gives an array of that shape the two axes that the kernel sees, or only the one that counts the lines. */
void pk_lines_fold(const pk_lines *lines, pk_array *array);
void pk_lines_fold_kept(const pk_lines *lines, pk_array *array);

/* Scratch with a value for each slab, as [line, slab]. */
pk_status pk_lines_scratch(const pk_lines *lines, pk_array *array, pk_dtype type);

/* Adds the arguments of lines.pk, and runs the kernel. */
pk_status pk_lines_launch(const pk_lines *lines, const char *operation, const char *kernel, const pk_recipe *recipe,
                          pk_arguments *arguments);

#endif
