#include "bindings/mpi/comm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PIECE_BYTES = 1 << 24, /* long enough to hide a step's votes and waits, and little to pin */
    MAX_PIECE_BYTES = 1 << 30      /* MPI counts in int */
};

static pk_status read_params(pk_mpi_comm_params *params, const pk_mpi_comm_params *theirs) {
    PK_TRY(pk_params_read(params, sizeof *params, theirs));
    if (params->device_pointers < -1 || params->device_pointers > 1)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "device_pointers is %" PRId64 ", but must be -1, 0 or 1",
                           params->device_pointers);
    if (params->piece_bytes < 0 || params->piece_bytes > MAX_PIECE_BYTES)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "piece_bytes is %" PRId64 ", but must be from 0 to %d",
                           params->piece_bytes, MAX_PIECE_BYTES);
    if (!params->piece_bytes)
        params->piece_bytes = DEFAULT_PIECE_BYTES;
    const char *setting = getenv("POLYKERN_MPI_DEVICE_POINTERS");
    if (params->device_pointers || !setting || !*setting)
        return PK_OK;
    if (strcmp(setting, "0") != 0 && strcmp(setting, "1") != 0)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "POLYKERN_MPI_DEVICE_POINTERS is '%.200s', but must be 0 or 1", setting);
    params->device_pointers = *setting == '1' ? 1 : -1;
    return PK_OK;
}

/* All ranks go the same way, because some MPIs choose a collective's algorithm by the kind of memory. */
static pk_status choose_transport(pk_mpi_comm *comm, int64_t device_pointers) {
    pk_device_info device = {.size = sizeof device};
    PK_TRY(pk_queue_device(comm->queue, &device));
    const int can = device_pointers ? device_pointers > 0 : pk_mpi_takes_pointers(device.backend);
    int all_can;
    PK_TRY(pk_mpi_vote(&comm->team));
    PK_TRY(pk_mpi_check(MPI_Allreduce(&can, &all_can, 1, MPI_INT, MPI_MIN, comm->team.mpi), "reach the other ranks"));
    comm->uses_device_pointers = all_can;
    return all_can ? pk_mpi_context_find(&comm->context, comm->queue, device.backend) : PK_OK;
}

static pk_status allocate_tables(pk_mpi_comm *comm) {
    const size_t size = (size_t)comm->team.size;
    comm->starts = calloc(size + 1, sizeof *comm->starts);
    comm->bytes = calloc(4 * size, sizeof *comm->bytes);
    if (!comm->starts || !comm->bytes)
        return pk_mpi_fail(PK_ERROR_HOST_MEMORY, "out of host memory");
    comm->offsets = comm->bytes + size;
    comm->own_bytes = comm->offsets + size;
    comm->own_offsets = comm->own_bytes + size;
    return PK_OK;
}

static int leave_team(MPI_Comm self, int key, void *value, void *state) {
    pk_mpi_team *team = value;
    if (team->mpi != MPI_COMM_NULL) {
        pk_mpi_team_leave(team);
        pk_mpi_team_close(team);
    }
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, while all of MPI still works. */
static pk_status watch_for_finalize(pk_mpi_comm *comm) {
    int key;
    PK_TRY(pk_mpi_check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_team, &key, NULL), "make an attribute"));
    const pk_status status = pk_mpi_check(MPI_Comm_set_attr(MPI_COMM_SELF, key, &comm->team), "set an attribute");
    if (status == PK_OK)
        comm->finalize_key = key;
    else
        MPI_Comm_free_keyval(&key);
    return status;
}

static void stop_watching(pk_mpi_comm *comm) {
    if (comm->finalize_key == MPI_KEYVAL_INVALID)
        return;
    MPI_Comm_delete_attr(MPI_COMM_SELF, comm->finalize_key);
    MPI_Comm_free_keyval(&comm->finalize_key);
}

static pk_status set_up(pk_mpi_comm *comm, pk_queue *queue, const pk_mpi_comm_params *theirs) {
    if (!queue)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "the queue is NULL");
    comm->queue = comm->scratch.queue = pk_queue_retain(queue);
    pk_mpi_comm_params params;
    PK_TRY(read_params(&params, theirs));
    comm->piece_bytes = params.piece_bytes;
    pk_mpi_describe(&comm->team, " with device_pointers %" PRId64 ", piece_bytes %" PRId64, params.device_pointers,
                    params.piece_bytes);
    PK_TRY(allocate_tables(comm));
    PK_TRY(choose_transport(comm, params.device_pointers));
    return watch_for_finalize(comm);
}

