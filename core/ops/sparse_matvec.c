#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/ops/matvec.h"
#include "core/ops/sparse.h"
#include "core/ops/sparse_plan.h"
#include "core/ops/transfer.h"
#include "core/ops/tuning.h"
#include "core/runtime/memo.h"
#include "core/runtime/script.h"

enum {
    TEAM = 32,                /* the largest, as in kernels/sparse.pk */
    CACHED_ENTRIES = 4 << 20, /* a matrix with more does not stay in a GPU's cache from one product to the next */
    /* Where a term and its column are this small, an item has the registers for more of them. Groups are then smaller
     * and more, so that some load while others add. */
    NARROW_BYTES = 12,
    NARROW_GROUP = 128,
    NARROW_RESIDENT_ITEMS = 768
};

static const char *const part_names[] = {"row_starts", "columns", "values", "order", "tiles", "long_rows"};

typedef struct sparse_product {
    pk_queue *queue;
    const pk_sparse *A;
    pk_array values, x, y, pieces;
    int64_t batch;
    pk_scaling scaling;
} sparse_product;

static pk_status check_vector(const pk_queue *queue, const char *name, const pk_array *vector, int64_t length,
                              const char *what) {
    PK_TRY(pk_check_vector(queue, name, vector));
    if (pk_size_from_end(vector, 1) != length)
        return pk_fail(PK_ERROR_ARGUMENT, "%s has %" PRId64 " elements, but A has %" PRId64 " %s", name,
                       pk_size_from_end(vector, 1), length, what);
    return PK_OK;
}

static pk_status check(const pk_queue *queue, const pk_array *y, const pk_sparse *A, const pk_array *x,
                       int64_t structure) {
    PK_TRY(pk_sparse_check(queue, "A", A));
    PK_TRY(check_vector(queue, "y", y, A->sizes.rows, "rows"));
    PK_TRY(check_vector(queue, "x", x, A->sizes.columns, "columns"));
    if (structure != PK_GENERAL)
        return pk_fail(PK_ERROR_ARGUMENT, "structure must be general, since a sparse matrix stores both triangles");
    pk_shape batch = pk_shape_of(&y->layout);
    batch.rank--;
    PK_TRY(pk_check_batch("x", x, 1, "y", &batch));
    PK_TRY(pk_array_check_output("y", y));
    for (int i = 0; i < PK_SPARSE_PARTS; i++) {
        bool overlaps = false;
        if (i != PK_VALUES && A->parts[i])
            PK_TRY(pk_arrays_overlap(A->parts[i], y, &overlaps));
        if (overlaps)
            return pk_fail(PK_ERROR_ARGUMENT, "y overlaps the structure of A");
    }
    return PK_OK;
}

/* Gives x the axes [batch, column], and y a single one. */
static void fold_vectors(sparse_product *p) {
    pk_layout x = p->x.layout, y = p->y.layout;
    pk_shape shape = pk_shape_of(&y);
    const pk_axis_set last = (pk_axis_set)1 << (shape.rank - 1);
    shape.sizes[shape.rank - 1] = p->A->sizes.columns;
    pk_layout_broadcast(&x, &shape);
    x.is_loose = y.is_loose = pk_is_general(p->queue);
    pk_layout_fold(&p->x.layout, &x, (const pk_axis_set[]){last - 1, last}, 2);
    pk_layout_fold(&p->y.layout, &y, (const pk_axis_set[]){2 * last - 1}, 1);
}

static bool is_streamed(const pk_sparse *A, pk_sparse_part part) {
    const bool is_in_order = part == PK_COLUMN_INDICES || part == (A->parts[PK_ORDER] ? PK_ORDER : PK_VALUES);
    return is_in_order && pk_layout_count(&A->parts[PK_COLUMN_INDICES]->layout) > CACHED_ENTRIES;
}

static void pass_operands(pk_arguments *arguments, const sparse_product *p) {
    const pk_sparse *A = p->A;
    for (int i = 0; i < PK_SPARSE_PARTS; i++) {
        const pk_array *part = i == PK_VALUES ? &p->values : A->parts[i];
        if (part && is_streamed(A, i))
            pk_pass_stream(arguments, part_names[i], part);
        else if (part)
            pk_pass_array(arguments, part_names[i], part, false);
    }
    pk_pass_array(arguments, "x", &p->x, false);
    pk_pass_array(arguments, "out", &p->y, true);
    pk_pass_array(arguments, "pieces", &p->pieces, true);
    pk_pass_constant(arguments, "HAS_ORDER", A->parts[PK_ORDER] != NULL);
    pk_pass_index(arguments, "base", A->sizes.base);
    pk_pass_index(arguments, "height", A->sizes.rows);
    pk_pass_index(arguments, "piece_count", A->piece_count);
    pk_pass_type(arguments, "Value", p->scaling.total);
    pk_pass_wide_types(arguments, p->values.layout.type, p->x.layout.type, p->scaling.total);
    pk_pass_constant(arguments, "MAY_BE_EMPTY", A->sizes.columns == 0);
    pk_pass_number(arguments, "has_columns", pk_integer(A->sizes.columns > 0));
    pk_pass_scaling(arguments, &p->scaling);
}

