/* Which device each rank gets, and whether MPI is given device pointers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mpi/stand_in.h"

enum { MAX_DEVICES = 64 };

/* Those of a backend's devices that are CPUs, or that are not. */
static int list_devices(pk_device_info *found, const char *backend, bool is_cpu) {
    int total, count = 0;
    OK(pk_device_count(backend, &total));
    for (int i = 0; i < total && count < MAX_DEVICES; i++) {
        char selector[32];
        snprintf(selector, sizeof selector, "%s:%d", backend, i);
        found[count].size = sizeof *found;
        OK(pk_device_find(selector, &found[count]));
        count += found[count].is_cpu == is_cpu;
    }
    return count;
}

static const char *chosen_by(const char *selector) {
    pk_queue *queue;
    pk_device_info info = {.size = sizeof info};
    OK(pk_mpi_queue_create(&queue, MPI_COMM_WORLD, PK_PARAMS(pk_queue_params, .backend = selector)));
    OK(pk_queue_device(queue, &info));
    pk_queue_release(queue);
    return info.selector;
}

static void ranks_take_a_backends_devices_in_turn(void **state) {
    pk_device_info best = {.size = sizeof best}, alike[MAX_DEVICES];
    OK(pk_device_find(device.backend, &best));
    const int count = list_devices(alike, device.backend, best.is_cpu);
    if (count == 0)
        FAIL("%s has no device", device.backend);
    assert_string_equal(chosen_by(device.backend), alike[my_rank % count].selector);
    assert_string_equal(chosen_by(device.selector), device.selector);
}

static void opencl_has_no_pointers_to_force(void **state) {
    pk_mpi_comm *made;
    const pk_status status =
        pk_mpi_comm_create(&made, q, MPI_COMM_WORLD, PK_PARAMS(pk_mpi_comm_params, .device_pointers = 1));
    if (strcmp(device.backend, "opencl") == 0)
        REFUSED(status, PK_ERROR_UNSUPPORTED, "opencl has none to give MPI");
    else
        OK(status);
    assert_int_equal(pk_mpi_uses_device_pointers(made), status == PK_OK);
    assert_false(pk_mpi_uses_device_pointers(comm));
    pk_mpi_comm_release(made);
}

SUITE(choices, RANKS_TEST(ranks_take_a_backends_devices_in_turn), RANKS_TEST(opencl_has_no_pointers_to_force));

/* PoCL is told to show three CPUs: one of its basic driver, then two of its threaded one, whose name is another. */
static void selectors_narrow_the_devices_that_are_taken(void **state) {
    pk_device_info cpus[MAX_DEVICES];
    if (list_devices(cpus, "opencl", true) != 3)
        FAIL("there are not three CPUs");
    assert_string_equal(chosen_by("opencl:cpu"), cpus[my_rank % 3].selector);
    assert_string_equal(chosen_by("opencl:99, , OpenCL : CPU ,opencl:0"), cpus[my_rank % 3].selector);
    char selector[512];
    snprintf(selector, sizeof selector, "opencl:%s", cpus[2].name);
    assert_string_equal(chosen_by(selector), cpus[1 + my_rank % 2].selector);
    snprintf(selector, sizeof selector, "opencl:no such device, %s ,opencl:cpu", cpus[1].selector);
    assert_string_equal(chosen_by(selector), cpus[1].selector);

    setenv("POLYKERN_BACKEND", cpus[2].selector, 1);
    assert_string_equal(chosen_by(NULL), cpus[2].selector);
    setenv("POLYKERN_BACKEND", "opencl:cpu", 1);
    assert_string_equal(chosen_by(""), cpus[my_rank % 3].selector);
    stand_in.node_count = 2;
    assert_string_equal(chosen_by(NULL), cpus[my_rank / 2 % 3].selector);
    stand_in.node_count = 0;
}

static void an_array_of_another_device_is_refused(void **state) {
    pk_device_info cpus[MAX_DEVICES];
    list_devices(cpus, "opencl", true);
    pk_array *here = VECTOR(PK_F32, 1, 2);
    use_queue(PK_PARAMS(pk_queue_params, .backend = cpus[2].selector));
    pk_array *there = my_rank == 0 ? VECTOR(PK_F32, 1, 2) : here;
    const pk_status status = my_rank == 0 ? PK_ERROR_ARGUMENT : PK_ERROR_OTHER_RANK;
    REFUSED(pk_mpi_all_reduce(comm, here, PK_SUM, there, NULL), status, "but the queue is on");
    REFUSED(pk_mpi_all_reduce(comm, there, PK_SUM, here, NULL), status, "but the queue is on");
}

SUITE(cpus, TEST(selectors_narrow_the_devices_that_are_taken), RANKS_TEST(an_array_of_another_device_is_refused));

/* Checks that a sum is right, and goes the way that the communicator says. */
static bool goes_by_pointers(int64_t device_pointers, const char *setting) {
    setenv("POLYKERN_MPI_DEVICE_POINTERS", setting, 1);
    pk_mpi_comm *made;
    OK(pk_mpi_comm_create(&made, q, MPI_COMM_WORLD, PK_PARAMS(pk_mpi_comm_params, .device_pointers = device_pointers)));
    pk_array *x = VECTOR(PK_F32, 1, 2);
    stand_in.device_buffers = 0;
    OK(pk_mpi_all_reduce(made, x, PK_SUM, x, NULL));
    HOLDS(x, rank_count, 2 * rank_count);
    const bool uses_pointers = pk_mpi_uses_device_pointers(made);
    assert_int_equal(stand_in.device_buffers > 0, uses_pointers);
    pk_mpi_comm_release(made);
    return uses_pointers;
}

static void pointers_are_used_if_every_ranks_mpi_takes_them_unless_forced(void **state) {
    assert_true(goes_by_pointers(0, ""));
    assert_false(goes_by_pointers(-1, ""));
    assert_false(goes_by_pointers(0, "0"));
    assert_true(goes_by_pointers(1, "0"));
    stand_in.denies_it = my_rank == rank_count - 1;
    assert_false(goes_by_pointers(0, ""));
    assert_true(goes_by_pointers(1, ""));
    assert_true(goes_by_pointers(0, "1"));
    stand_in.denies_it = false;
    setenv("POLYKERN_MPI_DEVICE_POINTERS", "yes", 1);
    pk_mpi_comm *made;
    REFUSED(pk_mpi_comm_create(&made, q, MPI_COMM_WORLD, NULL), PK_ERROR_ARGUMENT, "is 'yes', but must be 0 or 1");
    unsetenv("POLYKERN_MPI_DEVICE_POINTERS");
}

SUITE(pointers, TEST(pointers_are_used_if_every_ranks_mpi_takes_them_unless_forced));
