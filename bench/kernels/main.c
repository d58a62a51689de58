/* polykern-bench-kernels [--sweep] [KERNEL...]
 *
 * Times the examples' kernels on the chosen device: in the automatic group, in the best of a sweep, and on CUDA as
 * written by hand. Prints a Markdown table, and with --sweep every group's time on stderr. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/kernels/by_hand.h"
#include "bench/timing.h"

typedef struct job {
    pk_queue *queue;
    const kernel_case *kernel;
    pk_program *program;
    pk_array *arrays[3];
    pk_arg args[4];
    int arg_count;
    pk_launch_params params;
    bool shows_sweep, has_peer;
    float *a, *b, *out;
} job;

static void launch(const job *j) {
    const kernel_case *c = j->kernel;
    must(pk_launch(j->queue, j->program, c->kernel, c->rank, c->range, j->arg_count, j->args, &j->params));
}

static double time_calls(void *state, int first, int count) {
    const job *j = state;
    pk_event *start, *end;
    double seconds;
    launch(j);
    must(pk_event_record(&start, j->queue));
    for (int i = 0; i < count; i++)
        launch(j);
    must(pk_event_record(&end, j->queue));
    must(pk_event_elapsed(start, end, &seconds));
    pk_event_release(start);
    pk_event_release(end);
    return seconds;
}

static void open_case(job *j, const kernel_case *c) {
    char path[1024];
    snprintf(path, sizeof path, SOURCE_ROOT "/examples/%s", c->file);
    must(pk_program_load(&j->program, path, NULL));
    memset(j->out, 0, operand_bytes(&c->out));
    const operand *operands[] = {&c->out, &c->inputs[0], &c->inputs[1]};
    const float *contents[] = {j->out, j->a, j->b};
    j->kernel = c;
    j->params = (pk_launch_params){.size = sizeof j->params};
    for (j->arg_count = 0; j->arg_count < 3 && operands[j->arg_count]->type; j->arg_count++) {
        const int i = j->arg_count;
        must(pk_array_create(&j->arrays[i], j->queue, operands[i]->type, operands[i]->rank, operands[i]->shape,
                             contents[i]));
        j->args[i] = PK_ARG(NULL, j->arrays[i]);
    }
    if (c->last_argument.kind)
        j->args[j->arg_count++] = pk_named(NULL, c->last_argument);
}

static void close_case(job *j) {
    for (int i = 0; i < 3; i++) {
        pk_array_release(j->arrays[i]);
        j->arrays[i] = NULL;
    }
    pk_program_release(j->program);
}

static void print_group(FILE *out, const int64_t group[3], int rank) {
    for (int d = 0; d < rank; d++)
        fprintf(out, "%s%lld", d ? "x" : "", (long long)group[d]);
}

/* Groups of 32 to 1024 items: every multiple of 32 in one dimension, and powers of two at least 32 wide in more. */
static bool next_group(int64_t group[3], int rank) {
    for (int d = rank - 1; d >= 0; d--) {
        group[d] += rank == 1 ? 32 : group[d];
        if (group[0] * group[1] * group[2] <= 1024)
            return true;
        group[d] = d == rank - 1 ? 32 : 1;
    }
    return false;
}

/* A short look at each group finds the best, which is then timed in full. */
static double sweep(job *j) {
    enum { CALLS = 4 };
    const int rank = j->kernel->rank;
    int64_t *group = j->params.group, best_group[3] = {1, 1, 1};
    double best = INFINITY;
    group[0] = group[1] = group[2] = 1;
    group[rank - 1] = 32;
    do {
        const double seconds = fmin(time_calls(j, 0, CALLS), time_calls(j, 0, CALLS)) / CALLS;
        if (j->shows_sweep) {
            print_group(stderr, group, rank);
            fprintf(stderr, ":%.0f ", seconds * 1e6);
        }
        if (seconds < best) {
            best = seconds;
            memcpy(best_group, group, sizeof best_group);
        }
    } while (next_group(group, rank));
    if (j->shows_sweep)
        fprintf(stderr, "(%s)\n", j->kernel->kernel);
    memcpy(group, best_group, sizeof best_group);
    return median_seconds(time_calls, j);
}

static void run_case(job *j, const kernel_case *c) {
    open_case(j, c);
    pk_launch_info info = {.size = sizeof info};
    must(pk_launch_query(j->queue, j->program, c->kernel, c->rank, c->range, j->arg_count, j->args, NULL, &info));
    launch(j);
    must(pk_array_read(j->queue, j->arrays[0], j->out, operand_bytes(&c->out)));
    case_check(c, "Polykern", j->a, j->b, j->out);
    const double own = median_seconds(time_calls, j);
    double by_hand = 0;
#ifdef HAVE_CUBLAS
    if (j->has_peer)
        by_hand = by_hand_run(c, &info, j->out);
#endif
    const double best = c->has_fixed_group ? 0 : sweep(j);

    printf("| `%s` | ", c->kernel);
    print_group(stdout, info.group, c->rank);
    printf(" | %.1f |", own * 1e6);
    printf(by_hand > 0 ? " %.1f (%+.1f%%) |" : " |", by_hand * 1e6, 100 * (own / by_hand - 1));
    printf(" ");
    print_group(stdout, j->params.group, best > 0 ? c->rank : 0);
    printf(best > 0 ? " | %.1f (%+.1f%%) |\n" : "| |\n", best * 1e6, 100 * (own / best - 1));
    fflush(stdout);
    close_case(j);
}

static float *random_floats(int64_t count, uint64_t seed) {
    float *values = allocate(sizeof *values * (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        values[i] = (float)(seed >> 40) * 0x1p-24f;
    }
    return values;
}

int main(int argc, char **argv) {
    job j = {.shows_sweep = argc > 1 && strcmp(argv[1], "--sweep") == 0};
    pk_device_info device = {.size = sizeof device};
    must(pk_queue_create(&j.queue, NULL));
    must(pk_queue_device(j.queue, &device));
    kernel_case cases[MOST_CASES];
    int64_t floats;
    const int count = cases_list(cases, device.is_cpu, &floats), first_name = 1 + j.shows_sweep;
    j.a = random_floats(floats, 1);
    j.b = random_floats(floats, 2);
    j.out = allocate(sizeof *j.out * (size_t)floats);
#ifdef HAVE_CUBLAS
    j.has_peer = strcmp(device.backend, "cuda") == 0;
    if (j.has_peer)
        by_hand_open((int)strtol(strchr(device.selector, ':') + 1, NULL, 10), j.a, j.b, floats);
#endif
    printf("%s (%s), f32. Times in microseconds.\n\n", device.name, device.selector);
    printf("| Kernel | Group | Polykern | By hand in CUDA | Best group | Its time |\n|---|--:|--:|--:|--:|--:|\n");
    for (int i = 0; i < count; i++) {
        bool is_wanted = argc == first_name;
        for (int k = first_name; k < argc; k++)
            is_wanted |= strcmp(argv[k], cases[i].kernel) == 0;
        if (is_wanted)
            run_case(&j, &cases[i]);
    }
    free(j.a), free(j.b), free(j.out);
    pk_queue_release(j.queue);
    return 0;
}
