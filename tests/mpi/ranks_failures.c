/* One rank goes wrong: every rank must come back with an error, with nothing changed, and able to go on. These need
 * three ranks or more, so that the one at fault is outnumbered. */
#include <stdio.h>
#include <string.h>

#include "tests/mpi/stand_in.h"

static int culprit = 1;

#define IF_CULPRIT(wrong, right) (my_rank == culprit ? (wrong) : (right))

static void check_blame(pk_status got, pk_status own, const char *cause, const char *file, int line) {
    char name[32];
    snprintf(name, sizeof name, ": rank %d ", culprit);
    check_status(got, IF_CULPRIT(own, PK_ERROR_OTHER_RANK), cause, file, line);
    if (my_rank != culprit)
        check_status(got, PK_ERROR_OTHER_RANK, name, file, line);
}

/* The culprit gets this status, and the others are told its rank. All messages hold the cause. */
#define BLAMED(call, own, cause) check_blame((call), (own), (cause), __FILE__, __LINE__)

static void check_still_works(void) {
    pk_array *x = VECTOR(PK_F32, 1, 2);
    OK(pk_mpi_all_reduce(comm, x, PK_SUM, x, NULL));
    HOLDS(x, rank_count, 2 * rank_count);
}

static pk_status sum_into(pk_array *out, const pk_array *in) {
    return pk_mpi_all_reduce(comm, out, PK_SUM, in, NULL);
}

static void bad_arguments_to_all_reduce(void **state) {
    pk_array *out = VECTOR(PK_F32, 7, 8), *in = VECTOR(PK_F32, 1, 2);
    for (culprit = rank_count - 1; culprit >= 0; culprit--)
        BLAMED(sum_into(out, IF_CULPRIT(NULL, in)), PK_ERROR_ARGUMENT, "in is NULL");
    culprit = 1;
    BLAMED(sum_into(IF_CULPRIT(NULL, out), in), PK_ERROR_ARGUMENT, "out is NULL");
    BLAMED(sum_into(out, IF_CULPRIT(VECTOR(PK_F32, 1), in)), PK_ERROR_ARGUMENT, "out has shape (2), but in has (1)");
    BLAMED(sum_into(out, IF_CULPRIT(VECTOR(PK_C64, 1, 2), in)), PK_ERROR_ARGUMENT, "in is complex, but out holds f32");
    BLAMED(sum_into(out, IF_CULPRIT(array_from(pk_struct_type(4), PK_SHAPE(2), NULL), in)), PK_ERROR_ARGUMENT,
           "in holds structs");
    BLAMED(sum_into(IF_CULPRIT(derived(pk_array_read_only, out), out), in), PK_ERROR_ARGUMENT, "read-only");
    BLAMED(sum_into(IF_CULPRIT(view_of(out, PK_INDEX(PK_LIST(1, 1))), out), in), PK_ERROR_ARGUMENT, "overlaps itself");
    BLAMED(sum_into(IF_CULPRIT(broadcast_of(SCALAR(PK_F32, 0), PK_SHAPE(2)), out), in), PK_ERROR_ARGUMENT,
           "overlaps itself");
    BLAMED(pk_mpi_all_reduce(comm, out, IF_CULPRIT(PK_CUSTOM, PK_SUM), in, NULL), PK_ERROR_ARGUMENT, "op is 9");
    BLAMED(pk_mpi_all_reduce(comm, out, PK_MAX, IF_CULPRIT(VECTOR(PK_C64, 1, 2), in), NULL), PK_ERROR_ARGUMENT,
           "has no order for PK_MAX");
    BLAMED(pk_mpi_all_reduce(comm, out, PK_SUM, in, IF_CULPRIT(&(pk_mpi_all_reduce_params){0}, NULL)),
           PK_ERROR_ARGUMENT, "params.size is 0");
    const size_t newer[2] = {sizeof newer, 1};
    BLAMED(pk_mpi_all_reduce(comm, out, PK_SUM, in, IF_CULPRIT((const void *)newer, NULL)), PK_ERROR_ARGUMENT,
           "params sets an option");
    REFUSED(pk_mpi_all_reduce(comm, out, PK_ARGMAX, in, NULL), PK_ERROR_ARGUMENT, "out holds f32");
    REFUSED(pk_mpi_all_reduce(NULL, out, PK_SUM, in, NULL), PK_ERROR_ARGUMENT, "the communicator is NULL");
    HOLDS(out, 7, 8);
    check_still_works();
}

