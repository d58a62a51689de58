/* Threads and libraries that share a process. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/shell.h"
#include "tests/support/spy.h"

enum { THREADS = 4, ROUNDS = 60, N = 256 };

typedef struct worker {
    pthread_t thread;
    int number;
    const pk_array *A, *x;
    const pk_program *program;
    atomic_int *releases;
    char failure[256];
} worker;

static void count_release(void *releases) {
    ++*(atomic_int *)releases;
}

#define TRY(call) \
    if ((call) != PK_OK) \
    return false

/* Each round has a way of its own to multiply, and all make and release things on the way. */
static bool work_a_round(worker *w, pk_queue *own, int round) {
    float sums[N] = {0};
    pk_array *y, *host;
    pk_plan *plan = NULL;
    pk_recording *recording = NULL;
    TRY(pk_array_create(&y, own, PK_F32, PK_SHAPE(N), NULL));
    TRY(pk_array_wrap_host(&host, own, PK_F32, PK_SHAPE(N), sums,
                           PK_PARAMS(pk_wrap_params, .release = count_release, .release_data = w->releases)));
    if (round % 3 == 0) {
        TRY(pk_matvec(own, y, w->A, w->x, NULL));
    } else if (round % 3 == 1) {
        TRY(pk_matvec_prepare(&plan, own, y, w->A, w->x, NULL) || pk_plan_run(own, plan, 0, NULL, NULL));
    } else {
        TRY(pk_recording_begin(own) || pk_matvec(own, y, w->A, w->x, NULL) || pk_recording_end(&recording, own));
        TRY(pk_recording_replay(own, recording));
    }
    pk_plan_release(plan);
    pk_recording_release(recording);
    TRY(pk_launch(own, w->program, "add", PK_SHAPE(N), PK_ARGS(ARG(y), ARG(w->number + round)), NULL));
    TRY(pk_copy_async(own, host, y));
    pk_array_release(y);
    pk_array_release(host);
    TRY(round % 7 == 0 ? pk_queue_trim(own) : PK_OK);
    TRY(pk_queue_wait(own));
    return sums[0] == (float)(N + w->number + round) && sums[N - 1] == sums[0];
}

static void *work(void *state) {
    worker *w = state;
    pk_queue *own = NULL;
    for (int round = 0; round < ROUNDS && !w->failure[0]; round++) {
        if (round % 10 == 0) {
            pk_queue_release(own);
            pk_queue_create(&own, NULL);
        }
        if (!work_a_round(w, own, round))
            snprintf(w->failure, sizeof w->failure, "round %d: %s", round, pk_last_error());
    }
    pk_queue_release(own);
    return NULL;
}

static void run_threads(worker *workers, void *(*function)(void *)) {
    OK(pk_queue_wait(q));
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, function, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++)
        assert_string_equal(workers[i].failure, "");
}

static void threads_share_programs_and_arrays_from_a_cold_start(void **state) {
    int64_t columns[N];
    for (int i = 0; i < N; i++)
        columns[i] = (int64_t)i * 37 % N * 2;
    pk_array *A =
        view_of(filled(PK_F32, PK_SHAPE(N, N + N), 1), PK_INDEX(PK_WHOLE, pk_index_list(PK_I64, N, columns, 0)));
    const pk_program *program = program_of("kernel add(f32 y[:], f32 a) { y[global_id(0)] += a; }");
    const pk_array *x = filled(PK_F32, PK_SHAPE(N), 1);
    atomic_int releases = 0;
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (worker){.number = i, .A = A, .x = x, .program = program, .releases = &releases};
    const size_t compiled = compiled_count();
    start_spying();
    run_threads(workers, work);
    assert_int_equal(releases, THREADS * ROUNDS);
    assert_int_equal(spy.builds, compiled_count() - compiled); /* each by one thread */
}

static void *count_up(void *state) {
    worker *w = state;
    pk_queue *own = NULL;
    pk_status status = pk_queue_create(&own, NULL);
    for (int round = 0; round < 200 && status == PK_OK; round++)
        status = pk_launch(own, w->program, "k", PK_SHAPE(pk_array_count(w->x)), PK_ARGS(ARG(w->x)), NULL);
    if (status != PK_OK || pk_queue_wait(own) != PK_OK)
        snprintf(w->failure, sizeof w->failure, "%s", pk_last_error());
    pk_queue_release(own);
    return NULL;
}

/* PoCL aborts if it runs one kernel over a small and a large range at once. */
static void threads_run_one_kernel_over_different_ranges(void **state) {
    const pk_program *program = program_of("kernel k(u32 x[:]) group(64) { x[global_id(0)] += 1; }");
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (worker){.program = program, .x = filled(PK_U32, PK_SHAPE(1000 << 3 * i), 0)};
    run_threads(workers, count_up);
    for (int i = 0; i < THREADS; i++)
        HOLDS(view_of(workers[i].x, PK_INDEX(PK_AT(999))), 200);
}

static void a_queue_follows_another(void **state) {
    pk_queue *other;
    OK(pk_queue_create(&other, NULL));
    pk_array *x = filled(PK_I32, PK_SHAPE(1 << 22), 0);
    for (int i = 0; i < 20; i++) {
        OK(pk_queue_follow(i % 2 ? q : other, i % 2 ? other : q));
        OK(pk_map(i % 2 ? q : other, "x = a * x + 1", PK_ARGS(PK_ARG("x", x), PK_ARG("a", 1 + i % 2)), NULL));
    }
    pk_queue_release(other);
    HOLDS(view_of(x, PK_INDEX(PK_AT(4000000))), 3069);
}

