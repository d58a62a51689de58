/* Many threads that share everything that may be shared, from a cold start. It is meant for ThreadSanitizer. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/base/error.h"
#include "tests/support/shell.h"

enum { THREADS = 16, ROUNDS = 24, N = 192, WAYS = 8 };

static struct {
    const pk_array *gathered, *picked, *ones, *half_ones;
    const pk_sparse *identity;
    const pk_program *program;
    const char *cache, *trace;
    pk_array *_Atomic passed_array; /* each thread releases what another made */
    pk_event *_Atomic passed_event;
    pk_queue *_Atomic passed_queue;
} shared;

static pk_status replay_product(pk_queue *own, pk_array *y) {
    pk_plan *plan;
    pk_recording *recording;
    PK_TRY(pk_matvec_prepare(&plan, own, y, shared.gathered, shared.half_ones, NULL));
    PK_TRY(pk_recording_begin(own));
    PK_TRY(pk_plan_run(own, plan, 0, NULL, NULL));
    PK_TRY(pk_recording_end(&recording, own));
    pk_plan_release(plan);
    PK_TRY(pk_recording_replay(own, recording));
    pk_recording_release(recording);
    return PK_OK;
}

/* Each leaves N / 2 as the last element of y. */
static pk_status work_one_way(pk_queue *own, pk_array *y, int way) {
    const pk_value half = pk_integer(N / 2);
    switch (way) {
    case 0: return pk_matvec(own, y, shared.gathered, shared.half_ones, NULL);
    case 1: return pk_matvec(own, y, shared.picked, shared.half_ones, NULL);
    case 2: return pk_sparse_matvec(own, y, shared.identity, shared.ones, PK_PARAMS(pk_matvec_params, .alpha = half));
    case 3:
        return pk_einsum(own, y, "ij,j,i->i",
                         PK_ARRAYS((pk_array *)shared.gathered, (pk_array *)shared.half_ones, (pk_array *)shared.ones),
                         NULL);
    case 4: return pk_scan(own, y, PK_SUM, shared.ones, 0, PK_PARAMS(pk_scan_params, .init = pk_integer(-N / 2)));
    case 5:
        return pk_launch(own, shared.program, "k", PK_SHAPE(N), PK_ARGS(ARG(y), ARG(half)),
                         PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(PK_CHOICE("W", 1, 2))));
    case 6:
        return pk_map(own, "y = same(a)", PK_ARGS(PK_ARG("y", y), PK_ARG("a", half)),
                      PK_PARAMS(pk_map_params, .program = shared.program));
    default: return replay_product(own, y);
    }
}

static pk_status pass_things_on(pk_queue *own, pk_array *y) {
    pk_event *event;
    PK_TRY(pk_event_record(&event, own));
    event = atomic_exchange(&shared.passed_event, event);
    pk_queue *other = atomic_exchange(&shared.passed_queue, pk_queue_retain(own));
    PK_TRY(event ? pk_queue_wait_event(own, event) : PK_OK);
    PK_TRY(other ? pk_queue_follow(own, other) : PK_OK);
    pk_event_release(event);
    pk_queue_release(other);
    pk_array_release(atomic_exchange(&shared.passed_array, y));
    pk_memory_info memory = {.size = sizeof memory};
    return pk_queue_memory(own, &memory);
}

static pk_status work_a_round(pk_queue *own, int turn) {
    float got[N];
    pk_array *y;
    PK_TRY(pk_array_create(&y, own, PK_F32, PK_SHAPE(N), NULL));
    PK_TRY(work_one_way(own, y, turn % WAYS));
    PK_TRY(pk_array_read(own, y, got, sizeof got));
    if (2 * got[N - 1] != N)
        return pk_fail(PK_ERROR_ARGUMENT, "way %d gave %g", turn % WAYS, got[N - 1]);
    PK_TRY(pk_fill(own, y, pk_integer(0)));
    PK_TRY(pass_things_on(own, y));
    return turn % 5 == 0 ? pk_queue_trim(own) : PK_OK;
}

typedef struct worker {
    pthread_t thread;
    int number;
    char failure[256];
} worker;

static void *work(void *state) {
    worker *w = state;
    pk_queue *own = NULL;
    pk_status status = PK_OK;
    for (int round = 0; round < ROUNDS && status == PK_OK; round++) {
        if (round % 6 == 0) {
            pk_queue_release(own);
            status = pk_queue_create(&own, PK_PARAMS(pk_queue_params, .cache_dir = shared.cache,
                                                     .profile = w->number % 4 ? "0" : shared.trace));
        }
        if (status == PK_OK)
            status = work_a_round(own, round + w->number / 2);
    }
    snprintf(w->failure, sizeof w->failure, "%s", status == PK_OK ? "" : pk_last_error());
    pk_queue_release(own);
    return NULL;
}

static void make_shared_things(void) {
    int32_t list[N / 2], counting[N + 1];
    for (int i = 0; i <= N; i++)
        counting[i] = i, list[i % (N / 2)] = i * 37 % (N / 2) * 2;
    pk_array *A = filled(PK_F32, PK_SHAPE(N, N), 1), *starts = array_from(PK_I32, PK_SHAPE(N + 1), counting);
    shared.ones = filled(PK_F32, PK_SHAPE(N), 1);
    shared.half_ones = filled(PK_F32, PK_SHAPE(N / 2), 1);
    shared.gathered = view_of(A, PK_INDEX(PK_WHOLE, pk_index_list(PK_I32, N / 2, list, 0)));
    shared.picked = view_of(A, PK_INDEX(PK_WHOLE, PK_SET(set_of(array_from(PK_I32, PK_SHAPE(N / 2), list), NULL, 0))));
    pk_sparse *identity;
    OK(pk_sparse_wrap(&identity, q, N, N, starts, view_of(starts, PK_INDEX(PK_RANGE(0, N))), shared.ones, NULL));
    shared.identity = keep_handle(identity, pk_sparse_release);
    shared.program = program_of("f32 same(f32 a) { return a; }\n"
                                "kernel k<i32 W>(f32 y[:], f32 a) { y[global_id(0)] = same(a) * W / W; }");
    shared.cache = scratch_path("threads");
    shared.trace = scratch_path("threads.json");
    OK(pk_queue_wait(q));
}

static void sixteen_threads_share_all_that_they_may(void **state) {
    static worker workers[THREADS];
    make_shared_things();
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    pk_array_release(shared.passed_array);
    pk_event_release(shared.passed_event);
    pk_queue_release(shared.passed_queue);
    for (int i = 0; i < THREADS; i++)
        assert_string_equal(workers[i].failure, "");
}

SUITE(threads, TEST(sixteen_threads_share_all_that_they_may));
