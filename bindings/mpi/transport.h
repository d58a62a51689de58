/* One exchange of bytes between the ranks' devices: by device pointer, or through pinned host memory. MPI never
 * computes. It has no half types, leaves NaN to chance, and even where it takes device pointers may not reduce them. */
#ifndef PK_MPI_TRANSPORT_H
#define PK_MPI_TRANSPORT_H

#include "bindings/mpi/comm.h"

/* Rank r's part of a step has comm->bytes[r] bytes. Parts lie one after another. */
typedef enum pk_mpi_pattern {
    PK_MPI_SHARE_PARTS, /* each rank sends its own part, and receives all parts */
    PK_MPI_SORT_PARTS   /* each rank sends a version of every part, and receives every rank's version of its own */
} pk_mpi_pattern;

/* Both arrays are dense and on the device, and do not overlap. Votes first. */
pk_status pk_mpi_exchange(pk_mpi_comm *comm, pk_mpi_pattern pattern, pk_array *received, const pk_array *sent);

#endif
