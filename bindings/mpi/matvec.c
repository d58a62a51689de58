/* Mat-vec with a matrix that is split by rows. Vectors travel with their last axis first, so that a part of a batch is
 * one run of elements. */
#include <inttypes.h>

#include "bindings/mpi/split.h"
#include "core/base/dtype.h"

typedef struct product {
    pk_mpi_comm *comm;
    pk_mpi_scratch *scratch;
    pk_array *y;
    const pk_array *A, *x;
    pk_matvec_params params;
    int64_t rows, columns;
} product;

static int last_axis(const pk_array *array) {
    return pk_array_rank(array) - 1;
}

static int64_t length_of(const pk_array *vector) {
    return pk_array_extent(vector, last_axis(vector));
}

/* A number reads the same whatever its kind. */
static void describe_scalar(pk_mpi_team *team, const char *name, pk_value value, int unset) {
    pk_mpi_describe(team, ", %s ", name);
    switch (value.kind) {
    case PK_VALUE_UNSET: pk_mpi_describe(team, "%d", unset); break;
    case PK_VALUE_INTEGER: pk_mpi_describe(team, "%" PRId64, value.integer); break;
    case PK_VALUE_UNSIGNED: pk_mpi_describe(team, "%" PRIu64, (uint64_t)value.integer); break;
    case PK_VALUE_REAL:
    case PK_VALUE_COMPLEX: pk_mpi_describe(team, "%.17g", value.real == 0 ? 0 : value.real); break;
    default: pk_mpi_describe(team, "an array"); break;
    }
    if (value.kind == PK_VALUE_COMPLEX && value.imag != 0)
        pk_mpi_describe(team, "%+.17gi", value.imag);
}

static pk_status check_operand(const char *name, const pk_array *array, int axes) {
    if (!array)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s is NULL", name);
    if (pk_is_struct(pk_array_dtype(array)))
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s holds structs, but must hold numbers", name);
    if (pk_array_rank(array) < axes)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s has shape %s, but needs %s or more", name,
                           pk_mpi_shape_show(pk_mpi_shape_of(array), -1).text, axes == 1 ? "one axis" : "two axes");
    return PK_OK;
}

/* Checks what the exchanges depend on. pk_matvec checks the rest, before y is written. */
static pk_status set_up(product *p, const pk_matvec_params *theirs, bool is_transposed) {
    PK_TRY(pk_params_read(&p->params, sizeof p->params, theirs));
    if (p->params.structure != PK_GENERAL)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "structure is %" PRId64 ", but a matrix split by rows must be PK_GENERAL",
                           p->params.structure);
    PK_TRY(check_operand("y", p->y, 1));
    PK_TRY(check_operand("A", p->A, 2));
    PK_TRY(check_operand("x", p->x, 1));
    p->rows = pk_array_extent(p->A, last_axis(p->A) - 1);
    p->columns = length_of(p->A);
    const int64_t own = length_of(is_transposed ? p->x : p->y);
    if (own != p->rows)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s has %" PRId64 " elements, but A has %" PRId64 " rows on this rank",
                           is_transposed ? "x" : "y", own, p->rows);
    PK_TRY(pk_queue_wait(p->comm->queue));
    PK_TRY(pk_mpi_check_output(p->comm->queue, "y", p->y));

    pk_mpi_describe_array(p->comm, "with y", p->y, last_axis(p->y));
    pk_mpi_describe(&p->comm->team, ", A %s of %" PRId64 " columns,", pk_dtype_name(pk_array_dtype(p->A)), p->columns);
    pk_mpi_describe_array(p->comm, "x", p->x, last_axis(p->x));
    describe_scalar(&p->comm->team, "alpha", p->params.alpha, 1);
    describe_scalar(&p->comm->team, "beta", p->params.beta, 0);
    return PK_OK;
}

