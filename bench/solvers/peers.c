#include "bench/solvers/peers.h"

#include <stdio.h>

#include "bench/peers/cub_module.h"
#include "bench/timing.h"

void *address_of(const problem *p, const pk_array *array) {
    pk_array_memory_info info = {.size = sizeof info};
    if (array)
        must(pk_array_memory(p->queue, array, &info));
    return info.memory;
}

typedef struct calls {
    pk_queue *queue;
    pk_status (*call)(void *state, int number);
    void *state;
} calls;

static double time_calls(void *state, int first, int count) {
    const calls *c = state;
    return time_on_queue(c->queue, c->call, c->state, first, count);
}

double time_checked(const problem *p, const char *who, pk_status (*call)(void *state, int number), void *state) {
    problem_spoil(p);
    const double seconds = median_seconds(time_calls, &(calls){p->queue, call, state});
    if (problem_is_solved(p))
        return seconds;
    fprintf(stderr, "%s: the result of %s is wrong\n", p->of->name, who);
    return 0;
}

static pk_status call_cub(void *request, int number) {
    run_cub(request);
    return PK_OK;
}

double time_cub(const problem *p, int ordinal) {
    const work w = p->of->work;
    const bool is_batch = p->rows > 1;
    if (w > SORT_BY_KEY || (is_batch && w != SORT) || !load_cub())
        return 0;
    cub_request request = {.routine = w == SCAN     ? CUB_SCAN
                                      : w == SELECT ? CUB_SELECT
                                      : is_batch    ? CUB_SEGMENT_SORTS
                                                    : CUB_SORT,
                           .ordinal = ordinal,
                           .is_double = p->of->type == PK_F64,
                           .x = address_of(p, p->x),
                           .z = address_of(p, p->out),
                           .values = address_of(p, p->values),
                           .moved = address_of(p, p->moved),
                           .count = p->rows * p->columns,
                           .segments = p->rows};
    pk_array *scratch;
    must(pk_queue_stream(p->queue, &request.stream));
    run_cub(&request);
    must(pk_array_create(&scratch, p->queue, PK_U8, PK_SHAPE((int64_t)request.scratch_bytes + 1), NULL));
    request.scratch = address_of(p, scratch);
    const double seconds = time_checked(p, "CUB", call_cub, &request);
    pk_array_release(scratch);
    return seconds;
}

#ifndef HAVE_CUSPARSE
double time_cusparse(const problem *p, int ordinal) {
    return 0;
}
#endif
