/* Polykern as a contender. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/operations/contender.h"
#include "bench/timing.h"

#define LETTERS "abcdefg"

typedef struct job {
    pk_queue *queue;
    const workload *workload;
    int copies;
    pk_array **x, *others[MOST_INPUTS - 1], *z, *z_memory;
    int reduced[MOST_AXES], reduced_count;
    char subscripts[3 * (MOST_AXES + 2)];
    int64_t extra_bytes;
} job;

void read_element(pk_queue *queue, const pk_array *memory, int64_t place, void *element) {
    pk_array *one;
    must(pk_array_view(&one, queue, memory, PK_INDEX(PK_AT(place))));
    must(pk_array_read(queue, one, element, pk_dtype_size(pk_array_dtype(memory))));
    pk_array_release(one);
}

static pk_index index_for(const workload *w, const operand *o, int axis, const int64_t *list, bool drops_absent) {
    const int64_t size = w->sizes[axis], step = o->stored[axis] / size;
    switch (o->picks[axis]) {
    case WHOLE: return PK_RANGE(0, size);
    case ABSENT: return drops_absent ? PK_AT(0) : PK_WHOLE;
    case REVERSED: return PK_RANGE_BY(size - 1, -1, -1);
    case STEPPED: return PK_RANGE_BY(0, size * step, step);
    default: return pk_index_list(PK_I64, size, list, 0);
    }
}

/* Takes over `memory`. */
static pk_array *view_of(const job *j, const operand *o, pk_array *memory, bool drops_absent) {
    const workload *w = j->workload;
    int64_t shape[MOST_AXES], *lists[MOST_AXES];
    int places[MOST_AXES];
    pk_index indices[MOST_AXES];
    for (int k = 0; k < w->rank; k++) {
        shape[k] = o->stored[o->order[k]];
        places[o->order[k]] = k;
        lists[k] = is_listed(o->picks[k]) ? picked_positions(w, o, k) : NULL;
        indices[k] = index_for(w, o, k, lists[k], drops_absent);
    }
    pk_array *flat, *block, *permuted, *view;
    must(pk_array_view(&flat, j->queue, memory, PK_INDEX(PK_RANGE(o->offset, memory_count(w, o)))));
    must(pk_array_reshape(&block, j->queue, flat, w->rank, shape));
    must(pk_array_permute(&permuted, j->queue, block, w->rank, places));
    must(pk_array_view(&view, j->queue, permuted, w->rank, indices));
    for (int k = 0; k < w->rank; k++)
        free(lists[k]);
    pk_array_release(memory), pk_array_release(flat), pk_array_release(block), pk_array_release(permuted);
    return view;
}

static pk_status call(void *state, int number) {
    static const char *const formulas[] = {[COPY] = "z = x",
                                           [ADD] = "z = x + y",
                                           [AXPY] = "z = 0.5 * x + y",
                                           [SCALE_ADD] = "z = x * y + w",
                                           [SUM] = "x",
                                           [MAXIMUM] = "x",
                                           [ARGMAX] = "x",
                                           [DISTANCE] = "(x - y) * (x - y)"};
    const job *j = state;
    const operation o = j->workload->operation;
    pk_array *x = j->x[number % j->copies];
    if (o == CONTRACT)
        return pk_einsum(j->queue, j->z, j->subscripts, PK_ARRAYS(x, j->others[0]), NULL);
    if (is_product(o))
        return pk_matvec(j->queue, j->z, x, j->others[0],
                         o == SYMMETRIC ? PK_PARAMS(pk_matvec_params, .structure = PK_SYMMETRIC_LOWER) : NULL);
    const pk_arg args[] = {PK_ARG("z", j->z), PK_ARG("x", x), PK_ARG("y", j->others[0]), PK_ARG("w", j->others[1])};
    if (is_map(o))
        return pk_map(j->queue, formulas[o], 1 + j->workload->input_count, args, NULL);
    const pk_reduce_op op = o == MAXIMUM ? PK_MAX : o == ARGMAX ? PK_ARGMAX : PK_SUM;
    return pk_reduce(j->queue, j->z, op, formulas[o], j->workload->input_count, args + 1,
                     PK_PARAMS(pk_reduce_params, .axis_count = j->reduced_count, .axes = j->reduced));
}

