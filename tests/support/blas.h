/* Sends every step that could be a vendor's matrix product there, however small. On a device with no such library, a
 * plain one on the host stands in, which also checks what the seam promises. */
#ifndef TESTS_BLAS_H
#define TESTS_BLAS_H

#include "backends/backend.h"
#include "tests/support/harness.h"

typedef struct blas_watch {
    int products;
    pk_gemm last;
    pk_status opening;      /* unless it is PK_OK, opening the library fails with this */
    int64_t most_allocated; /* unless it is 0, the device has no memory for more at once */
} blas_watch;

extern blas_watch blas;

/* Zeroes the above. It lasts for the rest of the suite. */
void force_blas(void);

#endif
