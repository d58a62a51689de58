/* Choosing and checking the size of a launch's groups. Pure. */
#ifndef PK_RUNTIME_GROUP_SIZE_H
#define PK_RUNTIME_GROUP_SIZE_H

#include "core/runtime/launch.h"

enum { PK_SMALLEST_GROUP = 64, PK_GROUP_SIZES = 5 };

/* Larger groups rarely fill a GPU better, and leave more of it idle at the end of a launch. */
enum { PK_USUAL_GROUP = 256 };

/* The items that one compute unit holds at once, in groups of 64, 128, ... 1024. Zeros if the vendor cannot tell. */
typedef struct pk_residency {
    int items[PK_GROUP_SIZES];
} pk_residency;

/* The most items that a group of a compiled kernel can have. */
int64_t pk_largest_group(const pk_generated *kernel, const pk_kernel_limits *limits, const pk_traits *traits);

/* A good number of items for a group, up to `largest`: a power of two. `kernel` and `residency` are NULL for a
 * kernel that can be compiled only once its group is known. */
int64_t pk_group_items(const pk_call *call, const pk_generated *kernel, const pk_residency *residency, int64_t largest,
                       const pk_traits *traits);

/* Spreads that many items over the dimensions of the call's range. Those beyond it get 1. */
void pk_group_shape(int64_t group[3], const pk_call *call, int64_t items, const pk_traits *traits);

pk_status pk_group_check(const int64_t group[3], int rank, int64_t largest, bool uses_subgroups,
                         const pk_traits *traits);

#endif
