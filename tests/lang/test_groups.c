/* What items do together: group and sub-group operations, local arrays sized by the group, and atomics. */
#include <math.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "tests/support/numbers.h"
#include "tests/support/shell.h"

enum { RESULTS = 10 };

static pk_program *kernels(void) {
    return program_of(read_text(SOURCE_ROOT "/tests/lang/groups.pk"));
}

static uint32_t shift_after(uint32_t shift, const int32_t *x, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        shift = shift * (2 * (uint32_t)x[k] + 1) + (uint32_t)x[k];
    return shift;
}

/* `x` has the values of a whole team, of which this item is number `me`. */
static void check_results(const int64_t *got, const int32_t *x, int64_t team, int64_t me) {
    int64_t sum = 0, least = x[0], most = x[0], scanned = 0, parity = 0;
    for (int64_t k = 0; k < team; k++) {
        sum += x[k];
        least = pk_min(least, x[k]);
        most = pk_max(most, x[k]);
        scanned += k <= me ? x[k] : 0;
        parity ^= x[k];
    }
    const int64_t wanted[RESULTS] = {sum,
                                     least,
                                     most * (INT64_C(1) << 33),
                                     (most > 95) + 2 * (least > -95),
                                     shift_after(0, x, team),
                                     scanned,
                                     shift_after(0, x, me + 1),
                                     shift_after(5, x, me),
                                     x[team - 1],
                                     parity + team % 2};
    for (int k = 0; k < RESULTS; k++)
        if (got[k] != wanted[k])
            FAIL("result %d of item %lld in %lld is %lld, not %lld", k, (long long)me, (long long)team,
                 (long long)got[k], (long long)wanted[k]);
}

/* A `team` of 0 is the group. */
static void check_teams(const char *kernel, int64_t count, int64_t group, int64_t team) {
    int32_t *x = keep_memory(sizeof *x * (size_t)(count + 1024));
    for (int64_t i = 0; i < count; i++)
        x[i] = (int32_t)random_below(199) - 99;
    pk_array *y = filled(PK_I64, PK_SHAPE(count, RESULTS), -1);
    const pk_arg args[] = {ARG(y), ARG(array_from(PK_I32, PK_SHAPE(count), x))};
    const pk_launch_params *params = PK_PARAMS(pk_launch_params, .group = {group});
    pk_launch_info info = {.size = sizeof info};
    pk_program *program = kernels();
    OK(pk_launch_query(q, program, kernel, PK_SHAPE(count), 2, args, params, &info));
    OK(pk_launch(q, program, kernel, PK_SHAPE(count), 2, args, params));
    const int64_t *got = contents_of(y);
    team = team ? team : info.group[0];
    for (int64_t i = 0; i < count; i++)
        check_results(got + i * RESULTS, x + i / team * team, team, i % team);
}

static void groups_of_any_size_reduce_and_scan_in_order(void **state) {
    static const int64_t groups[] = {0, 37, 96, 1, 32, 1024};
    /* Without sub-groups, each of the ten operations keeps a value for every item. */
    const int64_t largest = pk_min(device.max_group_size, device.subgroup_size > 1 ? 1024 : device.local_memory / 80);
    seed_random(1);
    for (int i = 0; i < (is_full_run() || !device.is_cpu ? LENGTH(groups) : 2); i++)
        check_teams("across_group", 2500, pk_min(groups[i], largest), 0);
}

static void subgroups_reduce_and_scan_in_order(void **state) {
    seed_random(2);
    check_teams("across_subgroup", 1024, 128, device.subgroup_size);
}

