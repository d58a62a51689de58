/* Errors, handled as the core handles them. Its own functions for that are not exported, so this library
 * takes only macros and inline functions from the core's headers. */
#ifndef PK_MPI_REPORT_H
#define PK_MPI_REPORT_H

#include <polykern/mpi.h>

#include "core/base/params.h"

/* The arguments may include pk_last_error(). */
void pk_mpi_set_error(const char *format, ...) PK_PRINTF(1, 2);
#define pk_mpi_fail(status, ...) (pk_mpi_set_error(__VA_ARGS__), (status))

/* Puts a name before the message of a failure. */
static inline pk_status pk_mpi_report(const char *name, pk_status status) {
    return status == PK_OK ? PK_OK : pk_mpi_fail(status, "%s: %s", name, pk_last_error());
}

/* Turns what an MPI function returned into a status. */
pk_status pk_mpi_check(int result, const char *what);

#endif
