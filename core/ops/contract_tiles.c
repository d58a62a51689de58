/* Runs a step through kernels/contract_gpu.pk or contract_cpu.pk, which read and write the views as they are. */
#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/ops/slabs.h"
#include "core/ops/tile_plan.h"
#include "core/ops/tuning.h"
#include "core/runtime/script.h"

typedef struct tiling {
    const pk_contraction *contraction;
    pk_tile_walk walk;
    pk_tile_shape shape;
    int64_t lengths[PK_ROLES], slabs;
    pk_array arrays[PK_SIDES]; /* as the kernel sees them */
    pk_dimensions axes[PK_SIDES][PK_FOLDED_AXES];
} tiling;

static pk_status plan_walk(tiling *t, pk_contraction *c) {
    const bool is_loose = pk_is_general(c->queue), follows = pk_is_following_script(c->queue);
    if (!follows)
        pk_plan_tile_walk(&t->walk, &c->pair, is_loose, !is_loose && !pk_queue_traits(c->queue)->is_cpu);
    PK_TRY(pk_decide(c->queue, "another order of axes", &t->walk, sizeof t->walk));
    if (follows && !pk_take_tile_walk(&t->walk, &c->pair))
        return pk_script_mismatch("another order of axes");
    pk_role_lengths(t->lengths, &t->walk.roles, &c->pair);
    for (int role = 0; role < PK_SIDES; role++) {
        t->arrays[role].buffer = c->arrays[t->walk.roles.sides[role]]->buffer;
        pk_tile_axes(t->axes[role], &t->walk, role);
        pk_pair_fold(&t->arrays[role].layout, &c->pair, t->walk.roles.sides[role], t->axes[role], is_loose);
    }
    return PK_OK;
}

static pk_status plan_shape(tiling *t) {
    pk_queue *queue = t->contraction->queue;
    const pk_layout *const layouts[] = {&t->arrays[0].layout, &t->arrays[1].layout, &t->arrays[2].layout};
    pk_plan_tile_shape(&t->shape, &t->walk, layouts, t->lengths, t->contraction->scaling.total, pk_queue_traits(queue));
    PK_TRY(pk_decide(queue, "other tiles", &t->shape, sizeof t->shape));
    for (int role = 0; role < PK_SIDES; role++)
        if (t->lengths[pk_fastest_role(&t->walk, role)] % t->shape.widths[role] != 0)
            return pk_script_mismatch("narrower loads");
    t->slabs = pk_divide_up(t->lengths[PK_TERMS], t->shape.slab_length);
    pk_log(&queue->log,
           "einsum: %" PRId64 " products of %" PRId64 " x %" PRId64 " x %" PRId64 " terms, in %" PRId64
           " slabs; tiles of %d x %d patches of %d x %d, %d deep, in %d layers; loads of %d and %d, stores of %d",
           t->lengths[PK_BATCH], t->lengths[PK_TILE_ROWS], t->lengths[PK_TILE_COLUMNS] * t->lengths[PK_LAYERS],
           t->lengths[PK_TERMS], t->slabs, t->shape.lanes[0], t->shape.lanes[1], t->shape.patch[0], t->shape.patch[1],
           t->shape.depth, t->shape.layers, t->shape.widths[PK_LEFT], t->shape.widths[PK_RIGHT],
           t->shape.widths[PK_OUT]);
    return PK_OK;
}

static pk_status launch(const tiling *t, const pk_scaling *scaling) {
    static const char *const arrays[] = {"out", "left", "right"},
                             *const widths[] = {"WIDTH", "LEFT_WIDTH", "RIGHT_WIDTH"},
                             *const lengths[] = {"batches", "rows", "columns", "layers", "length"};
    pk_queue *queue = t->contraction->queue;
    const pk_tile_shape *shape = &t->shape;
    const bool is_cpu = pk_queue_traits(queue)->is_cpu;
    const int64_t down = pk_tiles_down(shape, t->lengths), across = pk_tiles_across(shape, t->lengths);
    pk_arguments arguments;
    arguments.count = 0;
    int chunk = 1;
    for (int role = 0; role < PK_SIDES; role++) {
        pk_pass_array(&arguments, arrays[role], &t->arrays[role], role == PK_OUT);
        pk_pass_constant(&arguments, widths[role], shape->widths[role]);
        chunk = (int)pk_max(chunk, shape->widths[role]);
    }
    for (int role = 0; role < PK_ROLES; role++)
        pk_pass_index(&arguments, lengths[role], t->lengths[role]);
    pk_pass_index(&arguments, "slab_length", shape->slab_length);
    pk_pass_index(&arguments, "across", across);
    pk_pass_constant(&arguments, "LEFT_ALONG_TERMS", t->walk.along_terms[PK_LEFT]);
    pk_pass_constant(&arguments, "RIGHT_ALONG_TERMS", t->walk.along_terms[PK_RIGHT]);
    pk_pass_constant(&arguments, "ROW_LANES", shape->lanes[0]);
    pk_pass_constant(&arguments, "COLUMN_LANES", shape->lanes[1]);
    pk_pass_constant(&arguments, "ROWS", shape->patch[0]);
    pk_pass_constant(&arguments, "COLUMNS", shape->patch[1]);
    pk_pass_constant(&arguments, "DEPTH", shape->depth);
    pk_pass_constant(&arguments, "TURNS", pk_walk_turns(&t->walk));
    pk_pass_constant(&arguments, "LAYERS", shape->layers);
    if (is_cpu) {
        pk_pass_type(&arguments, "Real", pk_real_type(scaling->total));
    } else {
        pk_pass_constant(&arguments, "COLUMN_VECTOR", shape->column_vector);
        pk_pass_constant(&arguments, "RESIDENT", shape->resident);
        pk_pass_constant(&arguments, "VECTOR", PK_WIDE_BYTES / pk_element_bytes(scaling->total));
    }
    pk_pass_constant(&arguments, "LEFT_PARTS", 1 + pk_is_complex(t->arrays[PK_LEFT].layout.type));
    pk_pass_constant(&arguments, "RIGHT_PARTS", 1 + pk_is_complex(t->arrays[PK_RIGHT].layout.type));
    pk_pass_constant(&arguments, "ADDS", scaling->adds);
    pk_pass_contraction_numbers(&arguments, t->arrays[PK_LEFT].layout.type, t->arrays[PK_RIGHT].layout.type, scaling);

    const pk_recipe recipe = {.sources = {&pk_source_contract_numbers, &pk_source_contract_tile,
                                          is_cpu ? &pk_source_contract_cpu : &pk_source_contract_gpu}};
    const int64_t group = is_cpu ? 1 : shape->lanes[0] * shape->lanes[1];
    const pk_call call = {.operation = "einsum",
                          .kernel = is_cpu ? "contract_cpu" : "contract_gpu",
                          .recipe = &recipe,
                          .arguments = &arguments,
                          .chunk = chunk,
                          .rank = 2,
                          .range = {t->slabs * t->lengths[PK_BATCH], down * across * group}};
    return pk_call_run(queue, &call);
}

pk_status pk_contract_in_tiles(pk_contraction *contraction) {
    tiling t; /* too large to be zeroed in every call */
    t.contraction = contraction;
    PK_TRY(plan_walk(&t, contraction));
    PK_TRY(plan_shape(&t));
    pk_slabs slabs;
    PK_TRY(pk_slabs_begin(&slabs, contraction, t.slabs, t.axes[PK_OUT], &t.arrays[PK_OUT]));
    PK_TRY(launch(&t, slabs.scaling));
    return pk_slabs_finish(&slabs, contraction);
}
