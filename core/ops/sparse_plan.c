#include "core/ops/sparse_plan.h"

#include "core/base/dtype.h"
#include "core/base/error.h"

static void add_tile(pk_sparse_cuts *cuts, int64_t row, int64_t entry, int64_t piece) {
    const int64_t tile[] = {row, entry, piece};
    pk_text_add(&cuts->tiles, tile, sizeof tile);
}

static void add_long_row(pk_sparse_cuts *cuts, int64_t row) {
    const int64_t long_row[] = {row, cuts->piece_count};
    pk_text_add(&cuts->long_rows, long_row, sizeof long_row);
}

pk_status pk_plan_sparse(pk_sparse_cuts *cuts, pk_dtype type, const void *starts, int64_t rows, int64_t base) {
    *cuts = (pk_sparse_cuts){0};
    for (int64_t row = 0; row < rows;) {
        const int64_t first = row, entry = pk_integer_at(type, starts, row);
        while (row < rows && row - first < PK_SPARSE_ROWS &&
               pk_integer_at(type, starts, row + 1) - entry <= PK_SPARSE_TILE)
            row++;
        if (row > first) {
            add_tile(cuts, first, entry - base, -1);
            continue;
        }
        add_long_row(cuts, first);
        const int64_t end = pk_integer_at(type, starts, ++row);
        for (int64_t at = entry; at < end; at += PK_SPARSE_TILE)
            add_tile(cuts, first, at - base, cuts->piece_count++);
    }
    add_tile(cuts, rows, pk_integer_at(type, starts, rows) - base, -1);
    add_long_row(cuts, rows);
    return cuts->tiles.failed || cuts->long_rows.failed ? pk_out_of_memory() : PK_OK;
}
