/* Networks, lists and files that grow. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/growth/growth.h"
#include "tools/matrix_market.h"

typedef enum topology { RING, STAR, LATTICE } topology;

/* Gives the rank. */
static int labels_of(topology kind, int operand, int count, int *labels) {
    enum { WIDTH = 4 };
    labels[0] = kind == STAR ? count : operand;
    labels[1] = kind == STAR ? operand : (operand + 1) % count;
    labels[2] = count + operand;
    labels[3] = count + (operand + WIDTH) % count;
    return kind == LATTICE ? 4 : 2;
}

/* A queue remembers orders, so this has one of its own. */
static double find_order(topology kind, int count) {
    pk_queue *queue;
    pk_array *operand, **operands = allocate(sizeof(pk_array *) * (size_t)count);
    int *labels = allocate(sizeof *labels * 4 * (size_t)(count + 1)), rank = 0, used = 0;
    for (int i = 0; i < count; i++)
        used += rank = labels_of(kind, i, count, labels + used);
    must(pk_queue_create(&queue, NULL));
    must(pk_array_create(&operand, queue, PK_F32, rank, (const int64_t[]){2, 2, 2, 2}, NULL));
    for (int i = 0; i < count; i++)
        operands[i] = operand;
    pk_einsum_info info = {.size = sizeof info};
    const double start = now();
    must(pk_einsum_query(queue, NULL, count, operands,
                         PK_PARAMS(pk_einsum_params, .label_count = used, .labels = labels), &info, NULL));
    const double seconds = now() - start;
    pk_array_release(operand);
    pk_queue_release(queue);
    free(operands), free(labels);
    return seconds;
}

static double ring(const growth_case *self, pk_queue *queue, int size) {
    return find_order(RING, size);
}

static double star(const growth_case *self, pk_queue *queue, int size) {
    return find_order(STAR, size);
}

static double lattice(const growth_case *self, pk_queue *queue, int size) {
    return find_order(LATTICE, size);
}

/* The call is recorded, so the device does nothing. After the first round, its kernel is compiled already. */
static double map_operands(const growth_case *self, pk_queue *queue, int size) {
    static int calls;
    char names[PK_MAX_OPERANDS][8], statement[8 * PK_MAX_OPERANDS];
    pk_arg operands[PK_MAX_OPERANDS];
    pk_array *x;
    must(pk_array_create(&x, queue, PK_F32, PK_SHAPE(4096 + 64 * ++calls), NULL));
    for (int i = 0, used = 0; i < size; i++) {
        snprintf(names[i], sizeof names[i], "x%d", i);
        used += snprintf(statement + used, 8, i == 0 ? "%s=0" : i + 1 < size ? "+%s" : "+%s;", names[i]);
        operands[i] = PK_ARG(names[i], x);
    }
    pk_recording *recording;
    must(pk_recording_begin(queue));
    const double start = now();
    must(pk_map(queue, statement, size, operands, NULL));
    const double seconds = now() - start;
    must(pk_recording_end(&recording, queue));
    pk_recording_release(recording);
    pk_array_release(x);
    return seconds;
}

static double index_list(const growth_case *self, pk_queue *queue, int size) {
    int64_t *list = allocate(sizeof *list * (size_t)size);
    for (int64_t i = 0; i < size; i++)
        list[i] = i * 7919 % size;
    pk_array *x, *view;
    must(pk_array_create(&x, queue, PK_U8, PK_SHAPE(size), NULL));
    const double start = now();
    must(pk_array_view(&view, queue, x, PK_INDEX(pk_index_list(PK_I64, size, list, 0))));
    must(pk_array_check_as_output(view));
    const double seconds = now() - start;
    pk_array_release(view), pk_array_release(x);
    free(list);
    return seconds;
}

static double coordinate_file(const growth_case *self, pk_queue *queue, int size) {
    FILE *file = tmpfile();
    if (!file) {
        perror("a temporary file");
        exit(1);
    }
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", size, size, size);
    for (int64_t i = 0; i < size; i++)
        fprintf(file, "%d %d 0.125\n", (int)(i * 7919 % size + 1), (int)(i % 9 + 1));
    fflush(file);
    char path[32], message[LINES_MESSAGE_BYTES];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    host_matrix matrix;
    const double start = now();
    if (!matrix_read(&matrix, path, INT64_MAX, message)) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
    const double seconds = now() - start;
    matrix_free(&matrix);
    fclose(file);
    return seconds;
}

const growth_case other_cases[] = {
    {"operands of a map", 3, .seconds = map_operands},
    {"einsum operands in a ring", 400, .seconds = ring},
    {"einsum operands in a star", 400, .seconds = star},
    {"einsum operands in a lattice", 400, .seconds = lattice},
    {"entries of an index list", 100000, .seconds = index_list},
    {"entries of a Matrix Market file", 100000, .seconds = coordinate_file},
};
const int other_case_count = sizeof other_cases / sizeof other_cases[0];
