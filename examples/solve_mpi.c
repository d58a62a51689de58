/* mpirun -n 4 solve_mpi FILE.mtx [SOLUTION]
 *
 * The problem of solve.c, with the rows of the matrix split over the ranks: conjugate gradients on
 * A[free, free] x = 1. Each rank's device holds only its own rows, and its own part of each vector. Rank 0 writes x
 * to the file SOLUTION, if one is named. The matrix is held densely, whatever its size. */
#include <math.h>
#include <polykern/mpi.h>
#include <stdlib.h>

#include "tools/matrix_market.h"

enum { FIXED_EVERY = 10 };
static const double tolerance = 1e-10;

static pk_queue *q;
static pk_mpi_comm *comm;
static int rank, rank_count;

/* One rank may give up by itself: the others' next call fails, and brings them here too. */
static _Noreturn void give_up(const char *message) {
    fprintf(stderr, "solve_mpi, rank %d: %s\n", rank, message);
    pk_mpi_comm_release(comm);
    MPI_Finalize();
    exit(1);
}

static void check(pk_status status) {
    if (status != PK_OK)
        give_up(pk_last_error());
}

static pk_array *unset(pk_dtype type, int axes, int64_t length) {
    pk_array *array;
    check(pk_array_create(&array, q, type, axes, &length, NULL));
    return array;
}

/* Every rank gets the same bits, so all take the same branches. */
static double dot(const pk_array *u, const pk_array *v) {
    pk_array *sum = unset(PK_F64, 0, 0);
    check(pk_reduce(q, sum, PK_SUM, "real(conj(u) * v)", PK_ARGS(PK_ARG("u", u), PK_ARG("v", v)), NULL));
    check(pk_mpi_all_reduce(comm, sum, PK_SUM, sum, NULL));
    double value;
    check(pk_array_read(q, sum, &value, sizeof value));
    pk_array_release(sum);
    return value;
}

/* With the diagonal d as preconditioner. Returns the number of iterations, and leaves the true residual in r. */
static int64_t conjugate_gradients(pk_array *x, pk_array *r, const pk_array *A, const pk_array *d) {
    const int64_t rows = pk_array_extent(A, 0), n = pk_array_extent(A, 1);
    const pk_dtype type = pk_array_dtype(x);
    pk_array *z = unset(type, 1, rows), *p = unset(type, 1, rows), *Ap = unset(type, 1, rows);
    check(pk_map(q, "x = 0; r = 1; z = r / d; p = z",
                 PK_ARGS(PK_ARG("x", x), PK_ARG("r", r), PK_ARG("z", z), PK_ARG("p", p), PK_ARG("d", d)), NULL));
    double rz = dot(r, z);
    int64_t iteration = 0;
    for (; dot(r, r) > tolerance * tolerance * (double)n && iteration < 10 * n; iteration++) {
        check(pk_mpi_matvec(comm, Ap, A, p, NULL));
        const double a = rz / dot(p, Ap), old_rz = rz;
        check(pk_map(q, "x += a * p; r -= a * Ap; z = r / d",
                     PK_ARGS(PK_ARG("a", a), PK_ARG("x", x), PK_ARG("p", p), PK_ARG("r", r), PK_ARG("Ap", Ap),
                             PK_ARG("z", z), PK_ARG("d", d)),
                     NULL));
        rz = dot(r, z);
        check(pk_map(q, "p = z + b * p", PK_ARGS(PK_ARG("p", p), PK_ARG("z", z), PK_ARG("b", rz / old_rz)), NULL));
    }
    check(pk_fill(q, r, pk_integer(1)));
    check(pk_mpi_matvec(comm, r, A, x, PK_PARAMS(pk_matvec_params, .alpha = pk_real(-1), .beta = pk_real(1))));
    pk_array_release(z);
    pk_array_release(p);
    pk_array_release(Ap);
    return iteration;
}

