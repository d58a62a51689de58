import itertools
import operator

import numpy as np
import polykern as pk
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, IS_FULL, assert_same, whole_numbers

pytestmark = pytest.mark.operators

BINARY = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
    "lt",
    "le",
    "eq",
    "ne",
    "gt",
    "ge",
]
UNARY = ["neg", "pos", "abs", "invert"]

# Each pair compiles a kernel, so the quick run keeps those where C and NumPy differ.
QUICK = {
    "add": ["bool", "uint8"],
    "sub": ["float16"],
    "mul": ["complex64"],
    "truediv": ["int32"],
    "floordiv": ["int8", "int64", "float64"],
    "mod": ["int32", "uint64", "float32"],
    "pow": ["int16", "float32"],
    "lshift": ["int8"],
    "rshift": ["int32"],
    "xor": ["bool"],
    "le": ["float32"],
    "neg": ["uint8"],
    "abs": ["int8", "complex64"],
    "invert": ["bool", "uint8"],
}
THOROUGH = ["bool", "int8", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64", "complex64"]


def cases(names):
    return [(name, dtype) for name in names for dtype in (THOROUGH if IS_FULL else QUICK.get(name, []))]


def edges(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, 8, 31, 32, 63, 64, high - 1, high]
        return np.array([v for v in values if low <= v <= high], dtype)
    if dtype.kind == "f":
        return np.array([-np.inf, -7.5, -2, -1, -0.0, 0, 0.1, 0.5, 1, 3, 1000, np.inf, np.nan], dtype)
    return np.array([False, True] if dtype.kind == "b" else [1, -2, 1j, 3 - 4j, 0.5 + 0.25j], dtype)


def assert_agrees(name, got, expected):
    """Devices round only sums and products exactly. OpenCL allows 2.5 ulps in a division, and 16 in pow."""
    ulps = {"truediv": 3, "pow": 16, "abs": 4}.get(name, 0)
    if expected.dtype.kind not in "fc" or ulps == 0:
        assert_same(got, expected)
    else:
        assert got.dtype == expected.dtype
        np.testing.assert_allclose(got.numpy(), expected, rtol=ulps * np.finfo(expected.dtype).eps, atol=0)
    if expected.dtype.kind == "f":
        np.testing.assert_array_equal(np.signbit(got.numpy()[expected == 0]), np.signbit(expected[expected == 0]))


def check(name, *operands):
    function = getattr(operator, name)
    ours = [pk.array(x) if isinstance(x, np.ndarray) else x for x in operands]
    try:
        with np.errstate(all="ignore"):
            expected = function(*operands)
    except (TypeError, ValueError, OverflowError):
        with pytest.raises(pk.ArgumentError):
            function(*ours)
    else:
        assert_agrees(name, function(*ours), expected)


@pytest.mark.parametrize(("name", "dtype"), cases(BINARY))
def test_binary_operators_agree_with_numpy_at_the_edges(name, dtype):
    a = b = edges(dtype)
    if name == "pow" and a.dtype.kind == "i":
        b = b[b >= 0]
    if name in ("lt", "le", "gt", "ge") and a.dtype.kind == "c":
        with pytest.raises(pk.ArgumentTypeError, match="complex"):
            getattr(operator, name)(pk.array(a), pk.array(b))
    else:
        check(name, np.repeat(a, len(b)), np.tile(b, len(a)))


@pytest.mark.parametrize(("name", "dtype"), cases(UNARY))
def test_unary_operators_agree_with_numpy_at_the_edges(name, dtype):
    check(name, edges(dtype))


@settings(max_examples=500 if IS_FULL else 50)
@given(st.sampled_from(["floordiv", "mod"]), st.data())
def test_division_rounds_down_for_any_values(name, data):
    dtype = {"floordiv": ["int64", "float64"], "mod": ["int32", "float32"]}[name][data.draw(st.integers(0, 1))]
    values = hnp.arrays(dtype, 64, elements=hnp.from_dtype(np.dtype(dtype), allow_subnormal=False))
    check(name, data.draw(values), data.draw(values))


@given(
    st.sampled_from(["add", "mul", "floordiv", "lt", "and_"]),
    st.sampled_from([name for name in DTYPES if "complex" not in name]),
    st.sampled_from([name for name in DTYPES if "complex" not in name]),
)
def test_mixed_types_combine_as_in_numpy(name, first, second):
    assume(np.result_type(first, second).name in DTYPES)
    a, b = edges(first), edges(second)
    check(name, np.repeat(a, len(b)), np.tile(b, len(a)))


def test_every_pair_of_types_gives_numpys_type():
    """Empty arrays compile nothing."""
    operands = [np.empty(0, dtype) for dtype in DTYPES]
    numbers = [True, 3, 2.5, 1j, np.float32(3), np.int16(3)]  # older NumPy gives x ** 1 the wrong type
    for name, a, b in itertools.product(
        ["add", "sub", "truediv", "mod", "pow", "or_", "lshift", "eq"], operands, operands + numbers
    ):
        check(name, a, b)
        check(name, b, a)


def test_signed_and_unsigned_compare_by_value():
    signed, unsigned = np.int64([-1, -1, 2**63 - 1, 5]), np.uint64([2**64 - 1, 0, 2**63, 5])
    check("lt", signed, unsigned)
    check("eq", unsigned, signed)


def test_python_numbers_adapt_to_the_array():
    small, reals = np.int8([-128, -7, 0, 127]), np.float32([-7.5, 0, 0.1, 3])
    for name, a, b in [
        ("floordiv", small, -2),
        ("mod", -7, small),
        ("truediv", small, 1000),
        ("add", small, 128),
        ("lt", small, 1000),
        ("lt", -(10**30), small),
        ("ne", np.uint8([0, 255]), -1),
        ("mul", reals, 10**30),
        ("mul", reals, 0.1),
        ("eq", reals, 0.1),
        ("pow", reals, 2),
        ("pow", np.float32([-np.inf, -0.0, 4]), 0.5),
        ("pow", small, -1),
        ("pow", small, small),
        ("mul", reals, 10**400),
    ]:
        check(name, a, b)


def test_in_place_operators_write_through_views_and_keep_the_type():
    host = whole_numbers((4, 4))
    A = same = pk.array(host)
    for x in (A, host):
        x[1] -= x[0]
        x += x.T
        x **= 2
    assert A is same
    assert_same(A, host)
    counts = pk.array([1, 2])
    for wrong in (operator.itruediv, lambda a, b: operator.iadd(a, 0.5)):
        with pytest.raises(pk.ArgumentTypeError, match="float64, which cannot be stored in int64"):
            wrong(counts, 2)
    with pytest.raises(pk.ArgumentError, match="shape"):
        A[0] += A


def test_numpy_arrays_work_on_either_side():
    host = whole_numbers(6)
    A, total = pk.array(host), host.copy()
    assert_same(host - A[::1], np.zeros(6, np.float32))
    assert_same(np.float32(2) * A, 2 * host)
    assert_same(A - [1] * 6, host - [1] * 6)
    same = total
    total -= A
    assert total is same and not total.any()


def test_other_classes_are_left_to_python():
    A = pk.array([1])
    assert (A == None) is False and (A != "one") is True
    with pytest.raises(TypeError, match="unsupported operand"):
        A + None


def test_at_multiplies_matrices_and_vectors():
    M, x, y = whole_numbers((2, 3, 4), "complex64"), whole_numbers(4, "complex64", 1), whole_numbers(3, "float32")
    assert_same(pk.array(M) @ pk.array(x), M @ x)
    assert_same(y @ pk.array(M), y @ M)
    assert_same(pk.array(x) @ x, x @ x)
    assert_same(pk.array(M) @ pk.array(M).mT, M @ M.mT)
    flags = np.array([[True, True], [False, False]])
    assert_same(pk.array(flags) @ flags[0], flags @ flags[0])
    assert float(pk.array(np.uint64([2**63, 0])) @ np.int64([2, -1])) == 2.0**64
    with pytest.raises(pk.ArgumentError, match="1 elements"):
        pk.array(x) @ x[:1]
    with pytest.raises(pk.ArgumentError, match="one axis or more"):
        pk.array(x) @ 2
