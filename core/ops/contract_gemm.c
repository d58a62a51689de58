/* Runs a compute-bound step through the vendor's library. */
#include <inttypes.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/ops/contract.h"
#include "core/ops/gemm_plan.h"
#include "core/ops/transfer.h"
#include "core/runtime/gemm.h"
#include "core/runtime/script.h"

enum {
    /* What cuBLAS needs, and what it asks for on its largest GPUs. */
    LEAST_WORKSPACE = 16 << 10,
    MOST_WORKSPACE = 32 << 20,
    ALIGNMENT = 256,
    /* Terms in one call, which bounds the rounding error of a total in f32. Matrix units do not round to the nearest.
     */
    LONGEST_SLAB = 1 << 18,
    LONGEST_HALF_SLAB = 1 << 16
};

typedef struct product {
    const pk_contraction *contraction;
    pk_gemm_plan plan;
    int64_t slab_length, scratch_bytes;
    pk_buffer *scratch; /* the workspace, and then the copies */
} product;

/* BLAS reads no operand if alpha is 0, and multiplies by a complex 1, so those would not pass on NaN and infinity. */
static bool can_scale_in_place(const pk_scaling *s) {
    if (pk_is_complex(s->result))
        return !s->scales && !s->adds;
    if (s->result != s->total || !pk_is_number(s->alpha) || !pk_is_number(s->beta))
        return false;
    return pk_needs_f64(s->total) ? pk_real_part(s->alpha) != 0 : (float)pk_real_part(s->alpha) != 0;
}

/* `copies` says which of the pair's sides go through a copy in any case. */
static bool find_plan(product *p, const bool *copies) {
    const pk_contraction *c = p->contraction;
    bool must_copy[PK_SIDES];
    for (int side = 0; side < PK_SIDES; side++)
        must_copy[side] = copies[side] || !c->arrays[side]->buffer || c->arrays[side]->buffer->is_host;
    must_copy[PK_OUT] |= c->overlaps || !can_scale_in_place(&c->scaling);
    if (!pk_plan_gemm(&p->plan, &c->pair, c->scaling.total, must_copy))
        return false;

    const pk_gemm *g = &p->plan.gemm;
    const int64_t slabs = pk_needs_f64(g->left.type)
                              ? 1
                              : pk_divide_up(g->terms, pk_is_half(g->left.type) ? LONGEST_HALF_SLAB : LONGEST_SLAB);
    p->slab_length = pk_round_up(pk_divide_up(g->terms, slabs), ALIGNMENT);
    must_copy[PK_OUT] = true;
    if (slabs > 1 && pk_is_half(g->out.type)) /* in which the totals would be rounded after each slab */
        pk_plan_gemm(&p->plan, &c->pair, c->scaling.total, must_copy);
    return c->options.may_copy || !(p->plan.is_copied[PK_LEFT] || p->plan.is_copied[PK_RIGHT]);
}

/* False if the copies are more than the queue would keep, since it would then allocate them in every call. */
static bool place_copies(product *p, int64_t limit) {
    pk_gemm *g = &p->plan.gemm;
    p->scratch_bytes = g->workspace_bytes;
    for (int role = 0; role < PK_SIDES; role++) {
        pk_matrix *matrix = pk_gemm_matrix(g, role);
        if (!p->plan.is_copied[role])
            continue;
        const int64_t bytes = pk_element_bytes(matrix->type);
        if ((double)g->batches * (double)matrix->batch_stride * (double)bytes > (double)(limit - p->scratch_bytes))
            return false;
        matrix->offset = p->scratch_bytes / bytes;
        p->scratch_bytes += pk_round_up(g->batches * matrix->batch_stride * bytes, ALIGNMENT);
    }
    return true;
}

/* What a plan keeps. */
typedef struct decision {
    int64_t workspace_bytes; /* 0 for no product */
    bool may_use_tf32;
    bool is_copied[PK_SIDES]; /* counted as the pair's sides are */
} decision;

/* Leaves the scratch NULL unless the library is there, is likely to be faster, and has room. */
static pk_status choose(product *p, decision *d) {
    pk_queue *queue = p->contraction->queue;
    pk_gemm *g = &p->plan.gemm;
    if (!pk_may_use_blas(queue) || pk_is_general(queue) || !find_plan(p, d->is_copied))
        return PK_OK;
    const pk_device *device = queue->device;
    const int64_t limit = queue->budget->limit;
    g->workspace_bytes = pk_clamp(pk_power_of_two_below(limit / 4), LEAST_WORKSPACE, MOST_WORKSPACE);
    g->may_use_tf32 = queue->blas == PK_BLAS_TF32;
    bool is_there = false;
    if (device->backend->gemm_is_faster(device->context, g, pk_gemm_copied(&p->plan)) && place_copies(p, limit))
        PK_TRY(pk_gemm_open(queue, g->left.type, &is_there));
    if (!is_there)
        return PK_OK;
    const pk_status status = pk_buffer_scratch(&p->scratch, queue, p->scratch_bytes);
    if (status != PK_OK) {
        p->scratch = NULL;
        return status == PK_ERROR_DEVICE_MEMORY ? PK_OK : status;
    }
    d->workspace_bytes = g->workspace_bytes;
    d->may_use_tf32 = g->may_use_tf32;
    for (int role = 0; role < PK_SIDES; role++)
        d->is_copied[p->plan.roles.sides[role]] = p->plan.is_copied[role];
    return PK_OK;
}

