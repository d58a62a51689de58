/* The communicator's handle, and the start and end of each call on it. */
#ifndef PK_MPI_COMM_H
#define PK_MPI_COMM_H

#include <stdatomic.h>

#include "bindings/mpi/device_pointers.h"
#include "bindings/mpi/scratch.h"
#include "bindings/mpi/team.h"

/* Pinned memory that grows as needed, and is kept because pinning is slow. */
typedef struct pk_mpi_stage {
    pk_array *array;
    void *memory;
} pk_mpi_stage;

struct pk_mpi_comm {
    atomic_int references;
    pk_mpi_team team;
    int finalize_key; /* of the attribute through which MPI_Finalize closes the team */
    pk_queue *queue;
    pk_mpi_scratch scratch;
    int64_t piece_bytes;
    bool uses_device_pointers;
    pk_mpi_context context;
    pk_mpi_stage outgoing, incoming;

    /* These have an entry for each rank, and are allocated once. */
    int64_t *starts; /* the split that the call is working with (see split.h), and its end */
    int *bytes, *offsets, *own_bytes, *own_offsets; /* for MPI; see transport.h */
};

/* A failure here is this rank's alone, since it has no way to tell the others. */
pk_status pk_mpi_begin(pk_mpi_comm *comm, const char *function);

/* Votes on the call's status, and releases its scratch. */
pk_status pk_mpi_finish(pk_mpi_comm *comm, const char *function, pk_status status);

/* Adds an array's type and shape to the call's description. `own_axis` may differ between ranks; -1 for none. */
void pk_mpi_describe_array(pk_mpi_comm *comm, const char *name, const pk_array *array, int own_axis);

/* The last step of a call: once every rank has its result, copies it to `out` and waits. */
pk_status pk_mpi_deliver(pk_mpi_comm *comm, pk_array *out, const pk_array *result);

#endif
