#include "tests/support/rerun.h"

#include "tests/support/spy.h"

pk_plan *plan;

void run_with(pk_plan *prepared, int count, const pk_arg *args, const pk_plan_run_params *params) {
    start_spying();
    const pk_status status = pk_plan_run(q, prepared, count, args, params);
    if (status != PK_OK)
        FAIL("PK_TEST_SEED=%d: %s", current_seed, pk_last_error());
    assert_int_equal(spy.allocations + spy.builds + spy.waits, 0);
}

void run(pk_plan *prepared, int count, const pk_arg *args) {
    run_with(prepared, count, args, NULL);
}

shape shrunk(shape s, int round) {
    for (int i = 0; i < s.rank && round > 0; i++) {
        const int64_t n = s.sizes[i];
        s.sizes[i] = RANDOM_CHOICE(int64_t, n, n, n - 1, n - n % 4, n / 2, random_below(n + 1), 1, random_below(2));
    }
    return s;
}

sample another(pk_dtype type, shape s, arrangement a, int round) {
    const arrangement fresh = random_arrangement(s.rank, true);
    a.misalignment = round % 2 ? fresh.misalignment : a.misalignment;
    for (int i = 0; i < s.rank && round % 3 == 2; i++) {
        a.order[i] = fresh.order[i];
        a.kinds[i] = fresh.kinds[i] < AXIS_SORTED ? fresh.kinds[i] : a.kinds[i];
    }
    return make_sample(type, s, a);
}
