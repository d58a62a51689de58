/* Sparse matrices that are worked out on the device: from triplets, as a transpose, and as a copy. */
#include "core/ops/map.h"
#include "core/ops/operands.h"
#include "core/ops/sort.h"
#include "core/ops/sparse.h"
#include "core/ops/transfer.h"

/* The parts of a new matrix, whose buffers it lets go of at the end. */
typedef struct building {
    pk_queue *queue;
    pk_sparse_sizes sizes;
    pk_shape entries;
    pk_dtype position_type;
    pk_array parts[PK_TILES];
} building;

static void begin(building *b, pk_queue *queue, pk_sparse_sizes sizes, const pk_array *values) {
    const int64_t count = pk_layout_count(&values->layout);
    *b = (building){queue, sizes, {1, {count}}, pk_index_type_for(count + 1), .parts = {{0}}};
}

static pk_status end(building *b, pk_status status) {
    for (size_t i = 0; i < PK_LENGTH(b->parts); i++)
        pk_buffer_release(b->parts[i].buffer);
    return status;
}

static pk_status allocate(building *b, pk_sparse_part part, pk_dtype type) {
    return pk_sparse_allocate(&b->parts[part], b->queue, type,
                              part == PK_ROW_STARTS ? b->sizes.rows + 1 : b->entries.sizes[0]);
}

static pk_status look_up(pk_queue *queue, const char *kernel, const pk_array *out, pk_arguments *arguments) {
    pk_pass_array(arguments, "out", out, true);
    const pk_recipe recipe = {.sources = {&pk_source_lookup}};
    const pk_call call = {.operation = "a sparse matrix",
                          .kernel = kernel,
                          .recipe = &recipe,
                          .arguments = arguments,
                          .rank = 1,
                          .range = {pk_layout_count(&out->layout)}};
    return call.range[0] > 0 ? pk_call_run(queue, &call) : PK_OK;
}

static pk_status pick(pk_queue *queue, const pk_array *out, const pk_array *from, const pk_array *positions) {
    pk_arguments arguments;
    arguments.count = 0;
    pk_pass_array(&arguments, "from", from, false);
    pk_pass_array(&arguments, "positions", positions, false);
    return look_up(queue, "pick", out, &arguments);
}

static pk_status count_below(pk_queue *queue, const pk_array *out, const pk_array *sorted, const pk_array *wanted,
                             int64_t shift) {
    pk_arguments arguments;
    arguments.count = 0;
    pk_pass_array(&arguments, "sorted", sorted, false);
    pk_pass_array(&arguments, "wanted", wanted, false);
    pk_pass_number(&arguments, "shift", pk_integer(shift));
    return look_up(queue, "count_below", out, &arguments);
}

static pk_status find_row_starts(building *b, const pk_array *sorted_rows) {
    pk_array rows;
    pk_counter(&rows, &(pk_shape){1, {b->sizes.rows + 1}}, 1);
    PK_TRY(allocate(b, PK_ROW_STARTS, b->position_type));
    PK_TRY(count_below(b->queue, &b->parts[PK_ROW_STARTS], sorted_rows, &rows, b->sizes.base));
    return b->sizes.base ? pk_run_map(b->queue, "i += 1", PK_ARGS(PK_ARG("i", &b->parts[PK_ROW_STARTS]))) : PK_OK;
}

/* A stable sort by row, after one by column, leaves each row's columns in order, and repeats as they were given. */
static pk_status sort_triplets(pk_sparse **matrix, building *b, const pk_array *row_indices,
                               const pk_array *column_indices, const pk_array *values) {
    pk_queue *queue = b->queue;
    pk_array order, rows, *columns = &b->parts[PK_COLUMN_INDICES];
    PK_TRY(allocate(b, PK_COLUMN_INDICES, pk_index_type_for(b->sizes.columns)));
    PK_TRY(allocate(b, PK_VALUES, values->layout.type));
    PK_TRY(pk_array_scratch(&order, queue, b->position_type, &b->entries));
    PK_TRY(pk_array_scratch(&rows, queue, pk_index_type_for(b->sizes.rows), &b->entries));
    PK_TRY(pk_run_copy(queue, columns, column_indices));
    const pk_scratch_mark mark = pk_scratch_mark_here(queue);
    PK_TRY(pk_run_sort(queue, (pk_sort_arrays){NULL, &order, columns, NULL, 0}, 0, false));
    pk_scratch_rewind(queue, mark);
    PK_TRY(pick(queue, &rows, row_indices, &order));
    PK_TRY(pk_run_sort(queue, (pk_sort_arrays){&rows, &order, &rows, &order, 0}, 0, false));
    pk_scratch_rewind(queue, mark);
    PK_TRY(pick(queue, columns, column_indices, &order));
    PK_TRY(pick(queue, &b->parts[PK_VALUES], values, &order));
    PK_TRY(find_row_starts(b, &rows));
    return pk_sparse_assemble(matrix, queue, b->sizes,
                              (const pk_array *const[]){&b->parts[PK_ROW_STARTS], columns, &b->parts[PK_VALUES], NULL});
}

