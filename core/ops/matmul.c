/* The matrix product is one step of a contraction. */
#include <polykern/matmul.h>

#include <inttypes.h>

#include "core/base/value.h"
#include "core/ops/contract.h"
#include "core/ops/matvec.h"
#include "core/ops/transfer.h"
#include "core/runtime/memo.h"

/* The axes of the batch are labelled from 0 up. */
enum { ROW = PK_MAX_RANK, COLUMN, TERM };

static pk_status check_sizes(const pk_array *C, const pk_array *A, const pk_array *B) {
    const int64_t rows = pk_size_from_end(A, 2), terms = pk_size_from_end(A, 1), columns = pk_size_from_end(B, 1);
    if (pk_size_from_end(B, 2) != terms)
        return pk_fail(PK_ERROR_ARGUMENT, "B has %" PRId64 " rows, but A has %" PRId64 " columns",
                       pk_size_from_end(B, 2), terms);
    if (pk_size_from_end(C, 2) != rows || pk_size_from_end(C, 1) != columns)
        return pk_fail(PK_ERROR_ARGUMENT, "C is %" PRId64 " x %" PRId64 ", but the product is %" PRId64 " x %" PRId64,
                       pk_size_from_end(C, 2), pk_size_from_end(C, 1), rows, columns);
    return PK_OK;
}

/* For a matrix whose batch broadcasts to this one. */
static void label(pk_tensor *tensor, const pk_array *matrix, pk_shape shape, int rows, int columns) {
    for (int axis = 0; axis < shape.rank; axis++)
        tensor->labels[axis] = axis;
    tensor->labels[shape.rank] = rows;
    shape.sizes[shape.rank++] = pk_size_from_end(matrix, 2);
    tensor->labels[shape.rank] = columns;
    shape.sizes[shape.rank++] = pk_size_from_end(matrix, 1);
    pk_array_assign(&tensor->array, matrix);
    pk_layout_broadcast(&tensor->array.layout, &shape);
}

static pk_status multiply(pk_queue *queue, const pk_array *C, const pk_array *A, const pk_array *B,
                          const pk_matmul_params *params) {
    PK_TRY(pk_check_matrix(queue, "C", C));
    PK_TRY(pk_check_matrix(queue, "A", A));
    PK_TRY(pk_check_matrix(queue, "B", B));
    PK_TRY(check_sizes(C, A, B));
    pk_shape batch = pk_shape_of(&C->layout);
    batch.rank -= 2;
    PK_TRY(pk_check_batch("A", A, 2, "C", &batch));
    PK_TRY(pk_check_batch("B", B, 2, "C", &batch));
    PK_TRY(pk_array_check_output("C", C));
    PK_TRY(pk_check_holds_result("C", C, "the product", pk_common_type(A->layout.type, B->layout.type)));

    pk_tensor out, left, right;
    label(&out, C, batch, ROW, COLUMN);
    label(&left, A, batch, ROW, TERM);
    label(&right, B, batch, TERM, COLUMN);
    return pk_contract(queue, &out, &left, &right, params->alpha, params->beta, (pk_step_options){0});
}

static pk_status matmul(pk_queue *queue, const pk_array *C, const pk_array *A, const pk_array *B,
                        const pk_matmul_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_matmul_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_array(&key, C);
    pk_key_add_array(&key, A);
    pk_key_add_array(&key, B);
    pk_key_add_value(&key, &params.alpha);
    pk_key_add_value(&key, &params.beta);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, multiply(queue, C, A, B, &params));
}

pk_status pk_matmul(pk_queue *queue, pk_array *C, const pk_array *A, const pk_array *B,
                    const pk_matmul_params *params) {
    return pk_queue_finish(queue, __func__, matmul(queue, C, A, B, params));
}