static void an_array_that_is_finished_does_not_tie_its_reader_to_its_queue(void **state) {
    pk_queue *other;
    OK(pk_queue_create(&other, NULL));
    pk_array *finished = VECTOR(PK_I32, 1, 2), *busy = filled(PK_I32, PK_SHAPE(2), 3), *out = VECTOR(PK_I32, 0, 0);
    OK(pk_fill(q, busy, pk_integer(4)));
    start_spying();
    OK(pk_copy(other, out, finished));
    assert_int_equal(spy.follows, 0);
    OK(pk_copy(other, out, busy));
    assert_int_equal(spy.follows, 1);
    OK(pk_queue_wait(other));
    pk_queue_release(other);
    HOLDS(out, 4, 4);
}

static int64_t pooled(void) {
    pk_memory_info memory = {.size = sizeof memory};
    OK(pk_queue_memory(q, &memory));
    return memory.pooled;
}

static void make_and_release(pk_queue *queue, int64_t bytes) {
    pk_array *x;
    OK(pk_array_create(&x, queue, PK_U8, PK_SHAPE(bytes), NULL));
    pk_array_release(x);
}

static void each_queue_has_its_own_pool_limit_and_trims_only_its_own(void **state) {
    pk_queue *small, *none;
    OK(pk_queue_trim(q));
    REFUSED(pk_queue_create(&small, PK_PARAMS(pk_queue_params, .pool_limit = -2)), PK_ERROR_ARGUMENT,
            "pool_limit is -2");
    OK(pk_queue_create(&small, PK_PARAMS(pk_queue_params, .pool_limit = 3 << 20)));
    OK(pk_queue_create(&none, PK_PARAMS(pk_queue_params, .pool_limit = -1)));
    make_and_release(q, 8 << 20);
    make_and_release(none, 1 << 20);
    make_and_release(small, 4 << 20);
    assert_int_equal(pooled(), 8 << 20);
    make_and_release(small, 2 << 20);
    make_and_release(small, 3 << 19);
    assert_int_equal(pooled(), (8 << 20) + (3 << 19));
    start_spying();
    OK(pk_queue_trim(small));
    assert_int_equal(spy.frees, 1);
    assert_int_equal(pooled(), 8 << 20);
    pk_queue_release(small);
    pk_queue_release(none);
}

static void memory_that_another_queue_used_is_reused_only_after_its_work(void **state) {
    pk_queue *guest;
    pk_array *x;
    OK(pk_queue_trim(q));
    OK(pk_queue_create(&guest, NULL));
    OK(pk_array_create(&x, q, PK_U8, PK_SHAPE(1 << 20), NULL));
    OK(pk_fill(guest, x, pk_integer(1)));
    start_spying();
    spy.holds_events = true;
    pk_array_release(x);
    assert_int_equal(pooled() + spy.frees + spy.waits, 0);
    spy.holds_events = false;
    OK(pk_queue_wait(guest));
    assert_int_equal(pooled(), 1 << 20);
    pk_queue_release(guest);
}

static void keep_line(void *lines, const char *line) {
    snprintf((char *)lines + strlen(lines), 4096 - strlen(lines), "%s\n", line);
}

static void each_queue_logs_to_its_own_callback(void **state) {
    char *first = keep_memory(4096), *second = keep_memory(4096);
    pk_queue *one, *two;
    OK(pk_queue_create(&one, PK_PARAMS(pk_queue_params, .log = keep_line, .log_data = first)));
    OK(pk_queue_create(&two, PK_PARAMS(pk_queue_params, .log = keep_line, .log_data = second)));
    OK(pk_fill(two, VECTOR(PK_I32, 1, 2), pk_integer(0)));
    pk_queue_release(one);
    pk_queue_release(two);
    CONTAINS(first, "chose ");
    CONTAINS(second, "map: 1 x 2 elements");
    assert_null(strstr(first, "map"));
}

static void a_vendors_library_can_be_named_only_before_it_is_looked_for(void **state) {
    int count;
    REFUSED(pk_library_set_path(device.backend, "/absent.so"), PK_ERROR_ARGUMENT, "looked for already");
    REFUSED(pk_library_set_path("cufft", "/absent.so"), PK_ERROR_ARGUMENT, "must be cuda, nvrtc, cublas");
    OK(pk_library_set_path("cublas", "/absent.so"));
    SKIP_IF(!getenv("POLYKERN_BACKEND"), "choosing the device has looked for every library");
    const char *unused = strcmp(device.backend, "cuda") == 0 ? "hip" : "cuda";
    OK(pk_library_set_path(unused, "/absent.so"));
    REFUSED(pk_device_count(unused, &count), PK_ERROR_UNAVAILABLE, "/absent.so does not load");
}

SUITE(sharing, TEST(threads_share_programs_and_arrays_from_a_cold_start),
      TEST(threads_run_one_kernel_over_different_ranges), TEST(a_queue_follows_another),
      TEST(an_array_that_is_finished_does_not_tie_its_reader_to_its_queue),
      TEST(each_queue_has_its_own_pool_limit_and_trims_only_its_own),
      TEST(memory_that_another_queue_used_is_reused_only_after_its_work), TEST(each_queue_logs_to_its_own_callback),
      TEST(a_vendors_library_can_be_named_only_before_it_is_looked_for));
