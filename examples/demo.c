/* A map, a reduction, a strided and a gathered mat-vec and a kernel of our own, each checked against the host. */
#include <math.h>
#include <polykern/polykern.h>
#include <stdio.h>
#include <stdlib.h>

static const char source[] = "kernel smooth<T>(T B[:, :], const T A[:, :]) {\n"
                             "    index i = global_id(0), j = global_id(1), last = size(A, 1) - 1;\n"
                             "    B[i, j] = 0.5 * A[i, j] + 0.25 * (A[i, max(j - 1, 0)] + A[i, min(j + 1, last)]);\n"
                             "}\n";

static pk_queue *q;
static pk_program *program;
static int64_t n, *rows, *columns; /* the lists of the view V, which has n / 2 of each */
static float *host_A;
static pk_array *A, *B, *V, *x, *y, *total;

static void check(pk_status status) {
    if (status != PK_OK) {
        fprintf(stderr, "%s\n", pk_last_error());
        exit(1);
    }
}

static void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

static uint32_t random_bits(void) {
    static uint32_t state = 1;
    return (state = state * 747796405u + 2891336453u) >> 8;
}

static pk_status run_map(void) {
    return pk_map(q, "b = s * a + 1", PK_ARGS(PK_ARG("b", B), PK_ARG("a", A), PK_ARG("s", 2.5)), NULL);
}

static double host_map(int64_t k) {
    return 2.5 * host_A[k] + 1;
}

static pk_status run_reduce(void) {
    return pk_reduce(q, total, PK_SUM, "a * a", PK_ARGS(PK_ARG("a", A)), NULL);
}

static double host_reduce(int64_t unused) {
    double sum = 0;
    for (int64_t k = 0; k < n * n; k++)
        sum += (double)host_A[k] * host_A[k];
    return sum;
}

static pk_status run_matvec(void) {
    return pk_matvec(q, y, V, x, NULL);
}

static double host_matvec(int64_t i) {
    double sum = 0;
    for (int64_t j = 0; j < n / 2; j++)
        sum += (double)host_A[rows[i] * n + columns[j]] * host_A[j];
    return sum;
}

static pk_status run_kernel(void) {
    return pk_launch(q, program, "smooth", PK_SHAPE(n, n), PK_ARGS(PK_ARG("B", B), PK_ARG("A", A)), NULL);
}

static double host_kernel(int64_t k) {
    return 0.5 * host_A[k] + 0.25 * (host_A[k - (k % n > 0)] + host_A[k + (k % n < n - 1)]);
}

/* `matrices` is how much memory the step must move, in units of A. */
static bool show(const char *name, pk_status (*run)(void), pk_array *out, double (*expected)(int64_t),
                 double matrices) {
    enum { REPEATS = 10 };
    const int64_t count = pk_array_count(out);
    float *result = allocate(count, sizeof *result);
    check(pk_fill(q, out, pk_real(NAN)));
    check(run());
    check(pk_array_read(q, out, result, (size_t)count * sizeof *result));
    bool is_right = true;
    for (int64_t k = 0; k < count && is_right; k++) {
        const double wanted = expected(k);
        is_right = fabs(result[k] - wanted) <= 1e-5 * wanted;
    }
    free(result);

    pk_event *start, *end;
    double seconds;
    check(pk_event_record(&start, q));
    for (int i = 0; i < REPEATS; i++)
        check(run());
    check(pk_event_record(&end, q));
    check(pk_event_elapsed(start, end, &seconds));
    pk_event_release(start);
    pk_event_release(end);
    printf("%-34s %10.1f us %8.1f GB/s   %s\n", name, seconds / REPEATS * 1e6,
           matrices * 4e-9 * (double)(n * n) * REPEATS / seconds, is_right ? "matches the host" : "WRONG");
    return is_right;
}

/* A random half of the indices, in random order. */
static void shuffle(int64_t *list) {
    for (int64_t i = 0; i < n; i++) {
        const int64_t k = random_bits() % (i + 1);
        list[i] = list[k];
        list[k] = i;
    }
}

static bool show_all(void) {
    bool all_right = show("map: b = s * a + 1", run_map, B, host_map, 2);
    all_right &= show("reduce: sum of a * a", run_reduce, total, host_reduce, 1);

    for (int64_t i = 0; i < n / 2; i++)
        rows[i] = columns[i] = 2 * i;
    check(pk_array_view(&V, q, A, PK_INDEX(PK_RANGE_BY(0, n, 2), PK_RANGE_BY(0, n, 2))));
    all_right &= show("strided mat-vec: A[::2, ::2] x", run_matvec, y, host_matvec, 0.5);
    pk_array_release(V);

    shuffle(rows);
    shuffle(columns);
    check(pk_array_view(&V, q, A,
                        PK_INDEX(pk_index_list(PK_I64, n / 2, rows, 0), pk_index_list(PK_I64, n / 2, columns, 0))));
    all_right &= show("gathered mat-vec: A[rows, cols] x", run_matvec, y, host_matvec, 0.5);
    pk_array_release(V);

    check(pk_program_create(&program, source, NULL));
    all_right &= show("a user's kernel: smooth", run_kernel, B, host_kernel, 2);
    pk_program_release(program);
    return all_right;
}

int main(void) {
    pk_device_info device = {.size = sizeof device};
    check(pk_queue_create(&q, NULL));
    check(pk_queue_device(q, &device));
    for (n = device.is_cpu ? 4096 : 16384;
         n > 256 && (4 * n * n > device.largest_allocation || 32 * n * n > device.memory);)
        n /= 2;
    printf("%s (%s), with A %lld x %lld in f32\n\n", device.selector, device.name, (long long)n, (long long)n);

    host_A = allocate(n * n, sizeof *host_A);
    rows = allocate(n, sizeof *rows);
    columns = allocate(n, sizeof *columns);
    for (int64_t k = 0; k < n * n; k++)
        host_A[k] = (float)random_bits() * 0x1p-24f;
    check(pk_array_create(&A, q, PK_F32, PK_SHAPE(n, n), host_A));
    check(pk_array_create(&B, q, PK_F32, PK_SHAPE(n, n), NULL));
    check(pk_array_create(&x, q, PK_F32, PK_SHAPE(n / 2), host_A));
    check(pk_array_create(&y, q, PK_F32, PK_SHAPE(n / 2), NULL));
    check(pk_array_create(&total, q, PK_F32, 0, NULL, NULL));

    const bool all_right = show_all();
    puts("\nA mat-vec's bandwidth counts the whole of each row that it reads from: memory moves in blocks.");
    pk_array *arrays[] = {A, B, x, y, total};
    for (size_t i = 0; i < sizeof arrays / sizeof(pk_array *); i++)
        pk_array_release(arrays[i]);
    pk_queue_release(q);
    free(host_A);
    free(rows);
    free(columns);
    return !all_right;
}
