#include "bench/operations/reference.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Fewer outputs are checked where each has many terms. */
enum { TERM_BUDGET = 1 << 23 };

/* A part of an element is `bits` random bits, so few that its type holds it exactly, times `scale`, less `shift`. */
typedef struct recipe {
    int bits;
    double scale, shift;
    bool is_complex;
} recipe;

static recipe recipe_for(pk_dtype type) {
    if (type == PK_U8 || type == PK_I32)
        return (recipe){type == PK_U8 ? 8 : 12, 1, 0, false};
    const int bits = type == PK_F16 ? 10 : type == PK_BF16 ? 7 : type == PK_F32 || type == PK_C64 ? 24 : 32;
    return (recipe){bits, ldexp(1, -bits), 0.25, type == PK_C64 || type == PK_C128};
}

/* The same as `filling` below. */
static double part_value(const recipe *r, int input, int64_t part) {
    uint32_t h = ((uint32_t)part + (uint32_t)input * 1000000007u) * 2654435761u;
    h = (h ^ h >> 15) * 2246822519u;
    h = (h ^ h >> 13) * 3266489917u;
    return (h >> (32 - r->bits)) * r->scale - r->shift;
}

static const char filling[] =
    "u32 h = (u32(position(0)) * u32(parts) + u32(part) + u32(input) * 1000000007u) * 2654435761u;"
    "h = (h ^ h >> 15) * 2246822519u;"
    "h = (h ^ h >> 13) * 3266489917u;"
    "x = (h >> (32 - bits)) * scale - shift";

static double complex element_value(const recipe *r, int input, int64_t place) {
    return r->is_complex ? part_value(r, input, 2 * place) + part_value(r, input, 2 * place + 1) * I
                         : part_value(r, input, place);
}

pk_array *input_memory(pk_queue *queue, const workload *w, int input) {
    const operand *o = &w->inputs[input];
    const recipe r = recipe_for(o->type);
    pk_array *memory, *x;
    must(pk_array_create(&memory, queue, o->type, PK_SHAPE(memory_count(w, o)), NULL));
    for (int part = 0; part <= r.is_complex; part++) {
        must((part ? pk_array_imag : pk_array_real)(&x, queue, memory));
        must(pk_map(queue, filling,
                    PK_ARGS(PK_ARG("x", x), PK_ARG("parts", 1 + r.is_complex), PK_ARG("part", part),
                            PK_ARG("input", input), PK_ARG("bits", r.bits), PK_ARG("scale", r.scale),
                            PK_ARG("shift", r.shift)),
                    NULL));
        pk_array_release(x);
    }
    return memory;
}

static double complex stored_value(pk_dtype type, const void *element) {
    union {
        uint8_t u8;
        uint16_t half;
        int32_t i32;
        int64_t i64;
        float f32[2];
        double f64[2];
    } e = {.f64 = {0, 0}};
    memcpy(&e, element, pk_dtype_size(type));
    const int fraction_bits = type == PK_F16 ? 10 : 7, bias = type == PK_F16 ? 15 : 127;
    const int exponent = (e.half & 0x7fff) >> fraction_bits, fraction = e.half & ((1 << fraction_bits) - 1);
    switch (type) {
    case PK_U8: return e.u8;
    case PK_I32: return e.i32;
    case PK_I64: return (double)e.i64;
    case PK_F32:
    case PK_C64: return e.f32[0] + e.f32[1] * I;
    case PK_F64:
    case PK_C128: return e.f64[0] + e.f64[1] * I;
    default: /* a half type, whose NaN comes out as a huge number */
        return (e.half >> 15 ? -1 : 1) *
               ldexp(exponent ? fraction + (1 << fraction_bits) : 2 * fraction, exponent - bias - fraction_bits);
    }
}

/* One input, with all that finding its elements takes. */
typedef struct source {
    recipe recipe;
    int64_t start, steps[MOST_AXES];
    int64_t *lists[MOST_AXES];
} source;

static source source_of(const workload *w, const operand *o) {
    source s = {.recipe = recipe_for(o->type), .start = o->offset};
    for (int axis = 0; axis < w->rank; axis++) {
        const int64_t stride = block_stride(w, o, axis), first = regular_position(w, o, axis, 0);
        s.lists[axis] = is_listed(o->picks[axis]) ? picked_positions(w, o, axis) : NULL;
        s.start += first * stride;
        s.steps[axis] = (regular_position(w, o, axis, 1) - first) * stride;
    }
    return s;
}

