/* Linked with polykern-mpi. A communicator of NULL is refused before MPI is used, so this needs no mpirun. */
#include <polykern/mpi.h>
#include <stdio.h>

int main(void) {
    int is_started = 1;
    if (MPI_Initialized(&is_started) != MPI_SUCCESS || is_started || pk_mpi_agree(NULL, PK_OK) != PK_ERROR_ARGUMENT)
        return 1;
    /* The message gets here only if both libraries use one copy of the core. */
    puts(pk_last_error());
    return 0;
}
