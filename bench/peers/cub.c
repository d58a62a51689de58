/* CUB, for the maps and reductions that run straight through memory. */
#include <string.h>

#include "bench/peers/cub_module.h"
#include "bench/peers/job.h"
#include "bench/peers/peers.h"
#include "bench/peers/shapes.h"

static int ordinal;

typedef struct cub_job {
    job job;
    cub_request request;
} cub_job;

static void call(job *j, place x) {
    cub_request *request = &((cub_job *)j)->request;
    request->x = x.memory;
    run_cub(request);
}

static bool lies_as_x(const workload *w, const operand *o) {
    return is_full_f32(w, o) && memcmp(o->order, w->inputs[0].order, sizeof(int) * (size_t)w->rank) == 0;
}

static bool choose_routine(const workload *w, cub_request *r) {
    const operand *x = &w->inputs[0], *y = &w->inputs[1], *z = &w->output;
    if (!is_full_f32(w, x) || !is_packed(w, z) || (w->input_count > 1 && !lies_as_x(w, y)))
        return false;
    r->count = memory_count(w, x) - x->offset;
    r->segments = is_map(w->operation) ? 1 : memory_count(w, z) - z->offset;
    const bool is_along_lines = w->rank == 2 && z->picks[x->order[1]] == ABSENT;
    switch (w->operation) {
    case AXPY: r->routine = CUB_AXPY; return lies_as_x(w, z);
    case SUM: r->routine = r->segments > 1 ? CUB_SEGMENT_SUMS : CUB_SUM; return r->segments == 1 || is_along_lines;
    case ARGMAX: r->routine = CUB_ARGMAX; return w->rank == 1 && z->type == PK_I64;
    case DISTANCE: r->routine = CUB_DISTANCE; return r->segments == 1 && (r->count | x->offset | y->offset) % 4 == 0;
    default: return false;
    }
}

static void *prepare(void *queue, const workload *w) {
    cub_request request = {.ordinal = ordinal};
    if (!choose_routine(w, &request))
        return NULL;
    cub_job *c = job_create(sizeof *c, queue, w, call);
    c->request = request;
    c->request.stream = c->job.stream;
    c->request.y = c->job.y.memory;
    c->request.z = c->job.z.memory;
    c->request.largest = job_extra(&c->job, sizeof(float), NULL);
    call(&c->job, c->job.x[0]);
    c->request.scratch = job_extra(&c->job, c->request.scratch_bytes + 1, NULL);
    return c;
}

bool open_cub(contender *peer, const pk_device_info *device) {
    if (strcmp(device->backend, "cuda") != 0 || !load_cub())
        return false;
    ordinal = ordinal_of(device);
    *peer = device_peer("CUB", device->selector, prepare);
    return true;
}
