#include "bench/embedding/tiny_calls.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/embedding/arrays.h"
#include "bench/embedding/bare_launch.h"

enum { TINY_ROUNDS = 5, LAYOUT_COUNT = 4096 };

typedef enum way {
    ORDINARY,
    NEW_LAYOUT,
    WRAPPED,
    PLAN,
    PLAN_WITH_ARGUMENTS,
    RECORDING,
    MAP,
    REDUCE,
    KERNEL,
    WAY_COUNT
} way;

static const char *const way_names[WAY_COUNT] = {"64² mat-vec",
                                                 "with a layout that the queue does not remember",
                                                 "wrapping its arrays each time, with callbacks",
                                                 "as a plan",
                                                 "as a plan, given other arrays and scalars each time",
                                                 "replayed, 64 at a time",
                                                 "map of 64",
                                                 "sum of 64",
                                                 "a kernel of one's own, over 64"};

typedef struct tiny_calls {
    way way;
    pk_array *y, *A[2], *x[2], *total; /* both of a pair hold the same; `total` is the first element of y */
    pk_array *spaced[LAYOUT_COUNT];    /* each has another stride */
    pk_plan *plan;
    pk_recording *recording; /* of TINY_CALLS calls */
    pk_program *program;
    int count; /* of calls so far */
} tiny_calls;

static void do_nothing(void *unused) {
}

static pk_status wrap_and_call(const tiny_calls *t) {
    const pk_array *own[] = {t->y, t->A[0], t->x[0]};
    pk_array *wrapped[3];
    for (int i = 0; i < 3; i++) {
        pk_array_memory_info where = {.size = sizeof where};
        must(pk_array_memory(q, own[i], &where));
        must(pk_array_wrap(&wrapped[i], q, PK_F32, pk_array_rank(own[i]), (const int64_t[]){TINY, TINY}, where.memory,
                           PK_PARAMS(pk_wrap_params, .offset = where.offset, .release = do_nothing)));
    }
    const pk_status status = pk_matvec(q, wrapped[0], wrapped[1], wrapped[2], NULL);
    for (int i = 0; i < 3; i++)
        pk_array_release(wrapped[i]);
    return status;
}

/* Each run of calls ends with one whose number is a multiple of TINY_CALLS. */
static pk_status call_tiny(tiny_calls *t) {
    const int number = ++t->count;
    pk_array *y = t->y, *A = t->A[number % 2], *x = t->x[number % 2];
    switch (t->way) {
    case ORDINARY: return pk_matvec(q, y, A, x, NULL);
    case NEW_LAYOUT: return pk_matvec(q, t->spaced[number % LAYOUT_COUNT], A, x, NULL);
    case WRAPPED: return wrap_and_call(t);
    case PLAN: return pk_plan_run(q, t->plan, 0, NULL, NULL);
    case PLAN_WITH_ARGUMENTS:
        return pk_plan_run(
            q, t->plan,
            PK_ARGS(PK_ARG("y", y), PK_ARG("A", A), PK_ARG("x", x), PK_ARG("alpha", 1 + 0.3 * (number % TINY_CALLS))),
            NULL);
    case RECORDING: return number % TINY_CALLS ? PK_OK : pk_recording_replay(q, t->recording);
    case MAP: return pk_map(q, "y = a * x", PK_ARGS(PK_ARG("y", y), PK_ARG("a", 2.5), PK_ARG("x", x)), NULL);
    case REDUCE: return pk_reduce(q, t->total, PK_SUM, "x", PK_ARGS(PK_ARG("x", x)), NULL);
    default:
        return pk_launch(q, t->program, "scale", PK_SHAPE(TINY),
                         PK_ARGS(PK_ARG("y", y), PK_ARG("a", 2.5), PK_ARG("x", x)), NULL);
    }
}

static double time_tiny(void *state, int first, int count) {
    const double start = now();
    for (int i = 0; i < count * TINY_CALLS; i++)
        must(call_tiny(state));
    must(pk_queue_wait(q));
    return (now() - start) / TINY_CALLS;
}

static void check_tiny(const tiny_calls *t) {
    float A[TINY][TINY] = {0}, x[TINY] = {0}, y[TINY] = {0};
    must(pk_array_read(q, t->A[0], A, sizeof A) || pk_array_read(q, t->x[0], x, sizeof x) ||
         pk_array_read(q, t->way == NEW_LAYOUT ? t->spaced[t->count % LAYOUT_COUNT] : t->y, y, sizeof y));
    for (int i = 0; i < (t->way == REDUCE ? 1 : TINY); i++) {
        float sum = 0;
        for (int j = 0; j < TINY; j++)
            sum += t->way == REDUCE ? x[j] : A[i][j] * x[j];
        if (y[i] != (t->way == MAP || t->way == KERNEL ? 2.5F * x[i] : sum)) {
            fprintf(stderr, "%s: the result is wrong\n", way_names[t->way]);
            exit(1);
        }
    }
}

static void prepare_tiny(tiny_calls *t) {
    *t = (tiny_calls){
        .y = numbers(1, TINY), .A = {numbers(2, TINY), numbers(2, TINY)}, .x = {numbers(1, TINY), numbers(1, TINY)}};
    t->total = view(t->y, PK_INDEX(PK_AT(0)));
    const pk_array *room = numbers(1, (int64_t)TINY * (LAYOUT_COUNT + 2));
    for (int64_t i = 0; i < LAYOUT_COUNT; i++)
        t->spaced[i] = view(room, PK_INDEX(PK_RANGE_BY(0, TINY * (i + 2), i + 2)));
    must(pk_program_create(
        &t->program, "kernel scale(f32 y[:], f32 a, const f32 x[:]) { y[global_id(0)] = a * x[global_id(0)]; }", NULL));
    must(pk_matvec_prepare(&t->plan, q, t->y, t->A[0], t->x[0], NULL));
    must(pk_recording_begin(q));
    for (int i = 0; i < TINY_CALLS; i++)
        must(call_tiny(t));
    must(pk_recording_end(&t->recording, q));
}

/* The ways take turns, since the cost of a launch drifts by more than they differ. */
void report_tiny_calls(const char *backend) {
    bare_launch bare = load_bare_launch(backend);
    tiny_calls *t = allocate(sizeof *t);
    prepare_tiny(t);
    double times[WAY_COUNT][TINY_ROUNDS], bare_times[TINY_ROUNDS];
    for (int round = 0; round < TINY_ROUNDS; round++) {
        bare_times[round] = bare.timer ? median_seconds(bare.timer, &bare) : 0;
        for (t->way = ORDINARY; t->way < WAY_COUNT; t->way++) {
            must(pk_fill(q, t->y, pk_real(NAN)));
            times[t->way][round] = median_seconds(time_tiny, t);
            check_tiny(t);
        }
    }
    if (bare.timer)
        printf("| a bare launch of an empty kernel | %.2f | 1 |\n", median_of(bare_times, TINY_ROUNDS) * 1e6);
    for (way w = ORDINARY; w < WAY_COUNT; w++) {
        printf("| %s | %.2f |", way_names[w], median_of(times[w], TINY_ROUNDS) * 1e6);
        if (bare.timer)
            printf(" %.2f", median_of(times[w], TINY_ROUNDS) / median_of(bare_times, TINY_ROUNDS));
        puts(" |");
    }
    pk_queue_release(bare.queue);
    free(t);
}
