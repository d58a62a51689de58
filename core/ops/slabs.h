/* Cutting a step's terms into slabs. Each slab's products go to scratch, and another step adds those up into the
 * output. */
#ifndef PK_OPS_SLABS_H
#define PK_OPS_SLABS_H

#include "core/ops/contract.h"

/* The terms in one slab, for this many slabs or for as many more as accuracy needs. `lengths` are those of the roles.
 */
int64_t pk_slab_length(const int64_t *lengths, int64_t wanted);

typedef struct pk_slabs {
    const pk_scaling *scaling; /* for the kernel */
    pk_scaling plain;
    pk_tensor out, partials;
} pk_slabs;

/* `out` is the output as a kernel sees it, with these three axes. If there are several slabs, or if it overlaps an
 * input, it becomes scratch in which the slabs follow each other along the first. */
pk_status pk_slabs_begin(pk_slabs *slabs, const pk_contraction *c, int64_t count, const pk_dimensions *axes,
                         pk_array *out);
pk_status pk_slabs_finish(const pk_slabs *slabs, const pk_contraction *c);

#endif
