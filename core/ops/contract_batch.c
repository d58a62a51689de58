/* Runs a step through kernels/contract_batch.pk, if tiles would meet its memory crosswise. */
#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/contract.h"
#include "core/ops/roles.h"
#include "core/ops/slabs.h"
#include "core/ops/tuning.h"
#include "core/runtime/script.h"

enum {
    SECTOR_RUN = 8, /* of the batch; a shorter one wastes much of each load here, and less of those of tiles */
    RUN = 32,       /* for one wave. A batch that is not much longer is taken whole */
    PATCH_SIDE = 8,
    TILE_SIDE = 128,
    GROUP = 128,
    BUSY_ITEMS = 384, /* in a compute unit */
    SHORTEST_SLAB = 64
};

/* Picoseconds on an H100, of which only the ratios matter: for a multiply-add in tiles and here, and for an element
 * that is stored by itself, loaded by itself into a tile, and loaded by itself from the cache into a patch. */
static const double in_tiles = 0.05, in_patches = 0.12, lone_store = 20, lone_tile_load = 9, lone_patch_load = 4.5;

typedef struct batch_plan {
    pk_roles roles;
    int patch[2]; /* 0 if tiles are better */
    int64_t run, slab_length;
} batch_plan;

static int64_t count_items(const batch_plan *plan, const int64_t *lengths) {
    return pk_divide_up(lengths[PK_TILE_ROWS], plan->patch[0]) *
           pk_divide_up(lengths[PK_TILE_COLUMNS], plan->patch[1]) * pk_round_up(lengths[PK_BATCH], plan->run);
}

/* The longer side becomes the rows, so that the larger operand is the one that neighbouring patches share. */
static void order_roles(pk_roles *roles, const pk_pair *pair, int leader) {
    if (pk_dimensions_length(pair, &roles->of[PK_TILE_ROWS]) <
        pk_dimensions_length(pair, &roles->of[PK_TILE_COLUMNS])) {
        const pk_roles was = *roles;
        for (int role = PK_LEFT; role <= PK_RIGHT; role++) {
            roles->sides[role] = was.sides[PK_LEFT + PK_RIGHT - role];
            roles->of[role] = was.of[PK_LEFT + PK_RIGHT - role];
        }
    }
    pk_dimensions_sort(&roles->of[PK_BATCH], pair, leader);
    pk_dimensions_sort(&roles->of[PK_TERMS], pair, roles->sides[PK_LEFT]);
    for (int role = PK_LEFT; role <= PK_RIGHT; role++)
        pk_dimensions_sort(&roles->of[role], pair, roles->sides[role]);
}

static bool beats_tiles(const batch_plan *plan, const pk_pair *pair, const int64_t *lengths, int dimension) {
    const double outputs = (double)(lengths[PK_BATCH] * lengths[PK_TILE_ROWS] * lengths[PK_TILE_COLUMNS]),
                 work = outputs * (double)lengths[PK_TERMS];
    const double fullness = (double)pk_min(pk_dimension_size(pair, dimension), SECTOR_RUN) / SECTOR_RUN;
    double gain = work * (in_tiles - in_patches / fullness) +
                  outputs * lone_store * (pk_fastest_dimension(pair, PK_OUT) == dimension ? fullness : -1);
    for (int role = PK_LEFT; role <= PK_RIGHT; role++) {
        const int other = PK_LEFT + PK_RIGHT - role;
        if (pk_fastest_dimension(pair, plan->roles.sides[role]) == dimension)
            gain += lone_tile_load * fullness * work / (double)pk_min(lengths[other], TILE_SIDE);
        else
            gain -= lone_patch_load * work / plan->patch[other - PK_LEFT];
    }
    return gain > 0;
}

/* For the batch in the order of one array, which must run along it. */
static bool try_plan(batch_plan *plan, const pk_contraction *c, int leader) {
    const pk_pair *pair = &c->pair;
    const int dimension = pk_fastest_dimension(pair, leader);
    pk_assign_roles(&plan->roles, pair);
    if (!pk_dimensions_have(&plan->roles.of[PK_BATCH], dimension))
        return false;
    int64_t lengths[PK_ROLES];
    order_roles(&plan->roles, pair, leader);
    pk_role_lengths(lengths, &plan->roles, pair);

    const int64_t bytes = pk_element_bytes(c->scaling.total), terms = lengths[PK_TERMS];
    const int64_t most_columns = bytes > 8 ? PATCH_SIDE / 2 : PATCH_SIDE,
                  most[] = {PK_PATCH_BYTES / bytes / most_columns, most_columns};
    for (int way = 0; way < 2; way++) {
        const int64_t side = lengths[PK_TILE_ROWS + way];
        plan->patch[way] = (int)pk_divide_up(side, pk_divide_up(side, most[way]));
    }
    plan->run = lengths[PK_BATCH] < 4 * (int64_t)RUN ? lengths[PK_BATCH] : RUN;
    const int64_t to_fill = (int64_t)pk_queue_traits(c->queue)->compute_units * BUSY_ITEMS / count_items(plan, lengths);
    plan->slab_length = pk_slab_length(lengths, pk_min(to_fill, terms / SHORTEST_SLAB));
    return beats_tiles(plan, pair, lengths, dimension);
}

