/* What the tests that run under mpirun share. Every rank runs every test, and one that fails aborts the job. */
#ifndef TESTS_MPI_RANKS_H
#define TESTS_MPI_RANKS_H

#include <polykern/mpi.h>

#include "tests/support/sample.h"

enum { MAX_RANKS = 8 };

extern int my_rank, rank_count;

/* On MPI_COMM_WORLD and `q`. Each test starts with a new one, of default params. */
extern pk_mpi_comm *comm;
int open_comm(void **state);
int close_comm(void **state);
#define RANKS_TEST(function) cmocka_unit_test_setup_teardown(function, open_comm, close_comm)

/* Replaces `comm` by one with steps of this size. */
void use_pieces(int64_t bytes);

/* A rank's values, sent to all by plain MPI. Kept. */
number *values_of_rank(const sample *s, int rank);

/* From here on each rank draws other random numbers. */
void go_separate_ways(void);

/* Cuts `length` at random, often leaving ranks with nothing. `starts` gets rank_count + 1 entries. */
void random_split(int64_t *starts, int64_t length);

void check_same_bits_everywhere(const pk_array *array);

#endif
