/* Seeded random workloads, to find the shapes and layouts at which the planners fall off a cliff. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bench/operations/workload.h"

/* Longer lists would take longer to make than to use. */
enum { LONGEST_LIST = 1 << 22, MOST_SPANNED = 12 };

#define ONE_OF(state, type, ...) \
    ((const type[]){__VA_ARGS__})[random_bits(state) % (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))]

static bool one_in(uint64_t *state, uint32_t n) {
    return random_bits(state) % n == 0;
}

/* Each axis gets a random share of the count's digits, so very short axes are as common as very long ones. */
static void choose_sizes(workload *w, uint64_t *state, double count) {
    double shares[MOST_AXES], all = 0;
    for (int i = 0; i < w->rank; i++)
        all += shares[i] = -log((random_bits(state) + 1.0) * 0x1p-32) + 0.05;
    for (int i = 0; i < w->rank; i++) {
        const double size = fmax(pow(count, shares[i] / all), 2);
        const int64_t step = size >= 16 && one_in(state, 2) ? 16 : 1;
        w->sizes[i] = (int64_t)ceil(size / (double)step) * step;
        count /= (double)w->sizes[i];
        all -= shares[i];
    }
}

static void shuffle_axes(char *order, uint64_t *state) {
    for (size_t n = strlen(order); n > 1; n--) {
        const size_t k = random_bits(state) % n;
        const char was = order[n - 1];
        order[n - 1] = order[k];
        order[k] = was;
    }
}

/* Leaves out at least one axis. */
static void drop_axes(char *order, uint64_t *state) {
    do {
        char *gone = order + random_bits(state) % strlen(order);
        memmove(gone, gone + 1, strlen(gone));
    } while (*order && one_in(state, 3));
}

static void make_untidy(const workload *w, operand *o, uint64_t *state) {
    o->offset = one_in(state, 4) ? 1 + random_bits(state) % 3 : 0;
    for (uint32_t changes = random_bits(state) % 3; changes > 0; changes--) {
        const int axis = (int)(random_bits(state) % (uint32_t)w->rank);
        const pick how = ONE_OF(state, pick, WHOLE, WHOLE, REVERSED, STEPPED, SORTED, SHUFFLED);
        const int64_t size = w->sizes[axis];
        if (o->picks[axis] == ABSENT || (is_listed(how) && size > LONGEST_LIST))
            continue;
        o->picks[axis] = how;
        o->stored[axis] = how == WHOLE      ? size + 1 + random_bits(state) % 16
                          : how == REVERSED ? size
                                            : size * ONE_OF(state, int64_t, 2, 2, 3, 4);
    }
}

static pk_dtype output_type(operation o, pk_dtype type) {
    if (is_map(o) || o == MAXIMUM)
        return type;
    return o == ARGMAX || type == PK_I32 || type == PK_U8 ? PK_I64 : type == PK_F16 || type == PK_BF16 ? PK_F32 : type;
}

static void choose_operands(workload *w, pk_dtype type, uint64_t *state) {
    char usual[MOST_AXES + 1] = "0123", order[MOST_AXES + 1];
    usual[w->rank] = '\0';
    for (int i = 0; i < w->input_count; i++) {
        memcpy(order, usual, sizeof order);
        if (i == 1 && w->operation == MATVEC)
            memcpy(order + w->rank - 2, usual + w->rank - 1, 2);
        else if (i > 0 && one_in(state, 3))
            drop_axes(order, state);
        if (one_in(state, i == 0 ? 2 : 4))
            shuffle_axes(order, state);
        w->inputs[i] = packed_operand(w, type, order);
        if (i == 0 || one_in(state, 2))
            make_untidy(w, &w->inputs[i], state);
    }
    /* An output has no gaps: memory has to read a block that is written in part, which the floor does not count. */
    if (w->operation == MATVEC)
        usual[w->rank - 1] = '\0';
    else if (!is_map(w->operation))
        drop_axes(usual, state);
    w->output = packed_operand(w, output_type(w->operation, type), usual);
    w->output.offset = one_in(state, 6);
}

