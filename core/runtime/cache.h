/* What a device remembers in order not to parse and compile again. Each cache is bounded, and drops what was
 * used longest ago.
 *
 * A variant is a kernel specialised to one kind of call. Variants whose generated source comes out the same
 * share one binary, so a program that is created again is not compiled again. Binaries are also kept on disk. */
#ifndef PK_RUNTIME_CACHE_H
#define PK_RUNTIME_CACHE_H

#include "core/runtime/group_size.h"

typedef struct pk_binary {
    atomic_int references;
    int64_t number; /* never reused, and never 0 */
    void *kernel;
    pk_kernel_limits limits;
    pk_residency residency;
} pk_binary;

typedef struct pk_variant {
    atomic_int references;
    int64_t number;
    pk_generated generated; /* without its source */
    pk_binary *binary;      /* NULL unless the outcome is PK_GENERATED */
} pk_variant;

/* Finds the variant for a call, or has it compiled. The caller releases it. `group` is NULL, or is to be compiled
 * into the kernel. */
pk_status pk_variant_get(pk_variant **variant, pk_queue *queue, const pk_call *call, const int64_t *group,
                         bool may_shrink_group);
void pk_variant_release(pk_device *device, pk_variant *variant);

/* Forgets everything, for a device that nothing uses any more. */
void pk_cache_empty(pk_device *device);

/* Adds all that decides a call's variant to a key. */
void pk_key_add_call(pk_text *key, const pk_queue *queue, const pk_call *call);

/* The winner of a tuning, or -1 if none is remembered. */
int pk_tuning_recall(pk_device *device, const pk_text *key);
void pk_tuning_remember(pk_device *device, const pk_text *key, int winner);

/* pk_formula_check, remembered. */
pk_status pk_formula_lookup(pk_queue *queue, const pk_formula *formula, const pk_spec *operands,
                            pk_formula_facts *facts);

#endif
