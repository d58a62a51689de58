/* The number rules of docs/operations.md, written again for the host, with none of the library's code. */
#ifndef TESTS_LANG_REFERENCE_H
#define TESTS_LANG_REFERENCE_H

#include <polykern/common.h>

typedef struct scalar {
    pk_dtype type;
    uint64_t bits; /* of an integer, extended by its sign if it has one */
    double real;
} scalar;

bool is_real_type(pk_dtype type);
scalar integer_scalar(pk_dtype type, uint64_t bits);
scalar real_scalar(pk_dtype type, double real);
bool is_true(scalar x);

scalar converted(scalar x, pk_dtype type);
scalar promoted(scalar x);

/* Whether C would convert a signed one of these to an unsigned type. */
bool mixes_signs(scalar a, scalar b);

/* An operator, or the name of a built-in. Comparisons give bool. */
scalar unary_result(const char *name, scalar x);
scalar binary_result(const char *name, scalar a, scalar b);

#endif
