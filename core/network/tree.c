#include "core/network/tree.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

pk_status pk_tree_create(pk_tree *tree, const pk_network *network) {
    *tree = (pk_tree){.network = network,
                      .nodes = malloc(sizeof *tree->nodes * 2 * (size_t)network->count),
                      .holders = malloc(sizeof *tree->holders * ((size_t)network->label_count + 1))};
    return tree->nodes && tree->holders ? PK_OK : pk_out_of_memory();
}

void pk_tree_free(pk_tree *tree) {
    free(tree->nodes);
    free(tree->holders);
    pk_text_free(&tree->labels);
    *tree = (pk_tree){0};
}

/* With room for `most` labels, so that adding them moves no others. */
static pk_status start_node(pk_tree *tree, int node, int a, int b, int most) {
    if (!pk_text_reserve(&tree->labels, sizeof(int) * ((size_t)most + 1)))
        return pk_out_of_memory();
    tree->nodes[node] = (pk_tree_node){{a, b}, .first = tree->labels.length / sizeof(int), .size = 1, .terms = 1};
    return PK_OK;
}

static void add_label(pk_tree *tree, pk_tree_node *node, int label, bool is_kept) {
    const double size = (double)tree->network->sizes[label];
    node->terms *= size;
    if (!is_kept)
        return;
    pk_text_add(&tree->labels, &label, sizeof label);
    node->rank++;
    node->size *= size;
}

pk_status pk_tree_clear(pk_tree *tree) {
    const pk_network *network = tree->network;
    pk_text_clear(&tree->labels);
    memset(tree->holders, 0, sizeof *tree->holders * (size_t)network->label_count);
    for (const pk_vertex *vertex = network->vertices; vertex <= network->vertices + network->count; vertex++)
        for (int k = 0; k < vertex->labels.count; k++)
            tree->holders[vertex->labels.items[k]]++;
    for (tree->count = 0; tree->count < network->count; tree->count++) {
        const pk_labels *labels = &network->vertices[tree->count].labels;
        PK_TRY(start_node(tree, tree->count, -1, -1, labels->count));
        for (int k = 0; k < labels->count; k++)
            add_label(tree, &tree->nodes[tree->count], labels->items[k], tree->holders[labels->items[k]] > 1);
    }
    return PK_OK;
}

/* Walks the labels of two nodes together, in ascending order. */
typedef struct merger {
    const int *at[2], *end[2];
    int label, uses;
} merger;

static merger start_merger(const pk_tree *tree, int a, int b) {
    const int *first = pk_tree_labels(tree, a), *second = pk_tree_labels(tree, b);
    return (merger){.at = {first, second}, .end = {first + tree->nodes[a].rank, second + tree->nodes[b].rank}};
}

static bool take_label(merger *m) {
    const int first = m->at[0] < m->end[0] ? *m->at[0] : INT_MAX, second = m->at[1] < m->end[1] ? *m->at[1] : INT_MAX;
    m->label = first < second ? first : second;
    if (m->label == INT_MAX)
        return false;
    m->uses = 1 + (first == second);
    m->at[0] += first == m->label;
    m->at[1] += second == m->label;
    return true;
}

double pk_tree_joined_size(const pk_tree *tree, int a, int b) {
    double size = 1;
    for (merger m = start_merger(tree, a, b); take_label(&m);)
        if (tree->holders[m.label] > m.uses)
            size *= (double)tree->network->sizes[m.label];
    return size;
}

pk_status pk_tree_rejoin(pk_tree *tree, int node, int a, int b, const int *marks, int mask) {
    PK_TRY(start_node(tree, node, a, b, tree->nodes[a].rank + tree->nodes[b].rank));
    for (merger m = start_merger(tree, a, b); take_label(&m);)
        add_label(tree, &tree->nodes[node], m.label, marks[m.label] & mask);
    return PK_OK;
}

pk_status pk_tree_join(pk_tree *tree, int a, int b) {
    for (merger m = start_merger(tree, a, b); take_label(&m);) {
        const int others = tree->holders[m.label] - m.uses;
        tree->holders[m.label] = others + (others > 0);
    }
    return pk_tree_rejoin(tree, tree->count++, a, b, tree->holders, ~0);
}

