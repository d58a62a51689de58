/* cuBLAS. It has no views, so a hand-written kernel first gathers a view into a dense matrix. */
#include <cublas_v2.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cuda_support.h"
#include "bench/peers/job.h"
#include "bench/peers/peers.h"
#include "bench/peers/shapes.h"
#include "bench/timing.h"

/* A group to a line, so that the line's scattered reads meet in one unit's cache. */
static const char gathers[] =
    "extern \"C\" __global__ void elements(float *__restrict__ to, const float *__restrict__ from,\n"
    "                                    const int *lines, const int *places, long long pitch, long long length) {\n"
    "    const float *line = from + lines[blockIdx.x] * pitch;\n"
    "    #pragma unroll 4\n"
    "    for (int i = threadIdx.x; i < length; i += blockDim.x)\n"
    "        to[blockIdx.x * length + i] = __ldg(line + __ldg(places + i));\n"
    "}\n"
    "extern \"C\" __global__ void whole_lines(float4 *__restrict__ to, const float4 *__restrict__ from,\n"
    "                                       const int *lines, const int *places, long long pitch, long long length) {\n"
    "    const float4 *line = from + lines[blockIdx.x] * (pitch / 4);\n"
    "    #pragma unroll 4\n"
    "    for (int i = threadIdx.x; i < length / 4; i += blockDim.x)\n"
    "        to[blockIdx.x * (length / 4) + i] = line[i];\n"
    "}\n";

/* The header declares this only for C++, which has the type of its f16 operands. */
cublasStatus_t cublasHSHgemvStridedBatched(cublasHandle_t, cublasOperation_t, int m, int n, const float *alpha,
                                           const void *A, int pitch, long long, const void *x, int, long long,
                                           const float *beta, void *y, int, long long, int batches);

static cublasHandle_t handle;
static cudaKernel_t gather_elements, gather_whole_lines;

typedef struct cublas_job {
    job job;
    product product;
    bool uses_gemm; /* with one column, which for some shapes and types is faster than gemv */
    cudaKernel_t gather;
    unsigned gather_items;
    void *dense, *line_list, *place_list;
} cublas_job;

static void gather(cublas_job *c, void *from) {
    lines *m = &c->product.matrix;
    void *arguments[] = {&c->dense, &from, &c->line_list, &c->place_list, &m->pitch, &m->length};
    CHECK(cudaLaunchKernel(c->gather, (dim3){(unsigned)m->count, 1, 1}, (dim3){c->gather_items, 1, 1}, arguments, 0,
                           c->job.stream));
}

static void multiply(const cublas_job *c, const void *A, int pitch) {
    static const float one[2] = {1, 0}, zero[2] = {0, 0}; /* real or complex */
    static const double wide_one = 1, wide_zero = 0;
    const product *p = &c->product;
    const workload *w = c->job.workload;
    const pk_dtype type = w->output.type;
    const cublasOperation_t op = p->sums_along_lines ? CUBLAS_OP_T : CUBLAS_OP_N;
    const int m = (int)p->matrix.length, n = (int)p->matrix.count, batches = (int)p->batches;
    const int results = (int)w->sizes[w->rank - 2], terms = (int)w->sizes[w->rank - 1];
    void *x = c->job.y.memory, *y = c->job.z.memory;
    if (w->operation == SYMMETRIC) {
        const cublasFillMode_t half = p->sums_along_lines ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
        CHECK(cublasSsymv(handle, half, n, one, A, pitch, x, 1, zero, y, 1));
    } else if (c->uses_gemm) {
        const bool is_wide = type == PK_F64;
        const cudaDataType t = is_wide          ? CUDA_R_64F
                               : type == PK_C64 ? CUDA_C_32F
                               : type == PK_F16 ? CUDA_R_16F
                                                : CUDA_R_32F;
        const cublasComputeType_t sums = is_wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
        const void *alpha = is_wide ? (const void *)&wide_one : one, *beta = is_wide ? (const void *)&wide_zero : zero;
        if (batches > 1)
            CHECK(cublasGemmStridedBatchedEx(handle, op, CUBLAS_OP_N, results, 1, terms, alpha, A, t, pitch,
                                             p->batch_stride, x, t, terms, terms, beta, y, t, results, results, batches,
                                             sums, CUBLAS_GEMM_DEFAULT));
        else
            CHECK(cublasGemmEx(handle, op, CUBLAS_OP_N, results, 1, terms, alpha, A, t, pitch, x, t, terms, beta, y, t,
                               results, sums, CUBLAS_GEMM_DEFAULT));
    } else if (type == PK_F16) {
        CHECK(cublasHSHgemvStridedBatched(handle, op, m, n, one, A, pitch, p->batch_stride, x, 1, terms, zero, y, 1,
                                          results, batches));
    } else if (batches > 1) {
        CHECK(cublasSgemvStridedBatched(handle, op, m, n, one, A, pitch, p->batch_stride, x, 1, terms, zero, y, 1,
                                        results, batches));
    } else if (type == PK_F64) {
        CHECK(cublasDgemv(handle, op, m, n, &wide_one, A, pitch, x, 1, &wide_zero, y, 1));
    } else if (type == PK_C64) {
        CHECK(cublasCgemv(handle, op, m, n, &(cuComplex){1, 0}, A, pitch, x, 1, &(cuComplex){0, 0}, y, 1));
    } else {
        CHECK(cublasSgemv(handle, op, m, n, one, A, pitch, x, 1, zero, y, 1));
    }
}

