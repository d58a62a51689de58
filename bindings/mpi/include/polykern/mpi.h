/* Arrays that are spread over the ranks of an MPI communicator. Link with polykern-mpi. docs/mpi.md has the full rules.
 *
 * Every call that returns a status is collective: all ranks make it, in the same order, and it waits. If it fails on
 * one rank it fails on all, and those that were not at fault get PK_ERROR_OTHER_RANK, with that rank's number and
 * message. Only a rank that has no communicator to speak through (NULL or MPI_COMM_NULL) fails alone.
 *
 * Threads: a pk_mpi_comm follows the rule of its queue, and these calls need the thread level that MPI's own do. Any
 * thread may retain one. */
#ifndef POLYKERN_MPI_H
#define POLYKERN_MPI_H

#include <mpi.h>
#include <polykern/polykern.h>

/* A queue on each rank, and a private communicator between them. */
typedef struct pk_mpi_comm pk_mpi_comm;

/* pk_queue_create, with the ranks of one node taking its devices in turn. They take those that the selector matches,
 * of one backend, and GPUs or CPUs but not both. A selector with an ordinal, such as "cuda:1", gets that device. */
PK_API pk_status pk_mpi_queue_create(pk_queue **queue, MPI_Comm ranks, const pk_queue_params *params);

/* Every rank must give the same. */
typedef struct pk_mpi_comm_params {
    size_t size;
    /* 1 gives MPI device pointers without asking whether it takes them, and -1 stages through pinned host memory.
     * Default: POLYKERN_MPI_DEVICE_POINTERS (1 or 0), or else pointers if MPI says on every rank that it takes them. */
    int64_t device_pointers;
    /* About the most that a rank sends or receives in one step, up to 2^30. Default: 16 MiB. */
    int64_t piece_bytes;
} pk_mpi_comm_params;

/* Keeps the queue, which may be any, also a wrapped one. Your messages on `ranks` and its error handler are left alone,
 * and you may free it. */
PK_API pk_status pk_mpi_comm_create(pk_mpi_comm **comm, pk_queue *queue, MPI_Comm ranks,
                                    const pk_mpi_comm_params *params);

/* Those two for Fortran, whose communicator is an integer (comm%MPI_VAL with mpi_f08). */
PK_API pk_status pk_mpi_queue_create_f(pk_queue **queue, MPI_Fint ranks, const pk_queue_params *params);
PK_API pk_status pk_mpi_comm_create_f(pk_mpi_comm **comm, pk_queue *queue, MPI_Fint ranks,
                                      const pk_mpi_comm_params *params);

PK_API pk_mpi_comm *pk_mpi_comm_retain(pk_mpi_comm *comm);

/* The last release waits for that of the other ranks, whose calls fail meanwhile, so a rank may give up at any point.
 * MPI_Finalize does the same for a communicator that is still held, which can then only be released. */
PK_API void pk_mpi_comm_release(pk_mpi_comm *comm);

/* False if transfers are staged through the host, and for NULL. */
PK_API bool pk_mpi_uses_device_pointers(const pk_mpi_comm *comm);

/* Shares the outcome of your own work: PK_OK if every rank gives PK_OK. A rank that gives a failure gets it back, and
 * its pk_last_error() reaches the others, whichever of these calls they are in. It does not wait for the queue. */
PK_API pk_status pk_mpi_agree(pk_mpi_comm *comm, pk_status status);

typedef struct pk_mpi_all_reduce_params {
    size_t size;
} pk_mpi_all_reduce_params;

/* Reduces `in` over the ranks, element by element, by the rules of pk_reduce. Every rank gets the same bits. `out` has
 * the shape of `in`, and may overlap it or be of another type. PK_ARGMIN and PK_ARGMAX give a rank's number, and
 * PK_CUSTOM is refused. */
PK_API pk_status pk_mpi_all_reduce(pk_mpi_comm *comm, pk_array *out, pk_reduce_op op, const pk_array *in,
                                   const pk_mpi_all_reduce_params *params);

typedef struct pk_mpi_all_gather_params {
    size_t size;
    int64_t axis; /* of `out` */
} pk_mpi_all_gather_params;

/* Joins the ranks' `in` along an axis, in the order of the ranks, converting as pk_copy does. On that axis `in` may
 * have any extent, 0 too, or lack it and count as 1. It may overlap `out`. */
PK_API pk_status pk_mpi_all_gather(pk_mpi_comm *comm, pk_array *out, const pk_array *in,
                                   const pk_mpi_all_gather_params *params);

/* pk_matvec for a matrix that is split by rows. `A` [..., m, n] holds this rank's, which may be none. The vector of n
 * elements is either whole, and the same on every rank, or split in any way in the order of the ranks; its lengths tell
 * which. Alpha and beta must be the same on every rank, and the structure PK_GENERAL. */

/* y = alpha * A x + beta * y, where y has this rank's m elements. */
PK_API pk_status pk_mpi_matvec(pk_mpi_comm *comm, pk_array *y, const pk_array *A, const pk_array *x,
                               const pk_matvec_params *params);

/* y = alpha * transpose(A) x + beta * y, where x has this rank's m elements. For the adjoint, give pk_array_conj of A.
 * A whole y gets the same bits on every rank. */
PK_API pk_status pk_mpi_matvec_transposed(pk_mpi_comm *comm, pk_array *y, const pk_array *A, const pk_array *x,
                                          const pk_matvec_params *params);

#endif
