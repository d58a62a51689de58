/* A call that comes from the memo must give the backend the very launches that planning it would. That is checked on
 * pretended devices, so it covers the planners of GPUs too, and any strategy that they gain. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "core/base/dtype.h"
#include "core/runtime/memo.h"
#include "tests/support/pretend.h"
#include "tests/support/sample.h"

enum { BASE_COUNT = 12, ROUNDS = 60, ARRAY_COUNT = 3 };

typedef enum operation { MATVEC, MAP, REDUCE, LAUNCH, FILL, COPY, EINSUM, GRADIENT, OPERATION_COUNT } operation;

typedef struct call {
    operation operation;
    pk_array *arrays[ARRAY_COUNT]; /* the output first */
    pk_value numbers[2];
    int option, axis;
    int64_t range;
    struct {
        int32_t count;
        float weight;
    } settings;
    pk_program *program;
    pk_plan *plan;
} call;

static const char kernel_source[] =
    "struct Settings { i32 count; f32 weight; };"
    "kernel k<T, i32 STEP>(T y[:], const T A[:, :], const T x[:], T a, index n, Settings s) {"
    "  index i = global_id(0); y[i] = a * A[i, n] * x[s.count] + STEP * s.weight; }";

static void ignore_line(void *data, const char *line) {
}

static pk_status call_or_prepare(const call *c, pk_plan **plan) {
    static const char *const statements[] = {"y = a * A + x", "y += a * x - b", "y = A * b + position(0)"};
    static char text[64]; /* one address for them all */
    pk_array *y = c->arrays[0], *A = c->arrays[1], *x = c->arrays[2];
    const pk_arg operands[] = {PK_ARG("A", A), PK_ARG("x", x), PK_ARG("a", c->numbers[0]), PK_ARG("y", y),
                               PK_ARG("b", c->numbers[1])};
    const pk_arg arguments[] = {operands[0],
                                operands[1],
                                operands[2],
                                operands[3],
                                PK_ARG("n", c->numbers[1]),
                                PK_ARG("s", pk_struct_value(&c->settings, sizeof c->settings)),
                                PK_ARG("STEP", c->option)};
    const pk_reduce_op op = (const pk_reduce_op[]){PK_SUM, PK_PROD, PK_ARGMAX}[c->option];
    const pk_matvec_params product = {sizeof product, c->numbers[0], c->numbers[1], c->option};
    const pk_reduce_params reduction = {sizeof reduction, 1, &c->axis, c->numbers[1]};
    static const char *const subscripts[] = {"ij,ij,j->i", "ij,kj,l->i", "ij,kj,j->k"};
    const pk_einsum_params network = {sizeof network, c->numbers[0],
                                      c->operation == EINSUM ? c->numbers[1] : pk_integer(c->axis),
                                      .path_length = PK_PATH(0, 1, 0, 1)};
    pk_array *const gradients[] = {NULL, NULL, x};
    snprintf(text, sizeof text, "%s", (c->operation >= EINSUM ? subscripts : statements)[c->option]);
    switch (c->operation) {
    case MATVEC: return plan ? pk_matvec_prepare(plan, q, y, A, x, &product) : pk_matvec(q, y, A, x, &product);
    case MAP: return plan ? pk_map_prepare(plan, q, text, 5, operands, NULL) : pk_map(q, text, 5, operands, NULL);
    case REDUCE:
        return plan ? pk_reduce_prepare(plan, q, y, op, "a * A * x", 3, operands, &reduction)
                    : pk_reduce(q, y, op, "a * A * x", 3, operands, &reduction);
    case LAUNCH:
        return plan ? pk_launch_prepare(plan, q, c->program, "k", 1, &c->range, 7, arguments, NULL)
                    : pk_launch(q, c->program, "k", 1, &c->range, 7, arguments, NULL);
    case EINSUM:
        return plan ? pk_einsum_prepare(plan, q, y, text, PK_ARRAYS(A, A, x), &network)
                    : pk_einsum(q, y, text, PK_ARRAYS(A, A, x), &network);
    case GRADIENT:
        return plan ? pk_einsum_grad_prepare(plan, q, gradients, text, PK_ARRAYS(A, A, x), y, &network)
                    : pk_einsum_grad(q, gradients, text, PK_ARRAYS(A, A, x), y, &network);
    case FILL: return plan ? pk_fill_prepare(plan, q, y, c->numbers[0]) : pk_fill(q, y, c->numbers[0]);
    default: return plan ? pk_copy_prepare(plan, q, y, A) : pk_copy(q, y, A);
    }
}

