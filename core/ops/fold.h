/* The machinery under reduce and mat-vec: for each index along the kept axes, combine terms along the reduced
 * ones. kernels/fold_plain.pk says how a kernel is put together. */
#ifndef PK_OPS_FOLD_H
#define PK_OPS_FOLD_H

#include "core/layout/arrange.h"
#include "core/ops/operands.h"
#include "core/ops/operator.h"

typedef struct pk_fold_input {
    const char *name;
    pk_array *array; /* the fold changes it */
} pk_fold_input;

typedef struct pk_fold {
    const char *name;    /* for the log, and for faults */
    pk_axis_set reduced; /* of the one shape that the inputs and `out` have; what is kept is not empty */

    /* The terms: a source, or pk_glue with the operands for it. */
    const pk_source *terms;
    const pk_operands *operands;
    pk_fold_input inputs[PK_MAX_STREAMS];
    int input_count;
    int cost;
    bool skips; /* some terms may be absent */
    pk_arguments term_arguments;

    /* The operation. With kernels/fold_best.pk, one of the inputs is "positions". */
    const pk_source *operation;
    pk_formula combine;
    pk_dtype value_type;
    pk_arguments operation_arguments;

    /* The result. `out` has every axis, and is broadcast along the reduced ones. */
    const pk_source *result;
    pk_array out;
    pk_arguments result_arguments;
    bool is_staged; /* every term is read before anything is written */
} pk_fold;

/* A fold with no inputs or arguments yet, in the queue's scratch. */
pk_status pk_fold_create(pk_fold **fold, pk_queue *queue, const char *name);

void pk_fold_add_input(pk_fold *fold, const char *name, pk_array *array);

/* Makes the fold add up values of this type. */
void pk_fold_sum(pk_fold *fold, pk_dtype type);

/* Makes the terms those in one array, of the fold's value type and shape. */
void pk_fold_take_terms(pk_fold *fold, pk_array *terms);

static inline bool pk_fold_is_scaled(const pk_fold *fold) {
    return fold->operation == &pk_source_fold_product;
}

/* After pk_fold_take_terms, for a fold that is scaled. */
void pk_fold_take_exponents(pk_fold *fold, pk_array *exponents);

/* The source of a launch, but for its strategy, which goes into the places from PK_FOLD_SOURCES on. */
enum { PK_FOLD_SOURCES = 7 };
pk_recipe pk_fold_recipe(const pk_fold *fold, const pk_source *result);

/* The bytes that an input spans, leaving out what broadcasting repeats. */
int64_t pk_footprint(const pk_array *array);

/* An output that overlaps an input is as good as one that does not. The fold is used up. */
pk_status pk_fold_run(pk_queue *queue, pk_fold *fold);

#endif