static pk_status follow(product *p, const decision *d) {
    pk_gemm *g = &p->plan.gemm;
    bool suits = find_plan(p, d->is_copied);
    for (int role = 0; role < PK_SIDES && suits; role++)
        suits = p->plan.is_copied[role] == d->is_copied[p->plan.roles.sides[role]];
    if (!suits)
        return pk_script_mismatch("other copies");
    g->workspace_bytes = d->workspace_bytes;
    g->may_use_tf32 = d->may_use_tf32;
    return place_copies(p, INT64_MAX / 2) ? pk_buffer_scratch(&p->scratch, p->contraction->queue, p->scratch_bytes)
                                          : pk_script_mismatch("more scratch");
}

/* An array and its copy, with the same axes. */
static void view_both(pk_tensor *own, pk_tensor *copy, const product *p, int role) {
    const pk_contraction *c = p->contraction;
    const int side = p->plan.roles.sides[role];
    pk_dimensions dimensions;
    copy->array.buffer = p->scratch;
    pk_gemm_copy_layout(&copy->array.layout, &dimensions, &p->plan, &c->pair, role);
    own->array.buffer = c->arrays[side]->buffer;
    pk_pair_layout(&own->array.layout, &c->pair, side, &dimensions);
    for (int k = 0; k < dimensions.count; k++)
        own->labels[k] = copy->labels[k] = k;
}

static void skip_terms(pk_gemm *g, int64_t count) {
    g->left.offset += count * (g->left.is_transposed ? g->left.pitch : 1);
    g->right.offset += count * (g->right.is_transposed ? 1 : g->right.pitch);
}

static pk_status multiply(const product *p) {
    const pk_contraction *c = p->contraction;
    pk_buffer *buffers[PK_GEMM_BUFFERS] = {[PK_GEMM_WORKSPACE] = p->scratch};
    for (int role = 0; role < PK_SIDES; role++)
        buffers[role] = p->plan.is_copied[role] ? p->scratch : c->arrays[p->plan.roles.sides[role]]->buffer;
    pk_gemm g = p->plan.gemm;
    g.alpha = p->plan.is_copied[PK_OUT] ? 1 : pk_real_part(c->scaling.alpha);
    g.beta = p->plan.is_copied[PK_OUT] ? 0 : pk_real_part(c->scaling.beta);
    for (int64_t left = g.terms; left > 0; left -= g.terms) {
        g.terms = pk_min(left, p->slab_length);
        PK_TRY(pk_gemm_run(c->queue, &g, buffers));
        skip_terms(&g, g.terms);
        g.beta = 1;
    }
    return PK_OK;
}

_Static_assert((int)PK_GEMM_OUT == (int)PK_OUT && (int)PK_GEMM_LEFT == (int)PK_LEFT &&
                   (int)PK_GEMM_RIGHT == (int)PK_RIGHT,
               "one order");

static pk_status run(const product *p) {
    const pk_contraction *c = p->contraction;
    const pk_gemm *g = &p->plan.gemm;
    const bool *is_copied = p->plan.is_copied;
    pk_log(&c->queue->log,
           "einsum: %" PRId64 " products of %" PRId64 " x %" PRId64 " x %" PRId64 " terms by %s, with %d copies",
           g->batches, g->rows, g->columns, g->terms, c->queue->device->backend->blas_name,
           is_copied[PK_OUT] + is_copied[PK_LEFT] + is_copied[PK_RIGHT]);
    pk_tensor own, copy;
    for (int role = PK_LEFT; role <= PK_RIGHT; role++) {
        if (is_copied[role]) {
            view_both(&own, &copy, p, role);
            PK_TRY(pk_run_copy(c->queue, &copy.array, &own.array));
        }
    }
    PK_TRY(multiply(p));
    if (!is_copied[PK_OUT])
        return PK_OK;
    view_both(&own, &copy, p, PK_OUT);
    return pk_contract(c->queue, &own, &copy, NULL, c->scaling.alpha, c->scaling.beta, (pk_step_options){0});
}

pk_status pk_contract_by_gemm(const pk_contraction *contraction, bool *is_done) {
    pk_queue *queue = contraction->queue;
    const bool follows = pk_is_following_script(queue);
    product p = {.contraction = contraction};
    decision d = {0};
    if (!follows)
        PK_TRY(choose(&p, &d));
    PK_TRY(pk_decide(queue, "another way to multiply", &d, sizeof d));
    *is_done = d.workspace_bytes > 0;
    if (follows && *is_done)
        PK_TRY(follow(&p, &d));
    return *is_done ? run(&p) : PK_OK;
}