pk_tree_cost pk_node_cost(const pk_tree *tree, int node, double cap) {
    const pk_tree_node *n = &tree->nodes[node];
    return (pk_tree_cost){n->size > cap ? n->size - cap : 0, n->terms};
}

pk_tree_cost pk_tree_total_cost(const pk_tree *tree, double cap) {
    pk_tree_cost total = {0};
    for (int node = tree->network->count; node < tree->count; node++) {
        const pk_tree_cost own = pk_node_cost(tree, node, cap);
        total.excess += own.excess;
        total.terms += own.terms;
    }
    return total;
}

/* The nodes that are left, as a path's steps see them. */
typedef struct remainder_list {
    int count;
    int *nodes;
} remainder_list;

static pk_status start_list(remainder_list *list, int count) {
    *list = (remainder_list){count, malloc(sizeof(int) * (size_t)count)};
    for (int i = 0; list->nodes && i < count; i++)
        list->nodes[i] = i;
    return list->nodes ? PK_OK : pk_out_of_memory();
}

static void replace_pair(remainder_list *list, const int *places, int parent) {
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (i != places[0] && i != places[1])
            list->nodes[kept++] = list->nodes[i];
    list->nodes[kept] = parent;
    list->count = kept + 1;
}

static pk_status follow(pk_tree *tree, remainder_list *list, const int *path) {
    PK_TRY(pk_tree_clear(tree));
    for (int step = 0; list->count > 1; step++, path += 2) {
        if (path[0] == path[1] || path[0] < 0 || path[1] < 0 || path[0] >= list->count || path[1] >= list->count)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "step %d of the path is (%d, %d), but must name two of the places 0 to %d", step, path[0],
                           path[1], list->count - 1);
        PK_TRY(pk_tree_join(tree, list->nodes[path[0]], list->nodes[path[1]]));
        replace_pair(list, path, tree->count - 1);
    }
    return PK_OK;
}

pk_status pk_tree_follow_path(pk_tree *tree, const int *path) {
    remainder_list list;
    PK_TRY(start_list(&list, tree->network->count));
    const pk_status status = follow(tree, &list, path);
    free(list.nodes);
    return status;
}

typedef struct writer {
    const pk_tree *tree;
    double *peaks; /* for each node: the most elements that are held at once while it is made */
    remainder_list list;
    int *path;
} writer;

static double held_by(const writer *w, int node) {
    return pk_is_leaf(w->tree, node) ? 0 : w->tree->nodes[node].size;
}

/* The child that gives back more of what it needed goes first. */
static int first_child(const writer *w, int node) {
    const int *children = w->tree->nodes[node].children;
    return w->peaks[children[1]] - held_by(w, children[1]) > w->peaks[children[0]] - held_by(w, children[0]);
}

static void find_peaks(writer *w, int node) {
    w->peaks[node] = 0;
    if (pk_is_leaf(w->tree, node))
        return;
    const int *children = w->tree->nodes[node].children;
    find_peaks(w, children[0]);
    find_peaks(w, children[1]);
    const int first = children[first_child(w, node)], second = children[!first_child(w, node)];
    w->peaks[node] =
        fmax(w->peaks[first], held_by(w, first) + fmax(w->peaks[second], held_by(w, second) + held_by(w, node)));
}

static void write_steps(writer *w, int node) {
    if (pk_is_leaf(w->tree, node))
        return;
    const int *children = w->tree->nodes[node].children;
    write_steps(w, children[first_child(w, node)]);
    write_steps(w, children[!first_child(w, node)]);
    for (int i = 0; i < 2; i++)
        w->path[i] = pk_find_label(w->list.nodes, w->list.count, children[i]);
    pk_sort_labels(w->path, 2);
    replace_pair(&w->list, w->path, node);
    w->path += 2;
}

pk_status pk_tree_write_path(const pk_tree *tree, int *path) {
    writer w = {tree, malloc(sizeof(double) * (size_t)tree->count), .path = path};
    const pk_status status = w.peaks ? start_list(&w.list, tree->network->count) : pk_out_of_memory();
    if (status == PK_OK) {
        find_peaks(&w, tree->count - 1);
        write_steps(&w, tree->count - 1);
    }
    free(w.peaks);
    free(w.list.nodes);
    return status;
}
