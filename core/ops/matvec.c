/* Mat-vec is a fold of A * x along the columns. This file checks the call, and prepares x for gathered columns. */
#include "core/ops/matvec.h"

#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/ops/fold_tree.h"
#include "core/ops/gather_plan.h"
#include "core/ops/transfer.h"
#include "core/runtime/memo.h"
#include "core/runtime/script.h"

enum { CACHED_X_BYTES = 16 << 10 };

pk_status pk_check_batch(const char *name, const pk_array *array, int own_axes, const char *out_name,
                         const pk_shape *batch) {
    pk_layout layout;
    pk_layout_copy(&layout, &array->layout);
    layout.rank -= own_axes;
    if (!pk_layout_broadcast(&layout, batch))
        return pk_fail(PK_ERROR_ARGUMENT, "%s has the batch %s, which does not broadcast to the %s of %s", name,
                       pk_shape_show(pk_shape_of(&layout)).text, pk_shape_show(*batch).text, out_name);
    return PK_OK;
}

pk_status pk_check_matrix(const pk_queue *queue, const char *name, const pk_array *array) {
    PK_TRY(pk_array_check(queue, name, array));
    if (array->layout.rank < 2)
        return pk_fail(PK_ERROR_ARGUMENT, "%s has rank %d, but needs two axes or more", name, array->layout.rank);
    return PK_OK;
}

pk_status pk_check_vector(const pk_queue *queue, const char *name, const pk_array *array) {
    PK_TRY(pk_array_check(queue, name, array));
    return array->layout.rank > 0 ? PK_OK
                                  : pk_fail(PK_ERROR_ARGUMENT, "%s has rank 0, but needs one axis or more", name);
}

pk_status pk_check_factors(const pk_queue *queue, const pk_array *A, const pk_array *x) {
    PK_TRY(pk_check_matrix(queue, "A", A));
    PK_TRY(pk_check_vector(queue, "x", x));
    if (pk_size_from_end(x, 1) != pk_size_from_end(A, 1))
        return pk_fail(PK_ERROR_ARGUMENT, "x has %" PRId64 " elements, but A has %" PRId64 " columns",
                       pk_size_from_end(x, 1), pk_size_from_end(A, 1));
    return PK_OK;
}

static pk_status check_shapes(pk_product *p, int64_t structure) {
    const pk_array *A = &p->A, *x = &p->x, *y = &p->y;
    const int64_t rows = pk_size_from_end(A, 2), columns = pk_size_from_end(A, 1);
    if (pk_size_from_end(y, 1) != rows)
        return pk_fail(PK_ERROR_ARGUMENT, "y has %" PRId64 " elements, but A has %" PRId64 " rows",
                       pk_size_from_end(y, 1), rows);
    if (structure < PK_GENERAL || structure > PK_HERMITIAN_UPPER)
        return pk_fail(PK_ERROR_ARGUMENT, "structure is %" PRId64 ", which is no pk_structure", structure);
    if (structure != PK_GENERAL && rows != columns)
        return pk_fail(PK_ERROR_ARGUMENT, "A is %" PRId64 " x %" PRId64 ", but must be square to be %s", rows, columns,
                       structure >= PK_HERMITIAN_LOWER ? "Hermitian" : "symmetric");
    pk_shape batch = pk_shape_of(&y->layout);
    batch.rank--;
    PK_TRY(pk_check_batch("A", A, 2, "y", &batch));
    PK_TRY(pk_check_batch("x", x, 1, "y", &batch));
    pk_shape checked;
    PK_TRY(pk_shape_read(&checked, 2, (const int64_t[]){pk_layout_count(&y->layout), columns}));
    p->shape = pk_shape_of(&y->layout);
    p->shape.sizes[p->shape.rank++] = columns;
    return PK_OK;
}

static pk_status set_up_result(pk_product *p, const pk_matvec_params *params, pk_dtype total) {
    if (!total)
        total = pk_product_type(p->A.layout.type, p->x.layout.type, p->y.layout.type, pk_queue_traits(p->queue));
    PK_TRY(pk_check_holds_result("y", &p->y, "the product", total));
    PK_TRY(pk_scaling_read(&p->scaling, p->queue, params->alpha, params->beta, total, &p->y));
    return pk_fold_create_scaled(&p->fold, p->queue, "matvec", &p->scaling, pk_size_from_end(&p->A, 1) > 0);
}

/* x becomes x[..., entries]. That is a dense copy, unless A is gathered as well and x stays in a first-level cache. */
static pk_status gather_x(pk_product *p, pk_list *entries, bool is_streamed) {
    pk_axis *axis = &p->x.layout.axes[p->x.layout.rank - 1];
    if (axis->list || axis->stride < 0) /* a list goes only on top of a plain, forward axis */
        PK_TRY(pk_replace_by_copy(p->queue, &p->x));
    *axis = (pk_axis){
        .size = entries->positions.count, .stride = axis->stride, .list = axis->stride ? &entries->positions : NULL};
    const bool is_small = pk_layout_reach(&p->x.layout) * pk_element_bytes(p->x.layout.type) < CACHED_X_BYTES;
    return is_small && !is_streamed ? PK_OK : pk_replace_by_copy(p->queue, &p->x);
}

