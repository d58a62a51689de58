import numpy as np
import polykern as pk
import pytest
from support import DTYPES, VIEWS, assert_same, sweep


def keys_with_ties(shape, dtype):
    """They include the type's extremes, and for reals both zeros and NaN of either sign."""
    random = np.random.default_rng(5)
    if np.dtype(dtype).kind == "f":
        choices = [*random.standard_normal(20), 0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan]
    elif dtype == "bool":
        choices = [False, True]
    else:
        limits = np.iinfo(dtype)
        choices = [*random.integers(limits.min, limits.max, 20, dtype), limits.min, limits.max, 0]
    return random.choice(np.array(choices, dtype), shape)


def stable_order(keys, axis=-1, descending=False):
    if descending:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    return np.argsort(keys, axis, kind="stable")


def assert_same_bits(got, expected):
    """Ties show in the signs of zeros and NaNs."""
    assert_same(got, expected)
    assert got.numpy().tobytes() == expected.tobytes()


@pytest.mark.parametrize("descending", [False, True], ids=["up", "down"])
def test_ties_keep_their_order_and_nan_comes_last(descending):
    host = keys_with_ties((3, 500), "float32")
    order = stable_order(host, descending=descending)
    assert_same_bits(pk.sort(pk.array(host), descending=descending), np.take_along_axis(host, order, -1))
    assert_same(pk.argsort(pk.array(host), descending=descending), order)


def test_values_follow_their_keys_along_the_first_axis_of_a_view():
    keys, values = keys_with_ties((3, 500), "float32"), np.arange(1500, dtype=np.int32).reshape(3, 500)
    order = stable_order(keys.T, 0)
    sorted_keys, sorted_values = pk.sort_by_key(pk.array(keys).T, pk.array(values).T, -2)
    assert_same_bits(sorted_keys, np.take_along_axis(keys.T, order, 0))
    assert_same(sorted_values, np.take_along_axis(values.T, order, 0))


def test_outputs_are_returned_and_may_be_the_inputs():
    host = keys_with_ties((3, 500), "float32")
    order, numbers = stable_order(host), np.tile(np.arange(500, dtype=np.int32), (3, 1))
    keys, values, positions = pk.array(host), pk.array(numbers), pk.empty(host.shape, "int32")
    assert pk.argsort(keys, out=positions) is positions
    assert_same(positions, order.astype(np.int32))
    new_keys, same_values = pk.sort_by_key(keys, values, out=(None, values))
    assert same_values is values
    assert_same(values, order.astype(np.int32))
    assert_same_bits(keys, host)
    assert pk.sort(keys, out=keys) is keys
    assert_same_bits(keys, np.take_along_axis(host, order, -1))
    assert_same_bits(new_keys, keys.numpy())


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3)])
def test_empty_arrays_keep_their_shape_and_type(shape):
    keys, values = np.zeros(shape, np.uint8), np.zeros(shape, np.complex64)
    assert_same(pk.sort(keys), np.sort(keys))
    assert_same(pk.argsort(keys), np.argsort(keys))
    for got, expected in zip(pk.sort_by_key(keys, values), (keys, values), strict=True):
        assert_same(got, expected)


def test_a_wrong_sort_is_refused_and_changes_nothing():
    x = pk.array(np.float32([3, 1, 2]))
    for wrong, message in [
        (lambda: pk.sort(np.ones(2, np.complex64)), "has no order"),
        (lambda: pk.sort(x[0]), "keys has rank 0"),
        (lambda: pk.sort(x, None), "must be an integer"),
        (lambda: pk.sort(x, -2, out=x), "axis is -2"),
        (lambda: pk.sort(x, out=pk.empty(3, "int32")), "out holds i32"),
        (lambda: pk.argsort(x, out=x), "integer positions"),
        (lambda: pk.sort_by_key(x, x[1:]), "values has shape"),
        (lambda: pk.sort_by_key(x, np.zeros(3, "i4,i4")), "values holds structs"),
        (lambda: pk.sort_by_key(x, x, out=x), "must be a pair"),
        (lambda: pk.sort_by_key(x, x, out=(x, x)), "overlap"),
    ]:
        with pytest.raises(pk.ArgumentError, match=message):
            wrong()
    assert_same(x, np.float32([3, 1, 2]))


def check_all_three(host, keys, axis, descending):
    order, values = stable_order(host, axis, descending), np.arange(host.size, dtype=np.float32).reshape(host.shape)
    assert_same_bits(pk.sort(keys, axis, descending=descending), np.take_along_axis(host, order, axis))
    assert_same(pk.argsort(keys, axis, descending=descending), order)
    assert_same(pk.sort_by_key(keys, values, axis, descending=descending)[1], np.take_along_axis(values, order, axis))


@sweep
@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if "complex" not in dtype])
def test_every_type_agrees_with_numpy(dtype):
    host = keys_with_ties(200_003, dtype)
    for descending in False, True:
        check_all_three(host, pk.array(host), 0, descending)


@sweep
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_every_axis_of_a_view_agrees_with_numpy(view):
    host = keys_with_ties((5, 30, 400), "float32")
    for axis in range(3):
        check_all_three(view(host), view(pk.array(host)), axis, axis == 1)


@sweep
def test_a_numpy_array_in_the_other_byte_order_is_sorted_in_place():
    host = np.array([300, -2, 7], np.dtype("int32").newbyteorder())
    assert pk.sort(host, out=host) is host
    assert host.tolist() == [-2, 7, 300]


@sweep
def test_a_recording_sorts_what_an_index_set_picks():
    x = pk.array(np.float32([9, 9, 9, 9, 9]))
    with pk.Recording() as steps:
        picked = x[pk.select("x > 0", x=x)]
        keys, values = pk.sort_by_key(picked, picked)
    steps.replay()
    x[:] = np.float32([5, -1, 3, -1, 4])
    steps.replay()
    assert_same(keys, np.float32([3, 4, 5, 0, 0]))
    assert_same(values, np.float32([3, 4, 5, 0, 0]))