static void lanes_follow_the_items_of_a_group_in_row_major_order(void **state) {
    pk_array *y = filled(PK_I64, PK_SHAPE(8, 16, 6), -7);
    OK(pk_launch(q, kernels(), "lanes", PK_SHAPE(8, 16), PK_ARGS(ARG(y)),
                 PK_PARAMS(pk_launch_params, .group = {8, 16})));
    const int64_t *got = contents_of(y), wave = device.subgroup_size;
    for (int64_t me = 0; me < 128; me++, got += 6) {
        const int64_t lane = me % wave;
        uint64_t votes = 0;
        for (int64_t k = 0; k < wave; k++)
            votes |= (uint64_t)((me - lane + k) % 3 == 0) << k;
        const int64_t wanted[] = {me,
                                  128 / wave,
                                  lane >= 3 ? me - 3 : me,
                                  lane + 2 < wave ? me + 2 : me,
                                  (int64_t)votes,
                                  me / wave % 2 ? wave : -1};
        assert_memory_equal(got, wanted, sizeof wanted);
    }
}

static void subgroups_may_loop_and_return_apart(void **state) {
    const char *source = "i32 count_lanes(i32 turns) { i32 total = 0;"
                         "  for (i32 k = 0; k < 9; k++) { if (k == turns) return total; total += subgroup_sum(1); }"
                         "  return -1; }"
                         "kernel k(i32 y[:]) { i32 team = subgroup_id(); if (team % 4 == 1) return;"
                         "  y[global_id(0)] = count_lanes(team % 4); }";
    pk_array *y = filled(PK_I32, PK_SHAPE(256), -7);
    OK(run_kernel(source, 256, 256, PK_ARGS(ARG(y))));
    const int32_t *got = contents_of(y);
    for (int64_t me = 0, wave = device.subgroup_size; me < 256; me++)
        assert_int_equal(got[me], me / wave % 4 == 1 ? -7 : me / wave % 4 * wave);
}

static void a_group_shrinks_until_the_local_arrays_that_it_sizes_fit(void **state) {
    const char *source = "kernel k<i32 EACH>(i32 y[:]) { const index N = group_size(0); local i32 all[N, EACH];"
                         "  all[local_id(0), EACH - 1] = local_id(0); barrier();"
                         "  if (in_range()) y[global_id(0)] = 100 * N + all[N - 1 - local_id(0), EACH - 1]; }";
    pk_array *y = filled(PK_I32, PK_SHAPE(5), 0);
    const pk_arg args[] = {ARG(y), PK_ARG("EACH", device.local_memory / 4 / 5)};
    OK(run_kernel(source, 5, 0, 2, args));
    HOLDS(y, 403, 402, 401, 400, 403);
    OK(run_kernel(source, 5, 3, 2, args));
    HOLDS(y, 302, 301, 300, 302, 301);
    REFUSED(run_kernel(source, 5, 8, 2, args), PK_ERROR_LIMIT, "with 'all', local arrays need");
}

static void check_atomics(pk_dtype type, bool is_local, pk_array *y) {
    double x[128], wanted[RESULTS] = {0, 10000, 50, 50, 0, 0, 256, 127, 0, 0};
    const double *start = memcpy(keep_memory(sizeof wanted), wanted, sizeof wanted);
    const bool has_bits = pk_is_integer(type);
    for (int i = 0; i < LENGTH(x); i++) {
        const int64_t own = (random_below(40) * 2 + 1) * (pk_is_unsigned(type) || i % 3 ? 1 : -1);
        x[i] = (double)own;
        wanted[0] += x[i], wanted[1] -= x[i];
        wanted[2] = fmin(wanted[2], x[i]), wanted[3] = fmax(wanted[3], x[i]);
        wanted[7] = (double)((int64_t)wanted[7] & (has_bits ? own | 64 : -1));
        wanted[8] = (double)((int64_t)wanted[8] | own * has_bits);
        wanted[9] = (double)((int64_t)wanted[9] ^ own * has_bits);
    }
    OK(pk_copy(q, y, array_of(type, PK_SHAPE(RESULTS), start)));
    OK(pk_launch(q, kernels(), "atomics", PK_SHAPE(128),
                 PK_ARGS(ARG(y), ARG(array_of(type, PK_SHAPE(128), x)), PK_ARG("IS_LOCAL", is_local),
                         PK_ARG("HAS_BITS", has_bits)),
                 NULL));
    /* Any item's value may be the one that is left, but exchanging loses none. */
    wanted[4] = creal(load_number(type, contents_of(y), 4));
    wanted[5] = wanted[0] - wanted[4];
    wanted[6] += 2 * 128;
    check_values(y, RESULTS, wanted, __FILE__, __LINE__);
}

