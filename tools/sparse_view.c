#include "tools/sparse_view.h"

#include <polykern/array.h>
#include <stdlib.h>
#include <string.h>

typedef struct pick {
    int64_t source, place; /* an index of the matrix, and one of the view */
} pick;

/* An index turned round, to say where each row or column of the matrix goes. Its size is not that of the axis. */
typedef struct axis_map {
    int64_t count;
    int64_t start, step; /* of a range */
    pick *picks;         /* of a list, in the order of their sources */
} axis_map;

/* Those of a list's picks that have one source, or the one place that a range gives it. */
typedef struct places {
    int64_t first, count;
} places;

static int compare_picks(const void *first, const void *second) {
    const pick *a = first, *b = second;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

static bool map_axis(axis_map *map, pk_index index) {
    if (index.kind == PK_INDEX_RANGE) {
        const bool is_empty = index.step > 0 ? index.stop <= index.start : index.stop >= index.start;
        const int64_t count = is_empty ? 0 : (index.stop - (index.step > 0 ? 1 : -1) - index.start) / index.step + 1;
        *map = (axis_map){count, is_empty ? 0 : index.start, count > 1 ? index.step : 1, NULL};
        return true;
    }
    const int64_t *list = index.list;
    *map = (axis_map){.count = index.count, .picks = calloc((size_t)index.count + 1, sizeof(pick))};
    if (!map->picks)
        return false;
    for (int64_t k = 0; k < index.count; k++)
        map->picks[k] = (pick){list[k], k};
    qsort(map->picks, (size_t)index.count, sizeof(pick), compare_picks);
    return true;
}

static int64_t picks_below(const axis_map *map, int64_t source) {
    int64_t low = 0, high = map->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (map->picks[middle].source < source)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static places places_of(const axis_map *map, int64_t source) {
    if (map->picks) {
        const int64_t first = picks_below(map, source);
        return (places){first, picks_below(map, source + 1) - first};
    }
    const int64_t place = (source - map->start) / map->step;
    return (places){place, place >= 0 && place < map->count && map->start + place * map->step == source};
}

static int64_t place_at(const axis_map *map, places among, int64_t k) {
    return map->picks ? map->picks[among.first + k].place : among.first;
}

/* The maps are those of the view's own rows and columns, so after any transposing. */
typedef struct taking {
    sparse_view *view;
    const entry_list *entries;
    axis_map rows, columns;
    bool is_transposed;
} taking;

static void locate(const taking *t, const entry *e, places *rows, places *columns) {
    *rows = places_of(&t->rows, t->is_transposed ? e->column : e->row);
    *columns = places_of(&t->columns, t->is_transposed ? e->row : e->column);
}

/* Leaves the start of row i in row_starts[i + 1], which `fill_rows` then moves on to the row's end. */
static int64_t count_rows(const taking *t) {
    int64_t *lengths = t->view->row_starts + 1, total = 0;
    for (int64_t k = 0; k < t->entries->count; k++) {
        places rows, columns;
        locate(t, &t->entries->items[k], &rows, &columns);
        for (int64_t i = 0; i < rows.count && columns.count > 0; i++)
            lengths[place_at(&t->rows, rows, i)] += columns.count;
    }
    for (int64_t i = 0; i < t->view->rows; i++) {
        const int64_t length = lengths[i];
        lengths[i] = total;
        total += length;
    }
    return total;
}

static void fill_rows(const taking *t) {
    const sparse_view *view = t->view;
    const int parts = 1 + view->is_complex;
    for (int64_t k = 0; k < t->entries->count; k++) {
        const entry *e = &t->entries->items[k];
        places rows, columns;
        locate(t, e, &rows, &columns);
        for (int64_t j = 0; j < columns.count; j++) {
            for (int64_t i = 0; i < rows.count; i++) {
                const int64_t at = view->row_starts[place_at(&t->rows, rows, i) + 1]++;
                view->column_indices[at] = place_at(&t->columns, columns, j);
                memcpy(view->values + at * parts, e->value, sizeof(double) * (size_t)parts);
            }
        }
    }
}

static bool compress(const taking *t) {
    sparse_view *view = t->view;
    view->rows = t->rows.count;
    view->columns = t->columns.count;
    view->row_starts = calloc((size_t)view->rows + 1, sizeof(int64_t));
    if (!view->row_starts)
        return false;
    const size_t count = (size_t)count_rows(t), value_bytes = sizeof(double) * (view->is_complex ? 2 : 1);
    /* Lists with repeats can make far more entries than the file has. A CPU's copy of them is in host memory too. */
    if (2 * (double)count * (double)(sizeof(int64_t) + value_bytes) > host_budget())
        return false;
    view->column_indices = calloc(count + 1, sizeof(int64_t));
    view->values = calloc(count + 1, value_bytes);
    if (!view->column_indices || !view->values)
        return false;
    fill_rows(t);
    return true;
}

bool sparse_view_take(sparse_view *view, const host_matrix *matrix, pk_index rows, pk_index columns,
                      bool is_transposed) {
    *view = (sparse_view){.is_complex = matrix->is_complex};
    taking t = {.view = view, .entries = &matrix->entries, .is_transposed = is_transposed};
    const bool succeeded = map_axis(&t.rows, is_transposed ? columns : rows) &&
                           map_axis(&t.columns, is_transposed ? rows : columns) && compress(&t);
    free(t.rows.picks);
    free(t.columns.picks);
    return succeeded;
}

/* In 32 bits if they fit and there is room to convert them, since a product is as fast as it can read. */
static pk_status upload_indices(pk_array **array, pk_queue *queue, const int64_t *indices, int64_t count,
                                int64_t highest) {
    int32_t *narrow = highest <= INT32_MAX ? calloc((size_t)count + 1, sizeof *narrow) : NULL;
    if (!narrow)
        return pk_array_create(array, queue, PK_I64, 1, &count, indices);
    for (int64_t k = 0; k < count; k++)
        narrow[k] = (int32_t)indices[k];
    const pk_status status = pk_array_create(array, queue, PK_I32, 1, &count, narrow);
    free(narrow);
    return status;
}

pk_status sparse_view_upload(pk_sparse **matrix, pk_queue *queue, const sparse_view *view) {
    const int64_t count = view->row_starts[view->rows];
    pk_array *starts = NULL, *columns = NULL, *values = NULL;
    *matrix = NULL;
    pk_status status = upload_indices(&starts, queue, view->row_starts, view->rows + 1, count);
    if (status == PK_OK)
        status = upload_indices(&columns, queue, view->column_indices, count, view->columns);
    if (status == PK_OK)
        status = pk_array_create(&values, queue, view->is_complex ? PK_C128 : PK_F64, 1, &count, view->values);
    if (status == PK_OK)
        status = pk_sparse_wrap(matrix, queue, view->rows, view->columns, starts, columns, values, NULL);
    pk_array_release(starts);
    pk_array_release(columns);
    pk_array_release(values);
    return status;
}

void sparse_view_free(sparse_view *view) {
    free(view->row_starts);
    free(view->column_indices);
    free(view->values);
    *view = (sparse_view){0};
}
