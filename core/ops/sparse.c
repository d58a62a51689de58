/* The handle of a sparse matrix, and the checks of its structure. */
#include "core/ops/sparse.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/ops/reduce.h"
#include "core/ops/sparse_plan.h"
#include "core/ops/transfer.h"
#include "core/runtime/index_set.h"
#include "core/runtime/move.h"

pk_status pk_sparse_begin(pk_sparse **matrix, const pk_queue *queue) {
    if (!matrix)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the matrix is NULL");
    *matrix = NULL;
    return pk_queue_ready(queue);
}

pk_status pk_sparse_check(const pk_queue *queue, const char *name, const pk_sparse *matrix) {
    return pk_array_check(queue, name, matrix ? matrix->parts[PK_VALUES] : NULL);
}

void pk_key_add_sparse(pk_call_key *key, const pk_sparse *matrix) {
    pk_key_add_word(key, matrix ? matrix->number : 0);
    for (int i = 0; matrix && i < PK_SPARSE_PARTS; i++)
        if (matrix->parts[i])
            pk_key_add_array(key, matrix->parts[i]);
}

pk_status pk_sparse_read_sizes(pk_sparse_sizes *sizes, int64_t rows, int64_t columns, const pk_sparse_params *theirs) {
    pk_sparse_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    PK_TRY(pk_check_base(params.base));
    if (rows < 0 || columns < 0)
        return pk_fail(PK_ERROR_ARGUMENT, "the matrix would be %" PRId64 " x %" PRId64, rows, columns);
    pk_shape checked;
    PK_TRY(pk_shape_read(&checked, 1, (const int64_t[]){pk_max(rows, columns)}));
    *sizes = (pk_sparse_sizes){rows, columns, params.base};
    return PK_OK;
}

static pk_status check_no_set(const char *name, const pk_array *array) {
    return pk_layout_has_holes(&array->layout)
               ? pk_fail(PK_ERROR_ARGUMENT, "an index set picks %s, but a matrix's structure cannot change", name)
               : PK_OK;
}

pk_status pk_sparse_check_values(const pk_queue *queue, const pk_array *values) {
    PK_TRY(pk_array_check(queue, "values", values));
    if (values->layout.rank != 1)
        return pk_fail(PK_ERROR_ARGUMENT, "values has rank %d, but must have rank 1", values->layout.rank);
    return check_no_set("values", values);
}

static pk_status read_integer(pk_queue *queue, const pk_array *array, int64_t position, int64_t *value) {
    pk_array one = *array;
    one.layout.offset += one.layout.rank ? pk_axis_at(&one.layout.axes[0], position) : 0;
    one.layout.rank = 0;
    int64_t stored;
    PK_TRY(pk_read_elements(queue, &one, &stored));
    *value = pk_integer_at(one.layout.type, &stored, 0);
    return PK_OK;
}

pk_status pk_sparse_check_indices(pk_queue *queue, const char *name, const pk_array *indices, const pk_array *values,
                                  int64_t extent, int64_t base) {
    PK_TRY(pk_check_integers(queue, name, indices, 1));
    PK_TRY(check_no_set(name, indices));
    if (pk_layout_count(&indices->layout) != pk_layout_count(&values->layout))
        return pk_fail(PK_ERROR_ARGUMENT, "%s has %" PRId64 " elements, but values has %" PRId64, name,
                       pk_layout_count(&indices->layout), pk_layout_count(&values->layout));
    PK_TRY(pk_queue_may_wait(queue, "checking a sparse matrix"));
    pk_array first_bad;
    int64_t position, value;
    PK_TRY(pk_array_scratch(&first_bad, queue, PK_I64, &(pk_shape){0}));
    PK_TRY(pk_run_reduce(queue, &first_bad, PK_ARGMAX, "u64(i) - u64(base) >= u64(extent)",
                         PK_ARGS(PK_ARG("i", indices), PK_ARG("base", base), PK_ARG("extent", extent)),
                         PK_PARAMS(pk_reduce_params, .init = pk_integer(0))));
    PK_TRY(read_integer(queue, &first_bad, 0, &position));
    if (position < 0)
        return PK_OK;
    PK_TRY(read_integer(queue, indices, position, &value));
    const bool is_negative = value < 0 && indices->layout.type != PK_U64;
    return pk_fail(PK_ERROR_INDEX,
                   "position %" PRId64 " of %s holds %s%" PRIu64 ", but that axis has size %" PRId64
                   " and indices start at %" PRId64,
                   position, name, is_negative ? "-" : "", is_negative ? 0 - (uint64_t)value : (uint64_t)value, extent,
                   base);
}

