#include "tests/support/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/runtime/array.h"

enum { GUARD = 64, POISON_BYTE = 0x5b };

int current_seed;

int64_t shape_count(shape s) {
    int64_t count = 1;
    for (int i = 0; i < s.rank; i++)
        count *= s.sizes[i];
    return count;
}

int64_t broadcast_place(shape own, shape full, int64_t i) {
    int64_t place = 0, stride = 1;
    for (int back = 1; back <= own.rank; back++) {
        const int64_t size = own.sizes[own.rank - back], whole = full.sizes[full.rank - back];
        place += size == 1 ? 0 : i % whole * stride;
        stride *= size;
        i /= whole;
    }
    return place;
}

line_set lines_along(shape s, int axis) {
    line_set lines = {1, s.sizes[axis], 1};
    for (int i = 0; i < s.rank; i++) {
        lines.count *= i == axis ? 1 : s.sizes[i];
        lines.stride *= i > axis ? s.sizes[i] : 1;
    }
    return lines;
}

int64_t place_in_line(line_set lines, int64_t line, int64_t k) {
    return (line / lines.stride * lines.length + k) * lines.stride + line % lines.stride;
}

static void shuffle(int64_t *values, int64_t count) {
    for (int64_t i = count - 1; i > 0; i--) {
        const int64_t k = random_below(i + 1), was = values[i];
        values[i] = values[k];
        values[k] = was;
    }
}

shape random_shape(int rank, int64_t most_elements) {
    shape s = {.rank = rank};
    for (int i = 0; i < rank; i++) {
        int64_t size = RANDOM_CHOICE(int64_t, 1, 2, 3, 4, 7, 8, 16, 31, 33, 64, 100, 256, 257, 1000, 4100, 70001);
        while (size > most_elements)
            size = (size + 2) / 3;
        s.sizes[i] = size;
        most_elements /= size;
    }
    shuffle(s.sizes, rank);
    return s;
}

arrangement random_arrangement(int rank, bool is_output) {
    arrangement a = {.is_conjugated = random_below(4) == 0};
    const bool is_tidy = random_below(3) == 0;
    int64_t order[SAMPLE_RANK] = {0, 1, 2, 3, 4};
    if (random_below(2))
        shuffle(order, rank);
    for (int i = 0, untidy = 0; i < rank; i++) {
        a.order[i] = (int)order[i];
        if (!is_tidy && untidy < 2 && random_below(2)) {
            a.kinds[i] = (axis_kind)(1 + random_below(is_output ? AXIS_SPARSE : AXIS_REPEATED));
            untidy += 1 + (a.kinds[i] == AXIS_SPARSE); /* which keeps the memory small */
        }
    }
    a.misalignment = is_tidy ? 0 : (int)random_below(4);
    return a;
}

pk_dtype random_type(void) {
    for (;;) {
        const pk_dtype type = random_below(4) ? (pk_dtype)(PK_BOOL + random_below(PK_C128)) : PK_F32;
        if (device.has_f64 || !pk_needs_f64(type))
            return type;
    }
}

/* Chooses the positions of one axis, and returns the size of the axis that they are taken from. */
static int64_t choose_positions(axis_kind kind, int64_t size, int64_t *positions, pk_index *index) {
    const int64_t spacing = kind == AXIS_SPARSE ? 40 : 2;
    for (int64_t i = 0; i < size; i++)
        positions[i] = kind == AXIS_DENSE || kind == AXIS_PADDED ? i
                       : kind == AXIS_STRIDED                    ? 1 + 2 * i
                       : kind == AXIS_REVERSED                   ? size - 1 - i
                       : kind == AXIS_REPEATED                   ? random_below(size)
                                                                 : spacing * i + random_below(spacing);
    if (kind == AXIS_SHUFFLED || kind == AXIS_SPARSE)
        shuffle(positions, size);
    switch (kind) {
    case AXIS_DENSE: *index = PK_WHOLE; return size;
    case AXIS_REVERSED: *index = PK_REVERSED; return size;
    case AXIS_PADDED: *index = PK_RANGE(0, size); return size + 4 - size % 4;
    case AXIS_STRIDED: *index = PK_RANGE_BY(1, 2 * size, 2); return 2 * size;
    default: *index = pk_index_list(PK_I64, size, positions, 0); return kind == AXIS_REPEATED ? size : spacing * size;
    }
}

static void poison(pk_dtype type, void *memory, int64_t i) {
    if (pk_is_integer(type))
        memset((char *)memory + (size_t)i * pk_dtype_size(type), type == PK_BOOL ? 1 : POISON_BYTE,
               pk_dtype_size(type));
    else
        store_number(type, memory, i, NAN + NAN * I);
}

static pk_array *make_view(const sample *s, int64_t start, shape stored, const int *order, const pk_index *indices) {
    pk_array *block, *permuted;
    OK(pk_array_reshape(&block, q, view_of(s->base, PK_INDEX(PK_RANGE(start, start + shape_count(stored)))),
                        stored.rank, stored.sizes));
    OK(pk_array_permute(&permuted, q, keep(block), stored.rank, order));
    pk_array *view = view_of(keep(permuted), stored.rank, indices);
    if (s->is_conjugated)
        view = derived(pk_array_conj, view);
    return pk_array_dtype(view) == s->type ? view : derived(pk_array_imag, view);
}

