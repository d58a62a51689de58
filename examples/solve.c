/* solve FILE.mtx
 *
 * Conjugate gradients on A[free, free], for a symmetric or Hermitian positive definite matrix. Every tenth unknown
 * is fixed, as a boundary condition would fix it, and the rest solve A[free, free] x = 1.
 *
 * Of a dense matrix, the sub-matrix and its diagonal are views, so A is never copied. Of a large coordinate file, only
 * the sub-matrix's entries go to the device. The loop's scalars stay on the device, and the host looks at one of them
 * only now and then. */
#include <complex.h>
#include <math.h>
#include <polykern/polykern.h>
#include <stdlib.h>
#include <string.h>

#include "tools/matrix_market.h"
#include "tools/sparse_view.h"

enum { FIXED_EVERY = 10, CHECK_EVERY = 20 };
static const double tolerance = 1e-10;

static pk_queue *q;

/* A[free, free], in one of two forms, and its diagonal. */
typedef struct sub_matrix {
    pk_array *dense, *diagonal;
    pk_sparse *sparse;
} sub_matrix;

static void check(pk_status status) {
    if (status != PK_OK) {
        fprintf(stderr, "solve: %s\n", pk_last_error());
        exit(1);
    }
}

static _Noreturn void out_of_memory(void) {
    fputs("solve: out of memory\n", stderr);
    exit(1);
}

static void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory)
        out_of_memory();
    return memory;
}

static pk_array *zeros(pk_dtype type, int rank, int64_t length) {
    pk_array *array;
    check(pk_array_create(&array, q, type, rank, &length, NULL));
    check(pk_fill(q, array, pk_integer(0)));
    return array;
}

static void dot(pk_array *out, const pk_array *u, const pk_array *v) {
    check(pk_reduce(q, out, PK_SUM, "real(conj(u) * v)", PK_ARGS(PK_ARG("u", u), PK_ARG("v", v)), NULL));
}

/* With the diagonal d as preconditioner. x starts at zero. Returns the number of iterations. */
static int64_t conjugate_gradients(pk_array *x, const sub_matrix *A) {
    const pk_array *d = A->diagonal;
    const int64_t n = pk_array_count(x);
    const pk_dtype type = pk_array_dtype(x);
    pk_array *r = zeros(type, 1, n), *z = zeros(type, 1, n), *p = zeros(type, 1, n), *Ap = zeros(type, 1, n);
    pk_array *rz = zeros(PK_F64, 0, 0), *old_rz = zeros(PK_F64, 0, 0), *pAp = zeros(PK_F64, 0, 0),
             *rr = zeros(PK_F64, 0, 0);
    check(pk_map(q, "r = 1; z = r / d; p = z", PK_ARGS(PK_ARG("r", r), PK_ARG("z", z), PK_ARG("p", p), PK_ARG("d", d)),
                 NULL));
    dot(rz, r, z);

    int64_t iteration = 0;
    for (double norm2 = (double)n; norm2 > tolerance * tolerance * (double)n && iteration < 10 * n + CHECK_EVERY;) {
        check(A->sparse ? pk_sparse_matvec(q, Ap, A->sparse, p, NULL) : pk_matvec(q, Ap, A->dense, p, NULL));
        dot(pAp, p, Ap);
        /* Between two checks the residual may reach exactly 0, and the steps after that must stand still. */
        check(pk_map(q, "auto a = rz == 0 ? 0 : rz / pAp; x += a * p; r -= a * Ap; z = r / d",
                     PK_ARGS(PK_ARG("rz", rz), PK_ARG("pAp", pAp), PK_ARG("x", x), PK_ARG("p", p), PK_ARG("r", r),
                             PK_ARG("Ap", Ap), PK_ARG("z", z), PK_ARG("d", d)),
                     NULL));
        check(pk_copy(q, old_rz, rz));
        dot(rz, r, z);
        check(pk_map(q, "p = z + (old_rz == 0 ? 0 : rz / old_rz) * p",
                     PK_ARGS(PK_ARG("p", p), PK_ARG("z", z), PK_ARG("rz", rz), PK_ARG("old_rz", old_rz)), NULL));
        if (++iteration % CHECK_EVERY == 0) {
            dot(rr, r, r);
            check(pk_array_read(q, rr, &norm2, sizeof norm2));
        }
    }
    pk_array *all[] = {r, z, p, Ap, rz, old_rz, pAp, rr};
    for (size_t i = 0; i < sizeof all / sizeof(pk_array *); i++)
        pk_array_release(all[i]);
    return iteration;
}

static double complex element(const double *values, bool is_complex, int64_t i) {
    return is_complex ? values[2 * i] + values[2 * i + 1] * I : values[i];
}

