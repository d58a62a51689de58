#include "bindings/mpi/team.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Each field is reduced to its maximum over the ranks. */
typedef struct ballot {
    int64_t first_against; /* the team's size less the lowest rank that has failed or is leaving; 0 if none */
    int64_t is_staying;
    int64_t call, negated_call; /* a hash of the description; these stay opposite only if all are equal */
} ballot;

static pk_status check_running(void) {
    int has_started = 0, has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s",
                           has_ended ? "MPI_Finalize has been called" : "MPI_Init has not been called");
    return PK_OK;
}

MPI_Comm pk_mpi_from_fortran(MPI_Fint ranks) {
    return check_running() == PK_OK ? MPI_Comm_f2c(ranks) : MPI_COMM_NULL;
}

pk_status pk_mpi_team_open(pk_mpi_team *team, MPI_Comm ranks) {
    *team = (pk_mpi_team){.mpi = MPI_COMM_NULL};
    PK_TRY(check_running());
    if (ranks == MPI_COMM_NULL)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    int is_inter = 0;
    PK_TRY(pk_mpi_check(MPI_Comm_test_inter(ranks, &is_inter), "look at the communicator"));
    if (is_inter)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "the communicator joins two groups; MPI_Intercomm_merge makes them one");
    /* Unlike MPI_Comm_dup, this runs none of the caller's attribute callbacks. Equal keys keep the order. */
    PK_TRY(pk_mpi_check(MPI_Comm_split(ranks, 0, 0, &team->mpi), "make a communicator"));
    MPI_Comm_set_errhandler(team->mpi, MPI_ERRORS_RETURN);
    MPI_Comm_rank(team->mpi, &team->rank);
    MPI_Comm_size(team->mpi, &team->size);
    return PK_OK;
}

void pk_mpi_team_close(pk_mpi_team *team) {
    MPI_Comm_free(&team->mpi);
    team->mpi = MPI_COMM_NULL;
}

void pk_mpi_team_begin(pk_mpi_team *team, const char *function) {
    team->has_failed = false;
    snprintf(team->call, sizeof team->call, "%s", function);
}

void pk_mpi_describe(pk_mpi_team *team, const char *format, ...) {
    const size_t length = strlen(team->call);
    va_list args;
    va_start(args, format);
    vsnprintf(team->call + length, sizeof team->call - length, format, args);
    va_end(args);
}

/* FNV-1a, less a bit so that it can be negated. */
static int64_t hash_of(const char *text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return (int64_t)(hash >> 1);
}

/* Every rank gets the `text` that `teller` has. */
static int hear(const pk_mpi_team *team, int teller, const char *text, char *heard, int size) {
    memset(heard, 0, (size_t)size);
    if (team->rank == teller)
        snprintf(heard, (size_t)size, "%s", text);
    return MPI_Bcast(heard, size, MPI_CHAR, teller, team->mpi);
}

/* `objection` is NULL for a rank that is content. If any is not, `heard` gets the lowest one's. */
static int cast(const pk_mpi_team *team, const char *objection, bool is_staying, ballot *all,
                char heard[PK_MESSAGE_SIZE]) {
    const int64_t call = hash_of(team->call);
    const ballot own = {objection ? team->size - team->rank : 0, is_staying, call, -call};
    const int result = MPI_Allreduce(&own, all, sizeof own / sizeof(int64_t), MPI_INT64_T, MPI_MAX, team->mpi);
    if (result != MPI_SUCCESS || !all->first_against || !all->is_staying)
        return result;
    return hear(team, team->size - (int)all->first_against, objection ? objection : "", heard, PK_MESSAGE_SIZE);
}

static pk_status check_vote(pk_mpi_team *team, int result) {
    team->is_broken = result != MPI_SUCCESS;
    return pk_mpi_check(result, "reach the other ranks");
}

/* Rank 0 is taken to be right, unless most ranks differ from it. */
static pk_status explain_difference(pk_mpi_team *team) {
    char calls[2][PK_MPI_CALL_SIZE];
    PK_TRY(check_vote(team, hear(team, 0, team->call, calls[0], PK_MPI_CALL_SIZE)));
    const int differs = strcmp(team->call, calls[0]) != 0, candidate = differs ? team->rank : team->size;
    int differing, ranks[2] = {0, 0};
    PK_TRY(check_vote(team, MPI_Allreduce(&differs, &differing, 1, MPI_INT, MPI_SUM, team->mpi)));
    PK_TRY(check_vote(team, MPI_Allreduce(&candidate, &ranks[1], 1, MPI_INT, MPI_MIN, team->mpi)));
    PK_TRY(check_vote(team, hear(team, ranks[1], team->call, calls[1], PK_MPI_CALL_SIZE)));
    const int right = differing > team->size / 2, wrong = !right;
    if (strcmp(team->call, calls[right]) != 0)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "this rank, %d, called %s, but rank %d called %s", team->rank, team->call,
                           ranks[right], calls[right]);
    return pk_mpi_fail(PK_ERROR_OTHER_RANK, "rank %d called %s, but rank %d called %s", ranks[wrong], calls[wrong],
                       ranks[right], calls[right]);
}

static pk_status count_votes(pk_mpi_team *team, pk_status status) {
    if (team->is_broken)
        return pk_mpi_fail(PK_ERROR_BACKEND, "MPI has failed on this communicator, which can only be released");
    char objection[PK_MESSAGE_SIZE], heard[PK_MESSAGE_SIZE];
    if (status != PK_OK)
        snprintf(objection, sizeof objection, "failed with %s: %s", pk_status_name(status), pk_last_error());
    ballot all;
    PK_TRY(check_vote(team, cast(team, status == PK_OK ? NULL : objection, true, &all, heard)));
    if (status != PK_OK)
        return status;
    if (all.first_against)
        return pk_mpi_fail(PK_ERROR_OTHER_RANK, "rank %d %s", team->size - (int)all.first_against, heard);
    return all.call == -all.negated_call ? PK_OK : explain_difference(team);
}

pk_status pk_mpi_team_finish(pk_mpi_team *team, pk_status status) {
    if (!team->has_failed)
        status = count_votes(team, status);
    team->has_failed = status != PK_OK;
    return status;
}

pk_status pk_mpi_vote(pk_mpi_team *team) {
    return pk_mpi_team_finish(team, PK_OK);
}

void pk_mpi_team_leave(pk_mpi_team *team) {
    char heard[PK_MESSAGE_SIZE];
    for (ballot all = {.is_staying = true}; all.is_staying && !team->is_broken;)
        team->is_broken =
            cast(team, "has released the communicator, or called MPI_Finalize", false, &all, heard) != MPI_SUCCESS;
}
