/* What the planners of all operations assume about hardware. */
#ifndef PK_OPS_TUNING_H
#define PK_OPS_TUNING_H

#include "core/base/integer.h"
#include "core/base/traits.h"

enum {
    PK_WIDE_BYTES = 16,   /* the most that one GPU instruction loads for an item */
    PK_SECTOR_BYTES = 32, /* the least that a GPU's first-level cache fetches */
    PK_LINE_BYTES = 128,  /* it looks up about one such line in a cycle */
    /* Items that a compute unit should hold, so that each has the registers to keep 64 bytes of loads in flight. */
    PK_RESIDENT_ITEMS = 1024,
    /* Smaller operands stay in the caches in whatever order they are visited, and are not worth another kernel. */
    PK_LEAST_TILED_BYTES = 16 << 10,
    PK_PATCH_BYTES = 256, /* of totals that an item of a contraction holds in registers */
    PK_CPU_WIDTH = 8,     /* elements in a chunk on a CPU: one AVX2 vector of f32 */
    /* A vendor's compile time grows with the operations in a loop's body, so unrolling stops at this many. */
    PK_UNROLL_BUDGET = 512,
    /* A formula that costs more may need every register that the vendor would give it. */
    PK_CHEAP_COST = 32
};

/* A group size that any built-in kernel can count on. */
static inline int pk_group_up_to(int wanted, const pk_traits *traits) {
    if (traits->may_refuse_groups)
        wanted = (int)pk_min(wanted, 256);
    return (int)pk_power_of_two_below(pk_min(traits->max_group_size, wanted));
}

/* The usual group size of built-in kernels: enough for all four schedulers of a compute unit to have two waves. */
static inline int pk_builtin_group(const pk_traits *traits) {
    return pk_group_up_to(256, traits);
}

/* How many copies of a formula, a power of two up to `wanted`, a loop's body can afford. */
static inline int pk_affordable(int wanted, int cost) {
    return (int)pk_min(wanted, pk_power_of_two_below(PK_UNROLL_BUDGET / pk_max(cost, 1)));
}

#endif
