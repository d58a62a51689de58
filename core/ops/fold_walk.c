#include "core/ops/fold_walk.h"

#include "core/base/dtype.h"
#include "core/ops/tuning.h"

enum {
    /* An operand with less than this share of the largest one's bytes may be visited in any order. An input that is
     * broadcast counts for more, as it is read several times; and so do stores, which no first-level cache gathers. */
    INPUT_SHARE = 8,
    SHARED_SHARE = 16,
    OUTPUT_SHARE = 64,
    /* What a partial result stands for, at least, where reduced axes are left to a later launch: 64 times its size. */
    PARTIAL_BYTES = 1024,
    /* Outputs after which a broadcast input's next use is in another group, and may be too late for the cache. */
    FAR_OUTPUTS = 256
};

typedef struct walker {
    pk_fold_walk *walk;
    const pk_layout *const *layouts;
    int count;
    pk_axis_set kept; /* of the original axes */
} walker;

static const pk_axis *axis_at(const walker *w, int layout, int place) {
    return pk_axis_at_place(w->layouts[layout], &w->walk->arrangement, place);
}

static bool is_kept_at(const walker *w, int place) {
    return pk_has_axis(w->kept, w->walk->arrangement.order[place]);
}

/* Multiplies the sizes from `*place` outwards while the axes are of one kind, and moves `*place` past them. */
static int64_t take_run(const walker *w, int *place) {
    int64_t run = 1;
    for (const bool kind = *place >= 0 && is_kept_at(w, *place); *place >= 0 && is_kept_at(w, *place) == kind; --*place)
        run *= axis_at(w, 0, *place)->size;
    return run;
}

static bool is_worth_a_partial(const walker *w, int64_t terms) {
    return terms * pk_element_bytes(w->layouts[0]->type) >= PARTIAL_BYTES;
}

static bool merges_everywhere(const walker *w, int inner) {
    for (int i = 0; i < w->count; i++)
        if (!pk_axes_merge(axis_at(w, i, inner - 1), axis_at(w, i, inner)))
            return false;
    return true;
}

/* Reduced axes that do not merge cost a division for every term, and rule out wide loads. So if the innermost is long
 * enough, it alone is reduced for now. */
static void put_off_outer_axes(walker *w) {
    int first = w->walk->arrangement.rank - 1;
    int64_t run = axis_at(w, 0, first)->size;
    while (first > 0 && !is_kept_at(w, first - 1) && merges_everywhere(w, first))
        run *= axis_at(w, 0, --first)->size;
    for (int place = 0; place < first && is_worth_a_partial(w, run); place++)
        w->kept |= (pk_axis_set)1 << w->walk->arrangement.order[place];
}

/* Moves a kept axis in, to just outside the kept ones that the largest input needs to fill a line of the cache. */
static bool tile_with(walker *w, int place) {
    int64_t run = 1, bytes = pk_element_bytes(w->layouts[0]->type);
    int inner = w->walk->arrangement.rank;
    while (inner - 1 > place && (run == 1 || bytes < PK_LINE_BYTES)) {
        inner--;
        bytes *= axis_at(w, 0, inner)->size;
        run *= is_kept_at(w, inner) ? axis_at(w, 0, inner)->size : 1;
    }
    if (run == 1)
        return false;
    pk_arrangement_move(&w->walk->arrangement, place, inner - 1);
    w->walk->run = run;
    return true;
}

/* A kept axis along which an input is broadcast, while it moves along a long one further in; or -1. */
static int broadcast_place(const walker *w, int input) {
    int64_t passed = 1;
    for (int place = w->walk->arrangement.rank - 1; place >= 0; place--) {
        const pk_axis *axis = axis_at(w, input, place);
        if (is_kept_at(w, place) && axis->stride == 0)
            return passed >= FAR_OUTPUTS ? place : -1;
        passed *= is_kept_at(w, place) ? axis->size : 1;
    }
    return -1;
}

static pk_fold_pattern suit_input(walker *w, int place, bool may_put_off) {
    pk_arrangement *arrangement = &w->walk->arrangement;
    const int last = arrangement->rank - 1;
    if (!is_kept_at(w, place) && !is_kept_at(w, last)) {
        const pk_axis_set axis = (pk_axis_set)1 << arrangement->order[place];
        if (!may_put_off || !is_worth_a_partial(w, pk_layout_count_along(w->layouts[0], ~(w->kept | axis))))
            return PK_FOLD_PLAIN;
        w->kept |= axis;
    }
    if (is_kept_at(w, place) && is_kept_at(w, last))
        return tile_with(w, place) ? PK_FOLD_TILED_INPUT : PK_FOLD_PLAIN;
    pk_arrangement_move(arrangement, place, last - 1);
    return PK_FOLD_CROSSED;
}

static pk_fold_pattern find_pattern(walker *w, const int64_t *bytes, bool may_put_off) {
    const pk_arrangement *arrangement = &w->walk->arrangement;
    const int last = arrangement->rank - 1, out = w->count - 1;
    for (int i = 1; i < out; i++) {
        const int place = pk_crosswise_place(w->layouts[i], arrangement);
        if (place >= 0 && bytes[i] >= bytes[0] / INPUT_SHARE)
            return suit_input(w, place, may_put_off);
    }
    for (int i = 1; i < out && is_kept_at(w, last); i++) {
        const int place = broadcast_place(w, i);
        if (place >= 0 && bytes[i] >= bytes[0] / SHARED_SHARE && tile_with(w, place))
            return PK_FOLD_TILED_SHARED;
    }
    const int crosswise = pk_fastest_place(w->layouts[out], arrangement);
    if (crosswise >= 0 && bytes[out] >= bytes[0] / OUTPUT_SHARE && tile_with(w, crosswise))
        return PK_FOLD_TILED_OUTPUT;
    if (may_put_off && !is_kept_at(w, last))
        put_off_outer_axes(w);
    int place = last;
    w->walk->run = take_run(w, &place);
    w->walk->next = take_run(w, &place);
    return place >= 0 ? PK_FOLD_INTERLEAVED : PK_FOLD_PLAIN;
}

void pk_plan_walk(pk_fold_walk *walk, const pk_layout *const *layouts, const int64_t *bytes, int count,
                  pk_axis_set reduced, bool may_put_off, const pk_traits *traits) {
    walker w = {walk, layouts, count, ~reduced & (((pk_axis_set)1 << layouts[0]->rank) - 1)};
    pk_arrange(&walk->arrangement, layouts, count);
    const int rank = walk->arrangement.rank;
    walk->run = walk->next = 0;
    walk->pattern = rank < 2 || traits->is_cpu || bytes[0] < PK_LEAST_TILED_BYTES
                        ? PK_FOLD_PLAIN
                        : find_pattern(&w, bytes, may_put_off);
    walk->kept = pk_axis_set_arrange(w.kept, &walk->arrangement);
    walk->runs_along_reduced = rank == 0 || !pk_has_axis(walk->kept, rank - 1);
}
