/* mpirun -n N mpi-ranks SUITE... runs these suites on every rank. With --device-aware among them, those that follow run
 * as if MPI took device pointers. */
#include "tests/mpi/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mpi/stand_in.h"

extern const test_suite collectives_suite, products_suite, failures_suite, faults_suite, choices_suite, cpus_suite,
    pointers_suite, huge_suite, finalize_suite, random_collectives_suite, random_products_suite;

int my_rank, rank_count;
pk_mpi_comm *comm;

void use_pieces(int64_t bytes) {
    pk_mpi_comm_release(comm);
    OK(pk_mpi_comm_create(&comm, q, MPI_COMM_WORLD, PK_PARAMS(pk_mpi_comm_params, .piece_bytes = bytes)));
    if (stand_in.is_device_aware)
        assert_true(pk_mpi_uses_device_pointers(comm));
}

int open_comm(void **state) {
    use_pieces(0);
    return 0;
}

int close_comm(void **state) {
    pk_mpi_comm_release(comm);
    comm = NULL;
    return release_kept(state);
}

number *values_of_rank(const sample *s, int rank) {
    int64_t count = s->count;
    MPI_Bcast(&count, 1, MPI_INT64_T, rank, MPI_COMM_WORLD);
    number *values = keep_memory((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count && rank == my_rank; i++)
        values[i] = sample_at(s, i);
    MPI_Bcast(values, 2 * (int)count, MPI_DOUBLE, rank, MPI_COMM_WORLD);
    return values;
}

void go_separate_ways(void) {
    seed_random((uint64_t)(random_below(1 << 30) * MAX_RANKS + my_rank));
}

void random_split(int64_t *starts, int64_t length) {
    starts[0] = 0;
    for (int r = 1; r < rank_count; r++)
        starts[r] = starts[r - 1] + (random_below(4) ? random_below(length - starts[r - 1] + 1) : 0);
    starts[rank_count] = length;
}

void check_same_bits_everywhere(const pk_array *array) {
    const size_t bytes = (size_t)pk_array_count(array) * pk_dtype_size(pk_array_dtype(array));
    void *first = contents_of(array);
    MPI_Bcast(first, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    assert_memory_equal(contents_of(array), first, bytes);
}

static void run(const char *name) {
    const test_suite *const suites[] = {
        &collectives_suite,    &products_suite, &failures_suite, &faults_suite,   &choices_suite,
        &cpus_suite,           &pointers_suite, &huge_suite,     &finalize_suite, &random_collectives_suite,
        &random_products_suite};
    for (int i = 0; i < LENGTH(suites); i++)
        if (strcmp(name, suites[i]->name) == 0) {
            if (_cmocka_run_group_tests(name, suites[i]->tests, suites[i]->count, NULL, NULL) != 0)
                abort();
            return;
        }
    FAIL("there is no suite named %s", name);
}

int main(int argc, char **argv) {
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* a rank that went on to the next test would be out of step */
    setvbuf(stdout, NULL, _IOLBF, 0);
    REFUSED(pk_mpi_queue_create(&q, MPI_COMM_WORLD, NULL), PK_ERROR_ARGUMENT, "MPI_Init has not been called");
    REFUSED(pk_mpi_comm_create_f(&comm, NULL, 0, NULL), PK_ERROR_ARGUMENT, "MPI_Init has not been called");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &my_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank_count > MAX_RANKS || open_queue(NULL) != 0)
        abort();
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--device-aware") == 0)
            stand_in.is_device_aware = true;
        else
            run(argv[i]);
    }
    int has_ended;
    MPI_Finalized(&has_ended);
    if (!has_ended)
        MPI_Finalize();
    return close_queue(NULL) != 0;
}
