/* The self-test's checks of the kernel language: whatever a backend's prelude or compiler could get wrong. Each
 * kernel fills y, which starts as zeros. */
#include <stdio.h>
#include <string.h>

#include "tools/selftest.h"

enum { COUNT = 1024, GROUP = 128 };

#define KERNEL(body) "kernel k(i32 y[:]) group(128) { i32 i = global_id(0), me = local_id(0); " body " }"

static int reversed(int i, int wave) {
    return i / GROUP * GROUP + GROUP - 1 - i % GROUP;
}

static int group_scanned(int i, int wave) {
    return i % GROUP * (i % GROUP + 1) / 2 + 100000 * (i / GROUP * GROUP + GROUP - 1);
}

static int shuffled(int i, int wave) {
    return (i ^ (1 & (wave - 1))) + 1000 * (i / wave * wave) + 1000000 * ((wave + 1) / 2) + wave;
}

static int counted(int i, int wave) {
    return i < 3 ? COUNT / 4 : i == 3 ? COUNT - 1 : 0;
}

static int added_up(int i, int wave) {
    return 3 * GROUP;
}

static int by_the_rules(int i, int wave) {
    return __builtin_popcount((unsigned)i) + (i % 3 ? 12 / (i % 3) : 0) + (i ? 127 : 0) + i / 4;
}

static int itself(int i, int wave) {
    return i;
}

static const struct {
    const char *name, *source;
    int (*wanted)(int i, int wave);
    bool needs_wide_types;
} checks[] = {
    {"local memory and barriers", KERNEL("local i32 all[128]; all[me] = i; barrier(); y[i] = all[127 - me];"), reversed,
     false},
    {"group reduce and scan", KERNEL("y[i] = group_scan(me, +) + 100000 * group_max(i64(i));"), group_scanned, false},
    {"sub-group shuffles and votes",
     KERNEL("y[i] = subgroup_shuffle_xor(i, 1) + 1000 * subgroup_shuffle(i, 0) + i32(subgroup_sum(1.0f)) +"
            "  1000000 * popcount(subgroup_ballot(subgroup_lane() % 2 == 0));"),
     shuffled, false},
    {"integer atomics", KERNEL("if (i % 4 < 3) atomic_add(y[i % 4], 1); else atomic_max(y[3], i);"), counted, false},
    {"real atomics",
     KERNEL("local f32 sum; if (me == 0) sum = 0; barrier(); atomic_add(sum, 3); barrier(); y[i] = sum;"), added_up,
     false},
    {"f64, and 64-bit atomics",
     KERNEL("local f64 sum; if (me == 0) sum = 0x1p40; barrier(); atomic_add(sum, 3); barrier(); y[i] = sum - 0x1p40;"),
     added_up, true},
    {"the number rules, and bit counts",
     KERNEL("y[i] = popcount(i) + 12 / (i % 3) + i8(i * 1e9f) + mul_hi(u32(i), 1u << 30);"), by_the_rules, false},
    {"real and complex maths",
     KERNEL("y[i] = rint(real(sqrt(complex(f32(-i), 0.0f)) * exp(log(complex(0.0f, -sqrt(i + 1e-9f))))));"), itself,
     false},
    {"structs, vectors and wide stores",
     "struct P { i8 tag; i32x4 v; };" KERNEL("P p = {1, 4 * i + i32x4(0, 1, 2, 3)};"
                                             "if (i < 256) store_wide(p.v * p.tag, y, i);"),
     itself, false},
};
enum { KERNEL_COUNT = sizeof checks / sizeof checks[0] };

const char *kernel_check_name(int number) {
    return number < KERNEL_COUNT ? checks[number].name : number == KERNEL_COUNT ? "checked mode" : NULL;
}

static pk_status launch(pk_queue *queue, const char *source, pk_array **y, int32_t *values) {
    pk_program *program;
    pk_status status = pk_program_create(&program, source, NULL);
    if (status == PK_OK)
        status = pk_array_create(y, queue, PK_I32, PK_SHAPE(COUNT), values);
    if (status == PK_OK)
        status = pk_launch(queue, program, "k", PK_SHAPE(COUNT), PK_ARGS(PK_ARG("y", *y)), NULL);
    pk_program_release(program);
    return status == PK_OK ? pk_array_read(queue, *y, values, COUNT * sizeof *values) : status;
}

static bool check_checked_mode(trial *t) {
    int32_t values[COUNT] = {0};
    pk_queue *checked;
    if (!trial_ran(t, pk_queue_create(&checked, PK_PARAMS(pk_queue_params, .backend = t->device.selector, .check = 1))))
        return false;
    const pk_status status = launch(checked, KERNEL("y[i + 1] = 1;"), trial_array(t), values);
    const bool is_caught = status == PK_ERROR_INDEX && strstr(pk_last_error(), "index 1024 is outside 'y'");
    if (!is_caught && trial_ran(t, status))
        snprintf(t->finding, sizeof t->finding, "an index out of bounds went unnoticed");
    pk_queue_release(checked);
    return is_caught;
}

bool run_kernel_check(trial *t) {
    if (t->number == KERNEL_COUNT)
        return check_checked_mode(t);
    if (checks[t->number].needs_wide_types && !(t->device.has_f64 && t->device.has_atomics64))
        return trial_skip(t, "the device lacks them");
    int32_t values[COUNT] = {0};
    bool passes = trial_ran(t, launch(t->queue, checks[t->number].source, trial_array(t), values));
    for (int i = 0; i < COUNT && passes; i++)
        passes = trial_equal(t, i, values[i], checks[t->number].wanted(i, t->device.subgroup_size));
    return passes;
}
