/* Stands on both sides of the library under test, to give it what one machine does not: an MPI that takes device
 * pointers, several nodes, and a failure at any step. It gets between the library and MPI through MPI's profiling
 * interface, and between the library and the core through the linker's --wrap. */
#ifndef TESTS_MPI_STAND_IN_H
#define TESTS_MPI_STAND_IN_H

#include "tests/mpi/ranks.h"

typedef struct stand_in_state {
    /* MPI says that it takes device pointers, and does. On CUDA it copies with the driver, in the current context.
     * An OpenCL device passes for a HIP one, with addresses that the host cannot touch. */
    bool is_device_aware;
    bool denies_it;
    int node_count;           /* if not 0, ranks are dealt to this many nodes in turn */
    int steps_until_fault;    /* if not 0, that step from now fails */
    bool fails_next_vote;     /* after taking part in it */
    int64_t device_buffers;   /* given to MPI so far */
    int64_t largest_transfer; /* bytes in any buffer given to MPI */
} stand_in_state;

extern stand_in_state stand_in;

#endif
