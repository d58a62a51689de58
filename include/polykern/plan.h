/* Prepared operations. Preparing checks, compiles and allocates, and runs nothing. Running a plan never allocates,
 * compiles or waits, and works inside your own graph capture. docs/plans.md has the full rules.
 *
 * Threads: a plan owns scratch, so one thread at a time may run it, and runs on different queues must be ordered. Any
 * thread may retain and release it. */
#ifndef POLYKERN_PLAN_H
#define POLYKERN_PLAN_H

#include "einsum.h"
#include "launch.h"
#include "map.h"
#include "matmul.h"
#include "matvec.h"
#include "random.h"
#include "reduce.h"
#include "scan.h"
#include "sort.h"
#include "sparse.h"

typedef struct pk_plan pk_plan;

/* Each takes the arguments of its operation, and keeps them. The comment gives the names by which a run replaces them.
 */

/* The operands' own. */
PK_API pk_status pk_map_prepare(pk_plan **plan, pk_queue *queue, const char *statements, int count,
                                const pk_arg *operands, const pk_map_params *params);

/* "out", "init", and the operands' own, which must differ from those. */
PK_API pk_status pk_reduce_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_reduce_op op,
                                   const char *expression, int count, const pk_arg *operands,
                                   const pk_reduce_params *params);

/* "y", "A", "x", "alpha", "beta". */
PK_API pk_status pk_matvec_prepare(pk_plan **plan, pk_queue *queue, pk_array *y, const pk_array *A, const pk_array *x,
                                   const pk_matvec_params *params);

/* "C", "A", "B", "alpha", "beta". */
PK_API pk_status pk_matmul_prepare(pk_plan **plan, pk_queue *queue, pk_array *C, const pk_array *A, const pk_array *B,
                                   const pk_matmul_params *params);

/* "0", "1" and so on for the operands; "out", "alpha", "beta". */
PK_API pk_status pk_einsum_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const char *subscripts, int count,
                                   pk_array *const *operands, const pk_einsum_params *params);

/* The operands' likewise; "d0", "d1" and so on for the gradients; "cotangent", "alpha". */
PK_API pk_status pk_einsum_grad_prepare(pk_plan **plan, pk_queue *queue, pk_array *const *gradients,
                                        const char *subscripts, int count, pk_array *const *operands,
                                        const pk_array *cotangent, const pk_einsum_params *params);

/* "out", and "in", "value" or "values". */
PK_API pk_status pk_copy_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *in);
PK_API pk_status pk_fill_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_value value);
PK_API pk_status pk_scatter_add_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *values,
                                        const pk_scatter_add_params *params);

/* "y", "x", "alpha", "beta". The matrix stays. */
PK_API pk_status pk_sparse_matvec_prepare(pk_plan **plan, pk_queue *queue, pk_array *y, const pk_sparse *A,
                                          const pk_array *x, const pk_matvec_params *params);

/* "out", "in", "init". */
PK_API pk_status pk_scan_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_reduce_op op, const pk_array *in,
                                 int axis, const pk_scan_params *params);

/* "indices", "found", and the operands' own, which must differ from those. */
PK_API pk_status pk_select_prepare(pk_plan **plan, pk_queue *queue, pk_array *indices, pk_array *found,
                                   const char *condition, int count, const pk_arg *operands,
                                   const pk_select_params *params);

/* The names of the arrays here. */
PK_API pk_status pk_sort_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *keys, int axis,
                                 const pk_sort_params *params);
PK_API pk_status pk_argsort_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, const pk_array *keys, int axis,
                                    const pk_sort_params *params);
PK_API pk_status pk_sort_by_key_prepare(pk_plan **plan, pk_queue *queue, pk_array *out_keys, pk_array *out_values,
                                        const pk_array *keys, const pk_array *values, int axis,
                                        const pk_sort_params *params);

/* "out", "seed", "stream", "offset". The distribution's own numbers stay. */
PK_API pk_status pk_random_prepare(pk_plan **plan, pk_queue *queue, pk_array *out, pk_distribution distribution,
                                   pk_value seed, const pk_random_params *params);

/* Those of the kernel's parameters. Constants and types stay as they were prepared. Any tuning is done now. */
PK_API pk_status pk_launch_prepare(pk_plan **plan, pk_queue *queue, const pk_program *program, const char *kernel,
                                   int rank, const int64_t *range, int count, const pk_arg *args,
                                   const pk_launch_params *params);

typedef struct pk_plan_run_params {
    size_t size;
    /* For a kernel: a range no larger than the prepared one. `.rank = PK_SHAPE(n)` sets both fields. */
    int64_t rank;
    const int64_t *range;
} pk_plan_run_params;

/* Runs on any queue of the plan's device. `args` replace prepared arguments by name, for this run only:
 *     pk_plan_run(q, plan, PK_ARGS(PK_ARG("x", other), PK_ARG("alpha", 0.5)), NULL);
 * An array keeps its type and rank, and may have any offset, other strides and smaller extents. */
PK_API pk_status pk_plan_run(pk_queue *queue, pk_plan *plan, int count, const pk_arg *args,
                             const pk_plan_run_params *params);

PK_API pk_plan *pk_plan_retain(pk_plan *plan);
PK_API void pk_plan_release(pk_plan *plan);

#endif