static pk_status run_plan(const call *c) {
    static const char *const names[OPERATION_COUNT][6] = {
        [MATVEC] = {"y", "A", "x", "alpha", "beta"},   [MAP] = {"y", "A", "x", "a", "b"},
        [REDUCE] = {"out", "A", "x", "a", "init"},     [LAUNCH] = {"y", "A", "x", "a", "n", "s"},
        [FILL] = {"out", NULL, NULL, "value"},         [COPY] = {"out", "in"},
        [EINSUM] = {"out", "0", "2", "alpha", "beta"}, [GRADIENT] = {"cotangent", "1", "d2", "alpha"}};
    const pk_value values[] = {pk_array_value(c->arrays[0]),
                               pk_array_value(c->arrays[1]),
                               pk_array_value(c->arrays[2]),
                               c->numbers[0],
                               c->numbers[1],
                               pk_struct_value(&c->settings, sizeof c->settings)};
    pk_arg args[LENGTH(values)];
    int count = 0;
    for (int i = 0; i < LENGTH(values); i++)
        if (names[c->operation][i])
            args[count++] = pk_named(names[c->operation][i], values[i]);
    return pk_plan_run(q, c->plan, count, args,
                       c->operation == LAUNCH ? PK_PARAMS(pk_plan_run_params, .rank = 1, .range = &c->range) : NULL);
}

/* A queue that logs plans every call. */
static void trace_call(pk_text *trace, const call *c, bool is_planned) {
    q->log.function = is_planned ? ignore_line : NULL;
    pk_text_clear(trace);
    trace_into(trace);
    const pk_status status = c->plan ? run_plan(c) : call_or_prepare(c, NULL);
    trace_into(NULL);
    q->log.function = NULL;
    pk_text_print(trace, "%s %s", pk_status_name(status), status == PK_OK ? "" : pk_last_error());
}

static void compare(const call *c) {
    static pk_text planned, remembered;
    trace_call(&planned, c, true); /* this one may also make lists */
    trace_call(&planned, c, true);
    trace_call(&remembered, c, false);
    if (strcmp(planned.data, remembered.data) != 0)
        FAIL("PK_TEST_SEED=%d: planned:\n%s\nbut with the memo:\n%s", current_seed, planned.data, remembered.data);
}

/* On either side of whatever a type, or an index, can hold. */
static pk_value edge_number(void) {
    const uint64_t power = UINT64_C(1) << RANDOM_CHOICE(int, 0, 1, 7, 8, 15, 16, 30, 31, 32, 63),
                   near = power + (uint64_t)random_below(3) - 1;
    switch (random_below(6)) {
    case 0: return pk_integer((int64_t)near);
    case 1: return pk_integer((int64_t)-near);
    case 2: return pk_unsigned(near);
    case 3: return pk_real((double)near * RANDOM_CHOICE(int, 1, -1));
    case 4: return pk_complex((double)random_below(3), RANDOM_CHOICE(double, 0, 2, 1e39));
    default: return pk_real(RANDOM_CHOICE(double, 0.5, 65519, 65520, 3.4e38, 1e39, INFINITY, NAN, -0.0));
    }
}