/* Where the free unknown k is in the file's matrix, and the other way round. */
static int64_t place_of(int64_t k) {
    return k + k / (FIXED_EVERY - 1);
}

static int64_t unknown_at(int64_t place) {
    return place - place / FIXED_EVERY;
}

static bool is_free(int64_t place) {
    return (place + 1) % FIXED_EVERY != 0;
}

/* |1 - A[free, free] x| / |1|, worked out again on the host. */
static double true_residual(const host_matrix *m, const pk_array *x) {
    const int64_t n = pk_array_count(x);
    const size_t size = pk_dtype_size(pk_array_dtype(x));
    double *solution = allocate(n, size), sum = 0;
    check(pk_array_read(q, x, solution, (size_t)n * size));
    for (int64_t i = 0, k = 0; i < n; i++) {
        double complex residual = 1;
        for (int64_t j = 0; !m->is_sparse && j < n; j++)
            residual -= element(m->values, m->is_complex, place_of(i) * m->columns + place_of(j)) *
                        element(solution, m->is_complex, j);
        for (; m->is_sparse && k < m->entries.count && m->entries.items[k].row <= place_of(i); k++) {
            const entry *e = &m->entries.items[k];
            if (is_free(e->row) && is_free(e->column))
                residual -=
                    element(e->value, m->is_complex, 0) * element(solution, m->is_complex, unknown_at(e->column));
        }
        sum += creal(residual * conj(residual));
    }
    free(solution);
    return sqrt(sum / (double)n);
}

static void load_dense(sub_matrix *A, const host_matrix *m, pk_dtype type, pk_index free_indices) {
    pk_array *whole;
    check(pk_array_create(&whole, q, type, PK_SHAPE(m->rows, m->columns), m->values));
    check(pk_array_view(&A->dense, q, whole, PK_INDEX(free_indices, free_indices)));
    check(pk_array_diagonal(&A->diagonal, q, A->dense, 0));
    pk_array_release(whole);
}

static void load_sparse(sub_matrix *A, const host_matrix *m, pk_dtype type, pk_index free_indices) {
    sparse_view view;
    if (!sparse_view_take(&view, m, free_indices, free_indices, false))
        out_of_memory();
    check(sparse_view_upload(&A->sparse, q, &view));
    sparse_view_free(&view);

    const size_t size = pk_dtype_size(type);
    char *diagonal = allocate(free_indices.count, size);
    for (int64_t k = 0; k < m->entries.count; k++) {
        const entry *e = &m->entries.items[k];
        if (e->row == e->column && is_free(e->row))
            memcpy(diagonal + size * (size_t)unknown_at(e->row), e->value, size);
    }
    check(pk_array_create(&A->diagonal, q, type, PK_SHAPE(free_indices.count), diagonal));
    free(diagonal);
}

static bool solve(const host_matrix *m) {
    const pk_dtype type = m->is_complex ? PK_C128 : PK_F64;
    const int64_t n = m->rows - m->rows / FIXED_EVERY;
    int64_t *free_list = allocate(n, sizeof *free_list);
    for (int64_t k = 0; k < n; k++)
        free_list[k] = place_of(k);
    sub_matrix A = {0};
    (m->is_sparse ? load_sparse : load_dense)(&A, m, type, pk_index_list(PK_I64, n, free_list, 0));
    free(free_list);

    pk_array *x = zeros(type, 1, n);
    const int64_t iterations = conjugate_gradients(x, &A);
    const double residual = true_residual(m, x);
    const bool has_converged = residual < 100 * tolerance;
    printf("%s after %lld iterations on %lld free unknowns; relative residual %.2e\n",
           has_converged ? "converged" : "did not converge (is the matrix positive definite?)", (long long)iterations,
           (long long)n, residual);
    pk_array_release(x);
    pk_array_release(A.dense);
    pk_array_release(A.diagonal);
    pk_sparse_release(A.sparse);
    return has_converged;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: solve FILE.mtx\n", stderr);
        return 2;
    }
    pk_device_info device = {.size = sizeof device};
    check(pk_queue_create(&q, NULL));
    check(pk_queue_device(q, &device));
    host_matrix m;
    char message[LINES_MESSAGE_BYTES];
    if (!matrix_read(&m, argv[1], device.largest_allocation, message)) {
        fprintf(stderr, "solve: %s\n", message);
        return 1;
    }
    const bool is_square = m.rows == m.columns && m.rows > 0;
    if (is_square)
        printf("%s (%s)\n", device.selector, device.name);
    else
        fprintf(stderr, "solve: the matrix is %lld x %lld, but must be square and not empty\n", (long long)m.rows,
                (long long)m.columns);
    const bool has_converged = is_square && solve(&m);
    matrix_free(&m);
    pk_queue_release(q);
    return !has_converged;
}
