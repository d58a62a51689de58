/* Arrays and views that last until a call ends, so that any step can simply return its failure. */
#ifndef PK_MPI_SCRATCH_H
#define PK_MPI_SCRATCH_H

#include "bindings/mpi/report.h"

enum { PK_MPI_MAX_SCRATCH = 48 }; /* about twice what any call holds at once */

typedef struct pk_mpi_scratch {
    pk_queue *queue;
    int count;
    pk_array *arrays[PK_MPI_MAX_SCRATCH];
} pk_mpi_scratch;

typedef struct pk_mpi_shape {
    int rank;
    int64_t sizes[PK_MAX_RANK];
} pk_mpi_shape;

typedef struct pk_mpi_shape_text {
    char text[PK_MAX_RANK * 22];
} pk_mpi_shape_text;

pk_mpi_shape pk_mpi_shape_of(const pk_array *array);

/* Such as "(3, any)", with `any` for `own_axis`; -1 for none. */
pk_mpi_shape_text pk_mpi_shape_show(pk_mpi_shape shape, int own_axis);

/* Releases all but the first `kept`. A loop calls it in each turn, with the count from before it. */
void pk_mpi_scratch_release(pk_mpi_scratch *scratch, int kept);

/* Takes over the result of a call that makes an array: pk_mpi_keep(scratch, &view, pk_array_conj(&view, ...)). */
pk_status pk_mpi_keep(pk_mpi_scratch *scratch, pk_array **array, pk_status status);

pk_status pk_mpi_allocate(pk_mpi_scratch *scratch, pk_array **array, pk_dtype type, int rank, const int64_t *shape);
pk_status pk_mpi_reshape(pk_mpi_scratch *scratch, pk_array **view, const pk_array *array, int rank,
                         const int64_t *shape);

/* Part of the first axis. */
pk_status pk_mpi_slice(pk_mpi_scratch *scratch, pk_array **view, const pk_array *array, int64_t start, int64_t count);

/* Moves one axis to another place, and keeps the order of the others. */
pk_status pk_mpi_move_axis(pk_mpi_scratch *scratch, pk_array **view, const pk_array *array, int from, int to);

/* The elements as one run of device memory, in row-major order and in this type. They are copied only if need be. */
pk_status pk_mpi_flatten(pk_mpi_scratch *scratch, pk_array **flat, const pk_array *array, pk_dtype type);

/* Refuses what could not be written, so that this is known before any rank has written. */
pk_status pk_mpi_check_output(pk_queue *queue, const char *name, pk_array *array);

#endif
