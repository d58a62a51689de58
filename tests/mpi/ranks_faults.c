/* Each step of each call fails in turn on one rank: allocations, transfers, kernels, waits and MPI's exchanges. */
#include <string.h>

#include "tests/mpi/stand_in.h"

enum {
    PART = 4,
    PIECE_BYTES = 24,  /* so that every call takes several steps */
    DELIVERY_STEPS = 2 /* the copy to the output and the wait for it, by when the other ranks have written theirs */
};

typedef struct operands {
    pk_array *out, *whole, *part, *A;
} operands;

typedef pk_status (*collective)(const operands *o);

static int count_steps(collective call, const operands *o) {
    enum { NEVER = 1 << 20 };
    use_pieces(PIECE_BYTES);
    stand_in.steps_until_fault = NEVER;
    OK(call(o));
    const int steps = NEVER - stand_in.steps_until_fault;
    stand_in.steps_until_fault = 0;
    return steps;
}

static void fail_each_step(collective call, int64_t length, double result) {
    const int64_t n = (int64_t)PART * rank_count;
    const operands o = {filled(PK_F32, PK_SHAPE(length), 0), filled(PK_F32, PK_SHAPE(n), 1),
                        filled(PK_F32, PK_SHAPE(PART), 1), filled(PK_F32, PK_SHAPE(PART, n), 1)};
    double before[PART * MAX_RANKS], after[PART * MAX_RANKS];
    for (int i = 0; i < length; i++) {
        before[i] = -1;
        after[i] = result;
    }
    const int culprit = rank_count - 1;
    int steps = count_steps(call, &o);
    MPI_Bcast(&steps, 1, MPI_INT, culprit, MPI_COMM_WORLD);
    assert_true(steps > 10);
    for (int step = 1; step <= steps; step++) {
        use_pieces(PIECE_BYTES); /* a new one has yet to pin its memory */
        OK(pk_fill(q, o.out, pk_real(-1)));
        stand_in.steps_until_fault = my_rank == culprit ? step : 0;
        const pk_status status = call(&o);
        const bool is_mpi = strstr(pk_last_error(), "MPI could not move the data") != NULL;
        const pk_status own = is_mpi ? PK_ERROR_BACKEND : PK_ERROR_DEVICE_MEMORY;
        REFUSED(status, my_rank == culprit ? own : PK_ERROR_OTHER_RANK, is_mpi ? "MPI" : "the stand-in failed");
        if (step <= steps - DELIVERY_STEPS)
            check_values(o.out, (int)length, before, __FILE__, __LINE__);
    }
    OK(pk_fill(q, o.out, pk_real(-1)));
    OK(call(&o));
    check_values(o.out, (int)length, after, __FILE__, __LINE__);
}

static pk_status all_reduce(const operands *o) {
    return pk_mpi_all_reduce(comm, o->out, PK_SUM, o->whole, NULL);
}

static pk_status all_gather(const operands *o) {
    return pk_mpi_all_gather(comm, o->out, o->part, NULL);
}

static pk_status multiply(const operands *o) {
    return pk_mpi_matvec(comm, o->out, o->A, o->part, PK_PARAMS(pk_matvec_params, .beta = pk_real(1)));
}

static pk_status multiply_transposed(const operands *o) {
    return pk_mpi_matvec_transposed(comm, o->out, o->A, o->part, PK_PARAMS(pk_matvec_params, .beta = pk_real(1)));
}

static void any_step_of_any_call_may_fail(void **state) {
    const int n = PART * rank_count;
    fail_each_step(all_reduce, n, rank_count);
    fail_each_step(all_gather, n, 1);
    fail_each_step(multiply, PART, n - 1);
    fail_each_step(multiply_transposed, PART, n - 1);
    fail_each_step(multiply_transposed, n, n - 1);
}

SUITE(faults, RANKS_TEST(any_step_of_any_call_may_fail));
