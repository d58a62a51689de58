/* What a device can do. Backends fill this in; the front end and the planners decide from it. */
#ifndef PK_BASE_TRAITS_H
#define PK_BASE_TRAITS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pk_traits {
    char name[256];
    char architecture[128];
    char driver[128];
    bool is_cpu, has_f64, has_atomics64;
    bool poses_as_gpu;  /* a CPU whose driver runs items in lanes. It is planned for as a GPU, so `is_cpu` is false */
    bool has_loose_f32; /* without subnormal numbers, infinities, or rounding to nearest */
    bool has_addresses; /* memory is a plain address, to which the host can add an offset */
    bool needs_item_loops;       /* its compiler is not trusted with barriers: see core/lang/item_loops.h */
    bool needs_lockstep;         /* a sub-group operation waits for the whole group: see the same file */
    bool needs_hidden_constants; /* its maths library goes wrong if the compiler knows an argument */
    bool may_refuse_groups;      /* of over 256 items, for a kernel's registers, even if the kernel states its group */
    int compute_units;
    int subgroup_size; /* 1 without sub-groups */
    int max_group_size;
    int resident_items;      /* that one compute unit can hold at once; 0 if the vendor does not tell */
    int max_group_extent[3]; /* on the hardware's axes, fastest first */
    int64_t max_groups[3];   /* in one launch, likewise */
    int64_t max_items;       /* along one axis of one launch */
    int64_t memory, largest_allocation;
    int64_t local_memory;
    int64_t private_per_group; /* bytes of private arrays that all the items of a group may hold together */
    int argument_bytes;        /* for all of a kernel's arguments */
} pk_traits;

/* Whether the hardware is a CPU, however it is planned for. */
static inline bool pk_is_processor(const pk_traits *traits) {
    return traits->is_cpu || traits->poses_as_gpu;
}

#endif
