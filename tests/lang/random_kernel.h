/* Seeded, well-typed random kernels, and what they must give.
 *
 *     kernel k(u64 traces[:], const i64 integers[:, :], const f32 reals[:, :])
 *
 * Each item starts its variables from its row of the inputs, and folds every value that it assigns into its trace.
 * Real products have factors so short that they are exact, so fusing changes nothing and reals too agree in every bit.
 */
#ifndef TESTS_LANG_RANDOM_KERNEL_H
#define TESTS_LANG_RANDOM_KERNEL_H

#include "core/base/text.h"
#include "core/base/traits.h"

enum { RANDOM_INPUTS = 8 };

/* Returns the trace of one item. With `source`, also writes the kernel. */
uint64_t random_kernel(uint64_t seed, const pk_traits *traits, const int64_t *integers, const float *reals,
                       pk_text *source);

#endif