static int64_t place_in(const source *s, int rank, const int64_t *at) {
    int64_t place = s->start;
    for (int axis = 0; axis < rank; axis++)
        place += (s->lists[axis] ? s->lists[axis][at[axis]] : at[axis]) * s->steps[axis];
    return place;
}

static double complex term_at(const workload *w, const source *sources, const int64_t *at) {
    double complex v[MOST_INPUTS] = {0};
    for (int i = 0; i < w->input_count; i++) {
        const bool is_mirrored = i == 0 && w->operation == SYMMETRIC && at[1] > at[0];
        const int64_t mirrored[MOST_AXES] = {at[1], at[0]};
        v[i] = element_value(&sources[i].recipe, i, place_in(&sources[i], w->rank, is_mirrored ? mirrored : at));
    }
    switch (w->operation) {
    case ADD: return v[0] + v[1];
    case AXPY: return 0.5 * v[0] + v[1];
    case SCALE_ADD: return v[0] * v[1] + v[2];
    case DISTANCE: return (v[0] - v[1]) * (v[0] - v[1]);
    default: return w->input_count == 2 ? v[0] * v[1] : v[0];
    }
}

/* Moves on along the reduced axes, in row-major order. False at their end. */
static bool next_term(const workload *w, int64_t *at) {
    for (int axis = w->rank - 1; axis >= 0; axis--) {
        if (w->output.picks[axis] != ABSENT)
            continue;
        if (++at[axis] < w->sizes[axis])
            return true;
        at[axis] = 0;
    }
    return false;
}

static void work_out(struct spot *spot, const workload *w, const source *sources, int64_t *at) {
    const bool compares = w->operation == MAXIMUM || w->operation == ARGMAX;
    double best = -INFINITY, position = 0;
    do {
        const double complex term = term_at(w, sources, at);
        if (!compares) {
            spot->value += term;
            spot->magnitude += fabs(creal(term)) + fabs(cimag(term));
        } else if (creal(term) > best) {
            best = creal(term);
            spot->value = w->operation == ARGMAX ? position : best;
        }
        position++;
    } while (next_term(w, at));
    if (w->output.type == PK_U8)
        spot->value = fmod(creal(spot->value), 256);
}

void reference_make(reference *r, const workload *w) {
    source sources[MOST_INPUTS] = {0};
    const source output = source_of(w, &w->output);
    int64_t terms = 1, outputs = 1;
    for (int i = 0; i < w->input_count; i++)
        sources[i] = source_of(w, &w->inputs[i]);
    for (int axis = 0; axis < w->rank; axis++)
        *(w->output.picks[axis] == ABSENT ? &terms : &outputs) *= w->sizes[axis];
    *r = (reference){.count = (int)fmin(fmin(MOST_SPOTS, (double)outputs), ceil(TERM_BUDGET / (double)terms))};
    uint64_t state = 1;
    for (int k = 0; k < r->count; k++) { /* the last output, the first, and random ones */
        int64_t at[MOST_AXES] = {0};
        for (int axis = 0; axis < w->rank; axis++)
            if (w->output.picks[axis] != ABSENT && k != 1)
                at[axis] = k == 0 ? w->sizes[axis] - 1 : random_bits(&state) % w->sizes[axis];
        r->spots[k].place = place_in(&output, w->rank, at);
        work_out(&r->spots[k], w, sources, at);
    }
    for (int i = 0; i < MOST_INPUTS * MOST_AXES; i++)
        free(sources[i / MOST_AXES].lists[i % MOST_AXES]);
}

/* As a share of the terms' magnitude. An error in a map's one term is measured against 1. */
static double tolerance(pk_dtype type) {
    switch (type) {
    case PK_F16: return 0x1p-10;
    case PK_BF16: return 0x1p-7;
    case PK_F32:
    case PK_C64: return 1e-5;
    case PK_F64:
    case PK_C128: return 1e-11;
    default: return 0;
    }
}

bool reference_check(const reference *r, const workload *w, const contender *c, void *job) {
    for (const struct spot *spot = r->spots; spot < r->spots + r->count; spot++) {
        double element[2];
        c->read(job, spot->place, element);
        const double complex got = stored_value(w->output.type, element);
        const double scale = is_map(w->operation) ? 1 : spot->magnitude;
        if (cabs(got - spot->value) <= tolerance(w->output.type) * scale)
            continue;
        fprintf(stderr, "%s: %s is wrong: element %" PRId64 " is %.9g%+.9gi, and not %.9g%+.9gi\n", w->name, c->name,
                spot->place, creal(got), cimag(got), creal(spot->value), cimag(spot->value));
        return false;
    }
    return true;
}
