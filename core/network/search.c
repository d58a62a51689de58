#include "core/network/search.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/integer.h"
#include "core/network/exact.h"
#include "core/network/greedy.h"

enum {
    /* A round takes the best of some greedy trials, and rebuilds each of its nodes in a few passes. Its time is about
     * proportional to the operands, so there are as many rounds as a tenth of a second or so allows. A search
     * under a cap is one of several, and gets half. */
    OPERAND_ROUNDS = 1600,
    MOST_ROUNDS = 12,
    TRIALS = 12,
    MOST_PASSES = 5,
    BRANCHES = 8,
    /* A soft limit that the cheapest order misses by this factor is not worth more searching. */
    HOPELESS = 1024
};

typedef struct searcher {
    pk_tree tree;
    int *marks, *path;
    double cap;
} searcher;

static pk_status build_best_trial(searcher *s, int round) {
    const bool sweeps = round % 2;
    int best = round * TRIALS;
    pk_tree_cost least = {0};
    for (int trial = best; trial < (round + 1) * TRIALS; trial++) {
        PK_TRY(pk_build_greedily(&s->tree, trial, sweeps));
        const pk_tree_cost cost = pk_tree_total_cost(&s->tree, s->cap);
        if (trial % TRIALS == 0 || pk_is_cheaper(cost, least)) {
            least = cost;
            best = trial;
        }
        if (isinf(least.terms)) /* no other trial will bring that within reach */
            return PK_OK;
    }
    return pk_build_greedily(&s->tree, best, sweeps);
}

static pk_status refine(searcher *s, pk_tree_cost *cost) {
    *cost = pk_tree_total_cost(&s->tree, s->cap);
    for (int pass = 0; pass < MOST_PASSES && isfinite(cost->terms); pass++) {
        for (int node = s->tree.count - 1; !pk_is_leaf(&s->tree, node); node--)
            PK_TRY(pk_rebuild_exactly(&s->tree, node, BRANCHES, s->cap, s->marks));
        const pk_tree_cost before = *cost;
        *cost = pk_tree_total_cost(&s->tree, s->cap);
        if (!pk_is_cheaper(*cost, before))
            break;
    }
    return PK_OK;
}

static pk_status search_under_cap(searcher *s) {
    const int count = s->tree.network->count;
    if (count <= PK_MOST_EXACT) {
        PK_TRY(pk_build_greedily(&s->tree, 0, false));
        PK_TRY(pk_rebuild_exactly(&s->tree, s->tree.count - 1, count, s->cap, s->marks));
        return pk_tree_write_path(&s->tree, s->path);
    }
    pk_tree_cost least = {0}, cost;
    const int64_t rounds = pk_clamp(OPERAND_ROUNDS / count / (isinf(s->cap) ? 1 : 2), 2, MOST_ROUNDS);
    for (int round = 0; round < rounds; round++) {
        PK_TRY(build_best_trial(s, round));
        PK_TRY(refine(s, &cost));
        if (round > 0 && !pk_is_cheaper(cost, least))
            continue;
        least = cost;
        PK_TRY(pk_tree_write_path(&s->tree, s->path));
    }
    return PK_OK;
}

/* Infinite if an intermediate has too many axes. */
static pk_status measure_path(searcher *s, double *bytes) {
    PK_TRY(pk_tree_follow_path(&s->tree, s->path));
    pk_schedule schedule;
    const pk_status status = pk_schedule_create(&schedule, &s->tree);
    *bytes = pk_schedule_fits(&schedule, INFINITY) ? schedule.bytes : INFINITY;
    pk_schedule_free(&schedule);
    return status;
}

/* The peak is no sum over the nodes, so the search cannot aim at it. It tries ever lower caps on each intermediate, of
 * which the last asks for the least memory in all. */
static pk_status search(searcher *s, double limit, bool is_soft, int *path) {
    static const double shares[] = {1, 0.5, 0.25, 0};
    const pk_network *network = s->tree.network;
    double least = 0, bytes;
    for (int attempt = 0; attempt <= (int)PK_LENGTH(shares); attempt++) {
        s->cap = attempt == 0 ? INFINITY : limit * shares[attempt - 1] / network->real_bytes;
        PK_TRY(search_under_cap(s));
        PK_TRY(measure_path(s, &bytes));
        if (attempt == 0 || bytes <= limit || (bytes < least && !is_soft)) {
            least = bytes;
            memcpy(path, s->path, sizeof *path * 2 * ((size_t)network->count - 1));
        }
        /* An order that needs less memory costs more, and this many terms are already beyond any device. */
        const bool is_endless = pk_tree_total_cost(&s->tree, INFINITY).terms > 0x1p70;
        if (bytes <= limit || is_endless || (is_soft && bytes > limit * HOPELESS))
            break;
    }
    return PK_OK;
}

pk_status pk_search_path(const pk_network *network, double bytes, bool is_soft, int *path) {
    searcher s = {.marks = malloc(sizeof(int) * ((size_t)network->label_count + 1)),
                  .path = malloc(sizeof(int) * 2 * (size_t)network->count)};
    pk_status status = s.marks && s.path ? pk_tree_create(&s.tree, network) : pk_out_of_memory();
    if (status == PK_OK)
        status = search(&s, bytes, is_soft, path);
    pk_tree_free(&s.tree);
    free(s.marks);
    free(s.path);
    return status;
}
