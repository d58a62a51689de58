/* The floor's bytes: an exact count of the 64-byte blocks that a workload's views touch. */
#include <stdlib.h>
#include <string.h>

#include "bench/operations/workload.h"

enum { BLOCK = 64, LIST_ENTRY_BYTES = 4 };

/* An axis in the order of memory. An even one repeats itself every BLOCK entries, so only those are walked. */
typedef struct ascent {
    int64_t size, stride; /* the stride is in bytes */
    int64_t *list;        /* NULL for an even axis */
} ascent;

static int64_t bytes_to(const ascent *a, int64_t i) {
    return (a->list ? a->list[i] : i) * a->stride;
}

static ascent ascent_of(const workload *w, operand o, int axis) {
    const int64_t stride = block_stride(w, &o, axis) * (int64_t)pk_dtype_size(o.type);
    if (!is_listed(o.picks[axis]))
        return (ascent){o.picks[axis] == ABSENT ? 1 : w->sizes[axis],
                        o.picks[axis] == STEPPED ? stride * regular_position(w, &o, axis, 1) : stride, NULL};
    o.picks[axis] = SORTED;
    return (ascent){w->sizes[axis], stride, picked_positions(w, &o, axis)};
}

/* Counts the steps along an axis that reach a new block. `starts` says how many walks start at each byte of a block,
 * and is updated for the next axis. The faster axes reach from `first` to `last`. */
static double count_new_blocks(const ascent *a, double starts[BLOCK], int64_t first, int64_t last) {
    double next[BLOCK] = {0}, blocks = 0;
    for (int at = 0; at < BLOCK; at++) {
        for (int64_t i = 0; starts[at] > 0 && i < a->size && (a->list || i <= BLOCK); i++) {
            const int64_t repeats = a->list || i == 0 ? 1 : (a->size - 1 - i) / BLOCK + 1;
            next[(at + bytes_to(a, i)) % BLOCK] += starts[at] * (double)repeats;
            if (i > 0 && (at + bytes_to(a, i - 1) + last) / BLOCK != (at + bytes_to(a, i) + first) / BLOCK)
                blocks += starts[at] * (double)repeats;
        }
    }
    memcpy(starts, next, sizeof next);
    return blocks;
}

static double touched_bytes(const workload *w, const operand *o) {
    ascent axes[MOST_AXES];
    int64_t first = 0, last = 0;
    for (int k = 0; k < w->rank; k++) {
        axes[k] = ascent_of(w, *o, o->order[k]);
        first += bytes_to(&axes[k], 0);
        last += bytes_to(&axes[k], axes[k].size - 1);
    }
    double starts[BLOCK] = {0}, bytes = BLOCK;
    starts[o->offset * (int64_t)pk_dtype_size(o->type) % BLOCK] = 1;
    for (int k = 0; k < w->rank; k++) {
        first -= bytes_to(&axes[k], 0);
        last -= bytes_to(&axes[k], axes[k].size - 1);
        bytes += BLOCK * count_new_blocks(&axes[k], starts, first, last);
        bytes += axes[k].list ? LIST_ENTRY_BYTES * (double)axes[k].size : 0;
        free(axes[k].list);
    }
    return bytes;
}

traffic least_traffic(const workload *w) {
    traffic least = {.written = touched_bytes(w, &w->output)};
    for (int i = 0; i < w->input_count; i++)
        least.read += touched_bytes(w, &w->inputs[i]) / (i == 0 && w->operation == SYMMETRIC ? 2 : 1);
    return least;
}
