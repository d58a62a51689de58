/* Recordings, and work inside the caller's own graph capture. */
#include <string.h>

#include "core/runtime/queue.h"
#include "tests/support/spy.h"

enum { N = 3000000 }; /* enough for a sum to need scratch */

static pk_recording *ended(void) {
    pk_recording *recording;
    OK(pk_recording_end(&recording, q));
    return keep_handle(recording, pk_recording_release);
}

/* total = sum(x + 1) + 2 * total, through an array that is made and released on the way. */
static void queue_some_work(pk_array *total, const pk_array *x) {
    pk_array *next;
    OK(pk_array_create(&next, q, PK_I32, PK_SHAPE(N), NULL));
    OK(pk_copy(q, next, x));
    OK(pk_map(q, "next++", PK_ARGS(PK_ARG("next", next)), NULL));
    OK(pk_map(q, "total *= 2", PK_ARGS(PK_ARG("total", total)), NULL));
    OK(pk_reduce(q, total, PK_SUM, "x", PK_ARGS(PK_ARG("x", next)),
                 PK_PARAMS(pk_reduce_params, .init = pk_array_value(total))));
    pk_array_release(next);
}

/* Takes whatever the pool has, and overwrites it. */
static void churn_the_pool(void) {
    for (int64_t count = 128; count <= N; count = count < N / 2 || count == N ? 2 * count : N)
        filled(PK_I32, PK_SHAPE(count), -1);
}

static void a_recording_runs_only_when_replayed_and_sees_the_arrays_as_they_are_then(void **state) {
    pk_array *x = filled(PK_I32, PK_SHAPE(N), 0), *total = SCALAR(PK_I64, 1);
    OK(pk_recording_begin(q));
    queue_some_work(total, x);
    pk_recording *recording = ended();
    HOLDS(total, 1);
    churn_the_pool();
    start_spying();
    OK(pk_recording_replay(q, recording));
    assert_int_equal(spy.allocations + spy.builds + spy.waits, 0);
    const bool has_graphs = strcmp(device.backend, "opencl") != 0;
    assert_int_equal(spy.graph_launches, has_graphs);
    assert_int_equal(spy.launches > 0, !has_graphs);
    OK(pk_fill(q, x, pk_integer(2)));
    OK(pk_queue_wait(q));
    use_queue(NULL);
    OK(pk_recording_replay(q, recording));
    HOLDS(total, 2. * (N + 2) + 3. * N);
}

static void plans_recordings_lists_and_sets_can_be_recorded(void **state) {
    pk_array *x = VECTOR(PK_I32, 1, 2, 3, 4), *indices = VECTOR(PK_I32, 0, 1), *host;
    pk_plan *plan;
    pk_index_set *set;
    pk_array_memory_info memory = {.size = sizeof memory};
    OK(pk_array_create_pinned(&host, q, PK_I32, PK_SHAPE(4)));
    OK(pk_array_memory(q, keep(host), &memory));
    OK(pk_recording_begin(q));
    OK(pk_map_prepare(&plan, q, "x *= a", PK_ARGS(PK_ARG("x", view_of(x, PK_INDEX(PK_LIST(3, 0, 1)))), PK_ARG("a", 1)),
                      NULL));
    OK(pk_plan_run(q, plan, PK_ARGS(PK_ARG("a", 10)), NULL));
    pk_plan_release(plan);
    pk_recording *inner = ended();

    OK(pk_recording_begin(q));
    OK(pk_recording_replay(q, inner));
    OK(pk_index_set_create(&set, q, indices, NULL));
    OK(pk_map(q, "x++", PK_ARGS(PK_ARG("x", view_of(x, PK_INDEX(PK_SET(set))))), NULL));
    pk_index_set_release(set);
    OK(pk_copy_async(q, host, x));
    pk_recording *outer = ended();
    OK(pk_recording_replay(q, outer));
    OK(pk_copy(q, indices, VECTOR(PK_I32, 2, 7)));
    OK(pk_recording_replay(q, outer));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "position 1 of an index set held 7");
    assert_memory_equal(memory.memory, ((const int32_t[]){110, 210, 4, 400}), 16);
}

static void check_refusals(const char *how, pk_array *x, pk_array *host) {
    int32_t values[2] = {0};
    pk_array *made;
    pk_event *event;
    REFUSED(pk_queue_wait(q), PK_ERROR_CAPTURE, how);
    REFUSED(pk_array_read(q, x, values, sizeof values), PK_ERROR_CAPTURE,
            "pk_array_read: copying to the host makes the host wait");
    REFUSED(pk_array_write(q, x, values, sizeof values), PK_ERROR_CAPTURE, "copying from the host");
    REFUSED(pk_array_create(&made, q, PK_I32, PK_SHAPE(2), values), PK_ERROR_CAPTURE, "copying from the host");
    REFUSED(pk_copy(q, x, host), PK_ERROR_CAPTURE, "a host array");
    REFUSED(pk_reduce(q, view_of(host, PK_INDEX(PK_AT(0))), PK_SUM, "x",
                      PK_ARGS(PK_ARG("x", broadcast_of(x, PK_SHAPE(N, 2)))), NULL),
            PK_ERROR_CAPTURE, "a host array");
    REFUSED(pk_array_view(&made, q, x, PK_INDEX(pk_index_array(x, 0))), PK_ERROR_CAPTURE, "an index array");
    REFUSED(pk_event_record(&event, q), PK_ERROR_CAPTURE, "an event cannot be");
    REFUSED(pk_queue_trim(q), PK_ERROR_CAPTURE, how);
    REFUSED(pk_launch(q, program_of("kernel k(i32 x[:]) { x[0] = 9; }"), "k", PK_SHAPE(1), PK_ARGS(ARG(x)),
                      PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(PK_CHOICE("group", 1, 2)))),
            PK_ERROR_CAPTURE, "tuning");
}

