#include "core/network/schedule.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/integer.h"

/* Intermediates start at whole lines of any cache. */
enum { ALIGNMENT = 256 };

typedef struct node_state {
    int value, adjoint; /* tensors */
    bool has_wanted;    /* among the leaves under it */
    bool is_needed;     /* its value is */
    int passes;         /* steps that go over its terms */
} node_state;

typedef struct scheduler {
    pk_schedule *schedule;
    const pk_tree *tree;
    int result;
    node_state *states;
} scheduler;

static pk_intermediate *intermediate_of(const scheduler *s, int tensor) {
    return tensor > s->result ? &s->schedule->intermediates[tensor - s->result - 1] : NULL;
}

static bool is_complex(const scheduler *s, int tensor) {
    const pk_intermediate *own = intermediate_of(s, tensor);
    return own ? own->is_complex : tensor != PK_NO_TENSOR && s->tree->network->vertices[tensor].is_complex;
}

static int add_intermediate(const scheduler *s, int node, int a, int b) {
    pk_schedule *schedule = s->schedule;
    const pk_tree_node *n = &s->tree->nodes[node];
    pk_intermediate *made = &schedule->intermediates[schedule->intermediate_count++];
    *made = (pk_intermediate){node, is_complex(s, a) || is_complex(s, b), .last_stage = schedule->stage_count};
    made->bytes = ceil(n->size * s->tree->network->real_bytes * (1 + made->is_complex) / ALIGNMENT) * ALIGNMENT;
    schedule->largest_rank = (int)pk_max(schedule->largest_rank, n->rank);
    return s->result + schedule->intermediate_count;
}

static void add_stage(const scheduler *s, pk_stage stage, int node) {
    for (int i = 0; i < 2; i++)
        if (intermediate_of(s, stage.inputs[i]))
            intermediate_of(s, stage.inputs[i])->last_stage = s->schedule->stage_count;
    s->schedule->stages[s->schedule->stage_count++] = stage;
    s->states[node].passes++;
}

static bool is_summed_first(const scheduler *s, int leaf) {
    return s->tree->nodes[leaf].rank < s->tree->network->vertices[leaf].labels.count;
}

static void make_value(const scheduler *s, int node, int a, int b) {
    const bool is_root = node == s->tree->count - 1;
    s->states[node].value = is_root ? s->result : add_intermediate(s, node, a, b);
    add_stage(s, (pk_stage){s->states[node].value, {a, b}, PK_NO_TENSOR, is_root}, node);
}

/* A leaf's own sum is put off until it is needed. */
static int value_of(const scheduler *s, int node) {
    if (s->states[node].value == PK_NO_TENSOR)
        make_value(s, node, node, PK_NO_TENSOR);
    return s->states[node].value;
}

static void find_needs(const scheduler *s) {
    const pk_tree *tree = s->tree;
    for (int node = 0; node < tree->count; node++) {
        const int *children = tree->nodes[node].children;
        const bool is_leaf = pk_is_leaf(tree, node);
        s->states[node] = (node_state){.value = is_leaf && !is_summed_first(s, node) ? node : PK_NO_TENSOR,
                                       .adjoint = s->result,
                                       .is_needed = !tree->network->is_gradient};
        s->states[node].has_wanted = is_leaf ? tree->network->vertices[node].is_wanted
                                             : s->states[children[0]].has_wanted || s->states[children[1]].has_wanted;
    }
    for (int node = tree->count - 1; !pk_is_leaf(tree, node); node--) {
        const int *children = tree->nodes[node].children;
        for (int i = 0; i < 2; i++)
            s->states[children[i]].is_needed = s->states[node].is_needed || s->states[children[!i]].has_wanted;
    }
}

