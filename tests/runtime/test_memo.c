/* Calls that repeat earlier ones, on the device. test_memo_steps.c compares their launches with the planned ones. */
#include <stdio.h>
#include <string.h>

#include "core/runtime/memo.h"
#include "tests/support/sample.h"
#include "tests/support/spy.h"

enum { BUFFER_COUNT = 3, BUFFER_LENGTH = 2048, SIDE = 16 };

static void use_plain_queue(void) {
    SKIP_IF(pk_is_logging(NULL), "the log is on, so nothing is remembered");
    use_queue(PK_PARAMS(pk_queue_params, .check = -1, .profile = "0"));
}

/* Integers wrap, so the model is exact however long the sequence is. */
static uint32_t model[BUFFER_COUNT][BUFFER_LENGTH];

typedef struct window {
    pk_array *array;
    uint32_t *model;
    uint32_t before[SIDE * SIDE];
} window;

static window random_window(pk_array *const *buffers, int rank) {
    const int64_t buffer = random_below(BUFFER_COUNT),
                  count = rank == 2   ? SIDE * SIDE
                          : rank == 1 ? SIDE
                                      : 1,
                  start = RANDOM_CHOICE(int64_t, 128, 128, 136, 256, 1024);
    window w = {.model = model[buffer] + start};
    memcpy(w.before, w.model, sizeof w.before);
    OK(pk_array_reshape(&w.array, q, view_of(buffers[buffer], PK_INDEX(PK_RANGE(start, start + count))), rank,
                        (const int64_t[]){SIDE, SIDE}));
    keep(w.array);
    return w;
}

static void random_product(pk_array *const *buffers, pk_plan *plan, uint32_t a, uint32_t b) {
    const window y = random_window(buffers, 1), A = random_window(buffers, 2), x = random_window(buffers, 1);
    const pk_status status =
        plan ? pk_plan_run(q, plan,
                           PK_ARGS(PK_ARG("y", y.array), PK_ARG("A", A.array), PK_ARG("x", x.array), PK_ARG("alpha", a),
                                   PK_ARG("beta", b)),
                           NULL)
             : pk_matvec(q, y.array, A.array, x.array,
                         PK_PARAMS(pk_matvec_params, .alpha = pk_integer(a), .beta = pk_integer(b)));
    const bool overlaps = (y.model < A.model + LENGTH(A.before) && A.model < y.model + SIDE) ||
                          (y.model < x.model + SIDE && x.model < y.model + SIDE);
    if (plan && overlaps) {
        REFUSED(status, PK_ERROR_ARGUMENT, "overlaps an input");
        return;
    }
    OK(status);
    for (int i = 0; i < SIDE; i++) {
        y.model[i] = b * y.before[i];
        for (int j = 0; j < SIDE; j++)
            y.model[i] += a * A.before[i * SIDE + j] * x.before[j];
    }
}

static void random_step(pk_array *const *buffers, pk_plan *plan, const pk_program *program) {
    const uint32_t a = (uint32_t)random_below(9), b = (uint32_t)random_below(9);
    const window y = random_window(buffers, 1), x = random_window(buffers, 1), total = random_window(buffers, 0);
    const pk_arg operands[] = {PK_ARG("x", x.array), PK_ARG("a", a), PK_ARG("y", y.array), PK_ARG("b", b)};
    switch (random_below(6)) {
    case 0: random_product(buffers, NULL, a, b); break;
    case 1: random_product(buffers, plan, a, b); break;
    case 2:
        OK(pk_map(q, "y += a * x + b", 4, operands, NULL));
        for (int i = 0; i < SIDE; i++)
            y.model[i] += a * x.before[i] + b;
        break;
    case 3:
        OK(pk_reduce(q, total.array, PK_SUM, "a + x", 2, operands, PK_PARAMS(pk_reduce_params, .init = pk_integer(b))));
        *total.model = b;
        for (int i = 0; i < SIDE; i++)
            *total.model += a + x.before[i];
        break;
    case 4:
        OK(pk_launch(q, program, "k", PK_SHAPE(1), 4, operands, NULL));
        for (int i = 0; i < SIDE; i++)
            y.model[i] = x.model[i] * a + b + 1;
        break;
    default: OK(pk_copy(q, y.array, x.array)); memcpy(y.model, x.before, sizeof *y.model * SIDE);
    }
}

