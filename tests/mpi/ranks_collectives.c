/* All-reduce and all-gather, against a model on the host. */
#include <math.h>
#include <string.h>

#include "core/base/dtype.h"
#include "tests/mpi/stand_in.h"

static number reduced(pk_reduce_op op, number *const *values, int count, int64_t i) {
    number total = op == PK_PROD || op == PK_ALL;
    int best = 0;
    for (int r = 0; r < count; r++) {
        const number value = values[r][i];
        total = op == PK_PROD  ? total * value
                : op == PK_ANY ? total != 0 || value != 0
                : op == PK_ALL ? total != 0 && value != 0
                               : total + value;
        if (op == PK_MIN || op == PK_ARGMIN ? creal(value) < creal(values[best][i])
                                            : creal(value) > creal(values[best][i]))
            best = r;
    }
    return op == PK_MIN || op == PK_MAX ? values[best][i] : op == PK_ARGMIN || op == PK_ARGMAX ? best : total;
}

static void check_all_reduce(sample *out, pk_reduce_op op, const sample *in) {
    number *values[MAX_RANKS];
    int count = 0;
    do
        values[count] = values_of_rank(in, count);
    while (++count < rank_count);
    OK(pk_mpi_all_reduce(comm, out->view, op, in->view, NULL));
    for (int64_t i = 0; i < out->count; i++)
        sample_set(out, i, reduced(op, values, count, i));
    check_sample(out, "out");
    check_sample(in, "in");
}

static void every_type_is_summed(void **state) {
    seed_random((uint64_t)my_rank + 1);
    for (pk_dtype type = PK_BOOL; type <= PK_C128; type++) {
        /* Each type compiles a kernel, and the tests below have f16, f32 and u64. */
        const bool is_quick = type == PK_BOOL || type == PK_I8 || type == PK_BF16 || type == PK_C64;
        if ((pk_needs_f64(type) && !device.has_f64) || !(is_quick || is_full_run()))
            continue;
        sample x = make_sample(type, (shape){2, {3, 7}}, (arrangement){0});
        check_all_reduce(&x, PK_SUM, &x);
    }
}

static void random_all_reduce(void) {
    const pk_dtype type = random_type();
    pk_reduce_op op = (pk_reduce_op)(PK_SUM + random_below(PK_ALL));
    if (pk_is_complex(type) && op >= PK_MIN && op <= PK_ARGMAX)
        op = PK_SUM;
    const pk_dtype out_type = op == PK_ARGMIN || op == PK_ARGMAX ? PK_I32
                              : op >= PK_ANY                     ? PK_BOOL
                              : random_below(3)                  ? type
                                                                 : pk_sum_type(type);
    const shape s = random_shape((int)random_below(4), 40000);
    use_pieces(RANDOM_CHOICE(int64_t, 0, 4096, 50000));
    go_separate_ways();
    sample in = random_sample(type, s, false), out = random_sample(out_type, s, true);
    check_all_reduce(&out, op, &in);
}

static void any_views_are_reduced(void **state) {
    for_each_seed(random_all_reduce, 3, 24);
}

/* Puts each rank's values where they belong in `out`. */
static void model_all_gather(sample *out, const sample *in, int axis, const int64_t *starts) {
    int64_t inner = 1;
    for (int i = axis + 1; i < out->shape.rank; i++)
        inner *= out->shape.sizes[i];
    for (int r = 0; r < rank_count; r++) {
        const number *values = values_of_rank(in, r);
        for (int64_t i = 0; i < out->count; i++) {
            const int64_t position = i / inner % out->shape.sizes[axis];
            if (position >= starts[r] && position < starts[r + 1])
                sample_set(out, i, *values++);
        }
    }
}

