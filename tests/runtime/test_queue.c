/* Choosing devices, queues, events, the pool, and the life of a process. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/runtime/queue.h"
#include "tests/support/shell.h"

static pk_status find(const char *format, const char *part, pk_device_info *found) {
    char selector[512];
    snprintf(selector, sizeof selector, format, part);
    *found = (pk_device_info){.size = sizeof *found};
    return pk_device_find(selector, found);
}

static void selectors_name_devices_in_order_of_preference(void **state) {
    pk_device_info found;
    char shouted[32] = {0};
    for (size_t i = 0; device.selector[i]; i++)
        shouted[i] = (char)(device.selector[i] >= 'a' ? device.selector[i] - 'a' + 'A' : device.selector[i]);
    OK(find(" opencl:no such device , %s, opencl", shouted, &found));
    pk_set_last_error("earlier");
    OK(find("cuda:99,hip:99,%s", device.selector, &found));
    assert_string_equal(pk_last_error(), "earlier");
    assert_string_equal(found.selector, device.selector);
    char by_name[64];
    snprintf(by_name, sizeof by_name, "%s:%.8s", device.backend, device.name + 1);
    OK(find("%s", by_name, &found));
    assert_non_null(strstr(found.name, by_name + strlen(device.backend) + 1));
}

static void a_device_that_was_asked_for_is_never_replaced(void **state) {
    pk_device_info found;
    REFUSED(find("%s:99", device.backend, &found), PK_ERROR_UNAVAILABLE, "no device matches '99'; it has");
    REFUSED(find("%s,metal", device.backend, &found), PK_ERROR_ARGUMENT,
            "no backend named 'metal'; the backends are cuda, hip, opencl");
    ENDED(shell("POLYKERN_BACKEND=cuda POLYKERN_CUDA_LIBRARY=/absent.so " BUILD_ROOT "/examples/demo"), 1,
          "install or update NVIDIA's driver");
    ENDED(shell("POLYKERN_BACKEND=hip POLYKERN_HIP_LIBRARY=libm.so.6 " BUILD_ROOT "/examples/demo"), 1,
          "the library has no hipInit");
}

static void events_order_queues(void **state) {
    pk_queue *other;
    OK(pk_queue_create(&other, NULL));
    pk_array *x = filled(PK_I32, PK_SHAPE(1 << 22), 0), *y = filled(PK_I32, PK_SHAPE(1 << 22), 0);
    pk_event *start, *written, *copied;
    OK(pk_copy(other, y, x)); /* a first use by another queue waits by itself, which must not hide a fault below */
    OK(pk_queue_wait(other));
    OK(pk_event_record(&start, q));
    for (int i = 0; i < 40; i++)
        OK(pk_map(q, "x++", PK_ARGS(PK_ARG("x", x)), NULL));
    OK(pk_event_record(&written, q));
    OK(pk_queue_wait_event(other, written));
    OK(pk_copy(other, y, x));
    OK(pk_event_record(&copied, other));
    pk_queue_release(other);
    OK(pk_event_wait(copied));

    bool is_done = false;
    double seconds = 0;
    OK(pk_event_is_done(written, &is_done));
    OK(pk_event_elapsed(start, written, &seconds));
    assert_true(is_done && seconds > 0);
    HOLDS(view_of(y, PK_INDEX(PK_AT((1 << 22) - 1))), 40);
    pk_event_release(start);
    pk_event_release(written);
    pk_event_release(copied);
}

static void what_queued_work_uses_may_be_released_and_the_pool_reuses_it(void **state) {
    pk_array *total = SCALAR(PK_I32, 0);
    pk_memory_info early = {.size = sizeof early}, late = early;
    for (int i = 1; i <= 50; i++) {
        pk_array *x, *view;
        OK(pk_array_create(&x, q, PK_I32, PK_SHAPE(100000), NULL));
        OK(pk_fill(q, x, pk_integer(i)));
        OK(pk_array_view(&view, q, x, PK_INDEX(PK_AT(99999))));
        pk_array_release(x);
        OK(pk_map(q, "total += x", PK_ARGS(PK_ARG("total", total), PK_ARG("x", view)), NULL));
        pk_array_release(view);
        OK(pk_queue_memory(q, i == 1 ? &early : &late));
    }
    HOLDS(total, 1275);
    assert_true(early.pooled >= 400000);
    assert_int_equal(late.pooled, early.pooled);
}

typedef struct worker {
    pthread_t thread;
    const pk_array *A, *x;
    float result[3];
    bool succeeded;
} worker;

