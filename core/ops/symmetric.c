/* Symmetric and Hermitian mat-vec: planning and launching the strategies of kernels/triangle.pk. */
#include "core/base/dtype.h"
#include "core/ops/fold_tree.h"
#include "core/ops/matvec.h"
#include "core/ops/tuning.h"
#include "core/runtime/script.h"

/* A tile leaves two partial results for each of its rows, so its side sets the scratch: 2 / 256 of the triangle. */
enum { TILE = 256, TREE_TILE = 128 /* whose row is one load by a sub-group */ };

/* With fewer items, a tile takes so long that the last ones leave the memory idle. */
enum { GROUP = 512 };

typedef struct triangle_plan {
    int group, lanes, width, rows;
} triangle_plan;

static triangle_plan plan_triangle(const pk_layout *folded, int64_t value_bytes, const pk_traits *traits) {
    if (traits->is_cpu)
        return (triangle_plan){1, 1, PK_CPU_WIDTH, 1};
    const int lanes = traits->subgroup_size;
    const int wide = (int)pk_min(PK_WIDE_BYTES / pk_element_bytes(folded->type), TILE / lanes);
    /* Each team keeps a row of the tile in local memory, and there is one more. */
    const int64_t teams = pk_power_of_two_below(pk_min(traits->local_memory, 48 << 10) / (TILE * value_bytes) - 1);
    const bool has_registers = TILE / lanes * value_bytes <= 32; /* for a second row in flight */
    return (triangle_plan){(int)pk_min(teams * lanes, pk_group_up_to(GROUP, traits)), lanes,
                           pk_layout_aligned_chunk(folded, wide) == wide ? wide : 1, has_registers ? 2 : 1};
}

static triangle_plan plan_tree(int64_t value_bytes, const pk_traits *traits) {
    const int lanes = traits->subgroup_size < 32 ? 1 : traits->subgroup_size;
    return (triangle_plan){lanes, lanes, (int)pk_min(TREE_TILE / lanes, 4), lanes > 1 && value_bytes <= 4 ? 4 : 2};
}

/* The array, broadcast to the batch and with the batch as one axis. */
static void fold_batch(pk_array *folded, const pk_array *array, pk_shape shape, int own_axes, bool is_loose) {
    const int batch_rank = shape.rank - 2;
    const pk_axis_set batch = ((pk_axis_set)1 << batch_rank) - 1, sets[] = {batch, batch + 1, 2 * (batch + 1)};
    pk_layout layout = array->layout;
    layout.is_loose = is_loose;
    shape.rank = batch_rank + own_axes;
    pk_layout_broadcast(&layout, &shape);
    folded->buffer = array->buffer;
    pk_layout_fold(&folded->layout, &layout, sets, 1 + own_axes);
}

pk_status pk_multiply_triangle(pk_product *p, pk_structure structure) {
    const bool is_hermitian = structure >= PK_HERMITIAN_LOWER && pk_is_complex(p->A.layout.type);
    bool is_lower = structure == PK_SYMMETRIC_LOWER || structure == PK_HERMITIAN_LOWER;
    pk_layout *layout = &p->A.layout;
    const int last = layout->rank - 1;
    /* The transpose is the same matrix, or its conjugate, so memory can always run along the rows. */
    bool transposes = pk_abs(layout->axes[last - 1].stride) < pk_abs(layout->axes[last].stride);
    PK_TRY(pk_decide(p->queue, "another triangle", &transposes, sizeof transposes));
    if (transposes) {
        pk_layout_swap_axes(layout, last - 1, last);
        layout->is_flipped ^= is_hermitian;
        is_lower = !is_lower;
    }

    const bool is_tree = pk_fold_needs_tree(p->queue, p->fold);
    const int tile = is_tree ? TREE_TILE : TILE;
    const int64_t n = layout->axes[last].size, tiles = pk_divide_up(n, tile);
    const pk_dtype type = p->fold->value_type;
    pk_shape shape = p->shape;
    shape.sizes[shape.rank - 2] = tiles;
    PK_TRY(pk_array_scratch(&p->partials, p->queue, type, &shape));
    pk_array A, x, partials;
    fold_batch(&A, &p->A, p->shape, 2, pk_is_general(p->queue));
    fold_batch(&x, &p->x, p->shape, 1, pk_is_general(p->queue));
    fold_batch(&partials, &p->partials, shape, 2, pk_is_general(p->queue));
    pk_layout_swap_axes(&p->partials.layout, shape.rank - 2, shape.rank - 1);
    pk_fold_take_terms(p->fold, &p->partials);

    const pk_traits *traits = pk_queue_traits(p->queue);
    const triangle_plan plan =
        is_tree ? plan_tree(pk_element_bytes(type), traits) : plan_triangle(&A.layout, pk_element_bytes(type), traits);
    pk_arguments arguments;
    arguments.count = 0;
    pk_pass_array(&arguments, "A", &A, false);
    pk_pass_array(&arguments, "x", &x, false);
    pk_pass_array(&arguments, "partials", &partials, true);
    pk_pass_type(&arguments, "Value", type);
    pk_pass_wide_types(&arguments, p->A.layout.type, p->x.layout.type, p->scaling.total);
    pk_pass_constant(&arguments, "LOWER", is_lower);
    pk_pass_constant(&arguments, "HERMITIAN", is_hermitian);
    pk_pass_constant(&arguments, "SKIPS", pk_layout_has_holes(&A.layout) || pk_layout_has_holes(&x.layout));
    pk_pass_constant(&arguments, "TILE", tile);
    pk_pass_constant(&arguments, "GROUP", plan.group);
    pk_pass_constant(&arguments, "LANES", plan.lanes);
    pk_pass_constant(&arguments, "WIDTH", plan.width);
    pk_pass_constant(&arguments, "ROWS", plan.rows);
    pk_pass_constant(&arguments, "STRIP_LEVELS", __builtin_ffs(tile / (plan.lanes * plan.width)));
    pk_pass_constant(&arguments, "STEP_LEVELS", __builtin_ffs(tile / plan.rows));
    pk_pass_constant(&arguments, "RESIDENT", plan.rows > 1 ? PK_RESIDENT_ITEMS : 0);
    const pk_recipe usual = {.sources = {&pk_source_triangle, &pk_source_symmetric}},
                    tree = {.sources = {&pk_source_triangle, &pk_source_tree, &pk_source_symmetric_tree}};
    const pk_call call = {.operation = "matvec",
                          .kernel = is_tree ? "symmetric_tree" : "symmetric",
                          .recipe = is_tree ? &tree : &usual,
                          .arguments = &arguments,
                          .chunk = plan.width,
                          .rank = 3,
                          .range = {pk_layout_count(&p->y.layout) / n, (tiles + 1) / 2, (tiles + 1) * plan.group}};
    return pk_call_run(p->queue, &call);
}
