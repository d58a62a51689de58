#include "core/ops/scaling.h"

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/runtime/script.h"

pk_dtype pk_product_type(pk_dtype a, pk_dtype b, pk_dtype out, const pk_traits *traits) {
    if (!pk_is_integer(a) || !pk_is_integer(b))
        return pk_total_type(pk_common_type(a, b), out, traits);
    if (!pk_is_integer(out) && pk_may_outgrow_64_bits(pk_element_bytes(a) + pk_element_bytes(b)))
        return pk_widest_real(traits->has_f64);
    /* Both are widened first, so a negative factor stays negative. */
    return pk_is_unsigned(a) && pk_is_unsigned(b) ? PK_U64 : PK_I64;
}

/* A real factor of a complex product stays real. */
static pk_dtype factor_type(pk_dtype own, pk_dtype product) {
    return pk_is_complex(own) ? product : pk_real_type(product);
}

void pk_pass_wide_types(pk_arguments *arguments, pk_dtype a, pk_dtype b, pk_dtype total) {
    pk_pass_type(arguments, "WideA", factor_type(a, total));
    pk_pass_type(arguments, "WideX", factor_type(b, total));
}

pk_status pk_scaling_read(pk_scaling *s, pk_queue *queue, pk_value alpha, pk_value beta, pk_dtype total,
                          const pk_array *out) {
    const pk_dtype type = out->layout.type;
    s->total = total;
    /* Integers wrap alike with or without a sign, so the output decides which alphas make sense. */
    s->result = pk_is_integer(total) && pk_is_integer(type) ? (type == PK_U64 && total == PK_U64 ? PK_U64 : PK_I64)
                                                            : pk_result_type(total, type);
    s->alpha = alpha.kind == PK_VALUE_UNSET ? pk_integer(1) : alpha;
    s->beta = beta.kind == PK_VALUE_UNSET ? pk_integer(0) : beta;
    s->scales = pk_is_general(queue) || !pk_is_host_number(s->alpha, 1);
    s->adds = pk_is_general(queue) || !pk_is_host_number(s->beta, 0);
    PK_TRY(pk_scalar_read(&s->alpha, queue, "alpha", s->result, out, &s->copies[0]));
    return pk_scalar_read(&s->beta, queue, "beta", s->result, out, &s->copies[1]);
}

static pk_dtype scalar_type(pk_value value, pk_dtype result) {
    return factor_type(value.kind == PK_VALUE_ARRAY ? value.array->layout.type : pk_number_type(value, true), result);
}

void pk_pass_scaling(pk_arguments *arguments, const pk_scaling *s) {
    pk_pass_type(arguments, "Result", s->result);
    pk_pass_type(arguments, "Alpha", scalar_type(s->alpha, s->result));
    pk_pass_type(arguments, "Beta", scalar_type(s->beta, s->result));
    pk_pass_number(arguments, "alpha", s->alpha);
    pk_pass_number(arguments, "beta", s->beta);
}

void pk_pass_contraction_numbers(pk_arguments *arguments, pk_dtype a, pk_dtype b, const pk_scaling *scaling) {
    pk_pass_constant(arguments, "SCALES", scaling->scales);
    pk_pass_type(arguments, "Value", scaling->total);
    pk_pass_wide_types(arguments, a, b, scaling->total);
    pk_pass_scaling(arguments, scaling);
}

pk_status pk_fold_create_scaled(pk_fold **fold, pk_queue *queue, const char *name, const pk_scaling *scaling,
                                bool has_terms) {
    PK_TRY(pk_fold_create(fold, queue, name));
    pk_fold_sum(*fold, scaling->total);
    (*fold)->result = &pk_source_result_matvec;
    pk_arguments *arguments = &(*fold)->result_arguments;
    pk_pass_constant(arguments, "MAY_BE_EMPTY", !has_terms || pk_is_general(queue));
    pk_pass_number(arguments, "has_columns", pk_integer(has_terms));
    pk_pass_scaling(arguments, scaling);
    return PK_OK;
}

void pk_fold_take_products(pk_fold *fold, pk_array *a, pk_array *b, pk_array *mask) {
    pk_fold_add_input(fold, "A", a);
    pk_fold_add_input(fold, "x", b);
    if (mask)
        pk_fold_add_input(fold, "mask", mask);
    fold->terms = &pk_source_terms_matvec;
    fold->cost = pk_is_complex(fold->value_type) ? 8 : 1;
    pk_pass_wide_types(&fold->term_arguments, a->layout.type, b->layout.type, fold->value_type);
    pk_pass_constant(&fold->term_arguments, "MASKED", mask != NULL);
}

bool pk_is_host_number(pk_value value, int number) {
    if (value.kind == PK_VALUE_INTEGER || value.kind == PK_VALUE_UNSIGNED)
        return value.integer == number;
    return pk_is_number(value) && value.real == number && (value.kind == PK_VALUE_REAL || value.imag == 0);
}
