/* A private communicator, and the votes that keep its ranks from waiting for one that has failed.
 *
 * Two rules do that. Every other collective comes straight after a vote that passed. And a rank that fails goes
 * straight to pk_mpi_team_finish, whose vote meets whichever the others reach next, since all votes look alike. */
#ifndef PK_MPI_TEAM_H
#define PK_MPI_TEAM_H

#include "bindings/mpi/report.h"

enum { PK_MPI_CALL_SIZE = 2048 }; /* room for two shapes of PK_MAX_RANK axes */

typedef struct pk_mpi_team {
    MPI_Comm mpi; /* MPI_COMM_NULL once the team is closed */
    int rank, size;
    bool has_failed;             /* a vote in this call has, so every rank knows */
    bool is_broken;              /* MPI itself failed in a vote, so the ranks may be out of step */
    char call[PK_MPI_CALL_SIZE]; /* what all ranks must be doing, in words */
} pk_mpi_team;

/* MPI_COMM_NULL while MPI is not running, when converting would abort. */
MPI_Comm pk_mpi_from_fortran(MPI_Fint ranks);

pk_status pk_mpi_team_open(pk_mpi_team *team, MPI_Comm ranks);
void pk_mpi_team_close(pk_mpi_team *team);

/* Starts a call. Its description then grows by all that must be the same on every rank. */
void pk_mpi_team_begin(pk_mpi_team *team, const char *function);
void pk_mpi_describe(pk_mpi_team *team, const char *format, ...) PK_PRINTF(2, 3);

/* Passes if every rank has come this far, with the same description. */
pk_status pk_mpi_vote(pk_mpi_team *team);

/* Ends a call with a vote on this rank's status, unless one has failed already. */
pk_status pk_mpi_team_finish(pk_mpi_team *team, pk_status status);

/* Votes against the others' calls until they all leave too. This thread's message stays as it is. */
void pk_mpi_team_leave(pk_mpi_team *team);

#endif
