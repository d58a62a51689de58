#include "bench/peers/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/timing.h"

/* A call this slow is far behind any other contender's, and is timed only once. */
static const double gpu_cliff_seconds = 0.01, cpu_cliff_seconds = 0.25;

static place keep(job *j, pk_array *array, int64_t offset) {
    pk_device_info device = {.size = sizeof device};
    pk_array_memory_info info = {.size = sizeof info};
    const size_t size = pk_dtype_size(pk_array_dtype(array));
    j->arrays[j->array_count++] = array;
    must(pk_queue_device(j->queue, &device));
    must(pk_array_memory(j->queue, array, &info));
    if (strcmp(device.backend, "opencl") == 0)
        return (place){info.memory, (size_t)info.offset / size + (size_t)offset};
    return (place){(char *)info.memory + (size_t)offset * size, 0};
}

void job_clear_output(job *j) {
    const pk_dtype type = j->workload->output.type;
    must(pk_fill(j->queue, j->arrays[0], type == PK_I32 || type == PK_I64 ? pk_integer(-1) : pk_real(NAN)));
}

void *job_create(size_t size, pk_queue *queue, const workload *w, void (*call)(job *j, place x)) {
    pk_device_info device = {.size = sizeof device};
    job *j = allocate(size);
    *j = (job){.queue = queue, .workload = w, .call = call, .copies = copy_count(w)};
    must(pk_queue_device(queue, &device));
    must(pk_queue_stream(queue, &j->stream));
    j->cliff_seconds = device.is_cpu ? cpu_cliff_seconds : gpu_cliff_seconds;
    j->x = allocate(sizeof(place) * (size_t)j->copies);
    j->arrays = allocate(sizeof(pk_array *) * ((size_t)j->copies + 2 + MOST_EXTRAS));

    pk_array *z;
    must(pk_array_create(&z, queue, w->output.type, PK_SHAPE(memory_count(w, &w->output)), NULL));
    j->z = keep(j, z, w->output.offset);
    job_clear_output(j);
    for (int copy = 0; copy < j->copies; copy++)
        j->x[copy] = keep(j, input_memory(queue, w, 0), w->inputs[0].offset);
    if (w->input_count > 1)
        j->y = keep(j, input_memory(queue, w, 1), w->inputs[1].offset);
    return j;
}

void *job_extra(job *j, size_t bytes, const void *data) {
    pk_array *array;
    must(pk_array_create(&array, j->queue, PK_U8, PK_SHAPE((int64_t)bytes), data));
    j->extra_bytes += (int64_t)bytes;
    return keep(j, array, 0).memory;
}

static pk_status call_numbered(void *state, int number) {
    job *j = state;
    j->call(j, j->x[number % j->copies]);
    return PK_OK;
}

double job_try(job *j) {
    const double once = time_on_queue(j->queue, call_numbered, j, 0, 1);
    return once > j->cliff_seconds ? once : time_on_queue(j->queue, call_numbered, j, 1, 16) / 16;
}

static double time_calls(void *state, int first, int count) {
    job *j = state;
    if (j->last_seconds <= j->cliff_seconds)
        j->last_seconds = time_on_queue(j->queue, call_numbered, j, first, count) / count;
    return j->last_seconds * count;
}

static void read_output(void *state, int64_t at, void *element) {
    const job *j = state;
    read_element(j->queue, j->arrays[0], at, element);
}

static int64_t extra_bytes(void *state) {
    return ((job *)state)->extra_bytes;
}

static void finish(void *state) {
    job *j = state;
    must(pk_queue_wait(j->queue));
    for (int i = 0; i < j->array_count; i++)
        pk_array_release(j->arrays[i]);
    must(pk_queue_trim(j->queue));
    free(j->arrays);
    free(j->x);
    free(j);
}

contender device_peer(const char *name, const char *selector, void *(*prepare)(void *queue, const workload *w)) {
    pk_queue *queue;
    must(pk_queue_create(&queue, PK_PARAMS(pk_queue_params, .backend = selector)));
    return (contender){name, queue, prepare, time_calls, read_output, extra_bytes, finish};
}