__attribute__((format(printf, 2, 3))) static void add_to_name(workload *w, const char *format, ...) {
    const size_t length = strlen(w->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(w->name + length, sizeof w->name - length, format, arguments);
    va_end(arguments);
}

/* Such as " x[b::2,a shuffled/3]+1": the axes in the order of memory, and the offset. */
static void name_operand(workload *w, char letter, const operand *o) {
    add_to_name(w, " %c[", letter);
    for (int k = 0, shown = 0; k < w->rank; k++) {
        const int axis = o->order[k];
        const pick how = o->picks[axis];
        const int64_t size = w->sizes[axis], stored = o->stored[axis];
        if (how == ABSENT)
            continue;
        add_to_name(w, "%s%s%c", shown++ ? "," : "", how == REVERSED ? "-" : "", 'a' + axis);
        if (how == WHOLE && stored > size)
            add_to_name(w, "+%" PRId64, stored - size);
        else if (stored > size)
            add_to_name(w, "%s%" PRId64,
                        how == STEPPED  ? "::"
                        : how == SORTED ? " sorted/"
                                        : " shuffled/",
                        stored / size);
    }
    add_to_name(w, o->offset ? "]+%" PRId64 : "]", o->offset);
}

static void name_workload(workload *w, uint64_t seed) {
    add_to_name(w, "#%" PRIu64 " %s %s ", seed, operation_name(w->operation), pk_dtype_name(w->inputs[0].type));
    for (int i = 0; i < w->rank; i++)
        add_to_name(w, "%s%" PRId64, i ? "x" : "", w->sizes[i]);
    name_operand(w, 'z', &w->output);
    for (int i = 0; i < w->input_count; i++)
        name_operand(w, "xyw"[i], &w -> inputs[i]);
}

static workload draw(uint64_t state, double bytes) {
    workload w = {.family = "sweep"};
    w.operation = ONE_OF(&state, operation, COPY, ADD, ADD, SCALE_ADD, SUM, SUM, SUM, MAXIMUM, ARGMAX, DISTANCE, MATVEC,
                         MATVEC, MATVEC, MATVEC);
    pk_dtype type = ONE_OF(&state, pk_dtype, PK_F32, PK_F32, PK_F32, PK_F32, PK_F64, PK_F64, PK_F16, PK_BF16, PK_C64,
                           PK_C128, PK_I32, PK_U8);
    if ((type == PK_C64 || type == PK_C128) && (w.operation == MAXIMUM || w.operation == ARGMAX))
        type = PK_F32;
    w.rank = w.operation == MATVEC ? ONE_OF(&state, int, 2, 2, 2, 3) : ONE_OF(&state, int, 1, 2, 2, 2, 2, 3, 3, 4);
    w.input_count = w.operation == SCALE_ADD ? 3 : w.operation == ADD || w.operation >= DISTANCE ? 2 : 1;
    choose_sizes(&w, &state, bytes / (double)pk_dtype_size(type));
    choose_operands(&w, type, &state);
    return w;
}

static bool is_too_sparse(const workload *w, int64_t bytes) {
    for (int i = 0; i < w->input_count; i++)
        if (memory_count(w, &w->inputs[i]) * (int64_t)pk_dtype_size(w->inputs[i].type) > MOST_SPANNED * bytes)
            return true;
    return false;
}

workload random_workload(uint64_t seed, int64_t bytes) {
    for (uint64_t state = seed * UINT64_C(0x9e3779b97f4a7c15);;) {
        const uint64_t high = random_bits(&state);
        const uint64_t own = high << 32 | random_bits(&state);
        workload w = draw(own, (double)bytes * (1 + random_bits(&state) * 0x1p-32));
        if (is_too_sparse(&w, bytes))
            continue;
        name_workload(&w, seed);
        return w;
    }
}
