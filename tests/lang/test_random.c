/* Random kernels give the same bits on the device as on the host. */
#include <math.h>
#include <stdio.h>

#include "core/runtime/queue.h"
#include "tests/lang/random_kernel.h"
#include "tests/support/sample.h"

enum { ITEMS = 128 };

static void run_random_kernel(void) {
    static int64_t integers[ITEMS][RANDOM_INPUTS];
    static float reals[ITEMS][RANDOM_INPUTS];
    const uint64_t seed = (uint64_t)random_below(INT64_MAX);
    for (int i = 0; i < ITEMS; i++) {
        for (int k = 0; k < RANDOM_INPUTS; k++) {
            const int64_t edge = RANDOM_CHOICE(int64_t, 0, -1, INT8_MIN, INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX);
            const int64_t small = random_below(41) - 20, large = random_below(INT64_MAX) - INT64_MAX / 2;
            integers[i][k] = RANDOM_CHOICE(int64_t, edge, small, small, large);
            const float special = RANDOM_CHOICE(float, 0.0f, -0.0f, INFINITY, -INFINITY, NAN, 65520, 0x1p31f, 0.5f);
            const float plain = (float)(100 * random_real());
            reals[i][k] = RANDOM_CHOICE(float, special, plain, plain, ldexpf(plain, (int)small * 2));
        }
    }
    pk_text text = {0};
    random_kernel(seed, pk_queue_traits(q), integers[0], reals[0], &text);
    char *source = keep_memory(text.length + 1);
    snprintf(source, text.length + 1, "%s", pk_text_string(&text));
    pk_text_free(&text);

    pk_array *traces = array_from(PK_U64, PK_SHAPE(ITEMS), NULL);
    OK(run_kernel(source, ITEMS, 0,
                  PK_ARGS(ARG(traces), ARG(array_from(PK_I64, PK_SHAPE(ITEMS, RANDOM_INPUTS), integers)),
                          ARG(array_from(PK_F32, PK_SHAPE(ITEMS, RANDOM_INPUTS), reals)))));
    const uint64_t *got = contents_of(traces);
    for (int i = 0; i < ITEMS; i++) {
        if (got[i] != random_kernel(seed, pk_queue_traits(q), integers[i], reals[i], NULL)) {
            fputs(source, stderr);
            FAIL("with PK_TEST_SEED=%d, item %d of the kernel above differs from the host", current_seed, i);
        }
    }
}

static void random_kernels_give_the_same_bits_as_the_host(void **state) {
    for_each_seed(run_random_kernel, 6, 60);
}

SUITE(random_kernels, TEST(random_kernels_give_the_same_bits_as_the_host));