/* Learns how the vector that runs along the columns is split, unless every rank has all of it. */
static pk_status find_split(const product *p, const char *name, const pk_array *vector, bool *is_whole) {
    pk_mpi_comm *comm = p->comm;
    PK_TRY(pk_mpi_split_as_given(comm, length_of(vector)));
    int other = 0;
    while (other < comm->team.size && pk_mpi_part_length(comm, other) == p->columns)
        other++;
    *is_whole = other == comm->team.size;
    if (*is_whole || pk_mpi_split_length(comm) == p->columns)
        return PK_OK;
    return pk_mpi_fail(PK_ERROR_ARGUMENT,
                       "A has %" PRId64 " columns, but %s is neither whole (rank %d has %" PRId64
                       " elements) nor split (the ranks' parts add up to %" PRId64 ")",
                       p->columns, name, other, pk_mpi_part_length(comm, other), pk_mpi_split_length(comm));
}

static pk_status last_axis_first(const product *p, pk_array **view, const pk_array *vector) {
    return pk_mpi_move_axis(p->scratch, view, vector, last_axis(vector), 0);
}

/* The other way: flat elements, seen as vectors of this length in the batch of `like`. */
static pk_status as_vectors(const product *p, pk_array **view, const pk_array *flat, const pk_array *like,
                            int64_t length) {
    pk_mpi_shape shape = {.rank = pk_array_rank(like), .sizes = {length}};
    for (int i = 1; i < shape.rank; i++)
        shape.sizes[i] = pk_array_extent(like, i - 1);
    pk_array *shaped;
    PK_TRY(pk_mpi_reshape(p->scratch, &shaped, flat, shape.rank, shape.sizes));
    return pk_mpi_move_axis(p->scratch, view, shaped, 0, shape.rank - 1);
}

static bool is_zero(pk_value value) {
    switch (value.kind) {
    case PK_VALUE_UNSET: return true;
    case PK_VALUE_INTEGER:
    case PK_VALUE_UNSIGNED: return value.integer == 0;
    case PK_VALUE_REAL: return value.real == 0;
    default: return false;
    }
}

/* Scratch that stands for `y` until every rank has succeeded. */
static pk_status stand_in(const product *p, pk_array **copy, const pk_array *y) {
    const pk_mpi_shape shape = pk_mpi_shape_of(y);
    PK_TRY(pk_mpi_allocate(p->scratch, copy, pk_array_dtype(y), shape.rank, shape.sizes));
    return is_zero(p->params.beta) ? PK_OK : pk_copy(p->comm->queue, *copy, y);
}

static pk_status join_x(product *p) {
    pk_array *part, *flat, *whole;
    PK_TRY(last_axis_first(p, &part, p->x));
    PK_TRY(pk_mpi_join_parts(p->comm, &flat, pk_array_dtype(part), part, pk_mpi_width(part)));
    PK_TRY(as_vectors(p, &whole, flat, p->x, p->columns));
    p->x = whole;
    return PK_OK;
}

static pk_status multiply(product *p, const pk_matvec_params *params) {
    PK_TRY(set_up(p, params, false));
    bool is_whole;
    PK_TRY(find_split(p, "x", p->x, &is_whole));
    if (!is_whole)
        PK_TRY(join_x(p));
    pk_array *result;
    PK_TRY(stand_in(p, &result, p->y));
    PK_TRY(pk_matvec(p->comm->queue, result, p->A, p->x, &p->params));
    return pk_mpi_deliver(p->comm, p->y, result);
}

pk_status pk_mpi_matvec(pk_mpi_comm *comm, pk_array *y, const pk_array *A, const pk_array *x,
                        const pk_matvec_params *params) {
    PK_TRY(pk_mpi_begin(comm, __func__));
    product p = {.comm = comm, .scratch = &comm->scratch, .y = y, .A = A, .x = x};
    return pk_mpi_finish(comm, __func__, multiply(&p, params));
}

/* The type in which pk_matvec would sum. The ranks' sums stay in it, so that y is rounded once. */
static pk_dtype sum_type(const product *p) {
    const pk_dtype a = pk_array_dtype(p->A), x = pk_array_dtype(p->x);
    if (pk_is_integer(a) && pk_is_integer(x)) {
        pk_device_info device = {.size = sizeof device};
        if (pk_is_integer(pk_array_dtype(p->y)) ||
            !pk_may_outgrow_64_bits((int64_t)(pk_dtype_size(a) + pk_dtype_size(x))))
            return pk_is_unsigned(a) && pk_is_unsigned(x) ? PK_U64 : PK_I64;
        return pk_widest_real(pk_queue_device(p->comm->queue, &device) == PK_OK && device.has_f64);
    }
    const bool is_double = pk_needs_f64(a) || pk_needs_f64(x) || pk_needs_f64(pk_array_dtype(p->y));
    if (pk_is_complex(a) || pk_is_complex(x))
        return is_double ? PK_C128 : PK_C64;
    return is_double ? PK_F64 : PK_F32;
}

