/* What a device remembers in order not to parse and compile again. Each cache is bounded, and drops what was
 * used longest ago.
 *
 * A variant is a kernel specialised to one kind of call. Variants whose generated source comes out the same
 * share one binary, so a program that is created again is not compiled again. */
#ifndef PK_RUNTIME_CACHE_H
#define PK_RUNTIME_CACHE_H

#include "core/runtime/launch.h"

typedef struct pk_binary {
    atomic_int references;
    void *kernel;
    pk_kernel_limits limits;
} pk_binary;

typedef struct pk_variant {
    atomic_int references;
    pk_generated generated; /* without its source */
    pk_binary *binary;
} pk_variant;

/* Finds the variant for a call, or has it compiled. The caller releases it. */
pk_status pk_variant_get(pk_variant **variant, pk_queue *queue, const pk_call *call);
void pk_variant_release(pk_device *device, pk_variant *variant);

/* pk_formula_check, remembered. */
pk_status pk_formula_lookup(pk_queue *queue, const pk_formula *formula, const pk_spec *operands,
                            pk_formula_facts *facts);

#endif
