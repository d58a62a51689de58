#include "bench/kernels/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The weight of the blur, the rate of the heat flow, and both of the bodies' rules. by_hand.cu has it too. */
#define QUARTER 0.25f

static double blurred(const float *a, const float *b, int64_t n, int64_t k) {
    return (1 - QUARTER) * a[k] + QUARTER * ((double)a[k > 0 ? k - 1 : 0] + a[k < n - 1 ? k + 1 : k]) / 2;
}

static double dot(const float *a, const float *b, int64_t n, int64_t b_stride) {
    double sum = 0;
    for (int64_t j = 0; j < n; j++)
        sum += (double)a[j] * b[j * b_stride];
    return sum;
}

static double whole_dot(const float *a, const float *b, int64_t n, int64_t k) {
    return dot(a, b, n, 1);
}

static double row_dot(const float *a, const float *b, int64_t n, int64_t k) {
    return dot(a + k * n, b, n, 1);
}

static double product(const float *a, const float *b, int64_t n, int64_t k) {
    return dot(a + k / n * n, b + k % n, n, n);
}

static double counted(const float *a, const float *b, int64_t n, int64_t k) {
    static int64_t counts[256], counted_bytes;
    if (counted_bytes != n) {
        memset(counts, 0, sizeof counts);
        for (counted_bytes = 0; counted_bytes < n; counted_bytes++)
            counts[((const uint8_t *)a)[counted_bytes]]++;
    }
    return (double)counts[k];
}

static double transposed(const float *a, const float *b, int64_t n, int64_t k) {
    return a[k % n * n + k / n];
}

static double heated(const float *a, const float *b, int64_t n, int64_t k) {
    double around = 0;
    for (int64_t stride = 1; stride <= n * n; stride *= n) {
        if (k / stride % n == 0 || k / stride % n == n - 1)
            return 0;
        around += (double)a[k - stride] + a[k + stride];
    }
    return a[k] + QUARTER * (around - 6.0 * a[k]);
}

static double accelerated(const float *a, const float *b, int64_t n, int64_t k) {
    const float *own = a + k / 3 * 4;
    double total = 0;
    for (const float *by = a; by < a + 4 * n; by += 4) {
        const double square = pow(by[0] - own[0], 2) + pow(by[1] - own[1], 2) + pow(by[2] - own[2], 2) + QUARTER;
        total += (by[k % 3] - own[k % 3]) * by[3] / (square * sqrt(square));
    }
    return QUARTER * total;
}

int cases_list(kernel_case *list, bool is_small, int64_t *floats) {
    static const float rules[] = {QUARTER, QUARTER};
    const int64_t side = is_small ? 2048 : 16384, n = side * side, tiles = side / 4, bodies = 4 * side;
    const int64_t cube = is_small ? 128 : 512;
    const operand line = {PK_F32, 1, {n}}, bytes = {PK_U8, 1, {n}}, counts = {PK_U32, 1, {256}};
    const operand square = {PK_F32, 2, {side, side}}, edge = {PK_F32, 1, {side}}, small = {PK_F32, 2, {tiles, tiles}};
    const operand grid = {PK_F32, 3, {cube, cube, cube}};
    const kernel_case cases[] = {
        {"samples.pk", "matvec", side, 1, {side}, edge, {square, edge}, .expected = row_dot},
        {"samples.pk", "histogram", n, 1, {n}, counts, {bytes}, .expected = counted},
        {"samples.pk", "transpose", side, 2, {side, side}, square, {square}, transposed, .has_fixed_group = true},
        {"blur.pk", "blur", n, 1, {n}, line, {line}, blurred, .last_argument = pk_real(QUARTER)},
        {"histogram.pk", "count_in_groups", n, 1, {n / 16}, counts, {bytes}, .expected = counted},
        {"dot.pk", "dot_by_group", n, 1, {n / 64}, {PK_F32, 1, {1}}, {line, line}, .expected = whole_dot},
        {"transpose.pk", "several", side, 2, {side / 8, side}, square, {square}, transposed, .has_fixed_group = true},
        {"stencil.pk",
         "heat",
         cube,
         3,
         {cube - 2, cube - 2, cube - 2},
         grid,
         {grid},
         heated,
         .last_argument = pk_real(QUARTER)},
        {"nbody.pk",
         "accelerate",
         bodies,
         1,
         {bodies},
         {PK_STRUCT(float[3]), 1, {bodies}},
         {{PK_STRUCT(float[4]), 1, {bodies}}},
         accelerated,
         pk_struct_value(rules, sizeof rules),
         .shared_bytes = 16},
        {"matmul.pk", "matmul", tiles, 2, {tiles, tiles}, small, {small, small}, product, .has_fixed_group = true},
    };
    *floats = n;
    memcpy(list, cases, sizeof cases);
    return sizeof cases / sizeof cases[0];
}

size_t operand_bytes(const operand *o) {
    size_t bytes = pk_dtype_size(o->type);
    for (int axis = 0; axis < o->rank; axis++)
        bytes *= (size_t)o->shape[axis];
    return bytes;
}

void case_check(const kernel_case *c, const char *who, const float *a, const float *b, const void *out) {
    enum { SAMPLES = 256, LEAP = 1000003 };
    const int64_t count = (int64_t)(operand_bytes(&c->out) / sizeof(float));
    const bool is_exact = c->out.type == PK_U32;
    double error = 0, size = 0;
    for (int64_t i = 0; i < SAMPLES && i < count; i++) {
        const int64_t k = count - 1 - i * LEAP % count;
        const double wanted = c->expected(a, b, c->n, k);
        error += pow((is_exact ? (double)((const uint32_t *)out)[k] : ((const float *)out)[k]) - wanted, 2);
        size += wanted * wanted;
    }
    if (!(sqrt(error) <= (is_exact ? 0 : 1e-4 * sqrt(size)))) {
        fprintf(stderr, "%s: %s is wrong, by %g of its size\n", c->kernel, who, sqrt(error / size));
        exit(1);
    }
}
