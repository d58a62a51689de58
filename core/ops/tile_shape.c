/* The second half of tile_plan.h: the size of a tile, and the width of its loads. The numbers for GPUs come from sweeps
 * on Hopper. */
#include <math.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/layout/arrange.h"
#include "core/ops/slabs.h"
#include "core/ops/tile_plan.h"
#include "core/ops/tuning.h"

enum {
    /* What it costs to bring an element to an item from local memory, and to its group from global memory, in the time
     * of a multiply-add. With crosswise terms, each load looks up a line of the cache for itself. */
    LOCAL_COST = 1,
    GLOBAL_COST = 6,
    CROSSWISE_COST = 24,
    STAGE_TERMS = 2, /* that take as long as a stage's barrier and addresses */
    /* A group idles at its start and its end, and the larger it is, the fewer others there are to fill in. */
    ITEMS_PER_IDLE_TERM = 32,
    BUSY_ITEMS = 512,       /* in a compute unit: four waves for each of its schedulers. Half as many nearly do */
    UNIT_REGISTERS = 65536, /* likewise, of 4 bytes */
    /* Of an item, for addresses. Each load of a stage takes one and a half more. */
    SPARE_REGISTERS = 20,
    CROSSWISE_REGISTERS = 8,
    /* Loads that an item may have under way, or one for so many outputs of a large patch. */
    MOST_LOADS = 12,
    OUTPUTS_PER_LOAD = 6,
    FETCH_BYTES = 64,    /* what DRAM delivers at once */
    FEW_TERMS = 256,     /* with which the stores, and a last stage that is not full, still take much of the time */
    SHORTEST_SLAB = 256, /* terms that are worth a partial result */
    CPU_PATCH_ROWS = 4,  /* of two vectors each, which keeps two multiply-add units busy */
    CPU_VECTOR_BYTES = 32,
    CPU_SIDE = 64,
    CPU_BLOCK_BYTES = 16 << 10, /* of each of the three, so that they are near the first-level cache */
    CPU_ITEMS_PER_CORE = 4
};

/* For elements of 4 bytes. Each is also tried the other way round. The first two have half the usual residents, which
 * pays only for crosswise terms. With wider elements, so would the third. */
enum { FIRST_PLAIN_SHAPE = 2, FIRST_WIDE_SHAPE = 3 };
static const struct {
    int lanes[2], patch[2];
} gpu_shapes[] = {
    {{16, 16}, {8, 16}}, {{8, 16}, {16, 8}}, {{16, 16}, {8, 8}}, {{8, 16}, {8, 8}},
    {{8, 16}, {6, 8}},   {{8, 16}, {8, 4}},  {{8, 8}, {4, 4}},   {{8, 8}, {2, 2}},
    {{4, 32}, {8, 4}},   {{4, 32}, {6, 4}},  {{4, 32}, {4, 4}},  {{4, 32}, {2, 4}},
};

typedef struct problem {
    const pk_tile_walk *walk;
    const pk_layout *const *layouts;
    const int64_t *lengths;
    const pk_traits *traits;
    int64_t bytes; /* of a total */
} problem;

static int side_of(const pk_tile_shape *shape, int way) {
    return shape->lanes[way] * shape->patch[way];
}

static int group_of(const pk_tile_shape *shape) {
    return shape->lanes[0] * shape->lanes[1];
}

int64_t pk_tiles_down(const pk_tile_shape *shape, const int64_t *lengths) {
    return pk_divide_up(lengths[PK_TILE_ROWS], side_of(shape, 0));
}

int64_t pk_tiles_across(const pk_tile_shape *shape, const int64_t *lengths) {
    return pk_divide_up(pk_round_up(lengths[PK_LAYERS], shape->layers) * lengths[PK_TILE_COLUMNS], side_of(shape, 1));
}

static int64_t count_tiles(const pk_tile_shape *shape, const int64_t *lengths) {
    return lengths[PK_BATCH] * pk_tiles_down(shape, lengths) * pk_tiles_across(shape, lengths);
}

static int64_t groups_to_fill(const pk_tile_shape *shape, const pk_traits *traits) {
    return traits->compute_units * (int64_t)(traits->is_cpu ? CPU_ITEMS_PER_CORE : BUSY_ITEMS / group_of(shape));
}

