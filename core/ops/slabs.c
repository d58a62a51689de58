#include "core/ops/slabs.h"

#include "core/base/integer.h"
#include "core/ops/roles.h"
#include "core/runtime/script.h"

/* Terms in one running total, which bounds its rounding error; unless the partial results would then be more than this
 * share of the larger operand. */
enum { LONGEST_SLAB = 1 << 14, SCRATCH_SHARE = 64 };

int64_t pk_slab_length(const int64_t *lengths, int64_t wanted) {
    const int64_t terms = lengths[PK_TERMS], columns = lengths[PK_TILE_COLUMNS] * lengths[PK_LAYERS];
    const int64_t longest = pk_max(LONGEST_SLAB, SCRATCH_SHARE * pk_min(lengths[PK_TILE_ROWS], columns));
    return pk_divide_up(terms, pk_max(wanted, pk_divide_up(terms, longest)));
}

pk_status pk_slabs_begin(pk_slabs *slabs, const pk_contraction *c, int64_t count, const pk_dimensions *axes,
                         pk_array *out) {
    bool has_partials = count > 1 || c->overlaps;
    PK_TRY(pk_decide_need(c->queue, "scratch for an output that overlaps an input", &has_partials));
    slabs->scaling = has_partials ? &slabs->plain : &c->scaling;
    if (!has_partials)
        return PK_OK;

    pk_dimensions kept = {0};
    pk_shape folded = {.rank = PK_FOLDED_AXES};
    for (int i = 0; i < PK_FOLDED_AXES; i++) {
        pk_dimensions_append(&kept, &axes[i]);
        folded.sizes[i] = pk_dimensions_length(&c->pair, &axes[i]) * (i == 0 ? count : 1);
    }
    slabs->out.array.buffer = out->buffer;
    pk_pair_layout(&slabs->out.array.layout, &c->pair, PK_OUT, &kept);
    pk_shape shape = {kept.count + 1, {count}};
    slabs->partials.labels[0] = kept.count;
    for (int k = 0; k < kept.count; k++) {
        slabs->out.labels[k] = slabs->partials.labels[k + 1] = k;
        shape.sizes[k + 1] = pk_dimension_size(&c->pair, kept.items[k]);
    }
    PK_TRY(pk_array_scratch(&slabs->partials.array, c->queue, c->scaling.total, &shape));
    out->buffer = slabs->partials.array.buffer;
    pk_layout_dense(&out->layout, c->scaling.total, &folded, PK_ROW_MAJOR);
    return pk_scaling_read(&slabs->plain, c->queue, (pk_value){0}, (pk_value){0}, c->scaling.total, out);
}

pk_status pk_slabs_finish(const pk_slabs *slabs, const pk_contraction *c) {
    if (slabs->scaling != &slabs->plain)
        return PK_OK;
    return pk_contract(c->queue, &slabs->out, &slabs->partials, NULL, c->scaling.alpha, c->scaling.beta,
                       (pk_step_options){0});
}
