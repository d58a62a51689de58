/* An axis that is split into one part for each rank, and the two movements that all calls are made of. Rank r's part is
 * from comm->starts[r] to comm->starts[r + 1]. The axis is the slowest, so parts are runs of elements. */
#ifndef PK_MPI_SPLIT_H
#define PK_MPI_SPLIT_H

#include "bindings/mpi/comm.h"

static inline int64_t pk_mpi_part_length(const pk_mpi_comm *comm, int rank) {
    return comm->starts[rank + 1] - comm->starts[rank];
}

static inline int64_t pk_mpi_split_length(const pk_mpi_comm *comm) {
    return comm->starts[comm->team.size];
}

/* Each rank gives the length of its own part. Votes first. */
pk_status pk_mpi_split_as_given(pk_mpi_comm *comm, int64_t length);

/* Shares out the work of reducing `length` positions, of `bytes` in all. */
void pk_mpi_split_for_reducing(pk_mpi_comm *comm, int64_t length, int64_t bytes);

/* The number of elements at one position of the first axis. */
int64_t pk_mpi_width(const pk_array *array);

/* In both of these, the result is flat scratch. */

/* Gives every rank all parts, in this type. */
pk_status pk_mpi_join_parts(pk_mpi_comm *comm, pk_array **whole, pk_dtype type, const pk_array *part, int64_t width);

/* Gives each rank its part of the reduction of all ranks' `whole`. So each element is computed once, and ranks with
 * different devices cannot disagree. */
pk_status pk_mpi_reduce_parts(pk_mpi_comm *comm, pk_array **part, pk_dtype type, pk_reduce_op op, const pk_array *whole,
                              int64_t width);

#endif