static void every_atomic_works_on_every_type_in_global_and_local_memory(void **state) {
    static const pk_dtype types[] = {PK_F32, PK_I32, PK_U32, PK_I64, PK_U64, PK_F64};
    seed_random(3);
    for (int i = 0; i < (!device.has_atomics64 ? 3 : device.has_f64 ? 6 : 5); i++)
        for (int is_local = 0; is_local < 2; is_local++)
            if (is_full_run() || !device.is_cpu || is_local == i % 2)
                check_atomics(types[i], is_local, array_of(types[i], PK_SHAPE(RESULTS), NULL));
}

static void atomics_see_through_conjugates_and_reach_members(void **state) {
    seed_random(4);
    pk_array *z = filled(PK_C64, PK_SHAPE(RESULTS), 0);
    check_atomics(PK_F32, false, derived(pk_array_imag, derived(pk_array_conj, z)));

    pk_array *total = filled(PK_C64, PK_SHAPE(1), 1), *tallies = filled(PK_I32, PK_SHAPE(3), 0);
    pk_array *records = array_from(PK_STRUCT(int32_t[3]), 0, NULL, contents_of(tallies));
    OK(run_kernel("struct Tally { i32 count; i32 most[2]; };"
                  "kernel k(c64 z[:], Tally t[:]) { index i = global_id(0); atomic_add(z[0], complex(1, 2));"
                  "  atomic_add(t[0].count, 1); atomic_max(t[0].most[i % 2], i); }",
                  1000, 0, PK_ARGS(ARG(derived(pk_array_conj, total)), ARG(view_of(records, PK_INDEX(PK_NEW_AXIS))))));
    assert_true(load_number(PK_C64, contents_of(total), 0) == CMPLX(1001, -2000));
    assert_memory_equal(contents_of(records), ((const int32_t[]){1000, 998, 999}), 3 * sizeof(int32_t));
}

static void atomic_sums_keep_subnormal_numbers(void **state) {
    const float tiny = 0x1p-140f;
    pk_queue *exact;
    const pk_status status =
        pk_queue_create(&exact, PK_PARAMS(pk_queue_params, .backend = device.selector, .reproducible = 1));
    SKIP_IF(status == PK_ERROR_UNSUPPORTED, "this device has no subnormal numbers");
    pk_queue_release(exact);
    pk_array *y = array_from(PK_F32, PK_SHAPE(4), (const float[]){0, tiny, 0x1p-126f, 1}),
             *z = filled(PK_C64, PK_SHAPE(1), 0);
    OK(run_kernel("kernel k(f32 y[:], c64 z[:], f32 tiny) { atomic_add(y[0], tiny); atomic_add(y[1], 0);"
                  "  atomic_sub(y[2], tiny); atomic_add(y[3], tiny); atomic_add(z[0], complex(1, tiny)); }",
                  256, 0, PK_ARGS(ARG(y), ARG(derived(pk_array_conj, z)), ARG(tiny))));
    assert_memory_equal(contents_of(y), ((const float[]){256 * tiny, tiny, 0x1p-126f - 256 * tiny, 1}),
                        4 * sizeof tiny);
    assert_memory_equal(contents_of(z), ((const float[]){256, -256 * tiny}), 2 * sizeof tiny);
}

SUITE(groups, TEST(groups_of_any_size_reduce_and_scan_in_order), TEST(subgroups_reduce_and_scan_in_order),
      TEST(lanes_follow_the_items_of_a_group_in_row_major_order), TEST(subgroups_may_loop_and_return_apart),
      TEST(a_group_shrinks_until_the_local_arrays_that_it_sizes_fit),
      TEST(every_atomic_works_on_every_type_in_global_and_local_memory),
      TEST(atomics_see_through_conjugates_and_reach_members), TEST(atomic_sums_keep_subnormal_numbers));