/* Makes x dense, and has it run the same way as the columns of A. */
static pk_status straighten_x(pk_product *p) {
    pk_layout *A = &p->A.layout, *x = &p->x.layout;
    if (x->axes[x->rank - 1].list)
        PK_TRY(pk_replace_by_copy(p->queue, &p->x));
    if (A->axes[A->rank - 1].stride < 0) {
        pk_layout_reverse(A, A->rank - 1);
        pk_layout_reverse(x, x->rank - 1);
    }
    const int64_t stride = x->axes[x->rank - 1].stride;
    return stride == 0 || stride == 1 ? PK_OK : pk_replace_by_copy(p->queue, &p->x);
}

/* Where memory runs along the columns, they are walked once for each row. So it pays to make both A and x easy
 * to stream: by sorting gathered columns, or by reading whole rows under a mask. */
static pk_status tidy_columns(pk_product *p, bool *is_masked) {
    pk_layout *layout = &p->A.layout;
    const int last = layout->rank - 1;
    pk_axis *columns = &layout->axes[last];
    const int64_t reuse = pk_shape_count(&p->shape) / pk_layout_count(&p->x.layout);
    pk_gather_strategy strategy = pk_plan_gather(layout, last, reuse, pk_queue_traits(p->queue));
    bool has_repeats = false;
    if (strategy == PK_GATHER_DENSE) /* adding up the x of a repeated column would not treat infinity alike */
        PK_TRY(pk_positions_repeat(columns->list, &has_repeats));
    *is_masked = strategy == PK_GATHER_DENSE && !has_repeats;
    if (strategy == PK_GATHER_DIRECT)
        return pk_is_fastest_axis(layout, last) && pk_worth_rearranging(layout, reuse) ? straighten_x(p) : PK_OK;

    pk_list *list = pk_list_of(columns), *entries, *other;
    PK_TRY(pk_list_derive(p->queue, list, *is_masked ? PK_LIST_ENTRIES : PK_LIST_ORDER, &entries));
    PK_TRY(pk_list_derive(p->queue, list, *is_masked ? PK_LIST_MASK : PK_LIST_SORTED, &other));
    if (*is_masked) {
        pk_array_of_list(&p->mask, other);
        layout->offset += pk_span_start(&list->positions);
        *columns = (pk_axis){.size = pk_span_length(&list->positions), .stride = 1};
    } else {
        columns->list = &other->positions;
    }
    p->shape.sizes[p->shape.rank - 1] = columns->size;
    pk_log(&p->queue->log, "matvec: the gathered columns are read %s",
           *is_masked ? "as whole rows, under a mask" : "in sorted order");
    return gather_x(p, entries, *is_masked);
}

static pk_status set_up_terms(pk_product *p) {
    pk_fold *fold = p->fold;
    bool is_masked = false;
    if (pk_size_from_end(&p->A, 1) > 0 && !pk_is_general(p->queue) && !pk_layout_has_holes(&p->x.layout) &&
        !pk_fold_needs_tree(p->queue, fold))
        PK_TRY(tidy_columns(p, &is_masked));
    pk_layout_insert_axis(&p->x.layout, p->x.layout.rank - 1, (pk_axis){.size = 1});
    pk_fold_take_products(fold, &p->A, &p->x, is_masked ? &p->mask : NULL);
    for (int i = 0; i < fold->input_count; i++)
        pk_layout_broadcast(&fold->inputs[i].array->layout, &p->shape);
    return PK_OK;
}

pk_status pk_run_matvec(pk_queue *queue, const pk_array *y, const pk_array *A, const pk_array *x,
                        pk_matvec_params params, pk_dtype total) {
    PK_TRY(pk_check_vector(queue, "y", y));
    PK_TRY(pk_check_factors(queue, A, x));
    pk_product p; /* too large to be zeroed in every call */
    p.queue = queue;
    pk_array_assign(&p.A, A);
    pk_array_assign(&p.x, x);
    pk_array_assign(&p.y, y);
    PK_TRY(check_shapes(&p, params.structure));
    PK_TRY(pk_array_check_output("y", y));
    PK_TRY(set_up_result(&p, &params, total));
    if (pk_layout_count(&y->layout) == 0)
        return PK_OK;

    const pk_structure structure = (pk_structure)params.structure;
    PK_TRY(structure == PK_GENERAL ? set_up_terms(&p) : pk_multiply_triangle(&p, structure));
    const int last = y->layout.rank;
    p.fold->reduced = (pk_axis_set)1 << last;
    pk_array_assign(&p.fold->out, y);
    pk_layout_insert_axis(&p.fold->out.layout, last, (pk_axis){.size = pk_size_from_end(p.fold->inputs[0].array, 1)});
    return pk_fold_run(queue, p.fold);
}

void pk_key_add_product(pk_call_key *key, const pk_array *y, const pk_array *x, pk_matvec_params *params) {
    pk_key_add_word(key, (uint64_t)params->structure);
    pk_key_add_array(key, y);
    pk_key_add_array(key, x);
    pk_key_add_value(key, &params->alpha);
    pk_key_add_value(key, &params->beta);
}

static pk_status matvec(pk_queue *queue, const pk_array *y, const pk_array *A, const pk_array *x,
                        const pk_matvec_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_matvec_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_array(&key, A);
    pk_key_add_product(&key, y, x, &params);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, pk_run_matvec(queue, y, A, x, params, 0));
}

pk_status pk_matvec(pk_queue *queue, pk_array *y, const pk_array *A, const pk_array *x,
                    const pk_matvec_params *params) {
    return pk_queue_finish(queue, __func__, matvec(queue, y, A, x, params));
}
