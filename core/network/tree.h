/* An order of contraction. The leaves are the operands, less the labels that nothing else has, which are summed first.
 */
#ifndef PK_NETWORK_TREE_H
#define PK_NETWORK_TREE_H

#include "core/base/text.h"
#include "core/network/network.h"

typedef struct pk_tree_node {
    int children[2]; /* -1 in a leaf */
    int rank;
    size_t first; /* of its labels, which ascend */
    double size;
    double terms; /* multiply-adds that make it from its children */
} pk_tree_node;

typedef struct pk_tree {
    const pk_network *network;
    int count; /* the leaves come first, and the root is last once the tree is whole */
    pk_tree_node *nodes;
    pk_text labels;
    int *holders; /* for each label: how many nodes that have no parent yet have it, and one more if the result does */
} pk_tree;

/* Orders are compared by how far their intermediates exceed a cap on the size of each, and then by their terms. */
typedef struct pk_tree_cost {
    double excess, terms;
} pk_tree_cost;

static inline bool pk_is_cheaper(pk_tree_cost a, pk_tree_cost b) {
    return a.excess != b.excess ? a.excess < b.excess : a.terms < b.terms;
}

static inline const int *pk_tree_labels(const pk_tree *tree, int node) {
    return (const int *)tree->labels.data + tree->nodes[node].first;
}

static inline bool pk_is_leaf(const pk_tree *tree, int node) {
    return node < tree->network->count;
}

/* Free the tree even if this fails. */
pk_status pk_tree_create(pk_tree *tree, const pk_network *network);
void pk_tree_free(pk_tree *tree);

/* Leaves only the leaves. */
pk_status pk_tree_clear(pk_tree *tree);

/* The size that joining two nodes with no parent would give. */
double pk_tree_joined_size(const pk_tree *tree, int a, int b);

/* Adds their parent, which is then the last node. */
pk_status pk_tree_join(pk_tree *tree, int a, int b);

/* Makes `node` the parent of a and b. It keeps each label of theirs for which `marks[label] & mask` is not 0. */
pk_status pk_tree_rejoin(pk_tree *tree, int node, int a, int b, const int *marks, int mask);

pk_tree_cost pk_node_cost(const pk_tree *tree, int node, double cap);
pk_tree_cost pk_tree_total_cost(const pk_tree *tree, double cap);

/* A path is NumPy's: each step names two places in a list of what is left, and its result goes to the end of that. */
pk_status pk_tree_follow_path(pk_tree *tree, const int *path);

/* A path that makes this tree, with its steps in an order that holds few intermediates at once. */
pk_status pk_tree_write_path(const pk_tree *tree, int *path);

#endif