static void *multiply_on_own_queue(void *state) {
    worker *w = state;
    pk_queue *own = NULL;
    pk_array *y = NULL;
    w->succeeded =
        pk_queue_create(&own, NULL) == PK_OK && pk_array_create(&y, own, PK_F32, PK_SHAPE(3), w->result) == PK_OK;
    for (int i = 0; i < 100 && w->succeeded; i++)
        w->succeeded = pk_matvec(own, y, w->A, w->x, PK_PARAMS(pk_matvec_params, .beta = pk_real(1))) == PK_OK;
    w->succeeded = w->succeeded && pk_array_read(own, y, w->result, sizeof w->result) == PK_OK;
    pk_queue_release(own);
    pk_array_release(y);
    return NULL;
}

static void threads_with_their_own_queues_share_arrays(void **state) {
    pk_array *A = view_of(array_of(PK_F32, PK_SHAPE(3, 2), VALUES(1, 2, 3, 4, 5, 6)), PK_INDEX(PK_LIST(2, 0, 1)));
    worker workers[4];
    for (int i = 0; i < LENGTH(workers); i++)
        workers[i] = (worker){.A = A, .x = VECTOR(PK_F32, i, 1)};
    for (int i = 0; i < LENGTH(workers); i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, multiply_on_own_queue, &workers[i]), 0);
    for (int i = 0; i < LENGTH(workers); i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < LENGTH(workers); i++)
        assert_true(workers[i].succeeded && workers[i].result[0] == 100.0f * (float)(5 * i + 6) &&
                    workers[i].result[2] == 100.0f * (float)(3 * i + 4));
}

static pk_status report_a_fault(void *context, void *stream) {
    q->device->backend->stream_wait(context, stream);
    return pk_fail(PK_ERROR_DEVICE_LOST, "a planted fault");
}

static void a_lost_device_names_the_work_and_stays_lost(void **state) {
    static pk_backend faulty;
    static pk_device twin;
    pk_queue *doomed;
    pk_array *x;
    faulty = *q->device->backend;
    faulty.stream_wait = report_a_fault;
    OK(pk_device_init(&twin, &faulty, q->device->ordinal));
    OK(pk_queue_open(&doomed, &twin));
    OK(pk_array_create(&x, doomed, PK_I32, PK_SHAPE(1), NULL));
    REFUSED(pk_fill(q, x, pk_integer(1)), PK_ERROR_ARGUMENT, "but the queue is on");
    OK(pk_launch(doomed, program_of("kernel culprit(i32 x[:]) { x[0] = 1; }"), "culprit", PK_SHAPE(1),
                 PK_ARGS(PK_ARG("x", x)), NULL));
    REFUSED(pk_queue_wait(doomed), PK_ERROR_DEVICE_LOST, "a planted fault; the kernel was 'culprit'");
    REFUSED(pk_fill(doomed, x, pk_integer(1)), PK_ERROR_DEVICE_LOST, "lost to an earlier fault");
    pk_array_release(x);
    pk_queue_release(doomed);
    assert_int_equal(twin.pool.used + twin.pool.pooled, 0);
}

static void a_forked_child_gets_an_error_and_does_not_hang(void **state) {
    pk_array *x = VECTOR(PK_F32, 1);
    const pid_t child = fork();
    if (child == 0) {
        pk_queue *fresh;
        alarm(20);
        const bool is_refused =
            pk_fill(q, x, pk_real(2)) == PK_ERROR_FORKED && pk_queue_create(&fresh, NULL) == PK_ERROR_FORKED;
        pk_array_release(x);
        pk_queue_release(q);
        _exit(is_refused && strstr(pk_last_error(), "forked") ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    HOLDS(x, 1);
}

static void exiting_with_live_handles_and_queued_work_is_clean_and_silent(void **state) {
    const outcome got = shell("POLYKERN_LOG= " BUILD_ROOT "/tests/leave-early");
    ENDED(got, 0, "");
    assert_string_equal(got.out, "");
    assert_string_equal(got.err, "");
    ENDED(shell("POLYKERN_LOG=1 " BUILD_ROOT "/tests/leave-early"), 0, "polykern: chose ");
}

SUITE(queue, TEST(selectors_name_devices_in_order_of_preference), TEST(a_device_that_was_asked_for_is_never_replaced),
      TEST(events_order_queues), TEST(what_queued_work_uses_may_be_released_and_the_pool_reuses_it),
      TEST(threads_with_their_own_queues_share_arrays), TEST(a_lost_device_names_the_work_and_stays_lost),
      TEST(a_forked_child_gets_an_error_and_does_not_hang),
      TEST(exiting_with_live_handles_and_queued_work_is_clean_and_silent));
