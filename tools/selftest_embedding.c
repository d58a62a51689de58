/* The self-test's checks of embedding, which reach the parts of a vendor's library that nothing else does. */
#include "tools/selftest.h"

enum { COUNT = 4 };

static pk_array *counting(trial *t, pk_dtype type) {
    pk_array **x = trial_array(t);
    if (pk_array_create(x, t->queue, type, PK_SHAPE(COUNT), NULL) == PK_OK)
        pk_map(t->queue, "x = position(0)", PK_ARGS(PK_ARG("x", *x)), NULL);
    return *x;
}

static bool are_equal(trial *t, const float *got, const float *wanted) {
    bool passes = true;
    for (int i = 0; i < COUNT && passes; i++)
        passes = trial_equal(t, i, got[i], wanted[i]);
    return passes;
}

static bool holds(trial *t, const pk_array *x, const float *wanted) {
    float got[COUNT];
    return trial_ran(t, pk_array_read(t->queue, x, got, sizeof got)) && are_equal(t, got, wanted);
}

static bool check_wrapping(trial *t) {
    pk_array *x = counting(t, PK_F32), **tail = trial_array(t);
    pk_array_memory_info where = {.size = sizeof where};
    pk_queue *twin = NULL;
    void *stream;
    const bool ran = trial_ran(t, pk_queue_stream(t->queue, &stream)) &&
                     trial_ran(t, pk_queue_wrap(&twin, t->device.selector, stream, NULL)) &&
                     trial_ran(t, pk_array_memory(t->queue, x, &where)) &&
                     trial_ran(t, pk_array_wrap(tail, twin, PK_F32, PK_SHAPE(COUNT - 1), where.memory,
                                                PK_PARAMS(pk_wrap_params, .offset = where.offset + 4))) &&
                     trial_ran(t, pk_map(twin, "x *= x", PK_ARGS(PK_ARG("x", *tail)), NULL));
    pk_queue_release(twin);
    return ran && holds(t, x, (const float[]){0, 1, 4, 9});
}

static bool check_recording(trial *t) {
    pk_array *x = counting(t, PK_F32), **pinned = trial_array(t);
    pk_array_memory_info where = {.size = sizeof where};
    pk_recording *recording = NULL;
    bool ran = trial_ran(t, pk_array_create_pinned(pinned, t->queue, PK_F32, PK_SHAPE(COUNT))) &&
               trial_ran(t, pk_array_memory(t->queue, *pinned, &where)) && trial_ran(t, pk_recording_begin(t->queue));
    if (ran) {
        ran = trial_ran(t, pk_map(t->queue, "x *= x", PK_ARGS(PK_ARG("x", x)), NULL)) &&
              trial_ran(t, pk_copy_async(t->queue, *pinned, x));
        ran &= trial_ran(t, pk_recording_end(&recording, t->queue));
    }
    for (int i = 0; i < 2 && ran; i++)
        ran = trial_ran(t, pk_recording_replay(t->queue, recording));
    pk_recording_release(recording);
    return ran && trial_ran(t, pk_queue_wait(t->queue)) && are_equal(t, where.memory, (const float[]){0, 1, 16, 81});
}

static bool check_plan(trial *t) {
    pk_array *x = counting(t, PK_F32), *indices = counting(t, PK_I32), **count = trial_array(t),
             **some = trial_array(t);
    pk_index_set *set = NULL;
    pk_plan *plan = NULL;
    const bool ran =
        trial_ran(t, pk_array_view(count, t->queue, indices, PK_INDEX(PK_AT(2)))) &&
        trial_ran(t, pk_index_set_create(&set, t->queue, indices, PK_PARAMS(pk_index_set_params, .count = *count))) &&
        trial_ran(t, pk_array_view(some, t->queue, x, PK_INDEX(PK_SET(set)))) &&
        trial_ran(t, pk_fill_prepare(&plan, t->queue, *some, pk_real(0))) &&
        trial_ran(t, pk_plan_run(t->queue, plan, PK_ARGS(PK_ARG("value", 7)), NULL));
    pk_plan_release(plan);
    pk_index_set_release(set);
    return ran && holds(t, x, (const float[]){7, 7, 2, 3});
}

static const named_check checks[] = {
    {"a wrapped stream and wrapped memory", check_wrapping},
    {"a recording, with pinned memory", check_recording},
    {"a plan, through an index set", check_plan},
};

const char *embedding_check_name(int number) {
    return number < (int)(sizeof checks / sizeof checks[0]) ? checks[number].name : NULL;
}

bool run_embedding_check(trial *t) {
    return checks[t->number].run(t);
}
