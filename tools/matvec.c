/* polykern matvec */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/command.h"
#include "tools/matrix_market.h"
#include "tools/selection.h"

enum { ROWS, COLUMNS, X, VALUED_OPTIONS };
static const char *const option_names[VALUED_OPTIONS] = {"--rows", "--cols", "--x"};

typedef struct job {
    const char *path, *options[VALUED_OPTIONS];
    bool is_transposed;
    selection selections[2];

    pk_queue *queue;
    pk_device_info device;
    dense_matrix matrix, vector;
    pk_array *A, *x, *y;
    pk_event *start, *end;
    double *result;
} job;

static bool succeeds(pk_status status) {
    return status == PK_OK || complain("%s", library_message());
}

/* Takes "--name value" or "--name=value". */
static int read_option(job *j, int argc, char **argv, int *at) {
    const char *word = argv[*at];
    const size_t length = strcspn(word, "=");
    for (int k = 0; k < VALUED_OPTIONS; k++) {
        if (strncmp(word, option_names[k], length) != 0 || option_names[k][length])
            continue;
        if (j->options[k])
            return usage_error("%s is given twice", option_names[k]);
        if (!word[length] && ++*at == argc)
            return usage_error("%s needs a value", word);
        j->options[k] = word[length] ? word + length + 1 : argv[*at];
        const char *mistake = k == X ? NULL : selection_parse(&j->selections[k], j->options[k]);
        return mistake ? usage_error("%s is '%.60s': %s", option_names[k], j->options[k], mistake) : 0;
    }
    return usage_error("there is no option '%s'", word);
}

static int read_arguments(job *j, int argc, char **argv) {
    int status = 0;
    for (int i = 0; i < argc && status == 0; i++) {
        if (strcmp(argv[i], "--transpose") == 0)
            j->is_transposed = true;
        else if (argv[i][0] == '-' && argv[i][1])
            status = read_option(j, argc, argv, &i);
        else if (j->path)
            status = usage_error("matvec takes one file, but is given '%s' and '%s'", j->path, argv[i]);
        else
            j->path = argv[i];
    }
    return status == 0 && !j->path ? usage_error("matvec needs a Matrix Market file") : status;
}

static pk_dtype type_for(bool is_complex) {
    return is_complex ? PK_C128 : PK_F64;
}

static bool replace_A(job *j, pk_array *view) {
    pk_array_release(j->A);
    j->A = view;
    return view != NULL;
}

static bool load_matrix(job *j) {
    char message[LINES_MESSAGE_BYTES];
    const dense_matrix *m = &j->matrix;
    if (!matrix_read(&j->matrix, j->path, j->device.largest_allocation, message))
        return complain("%s", message);
    if (!succeeds(pk_array_create(&j->A, j->queue, type_for(m->is_complex), PK_SHAPE(m->rows, m->columns), m->values)))
        return false;
    pk_array *view;
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        pk_index indices[] = {PK_WHOLE, PK_WHOLE};
        indices[axis] = selection_index(&j->selections[axis], pk_array_extent(j->A, axis));
        pk_array_view(&view, j->queue, j->A, 2, indices);
        if (!replace_A(j, view))
            return complain("%s, on a %" PRId64 " x %" PRId64 " matrix: %s", option_names[axis], m->rows, m->columns,
                            library_message());
    }
    return !j->is_transposed || (succeeds(pk_array_transpose(&view, j->queue, j->A)) && replace_A(j, view));
}

static bool load_x(job *j) {
    const int64_t columns = pk_array_extent(j->A, 1);
    if (!j->options[X])
        return succeeds(pk_array_create(&j->x, j->queue, PK_F64, 1, &columns, NULL)) &&
               succeeds(pk_fill(j->queue, j->x, pk_real(1)));
    char message[LINES_MESSAGE_BYTES];
    if (!vector_read(&j->vector, j->options[X], j->device.largest_allocation, message))
        return complain("%s", message);
    if (j->vector.rows != columns)
        return complain("%s has %" PRId64 " values, but the %sview has %" PRId64 " columns", j->options[X],
                        j->vector.rows, j->is_transposed ? "transposed " : "", columns);
    return succeeds(pk_array_create(&j->x, j->queue, type_for(j->vector.is_complex), 1, &columns, j->vector.values));
}

/* The first product includes compiling, so the second is the one that is timed. */
static bool multiply(job *j, bool is_complex) {
    const int64_t rows = pk_array_extent(j->A, 0);
    const size_t bytes = (size_t)rows * pk_dtype_size(type_for(is_complex));
    double seconds;
    j->result = malloc(bytes + 1);
    if (!j->result)
        return complain("out of memory");
    if (!succeeds(pk_array_create(&j->y, j->queue, type_for(is_complex), 1, &rows, NULL)) ||
        !succeeds(pk_matvec(j->queue, j->y, j->A, j->x, NULL)) || !succeeds(pk_event_record(&j->start, j->queue)) ||
        !succeeds(pk_matvec(j->queue, j->y, j->A, j->x, NULL)) || !succeeds(pk_event_record(&j->end, j->queue)) ||
        !succeeds(pk_event_elapsed(j->start, j->end, &seconds)) ||
        !succeeds(pk_array_read(j->queue, j->y, j->result, bytes)))
        return false;
    fprintf(stderr, "%s (%s): %" PRId64 " x %" PRId64 " %s in %.1f us\n", j->device.selector, j->device.name, rows,
            pk_array_extent(j->A, 1), pk_dtype_name(pk_array_dtype(j->A)), seconds * 1e6);
    return true;
}

static bool run(job *j) {
    j->device.size = sizeof j->device;
    if (!succeeds(pk_queue_create(&j->queue, NULL)) || !succeeds(pk_queue_device(j->queue, &j->device)) ||
        !load_matrix(j) || !load_x(j))
        return false;
    const bool is_complex = j->matrix.is_complex || j->vector.is_complex;
    if (!multiply(j, is_complex))
        return false;
    for (int64_t i = 0; i < pk_array_count(j->y); i++) {
        if (is_complex)
            printf("%.17g %.17g\n", j->result[2 * i], j->result[2 * i + 1]);
        else
            printf("%.17g\n", j->result[i]);
    }
    return true;
}

int command_matvec(int argc, char **argv) {
    job j = {0};
    int status = read_arguments(&j, argc, argv);
    if (status == 0)
        status = !run(&j);
    pk_event_release(j.start);
    pk_event_release(j.end);
    pk_array_release(j.A);
    pk_array_release(j.x);
    pk_array_release(j.y);
    pk_queue_release(j.queue);
    free(j.selections[ROWS].list);
    free(j.selections[COLUMNS].list);
    free(j.matrix.values);
    free(j.vector.values);
    free(j.result);
    return status;
}
