#include "core/network/greedy.h"

#include <math.h>
#include <stdlib.h>

/* Of the tensors that share one label, a new one is paired with only this many, or the pairs would be quadratic. */
enum { MOST_PARTNERS = 24 };

/* A tensor of more axes is far beyond any memory, and weighing its pairs would take minutes in a large network. */
enum { MOST_AXES = 256 };

typedef struct candidate {
    double score;
    int a, b;
} candidate;

/* One of the nodes that have had a label. */
typedef struct holder {
    int node, next;
} holder;

typedef struct builder {
    pk_tree *tree;
    uint64_t random;
    double weight, noise;
    pk_text heap, holders;
    int *latest;  /* for each label, its latest holder or -1 */
    int *partner; /* for each node, the latest that it was paired with; or JOINED */
} builder;

enum { JOINED = -2 };

/* From 0 up to 1. The multiplier and increment are Knuth's for MMIX. */
static double draw(builder *b) {
    b->random = b->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(b->random >> 11) * 0x1p-53;
}

static void push(pk_text *heap, candidate fresh) {
    size_t at = heap->length / sizeof fresh;
    pk_text_add(heap, &fresh, sizeof fresh);
    if (heap->failed)
        return;
    candidate *items = (candidate *)heap->data;
    for (; at > 0 && fresh.score < items[(at - 1) / 2].score; at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = fresh;
}

static candidate pop(pk_text *heap) {
    candidate *items = (candidate *)heap->data;
    heap->length -= sizeof *items;
    const size_t count = heap->length / sizeof *items;
    const candidate best = items[0], last = items[count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && items[child + 1].score < items[child].score;
        if (!(items[child].score < last.score))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return best;
}

static void offer_pair(builder *b, int first, int second) {
    const pk_tree_node *nodes = b->tree->nodes;
    const double made = pk_tree_joined_size(b->tree, first, second) * (1 + b->noise * draw(b));
    const double freed = (nodes[first].size + nodes[second].size) * b->weight;
    push(&b->heap, (candidate){isfinite(made) ? made - freed : INFINITY, first, second});
}

static void offer_holders(builder *b, int node, int label) {
    holder *holders = (holder *)b->holders.data;
    int met = 0;
    for (int *link = &b->latest[label]; holders && *link >= 0 && met < MOST_PARTNERS;) {
        const int other = holders[*link].node;
        if (b->partner[other] == JOINED) {
            *link = holders[*link].next;
            continue;
        }
        if (b->partner[other] != node)
            offer_pair(b, other, node);
        b->partner[other] = node;
        link = &holders[*link].next;
        met++;
    }
}

/* A label that the result has is never summed, so it is no reason to pair two tensors. */
static pk_status add_node(builder *b, int node) {
    const pk_network *network = b->tree->network;
    const pk_labels *result = &network->vertices[network->count].labels;
    if (b->tree->nodes[node].rank > MOST_AXES)
        return PK_OK;
    for (int k = 0; k < b->tree->nodes[node].rank; k++) {
        const int label = pk_tree_labels(b->tree, node)[k];
        if (pk_find_label(result->items, result->count, label) >= 0)
            continue;
        offer_holders(b, node, label);
        const holder fresh = {node, b->latest[label]};
        b->latest[label] = (int)(b->holders.length / sizeof fresh);
        pk_text_add(&b->holders, &fresh, sizeof fresh);
        if (b->holders.failed || b->heap.failed)
            return pk_out_of_memory();
    }
    return PK_OK;
}

/* Starts the lists of holders afresh, with all the nodes that have no parent, except for one, or -1. */
static pk_status add_all_nodes(builder *b, int left_out) {
    for (int label = 0; label < b->tree->network->label_count; label++)
        b->latest[label] = -1;
    for (int node = 0; node < b->tree->count; node++)
        if (b->partner[node] != JOINED)
            b->partner[node] = -1;
    for (int node = 0; node < b->tree->count; node++)
        if (b->partner[node] != JOINED && node != left_out)
            PK_TRY(add_node(b, node));
    return PK_OK;
}

/* In a sweep, only the pairs of the latest node stay in the running. */
static pk_status join_neighbours(builder *b, bool sweeps) {
    pk_tree *tree = b->tree;
    while (b->heap.length > 0) {
        const candidate best = pop(&b->heap);
        if (b->partner[best.a] == JOINED || b->partner[best.b] == JOINED)
            continue;
        b->partner[best.a] = b->partner[best.b] = JOINED;
        b->partner[tree->count] = -1;
        if (sweeps)
            pk_text_clear(&b->heap);
        PK_TRY(pk_tree_join(tree, best.a, best.b));
        PK_TRY(add_node(b, tree->count - 1));
    }
    return PK_OK;
}

/* Starts from one of the smallest operands, which in a lattice is a corner. */
static pk_status sweep(builder *b) {
    int start = 0;
    double least = INFINITY;
    for (int node = 0; node < b->tree->count; node++) {
        const double size = b->tree->nodes[node].size * (1 + draw(b));
        start = size < least ? node : start;
        least = fmin(least, size);
    }
    PK_TRY(add_all_nodes(b, start));
    pk_text_clear(&b->heap);
    PK_TRY(add_node(b, start));
    return join_neighbours(b, true);
}

/* What shares nothing is joined from the smallest up. */
static pk_status join_strangers(builder *b) {
    pk_tree *tree = b->tree;
    for (int node = 0; node < tree->count; node++)
        if (b->partner[node] != JOINED)
            push(&b->heap, (candidate){tree->nodes[node].size, node, node});
    while (b->heap.length > sizeof(candidate) && !b->heap.failed) {
        const int first = pop(&b->heap).a, second = pop(&b->heap).a, node = tree->count;
        PK_TRY(pk_tree_join(tree, first, second));
        push(&b->heap, (candidate){tree->nodes[node].size, node, node});
    }
    return b->heap.failed ? pk_out_of_memory() : PK_OK;
}

static pk_status build(builder *b, bool sweeps) {
    if (sweeps)
        PK_TRY(sweep(b));
    PK_TRY(add_all_nodes(b, -1));
    PK_TRY(join_neighbours(b, false));
    return join_strangers(b);
}

pk_status pk_build_greedily(pk_tree *tree, int trial, bool sweeps) {
    PK_TRY(pk_tree_clear(tree));
    const size_t labels = (size_t)tree->network->label_count;
    builder b = {.tree = tree,
                 .random = (uint64_t)trial * UINT64_C(0x9e3779b97f4a7c15),
                 .weight = 1,
                 .latest = calloc(labels + 2 * (size_t)tree->count, sizeof(int))};
    if (!b.latest)
        return pk_out_of_memory();
    b.partner = b.latest + labels;
    if (trial > 0) { /* from 1/4 to 16, about evenly in the logarithm */
        b.weight = ldexp(1 + draw(&b), trial % 6 - 2);
        b.noise = draw(&b);
        b.noise *= b.noise;
    }
    const pk_status status = build(&b, sweeps);
    pk_text_free(&b.heap);
    pk_text_free(&b.holders);
    free(b.latest);
    return status;
}
