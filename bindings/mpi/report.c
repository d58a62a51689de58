#include "bindings/mpi/report.h"

#include <stdarg.h>
#include <stdio.h>

void pk_mpi_set_error(const char *format, ...) {
    char message[PK_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    pk_set_last_error(message);
}

pk_status pk_mpi_check(int result, const char *what) {
    if (result == MPI_SUCCESS)
        return PK_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(result, cause, &length);
    return pk_mpi_fail(PK_ERROR_BACKEND, "MPI could not %s: %s (%d)", what, cause, result);
}
