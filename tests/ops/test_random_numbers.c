#include <math.h>

#include "core/base/dtype.h"
#include "tests/support/rerun.h"

#define DRAW(out, distribution, seed, ...) \
    pk_random(q, (out), (distribution), PK_VALUE(seed), PK_PARAMS(pk_random_params, __VA_ARGS__))

__extension__ typedef unsigned __int128 wide;

static const uint64_t SEED = 0x9a3c11d0f00dfaceU, STREAM = 0x7000000123456789U;

/* The sequence as docs/random.md defines it. */
static uint32_t word_at(uint64_t stream, wide place) {
    const uint64_t block = (uint64_t)(place / 4);
    uint32_t c[] = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)stream, (uint32_t)(stream >> 32)};
    for (uint32_t turn = 0; turn < 10; turn++) {
        const uint64_t low = c[0] * UINT64_C(0xD2511F53), high = c[2] * UINT64_C(0xCD9E8D57);
        c[0] = (uint32_t)(high >> 32) ^ c[1] ^ ((uint32_t)SEED + turn * 0x9E3779B9);
        c[2] = (uint32_t)(low >> 32) ^ c[3] ^ ((uint32_t)(SEED >> 32) + turn * 0xBB67AE85);
        c[1] = (uint32_t)high;
        c[3] = (uint32_t)low;
    }
    return c[place % 4];
}

static uint64_t long_at(uint64_t stream, wide place) {
    return (uint64_t)word_at(stream, 2 * place + 1) << 32 | word_at(stream, 2 * place);
}

static double uniform_at(pk_dtype type, uint64_t stream, uint64_t position) {
    const int digits = type == PK_F32 ? 24 : type == PK_F16 ? 11 : 8;
    return type == PK_F64 ? ldexp((double)(long_at(stream, position) >> 11), -53)
                          : ldexp(word_at(stream, position) >> (32 - digits), -digits);
}

static uint64_t integer_at(uint64_t position, uint64_t count) {
    const wide low = (wide)long_at(STREAM, (wide)2 * position) * count;
    return (uint64_t)(((wide)long_at(STREAM, (wide)2 * position + 1) * count + (low >> 64)) >> 64);
}