static void call_product(job *j, place x) {
    cublas_job *c = (cublas_job *)j;
    const lines *m = &c->product.matrix;
    if (m->is_gathered)
        gather(c, x.memory);
    multiply(c, m->is_gathered ? c->dense : x.memory, (int)(m->is_gathered ? m->length : m->pitch));
}

static void *device_list(job *j, int axis) {
    const workload *w = j->workload;
    int64_t *wide = picked_positions(w, &w->inputs[0], axis);
    int32_t *narrow = allocate(sizeof *narrow * (size_t)w->sizes[axis]);
    for (int64_t i = 0; i < w->sizes[axis]; i++)
        narrow[i] = (int32_t)wide[i];
    void *list = job_extra(j, sizeof *narrow * (size_t)w->sizes[axis], narrow);
    free(wide);
    free(narrow);
    return list;
}

static void prepare_gather(cublas_job *c) {
    const lines *m = &c->product.matrix;
    const operand *matrix = &c->job.workload->inputs[0];
    const bool is_whole = matrix->picks[m->along] == WHOLE && (m->length | m->pitch | matrix->offset) % 4 == 0;
    c->gather = is_whole ? gather_whole_lines : gather_elements;
    c->dense = job_extra(&c->job, sizeof(float) * (size_t)(m->count * m->length), NULL);
    c->line_list = device_list(&c->job, m->across);
    c->place_list = device_list(&c->job, m->along);
    c->gather_items = 1024;
    const double in_large_groups = job_try(&c->job);
    c->gather_items = 256;
    if (job_try(&c->job) > in_large_groups)
        c->gather_items = 1024;
}

static void *prepare_product(pk_queue *queue, const workload *w) {
    const pk_dtype type = w->output.type;
    product p;
    if (!as_product(w, &p))
        return NULL;
    const bool is_plain = w->operation == MATVEC && p.batches == 1 && !p.matrix.is_gathered;
    if (type != PK_F32 && !(is_plain && (type == PK_F16 || type == PK_F64 || type == PK_C64)))
        return NULL;
    cublas_job *c = job_create(sizeof *c, queue, w, call_product);
    c->product = p;
    if (p.matrix.is_gathered)
        prepare_gather(c);
    if (w->operation == MATVEC) {
        const double by_gemv = job_try(&c->job);
        c->uses_gemm = true;
        c->uses_gemm = job_try(&c->job) < by_gemv;
    }
    job_clear_output(&c->job);
    return c;
}

/* geam adds two matrices, either of which may be transposed. A vector is given to it as a matrix of long columns. */
static void call_geam(job *j, place x) {
    const workload *w = j->workload;
    const float alpha = w->operation == AXPY ? 0.5f : 1, beta = 1;
    const int along = w->output.order[w->rank - 1];
    int64_t length = w->sizes[along];
    while (w->rank == 1 && length > 16384 && length % 2 == 0)
        length /= 2;
    const int m = (int)length, n = (int)((memory_count(w, &w->output) - w->output.offset) / length);
    const bool x_is_along = w->inputs[0].order[w->rank - 1] == along;
    const bool y_is_along = w->inputs[1].order[w->rank - 1] == along;
    CHECK(cublasSgeam(handle, x_is_along ? CUBLAS_OP_N : CUBLAS_OP_T, y_is_along ? CUBLAS_OP_N : CUBLAS_OP_T, m, n,
                      &alpha, x.memory, x_is_along ? m : n, &beta, j->y.memory, y_is_along ? m : n, j->z.memory, m));
}

/* Column-major BLAS sees the transposes. Its default mode does not round f32 to TF32. */
static void call_gemm(job *j, place x) {
    const workload *w = j->workload;
    const int m = (int)w->sizes[0], n = (int)w->sizes[1], k = (int)w->sizes[2];
    if (w->output.type == PK_F64)
        CHECK(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &(double){1}, j->y.memory, n, x.memory, k,
                          &(double){0}, j->z.memory, n));
    else
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &(float){1}, j->y.memory, n, x.memory, k,
                          &(float){0}, j->z.memory, n));
}

static void *prepare(void *queue, const workload *w) {
    if (is_product(w->operation))
        return prepare_product(queue, w);
    if (is_matrix_product(w))
        return job_create(sizeof(job), queue, w, call_gemm);
    const bool is_geam = (w->operation == ADD || w->operation == AXPY) && w->rank <= 2 && is_full_f32(w, &w->output) &&
                         is_full_f32(w, &w->inputs[0]) && is_full_f32(w, &w->inputs[1]);
    return is_geam ? job_create(sizeof(job), queue, w, call_geam) : NULL;
}

bool open_cublas(contender *peer, const pk_device_info *device) {
    if (strcmp(device->backend, "cuda") != 0)
        return false;
    void *stream;
    *peer = device_peer("cuBLAS", device->selector, prepare);
    must(pk_queue_stream(peer->state, &stream));
    CHECK(cudaSetDevice(ordinal_of(device)));
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, stream));
    /* Its faster symmetric product, although that does not give the same bits in every run. */
    CHECK(cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_ALLOWED));
    cudaLibrary_t library = compile_cuda(ordinal_of(device), gathers);
    CHECK(cudaLibraryGetKernel(&gather_elements, library, "elements"));
    CHECK(cudaLibraryGetKernel(&gather_whole_lines, library, "whole_lines"));
    return true;
}
