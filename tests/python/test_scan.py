import numpy as np
import polykern as pk
import pytest
from support import DTYPES, VIEWS, assert_same, sweep, whole_numbers

UFUNCS = {
    "sum": np.add,
    "prod": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "any": np.logical_or,
    "all": np.logical_and,
}


def test_sums_of_small_integers_have_64_bits_along_either_axis_of_a_view():
    host = np.random.default_rng(1).integers(-128, 128, (37, 301), np.int8)
    view = pk.array(host)[::-1, ::2]
    assert_same(pk.scan("sum", view), np.cumsum(host[::-1, ::2], -1))
    assert_same(pk.scan("sum", view, -2), np.cumsum(host[::-1, ::2], 0))


def test_a_minimum_stays_nan_once_it_meets_one():
    host = np.random.default_rng(2).standard_normal((3, 200), np.float32)
    host[1, 77] = np.nan
    assert_same(pk.scan("min", host), np.minimum.accumulate(host, -1))


def test_an_exclusive_product_starts_from_init_and_may_replace_its_input():
    host = np.random.default_rng(3).choice(np.float32([-1, 1, 2, 0.5]), 50)
    x = pk.array(host)
    assert pk.scan("prod", x, init=3, exclusive=True, out=x) is x
    assert_same(x, np.cumprod(np.float32([3, *host[:-1]])))


def test_a_custom_operator_gets_the_earlier_element_first():
    program = pk.Program("i32 latest(i32 a, i32 b) { return b != 0 ? b : a; }")
    out = np.empty(7, np.int32)
    assert pk.scan("custom", np.int32([0, 4, 0, 0, -2, 7, 0]), combine="latest(a, b)", program=program, out=out) is out
    assert out.tolist() == [0, 4, 4, 4, -2, 7, 7]


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_empty_scan_has_numpys_shape_and_type(dtype):
    host = np.zeros((3, 0), dtype)
    for op, ufunc in UFUNCS.items():
        if host.dtype.kind != "c" or op not in ("min", "max"):
            for axis in 0, 1:
                assert_same(pk.scan(op, host, axis), ufunc.accumulate(host, axis))


def test_a_wrong_scan_is_refused_and_changes_nothing():
    x = pk.array(np.float32([1, 2, 3]))
    for op, options, message in [
        ("mean", {}, "must be one of sum"),
        ("argmin", {}, "no operator for a scan"),
        ("custom", {}, "needs combine"),
        ("sum", {"combine": "a + b"}, "no other takes it"),
        ("max", {"exclusive": True}, "needs init"),
        ("sum", {"axis": 1}, "axis is 1"),
        ("sum", {"axis": -2}, "axis is -2"),
        ("sum", {"axis": 2**32}, "which no array has"),
        ("sum", {"axis": None}, "must be an integer"),
        ("sum", {"init": x}, "init has shape"),
        ("sum", {"out": x[1:]}, "out has shape"),
        ("sum", {"out": 0}, "must be an array"),
    ]:
        with pytest.raises(pk.ArgumentError, match=message):
            pk.scan(op, x, **{"out": x, **options})
    with pytest.raises(pk.ArgumentTypeError, match="must be an array"):
        pk.scan("sum", 1)
    assert_same(x, np.float32([1, 2, 3]))


@sweep
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_operator_agrees_with_numpy(dtype):
    host = whole_numbers((40, 5), dtype) if dtype != "float16" else whole_numbers((40, 5), dtype).clip(-3, 3)
    for op, ufunc in UFUNCS.items():
        if host.dtype.kind != "c" or op not in ("min", "max"):
            assert_same(pk.scan(op, host), ufunc.accumulate(host, -1))


@sweep
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_every_axis_of_a_view_agrees_with_numpy(view):
    host = whole_numbers((5, 70, 1100))
    for axis in range(3):
        sums = np.cumsum(view(host), axis)
        assert_same(pk.scan("sum", view(pk.array(host)), axis), sums)
        assert_same(pk.scan("sum", view(host), axis, pk.array(np.float32(2)), True), 2 + sums - view(host))


@sweep
def test_a_long_line_agrees_with_numpy():
    host = whole_numbers(3_000_001, "int32")
    assert_same(pk.scan("sum", host), np.cumsum(host))


@sweep
def test_a_new_result_is_zero_where_an_index_set_leaves_elements_out():
    x = pk.array(np.float32([3, -1, 4, -1, 5]))
    assert_same(pk.scan("sum", x[pk.select("x > 0", x=x)]), np.float32([3, 7, 12, 0, 0]))