/* Tiles that hang over the edge cost as much as the others, and a device that is not full saves nothing. */
static double estimate_time(const pk_tile_shape *shape, const problem *p) {
    const int rows = side_of(shape, 0), columns = side_of(shape, 1), idle_terms = group_of(shape) / ITEMS_PER_IDLE_TERM;
    const int term = rows * columns + LOCAL_COST * group_of(shape) * (shape->patch[0] + shape->patch[1]) +
                     (p->walk->has_crosswise_terms ? CROSSWISE_COST : GLOBAL_COST) * (rows + columns);
    const int64_t terms = p->lengths[PK_TERMS], most_slabs = pk_max(terms / SHORTEST_SLAB, 1);
    return term * (double)(terms + idle_terms) *
           fmax((double)count_tiles(shape, p->lengths),
                (double)groups_to_fill(shape, p->traits) / 2 / (double)most_slabs);
}

/* An operand that comes from DRAM is read in whole bursts, as long as the stores fill their sectors. One that is small
 * beside the output stays in the cache, and leaves whole lines to the output. */
static int choose_layers(const pk_tile_shape *shape, const problem *p) {
    const int64_t total = p->lengths[PK_LAYERS], breadth = side_of(shape, 1);
    const bool is_minor = p->lengths[PK_TERMS] < p->lengths[PK_TILE_ROWS] / PK_MINOR_SHARE;
    const int64_t least_span = (is_minor ? PK_LINE_BYTES : PK_SECTOR_BYTES) / p->bytes;
    int64_t layers = is_minor ? 4 : FETCH_BYTES / pk_element_bytes(p->layouts[PK_RIGHT]->type);
    while (layers > 1 &&
           (breadth % layers != 0 || breadth / layers < least_span || pk_round_up(total, layers) - total > total / 8))
        layers /= 2;
    return (int)layers;
}

/* A patch of wider elements has fewer, so that it takes the same registers. */
static pk_tile_shape gpu_candidate(size_t number, const problem *p) {
    pk_tile_shape shape = {0};
    for (size_t side = 0; side < 2; side++) {
        shape.lanes[(number + side) % 2] = gpu_shapes[number / 2].lanes[side];
        shape.patch[(number + side) % 2] = gpu_shapes[number / 2].patch[side];
    }
    while (p->bytes > 4 && shape.patch[0] * p->bytes * shape.patch[1] > PK_PATCH_BYTES)
        shape.patch[shape.patch[1] >= shape.patch[0]] /= 2;
    while (group_of(&shape) > pk_builtin_group(p->traits))
        shape.lanes[shape.lanes[1] > shape.lanes[0]] /= 2;
    shape.layers = choose_layers(&shape, p);
    return shape;
}

/* A chunk lies wholly inside or wholly outside both the array and the tile. */
static int choose_width(const pk_layout *layout, int64_t most, const pk_traits *traits) {
    int64_t length = 1;
    for (int i = layout->rank - 1; i == layout->rank - 1 || layout->axes[i + 1].is_joined; i--)
        length *= layout->axes[i].size;
    most = pk_min(most & -most, length & -length);
    return traits->is_cpu ? pk_layout_dense_chunk(layout, (int)most) : pk_layout_aligned_chunk(layout, (int)most);
}

static void choose_widths(pk_tile_shape *shape, const problem *p) {
    const int64_t widest = (p->traits->is_cpu ? CPU_VECTOR_BYTES : PK_WIDE_BYTES) / p->bytes;
    const int extents[PK_ROLES] = {[PK_TILE_ROWS] = side_of(shape, 0),
                                   [PK_TILE_COLUMNS] = side_of(shape, 1) / shape->layers,
                                   [PK_LAYERS] = shape->layers,
                                   [PK_TERMS] = shape->depth};
    for (int role = 0; role < PK_SIDES; role++) {
        const int extent = extents[pk_fastest_role(p->walk, role)] | (role == PK_OUT ? shape->patch[1] : 0);
        shape->widths[role] = choose_width(p->layouts[role], widest | extent, p->traits);
    }
    const int64_t whole = widest | shape->patch[1];
    shape->column_vector = p->lengths[PK_TERMS] <= FEW_TERMS ? shape->widths[PK_OUT] : (int)(whole & -whole);
}

/* That an item has for one stage of an operand. */
static int64_t count_loads(const pk_tile_shape *shape, int role) {
    return pk_divide_up((int64_t)side_of(shape, role - PK_LEFT) * shape->depth,
                        (int64_t)shape->widths[role] * group_of(shape));
}

