/* polykern-bench-embedding
 *
 * What the ways of calling cost on the chosen device: tiny calls back to back beside the vendor's bare launch, a first
 * call, and a large mat-vec as a plan and through index sets. docs/performance.md explains the method. */
#include <dlfcn.h>
#include <math.h>
#include <polykern/polykern.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench/timing.h"

enum { TINY = 64, TINY_CALLS = 64, TINY_ROUNDS = 5, LAYOUT_COUNT = 4096 };

typedef struct product {
    pk_array *y, *A, *x;
    pk_plan *plan; /* NULL for an ordinary call */
} product;

static pk_queue *q;

static void check(pk_status status) {
    if (status != PK_OK) {
        fprintf(stderr, "%s\n", pk_last_error());
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Small whole numbers, so that every order of summing gives the same. The arrays last until the program ends. */
static pk_array *numbers(int rank, int64_t n) {
    pk_array *array;
    check(pk_array_create(&array, q, PK_F32, rank, (const int64_t[]){n, n}, NULL));
    check(pk_map(q,
                 rank == 1 ? "x = position(0) * 7919 % 13 - 6" : "x = (position(0) * 31 + position(1) * 7907) % 17 - 8",
                 PK_ARGS(PK_ARG("x", array)), NULL));
    return array;
}

static pk_array *view(const pk_array *array, int count, const pk_index *indices) {
    pk_array *made;
    check(pk_array_view(&made, q, array, count, indices));
    return made;
}

static void multiply(const product *p) {
    check(p->plan ? pk_plan_run(q, p->plan, PK_ARGS(PK_ARG("y", p->y), PK_ARG("A", p->A), PK_ARG("x", p->x)), NULL)
                  : pk_matvec(q, p->y, p->A, p->x, NULL));
}

static double time_large(void *state, int first, int count) {
    const double start = now();
    for (int i = 0; i < count; i++)
        multiply(state);
    check(pk_queue_wait(q));
    return now() - start;
}

/* The first `count` of y must be what a reduction gives for the ordinary view. */
static void report(const char *name, product p, const product *plain) {
    const int64_t count = pk_array_count(plain->y);
    pk_array *wanted, *wrong, *y = view(p.y, PK_INDEX(PK_RANGE(0, count)));
    check(pk_fill(q, p.y, pk_real(NAN)));
    const double seconds = median_seconds(time_large, &p);
    bool is_wrong = false;
    check(pk_array_create(&wanted, q, PK_F32, PK_SHAPE(count), NULL));
    check(pk_array_wrap_host(&wrong, q, PK_BOOL, 0, NULL, &is_wrong, NULL));
    check(pk_reduce(q, wanted, PK_SUM, "A * x", PK_ARGS(PK_ARG("A", plain->A), PK_ARG("x", plain->x)),
                    PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(1))));
    check(pk_reduce(q, wrong, PK_ANY, "y != wanted", PK_ARGS(PK_ARG("y", y), PK_ARG("wanted", wanted)), NULL));
    if (is_wrong) {
        fprintf(stderr, "%s: the result is wrong\n", name);
        exit(1);
    }
    printf("| %s | %.1f | |\n", name, seconds * 1e6);
    pk_array_release(wanted), pk_array_release(wrong), pk_array_release(y);
}

/* An empty kernel of one group with no arguments, launched through the vendor's library and nothing else. */
typedef struct bare_launch {
    pk_queue *queue; /* only for its stream */
    void *library, *stream, *context, *kernel;
    double (*timer)(void *state, int first, int count); /* NULL for a backend that is not known here */
} bare_launch;

typedef void any_function(void);

static any_function *vendors(const bare_launch *bare, const char *name) {
    const union {
        void *address;
        any_function *function;
    } found = {bare->library ? dlsym(bare->library, name) : NULL};
    if (!found.address) {
        fprintf(stderr, "%s was not found\n", name);
        exit(1);
    }
    return found.function;
}

#define VENDORS(result, name, ...) ((result(*)(__VA_ARGS__))vendors(bare, #name))

static void check_vendor(bool has_failed) {
    if (has_failed) {
        fputs("the bare launch failed\n", stderr);
        exit(1);
    }
}

/* The context is current only meanwhile, so that Polykern's calls get no help from that. */
static double time_bare_cuda(void *state, int first, int count) {
    bare_launch *bare = state;
    typedef int launch_function(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
                                void **, void **);
    launch_function *launch = (launch_function *)vendors(bare, "cuLaunchKernel");
    check_vendor(VENDORS(int, cuCtxPushCurrent_v2, void *)(bare->context));
    const double start = now();
    for (int i = 0; i < count * TINY_CALLS; i++)
        check_vendor(launch(bare->kernel, 1, 1, 1, TINY, 1, 1, 0, bare->stream, NULL, NULL));
    check(pk_queue_wait(bare->queue));
    const double seconds = (now() - start) / TINY_CALLS;
    check_vendor(VENDORS(int, cuCtxPopCurrent_v2, void **)(&bare->context));
    return seconds;
}

static void load_bare_cuda(bare_launch *bare) {
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry nothing() { ret; }\n";
    void *module = NULL;
    bare->library = dlopen("libcuda.so.1", RTLD_NOW);
    check_vendor(VENDORS(int, cuStreamGetCtx, void *, void **)(bare->stream, &bare->context) ||
                 VENDORS(int, cuCtxPushCurrent_v2, void *)(bare->context) ||
                 VENDORS(int, cuModuleLoadData, void **, const void *)(&module, ptx) ||
                 VENDORS(int, cuModuleGetFunction, void **, void *, const char *)(&bare->kernel, module, "nothing") ||
                 VENDORS(int, cuCtxPopCurrent_v2, void **)(&bare->context));
    bare->timer = time_bare_cuda;
}

static double time_bare_opencl(void *state, int first, int count) {
    const bare_launch *bare = state;
    typedef int enqueue_function(void *, void *, unsigned, const size_t *, const size_t *, const size_t *, unsigned,
                                 const void *, void *);
    enqueue_function *enqueue = (enqueue_function *)vendors(bare, "clEnqueueNDRangeKernel");
    const size_t items = TINY;
    const double start = now();
    for (int i = 0; i < count * TINY_CALLS; i++)
        check_vendor(enqueue(bare->stream, bare->kernel, 1, NULL, &items, &items, 0, NULL, NULL));
    check(pk_queue_wait(bare->queue));
    return (now() - start) / TINY_CALLS;
}

static void load_bare_opencl(bare_launch *bare) {
    enum { QUEUE_CONTEXT = 0x1090 };
    const char *source = "kernel void nothing(void) {}", *named = getenv("POLYKERN_OPENCL_LIBRARY");
    bare->library = dlopen(named && *named ? named : "libOpenCL.so.1", RTLD_NOW);
    check_vendor(VENDORS(int, clGetCommandQueueInfo, void *, unsigned, size_t, void *,
                         size_t *)(bare->stream, QUEUE_CONTEXT, sizeof bare->context, &bare->context, NULL));
    void *program = VENDORS(void *, clCreateProgramWithSource, void *, unsigned, const char **, const size_t *,
                            int *)(bare->context, 1, &source, NULL, NULL);
    check_vendor(!program || VENDORS(int, clBuildProgram, void *, unsigned, const void *, const char *, any_function *,
                                     void *)(program, 0, NULL, "", NULL, NULL));
    bare->kernel = VENDORS(void *, clCreateKernel, void *, const char *, int *)(program, "nothing", NULL);
    check_vendor(!bare->kernel);
    bare->timer = time_bare_opencl;
}

static bare_launch load_bare_launch(const char *backend) {
    bare_launch bare = {0};
    check(pk_queue_create(&bare.queue, NULL) || pk_queue_stream(bare.queue, &bare.stream));
    if (strcmp(backend, "cuda") == 0)
        load_bare_cuda(&bare);
    else if (strcmp(backend, "opencl") == 0)
        load_bare_opencl(&bare);
    return bare;
}

typedef enum way {
    ORDINARY,
    NEW_LAYOUT,
    WRAPPED,
    PLAN,
    PLAN_WITH_ARGUMENTS,
    RECORDING,
    MAP,
    REDUCE,
    KERNEL,
    WAY_COUNT
} way;

static const char *const way_names[WAY_COUNT] = {"64² mat-vec",
                                                 "with a layout that the queue does not remember",
                                                 "wrapping its arrays each time, with callbacks",
                                                 "as a plan",
                                                 "as a plan, given other arrays and scalars each time",
                                                 "replayed, 64 at a time",
                                                 "map of 64",
                                                 "sum of 64",
                                                 "a kernel of one's own, over 64"};

typedef struct tiny_calls {
    way way;
    pk_array *y, *A[2], *x[2], *total; /* both of a pair hold the same; `total` is the first element of y */
    pk_array *spaced[LAYOUT_COUNT];    /* each has another stride */
    pk_plan *plan;
    pk_recording *recording; /* of TINY_CALLS calls */
    pk_program *program;
    int count; /* of calls so far */
} tiny_calls;

static void do_nothing(void *unused) {
}

static pk_status wrap_and_call(const tiny_calls *t) {
    const pk_array *own[] = {t->y, t->A[0], t->x[0]};
    pk_array *wrapped[3];
    for (int i = 0; i < 3; i++) {
        pk_array_memory_info where = {.size = sizeof where};
        check(pk_array_memory(q, own[i], &where));
        check(pk_array_wrap(&wrapped[i], q, PK_F32, pk_array_rank(own[i]), (const int64_t[]){TINY, TINY}, where.memory,
                            PK_PARAMS(pk_wrap_params, .offset = where.offset, .release = do_nothing)));
    }
    const pk_status status = pk_matvec(q, wrapped[0], wrapped[1], wrapped[2], NULL);
    for (int i = 0; i < 3; i++)
        pk_array_release(wrapped[i]);
    return status;
}

/* Each run of calls ends with one whose number is a multiple of TINY_CALLS. */
static pk_status call_tiny(tiny_calls *t) {
    const int number = ++t->count;
    pk_array *y = t->y, *A = t->A[number % 2], *x = t->x[number % 2];
    switch (t->way) {
    case ORDINARY: return pk_matvec(q, y, A, x, NULL);
    case NEW_LAYOUT: return pk_matvec(q, t->spaced[number % LAYOUT_COUNT], A, x, NULL);
    case WRAPPED: return wrap_and_call(t);
    case PLAN: return pk_plan_run(q, t->plan, 0, NULL, NULL);
    case PLAN_WITH_ARGUMENTS:
        return pk_plan_run(
            q, t->plan,
            PK_ARGS(PK_ARG("y", y), PK_ARG("A", A), PK_ARG("x", x), PK_ARG("alpha", 1 + 0.3 * (number % TINY_CALLS))),
            NULL);
    case RECORDING: return number % TINY_CALLS ? PK_OK : pk_recording_replay(q, t->recording);
    case MAP: return pk_map(q, "y = a * x", PK_ARGS(PK_ARG("y", y), PK_ARG("a", 2.5), PK_ARG("x", x)), NULL);
    case REDUCE: return pk_reduce(q, t->total, PK_SUM, "x", PK_ARGS(PK_ARG("x", x)), NULL);
    default:
        return pk_launch(q, t->program, "scale", PK_SHAPE(TINY),
                         PK_ARGS(PK_ARG("y", y), PK_ARG("a", 2.5), PK_ARG("x", x)), NULL);
    }
}

static double time_tiny(void *state, int first, int count) {
    const double start = now();
    for (int i = 0; i < count * TINY_CALLS; i++)
        check(call_tiny(state));
    check(pk_queue_wait(q));
    return (now() - start) / TINY_CALLS;
}

static void check_tiny(const tiny_calls *t) {
    float A[TINY][TINY], x[TINY], y[TINY];
    check(pk_array_read(q, t->A[0], A, sizeof A) || pk_array_read(q, t->x[0], x, sizeof x) ||
          pk_array_read(q, t->way == NEW_LAYOUT ? t->spaced[t->count % LAYOUT_COUNT] : t->y, y, sizeof y));
    for (int i = 0; i < (t->way == REDUCE ? 1 : TINY); i++) {
        float sum = 0;
        for (int j = 0; j < TINY; j++)
            sum += t->way == REDUCE ? x[j] : A[i][j] * x[j];
        if (y[i] != (t->way == MAP || t->way == KERNEL ? 2.5F * x[i] : sum)) {
            fprintf(stderr, "%s: the result is wrong\n", way_names[t->way]);
            exit(1);
        }
    }
}

static void prepare_tiny(tiny_calls *t) {
    *t = (tiny_calls){
        .y = numbers(1, TINY), .A = {numbers(2, TINY), numbers(2, TINY)}, .x = {numbers(1, TINY), numbers(1, TINY)}};
    t->total = view(t->y, PK_INDEX(PK_AT(0)));
    const pk_array *room = numbers(1, (int64_t)TINY * (LAYOUT_COUNT + 2));
    for (int64_t i = 0; i < LAYOUT_COUNT; i++)
        t->spaced[i] = view(room, PK_INDEX(PK_RANGE_BY(0, TINY * (i + 2), i + 2)));
    check(pk_program_create(
        &t->program, "kernel scale(f32 y[:], f32 a, const f32 x[:]) { y[global_id(0)] = a * x[global_id(0)]; }", NULL));
    check(pk_matvec_prepare(&t->plan, q, t->y, t->A[0], t->x[0], NULL));
    check(pk_recording_begin(q));
    for (int i = 0; i < TINY_CALLS; i++)
        check(call_tiny(t));
    check(pk_recording_end(&t->recording, q));
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double middle_of(double times[TINY_ROUNDS]) {
    qsort(times, TINY_ROUNDS, sizeof *times, compare_times);
    return times[TINY_ROUNDS / 2];
}

/* The ways take turns, since the cost of a launch drifts by more than they differ. */
static void report_tiny_calls(const char *backend) {
    bare_launch bare = load_bare_launch(backend);
    tiny_calls *t = allocate(sizeof *t);
    prepare_tiny(t);
    double times[WAY_COUNT][TINY_ROUNDS], bare_times[TINY_ROUNDS];
    for (int round = 0; round < TINY_ROUNDS; round++) {
        bare_times[round] = bare.timer ? median_seconds(bare.timer, &bare) : 0;
        for (t->way = ORDINARY; t->way < WAY_COUNT; t->way++) {
            check(pk_fill(q, t->y, pk_real(NAN)));
            times[t->way][round] = median_seconds(time_tiny, t);
            check_tiny(t);
        }
    }
    if (bare.timer)
        printf("| a bare launch of an empty kernel | %.2f | 1 |\n", middle_of(bare_times) * 1e6);
    for (way w = ORDINARY; w < WAY_COUNT; w++) {
        printf("| %s | %.2f |", way_names[w], middle_of(times[w]) * 1e6);
        if (bare.timer)
            printf(" %.2f", middle_of(times[w]) / middle_of(bare_times));
        puts(" |");
    }
    pk_queue_release(bare.queue);
    free(t);
}

static void report_large_plans(const product *whole, int64_t n) {
    product p = *whole;
    check(pk_matvec_prepare(&p.plan, q, p.y, p.A, p.x, NULL));
    report("n² as a plan", p, &p);
    p.A = view(p.A, PK_INDEX(PK_WHOLE, PK_RANGE(1, n)));
    p.x = view(p.x, PK_INDEX(PK_RANGE(1, n)));
    report("without its first column, in the general form", p, &p);
}

static void report_index_sets(const product *whole, int64_t n, int64_t share, bool is_sorted) {
    pk_array *indices, *count;
    pk_index_set *set;
    check(pk_array_create(&indices, q, PK_I32, PK_SHAPE(n), NULL));
    check(pk_array_create(&count, q, PK_I64, 0, NULL, &(int64_t){n / share}));
    check(pk_map(
        q, is_sorted ? "i = (position(0) * share + position(0) * 7919 % 13 % share) % n" : "i = position(0) * 7919 % n",
        PK_ARGS(PK_ARG("i", indices), PK_ARG("n", n), PK_ARG("share", share)), NULL));
    check(pk_index_set_create(&set, q, indices, PK_PARAMS(pk_index_set_params, .count = count)));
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
    check(pk_queue_create(&q, PK_PARAMS(pk_queue_params, .cache_dir = cache)));
    check(pk_array_create(&A, q, PK_F32, PK_SHAPE(TINY, TINY), (const float[TINY * TINY]){1}));
    check(pk_array_create(&x, q, PK_F32, PK_SHAPE(TINY), (const float[TINY]){1}));
    check(pk_array_create(&y, q, PK_F32, PK_SHAPE(TINY), NULL));
    const double start = now();
    check(pk_matvec(q, y, A, x, NULL) || pk_queue_wait(q));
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
    check(pk_queue_create(&q, NULL));
    check(pk_queue_device(q, &device));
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