/* Checking such a view must not round a NaN's payload off, or turn a bool's 2 into 1. */
static void a_refused_call_keeps_every_bit_of_a_strided_output(void **state) {
    const uint16_t bits[] = {0x7c02, 0xfe55, 0x7f83, 0xffc5};
    const pk_dtype types[] = {PK_F16, PK_BF16, PK_BOOL};
    for (int i = 0; i < LENGTH(types); i++) {
        pk_array *whole = array_from(types[i], PK_SHAPE((int64_t)(sizeof bits / pk_dtype_size(types[i]))), bits);
        pk_array *out = view_of(whole, PK_INDEX(PK_REVERSED));
        BLAMED(sum_into(out, IF_CULPRIT(NULL, whole)), PK_ERROR_ARGUMENT, "in is NULL");
        assert_memory_equal(contents_of(whole), bits, sizeof bits);
    }
}

static void bad_arguments_to_all_gather(void **state) {
    pk_array *out = filled(PK_F32, PK_SHAPE(rank_count, 2), 7), *in = VECTOR(PK_F32, 1, 2);
    BLAMED(pk_mpi_all_gather(comm, out, IF_CULPRIT(filled(PK_F32, PK_SHAPE(1, 3), 0), in), NULL), PK_ERROR_ARGUMENT,
           "in has shape (1, 3), but a part of out has (any, 2)");
    BLAMED(pk_mpi_all_gather(comm, out, in, PK_PARAMS(pk_mpi_all_gather_params, .axis = IF_CULPRIT(2, 0))),
           PK_ERROR_ARGUMENT, "axis is 2");
    BLAMED(pk_mpi_all_gather(comm, out, IF_CULPRIT(VECTOR(PK_C64, 1, 2), in), NULL), PK_ERROR_ARGUMENT, "is complex");
    /* No rank can be singled out for this. */
    REFUSED(pk_mpi_all_gather(comm, out, IF_CULPRIT(filled(PK_F32, PK_SHAPE(2, 2), 0), in), NULL), PK_ERROR_ARGUMENT,
            "the ranks' parts add up to");
    check_values(out, 2 * rank_count, VALUES(7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7), __FILE__, __LINE__);
    check_still_works();
}

static void bad_arguments_to_matvec(void **state) {
    pk_array *y = VECTOR(PK_F32, 7, 8), *A = filled(PK_F32, PK_SHAPE(2, 2), 1), *x = VECTOR(PK_F32, 1, 2);
    const pk_array *three = VECTOR(PK_F32, 1, 2, 3);
    BLAMED(pk_mpi_matvec(comm, y, IF_CULPRIT(NULL, A), x, NULL), PK_ERROR_ARGUMENT, "A is NULL");
    BLAMED(pk_mpi_matvec(comm, y, IF_CULPRIT(x, A), x, NULL), PK_ERROR_ARGUMENT, "A has shape (2), but needs two axes");
    BLAMED(pk_mpi_matvec_transposed(comm, y, A, IF_CULPRIT(three, x), NULL), PK_ERROR_ARGUMENT,
           "x has 3 elements, but A has 2 rows on this rank");
    BLAMED(pk_mpi_matvec(comm, y, A, x, PK_PARAMS(pk_matvec_params, .structure = IF_CULPRIT(PK_SYMMETRIC_LOWER, 0))),
           PK_ERROR_ARGUMENT, "must be PK_GENERAL");
    REFUSED(pk_mpi_matvec(comm, y, A, IF_CULPRIT(three, x), NULL), PK_ERROR_ARGUMENT,
            "x is neither whole (rank 1 has 3 elements) nor split");
    /* Only pk_matvec finds these, when the other ranks have their results. */
    BLAMED(pk_mpi_matvec(comm, y, IF_CULPRIT(filled(PK_F32, PK_SHAPE(3, 2, 2), 1), A), x, NULL), PK_ERROR_ARGUMENT,
           "does not broadcast");
    const pk_value alpha = pk_array_value(IF_CULPRIT(x, SCALAR(PK_F32, 1)));
    BLAMED(pk_mpi_matvec_transposed(comm, y, A, x, PK_PARAMS(pk_matvec_params, .alpha = alpha)), PK_ERROR_ARGUMENT,
           "alpha has shape (2)");
    HOLDS(y, 7, 8);
    check_still_works();
}

