#include "core/layout/arrange.h"

#include "core/base/integer.h"

/* Positive if axis `a` should be walked more slowly than `b`, and 0 if no layout minds. */
static int compare_axes(const pk_layout *const *layouts, int count, int a, int b) {
    for (int i = 0; i < count; i++) {
        const int64_t first = pk_abs(layouts[i]->axes[a].stride), second = pk_abs(layouts[i]->axes[b].stride);
        if (first != 0 && second != 0 && first != second)
            return first > second ? 1 : -1;
    }
    return 0;
}

static bool should_reverse(const pk_layout *const *layouts, int count, int axis) {
    int64_t stride = 0;
    for (int i = 0; i < count; i++) {
        if (layouts[i]->axes[axis].list)
            return false;
        if (stride == 0)
            stride = layouts[i]->axes[axis].stride;
    }
    return stride < 0 && !layouts[0]->is_loose;
}

static bool is_single(const pk_layout *const *layouts, int count, int axis) {
    for (int i = 0; i < count; i++)
        if (!pk_axis_is_single(&layouts[i]->axes[axis]))
            return false;
    return true;
}

void pk_arrange(pk_arrangement *arrangement, const pk_layout *const *layouts, int count) {
    int *order = arrangement->order;
    arrangement->rank = 0;
    arrangement->reversed = 0;
    for (int axis = 0; axis < layouts[0]->rank && layouts[0]->is_loose; axis++)
        if (is_single(layouts, count, axis))
            order[arrangement->rank++] = axis;
    const int first = arrangement->rank;
    for (int axis = 0; axis < layouts[0]->rank; axis++) {
        if (is_single(layouts, count, axis))
            continue;
        if (should_reverse(layouts, count, axis))
            arrangement->reversed |= (pk_axis_set)1 << axis;
        /* An insertion sort that looks past the axes about which nobody minds. */
        int place = arrangement->rank;
        for (int k = place - 1; k >= first; k--) {
            const int slower = compare_axes(layouts, count, axis, order[k]);
            if (slower < 0)
                break;
            if (slower > 0)
                place = k;
        }
        for (int k = arrangement->rank++; k > place; k--)
            order[k] = order[k - 1];
        order[place] = axis;
    }
}

bool pk_arrangement_suits(const pk_arrangement *arrangement, const pk_layout *const *layouts, int count) {
    pk_axis_set walked = 0;
    for (int k = 0; k < arrangement->rank; k++)
        walked |= (pk_axis_set)1 << arrangement->order[k];
    for (int axis = 0; axis < layouts[0]->rank; axis++) {
        if (!pk_has_axis(walked, axis) && !is_single(layouts, count, axis))
            return false;
        for (int i = 0; i < count && pk_has_axis(arrangement->reversed, axis); i++)
            if (layouts[i]->axes[axis].list)
                return false;
    }
    return walked >> layouts[0]->rank == 0;
}

void pk_arrangement_move(pk_arrangement *arrangement, int from, int to) {
    const int axis = arrangement->order[from];
    for (int k = from; k < to; k++)
        arrangement->order[k] = arrangement->order[k + 1];
    arrangement->order[to] = axis;
}

int pk_fastest_place(const pk_layout *layout, const pk_arrangement *arrangement) {
    int fastest = -1;
    int64_t least = INT64_MAX;
    for (int k = 0; k < arrangement->rank; k++) {
        const pk_axis *axis = &layout->axes[arrangement->order[k]];
        if (axis->size > 1 && axis->stride != 0 && pk_abs(axis->stride) <= least) {
            least = pk_abs(axis->stride);
            fastest = k;
        }
    }
    return fastest;
}

int pk_crosswise_place(const pk_layout *layout, const pk_arrangement *arrangement) {
    const int fastest = pk_fastest_place(layout, arrangement);
    for (int k = fastest + 1; k < arrangement->rank; k++)
        if (layout->axes[arrangement->order[k]].stride != 0)
            return fastest;
    return -1;
}

void pk_layout_arrange(pk_layout *layout, const pk_arrangement *arrangement) {
    pk_axis axes[PK_LAYOUT_AXES];
    for (int k = 0; k < arrangement->rank; k++) {
        if (pk_has_axis(arrangement->reversed, arrangement->order[k]))
            pk_layout_reverse(layout, arrangement->order[k]);
        axes[k] = layout->axes[arrangement->order[k]];
    }
    layout->rank = arrangement->rank;
    for (int k = 0; k < arrangement->rank; k++)
        layout->axes[k] = axes[k];
}

pk_axis_set pk_axis_set_arrange(pk_axis_set set, const pk_arrangement *arrangement) {
    pk_axis_set result = 0;
    for (int k = 0; k < arrangement->rank; k++)
        result |= (pk_axis_set)pk_has_axis(set, arrangement->order[k]) << k;
    return result;
}

int64_t pk_layout_count_along(const pk_layout *layout, pk_axis_set set) {
    int64_t count = 1;
    for (int i = 0; i < layout->rank; i++)
        if (pk_has_axis(set, i))
            count *= layout->axes[i].size;
    return count;
}

void pk_layout_fold(pk_layout *folded, const pk_layout *layout, const pk_axis_set *sets, int count) {
    folded->type = layout->type;
    folded->is_flipped = layout->is_flipped;
    folded->is_loose = layout->is_loose;
    folded->offset = layout->offset;
    folded->rank = 0;
    for (int s = 0; s < count; s++) {
        const int first = folded->rank;
        for (int i = 0; i < layout->rank; i++) {
            pk_axis axis = layout->axes[i];
            if (!pk_has_axis(sets[s], i) || (pk_axis_is_single(&axis) && !layout->is_loose))
                continue;
            if (folded->rank > first && !layout->is_loose && pk_axes_merge(&folded->axes[folded->rank - 1], &axis))
                axis.size *= folded->axes[--folded->rank].size;
            axis.is_joined = folded->rank > first;
            folded->axes[folded->rank++] = axis;
        }
        if (folded->rank == first)
            folded->axes[folded->rank++] = (pk_axis){.size = 1};
    }
}

static int largest_factor(int64_t value, int most) {
    while (value % most != 0)
        most /= 2;
    return most;
}

int pk_layout_even_chunk(const pk_layout *layout, int most) {
    if (layout->rank == 0 || layout->is_loose || layout->axes[layout->rank - 1].list)
        return 1;
    const pk_axis *last = &layout->axes[layout->rank - 1];
    return last->is_joined ? largest_factor(last->size, most) : most;
}

int pk_layout_dense_chunk(const pk_layout *layout, int most) {
    return layout->rank > 0 && layout->axes[layout->rank - 1].stride == 1 ? pk_layout_even_chunk(layout, most) : 1;
}

int pk_layout_aligned_chunk(const pk_layout *layout, int most) {
    int chunk = largest_factor(layout->offset, pk_layout_dense_chunk(layout, most));
    for (int i = 0; i < layout->rank - 1; i++)
        chunk = largest_factor(layout->axes[i].stride, chunk);
    return chunk;
}