static void make_output(job *j) {
    const workload *w = j->workload;
    const pk_dtype type = w->output.type;
    must(pk_array_create(&j->z_memory, j->queue, type, PK_SHAPE(memory_count(w, &w->output)), NULL));
    must(pk_fill(j->queue, j->z_memory,
                 type == PK_U8                      ? pk_integer(255)
                 : type == PK_I32 || type == PK_I64 ? pk_integer(-1)
                                                    : pk_real(NAN)));
    j->z = view_of(j, &w->output, pk_array_retain(j->z_memory), true);
    for (int axis = 0; axis < w->rank; axis++)
        if (w->output.picks[axis] == ABSENT)
            j->reduced[j->reduced_count++] = axis;
}

/* The inputs have every axis, and broadcast along those that they lack. */
static void write_subscripts(job *j) {
    const workload *w = j->workload;
    snprintf(j->subscripts, sizeof j->subscripts, "%.*s,%.*s->%.*s", w->rank, LETTERS, w->rank, LETTERS,
             w->rank - j->reduced_count, LETTERS);
}

static void *prepare(void *queue, const workload *w) {
    job *j = allocate(sizeof *j);
    *j = (job){.queue = queue, .workload = w, .copies = copy_count(w)};
    j->x = allocate(sizeof(pk_array *) * (size_t)j->copies);
    for (int copy = 0; copy < j->copies; copy++)
        j->x[copy] = view_of(j, &w->inputs[0], input_memory(queue, w, 0), false);
    for (int i = 1; i < w->input_count; i++)
        j->others[i - 1] = view_of(j, &w->inputs[i], input_memory(queue, w, i), is_product(w->operation));
    make_output(j);
    write_subscripts(j);

    pk_memory_info before = {.size = sizeof before}, after = before;
    must(pk_queue_reset_peak(queue));
    must(pk_queue_memory(queue, &before));
    must(call(j, 0));
    must(pk_queue_memory(queue, &after));
    j->extra_bytes = after.peak - before.used;
    return j;
}

static double time_calls(void *state, int first, int count) {
    return time_on_queue(((job *)state)->queue, call, state, first, count);
}

static void read_output(void *state, int64_t place, void *element) {
    const job *j = state;
    read_element(j->queue, j->z_memory, place, element);
}

static int64_t extra_bytes(void *state) {
    return ((job *)state)->extra_bytes;
}

static void finish(void *state) {
    job *j = state;
    for (int copy = 0; copy < j->copies; copy++)
        pk_array_release(j->x[copy]);
    for (int i = 0; i < MOST_INPUTS - 1; i++)
        pk_array_release(j->others[i]);
    pk_array_release(j->z), pk_array_release(j->z_memory);
    must(pk_queue_trim(j->queue));
    free(j->x);
    free(j);
}

static contender open_with(const pk_queue_params *params) {
    pk_queue *queue;
    pk_device_info device = {.size = sizeof device};
    must(pk_queue_create(&queue, params));
    must(pk_queue_device(queue, &device));
    return (contender){device.selector, queue, prepare, time_calls, read_output, extra_bytes, finish};
}

contender open_polykern(const char *selector) {
    return open_with(PK_PARAMS(pk_queue_params, .backend = selector));
}

static void *prepare_if_compute_bound(void *queue, const workload *w) {
    return strcmp(w->family, "compute") == 0 ? prepare(queue, w) : NULL;
}

contender open_polykern_without_blas(const char *selector) {
    contender made = open_with(PK_PARAMS(pk_queue_params, .backend = selector, .blas = PK_BLAS_OFF));
    made.name = "Without cuBLAS";
    made.prepare = prepare_if_compute_bound;
    return made;
}

contender open_polykern_reproducible(const char *selector) {
    contender made = open_with(PK_PARAMS(pk_queue_params, .backend = selector, .reproducible = 1));
    made.name = "Reproducible";
    return made;
}
