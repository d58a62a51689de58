import math

import numpy as np
import polykern as pk
import pytest
from support import INTEGERS, VIEWS, assert_same, sweep

SEED, STREAM = 0xFEDC_BA98_7654_3210, 0x8000_0001_0000_0002
WORD = 2**32


def block(number, seed=SEED, stream=STREAM):
    """Philox4x32-10, with the four words as one integer, the first lowest."""
    (b, a), (d, c), (high_key, low_key) = divmod(number, WORD), divmod(stream, WORD), divmod(seed, WORD)
    for _ in range(10):
        (carry_a, product_a), (carry_c, product_c) = divmod(a * 0xD2511F53, WORD), divmod(c * 0xCD9E8D57, WORD)
        a, b, c, d = carry_c ^ b ^ low_key, product_c, carry_a ^ d ^ high_key, product_a
        low_key, high_key = (low_key + 0x9E3779B9) % WORD, (high_key + 0xBB67AE85) % WORD
    return a | b << 32 | c << 64 | d << 96


def bits(width, count, offset=0, **key):
    places = (divmod(position * width, 128) for position in range(offset, offset + count))
    return np.array([(block(number, **key) >> shift) % 2**width for number, shift in places], f"uint{width}")


def uniforms(count, offset=0, **key):
    return (bits(32, count, offset, **key) >> 8).astype(np.float32) / 2**24


def test_the_model_gives_the_published_answers():
    """From kat_vectors in Random123, by D. E. Shaw Research."""
    assert block(0, 0, 0) == 0x9B00DBD8_BC57AC4C_E169C58D_6627E8D5
    assert block(2**64 - 1, 2**64 - 1, 2**64 - 1) == 0x6D5451FD_A20BC7C6_41C83B0E_408F276D


def test_bits_are_those_of_philox_from_any_offset():
    assert_same(pk.random("bits", 9, seed=SEED), bits(64, 9, stream=0))
    assert_same(
        pk.random("bits", (3, 5), seed=SEED, stream=STREAM, offset=2**40 + 1), bits(64, 15, 2**40 + 1).reshape(3, 5)
    )


def test_uniforms_fill_a_view_in_its_own_row_major_order():
    out = pk.empty((7, 5), "float32").T
    assert pk.random("uniform", (5, 7), np.float32, seed=SEED, stream=STREAM, low=2, high=6, out=out) is out
    assert_same(out, 2 + 4 * uniforms(35).reshape(5, 7))


def test_integers_are_a_block_scaled_to_the_range():
    got = pk.random("integers", 50, seed=SEED, stream=STREAM, low=-3, high=10**12)
    assert_same(got, np.int64([-3 + (block(i) * (10**12 + 3) >> 128) for i in range(50)]))


def test_normal_values_follow_their_distribution():
    count = 100_000
    got = pk.random("normal", count, "float32", seed=SEED, mean=3, deviation=0.5).numpy()
    shares = np.array([(1 + math.erf((x - 3) / 0.5 / math.sqrt(2))) / 2 for x in np.sort(got).tolist()])
    # Kolmogorov's bound, which one sample in a thousand exceeds.
    assert np.abs(shares - (np.arange(count) + 0.5) / count).max() < 1.95 / math.sqrt(count)


def test_a_recording_draws_anew_when_its_stream_is_an_array():
    stream = pk.array(0)
    with pk.Recording() as steps:
        drawn = pk.random("uniform", 10, "float32", seed=SEED, stream=stream)
        stream += 1
    for turn in range(2):
        steps.replay()
        assert_same(drawn, uniforms(10, stream=turn))


def test_the_usual_types_have_64_bits_and_no_shape_means_one_number():
    assert_same(pk.random("uniform", 0, seed=1), np.zeros(0))
    assert_same(pk.random("normal", (2, 0), seed=1), np.zeros((2, 0)))
    assert_same(pk.random("integers", 0, seed=1, high=2), np.zeros(0, np.int64))
    assert_same(pk.random("bits", seed=SEED), bits(64, 1, stream=0)[0])


def test_a_wrong_draw_is_refused_and_changes_nothing():
    out = pk.array(np.float32([1, 2]))
    for distribution, options, message in [
        ("gamma", {}, "must be one of bits"),
        ("uniform", {"mean": 0}, "'uniform' takes no mean"),
        ("normal", {"high": 1}, "'normal' takes no high"),
        ("integers", {"low": 10}, "needs high"),
        ("integers", {"high": 10}, "gives integers"),
        ("uniform", {"low": 2}, "below"),
        ("uniform", {"high": math.inf}, "finite"),
        ("normal", {"deviation": -1}, "negative"),
        ("normal", {"seed": None}, "must be given"),
        ("normal", {"seed": -1}, "seed"),
        ("normal", {"seed": 2**64}, "seed"),
        ("normal", {"stream": 0.5}, "stream"),
        ("normal", {"shape": 3}, "shape is not that of out"),
        ("normal", {"shape": ()}, "shape is not that of out"),
        ("normal", {"dtype": "float16"}, "dtype is not that of out"),
        ("normal", {"shape": 2.0}, "must be integers"),
    ]:
        with pytest.raises(pk.ArgumentError, match=message):
            pk.random(distribution, **{"seed": 1, "out": out, **options})
    assert_same(out, np.float32([1, 2]))


@sweep
@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_integer_type_is_drawn_over_its_whole_range(dtype):
    limits = np.iinfo(dtype)
    assert_same(pk.random("bits", 21, dtype, seed=SEED, stream=STREAM), bits(max(limits.bits, 32), 21).astype(dtype))
    got = pk.random("integers", 21, dtype, seed=SEED, stream=STREAM, low=limits.min, high=limits.max + 1)
    assert_same(got, np.array([limits.min + (block(i) >> 128 - limits.bits) for i in range(21)], dtype))


@sweep
def test_uniform_doubles_have_53_bits():
    assert_same(pk.random("uniform", 33, seed=SEED, stream=STREAM), (bits(64, 33) >> 11) / 2**53)


@sweep
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_only_the_elements_of_a_view_are_drawn(view):
    A, expected = pk.zeros((4, 5, 13), "float32"), np.zeros(260, np.float32)
    pk.random("uniform", seed=SEED, stream=STREAM, offset=3, out=view(A))
    places = view(np.arange(260).reshape(A.shape)).ravel()
    expected[places] = uniforms(len(places), 3)
    assert_same(A, expected.reshape(A.shape))


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_a_negative_counter_in_an_array_wraps(dtype):
    counters = {"seed": -1, "stream": -2, "offset": -3}
    expected = pk.random("bits", 9, **{name: 2**64 + number for name, number in counters.items()}).numpy()
    assert_same(pk.random("bits", 9, **{name: pk.array(number, dtype) for name, number in counters.items()}), expected)