static void random_sequence(void) {
    use_plain_queue();
    pk_array *buffers[BUFFER_COUNT];
    for (int k = 0; k < BUFFER_COUNT; k++) {
        for (int i = 0; i < BUFFER_LENGTH; i++)
            model[k][i] = (uint32_t)random_below(1000);
        buffers[k] = array_from(PK_U32, PK_SHAPE(BUFFER_LENGTH), model[k]);
    }
    const pk_program *program = program_of("kernel k(const u32 x[:], u32 a, u32 y[:], u32 b) {"
                                           "  for (index i = 0; i < size(y, 0); i++) y[i] = x[i] * a + b + 1; }");
    pk_plan *plan;
    OK(pk_matvec_prepare(&plan, q, array_from(PK_U32, PK_SHAPE(SIDE), NULL),
                         array_from(PK_U32, PK_SHAPE(SIDE, SIDE), NULL), array_from(PK_U32, PK_SHAPE(SIDE), NULL),
                         NULL));
    keep_handle(plan, pk_plan_release);
    for (int step = 0; step < 1500; step++) {
        random_step(buffers, plan, program);
        for (int k = 0; k < BUFFER_COUNT && step % 5 == 4; k++)
            if (memcmp(contents_of(buffers[k]), model[k], sizeof model[k]) != 0)
                FAIL("PK_TEST_SEED=%d: buffer %d is wrong after step %d", current_seed, k, step);
    }
    assert_true(pk_memo_hits(q->memo) > 300);
}

static void sequences_with_changing_aliases_and_numbers_match_the_host(void **state) {
    for_each_seed(random_sequence, 2, 20);
}

static void text_that_changes_in_place_is_read_again(void **state) {
    use_plain_queue();
    char statement[] = "x = a - b", first[] = "a", second[] = "b";
    pk_array *x = VECTOR(PK_I32, 0);
    const pk_arg operands[] = {PK_ARG("x", x), PK_ARG(first, 5), PK_ARG(second, 3)};
    OK(pk_map(q, statement, 3, operands, NULL));
    HOLDS(x, 2);
    first[0] = 'b';
    second[0] = 'a';
    OK(pk_map(q, statement, 3, operands, NULL));
    HOLDS(x, -2);
    statement[6] = '*';
    OK(pk_map(q, statement, 3, operands, NULL));
    HOLDS(x, 15);
}

static void lists_and_programs_at_the_addresses_of_released_ones_are_their_own(void **state) {
    use_plain_queue();
    pk_array *x = VECTOR(PK_I32, 0, 1, 2, 3, 4, 5, 6, 7), *y = VECTOR(PK_I32, 0, 0, 0);
    for (int round = 3; round < 7; round++) {
        pk_array *picked;
        OK(pk_array_view(&picked, q, x, PK_INDEX(PK_LIST(1, round, 0))));
        OK(pk_copy(q, y, picked));
        OK(pk_copy(q, y, picked));
        pk_array_release(picked);
        filled(PK_I32, PK_SHAPE(3), 7); /* which takes the list's memory */
        HOLDS(y, 1, round, 0);

        char source[128];
        snprintf(source, sizeof source, "i32 f() { return %d; } kernel k(i32 y[:]) { y[1] = f(); }", round % 2);
        pk_program *program;
        OK(pk_program_create(&program, source, NULL));
        OK(pk_map(q, "y = 8 + f()", PK_ARGS(PK_ARG("y", y)), PK_PARAMS(pk_map_params, .program = program)));
        OK(pk_launch(q, program, "k", PK_SHAPE(1), PK_ARGS(ARG(y)), NULL));
        pk_program_release(program);
        HOLDS(y, 8 + round % 2, round % 2, 8 + round % 2);
    }
}

static pk_memory_info memory_now(void) {
    pk_memory_info memory = {.size = sizeof memory};
    OK(pk_queue_memory(q, &memory));
    return memory;
}

static void count_release(void *count) {
    ++*(int *)count;
}