static void go_forwards(const scheduler *s) {
    const pk_tree *tree = s->tree;
    if (tree->count == 1 && s->states[0].is_needed)
        make_value(s, 0, 0, PK_NO_TENSOR);
    for (int node = tree->network->count; node < tree->count; node++) {
        if (!s->states[node].is_needed)
            continue;
        const int a = value_of(s, tree->nodes[node].children[0]), b = value_of(s, tree->nodes[node].children[1]);
        make_value(s, node, a, b);
    }
}

static void make_adjoint(const scheduler *s, int node, int parent, int a, int b) {
    const bool is_leaf = pk_is_leaf(s->tree, node);
    const bool is_direct = is_leaf && !s->tree->network->vertices[node].is_indirect && !is_summed_first(s, node);
    s->states[node].adjoint = is_direct ? PK_NO_TENSOR : add_intermediate(s, node, a, b);
    add_stage(s, (pk_stage){s->states[node].adjoint, {a, b}, is_leaf ? node : PK_NO_TENSOR, a == s->result}, parent);
}

static void go_backwards(const scheduler *s) {
    const pk_tree *tree = s->tree;
    if (tree->count == 1 && s->states[0].has_wanted)
        make_adjoint(s, 0, 0, s->result, PK_NO_TENSOR);
    for (int node = tree->count - 1; !pk_is_leaf(tree, node); node--) {
        const int *children = tree->nodes[node].children;
        for (int i = 0; i < 2; i++)
            if (s->states[children[i]].has_wanted)
                make_adjoint(s, children[i], node, s->states[node].adjoint, value_of(s, children[!i]));
    }
}

/* A pass at a time, so that even where the sums round, the gradients come to no more than three times the result. */
static void count_operations(const scheduler *s) {
    for (int pass = 0; pass < 3; pass++) {
        double terms = 0;
        for (int node = 0; node < s->tree->count; node++)
            terms += s->states[node].passes > pass ? s->tree->nodes[node].terms : 0;
        s->schedule->operations += terms;
    }
}

/* Each intermediate takes the lowest gap that it fits. `live` lists those in use, by their offsets. */
static void place_intermediates(const scheduler *s, pk_intermediate **live) {
    pk_schedule *schedule = s->schedule;
    int count = 0;
    for (int stage = 0; stage < schedule->stage_count; stage++) {
        pk_intermediate *fresh = intermediate_of(s, schedule->stages[stage].out);
        if (!fresh)
            continue;
        int kept = 0, place = 0;
        for (int i = 0; i < count; i++)
            if (live[i]->last_stage >= stage)
                live[kept++] = live[i];
        for (; place < kept && fresh->offset + fresh->bytes > live[place]->offset; place++)
            fresh->offset = live[place]->offset + live[place]->bytes;
        for (count = kept + 1; kept > place; kept--)
            live[kept] = live[kept - 1];
        live[place] = fresh;
        schedule->bytes = fmax(schedule->bytes, fresh->offset + fresh->bytes);
    }
}

pk_status pk_schedule_create(pk_schedule *schedule, const pk_tree *tree) {
    const size_t most = 2 * (size_t)tree->count; /* a value and an adjoint for each node */
    *schedule = (pk_schedule){.stages = malloc(sizeof(pk_stage) * most),
                              .intermediates = malloc(sizeof(pk_intermediate) * most)};
    const scheduler s = {schedule, tree, tree->network->count, calloc(most, sizeof(node_state))};
    pk_intermediate **live = malloc(sizeof(void *) * most);
    const bool has_memory = schedule->stages && schedule->intermediates && s.states && live;
    if (has_memory) {
        find_needs(&s);
        go_forwards(&s);
        if (tree->network->is_gradient)
            go_backwards(&s);
        count_operations(&s);
        place_intermediates(&s, live);
    }
    free(s.states);
    free(live);
    return has_memory ? PK_OK : pk_out_of_memory();
}

void pk_schedule_free(pk_schedule *schedule) {
    free(schedule->stages);
    free(schedule->intermediates);
    *schedule = (pk_schedule){0};
}