sample make_sample(pk_dtype type, shape s, arrangement a) {
    const bool is_part = a.is_conjugated && (type == PK_F32 || type == PK_F64);
    sample made = {.type = type,
                   .shape = s,
                   .count = shape_count(s),
                   .is_conjugated = is_part || (a.is_conjugated && pk_is_complex(type))};
    int64_t *positions[SAMPLE_RANK], strides[SAMPLE_RANK];
    pk_index indices[SAMPLE_RANK];
    shape stored = {.rank = s.rank};
    const bool is_row_major = a.order[0] == a.order[1];
    for (int i = 0; i < s.rank; i++) {
        a.order[i] = is_row_major ? i : a.order[i];
        positions[i] = keep_memory(sizeof(int64_t) * (size_t)s.sizes[i]);
        stored.sizes[a.order[i]] = choose_positions(a.kinds[i], s.sizes[i], positions[i], &indices[i]);
    }
    for (int64_t i = s.rank - 1, stride = 1; i >= 0; stride *= stored.sizes[i--])
        strides[i] = stride;

    const int64_t start = GUARD + a.misalignment, total = start + shape_count(stored) + GUARD;
    made.memory_count = total * (is_part ? 2 : 1);
    made.memory = keep_memory((size_t)made.memory_count * pk_dtype_size(type));
    made.places = keep_memory(sizeof(int64_t) * (size_t)made.count);
    for (int64_t i = 0; i < made.memory_count; i++)
        poison(type, made.memory, i);
    for (int64_t i = 0; i < made.count; i++) {
        int64_t place = start;
        for (int64_t axis = s.rank - 1, rest = i; axis >= 0; rest /= s.sizes[axis--])
            place += positions[axis][rest % s.sizes[axis]] * strides[a.order[axis]];
        made.places[i] = is_part ? 2 * place + 1 : place;
        sample_set(&made, i, random_small(type));
    }
    OK(pk_array_create(&made.base, q, is_part ? pk_complex_type(type) : type, PK_SHAPE(total), made.memory));
    keep(made.base);
    made.view = make_view(&made, start, stored, a.order, indices);
    return made;
}

sample random_sample(pk_dtype type, shape s, bool is_output) {
    return make_sample(type, s, random_arrangement(s.rank, is_output));
}

sample moved_to_host(sample s) {
    OK(pk_array_wrap_host(&s.base, q, pk_array_dtype(s.base), PK_SHAPE(pk_array_count(s.base)), contents_of(s.base),
                          NULL));
    const pk_array view = {keep(s.base)->buffer, s.view->layout};
    OK(pk_array_publish(&s.view, &view));
    keep(s.view);
    return s;
}

static number as_seen(const sample *s, number value) {
    return !s->is_conjugated ? value : pk_is_complex(s->type) ? conj(value) : -creal(value);
}

number sample_at(const sample *s, int64_t i) {
    return as_seen(s, load_number(s->type, s->memory, s->places[i]));
}

void sample_set(sample *s, int64_t i, number value) {
    store_number(s->type, s->memory, s->places[i], as_seen(s, value));
}

void sample_poison(sample *s) {
    for (int64_t i = 0; i < s->count; i++)
        poison(s->type, s->memory, s->places[i]);
}

void upload(const sample *s) {
    OK(pk_array_write(q, s->base, s->memory, (size_t)s->memory_count * pk_dtype_size(s->type)));
}

void check_sample(const sample *s, const char *what) {
    const size_t size = pk_dtype_size(s->type);
    char *got = keep_memory((size_t)s->memory_count * size);
    OK(pk_array_read(q, s->base, got, (size_t)s->memory_count * size));
    for (int64_t i = 0; i < s->memory_count; i++) {
        const number a = load_number(s->type, got, i), b = load_number(s->type, s->memory, i);
        if (pk_is_integer(s->type) ? memcmp(got + i * size, (char *)s->memory + i * size, size) != 0
                                   : !same_number(a, b))
            FAIL("%s (PK_TEST_SEED=%d): %s memory[%lld] of %lld is %g%+gi, not %g%+gi", what, current_seed,
                 pk_dtype_name(s->type), (long long)i, (long long)s->memory_count, creal(a), cimag(a), creal(b),
                 cimag(b));
    }
}

void for_each_seed(void (*run)(void), int quick, int full) {
    const char *only = getenv("PK_TEST_SEED");
    const char *more = getenv("PK_TEST_SEEDS");
    if (more)
        quick = full = (int)strtol(more, NULL, 10);
    const int first = only ? (int)strtol(only, NULL, 10) : 1, last = only ? first : is_full_run() ? full : quick;
    for (current_seed = first; current_seed <= last; current_seed++) {
        seed_random((uint64_t)current_seed);
        run();
        release_kept(NULL);
    }
}
