/* polykern matvec */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/command.h"
#include "tools/matrix_market.h"
#include "tools/selection.h"
#include "tools/sparse_view.h"

enum { ROWS, COLUMNS, X, VALUED_OPTIONS };
static const char *const option_names[VALUED_OPTIONS] = {"--rows", "--cols", "--x"};

typedef struct job {
    const char *path, *options[VALUED_OPTIONS];
    bool is_transposed;
    selection selections[2];

    pk_queue *queue;
    pk_device_info device;
    host_matrix matrix, vector;
    int64_t rows, columns; /* of the view, once it is transposed */
    pk_array *A;           /* the view of a dense matrix */
    sparse_view view;      /* or that of a sparse one, on the host */
    pk_sparse *sparse;     /* and on the device */
    pk_array *x, *y;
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

static pk_index index_for(const job *j, int axis) {
    return selection_index(&j->selections[axis], axis == ROWS ? j->matrix.rows : j->matrix.columns);
}

static bool select_axis(job *j, int axis) {
    pk_array *view;
    pk_index indices[] = {PK_WHOLE, PK_WHOLE};
    indices[axis] = index_for(j, axis);
    pk_array_view(&view, j->queue, j->A, 2, indices);
    return replace_A(j, view) || complain("%s, on a %" PRId64 " x %" PRId64 " matrix: %s", option_names[axis],
                                          j->matrix.rows, j->matrix.columns, library_message());
}

static bool load_dense(job *j) {
    const host_matrix *m = &j->matrix;
    pk_array *view;
    if (!succeeds(
            pk_array_create(&j->A, j->queue, type_for(m->is_complex), PK_SHAPE(m->rows, m->columns), m->values)) ||
        !select_axis(j, ROWS) || !select_axis(j, COLUMNS))
        return false;
    if (j->is_transposed && !(succeeds(pk_array_transpose(&view, j->queue, j->A)) && replace_A(j, view)))
        return false;
    j->rows = pk_array_extent(j->A, 0);
    j->columns = pk_array_extent(j->A, 1);
    return true;
}

/* The library judges the selection on one element repeated along the axis, so the messages are a dense matrix's. */
static bool check_selection(job *j, int axis) {
    const int64_t shape[] = {axis == ROWS ? j->matrix.rows : 1, axis == COLUMNS ? j->matrix.columns : 1};
    pk_array *element;
    const bool is_valid = succeeds(pk_array_create(&element, j->queue, PK_F64, 0, NULL, NULL)) &&
                          succeeds(pk_array_broadcast(&j->A, j->queue, element, 2, shape)) && select_axis(j, axis);
    pk_array_release(element);
    replace_A(j, NULL);
    return is_valid;
}

static bool load_sparse(job *j) {
    if (!check_selection(j, ROWS) || !check_selection(j, COLUMNS))
        return false;
    if (!sparse_view_take(&j->view, &j->matrix, index_for(j, ROWS), index_for(j, COLUMNS), j->is_transposed))
        return complain("the host has no memory for the entries of this view");
    j->rows = j->view.rows;
    j->columns = j->view.columns;
    return succeeds(sparse_view_upload(&j->sparse, j->queue, &j->view));
}

static bool load_matrix(job *j) {
    char message[LINES_MESSAGE_BYTES];
    if (!matrix_read(&j->matrix, j->path, j->device.largest_allocation, message))
        return complain("%s", message);
    return j->matrix.is_sparse ? load_sparse(j) : load_dense(j);
}

static bool load_x(job *j) {
    const int64_t columns = j->columns;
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

static pk_status product(const job *j) {
    return j->sparse ? pk_sparse_matvec(j->queue, j->y, j->sparse, j->x, NULL)
                     : pk_matvec(j->queue, j->y, j->A, j->x, NULL);
}

/* The first product includes compiling, so the second is the one that is timed. */
static bool multiply(job *j, bool is_complex) {
    const int64_t rows = j->rows;
    const size_t bytes = (size_t)rows * pk_dtype_size(type_for(is_complex));
    double seconds;
    j->result = malloc(bytes + 1);
    if (!j->result)
        return complain("out of memory");
    if (!succeeds(pk_array_create(&j->y, j->queue, type_for(is_complex), 1, &rows, NULL)) || !succeeds(product(j)) ||
        !succeeds(pk_event_record(&j->start, j->queue)) || !succeeds(product(j)) ||
        !succeeds(pk_event_record(&j->end, j->queue)) || !succeeds(pk_event_elapsed(j->start, j->end, &seconds)) ||
        !succeeds(pk_array_read(j->queue, j->y, j->result, bytes)))
        return false;
    fprintf(stderr, "%s (%s): %" PRId64 " x %" PRId64 " %s in %.1f us\n", j->device.selector, j->device.name, rows,
            j->columns, pk_dtype_name(type_for(j->matrix.is_complex)), seconds * 1e6);
    if (j->sparse)
        fprintf(stderr, "The view is sparse; entries: %" PRId64 "\n", j->view.row_starts[rows]);
    return true;
}

/* Whether a zero of the matrix times this element of x has NaN as its real (0) or imaginary (1) part. */
static bool spoils_zero(const job *j, int64_t column, int part) {
    if (!j->vector.is_complex)
        return !isfinite(j->vector.values[column]);
    const double *x = j->vector.values + 2 * column;
    return !isfinite(x[part]) || (j->matrix.is_complex && !isfinite(x[1 - part]));
}

/* A sparse product skips the zeros that a file leaves out, but y must not depend on how the matrix is held. */
static void multiply_absent_zeros(job *j, int parts) {
    const sparse_view *view = &j->view;
    for (int part = 0; part < parts; part++) {
        int64_t in_x = 0;
        for (int64_t column = 0; column < view->columns; column++)
            in_x += spoils_zero(j, column, part);
        for (int64_t row = 0; row < view->rows && in_x > 0; row++) {
            int64_t in_row = 0;
            for (int64_t k = view->row_starts[row]; k < view->row_starts[row + 1]; k++)
                in_row += spoils_zero(j, view->column_indices[k], part);
            if (in_row < in_x)
                j->result[row * parts + part] = NAN;
        }
    }
}

static bool run(job *j) {
    j->device.size = sizeof j->device;
    if (!succeeds(pk_queue_create(&j->queue, NULL)) || !succeeds(pk_queue_device(j->queue, &j->device)) ||
        !load_matrix(j) || !load_x(j))
        return false;
    const bool is_complex = j->matrix.is_complex || j->vector.is_complex;
    if (!multiply(j, is_complex))
        return false;
    if (j->sparse && j->options[X])
        multiply_absent_zeros(j, 1 + is_complex);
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
    pk_sparse_release(j.sparse);
    pk_array_release(j.x);
    pk_array_release(j.y);
    pk_queue_release(j.queue);
    free(j.selections[ROWS].list);
    free(j.selections[COLUMNS].list);
    sparse_view_free(&j.view);
    matrix_free(&j.matrix);
    matrix_free(&j.vector);
    free(j.result);
    return status;
}