static pk_status create(pk_sparse **matrix, pk_queue *queue, int64_t rows, int64_t columns, const pk_array *row_indices,
                        const pk_array *column_indices, const pk_array *values, const pk_sparse_params *params) {
    PK_TRY(pk_sparse_begin(matrix, queue));
    pk_sparse_sizes sizes;
    PK_TRY(pk_sparse_read_sizes(&sizes, rows, columns, params));
    PK_TRY(pk_sparse_check_values(queue, values));
    PK_TRY(pk_sparse_check_indices(queue, "row_indices", row_indices, values, rows, sizes.base));
    PK_TRY(pk_sparse_check_indices(queue, "column_indices", column_indices, values, columns, sizes.base));
    building b;
    begin(&b, queue, sizes, values);
    return end(&b, sort_triplets(matrix, &b, row_indices, column_indices, values));
}

pk_status pk_sparse_create(pk_sparse **matrix, pk_queue *queue, int64_t rows, int64_t columns,
                           const pk_array *row_indices, const pk_array *column_indices, const pk_array *values,
                           const pk_sparse_params *params) {
    return pk_sparse_end(matrix, queue, __func__,
                         create(matrix, queue, rows, columns, row_indices, column_indices, values, params));
}

/* The entries are sorted by column. Each one's row is then the number of rows that end at or before it. */
static pk_status sort_by_column(pk_sparse **view, building *b, const pk_sparse *matrix) {
    pk_queue *queue = b->queue;
    pk_array rows, entries, *order = &b->parts[PK_ORDER], *columns = &b->parts[PK_COLUMN_INDICES];
    PK_TRY(allocate(b, PK_COLUMN_INDICES, pk_index_type_for(b->sizes.columns)));
    PK_TRY(allocate(b, PK_ORDER, b->position_type));
    PK_TRY(pk_array_scratch(&rows, queue, pk_index_type_for(b->sizes.rows), &b->entries));
    PK_TRY(pk_run_copy(queue, &rows, matrix->parts[PK_COLUMN_INDICES]));
    entries = *order;
    if (matrix->parts[PK_ORDER])
        PK_TRY(pk_array_scratch(&entries, queue, b->position_type, &b->entries));
    PK_TRY(pk_run_sort(queue, (pk_sort_arrays){&rows, &entries, &rows, NULL, 0}, 0, false));
    PK_TRY(count_below(queue, columns, matrix->parts[PK_ROW_STARTS], &entries, b->sizes.base + 1));
    if (!b->sizes.base) /* the first row's start was counted too */
        PK_TRY(pk_run_map(queue, "i -= 1", PK_ARGS(PK_ARG("i", columns))));
    if (matrix->parts[PK_ORDER])
        PK_TRY(pick(queue, order, matrix->parts[PK_ORDER], &entries));
    PK_TRY(find_row_starts(b, &rows));
    return pk_sparse_assemble(
        view, queue, b->sizes,
        (const pk_array *const[]){&b->parts[PK_ROW_STARTS], columns, matrix->parts[PK_VALUES], order});
}

static pk_status transpose(pk_sparse **view, pk_queue *queue, const pk_sparse *matrix) {
    PK_TRY(pk_sparse_begin(view, queue));
    PK_TRY(pk_sparse_check(queue, "the matrix", matrix));
    PK_TRY(pk_queue_may_wait(queue, "transposing a sparse matrix"));
    const pk_sparse_sizes *sizes = &matrix->sizes;
    building b;
    begin(&b, queue, (pk_sparse_sizes){sizes->columns, sizes->rows, sizes->base}, matrix->parts[PK_VALUES]);
    return end(&b, sort_by_column(view, &b, matrix));
}

pk_status pk_sparse_transpose(pk_sparse **view, pk_queue *queue, const pk_sparse *matrix) {
    return pk_sparse_end(view, queue, __func__, transpose(view, queue, matrix));
}

static pk_status copy_values(pk_sparse **made, building *b, const pk_sparse *matrix) {
    const pk_array *values = matrix->parts[PK_VALUES], *order = matrix->parts[PK_ORDER], *own = &b->parts[PK_VALUES];
    PK_TRY(allocate(b, PK_VALUES, values->layout.type));
    PK_TRY(order ? pick(b->queue, own, values, order) : pk_run_copy(b->queue, own, values));
    PK_TRY(pk_queue_await(b->queue));
    PK_TRY(pk_queue_sync(b->queue));
    b->queue->owes_report = true;
    return pk_sparse_with_values(made, matrix, own, NULL);
}

static pk_status copy(pk_sparse **made, pk_queue *queue, const pk_sparse *matrix) {
    PK_TRY(pk_sparse_begin(made, queue));
    PK_TRY(pk_sparse_check(queue, "the matrix", matrix));
    PK_TRY(pk_queue_may_wait(queue, "copying a sparse matrix"));
    building b;
    begin(&b, queue, matrix->sizes, matrix->parts[PK_VALUES]);
    return end(&b, copy_values(made, &b, matrix));
}

pk_status pk_sparse_copy(pk_sparse **made, pk_queue *queue, const pk_sparse *matrix) {
    return pk_sparse_end(made, queue, __func__, copy(made, queue, matrix));
}
