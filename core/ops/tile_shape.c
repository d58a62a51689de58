/* The second half of tile_plan.h: the size of a tile, and the width of its loads. */
#include <math.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/layout/arrange.h"
#include "core/ops/tile_plan.h"
#include "core/ops/tuning.h"

enum {
    /* What it costs to bring an element to an item from local memory, and to its group from global memory, in the time
     * of a multiply-add. */
    LOCAL_COST = 1,
    GLOBAL_COST = 12,
    BUSY_ITEMS = 512,        /* in a compute unit: four waves for each of its schedulers */
    UNIT_REGISTERS = 65536,  /* likewise, of 4 bytes */
    SPARE_REGISTERS = 28,    /* of an item, for addresses */
    MOST_FETCHED_BYTES = 96, /* that an item holds between global and local memory */
    FETCH_BYTES = 64,        /* of each line, where an operand runs along its terms: what DRAM delivers at once */
    SHORTEST_SLAB = 256,     /* terms that are worth a partial result */
    /* Terms in one running total, which bounds its rounding error; unless the partial results would then be more than
     * this share of the larger operand. */
    LONGEST_SLAB = 1 << 14,
    SCRATCH_SHARE = 64,
    CPU_PATCH_ROWS = 4, /* of two vectors each, which keeps two multiply-add units busy */
    CPU_VECTOR_BYTES = 32,
    CPU_SIDE = 64,
    CPU_BLOCK_BYTES = 16 << 10, /* of each of the three, so that they are near the first-level cache */
    CPU_ITEMS_PER_CORE = 4
};

/* For elements of 4 bytes, with the longer side first. Each is also tried the other way round. */
static const struct {
    int lanes[2], patch[2];
} gpu_shapes[] = {
    {{16, 16}, {8, 8}}, {{16, 8}, {8, 8}}, {{16, 16}, {4, 4}}, {{8, 8}, {4, 4}},  {{8, 8}, {2, 2}},
    {{32, 4}, {8, 8}},  {{32, 4}, {8, 6}}, {{32, 4}, {8, 4}},  {{32, 4}, {8, 2}},
};

static int side_of(const pk_tile_shape *shape, int way) {
    return shape->lanes[way] * shape->patch[way];
}

static int group_of(const pk_tile_shape *shape) {
    return shape->lanes[0] * shape->lanes[1];
}

static int64_t count_tiles(const pk_tile_shape *shape, const int64_t *lengths) {
    return lengths[PK_BATCH] * pk_divide_up(lengths[PK_TILE_ROWS], side_of(shape, 0)) *
           pk_divide_up(lengths[PK_TILE_COLUMNS], side_of(shape, 1));
}

static int64_t groups_to_fill(const pk_tile_shape *shape, const pk_traits *traits) {
    return traits->compute_units * (int64_t)(traits->is_cpu ? CPU_ITEMS_PER_CORE : BUSY_ITEMS / group_of(shape));
}

/* Tiles that hang over the edge cost as much as the others, and a device that is not full saves nothing. */
static double estimate_time(const pk_tile_shape *shape, const int64_t *lengths, const pk_traits *traits) {
    const int rows = side_of(shape, 0), columns = side_of(shape, 1);
    const int tile = rows * columns + LOCAL_COST * group_of(shape) * (shape->patch[0] + shape->patch[1]) +
                     GLOBAL_COST * (rows + columns);
    const int64_t most_slabs = pk_max(lengths[PK_TERMS] / SHORTEST_SLAB, 1);
    return tile * fmax((double)count_tiles(shape, lengths), (double)groups_to_fill(shape, traits) / (double)most_slabs);
}

/* A patch of wider elements has fewer, so that it takes the same registers. */
static pk_tile_shape gpu_candidate(size_t number, int64_t bytes, const pk_traits *traits) {
    pk_tile_shape shape = {0};
    for (int side = 0; side < 2; side++) {
        const size_t way = (number + (size_t)side) % 2;
        shape.lanes[way] = gpu_shapes[number / 2].lanes[side];
        shape.patch[way] = (int)pk_min(gpu_shapes[number / 2].patch[side], bytes > 4 << side ? 4 : 8);
    }
    while (group_of(&shape) > pk_builtin_group(traits))
        shape.lanes[shape.lanes[1] > shape.lanes[0]] /= 2;
    return shape;
}