static void ranks_that_differ_are_found_out(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2), *longer = VECTOR(PK_F32, 1, 2, 3), *other = VECTOR(PK_I32, 1, 2);
    const pk_array *A = filled(PK_F32, PK_SHAPE(2, 2), 1);
    for (culprit = rank_count - 1; culprit >= 0; culprit--) {
        BLAMED(sum_into(IF_CULPRIT(longer, x), IF_CULPRIT(longer, x)), PK_ERROR_ARGUMENT,
               "called pk_mpi_all_reduce with PK_SUM, out f32, in f32 (3), but rank");
        BLAMED(sum_into(x, IF_CULPRIT(other, x)), PK_ERROR_ARGUMENT, "in i32 (2)");
        BLAMED(pk_mpi_all_reduce(comm, x, IF_CULPRIT(PK_MIN, PK_SUM), x, NULL), PK_ERROR_ARGUMENT, "PK_MIN");
        BLAMED(IF_CULPRIT(pk_mpi_all_gather(comm, x, x, NULL), sum_into(x, x)), PK_ERROR_ARGUMENT,
               "called pk_mpi_all_gather");
        BLAMED(IF_CULPRIT(pk_mpi_agree(comm, PK_OK), sum_into(x, x)), PK_ERROR_ARGUMENT, "called pk_mpi_agree");
        BLAMED(IF_CULPRIT(pk_mpi_matvec_transposed, pk_mpi_matvec)(comm, x, A, x, NULL), PK_ERROR_ARGUMENT,
               "called pk_mpi_matvec_transposed");
        BLAMED(pk_mpi_matvec(comm, x, A, x, PK_PARAMS(pk_matvec_params, .beta = pk_real(IF_CULPRIT(0.5, 0)))),
               PK_ERROR_ARGUMENT, "beta 0.5");
    }
    culprit = 1;
    HOLDS(x, 1, 2);
    OK(pk_mpi_matvec(comm, x, A, x, IF_CULPRIT(PK_PARAMS(pk_matvec_params, .alpha = pk_real(1)), NULL)));
    HOLDS(x, 3, 3);
}

static void a_failure_in_the_callers_own_work_reaches_the_others(void **state) {
    OK(pk_mpi_agree(comm, PK_OK));
    pk_array *x;
    const pk_status status = pk_array_create(&x, q, PK_F32, PK_SHAPE(IF_CULPRIT(INT64_C(1) << 50, 2)), NULL);
    keep(x);
    BLAMED(pk_mpi_agree(comm, status), PK_ERROR_DEVICE_MEMORY, "pk_array_create");
    BLAMED(IF_CULPRIT(pk_mpi_agree(comm, status), sum_into(x, x)), PK_ERROR_DEVICE_MEMORY, "pk_array_create");
    if (my_rank != culprit)
        assert_non_null(strstr(pk_last_error(), "pk_mpi_all_reduce: rank 1 failed with PK_ERROR_DEVICE_MEMORY: "));
    check_still_works();
}

