#include "bindings/mpi/split.h"

#include <limits.h>

#include "bindings/mpi/transport.h"
#include "core/base/integer.h"

/* Up to this, the count of messages matters more than their size, so one rank reduces everything. */
enum { SMALL_REDUCTION_BYTES = 1 << 16 };

/* A transfer goes in steps, each of which moves a piece of every part, so that all ranks are busy. */
typedef struct steps {
    pk_mpi_comm *comm;
    int64_t width, element_bytes;
    int64_t stride; /* elements of each part in one step */
    int64_t count;
} steps;

typedef struct piece {
    int64_t start, count; /* in the whole */
} piece;

pk_status pk_mpi_split_as_given(pk_mpi_comm *comm, int64_t length) {
    PK_TRY(pk_mpi_vote(&comm->team));
    PK_TRY(pk_mpi_check(MPI_Allgather(&length, 1, MPI_INT64_T, comm->starts + 1, 1, MPI_INT64_T, comm->team.mpi),
                        "collect the ranks' lengths"));
    for (int r = 0; r < comm->team.size; r++)
        if (__builtin_add_overflow(comm->starts[r], comm->starts[r + 1], &comm->starts[r + 1]))
            return pk_mpi_fail(PK_ERROR_LIMIT, "the ranks' lengths add up to more than 2^63");
    return PK_OK;
}

void pk_mpi_split_for_reducing(pk_mpi_comm *comm, int64_t length, int64_t bytes) {
    const int size = comm->team.size;
    const bool is_small = bytes <= pk_min(SMALL_REDUCTION_BYTES, comm->piece_bytes) / size;
    for (int r = 1; r <= size; r++)
        comm->starts[r] = is_small ? length : r * (length / size) + pk_min(r, length % size);
}

int64_t pk_mpi_width(const pk_array *array) {
    int64_t width = 1;
    for (int i = 1; i < pk_array_rank(array); i++)
        width *= pk_array_extent(array, i);
    return width;
}

static pk_status plan_steps(steps *plan, pk_mpi_comm *comm, pk_dtype type, int64_t width) {
    const int64_t element_bytes = (int64_t)pk_dtype_size(type), least = comm->team.size * element_bytes;
    if (least > INT_MAX)
        return pk_mpi_fail(PK_ERROR_LIMIT, "one element from each rank is more than MPI can count");
    int64_t longest = 1; /* even with nothing to move there is a step, in which the core checks the types */
    for (int r = 0; r < comm->team.size; r++)
        longest = pk_max(longest, pk_mpi_part_length(comm, r) * width);
    const int64_t stride = pk_max(comm->piece_bytes / least, 1);
    *plan = (steps){comm, width, element_bytes, stride, pk_divide_up(longest, stride)};
    return PK_OK;
}

static piece piece_of(const steps *plan, int64_t step, int rank) {
    const int64_t length = pk_mpi_part_length(plan->comm, rank) * plan->width;
    const int64_t done = pk_min(step * plan->stride, length);
    return (piece){plan->comm->starts[rank] * plan->width + done, pk_min(length - done, plan->stride)};
}

/* Tells the transport the pieces' sizes, and gives the array in which they lie side by side. In a transfer of one step
 * that is the whole itself. */
static pk_status begin_step(const steps *plan, int64_t step, pk_array *whole, pk_array **pieces) {
    pk_mpi_comm *comm = plan->comm;
    int64_t total = 0;
    for (int r = 0; r < comm->team.size; r++) {
        const int64_t count = piece_of(plan, step, r).count;
        comm->bytes[r] = (int)(count * plan->element_bytes);
        total += count;
    }
    *pieces = whole;
    return plan->count == 1 ? PK_OK : pk_mpi_allocate(&comm->scratch, pieces, pk_array_dtype(whole), PK_SHAPE(total));
}

