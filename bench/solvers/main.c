/* Times scan, select, sort, random numbers and sparse mat-vec on the chosen device, beside CUB and cuSPARSE if that is
 * CUDA. Prints a Markdown table. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/solvers/peers.h"
#include "bench/timing.h"

enum { MOST_SHRINK = 12, SHRINK_ON_CPU = 4 };

static const char usage[] = "usage: ./dev bench solvers [--only TEXT] [--shrink N] [--no-peers]\n"
                            "Sizes are divided by 2 to the N, which is up to 12; by default 0, or 4 on a CPU.\n";

typedef struct options {
    const char *only;
    int shrink;
    bool has_peers;
} options;

static bool read_options(options *o, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *end = NULL;
        if (strcmp(argv[i], "--no-peers") == 0)
            o->has_peers = false;
        else if (strcmp(argv[i], "--only") == 0 && i + 1 < argc)
            o->only = argv[++i];
        else if (strcmp(argv[i], "--shrink") == 0 && i + 1 < argc)
            o->shrink = (int)strtol(argv[++i], &end, 10);
        else
            return false;
        if (end && (end == argv[i] || *end || o->shrink < 0 || o->shrink > MOST_SHRINK))
            return false;
    }
    return true;
}

/* Of the peer's speed; 0 where there is none. */
static double target_for(const problem *p) {
    const work w = p->of->work;
    return w == SPARSE ? 1 : p->rows > 1 ? 0 : w == SCAN ? 0.75 : w == SORT || w == SORT_BY_KEY ? 0.5 : 0;
}

static void print_size(const problem *p) {
    if (p->matrix)
        printf("2^%d rows, %.1f million entries", __builtin_ctzll((uint64_t)p->rows),
               1e-6 * (double)pk_array_count(p->values));
    else if (p->rows > 1)
        printf("2^%d x 2^%d", __builtin_ctzll((uint64_t)p->rows), __builtin_ctzll((uint64_t)p->columns));
    else
        printf("2^%d", __builtin_ctzll((uint64_t)p->columns));
}

/* `ordinal` is that of the CUDA device for the peers, or -1. */
static bool run_case(problem *p, int ordinal) {
    pk_memory_info before = {.size = sizeof before}, after = before;
    must(pk_queue_reset_peak(p->queue));
    must(pk_queue_memory(p->queue, &before));
    must(problem_call(p, 0));
    must(pk_queue_memory(p->queue, &after));
    const double ours = time_checked(p, "Polykern", problem_call, p);
    if (ours == 0)
        return false;
    const double peer = ordinal < 0 ? 0 : p->matrix ? time_cusparse(p, ordinal) : time_cub(p, ordinal);
    printf("| %s | ", p->of->name);
    print_size(p);
    printf(" | %.1f | %.0f | %.0f |", 1e6 * ours, 1e-9 * problem_bytes(p) / ours,
           (double)(after.peak - before.used) / 1024);
    if (peer > 0)
        printf(" %s %.1f (%.2f×)", p->matrix ? "cuSPARSE" : "CUB", 1e6 * peer, peer / ours);
    printf(" |");
    if (peer > 0 && target_for(p) > 0)
        printf(" %g×, %s", target_for(p), peer / ours >= target_for(p) ? "met" : "missed");
    printf(" |\n");
    fflush(stdout);
    return true;
}

int main(int argc, char **argv) {
    options o = {"", -1, true};
    if (!read_options(&o, argc, argv)) {
        fputs(usage, stderr);
        return 2;
    }
    pk_queue *queue;
    pk_device_info device = {.size = sizeof device};
    must(pk_queue_create(&queue, NULL));
    must(pk_queue_device(queue, &device));
    const bool has_peers = o.has_peers && strcmp(device.backend, "cuda") == 0;
    const int ordinal = has_peers ? (int)strtol(strchr(device.selector, ':') + 1, NULL, 10) : -1;
    printf("%s, %s. Times are in microseconds.\n\n", device.name, device.selector);
    printf("| Workload | Size | Polykern | GB/s | Extra KiB | Peer | Target |\n|---|---|--:|--:|--:|--:|---|\n");
    int count = 0;
    bool is_right = true;
    for (const solver_case *c = solver_cases; c < solver_cases + solver_case_count; c++) {
        if (!strstr(c->name, o.only) || (c->type == PK_F64 && !device.has_f64))
            continue;
        problem p;
        problem_open(&p, queue, c, o.shrink >= 0 ? o.shrink : device.is_cpu ? SHRINK_ON_CPU : 0);
        is_right &= run_case(&p, ordinal);
        problem_close(&p);
        count++;
    }
    pk_queue_release(queue);
    if (count == 0)
        fprintf(stderr, "No workload's name contains '%s'.\n", o.only);
    return count == 0 || !is_right;
}
