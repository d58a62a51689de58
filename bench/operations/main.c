/* Checks and times the workloads on the chosen device, on the same card through its other backends, and on the peers
 * that are written in C. It prints lines of JSON, of which `./dev bench` makes its report. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/operations/reference.h"
#include "bench/timing.h"

enum { MOST_DEVICES = 4, MOST_THREADS = 16, MOST_SWEPT = 100000 };

static const char usage[] =
    "usage: polykern-bench [--size N] [--only TEXT] [--sweep COUNT] [--seed S] [--no-peers] [--reproducible]\n"
    "                      [--list] [SELECTOR...]\n"
    "N is a multiple of 64, from 256 to 32768. COUNT is from 1 to 100000, and S is not negative.\n";

typedef struct bench {
    int64_t n, sweep_count, seed;
    const char *only, *selectors[MOST_DEVICES];
    bool has_no_peers, is_reproducible, only_lists;
    int device_count;
    pk_device_info first;
    workload *workloads;
    reference *references;
    int count;
    atomic_int next; /* to warm up */
} bench;

static bool read_number(int64_t *number, const char *text, int64_t least, int64_t most) {
    char *end;
    *number = strtoll(text, &end, 10);
    return end != text && !*end && *number >= least && *number <= most;
}

static bool read_value(bench *b, const char *option, const char *value) {
    if (strcmp(option, "--size") == 0)
        return read_number(&b->n, value, 256, 32768) && b->n % 64 == 0;
    if (strcmp(option, "--sweep") == 0)
        return read_number(&b->sweep_count, value, 1, MOST_SWEPT);
    if (strcmp(option, "--seed") == 0)
        return read_number(&b->seed, value, 0, INT32_MAX);
    b->only = value;
    return strcmp(option, "--only") == 0;
}

static bool read_options(bench *b, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--no-peers") == 0)
            b->has_no_peers = true;
        else if (strcmp(argv[i], "--reproducible") == 0)
            b->is_reproducible = true;
        else if (strcmp(argv[i], "--list") == 0)
            b->only_lists = true;
        else if (argv[i][0] != '-' && b->device_count < MOST_DEVICES)
            b->selectors[b->device_count++] = argv[i];
        else if (++i == argc || !read_value(b, argv[i - 1], argv[i]))
            return false;
    }
    return true;
}

static void add_twins(bench *b) {
    b->selectors[b->device_count++] = b->first.selector;
    for (int i = 0; i < pk_backend_count() && b->device_count < MOST_DEVICES; i++) {
        char selector[320];
        pk_device_info twin = {.size = sizeof twin};
        snprintf(selector, sizeof selector, "%s:%s", pk_backend_name(i), b->first.name);
        if (strcmp(pk_backend_name(i), b->first.backend) != 0 && pk_device_find(selector, &twin) == PK_OK)
            b->selectors[b->device_count++] = twin.selector;
    }
}

static void choose_workloads(bench *b) {
    workload *all = b->workloads = allocate(sizeof *all * (size_t)(b->sweep_count + MOST_WORKLOADS));
    const int count = b->sweep_count ? (int)b->sweep_count : list_workloads(all, b->n);
    for (int i = 0; i < count; i++) {
        if (b->sweep_count)
            all[i] = random_workload((uint64_t)(b->seed + i), b->n * b->n);
        bool can_run = strstr(all[i].name, b->only);
        can_run &= b->first.has_f64 || (all[i].inputs[0].type != PK_F64 && all[i].inputs[0].type != PK_C128);
        can_run &= !b->is_reproducible || all[i].operation == SUM || all[i].operation == DISTANCE ||
                   is_product(all[i].operation);
        if (can_run)
            all[b->count++] = all[i];
    }
}

static int open_ours(contender *ours, const bench *b) {
    int count = 0;
    for (; count < b->device_count; count++)
        ours[count] = open_polykern(b->selectors[count]);
    if (b->is_reproducible)
        ours[count++] = open_polykern_reproducible(b->selectors[0]);
    return count;
}