/* There are two stages in local memory, and each of their terms has padding. */
static bool can_hold(const pk_tile_shape *shape, const problem *p) {
    const int64_t term_bytes = (side_of(shape, 0) + side_of(shape, 1)) * p->bytes + 2 * (int64_t)PK_WIDE_BYTES;
    return 2 * term_bytes * shape->depth <= p->traits->local_memory * 7 / 8 &&
           count_loads(shape, PK_LEFT) + count_loads(shape, PK_RIGHT) <=
               pk_max(MOST_LOADS, shape->patch[0] * shape->patch[1] / OUTPUTS_PER_LOAD);
}

/* The deepest stage is for a narrow tile that streams an operand along its terms, and then takes whole lines of it.
 * Over many stages, one of 12 would cut too many sectors. */
static bool suits_depth(const pk_tile_shape *shape, const problem *p) {
    const int way = side_of(shape, 1) > side_of(shape, 0);
    if (shape->depth == 32)
        return p->walk->along_terms[PK_LEFT + way] && side_of(shape, way) >= 4 * side_of(shape, !way);
    return shape->depth != 12 || p->lengths[PK_TERMS] <= FEW_TERMS;
}

/* A stage takes as long if the last terms do not fill it. */
static void choose_depth(pk_tile_shape *shape, const problem *p) {
    static const int depths[] = {32, 16, 12, 8, 4, 2, 1};
    pk_tile_shape trial = *shape;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < PK_LENGTH(depths); i++) {
        trial.depth = depths[i];
        choose_widths(&trial, p);
        const int64_t cost = pk_divide_up(p->lengths[PK_TERMS], trial.depth) * (trial.depth + STAGE_TERMS);
        if (cost < least && (trial.depth == 1 || (suits_depth(&trial, p) && can_hold(&trial, p)))) {
            least = cost;
            *shape = trial;
        }
    }
}

static int count_residents(const pk_tile_shape *shape, const problem *p) {
    int64_t bytes = (shape->patch[0] * shape->patch[1] + shape->patch[0] + shape->patch[1]) * p->bytes;
    for (int role = PK_LEFT; role <= PK_RIGHT; role++)
        bytes += count_loads(shape, role) * (shape->widths[role] * p->bytes + 6);
    const int64_t registers =
        pk_round_up(bytes / 4 + SPARE_REGISTERS + (p->walk->has_crosswise_terms ? CROSSWISE_REGISTERS : 0), 8);
    return (int)pk_max(pk_min(UNIT_REGISTERS / registers, PK_RESIDENT_ITEMS) / group_of(shape), 1) * group_of(shape);
}

static void plan_gpu(pk_tile_shape *shape, const problem *p) {
    const size_t first = p->bytes > 4 ? 2 * FIRST_WIDE_SHAPE : p->walk->has_crosswise_terms ? 0 : 2 * FIRST_PLAIN_SHAPE;
    *shape = gpu_candidate(first, p);
    for (size_t number = first + 1; number < 2 * PK_LENGTH(gpu_shapes); number++) {
        const pk_tile_shape other = gpu_candidate(number, p);
        if (estimate_time(&other, p) < estimate_time(shape, p))
            *shape = other;
    }
    choose_depth(shape, p);
    shape->resident = count_residents(shape, p);
}

static void plan_cpu(pk_tile_shape *shape, const problem *p) {
    const int columns = (int)(2 * (CPU_VECTOR_BYTES / p->bytes)), side = p->bytes > 4 ? CPU_SIDE / 2 : CPU_SIDE;
    *shape = (pk_tile_shape){.lanes = {side / CPU_PATCH_ROWS, side / columns},
                             .patch = {CPU_PATCH_ROWS, columns},
                             .layers = 1,
                             .depth = (int)(CPU_BLOCK_BYTES / p->bytes / side)};
    choose_widths(shape, p);
}

void pk_plan_tile_shape(pk_tile_shape *shape, const pk_tile_walk *walk, const pk_layout *const *layouts,
                        const int64_t *lengths, pk_dtype total, const pk_traits *traits) {
    const problem p = {walk, layouts, lengths, traits, pk_element_bytes(total)};
    (traits->is_cpu ? plan_cpu : plan_gpu)(shape, &p);

    const int64_t to_fill = groups_to_fill(shape, traits) / count_tiles(shape, lengths);
    shape->slab_length =
        pk_round_up(pk_slab_length(lengths, pk_min(to_fill, lengths[PK_TERMS] / SHORTEST_SLAB)), shape->depth);
}