static void destroy(pk_mpi_comm *comm) {
    pk_array_release(comm->outgoing.array);
    pk_array_release(comm->incoming.array);
    pk_queue_release(comm->queue);
    free(comm->starts);
    free(comm->bytes);
    free(comm);
}

static pk_status create(pk_mpi_comm **handle, pk_queue *queue, MPI_Comm ranks, const pk_mpi_comm_params *params) {
    if (handle)
        *handle = NULL;
    pk_mpi_team team;
    PK_TRY(pk_mpi_team_open(&team, ranks));
    pk_mpi_team_begin(&team, "pk_mpi_comm_create");
    pk_mpi_comm *comm = handle ? calloc(1, sizeof *comm) : NULL;
    if (!comm) {
        const pk_status status = pk_mpi_team_finish(
            &team, handle ? pk_mpi_fail(PK_ERROR_HOST_MEMORY, "out of host memory")
                          : pk_mpi_fail(PK_ERROR_ARGUMENT, "the place for the communicator is NULL"));
        pk_mpi_team_close(&team);
        return status;
    }
    atomic_init(&comm->references, 1);
    comm->team = team;
    comm->finalize_key = MPI_KEYVAL_INVALID;
    const pk_status status = pk_mpi_team_finish(&comm->team, set_up(comm, queue, params));
    if (status == PK_OK) {
        *handle = comm;
        return PK_OK;
    }
    pk_mpi_team_close(&comm->team);
    stop_watching(comm);
    destroy(comm);
    return status;
}

pk_status pk_mpi_comm_create(pk_mpi_comm **comm, pk_queue *queue, MPI_Comm ranks, const pk_mpi_comm_params *params) {
    return pk_mpi_report(__func__, create(comm, queue, ranks, params));
}

pk_status pk_mpi_comm_create_f(pk_mpi_comm **comm, pk_queue *queue, MPI_Fint ranks, const pk_mpi_comm_params *params) {
    return pk_mpi_comm_create(comm, queue, pk_mpi_from_fortran(ranks), params);
}

pk_mpi_comm *pk_mpi_comm_retain(pk_mpi_comm *comm) {
    if (comm)
        comm->references++;
    return comm;
}

void pk_mpi_comm_release(pk_mpi_comm *comm) {
    if (!comm || --comm->references > 0)
        return;
    if (comm->team.mpi != MPI_COMM_NULL) {
        pk_mpi_team_leave(&comm->team);
        pk_mpi_team_close(&comm->team);
        stop_watching(comm);
    }
    destroy(comm);
}

bool pk_mpi_uses_device_pointers(const pk_mpi_comm *comm) {
    return comm && comm->uses_device_pointers;
}

pk_status pk_mpi_begin(pk_mpi_comm *comm, const char *function) {
    if (!comm || comm->team.mpi == MPI_COMM_NULL)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s: %s", function,
                           comm ? "MPI_Finalize has been called" : "the communicator is NULL");
    pk_mpi_team_begin(&comm->team, function);
    return PK_OK;
}

pk_status pk_mpi_finish(pk_mpi_comm *comm, const char *function, pk_status status) {
    status = pk_mpi_team_finish(&comm->team, status);
    pk_mpi_scratch_release(&comm->scratch, 0);
    return pk_mpi_report(function, status);
}

pk_status pk_mpi_agree(pk_mpi_comm *comm, pk_status status) {
    PK_TRY(pk_mpi_begin(comm, __func__));
    const pk_status agreed = pk_mpi_team_finish(&comm->team, status);
    return status == PK_OK ? pk_mpi_report(__func__, agreed) : agreed;
}

void pk_mpi_describe_array(pk_mpi_comm *comm, const char *name, const pk_array *array, int own_axis) {
    const pk_dtype type = pk_array_dtype(array);
    pk_mpi_describe(&comm->team, " %s %s", name, pk_dtype_name(type));
    if (type > PK_C128)
        pk_mpi_describe(&comm->team, " of %zu bytes", pk_dtype_size(type));
    pk_mpi_describe(&comm->team, " %s", pk_mpi_shape_show(pk_mpi_shape_of(array), own_axis).text);
}

pk_status pk_mpi_deliver(pk_mpi_comm *comm, pk_array *out, const pk_array *result) {
    const pk_mpi_shape shape = pk_mpi_shape_of(out);
    pk_array *shaped;
    PK_TRY(pk_mpi_reshape(&comm->scratch, &shaped, result, shape.rank, shape.sizes));
    PK_TRY(pk_queue_wait(comm->queue));
    PK_TRY(pk_mpi_vote(&comm->team));
    PK_TRY(pk_copy(comm->queue, out, shaped));
    return pk_queue_wait(comm->queue);
}
