/* Faults that tests/check commits on purpose, to see that each of its tools still finds them. No list has this suite.
 */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/support/harness.h"

static void use_after_free(void **state) {
    pk_array *x;
    OK(pk_array_create(&x, q, PK_F32, 0, NULL, NULL));
    pk_array_release(x);
    assert_int_equal(pk_array_rank(x), 0);
}

static void *make_and_forget(void *nothing) {
    pk_program *program;
    OK(pk_program_create(&program, "", NULL));
    return NULL;
}

/* On a thread, whose stack then holds no pointer to it. */
static void leak(void **state) {
    pthread_t thread;
    assert_true(pthread_create(&thread, NULL, make_and_forget, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void overflow(void **state) {
    volatile int most = INT_MAX;
    assert_int_not_equal(most + 1, 0);
}

static void *record_nothing(void *nothing) {
    pk_recording *recording;
    if (pk_recording_begin(q) == PK_OK && pk_recording_end(&recording, q) == PK_OK)
        pk_recording_release(recording);
    return NULL;
}

/* A queue serves one thread at a time. */
static void host_race(void **state) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, record_nothing, NULL), 0);
    record_nothing(NULL);
    pthread_join(thread, NULL);
}

static void kernel_race(void **state) {
    OK(run_kernel("kernel k(i32 y[:]) {\n"
                  "    local i32 s[64];\n"
                  "    s[local_id(0)] = subgroup_shuffle_xor(local_id(0), 1);\n"
                  "    y[local_id(0)] = subgroup_shuffle_xor(s[0], 1) + s[63 - local_id(0)];\n"
                  "}",
                  64, 64, PK_ARGS(ARG(filled(PK_I32, PK_SHAPE(64), 0)))));
    OK(pk_queue_wait(q));
}

static void kernel_overrun(void **state) {
    OK(run_kernel("kernel k(i32 y[:]) { y[0] = y[size(y, 0)]; }", 1, 0,
                  PK_ARGS(ARG(filled(PK_I32, PK_SHAPE(128), 0)))));
    OK(pk_queue_wait(q));
}

SUITE(planted, TEST(use_after_free), TEST(leak), TEST(overflow), TEST(host_race), TEST(kernel_race),
      TEST(kernel_overrun));