static pk_status check_starts(pk_dtype type, const void *starts, pk_sparse_sizes sizes, int64_t entries) {
    int64_t before = pk_integer_at(type, starts, 0);
    if (before != sizes.base)
        return pk_fail(PK_ERROR_ARGUMENT, "row_starts begins with %" PRId64 ", but base is %" PRId64, before,
                       sizes.base);
    for (int64_t row = 1; row <= sizes.rows; row++) {
        const int64_t start = pk_integer_at(type, starts, row);
        if (start < before)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "row_starts descends at position %" PRId64 ", from %" PRId64 " to %" PRId64, row, before,
                           start);
        before = start;
    }
    if (before - sizes.base != entries)
        return pk_fail(PK_ERROR_ARGUMENT, "row_starts ends with %" PRId64 ", but %" PRId64 " entries end at %" PRId64,
                       before, entries, entries + sizes.base);
    return PK_OK;
}

pk_status pk_sparse_allocate(pk_array *array, pk_queue *queue, pk_dtype type, int64_t count) {
    pk_layout_dense(&array->layout, type, &(pk_shape){1, {count}}, PK_ROW_MAJOR);
    array->buffer = NULL;
    return pk_buffer_create(&array->buffer, queue, count * pk_element_bytes(type));
}

/* Narrows the list in place where it can, so that a kernel reads less. */
static pk_status upload(pk_array **handle, pk_queue *queue, pk_text *list, int64_t width, pk_dtype type) {
    const int64_t count = (int64_t)(list->length / sizeof(int64_t));
    for (int64_t i = 0; i < count && type == PK_I32; i++) {
        const int32_t narrow = (int32_t)pk_integer_at(PK_I64, list->data, i);
        memcpy(list->data + sizeof narrow * (size_t)i, &narrow, sizeof narrow);
    }
    pk_array array;
    PK_TRY(pk_sparse_allocate(&array, queue, type, count));
    pk_layout_dense(&array.layout, type, &(pk_shape){2, {count / width, width}}, PK_ROW_MAJOR);
    pk_status status = pk_buffer_write(array.buffer, queue, 0, list->data, count * pk_element_bytes(type));
    if (status == PK_OK)
        status = pk_array_publish(handle, &array);
    pk_buffer_release(array.buffer);
    return status;
}

static pk_status cut_into_tiles(pk_sparse *matrix, pk_queue *queue) {
    const pk_array *row_starts = matrix->parts[PK_ROW_STARTS];
    const pk_dtype type = row_starts->layout.type;
    const int64_t entries = pk_array_count(matrix->parts[PK_VALUES]);
    void *starts = pk_host_scratch(queue, (size_t)pk_array_count(row_starts) * pk_dtype_size(type));
    if (!starts)
        return PK_ERROR_HOST_MEMORY;
    PK_TRY(pk_read_elements(queue, row_starts, starts));
    PK_TRY(check_starts(type, starts, matrix->sizes, entries));
    pk_sparse_cuts cuts;
    const pk_dtype listed = pk_index_type_for(pk_max(entries, matrix->sizes.rows));
    pk_status status = pk_plan_sparse(&cuts, type, starts, matrix->sizes.rows, matrix->sizes.base);
    matrix->piece_count = cuts.piece_count;
    if (status == PK_OK)
        status = upload(&matrix->parts[PK_TILES], queue, &cuts.tiles, 3, listed);
    if (status == PK_OK)
        status = upload(&matrix->parts[PK_LONG_ROWS], queue, &cuts.long_rows, 2, listed);
    pk_text_free(&cuts.tiles);
    pk_text_free(&cuts.long_rows);
    return status;
}

/* Leaves a matrix that can be released, or NULL. */
static pk_status make(pk_sparse **made, pk_sparse_sizes sizes, const pk_array *const *parts, int count) {
    static _Atomic uint64_t last_number;
    pk_sparse *matrix = *made = calloc(1, sizeof *matrix);
    if (!matrix)
        return pk_out_of_memory();
    *matrix = (pk_sparse){1, ++last_number, sizes, .piece_count = 0};
    for (int i = 0; i < count; i++)
        if (parts[i])
            PK_TRY(pk_array_publish(&matrix->parts[i], parts[i]));
    return PK_OK;
}

static pk_status hand_over(pk_sparse **handle, pk_sparse *made, pk_status status) {
    if (status == PK_OK)
        *handle = made;
    else
        pk_sparse_release(made);
    return status;
}

