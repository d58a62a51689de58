/* The best order of a few tensors, by dynamic programming over their subsets. Outer products are considered too. */
#ifndef PK_NETWORK_EXACT_H
#define PK_NETWORK_EXACT_H

#include "core/network/tree.h"

/* The time grows threefold with each, and is some milliseconds here. */
enum { PK_MOST_EXACT = 14 };

/* Opens up the costliest nodes from `top` down until that leaves `most` branches, and joins those in the best way.
 * Repeated over a large tree, this mends most of what a greedy search does badly. `marks` is room for an int for each
 * label. */
pk_status pk_rebuild_exactly(pk_tree *tree, int top, int most, double cap, int *marks);

#endif
