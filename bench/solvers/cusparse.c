#include <cusparse.h>

#include "bench/cuda_support.h"
#include "bench/solvers/peers.h"
#include "bench/timing.h"

typedef struct product {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t A;
    cusparseDnVecDescr_t x, y;
    cudaDataType type;
    cusparseSpMVAlg_t way;
    const void *one, *zero;
    void *scratch;
} product;

#define OPERANDS(m) \
    (m)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, (m)->one, (m)->A, (m)->x, (m)->zero, (m)->y, (m)->type, (m)->way

static pk_status multiply(void *state, int number) {
    const product *m = state;
    CHECK(cusparseSpMV(OPERANDS(m), m->scratch));
    return PK_OK;
}

static double time_one_way(const problem *p, product *m) {
    size_t bytes;
    pk_array *scratch;
    CHECK(cusparseCreateCsr(&m->A, p->rows, p->rows, pk_array_count(p->values), address_of(p, p->starts),
                            address_of(p, p->indices), address_of(p, p->values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, m->type));
    CHECK(cusparseSpMV_bufferSize(OPERANDS(m), &bytes));
    must(pk_array_create(&scratch, p->queue, PK_U8, PK_SHAPE((int64_t)bytes + 1), NULL));
    m->scratch = address_of(p, scratch);
    CHECK(cusparseSpMV_preprocess(OPERANDS(m), m->scratch));
    const double seconds = time_checked(p, "cuSPARSE", multiply, m);
    CHECK(cusparseDestroySpMat(m->A));
    pk_array_release(scratch);
    return seconds;
}

double time_cusparse(const problem *p, int ordinal) {
    static const float singles[] = {0, 1};
    static const double doubles[] = {0, 1};
    if (p->of->work != SPARSE)
        return 0;
    product m = p->of->type == PK_F64 ? (product){.type = CUDA_R_64F, .one = &doubles[1], .zero = &doubles[0]}
                                      : (product){.type = CUDA_R_32F, .one = &singles[1], .zero = &singles[0]};
    void *stream;
    must(pk_queue_stream(p->queue, &stream));
    CHECK(cudaSetDevice(ordinal));
    CHECK(cusparseCreate(&m.handle));
    CHECK(cusparseSetStream(m.handle, stream));
    CHECK(cusparseCreateDnVec(&m.x, p->rows, address_of(p, p->x), m.type));
    CHECK(cusparseCreateDnVec(&m.y, p->rows, address_of(p, p->out), m.type));
    double best = 0;
    for (int i = 0; i < 2; i++) {
        m.way = i ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_CSR_ALG1;
        const double seconds = time_one_way(p, &m);
        best = seconds > 0 && (best == 0 || seconds < best) ? seconds : best;
    }
    CHECK(cusparseDestroyDnVec(m.x));
    CHECK(cusparseDestroyDnVec(m.y));
    CHECK(cusparseDestroy(m.handle));
    return best;
}