static void random_all_gather(void) {
    const pk_dtype type = random_type();
    const pk_dtype out_type = random_below(3) ? type : pk_sum_type(type);
    shape s = random_shape(1 + (int)random_below(3), 20000);
    const int axis = (int)random_below(s.rank);
    int64_t starts[MAX_RANKS + 1];
    random_split(starts, s.sizes[axis]);
    use_pieces(RANDOM_CHOICE(int64_t, 0, 4096, 50000));
    go_separate_ways();
    sample out = random_sample(out_type, s, true);
    s.sizes[axis] = starts[my_rank + 1] - starts[my_rank];
    const sample in = s.sizes[axis] ? random_sample(type, s, false) : make_sample(type, s, (arrangement){0});
    OK(pk_mpi_all_gather(comm, out.view, in.view, PK_PARAMS(pk_mpi_all_gather_params, .axis = axis)));
    model_all_gather(&out, &in, axis, starts);
    check_sample(&out, "out");
    check_sample(&in, "in");
}

static void any_views_are_gathered(void **state) {
    for_each_seed(random_all_gather, 3, 24);
}

SUITE(random_collectives, RANKS_TEST(any_views_are_reduced), RANKS_TEST(any_views_are_gathered));

static void gathered_and_conjugated_views_are_operands(void **state) {
    const arrangement untidy = {{AXIS_SHUFFLED, AXIS_REVERSED}, .misalignment = 1, .is_conjugated = true};
    seed_random((uint64_t)my_rank + 1);
    sample x = make_sample(PK_C64, (shape){2, {3, 7}}, untidy);
    check_all_reduce(&x, PK_SUM, &x);

    int64_t starts[MAX_RANKS + 1] = {0};
    for (int r = 0; r < rank_count; r++)
        starts[r + 1] = starts[r] + 2 + r;
    sample out = make_sample(PK_C64, (shape){2, {3, starts[rank_count]}}, untidy);
    x = make_sample(PK_C64, (shape){2, {3, 2 + my_rank}}, untidy);
    OK(pk_mpi_all_gather(comm, out.view, x.view, PK_PARAMS(pk_mpi_all_gather_params, .axis = 1)));
    model_all_gather(&out, &x, 1, starts);
    check_sample(&out, "out");
}

static void a_nan_on_any_rank_wins_min_and_max(void **state) {
    double values[MAX_RANKS + 1];
    for (int i = 0; i <= rank_count; i++)
        values[i] = i == my_rank ? (double)NAN : my_rank;
    const pk_array *in = array_of(PK_F32, PK_SHAPE(rank_count + 1), values);
    pk_array *out = array_of(PK_F32, PK_SHAPE(rank_count + 1), NULL);
    for (pk_reduce_op op = PK_MIN; op <= PK_MAX; op++) {
        OK(pk_mpi_all_reduce(comm, out, op, in, NULL));
        for (int i = 0; i <= rank_count; i++)
            values[i] = i < rank_count ? (double)NAN : op == PK_MIN ? 0 : rank_count - 1;
        check_values(out, rank_count + 1, values, __FILE__, __LINE__);
    }
}

/* In f16, 2048 + 1 is 2048, and 60000 + 60000 is infinite. */
static void halves_are_summed_in_f32(void **state) {
    pk_array *x = VECTOR(PK_F16, my_rank == 0 ? 2048 : 1, my_rank < 2 ? 60000 : my_rank == 2 ? -60000 : 0);
    OK(pk_mpi_all_reduce(comm, x, PK_SUM, x, NULL));
    HOLDS(x, creal(rounded_to(PK_F16, 2047 + rank_count)), rank_count == 2 ? (double)INFINITY : 60000);
}

static void integers_keep_all_64_bits(void **state) {
    const uint64_t big = UINT64_MAX / MAX_RANKS;
    pk_array *x = array_from(PK_U64, PK_SHAPE(2), (const uint64_t[]){big, UINT64_MAX});
    OK(pk_mpi_all_reduce(comm, x, PK_SUM, x, NULL));
    const uint64_t wanted[] = {big * (uint64_t)rank_count, -(uint64_t)rank_count};
    assert_memory_equal(contents_of(x), wanted, sizeof wanted);
}

