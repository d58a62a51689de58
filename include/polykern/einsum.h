/* Contractions in index notation on any views, and their gradients. docs/einsum.md has the full rules.
 *
 * Threads: each call follows the rule of its queue. */
#ifndef POLYKERN_EINSUM_H
#define POLYKERN_EINSUM_H

#include "value.h"

#define PK_MAX_EINSUM_OPERANDS 4096

/* Each expands to a count and a pointer: PK_ARRAYS(A, B), PK_LABELS(0, 1, 1, 2, 0, 2), PK_PATH(1, 2, 0, 1). */
typedef pk_array *pk_detail_array;
#define PK_ARRAYS(...) PK_COUNTED(pk_detail_array, __VA_ARGS__)
#define PK_LABELS(...) PK_COUNTED(int, __VA_ARGS__)
#define PK_PATH(...) PK_COUNTED(int, __VA_ARGS__)

typedef struct pk_einsum_params {
    size_t size;
    pk_value alpha; /* default 1 */
    pk_value beta;  /* default 0; where it is 0, out is not read */
    /* With NULL for the subscripts: any int for each axis of each operand in turn, and then for each of the result.
     * `.label_count = PK_LABELS(...)` sets both fields. */
    int64_t label_count;
    const int *labels;
    /* The order, as NumPy writes it: each two numbers name places in the list of operands, which are replaced by their
     * contraction at the end of the list. `.path_length = PK_PATH(...)` sets both fields. Default: it is searched for.
     */
    int64_t path_length;
    const int *path;
    /* Bytes that the intermediates may take at once, or -1 for any. Default: the most that one array may have. With a
     * limit, no operand is copied for cuBLAS. */
    int64_t memory_limit;
} pk_einsum_params;

/* out = alpha * (the contraction) + beta * out, with NumPy's subscripts:
 *     pk_einsum(q, C, "ij,jk->ik", PK_ARRAYS(A, B), NULL);
 * The operands are only read, and their types may differ. */
PK_API pk_status pk_einsum(pk_queue *queue, pk_array *out, const char *subscripts, int count, pk_array *const *operands,
                           const pk_einsum_params *params);

/* The shape that `out` must have. `shape` has room for PK_MAX_RANK sizes. */
PK_API pk_status pk_einsum_shape(pk_queue *queue, const char *subscripts, int count, pk_array *const *operands,
                                 const pk_einsum_params *params, int *rank, int64_t *shape);

/* For each axis of one operand, the axis of `out` that it becomes, or -1 if it is summed. */
PK_API pk_status pk_einsum_axes(pk_queue *queue, const char *subscripts, int count, pk_array *const *operands,
                                const pk_einsum_params *params, int operand, int *axes);

/* Set `size` before the call. These are reals, since a network may need more than any integer holds. */
typedef struct pk_einsum_info {
    size_t size;
    double operations;                           /* multiply-adds */
    double memory;                               /* bytes of intermediates, at the peak */
    double gradient_operations, gradient_memory; /* for all the gradients at once, in the same order */
} pk_einsum_info;

/* What pk_einsum would do for an `out` that is no more precise than the operands. It runs nothing. `path` is NULL, or
 * has room for 2 * (count - 1) numbers. */
PK_API pk_status pk_einsum_query(pk_queue *queue, const char *subscripts, int count, pk_array *const *operands,
                                 const pk_einsum_params *params, pk_einsum_info *info, int *path);

/* From the gradient of a real loss with respect to the result, those with respect to the operands. `gradients` has an
 * array of each operand's shape, or NULL where none is wanted. Alpha is the contraction's. Beta is 0 to overwrite the
 * gradients, or 1 to add to them; they may then share and repeat elements, and every one counts. */
PK_API pk_status pk_einsum_grad(pk_queue *queue, pk_array *const *gradients, const char *subscripts, int count,
                                pk_array *const *operands, const pk_array *cotangent, const pk_einsum_params *params);

#endif