static pk_array *host_pair(void) {
    pk_array *host;
    OK(pk_array_wrap_host(&host, q, PK_I32, PK_SHAPE(2), keep_memory(8), NULL));
    return keep(host);
}

static void what_cannot_be_recorded_is_refused_and_leaves_the_recording_as_it_was(void **state) {
    pk_array *x = VECTOR(PK_I32, 0, 1);
    pk_recording *none;
    REFUSED(pk_recording_end(&none, q), PK_ERROR_ARGUMENT, "not recording");
    OK(pk_recording_begin(q));
    REFUSED(pk_recording_begin(q), PK_ERROR_ARGUMENT, "recording already");
    OK(pk_map(q, "x++", PK_ARGS(PK_ARG("x", x)), NULL));
    check_refusals("cannot be recorded", x, host_pair());
    pk_queue *other;
    OK(pk_queue_create(&other, NULL));
    REFUSED(pk_copy_between(other, x, q, view_of(x, PK_INDEX(PK_REVERSED))), PK_ERROR_CAPTURE, "while one is recorded");
    OK(pk_queue_wait(other));
    pk_queue_release(other);
    pk_recording *recording = ended();
    OK(pk_recording_begin(q));
    OK(pk_recording_replay(q, recording));
    pk_recording *again = ended();
    start_spying();
    OK(pk_recording_replay(q, again));
    assert_int_equal(spy.launches + spy.graph_launches, 1);
    HOLDS(x, 1, 2);

    use_queue(PK_PARAMS(pk_queue_params, .check = 1));
    OK(pk_recording_begin(q));
    OK(run_kernel("kernel k(i32 x[:]) { x[global_id(0)] = 5; }", 3, 0, PK_ARGS(ARG(x))));
    OK(pk_recording_replay(q, ended()));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "index 2 is outside 'x'");
    OK(pk_recording_begin(q)); /* which the queue's release ends */
    OK(pk_fill(q, x, pk_integer(0)));
}

static void *exposed_stream(void) {
    void *stream;
    use_queue(NULL);
    OK(pk_queue_stream(q, &stream));
    return stream;
}

static int64_t memory_in_use(void) {
    pk_memory_info memory = {.size = sizeof memory};
    OK(pk_queue_wait(q));
    OK(pk_queue_memory(q, &memory));
    return memory.used;
}

/* With a pretended capture, so that this runs without a GPU too. */
static void a_capture_refuses_waits_by_name_and_holds_what_it_uses_until_its_graph_is_gone(void **state) {
    exposed_stream();
    pk_array *x = VECTOR(PK_I32, 0, 1), *big = filled(PK_I32, PK_SHAPE(N), 0), *total = SCALAR(PK_I64, 0);
    const int64_t before = memory_in_use();
    bool is_capturing;
    start_spying();
    spy.pretended_capture = 1;
    OK(pk_queue_is_capturing(q, &is_capturing));
    assert_true(is_capturing);
    check_refusals("cannot be captured into a graph", x, host_pair());
    queue_some_work(total, big);
    assert_int_equal(spy.waits, 0);
    spy.pretended_capture = 0;
    assert_true(memory_in_use() > before + N * INT64_C(4));
    *spy.graph_is_over = true;
    assert_int_equal(memory_in_use(), before);
}

static void plans_and_plain_calls_run_inside_a_real_capture(void **state) {
    const pk_backend *backend = q->device->backend;
    SKIP_IF(!backend->graph_begin, "this backend has no graphs");
    pk_array *x = filled(PK_I32, PK_SHAPE(N), 0), *total = SCALAR(PK_I64, 0), *small = VECTOR(PK_I32, 1, 2, 3, 4);
    pk_plan *plan;
    OK(pk_map_prepare(&plan, q, "x += a", PK_ARGS(PK_ARG("x", x), PK_ARG("a", 0)), NULL));
    void *stream = exposed_stream(), *context = q->device->context, *graph;
    OK(backend->graph_begin(context, stream));
    OK(pk_plan_run(q, plan, PK_ARGS(PK_ARG("a", 1)), NULL));
    pk_plan_release(plan);
    queue_some_work(total, x);
    OK(pk_map(q, "x = -x", PK_ARGS(PK_ARG("x", view_of(small, PK_INDEX(PK_LIST(3, 0, 1))))), NULL));
    check_refusals("cannot be captured into a graph", view_of(small, PK_INDEX(PK_RANGE(0, 2))), host_pair());
    OK(backend->graph_end(context, stream, &graph));
    HOLDS(total, 0);
    churn_the_pool();
    for (int i = 0; i < 3; i++)
        OK(backend->graph_launch(context, stream, graph));
    HOLDS(total, (2. * 4 + 3 * 2 + 4) * N);
    HOLDS(small, -1, -2, 3, -4);

    /* CUDA says when the graph is gone, on a thread of its own. */
    backend->graph_destroy(context, graph);
    while (strcmp(device.backend, "cuda") == 0 && q->device->capture_count > 0)
        OK(pk_queue_wait(q));
}

SUITE(graphs, TEST(a_recording_runs_only_when_replayed_and_sees_the_arrays_as_they_are_then),
      TEST(plans_recordings_lists_and_sets_can_be_recorded),
      TEST(what_cannot_be_recorded_is_refused_and_leaves_the_recording_as_it_was),
      TEST(a_capture_refuses_waits_by_name_and_holds_what_it_uses_until_its_graph_is_gone),
      TEST(plans_and_plain_calls_run_inside_a_real_capture));
