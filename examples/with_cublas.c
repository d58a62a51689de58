/* A program that owns its CUDA memory and stream, and alternates cuBLAS and Polykern in that stream: first directly,
 * and then captured into a graph of its own. Each round is y = A x, then x = y / max(|y|), which finds A's largest
 * eigenvalue. The last columns of each round go through Polykern as a gathered view. */
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include "example.h"

enum { N = 2000, LDA = 2003, HALF = N / 2, ROUNDS = 6 };

static void check(int result) {
    if (result != 0) {
        fprintf(stderr, "a CUDA call failed with %d\n", result);
        exit(1);
    }
}

typedef struct solver {
    cublasHandle_t blas;
    float *a, *x, *y;
    pk_queue *q;
    pk_array *rest, *x_rest, *X, *Y, *largest;
    pk_plan *product;
} solver;

static void adopt(solver *s, cudaStream_t stream, const int64_t *columns) {
    pk_array *A;
    must(pk_queue_wrap(&s->q, "cuda", stream, NULL));
    must(pk_array_wrap(&A, s->q, PK_F32, PK_SHAPE(N, N), s->a, PK_PARAMS(pk_wrap_params, .leading_dimension = LDA)));
    must(pk_array_wrap(&s->X, s->q, PK_F32, PK_SHAPE(N), s->x, NULL));
    must(pk_array_wrap(&s->Y, s->q, PK_F32, PK_SHAPE(N), s->y, NULL));

    const pk_index picked = pk_index_list(PK_I64, HALF, columns, 0);
    must(pk_array_view(&s->rest, s->q, A, PK_INDEX(PK_WHOLE, picked)));
    must(pk_array_view(&s->x_rest, s->q, s->X, PK_INDEX(picked)));
    must(pk_array_create(&s->largest, s->q, PK_F32, 0, NULL, NULL));
    must(pk_matvec_prepare(&s->product, s->q, s->Y, s->rest, s->x_rest,
                           PK_PARAMS(pk_matvec_params, .beta = pk_real(1))));
    pk_array_release(A);
}

static void queue_round(const solver *s) {
    const float one = 1, zero = 0;
    check(cublasSgemv(s->blas, CUBLAS_OP_N, N, HALF, &one, s->a, LDA, s->x, 1, &zero, s->y, 1));
    must(pk_plan_run(s->q, s->product, 0, NULL, NULL));
    check(cublasScopy(s->blas, N, s->y, 1, s->x, 1));
    must(pk_reduce(s->q, s->largest, PK_MAX, "abs(x)", PK_ARGS(PK_ARG("x", s->X)), NULL));
    must(pk_map(s->q, "x /= largest", PK_ARGS(PK_ARG("x", s->X), PK_ARG("largest", s->largest)), NULL));
}

static void run_captured(const solver *s, cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    queue_round(s);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    check(cudaGraphDestroy(graph));
    for (int round = 0; round < ROUNDS / 2; round++)
        check(cudaGraphLaunch(ready, stream));
    check(cudaGraphExecDestroy(ready));
}

/* The same rounds on the host. Returns the eigenvalue. */
static double iterate_on_host(const float *a, double *x) {
    double largest = 0, *y = allocate(N, sizeof *y);
    for (int round = 0; round < ROUNDS; round++) {
        largest = 0;
        for (int i = 0; i < N; i++) {
            y[i] = 0;
            for (int j = 0; j < N; j++)
                y[i] += a[i + j * LDA] * x[j];
            largest = fmax(largest, fabs(y[i]));
        }
        for (int i = 0; i < N; i++)
            x[i] = y[i] / largest;
    }
    free(y);
    return largest;
}

int main(void) {
    float *a = random_floats((int64_t)LDA * N), *x = random_floats(N), largest;
    double *wanted = allocate(N, sizeof *wanted);
    int64_t columns[HALF];
    for (int i = 0; i < N; i++) {
        a[i + i * LDA] += (float)i; /* which spreads the eigenvalues, so that every round counts */
        wanted[i] = x[i];
        columns[i % HALF] = HALF + i * 37 % HALF;
    }
    solver s;
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cublasCreate(&s.blas) || cublasSetStream(s.blas, stream));
    check(cudaMalloc((void **)&s.a, sizeof *a * (LDA + 2) * N));
    s.x = s.a + (size_t)LDA * N;
    s.y = s.x + N;
    check(cudaMemcpyAsync(s.a, a, sizeof *a * LDA * N, cudaMemcpyHostToDevice, stream));
    check(cudaMemcpyAsync(s.x, x, sizeof *x * N, cudaMemcpyHostToDevice, stream));

    adopt(&s, stream, columns);
    for (int round = 0; round < ROUNDS / 2; round++)
        queue_round(&s);
    run_captured(&s, stream);
    check(cudaMemcpyAsync(x, s.x, sizeof *x * N, cudaMemcpyDeviceToHost, stream));
    must(pk_array_read(s.q, s.largest, &largest, sizeof largest));

    expect(largest, iterate_on_host(a, wanted), 1e-5 * largest);
    for (int i = 0; i < N; i++)
        expect(x[i], wanted[i], 1e-5);
    printf("%d rounds of cuBLAS and Polykern, half of them as a graph, match the host\n", ROUNDS);

    pk_plan_release(s.product);
    pk_array *all[] = {s.rest, s.x_rest, s.X, s.Y, s.largest};
    for (size_t i = 0; i < sizeof all / sizeof(pk_array *); i++)
        pk_array_release(all[i]);
    pk_queue_release(s.q);
    check(cublasDestroy(s.blas) || cudaFree(s.a) || cudaStreamDestroy(stream));
    free(a), free(x), free(wanted);
    return 0;
}
