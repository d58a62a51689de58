/* OpenBLAS, beside a CPU device, on its own threads and the host's memory and clock. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "bench/peers/peers.h"
#include "bench/peers/shapes.h"
#include "bench/timing.h"

/* What follows the sizes in every product. */
#define OPERANDS(scalar) scalar alpha, const void *A, int pitch, const void *x, int, scalar beta, void *y, int

static struct {
    void (*sgemv)(int layout, int transpose, int m, int n, OPERANDS(float));
    void (*dgemv)(int layout, int transpose, int m, int n, OPERANDS(double));
    void (*cgemv)(int layout, int transpose, int m, int n, OPERANDS(const float *));
    void (*ssymv)(int layout, int triangle, int n, OPERANDS(float));
} blas;

typedef struct host_job {
    const workload *workload;
    product product;
    size_t element_size;
    int copies;
    char **matrices, *vector, *output;
} host_job;

static void call(const host_job *j, int number) {
    const workload *w = j->workload;
    const product *p = &j->product;
    const int m = (int)p->matrix.length, n = (int)p->matrix.count, pitch = (int)p->matrix.pitch;
    const int op = p->sums_along_lines ? BLAS_TRANSPOSED : BLAS_AS_IS;
    const char *A = j->matrices[number % j->copies] + j->element_size * (size_t)w->inputs[0].offset;
    const char *x = j->vector + j->element_size * (size_t)w->inputs[1].offset;
    char *y = j->output + j->element_size * (size_t)w->output.offset;
    if (w->operation == SYMMETRIC)
        blas.ssymv(BLAS_COLUMN_MAJOR, p->sums_along_lines ? BLAS_UPPER : BLAS_LOWER, n, 1, A, pitch, x, 1, 0, y, 1);
    else if (w->output.type == PK_F64)
        blas.dgemv(BLAS_COLUMN_MAJOR, op, m, n, 1, A, pitch, x, 1, 0, y, 1);
    else if (w->output.type == PK_C64)
        blas.cgemv(BLAS_COLUMN_MAJOR, op, m, n, (float[]){1, 0}, A, pitch, x, 1, (float[]){0, 0}, y, 1);
    else
        blas.sgemv(BLAS_COLUMN_MAJOR, op, m, n, 1, A, pitch, x, 1, 0, y, 1);
}

static char *host_input(pk_queue *queue, const workload *w, int input) {
    enum { CACHE_LINE = 64 };
    pk_array *array = input_memory(queue, w, input);
    const size_t bytes = pk_dtype_size(w->inputs[input].type) * (size_t)pk_array_count(array);
    char *memory = aligned_alloc(CACHE_LINE, (bytes / CACHE_LINE + 1) * CACHE_LINE);
    must(pk_array_read(queue, array, memory, bytes)); /* which refuses NULL */
    pk_array_release(array);
    return memory;
}

static void *prepare(void *queue, const workload *w) {
    product p;
    if (!as_plain_product(w, &p))
        return NULL;
    host_job *j = allocate(sizeof *j);
    *j =
        (host_job){.workload = w, .product = p, .element_size = pk_dtype_size(w->output.type), .copies = copy_count(w)};
    j->matrices = allocate(sizeof(char *) * (size_t)j->copies);
    for (int copy = 0; copy < j->copies; copy++)
        j->matrices[copy] = host_input(queue, w, 0);
    j->vector = host_input(queue, w, 1);
    const size_t bytes = j->element_size * (size_t)memory_count(w, &w->output);
    j->output = memset(allocate(bytes), 0xff, bytes);
    must(pk_queue_trim(queue));
    return j;
}

static double time_calls(void *state, int first, int count) {
    call(state, first + count - 1); /* which wakes its threads */
    const double start = now();
    for (int i = 0; i < count; i++)
        call(state, first + i);
    return now() - start;
}

static void read_output(void *state, int64_t place, void *element) {
    const host_job *j = state;
    memcpy(element, j->output + j->element_size * (size_t)place, j->element_size);
}

static int64_t extra_bytes(void *state) {
    return 0;
}

static void finish(void *state) {
    host_job *j = state;
    for (int copy = 0; copy < j->copies; copy++)
        free(j->matrices[copy]);
    free(j->matrices), free(j->vector), free(j->output), free(j);
}

bool open_openblas(contender *peer, const pk_device_info *device) {
    void *library = device->is_cpu ? dlopen("libopenblas.so.0", RTLD_NOW) : NULL;
    if (!find_function(library, "cblas_sgemv", &blas.sgemv) || !find_function(library, "cblas_dgemv", &blas.dgemv) ||
        !find_function(library, "cblas_cgemv", &blas.cgemv) || !find_function(library, "cblas_ssymv", &blas.ssymv))
        return false;
    pk_queue *queue; /* only to make the data */
    must(pk_queue_create(&queue, PK_PARAMS(pk_queue_params, .backend = device->selector)));
    *peer = (contender){"OpenBLAS", queue, prepare, time_calls, read_output, extra_bytes, finish};
    return true;
}
