#include "bench/operations/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/timing.h"

/* Rotating among this many bytes leaves nothing in any cache of today. */
enum { ROTATED_BYTES = 256 << 20, MOST_COPIES = 64 };

uint32_t random_bits(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 32);
}

operand packed_operand(const workload *w, pk_dtype type, const char *order) {
    operand o = {.type = type};
    int place = 0;
    for (int axis = 0; axis < w->rank; axis++) {
        const bool is_there = strchr(order, '0' + axis);
        o.picks[axis] = is_there ? WHOLE : ABSENT;
        o.stored[axis] = is_there ? w->sizes[axis] : 1;
        if (!is_there)
            o.order[place++] = axis;
    }
    for (; *order; order++)
        o.order[place++] = *order - '0';
    return o;
}

int64_t regular_position(const workload *w, const operand *o, int axis, int64_t i) {
    switch (o->picks[axis]) {
    case ABSENT: return 0;
    case REVERSED: return w->sizes[axis] - 1 - i;
    case STEPPED: return i * (o->stored[axis] / w->sizes[axis]);
    default: return i;
    }
}

int64_t *picked_positions(const workload *w, const operand *o, int axis) {
    const int64_t size = w->sizes[axis], stored = o->stored[axis];
    int64_t *positions = allocate(sizeof *positions * (size_t)size);
    uint64_t state = (uint64_t)(size * 4 + axis);
    for (int64_t i = 0, at = 0; i < size; at++) {
        if (!is_listed(o->picks[axis]))
            positions[i++] = regular_position(w, o, axis, at);
        else if (random_bits(&state) % (stored - at) < size - i)
            positions[i++] = at;
    }
    for (int64_t i = size - 1; i > 0 && o->picks[axis] == SHUFFLED; i--) {
        const int64_t k = random_bits(&state) % (i + 1), was = positions[i];
        positions[i] = positions[k];
        positions[k] = was;
    }
    return positions;
}

int64_t block_stride(const workload *w, const operand *o, int axis) {
    int64_t stride = 1;
    for (int k = w->rank - 1; o->order[k] != axis; k--)
        stride *= o->stored[o->order[k]];
    return stride;
}

int64_t memory_count(const workload *w, const operand *o) {
    return o->offset + block_stride(w, o, o->order[0]) * o->stored[o->order[0]];
}

int copy_count(const workload *w) {
    const int64_t bytes = memory_count(w, &w->inputs[0]) * (int64_t)pk_dtype_size(w->inputs[0].type);
    const int64_t copies = (ROTATED_BYTES + bytes - 1) / bytes;
    return copies < MOST_COPIES ? (int)copies : MOST_COPIES;
}

static void print_numbers(const char *name, const int64_t *numbers, int count) {
    printf(", \"%s\": [", name);
    for (int i = 0; i < count; i++)
        printf("%s%" PRId64, i ? ", " : "", numbers[i]);
    printf("]");
}

static void print_operand(const workload *w, const operand *o) {
    static const char *const picks[] = {"whole", "absent", "reversed", "stepped", "sorted", "shuffled"};
    int64_t order[MOST_AXES];
    printf("{\"type\": \"%s\", \"picks\": [", pk_dtype_name(o->type));
    for (int i = 0; i < w->rank; i++) {
        printf("%s\"%s\"", i ? ", " : "", picks[o->picks[i]]);
        order[i] = o->order[i];
    }
    printf("]");
    print_numbers("stored", o->stored, w->rank);
    print_numbers("order", order, w->rank);
    printf(", \"offset\": %" PRId64 "}", o->offset);
}

const char *operation_name(operation o) {
    static const char *const names[] = {"copy",   "add",      "axpy",   "scale_add", "sum",     "maximum",
                                        "argmax", "distance", "matvec", "symmetric", "contract"};
    return names[o];
}

void print_workload(const workload *w) {
    printf("{\"kind\": \"workload\", \"name\": \"%s\", \"family\": \"%s\", \"operation\": \"%s\"", w->name, w->family,
           operation_name(w->operation));
    print_numbers("sizes", w->sizes, w->rank);
    printf(", \"inputs\": [");
    for (int i = 0; i < w->input_count; i++) {
        printf(i ? ", " : "");
        print_operand(w, &w->inputs[i]);
    }
    printf("], \"output\": ");
    print_operand(w, &w->output);
    const traffic least = least_traffic(w);
    printf(", \"copies\": %d, \"read_bytes\": %.0f, \"written_bytes\": %.0f}\n", copy_count(w), least.read,
           least.written);
}
