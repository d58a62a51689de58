#include "core/ops/gather_plan.h"

#include "core/base/dtype.h"
#include "core/ops/tuning.h"

enum {
    /* A list with an entry in this many bytes touches nearly every 64-byte block, and might as well be streamed. */
    DENSE_SPACING = 32,
    LEAST_REUSE = 64,
    LEAST_REARRANGED_WORK = 1 << 16
};

bool pk_is_fastest_axis(const pk_layout *layout, int axis) {
    for (int i = 0; i < layout->rank; i++) {
        const pk_axis *other = &layout->axes[i];
        if (other->size > 1 && other->stride != 0 && pk_abs(other->stride) < pk_abs(layout->axes[axis].stride))
            return false;
    }
    return true;
}

bool pk_worth_rearranging(const pk_layout *layout, int64_t reuse) {
    return reuse >= LEAST_REUSE && pk_layout_count(layout) >= LEAST_REARRANGED_WORK;
}

pk_gather_strategy pk_plan_gather(const pk_layout *layout, int axis, int64_t reuse, const pk_traits *traits) {
    const pk_positions *list = layout->axes[axis].list;
    if (!list || pk_axis_has_holes(&layout->axes[axis]) || layout->is_loose || !pk_is_fastest_axis(layout, axis) ||
        !pk_worth_rearranging(layout, reuse))
        return PK_GATHER_DIRECT;
    /* A CPU pays for each element that it streams, and a GPU only for each block. The longer vector must also
     * stay a small share of the matrix. */
    const int64_t spacing = traits->is_cpu ? PK_CPU_WIDTH / 2 : DENSE_SPACING / pk_element_bytes(layout->type);
    const int64_t sparsest = pk_min(spacing, reuse / LEAST_REUSE + 2);
    if (layout->axes[axis].stride == 1 && (list->highest - list->lowest) / sparsest < list->count)
        return PK_GATHER_DENSE;
    return list->is_increasing ? PK_GATHER_DIRECT : PK_GATHER_SORTED;
}
