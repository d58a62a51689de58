#include "bindings/mpi/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* No params struct will ever be this large, so a larger size was never set. */
enum { LARGEST_STRUCT = 4096 };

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

pk_status pk_mpi_params_read(void *ours, size_t our_size, const void *theirs) {
    memset(ours, 0, our_size);
    memcpy(ours, &our_size, sizeof our_size); /* so that ours can be passed on to the core */
    if (!theirs)
        return PK_OK;
    size_t size;
    memcpy(&size, theirs, sizeof size);
    if (size < sizeof size || size > LARGEST_STRUCT || size % sizeof size != 0)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "params.size is %zu; set it to the struct's sizeof", size);
    for (size_t i = our_size; i < size; i++)
        if (((const unsigned char *)theirs)[i] != 0)
            return pk_mpi_fail(PK_ERROR_ARGUMENT, "params sets an option that version %s does not have", PK_VERSION);
    memcpy((size_t *)ours + 1, (const size_t *)theirs + 1, (size < our_size ? size : our_size) - sizeof size);
    return PK_OK;
}
