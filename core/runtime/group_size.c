#include "core/runtime/group_size.h"

#include <inttypes.h>

#include "core/base/integer.h"

enum {
    /* Larger groups rarely fill a GPU better, and leave more of it idle at the end of a launch. */
    GPU_GROUP = 256,
    /* A CPU's compiler runs again for each size, so it gets one, whatever the range. */
    CPU_GROUP = 64,
    /* Ranges of several dimensions get tiles this wide, which suits both rows and columns of memory. */
    TILE_WIDTH = 32
};

static int64_t largest_group(const pk_generated *kernel, const pk_kernel_limits *limits, const pk_traits *traits) {
    /* A kernel that fixes its group was compiled to fit it, whatever the vendor says of kernels in general. */
    const int64_t compiled = kernel->group[0] ? traits->max_group_size : limits->max_group_size;
    return pk_clamp(traits->private_per_group / pk_max(kernel->private_bytes, 1), 1, compiled);
}

static void choose(int64_t group[3], const pk_call *call, int64_t items, const pk_traits *traits) {
    const int last = call->rank - 1;
    for (int d = last; d >= 0; d--) {
        const int64_t wanted = traits->is_cpu ? items : pk_power_of_two_above(call->range[d]);
        const int64_t most = d == last && last > 0 && !traits->is_cpu ? pk_min(items, TILE_WIDTH) : items;
        group[d] = pk_min(pk_min(wanted, most), pk_power_of_two_below(traits->max_group_extent[last - d]));
        items /= group[d];
    }
    group[last] *= pk_clamp(traits->max_group_extent[0] / group[last], 1, items);
}

pk_status pk_group_size(int64_t group[3], const pk_call *call, const pk_generated *kernel,
                        const pk_kernel_limits *limits, const pk_traits *traits) {
    const int64_t largest = largest_group(kernel, limits, traits);
    if (!kernel->group[0] && !call->group[0]) {
        const int64_t good = pk_min(traits->is_cpu ? CPU_GROUP : GPU_GROUP, limits->best_group_size);
        choose(group, call, pk_power_of_two_below(pk_min(good, largest)), traits);
        return PK_OK;
    }
    int64_t items = 1;
    for (int d = 0; d < call->rank; d++) {
        group[d] = kernel->group[0] ? kernel->group[d] : call->group[d];
        if (call->group[0] && call->group[d] != group[d])
            return pk_fail(PK_ERROR_ARGUMENT, "group[%d] is %" PRId64 ", but the kernel fixes it at %" PRId64, d,
                           call->group[d], group[d]);
        if (group[d] > traits->max_group_extent[call->rank - 1 - d])
            return pk_fail(PK_ERROR_LIMIT, "group[%d] is %" PRId64 ", but %s allows %d there", d, group[d],
                           traits->name, traits->max_group_extent[call->rank - 1 - d]);
        items *= group[d];
    }
    if (items > largest)
        return pk_fail(PK_ERROR_LIMIT, "the group has %" PRId64 " items, but this kernel can have %" PRId64 " on %s",
                       items, largest, traits->name);
    if (kernel->uses_subgroups && items % traits->subgroup_size != 0)
        return pk_fail(PK_ERROR_ARGUMENT,
                       "the group has %" PRId64 " items, but sub-group operations need a multiple of %d", items,
                       traits->subgroup_size);
    return PK_OK;
}
