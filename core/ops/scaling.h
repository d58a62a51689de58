/* out = alpha * (a sum of products) + beta * out: the types and the two numbers, for mat-vec and contractions. */
#ifndef PK_OPS_SCALING_H
#define PK_OPS_SCALING_H

#include "core/ops/fold.h"

typedef struct pk_scaling {
    pk_dtype total;  /* in which the products are added up */
    pk_dtype result; /* in which that meets alpha and beta */
    pk_value alpha, beta;
    bool scales, adds;  /* alpha may be other than 1, and beta other than 0 */
    pk_array copies[2]; /* of a 0-d array that the output overlaps */
} pk_scaling;

/* The total type for products of two types. */
pk_dtype pk_product_type(pk_dtype a, pk_dtype b, pk_dtype out, const pk_traits *traits);

/* Passes WideA and WideX, which the factors are multiplied in. */
void pk_pass_wide_types(pk_arguments *arguments, pk_dtype a, pk_dtype b, pk_dtype total);

/* Checks the two numbers, which may be unset. */
pk_status pk_scaling_read(pk_scaling *scaling, pk_queue *queue, pk_value alpha, pk_value beta, pk_dtype total,
                          const pk_array *out);

void pk_pass_scaling(pk_arguments *arguments, const pk_scaling *scaling);

/* All that kernels/contract_numbers.pk takes, for operands of these types. */
void pk_pass_contraction_numbers(pk_arguments *arguments, pk_dtype a, pk_dtype b, const pk_scaling *scaling);

/* A fold that adds up its terms and scales them. It has no terms or `out` yet. */
pk_status pk_fold_create_scaled(pk_fold **fold, pk_queue *queue, const char *name, const pk_scaling *scaling,
                                bool has_terms);

/* Makes its terms the products of two arrays, where the mask is not 0 if there is one. */
void pk_fold_take_products(pk_fold *fold, pk_array *a, pk_array *b, pk_array *mask);

/* Whether the value is this whole number, on the host. */
bool pk_is_host_number(pk_value value, int number);

#endif
