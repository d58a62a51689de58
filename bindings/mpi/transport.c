#include "bindings/mpi/transport.h"

#include "core/base/integer.h"

enum { SMALLEST_STAGE = 1 << 16 };

static size_t bytes_of(const pk_array *array) {
    return (size_t)pk_array_count(array) * pk_dtype_size(pk_array_dtype(array));
}

static pk_status find_address(pk_queue *queue, const pk_array *array, void **address) {
    pk_array_memory_info place = {.size = sizeof place};
    if (pk_array_count(array) > 0)
        PK_TRY(pk_array_memory(queue, array, &place));
    *address = place.memory;
    return PK_OK;
}

static pk_status reserve(pk_queue *queue, pk_mpi_stage *stage, size_t bytes) {
    if (stage->memory && bytes <= bytes_of(stage->array))
        return PK_OK;
    const int64_t size = pk_power_of_two_above(pk_max((int64_t)bytes, SMALLEST_STAGE));
    pk_array_release(stage->array);
    *stage = (pk_mpi_stage){0};
    PK_TRY(pk_array_create_pinned(&stage->array, queue, PK_U8, PK_SHAPE(size)));
    return find_address(queue, stage->array, &stage->memory);
}

static int call_mpi(pk_mpi_comm *comm, pk_mpi_pattern pattern, void *received, const void *sent) {
    const int own = comm->bytes[comm->team.rank];
    int owners = 0, owner = 0;
    for (int r = 0, offset = 0; r < comm->team.size; offset += comm->bytes[r++]) {
        comm->offsets[r] = offset;
        owners += comm->bytes[r] > 0;
        owner = comm->bytes[r] > 0 ? r : owner;
    }
    if (owners == 0)
        return MPI_SUCCESS;
    if (pattern == PK_MPI_SHARE_PARTS)
        return MPI_Allgatherv(sent, own, MPI_BYTE, received, comm->bytes, comm->offsets, MPI_BYTE, comm->team.mpi);
    if (owners == 1) /* MPI can do this along a tree */
        return MPI_Gather(sent, comm->bytes[owner], MPI_BYTE, received, comm->bytes[owner], MPI_BYTE, owner,
                          comm->team.mpi);
    for (int r = 0; r < comm->team.size; r++) {
        comm->own_bytes[r] = own;
        comm->own_offsets[r] = r * own;
    }
    return MPI_Alltoallv(sent, comm->bytes, comm->offsets, MPI_BYTE, received, comm->own_bytes, comm->own_offsets,
                         MPI_BYTE, comm->team.mpi);
}

static pk_status vote_and_move(pk_mpi_comm *comm, pk_mpi_pattern pattern, void *received, const void *sent) {
    PK_TRY(pk_mpi_vote(&comm->team));
    return pk_mpi_check(call_mpi(comm, pattern, received, sent), "move the data");
}

static pk_status exchange_directly(pk_mpi_comm *comm, pk_mpi_pattern pattern, pk_array *received,
                                   const pk_array *sent) {
    void *from, *to;
    PK_TRY(find_address(comm->queue, sent, &from));
    PK_TRY(find_address(comm->queue, received, &to));
    /* MPI knows nothing of the queue, whose work may still write the one, or use the pooled memory of the other. */
    PK_TRY(pk_queue_wait(comm->queue));
    PK_TRY(pk_mpi_context_enter(&comm->context));
    const pk_status status = vote_and_move(comm, pattern, to, from);
    pk_mpi_context_leave(&comm->context);
    return status;
}

static pk_status exchange_by_host(pk_mpi_comm *comm, pk_mpi_pattern pattern, pk_array *received, const pk_array *sent) {
    PK_TRY(reserve(comm->queue, &comm->outgoing, bytes_of(sent)));
    PK_TRY(reserve(comm->queue, &comm->incoming, bytes_of(received)));
    PK_TRY(pk_array_read(comm->queue, sent, comm->outgoing.memory, bytes_of(sent)));
    PK_TRY(vote_and_move(comm, pattern, comm->incoming.memory, comm->outgoing.memory));
    return pk_array_write(comm->queue, received, comm->incoming.memory, bytes_of(received));
}

pk_status pk_mpi_exchange(pk_mpi_comm *comm, pk_mpi_pattern pattern, pk_array *received, const pk_array *sent) {
    return (comm->uses_device_pointers ? exchange_directly : exchange_by_host)(comm, pattern, received, sent);
}
