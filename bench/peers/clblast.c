/* CLBlast, on the same card or processor through OpenCL. It is declared here, so that building needs none of it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/peers/job.h"
#include "bench/peers/peers.h"
#include "bench/peers/shapes.h"

/* It adds a result's terms one after another, so in f32 a longer sum is too far out to pass the check. */
enum { MOST_TERMS = 32768 };

typedef struct float_pair {
    float real, imaginary;
} float_pair;

/* What follows the sizes in every product. Each operand is a cl_mem, an offset and a step. */
#define OPERANDS(scalar) \
    scalar alpha, void *A, size_t, size_t, void *x, size_t, size_t, scalar beta, void *y, size_t, size_t, \
        void **queue, void **event

static struct {
    int (*sgemv)(int layout, int transpose, size_t m, size_t n, OPERANDS(float));
    int (*dgemv)(int layout, int transpose, size_t m, size_t n, OPERANDS(double));
    int (*cgemv)(int layout, int transpose, size_t m, size_t n, OPERANDS(float_pair));
    int (*ssymv)(int layout, int triangle, size_t n, OPERANDS(float));
} clblast;

typedef struct clblast_job {
    job job;
    product product;
} clblast_job;

static void call(job *j, place A) {
    const product *p = &((clblast_job *)j)->product;
    const size_t m = (size_t)p->matrix.length, n = (size_t)p->matrix.count, pitch = (size_t)p->matrix.pitch;
    const int op = p->sums_along_lines ? BLAS_TRANSPOSED : BLAS_AS_IS;
    const pk_dtype type = j->workload->output.type;
    const float_pair one = {1, 0}, zero = {0, 0};
    int status;
#define WITH(alpha, beta) \
    alpha, A.memory, A.offset, pitch, j->y.memory, j->y.offset, 1, beta, j->z.memory, j->z.offset, 1, &j->stream, NULL
    if (j->workload->operation == SYMMETRIC)
        status = clblast.ssymv(BLAS_COLUMN_MAJOR, p->sums_along_lines ? BLAS_UPPER : BLAS_LOWER, n, WITH(1, 0));
    else if (type == PK_F64)
        status = clblast.dgemv(BLAS_COLUMN_MAJOR, op, m, n, WITH(1, 0));
    else if (type == PK_C64)
        status = clblast.cgemv(BLAS_COLUMN_MAJOR, op, m, n, WITH(one, zero));
    else
        status = clblast.sgemv(BLAS_COLUMN_MAJOR, op, m, n, WITH(1, 0));
    if (status != 0) {
        fprintf(stderr, "%s: CLBlast failed with %d\n", j->workload->name, status);
        exit(1);
    }
}

static void *prepare(void *queue, const workload *w) {
    product p;
    if (!as_plain_product(w, &p) || w->sizes[1] > MOST_TERMS)
        return NULL;
    clblast_job *c = job_create(sizeof *c, queue, w, call);
    c->product = p;
    /* It multiplies the output by beta even where that is 0, so a NaN would stay. This is as far from any result. */
    must(pk_fill(queue, c->job.arrays[0], pk_real(-1e30)));
    return c;
}

bool open_clblast(contender *peer, const pk_device_info *device) {
    pk_device_info twin = *device;
    char selector[320];
    snprintf(selector, sizeof selector, "opencl:%s", device->name);
    if (strcmp(device->backend, "opencl") != 0 && pk_device_find(selector, &twin) != PK_OK)
        return false;
    void *library = dlopen("libclblast.so.1", RTLD_NOW);
    if (!find_function(library, "CLBlastSgemv", &clblast.sgemv) ||
        !find_function(library, "CLBlastDgemv", &clblast.dgemv) ||
        !find_function(library, "CLBlastCgemv", &clblast.cgemv) ||
        !find_function(library, "CLBlastSsymv", &clblast.ssymv))
        return false;
    *peer = device_peer("CLBlast", twin.selector, prepare);
    return true;
}