static int64_t fetched_bytes(const pk_tile_shape *shape, int64_t bytes) {
    return (side_of(shape, 0) + side_of(shape, 1)) * bytes * shape->depth;
}

static void plan_gpu(pk_tile_shape *shape, const int64_t *lengths, int64_t bytes, const pk_traits *traits) {
    *shape = gpu_candidate(0, bytes, traits);
    for (size_t number = 1; number < 2 * PK_LENGTH(gpu_shapes); number++) {
        const pk_tile_shape other = gpu_candidate(number, bytes, traits);
        if (estimate_time(&other, lengths, traits) < estimate_time(shape, lengths, traits))
            *shape = other;
    }
    const int64_t terms = lengths[PK_TERMS];
    shape->depth = (int)(FETCH_BYTES / bytes);
    if (pk_round_up(terms, shape->depth) - pk_round_up(terms, shape->depth / 2) > terms / 8)
        shape->depth /= 2;
    /* There are two of each tile in local memory, and padding. */
    while (shape->depth > 1 && (fetched_bytes(shape, bytes) > (int64_t)MOST_FETCHED_BYTES * group_of(shape) ||
                                fetched_bytes(shape, bytes) * 5 / 2 > traits->local_memory))
        shape->depth /= 2;
    const int64_t held = (shape->patch[0] * shape->patch[1] + shape->patch[0] + shape->patch[1]) * bytes +
                         fetched_bytes(shape, bytes) / group_of(shape);
    const int64_t resident = pk_min(UNIT_REGISTERS / (held / 4 + SPARE_REGISTERS), PK_RESIDENT_ITEMS);
    shape->resident = (int)pk_max(resident / group_of(shape), 1) * group_of(shape);
}

static void plan_cpu(pk_tile_shape *shape, int64_t bytes) {
    const int columns = (int)(2 * (CPU_VECTOR_BYTES / bytes)), side = bytes > 4 ? CPU_SIDE / 2 : CPU_SIDE;
    *shape = (pk_tile_shape){.lanes = {side / CPU_PATCH_ROWS, side / columns},
                             .patch = {CPU_PATCH_ROWS, columns},
                             .depth = (int)(CPU_BLOCK_BYTES / bytes / side)};
}

/* A chunk lies wholly inside or wholly outside both the array and the tile. */
static int choose_width(const pk_layout *layout, int64_t most, const pk_traits *traits) {
    int64_t length = 1;
    for (int i = layout->rank - 1; i == layout->rank - 1 || layout->axes[i + 1].is_joined; i--)
        length *= layout->axes[i].size;
    most = pk_min(most & -most, length & -length);
    return traits->is_cpu ? pk_layout_dense_chunk(layout, (int)most) : pk_layout_aligned_chunk(layout, (int)most);
}

void pk_plan_tile_shape(pk_tile_shape *shape, const pk_layout *const *layouts, const int64_t *lengths, pk_dtype total,
                        const pk_traits *traits) {
    const int64_t bytes = pk_element_bytes(total), terms = lengths[PK_TERMS];
    if (traits->is_cpu)
        plan_cpu(shape, bytes);
    else
        plan_gpu(shape, lengths, bytes, traits);
    const int64_t widest = (traits->is_cpu ? CPU_VECTOR_BYTES : PK_WIDE_BYTES) / bytes;
    shape->widths[PK_OUT] = choose_width(layouts[PK_OUT], widest | shape->patch[1], traits);
    for (int role = PK_LEFT; role <= PK_RIGHT; role++)
        shape->widths[role] =
            choose_width(layouts[role], widest | shape->depth | side_of(shape, role - PK_LEFT), traits);

    const int64_t longest =
        pk_max(LONGEST_SLAB, SCRATCH_SHARE * pk_min(lengths[PK_TILE_ROWS], lengths[PK_TILE_COLUMNS]));
    const int64_t for_speed =
        pk_min(groups_to_fill(shape, traits) / count_tiles(shape, lengths), terms / SHORTEST_SLAB);
    const int64_t slabs = pk_max(for_speed, pk_divide_up(terms, longest));
    shape->slab_length = pk_round_up(pk_divide_up(terms, slabs), shape->depth);
}
