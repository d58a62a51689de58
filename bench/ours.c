#include "bench/ours.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_HELD = 512 };

typedef struct job {
    ours *ours;
    const workload *workload; /* NULL for a plain copy */
    pk_array *held[MOST_HELD], **matrices, *x, *y;
    int held_count;
} job;

static void check(pk_status status) {
    if (status != PK_OK) {
        fprintf(stderr, "%s\n", pk_last_error());
        exit(1);
    }
}

void ours_open(ours *o, const char *selector, const data *d) {
    *o = (ours){.device.size = sizeof o->device, .data = d};
    check(pk_queue_create(&o->queue, PK_PARAMS(pk_queue_params, .backend = selector)));
    check(pk_queue_device(o->queue, &o->device));
    check(pk_array_create(&o->block, o->queue, PK_F32, PK_SHAPE(d->n * d->n), d->block));
    check(pk_array_create(&o->second, o->queue, PK_F32, PK_SHAPE(d->n * d->n), d->second));
    check(pk_array_create(&o->target, o->queue, PK_F32, PK_SHAPE(d->n * d->n), NULL));
}

void ours_close(ours *o) {
    pk_array_release(o->block);
    pk_array_release(o->second);
    pk_array_release(o->target);
    pk_queue_release(o->queue);
}

/* The place for a new array that lasts as long as the job. */
static pk_array **hold(job *j) {
    return &j->held[j->held_count++];
}

static pk_array *newest(const job *j) {
    return j->held[j->held_count - 1];
}

static pk_array *part(job *j, const pk_array *whole, int64_t start, int rank, const int64_t *shape) {
    check(pk_array_view(hold(j), j->ours->queue, whole,
                        PK_INDEX(PK_RANGE(start, start + shape[0] * (rank > 1 ? shape[1] : 1)))));
    const pk_array *flat = newest(j);
    check(pk_array_reshape(hold(j), j->ours->queue, flat, rank, shape));
    return newest(j);
}

static pk_array *matrix(job *j, int64_t copy) {
    const workload *w = j->workload;
    const pk_array *stored = part(j, j->ours->block, copy * w->rows * w->columns, PK_SHAPE(w->rows, w->columns));
    check(
        pk_array_view(hold(j), j->ours->queue, stored,
                      PK_INDEX(w->row_pick ? pk_index_list(PK_I64, w->row_count, w->row_list, 0) : PK_WHOLE,
                               w->column_pick ? pk_index_list(PK_I64, w->column_count, w->column_list, 0) : PK_WHOLE)));
    const pk_array *view = newest(j);
    if (w->is_transposed || w->kind == ADD_TRANSPOSE)
        check(pk_array_transpose(hold(j), j->ours->queue, view));
    return newest(j);
}

static pk_status call(const job *j, int number) {
    pk_queue *q = j->ours->queue;
    if (!j->workload)
        return pk_copy(q, j->ours->target, j->ours->block);
    const pk_array *A = j->matrices[number % j->workload->copies];
    switch (j->workload->kind) {
    case MATVEC: return pk_matvec(q, j->y, A, j->x, NULL);
    case SYMMETRIC: return pk_matvec(q, j->y, A, j->x, PK_PARAMS(pk_matvec_params, .structure = PK_SYMMETRIC_LOWER));
    case AXPY: return pk_map(q, "y = a * x + y", PK_ARGS(PK_ARG("y", j->y), PK_ARG("x", A), PK_ARG("a", 0.5)), NULL);
    case ADD_TRANSPOSE: return pk_map(q, "y = x + y", PK_ARGS(PK_ARG("y", j->y), PK_ARG("x", A)), NULL);
    default:
        return pk_reduce(q, j->y, j->workload->kind == SUM ? PK_SUM : PK_ARGMAX, "x", PK_ARGS(PK_ARG("x", A)), NULL);
    }
}

static double time_calls(void *state, int first, int count) {
    const job *j = state;
    pk_event *start, *end;
    double seconds;
    check(call(j, first + count - 1)); /* so that the device is already busy when the clock starts */
    check(pk_event_record(&start, j->ours->queue));
    for (int i = 0; i < count; i++)
        check(call(j, first + i));
    check(pk_event_record(&end, j->ours->queue));
    check(pk_event_elapsed(start, end, &seconds));
    pk_event_release(start);
    pk_event_release(end);
    return seconds;
}

static void make_vectors(job *j) {
    const workload *w = j->workload;
    ours *o = j->ours;
    if (w->kind == AXPY || w->kind == ADD_TRANSPOSE) {
        check(pk_copy(o->queue, o->target, o->second));
        j->y = part(j, o->target, 0, PK_SHAPE(w->rows, w->columns));
        return;
    }
    j->x = part(j, o->second, 0, PK_SHAPE(w->is_transposed ? w->row_count : w->column_count));
    check(pk_array_create(hold(j), o->queue, w->kind == ARGMAX ? PK_I32 : PK_F32, w->kind <= SYMMETRIC,
                          &w->result_count, NULL));
    j->y = newest(j);
    check(pk_fill(o->queue, j->y, pk_real(w->kind == ARGMAX ? -1 : NAN)));
}

double ours_run(ours *o, const workload *w, int64_t *extra_bytes) {
    job j = {.ours = o, .workload = w, .matrices = allocate(sizeof(pk_array *) * (size_t)w->copies)};
    for (int64_t copy = 0; copy < w->copies; copy++)
        j.matrices[copy] = matrix(&j, copy);
    make_vectors(&j);

    pk_memory_info before = {.size = sizeof before}, after = before;
    check(pk_queue_reset_peak(o->queue));
    check(pk_queue_memory(o->queue, &before));
    check(call(&j, 0));
    check(pk_queue_memory(o->queue, &after));
    *extra_bytes = after.peak - before.used;

    float *result = allocate(sizeof(float) * (size_t)w->result_count);
    check(pk_array_read(o->queue, j.y, result, sizeof(float) * (size_t)w->result_count));
    workload_check(w, o->device.selector, result);
    free(result);

    const double seconds = median_seconds(time_calls, &j);
    for (int i = 0; i < j.held_count; i++)
        pk_array_release(j.held[i]);
    free(j.matrices);
    return seconds;
}

double ours_copy_rate(ours *o) {
    job j = {.ours = o};
    return 8.0 * (double)(o->data->n * o->data->n) / median_seconds(time_calls, &j);
}
