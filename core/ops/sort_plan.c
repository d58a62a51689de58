#include "core/ops/sort_plan.h"

#include "core/ops/tuning.h"

enum {
    LONGEST_SHORT_LINE = 2048, /* beyond which a network makes more comparisons than a radix sort is worth */
    LONGEST_ON_CPU = 64,
    TILE_BYTES = 32 << 10,
    COUNT_BYTES = 12 << 10,    /* of local memory, beside the tile */
    WIDE_RESIDENT_ITEMS = 768, /* leaves an item the registers for all its rounds, where each has more than 4 bytes */
    MOST_ROUNDS = 16,          /* an item keeps a key and its place in registers for each */
    TILES_IN_SLAB = 2,         /* makes the counts few, and still lets neighbouring groups write neighbouring memory */
    SLAB_OF_ITEM = 16 << 10
};

static void cut(pk_sort_plan *plan, int64_t length, int64_t slab_length) {
    plan->slab_length = slab_length;
    plan->slabs = pk_divide_up(length, slab_length);
}

void pk_plan_sort(pk_sort_plan *plan, int64_t lines, int64_t length, int64_t key_bytes, int64_t value_bytes,
                  const pk_traits *traits) {
    const int64_t entry_bytes = key_bytes > 4 ? 16 : 8;
    const int group = pk_builtin_group(traits);
    const int64_t short_line =
        traits->is_cpu ? LONGEST_ON_CPU
                       : pk_min(LONGEST_SHORT_LINE, pk_power_of_two_below(traits->local_memory / entry_bytes));
    if (length <= short_line) {
        *plan = (pk_sort_plan){PK_SORT_SHORT, 1, traits->is_cpu ? 1 : group, .tile = (int)short_line};
        cut(plan, length, pk_power_of_two_above(length));
    } else if (traits->subgroup_size < 32 || group < PK_SORT_DIGITS) {
        *plan = (pk_sort_plan){PK_SORT_ALONE, (int)key_bytes, 1, .tile = 1};
        cut(plan, length, traits->is_cpu ? SLAB_OF_ITEM : SLAB_OF_ITEM / 8);
    } else {
        const int64_t bytes = key_bytes + value_bytes, room = pk_min(TILE_BYTES, traits->local_memory - COUNT_BYTES);
        const int rounds = (int)pk_power_of_two_below(pk_clamp(room / (group * bytes), 1, MOST_ROUNDS));
        const int resident = bytes > 4 ? WIDE_RESIDENT_ITEMS : PK_RESIDENT_ITEMS;
        *plan = (pk_sort_plan){PK_SORT_TILES, (int)key_bytes, group, resident, group * rounds, .slabs = 0};
        const int64_t tiles_for_unit = lines * pk_divide_up(length, plan->tile) / traits->compute_units;
        cut(plan, length, plan->tile * pk_clamp(tiles_for_unit / 16, 1, TILES_IN_SLAB));
    }
}
