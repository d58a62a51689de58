#include "core/runtime/group_size.h"

#include <inttypes.h>

#include "core/base/integer.h"

enum {
    /* A CPU's compiler runs again for each size, so it gets one, whatever the range. */
    CPU_GROUP = 64,
    /* Ranges of several dimensions get tiles this wide, which suits both rows and columns of memory. */
    TILE_WIDTH = 32,
    /* A smaller group is worth its costs if it leaves the busiest compute unit this percentage of the items. */
    BETTER_BALANCE = 90,
    /* An occupancy within this percentage of the best is as good. */
    GOOD_OCCUPANCY = 80
};

int64_t pk_largest_group(const pk_generated *kernel, const pk_kernel_limits *limits, const pk_traits *traits) {
    /* A kernel that fixes its group was compiled to fit it, whatever the vendor says of kernels in general. */
    const int64_t compiled = kernel->group[0] ? traits->max_group_size : limits->max_group_size;
    return pk_clamp(traits->private_per_group / pk_max(kernel->private_bytes, 1), 1, compiled);
}

/* Of the sizes with a good occupancy, the nearest to `wanted`. */
static int64_t with_good_occupancy(int64_t wanted, const pk_residency *residency) {
    int64_t best = 0, nearest = wanted, distance = INT64_MAX;
    for (int k = 0; k < PK_GROUP_SIZES; k++)
        best = pk_max(best, residency->items[k]);
    for (int k = 0; k < PK_GROUP_SIZES && best > 0; k++) {
        const int64_t size = PK_SMALLEST_GROUP << k, apart = pk_max(size / wanted, wanted / size);
        if (100 * (int64_t)residency->items[k] >= GOOD_OCCUPANCY * best && apart < distance) {
            nearest = size;
            distance = apart;
        }
    }
    return nearest;
}

static double busiest_share(int64_t total, int64_t items, const pk_traits *traits) {
    return (double)items * (double)pk_divide_up(pk_divide_up(pk_max(total, 1), items), traits->compute_units);
}

int64_t pk_group_items(const pk_call *call, const pk_generated *kernel, const pk_residency *residency, int64_t largest,
                       const pk_traits *traits) {
    largest = pk_power_of_two_below(largest);
    if (traits->is_cpu)
        return pk_min(CPU_GROUP, largest);
    /* Local arrays of a fixed size cost each group the same to fill and empty, so the fewer groups the better. */
    const bool pays_per_group = kernel && kernel->uses_groups && kernel->local_bytes > 0;
    int64_t items = pays_per_group ? largest : PK_USUAL_GROUP, total = 1;
    if (residency)
        items = with_good_occupancy(items, residency);
    for (int d = 0; d < call->rank; d++)
        total *= call->range[d];
    items = pk_min(items, largest);
    for (int64_t smaller = items / 2; smaller >= PK_SMALLEST_GROUP; smaller /= 2)
        if (100 * busiest_share(total, smaller, traits) <= BETTER_BALANCE * busiest_share(total, items, traits))
            items = smaller;
    return items;
}

void pk_group_shape(int64_t group[3], const pk_call *call, int64_t items, const pk_traits *traits) {
    const int last = call->rank - 1;
    group[1] = group[2] = 1;
    for (int d = last; d >= 0; d--) {
        const int64_t wanted = traits->is_cpu ? items : pk_power_of_two_above(call->range[d]);
        const int64_t most = d == last && last > 0 && !traits->is_cpu ? pk_min(items, TILE_WIDTH) : items;
        group[d] = pk_min(pk_min(wanted, most), pk_power_of_two_below(traits->max_group_extent[last - d]));
        items /= group[d];
    }
    group[last] *= pk_clamp(traits->max_group_extent[0] / group[last], 1, items);
}

pk_status pk_group_check(const int64_t group[3], int rank, int64_t largest, bool uses_subgroups,
                         const pk_traits *traits) {
    int64_t items = 1;
    for (int d = 0; d < rank; d++) {
        if (group[d] > traits->max_group_extent[rank - 1 - d])
            return pk_fail(PK_ERROR_LIMIT, "group[%d] is %" PRId64 ", but %s allows %d there", d, group[d],
                           traits->name, traits->max_group_extent[rank - 1 - d]);
        items *= group[d];
    }
    if (items > largest)
        return pk_fail(PK_ERROR_LIMIT, "the group has %" PRId64 " items, but this kernel can have %" PRId64 " on %s",
                       items, largest, traits->name);
    if (uses_subgroups && items % traits->subgroup_size != 0)
        return pk_fail(PK_ERROR_ARGUMENT,
                       "the group has %" PRId64 " items, but sub-group operations need a multiple of %d", items,
                       traits->subgroup_size);
    return PK_OK;
}
