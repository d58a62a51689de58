/* polykern-bench-growth [TEXT]: the host's time for an input, and for one ten times as large. */
#include <stdio.h>
#include <string.h>

#include "bench/growth/growth.h"

enum { ROUNDS = 5 };

static double median_time(const growth_case *c, pk_queue *queue, int size) {
    double times[ROUNDS];
    size_t count = 0;
    for (double spent = 0; count < ROUNDS && (count < 2 || spent < 2); count++)
        spent += times[count] = c->seconds(c, queue, size);
    return median_of(times, count);
}

static void compare(const growth_case *cases, int count, pk_queue *queue, const char *only) {
    for (const growth_case *c = cases; c < cases + count; c++) {
        if (!strstr(c->name, only))
            continue;
        const double small = median_time(c, queue, c->size), large = median_time(c, queue, 10 * c->size);
        printf("| %s | %d | %.3f | %.3f | %.1f× |\n", c->name, c->size, 1e3 * small, 1e3 * large, large / small);
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fputs("usage: ./dev bench growth [TEXT]\nWith a text, only the cases that have it in their name.\n", stderr);
        return 2;
    }
    pk_queue *queue;
    must(pk_queue_create(&queue, NULL));
    puts("| More | From | ms | ms at ten times that | Factor |\n|---|--:|--:|--:|--:|");
    compare(source_cases, source_case_count, queue, argc > 1 ? argv[1] : "");
    compare(other_cases, other_case_count, queue, argc > 1 ? argv[1] : "");
    pk_queue_release(queue);
    return 0;
}
