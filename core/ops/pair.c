#include "core/ops/pair.h"

#include "core/base/integer.h"
#include "core/layout/arrange.h"

pk_dimensions pk_dimensions_between(int first, int end) {
    pk_dimensions dimensions = {0};
    for (int d = first; d < end; d++)
        pk_dimensions_add(&dimensions, d);
    return dimensions;
}

int64_t pk_dimensions_length(const pk_pair *pair, const pk_dimensions *dimensions) {
    int64_t length = 1;
    for (int k = 0; k < dimensions->count; k++)
        length *= pk_dimension_size(pair, dimensions->items[k]);
    return length;
}

static int64_t pace(const pk_pair *pair, int side, int dimension) {
    return pk_moves_along(pair, side, dimension) ? pk_abs(pair->axes[dimension][side].stride) : INT64_MAX;
}

void pk_dimensions_sort(pk_dimensions *dimensions, const pk_pair *pair, int side) {
    uint8_t *items = dimensions->items;
    for (int k = 1; k < dimensions->count; k++) {
        const uint8_t moved = items[k];
        int place = k;
        for (; place > 0 && pace(pair, side, items[place - 1]) < pace(pair, side, moved); place--)
            items[place] = items[place - 1];
        items[place] = moved;
    }
}

bool pk_dimensions_have(const pk_dimensions *dimensions, int dimension) {
    for (int k = 0; k < dimensions->count; k++)
        if (dimensions->items[k] == dimension)
            return true;
    return false;
}

int pk_fastest_dimension(const pk_pair *pair, int side) {
    int fastest = -1;
    for (int d = 0; d < pair->count; d++)
        if (pk_moves_along(pair, side, d) && (fastest < 0 || pace(pair, side, d) <= pace(pair, side, fastest)))
            fastest = d;
    return fastest;
}

void pk_pair_layout(pk_layout *layout, const pk_pair *pair, int side, const pk_dimensions *dimensions) {
    memcpy(layout, pair->layouts[side], offsetof(pk_layout, axes));
    layout->rank = dimensions->count;
    for (int k = 0; k < dimensions->count; k++)
        layout->axes[k] = pair->axes[dimensions->items[k]][side];
}

void pk_pair_fold(pk_layout *layout, const pk_pair *pair, int side, const pk_dimensions *axes, bool is_loose) {
    pk_dimensions all = {0};
    pk_axis_set sets[PK_FOLDED_AXES];
    for (int i = 0; i < PK_FOLDED_AXES; i++) {
        sets[i] = (((pk_axis_set)1 << axes[i].count) - 1) << all.count;
        pk_dimensions_append(&all, &axes[i]);
    }
    pk_layout whole;
    pk_pair_layout(&whole, pair, side, &all);
    whole.is_loose = is_loose;
    pk_layout_fold(layout, &whole, sets, PK_FOLDED_AXES);
}

bool pk_pair_split(pk_pair *pair, int dimension, int64_t size) {
    pk_axis *slow = pair->axes[dimension], *fast = pair->axes[pair->count];
    for (int side = 0; side < PK_SIDES; side++)
        if (slow[side].list || slow[side].size % size != 0)
            return false;
    for (int side = 0; side < PK_SIDES; side++) {
        fast[side] = (pk_axis){.size = size, .stride = slow[side].stride};
        slow[side].size /= size;
        slow[side].stride *= size;
    }
    pair->count++;
    return true;
}