/* From kat_vectors in Random123, by D. E. Shaw Research. */
static void philox_gives_the_published_answers(void **state) {
    static const uint32_t known[][10] = {{0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                         {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                         {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0,
                                          0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
    pk_array *got = array_of(PK_U32, PK_SHAPE(3, 4), NULL);
    OK(run_kernel("kernel k(u32 got[:, :], const u32 given[:, :]) { index i = global_id(0); u32x4 counter;"
                  "  load_wide(counter, given, i, 0);"
                  "  store_wide(philox(counter, u32x2(given[i, 4], given[i, 5])), got, i, 0); }",
                  3, 0, PK_ARGS(ARG(got), ARG(array_from(PK_U32, PK_SHAPE(3, 10), known)))));
    for (size_t i = 0; i < 3; i++)
        assert_memory_equal((uint32_t *)contents_of(got) + 4 * i, &known[i][6], 16);
    pk_array *first = array_of(PK_U32, PK_SHAPE(4), NULL);
    OK(pk_random(q, first, PK_RANDOM_BITS, pk_integer(0), NULL));
    assert_memory_equal(contents_of(first), &known[0][6], 16);
}

static void check_drawn(sample *out, uint64_t stream, uint64_t offset) {
    for (int64_t i = 0; i < out->count; i++)
        sample_set(out, i,
                   pk_is_float(out->type) ? uniform_at(out->type, stream, offset + (uint64_t)i)
                   : out->type == PK_BOOL ? word_at(stream, offset + (uint64_t)i) & 1
                                          : word_at(stream, offset + (uint64_t)i));
    check_sample(out, "out");
}

static void random_view(void) {
    pk_dtype type = RANDOM_CHOICE(pk_dtype, PK_F32, PK_F64, PK_F16, PK_BF16, PK_U32, PK_I16, PK_U8, PK_BOOL);
    type = type == PK_F64 && !device.has_f64 ? PK_F32 : type;
    sample out = random_sample(type, random_shape((int)random_below(4), 5000), true);
    const uint64_t offset = RANDOM_CHOICE(uint64_t, 0, 1, 6, 64, (UINT64_C(1) << 34) - 7, UINT64_MAX - 10);
    OK(DRAW(out.view, pk_is_float(type) ? PK_RANDOM_UNIFORM : PK_RANDOM_BITS, SEED, .stream = pk_unsigned(STREAM),
            .offset = pk_unsigned(offset)));
    check_drawn(&out, STREAM, offset);
}

static void bits_and_uniforms_depend_only_on_the_position_in_any_view(void **state) {
    for_each_seed(random_view, 6, 20);
}

static void integers_scale_a_whole_block_to_any_range(void **state) {
    enum { N = 300 };
    const uint64_t span = UINT64_C(3) << 62;
    pk_array *bytes = array_of(PK_I8, PK_SHAPE(N), NULL), *longs = array_of(PK_U64, PK_SHAPE(3, N), NULL);
    const pk_value stream = pk_unsigned(STREAM);
    OK(DRAW(bytes, PK_RANDOM_INTEGERS, SEED, .stream = stream, .low = pk_integer(-100), .high = pk_integer(128)));
    OK(DRAW(view_of(longs, PK_INDEX(PK_AT(0))), PK_RANDOM_INTEGERS, SEED, .stream = stream, .high = pk_unsigned(span)));
    OK(DRAW(view_of(longs, PK_INDEX(PK_AT(1))), PK_RANDOM_INTEGERS, SEED, .stream = stream, .high = pk_real(0x1p64)));
    OK(DRAW(view_of(longs, PK_INDEX(PK_AT(2))), PK_RANDOM_BITS, SEED, .stream = stream));
    const int8_t *small = contents_of(bytes);
    const uint64_t(*large)[N] = contents_of(longs);
    for (uint64_t i = 0; i < N; i++) {
        assert_int_equal(small[i], (int)integer_at(i, 228) - 100);
        assert_int_equal(large[0][i], integer_at(i, span));
        assert_int_equal(large[1][i], long_at(STREAM, (wide)2 * i + 1));
        assert_int_equal(large[2][i], long_at(STREAM, i));
    }
}

static void a_uniform_range_is_rounded_once_and_never_gives_its_upper_end(void **state) {
    enum { N = 4000 };
    pk_array *single = array_of(PK_F32, PK_SHAPE(N), NULL), *coarse = array_of(PK_F16, PK_SHAPE(N), NULL);
    OK(DRAW(single, PK_RANDOM_UNIFORM, SEED, .low = pk_real(-0.3), .high = pk_real(7.7)));
    OK(DRAW(coarse, PK_RANDOM_UNIFORM, SEED, .low = pk_integer(1000), .high = pk_integer(1001)));
    const float *fine = contents_of(single);
    const void *halves = contents_of(coarse);
    int lower = 0;
    for (int i = 0; i < N; i++) {
        assert_true(fine[i] == fmaf(7.7F + 0.3F, (float)uniform_at(PK_F32, 0, (uint64_t)i), -0.3F));
        const double value = creal(load_number(PK_F16, halves, i));
        assert_true(value == 1000 || value == 1000.5);
        lower += value == 1000;
    }
    assert_in_range(lower, N / 2 - 130, N / 2 + 130); /* four standard deviations */
}

static double normal_at(pk_dtype type, uint64_t position) {
    const uint64_t pair = position & ~UINT64_C(1);
    const double fraction =
        type == PK_F64 ? ldexp((double)long_at(0, pair) + 0.5, -64) : ldexp((float)word_at(0, pair) + 0.5F, -32);
    const double angle = 2 * M_PI * uniform_at(type, 0, pair + 1);
    return sqrt(-2 * log(fraction)) * (position & 1 ? sin(angle) : cos(angle));
}

static void normal_values_follow_their_definition_and_have_the_right_moments(void **state) {
    enum { N = 1 << 18 };
    for (pk_dtype type = PK_F32; type <= (device.has_f64 ? PK_F64 : PK_F32); type++) {
        pk_array *out = array_of(type, PK_SHAPE(N), NULL);
        OK(DRAW(out, PK_RANDOM_NORMAL, SEED, .mean = pk_integer(3), .deviation = pk_real(2)));
        const void *values = contents_of(out);
        double moments[5] = {0};
        for (int i = 0; i < N; i++) {
            const double z = (creal(load_number(type, values, i)) - 3) / 2;
            assert_true(fabs(z - normal_at(type, (uint64_t)i)) < (type == PK_F32 ? 4e-6 : 1e-14));
            for (int k = 1; k < 5; k++)
                moments[k] += pow(z, k) / N;
        }
        const double error = 4 / sqrt(N);
        assert_true(fabs(moments[1]) < error && fabs(moments[2] - 1) < sqrt(2) * error);
        assert_true(fabs(moments[3]) < sqrt(15) * error && fabs(moments[4] - 3) < sqrt(96) * error);
    }
}

static void a_kernel_draws_what_the_call_does_in_any_group(void **state) {
    enum { N = 777 };
    pk_array *filled_by[2][3];
    for (int k = 0; k < 6; k++)
        filled_by[k / 3][k % 3] = array_of(k % 3 == 2 ? PK_I32 : PK_F32, PK_SHAPE(N), NULL);
    OK(DRAW(filled_by[0][0], PK_RANDOM_UNIFORM, 42, .stream = pk_integer(7)));
    OK(DRAW(filled_by[0][1], PK_RANDOM_NORMAL, 42, .stream = pk_integer(8)));
    OK(DRAW(filled_by[0][2], PK_RANDOM_INTEGERS, 42, .low = pk_integer(1), .high = pk_integer(7)));
    for (int64_t group = 1; group <= 64; group *= 64) {
        OK(run_kernel("kernel k(f32 u[:], f32 z[:], i32 die[:], u64 seed) { index i = global_id(0);"
                      "  u[i] = random_uniform<f32>(seed, 7, i); z[i] = random_normal<f32>(seed, 8, i);"
                      "  die[i] = 1 + random_integer(seed, 0, i, 6); }",
                      N, group, PK_ARGS(ARG(filled_by[1][0]), ARG(filled_by[1][1]), ARG(filled_by[1][2]), ARG(42))));
        for (int k = 0; k < 3; k++)
            assert_memory_equal(contents_of(filled_by[0][k]), contents_of(filled_by[1][k]), sizeof(float[N]));
    }
}

static void a_plan_and_a_recording_draw_afresh(void **state) {
    seed_random(1);
    const shape full = {2, {9, 50}};
    pk_array *stream = SCALAR(PK_U64, 0);
    sample out = make_sample(PK_F32, full, (arrangement){0});
    pk_plan *draw = PREPARED(pk_random_prepare(&plan, q, out.view, PK_RANDOM_UNIFORM, pk_integer(1), NULL));
    for (int round = 0; round < ROUNDS; round++) {
        sample part = another(PK_F32, shrunk(full, round), (arrangement){0}, round);
        run(draw, PK_ARGS(PK_ARG("out", part.view), PK_ARG("seed", SEED), PK_ARG("stream", round),
                          PK_ARG("offset", INT64_C(3) * round)));
        check_drawn(&part, (uint64_t)round, 3 * (uint64_t)round);
    }
    pk_recording *step;
    OK(pk_recording_begin(q));
    OK(pk_map(q, "stream += 1", PK_ARGS(PK_ARG("stream", stream)), NULL));
    OK(DRAW(out.view, PK_RANDOM_UNIFORM, SEED, .stream = pk_array_value(stream)));
    OK(pk_recording_end(&step, q));
    keep_handle(step, pk_recording_release);
    for (uint64_t turn = 1; turn <= 2; turn++) {
        OK(pk_recording_replay(q, step));
        check_drawn(&out, turn, 0);
    }
}

static void mistakes_are_named(void **state) {
    pk_array *real = VECTOR(PK_F32, 7), *bytes = VECTOR(PK_U8, 7);
    const pk_status wrong = PK_ERROR_ARGUMENT;
    REFUSED(DRAW(real, PK_RANDOM_BITS, 1, .low = {0}), wrong,
            "pk_random: out holds f32, but PK_RANDOM_BITS gives integers");
    REFUSED(DRAW(VECTOR(PK_C64, 1), PK_RANDOM_NORMAL, 1, .low = {0}), wrong, "from two streams");
    REFUSED(DRAW(real, (pk_distribution)0, 1, .low = {0}), wrong, "no pk_distribution");
    REFUSED(DRAW(real, PK_RANDOM_UNIFORM, -1, .low = {0}), wrong, "seed is -1");
    REFUSED(DRAW(real, PK_RANDOM_UNIFORM, SCALAR(PK_F32, 1), .low = {0}), wrong, "seed holds f32, but must");
    REFUSED(DRAW(real, PK_RANDOM_UNIFORM, (pk_value){0}, .low = {0}), wrong, "seed must be a number");
    REFUSED(DRAW(real, PK_RANDOM_UNIFORM, 1, .mean = pk_real(1)), wrong, "PK_RANDOM_UNIFORM takes no mean");
    REFUSED(DRAW(real, PK_RANDOM_UNIFORM, 1, .low = pk_real(2)), wrong, "below the 2 of low");
    REFUSED(DRAW(real, PK_RANDOM_UNIFORM, 1, .high = pk_real(NAN)), wrong, "must be finite");
    REFUSED(DRAW(real, PK_RANDOM_UNIFORM, 1, .low = pk_real(-3e38), .high = pk_real(3e38)), wrong, "does not fit f32");
    REFUSED(DRAW(real, PK_RANDOM_NORMAL, 1, .deviation = pk_real(-1)), wrong, "must not be negative");
    REFUSED(DRAW(bytes, PK_RANDOM_INTEGERS, 1, .low = {0}), wrong, "needs high");
    REFUSED(DRAW(bytes, PK_RANDOM_INTEGERS, 1, .high = pk_integer(257)), wrong, "high is 257, but out holds u8");
    OK(DRAW(bytes, PK_RANDOM_INTEGERS, 1, .low = pk_integer(7), .high = pk_integer(8)));
    REFUSED(DRAW(bytes, PK_RANDOM_INTEGERS, 1, .low = pk_integer(7), .high = pk_integer(7)), wrong, "above low");
    HOLDS(real, 7);
    HOLDS(bytes, 7);
    const pk_arg y[] = {PK_ARG("y", real)};
    REFUSED(pk_map(q, "y = random_uniform(1, 2, 3)", 1, y, NULL), PK_ERROR_SOURCE, "needs one type");
    REFUSED(pk_map(q, "y = random_normal<i32>(1, 2, 3)", 1, y, NULL), PK_ERROR_SOURCE, "gives a real type");
    REFUSED(pk_map(q, "y = random_bits<u8>(1, 2, y)", 1, y, NULL), PK_ERROR_SOURCE, "takes integers, but is given f32");
}

SUITE(random_numbers, TEST(philox_gives_the_published_answers),
      TEST(bits_and_uniforms_depend_only_on_the_position_in_any_view), TEST(integers_scale_a_whole_block_to_any_range),
      TEST(a_uniform_range_is_rounded_once_and_never_gives_its_upper_end),
      TEST(normal_values_follow_their_definition_and_have_the_right_moments),
      TEST(a_kernel_draws_what_the_call_does_in_any_group), TEST(a_plan_and_a_recording_draw_afresh),
      TEST(mistakes_are_named));
