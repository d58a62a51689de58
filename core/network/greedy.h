/* A quick order for any number of tensors: always join the pair that frees the most memory. */
#ifndef PK_NETWORK_GREEDY_H
#define PK_NETWORK_GREEDY_H

#include "core/network/tree.h"

/* Trial 0 is that rule as it stands. Each other number bends it in a way of its own, the same in every run. A sweep
 * grows one tensor for as long as that has neighbours, which suits a lattice. */
pk_status pk_build_greedily(pk_tree *tree, int trial, bool sweeps);

#endif