pk_status pk_sparse_assemble(pk_sparse **matrix, pk_queue *queue, pk_sparse_sizes sizes, const pk_array *const *parts) {
    pk_sparse *made;
    const pk_status status = make(&made, sizes, parts, PK_TILES);
    return hand_over(matrix, made, status == PK_OK ? cut_into_tiles(made, queue) : status);
}

pk_status pk_sparse_with_values(pk_sparse **handle, const pk_sparse *matrix, const pk_array *values,
                                const pk_array *order) {
    const pk_array *parts[PK_SPARSE_PARTS];
    for (int i = 0; i < PK_SPARSE_PARTS; i++)
        parts[i] = i == PK_VALUES ? values : i == PK_ORDER ? order : matrix->parts[i];
    pk_sparse *made;
    const pk_status status = make(&made, matrix->sizes, parts, PK_SPARSE_PARTS);
    if (made)
        made->piece_count = matrix->piece_count;
    return hand_over(handle, made, status);
}

static pk_status wrap(pk_sparse **matrix, pk_queue *queue, int64_t rows, int64_t columns, const pk_array *row_starts,
                      const pk_array *column_indices, const pk_array *values, const pk_sparse_params *params) {
    PK_TRY(pk_sparse_begin(matrix, queue));
    pk_sparse_sizes sizes;
    PK_TRY(pk_sparse_read_sizes(&sizes, rows, columns, params));
    PK_TRY(pk_check_integers(queue, "row_starts", row_starts, 1));
    PK_TRY(check_no_set("row_starts", row_starts));
    if (pk_array_count(row_starts) != rows + 1)
        return pk_fail(PK_ERROR_ARGUMENT, "row_starts has %" PRId64 " elements, but %" PRId64 " rows need one more",
                       pk_array_count(row_starts), rows);
    PK_TRY(pk_sparse_check_values(queue, values));
    PK_TRY(pk_sparse_check_indices(queue, "column_indices", column_indices, values, columns, sizes.base));
    return pk_sparse_assemble(matrix, queue, sizes,
                              (const pk_array *const[]){row_starts, column_indices, values, NULL});
}

pk_status pk_sparse_wrap(pk_sparse **matrix, pk_queue *queue, int64_t rows, int64_t columns, const pk_array *row_starts,
                         const pk_array *column_indices, const pk_array *values, const pk_sparse_params *params) {
    return pk_sparse_end(matrix, queue, __func__,
                         wrap(matrix, queue, rows, columns, row_starts, column_indices, values, params));
}

pk_status pk_sparse_end(pk_sparse **matrix, pk_queue *queue, const char *function, pk_status status) {
    const pk_status ended = pk_queue_finish(queue, function, status);
    if (status == PK_OK && ended != PK_OK) {
        pk_sparse_release(*matrix);
        *matrix = NULL;
    }
    return ended;
}

static pk_status conjugate(pk_sparse **view, const pk_queue *queue, const pk_sparse *matrix) {
    PK_TRY(pk_sparse_begin(view, queue));
    PK_TRY(pk_sparse_check(queue, "the matrix", matrix));
    pk_array values = *matrix->parts[PK_VALUES];
    values.layout.is_flipped ^= pk_is_complex(values.layout.type);
    return pk_sparse_with_values(view, matrix, &values, matrix->parts[PK_ORDER]);
}

pk_status pk_sparse_conj(pk_sparse **view, pk_queue *queue, const pk_sparse *matrix) {
    return pk_report(__func__, conjugate(view, queue, matrix));
}

pk_sparse *pk_sparse_retain(pk_sparse *matrix) {
    if (matrix)
        matrix->references++;
    return matrix;
}

void pk_sparse_release(pk_sparse *matrix) {
    if (!matrix || --matrix->references > 0)
        return;
    for (int i = 0; i < PK_SPARSE_PARTS; i++)
        pk_array_release(matrix->parts[i]);
    free(matrix);
}

pk_status pk_sparse_query(const pk_sparse *matrix, pk_sparse_info *info) {
    if (!matrix)
        return pk_report(__func__, pk_fail(PK_ERROR_ARGUMENT, "the matrix is NULL"));
    const pk_sparse_info ours = {sizeof ours,
                                 matrix->sizes.rows,
                                 matrix->sizes.columns,
                                 matrix->sizes.base,
                                 matrix->parts[PK_ROW_STARTS],
                                 matrix->parts[PK_COLUMN_INDICES],
                                 matrix->parts[PK_VALUES],
                                 matrix->parts[PK_ORDER]};
    return pk_report(__func__, pk_info_write(info, &ours, sizeof ours));
}