static pk_status copy_pieces(const steps *plan, int64_t step, pk_array *whole, pk_array *pieces, bool is_to_whole) {
    pk_mpi_scratch *scratch = &plan->comm->scratch;
    const int kept = scratch->count;
    int64_t at = 0;
    for (int r = 0; r < plan->comm->team.size && pieces != whole; r++) {
        const piece p = piece_of(plan, step, r);
        if (p.count == 0)
            continue;
        pk_array *in_whole, *in_pieces;
        PK_TRY(pk_mpi_slice(scratch, &in_whole, whole, p.start, p.count));
        PK_TRY(pk_mpi_slice(scratch, &in_pieces, pieces, at, p.count));
        PK_TRY(is_to_whole ? pk_copy(scratch->queue, in_whole, in_pieces)
                           : pk_copy(scratch->queue, in_pieces, in_whole));
        pk_mpi_scratch_release(scratch, kept);
        at += p.count;
    }
    return PK_OK;
}

static pk_status own_piece(const steps *plan, int64_t step, const pk_array *part, pk_array **own) {
    return pk_mpi_slice(&plan->comm->scratch, own, part, step * plan->stride,
                        piece_of(plan, step, plan->comm->team.rank).count);
}

pk_status pk_mpi_join_parts(pk_mpi_comm *comm, pk_array **whole, pk_dtype type, const pk_array *part, int64_t width) {
    pk_array *flat, *table;
    PK_TRY(pk_mpi_flatten(&comm->scratch, &flat, part, type));
    /* With two axes, so that the core refuses a product that would overflow. */
    PK_TRY(pk_mpi_allocate(&comm->scratch, &table, type, PK_SHAPE(pk_mpi_split_length(comm), width)));
    PK_TRY(pk_mpi_reshape(&comm->scratch, whole, table, PK_SHAPE(pk_array_count(table))));
    steps plan;
    PK_TRY(plan_steps(&plan, comm, type, width));
    const int kept = comm->scratch.count;
    for (int64_t step = 0; step < plan.count; step++) {
        pk_array *own, *pieces;
        PK_TRY(own_piece(&plan, step, flat, &own));
        PK_TRY(begin_step(&plan, step, *whole, &pieces));
        PK_TRY(pk_mpi_exchange(comm, PK_MPI_SHARE_PARTS, pieces, own));
        PK_TRY(copy_pieces(&plan, step, *whole, pieces, true));
        pk_mpi_scratch_release(&comm->scratch, kept);
    }
    return PK_OK;
}

pk_status pk_mpi_reduce_parts(pk_mpi_comm *comm, pk_array **part, pk_dtype type, pk_reduce_op op, const pk_array *whole,
                              int64_t width) {
    const pk_dtype sent_type = pk_array_dtype(whole);
    pk_array *flat;
    PK_TRY(pk_mpi_flatten(&comm->scratch, &flat, whole, sent_type));
    PK_TRY(pk_mpi_allocate(&comm->scratch, part, type, PK_SHAPE(pk_mpi_part_length(comm, comm->team.rank) * width)));
    steps plan;
    PK_TRY(plan_steps(&plan, comm, sent_type, width));
    const int kept = comm->scratch.count;
    for (int64_t step = 0; step < plan.count; step++) {
        pk_array *own, *pieces, *versions;
        PK_TRY(own_piece(&plan, step, *part, &own));
        PK_TRY(pk_mpi_allocate(&comm->scratch, &versions, sent_type, PK_SHAPE(comm->team.size, pk_array_count(own))));
        PK_TRY(begin_step(&plan, step, flat, &pieces));
        PK_TRY(copy_pieces(&plan, step, flat, pieces, false));
        PK_TRY(pk_mpi_exchange(comm, PK_MPI_SORT_PARTS, versions, pieces));
        PK_TRY(pk_reduce(comm->queue, own, op, "x", PK_ARGS(PK_ARG("x", versions)),
                         PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(0))));
        pk_mpi_scratch_release(&comm->scratch, kept);
    }
    return PK_OK;
}
