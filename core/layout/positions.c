#include "core/layout/positions.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/integer.h"

int64_t *pk_values_allocate(int64_t count) {
    int64_t *values = count < INT64_MAX / 16 ? calloc((size_t)count + 1, sizeof *values) : NULL;
    if (!values)
        pk_set_error("out of host memory for a list of %" PRId64 " indices", count);
    return values;
}

void pk_positions_init(pk_positions *positions, int64_t *values, int64_t count) {
    *positions = (pk_positions){values, count, values[0], values[0], .is_increasing = true};
    for (int64_t i = 1; i < count; i++) {
        positions->is_increasing &= values[i] > values[i - 1];
        positions->lowest = pk_min(positions->lowest, values[i]);
        positions->highest = pk_max(positions->highest, values[i]);
    }
}

void pk_positions_init_unknown(pk_positions *positions, int64_t count, int64_t extent, const void *source) {
    *positions = (pk_positions){.count = count, .highest = pk_max(extent - 1, 0), .extent = extent, .source = source};
}

bool pk_positions_same(const pk_positions *a, const pk_positions *b) {
    if (!a->values || !b->values)
        return !a->values && !b->values && a->source == b->source && a->extent == b->extent;
    return a == b || (a->count == b->count && memcmp(a->values, b->values, (size_t)a->count * sizeof(int64_t)) == 0);
}

static void free_ordering(pk_ordering *ordering) {
    if (!ordering)
        return;
    free(ordering->order);
    free(ordering->distinct);
    free(ordering);
}

void pk_positions_free(pk_positions *positions) {
    free_ordering(positions->ordering);
    free(positions->values);
}

/* A radix sort, which is stable. `distinct` serves as its second buffer until it is filled. */
static void sort(const pk_positions *positions, pk_ordering *ordering) {
    enum { BITS = 11, DIGITS = 1 << BITS };
    const int64_t *values = positions->values, count = positions->count;
    for (int64_t i = 0; i < count; i++)
        ordering->order[i] = i;
    for (int shift = 0; !positions->is_increasing && shift < 64 && positions->highest >> shift; shift += BITS) {
        int64_t starts[DIGITS + 1] = {0}, *from = ordering->order, *to = ordering->distinct;
        for (int64_t i = 0; i < count; i++)
            starts[(values[i] >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (int64_t i = 0; i < count; i++)
            to[starts[(values[from[i]] >> shift) % DIGITS]++] = from[i];
        ordering->order = to;
        ordering->distinct = from;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t value = values[ordering->order[i]];
        if (i == 0 || value != ordering->distinct[ordering->distinct_count - 1])
            ordering->distinct[ordering->distinct_count++] = value;
    }
}

pk_status pk_positions_order(pk_positions *positions, const pk_ordering **ordering) {
    if (!positions->ordering) {
        pk_ordering *made = calloc(1, sizeof *made), *none = NULL;
        if (!made)
            return pk_out_of_memory();
        made->order = pk_values_allocate(positions->count);
        made->distinct = pk_values_allocate(positions->count);
        if (!made->order || !made->distinct) {
            free_ordering(made);
            return PK_ERROR_HOST_MEMORY;
        }
        sort(positions, made);
        if (!atomic_compare_exchange_strong(&positions->ordering, &none, made))
            free_ordering(made);
    }
    *ordering = positions->ordering;
    return PK_OK;
}

pk_status pk_positions_repeat(pk_positions *positions, bool *has_repeats) {
    *has_repeats = false;
    if (positions->is_increasing)
        return PK_OK;
    const pk_ordering *ordering;
    PK_TRY(pk_positions_order(positions, &ordering));
    *has_repeats = ordering->distinct_count < positions->count;
    return PK_OK;
}