/* Gives this rank's part of transpose(A) x, summed over the ranks. */
static pk_status sum_products(const product *p, pk_array **sums, int64_t width) {
    pk_queue *queue = p->comm->queue;
    pk_array *transposed, *flat, *own, *part;
    PK_TRY(pk_mpi_keep(p->scratch, &transposed, pk_array_transpose(&transposed, queue, p->A)));
    PK_TRY(pk_mpi_allocate(p->scratch, &flat, sum_type(p), PK_SHAPE(p->columns * width)));
    PK_TRY(as_vectors(p, &own, flat, p->y, p->columns));
    PK_TRY(pk_matvec(queue, own, transposed, p->x, NULL));
    PK_TRY(pk_mpi_reduce_parts(p->comm, &part, sum_type(p), PK_SUM, flat, width));
    return pk_mpi_reshape(p->scratch, sums, part, PK_SHAPE(pk_array_count(part), 1));
}

/* result = alpha * sums + beta * result. As a product with a vector of one 1, it follows every rule of pk_matvec's,
 * down to that for a matrix with nothing to sum over. */
static pk_status scale_and_add(const product *p, pk_array *result, const pk_array *sums, bool has_rows) {
    pk_queue *queue = p->comm->queue;
    pk_array *flat, *matrix, *one;
    PK_TRY(pk_mpi_reshape(p->scratch, &flat, result, PK_SHAPE(pk_array_count(result))));
    PK_TRY(pk_mpi_keep(p->scratch, &matrix,
                       pk_array_view(&matrix, queue, sums, PK_INDEX(PK_WHOLE, PK_RANGE(0, has_rows)))));
    PK_TRY(pk_mpi_keep(p->scratch, &one, pk_array_create(&one, queue, PK_U8, PK_SHAPE(has_rows), &(uint8_t){1})));
    return pk_matvec(queue, flat, matrix, one, &p->params);
}

static pk_status multiply_transposed(product *p, const pk_matvec_params *params) {
    pk_mpi_comm *comm = p->comm;
    PK_TRY(set_up(p, params, true));
    PK_TRY(pk_mpi_split_as_given(comm, p->rows));
    const bool has_rows = pk_mpi_split_length(comm) > 0;
    bool is_whole;
    PK_TRY(find_split(p, "y", p->y, &is_whole));

    pk_array *target, *sums, *result;
    PK_TRY(last_axis_first(p, &target, p->y));
    const int64_t width = pk_mpi_width(target);
    pk_array *own = target;
    if (is_whole) {
        const int rank = comm->team.rank;
        pk_mpi_split_for_reducing(comm, p->columns, pk_array_count(target) * pk_element_bytes(sum_type(p)));
        PK_TRY(pk_mpi_slice(p->scratch, &own, target, comm->starts[rank], pk_mpi_part_length(comm, rank)));
    }
    PK_TRY(sum_products(p, &sums, width));
    PK_TRY(stand_in(p, &result, own));
    PK_TRY(scale_and_add(p, result, sums, has_rows));
    if (is_whole)
        PK_TRY(pk_mpi_join_parts(comm, &result, pk_array_dtype(target), result, width));
    return pk_mpi_deliver(comm, target, result);
}

pk_status pk_mpi_matvec_transposed(pk_mpi_comm *comm, pk_array *y, const pk_array *A, const pk_array *x,
                                   const pk_matvec_params *params) {
    PK_TRY(pk_mpi_begin(comm, __func__));
    product p = {.comm = comm, .scratch = &comm->scratch, .y = y, .A = A, .x = x};
    return pk_mpi_finish(comm, __func__, multiply_transposed(&p, params));
}