/* The same layout in any of the buffers, which are few enough for arrays to meet. */
static pk_array *moved(const pk_array *view, pk_array *const *bases) {
    pk_array array = {bases[random_below(BASE_COUNT)]->buffer, view->layout}, *handle;
    array.layout.offset += RANDOM_CHOICE(int64_t, 0, 128, 256, 1 << 20, 3 << 20) + (random_below(16) == 0);
    if (random_below(24) == 0)
        array.layout.is_read_only = true;
    OK(pk_array_publish(&handle, &array));
    return keep(handle);
}

/* Another buffer over the same memory. */
static pk_array *wrapped(const pk_array *base, int64_t offset, int64_t bytes) {
    pk_array *array;
    OK(pk_array_wrap(&array, q, PK_U8, PK_SHAPE(bytes), base->buffer->memory,
                     PK_PARAMS(pk_wrap_params, .offset = offset)));
    return keep(array);
}

static void make_bases(pk_array **bases) {
    for (int i = 1; i < BASE_COUNT; i++)
        bases[i] = array_from(PK_U8, PK_SHAPE(1 << 28), NULL);
    bases[0] = wrapped(bases[1], 512, 1 << 27);
}

/* The array with one thing changed. It may be made to lie near `other`, in a buffer of its own. */
static pk_array *changed(const pk_array *view, const pk_array *other) {
    pk_array array = *view, *handle;
    pk_layout *layout = &array.layout;
    pk_axis *axis = &layout->axes[random_below(layout->rank)];
    switch (random_below(7)) {
    case 0: layout->is_flipped ^= !pk_is_integer(layout->type); break;
    case 1: layout->type = layout->type == PK_F32 ? PK_U32 : PK_F32; break;
    case 2: axis->stride += 1; break;
    case 3: axis->size -= !axis->list; break;
    case 4: array.buffer = wrapped(view, RANDOM_CHOICE(int64_t, 0, 4), (1 << 27) - 4)->buffer; break;
    default: array.buffer = wrapped(other, RANDOM_CHOICE(int64_t, 0, 1 << 26), 1 << 27)->buffer;
    }
    OK(pk_array_publish(&handle, &array));
    return keep(handle);
}

static call random_call(void) {
    call c = {.operation = (operation)(current_seed % OPERATION_COUNT), .program = program_of(kernel_source)};
    const pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_F32, PK_F16, PK_I8, PK_U32, PK_F64, PK_C64);
    const bool is_elementwise = c.operation == MAP || c.operation == FILL || c.operation == COPY;
    shape s = random_shape(2, 200000);
    c.option = (int)random_below(3);
    if (c.operation == MATVEC && c.option)
        s.sizes[0] = s.sizes[1] = 1 + random_below(400);
    const shape shapes[] = {is_elementwise ? s : (shape){1, {s.sizes[0]}}, s, {1, {s.sizes[1]}}};
    const bool is_dense = random_below(3) == 0;
    for (int i = 0; i < ARRAY_COUNT; i++) {
        const pk_dtype own = i == 0 && c.operation == REDUCE && c.option == 2 ? PK_I64 : type;
        c.arrays[i] = is_dense ? array_from(own, shapes[i].rank, shapes[i].sizes, NULL)
                               : random_sample(own, shapes[i], i == 0).view;
    }
    c.axis = 1;
    c.range = s.sizes[0];
    c.numbers[0] = pk_is_integer(type) ? pk_integer(2) : pk_real(2.5);
    c.numbers[1] = pk_integer(3);
    return c;
}

