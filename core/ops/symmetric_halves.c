/* Symmetric and Hermitian mat-vec in reproducible mode: one fold for the stored triangle, and one for its mirror. */
#include "core/base/dtype.h"
#include "core/ops/matvec.h"

static pk_status multiply_half(const pk_product *p, bool is_mirror, bool is_lower, bool is_hermitian) {
    const int last = p->shape.rank - 1;
    const pk_dtype type = p->fold->value_type;
    pk_array A = p->A, x = p->x, beyond;
    if (is_mirror) {
        pk_layout_swap_axes(&A.layout, A.layout.rank - 2, A.layout.rank - 1);
        A.layout.is_flipped ^= is_hermitian;
    }
    pk_layout_insert_axis(&x.layout, x.layout.rank - 1, (pk_axis){.size = 1});
    pk_layout_broadcast(&A.layout, &p->shape);
    pk_layout_broadcast(&x.layout, &p->shape);
    pk_counter(&beyond, &p->shape, (pk_axis_set)1 << last);
    beyond.layout.axes[last - 1].stride = -1;

    pk_fold *fold;
    PK_TRY(pk_fold_create(&fold, p->queue, "matvec"));
    pk_fold_sum(fold, type);
    pk_fold_take_products(fold, &A, &x, NULL);
    pk_fold_add_input(fold, "beyond", &beyond);
    fold->terms = &pk_source_terms_triangle;
    pk_pass_constant(&fold->term_arguments, "LOWER", is_lower != is_mirror);
    pk_pass_constant(&fold->term_arguments, "HAS_DIAGONAL", !is_mirror);
    pk_pass_constant(&fold->term_arguments, "HERMITIAN", is_hermitian);
    fold->reduced = (pk_axis_set)1 << last;
    fold->result = &pk_source_result_reduce;
    pk_pass_constant(&fold->result_arguments, "HAS_INIT", false);
    fold->out = p->partials;
    fold->out.layout.offset = is_mirror;
    fold->out.layout.axes[last] = (pk_axis){.size = p->shape.sizes[last]};
    return pk_fold_run(p->queue, fold);
}

pk_status pk_multiply_halves(pk_product *p, pk_structure structure) {
    const bool is_hermitian = structure >= PK_HERMITIAN_LOWER && pk_is_complex(p->A.layout.type);
    const bool is_lower = structure == PK_SYMMETRIC_LOWER || structure == PK_HERMITIAN_LOWER;
    pk_shape shape = p->shape;
    shape.sizes[shape.rank - 1] = 2;
    PK_TRY(pk_array_scratch(&p->partials, p->queue, p->fold->value_type, &shape));
    PK_TRY(multiply_half(p, false, is_lower, is_hermitian));
    PK_TRY(multiply_half(p, true, is_lower, is_hermitian));
    pk_fold_take_terms(p->fold, &p->partials);
    return PK_OK;
}
