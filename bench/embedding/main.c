/* polykern-bench-embedding
 *
 * What the ways of calling cost on the chosen device: tiny calls back to back beside the vendor's bare launch, a first
 * call, and a large mat-vec as a plan and through index sets. docs/performance.md explains the method. */
#include <math.h>
#include <polykern/polykern.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/embedding/arrays.h"
#include "bench/embedding/tiny_calls.h"

typedef struct product {
    pk_array *y, *A, *x;
    pk_plan *plan; /* NULL for an ordinary call */
} product;

static void multiply(const product *p) {
    must(p->plan ? pk_plan_run(q, p->plan, PK_ARGS(PK_ARG("y", p->y), PK_ARG("A", p->A), PK_ARG("x", p->x)), NULL)
                 : pk_matvec(q, p->y, p->A, p->x, NULL));
}

static double time_large(void *state, int first, int count) {
    const double start = now();
    for (int i = 0; i < count; i++)
        multiply(state);
    must(pk_queue_wait(q));
    return now() - start;
}

/* The first `count` of y must be what a reduction gives for the ordinary view. */
static void report(const char *name, product p, const product *plain) {
    const int64_t count = pk_array_count(plain->y);
    pk_array *wanted, *wrong, *y = view(p.y, PK_INDEX(PK_RANGE(0, count)));
    must(pk_fill(q, p.y, pk_real(NAN)));
    const double seconds = median_seconds(time_large, &p);
    bool is_wrong = false;
    must(pk_array_create(&wanted, q, PK_F32, PK_SHAPE(count), NULL));
    must(pk_array_wrap_host(&wrong, q, PK_BOOL, 0, NULL, &is_wrong, NULL));
    must(pk_reduce(q, wanted, PK_SUM, "A * x", PK_ARGS(PK_ARG("A", plain->A), PK_ARG("x", plain->x)),
                   PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(1))));
    must(pk_reduce(q, wrong, PK_ANY, "y != wanted", PK_ARGS(PK_ARG("y", y), PK_ARG("wanted", wanted)), NULL));
    if (is_wrong) {
        fprintf(stderr, "%s: the result is wrong\n", name);
        exit(1);
    }
    printf("| %s | %.1f | |\n", name, seconds * 1e6);
    pk_array_release(wanted), pk_array_release(wrong), pk_array_release(y);
}

static void report_large_plans(const product *whole, int64_t n) {
    product p = *whole;
    must(pk_matvec_prepare(&p.plan, q, p.y, p.A, p.x, NULL));
    report("n² as a plan", p, &p);
    p.A = view(p.A, PK_INDEX(PK_WHOLE, PK_RANGE(1, n)));
    p.x = view(p.x, PK_INDEX(PK_RANGE(1, n)));
    report("without its first column, in the general form", p, &p);
}

static void report_index_sets(const product *whole, int64_t n, int64_t share, bool is_sorted) {
    pk_array *indices, *count;
    pk_index_set *set;
    must(pk_array_create(&indices, q, PK_I32, PK_SHAPE(n), NULL));
    must(pk_array_create(&count, q, PK_I64, 0, NULL, &(int64_t){n / share}));
    must(pk_map(
        q, is_sorted ? "i = (position(0) * share + position(0) * 7919 % 13 % share) % n" : "i = position(0) * 7919 % n",
        PK_ARGS(PK_ARG("i", indices), PK_ARG("n", n), PK_ARG("share", share)), NULL));
    must(pk_index_set_create(&set, q, indices, PK_PARAMS(pk_index_set_params, .count = count)));
    const pk_index list = pk_index_array(view(indices, PK_INDEX(PK_RANGE(0, n / share))), 0),
                   used = PK_RANGE(0, n / share);
    const product listed = {
        .y = view(whole->y, 1, &used), .A = view(whole->A, PK_INDEX(list, list)), .x = view(whole->x, 1, &used)};
    const product picked = {.y = whole->y, .A = view(whole->A, PK_INDEX(PK_SET(set), PK_SET(set))), .x = whole->x};
    char name[96];
    snprintf(name, sizeof name, "`A[s,s] x`, 1/%d %s, as a list", (int)share, is_sorted ? "sorted" : "shuffled");
    report(name, listed, &listed);
    report("as an index set of n entries, with a count", picked, &listed);
}

/* In a process of its own, since a process compiles each kernel once. */
static void report_first_call(const char *name, const char *cache) {
    fflush(stdout);
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    pk_array *A, *x, *y;
    must(pk_queue_create(&q, PK_PARAMS(pk_queue_params, .cache_dir = cache)));
    must(pk_array_create(&A, q, PK_F32, PK_SHAPE(TINY, TINY), (const float[TINY * TINY]){1}));
    must(pk_array_create(&x, q, PK_F32, PK_SHAPE(TINY), (const float[TINY]){1}));
    must(pk_array_create(&y, q, PK_F32, PK_SHAPE(TINY), NULL));
    const double start = now();
    must(pk_matvec(q, y, A, x, NULL) || pk_queue_wait(q));
    printf("| %s | %.0f | |\n", name, (now() - start) * 1e6);
    exit(0);
}

int main(void) {
    char cache[] = "/tmp/polykern-bench-XXXXXX", command[64];
    if (!mkdtemp(cache))
        return 1;
    /* The vendors' own caches would hide the compiler. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    setenv("POCL_CACHE_DIR", cache, 1);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("| Call | Microseconds | Bare launches |\n|---|--:|--:|\n");
    report_first_call("first mat-vec, compiled", cache);
    report_first_call("first mat-vec, from the disk cache", cache);

    pk_device_info device = {.size = sizeof device};
    must(pk_queue_create(&q, NULL));
    must(pk_queue_device(q, &device));
    const int64_t n = device.is_cpu ? 4096 : 16384;
    report_tiny_calls(device.backend);
    const product whole = {.y = numbers(1, n), .A = numbers(2, n), .x = numbers(1, n)};
    report_large_plans(&whole, n);
    report_index_sets(&whole, n, 2, true);
    report_index_sets(&whole, n, 2, false);
    report_index_sets(&whole, n, 16, true);
    printf("\n%s (%s), f32, n = %lld.\n", device.name, device.selector, (long long)n);
    snprintf(command, sizeof command, "rm -r %s", cache);
    return system(command); /* NOLINT(cert-env33-c): the folder's name is our own */
}