static void choose(batch_plan *plan, const pk_contraction *c) {
    if (!pk_queue_traits(c->queue)->is_cpu && !pk_is_general(c->queue) &&
        pk_builtin_group(pk_queue_traits(c->queue)) >= GROUP)
        for (int leader = 0; leader < PK_SIDES; leader++)
            if (try_plan(plan, c, leader))
                return;
    plan->patch[0] = 0;
}

static pk_status launch(const pk_contraction *c, const batch_plan *plan, const pk_array *arrays, int64_t items,
                        const pk_scaling *scaling) {
    static const char *const names[] = {"out", "left", "right"};
    pk_arguments arguments;
    arguments.count = 0;
    for (int role = 0; role < PK_SIDES; role++)
        pk_pass_array(&arguments, names[role], &arrays[role], role == PK_OUT);
    pk_pass_index(&arguments, "run", plan->run);
    pk_pass_index(&arguments, "slab_length", plan->slab_length);
    pk_pass_constant(&arguments, "GROUP", GROUP);
    pk_pass_constant(&arguments, "RESIDENT", BUSY_ITEMS);
    pk_pass_constant(&arguments, "ROWS", plan->patch[0]);
    pk_pass_constant(&arguments, "COLUMNS", plan->patch[1]);
    pk_pass_constant(&arguments, "ADDS", scaling->adds);
    pk_pass_contraction_numbers(&arguments, arrays[PK_LEFT].layout.type, arrays[PK_RIGHT].layout.type, scaling);
    const pk_recipe recipe = {.sources = {&pk_source_contract_numbers, &pk_source_contract_batch}};
    return pk_call_run(c->queue, &(pk_call){.operation = "einsum",
                                            .kernel = "contract_batch",
                                            .recipe = &recipe,
                                            .arguments = &arguments,
                                            .rank = 1,
                                            .range = {items}});
}

static pk_status run(const pk_contraction *c, const batch_plan *plan) {
    const pk_dimensions *of = plan->roles.of;
    const pk_dimensions axes[PK_SIDES][PK_FOLDED_AXES] = {{of[PK_TILE_ROWS], of[PK_TILE_COLUMNS], of[PK_BATCH]},
                                                          {of[PK_TILE_ROWS], of[PK_TERMS], of[PK_BATCH]},
                                                          {of[PK_TILE_COLUMNS], of[PK_TERMS], of[PK_BATCH]}};
    pk_array arrays[PK_SIDES];
    for (int role = 0; role < PK_SIDES; role++) {
        arrays[role].buffer = c->arrays[plan->roles.sides[role]]->buffer;
        pk_pair_fold(&arrays[role].layout, &c->pair, plan->roles.sides[role], axes[role], false);
    }
    int64_t lengths[PK_ROLES];
    pk_role_lengths(lengths, &plan->roles, &c->pair);
    const int64_t count = pk_divide_up(lengths[PK_TERMS], plan->slab_length);
    pk_log(&c->queue->log,
           "einsum: %" PRId64 " products of %" PRId64 " x %" PRId64 " x %" PRId64 " terms, in %" PRId64
           " slabs; side by side, in patches of %d x %d",
           lengths[PK_BATCH], lengths[PK_TILE_ROWS], lengths[PK_TILE_COLUMNS], lengths[PK_TERMS], count, plan->patch[0],
           plan->patch[1]);
    pk_slabs slabs;
    PK_TRY(pk_slabs_begin(&slabs, c, count, axes[PK_OUT], &arrays[PK_OUT]));
    PK_TRY(launch(c, plan, arrays, count * count_items(plan, lengths), slabs.scaling));
    return pk_slabs_finish(&slabs, c);
}

pk_status pk_contract_along_batch(const pk_contraction *contraction, bool *is_done) {
    batch_plan plan = {0};
    if (!pk_is_following_script(contraction->queue))
        choose(&plan, contraction);
    PK_TRY(pk_decide(contraction->queue, "another order of axes", &plan, sizeof plan));
    *is_done = plan.patch[0] > 0;
    if (*is_done && !pk_roles_suit(&plan.roles, &contraction->pair))
        return pk_script_mismatch("another order of axes");
    return *is_done ? run(contraction, &plan) : PK_OK;
}