static void rounded_sums_have_the_same_bits_on_every_rank_and_in_every_run(void **state) {
    enum { COUNT = 30011 };
    double *values = keep_memory(COUNT * sizeof *values), *sums = keep_memory(COUNT * sizeof *sums);
    seed_random((uint64_t)my_rank + 1);
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)random_real();
    MPI_Allreduce(values, sums, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    pk_array *in = array_of(PK_F32, PK_SHAPE(COUNT), values), *out = array_of(PK_F32, PK_SHAPE(COUNT), NULL);
    OK(pk_mpi_all_reduce(comm, out, PK_SUM, in, NULL));
    OK(pk_mpi_all_reduce(comm, in, PK_SUM, in, NULL));
    check_same_bits_everywhere(out);
    const float *got = contents_of(out);
    assert_memory_equal(contents_of(in), got, COUNT * sizeof *got);
    for (int i = 0; i < COUNT; i++)
        assert_true(fabs(got[i] - sums[i]) <= rank_count * rank_count * 0x1p-24);
}

static void no_step_is_larger_than_a_piece(void **state) {
    enum { PIECE = 1000 };
    use_pieces(PIECE);
    stand_in.largest_transfer = 0;
    seed_random((uint64_t)my_rank + 1);
    sample x = make_sample(PK_F32, (shape){1, {5003}}, (arrangement){0});
    check_all_reduce(&x, PK_SUM, &x);
    assert_in_range(stand_in.largest_transfer, PIECE / 2, PIECE);

    use_pieces(1); /* less than an element */
    x = make_sample(PK_F32, (shape){1, {11}}, (arrangement){0});
    check_all_reduce(&x, PK_SUM, &x);
}

static void an_output_may_overlap_the_input(void **state) {
    use_pieces(8);
    pk_array *x = VECTOR(PK_F32, 1, 2, 3, 4, 5, 6, 7);
    OK(pk_mpi_all_reduce(comm, view_of(x, PK_INDEX(PK_RANGE(1, 7))), PK_SUM, view_of(x, PK_INDEX(PK_RANGE(0, 6))),
                         NULL));
    const double n = rank_count;
    HOLDS(x, 1, n, 2 * n, 3 * n, 4 * n, 5 * n, 6 * n);

    double values[3 * MAX_RANKS] = {3 * my_rank, 3 * my_rank + 1, 3 * my_rank + 2};
    x = array_of(PK_F32, PK_SHAPE(INT64_C(3) * rank_count), values);
    OK(pk_mpi_all_gather(comm, x, view_of(x, PK_INDEX(PK_RANGE(0, 3))), NULL));
    for (int i = 0; i < 3 * rank_count; i++)
        values[i] = i;
    check_values(x, 3 * rank_count, values, __FILE__, __LINE__);
}

static void empty_arrays_are_ordinary(void **state) {
    pk_array *none = array_of(PK_F32, PK_SHAPE(0, 3), NULL);
    OK(pk_mpi_all_reduce(comm, none, PK_MAX, none, NULL));
    OK(pk_mpi_all_gather(comm, none, none, NULL));
    OK(pk_mpi_all_gather(comm, array_of(PK_F32, PK_SHAPE(0, INT64_C(3) * rank_count), NULL), none,
                         PK_PARAMS(pk_mpi_all_gather_params, .axis = 1)));
    pk_array *out = VECTOR(PK_F32, 0, 0);
    OK(pk_mpi_all_gather(comm, out, array_of(PK_F32, PK_SHAPE(my_rank == rank_count - 1 ? 2 : 0), VALUES(4, 5)), NULL));
    HOLDS(out, 4, 5);
}