static void write_values(const char *path, const pk_array *vector) {
    const size_t parts = pk_array_dtype(vector) == PK_C128 ? 2 : 1, count = parts * (size_t)pk_array_count(vector);
    double *values = malloc(count * sizeof *values);
    check(pk_array_read(q, vector, values, count * sizeof *values));
    FILE *file = fopen(path, "w");
    for (size_t i = 0; file && i < count; i++)
        fprintf(file, "%.17g%c", values[i], (i + 1) % parts ? ' ' : '\n');
    free(values);
    if (!file || ferror(file) || fclose(file) != 0)
        give_up("cannot write the solution");
}

static void save(const char *path, const pk_array *x, int64_t n) {
    pk_array *whole = unset(pk_array_dtype(x), 1, n);
    check(pk_mpi_all_gather(comm, whole, x, NULL));
    if (rank == 0)
        write_values(path, whole);
    pk_array_release(whole);
}

/* Where the free unknown k is in the file's matrix. */
static int64_t place_of(int64_t k) {
    return k + k / (FIXED_EVERY - 1);
}

/* `count` rows of A[free, free] from `first` on, as a view of the block of the matrix that they lie in. */
static pk_array *load_rows(const host_matrix *m, int64_t n, int64_t first, int64_t count) {
    int64_t *places = malloc(sizeof *places * (size_t)(n + count));
    if (!places)
        give_up("out of memory");
    const int64_t top = count ? place_of(first) : 0, height = count ? place_of(first + count - 1) + 1 - top : 0;
    for (int64_t k = 0; k < n + count; k++)
        places[k] = k < n ? place_of(k) : place_of(first + k - n) - top;
    pk_array *block, *rows;
    check(pk_array_create(&block, q, m->is_complex ? PK_C128 : PK_F64, PK_SHAPE(height, m->columns),
                          m->values + top * m->columns * (m->is_complex ? 2 : 1)));
    check(pk_array_view(&rows, q, block,
                        PK_INDEX(pk_index_list(PK_I64, count, places + n, 0), pk_index_list(PK_I64, n, places, 0))));
    pk_array_release(block);
    free(places);
    return rows;
}

static bool solve(const host_matrix *m, const char *solution) {
    const int64_t n = m->rows - m->rows / FIXED_EVERY;
    const int64_t first = n * rank / rank_count, rows = n * (rank + 1) / rank_count - first;
    pk_array *A = load_rows(m, n, first, rows), *d;
    pk_array *x = unset(pk_array_dtype(A), 1, rows), *r = unset(pk_array_dtype(A), 1, rows);
    check(pk_array_diagonal(&d, q, A, first));

    const int64_t iterations = conjugate_gradients(x, r, A, d);
    const double residual = sqrt(dot(r, r) / (double)n);
    const bool has_converged = residual < 100 * tolerance;
    if (rank == 0)
        printf("%s after %lld iterations on %lld free unknowns and %d ranks; relative residual %.2e\n",
               has_converged ? "converged" : "did not converge (is the matrix positive definite?)",
               (long long)iterations, (long long)n, rank_count, residual);
    if (solution)
        save(solution, x, n);
    pk_array_release(r);
    pk_array_release(x);
    pk_array_release(d);
    pk_array_release(A);
    return has_converged;
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fputs("usage: mpirun -n RANKS solve_mpi FILE.mtx [SOLUTION]\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    check(pk_mpi_queue_create(&q, MPI_COMM_WORLD, NULL));
    check(pk_mpi_comm_create(&comm, q, MPI_COMM_WORLD, NULL));

    pk_device_info device = {.size = sizeof device};
    check(pk_queue_device(q, &device));
    printf("rank %d: %s (%s), %s\n", rank, device.selector, device.name,
           pk_mpi_uses_device_pointers(comm) ? "by device pointers" : "through the host");
    host_matrix m;
    char message[LINES_MESSAGE_BYTES];
    if (!matrix_read_dense(&m, argv[1], device.largest_allocation * rank_count, message))
        give_up(message);
    if (m.rows != m.columns || m.rows == 0)
        give_up("the matrix must be square and not empty");
    const bool has_converged = solve(&m, argc == 3 ? argv[2] : NULL);
    matrix_free(&m);

    pk_mpi_comm_release(comm);
    pk_queue_release(q);
    MPI_Finalize();
    return !has_converged;
}
