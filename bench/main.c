/* polykern-bench [--size N] [--only TEXT] [--torch COMMAND] [SELECTOR...]
 *
 * Runs the workloads on the chosen device, and on the same card through its other backends, and prints a Markdown
 * table. docs/performance.md explains the method. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cublas_peer.h"
#include "bench/ours.h"

enum { MOST_DEVICES = 4, MOST_WORKLOADS = 64 };

typedef struct bench {
    int64_t n;
    const char *only, *torch_command, *selectors[MOST_DEVICES];
    int device_count;
    ours devices[MOST_DEVICES];
    workload workloads[MOST_WORKLOADS];
    double torch_seconds[MOST_WORKLOADS];
    int workload_count;
    bool has_cublas;
    double read_rate, copy_rate;
} bench;

static bool read_options(bench *b, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const bool has_value = i + 1 < argc;
        if (strcmp(argv[i], "--size") == 0 && has_value) {
            b->n = strtol(argv[++i], NULL, 10);
            if (b->n < 256 || b->n > 32768 || b->n % 64 != 0)
                return false;
        } else if (strcmp(argv[i], "--only") == 0 && has_value) {
            b->only = argv[++i];
        } else if (strcmp(argv[i], "--torch") == 0 && has_value) {
            b->torch_command = argv[++i];
        } else if (argv[i][0] != '-' && b->device_count < MOST_DEVICES) {
            b->selectors[b->device_count++] = argv[i];
        } else {
            return false;
        }
    }
    return true;
}

static void add_twins(bench *b, const pk_device_info *first) {
    b->selectors[b->device_count++] = first->selector;
    for (int i = 0; i < pk_backend_count() && b->device_count < MOST_DEVICES; i++) {
        char selector[320];
        pk_device_info twin = {.size = sizeof twin};
        snprintf(selector, sizeof selector, "%s:%s", pk_backend_name(i), first->name);
        if (strcmp(pk_backend_name(i), first->backend) != 0 && pk_device_find(selector, &twin) == PK_OK)
            b->selectors[b->device_count++] = twin.selector;
    }
}

static bool run_torch(bench *b) {
    char command[1024], line[256];
    snprintf(command, sizeof command, "%s %lld", b->torch_command, (long long)b->n);
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): the user gave this command */
    while (output && fgets(line, sizeof line, output)) {
        const size_t length = strcspn(line, "\t");
        for (int i = 0; i < b->workload_count; i++)
            if (strncmp(line, b->workloads[i].name, length) == 0 && !b->workloads[i].name[length])
                b->torch_seconds[i] = strtod(line + length, NULL);
    }
    return output && pclose(output) == 0;
}

static void measure_ceilings(bench *b, const data *d) {
    b->read_rate = b->copy_rate = ours_copy_rate(&b->devices[0]);
#ifdef HAVE_CUBLAS
    const pk_device_info *device = &b->devices[0].device;
    b->has_cublas = strcmp(device->backend, "cuda") == 0;
    if (b->has_cublas) {
        cublas_open((int)strtol(strchr(device->selector, ':') + 1, NULL, 10), d);
        b->read_rate = cublas_read_rate();
    }
#endif
    printf("%s, f32, n = %lld. Ceilings: %.0f GB/s %s, %.0f GB/s copying. Times in microseconds.\n\n",
           b->devices[0].device.name, (long long)b->n, b->read_rate * 1e-9,
           b->has_cublas ? "reading" : "reading (taken from the copy)", b->copy_rate * 1e-9);
}

static void print_peer(double peer_seconds, double our_seconds) {
    if (peer_seconds > 0)
        printf(" %.1f (%.2fx) |", peer_seconds * 1e6, peer_seconds / our_seconds);
    else
        printf(" |");
}

static void run_workload(bench *b, int index, const data *d) {
    workload *w = &b->workloads[index];
    workload_prepare(w, d);
    double seconds[MOST_DEVICES] = {0}, cublas_seconds = 0;
    int64_t extra_bytes = 0;
    for (int i = b->device_count - 1; i >= 0; i--)
        seconds[i] = ours_run(&b->devices[i], w, &extra_bytes);
#ifdef HAVE_CUBLAS
    if (b->has_cublas)
        cublas_seconds = cublas_run(w);
#endif
    const double floor_seconds =
        (w->read_bytes + w->written_bytes) / (w->written_bytes > 0 ? b->copy_rate : b->read_rate);
    printf("| `%s` | %.1f | %.0f%% |", w->name, seconds[0] * 1e6, 100 * floor_seconds / seconds[0]);
    for (int i = 1; i < b->device_count; i++)
        printf(" %.1f (%+.0f%%) |", seconds[i] * 1e6, 100 * (seconds[i] / seconds[0] - 1));
    print_peer(cublas_seconds, seconds[0]);
    print_peer(b->torch_seconds[index], seconds[0]);
    printf(" %lld |\n", (long long)(extra_bytes + 1023) / 1024);
    fflush(stdout);
    workload_free(w);
}

static void print_heading(const bench *b) {
    printf("| Workload | %s | Of the floor |", b->devices[0].device.selector);
    for (int i = 1; i < b->device_count; i++)
        printf(" %s |", b->devices[i].device.selector);
    printf(" cuBLAS | PyTorch's gather, then cuBLAS | Extra KiB |\n|---|");
    for (int i = 0; i < b->device_count + 4; i++)
        printf("--:|");
    printf("\n");
}

int main(int argc, char **argv) {
    static bench b = {.only = ""};
    pk_device_info first = {.size = sizeof first};
    if (!read_options(&b, argc, argv)) {
        fputs("usage: polykern-bench [--size N] [--only TEXT] [--torch COMMAND] [SELECTOR...]\n"
              "N is a multiple of 64, from 256 to 32768.\n",
              stderr);
        return 2;
    }
    if (pk_device_find(b.selectors[0], &first) != PK_OK) {
        fprintf(stderr, "%s\n", pk_last_error());
        return 1;
    }
    if (b.device_count == 0)
        add_twins(&b, &first);
    if (b.n == 0)
        b.n = first.is_cpu ? 4096 : 16384;
    b.workload_count = workloads_list(b.workloads, b.n);
    if (b.torch_command && strcmp(first.backend, "cuda") == 0 && !run_torch(&b))
        return 1;

    data d;
    data_make(&d, b.n);
    for (int i = 0; i < b.device_count; i++)
        ours_open(&b.devices[i], b.selectors[i], &d);
    measure_ceilings(&b, &d);
    print_heading(&b);
    for (int i = 0; i < b.workload_count; i++)
        if (strstr(b.workloads[i].name, b.only))
            run_workload(&b, i, &d);
    for (int i = 0; i < b.device_count; i++)
        ours_close(&b.devices[i]);
    free(d.block);
    free(d.second);
    return 0;
}