static void parts_that_lack_the_axis_are_stacked(void **state) {
    double wanted[2 * MAX_RANKS];
    for (int i = 0; i < 2 * rank_count; i++)
        wanted[i] = i;
    pk_array *out = array_of(PK_F32, PK_SHAPE(rank_count), NULL);
    OK(pk_mpi_all_gather(comm, out, SCALAR(PK_F32, my_rank), NULL));
    check_values(out, rank_count, wanted, __FILE__, __LINE__);
    out = array_of(PK_F32, PK_SHAPE(2, rank_count), NULL);
    OK(pk_mpi_all_gather(comm, out, VECTOR(PK_F32, my_rank, rank_count + my_rank),
                         PK_PARAMS(pk_mpi_all_gather_params, .axis = 1)));
    check_values(out, 2 * rank_count, wanted, __FILE__, __LINE__);
}

static void structs_are_gathered(void **state) {
    typedef struct triple {
        int32_t values[3];
    } triple;
    triple all[MAX_RANKS];
    for (int r = 0; r < rank_count; r++)
        all[r] = (triple){{r, -r, 100 + r}};
    pk_array *out = array_from(PK_STRUCT(triple), PK_SHAPE(rank_count), NULL);
    OK(pk_mpi_all_gather(comm, out, array_from(PK_STRUCT(triple), PK_SHAPE(1), &all[my_rank]), NULL));
    assert_memory_equal(contents_of(out), all, (size_t)rank_count * sizeof(triple));
}

static void host_arrays_are_operands(void **state) {
    float values[] = {1, (float)my_rank};
    pk_array *x;
    OK(pk_array_wrap_host(&x, q, PK_F32, PK_SHAPE(2), values, NULL));
    OK(pk_mpi_all_reduce(comm, keep(x), PK_SUM, x, NULL));
    const float wanted[] = {(float)rank_count, (float)(rank_count * (rank_count - 1)) / 2};
    assert_memory_equal(values, wanted, sizeof wanted);
}

SUITE(collectives, RANKS_TEST(every_type_is_summed), RANKS_TEST(gathered_and_conjugated_views_are_operands),
      RANKS_TEST(a_nan_on_any_rank_wins_min_and_max), RANKS_TEST(halves_are_summed_in_f32),
      RANKS_TEST(integers_keep_all_64_bits), RANKS_TEST(rounded_sums_have_the_same_bits_on_every_rank_and_in_every_run),
      RANKS_TEST(no_step_is_larger_than_a_piece), RANKS_TEST(an_output_may_overlap_the_input),
      RANKS_TEST(empty_arrays_are_ordinary), RANKS_TEST(parts_that_lack_the_axis_are_stacked),
      RANKS_TEST(structs_are_gathered), RANKS_TEST(host_arrays_are_operands));

/* 251 is prime, so a piece that lands in the wrong place is seen. */
static void check_pattern(const pk_array *x, int factor) {
    pk_array *wrong = SCALAR(PK_I64, -1);
    OK(pk_reduce(q, wrong, PK_SUM, "x != u8(factor * (position(0) % 251))",
                 PK_ARGS(PK_ARG("x", x), PK_ARG("factor", factor)), NULL));
    HOLDS(wrong, 0);
}

static void more_than_2_to_the_31_elements_go_in_pieces(void **state) {
    const int64_t count = (INT64_C(1) << 31) + 1001;
    pk_array *x = array_of(PK_U8, PK_SHAPE(count), NULL);
    OK(pk_map(q, "x = position(0) % 251", PK_ARGS(PK_ARG("x", x)), NULL));
    OK(pk_mpi_all_reduce(comm, x, PK_SUM, x, NULL));
    check_pattern(x, rank_count);

    /* Rank 0's part is itself too long for an int. */
    const int64_t start = my_rank ? count - rank_count + my_rank : 0, stop = count - rank_count + my_rank + 1;
    pk_array *part = view_of(x, PK_INDEX(PK_RANGE(start, stop)));
    OK(pk_map(q, "x = (start + position(0)) % 251", PK_ARGS(PK_ARG("x", part), PK_ARG("start", start)), NULL));
    OK(pk_mpi_all_gather(comm, x, part, NULL));
    check_pattern(x, 1);
}

SUITE(huge, RANKS_TEST(more_than_2_to_the_31_elements_go_in_pieces));