static pk_status launch(const sparse_product *p) {
    const pk_traits *traits = pk_queue_traits(p->queue);
    const bool is_alone = traits->subgroup_size < TEAM;
    const bool is_narrow =
        pk_element_bytes(p->scaling.total) + pk_element_bytes(p->A->parts[PK_COLUMN_INDICES]->layout.type) <=
        NARROW_BYTES;
    const int group = is_alone ? 1 : is_narrow ? pk_group_up_to(NARROW_GROUP, traits) : pk_builtin_group(traits);
    const int64_t tiles = pk_array_extent(p->A->parts[PK_TILES], 0) - 1,
                  long_rows = pk_array_extent(p->A->parts[PK_LONG_ROWS], 0) - 1;
    pk_arguments arguments;
    arguments.count = 0;
    pass_operands(&arguments, p);
    pk_pass_constant(&arguments, "GROUP", group);
    pk_pass_constant(&arguments, "RESIDENT", is_narrow ? NARROW_RESIDENT_ITEMS : PK_RESIDENT_ITEMS);
    pk_pass_constant(&arguments, "TILE", PK_SPARSE_TILE);
    pk_pass_constant(&arguments, "MOST_ROWS", PK_SPARSE_ROWS);
    pk_pass_constant(&arguments, "IS_REPRODUCIBLE", p->queue->is_reproducible);
    pk_log(&p->queue->log, "sparse_matvec: %" PRId64 " tiles, of which %" PRId64 " are pieces of %" PRId64 " long rows",
           tiles, p->A->piece_count, long_rows);
    const pk_recipe recipe = {.sources = {&pk_source_sparse_terms, &pk_source_result_matvec, &pk_source_sparse}};
    pk_call call = {.operation = "sparse_matvec",
                    .kernel = is_alone ? "sparse_tiles_alone" : "sparse_tiles",
                    .recipe = &recipe,
                    .arguments = &arguments,
                    .rank = 2,
                    .range = {p->batch, tiles * group}};
    PK_TRY(pk_call_run(p->queue, &call));
    call.kernel = is_alone ? "sparse_pieces_alone" : "sparse_pieces";
    call.range[1] = long_rows * (is_alone ? 1 : TEAM);
    return long_rows > 0 ? pk_call_run(p->queue, &call) : PK_OK;
}

static pk_status run(pk_queue *queue, const pk_array *y, const pk_sparse *A, const pk_array *x,
                     const pk_matvec_params *params) {
    PK_TRY(check(queue, y, A, x, params->structure));
    sparse_product p = {queue, A, *A->parts[PK_VALUES], *x, *y, .batch = 0};
    const pk_dtype total =
        pk_product_type(p.values.layout.type, x->layout.type, y->layout.type, pk_queue_traits(queue));
    PK_TRY(pk_check_holds_result("y", y, "the product", total));
    PK_TRY(pk_scaling_read(&p.scaling, queue, params->alpha, params->beta, total, y));
    if (pk_layout_count(&y->layout) == 0)
        return PK_OK;
    p.batch = pk_layout_count(&y->layout) / A->sizes.rows;
    PK_TRY(pk_copy_if_overlapped(queue, &p.x, y));
    PK_TRY(pk_copy_if_overlapped(queue, &p.values, y));
    pk_shape pieces;
    PK_TRY(pk_shape_read(&pieces, 2, (const int64_t[]){p.batch, A->piece_count}));
    PK_TRY(pk_array_scratch(&p.pieces, queue, total, &(pk_shape){1, {pk_shape_count(&pieces)}}));
    fold_vectors(&p);
    return launch(&p);
}

static pk_status sparse_matvec(pk_queue *queue, const pk_array *y, const pk_sparse *A, const pk_array *x,
                               const pk_matvec_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_matvec_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_sparse(&key, A);
    pk_key_add_product(&key, y, x, &params);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, run(queue, y, A, x, &params));
}

pk_status pk_sparse_matvec(pk_queue *queue, pk_array *y, const pk_sparse *A, const pk_array *x,
                           const pk_matvec_params *params) {
    return pk_queue_finish(queue, __func__, sparse_matvec(queue, y, A, x, params));
}
