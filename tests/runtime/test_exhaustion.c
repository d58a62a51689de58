/* Filling a GPU's real memory. No list has this suite, since nothing else could run meanwhile. */
#include "tests/support/harness.h"

enum { MOST_ARRAYS = 4096 };

/* Some vendors allocate only at first use. */
static pk_status take(pk_array **array, int64_t bytes) {
    pk_status status = pk_array_create(array, q, PK_U8, PK_SHAPE(bytes), NULL);
    if (status == PK_OK && (status = pk_fill(q, *array, pk_integer(1))) == PK_OK)
        status = pk_queue_wait(q);
    if (status != PK_OK)
        pk_array_release(*array);
    return status;
}

static void a_full_device_refuses_clearly_and_recovers(void **state) {
    SKIP_IF(device.is_cpu, "a CPU would be paged out or killed first");
    static pk_array *held[MOST_ARRAYS];
    pk_array *keys = array_of(PK_I32, PK_SHAPE(1 << 26), NULL),
             *ends = view_of(keys, PK_INDEX(PK_LIST(0, (1 << 26) - 1)));
    OK(pk_map(q, "x = -position(0)", PK_ARGS(PK_ARG("x", keys)), NULL));
    HOLDS(ends, 0, 1 - (1 << 26));
    for (int round = 0; round < 2; round++) {
        int count = 0;
        int64_t total = 0;
        for (int64_t bytes = INT64_C(1) << 30; bytes >= 1 << 24; bytes /= 8) {
            pk_status status;
            for (; (status = take(&held[count], bytes)) == PK_OK; total += bytes)
                assert_true(++count < MOST_ARRAYS);
            REFUSED(status, PK_ERROR_DEVICE_MEMORY, NULL);
        }
        print_message("%lld MiB, and then: %s\n", (long long)(total >> 20), pk_last_error());
        assert_true(total > device.memory / 2);
        if (round == 0)
            REFUSED(pk_sort(q, keys, keys, 0, NULL), PK_ERROR_DEVICE_MEMORY, "pk_sort");
        OK(pk_queue_wait(q));
        while (count > 0)
            pk_array_release(held[--count]);
        HOLDS(ends, 0, 1 - (1 << 26));
    }
    OK(pk_sort(q, keys, keys, 0, NULL));
    HOLDS(ends, 1 - (1 << 26), 0);
}

SUITE(exhaustion, TEST(a_full_device_refuses_clearly_and_recovers));
