/* Choosing and checking the size of a launch's groups. Pure. */
#ifndef PK_RUNTIME_GROUP_SIZE_H
#define PK_RUNTIME_GROUP_SIZE_H

#include "core/runtime/launch.h"

/* Gives a size for each dimension of the call's range: the kernel's own, or the caller's, or a good one. */
pk_status pk_group_size(int64_t group[3], const pk_call *call, const pk_generated *kernel,
                        const pk_kernel_limits *limits, const pk_traits *traits);

#endif