static void a_failed_kernel_reaches_the_others(void **state) {
    use_queue(PK_PARAMS(pk_queue_params, .check = IF_CULPRIT(1, -1)));
    use_pieces(0);
    pk_array *x = VECTOR(PK_F32, 1, 2);
    if (my_rank == culprit)
        OK(run_kernel("kernel k(f32 x[:]) { x[global_id(0) + 2] = 0; }", 1, 0, PK_ARGS(ARG(x))));
    BLAMED(sum_into(x, x), PK_ERROR_INDEX, "index 2 is outside 'x'");
    HOLDS(x, 1, 2);
    OK(pk_mpi_agree(comm, PK_OK));
}

static void a_queue_that_is_being_recorded_is_refused(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2);
    if (my_rank == culprit)
        OK(pk_recording_begin(q));
    BLAMED(sum_into(x, x), PK_ERROR_CAPTURE, "record");
    pk_recording *recording = NULL;
    if (my_rank == culprit)
        OK(pk_recording_end(&recording, q));
    pk_recording_release(recording);
    check_still_works();
}

static void count_call(void *count) {
    ++*(int *)count;
}

static void a_rank_with_no_device_leaves_all_without_a_queue(void **state) {
    pk_queue *queue = q;
    int calls = 0;
    pk_queue_params params = {.size = sizeof params, .release = count_call, .release_data = &calls};
    params.backend = IF_CULPRIT("opencl:no such device", NULL);
    BLAMED(pk_mpi_queue_create(&queue, MPI_COMM_WORLD, &params), PK_ERROR_UNAVAILABLE, "no device is available");
    assert_null(queue);
    assert_int_equal(calls, 0);
    BLAMED(pk_mpi_queue_create(IF_CULPRIT(NULL, &queue), MPI_COMM_WORLD, NULL), PK_ERROR_ARGUMENT,
           "the place for the queue is NULL");
    params.backend = NULL;
    OK(pk_mpi_queue_create(&queue, MPI_COMM_WORLD, &params));
    pk_queue_release(queue);
    assert_int_equal(calls, 1);
}

static void a_communicator_is_made_on_all_ranks_or_none(void **state) {
    pk_mpi_comm *made = comm;
    pk_queue *queue;
    BLAMED(pk_mpi_comm_create(&made, IF_CULPRIT(NULL, q), MPI_COMM_WORLD, NULL), PK_ERROR_ARGUMENT,
           "the queue is NULL");
    assert_null(made);
    BLAMED(pk_mpi_comm_create(IF_CULPRIT(NULL, &made), q, MPI_COMM_WORLD, NULL), PK_ERROR_ARGUMENT, "the place for");
    const struct {
        pk_mpi_comm_params params;
        const char *cause;
    } cases[] = {{{sizeof cases[0].params, 2, 0}, "device_pointers is 2"},
                 {{sizeof cases[0].params, 0, INT64_C(1) << 31}, "piece_bytes is 2147483648"},
                 {{sizeof cases[0].params, 0, 64}, "piece_bytes 64"}};
    for (int i = 0; i < LENGTH(cases); i++)
        BLAMED(pk_mpi_comm_create(&made, q, MPI_COMM_WORLD, IF_CULPRIT(&cases[i].params, NULL)), PK_ERROR_ARGUMENT,
               cases[i].cause);
    BLAMED(IF_CULPRIT(pk_mpi_queue_create(&queue, MPI_COMM_WORLD, NULL),
                      pk_mpi_comm_create(&made, q, MPI_COMM_WORLD, NULL)),
           PK_ERROR_ARGUMENT, "called pk_mpi_queue_create");
    REFUSED(pk_mpi_comm_create(&made, q, MPI_COMM_NULL, NULL), PK_ERROR_ARGUMENT, "MPI_COMM_NULL");

    MPI_Comm half, between;
    MPI_Comm_split(MPI_COMM_WORLD, my_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - my_rank % 2, 0, &between);
    REFUSED(pk_mpi_comm_create(&made, q, between, NULL), PK_ERROR_ARGUMENT, "joins two groups");
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
}