static void *warm_some(void *state) {
    bench *b = state;
    contender ours[MOST_DEVICES + 1];
    const int count = open_ours(ours, b);
    for (int i; (i = b->next++) < b->count;) {
        fprintf(stderr, "preparing %d of %d\n", i + 1, b->count);
        reference_make(&b->references[i], &b->workloads[i]);
        for (int d = 0; d < count && !b->first.is_cpu; d++)
            ours[d].finish(ours[d].prepare(ours[d].state, &b->workloads[i]));
    }
    for (int d = 0; d < count; d++)
        pk_queue_release(ours[d].state);
    return NULL;
}

/* Compiling and the references take far longer than the timing, and can use all the host's cores. */
static void warm_up(bench *b) {
    const int64_t room = b->first.memory / (16 * b->n * b->n), cores = sysconf(_SC_NPROCESSORS_ONLN);
    pthread_t threads[MOST_THREADS];
    int count = 0;
    b->references = allocate(sizeof *b->references * (size_t)b->count);
    while (count + 1 < MOST_THREADS && count + 1 < cores && count + 1 < room &&
           pthread_create(&threads[count], NULL, warm_some, b) == 0)
        count++;
    warm_some(b);
    while (count > 0)
        pthread_join(threads[--count], NULL);
}

static void run(const contender *c, bool is_ours, const workload *w, const reference *expected) {
    void *job = c->prepare(c->state, w);
    if (!job)
        return;
    const double seconds = median_seconds(c->time_calls, job);
    if (reference_check(expected, w, c, job))
        printf(
            "{\"kind\": \"result\", \"workload\": \"%s\", \"contender\": \"%s\", \"is_ours\": %s, \"seconds\": %.4e, "
            "\"extra_bytes\": %" PRId64 "}\n",
            w->name, c->name, is_ours ? "true" : "false", seconds, c->extra_bytes(job));
    else if (is_ours)
        exit(1);
    else
        printf("{\"kind\": \"note\", \"text\": \"%s is left out of `%s`, since its result is wrong.\"}\n", c->name,
               w->name);
    fflush(stdout);
    c->finish(job);
}

static void run_all(bench *b) {
    contender contenders[MOST_DEVICES + 2 + MOST_PEERS];
    int count = open_ours(contenders, b);
    if (strcmp(b->first.backend, "cuda") == 0)
        contenders[count++] = open_polykern_without_blas(b->selectors[0]);
    const int our_count = count;
    const traffic rates = measure_ceilings(b->selectors[0], 4 * b->n * b->n);
    warm_up(b);
    if (!b->has_no_peers && !b->sweep_count)
        count += open_peers(contenders + count, &b->first);
    printf("{\"kind\": \"device\", \"name\": \"%s\", \"selector\": \"%s\", \"is_cpu\": %s, \"n\": %" PRId64
           ", \"read_rate\": %.4e, \"copy_rate\": %.4e}\n",
           b->first.name, b->first.selector, b->first.is_cpu ? "true" : "false", b->n, rates.read, rates.written);
    for (int i = 0; i < b->count; i++) {
        fprintf(stderr, "timing %d of %d: %s\n", i + 1, b->count, b->workloads[i].name);
        print_workload(&b->workloads[i]);
        for (int k = 0; k < count; k++)
            run(&contenders[k], k < our_count, &b->workloads[i], &b->references[i]);
    }
}

int main(int argc, char **argv) {
    static bench b = {.only = "", .seed = 1, .first.size = sizeof b.first};
    if (!read_options(&b, argc, argv)) {
        fputs(usage, stderr);
        return 2;
    }
    must(pk_device_find(b.selectors[0], &b.first));
    if (b.device_count == 0)
        add_twins(&b);
    if (b.n == 0)
        b.n = b.first.is_cpu ? 8192 : 16384;
    choose_workloads(&b);
    for (int i = 0; i < b.count && b.only_lists; i++)
        print_workload(&b.workloads[i]);
    if (!b.only_lists)
        run_all(&b);
    return 0;
}
