/* Whether MPI takes a queue's device pointers, and what it needs while it uses them. */
#ifndef PK_MPI_DEVICE_POINTERS_H
#define PK_MPI_DEVICE_POINTERS_H

#include "bindings/mpi/report.h"

/* A CUDA-aware MPI works in the thread's current context, and the core leaves none current. All NULL for HIP, which
 * finds the device from the pointer. */
typedef struct pk_mpi_context {
    void *handle;
    int (*push)(void *handle);
    int (*pop)(void **handle);
} pk_mpi_context;

/* Asks the MPI library that is running, which may not be the one that this was built with. */
bool pk_mpi_takes_pointers(const char *backend);

/* Fails for a backend whose memory has no addresses. */
pk_status pk_mpi_context_find(pk_mpi_context *context, pk_queue *queue, const char *backend);

pk_status pk_mpi_context_enter(const pk_mpi_context *context);
void pk_mpi_context_leave(const pk_mpi_context *context);

#endif