static void random_calls(void) {
    pk_array *bases[BASE_COUNT];
    make_bases(bases);
    call first = random_call();
    if (current_seed / OPERATION_COUNT % 2 && call_or_prepare(&first, &first.plan) == PK_OK)
        keep_handle(first.plan, pk_plan_release);
    for (int round = 0; round < ROUNDS; round++) {
        call c = first;
        for (int i = 0; i < ARRAY_COUNT; i++)
            c.arrays[i] = moved(first.arrays[i], bases);
        for (int i = 0; i < 2; i++) {
            c.numbers[i].integer += random_below(100);
            c.numbers[i].real += (double)random_below(100);
        }
        c.settings.count = round;
        c.settings.weight = (float)random_real();
        compare(&c);
        /* With the same arrays, the key has only this change to go by. */
        const int64_t change = random_below(5);
        if (change < 2)
            c.numbers[change] = edge_number();
        c.option = change == 2 ? (int)random_below(3) : c.option;
        c.range = change == 3 ? random_below(c.range + 1) : c.range;
        c.axis = change == 4 ? 0 : c.axis;
        compare(&c);
        const int64_t which = random_below(ARRAY_COUNT);
        const pk_array *unchanged = c.arrays[which];
        for (int i = 0; i < 3; i++) {
            c.arrays[which] = changed(unchanged, c.arrays[which ? 0 : 1]);
            compare(&c);
        }
    }
}

static void open_device(const char *backend, bool is_cpu) {
    SKIP_IF(pk_is_logging(NULL), "the log is on, so nothing is remembered");
    pk_queue_release(q);
    OK(open_pretended(&q, backend, is_cpu));
}

static void compare_random_calls(const char *backend, bool is_cpu) {
    open_device(backend, is_cpu);
    q->budget->limit = 0; /* so that all scratch is new, and has a name in the trace */
    for_each_seed(random_calls, 48, 384);
    assert_true(pk_memo_hits(q->memo) > 0 || pk_environment("PK_TEST_SEED"));
}

static void repeats_give_the_planned_launches_with_addresses(void **state) {
    compare_random_calls("cuda", false);
}

static void repeats_give_the_planned_launches_with_handles(void **state) {
    compare_random_calls("opencl", false);
}

static void repeats_give_the_planned_launches_on_a_cpu(void **state) {
    compare_random_calls("opencl", true);
}

static void numbers_at_every_edge_are_packed_and_refused_as_when_planned(void **state) {
    open_device("cuda", false);
    q->budget->limit = 0;
    seed_random(1);
    for (int i = 0; i < 3 * OPERATION_COUNT; i++) {
        const pk_dtype type = (const pk_dtype[]){PK_F16, PK_I8, PK_C64}[i / OPERATION_COUNT];
        call c = {.operation = (operation)(i % OPERATION_COUNT), .program = program_of(kernel_source), .range = 8};
        for (int k = 0; k < ARRAY_COUNT; k++)
            c.arrays[k] = array_from(type, k == 1 || c.operation == MAP ? 2 : 1, (const int64_t[]){8, 8}, NULL);
        for (int round = 0; round < 800; round++) {
            c.numbers[round % 2] = edge_number();
            c.numbers[1 - round % 2] = pk_integer(2);
            compare(&c);
        }
    }
}

static void the_memo_is_bounded(void **state) {
    open_device("cuda", false);
    pk_array *whole = array_from(PK_F32, PK_SHAPE(1 << 20), NULL);
    for (int64_t size = 1; size < 10000; size++) {
        pk_array *part = view_of(whole, PK_INDEX(PK_RANGE(0, size)));
        const int64_t hits = pk_memo_hits(q->memo);
        for (int i = 2; i < 4; i++)
            OK(pk_fill(q, part, pk_integer(i)));
        assert_int_equal(pk_memo_hits(q->memo), hits + 1);
        assert_true(pk_memo_bytes(q->memo) < 2 << 20);
    }
}

typedef struct shared_work {
    pk_array *y, *A, *x, *total;
    pk_plan *plan;
    pk_program *program;
    pk_status status;
} shared_work;