static void a_rank_may_release_and_leave(void **state) {
    pk_mpi_comm_release(IF_CULPRIT(pk_mpi_comm_retain(comm), NULL)); /* not the last, so it does not wait */
    check_still_works();
    pk_array *x = VECTOR(PK_F32, 1, 2);
    for (int i = 0; i < 3 && my_rank != culprit; i++)
        BLAMED(sum_into(x, x), PK_OK, "has released the communicator");
    HOLDS(x, 1, 2);
    pk_set_last_error("why this rank gave up");
    close_comm(state);
    assert_string_equal(pk_last_error(), "why this rank gave up");
}

static void after_mpi_fails_in_a_vote_only_releasing_works(void **state) {
    stand_in.fails_next_vote = true;
    REFUSED(pk_mpi_agree(comm, PK_OK), PK_ERROR_BACKEND, "MPI could not reach the other ranks");
    REFUSED(pk_mpi_agree(comm, PK_OK), PK_ERROR_BACKEND, "can only be released");
}

static void the_callers_communicator_is_undisturbed(void **state) {
    MPI_Comm own;
    MPI_Comm_split(MPI_COMM_WORLD, my_rank == culprit, -my_rank, &own);
    int rank, size, received = -1, has_arrived;
    MPI_Comm_rank(own, &rank);
    MPI_Comm_size(own, &size);
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, own, &request);
    pk_mpi_comm *group;
    OK(pk_mpi_comm_create(&group, q, own, NULL));
    OK(pk_mpi_agree(group, PK_OK));
    MPI_Test(&request, &has_arrived, MPI_STATUS_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, own);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert_false(has_arrived);
    assert_int_equal(received, rank);
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(own, &handler);
    assert_true(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&own);

    pk_array *ranks = array_of(PK_F32, PK_SHAPE(size), NULL);
    OK(pk_mpi_all_gather(group, ranks, SCALAR(PK_F32, rank), NULL));
    check_values(ranks, size, VALUES(0, 1, 2, 3, 4, 5, 6, 7), __FILE__, __LINE__);
    pk_mpi_comm_release(group);
}

SUITE(failures, RANKS_TEST(bad_arguments_to_all_reduce), RANKS_TEST(a_refused_call_keeps_every_bit_of_a_strided_output),
      RANKS_TEST(bad_arguments_to_all_gather), RANKS_TEST(bad_arguments_to_matvec),
      RANKS_TEST(ranks_that_differ_are_found_out), RANKS_TEST(a_failure_in_the_callers_own_work_reaches_the_others),
      RANKS_TEST(a_failed_kernel_reaches_the_others), RANKS_TEST(a_queue_that_is_being_recorded_is_refused),
      RANKS_TEST(a_rank_with_no_device_leaves_all_without_a_queue),
      RANKS_TEST(a_communicator_is_made_on_all_ranks_or_none), RANKS_TEST(a_rank_may_release_and_leave),
      RANKS_TEST(after_mpi_fails_in_a_vote_only_releasing_works), RANKS_TEST(the_callers_communicator_is_undisturbed));

static void a_rank_may_finalize_and_leave(void **state) {
    pk_array *x = VECTOR(PK_F32, 1, 2);
    if (my_rank != culprit)
        BLAMED(sum_into(x, x), PK_OK, "called MPI_Finalize");
    MPI_Finalize();
    REFUSED(sum_into(x, x), PK_ERROR_ARGUMENT, "MPI_Finalize has been called");
    pk_mpi_comm *made;
    REFUSED(pk_mpi_comm_create(&made, q, MPI_COMM_WORLD, NULL), PK_ERROR_ARGUMENT, "MPI_Finalize has been called");
}

SUITE(finalize, RANKS_TEST(a_rank_may_finalize_and_leave));
