#include "core/network/exact.h"

#include <math.h>
#include <stdlib.h>

typedef struct subset {
    double size;   /* of the tensor that its branches make */
    double inside; /* the product of the sizes of the labels that are summed on the way to that */
    pk_tree_cost cost;
    int part; /* one of the two subsets that it is best made from */
} subset;

typedef struct rebuilder {
    pk_tree *tree;
    int branch_count, joint_count;
    int branches[PK_MOST_EXACT], joints[PK_MOST_EXACT];
    int *marks; /* for each label, a bit for each branch that has it, and one more if the top does */
    subset *subsets;
} rebuilder;

static void open_costliest(rebuilder *r, int top, int most) {
    const pk_tree_node *nodes = r->tree->nodes;
    r->branches[r->branch_count++] = top;
    while (r->branch_count < most) {
        int *best = NULL;
        for (int *branch = r->branches; branch < r->branches + r->branch_count; branch++)
            if (!pk_is_leaf(r->tree, *branch) && (!best || nodes[*branch].terms > nodes[*best].terms))
                best = branch;
        if (!best)
            return;
        r->joints[r->joint_count++] = *best;
        r->branches[r->branch_count++] = nodes[*best].children[1];
        *best = nodes[*best].children[0];
    }
}

static void mark_labels(rebuilder *r, int top) {
    for (int pass = 0; pass < 2; pass++) {
        for (int b = 0; b <= r->branch_count; b++) {
            const int node = b < r->branch_count ? r->branches[b] : top, *labels = pk_tree_labels(r->tree, node);
            for (int k = 0; k < r->tree->nodes[node].rank; k++)
                r->marks[labels[k]] = pass == 0 ? 0 : r->marks[labels[k]] | 1 << b;
        }
    }
}

static void measure_subsets(rebuilder *r) {
    const int count = 1 << r->branch_count;
    for (int s = 0; s < count; s++)
        r->subsets[s] = (subset){.size = 1, .inside = 1};
    for (int b = 0; b < r->branch_count; b++) {
        const int *labels = pk_tree_labels(r->tree, r->branches[b]);
        for (int k = 0; k < r->tree->nodes[r->branches[b]].rank; k++) {
            const int mark = r->marks[labels[k]];
            const double size = (double)r->tree->network->sizes[labels[k]];
            if (__builtin_ctz((unsigned)mark) != b) /* an earlier branch has counted it */
                continue;
            for (int s = 1; s < count; s++) {
                r->subsets[s].size *= (mark & s) && (mark & ~s) ? size : 1;
                r->subsets[s].inside *= mark & ~s ? 1 : size;
            }
        }
    }
}

static void split_best(subset *subsets, int s, double cap) {
    subset *whole = &subsets[s];
    const int lowest = s & -s, rest = s ^ lowest;
    for (int other = rest; other; other = (other - 1) & rest) {
        const subset *a = &subsets[s ^ other], *b = &subsets[other];
        const pk_tree_cost cost = {a->cost.excess + b->cost.excess,
                                   a->cost.terms + b->cost.terms +
                                       whole->inside / (a->inside * b->inside) * whole->size};
        if (other == rest || pk_is_cheaper(cost, whole->cost)) {
            whole->cost = cost;
            whole->part = other;
        }
    }
    whole->cost.excess += rest && whole->size > cap ? whole->size - cap : 0;
}

/* The top is the first joint, so it stays the top. */
static pk_status build(rebuilder *r, int s, int *node) {
    const int part = r->subsets[s].part;
    if (!part) {
        *node = r->branches[__builtin_ctz((unsigned)s)];
        return PK_OK;
    }
    *node = r->joints[r->joint_count++];
    int a, b;
    PK_TRY(build(r, s ^ part, &a));
    PK_TRY(build(r, part, &b));
    return pk_tree_rejoin(r->tree, *node, a, b, r->marks, ~s);
}

pk_status pk_rebuild_exactly(pk_tree *tree, int top, int most, double cap, int *marks) {
    rebuilder r = {.tree = tree, .marks = marks};
    open_costliest(&r, top, most);
    if (r.branch_count < 3)
        return PK_OK;
    const int all = (1 << r.branch_count) - 1;
    r.subsets = malloc(sizeof(subset) * ((size_t)all + 1));
    if (!r.subsets)
        return pk_out_of_memory();
    mark_labels(&r, top);
    measure_subsets(&r);
    pk_status status = PK_OK;
    if (isfinite(r.subsets[all].size * r.subsets[all].inside)) {
        for (int s = 1; s <= all; s++)
            split_best(r.subsets, s, cap);
        r.joint_count = 0;
        status = build(&r, all, &top);
    }
    free(r.subsets);
    return status;
}
