/* A fault that the device found reaches whoever waits for work that may depend on it, and nobody else. */
#include "tests/support/harness.h"

static pk_queue *another_queue(void) {
    pk_queue *made;
    OK(pk_queue_create(&made, NULL));
    return keep_handle(made, pk_queue_release);
}

static pk_event *event_in(pk_queue *queue) {
    pk_event *event;
    OK(pk_event_record(&event, queue));
    return keep_handle(event, pk_event_release);
}

/* Index 7 is outside. */
static pk_array *three_at(int index) {
    return picked(VECTOR(PK_F32, 1, 2, 3), set_of(VECTOR(PK_I32, 0, index), NULL, 0));
}

static void sum_in(pk_queue *queue, pk_array *total, const pk_array *x) {
    OK(pk_reduce(queue, total, PK_SUM, "x", PK_ARGS(PK_ARG("x", x)), NULL));
}

static void it_passes_through_queues_that_follow(void **state) {
    pk_array *total = SCALAR(PK_F32, 0), *bad = three_at(7), *good = three_at(1);
    pk_queue *first = another_queue(), *second = another_queue();
    for (int turn = 0; turn < 2; turn++) {
        sum_in(first, total, bad);
        OK(pk_queue_follow(second, first));
        OK(pk_queue_follow(q, second));
        REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "held 7");
        sum_in(first, total, good);
        OK(pk_queue_follow(q, first));
        HOLDS(total, 3); /* each is told once */
    }
    REFUSED(pk_queue_wait(second), PK_ERROR_INDEX, "held 7");
    REFUSED(pk_queue_wait(first), PK_ERROR_INDEX, "held 7");
    OK(pk_queue_wait(first));
}

static void it_passes_through_later_events_but_not_earlier_ones(void **state) {
    pk_array *total = SCALAR(PK_F32, 0), *bad = three_at(7), *good = three_at(1);
    pk_queue *other = another_queue();
    sum_in(other, total, good);
    pk_event *before = event_in(other), *also_before = event_in(other);
    sum_in(other, total, bad);
    pk_event *after = event_in(other);
    double seconds;
    OK(pk_event_elapsed(before, after, &seconds));
    OK(pk_event_wait(before));
    REFUSED(pk_event_wait(after), PK_ERROR_INDEX, "held 7");
    bool done;
    REFUSED(pk_event_is_done(after, &done), PK_ERROR_INDEX, "held 7");
    assert_true(done);
    OK(pk_queue_wait_event(q, also_before));
    OK(pk_queue_wait(q));
    OK(pk_queue_wait_event(q, after));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "held 7");
}

static void it_follows_an_array_whose_queue_is_gone(void **state) {
    pk_queue *maker;
    pk_array *total, *unrelated, *bad = three_at(7);
    OK(pk_queue_create(&maker, NULL));
    OK(pk_array_create(&unrelated, maker, PK_F32, 0, NULL, &(float){5}));
    OK(pk_array_create(&total, maker, PK_F32, 0, NULL, NULL));
    sum_in(maker, keep(total), bad);
    pk_queue_release(maker);
    HOLDS(keep(unrelated), 5);
    float value;
    REFUSED(pk_array_read(q, total, &value, sizeof value), PK_ERROR_INDEX, "held 7");
}

static void so_do_those_of_checked_kernels_and_of_recordings(void **state) {
    pk_queue *checked;
    OK(pk_queue_create(&checked, PK_PARAMS(pk_queue_params, .check = 1)));
    OK(pk_launch(keep_handle(checked, pk_queue_release), program_of("kernel k(f32 x[:]) { x[9] = 1; }"), "k",
                 PK_SHAPE(1), PK_ARGS(ARG(VECTOR(PK_F32, 0))), NULL));
    OK(pk_queue_follow(q, checked));
    REFUSED(pk_queue_wait(q), PK_ERROR_INDEX, "index 9 is outside 'x'");

    pk_queue *other = another_queue();
    pk_array *total = SCALAR(PK_F32, 0), *bad = three_at(7);
    pk_recording *recording;
    OK(pk_recording_begin(other));
    sum_in(other, total, bad);
    OK(pk_recording_end(&recording, other));
    OK(pk_recording_replay(other, recording));
    pk_recording_release(recording);
    REFUSED(pk_event_wait(event_in(other)), PK_ERROR_INDEX, "held 7");
}

SUITE(reports, TEST(it_passes_through_queues_that_follow), TEST(it_passes_through_later_events_but_not_earlier_ones),
      TEST(it_follows_an_array_whose_queue_is_gone), TEST(so_do_those_of_checked_kernels_and_of_recordings));
