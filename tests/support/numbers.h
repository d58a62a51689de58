/* Elements of any type on the host, written without the library's help; and seeded random numbers. */
#ifndef TESTS_NUMBERS_H
#define TESTS_NUMBERS_H

#include <complex.h>
#include <polykern/common.h>

/* glibc defines these for gcc alone. */
#ifndef CMPLX
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#define CMPLXF(re, im) __builtin_complex((float)(re), (float)(im))
#endif

typedef double complex number;

/* Integers wrap, and must be within 2^53. Floating types round to nearest, ties to even. */
void store_number(pk_dtype type, void *data, int64_t i, number value);
number load_number(pk_dtype type, const void *data, int64_t i);
number rounded_to(pk_dtype type, number value);

/* Equal, or NaN in the same parts. */
bool same_number(number a, number b);

void seed_random(uint64_t seed);
int64_t random_below(int64_t limit);
double random_real(void); /* from -1 to 1 */

/* A whole number from -3 to 3 in each part that the type has, so that sums are exact in any order. */
number random_small(pk_dtype type);

#define RANDOM_CHOICE(type, ...) \
    ((type const[]){__VA_ARGS__})[random_below(sizeof((type const[]){__VA_ARGS__}) / sizeof(type))]

#endif