static void remembered_calls_hold_no_memory_and_show_their_scratch(void **state) {
    use_plain_queue();
    pk_array *owner = filled(PK_I32, PK_SHAPE(64), 1);
    pk_array_memory_info where = {.size = sizeof where};
    OK(pk_array_memory(q, owner, &where));
    const pk_memory_info before = memory_now();
    pk_memory_info first = {0};
    for (int round = 0, releases = 0; round < 4; round++) {
        pk_array *reversed;
        OK(pk_array_wrap(&reversed, q, PK_I32, PK_SHAPE(64), where.memory,
                         PK_PARAMS(pk_wrap_params, .strides = (const int64_t[]){-1},
                                   .offset = where.offset + 63 * (int64_t)sizeof(int32_t), .release = count_release,
                                   .release_data = &releases)));
        OK(pk_queue_reset_peak(q));
        OK(pk_map(q, "x += r", PK_ARGS(PK_ARG("x", owner), PK_ARG("r", reversed)), NULL));
        pk_array_release(reversed);
        OK(pk_queue_wait(q));
        assert_int_equal(releases, round + 1);
        const pk_memory_info now = memory_now();
        first = round ? first : now;
        assert_true(now.used == before.used && now.peak > now.used);
        assert_true(now.peak == first.peak && now.pooled == first.pooled);
    }
    assert_int_equal(pk_memo_hits(q->memo), 3);
    OK(pk_queue_trim(q));
    assert_int_equal(memory_now().pooled, before.pooled);
    HOLDS(view_of(owner, PK_INDEX(PK_AT(5))), 16);
}

static void a_remembered_call_is_still_recorded_and_captured(void **state) {
    use_plain_queue();
    pk_array *x = VECTOR(PK_I32, 1);
    const pk_arg operands[] = {PK_ARG("x", x)};
    OK(pk_map(q, "x *= 2", 1, operands, NULL));
    pk_recording *recording;
    OK(pk_recording_begin(q));
    OK(pk_map(q, "x *= 2", 1, operands, NULL));
    OK(pk_recording_end(&recording, q));
    HOLDS(x, 2);
    OK(pk_recording_replay(q, keep_handle(recording, pk_recording_release)));
    HOLDS(x, 4);

    void *stream;
    OK(pk_queue_stream(q, &stream));
    const int references = x->buffer->references;
    start_spying();
    spy.pretended_capture = 1;
    const pk_status status = pk_map(q, "x *= 2", 1, operands, NULL);
    spy.pretended_capture = 0;
    OK(status);
    assert_int_equal(x->buffer->references, references + 1);
    *spy.graph_is_over = true;
    assert_int_equal(pk_memo_hits(q->memo), 0);
}

static void host_arrays_and_index_sets_are_not_taken_for_arrays_of_the_same_layout(void **state) {
    use_plain_queue();
    int32_t on_host[] = {7, 8};
    pk_array *x = VECTOR(PK_I32, 1, 2), *y = VECTOR(PK_I32, 0, 0), *indices = VECTOR(PK_I32, 1, 1), *host;
    pk_index_set *set;
    OK(pk_array_wrap_host(&host, q, PK_I32, PK_SHAPE(2), on_host, NULL));
    OK(pk_index_set_create(&set, q, indices, NULL));
    const pk_array *inputs[] = {x, keep(host), view_of(x, PK_INDEX(PK_SET(keep_handle(set, pk_index_set_release))))};
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < LENGTH(inputs); i++)
            OK(pk_map(q, "y += x", PK_ARGS(PK_ARG("y", y), PK_ARG("x", inputs[i])), NULL));
        OK(pk_fill(q, indices, pk_integer(0)));
    }
    HOLDS(y, 2 * (1 + 7) + 2 + 1, 2 * (2 + 8) + 2 + 1);
}

static void a_struct_too_large_for_a_launch_is_read_in_every_call(void **state) {
    use_plain_queue();
    const pk_program *program =
        program_of("struct S { i32 v[1000]; }; kernel k(i32 y[:], S s, index i) { y[0] = s.v[i]; }");
    pk_array *y = VECTOR(PK_I32, 0);
    int32_t values[1000] = {0};
    for (int round = 2; round < 5; round++) {
        values[900 + round] = round;
        OK(pk_launch(q, program, "k", PK_SHAPE(1),
                     PK_ARGS(ARG(y), ARG(pk_struct_value(values, sizeof values)), ARG(900 + round)), NULL));
        HOLDS(y, round);
    }
}

SUITE(memo, TEST(sequences_with_changing_aliases_and_numbers_match_the_host),
      TEST(text_that_changes_in_place_is_read_again),
      TEST(lists_and_programs_at_the_addresses_of_released_ones_are_their_own),
      TEST(remembered_calls_hold_no_memory_and_show_their_scratch),
      TEST(a_remembered_call_is_still_recorded_and_captured),
      TEST(host_arrays_and_index_sets_are_not_taken_for_arrays_of_the_same_layout),
      TEST(a_struct_too_large_for_a_launch_is_read_in_every_call));
