#include "tests/support/blas.h"

#include "core/base/dtype.h"
#include "core/runtime/queue.h"
#include "tests/support/numbers.h"

blas_watch blas;
static const pk_backend *real;
static bool stands_in;

/* The part of a buffer that a matrix spans. */
typedef struct host_matrix {
    pk_matrix layout;
    size_t offset, bytes;
    void *elements;
} host_matrix;

static int64_t place_in(const pk_matrix *m, int64_t batch, int64_t row, int64_t column) {
    return batch * m->batch_stride + (m->is_transposed ? column * m->pitch + row : row * m->pitch + column);
}

static host_matrix fetch(void *context, void *stream, void *memory, pk_matrix m, const int64_t *sizes) {
    assert_true(m.pitch >= sizes[m.is_transposed ? 1 : 2] && m.batch_stride >= 0 && m.offset >= 0);
    assert_true(!m.is_conjugated || (m.is_transposed && pk_is_complex(m.type)));
    const size_t size = pk_dtype_size(m.type),
                 bytes = size * (size_t)(place_in(&m, sizes[0] - 1, sizes[1] - 1, sizes[2] - 1) + 1);
    const host_matrix got = {m, size * (size_t)m.offset, bytes, keep_memory(bytes)};
    OK(real->read(context, stream, memory, got.offset, got.elements, bytes));
    OK(real->stream_wait(context, stream));
    return got;
}

static number element(const host_matrix *m, int64_t batch, int64_t row, int64_t column) {
    const number n = load_number(m->layout.type, m->elements, place_in(&m->layout, batch, row, column));
    return m->layout.is_conjugated ? conj(n) : n;
}

/* As BLAS may, it reads no operand if alpha is 0. */
static pk_status multiply_on_host(void *context, void *stream, const pk_gemm *g, void *const *memory) {
    assert_true(g->left.type == g->right.type && !pk_is_integer(g->left.type) && !g->out.is_transposed);
    assert_true(g->out.type == g->left.type || (pk_is_half(g->left.type) && g->out.type == PK_F32));
    const host_matrix out = fetch(context, stream, memory[PK_GEMM_OUT], g->out,
                                  (int64_t[]){g->batches, g->rows, g->columns}),
                      left = fetch(context, stream, memory[PK_GEMM_LEFT], g->left,
                                   (int64_t[]){g->batches, g->rows, g->terms}),
                      right = fetch(context, stream, memory[PK_GEMM_RIGHT], g->right,
                                    (int64_t[]){g->batches, g->terms, g->columns});
    const bool is_void = pk_needs_f64(g->out.type) ? g->alpha == 0 : (float)g->alpha == 0;
    for (int64_t i = 0; i < g->batches * g->rows * g->columns; i++) {
        const int64_t batch = i / g->columns / g->rows, row = i / g->columns % g->rows, column = i % g->columns;
        number sum = 0;
        for (int64_t term = 0; term < g->terms && !is_void; term++)
            sum += element(&left, batch, row, term) * element(&right, batch, term, column);
        sum = g->alpha * sum + (g->beta == 0 ? 0 : g->beta * element(&out, batch, row, column));
        store_number(g->out.type, out.elements, place_in(&g->out, batch, row, column), sum);
    }
    OK(real->write(context, stream, memory[PK_GEMM_OUT], out.offset, out.elements, out.bytes));
    return real->stream_wait(context, stream);
}

static bool is_always_faster(void *context, const pk_gemm *gemm, double copied) {
    return true;
}

static pk_status open_library(void *context, pk_dtype type) {
    if (blas.opening != PK_OK)
        return pk_fail(blas.opening, "the test has hidden the library");
    return stands_in ? PK_OK : real->gemm_open(context, type);
}

static pk_status multiply(void *context, void *stream, const pk_gemm *gemm, void *const *memory) {
    blas.products++;
    blas.last = *gemm;
    return (stands_in ? multiply_on_host : real->gemm)(context, stream, gemm, memory);
}

static pk_status allocate(void *context, size_t bytes, void **memory) {
    if (blas.most_allocated && (int64_t)bytes > blas.most_allocated)
        return pk_fail(PK_ERROR_DEVICE_MEMORY, "the test allows no more memory");
    return real->allocate(context, bytes, memory);
}

void force_blas(void) {
    static pk_backend forcing;
    blas = (blas_watch){0};
    if (real)
        return;
    real = q->device->backend;
    stands_in = !real->gemm || real->gemm_open(q->device->context, PK_BF16) != PK_OK;
    print_message("The products are %s.\n", stands_in ? "a stand-in's, on the host" : real->blas_name);
    forcing = *real;
    forcing.blas_name = "the library";
    forcing.gemm_is_faster = is_always_faster;
    forcing.gemm_open = open_library;
    forcing.gemm = multiply;
    forcing.allocate = allocate;
    if (stands_in) /* which waits, and so cannot be captured */
        forcing.graph_begin = NULL;
    q->device->backend = &forcing;
}
