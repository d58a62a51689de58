/* The fixed workloads. Most have n * n elements, where n is 16384 on a GPU. */
#include <inttypes.h>
#include <stdio.h>

#include "bench/operations/workload.h"

typedef struct listing {
    workload *next;
    const char *family;
    pk_dtype type;
} listing;

typedef struct size_text {
    char text[24];
} size_text;

static size_text shown(int64_t size) {
    size_text s;
    if (size > 65536 && (size & (size - 1)) == 0)
        snprintf(s.text, sizeof s.text, "2^%d", __builtin_ctzll((uint64_t)size));
    else
        snprintf(s.text, sizeof s.text, "%" PRId64, size);
    return s;
}

/* `orders` has the output's and then each input's, as packed_operand takes them. The name gets x's stored shape. */
static workload *add(listing *l, const char *name, operation o, int rank, const int64_t *sizes, int count,
                     const char *const *orders) {
    workload *w = l->next++;
    *w = (workload){.family = l->family, .operation = o, .rank = rank, .input_count = count - 1};
    for (int i = 0; i < rank; i++)
        w->sizes[i] = sizes[i];
    w->output = packed_operand(w, o == ARGMAX ? PK_I64 : l->type, orders[0]);
    for (int i = 1; i < count; i++)
        w->inputs[i - 1] = packed_operand(w, l->type, orders[i]);
    int length = snprintf(w->name, sizeof w->name, "%s, ", name);
    for (int k = 0; k < rank; k++)
        length += snprintf(w->name + length, sizeof w->name - (size_t)length, "%s%s", k ? " x " : "",
                           shown(sizes[w->inputs[0].order[k]]).text);
    if (l->type != PK_F32)
        snprintf(w->name + length, sizeof w->name - (size_t)length, " in %s", pk_dtype_name(l->type));
    return w;
}
#define ORDERS(...) (int)(sizeof(const char *[]){__VA_ARGS__} / sizeof(char *)), ((const char *[]){__VA_ARGS__})

static void add_both_ways(listing *l, int64_t rows, int64_t columns) {
    add(l, "A x", MATVEC, PK_SHAPE(rows, columns), ORDERS("0", "01", "1"));
    add(l, "A' x", MATVEC, PK_SHAPE(columns, rows), ORDERS("0", "10", "1"));
}

static void add_dense(listing *l, int64_t n) {
    l->family = "dense";
    const int64_t sides[] = {n, n - 1, n / 2, n / 4, n / 16};
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++)
        add_both_ways(l, sides[i], sides[i]);
    add_both_ways(l, n * n / 64, 64);
    add_both_ways(l, 64, n * n / 64);
    add_both_ways(l, n * n / 16, 8);
    add(l, "batched A x", MATVEC, PK_SHAPE(n * n / 4096, 64, 64), ORDERS("01", "012", "02"));
    const pk_dtype types[] = {PK_F16, PK_F64, PK_C64};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        l->type = types[i];
        add(l, "A x", MATVEC, PK_SHAPE(n, n), ORDERS("0", "01", "1"));
    }
    l->type = PK_F32;
    add(l, "A x from one triangle", SYMMETRIC, PK_SHAPE(n, n), ORDERS("0", "01", "1"));
}

static void add_views(listing *l, int64_t n) {
    static const struct {
        const char *name;
        pick rows, columns;
        int column_share;
        bool is_transposed;
    } views[] = {
        {"A[::2,::2] x", STEPPED, STEPPED, 2, false},
        {"A[r,:] x", SHUFFLED, WHOLE, 1, false},
        {"A[r,:]' x", SHUFFLED, WHOLE, 1, true},
        {"A[:,c] x", WHOLE, SHUFFLED, 2, false},
        {"A[r,c] x, sorted", SORTED, SORTED, 2, false},
        {"A[r,c] x, shuffled", SHUFFLED, SHUFFLED, 2, false},
        {"A[r,c]' x, shuffled", SHUFFLED, SHUFFLED, 2, true},
        {"A[r,c] x, 1/16 of the columns, sorted", SORTED, SORTED, 16, false},
        {"A[r,c] x, 1/16 of the columns, shuffled", SHUFFLED, SHUFFLED, 16, false},
    };
    l->family = "view";
    for (size_t i = 0; i < sizeof views / sizeof *views; i++) {
        const int row = views[i].is_transposed, column = !row;
        workload *w = add(l, "", MATVEC, PK_SHAPE(n, n), ORDERS("0", row ? "10" : "01", "1"));
        snprintf(w->name, sizeof w->name, "%s", views[i].name);
        w->inputs[0].picks[row] = views[i].rows;
        w->inputs[0].picks[column] = views[i].columns;
        w->sizes[row] = views[i].rows == WHOLE ? n : n / 2;
        w->sizes[column] = n / views[i].column_share;
        w->inputs[1] = packed_operand(w, l->type, "1");
        w->output = packed_operand(w, l->type, "0");
    }
}

static void add_maps(listing *l, int64_t n) {
    l->family = "map";
    add(l, "a x + y", AXPY, PK_SHAPE(n * n), ORDERS("0", "0", "0"));
    workload *w = add(l, "a x + y, misaligned by one", AXPY, PK_SHAPE(n * n), ORDERS("0", "0", "0"));
    w->inputs[0].offset = w->inputs[1].offset = w->output.offset = 1;
    add(l, "A * row + column", SCALE_ADD, PK_SHAPE(n, n), ORDERS("01", "01", "1", "0"));
    add(l, "A + B'", ADD, PK_SHAPE(n, n), ORDERS("01", "01", "10"));
    const int64_t side = n < 1024 ? 8 : n / 128, outer = n * n / (side * side * 256);
    add(l, "reverse the axes", COPY, PK_SHAPE(256, side, side, outer), ORDERS("0123", "3210"));
}

static void add_reductions(listing *l, int64_t n) {
    l->family = "reduce";
    add(l, "sum", SUM, PK_SHAPE(n * n), ORDERS("", "0"));
    add(l, "argmax", ARGMAX, PK_SHAPE(n * n), ORDERS("", "0"));
    add(l, "sum of (x - y)^2", DISTANCE, PK_SHAPE(n * n), ORDERS("", "0", "0"));
    add(l, "sum along rows", SUM, PK_SHAPE(n, n), ORDERS("0", "01"));
    add(l, "sum along columns", SUM, PK_SHAPE(n, n), ORDERS("1", "01"));
    add(l, "sum along rows", SUM, PK_SHAPE(n * n / 16, 16), ORDERS("0", "01"));
    add(l, "sum along columns", SUM, PK_SHAPE(n * n / 16, 16), ORDERS("1", "01"));
    add(l, "sum along columns", SUM, PK_SHAPE(n * n / 4, 3), ORDERS("1", "01"));
    add(l, "sum along the middle", SUM, PK_SHAPE(256, n * n / 65536, 256), ORDERS("02", "012"));
}

int list_workloads(workload *list, int64_t n) {
    listing l = {list, NULL, PK_F32};
    add_dense(&l, n);
    add_views(&l, n);
    add_maps(&l, n);
    add_reductions(&l, n);
    return (int)(l.next - list) + list_contractions(l.next, n);
}