static void *do_shared_work(void *data) {
    shared_work *w = data;
    w->status = pk_matvec(q, w->y, w->A, w->x, NULL) ||
                pk_reduce(q, w->total, PK_SUM, "A", PK_ARGS(PK_ARG("A", w->A)), NULL) ||
                pk_map(q, "x *= a", PK_ARGS(PK_ARG("x", w->x), PK_ARG("a", 2.5)), NULL) ||
                pk_launch(q, w->program, "k", PK_SHAPE(4), PK_ARGS(ARG(w->y)), NULL) ||
                pk_plan_run(q, w->plan, PK_ARGS(PK_ARG("x", w->x)), NULL);
    return NULL;
}

static void warm_calls_with_scratch_and_a_shared_input_take_no_shared_lock(void **state) {
    open_device("cuda", false);
    pk_queue *owner;
    OK(pk_queue_open(&owner, q->device));
    keep_handle(owner, pk_queue_release);
    shared_work w = {.y = array_from(PK_F32, PK_SHAPE(4), NULL),
                     .x = array_from(PK_F32, PK_SHAPE(1 << 22), NULL),
                     .total = array_from(PK_F32, 0, NULL, NULL),
                     .program = program_of("kernel k(f32 y[:]) { y[global_id(0)] = 1; }")};
    OK(pk_array_create(&w.A, owner, PK_F32, PK_SHAPE(4, 1 << 22), NULL));
    OK(pk_matvec_prepare(&w.plan, q, w.y, keep(w.A), w.x, NULL));
    keep_handle(w.plan, pk_plan_release);
    for (int i = 0; i < 3; i++)
        do_shared_work(&w);

    pthread_mutex_t *locks[] = {&q->device->lock, &q->device->retired_lock, &w.A->buffer->guest_lock, &owner->lock};
    for (int i = 0; i < LENGTH(locks); i++)
        pthread_mutex_lock(locks[i]);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, do_shared_work, &w), 0);
    const bool is_stuck = pthread_timedjoin_np(thread, NULL, &(struct timespec){.tv_sec = time(NULL) + 60}) != 0;
    for (int i = 0; i < LENGTH(locks); i++)
        pthread_mutex_unlock(locks[i]);
    if (is_stuck)
        pthread_join(thread, NULL);
    assert_false(is_stuck);
    OK(w.status);
}

enum { THREAD_COUNT = 4 };

/* Each thread's arrays are too large for what the queues may pool together, so each takes the others' scratch away. */
static void *sum_and_crowd_the_pool(void *shared) {
    pk_queue *own;
    pk_array *total = NULL, *large;
    if (pk_queue_open(&own, q->device) != PK_OK)
        return shared;
    bool failed = pk_array_create(&total, own, PK_F32, 0, NULL, NULL);
    for (int i = 0; i < 2000 && !failed; i++) {
        failed = pk_reduce(own, total, PK_SUM, "x", PK_ARGS(PK_ARG("x", (pk_array *)shared)), NULL) ||
                 (i % 7 == 0 && pk_array_create(&large, own, PK_U8, PK_SHAPE(600000), NULL));
        if (i % 7 == 0 && !failed)
            pk_array_release(large);
    }
    pk_array_release(total);
    pk_queue_release(own);
    return failed ? shared : NULL;
}

static void scratch_that_other_threads_take_away_is_accounted_for(void **state) {
    open_device("cuda", false);
    q->budget->limit = 1 << 20;
    pk_array *x = array_from(PK_F32, PK_SHAPE(1 << 24), NULL);
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sum_and_crowd_the_pool, x), 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    assert_int_equal(q->device->pool.used, x->buffer->capacity);
    assert_int_equal(q->device->pool.pooled, 0);
}

SUITE(memo_steps, TEST(repeats_give_the_planned_launches_with_addresses),
      TEST(repeats_give_the_planned_launches_with_handles), TEST(repeats_give_the_planned_launches_on_a_cpu),
      TEST(numbers_at_every_edge_are_packed_and_refused_as_when_planned), TEST(the_memo_is_bounded),
      TEST(warm_calls_with_scratch_and_a_shared_input_take_no_shared_lock),
      TEST(scratch_that_other_threads_take_away_is_accounted_for));
